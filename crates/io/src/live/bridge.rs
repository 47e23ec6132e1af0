//! Standing between two interfaces.

use std::fmt;
use std::time::Duration;

use wireloom_frame::{Frame, Timestamp};

use super::driver::{self, Role, Sender, Sends, Share};
use super::inputs::Inputs;
use super::sys::Offload;
use super::{Counters, Error, Options, interface};

/// The most frames that are received before any is sent.
const BATCH: usize = 64;

/// How soon a link that was too busy to take our frames is tried again.
const RETRY: Duration = Duration::from_micros(100);

/// One worker's share of the frames that arrive on two Ethernet interfaces, numbered 0 and 1.
///
/// Nothing crosses unless the caller says so, and nothing once the bridge is dropped.
pub struct Bridge {
    inputs: Inputs,
    exits: Exits,
}

/// What becomes of one frame. Unless it is passed or replaced, it is dropped.
///
/// Frames leave each side in the order of the calls.
pub struct Output<'a> {
    exits: &'a mut Exits,
    frame: Frame<'a>,
    offload: Offload,
}

struct Exits {
    senders: Vec<Box<dyn Sender>>,
    sends: Sends,
}

impl Bridge {
    /// Starts to receive, and gives one `Bridge` for each of [`Options::workers`].
    pub fn open(interfaces: [impl AsRef<str>; 2], options: &Options) -> Result<Vec<Self>, Error> {
        let interfaces = interface::find_all(&interfaces)?;
        interfaces.iter().try_for_each(|interface| interface.require_ethernet("a bridge"))?;

        let bridge = |share: Share| Self {
            inputs: Inputs::new(share.inputs, &interfaces, Role::Inline),
            exits: Exits { senders: share.senders, sends: Sends::default() },
        };
        Ok(driver::open(&interfaces, Role::Inline, options)?.into_iter().map(bridge).collect())
    }

    /// Waits up to `timeout` for frames, calls `each` on one batch of them, and sends the outcome.
    ///
    /// It returns what [`Capture::receive`](super::Capture::receive) does.
    pub fn receive(
        &mut self,
        timeout: Duration,
        mut each: impl FnMut(Frame<'_>, &mut Output<'_>),
    ) -> Result<Timestamp, Error> {
        let exits = &mut self.exits;

        self.inputs.wait(if exits.is_behind() { timeout.min(RETRY) } else { timeout })?;
        self.inputs
            .deliver(BATCH, |frame, offload| each(frame, &mut Output { exits, frame, offload }));
        exits.flush();

        Ok(self.inputs.seen_until())
    }

    /// Sends `frames` at once, each as [`Output::inject`] does. It is for timers.
    pub fn inject<'a>(&mut self, frames: impl IntoIterator<Item = Frame<'a>>) {
        frames.into_iter().for_each(|frame| self.exits.inject(frame));
        self.exits.flush();
    }

    /// The totals of this worker so far. It takes a system call for each ring.
    pub fn counters(&mut self) -> Counters {
        let Sends { done, failed } = self.exits.sends;
        Counters { sent: done, unsent: failed, ..self.inputs.counters() }
    }
}

impl Output<'_> {
    /// Sends the frame out of the other side.
    #[inline]
    pub fn pass(&mut self) {
        self.exits.push(self.frame.interface, self.frame.bytes, self.offload);
    }

    /// Sends `bytes` out of the other side, with the offloads of the frame.
    ///
    /// If the frame's checksum is pending, `bytes` must have their headers in the same places and
    /// the sum of the pseudo-header in the checksum field. If it was to be segmented, they will be.
    #[inline]
    pub fn replace(&mut self, bytes: &[u8]) {
        self.exits.push(self.frame.interface, bytes, self.offload);
    }

    /// Sends a further frame as if it had arrived on its `interface`, so out of the other one.
    ///
    /// It must fit the MTU and have its checksums, or it is counted as unsent.
    pub fn inject(&mut self, frame: Frame<'_>) {
        self.exits.inject(frame);
    }
}

impl Exits {
    #[inline]
    fn push(&mut self, arrived_on: u32, bytes: &[u8], offload: Offload) {
        self.senders[usize::from(arrived_on == 0)].push(bytes, offload, &mut self.sends);
    }

    fn inject(&mut self, frame: Frame<'_>) {
        if frame.interface > 1 || frame.checksum_pending || frame.link_type != driver::ETHERNET {
            self.sends.failed += 1;
        } else {
            self.push(frame.interface, frame.bytes, Offload::default());
        }
    }

    fn flush(&mut self) {
        self.senders.iter_mut().for_each(|sender| sender.flush(&mut self.sends));
    }

    fn is_behind(&self) -> bool {
        self.senders.iter().any(|sender| sender.is_behind())
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bridge").field("interfaces", &self.inputs.names()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("frame", &self.frame).finish_non_exhaustive()
    }
}
