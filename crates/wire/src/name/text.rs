//! Names as zone files write them (RFC 1035, section 5.1).

use core::fmt;

use super::{Label, MAX_LABEL, MAX_NAME, Name, NameError, TEXT};

impl<'a> Name<'a> {
    /// Takes labels joined by dots, with or without a final dot. The root is `"."`.
    ///
    /// `\DDD` is the byte with that decimal value, and a backslash before any other character,
    /// as in `\.`, is that character. Text outside ASCII stands for its UTF-8 bytes.
    pub fn from_text(text: &'a str) -> Result<Name<'a>, NameError> {
        if text == "." {
            return Ok(Name::ROOT);
        }

        let mut rest = text.as_bytes();
        let mut wire_len = 1;

        loop {
            let (_, length, after) = split_label(rest)?;

            wire_len += 1 + length;
            if wire_len > MAX_NAME {
                return Err(NameError::TooLong);
            }

            if after.is_empty() {
                return Ok(Name::new(text.as_bytes(), TEXT, wire_len, false));
            }
            rest = after;
        }
    }

    /// Writes what [`Display`](fmt::Display) shows into `buffer`, which any name fits.
    ///
    /// There is no final dot, and the root is `"."`. The text is printable ASCII without spaces,
    /// and [`Name::from_text`] reads it back.
    pub fn to_text<'b>(&self, buffer: &'b mut [u8; 1024]) -> &'b str {
        let mut text = Text { buffer, length: 0 };

        for label in self.labels() {
            if text.length > 0 {
                text.push(b".");
            }
            text.push_label(label);
        }
        if text.length == 0 {
            text.push(b".");
        }

        text.finish()
    }
}

/// Splits off the first label. Returns its text, its length on the wire, and what follows its dot.
pub(super) fn split_label(text: &[u8]) -> Result<(&[u8], usize, &[u8]), NameError> {
    let mut rest = text;
    let mut length = 0;

    while !matches!(rest, [] | [b'.', ..]) {
        (_, rest) = split_byte(rest).ok_or(NameError::BadEscape)?;

        length += 1;
        if length > usize::from(MAX_LABEL) {
            return Err(NameError::LabelTooLong);
        }
    }
    if length == 0 {
        return Err(NameError::EmptyLabel);
    }

    Ok((&text[..text.len() - rest.len()], length, rest.get(1..).unwrap_or_default()))
}

/// Splits off the first byte, which may be written as an escape.
#[inline]
pub(super) fn split_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [b'\\', b'0'..=b'9', ..] => {
            let (digits, rest) = text[1..].split_at_checked(3)?;
            Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
        }
        [] | [b'\\'] => None,
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => Some((*byte, rest)),
    }
}

/// Text being written. A name has at most 250 bytes in 4 labels to escape: 1,003 characters.
struct Text<'b> {
    buffer: &'b mut [u8; 1024],
    length: usize,
}

impl<'b> Text<'b> {
    #[inline(always)]
    fn push(&mut self, characters: &[u8]) {
        let end = self.length + characters.len();

        if let Some(place) = self.buffer.get_mut(self.length..end) {
            place.copy_from_slice(characters);
            self.length = end;
        }
    }

    #[inline(always)]
    fn push_label(&mut self, label: Label<'_>) {
        match label.as_bytes() {
            Some(bytes) => bytes.iter().for_each(|&byte| self.push_escaped(byte)),
            None => label.bytes().for_each(|byte| self.push_escaped(byte)),
        }
    }

    #[inline(always)]
    fn push_escaped(&mut self, byte: u8) {
        match byte {
            b'.' | b'\\' => self.push(&[b'\\', byte]),
            b'!'..=b'~' => self.push(&[byte]),
            _ => self.push(&[b'\\', b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10]),
        }
    }

    #[inline]
    fn finish(self) -> &'b str {
        str::from_utf8(&self.buffer[..self.length]).unwrap_or_default()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_text(&mut [0; 1024]))
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Name({self})")
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text { buffer: &mut [0; 1024], length: 0 };
        text.push_label(*self);

        formatter.pad(text.finish())
    }
}

impl fmt::Debug for Label<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Label({self})")
    }
}
