//! Filters. A user's filter would be an oracle, so it runs on a copy without the hidden bits.

use std::mem;

use wireloom_frame::Frame;

use super::masks::{Places, copy_bits};
use super::words::{self, fixed_len};
use super::{Guard, Ticket, plain, survey};
use crate::abi::{Header, Level};
use crate::catalogue::{Field, Role};
use crate::policy::Access;

impl Guard {
    #[inline(never)]
    pub(super) fn passes_filters(&mut self, &frame: &Frame<'_>) -> bool {
        if self.terms.filter().is_some_and(|filter| !filter.matches(frame)) {
            return false;
        }
        let Some(filter) = self.terms.user_filter() else { return true };

        let mut copy = mem::take(&mut self.scratch);
        copy.clear();
        copy.resize(frame.bytes.len(), 0);
        self.copy_shown(frame, &mut copy);

        let mut masked = frame;
        masked.bytes = &copy;
        let passes = filter.matches(masked);

        self.scratch = copy;
        passes
    }

    /// Copies what a slot would get of the outermost headers, which are those that filters read.
    fn copy_shown(&self, frame: Frame<'_>, copy: &mut [u8]) {
        let mut tunnels = self.tunnels;
        tunnels.are_entered = false;

        let ticket = plain::recognise(frame, tunnels, |ticket| ticket).unwrap_or_else(|| {
            let ticket = survey::survey(frame, tunnels);
            self.copy_signposts(&ticket, frame, copy);
            ticket
        });
        let end = ticket.payload().end;

        for (header, start) in Level::ALL.into_iter().filter_map(|level| ticket.header(level)) {
            let (packet, copy) = (&frame.bytes[start..end], &mut copy[start..end]);
            words::flip(self.shown(header, packet), copy);

            if self.terms.options_offset(header).is_some() {
                self.copy_options(header, packet, &mut copy[fixed_len(header)..]);
            }
        }

        let start = ticket.payload().start;
        let shown = start..start + usize::from(self.allowance(&ticket).shown);
        copy[shown.clone()].copy_from_slice(&frame.bytes[shown]);
    }

    /// Copies the fields by which a filter finds its way through headers that are not shown, such as
    /// the EtherType in a second VLAN tag. No policy can lock those.
    fn copy_signposts(&self, ticket: &Ticket, frame: Frame<'_>, copy: &mut [u8]) {
        let last = ticket.header(Level::Transport).or(ticket.header(Level::Network));
        let last = last.map_or(usize::MAX, |(_, start)| start);

        for layer in survey::layers(frame).take_while(|layer| layer.offset() < last) {
            let is_shown = |header| ticket.start_of(header) == Some(layer.offset());
            match Header::named(layer.name()) {
                Some(header) if is_shown(header) => continue,
                Some(Header::Vlan) | None => {}
                Some(_) => break,
            }

            layer.visit(&mut Places(|field: &Field, bits| {
                let is_own = field.packet == layer.name() && field.role == Role::Layout;
                if is_own && self.terms.access(field) != Access::Locked {
                    copy_bits(layer.bytes(), &mut copy[layer.offset()..], bits);
                }
            }));
        }
    }
}
