//! From a slot back into a frame.

use wireloom_frame::Frame;

use super::checksums::Repair;
use super::words::{self, Words};
use super::{Guard, Ticket};
use crate::abi::{self, Header, Level};

impl Guard {
    /// Writes the edited `frame` to the empty `out`, if the extension has changed something in `slot`
    /// that it may change. Tells whether it has.
    #[inline]
    pub(crate) fn commit(
        &self,
        ticket: &Ticket,
        frame: &Frame<'_>,
        slot: &[u8],
        out: &mut Vec<u8>,
    ) -> bool {
        self.may_edit && self.write_back(ticket, frame, slot, out)
    }

    fn write_back(
        &self,
        ticket: &Ticket,
        frame: &Frame<'_>,
        slot: &[u8],
        out: &mut Vec<u8>,
    ) -> bool {
        // Nothing says which of a tunnel's checksums is left to the hardware.
        if ticket.is_inner && frame.checksum_pending {
            return false;
        }

        let payload = self.new_payload(ticket, frame.bytes, slot);
        if let Some(payload) = payload {
            self.splice(ticket, frame.bytes, payload, out);
        }

        self.write_level(Level::Link, ticket, frame.bytes, slot, out);
        self.write_level(Level::Vlan, ticket, frame.bytes, slot, out);
        let mut network = self.write_level(Level::Network, ticket, frame.bytes, slot, out);
        let mut transport = self.write_level(Level::Transport, ticket, frame.bytes, slot, out);

        if self.moves.are_wanted(slot) {
            for (from, to) in self.moves.granted(ticket, slot, frame.bytes) {
                copied(frame.bytes, out)[to].copy_from_slice(&frame.bytes[from]);
                (network, transport) = (true, true);
            }
        }
        if out.is_empty() {
            return false;
        }

        let payload = payload.map(|new| (usize::from(self.allowance(ticket).shown), new.len()));
        Repair { ticket, old: frame, new: out }.run(network, transport, payload);
        true
    }

    /// Tells whether the header at `level` has changed.
    #[inline(always)]
    fn write_level(
        &self,
        level: Level,
        ticket: &Ticket,
        frame: &[u8],
        slot: &[u8],
        out: &mut Vec<u8>,
    ) -> bool {
        if !self.stencils.writes(level) {
            return false;
        }
        let Some((header, start)) = ticket.header(level) else { return false };
        let packet = &frame[start..ticket.payload().end];

        // Naming the common headers gives each its own code, with a constant length.
        let flipped: Words = match (level, header) {
            (Level::Link, _) => self.flipped(Header::Ethernet, packet, slot),
            (Level::Vlan, _) => self.flipped(Header::Vlan, packet, slot),
            (Level::Network, Header::Ipv4) => self.flipped(Header::Ipv4, packet, slot),
            (Level::Network, Header::Ipv6) => self.flipped(Header::Ipv6, packet, slot),
            (Level::Network, _) => self.flipped(Header::Arp, packet, slot),
            (_, Header::Tcp) => self.flipped(Header::Tcp, packet, slot),
            (_, Header::Udp) => self.flipped(Header::Udp, packet, slot),
            (_, Header::Icmp) => self.flipped(Header::Icmp, packet, slot),
            (_, _) => self.flipped(Header::Icmpv6, packet, slot),
        };

        // A right guess at the hidden end of a group address changes nothing. It must count as an
        // edit all the same, or the total of edits would confirm it to the author.
        let is_guess = || level == Level::Link && self.has_touched_link(packet, slot);
        if words::is_zero(flipped) && !is_guess() {
            return false;
        }

        words::flip(flipped, &mut copied(frame, out)[start..]);
        true
    }

    /// What takes the place of the payload that was shown, if it differs. A length for which there is
    /// no room is ignored, like any write to something read-only.
    #[inline(always)]
    fn new_payload<'a>(&self, ticket: &Ticket, frame: &[u8], slot: &'a [u8]) -> Option<&'a [u8]> {
        if !self.payload.is_writable {
            return None;
        }
        let allowance = Some(self.allowance(ticket)).filter(|it| it.is_writable)?;

        let wanted = u16::from_le_bytes([slot[abi::PAYLOAD_LENGTH], slot[abi::PAYLOAD_LENGTH + 1]]);
        let fits = allowance.room > 0 && wanted <= allowance.room;
        let len = if fits { wanted } else { allowance.shown };

        let new = &slot[self.payload_offset..][..len.into()];
        (*new != frame[ticket.payload()][..allowance.shown.into()]).then_some(new)
    }

    /// Copies `frame` with a new `payload`. One of another length does without the link's padding.
    fn splice(&self, ticket: &Ticket, frame: &[u8], payload: &[u8], out: &mut Vec<u8>) {
        let (start, shown) = (ticket.payload().start, usize::from(self.allowance(ticket).shown));

        out.extend_from_slice(&frame[..start]);
        out.extend_from_slice(payload);
        if payload.len() == shown {
            out.extend_from_slice(&frame[start + shown..]);
        }
    }
}

/// The copy of `frame` in `out`, which is made when it is first needed.
#[inline(always)]
fn copied<'a>(frame: &[u8], out: &'a mut Vec<u8>) -> &'a mut [u8] {
    if out.is_empty() {
        out.extend_from_slice(frame);
    }
    out
}
