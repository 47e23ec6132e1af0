//! What a link layer says of its payload, and how `vlan`, `mpls` and `pppoes` move that.

use wireloom_protocols::loopback::Family;
use wireloom_protocols::variants::{Ethertype, LinuxPacketType, PppProtocol};

use super::headers::{Field, HEADERS, Layout};
use super::logic::Logic;
use super::names;
use super::primitive::Direction;
use super::test::Condition;

/// A condition, or why there can be none.
pub(super) type Lowered = Result<Condition, &'static str>;

/// Up to here, Ethernet's type field is a length, and LLC follows.
const MAX_LENGTH: u16 = 1500;

/// Linux's `ETH_P_802_2`.
const COOKED_LLC: u16 = 4;

/// The access points for which libpcap compares the source as well: IP and NetBEUI.
const PAIRED_SAPS: [u16; 2] = [0x06, 0xf0];

const NO_ADDRESSES: &str =
    "only Ethernet has MAC addresses, and not after `pppoes`; filter by IP address";
const UNKNOWN_LINK: &str = "filters do not know this link type; index it, as in `link[0] = 1`";

#[derive(Clone, Copy, Debug)]
pub(super) enum LinkType {
    Ethernet,
    RawIp,
    RawIpv4,
    RawIpv6,
    LinuxSll,
    LinuxSll2,
    Loopback,
    Ppp,
    Pppoe,
    CiscoHdlc,
    Unknown,
}

impl LinkType {
    pub(super) const COUNT: usize = Self::Unknown as usize + 1;

    #[inline]
    pub(super) fn of(number: u16) -> Self {
        match number {
            1 => Self::Ethernet,
            12 | 14 | 101 => Self::RawIp,
            228 => Self::RawIpv4,
            229 => Self::RawIpv6,
            113 => Self::LinuxSll,
            276 => Self::LinuxSll2,
            0 | 108 => Self::Loopback,
            9 | 50 => Self::Ppp,
            51 => Self::Pppoe,
            104 => Self::CiscoHdlc,
            _ => Self::Unknown,
        }
    }
}

/// How the protocol of the payload is told.
#[derive(Clone, Copy)]
enum Key {
    EthertypeOrLength(Field),
    Cooked(Field),
    Ethertype(Field),
    Ppp(Field),
    Family(Field),
    /// By the version in the IP header.
    Version,
    /// By the same, once this bit says that the label stack has ended.
    Mpls {
        bottom: Field,
    },
    Always(Ethertype),
    Unknown,
}

/// What the link says of a frame's sender and receiver.
#[derive(Clone, Copy)]
enum Addressing {
    Macs,
    PacketType(Field),
    None,
}

/// The link layer as the rest of the filter sees it.
pub(super) struct Link {
    key: Key,
    addressing: Addressing,
    /// Where `link[0]` is.
    pub(super) start: u32,
    /// Where the network layer starts.
    pub(super) payload: u32,
}

impl Link {
    pub(super) fn new(link_type: LinkType) -> Self {
        let headers = &*HEADERS;
        let plain = |key, payload| Self { key, addressing: Addressing::None, start: 0, payload };
        let keyed = |key: fn(Field) -> Key, header: &Layout, name| {
            plain(key(header.field(name)), header.len())
        };
        let cooked = |header: &Layout| Self {
            addressing: Addressing::PacketType(header.field("packet_type")),
            ..keyed(Key::Cooked, header, "protocol")
        };

        match link_type {
            LinkType::Ethernet => Self {
                addressing: Addressing::Macs,
                ..keyed(Key::EthertypeOrLength, &headers.ethernet, "ethertype")
            },
            LinkType::RawIp => plain(Key::Version, 0),
            LinkType::RawIpv4 => plain(Key::Always(Ethertype::IPV4), 0),
            LinkType::RawIpv6 => plain(Key::Always(Ethertype::IPV6), 0),
            LinkType::LinuxSll => cooked(&headers.linux_sll),
            LinkType::LinuxSll2 => cooked(&headers.linux_sll2),
            LinkType::Loopback => keyed(Key::Family, &headers.loopback, "family"),
            LinkType::Ppp => keyed(Key::Ppp, &headers.framed_ppp, "protocol"),
            LinkType::Pppoe => Self { start: 0, ..Self::ppp_at(headers.pppoe.len()) },
            LinkType::CiscoHdlc => keyed(Key::Ethertype, &headers.cisco_hdlc, "protocol"),
            LinkType::Unknown => plain(Key::Unknown, 0),
        }
    }

    fn ppp_at(start: u32) -> Self {
        let key = Key::Ppp(HEADERS.ppp.field("protocol").at(start));
        Self { key, addressing: Addressing::None, start, payload: start + HEADERS.ppp.len() }
    }

    /// A field of the header that follows the link layer.
    pub(super) fn inner(&self, header: &Layout, name: &str) -> Field {
        header.field(name).at(self.payload)
    }

    pub(super) fn is_after_mpls(&self) -> bool {
        matches!(self.key, Key::Mpls { .. })
    }

    pub(super) fn carries(&self, protocol: Ethertype) -> Lowered {
        Ok(match self.key {
            Key::EthertypeOrLength(field) if protocol.0 <= MAX_LENGTH => {
                field.is_in(0..=MAX_LENGTH.into()).and(self.has_access_point(protocol.0))
            }
            Key::Cooked(field) if protocol.0 <= MAX_LENGTH => {
                field.is(COOKED_LLC).and(self.has_access_point(protocol.0))
            }
            Key::EthertypeOrLength(field) | Key::Cooked(field) | Key::Ethertype(field) => {
                field.is(protocol.0)
            }
            Key::Ppp(field) => field.is(ppp_protocol(protocol)),
            Key::Family(field) => has_family(field, protocol),
            Key::Version => self.has_version(protocol).unwrap_or(Logic::Constant(false)),
            Key::Mpls { bottom } => bottom.is(true).and(
                self.has_version(protocol)
                    .ok_or("only IPv4 and IPv6 can follow `mpls`; put this before it")?,
            ),
            Key::Always(only) => Logic::Constant(protocol == only),
            Key::Unknown => return Err(UNKNOWN_LINK),
        })
    }

    fn has_access_point(&self, sap: u16) -> Condition {
        let is_sap = |name| self.inner(&HEADERS.llc, name).is(sap);

        // The later byte is read first, so that a frame which lacks either is rejected.
        if PAIRED_SAPS.contains(&sap) { is_sap("ssap").and(is_sap("dsap")) } else { is_sap("dsap") }
    }

    fn has_version(&self, protocol: Ethertype) -> Option<Condition> {
        match protocol {
            Ethertype::IPV4 => Some(self.inner(&HEADERS.ipv4, "version").is(4_u8)),
            Ethertype::IPV6 => Some(self.inner(&HEADERS.ipv6, "version").is(6_u8)),
            _ => None,
        }
    }

    pub(super) fn has_mac(&self, direction: Direction, address: [u8; 6]) -> Lowered {
        let Addressing::Macs = self.addressing else { return Err(NO_ADDRESSES) };
        let [a, b, low @ ..] = address;

        let is_address = |name| {
            let field = HEADERS.ethernet.field(name);
            field
                .part(2..6)
                .is(u32::from_be_bytes(low))
                .and(field.part(0..2).is(u16::from_be_bytes([a, b])))
        };
        Ok(direction.choose(is_address("src"), is_address("dst")))
    }

    pub(super) fn is_broadcast(&self) -> Lowered {
        match self.addressing {
            Addressing::PacketType(field) => Ok(field.is(LinuxPacketType::BROADCAST.0)),
            _ => self.has_mac(Direction::Dst, [0xff; 6]),
        }
    }

    pub(super) fn is_multicast(&self) -> Lowered {
        match self.addressing {
            Addressing::Macs => Ok(HEADERS.ethernet.field("dst").part(0..1).is_under_mask(1, 1)),
            Addressing::PacketType(field) => {
                Ok(self.is_broadcast()?.or(field.is(LinuxPacketType::MULTICAST.0)))
            }
            Addressing::None => Err(NO_ADDRESSES),
        }
    }

    pub(super) fn enter_vlan(&mut self, id: Option<u32>) -> Lowered {
        let tags = [Ethertype::VLAN, Ethertype::SERVICE_VLAN, Ethertype::LEGACY_SERVICE_VLAN];

        let field = match self.key {
            Key::EthertypeOrLength(field) | Key::Cooked(field) | Key::Ethertype(field) => field,
            Key::Mpls { .. } => return Err("`vlan` cannot follow `mpls`; put it first"),
            Key::Ppp(_) if self.start > 0 => {
                return Err("`vlan` cannot follow `pppoes`; put it first");
            }
            Key::Unknown => return Err(UNKNOWN_LINK),
            _ => return Ok(Logic::Constant(false)),
        };
        let is_tagged = Logic::any(tags.map(|tag| field.is(tag.0)));
        let has_id = id.map(|id| self.inner(&HEADERS.vlan, "id").is(id));

        self.key = Key::EthertypeOrLength(self.inner(&HEADERS.vlan, "ethertype"));
        self.payload += HEADERS.vlan.len();
        Ok(is_tagged.and(Logic::all(has_id)))
    }

    pub(super) fn enter_mpls(&mut self, label: Option<u32>) -> Lowered {
        let field = |name| self.inner(&HEADERS.mpls, name);
        let is_labelled = match self.key {
            Key::Mpls { bottom } => bottom.is(false),
            Key::Ppp(protocol) => protocol.is(PppProtocol::MPLS.0),
            _ => self.carries(Ethertype::MPLS)?,
        };

        // libpcap reads the whole entry, so the frame must have its last byte.
        let has_label =
            label.map(|label| field("ttl").is_in(0..=255).and(field("label").is(label)));

        self.key = Key::Mpls { bottom: field("bottom_of_stack") };
        self.payload += HEADERS.mpls.len();
        Ok(is_labelled.and(Logic::all(has_label)))
    }

    pub(super) fn enter_pppoe(&mut self, session: Option<u32>) -> Lowered {
        let is_session = self.carries(Ethertype::PPPOE_SESSION)?;
        let has_id = session.map(|id| self.inner(&HEADERS.pppoe, "session_id").is(id));

        *self = Self::ppp_at(self.payload + HEADERS.pppoe.len());
        Ok(is_session.and(Logic::all(has_id)))
    }
}

/// libpcap takes any number that it cannot translate for one of PPP's own.
fn ppp_protocol(protocol: Ethertype) -> u16 {
    match protocol {
        Ethertype::IPV4 => PppProtocol::IPV4.0,
        Ethertype::IPV6 => PppProtocol::IPV6.0,
        // Bridging PDUs, XNS and DECnet.
        names::SPANNING_TREE => 0x31,
        Ethertype(0x0600) => 0x25,
        Ethertype(0x6003) => 0x27,
        Ethertype(other) => other,
    }
}

/// A frame does not tell the byte order of the host that captured it, so either will do.
fn has_family(field: Field, protocol: Ethertype) -> Condition {
    let families: &[Family] = match protocol {
        Ethertype::IPV4 => &[Family::IPV4],
        Ethertype::IPV6 => &[Family::IPV6_BSD, Family::IPV6_FREE_BSD, Family::IPV6_DARWIN],
        _ => &[],
    };
    Logic::any(families.iter().map(|family| field.is(family.0.swap_bytes()).or(field.is(family.0))))
}
