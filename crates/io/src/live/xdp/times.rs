//! When frames arrived, which AF_XDP does not tell, and without which a tap cannot be merged.
//!
//! For a capture, our program logs the time of each frame in an array that we share with it. It
//! drops what the socket would have no room for, so the log and the ring stay in step.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustix::time::ClockId;

use crate::live::driver::{SECOND, Time, now, read_clock};
use crate::live::sys::bpf::SharedArray;

/// The log of a queue is a header, then an entry for each chunk.
const ENTRY_LEN: usize = 16;

// The header: two counts of frames that wrap at 32 bits, and one of 64.
pub(super) const LOGGED: usize = 0;
pub(super) const CONSUMED: usize = 4;
pub(super) const DROPPED: usize = 8;

/// A frame that was logged this long ago and is not in the ring was lost on the way.
const OVERDUE: Time = SECOND / 10;

/// Two clocks that differ by more than this from what we knew have been set, not just read late.
const CLOCK_STEP: Time = SECOND / 1000;

/// The logs of all queues of an interface.
pub(super) struct Log {
    pub(super) array: SharedArray,
    /// How many chunks each queue has, which is a power of two.
    pub(super) len: u32,
}

impl Log {
    pub(super) fn new(queues: u32, len: u32) -> io::Result<Self> {
        Ok(Self { array: SharedArray::new(ENTRY_LEN as u32, queues * (len + 1))?, len })
    }
}

/// Turns the program's monotonic times into those of the calendar. All rings start with the same
/// one, or frames that came close together could change places.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// The time at which the monotonic clock read 0.
    origin: Time,
    /// What that clock read last.
    latest: Time,
}

impl Clock {
    pub(super) fn new() -> Self {
        // A delay between the two readings only ever makes the origin later.
        let earlier = |a: Self, b: Self| if a.origin < b.origin { a } else { b };
        [(); 4].map(|()| Self::read()).into_iter().fold(Self::read(), earlier)
    }

    fn read() -> Self {
        let latest = read_clock(ClockId::Monotonic);
        Self { origin: now().wrapping_sub(latest), latest }
    }

    fn refresh(&mut self) {
        let has_stepped = |other: Self| other.origin.abs_diff(self.origin) > CLOCK_STEP;
        let reading = Self::read();

        if has_stepped(reading)
            && let careful = Self::new()
            && has_stepped(careful)
        {
            self.origin = careful.origin;
        }
        self.latest = reading.latest;
    }
}

/// The times of one queue's frames. Without a log, each has the time at which it was noticed.
pub(super) struct Times {
    clock: Clock,
    log: Option<Arc<Log>>,
    /// Where the queue's header is.
    start: usize,
    consumed: u32,
}

impl Times {
    pub(super) fn new(clock: Clock, log: Option<Arc<Log>>, queue: usize) -> Self {
        let start = log.as_ref().map_or(0, |log| queue * (log.len as usize + 1) * ENTRY_LEN);
        Self { clock, log, start, consumed: 0 }
    }

    /// To be called before each look for a new batch of frames.
    pub(super) fn refresh(&mut self) {
        self.clock.refresh();
    }

    #[inline]
    pub(super) fn of_next_frame(&mut self) -> Time {
        let logged = self.oldest().inspect(|_| self.consume());
        self.clock.origin.wrapping_add(logged.unwrap_or(self.clock.latest))
    }

    /// To be called when the ring has been found empty. Should the kernel have lost a frame after
    /// our program ran, this brings the log back in step.
    pub(super) fn skip_overdue(&mut self) {
        while self.oldest().is_some_and(|time| time + OVERDUE < self.clock.latest) {
            self.consume();
        }
    }

    /// How many frames our program has had no room for.
    pub(super) fn dropped(&self) -> u64 {
        self.log.as_ref().map_or(0, |log| log.array.long_word(self.start + DROPPED))
    }

    #[inline]
    fn oldest(&self) -> Option<Time> {
        let Log { array, len } = self.log.as_deref()?;
        let entry = 1 + (self.consumed & (len - 1)) as usize;

        let is_logged = array.word(self.start + LOGGED).load(Acquire) != self.consumed;
        is_logged.then(|| array.long_word(self.start + entry * ENTRY_LEN))
    }

    #[inline]
    fn consume(&mut self) {
        self.consumed = self.consumed.wrapping_add(1);
        if let Some(log) = &self.log {
            log.array.word(self.start + CONSUMED).store(self.consumed, Release);
        }
    }
}
