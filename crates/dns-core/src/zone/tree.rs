//! The names of a zone, and the bytes that it holds.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::name::{WILDCARD, ancestry, split};

/// The index of a [`Node`]. A parent's is below its children's.
pub(crate) type NodeId = u32;

/// The node of the origin.
pub(crate) const APEX: NodeId = 0;

/// A name that exists, because it owns records or has a descendant that does.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// Where its key is stored.
    pub(super) key: u32,
    pub(crate) parent: NodeId,
    /// Its records, in the zone's slots.
    pub(crate) slots: Range<u32>,
    pub(crate) role: Role,
    /// It lies under a delegation or a DNAME, so its records are glue at most.
    pub(crate) occluded: bool,
    pub(crate) has_wildcard: bool,
    pub(super) has_children: bool,
}

/// How a node changes the search for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// It has NS records, and is not the apex.
    Delegation,
    /// It has a DNAME.
    Redirection,
    /// It has only an NSEC3, and counts as not existing (RFC 5155, section 7.2.8).
    Hashed,
}

/// The nodes of a zone, found by their keys in one step.
#[derive(Debug)]
pub(super) struct Tree {
    /// Names, each after its length, and records, in the order of their arrival. What an answer
    /// needs is thus close together, and a zone makes no allocation for each record.
    pub(super) bytes: Vec<u8>,
    pub(super) nodes: Vec<Node>,
    /// Each node with its hash, so that growing the table reads no name.
    index: HashTable<(u32, NodeId)>,
    hasher: DefaultHashBuilder,
    /// The length of the longest key. Longer suffixes of a question are not looked up.
    longest: usize,
}

impl Tree {
    pub(super) fn new(apex: &[u8]) -> Self {
        let (index, hasher) = Default::default();
        let mut tree = Self { bytes: Vec::new(), nodes: Vec::new(), index, hasher, longest: 0 };

        tree.push(apex, tree.hash(apex), APEX);
        tree
    }

    /// The name that is stored at `at`.
    #[inline]
    pub(super) fn name(&self, at: u32) -> &[u8] {
        let at = at as usize;
        &self.bytes[at + 1..][..usize::from(self.bytes[at])]
    }

    #[inline]
    pub(super) fn key(&self, id: NodeId) -> &[u8] {
        self.name(self.nodes[id as usize].key)
    }

    #[inline]
    pub(super) fn get(&self, key: &[u8]) -> Option<NodeId> {
        if key.len() > self.longest { None } else { self.find(key, self.hash(key)) }
    }

    /// The node of `key`, which is within the zone. It is made if need be, with its ancestors.
    pub(super) fn get_or_make(&mut self, key: &[u8]) -> NodeId {
        let hash = self.hash(key);
        if let Some(id) = self.find(key, hash) {
            return id;
        }

        let parent = match split(key) {
            Some((_, parent)) if parent.len() > self.key(APEX).len() => self.get_or_make(parent),
            _ => APEX,
        };
        let above = &mut self.nodes[parent as usize];
        above.has_children = true;
        above.has_wildcard |= key.starts_with(WILDCARD);

        self.push(key, hash, parent)
    }

    /// The node of the longest suffix of `key` that exists (RFC 4592, section 3.3.1), and whether
    /// that is all of it. The key is within the zone.
    #[inline]
    pub(super) fn closest(&self, key: &[u8]) -> (NodeId, bool) {
        let apex_len = self.key(APEX).len();

        for suffix in ancestry(key).take_while(|suffix| suffix.len() > apex_len) {
            if let Some(id) = self.get(suffix)
                && self.nodes[id as usize].role != Role::Hashed
            {
                return (id, suffix.len() == key.len());
            }
        }
        (APEX, key.len() == apex_len)
    }

    /// Stores a name, and returns where.
    pub(super) fn store_name(&mut self, wire: &[u8]) -> u32 {
        let at = self.store(&[wire.len() as u8]);
        self.store(wire);
        at
    }

    /// Stores bytes, and returns where.
    #[inline]
    pub(super) fn store(&mut self, bytes: &[u8]) -> u32 {
        let at = self.bytes.len() as u32;
        self.bytes.extend_from_slice(bytes);
        at
    }

    #[inline]
    fn hash(&self, key: &[u8]) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    #[inline]
    fn find(&self, key: &[u8], hash: u32) -> Option<NodeId> {
        let matches = |&(theirs, id): &(u32, NodeId)| theirs == hash && self.key(id) == key;
        self.index.find(widen(hash), matches).map(|&(_, id)| id)
    }

    fn push(&mut self, key: &[u8], hash: u32, parent: NodeId) -> NodeId {
        let id = self.nodes.len() as NodeId;
        let stored = self.store_name(key);

        self.nodes.push(Node {
            key: stored,
            parent,
            slots: 0..0,
            role: Role::Plain,
            occluded: false,
            has_wildcard: false,
            has_children: false,
        });
        self.index.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        self.longest = self.longest.max(key.len());
        id
    }
}

/// The table uses both ends of a 64-bit hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
