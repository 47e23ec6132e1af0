//! The engine's own measure of time.

use std::time::Duration;

use crate::Timestamp;

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// Nanoseconds since 1970. Earlier times count as 0, and those after 2554 as the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Moment(pub(crate) u64);

impl Moment {
    pub(crate) const NEVER: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn of_second(second: u64) -> Self {
        Self(second.saturating_mul(NANOSECONDS_PER_SECOND))
    }

    #[inline]
    pub(crate) fn second(self) -> u64 {
        self.0 / NANOSECONDS_PER_SECOND
    }

    pub(crate) fn after(self, delay: Duration) -> Self {
        Self(self.0.saturating_add(u64::try_from(delay.as_nanos()).unwrap_or(u64::MAX)))
    }
}

impl From<Timestamp> for Moment {
    #[inline]
    fn from(time: Timestamp) -> Self {
        let whole = Self::of_second(time.seconds().max(0).cast_unsigned());

        // No frame is as late as `NEVER`.
        Self(whole.0.saturating_add(time.nanoseconds().into()).min(u64::MAX - 1))
    }
}

impl From<Moment> for Timestamp {
    #[inline]
    fn from(moment: Moment) -> Self {
        Self::new(moment.second().cast_signed(), (moment.0 % NANOSECONDS_PER_SECOND) as u32)
    }
}
