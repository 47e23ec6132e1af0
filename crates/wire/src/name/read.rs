//! Checking names on the wire.

use super::{MAX_HOPS, MAX_LABEL, MAX_NAME, Name, NameError, POINTER};

impl<'a> Name<'a> {
    /// Takes an uncompressed name that fills `bytes`.
    #[inline]
    pub fn from_wire(bytes: &'a [u8]) -> Result<Name<'a>, NameError> {
        match skip_labels(bytes, 0, MAX_NAME)? {
            (end, 0) if end + 1 == bytes.len() => Ok(Name::new(bytes, 0, bytes.len(), true)),
            (_, 0) => Err(NameError::TrailingBytes),
            _ => Err(NameError::Compressed),
        }
    }

    /// Checks the whole name at `at`, and returns it with the bytes that it takes in place.
    #[inline(always)]
    pub(crate) fn read(message: &'a [u8], at: usize) -> Result<(Name<'a>, usize), NameError> {
        let (end, last) = skip_labels(message, at, MAX_NAME)?;
        let length = end - at;
        if last == 0 {
            return Ok((Name::new(message, at, length + 1, true), length + 1));
        }

        if end + 1 >= message.len() {
            return Err(NameError::Cut { missing: 1 });
        }
        let spare = check_pointers(message, end, MAX_NAME - length)?;

        Ok((Name::new(message, at, MAX_NAME - spare, false), length + 2))
    }

    /// As [`Name::read`], for a name that it has found to have `wire_len`: follows no pointer.
    #[inline(always)]
    pub(crate) fn read_again(message: &'a [u8], at: usize, wire_len: u8) -> (Name<'a>, usize) {
        let mut position = at;

        let last = loop {
            match message.get(position) {
                Some(&byte @ 1..=MAX_LABEL) => position += 1 + usize::from(byte),
                last => break last.copied(),
            }
        };
        let flat = last == Some(0);
        (Name::new(message, at, wire_len.into(), flat), position - at + 1 + usize::from(!flat))
    }
}

/// The lengths of the first seven names in a list. They are noted while the list is checked, so
/// that iterating over it need not follow their pointers again.
///
/// Notes come in at the top and never reach the lowest byte, from which they are recalled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lengths(u64);

impl Lengths {
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub(crate) fn note(&mut self, name: Name<'_>) {
        if self.0 & 0xffff == 0 {
            self.0 = self.0 >> 8 | u64::from(name.wire_len) << 56;
        }
    }

    #[inline(always)]
    pub(crate) fn rewound(self) -> Self {
        Self(self.0.wrapping_shr(self.0.trailing_zeros() / 8 * 8))
    }

    #[inline(always)]
    pub(crate) fn recall(&mut self) -> Option<u8> {
        let next = Some(self.0 as u8).filter(|len| *len != 0)?;
        self.0 >>= 8;
        Some(next)
    }
}

/// Skips the labels at `start`, which with a root must fit in `room` bytes. Returns the position
/// of the root or the pointer that ends them, and the byte there.
#[inline(always)]
fn skip_labels(message: &[u8], start: usize, room: usize) -> Result<(usize, u8), NameError> {
    let mut position = start;

    loop {
        let Some(&byte) = message.get(position) else {
            return Err(NameError::Cut { missing: (position - message.len()).saturating_add(1) });
        };

        match byte {
            1..=MAX_LABEL => position += 1 + usize::from(byte),
            0 | POINTER.. => return Ok((position, byte)),
            _ => return Err(NameError::BadLabel),
        }

        if position - start >= room {
            return Err(NameError::TooLong);
        }
    }
}

/// Checks the rest of a name, from the pointer at `position`, which may add `room` bytes.
/// Returns how many of those it leaves.
#[inline(always)]
fn check_pointers(
    message: &[u8],
    mut position: usize,
    mut room: usize,
) -> Result<usize, NameError> {
    for _ in 0..MAX_HOPS {
        let target = pointer_target(message, position).ok_or(NameError::DanglingPointer)?;
        if target >= position {
            return Err(NameError::ForwardPointer);
        }

        position = match skip_labels(message, target, room) {
            Ok((root, 0)) => return Ok(room - (root + 1 - target)),
            Ok((end, _)) => end,
            Err(NameError::Cut { .. }) => return Err(NameError::DanglingPointer),
            Err(error) => return Err(error),
        };
        room -= position - target;
    }

    Err(NameError::TooManyPointers)
}

/// Where the pointer at `position` leads, if both of its bytes are there.
#[inline(always)]
pub(super) fn pointer_target(message: &[u8], position: usize) -> Option<usize> {
    let pointer = u16::from_be_bytes(*message.get(position..)?.first_chunk()?);

    Some(usize::from(pointer & 0x3fff))
}
