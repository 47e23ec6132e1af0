//! What the messages of one flow have remembered.

use std::collections::BTreeMap;
use std::ops::Range;

use wireloom_wire::internal::{Recall, Whose};
use wireloom_wire::{Field, Value, Visitor};

use crate::Side;

/// A peer chooses the keys, so only the latest are kept. Few protocols let more requests be open.
const MAX_KEYED: usize = 4096;

/// A generous estimate of what a value takes in the nodes of both maps.
const BYTES_PER_CELL: usize = 256;

/// The values that a spec's `remember` statements have kept in one flow.
///
/// It holds at most 4,096 values with keys, and forgets first those that were remembered first.
#[derive(Debug, Default)]
pub struct Memory {
    cells: BTreeMap<Place, Cell>,
    /// The places that have a key, by the time of their last change.
    keyed: BTreeMap<u64, Place>,
    clock: u64,
}

type Place = (Option<u64>, &'static str);

#[derive(Debug)]
struct Cell {
    values: [Option<i64>; 2],
    last_writer: Side,
    changed: u64,
}

impl Memory {
    /// Keeps a value from a message of `sender`, as `remember(name[key] = value)` does.
    pub fn remember(&mut self, sender: Side, name: &'static str, key: Option<u64>, value: i64) {
        self.clock += 1;

        let fresh = Cell { values: [None; 2], last_writer: sender, changed: 0 };
        let cell = self.cells.entry((key, name)).or_insert(fresh);
        (cell.values[sender], cell.last_writer) = (Some(value), sender);
        let before = std::mem::replace(&mut cell.changed, self.clock);

        if key.is_some() {
            self.keyed.remove(&before);
            self.keyed.insert(self.clock, (key, name));
        }
        if self.keyed.len() > MAX_KEYED
            && let Some((_, oldest)) = self.keyed.pop_first()
        {
            self.cells.remove(&oldest);
        }
    }

    /// The last value that `sender` remembered there.
    pub fn get(&self, sender: Side, name: &'static str, key: Option<u64>) -> Option<i64> {
        self.cells.get(&(key, name))?.values[sender]
    }

    /// Internal: the argument for a packet of `sender` that starts with `bytes`.
    #[doc(hidden)]
    pub fn recall(&self, recall: &Recall, sender: Side, bytes: &[u8]) -> Option<i64> {
        let key = Some(recall.key_in(bytes)?).filter(|_| recall.key.is_some());
        let Cell { values, last_writer, .. } = self.cells.get(&(key, recall.name))?;

        match recall.whose {
            Whose::Either => values[*last_writer],
            Whose::Own => values[sender],
            Whose::Peer => values[sender.other()],
            Whose::Agreed => Some(values[sender]?.min(values[sender.other()]?)),
        }
    }

    /// The memory that a peer can make it take.
    pub(super) fn footprint(&self) -> usize {
        self.keyed.len() * BYTES_PER_CELL
    }

    /// Frees that memory, and tells whether there was any.
    pub(super) fn forget_keyed(&mut self) -> bool {
        self.cells.retain(|(key, _), _| key.is_none());
        !std::mem::take(&mut self.keyed).is_empty()
    }
}

/// Internal: the visitor of `remember` statements, which holds them until their packet proves valid.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Notes(Vec<(Place, i64)>);

impl Notes {
    pub fn commit(&mut self, sender: Side, memory: &mut Memory) {
        for ((key, name), value) in self.0.drain(..) {
            memory.remember(sender, name, key, value);
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}

impl Visitor for Notes {
    #[inline]
    fn field(&mut self, _: &'static Field, _: Value<'_>, _: Range<usize>) {}

    #[inline]
    fn run(&mut self, _: &[&'static Field], _: &[u8], _: usize, _: bool) {}

    fn remember(&mut self, name: &'static str, key: Option<u64>, value: i64) {
        self.0.push(((key, name), value));
    }
}
