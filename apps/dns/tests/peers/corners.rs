//! What small random zones do not reach: long chains and loops, and replies at the size limits.

use tempfile::TempDir;
use wireloom_dns_core::DnsType;
use xtask::dns::Setup;

use crate::Result;
use crate::panel::{Case, Panel};
use crate::question::{Manner, Question};
use crate::tally::Tally;

const APEX: &str =
    "$TTL 300\n@ SOA ns.outside. root.outside. 1 600 60 9000 100\n@ NS ns.outside.\n";

/// Records, and the name and type to ask for.
type Corner = (String, &'static str, DnsType);

/// The corners that are `size` long or wide.
fn corners(size: usize) -> [Corner; 9] {
    let each =
        |line: &dyn Fn(usize) -> String| String::from_iter((0..size).map(|n| line(n) + "\n"));
    let address = |owner: &str, n| format!("{owner} A 192.0.2.{n}\n{owner} AAAA 2001:db8::{n}");
    let with_hosts = |start: &str, parent: &str| {
        each(&|n| format!("{start} h{n}.{parent}\n{}", address(&format!("h{n}.{parent}"), n)))
    };
    let cnames = each(&|n| format!("n{n} CNAME n{}", n + 1));
    let dnames = each(&|n| format!("n{n} DNAME n{}", n + 1));

    [
        (format!("{cnames}n{size} A 192.0.2.1\n"), "n0", DnsType::A),
        (format!("{cnames}n{size} CNAME n0\n"), "n0", DnsType::A),
        (cnames, "n0", DnsType::A),
        (format!("{dnames}x.n{size} A 192.0.2.1\n"), "x.n0", DnsType::A),
        (each(&|n| format!("wide TXT \"{n:030}\"")), "wide", DnsType::TXT),
        (with_hosts("mail MX 10", "hosts"), "mail", DnsType::MX),
        (with_hosts("_dns._udp SRV 0 0 53", "hosts"), "_dns._udp", DnsType::SRV),
        (with_hosts("cut NS", "cut"), "x.cut", DnsType::A),
        (with_hosts("cut NS", "sibling") + "sibling NS ns.outside.\n", "x.cut", DnsType::A),
    ]
}

#[test]
#[ignore = "needs root, nsd, knot and bind9"]
fn long_chains_and_large_replies_are_as_the_peers_give_them() -> Result {
    let (folder, mut tally, mut cases) = (TempDir::new()?, Tally::default(), Vec::new());
    let sizes = [0, 600, 1232, 4096].map(|size| Manner::PLAIN.sized(size));
    let manners = [&[Manner::PLAIN, Manner::PLAIN.over_tcp()][..], &sizes].concat();

    for size in 1..=40 {
        for (index, (records, label, kind)) in corners(size).into_iter().enumerate() {
            let origin = format!("corner{index}-size{size}.");
            let ask = |manner: &Manner| Question::new(&format!("{label}.{origin}"), kind, *manner);
            let questions = manners.iter().map(ask).collect();

            let case = Case::write(&folder, &[(origin, format!("{APEX}{records}"))], questions)?;
            let description = records.lines().take(3).chain(["…"]).collect::<Vec<_>>().join("\n");
            cases.push(Case { description, ..case });
        }
    }

    Panel::start(&cases, Setup::default())?.examine(&mut tally)?;
    tally.conclude("corners", cases.len() * manners.len(), 50);
    Ok(())
}

/// Each way in which an alias can end, or a record can want an address.
const PARENT: &str = "\
host A 192.0.2.1
*.wild A 192.0.2.2
cut NS ns.cut
cut NS ns.sibling
cut NS host
cut NS x.wild
cut NS to-host
cut DS 1 13 2 5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a
cut A 192.0.2.3
ns.cut A 192.0.2.4
sibling NS ns.sibling
ns.sibling A 192.0.2.5
child NS ns.child
ns.child A 192.0.2.6
to-host CNAME host
to-cut CNAME cut
to-below-cut CNAME x.cut
to-child CNAME host.child
to-absent CNAME absent
to-empty CNAME wild
to-wild CNAME x.wild
to-outside CNAME a.outside.
to-self CNAME to-self
to-mail CNAME mail
*.wild-loop CNAME x.wild-loop
moved DNAME @
gone DNAME outside.
same DNAME same
deeper DNAME x.deeper
*.wild-moved DNAME @
mail MX 1 host
mail MX 2 x.wild
mail MX 3 ns.cut
mail MX 4 to-host
mail MX 5 host.child
";

const CHILD: &str = "host A 192.0.2.7\nns A 192.0.2.8\n";

const NAMES: &str = "\
    cut ns.cut sibling child host.child to-host to-cut to-below-cut to-child to-absent to-empty \
    to-wild to-outside to-self to-mail y.wild-loop moved host.moved absent.moved x.cut.moved \
    to-host.moved moved.moved host.moved.moved x.gone x.same x.deeper x.wild-moved \
    host.x.wild-moved host.*.wild-moved mail";

#[test]
#[ignore = "needs root, nsd, knot and bind9"]
fn every_end_of_an_alias_is_as_the_peers_give_it() -> Result {
    use DnsType as T;

    let (folder, mut tally, mut questions) = (TempDir::new()?, Tally::default(), Vec::new());
    for name in NAMES.split(' ').map(|label| format!("{label}.p.")) {
        let kinds = [T::A, T::NS, T::CNAME, T::MX, T::DNAME, T::DS, T::ANY];
        questions.extend(kinds.map(|kind| Question::new(&name, kind, Manner::EDNS)));
    }

    let zones = [("p.", PARENT), ("child.p.", CHILD)];
    let zones = zones.map(|(origin, records)| (origin.into(), format!("{APEX}{records}")));
    let cases = [Case::write(&folder, &zones, questions)?];

    for minimal_responses in [false, true] {
        Panel::start(&cases, Setup { minimal_responses, ..Setup::default() })?
            .examine(&mut tally)?;
    }
    tally.conclude("aliases", 2 * cases[0].questions.len(), 50);
    Ok(())
}
