//! The timers of one monitor.

use std::collections::{BTreeMap, BTreeSet};

use crate::Timestamp;
use crate::time::Moment;

/// A timer of a flow. It equals the payload of its [`TIMER`](crate::event::TIMER) event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timer {
    deadline: Moment,
    /// Those with one deadline fire in the order of their setting.
    number: u64,
}

impl Timer {
    /// When it is due.
    pub fn deadline(&self) -> Timestamp {
        self.deadline.into()
    }
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    by_deadline: BTreeMap<Timer, u32>,
    by_flow: BTreeSet<(u32, Timer)>,
    count: u64,
}

impl Timers {
    pub(super) fn set(&mut self, slot: u32, deadline: Moment) -> Timer {
        self.count += 1;
        let timer = Timer { deadline, number: self.count };

        self.by_deadline.insert(timer, slot);
        self.by_flow.insert((slot, timer));
        timer
    }

    /// Tells whether the flow had that timer.
    pub(super) fn cancel(&mut self, slot: u32, timer: Timer) -> bool {
        self.by_flow.remove(&(slot, timer)) && self.by_deadline.remove(&timer).is_some()
    }

    #[inline]
    pub(super) fn cancel_all(&mut self, slot: u32) {
        let earliest = Timer { deadline: Moment(0), number: 0 };

        while !self.by_flow.is_empty()
            && let Some(&(_, timer)) =
                self.by_flow.range((slot, earliest)..(slot + 1, earliest)).next()
        {
            self.cancel(slot, timer);
        }
    }

    /// The timer that is due first, with its deadline and flow.
    pub(super) fn first(&self) -> Option<(Moment, u32, Timer)> {
        self.by_deadline.first_key_value().map(|(timer, slot)| (timer.deadline, *slot, *timer))
    }
}
