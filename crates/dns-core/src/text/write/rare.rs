//! Printing the data of types that are experimental, historic or seldom seen.

use std::fmt::{self, Display, Formatter};
use std::net::{Ipv4Addr, Ipv6Addr};

use wireloom_protocols::dns_address_prefix::DnsAddressPrefix;
use wireloom_protocols::dns_record::{
    A6, Amtrelay, AmtrelayRelay, Data, Ipseckey, IpseckeyGateway,
};

use super::{items, or_dash, strings, unless_empty};
use crate::DnsType;
use crate::text::address::show_ipv6;
use crate::text::binary::{BASE64, HEX};
use crate::text::mnemonic::NOTIFICATION_SCHEMES;
use crate::text::string::{joined, quoted, trailing};
use crate::text::{self, bitmap, name};

/// The types that have only names, strings and numbers.
pub(super) fn write(f: &mut Formatter<'_>, data: Data<'_>) -> fmt::Result {
    match data {
        Data::ObsoleteMail(it) => words!(f, name(it.target())),
        Data::NsapPtr(it) => words!(f, name(it.target())),
        Data::Minfo(it) => words!(f, name(it.mailbox()), name(it.error_mailbox())),
        Data::Rp(it) => words!(f, name(it.mailbox()), name(it.text_name())),
        Data::Talink(it) => words!(f, name(it.previous_name()), name(it.next_name())),
        Data::Afsdb(it) => words!(f, it.subtype(), name(it.server())),
        Data::Intermediary(it) => words!(f, it.preference(), name(it.host())),
        Data::Px(it) => words!(f, it.preference(), name(it.map822()), name(it.mapx400())),
        Data::L32(it) => words!(f, it.preference(), it.locator()),
        Data::Strings(it) => words!(f, strings(it.strings())),
        Data::Dsync(it) => {
            let scheme = NOTIFICATION_SCHEMES.show(it.scheme().into());
            words!(f, text::r#type(it.notified_type()), scheme, it.port(), name(it.target()))
        }
        _ => irregular(f, data),
    }
}

/// The types that have a syntax of their own.
fn irregular(f: &mut Formatter<'_>, data: Data<'_>) -> fmt::Result {
    match data {
        Data::A6(it) => a6(f, &it),
        Data::Amtrelay(it) => amt_relay(f, &it),
        Data::Apl(it) => words!(f, joined(items(it.prefixes()).map(address_prefix), " ")),
        Data::Atma(it) if it.format() == 1 => write!(f, "+{}", it.atm_address().escape_ascii()),
        Data::Atma(it) => words!(f, lower_hex(it.atm_address(), "")),
        Data::Doa(it) => {
            let (kind, content) =
                (it.object_type(), or_dash(it.content(), BASE64.word(it.content())));
            words!(f, it.enterprise(), kind, it.location(), quoted(it.media_type()), content)
        }
        Data::Eui(it) => words!(f, lower_hex(it.eui(), "-")),
        Data::Hip(it) => {
            let (tag, key) = (HEX.word(it.host_identity_tag()), BASE64.word(it.public_key()));
            write!(f, "{} {tag} {key}{}", it.algorithm(), trailing(items(it.servers()).map(name)))
        }
        Data::Ilnp(it) => {
            let [a, b, c, d] = [48, 32, 16, 0].map(|shift| (it.identifier() >> shift) as u16);
            write!(f, "{} {a:x}:{b:x}:{c:x}:{d:x}", it.preference())
        }
        Data::Ipseckey(it) => ipsec_key(f, &it),
        Data::Opaque(it) => match it.r#type() {
            DnsType::NSAP => write!(f, "0x{}", lower_hex(it.rdata(), "")),
            DnsType::EID | DnsType::NIMLOC => words!(f, HEX.words(it.rdata())),
            _ => words!(f, BASE64.words(it.rdata())),
        },
        Data::Sink(it) => {
            let content = unless_empty(it.content(), BASE64.words(it.content()));
            write!(f, "{} {} {}{content}", it.meaning(), it.coding(), it.subcoding())
        }
        Data::Wks(it) => {
            write!(f, "{} {}{}", it.address(), it.protocol(), trailing(bitmap::numbers(it.ports())))
        }
        // An APL record without prefixes.
        _ => Ok(()),
    }
}

fn lower_hex(bytes: &[u8], separator: &str) -> impl Display {
    joined(bytes.iter().map(|byte| fmt::from_fn(move |f| write!(f, "{byte:02x}"))), separator)
}

fn a6(f: &mut Formatter<'_>, it: &A6<'_>) -> fmt::Result {
    let suffix = it.suffix().iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let suffix = unless_empty(it.suffix(), show_ipv6(suffix.into()));

    write!(f, "{}{suffix}{}", it.prefix_length(), trailing(it.prefix_name().into_iter().map(name)))
}

fn amt_relay(f: &mut Formatter<'_>, it: &Amtrelay<'_>) -> fmt::Result {
    write!(f, "{} {} {} ", it.precedence(), u8::from(it.discovery_optional()), it.relay_type())?;

    match it.relay() {
        AmtrelayRelay::Ipv4Relay(relay) => words!(f, relay.address()),
        AmtrelayRelay::Ipv6Relay(relay) => words!(f, show_ipv6(relay.address())),
        AmtrelayRelay::NamedRelay(relay) => words!(f, name(relay.host())),
        _ => f.write_str("."),
    }
}

fn ipsec_key(f: &mut Formatter<'_>, it: &Ipseckey<'_>) -> fmt::Result {
    let key = BASE64.words(it.public_key());
    write!(f, "{} {} {} ", it.precedence(), it.gateway_type(), it.algorithm())?;

    match it.gateway() {
        IpseckeyGateway::Ipv4Gateway(gateway) => words!(f, gateway.address(), key),
        IpseckeyGateway::Ipv6Gateway(gateway) => words!(f, show_ipv6(gateway.address()), key),
        IpseckeyGateway::NamedGateway(gateway) => words!(f, name(gateway.host()), key),
        _ => words!(f, ".", key),
    }
}

fn address_prefix(prefix: DnsAddressPrefix<'_>) -> impl Display {
    let mut octets = [0; 16];
    octets.iter_mut().zip(prefix.prefix_bytes()).for_each(|(octet, byte)| *octet = *byte);
    let (sign, length) = (if prefix.negated() { "!" } else { "" }, prefix.prefix_length());

    fmt::from_fn(move |f| match (prefix.family(), octets) {
        (1, [a, b, c, d, ..]) => write!(f, "{sign}1:{}/{length}", Ipv4Addr::new(a, b, c, d)),
        (family, _) => write!(f, "{sign}{family}:{}/{length}", show_ipv6(Ipv6Addr::from(octets))),
    })
}
