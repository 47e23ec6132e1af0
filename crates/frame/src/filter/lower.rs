//! From primitives to tests of bytes, for one link type.
//!
//! The tests come in the order that libpcap gives them, since that decides which of them a short
//! frame reaches.

use std::net::Ipv6Addr;
use std::ops::RangeInclusive;

use wireloom_protocols::variants::{Ethertype, IpProtocol};

use super::arithmetic::Arithmetic;
use super::error::FilterError;
use super::headers::{Field, HEADERS};
use super::link::{Link, LinkType, Lowered};
use super::logic::Logic;
use super::primitive::{Direction, Header, Primitive, Syntax, Versions};
use super::qualifiers::WITH_PORTS;
use super::test::{Base, Condition, HeaderLength, Test};

pub(super) fn lower(syntax: &Syntax, link_type: LinkType) -> Result<Condition, FilterError> {
    let mut link = Link::new(link_type);
    syntax.expand(&mut |(position, primitive)| {
        link.lower(primitive).map_err(|why| position.error(why))
    })
}

impl Link {
    fn lower(&mut self, primitive: &Primitive) -> Lowered {
        match *primitive {
            Primitive::Carries(ethertype) => self.carries(ethertype),
            Primitive::Protocol(versions, number) => self.has_protocol(versions, number),
            Primitive::Mac(direction, address) => self.has_mac(direction, address),
            Primitive::Ipv4 { carrier, direction, address, mask } => {
                self.has_ipv4_address(carrier, direction, address, mask)
            }
            Primitive::Ipv6 { direction, address, mask } => {
                self.has_ipv6_address(direction, address, mask)
            }
            Primitive::Ports { protocol, direction, ref ports } => {
                self.has_port(protocol, direction, ports)
            }
            Primitive::LinkBroadcast => self.is_broadcast(),
            Primitive::LinkMulticast => self.is_multicast(),
            Primitive::Ipv4Broadcast => {
                let dst = self.ipv4("dst");
                Ok(self.carries(Ethertype::IPV4)?.and(dst.is(0_u32).or(dst.is(u32::MAX))))
            }
            Primitive::Ipv4Multicast => {
                Ok(self.carries(Ethertype::IPV4)?.and(self.ipv4("dst").part(0..1).is_in(224..=255)))
            }
            Primitive::Ipv6Multicast => {
                Ok(self.carries(Ethertype::IPV6)?.and(self.ipv6("dst").part(0..1).is(0xff_u8)))
            }
            Primitive::Vlan(id) => self.enter_vlan(id),
            Primitive::Mpls(label) => self.enter_mpls(label),
            Primitive::PppoeSession(id) => self.enter_pppoe(id),
            Primitive::Relation(ref left, comparison, ref right) => {
                let ((left, left_guard), (right, right_guard)) =
                    (self.place(left)?, self.place(right)?);
                Ok(left_guard.and(right_guard).and(Test::relation(left, comparison, right)))
            }
        }
    }

    fn ipv4(&self, name: &str) -> Field {
        self.inner(&HEADERS.ipv4, name)
    }

    fn ipv6(&self, name: &str) -> Field {
        self.inner(&HEADERS.ipv6, name)
    }

    fn after_ipv4(&self) -> Base {
        Base { offset: self.payload, skip: Some(HeaderLength::new(self.ipv4("ihl"))) }
    }

    fn after_ipv6(&self) -> Base {
        Base { offset: self.payload + HEADERS.ipv6.len(), skip: None }
    }

    fn is_first_fragment(&self) -> Condition {
        self.ipv4("fragment_offset").is(0_u16)
    }

    /// Of IPv6's extension headers, libpcap looks behind a leading fragment header and no other.
    fn has_protocol(&self, versions: Versions, number: u32) -> Lowered {
        let in_ipv4 = self.carries(Ethertype::IPV4)?.and(self.ipv4("protocol").is(number));

        let next = self.ipv6("next_header");
        let behind = HEADERS.ipv6_fragment.field("next_header").at(self.after_ipv6().offset);
        let in_fragment = next.is(IpProtocol::FRAGMENT.0).and(behind.is(number));
        let in_ipv6 = self.carries(Ethertype::IPV6)?.and(next.is(number).or(in_fragment));

        Ok(match versions {
            Versions::V4 => in_ipv4,
            Versions::V6 => in_ipv6,
            Versions::Both => in_ipv4.or(in_ipv6),
        })
    }

    fn has_ipv4_address(
        &self,
        carrier: Option<Ethertype>,
        direction: Direction,
        address: u32,
        mask: u32,
    ) -> Lowered {
        let within = |carrier| {
            let fields = match carrier {
                Ethertype::IPV4 => ["src", "dst"].map(|name| self.ipv4(name)),
                _ => ["sender_ip", "target_ip"].map(|name| self.inner(&HEADERS.arp, name)),
            };
            let [src, dst] = fields.map(|field| field.is_under_mask(address, mask));
            self.carries(carrier).map(|carries| carries.and(direction.choose(src, dst)))
        };

        match carrier {
            Some(carrier) => within(carrier),
            None if self.is_after_mpls() => within(Ethertype::IPV4),
            None => Ok(within(Ethertype::IPV4)?
                .or(within(Ethertype::ARP)?)
                .or(within(Ethertype::REVERSE_ARP)?)),
        }
    }

    fn has_ipv6_address(&self, direction: Direction, address: Ipv6Addr, mask: Ipv6Addr) -> Lowered {
        let word = |address: Ipv6Addr, at: u32| (address.to_bits() >> (96 - 8 * at)) as u32;
        let is_address = |name| {
            Logic::all([0, 4, 8, 12].map(|at| {
                self.ipv6(name).part(at..at + 4).is_under_mask(word(address, at), word(mask, at))
            }))
        };
        Ok(self
            .carries(Ethertype::IPV6)?
            .and(direction.choose(is_address("src"), is_address("dst"))))
    }

    fn has_port(
        &self,
        protocol: Option<u8>,
        direction: Direction,
        ports: &[RangeInclusive<u32>],
    ) -> Lowered {
        let protocols = if protocol.is_some() { protocol.as_slice() } else { &WITH_PORTS };
        let has_ports = |field: Field| Logic::any(protocols.iter().map(|number| field.is(*number)));
        let has_port = |base: Base| {
            let fields =
                ["src_port", "dst_port"].map(|name| HEADERS.udp.field(name).at(base.offset));
            Logic::any(ports.iter().map(|range| {
                let [src, dst] = fields.map(|field| field.is_in_past(base.skip, range.clone()));
                direction.choose(src, dst)
            }))
        };

        let in_ipv4 = self
            .carries(Ethertype::IPV4)?
            .and(has_ports(self.ipv4("protocol")))
            .and(self.is_first_fragment())
            .and(has_port(self.after_ipv4()));
        let in_ipv6 = self
            .carries(Ethertype::IPV6)?
            .and(has_ports(self.ipv6("next_header")))
            .and(has_port(self.after_ipv6()));
        Ok(in_ipv4.or(in_ipv6))
    }

    /// Finds the headers that an expression indexes, and the condition that they are there.
    fn place(
        &self,
        value: &Arithmetic<Header>,
    ) -> Result<(Arithmetic<Base>, Condition), &'static str> {
        Ok(match value {
            Arithmetic::Number(number) => (Arithmetic::Number(*number), Logic::Constant(true)),
            Arithmetic::Length => (Arithmetic::Length, Logic::Constant(true)),
            Arithmetic::Bytes { base, index, size } => {
                let (index, guard) = self.place(index)?;
                let (base, guard) = self.find(*base, guard)?;
                (Arithmetic::Bytes { base, index: Box::new(index), size: *size }, guard)
            }
            Arithmetic::Negation(inner) => {
                let (inner, guard) = self.place(inner)?;
                (Arithmetic::Negation(Box::new(inner)), guard)
            }
            // libpcap checks the protocol of the left operand alone.
            Arithmetic::Binary(left, operator, right) => {
                let ((left, guard), (right, _)) = (self.place(left)?, self.place(right)?);
                (Arithmetic::Binary(Box::new(left), *operator, Box::new(right)), guard)
            }
        })
    }

    /// Where a header starts, and the condition that it is there and that `guard` holds.
    fn find(&self, header: Header, guard: Condition) -> Result<(Base, Condition), &'static str> {
        Ok(match header {
            Header::Link => (Base { offset: self.start, skip: None }, guard),
            Header::Network(ethertype) => {
                (Base { offset: self.payload, skip: None }, guard.and(self.carries(ethertype)?))
            }
            Header::Transport(Versions::V6, number) => {
                let guard = guard.and(self.carries(Ethertype::IPV6)?);
                (self.after_ipv6(), guard.and(self.ipv6("next_header").is(number)))
            }
            Header::Transport(_, number) => {
                let guard = self.carries(Ethertype::IPV4)?.and(guard);
                let guard = guard.and(self.ipv4("protocol").is(number));
                (self.after_ipv4(), guard.and(self.is_first_fragment()))
            }
        })
    }
}
