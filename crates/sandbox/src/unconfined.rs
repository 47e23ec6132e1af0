//! The guard without the sandbox: what the benchmark compares an extension with.

use std::fmt;

use wireloom_frame::Frame;

use crate::extension::with_bytes;
use crate::guard::{Guard, Ticket};
use crate::{Outcome, Terms, Verdict};

/// Internal. Makes the `wl_packet` of a frame for code of the host's own, and carries out its edits.
#[doc(hidden)]
pub struct Unconfined {
    guard: Guard,
    /// With room to start the slot on a cache line.
    memory: Vec<u8>,
    edited: Vec<u8>,
}

const CACHE_LINE: usize = 64;

impl Unconfined {
    pub fn new(terms: &Terms) -> Self {
        let memory = vec![0; terms.slot_size() + CACHE_LINE];
        Self { guard: Guard::new(terms), memory, edited: Vec::new() }
    }

    #[inline]
    pub fn process(
        &mut self,
        frame: Frame<'_>,
        code: impl FnOnce(&mut [u8]) -> Verdict,
    ) -> Outcome<'_> {
        let (start, size) = (self.memory.as_ptr().align_offset(CACHE_LINE), self.memory.len());
        let slot = &mut self.memory[start..][..size - CACHE_LINE];

        if !self.guard.sees(&frame) {
            return Outcome::Pass;
        }
        let mut ticket = Ticket::default();
        self.guard.show(&frame, slot, &mut ticket);

        if code(slot) == Verdict::Drop {
            return Outcome::Drop;
        }

        self.edited.clear();
        match self.guard.commit(&ticket, &frame, slot, &mut self.edited) {
            true => Outcome::Edited(with_bytes(&frame, &self.edited)),
            false => Outcome::Pass,
        }
    }
}

impl fmt::Debug for Unconfined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unconfined").finish_non_exhaustive()
    }
}
