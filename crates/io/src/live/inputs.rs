//! The rings of one worker, merged in time order.

use std::iter::Sum;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::sockopt::socket_error;
use wireloom_frame::{Frame, Timestamp};

use super::driver::{Next, Ring, Role, Time, now, timestamp};
use super::interface::Interface;
use super::sys::Offload;
use super::{Error, ErrorKind};

/// How long a frame may take from getting its time to showing in a ring.
const TRANSIT: Duration = Duration::from_millis(2);

/// How often an interface is asked whether it is still there. No driver reports that reliably.
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// What one worker has seen and done. Those of several workers can be summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Frames that were handed to the caller.
    pub received: u64,
    /// Frames that the kernel dropped, because the worker did not keep up.
    pub dropped: u64,
    /// Frames that a bridge sent.
    pub sent: u64,
    /// Frames that a bridge could not send: too long, say, or to a link that is full or down.
    pub unsent: u64,
}

impl Sum for Counters {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            received: a.received + b.received,
            dropped: a.dropped + b.dropped,
            sent: a.sent + b.sent,
            unsent: a.unsent + b.unsent,
        })
    }
}

pub(super) struct Input {
    ring: Box<dyn Ring>,
    /// The place of its interface among those that were named.
    interface: u32,
    has_frame: bool,
    /// No frame before this time is still to come. If there is a frame, it is that frame's time.
    horizon: Time,
}

impl Input {
    pub(super) fn new(ring: Box<dyn Ring>, interface: usize) -> Self {
        Self { ring, interface: interface as u32, has_frame: false, horizon: settled(now()) }
    }

    /// `now` must have been read before the call.
    #[inline]
    fn look(&mut self, now: Time) {
        (self.has_frame, self.horizon) = match self.ring.peek() {
            Next::Frame(time) => (true, time),
            Next::Withheld => (false, self.horizon),
            Next::Nothing => (false, settled(now)),
        };
    }
}

fn settled(now: Time) -> Time {
    now.saturating_sub(TRANSIT.as_nanos() as Time)
}

pub(super) struct Inputs {
    inputs: Vec<Input>,
    interfaces: Vec<Interface>,
    role: Role,
    received: u64,
    lost: u64,
    seen_until: Time,
    last_check: Instant,
}

impl Inputs {
    pub(super) fn new(inputs: Vec<Input>, interfaces: &[Interface], role: Role) -> Self {
        let (interfaces, last_check) = (interfaces.to_vec(), Instant::now());
        Self { inputs, interfaces, role, received: 0, lost: 0, seen_until: 0, last_check }
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.interfaces.iter().map(|interface| interface.name.as_str()).collect()
    }

    /// Waits until a frame can be delivered, or `timeout` has passed. A signal ends the wait too.
    pub(super) fn wait(&mut self, timeout: Duration) -> Result<(), Error> {
        let start = Instant::now();
        let mut waited = Duration::ZERO;

        loop {
            self.check_interfaces(start + waited)?;
            self.look();
            if self.earliest().is_some() || waited >= timeout {
                return Ok(());
            }
            if !self.sleep(timeout - waited)? {
                return Ok(());
            }
            waited = start.elapsed();
        }
    }

    pub(super) fn look(&mut self) {
        let now = now();
        self.inputs.iter_mut().filter(|input| !input.has_frame).for_each(|input| input.look(now));
    }

    /// Hands over up to `most` frames, and tells how many.
    #[inline]
    pub(super) fn deliver(
        &mut self,
        most: usize,
        mut each: impl FnMut(Frame<'_>, Offload),
    ) -> usize {
        let now = now();

        for count in 0..most {
            let Some(at) = self.earliest() else { return count };
            let input = &mut self.inputs[at];

            input.has_frame = false;
            match input.ring.take() {
                Some((mut frame, offload)) => {
                    (frame.time, frame.interface) =
                        (Some(timestamp(input.horizon)), input.interface);
                    self.received += 1;
                    each(frame, offload);
                }
                None => self.lost += 1,
            }
            input.look(now);
        }
        most
    }

    /// The input whose frame is next, unless another may yet show an earlier one.
    #[inline]
    fn earliest(&self) -> Option<usize> {
        if let [only] = &self.inputs[..] {
            return only.has_frame.then_some(0);
        }

        let ready = self.inputs.iter().enumerate().filter(|(_, input)| input.has_frame);
        let (at, first) = ready.min_by_key(|(_, input)| input.horizon)?;

        // No answer can come to a bridge before it has passed the question on, so it never waits.
        // Nor does a frame from the future, which means that the clock has been set back.
        let is_due =
            self.role == Role::Inline || first.horizon <= self.horizon() || first.horizon > now();
        is_due.then_some(at)
    }

    pub(super) fn horizon(&self) -> Time {
        self.inputs.iter().map(|input| input.horizon).min().unwrap_or(Time::MAX)
    }

    pub(super) fn seen_until(&mut self) -> Timestamp {
        self.seen_until = self.seen_until.max(self.horizon());
        timestamp(self.seen_until)
    }

    /// Sleeps until a ring without a frame gets one. It is false if a signal came.
    fn sleep(&self, timeout: Duration) -> Result<bool, Error> {
        let is_holding = self.inputs.iter().any(|input| input.has_frame);
        let timeout = timeout.min(if is_holding { TRANSIT } else { CHECK_INTERVAL });
        let timeout = Timespec { tv_sec: 0, tv_nsec: timeout.subsec_nanos() as _ };

        // Only a worker with very many rings allocates.
        let mut idle = self.inputs.iter().filter(|input| !input.has_frame);
        let Some(first) = idle.next() else { return Ok(true) };
        let mut few: [_; 8] = std::array::from_fn(|_| watch(first));
        let mut many;
        let watched = match idle.clone().count() {
            others @ ..8 => {
                few[1..].iter_mut().zip(idle).for_each(|(place, input)| *place = watch(input));
                &mut few[..=others]
            }
            _ => {
                many = Vec::from_iter(idle.chain([first]).map(watch));
                &mut many[..]
            }
        };

        match poll(watched, Some(&timeout)) {
            Ok(_) => {}
            Err(Errno::INTR) => return Ok(false),
            Err(cause) => return Err(Error::system("wait for frames", cause)),
        }
        // An interface has gone down. Reading the error clears it, and frames return with the link.
        for socket in watched.iter().filter(|it| it.revents().contains(PollFlags::ERR)) {
            let _ = socket_error(socket);
        }
        Ok(true)
    }

    fn check_interfaces(&mut self, now: Instant) -> Result<(), Error> {
        if now.saturating_duration_since(self.last_check) < CHECK_INTERVAL {
            return Ok(());
        }
        self.last_check = now;

        match self.interfaces.iter().find(|interface| interface.is_gone()) {
            Some(gone) => Err(Error::new(ErrorKind::Gone, format!("the interface {gone} is gone"))),
            None => Ok(()),
        }
    }

    pub(super) fn counters(&mut self) -> Counters {
        let dropped: u64 = self.inputs.iter_mut().map(|input| input.ring.dropped()).sum();

        Counters { received: self.received, dropped: dropped + self.lost, ..Counters::default() }
    }
}

fn watch(input: &Input) -> PollFd<'_> {
    PollFd::from_borrowed_fd(input.ring.as_fd(), PollFlags::IN)
}
