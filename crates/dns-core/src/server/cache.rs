//! The answers that a worker has given before.
//!
//! They are appended to a ring, which overwrites the oldest, so the memory is fixed and nothing is
//! allocated. An answer gets in when its question comes for the second time. A flood of random
//! names never does, and so displaces nothing.

use std::fmt;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use hashbrown::DefaultHashBuilder;
use wireloom_wire::Emit;

use crate::answer::Question;
use crate::formats::cache_entry::{CacheEntry, CacheEntryBuilder};

/// Longer answers go over TCP only, where a look-up is a small part of the cost.
const MAX_MESSAGE: usize = 4096;

/// Room for the longest entry.
const MAX_ENTRY: usize = MAX_MESSAGE + 512;

/// Positions have 32 bits, and count bytes modulo 2^32.
const MAX_RING: usize = 1 << 30;

/// The bytes of the ring for each bucket. Most entries take about 100, so buckets are half full.
const RING_PER_BUCKET: usize = 256;

/// Where to find some of the entries whose hashes are alike. It fills half a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Bucket {
    /// The newest first. No tag is 0.
    tags: [u16; 4],
    positions: [u32; 4],
    /// The tags of the last questions that were not let in.
    strangers: [u16; 4],
}

/// A question's place in the index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    bucket: usize,
    tag: u16,
}

/// An answer that was found. It borrows nothing, so a miss can go on to change the cache.
#[derive(Debug)]
pub(super) struct Hit {
    message: Range<usize>,
    pub(super) subject: u64,
}

impl Hit {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.message.len()
    }
}

pub(super) struct Cache {
    /// Its length is a power of two, and room for an entry that starts at the end.
    ring: Vec<u8>,
    mask: u32,
    /// The position of the next entry.
    head: u32,
    buckets: Vec<Bucket>,
    hasher: DefaultHashBuilder,
}

impl Cache {
    /// A cache of at most `bytes` and an eighth more for its index, if that holds any answer.
    pub(super) fn new(bytes: usize) -> Option<Self> {
        let size: usize = 1 << bytes.min(MAX_RING).checked_ilog2()?;

        (size >= 2 * MAX_ENTRY).then(|| Self {
            // Zeros would get their pages only when first written, while queries wait.
            ring: vec![0xff; size + MAX_ENTRY],
            mask: size as u32 - 1,
            head: 0,
            buckets: vec![Bucket::default(); size / RING_PER_BUCKET],
            hasher: DefaultHashBuilder::default(),
        })
    }

    pub(super) fn clear(&mut self) {
        self.buckets.fill(Bucket::default());
    }

    #[inline]
    pub(super) fn address(&self, question: Question<'_>) -> Address {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(question.key);
        hasher.write_u32(u32::from(question.r#type.0) << 1 | u32::from(question.dnssec_ok));

        let hash = hasher.finish();
        Address { bucket: hash as usize & (self.buckets.len() - 1), tag: (hash >> 48) as u16 | 1 }
    }

    #[inline]
    pub(super) fn find(&self, at: Address, question: Question<'_>) -> Option<Hit> {
        let bucket = &self.buckets[at.bucket];
        let position = bucket.positions[bucket.tags.iter().position(|tag| *tag == at.tag)?];

        // The head has come round, and may have written over it.
        if self.head.wrapping_sub(position) > self.mask {
            return None;
        }

        let start = (position & self.mask) as usize;
        let entry = CacheEntry::parse(&self.ring[start..]).ok()?;
        let end = start + entry.as_bytes().len();

        let is_same = (entry.r#type(), entry.dnssec_ok())
            == (question.r#type.0, question.dnssec_ok)
            && entry.name() == question.key;
        is_same.then(|| Hit { message: end - entry.message().len()..end, subject: entry.subject() })
    }

    #[inline]
    pub(super) fn message(&self, hit: &Hit) -> &[u8] {
        &self.ring[hit.message.clone()]
    }

    /// Keeps the complete answer to a question that [`Cache::find`] did not find, if it is known.
    pub(super) fn offer(
        &mut self,
        at: Address,
        question: Question<'_>,
        subject: u64,
        message: &[u8],
    ) {
        let Bucket { tags, positions, strangers } = &mut self.buckets[at.bucket];
        let way = tags.iter().position(|tag| *tag == at.tag);

        if way.is_none() && !strangers.contains(&at.tag) {
            *strangers = [at.tag, strangers[0], strangers[1], strangers[2]];
            return;
        }
        if message.len() > MAX_MESSAGE {
            return;
        }

        let Question { key, r#type, dnssec_ok } = question;
        let entry = CacheEntryBuilder::new(r#type.0, dnssec_ok, subject, key, message);
        let Ok(len) = entry.emit(&mut self.ring[(self.head & self.mask) as usize..]) else {
            return;
        };

        let replaced = way.unwrap_or(tags.len() - 1);
        tags[..=replaced].rotate_right(1);
        positions[..=replaced].rotate_right(1);
        (tags[0], positions[0]) = (at.tag, self.head);

        // A position that had waited for the head to wrap would look new, and lead into the middle
        // of some entry, whose bytes a client may have chosen.
        let wrapped;
        (self.head, wrapped) = self.head.overflowing_add(len as u32);
        if wrapped {
            self.clear();
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cache").field("bytes", &self.ring.len()).finish_non_exhaustive()
    }
}
