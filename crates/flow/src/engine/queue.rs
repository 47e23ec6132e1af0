//! A queue of flows that is threaded through their records, so that any can leave it in one step.

use super::table::Record;

const NONE: u32 = u32::MAX;

/// A flow's neighbours in one queue.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Links {
    older: u32,
    newer: u32,
}

/// It uses the links with the index `THREAD`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queue<const THREAD: usize> {
    oldest: u32,
    newest: u32,
}

impl<const THREAD: usize> Queue<THREAD> {
    pub(super) const EMPTY: Self = Self { oldest: NONE, newest: NONE };

    #[inline]
    pub(super) fn oldest(&self) -> Option<u32> {
        Some(self.oldest).filter(|slot| *slot != NONE)
    }

    #[inline]
    pub(super) fn push(&mut self, records: &mut [Record], slot: u32) {
        records[slot as usize].links[THREAD] = Links { older: self.newest, newer: NONE };

        match records.get_mut(self.newest as usize) {
            Some(newest) => newest.links[THREAD].newer = slot,
            None => self.oldest = slot,
        }
        self.newest = slot;
    }

    #[inline]
    pub(super) fn remove(&mut self, records: &mut [Record], slot: u32) {
        let Links { older, newer } = records[slot as usize].links[THREAD];

        match records.get_mut(older as usize) {
            Some(record) => record.links[THREAD].newer = newer,
            None => self.oldest = newer,
        }
        match records.get_mut(newer as usize) {
            Some(record) => record.links[THREAD].older = older,
            None => self.newest = older,
        }
    }
}
