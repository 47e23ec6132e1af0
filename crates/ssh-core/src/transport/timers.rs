//! When a connection must act although nothing arrives.

use std::time::{Duration, Instant};

use super::{Exchange, Transport};
use crate::Limit;

/// After so long without traffic, the buffers that bulk data made large are freed. It is short,
/// so that connections which take turns use the same memory: an allocator seldom gives any back.
const LULL: Duration = Duration::from_millis(50);

pub(super) struct Timers {
    /// The time that the caller gave last.
    pub(super) now: Instant,
    pub(super) login_by: Option<Instant>,
    pub(super) keyed_at: Instant,
    /// The first time that the caller gave after the last step of a key exchange. The one that it
    /// gave before may be hours old.
    pub(super) stepped_at: Option<Instant>,
    /// When a packet last arrived, or a keep-alive fell due.
    pub(super) silent_since: Instant,
    pub(super) unanswered: u32,
    pub(super) is_keepalive_due: bool,
    /// When bytes last moved, unless the buffers were trimmed since.
    pub(super) busy_at: Option<Instant>,
    /// When channels that were held back should try again.
    room_at: Option<Instant>,
}

impl Timers {
    pub(super) fn new(now: Instant, login_timeout: Option<Duration>) -> Self {
        Self {
            now,
            login_by: after(now, login_timeout),
            keyed_at: now,
            stepped_at: None,
            silent_since: now,
            unanswered: 0,
            is_keepalive_due: false,
            busy_at: None,
            room_at: None,
        }
    }

    fn note_time(&mut self, now: Instant) {
        self.now = now;
        self.stepped_at.get_or_insert(now);
    }

    pub(super) fn note_traffic(&mut self, now: Instant) {
        self.note_time(now);
        self.busy_at = Some(now);
    }

    pub(super) fn note_packet(&mut self) {
        (self.silent_since, self.unanswered) = (self.now, 0);
    }
}

/// As in OpenSSH's configuration, a wait of zero means never.
fn after(start: Instant, wait: Option<Duration>) -> Option<Instant> {
    start.checked_add(wait.filter(|wait| !wait.is_zero())?)
}

impl Transport {
    /// When to call [`handle_timeout`](Self::handle_timeout). Any other call may change it.
    pub fn deadline(&self) -> Option<Instant> {
        let all = [
            self.timers.login_by,
            self.rekey_at(),
            self.stalled_at(),
            self.keepalive_at(),
            self.trim_at(),
            self.timers.room_at,
        ];
        all.into_iter().flatten().min().filter(|_| self.failure.is_none())
    }

    /// Does what has fallen due. Poll for events afterwards.
    pub fn handle_timeout(&mut self, now: Instant) {
        let has_passed = |deadline: Option<Instant>| deadline.is_some_and(|it| it <= now);
        self.timers.note_time(now);

        if has_passed(self.timers.login_by) {
            self.fail(Limit::LoginTime.into());
        }
        if has_passed(self.stalled_at()) {
            self.fail(Limit::RekeyTime.into());
        }
        if has_passed(self.rekey_at()) {
            self.rekey();
        }
        if has_passed(self.keepalive_at()) {
            if (1..=self.timers.unanswered).contains(&self.config.keepalive_limit) {
                self.fail(Limit::KeepAlive.into());
            }
            self.timers.unanswered = self.timers.unanswered.saturating_add(1);
            (self.timers.silent_since, self.timers.is_keepalive_due) = (now, true);
        }
        if has_passed(self.timers.room_at) {
            (self.timers.room_at, self.has_new_room) = (None, true);
        }
        if has_passed(self.trim_at()) {
            self.timers.busy_at = None;
            self.sender.trim();
            self.receiver.trim();
        }
    }

    /// Changes [`Config::keepalive_interval`](crate::Config::keepalive_interval) and its limit.
    pub fn set_keepalive(&mut self, interval: Option<Duration>, limit: u32) {
        (self.config.keepalive_interval, self.config.keepalive_limit) = (interval, limit);
    }

    /// Changes [`Config::rekey_bytes`](crate::Config::rekey_bytes) and the interval.
    pub fn set_rekey_limit(&mut self, bytes: u64, interval: Option<Duration>) {
        (self.config.rekey_bytes, self.config.rekey_interval) = (bytes, interval);
    }

    /// The time that the caller gave last.
    pub(crate) fn now(&self) -> Instant {
        self.timers.now
    }

    pub(crate) fn make_room_at(&mut self, time: Instant) {
        self.timers.room_at = Some(time);
    }

    pub(crate) fn take_keepalive(&mut self) -> bool {
        std::mem::take(&mut self.timers.is_keepalive_due)
    }

    fn rekey_at(&self) -> Option<Instant> {
        after(self.timers.keyed_at, self.config.rekey_interval).filter(|_| self.may_rekey())
    }

    /// The first exchange is left to the time limit of the login.
    fn stalled_at(&self) -> Option<Instant> {
        match self.timers.stepped_at {
            _ if !self.is_authenticated || matches!(self.exchange, Exchange::Idle) => None,
            Some(stepped_at) => after(stepped_at, self.config.rekey_timeout),
            // A deadline that has passed makes the caller tell the time.
            None => Some(self.timers.now),
        }
    }

    fn keepalive_at(&self) -> Option<Instant> {
        let interval = self.config.keepalive_interval.filter(|_| self.is_authenticated);
        after(self.timers.silent_since, interval)
    }

    fn trim_at(&self) -> Option<Instant> {
        let is_large = self.sender.is_large() || self.receiver.is_large();
        after(self.timers.busy_at.filter(|_| is_large)?, Some(LULL))
    }
}
