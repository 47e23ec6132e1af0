//! Names that own their bytes, and names as keys.
//!
//! A *key* is a name on the wire, without pointers and in lower case. Keys are compared and hashed
//! as plain bytes.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::{fmt, iter};

use crate::{Name, NameError};

/// The most bytes in a name (RFC 1035, section 2.3.4).
pub(crate) const MAX_NAME: usize = 255;

/// A DNS name that owns its bytes.
///
/// It keeps its letter case, but is compared without it, in the canonical order of RFC 4034,
/// section 6.1. It displays as in a zone file, with the final dot.
#[derive(Clone)]
pub struct NameBuf(Box<[u8]>);

impl NameBuf {
    /// Borrows the name.
    pub fn as_name(&self) -> Name<'_> {
        trusted(&self.0)
    }

    fn sort_key(&self) -> Vec<u8> {
        let mut order = Vec::new();
        push_sort_key(KeyBuffer::new().fill(self.as_name()), &mut order);
        order
    }
}

impl From<Name<'_>> for NameBuf {
    fn from(name: Name<'_>) -> Self {
        Self(Box::from(&*name.to_wire(&mut [0; MAX_NAME])))
    }
}

impl FromStr for NameBuf {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Name::from_text(text).map(Self::from)
    }
}

impl PartialEq for NameBuf {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for NameBuf {}

impl Hash for NameBuf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_name().hash(state);
    }
}

impl Ord for NameBuf {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for NameBuf {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for NameBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::text::name(self.as_name()).fmt(formatter)
    }
}

impl fmt::Debug for NameBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "NameBuf({self})")
    }
}

/// Room for a key, in whole blocks that each take one vector instruction.
#[derive(Clone, Debug)]
pub(crate) struct KeyBuffer([[u8; 16]; 16]);

impl KeyBuffer {
    #[inline]
    pub(crate) fn new() -> Self {
        Self([[0; _]; _])
    }

    /// The key of `name`.
    #[inline]
    pub(crate) fn fill(&mut self, name: Name<'_>) -> &[u8] {
        let len = name.wire_len();
        match (name.as_wire(), self.0.as_flattened_mut().first_chunk_mut::<MAX_NAME>()) {
            (Some(wire), Some(room)) => room[..len].copy_from_slice(wire),
            (None, Some(room)) => _ = name.to_wire(room),
            (_, None) => {}
        }

        // Length bytes are below every letter, so they stay as they are.
        for block in &mut self.0[..len.div_ceil(16)] {
            *block = block.map(|byte| byte.to_ascii_lowercase());
        }
        &self.0.as_flattened()[..len]
    }

    /// The key of the wildcard under `parent`, which has a longer name under it.
    pub(crate) fn wildcard(&mut self, parent: &[u8]) -> &[u8] {
        let key = &mut self.0.as_flattened_mut()[..WILDCARD.len() + parent.len()];
        let (label, rest) = key.split_at_mut(WILDCARD.len());

        label.copy_from_slice(WILDCARD);
        rest.copy_from_slice(parent);
        key
    }
}

/// The label that makes a name a wildcard (RFC 4592, section 2.1.1).
pub(crate) const WILDCARD: &[u8] = b"\x01*";

/// A name from bytes that were checked before they were stored.
#[inline]
pub(crate) fn trusted(wire: &[u8]) -> Name<'_> {
    let name = Name::from_wire(wire);
    debug_assert!(name.is_ok());
    name.unwrap_or_default()
}

/// The first label of a key, and the key of its parent. The root has neither.
#[inline]
pub(crate) fn split(key: &[u8]) -> Option<(&[u8], &[u8])> {
    match key {
        [length @ 1..=u8::MAX, rest @ ..] => rest.split_at_checked(usize::from(*length)),
        _ => None,
    }
}

/// The key itself, then its parent, and so on to the root.
#[inline]
pub(crate) fn ancestry(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::successors(Some(key), |key| split(key).map(|(_, parent)| parent))
}

/// Whether `key` is `ancestor` or lies under it.
#[inline]
pub(crate) fn is_within(key: &[u8], ancestor: &[u8]) -> bool {
    ancestry(key).find(|suffix| suffix.len() <= ancestor.len()) == Some(ancestor)
}

/// Appends bytes that sort as `key` does in canonical order: its labels from the right, each
/// followed by a zero, which is therefore escaped within them.
pub(crate) fn push_sort_key(key: &[u8], order: &mut Vec<u8>) {
    let Some((label, parent)) = split(key) else { return };

    push_sort_key(parent, order);
    for &byte in label {
        match byte {
            0 | 1 => order.extend([1, byte + 1]),
            _ => order.push(byte),
        }
    }
    order.push(0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_by_their_labels_from_the_right() {
        let texts = [
            ".",
            "test",
            "\\000.test",
            "b.\\000.test",
            "\\000\\000.test",
            "\\001.test",
            "*.test",
            "a.test",
            "B.a.test",
            "c.a.test",
            "a\\000.test",
            "aa.test",
            "\\200.test",
        ];
        let names = texts.map(|text| text.parse::<NameBuf>().unwrap());

        assert!(names.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn an_ancestor_must_start_at_a_label() {
        assert!(is_within(b"\x01a\x01b\0", b"\x01b\0"));
        assert!(is_within(b"\x01b\0", b"\0"));
        assert!(!is_within(b"\x03a\x01b\0", b"\x01b\0"));
    }
}
