//! Lengths and checksums after an edit.
//!
//! Checksums are patched by the difference (RFC 1624), so one that was wrong stays wrong, and that
//! of a cut frame or a first fragment stays right.

use std::ops::{Add, Range};

use wireloom_frame::{Frame, MAX_DEPTH};
use wireloom_protocols::variants::IpProtocol;
use wireloom_wire::checksum::{fold, internet_sum};
use wireloom_wire::{Value, Visitor};

use super::words::fixed_len;
use super::{Ticket, survey};
use crate::abi::{Header, Level, flag};
use crate::catalogue::{Field, bytes_of};

/// By how much a ones' complement sum has grown.
#[derive(Clone, Copy, Default)]
struct Change(u64);

impl Change {
    #[inline(always)]
    fn of(old: u16, new: u16) -> Self {
        Self(u64::from(!old) + u64::from(new))
    }

    #[inline(always)]
    fn between(old: &[u8], new: &[u8]) -> Self {
        Self::of(internet_sum(old), internet_sum(new))
    }

    /// `sum` after the change. Both zeros leave it as it is.
    #[inline(always)]
    fn applied_to(self, sum: u16) -> u16 {
        if matches!(fold(self.0), 0 | 0xffff) { sum } else { fold(self.0 + u64::from(sum)) }
    }
}

impl Add for Change {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// A frame before and after an edit, whose lengths and checksums are still the old ones.
pub(super) struct Repair<'a> {
    pub(super) ticket: &'a Ticket,
    pub(super) old: &'a Frame<'a>,
    pub(super) new: &'a mut [u8],
}

impl Repair<'_> {
    /// Is told which headers may have changed, and the old and new lengths of a changed `payload`.
    #[inline(always)]
    pub(super) fn run(mut self, network: bool, transport: bool, payload: Option<(usize, usize)>) {
        let growth = payload.map_or(0, |(old, new)| new.wrapping_sub(old) as u16);
        let mut is_readdressed = false;

        if network || growth != 0 {
            is_readdressed = self.network(growth);
        }
        if is_readdressed || transport || payload.is_some() {
            self.transport(growth, payload);
        }
        if self.ticket.is_inner {
            self.tunnels();
        }
    }

    /// Tells whether an address has changed.
    #[inline(always)]
    fn network(&mut self, growth: u16) -> bool {
        let addresses = match self.ticket.header(Level::Network) {
            Some((Header::Ipv4, start)) => {
                self.grow(start + const { bytes_of("ipv4.length").start }, growth);
                let change = self.short_change(start, 0..fixed_len(Header::Ipv4));
                self.patch(start + const { bytes_of("ipv4.checksum").start }, change, false);

                let addresses = start + const { bytes_of("ipv4.src").start };
                return self.old.bytes[addresses..][..8] != self.new[addresses..][..8];
            }
            Some((Header::Ipv6, start)) => {
                self.grow(start + const { bytes_of("ipv6.payload_length").start }, growth);
                start + const { bytes_of("ipv6.src").start }
            }
            _ => return false,
        };
        self.old.bytes[addresses..][..32] != self.new[addresses..][..32]
    }

    fn transport(&mut self, growth: u16, payload: Option<(usize, usize)>) {
        let Some((header, start)) = self.ticket.header(Level::Transport) else { return };
        let checksum = match header {
            Header::Tcp => const { bytes_of("tcp.checksum").start },
            Header::Udp => const { bytes_of("udp.checksum").start },
            _ => const { bytes_of("icmp.checksum").start },
        };
        if header == Header::Udp {
            self.grow(start + const { bytes_of("udp.length").start }, growth);
        }

        let (old_len, new_len) = payload.unwrap_or_default();
        let pseudo = match header {
            Header::Icmp => Change::default(),
            _ => self.addresses(start) + Change::of(old_len as u16, new_len as u16),
        };

        // The hardware will add all the rest, to a field that holds the pseudo-header's sum.
        if self.old.checksum_pending && self.is_pending(header, start) {
            return self.set(start + checksum, pseudo.applied_to(self.get(start + checksum)));
        }

        // The fields of an ICMP message that is no echo may reach into what counts as its payload.
        let Range { start: data, end } = self.ticket.payload();
        let reach = if payload.is_some() { data } else { end.min(start + 32) };
        let change = pseudo
            + self.change(0, start..reach)
            + Change::between(&self.old.bytes[data..][..old_len], &self.new[data..][..new_len]);
        self.patch(start + checksum, change, header == Header::Udp);
    }

    /// Whether the checksum that is left to the hardware is that of `header`, and not one inside it.
    fn is_pending(&self, header: Header, start: usize) -> bool {
        if header != Header::Udp {
            return header == Header::Tcp;
        }
        let checksum = self.get(start + const { bytes_of("udp.checksum").start });
        if self.ticket.flags & flag::TUNNEL == 0 {
            return checksum != 0;
        }

        let Some((network, ip)) = self.ticket.header(Level::Network) else { return false };
        let sums = ends(network).map(|bytes| internet_sum(&self.old.bytes[ip..][bytes]));
        let length = self.get(start + const { bytes_of("udp.length").start });
        let words = [sums[0], sums[1], length, IpProtocol::UDP.0.into()];

        checksum == fold(words.into_iter().map(u64::from).sum())
    }

    /// The change to the addresses in the pseudo-header of the transport header at `transport`.
    fn addresses(&self, transport: usize) -> Change {
        let Some((header, start)) = self.ticket.header(Level::Network) else {
            return Change::default();
        };

        let mut detours = Detours::default();
        if transport > start + fixed_len(header) {
            let layers = survey::layers(*self.old).skip_while(|layer| layer.offset() < start);
            layers.take_while(|it| it.offset() < transport).for_each(|it| it.visit(&mut detours));
        }

        let counted =
            ends(header).into_iter().zip(detours.replaced).filter(|(_, replaced)| !replaced);
        counted.map(|(bytes, _)| self.short_change(start, bytes)).fold(Change::default(), Add::add)
    }

    /// Patches the checksums of the tunnels around the headers that were shown, from the inside out.
    #[cold]
    fn tunnels(&mut self) {
        let levels = [Level::Network, Level::Vlan, Level::Link];
        let shown = levels.into_iter().find_map(|level| self.ticket.header(level));
        let inner = shown.map_or(0, |(_, start)| start);
        let mut checksums = [const { None }; MAX_DEPTH];

        let outer = survey::layers(*self.old).take_while(|layer| layer.offset() < inner);
        for (layer, found) in outer.zip(&mut checksums) {
            layer.each_checksum(|cover, _| {
                let covered = cover.start.unwrap_or(0)..cover.end.unwrap_or(layer.bytes().len());
                let is_optional = cover.checksum.zero_is_absent;
                *found = cover.at.map(|at| (layer.offset(), at, covered, is_optional));
            });
        }
        for (start, at, covered, is_optional) in checksums.into_iter().rev().flatten() {
            self.patch(start + at, self.change(start, covered), is_optional);
        }
    }

    /// The change to `bytes`, which count from `start`.
    #[inline(always)]
    fn change(&self, start: usize, bytes: Range<usize>) -> Change {
        Change::between(&self.old.bytes[start..][bytes.clone()], &self.new[start..][bytes])
    }

    /// The same for a few whole 32-bit words, without a call.
    #[inline(always)]
    fn short_change(&self, start: usize, bytes: Range<usize>) -> Change {
        let (old, _) = self.old.bytes[start..][bytes.clone()].as_chunks();
        let (new, _) = self.new[start..][bytes].as_chunks();
        let growth = |(old, new): (&[u8; 4], &[u8; 4])| {
            u64::from(!u32::from_be_bytes(*old)) + u64::from(u32::from_be_bytes(*new))
        };

        Change(old.iter().zip(new).map(growth).sum())
    }

    /// Where a checksum `is_optional`, zero says that there is none (RFC 768).
    #[inline(always)]
    fn patch(&mut self, at: usize, change: Change, is_optional: bool) {
        let old = self.get(at);

        match !change.applied_to(!old) {
            _ if is_optional && old == 0 => {}
            0 if is_optional => self.set(at, 0xffff),
            new => self.set(at, new),
        }
    }

    #[inline(always)]
    fn grow(&mut self, at: usize, growth: u16) {
        if growth != 0 {
            self.set(at, self.get(at).wrapping_add(growth));
        }
    }

    #[inline(always)]
    fn get(&self, at: usize) -> u16 {
        let bytes = &self.old.bytes[at..at + 2];
        u16::from_be_bytes([bytes[0], bytes[1]])
    }

    #[inline(always)]
    fn set(&mut self, at: usize, value: u16) {
        self.new[at..at + 2].copy_from_slice(&value.to_be_bytes());
    }
}

/// The bytes of the source and of the destination in an IP header.
fn ends(header: Header) -> [Range<usize>; 2] {
    match header {
        Header::Ipv4 => const { [bytes_of("ipv4.src"), bytes_of("ipv4.dst")] },
        _ => const { [bytes_of("ipv6.src"), bytes_of("ipv6.dst")] },
    }
}

/// Finds the options and extension headers that put other addresses in the pseudo-header.
#[derive(Default)]
struct Detours {
    /// For the source, and for the destination.
    replaced: [bool; 2],
    route_length: i128,
}

impl Visitor for Detours {
    fn field(&mut self, field: &'static wireloom_wire::Field, value: Value<'_>, _: Range<usize>) {
        let (field, number) = (Field::of(field), value.integer().unwrap_or_default());

        match (field.arm.unwrap_or_default(), field.name()) {
            // RFC 6275, section 6.3.
            ("HomeAddress", "address") => self.replaced[0] = true,
            // RFC 8200, section 8.1.
            (_, "segments_left") => self.replaced[1] |= number > 0,
            // RFC 791, section 3.1: a route is used up when its pointer is past its length.
            ("LooseSourceRoute" | "StrictSourceRoute", "length") => self.route_length = number,
            ("LooseSourceRoute" | "StrictSourceRoute", "pointer") => {
                self.replaced[1] |= number <= self.route_length;
            }
            _ => {}
        }
    }
}
