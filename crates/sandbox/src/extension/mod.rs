//! One extension: its guard, its code, and what happens when the code fails.

mod gate;
mod outcome;
mod removal;
mod status;

use std::{fmt, mem, slice, thread};

use wireloom_frame::Frame;

pub use outcome::Outcome;
pub(crate) use outcome::{Outcomes, with_bytes};
pub use removal::Removal;
pub use status::{Status, Totals};

use crate::guard::Guard;
use crate::wasm::{Instance, MAX_BATCH};
use crate::{Mode, Output, Terms, Verdict};
use gate::Gate;
use status::Lease;

/// Somebody's code, running under a policy. It comes from a [`Loader`](crate::Loader).
///
/// The code runs on the thread that calls, whose stack must have room for the stack budget. If it
/// traps or exceeds a budget, it is removed: its [`Status`] says why, and the packet in hand and all
/// later ones get the verdict that the policy has for failure.
pub struct Extension {
    terms: Terms,
    status: Status,
    /// None once it has been removed.
    instance: Option<Instance>,
    gate: Gate,
    /// What it logged as it started, until there is a sink.
    first_lines: Vec<String>,
    /// For callers without a chain, which has its own.
    outcomes: Option<Outcomes>,
}

impl Extension {
    /// Only the loader may call this, with code that has passed its checks.
    pub(crate) fn start(
        code: &[u8],
        name: &str,
        terms: Terms,
        lease: Lease,
    ) -> Result<Self, String> {
        let status = Status::new(name, lease);
        let mut instance =
            Instance::new(code, &terms, status.clone()).map_err(|error| format!("{error:#}"))?;

        if let Err(removal) = instance.start() {
            status.remove(removal);
        }
        instance.publish();

        let mut first_lines = Vec::new();
        instance.outbox().drain(&mut |output| {
            if let Output::Log(line) = output {
                first_lines.push(line.to_owned());
            }
        });

        let gate = Gate {
            guard: Guard::new(&terms),
            is_inline: terms.mode() == Mode::Inline,
            admitted: Vec::with_capacity(MAX_BATCH),
            sink: Box::new(|_| {}),
        };
        let instance = status.removal().is_none().then_some(instance);
        Ok(Self { terms, status, instance, gate, first_lines, outcomes: None })
    }

    /// The name in its package.
    pub fn name(&self) -> &str {
        self.status.name()
    }

    /// What it may see, change and spend.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// A view of its state and counters, which stays good when it moves into a chain or a ring.
    pub fn status(&self) -> Status {
        self.status.clone()
    }

    /// Gives `sink` its log lines and the frames that it passes up, which are otherwise discarded.
    ///
    /// The sink is called at once with what was logged at the start, and then after each batch, on
    /// the extension's thread but outside its time budget.
    pub fn on_output(&mut self, sink: impl FnMut(Output<'_>) + Send + 'static) {
        self.gate.sink = Box::new(sink);

        for line in mem::take(&mut self.first_lines) {
            (self.gate.sink)(Output::Log(&line));
        }
    }

    /// Runs it on `frames`, and calls `each` in order with their indices and outcomes.
    ///
    /// Frames outside its filter pass, and so do all of an observer's.
    #[inline]
    pub fn process(&mut self, frames: &[Frame<'_>], mut each: impl FnMut(usize, Outcome<'_>)) {
        for (number, batch) in frames.chunks(MAX_BATCH).enumerate() {
            self.run_alone(batch).report(batch, number * MAX_BATCH, &mut each);
        }
    }

    /// Runs it on one frame, which costs a call into WebAssembly that a batch would share.
    pub fn process_one(&mut self, frame: Frame<'_>) -> Outcome<'_> {
        self.run_alone(slice::from_ref(&frame)).get(0, &frame)
    }

    /// Internal. All that its code can read, for tests of what gets there.
    #[doc(hidden)]
    pub fn memory(&self) -> &[u8] {
        self.instance.as_ref().map_or(&[], Instance::memory)
    }

    /// Its capacity went back when it was removed, so its memory must not wait for a frame.
    pub(crate) fn free_if_removed(&mut self) {
        if self.status.removal().is_some() {
            self.instance = None;
        }
    }

    fn run_alone(&mut self, batch: &[Frame<'_>]) -> &Outcomes {
        let mut outcomes = self.outcomes.take().unwrap_or_default();
        outcomes.clear();
        self.run(batch, &mut outcomes);
        self.outcomes.insert(outcomes)
    }

    /// Runs it on what is left of a batch, and adds its verdicts and edits to `outcomes`.
    pub(crate) fn run(&mut self, batch: &[Frame<'_>], outcomes: &mut Outcomes) {
        let mut next = 0;

        while next < batch.len() {
            let (Some(instance), None) = (&mut self.instance, self.status.removal()) else {
                return self.stand_in(batch, next, outcomes);
            };

            next = self.gate.admit(instance, batch, next, outcomes);
            if self.gate.admitted.is_empty() {
                break;
            }

            let run = instance.run(self.gate.admitted.iter().map(|&(index, _)| batch[index].time));
            self.gate.pass_up(instance, &run, batch, outcomes);
            self.gate.settle(instance, &run, batch, outcomes, &self.status);
            instance.publish();

            if let Some(removal) = run.failure {
                self.status.remove(removal);
                next = self.gate.admitted[run.finished].0;
            }
        }
    }

    /// Does what the policy says in place of removed code, for the frames from `first` on.
    fn stand_in(&mut self, batch: &[Frame<'_>], first: usize, outcomes: &mut Outcomes) {
        self.instance = None;
        if !self.gate.is_inline || self.terms.on_failure() == Verdict::Pass {
            return;
        }

        for (index, frame) in batch.iter().enumerate().skip(first) {
            if outcomes.current(index, frame).is_some_and(|frame| self.gate.guard.sees(&frame)) {
                outcomes.discard(index);
                self.status.tallies().dropped.add(1);
            }
        }
    }
}

impl Drop for Extension {
    fn drop(&mut self) {
        if thread::panicking() {
            self.status.remove(Removal::Host("its host's thread panicked".into()));
        }
        self.status.release();
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extension").field("status", &self.status).finish_non_exhaustive()
    }
}
