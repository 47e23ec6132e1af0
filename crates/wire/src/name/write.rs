//! Writing names, with compression.

use super::read::pointer_target;
use super::{Dictionary, MAX_NAME, Name, POINTER};

impl Name<'_> {
    /// Writes the name at `at` of `message`, which starts where pointers count from, and returns
    /// its length. New suffixes go into `dictionary`; with `compress`, the longest known one
    /// becomes a pointer.
    ///
    /// A name that does not fit is not written, but has the same length and makes the same
    /// entries, so a dry run measures a message exactly.
    pub(crate) fn write(
        &self,
        message: &mut [u8],
        at: usize,
        dictionary: Option<&mut Dictionary>,
        compress: bool,
    ) -> usize {
        let mut buffer;
        let wire = match self.as_wire() {
            Some(wire) => wire,
            None => {
                buffer = [0; MAX_NAME];
                self.to_wire(&mut buffer)
            }
        };

        let known = dictionary.and_then(|known| record_suffixes(wire, message, at, known));
        let room = message.get_mut(at..).unwrap_or_default();

        match known.filter(|_| compress) {
            Some((start, target)) => {
                let [high, low] = target.to_be_bytes();
                if let Some((labels, pointer)) =
                    room.get_mut(..start + 2).and_then(<[u8]>::split_last_chunk_mut)
                {
                    if start > 0 {
                        labels.copy_from_slice(&wire[..start]);
                    }
                    *pointer = [POINTER | high, low];
                }
                start + 2
            }
            None => {
                if let Some(place) = room.get_mut(..wire.len()) {
                    place.copy_from_slice(wire);
                }
                wire.len()
            }
        }
    }
}

/// Records suffixes, longest first, until one is known. Returns where that one starts in the name
/// and in the message.
///
/// Every entry starts with a label that stands in place, so a name has no more hops than labels.
#[inline(always)]
fn record_suffixes(
    wire: &[u8],
    message: &[u8],
    at: usize,
    dictionary: &mut Dictionary,
) -> Option<(usize, u16)> {
    // Past the end of the buffer, earlier names may be unwritten, and only hashes are left to go
    // by. Nothing is written there either, so a collision can never put a wrong name on the wire.
    let written = message.get(..at);
    let mut start = 0;

    while let Some(suffix @ [length @ 1..=u8::MAX, ..]) = wire.get(start..) {
        let hash = hash(suffix);
        let confirm = |offset| {
            offset < at && written.is_none_or(|written| stands_at(written, offset, suffix))
        };

        if let Some(target) = dictionary.find(hash, confirm) {
            return Some((start, target));
        }

        dictionary.insert(hash, at.saturating_add(start));
        start += 1 + usize::from(*length);
    }

    None
}

#[inline(always)]
fn hash(suffix: &[u8]) -> u64 {
    // Digits of π and of the golden ratio. Folding the product lets every bit reach every other.
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let seed = mix(0x243f_6a88_85a3_08d3, suffix.len() as u64);

    // The last word overlaps the one before it, which spares a loop over single bytes.
    let last = match (suffix.last_chunk(), suffix.first_chunk(), suffix.last_chunk()) {
        (Some(word), ..) => u64::from_le_bytes(*word),
        (_, Some(head), Some(tail)) => {
            u64::from(u32::from_le_bytes(*head)) << 32 | u64::from(u32::from_le_bytes(*tail))
        }
        _ => suffix.get(1).copied().unwrap_or(0).into(),
    };
    let words = suffix.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));

    mix(words.fold(seed, mix), last)
}

/// Whether the name at `position` is exactly the uncompressed `suffix`, with at most one hop
/// after each label.
fn stands_at(message: &[u8], mut position: usize, mut suffix: &[u8]) -> bool {
    if message.get(position..position + suffix.len()) == Some(suffix) {
        return true;
    }

    while let Some(&length) = suffix.first()
        && let Some(label) = suffix.split_off(..=usize::from(length))
    {
        if message.get(position..position + label.len()) != Some(label) {
            return false;
        }
        position += label.len();

        if length != 0 && matches!(message.get(position), Some(POINTER..)) {
            match pointer_target(message, position) {
                Some(target) if target < position => position = target,
                _ => return false,
            }
        }
    }

    true
}
