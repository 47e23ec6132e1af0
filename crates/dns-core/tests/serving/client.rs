//! A server in memory, and a client of it.

use std::time::{Duration, SystemTime};

use wireloom_dns_core::protocols::dns::{Dns, DnsBuilder, QuestionsItemBuilder};
use wireloom_dns_core::protocols::dns_option::{CookieBuilder, DnsOptionBuilder};
use wireloom_dns_core::protocols::dns_record::{DnsRecord, DnsRecordBuilder, OptBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::*;

/// The DO flag, in the TTL of an OPT record.
pub(crate) const DNSSEC_OK: u32 = 0x8000;

pub(crate) fn name(text: &str) -> Name<'_> {
    Name::from_text(text).unwrap()
}

/// A zone with these records, an SOA and an NS.
pub(crate) fn zone(origin: &str, records: &str) -> Zone {
    let head = "$TTL 300\n@ SOA ns.invalid. admin.invalid. 7 1 1 1 60\n@ NS ns.invalid.\n";
    Zone::parse(name(origin), &format!("{head}{records}")).unwrap()
}

pub(crate) fn udp(address: &str) -> Client {
    Client::udp(address.parse().unwrap())
}

pub(crate) fn tcp(address: &str) -> Client {
    Client::tcp(address.parse().unwrap())
}

/// A query such as `www.test A`, after `change` has had its say.
pub(crate) fn query_with(question: &str, change: impl Fn(DnsBuilder<'_>) -> Vec<u8>) -> Vec<u8> {
    let (owner, r#type) = question.split_once(' ').unwrap();
    let questions = [QuestionsItemBuilder::new(name(owner), text::parse_type(r#type).unwrap())];

    change(DnsBuilder::new(0x1234).with_questions(&questions))
}

pub(crate) fn query(question: &str) -> Vec<u8> {
    query_with(question, |message| message.to_vec().unwrap())
}

/// A query with an OPT record, which has a cookie unless that is empty.
pub(crate) fn edns_query(question: &str, size: u16, ttl: u32, cookie: &[u8]) -> Vec<u8> {
    let option = cookie.split_first_chunk().map(|(client, server)| {
        DnsOptionBuilder::new(CookieBuilder::new(*client).with_server_cookie(server))
    });
    let opt = OptBuilder::new().with_options(option.as_slice());
    let opt = [DnsRecordBuilder::new(Name::ROOT, opt).with_class(DnsClass(size)).with_ttl(ttl)];

    query_with(question, |message| message.with_additionals(&opt).to_vec().unwrap())
}

pub(crate) struct Server {
    pub(crate) responder: Responder,
    pub(crate) now: SystemTime,
}

impl Server {
    /// A server of the zone `test`.
    pub(crate) fn of(records: &str) -> Self {
        Self::with([zone("test", records)], |_| {})
    }

    pub(crate) fn with(zones: impl IntoIterator<Item = Zone>, set: impl Fn(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        set(&mut settings);

        let responder = Responder::new(Authority::new(zones.into_iter().collect(), settings));
        Self { responder, now: SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000) }
    }

    /// All messages that a request brings.
    pub(crate) fn send(&mut self, request: &[u8], client: Client) -> Vec<Vec<u8>> {
        let mut buffer = vec![0; 65_535];

        match self.responder.respond(request, client, self.now, &mut buffer) {
            Outcome::Reply(len) => vec![buffer[..len].to_vec()],
            Outcome::Transfer(mut transfer) => {
                let next = || {
                    transfer.next_message(self.now, &mut buffer).map(|len| buffer[..len].to_vec())
                };
                std::iter::from_fn(next).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn reply(&mut self, request: &[u8]) -> Vec<u8> {
        self.send(request, udp("192.0.2.1")).remove(0)
    }

    /// The [`summary`] of the answer.
    pub(crate) fn ask(&mut self, question: &str) -> String {
        summary(&self.reply(&query(question)))
    }

    pub(crate) fn count(&self, name: &str) -> u64 {
        self.responder.counters().iter().filter(|it| it.name == name).map(|it| it.value).sum()
    }
}

/// The code and flags, and the three sections, with `|` between. OPT and TSIG are left out.
pub(crate) fn summary(response: &[u8]) -> String {
    let message = Dns::parse(response).unwrap();
    assert_eq!(message.as_bytes().len(), response.len());

    let section = |records: &mut dyn Iterator<Item = DnsRecord<'_>>| {
        let shown = records.filter(|it| !matches!(it.r#type(), DnsType::OPT | DnsType::TSIG));
        let lines = shown.map(Record::from).map(|record| match record.r#type() {
            DnsType::SOA => format!("SOA {} {}", record.name(), record.ttl()),
            r#type => format!("{} {type} {}", record.name(), record.data_text()),
        });
        lines.collect::<Vec<_>>().join(", ")
    };
    let flag = |is_set, text| if is_set { text } else { "" };

    let (aa, tc) = (flag(message.authoritative(), " aa"), flag(message.truncated(), " tc"));
    let parts = [
        format!("{}{aa}{tc}", message.rcode()),
        section(&mut message.answers()),
        section(&mut message.authorities()),
        section(&mut message.additionals()),
    ];
    parts.join(" | ").trim_end_matches([' ', '|']).replace("  ", " ")
}
