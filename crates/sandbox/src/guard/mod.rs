//! The guard: all that passes between a frame and an extension's `wl_packet`.
//!
//! It works by allow-list. A slot gets only bits that belong to a field that the policy shows, in a
//! header that generated code has accepted, so what the guard does not understand stays outside.
//! Nothing in a slot is trusted on the way back: where things lie is kept in a [`Ticket`].

mod checksums;
mod commit;
mod fill;
mod masks;
mod moves;
mod plain;
mod screen;
mod survey;
#[cfg(test)]
mod tests;
mod ticket;
mod words;

use wireloom_frame::Frame;

use crate::abi::Header;
use crate::policy::Payload;
use crate::{HostCall, Terms};
use masks::Stencils;
use moves::Moves;
use survey::Tunnels;
use ticket::Cargo;
pub(crate) use ticket::Ticket;
#[cfg(feature = "kernel")]
pub(crate) use {masks::masks_of, survey::CHECK_SEQUENCE_LEN, survey::MIN_FRAME, words::fixed_len};

/// A policy's terms, in the form that is quickest to apply.
pub(crate) struct Guard {
    terms: Terms,
    stencils: Stencils,
    moves: Moves,
    tunnels: Tunnels,
    payload: Payload,
    payload_offset: usize,
    has_filters: bool,
    has_locks: bool,
    shows_options: bool,
    may_resize: bool,
    /// The policy lets something flow back.
    may_edit: bool,
    /// Room for the copy of a frame that a user's filter runs on.
    scratch: Vec<u8>,
}

/// What an extension may do with the payload of one frame.
#[derive(Clone, Copy, Default)]
struct Allowance {
    shown: u16,
    /// The most that it may be resized to, or 0.
    room: u16,
    is_writable: bool,
}

impl Guard {
    pub(crate) fn new(terms: &Terms) -> Self {
        let (stencils, moves) = (Stencils::new(terms), Moves::new(terms));
        let shows_options = |header| terms.options_offset(header).is_some();

        Self {
            terms: terms.clone(),
            tunnels: Tunnels::under(terms),
            payload: terms.payload(),
            payload_offset: terms.payload_offset(),
            has_filters: terms.filter().or(terms.user_filter()).is_some(),
            has_locks: terms.has_locks(),
            shows_options: shows_options(Header::Ipv4) || shows_options(Header::Tcp),
            may_resize: terms.allows(HostCall::Resize),
            may_edit: stencils.writes_any() || moves.are_allowed() || terms.payload().is_writable,
            scratch: Vec::new(),
            stencils,
            moves,
        }
    }

    /// Whether `frame` passes the operator's filter and the user's.
    #[inline]
    pub(crate) fn sees(&mut self, frame: &Frame<'_>) -> bool {
        !self.has_filters || self.passes_filters(frame)
    }

    /// Fills `slot` with what the extension is shown of a `frame` that it [sees](Self::sees).
    ///
    /// The ticket is written where it will be kept. To copy one that has just been stored a field at
    /// a time would stall the processor.
    #[inline(always)]
    pub(crate) fn show(&self, frame: &Frame<'_>, slot: &mut [u8], kept: &mut Ticket) {
        let is_plain = plain::recognise(
            *frame,
            self.tunnels,
            #[inline(always)]
            |ticket| {
                *kept = ticket;
                self.fill(&ticket, *frame, slot);
            },
        );
        if is_plain.is_none() {
            *kept = self.admit_unusual(frame, slot);
        }
    }

    #[cfg(test)]
    pub(crate) fn admit(&mut self, frame: Frame<'_>, slot: &mut [u8]) -> Option<Ticket> {
        let mut ticket = self.sees(&frame).then(Ticket::default)?;
        self.show(&frame, slot, &mut ticket);
        Some(ticket)
    }

    #[inline(never)]
    fn admit_unusual(&self, &frame: &Frame<'_>, slot: &mut [u8]) -> Ticket {
        let ticket = survey::survey(frame, self.tunnels);
        self.fill(&ticket, frame, slot);
        ticket
    }

    #[inline(always)]
    fn allowance(&self, ticket: &Ticket) -> Allowance {
        let Payload { bytes, is_writable } = self.payload;
        if bytes == 0 || ticket.cargo == Cargo::Opaque && self.has_locks {
            return Allowance::default();
        }

        let size = ticket.payload().len();
        let is_resizable =
            self.may_resize && ticket.cargo == Cargo::Resizable && size <= bytes.into();
        Allowance {
            shown: size.min(bytes.into()) as u16,
            room: if is_resizable { bytes.min(ticket.longest_payload()) } else { 0 },
            is_writable: is_writable && ticket.cargo != Cargo::Opaque,
        }
    }
}
