//! Addresses and networks, as libpcap spells them.

use std::net::Ipv6Addr;

use wireloom_protocols::variants::Ethertype;

use super::error::FilterError;
use super::lexer::Token;
use super::names;
use super::primitive::{Direction, Primitive};
use super::qualifiers::Value;

const HOST_BITS: &str = "has bits set outside its mask; clear them, or write `host`";
const NOT_A_NET: &str = "has a mask, so write `net` before it";

/// Six groups split by `:`, `-` or `.`, three split by `.`, or twelve digits in a row.
pub(super) fn mac(text: &str) -> Option<[u8; 6]> {
    let separator = text.chars().find(|it| ":-.".contains(*it)).unwrap_or(':');
    let groups: Vec<&str> = text.split(separator).collect();
    let digits = match (groups.len(), separator) {
        (6, _) => 1..=2,
        (3, '.') => 4..=4,
        (1, _) => 12..=12,
        _ => return None,
    };

    let number = groups.iter().try_fold(0, |number: u64, group| {
        let value =
            u64::from_str_radix(group, 16).ok().filter(|_| digits.contains(&group.len()))?;
        Some(number << (4 * digits.end()) | value)
    })?;
    number.to_be_bytes().last_chunk().copied()
}

pub(super) fn ip(
    value: Value<'_>,
    carrier: Option<Ethertype>,
    direction: Direction,
    is_net: bool,
) -> Result<Primitive, FilterError> {
    let word = value.word;

    if let Ok(address) = word.text.parse() {
        if carrier.is_some_and(|carrier| carrier != Ethertype::IPV6) {
            return Err(word.error("is an IPv6 address; write `ip6` before it, or no protocol"));
        }
        return Ok(Primitive::Ipv6 {
            direction,
            address,
            mask: ipv6_mask(address, value, is_net)?,
        });
    }

    let (address, mask) = ipv4(value, is_net)?;
    if carrier == Some(Ethertype::IPV6) {
        return Err(word.error("is an IPv4 address; write `ip` before it, or no protocol"));
    }
    Ok(Primitive::Ipv4 { carrier, direction, address, mask })
}

fn ipv6_mask(address: Ipv6Addr, value: Value<'_>, is_net: bool) -> Result<Ipv6Addr, FilterError> {
    let Value { word, prefix, mask } = value;
    if mask.is_some() {
        return Err(word.error("takes no `mask`; write a prefix length, as in 2001:db8::/32"));
    }
    let bits = prefix.map_or(Ok(128), |prefix| prefix_length(prefix, 128))?;
    let mask = Ipv6Addr::from_bits(u128::MAX.unbounded_shl(128 - bits));

    if bits < 128 && !is_net {
        return Err(word.error(NOT_A_NET));
    }
    if address & mask == address { Ok(mask) } else { Err(word.error(HOST_BITS)) }
}

fn ipv4(Value { word, prefix, mask }: Value<'_>, is_net: bool) -> Result<(u32, u32), FilterError> {
    if let Some(number) = word.number()? {
        if prefix.or(mask).is_some() {
            return Err(word.error("needs a dot to take a mask; write it as in 10.0.0.0/8"));
        }
        // `net 10` is 10.0.0.0/8, and `host 10` is 0.0.0.10.
        let shift = if is_net && number != 0 { number.leading_zeros() / 8 * 8 } else { 0 };
        return Ok((number << shift, u32::MAX << shift));
    }

    let (address, implied) = dotted(word.text).ok_or_else(|| not_an_address(word))?;
    let mask = match (prefix, mask) {
        (Some(prefix), _) => u32::MAX.unbounded_shl(32 - prefix_length(prefix, 32)?),
        (_, Some(mask)) => {
            dotted(mask.text).ok_or_else(|| mask.expected("a mask such as 255.255.0.0"))?.0
        }
        (None, None) => return Ok((address, implied)),
    };

    if !is_net {
        return Err(word.error(NOT_A_NET));
    }
    if address & mask == address { Ok((address, mask)) } else { Err(word.error(HOST_BITS)) }
}

/// Two to four decimal bytes from the top of an address, and the mask that covers them.
fn dotted(text: &str) -> Option<(u32, u32)> {
    let bytes: Vec<u8> = text.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let missing = 4_usize.checked_sub(bytes.len()).filter(|missing| *missing <= 2)?;
    let number = bytes.iter().fold(0, |number, byte| number << 8 | u32::from(*byte));

    Some((number << (8 * missing), u32::MAX << (8 * missing)))
}

fn prefix_length(token: Token<'_>, max: u32) -> Result<u32, FilterError> {
    let length = token.number()?.filter(|length| *length <= max);
    length.ok_or_else(|| token.expected(&format!("a prefix length up to {max}")))
}

fn not_an_address(word: Token<'_>) -> FilterError {
    if mac(word.text).is_some() {
        word.error("is a MAC address; write `ether host`, `ether src` or `ether dst` before it")
    } else if let Some(advice) = names::replacement(word.text) {
        word.error(format!("is not supported; {advice}"))
    } else if word.text.contains(':') || !word.text.contains(char::is_alphabetic) {
        word.error("is not an IP address; write one as 192.0.2.1 or 2001:db8::1")
    } else {
        word.error("is not an address, and names are never resolved; write the IP address")
    }
}
