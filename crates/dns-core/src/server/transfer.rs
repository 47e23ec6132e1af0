//! Sending a whole zone (RFC 5936), also to those who ask for its changes (RFC 1995, section 4).

use std::cell::Cell;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

use wireloom_protocols::dns::{Dns, DnsBuilder, QuestionsItemBuilder};
use wireloom_protocols::dns_record::Data;
use wireloom_wire::Emit;

use super::reply::{Code, Content, Frame};
use super::request::Asked;
use crate::tsig::Signer;
use crate::{Authority, DnsType, Name, NameBuf, Zone};

/// A message ends where pointers stop reaching, unless one record needs more.
const USUAL_SIZE: usize = 0x4000;

/// What a client gets for its request.
pub(super) enum Grant {
    Whole(Arc<Zone>),
    /// It is up to date, or must come back over TCP (RFC 1995, section 2).
    SoaOnly,
}

/// Decides on a request for AXFR or IXFR, which was signed with `key` if there is one.
pub(super) fn grant(
    authority: &Authority,
    request: &[u8],
    asked: Asked<'_>,
    address: IpAddr,
    over_tcp: bool,
    key: Option<Name<'_>>,
) -> Result<Grant, Code> {
    if asked.r#type == DnsType::AXFR && !over_tcp {
        return Err(Code::NOT_IMP);
    }

    let zone = authority.catalog.get(asked.name).ok_or(Code::NOT_AUTH)?;
    if !authority.access.allows(address, key, asked.name) {
        return Err(Code::REFUSED);
    }

    if asked.r#type == DnsType::IXFR {
        // Serial numbers wrap (RFC 1982).
        let lead = zone.serial().wrapping_sub(serial_in(request).ok_or(Code::FORM_ERR)?);
        if !over_tcp || lead == 0 || lead > 1 << 31 {
            return Ok(Grant::SoaOnly);
        }
    }
    Ok(Grant::Whole(Arc::clone(zone)))
}

/// The version that a client of IXFR has.
fn serial_in(request: &[u8]) -> Option<u32> {
    match Dns::parse(request).ok()?.authorities().next()?.data() {
        Ok(Data::Soa(soa)) => Some(soa.serial()),
        _ => None,
    }
}

/// A zone on its way to a client. It goes on with the version that it began with.
#[derive(Debug)]
pub struct Transfer(Box<State>);

#[derive(Debug)]
struct State {
    zone: Arc<Zone>,
    /// The question, as it was asked and by its parts.
    question: Box<[u8]>,
    name: NameBuf,
    frame: Frame,
    signer: Option<Box<Signer>>,
    /// The records that are out. The SOA counts twice, as the first and as the last.
    sent: usize,
    has_failed: bool,
    message: Vec<u8>,
}

impl Transfer {
    pub(super) fn new(
        zone: Arc<Zone>,
        asked: Asked<'_>,
        frame: Frame,
        signer: Option<Box<Signer>>,
    ) -> Self {
        let (question, name) = (asked.bytes.into(), asked.name.into());
        Self(Box::new(State {
            zone,
            question,
            name,
            frame,
            signer,
            sent: 0,
            has_failed: false,
            message: Vec::new(),
        }))
    }

    /// The zone that is being sent.
    pub fn zone(&self) -> &Zone {
        &self.0.zone
    }

    /// The name of the key that the request was signed with.
    pub fn key_name(&self) -> Option<Name<'_>> {
        self.0.signer.as_ref()?.key_name()
    }

    /// Whether it has ended before the whole zone was out, because a record did not fit.
    pub fn has_failed(&self) -> bool {
        self.0.has_failed
    }

    /// Writes the next message and returns its length, until all are out.
    ///
    /// A record that does not fit in `buffer` ends the transfer with SERVFAIL, so give it 65,535
    /// bytes. Most messages take 16 KiB.
    pub fn next_message(&mut self, now: SystemTime, buffer: &mut [u8]) -> Option<usize> {
        let state = &mut *self.0;
        if state.has_failed || state.sent > state.zone.len() {
            return None;
        }

        let overhead = state.frame.overhead() + state.signer.as_ref().map_or(0, |it| it.overhead());
        let room = buffer.len().min(u16::MAX.into()).saturating_sub(overhead);

        let content = if state.fill(room.min(USUAL_SIZE)) || state.fill(room) {
            Content::of(&state.message, state.question.len())
        } else {
            state.has_failed = true;
            Content::bare(Code::SERV_FAIL)
        };

        let mut len = state.frame.write(&state.question, &content, buffer).ok();
        if let Some(signer) = &mut state.signer {
            len = len.and_then(|len| signer.sign(buffer, len, now).ok());
        }
        state.has_failed |= len.is_none();
        len
    }
}

impl State {
    /// Makes `message` of the next records that fit in `room`, and tells whether any does.
    fn fill(&mut self, room: usize) -> bool {
        let Self { zone, sent, message, .. } = self;
        let added = Cell::new(0);
        message.resize(room, 0);

        // Owners point into the question only if they are spelled like it, so none changes its case.
        let len = DnsBuilder::new(0)
            .with_authoritative(true)
            .with_questions(&[QuestionsItemBuilder::new(self.name.as_name(), DnsType::AXFR)])
            .append_answers(&|list| {
                let fits = |&place: &usize| {
                    let slot = slot_at(zone, place);
                    let record = zone.body(slot).to_builder();
                    record.and_then(|it| list.push(&it.with_name(zone.owner(slot)))).is_ok()
                };
                added.set((*sent..=zone.len()).take_while(fits).count());
            })
            .emit(message);

        message.truncate(len.unwrap_or(0));
        *sent += added.get();
        added.get() > 0
    }
}

/// The slot of the record at a place in the transfer.
fn slot_at(zone: &Zone, place: usize) -> u32 {
    let (soa, place) = (zone.soa().set.start, place as u32);

    if place == 0 || place as usize == zone.len() {
        soa
    } else if place <= soa {
        place - 1
    } else {
        place
    }
}
