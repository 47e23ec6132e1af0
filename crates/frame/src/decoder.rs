//! The packets that a frame may hold, and the tables that lead from one to the next.

use std::collections::BTreeSet;
use std::fmt;

use wireloom_protocols::registry;
use wireloom_wire::internal::{Binding, Direction, Reader};
use wireloom_wire::{Error, Field, Visitor};

use crate::custom::Interpreted;
use crate::{Editor, Frame, Layers};

/// Each table is hashed, so that most keys meet one entry or none.
const BUCKETS: usize = 64;

/// Finds the layers of frames. Make one, and use it for all of them.
#[derive(Clone)]
pub struct Decoder {
    /// [`BUCKETS`] for each table.
    buckets: Vec<Vec<Entry>>,
    /// The table of link types.
    pub(crate) link_table: u32,
    /// Those of the ports.
    pub(crate) tcp_table: u32,
    pub(crate) udp_table: u32,
    /// Frames are bytes from no capture, so nothing says where their first packet must end.
    pub(crate) is_bare: bool,
    /// A user has added binds.
    pub(crate) has_own: bool,
    /// One of their packets remembers or recalls.
    pub(crate) has_own_memory: bool,
    /// How many binds there are.
    len: u32,
}

/// A packet in a table.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) binding: Binding,
    /// Describes the packet as a whole.
    pub(crate) packet: &'static Field,
    /// What reads it, if not generated code.
    pub(crate) interpreted: Option<&'static dyn Interpreted>,
    /// A user bound it.
    pub(crate) is_own: bool,
    /// It, or a packet that it can hold, matters to whoever walks.
    pub(crate) is_needed: bool,
    /// Its place among all binds.
    pub(crate) order: u32,
}

impl Decoder {
    /// A decoder of the built-in protocols.
    pub fn new() -> Self {
        let table = |wanted: &str| {
            let index = registry::TABLES.iter().position(|name| *name == wanted);
            index.expect("the built-in specs bind link types and ports") as u32
        };
        let mut decoder = Self {
            buckets: vec![Vec::new(); registry::TABLES.len() * BUCKETS],
            link_table: table("link"),
            tcp_table: table("tcp_port"),
            udp_table: table("udp_port"),
            is_bare: false,
            has_own: false,
            has_own_memory: false,
            len: 0,
        };

        for binding in registry::BINDINGS {
            decoder.enter(Entry::new(binding.clone(), registry::PACKETS[binding.packet], false));
        }
        decoder
    }

    /// The layers of `frame`, each before those that it holds.
    ///
    /// There is none if the link type is unknown.
    #[inline(always)]
    pub fn layers<'a>(&'a self, frame: Frame<'a>) -> Layers<'a> {
        Layers::new(self, frame)
    }

    /// An editor of the frame in `bytes`.
    pub fn edit<'a>(&'a self, link_type: u16, bytes: &'a mut [u8]) -> Editor<'a> {
        Editor::new(self, link_type, bytes)
    }

    pub(crate) fn enter(&mut self, mut entry: Entry) {
        entry.order = u32::from(!entry.is_own) << 31 | self.len;
        self.len += 1;
        self.has_own |= entry.is_own;
        self.has_own_memory |= entry.is_own && entry.has_memory();

        let buckets = (entry.binding.table as usize + 1) * BUCKETS;
        self.buckets.resize(self.buckets.len().max(buckets), Vec::new());

        // So many keys in a row reach every bucket.
        let keys = entry.binding.keys.clone().take(2 * BUCKETS);

        for bucket in BTreeSet::from_iter(keys.map(|key| bucket(entry.binding.table, key))) {
            self.buckets[bucket].push(entry.clone());
        }
    }

    pub(crate) fn all_entries(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.buckets.iter_mut().flatten()
    }

    #[inline]
    pub(crate) fn entries(&self, table: u32, key: u64) -> impl Iterator<Item = &Entry> {
        let entries = self.buckets.get(bucket(table, key)).map_or(&[][..], Vec::as_slice);
        entries.iter().filter(move |entry| {
            (*entry.binding.keys.start()..=*entry.binding.keys.end()).contains(&key)
        })
    }
}

#[inline]
fn bucket(table: u32, key: u64) -> usize {
    table as usize * BUCKETS + (key ^ key >> 6) as usize % BUCKETS
}

impl Entry {
    pub(crate) fn new(binding: Binding, packet: &'static Field, is_own: bool) -> Self {
        Self { binding, packet, interpreted: None, is_own, is_needed: true, order: 0 }
    }

    #[inline]
    pub(crate) fn has_memory(&self) -> bool {
        self.binding.remembers || !self.binding.recalls.is_empty()
    }

    /// Whether it is for a payload that goes between these `keys`, having been found by `key`.
    #[inline]
    pub(crate) fn faces(&self, key: u64, [from, to]: [u64; 2]) -> bool {
        match self.binding.direction {
            None => true,
            Some(Direction::ToClient) => key == from,
            Some(Direction::ToServer) => key == to,
        }
    }

    /// Candidates are tried from the lowest rank up: a user's, then those of the lower key, then
    /// in source order.
    #[inline]
    pub(crate) fn rank(&self, by_higher_key: bool) -> u32 {
        u32::from(by_higher_key) << 30 | self.order
    }

    /// Shows the packet to `visitor`. Each type of visitor costs a copy of the code of all packets.
    #[inline]
    pub(crate) fn walk<V: Visitor + ?Sized>(
        &self,
        input: &mut Reader<'_>,
        passed: &[i64],
        visitor: &mut V,
    ) -> Result<(), Error> {
        registry::walk(self.binding.packet, input, self.arguments(passed), visitor)
    }

    /// Its own, or else those that were `passed` by the bind of the payload. A candidate that
    /// recalls is passed all of them.
    #[inline]
    pub(crate) fn arguments<'a>(&self, passed: &'a [i64]) -> &'a [i64] {
        let Binding { arguments, recalls, .. } = self.binding;
        if arguments.is_empty() || !recalls.is_empty() { passed } else { arguments }
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").finish_non_exhaustive()
    }
}
