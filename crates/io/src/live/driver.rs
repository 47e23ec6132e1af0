//! What a worker needs of AF_PACKET and of AF_XDP.

use std::os::fd::AsFd;

use rustix::time::{ClockId, clock_gettime};
use wireloom_frame::{Frame, Timestamp};

use super::inputs::Input;
use super::interface::Interface;
use super::sys::Offload;
use super::{Driver, Error, Options, packet};

/// The pcap link type.
pub(super) const ETHERNET: u16 = 1;

/// Nanoseconds since 1970.
pub(super) type Time = u64;

pub(super) const SECOND: Time = 1_000_000_000;

/// A receive ring. Its descriptor is readable while it has a frame.
pub(super) trait Ring: AsFd + Send {
    /// Gives back the frame that was taken last, and looks for the next.
    fn peek(&mut self) -> Next;

    /// The frame that [`Ring::peek`] found, or `None` if it turns out to be lost.
    fn take(&mut self) -> Option<(Frame<'_>, Offload)>;

    /// How many frames the kernel has had no room for, in all.
    fn dropped(&mut self) -> u64;
}

pub(super) enum Next {
    Frame(Time),
    /// The kernel has frames that it will hand over shortly.
    Withheld,
    Nothing,
}

/// A queue of frames to send out of one interface.
pub(super) trait Sender: Send {
    fn push(&mut self, bytes: &[u8], offload: Offload, sends: &mut Sends);

    fn flush(&mut self, sends: &mut Sends);

    /// Whether frames are left that need another flush.
    fn is_behind(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sends {
    pub(super) done: u64,
    pub(super) failed: u64,
}

/// What one worker has of the interfaces. A bridge has a sender for each of them, in their order.
#[derive(Default)]
pub(super) struct Share {
    pub(super) inputs: Vec<Input>,
    pub(super) senders: Vec<Box<dyn Sender>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Passive,
    Inline,
}

impl Role {
    pub(super) fn buffer_bytes(self, options: &Options) -> usize {
        options.buffer_bytes.unwrap_or(if self == Self::Inline { 4 << 20 } else { 32 << 20 })
    }
}

/// A share for each worker.
pub(super) fn open(
    interfaces: &[Interface],
    role: Role,
    options: &Options,
) -> Result<Vec<Share>, Error> {
    options.check()?;

    match options.driver {
        Driver::Packet => packet::open(interfaces, role, options),
        #[cfg(feature = "xdp")]
        Driver::Xdp => super::xdp::open(interfaces, role, options),
    }
}

/// The clock that the kernel stamps frames by.
pub(super) fn now() -> Time {
    read_clock(ClockId::Realtime)
}

pub(super) fn read_clock(clock: ClockId) -> Time {
    let time = clock_gettime(clock);
    time.tv_sec as Time * SECOND + time.tv_nsec as Time
}

#[inline]
pub(super) fn timestamp(time: Time) -> Timestamp {
    Timestamp::new((time / SECOND) as i64, (time % SECOND) as u32)
}
