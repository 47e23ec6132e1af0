//! A reply in the form in which it is compared.

use std::fmt::{self, Write};
use std::ops::Range;

use wireloom_dns_core::DnsType;
use wireloom_dns_core::protocols::dns::Dns;
use wireloom_dns_core::protocols::dns_record::{Data, DnsRecord};
use wireloom_dns_core::protocols::wire::{Error, Field, Value, Visitor};

/// What is judged by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    /// Whether there is a valid reply at all.
    Presence,
    Rcode,
    /// With the ID and the opcode.
    Flags,
    /// With its letter case.
    Question,
    Answer,
    Authority,
    Additional,
    Opt,
    /// The kinds of the EDNS options.
    Options,
}

impl Part {
    pub(crate) const ALL: [Self; 9] = {
        use Part::*;
        [Presence, Rcode, Flags, Question, Answer, Authority, Additional, Opt, Options]
    };
}

/// Sorted lines for each [`Part`]. A record is its owner, TTL, class, type and fields, with names
/// in lower case.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reply([Vec<String>; Part::ALL.len()]);

impl Reply {
    pub(crate) fn new(message: Option<&[u8]>) -> Self {
        let mut reply = Self::default();

        match message.map(|bytes| reply.read(bytes)) {
            Some(Ok(())) => {}
            Some(Err(error)) => reply.add(Part::Presence, format!("malformed: {error}")),
            None => reply.add(Part::Presence, "silence"),
        }
        reply.0.iter_mut().for_each(|lines| lines.sort());
        reply
    }

    pub(crate) fn part(&self, part: Part) -> &[String] {
        &self.0[part as usize]
    }

    pub(crate) fn has(&self, part: Part, line: &str) -> bool {
        self.part(part).binary_search_by(|it| it.as_str().cmp(line)).is_ok()
    }

    /// How many records of this type a section has.
    pub(crate) fn count(&self, section: Part, kind: DnsType) -> usize {
        let kind = kind.to_string();
        self.part(section).iter().filter(|line| line.split(' ').nth(3) == Some(&kind)).count()
    }

    /// Makes each part a set. Some peers repeat a record in a loop.
    pub(crate) fn without_repeats(mut self) -> Self {
        self.0.iter_mut().for_each(Vec::dedup);
        self
    }

    /// Adds the answers of the next message of a transfer.
    pub(crate) fn append(&mut self, next: &Self) {
        for part in [Part::Presence, Part::Answer] {
            self.0[part as usize].extend_from_slice(next.part(part));
            self.0[part as usize].sort();
        }
    }

    fn add(&mut self, part: Part, line: impl Into<String>) {
        self.0[part as usize].push(line.into());
    }

    fn read(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let message = Dns::parse(bytes)?;
        message.validate()?;
        if message.as_bytes().len() < bytes.len() {
            self.add(Part::Presence, "trailing bytes");
        }

        self.read_header(&message);
        for question in message.questions() {
            let (name, class, kind) = (question.name(), question.class(), question.r#type());
            self.add(Part::Question, format!("{name} {class} {kind}"));
        }
        for record in message.answers() {
            self.add(Part::Answer, line(&record)?);
        }
        for record in message.authorities() {
            self.add(Part::Authority, line(&record)?);
        }
        message.additionals().try_for_each(|record| self.read_additional(&record))
    }

    fn read_header(&mut self, message: &Dns) {
        self.add(Part::Rcode, message.rcode().to_string());
        self.add(Part::Flags, format!("{}#{:x}", message.opcode(), message.id()));

        let flags = [
            ("qr", message.response()),
            ("aa", message.authoritative()),
            ("tc", message.truncated()),
            ("rd", message.recursion_desired()),
            ("ra", message.recursion_available()),
            ("z", message.reserved()),
            ("ad", message.authentic_data()),
            ("cd", message.checking_disabled()),
        ];
        for (name, _) in flags.into_iter().filter(|(_, set)| *set) {
            self.add(Part::Flags, name);
        }
    }

    fn read_additional(&mut self, record: &DnsRecord) -> Result<(), Error> {
        match record.data()? {
            Data::Opt(opt) => {
                self.add(Part::Opt, format!("{} {:08x}", record.class().0, record.ttl()));
                opt.options()?.for_each(|it| self.add(Part::Options, it.kind().to_string()));
            }
            // The rest depends on the clock.
            Data::Tsig(tsig) => self.add(Part::Additional, format!("TSIG error {}", tsig.error())),
            _ => self.add(Part::Additional, line(record)?),
        }
        Ok(())
    }
}

/// On one line, without the question, and with long parts cut.
impl fmt::Display for Reply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in Part::ALL.into_iter().filter(|part| !self.part(*part).is_empty()) {
            let lines = self.part(part);
            let brief = Vec::from_iter(lines.iter().take(8).map(|line| format!("{line:.70}")));

            match part {
                Part::Presence | Part::Rcode | Part::Flags => {
                    write!(formatter, " {}", brief.join(" "))
                }
                Part::Question => write!(formatter, " Question({})", lines.len()),
                _ => write!(formatter, " {part:?}({})[{}]", lines.len(), brief.join(" | ")),
            }?;
        }
        Ok(())
    }
}

fn line(record: &DnsRecord) -> Result<String, Error> {
    let owner = record.name().to_string().to_ascii_lowercase();
    let text = format!("{owner} {} {} {}", record.ttl(), record.class(), record.r#type());

    let mut fields = Fields { text, in_data: false };
    record.visit(&mut fields)?;
    Ok(fields.text)
}

/// Writes the fields of a record's data, whose length depends on compression.
struct Fields {
    text: String,
    in_data: bool,
}

impl Visitor for Fields {
    fn field(&mut self, field: &'static Field, value: Value<'_>, _: Range<usize>) {
        if !self.in_data {
            self.in_data = field.name() == "length";
            return;
        }

        match value {
            Value::Name(name) => write!(self.text, " {}", name.to_string().to_ascii_lowercase()),
            Value::Bytes(bytes) | Value::String(bytes) => {
                write!(self.text, " \"{}\"", bytes.escape_ascii())
            }
            Value::Unsigned(number) => write!(self.text, " {number}"),
            other => write!(self.text, " {other:?}"),
        }
        .unwrap();
    }
}
