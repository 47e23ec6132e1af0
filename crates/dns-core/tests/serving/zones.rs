//! Zones that a program builds.

use wireloom_dns_core::protocols::dns_record::*;
use wireloom_dns_core::{Name, ZoneBuilder};

use crate::client::name;

fn started() -> ZoneBuilder {
    let mut zone = ZoneBuilder::new(name("test"));

    zone.add(name("Test"), 60, SoaBuilder::new(Name::ROOT, Name::ROOT, 1, 0, 0, 0, 0)).unwrap();
    zone.add(name("test"), 60, NsBuilder::new(name("ns.invalid"))).unwrap();
    zone
}

#[test]
fn duplicates_differ_at_most_in_the_case_of_names() {
    let mut zone = started();
    for (ttl, text) in [(10, "host"), (20, "HOST")] {
        zone.add(name("a.test"), ttl, MxBuilder::new(1, name(text))).unwrap();
        zone.add(name("A.test"), ttl, TxtBuilder::new().with_strings(&[text.as_bytes()])).unwrap();
    }

    let zone = zone.finish().unwrap();
    let shown = |it: wireloom_dns_core::Record<'_>| format!("{} {}", it.ttl(), it.data_text());
    let records: Vec<_> = zone.records().skip(2).map(shown).collect();

    assert_eq!(records, ["10 1 host.", "10 \"host\"", "10 \"HOST\""]);
}

#[test]
fn what_cannot_be_served_is_refused() {
    let alias = |target| CnameBuilder::new(name(target));
    let refusal = |zone: ZoneBuilder| zone.finish().unwrap_err().to_string();

    let mut zone = started();
    assert!(zone.add(name("attest"), 60, alias("a")).unwrap_err().to_string().contains("outside"));
    zone.add(name("test"), 60, alias("a")).unwrap();
    assert!(refusal(zone).contains("CNAME and other data"));

    let mut zone = started();
    zone.add(name("a.test"), 60, alias("a")).unwrap();
    zone.add(name("a.test"), 60, alias("b")).unwrap();
    assert!(refusal(zone).contains("more than one CNAME"));

    assert!(refusal(ZoneBuilder::new(name("test"))).contains("no SOA"));
}
