//! What a filter can ask of a frame, whatever its link type.

use std::net::Ipv6Addr;
use std::ops::RangeInclusive;

use wireloom_protocols::variants::Ethertype;

use super::arithmetic::{Arithmetic, Comparison};
use super::error::Position;
use super::logic::Logic;

/// A parsed filter.
pub(super) type Syntax = Logic<(Position, Primitive)>;

#[derive(Clone, Debug)]
pub(super) enum Primitive {
    Carries(Ethertype),
    Protocol(Versions, u32),
    Mac(Direction, [u8; 6]),
    /// Without a `carrier`, in IPv4, ARP or RARP.
    Ipv4 {
        carrier: Option<Ethertype>,
        direction: Direction,
        address: u32,
        mask: u32,
    },
    Ipv6 {
        direction: Direction,
        address: Ipv6Addr,
        mask: Ipv6Addr,
    },
    /// Without a `protocol`, in TCP, UDP or SCTP.
    Ports {
        protocol: Option<u8>,
        direction: Direction,
        ports: Vec<RangeInclusive<u32>>,
    },
    LinkBroadcast,
    LinkMulticast,
    Ipv4Broadcast,
    Ipv4Multicast,
    Ipv6Multicast,
    Vlan(Option<u32>),
    Mpls(Option<u32>),
    PppoeSession(Option<u32>),
    Relation(Arithmetic<Header>, Comparison, Arithmetic<Header>),
}

impl Primitive {
    /// Becomes `self or other` if the two can share the way to their ports, and tells whether it did.
    pub(super) fn absorb(&mut self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Ports { protocol, direction, ports },
                Self::Ports { protocol: other_protocol, direction: other_direction, ports: more },
            ) if protocol == other_protocol && direction == other_direction => {
                ports.extend_from_slice(more);
                true
            }
            _ => false,
        }
    }
}

/// A protocol that a filter names, and whose bytes it may index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Header {
    Link,
    Network(Ethertype),
    Transport(Versions, u8),
}

/// The versions of IP in which a protocol is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Versions {
    V4,
    V6,
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Direction {
    Src,
    Dst,
    #[default]
    Either,
    Both,
}

impl Direction {
    pub(super) fn choose<T>(self, src: Logic<T>, dst: Logic<T>) -> Logic<T> {
        match self {
            Self::Src => src,
            Self::Dst => dst,
            Self::Either => src.or(dst),
            Self::Both => src.and(dst),
        }
    }
}
