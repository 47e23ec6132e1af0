//! The TSIG record at the end of a message.

use wireloom_protocols::dns::Dns;
use wireloom_protocols::dns_record::{Data, DnsRecordBuilder, Tsig, TsigBuilder};
use wireloom_wire::Emit;

use super::Error;
use crate::formats::envelope::{Envelope, EnvelopeEditor};
use crate::{DnsClass, DnsType, Name};

/// A TSIG record, and what it is the signature of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seal<'a> {
    pub(super) key_name: Name<'a>,
    pub(super) fields: Tsig<'a>,
    /// The message up to the record.
    before: &'a [u8],
}

impl<'a> Seal<'a> {
    /// The seal of a message, which may have one as its very last bytes (RFC 8945, section 5.2).
    pub(super) fn of(bytes: &'a [u8]) -> Result<Option<Self>, Error> {
        let message = Dns::parse(bytes).map_err(|_| Error::Malformed)?;
        let records = message.answers().chain(message.authorities()).chain(message.additionals());

        let record = match records.filter(|record| record.r#type() == DnsType::TSIG).count() {
            0 => return Ok(None),
            1 if message.as_bytes().len() == bytes.len() => message.additionals().last(),
            _ => None,
        };
        let record = record.filter(|it| it.class() == DnsClass::ANY && it.ttl() == 0);

        match record.map(|record| (record, record.data())) {
            Some((record, Ok(Data::Tsig(fields)))) => {
                let before = &bytes[..bytes.len() - record.as_bytes().len()];
                Ok(Some(Self { key_name: record.name(), fields, before }))
            }
            _ => Err(Error::Malformed),
        }
    }

    /// Appends the message as it was when it was signed (RFC 8945, section 4.3.2).
    pub(super) fn push_original(&self, covered: &mut Vec<u8>) -> Result<(), Error> {
        let start = covered.len();
        covered.extend_from_slice(self.before);

        let original = &mut covered[start..];
        add_to_count(original, -1)?;
        EnvelopeEditor::new(original, 0)
            .and_then(|mut message| message.set_id(self.fields.original_id()))
            .map_err(|_| Error::Malformed)
    }
}

/// The whole record.
pub(super) fn record<'a>(key_name: Name<'a>, fields: TsigBuilder<'a>) -> DnsRecordBuilder<'a> {
    DnsRecordBuilder::new(key_name, fields).with_class(DnsClass::ANY)
}

/// Appends a record to the first `len` bytes of `buffer`, and returns the new length.
pub(super) fn attach(
    record: &DnsRecordBuilder<'_>,
    buffer: &mut [u8],
    len: usize,
) -> Result<usize, Error> {
    let (message, room) = buffer.split_at_mut_checked(len).ok_or(Error::Malformed)?;
    let more = record.emit(room).map_err(|_| Error::NoRoom)?;

    add_to_count(message, 1).map(|()| len + more)
}

pub(super) fn id_of(message: &[u8]) -> Result<u16, Error> {
    Envelope::parse(message, 0).map(|message| message.id()).map_err(|_| Error::Malformed)
}

fn add_to_count(message: &mut [u8], change: i16) -> Result<(), Error> {
    let mut editor = EnvelopeEditor::new(message, 0).map_err(|_| Error::Malformed)?;
    let count = editor.view().ok().and_then(|it| it.additional_count().checked_add_signed(change));

    editor.set_additional_count(count.ok_or(Error::Malformed)?).map_err(|_| Error::Malformed)
}
