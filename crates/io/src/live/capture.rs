//! Listening on interfaces.

use std::time::Duration;
use std::{fmt, thread};

use wireloom_frame::{Frame, Timestamp};

use super::driver::{self, Role, Share};
use super::inputs::Inputs;
use super::{Counters, Error, Options, interface};

/// The most frames between two chances for the caller to do something else.
const BATCH: usize = 1024;

/// One worker's share of the frames on some interfaces, in time order.
pub struct Capture {
    inputs: Inputs,
}

impl Capture {
    /// Starts to capture, and gives one `Capture` for each of [`Options::workers`].
    ///
    /// A frame's `interface` is the place of its interface in `interfaces`. The name `any` stands
    /// for all of them, with Linux's cooked header in place of the link's own.
    pub fn open(interfaces: &[impl AsRef<str>], options: &Options) -> Result<Vec<Self>, Error> {
        let interfaces = interface::find_all(interfaces)?;
        let shares = driver::open(&interfaces, Role::Passive, options)?;

        let capture =
            |share: Share| Self { inputs: Inputs::new(share.inputs, &interfaces, Role::Passive) };
        Ok(shares.into_iter().map(capture).collect())
    }

    /// Waits up to `timeout` for frames, and calls `each` on one batch of them.
    ///
    /// It returns the time up to which this worker has seen everything, which moves on when the
    /// links are quiet too, and never back. An interface that goes down is waited for, and one
    /// that is removed is an error.
    pub fn receive(
        &mut self,
        timeout: Duration,
        mut each: impl FnMut(Frame<'_>),
    ) -> Result<Timestamp, Error> {
        self.inputs.wait(timeout)?;
        self.inputs.deliver(BATCH, |frame, _| each(frame));

        Ok(self.inputs.seen_until())
    }

    /// Calls `each` on the frames that have arrived by now and are still in the rings, and ends.
    pub fn finish(mut self, mut each: impl FnMut(Frame<'_>)) -> Counters {
        // What is dropped from here on was not asked for.
        let (end, dropped) = (driver::now(), self.counters().dropped);

        // The second test ends the loop if the clock is set back.
        while self.inputs.horizon() <= end && end <= driver::now() {
            if self.inputs.deliver(1, |frame, _| each(frame)) == 0 {
                thread::sleep(Duration::from_millis(1));
                self.inputs.look();
            }
        }
        Counters { dropped, ..self.counters() }
    }

    /// The totals of this worker so far. It takes a system call for each ring.
    pub fn counters(&mut self) -> Counters {
        self.inputs.counters()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("interfaces", &self.inputs.names()).finish_non_exhaustive()
    }
}
