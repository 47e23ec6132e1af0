//! From the fields of a record's data to a checked `dns_record`.

use std::ops::Range;

use wireloom_protocols::dns_generic_record::DnsGenericRecordBuilder;
use wireloom_protocols::dns_record::{DataBuilder, DnsRecord, DnsRecordBuilder};
use wireloom_wire::{Emit, Field, Value, Visitor};

use super::binary::HEX;
use super::fields::{Fields, Mistake, Result, TOO_LONG, decimal};
use super::{WireName, read, rules};
use crate::{DnsType, Name};

/// The most data, after the root as an owner and ten bytes of type, class, TTL and length.
const MAX_RECORD: usize = 1 + 10 + 65_535;

/// The buffers in which one record after another is put together.
pub(crate) struct Encoder {
    /// Decoded fields. A name needs room for the longest, however short it is.
    spare: Vec<u8>,
    record: Vec<u8>,
    types: Vec<u16>,
}

impl Encoder {
    pub(crate) fn new() -> Self {
        Self { spare: vec![0; MAX_RECORD + 256], record: vec![0; MAX_RECORD], types: Vec::new() }
    }

    /// Reads all of `fields` as the data of a record, and returns that with the root as its owner.
    #[inline]
    pub(crate) fn encode(
        &mut self,
        fields: Fields<'_>,
        origin: &WireName,
        r#type: DnsType,
        ttl: u32,
    ) -> Result<&mut [u8]> {
        let line = fields.line();
        let mut fields = fields.with_room(origin.as_bytes(), &mut self.spare);
        let mut output =
            Output { buffer: &mut self.record, types: &mut self.types, ttl, line, len: 0 };

        let generic = is_generic(&fields, r#type);
        if generic {
            read_generic(&mut fields, r#type, &mut output)?;
        } else {
            read::data(&mut fields, r#type, &mut output)?;
        }
        fields.finish()?;

        let len = output.len;
        let record = &mut self.record[..len];
        if generic || rules::apply_to(r#type) {
            let view = DnsRecord::parse(record).map_err(|error| Mistake::new(line, error))?;
            rules::check(view).map_err(|rule| invalid(line, r#type, rule))?;
        }
        Ok(record)
    }
}

/// Where the reader of a type leaves its record.
pub(super) struct Output<'o> {
    buffer: &'o mut [u8],
    /// For the reader's own use, so that no list of types needs memory of its own.
    pub(super) types: &'o mut Vec<u16>,
    ttl: u32,
    line: u32,
    len: usize,
}

impl Output<'_> {
    #[inline]
    pub(super) fn emit<'a>(&mut self, data: impl Into<DataBuilder<'a>>) -> Result<()> {
        self.emit_record(&DnsRecordBuilder::new(Name::ROOT, data).with_ttl(self.ttl))
    }

    fn emit_record(&mut self, record: &DnsRecordBuilder<'_>) -> Result<()> {
        self.len = record.emit(self.buffer).map_err(|error| self.refusal(record, error))?;

        // An appender leaves out the elements that do not fit, and the rest would pass for all.
        if self.len > MAX_RECORD / 2 && record.encoded_len() != self.len {
            return Err(Mistake::new(self.line, TOO_LONG));
        }
        Ok(())
    }

    #[cold]
    fn refusal(&self, record: &impl Emit, error: wireloom_wire::Error) -> Box<Mistake> {
        if record.encoded_len() > MAX_RECORD {
            return Mistake::new(self.line, TOO_LONG);
        }
        Mistake::new(self.line, format_args!("the data does not fit its type: {error}"))
    }
}

#[inline]
fn is_generic(fields: &Fields<'_>, r#type: DnsType) -> bool {
    // In TXT, `\#` is also a way to write the string "#".
    fields.peek(0) == Some(b"\\#")
        && (r#type != DnsType::TXT || fields.peek(1).and_then(decimal::<u32>).is_some())
}

/// Reads `\# LENGTH HEX` (RFC 3597, section 5).
fn read_generic(fields: &mut Fields<'_>, r#type: DnsType, output: &mut Output<'_>) -> Result<()> {
    fields.word("\\#")?;
    let length = fields.number::<u16>("a length")?;
    let data = fields.binary("the data", &HEX)?;
    if data.len() != length.into() {
        let found = data.len();
        return Err(
            fields.mistake(format_args!("the length is {length}, but {found} bytes follow"))
        );
    }

    // Going through the fields makes the record the same as if they had been spelled out.
    let malformed = |error| invalid(fields.line(), r#type, error);
    let bytes =
        DnsGenericRecordBuilder::new(Name::ROOT, r#type, data).to_vec().map_err(malformed)?;
    let record = DnsRecord::parse(&bytes).map_err(malformed)?;

    let mut pointers = Pointers(false);
    record.visit(&mut pointers).map_err(malformed)?;
    if pointers.0 {
        return Err(invalid(fields.line(), r#type, "a name in it is compressed"));
    }
    output.emit(record.data().and_then(|data| data.to_builder()).map_err(malformed)?)
}

/// Notes whether any name is compressed. A pointer takes two bytes, and no whole name does.
struct Pointers(bool);

impl Visitor for Pointers {
    fn field(&mut self, _: &'static Field, value: Value<'_>, bits: Range<usize>) {
        self.0 |= matches!(value, Value::Name(name) if bits.len() != 8 * name.wire_len());
    }
}

#[cold]
fn invalid(line: u32, r#type: DnsType, cause: impl std::fmt::Display) -> Box<Mistake> {
    Mistake::new(line, format_args!("invalid {} data: {cause}", super::r#type(r#type)))
}
