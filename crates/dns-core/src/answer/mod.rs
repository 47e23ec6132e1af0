//! From a question to a message: first a [`Plan`] of what it holds, then its bytes.

mod additional;
mod lookup;
mod proof;
mod write;

use std::ops::Range;

use wireloom_protocols::dns::Rcode;

use crate::DnsType;
use crate::name::KeyBuffer;
use crate::zone::{NodeId, RecordSet};

/// All that an answer depends on, beside the zones and the room for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Question<'a> {
    pub(crate) key: &'a [u8],
    pub(crate) r#type: DnsType,
    pub(crate) dnssec_ok: bool,
}

/// The records of one answer, all from one zone. Its room is used again for the next.
#[derive(Debug)]
pub(crate) struct Plan {
    rcode: Rcode,
    authoritative: bool,
    /// What made the answer: the set that was asked for, or else a node. Whatever a flood can vary
    /// in its questions without changing the answer leaves this the same.
    pub(crate) subject: u64,
    answers: Vec<Entry>,
    authorities: Vec<Entry>,
    additionals: Vec<Entry>,
    /// How many of the additionals are glue that a referral is useless without.
    vital_additionals: usize,
    /// The keys that the search has gone through, from the question on.
    names: Vec<u8>,
    visited: Vec<Span>,
    key: KeyBuffer,
    sort_key: Vec<u8>,
}

/// A name in [`Plan::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: u32,
    end: u32,
}

/// Records that are sent together or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
    /// Slots of the zone, perhaps under another owner or with a lower TTL.
    Stored { slots: Range<u32>, owner: Option<Span>, max_ttl: u32 },
    /// A DNAME that is applied.
    Redirection { slots: Range<u32> },
    /// All signatures of a node.
    Signatures { node: NodeId, owner: Option<Span> },
    /// The CNAME that a DNAME stands for.
    Synthesised { owner: Span, target: Span, ttl: u32 },
}

impl Entry {
    #[inline]
    fn of(set: RecordSet, with_signatures: bool, owner: Option<Span>) -> Self {
        Self::Stored { slots: set.slots(with_signatures), owner, max_ttl: u32::MAX }
    }
}

impl Plan {
    pub(crate) fn new() -> Self {
        Self {
            rcode: Rcode::NO_ERROR,
            authoritative: false,
            subject: 0,
            answers: Vec::new(),
            authorities: Vec::new(),
            additionals: Vec::new(),
            vital_additionals: 0,
            names: Vec::new(),
            visited: Vec::new(),
            key: KeyBuffer::new(),
            sort_key: Vec::new(),
        }
    }

    #[inline]
    fn clear(&mut self) {
        (self.rcode, self.authoritative) = (Rcode::NO_ERROR, true);
        self.vital_additionals = 0;
        self.answers.clear();
        self.authorities.clear();
        self.additionals.clear();
        self.names.clear();
        self.visited.clear();
    }

    #[inline]
    fn name(&self, span: Span) -> &[u8] {
        span.of(&self.names)
    }
}

impl Span {
    #[inline]
    fn of(self, names: &[u8]) -> &[u8] {
        &names[self.start as usize..self.end as usize]
    }

    /// Appends `key` to `names`.
    #[inline]
    fn push(names: &mut Vec<u8>, key: &[u8]) -> Self {
        let start = names.len() as u32;
        names.extend_from_slice(key);
        Self { start, end: names.len() as u32 }
    }
}
