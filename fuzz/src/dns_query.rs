//! The first inputs of `dns_query`.

use std::time::SystemTime;

use wireloom_dns_core::protocols::dns::{DnsBuilder, QuestionsItemBuilder};
use wireloom_dns_core::protocols::dns_option::{CookieBuilder, DnsOptionBuilder};
use wireloom_dns_core::protocols::dns_record::{DnsRecordBuilder, OptBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::tsig::{Algorithm, Exchange, Key};
use wireloom_dns_core::{DnsType, Name};

const ZONE: &str = "\
@ 9 SOA a a 1 1 1 1 1
@ NS a
@ MX 1 x.w
a A 192.0.2.1
a RRSIG A 13 2 9 1 1 1 test. AAAA
b CNAME a.d
d DNAME @
*.w AAAA ::1
s NS n.s
n.s A 192.0.2.2
";

const CHAINS: [&str; 2] = [
    "@ NSEC s NS SOA\ns NSEC @ NS\n",
    "@ NSEC3PARAM 1 0 0 -\n\
     5u2i2h5co0ebb4r9hipbku7pea6ggpsv NSEC3 1 1 0 - 5u2i2h5co0ebb4r9hipbku7pea6ggpsv NS SOA\n",
];

/// A small zone with each kind of chain, and requests that reach each kind of answer.
pub fn seed_dns_query() {
    let names = ["test", "b.test", "x.w.test", "x.s.test", "x.test"];
    let types = [DnsType::A, DnsType::MX, DnsType::DS, DnsType::ANY, DnsType::AXFR];
    let mut seeds = Vec::new();

    for (name, r#type) in names.into_iter().flat_map(|name| types.map(|r#type| (name, r#type))) {
        for (chain, is_signed) in CHAINS.into_iter().zip([false, true]) {
            let request = request(Name::from_text(name).unwrap(), r#type, is_signed);
            seeds.push([ZONE.as_bytes(), chain.as_bytes(), &[0xff], &request].concat());
        }
    }
    crate::plant("dns_query", seeds);
}

fn request(name: Name<'_>, r#type: DnsType, is_signed: bool) -> Vec<u8> {
    let cookie = [DnsOptionBuilder::new(CookieBuilder::new([1; 8]))];
    let opt = DnsRecordBuilder::new(Name::ROOT, OptBuilder::new().with_options(&cookie));
    let (questions, opt) = ([QuestionsItemBuilder::new(name, r#type)], [opt.with_ttl(0x8000)]);

    let mut buffer = [0; 512];
    let message = DnsBuilder::new(1).with_questions(&questions).with_additionals(&opt);
    let mut len = message.emit(&mut buffer).unwrap();

    if is_signed {
        let key = Key::new(Name::from_text("key").unwrap(), Algorithm::HmacSha256, b"secret");
        len = Exchange::new(key).sign(&mut buffer, len, SystemTime::UNIX_EPOCH).unwrap();
    }
    buffer[..len].to_vec()
}
