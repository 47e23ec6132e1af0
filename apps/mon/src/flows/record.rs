//! What is reported of a flow.

use std::net::SocketAddr;

use wireloom_flow::event::End;
use wireloom_flow::{Flow, Key, Protocol, Side, State, TcpFlags, Timestamp, Traffic};

use crate::progression::{self, Stage};

/// The ICMP types of queries and of their replies, as the engine and Community ID pair them.
const ICMP_PAIRS: [(u8, u8); 5] = [(8, 0), (10, 9), (13, 14), (15, 16), (17, 18)];
const ICMPV6_PAIRS: [(u8, u8); 6] =
    [(128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)];

/// In each pair, the source comes first.
pub(super) struct Record<'a> {
    pub(super) id: u64,
    pub(super) key: &'a Key,
    pub(super) interface: u32,
    pub(super) ends: [SocketAddr; 2],
    pub(super) icmp: Option<Icmp>,
    pub(super) sent: [Traffic; 2],
    pub(super) flags: [TcpFlags; 2],
    pub(super) now: Timestamp,
    pub(super) first_seen: Timestamp,
    pub(super) last_seen: Timestamp,
    pub(super) stage: Stage,
    pub(super) tcp_state: Option<State>,
    /// An interim record has none.
    pub(super) reason: Option<Reason>,
}

/// The messages of the source.
#[derive(Clone, Copy)]
pub(super) struct Icmp {
    pub(super) kind: u8,
    pub(super) code: u8,
    /// The type of those that go the other way, if they come in pairs.
    pub(super) counterpart: Option<u8>,
}

/// Why a flow has left the table, in EVE's terms.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Timeout,
    Forced,
    Shutdown,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn of<S, G>(
        flow: &'a Flow<'_, S, G>,
        interface: u32,
        reason: Option<Reason>,
    ) -> Self {
        let key = flow.key();
        let mut icmp = key.icmp().map(|(kind, code)| Icmp::new(key.protocol(), kind, code));
        let mut sides = Side::BOTH;

        // Replies that nobody asked for, such as router advertisements, are told as they were sent.
        if let Some(Icmp { kind, counterpart: Some(reply), .. }) = &mut icmp
            && flow.sent(Side::Client).packets == 0
        {
            std::mem::swap(kind, reply);
            sides.reverse();
        }

        Self {
            id: flow.id(),
            key,
            interface,
            ends: sides.map(|side| key.end(side)),
            icmp,
            sent: sides.map(|side| flow.sent(side)),
            flags: sides.map(|side| flow.tcp_flags(side)),
            now: flow.now(),
            first_seen: flow.first_seen(),
            last_seen: flow.last_seen(),
            stage: Stage::of(flow),
            tcp_state: progression::tcp_state(flow),
            reason,
        }
    }
}

impl Icmp {
    fn new(protocol: Protocol, kind: u8, code: u8) -> Self {
        let pairs = if protocol == Protocol::Icmp { &ICMP_PAIRS[..] } else { &ICMPV6_PAIRS };
        let counterpart = pairs.iter().find(|(query, _)| *query == kind).map(|(_, reply)| *reply);

        Self { kind, code, counterpart }
    }
}

impl Reason {
    pub(super) fn of(end: End, is_input_over: bool) -> Self {
        match end {
            _ if is_input_over => Self::Shutdown,
            End::Evicted => Self::Forced,
            _ => Self::Timeout,
        }
    }
}
