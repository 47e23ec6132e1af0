//! Keeping bulk data from queueing in front of keystrokes.
//!
//! A window lets megabytes pile up in sockets and routers, and an echo would wait behind them all.
//! So while somebody types, keep-alives go out among the data of other channels as *marks*. An
//! answer shows how much has arrived and how long that took, and little more is kept on its way
//! than the path holds without a queue. The rule is that of FAST TCP (Wei et al., 2006).

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::ChannelId;

/// The longest that a key's escape sequence is.
pub(super) const MAX_KEYSTROKE_LEN: usize = 8;

/// How long a keystroke counts for, and how long a mark is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

/// What may be on its way beyond the estimate, so that the peer is never short of work.
const SPARE: u64 = 32 << 10;

/// Marks are at most so far apart, unless that would put more than so many on their way.
const MAX_BURST: u64 = 64 << 10;
const MAX_MARKS: u64 = 16;

#[derive(Default)]
pub(super) struct Pace {
    keystroke: Option<(ChannelId, Instant)>,
    /// The bytes that have been paced, and how many of them the peer has read.
    sent: u64,
    arrived: u64,
    marks: VecDeque<Mark>,
    /// The quickest answer since this spell of typing began.
    round_trip: Option<Duration>,
    /// What the path is thought to hold.
    capacity: u64,
}

struct Mark {
    time: Instant,
    sent: u64,
    arrived: u64,
}

impl Pace {
    pub(super) fn note_keystroke(&mut self, channel: ChannelId, now: Instant) {
        if self.typist(now).is_none() {
            (self.round_trip, self.capacity) = (None, 0);
        }
        self.keystroke = Some((channel, now));
    }

    /// Whether `channel` is paced. None is for a peer that leaves marks unanswered.
    pub(super) fn applies_to(&self, channel: ChannelId, now: Instant) -> bool {
        self.typist(now).is_some_and(|typist| typist != channel)
            && self.marks.front().is_none_or(|oldest| now < oldest.time + PATIENCE)
    }

    /// If enough is on its way, the time at which to go on even without an answer.
    pub(super) fn held_until(&self) -> Option<Instant> {
        let oldest = self.marks.front().filter(|_| self.sent - self.arrived >= self.limit())?;
        Some(oldest.time + PATIENCE)
    }

    /// Counts `len` bytes as sent, and tells whether a mark must follow them.
    pub(super) fn count(&mut self, len: usize, now: Instant) -> bool {
        self.sent += len as u64;
        let marked = self.marks.back().map_or(self.arrived, |newest| newest.sent);

        let is_due = self.sent - marked >= self.spacing();
        if is_due {
            self.marks.push_back(Mark { time: now, sent: self.sent, arrived: self.arrived });
        }
        is_due
    }

    /// The peer has answered the oldest mark.
    pub(super) fn note_answer(&mut self, now: Instant) {
        let Some(mark) = self.marks.pop_front() else { return };
        let taken = now.saturating_duration_since(mark.time).max(Duration::from_micros(1));
        let round_trip = *self.round_trip.insert(self.round_trip.unwrap_or(taken).min(taken));

        // A quarter more lets it grow quickly for as long as no queue shows.
        let unqueued = (mark.sent - mark.arrived) as f64 * round_trip.div_duration_f64(taken);
        (self.arrived, self.capacity) = (mark.sent, (1.25 * unqueued) as u64);
    }

    fn limit(&self) -> u64 {
        self.capacity + SPARE
    }

    /// The bytes between two marks. An answer lets about as many go at once, and a longer burst
    /// would be a queue of its own.
    fn spacing(&self) -> u64 {
        (self.limit() / 2).min(MAX_BURST).max(self.limit() / MAX_MARKS)
    }

    fn typist(&self, now: Instant) -> Option<ChannelId> {
        self.keystroke.filter(|(_, time)| now < *time + PATIENCE).map(|(channel, _)| channel)
    }
}
