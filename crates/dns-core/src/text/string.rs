//! Strings and their escapes.

use std::fmt::{self, Display, Write};

use super::fields::{TOO_LONG, decimal};

pub(super) const BAD_ESCAPE: &str =
    "a backslash needs a character, or three digits up to 255, after it";

/// Splits off the first byte, which may be written as `\X` or `\DDD`.
#[inline]
pub(super) fn split_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [b'\\', b'0'..=b'9', ..] => {
            let (digits, rest) = text[1..].split_at_checked(3)?;
            Some((decimal(digits)?, rest))
        }
        [] | [b'\\'] => None,
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => Some((*byte, rest)),
    }
}

/// Writes the bytes that `text` stands for into `room`, and returns their number.
pub(crate) fn unescape(mut text: &[u8], room: &mut [u8]) -> Result<usize, &'static str> {
    let mut len = 0;

    while !text.is_empty() {
        let place = room.get_mut(len).ok_or(TOO_LONG)?;
        (*place, text) = split_byte(text).ok_or(BAD_ESCAPE)?;
        len += 1;
    }
    Ok(len)
}

/// Shows any bytes between quotes.
pub(super) fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        bytes.iter().try_for_each(|&byte| write_escaped(f, byte))?;
        f.write_char('"')
    })
}

/// Writes a byte as it stands between quotes.
pub(super) fn write_escaped(f: &mut fmt::Formatter<'_>, byte: u8) -> fmt::Result {
    match byte {
        b'"' | b'\\' => write!(f, "\\{}", char::from(byte)),
        b' '..=b'~' => f.write_char(byte.into()),
        _ => write!(f, "\\{byte:03}"),
    }
}

/// Shows `items` with a `separator` between them.
pub(super) fn joined<I>(items: I, separator: &str) -> impl Display
where
    I: Iterator<Item: Display> + Clone,
{
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { separator })?;
            item.fmt(f)
        })
    })
}

/// Shows `items` with a space before each.
pub(super) fn trailing(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| items.clone().try_for_each(|item| write!(f, " {item}")))
}
