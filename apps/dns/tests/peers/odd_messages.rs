//! Messages that are rare, meaningless or broken.

use std::time::Duration;

use tempfile::TempDir;
use wireloom_dns_core::protocols::dns::{DnsBuilder, Opcode, QuestionsItemBuilder, Rcode};
use wireloom_dns_core::protocols::dns_record::{ABuilder, DnsRecordBuilder, SoaBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{DnsClass, DnsType, Name};
use xtask::dns::Setup;

use crate::Result;
use crate::panel::{Case, Panel};
use crate::question::{DNSSEC_OK, ID, opt};
use crate::tally::Tally;

const ZONE: &str = "\
$TTL 300
@ SOA ns.outside. root.outside. 7 600 60 9000 100
@ NS ns.outside.
www A 192.0.2.1
";

/// After this long, a server is taken to have chosen silence.
const PATIENCE: Duration = Duration::from_secs(2);

/// Messages, each with what is odd about it.
#[derive(Default)]
struct Messages(Vec<(String, Vec<u8>)>);

#[test]
#[ignore = "needs root, nsd, knot and bind9"]
fn odd_messages_are_met_as_by_the_peers() -> Result {
    let (folder, mut tally, mut messages) =
        (TempDir::new()?, Tally::default(), Messages::default());
    messages.add_headers();
    messages.add_questions();
    messages.add_transfers();
    messages.add_sections();
    messages.add_edns();
    messages.add_options();
    messages.add_broken();

    let cases = [Case::write(&folder, &[("example.".into(), ZONE.into())], Vec::new())?];
    let mut panel = Panel::start(&cases, Setup { minimal_responses: true, ..Setup::default() })?;

    for (tcp, transport, window) in [(false, "UDP", 64), (true, "TCP", 8)] {
        // Less than a header cannot be framed.
        let fit = Vec::from_iter(messages.0.iter().filter(|(_, bytes)| !tcp || bytes.len() >= 12));

        for window in fit.chunks(window) {
            let bytes = Vec::from_iter(window.iter().map(|(_, bytes)| bytes.as_slice()));
            for ((what, _), replies) in window.iter().zip(panel.provoke(&bytes, tcp, PATIENCE)?) {
                tally.judge("", format!("{what}, over {transport}"), &replies);
            }
        }
    }

    panel.ours.daemon.ensure_running()?;
    tally.conclude("odd", 300, 30);
    Ok(())
}

fn name(text: &str) -> Name<'_> {
    Name::from_text(text).unwrap()
}

fn question(text: &str, kind: DnsType) -> QuestionsItemBuilder<'_> {
    QuestionsItemBuilder::new(name(text), kind)
}

fn www() -> [QuestionsItemBuilder<'static>; 1] {
    [question("www.example.", DnsType::A)]
}

fn query<'a>(questions: &'a [QuestionsItemBuilder<'a>]) -> DnsBuilder<'a> {
    DnsBuilder::new(ID).with_questions(questions)
}

impl Messages {
    fn add(&mut self, what: impl Into<String>, message: DnsBuilder) {
        self.0.push((what.into(), message.to_vec().unwrap()));
    }

    fn add_with_and_without_edns(&mut self, what: &str, message: DnsBuilder) {
        self.add(what, message);
        self.add(format!("{what}, with EDNS"), message.with_additionals(&[opt(1232)]));
    }

    fn add_headers(&mut self) {
        let (www, soa) = (www(), [question("example.", DnsType::SOA)]);
        let elsewhere = [question("outside.", DnsType::SOA)];

        for opcode in [1, 2, 3, 4, 5, 6, 15] {
            let asked =
                [("A", &www[..]), ("SOA", &soa), ("another zone", &elsewhere), ("nothing", &[])];
            for (what, questions) in asked {
                let message = query(questions).with_opcode(Opcode(opcode));
                self.add_with_and_without_edns(&format!("opcode {opcode} for {what}"), message);
            }
        }

        let plain = query(&www);
        self.add("QR", plain.with_response(true));
        self.add("QR in a notification", query(&soa).with_opcode(Opcode(4)).with_response(true));
        self.add("AA", plain.with_authoritative(true));
        self.add("TC", plain.with_truncated(true));
        self.add("RD", plain.with_recursion_desired(true));
        self.add("RA", plain.with_recursion_available(true));
        self.add("Z", plain.with_reserved(true));
        self.add("AD", plain.with_authentic_data(true));
        self.add("CD", plain.with_checking_disabled(true));
        self.add("an rcode", plain.with_rcode(Rcode(3)));
        let refused = query(&elsewhere).with_recursion_desired(true).with_checking_disabled(true);
        self.add("RD and CD for another zone", refused);
    }

    fn add_questions(&mut self) {
        self.add_with_and_without_edns("no question", query(&[]));
        self.add_with_and_without_edns("two questions", query(&[www()[0], www()[0]]));

        for class in [0, 2, 3, 4, 254, 255, 65_535] {
            let asked = [www()[0].with_class(DnsClass(class))];
            self.add_with_and_without_edns(&format!("class {class}"), query(&asked));
        }
        for kind in [0, 41, 128, 249, 250, 253, 254, 255, 65_535] {
            for owner in ["www.example.", "absent.example.", "outside."] {
                self.add(format!("{owner} TYPE{kind}"), query(&[question(owner, DnsType(kind))]));
            }
        }
    }

    fn add_transfers(&mut self) {
        for owner in ["example.", "www.example.", "outside."] {
            for kind in [DnsType::AXFR, DnsType::IXFR] {
                self.add(format!("{owner} {kind}"), query(&[question(owner, kind)]));
            }
        }
        for serial in [6, 7, 8] {
            let soa = SoaBuilder::new(Name::ROOT, Name::ROOT, serial, 0, 0, 0, 0);
            let (asked, held) = ([question("example.", DnsType::IXFR)], name("example."));
            let held = [DnsRecordBuilder::new(held, soa)];
            self.add(
                format!("IXFR from serial {serial} to 7"),
                query(&asked).with_authorities(&held),
            );
        }
    }

    fn add_sections(&mut self) {
        let (www, edns) = (www(), [opt(1232)]);
        let address = [DnsRecordBuilder::new(name("a."), ABuilder::new([192, 0, 2, 9].into()))];

        for (what, records) in [("an address", &address), ("OPT", &edns)] {
            self.add(format!("{what} as an answer"), query(&www).with_answers(records));
            self.add(format!("{what} as an authority"), query(&www).with_authorities(records));
        }
        for (what, records) in [
            ("an additional address", &address[..]),
            ("an address before OPT", &[address[0], edns[0]]),
            ("an address after OPT", &[edns[0], address[0]]),
            ("two OPTs", &[edns[0], edns[0]]),
            ("OPT with an owner", &[edns[0].with_name(name("a."))]),
        ] {
            self.add(what, query(&www).with_additionals(records));
        }
    }

    fn add_edns(&mut self) {
        let (www, elsewhere) = (www(), [question("outside.", DnsType::A)]);

        for (what, ttl) in [
            ("version 1", 1 << 16),
            ("version 255 and DO", 255 << 16 | DNSSEC_OK),
            ("an unknown flag", 0x80),
            ("all flags", 0xffff),
            ("an extended rcode", 1 << 24),
        ] {
            let edns = [opt(1232).with_ttl(ttl)];
            self.add(format!("EDNS with {what}"), query(&www).with_additionals(&edns));
            let refused = query(&elsewhere).with_additionals(&edns);
            self.add(format!("EDNS with {what}, for another zone"), refused);
        }
        for size in [0, 1, 511, 65_535] {
            self.add(format!("EDNS size {size}"), query(&www).with_additionals(&[opt(size)]));
        }
    }

    /// These are put together by hand, since the builders refuse some.
    fn add_options(&mut self) {
        let option = |kind: u16, data: &[u8]| {
            [&kind.to_be_bytes(), &(data.len() as u16).to_be_bytes(), data].concat()
        };
        let cookie = |len| (format!("a cookie of {len} bytes"), option(10, &vec![1; len]));
        let others = [
            ("an unknown option", option(65_001, b"data")),
            ("NSID", option(3, b"")),
            ("a client subnet", option(8, &[0, 1, 24, 0, 192, 0, 2])),
            ("a client subnet of no family", option(8, &[0, 9, 24, 0, 192, 0, 2])),
            ("expire", option(9, b"")),
            ("keepalive", option(11, b"")),
            ("padding", option(12, &[0; 40])),
            ("two cookies", option(10, &[1; 8]).repeat(2)),
            ("an option longer than its record", option(65_001, b"data")[..6].to_vec()),
            ("half the head of an option", vec![0, 10]),
        ];
        let others = others.map(|(what, options)| (what.to_owned(), options));

        for (what, options) in
            [0, 7, 8, 9, 15, 16, 24, 40, 41].map(cookie).into_iter().chain(others)
        {
            self.0.push((what, with_options(query(&www()), &options)));
        }
        self.0.push(("a cookie alone".into(), with_options(query(&[]), &cookie(8).1)));
    }

    fn add_broken(&mut self) {
        let plain = query(&www()).to_vec().unwrap();
        let edns = with_options(query(&www()), &[]);

        for len in [0, 1, 11, 12, 13, 20, 25, 27, 28, 29, 30, 35, 39] {
            self.0.push((format!("cut to {len} of {} bytes", edns.len()), edns[..len].to_vec()));
        }
        self.0.push(("a trailing byte".into(), [&plain[..], &[0]].concat()));
        self.0.push(("trailing bytes after OPT".into(), [&edns[..], b"more"].concat()));

        let long = [[&[63][..], &[b'x'; 63]].concat().repeat(4), vec![0]].concat();
        for (what, name) in [
            ("a name that points at itself", &[0xc0, 12][..]),
            ("a name that points into the header", &[0xc0, 4]),
            ("a name that points past the end", &[0xc0, 200]),
            ("a label of a reserved kind", &[0x41, b'x', 0]),
            ("a name of 257 bytes", &long),
        ] {
            self.0.push((what.into(), [&plain[..12], name, &[0, 1, 0, 1]].concat()));
        }
    }
}

/// The message with an OPT record whose data is `options`.
fn with_options(message: DnsBuilder, options: &[u8]) -> Vec<u8> {
    let bytes = message.with_additionals(&[opt(1232)]).to_vec().unwrap();
    let before_length = &bytes[..bytes.len() - 2];

    [before_length, &(options.len() as u16).to_be_bytes(), options].concat()
}
