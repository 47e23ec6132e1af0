//! Reading a request.

use wireloom_protocols::dns::{Dns, Opcode};
use wireloom_protocols::dns_record::DnsRecord;

use super::reply::Code;
use crate::formats::edns::Edns;
use crate::formats::edns_option::Kind;
use crate::formats::envelope::Envelope;
use crate::{DnsClass, DnsType, Name};

/// The bytes of a question beside its name.
const TYPE_AND_CLASS: usize = 4;

/// As much of a request as could be read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request<'a> {
    pub(super) header: Envelope<'a>,
    pub(super) question: Option<Asked<'a>>,
    pub(super) extension: Option<Extension<'a>>,
    /// It ends with a TSIG record.
    pub(super) is_signed: bool,
    /// The error that it deserves, whatever it asks.
    pub(super) fault: Option<Code>,
}

/// The one question of a request.
#[derive(Clone, Copy, Debug)]
pub(super) struct Asked<'a> {
    pub(super) name: Name<'a>,
    pub(super) r#type: DnsType,
    pub(super) class: DnsClass,
    /// All three, as they were sent.
    pub(super) bytes: &'a [u8],
}

/// What an OPT record says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extension<'a> {
    pub(super) payload_size: u16,
    pub(super) dnssec_ok: bool,
    pub(super) cookie: Option<&'a [u8]>,
}

impl<'a> Request<'a> {
    /// There is none in less than a header, or in a response: two servers that answered those
    /// could be set to answer each other for ever.
    #[inline(always)]
    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let header = Envelope::parse(bytes, 0).ok().filter(|header| !header.response())?;
        let mut request =
            Self { header, question: None, extension: None, is_signed: false, fault: None };

        request.fault = request.read_sections(bytes).err();
        if !request.is_query() && request.fault != Some(Code::BAD_VERS) {
            request.fault = Some(Code::NOT_IMP);
        }
        Some(request)
    }

    #[inline]
    fn is_query(&self) -> bool {
        Opcode(self.header.opcode()) == Opcode::QUERY
    }

    #[inline(always)]
    fn read_sections(&mut self, bytes: &'a [u8]) -> Result<(), Code> {
        let message = Dns::parse(bytes).map_err(|_| Code::FORM_ERR)?;

        // RFC 9619.
        if message.question_count() > 1 {
            return Err(Code::FORM_ERR);
        }
        if let Some(question) = message.questions().next() {
            // A pointer here could only lead into the header.
            let size = question.name().as_wire().ok_or(Code::FORM_ERR)?.len() + TYPE_AND_CLASS;
            let envelope = Envelope::parse(bytes, size as i64).map_err(|_| Code::FORM_ERR)?;

            self.question = Some(Asked {
                name: question.name(),
                r#type: question.r#type(),
                class: question.class(),
                bytes: envelope.question(),
            });
        }

        for record in message.additionals() {
            // A signature is the last record (RFC 8945, section 5.2).
            if std::mem::take(&mut self.is_signed) {
                return Err(Code::FORM_ERR);
            }
            match record.r#type() {
                DnsType::OPT => self.read_extension(record)?,
                DnsType::TSIG => self.is_signed = true,
                _ => {}
            }
        }

        let is_misplaced = |it: DnsRecord<'_>| matches!(it.r#type(), DnsType::OPT | DnsType::TSIG);
        if message.as_bytes().len() < bytes.len()
            || message.answer_count() > 0
            || (message.authority_count() > 0 && message.authorities().any(is_misplaced))
        {
            return Err(Code::FORM_ERR);
        }
        Ok(())
    }

    /// RFC 6891, sections 6.1.1 to 6.1.3.
    #[inline(always)]
    fn read_extension(&mut self, record: DnsRecord<'a>) -> Result<(), Code> {
        if self.extension.take().is_some() {
            return Err(Code::FORM_ERR);
        }
        let edns = Edns::parse(record.as_bytes()).map_err(|_| Code::FORM_ERR)?;
        let (payload_size, dnssec_ok) = (edns.payload_size(), edns.dnssec_ok());
        let extension = self.extension.insert(Extension { payload_size, dnssec_ok, cookie: None });

        if edns.version() != 0 {
            return Err(Code::BAD_VERS);
        }

        // Only the first cookie counts, and it has a lawful length (RFC 7873, section 5.2).
        let mut options = edns.options().map_err(|_| Code::FORM_ERR)?;
        match options.find(|option| option.kind() == Kind::COOKIE).map(|option| option.value()) {
            Some(cookie) if !matches!(cookie.len(), 8 | 16..=40) => return Err(Code::FORM_ERR),
            cookie => extension.cookie = cookie,
        }
        Ok(())
    }
}
