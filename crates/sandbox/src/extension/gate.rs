//! The way from a batch of frames into a module's slots, and back.

use wireloom_frame::Frame;

use super::outcome::{Outcome, Outcomes};
use crate::guard::{Guard, Ticket};
use crate::wasm::{Instance, Run};
use crate::{Output, Status};

pub(super) struct Gate {
    pub(super) guard: Guard,
    pub(super) is_inline: bool,
    /// For each slot in use, the index of its frame.
    pub(super) admitted: Vec<(usize, Ticket)>,
    pub(super) sink: Sink,
}

type Sink = Box<dyn FnMut(Output<'_>) + Send>;

impl Gate {
    /// Fills slots with the frames from `first` on. Returns the first that it has not looked at.
    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        instance: &mut Instance,
        batch: &[Frame<'_>],
        first: usize,
        outcomes: &Outcomes,
    ) -> usize {
        let (slots, memory) = (instance.slots(), instance.memory_mut());
        self.admitted.resize(slots.count.min(batch.len() - first), Default::default());
        let (places, mut count, mut index) = (&mut self.admitted[..], 0, first);

        while let (Some(original), Some(place)) = (batch.get(index), places.get_mut(count)) {
            // To copy each frame would cost a quarter of the time.
            let edited;
            let frame = match outcomes.get(index, original) {
                Outcome::Pass => Some(original),
                Outcome::Edited(frame) => {
                    edited = frame;
                    Some(&edited)
                }
                Outcome::Drop => None,
            };

            if let Some(frame) = frame.filter(|frame| self.guard.sees(frame)) {
                place.0 = index;
                self.guard.show(frame, &mut memory[slots.at(count)], &mut place.1);
                count += 1;
            }
            index += 1;
        }
        self.admitted.truncate(count);
        index
    }

    pub(super) fn pass_up(
        &mut self,
        instance: &mut Instance,
        run: &Run,
        batch: &[Frame<'_>],
        outcomes: &Outcomes,
    ) {
        let outbox = instance.outbox();
        outbox.drain(&mut self.sink);
        if run.delivered == 0 {
            return;
        }

        for (place, &(index, _)) in self.admitted[..run.finished].iter().enumerate() {
            if run.delivered >> place & 1 == 1
                && let Some(frame) = outcomes.current(index, &batch[index])
                && outbox.spend(frame.bytes.len(), frame.time)
            {
                (self.sink)(Output::Frame(frame));
            }
        }
    }

    /// Carries out the verdicts and edits of the packets that the code has finished.
    #[inline(never)]
    pub(super) fn settle(
        &mut self,
        instance: &Instance,
        run: &Run,
        batch: &[Frame<'_>],
        outcomes: &mut Outcomes,
        status: &Status,
    ) {
        let tallies = status.tallies();
        tallies.seen.add(run.finished as u64);
        if !self.is_inline {
            return;
        }

        let (slots, memory) = (instance.slots(), instance.memory());
        let (mut dropped, mut edited) = (0, 0);

        for (place, (index, ticket)) in self.admitted[..run.finished].iter().enumerate() {
            if run.drops >> place & 1 == 1 {
                outcomes.discard(*index);
                dropped += 1;
            } else {
                let slot = &memory[slots.at(place)];
                let commit =
                    |frame: &Frame<'_>, out: &mut _| self.guard.commit(ticket, frame, slot, out);
                edited += u64::from(outcomes.edit(*index, &batch[*index], commit));
            }
        }
        tallies.dropped.add(dropped);
        tallies.edited.add(edited);
    }
}
