//! The words before a value, such as `tcp dst port`, and the primitive that they make of it.

use std::ops::RangeInclusive;

use wireloom_protocols::variants::{Ethertype, IpProtocol};

use super::error::FilterError;
use super::lexer::Token;
use super::primitive::{Direction, Header, Primitive, Versions};
use super::{address, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Host,
    Net,
    Port,
    PortRange,
    Proto,
}

impl Kind {
    pub(super) fn of(word: &str) -> Option<Self> {
        Some(match word {
            "host" => Self::Host,
            "net" => Self::Net,
            "port" => Self::Port,
            "portrange" => Self::PortRange,
            "proto" => Self::Proto,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Qualifiers {
    direction: Direction,
    subject: Subject,
}

#[derive(Clone, Copy, Debug)]
enum Subject {
    Mac,
    Address { carrier: Option<Ethertype>, is_net: bool },
    Ports { protocol: Option<u8>, is_range: bool },
    Ethertype,
    Protocol(Versions),
}

/// A word, and what follows it after `/` or `mask`.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) word: Token<'a>,
    pub(super) prefix: Option<Token<'a>>,
    pub(super) mask: Option<Token<'a>>,
}

pub(super) const WITH_PORTS: [u8; 3] = [IpProtocol::TCP.0, IpProtocol::UDP.0, IpProtocol::SCTP.0];

impl Qualifiers {
    /// `first` is the first of the words, which is blamed if they do not go together.
    pub(super) fn new(
        header: Option<Header>,
        direction: Option<Direction>,
        kind: Kind,
        first: Token<'_>,
    ) -> Result<Self, FilterError> {
        let (is_net, is_range) = (kind == Kind::Net, kind == Kind::PortRange);
        let refuse = |what: &str, instead: &str| {
            Err(first.error(format!("does not go with {what}; write `{instead}`")))
        };

        let subject = match (kind, header) {
            (Kind::Host, Some(Header::Link)) => Subject::Mac,
            (Kind::Host | Kind::Net, None) => Subject::Address { carrier: None, is_net },
            (Kind::Host | Kind::Net, Some(Header::Network(carrier))) => {
                Subject::Address { carrier: Some(carrier), is_net }
            }
            (Kind::Net, Some(Header::Link)) => return refuse("`net`", "ether host MAC"),
            (Kind::Host | Kind::Net, _) => {
                return refuse("an address", &format!("{} and host ADDRESS", first.text));
            }

            (Kind::Port | Kind::PortRange, None) => Subject::Ports { protocol: None, is_range },
            (Kind::Port | Kind::PortRange, Some(Header::Transport(_, number)))
                if WITH_PORTS.contains(&number) =>
            {
                Subject::Ports { protocol: Some(number), is_range }
            }
            (
                Kind::Port | Kind::PortRange,
                Some(Header::Network(Ethertype::IPV4 | Ethertype::IPV6)),
            ) => {
                return refuse("a port", &format!("{} and port NUMBER", first.text));
            }
            (Kind::Port | Kind::PortRange, _) => return refuse("a port", "port NUMBER"),

            (Kind::Proto, _) if direction.is_some() => {
                return Err(first
                    .position
                    .error("`proto` has no direction; leave out `src` and `dst`"));
            }
            (Kind::Proto, None) => Subject::Protocol(Versions::Both),
            (Kind::Proto, Some(Header::Link)) => Subject::Ethertype,
            (Kind::Proto, Some(Header::Network(Ethertype::IPV4))) => {
                Subject::Protocol(Versions::V4)
            }
            (Kind::Proto, Some(Header::Network(Ethertype::IPV6))) => {
                Subject::Protocol(Versions::V6)
            }
            (Kind::Proto, _) => return refuse("`proto`", "ip proto NUMBER"),
        };
        Ok(Self { direction: direction.unwrap_or_default(), subject })
    }

    /// What must follow, for messages.
    pub(super) fn wanted(&self) -> &'static str {
        match self.subject {
            Subject::Mac => "a MAC address",
            Subject::Address { .. } => "an IP address",
            Subject::Ports { .. } => "a port",
            Subject::Ethertype | Subject::Protocol(_) => "a protocol",
        }
    }

    pub(super) fn apply(self, value: Value<'_>) -> Result<Primitive, FilterError> {
        let (word, direction) = (value.word, self.direction);

        match self.subject {
            Subject::Address { carrier, is_net } => address::ip(value, carrier, direction, is_net),
            _ if value.prefix.or(value.mask).is_some() => {
                Err(word.error(format!("is {} here, which takes no mask", self.wanted())))
            }
            Subject::Mac => match address::mac(word.text) {
                Some(address) => Ok(Primitive::Mac(direction, address)),
                None => Err(word.error("is not a MAC address; write one as 02:00:5e:10:00:01")),
            },
            Subject::Ports { protocol, is_range } => {
                let (ports, only) = if is_range { port_range(word)? } else { port(word)? };
                if only.is_some() && protocol.is_some() && only != protocol {
                    return Err(word.error("is a port of another protocol; write its number"));
                }
                Ok(Primitive::Ports { protocol: protocol.or(only), direction, ports: vec![ports] })
            }
            Subject::Ethertype => ethertype(word).map(Primitive::Carries),
            Subject::Protocol(versions) => {
                let number = word.number()?.or(names::ip_protocol(word.name()).map(u32::from));
                let number = number.ok_or_else(|| unknown(word, "protocol"))?;
                Ok(Primitive::Protocol(versions, number))
            }
        }
    }
}

fn unknown(word: Token<'_>, what: &str) -> FilterError {
    let advice = names::replacement(word.text).unwrap_or("write its number");
    word.error(format!("is not a known {what}; {advice}"))
}

fn ethertype(word: Token<'_>) -> Result<Ethertype, FilterError> {
    match word.number()?.map(u16::try_from) {
        // For IPX, OSI and AppleTalk, libpcap searches several framings.
        Some(Ok(0xe0 | 0xfe | 0x809b | 0x80f3)) => Err(word
            .error("is not supported as a protocol; compare `ether[12:2]` or `ether[14]` with it")),
        Some(Ok(number)) => Ok(Ethertype(number)),
        Some(Err(_)) => Err(word.error("is too large for an EtherType, which ends at 0xffff")),
        None => names::ethertype(word.name()).ok_or_else(|| unknown(word, "EtherType")),
    }
}

/// Ports, and the only protocol in which their name has that meaning.
type Ports = (RangeInclusive<u32>, Option<u8>);

fn port(word: Token<'_>) -> Result<Ports, FilterError> {
    match (word.number()?, names::port(word.name())) {
        (Some(port @ ..=0xffff), _) => Ok((port..=port, None)),
        (Some(_), _) => Err(word.error("is too large for a port, which ends at 65535")),
        (None, Some((port, protocol))) => Ok((port.into()..=port.into(), protocol)),
        (None, None) if range(word.name()).is_some() => {
            Err(word.error("is a range; write `portrange`"))
        }
        (None, None) => Err(unknown(word, "port")),
    }
}

fn port_range(word: Token<'_>) -> Result<Ports, FilterError> {
    match word.number()? {
        Some(_) => port(word),
        None => range(word.name()).ok_or_else(|| {
            word.error("is not a range of ports up to 65535; write one as 6000-6008")
        }),
    }
}

fn range(text: &str) -> Option<Ports> {
    let end = |text: &str| text.parse().ok().map(|port| (port, None)).or_else(|| names::port(text));
    let (from, to) = text.split_once('-')?;
    let ((from, protocol), (to, other)) = (end(from)?, end(to)?);

    Some((from.min(to).into()..=from.max(to).into(), protocol.filter(|_| protocol == other)))
}
