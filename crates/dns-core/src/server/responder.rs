//! What to do with a request.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

use super::counters::Event;
use super::limiter::Ruling;
use super::memo::Memo;
use super::reply::{Code, Content, Frame};
use super::request::{Asked, Request};
use super::transfer::{self, Grant};
use crate::answer::Question;
use crate::name::KeyBuffer;
use crate::tsig::{self, Reception, Signer};
use crate::{Authority, Counters, DnsClass, DnsType, Transfer};

/// What every client takes over UDP (RFC 1035, section 4.2.1).
const MIN_UDP_PAYLOAD: u16 = 512;

/// Who sent a request, and how.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    address: IpAddr,
    over_tcp: bool,
}

impl Client {
    /// The sender of a datagram, who may have forged its address.
    #[inline]
    pub fn udp(address: IpAddr) -> Self {
        Self { address, over_tcp: false }
    }

    /// The peer of a stream.
    #[inline]
    pub fn tcp(address: IpAddr) -> Self {
        Self { address, over_tcp: true }
    }

    fn address(&self) -> IpAddr {
        self.address.to_canonical()
    }
}

/// What to send for a request.
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub enum Outcome {
    /// Nothing.
    Silence,
    /// This many bytes at the start of the buffer.
    Reply(usize),
    /// Each message of a zone transfer. Only a client over TCP gets one.
    Transfer(Transfer),
}

/// Answers requests. Each worker has its own, with its own cache and counters.
#[derive(Debug)]
pub struct Responder {
    authority: Arc<Authority>,
    memo: Memo,
    key: KeyBuffer,
    counters: Counters,
}

impl Responder {
    /// A responder with an empty cache.
    pub fn new(authority: Arc<Authority>) -> Self {
        let memo = Memo::new(authority.settings.cache_bytes);
        Self { authority, memo, key: KeyBuffer::new(), counters: Counters::default() }
    }

    /// Answers from `authority` from now on. The cache is emptied, and the counters go on.
    pub fn switch_to(&mut self, authority: Arc<Authority>) {
        match authority.settings.cache_bytes {
            same if same == self.authority.settings.cache_bytes => self.memo.forget(),
            bytes => self.memo = Memo::new(bytes),
        }
        self.authority = authority;
    }

    /// What it has done so far.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Handles one message, which has no length before it.
    ///
    /// The response is cut to what the client takes and to the size of `buffer`: 4,096 bytes are
    /// enough for UDP, and 65,535 for TCP.
    pub fn respond(
        &mut self,
        request: &[u8],
        client: Client,
        now: SystemTime,
        buffer: &mut [u8],
    ) -> Outcome {
        let Self { authority, memo, key, counters } = self;
        counters.count(if client.over_tcp { Event::TcpQuery } else { Event::UdpQuery });

        let Some(read) = Request::read_plain(request).or_else(|| Request::read(request)) else {
            counters.count(Event::Ignored);
            return Outcome::Silence;
        };
        let mut turn = Turn::new(authority, counters, &read, client, now);

        let admission = if read.is_signed { turn.check_signature(request) } else { Ok(()) };
        let asked = match admission.and(read.fault.map_or(Ok(read.question), Err)) {
            Ok(Some(asked)) => asked,
            Ok(None) => return turn.refuse(turn.without_question(), buffer),
            Err(code) => return turn.refuse(code, buffer),
        };

        let dnssec_ok = read.extension.is_some_and(|extension| extension.dnssec_ok);
        let question = Question { key: key.fill(asked.name), r#type: asked.r#type, dnssec_ok };

        match (asked.class, asked.r#type) {
            // Pseudo-records can only be sent, not asked for.
            (_, DnsType::OPT | DnsType::TSIG) => turn.refuse(Code::FORM_ERR, buffer),
            (DnsClass::IN, DnsType::AXFR | DnsType::IXFR) => {
                turn.transfer(request, asked, question, memo, buffer)
            }
            (
                _,
                DnsType::TKEY | DnsType::MAILA | DnsType::MAILB | DnsType::AXFR | DnsType::IXFR,
            ) => turn.refuse(Code::NOT_IMP, buffer),
            (DnsClass::IN | DnsClass::ANY, _) => turn.answer(asked, question, memo, buffer),
            _ => turn.refuse(Code::REFUSED, buffer),
        }
    }
}

/// One request on its way to a response.
struct Turn<'a> {
    authority: &'a Authority,
    counters: &'a mut Counters,
    request: &'a Request<'a>,
    client: Client,
    now: SystemTime,
    frame: Frame,
    /// The client has shown that its address is its own.
    is_known: bool,
    signer: Option<Box<Signer>>,
}

impl<'a> Turn<'a> {
    #[inline(always)]
    fn new(
        authority: &'a Authority,
        counters: &'a mut Counters,
        request: &'a Request<'a>,
        client: Client,
        now: SystemTime,
    ) -> Self {
        let cookie = request.extension.and_then(|extension| extension.cookie).map(|cookie| {
            authority.bakery.judge(cookie, client.address(), tsig::seconds(now) as u32)
        });
        let is_known = client.over_tcp || cookie.is_some_and(|verdict| verdict.is_ours);

        let payload_size = authority.settings.max_udp_payload;
        let frame = Frame::new(request, payload_size, cookie.map(|verdict| verdict.reply));
        Self { authority, counters, request, client, now, frame, is_known, signer: None }
    }

    #[cold]
    fn check_signature(&mut self, request: &[u8]) -> Result<(), Code> {
        let (signer, admission) =
            match tsig::receive(&self.authority.settings.keys, request, self.now) {
                Reception::Valid(signer) => (Some(signer), Ok(())),
                Reception::Invalid(signer) => (Some(signer), Err(Code::NOT_AUTH)),
                Reception::Malformed => (None, Err(Code::FORM_ERR)),
            };

        self.signer = signer.map(Box::new);
        match admission {
            Ok(()) => self.is_known = true,
            Err(_) => self.counters.count(Event::BadSignature),
        }
        admission
    }

    /// A request without a question can only ask for a cookie (RFC 7873, section 5.4).
    #[cold]
    fn without_question(&self) -> Code {
        let now = tsig::seconds(self.now) as u32;
        let is_ours =
            |cookie| self.authority.bakery.judge(cookie, self.client.address(), now).is_ours;

        match self.request.extension.and_then(|extension| extension.cookie) {
            Some(cookie) if cookie.len() == 8 || is_ours(cookie) => Code::NO_ERROR,
            Some(_) => Code::BAD_COOKIE,
            None => Code::FORM_ERR,
        }
    }

    #[inline(always)]
    fn answer(
        &mut self,
        asked: Asked<'_>,
        question: Question<'_>,
        memo: &mut Memo,
        buffer: &mut [u8],
    ) -> Outcome {
        let limit = match self.request.extension {
            _ if self.client.over_tcp => u16::MAX,
            Some(extension) => extension.payload_size.min(self.authority.settings.max_udp_payload),
            None => 0,
        };
        let overhead = self.frame.overhead() + self.signer.as_ref().map_or(0, |it| it.overhead());
        let room =
            usize::from(limit.max(MIN_UDP_PAYLOAD)).min(buffer.len()).saturating_sub(overhead);

        let (catalog, size) = (&self.authority.catalog, asked.bytes.len());
        let (content, subject) = memo.answer(catalog, question, size, room, self.counters);

        // Whatever a flood varies without changing the answer must not change its kind.
        let kind = (subject, if content.counts[0] > 0 { question.r#type.0 } else { 0 });
        self.send(content, kind, buffer)
    }

    #[cold]
    fn transfer(
        &mut self,
        request: &[u8],
        asked: Asked<'_>,
        question: Question<'_>,
        memo: &mut Memo,
        buffer: &mut [u8],
    ) -> Outcome {
        let Client { over_tcp, .. } = self.client;
        let key = self.signer.as_ref().and_then(|signer| signer.key_name());

        match transfer::grant(self.authority, request, asked, self.client.address(), over_tcp, key)
        {
            Ok(Grant::Whole(zone)) => {
                self.counters.count(Event::Transfer);
                self.counters.count_response(Code::NO_ERROR);
                Outcome::Transfer(Transfer::new(zone, asked, self.frame, self.signer.take()))
            }
            Ok(Grant::SoaOnly) => {
                self.counters.count(Event::Transfer);
                let question = Question { r#type: DnsType::SOA, dnssec_ok: false, ..question };
                self.answer(asked, question, memo, buffer)
            }
            Err(code) => {
                self.counters.count(Event::TransferDenied);
                self.refuse(code, buffer)
            }
        }
    }

    /// Responds without records.
    #[inline(never)]
    fn refuse(&mut self, code: Code, buffer: &mut [u8]) -> Outcome {
        self.send(Content::bare(code), (0, 0), buffer)
    }

    /// Writes the response, unless the client's network has had too many of its code and `kind`.
    #[inline(always)]
    fn send(&mut self, mut content: Content<'_>, kind: (u64, u16), buffer: &mut [u8]) -> Outcome {
        if let Some(limiter) = self.authority.limiter.as_ref().filter(|_| !self.is_known) {
            let second = tsig::seconds(self.now) as u32;

            match limiter.rule(self.client.address(), (content.code, kind), second) {
                Ruling::Send => {}
                Ruling::Slip => {
                    self.counters.count(Event::Slipped);
                    content = content.emptied();
                }
                Ruling::Drop => {
                    self.counters.count(Event::Dropped);
                    return Outcome::Silence;
                }
            }
        }

        let question = self.request.question.map_or(&[][..], |asked| asked.bytes);
        let mut len = self.frame.write(question, &content, buffer).ok();
        if let Some(signer) = &mut self.signer {
            len = len.and_then(|len| signer.sign(buffer, len, self.now).ok());
        }

        self.counters.count_response(content.code);
        len.map_or(Outcome::Silence, Outcome::Reply)
    }
}
