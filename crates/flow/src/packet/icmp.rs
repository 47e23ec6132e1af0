//! Which ICMP messages belong together.

use wireloom_protocols::{icmp, icmpv6};
use wireloom_wire::Place;

use crate::Protocol;

/// The types of queries and of their replies, which share a flow.
const PAIRS_V4: [(u8, u8); 5] = [(8, 0), (10, 9), (13, 14), (15, 16), (17, 18)];
const PAIRS_V6: [(u8, u8); 6] =
    [(128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)];

/// What an ICMP message means for its flow.
#[derive(Clone, Copy, Debug)]
pub(super) struct IcmpMessage {
    pub(super) protocol: Protocol,
    /// Its type and code, or for a reply those of the query.
    pub(super) kind: [u8; 2],
    /// The sender's and the receiver's. The identifier stands as that of the end that asks.
    pub(super) ports: [u16; 2],
    pub(super) identifier: Option<Place<u16>>,
    pub(super) is_reply: bool,
    pub(super) is_error: bool,
}

impl IcmpMessage {
    /// The bytes before the data of an echo, or the packet in an error.
    pub(super) const HEADER: usize = 8;

    pub(super) fn of_v4(message: icmp::Icmp<'_>) -> Self {
        use icmp::Body;

        let identifier = match message.body() {
            Body::EchoRequest(it) => Some((it.identifier(), it.identifier_place())),
            Body::EchoReply(it) => Some((it.identifier(), it.identifier_place())),
            Body::TimestampRequest(it) => Some((it.identifier(), it.identifier_place())),
            Body::TimestampReply(it) => Some((it.identifier(), it.identifier_place())),
            Body::AddressMaskRequest(it) => Some((it.identifier(), it.identifier_place())),
            Body::AddressMaskReply(it) => Some((it.identifier(), it.identifier_place())),
            _ => None,
        };

        // RFC 1122, section 3.2.2.
        let is_error = matches!(message.ptype(), 3..=5 | 11 | 12);
        Self {
            is_error,
            ..Self::new(Protocol::Icmp, [message.ptype(), message.code()], identifier)
        }
    }

    pub(super) fn of_v6(message: icmpv6::Icmpv6<'_>) -> Self {
        use icmpv6::Body;

        let identifier = match message.body() {
            Body::EchoRequest(it) => Some((it.identifier(), it.identifier_place())),
            Body::EchoReply(it) => Some((it.identifier(), it.identifier_place())),
            _ => None,
        };

        // RFC 4443, section 2.1.
        let is_error = message.ptype() < 128;
        Self {
            is_error,
            ..Self::new(Protocol::Icmpv6, [message.ptype(), message.code()], identifier)
        }
    }

    fn new(protocol: Protocol, kind: [u8; 2], identifier: Option<(u16, Place<u16>)>) -> Self {
        let pairs = if protocol == Protocol::Icmp { &PAIRS_V4[..] } else { &PAIRS_V6 };
        let pair = pairs.iter().find(|(query, reply)| [*query, *reply].contains(&kind[0]));
        let is_reply = pair.is_some_and(|(_, reply)| *reply == kind[0]);

        let (port, identifier) = identifier.unzip();
        let ports = if is_reply { [0, port.unwrap_or(0)] } else { [port.unwrap_or(0), 0] };
        let kind = pair.map_or(kind, |(query, _)| [*query, 0]);

        Self { protocol, kind, ports, identifier, is_reply, is_error: false }
    }
}
