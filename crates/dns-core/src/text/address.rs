//! IP addresses. They are most of a zone, so they are read in one pass over bytes.

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, Ipv6Addr};

use super::binary::HEX;

/// Reads four decimal numbers. A leading zero is refused, since some would take it for octal.
#[inline]
pub(super) fn ipv4(mut text: &[u8]) -> Option<Ipv4Addr> {
    let mut address = 0;

    for index in 0..4 {
        if index > 0 {
            text = text.strip_prefix(b".")?;
        }

        let digit = |byte: &u8| u32::from(byte - b'0');
        let number;
        (number, text) = match text {
            [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
                (digit(a) * 100 + digit(b) * 10 + digit(c), rest)
            }
            [a @ b'1'..=b'9', b @ b'0'..=b'9', rest @ ..] => (digit(a) * 10 + digit(b), rest),
            [a @ b'0'..=b'9', rest @ ..] => (digit(a), rest),
            _ => return None,
        };
        address = address << 8 | u32::from(u8::try_from(number).ok()?);
    }
    text.is_empty().then_some(address.into())
}

/// Reads any form of RFC 4291, section 2.2.
pub(super) fn ipv6(text: &[u8]) -> Option<Ipv6Addr> {
    let (mut text, mut gap) = text.strip_prefix(b"::").map_or((text, None), |rest| (rest, Some(0)));
    let (mut groups, mut count) = ([0; 8], 0);

    while !text.is_empty() {
        let (group, rest) = hex_group(text)?;
        if rest.starts_with(b".") {
            let bits = ipv4(text)?.to_bits();
            groups.get_mut(count..count + 2)?.copy_from_slice(&[(bits >> 16) as u16, bits as u16]);
            count += 2;
            break;
        }

        *groups.get_mut(count)? = group;
        count += 1;
        text = match rest {
            [b':', b':', rest @ ..] if gap.replace(count).is_none() => rest,
            [b':', rest @ ..] if !rest.is_empty() => rest,
            [] => rest,
            _ => return None,
        };
    }

    match gap {
        None if count == 8 => {}
        Some(gap) if count < 8 => (gap..count).rev().for_each(|at| groups.swap(at, at + 8 - count)),
        _ => return None,
    }
    Some(groups.into())
}

/// Splits off one to four hexadecimal digits.
#[inline]
fn hex_group(text: &[u8]) -> Option<(u16, &[u8])> {
    let values = text.iter().take(4).map_while(|&digit| HEX.value(digit));
    let (group, len) =
        values.fold((0, 0), |(group, len), value| (group << 4 | u16::from(value), len + 1));

    (len > 0).then(|| (group, &text[len..]))
}

/// Reads `count` hexadecimal groups of at most `digits` each, as in `00-1b-21` or `14:4fff`.
pub(super) fn groups(text: &[u8], separator: u8, count: usize, digits: usize) -> Option<u64> {
    let groups = || text.split(move |&byte| byte == separator);
    if groups().count() != count {
        return None;
    }

    groups().try_fold(0, |number, group| match hex_group(group)? {
        (value, []) if group.len() <= digits => Some(number << (4 * digits) | u64::from(value)),
        _ => None,
    })
}

/// Shows an address as `inet_ntop` does, which keeps the dots in `::192.0.2.1`.
pub(super) fn show_ipv6(address: Ipv6Addr) -> impl Display {
    fmt::from_fn(move |f| match u32::try_from(address.to_bits()) {
        Ok(low @ 0x1_0000..) => write!(f, "::{}", Ipv4Addr::from(low)),
        _ => address.fmt(f),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every way to join up to `most` of the `pieces`.
    fn texts(pieces: &[&str], most: u32) -> impl Iterator<Item = String> {
        let base = pieces.len();
        (0..=most).flat_map(move |len| {
            (0..base.pow(len))
                .map(move |n| (0..len).map(|at| pieces[n / base.pow(at) % base]).collect())
        })
    }

    #[test]
    fn addresses_are_read_as_the_standard_library_reads_them() {
        for text in texts(&["0", "25", "6", ".", "1.1.", "x"], 6) {
            assert_eq!(ipv4(text.as_bytes()), text.parse().ok(), "{text}");
        }
        for text in texts(&[":", "1", "aB0c", "1:2:3:", "1.2.3.4", "g"], 6) {
            assert_eq!(ipv6(text.as_bytes()), text.parse().ok(), "{text}");
        }
    }
}
