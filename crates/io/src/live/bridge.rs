//! Standing between two interfaces.

use std::fmt;
use std::time::Duration;

use wireloom_frame::{Frame, Timestamp, fragments};
use wireloom_protocols::ethernet::Ethernet;
use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::variants::Ethertype;

use super::driver::{self, Role, Sender, Sends, Share};
use super::inputs::Inputs;
use super::sys::Offload;
use super::{Counters, Error, Options, checksum, interface};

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

/// Internal: where a frame whose fate is decided later is to go, and with which offloads.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Deferred {
    arrived_on: u32,
    offload: Offload,
}

struct Exits {
    senders: Vec<Box<dyn Sender>>,
    sends: Sends,
    /// The MTU of interface 0, if the kernel joins the fragments that arrive on the other.
    joined_limit: Option<usize>,
}

impl Bridge {
    /// Starts to receive, and gives one `Bridge` for each of [`Options::workers`].
    pub fn open(interfaces: [impl AsRef<str>; 2], options: &Options) -> Result<Vec<Self>, Error> {
        let interfaces = interface::find_all(&interfaces)?;
        interfaces.iter().try_for_each(|interface| interface.require_ethernet("a bridge"))?;

        let joins = options.translation.is_some() && options.workers > 1;
        let joined_limit = joins.then_some(interfaces[0].mtu);

        let bridge = |share: Share| Self {
            inputs: Inputs::new(share.inputs, &interfaces, Role::Inline),
            exits: Exits { senders: share.senders, sends: Sends::default(), joined_limit },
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

    /// Internal: queues `bytes` as [`Output::replace`] would have, until [`Bridge::flush`].
    #[doc(hidden)]
    #[inline]
    pub fn resume(&mut self, deferred: Deferred, bytes: &[u8]) {
        self.exits.push(deferred.arrived_on, bytes, deferred.offload);
    }

    /// Internal: sends what is queued.
    #[doc(hidden)]
    pub fn flush(&mut self) {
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

    /// Internal: leaves the frame to [`Bridge::resume`], for a caller that judges whole batches.
    #[doc(hidden)]
    #[inline]
    pub fn defer(&self) -> Deferred {
        Deferred { arrived_on: self.frame.interface, offload: self.offload }
    }

    /// Internal: as [`Bridge::resume`], for a frame that was deferred earlier in this batch.
    #[doc(hidden)]
    #[inline]
    pub fn resume(&mut self, deferred: Deferred, bytes: &[u8]) {
        self.exits.push(deferred.arrived_on, bytes, deferred.offload);
    }

    /// Sends a further frame as if it had arrived on its `interface`, so out of the other one.
    ///
    /// It must fit the MTU, or it is counted as unsent. Its checksum may be pending only in TCP or UDP
    /// directly over IP.
    pub fn inject(&mut self, frame: Frame<'_>) {
        self.exits.inject(frame);
    }
}

impl Exits {
    #[inline]
    fn push(&mut self, arrived_on: u32, bytes: &[u8], offload: Offload) {
        if let Some(mtu) = self.joined_limit
            && arrived_on == 1
            && bytes.len() > mtu
            && offload.segmentation == 0
            && self.push_in_fragments(bytes, mtu).is_some()
        {
            return;
        }
        self.senders[usize::from(arrived_on == 0)].push(bytes, offload, &mut self.sends);
    }

    /// Sends a datagram that is too long for interface 0, if it may be cut.
    #[cold]
    fn push_in_fragments(&mut self, bytes: &[u8], mtu: usize) -> Option<()> {
        let ethernet =
            Ethernet::parse(bytes).ok().filter(|it| it.ethertype() == Ethertype::IPV4)?;
        let ip = Ipv4::parse(ethernet.data()).ok()?;
        if ip.dont_fragment() || ip.as_bytes().len() <= mtu {
            return None;
        }

        let head = &bytes[..ethernet.data_place().bytes().start];
        let send = |part: &[u8]| {
            self.senders[0].push(&[head, part].concat(), Offload::default(), &mut self.sends)
        };
        fragments::split(ip.as_bytes(), mtu, ip.id().into(), send).ok()
    }

    fn inject(&mut self, frame: Frame<'_>) {
        let offload = match frame.checksum_pending {
            true => checksum::pending(frame.bytes),
            false => Some(Offload::default()),
        };

        match offload.filter(|_| frame.interface <= 1 && frame.link_type == driver::ETHERNET) {
            Some(offload) => self.push(frame.interface, frame.bytes, offload),
            None => self.sends.failed += 1,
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
