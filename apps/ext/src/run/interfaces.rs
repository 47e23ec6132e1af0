//! Running on live links: listening, or forwarding between two.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use wireloom_cli::config::Size;
use wireloom_cli::{Failure, counted, journal, printable};
use wireloom_frame::Frame;
use wireloom_io::live::{self, Bridge, Capture, Counters, Driver, ErrorKind, Options};

use super::batch::Batch;
use super::stage::Stage;
use super::{Args, Host};
use crate::serving::lock;

/// The longest that the thread goes without looking whether it is to stop.
const TICK: Duration = Duration::from_millis(50);

pub(super) struct Interfaces {
    names: Vec<String>,
    role: Role,
}

enum Role {
    Listening(Capture),
    Forwarding(Bridge),
}

impl Interfaces {
    pub(super) fn open(args: &Args) -> Result<Self, Failure> {
        let mut options = Options::default();
        options.promiscuous = !args.no_promiscuous;
        options.buffer_bytes = args.ring_size.map(|Size(bytes)| bytes);
        options.driver = if args.xdp { Driver::Xdp } else { Driver::Packet };

        let role = match &args.inline[..] {
            [one, other] => {
                Role::Forwarding(Bridge::open([one, other], &options).map_err(failure)?.remove(0))
            }
            _ => Role::Listening(
                Capture::open(&args.interface, &options).map_err(failure)?.remove(0),
            ),
        };
        Ok(Self { names: args.inline.iter().chain(&args.interface).map(printable).collect(), role })
    }

    /// Takes frames through the host's stage until it is stopped, or an interface goes.
    pub(super) fn receive(self, host: &Host, stop: &AtomicBool) -> Result<(), Failure> {
        let outcome = match self.role {
            Role::Listening(capture) => listen(capture, host, stop),
            Role::Forwarding(bridge) => forward(bridge, host, stop),
        };

        let Counters { dropped, unsent, .. } = lock(&host.link).unwrap_or_default();
        if dropped > 0 {
            let frames = counted(dropped, "frame");
            journal::warning(format_args!("the kernel dropped {frames}; try a larger --ring-size"));
        }
        if unsent > 0 {
            journal::warning(format_args!("{} could not be sent", counted(unsent, "frame")));
        }
        outcome.map_err(failure)
    }
}

impl fmt::Display for Interfaces {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.role {
            Role::Listening(_) => write!(formatter, "listening on {}", self.names.join(", ")),
            Role::Forwarding(_) => {
                write!(formatter, "forwarding between {}", self.names.join(" and "))
            }
        }
    }
}

fn listen(mut capture: Capture, host: &Host, stop: &AtomicBool) -> Result<(), live::Error> {
    let (mut batch, mut counted_at) = (Batch::default(), Instant::now());
    let observe = |frames: &[Frame<'_>]| host.stage.process(frames, |_, _| {});

    while !stop.load(Relaxed) {
        capture.receive(TICK, |frame| batch.push_or_drain(frame, observe))?;
        batch.drain(observe);
        publish(host, &mut counted_at, || capture.counters());
    }

    *lock(&host.link) = Some(capture.finish(|frame| batch.push_or_drain(frame, observe)));
    batch.drain(observe);
    Ok(())
}

fn forward(mut bridge: Bridge, host: &Host, stop: &AtomicBool) -> Result<(), live::Error> {
    let (mut batch, mut exits, mut counted_at) = (Batch::default(), Vec::new(), Instant::now());

    while !stop.load(Relaxed) {
        forward_batch(&mut bridge, &host.stage, &mut batch, &mut exits)?;
        publish(host, &mut counted_at, || bridge.counters());
    }

    *lock(&host.link) = Some(bridge.counters());
    Ok(())
}

fn forward_batch(
    bridge: &mut Bridge,
    stage: &Stage,
    batch: &mut Batch,
    exits: &mut Vec<live::Deferred>,
) -> Result<(), live::Error> {
    exits.clear();
    bridge.receive(TICK, |frame, output| {
        exits.push(output.defer());
        batch.push_or_drain(frame, |frames| {
            stage.process(frames, |at, frame| output.resume(exits[at], frame.bytes));
            exits.clear();
        });
    })?;

    batch.drain(|frames| stage.process(frames, |at, frame| bridge.resume(exits[at], frame.bytes)));
    bridge.flush();
    Ok(())
}

/// Brings the metrics up to date now and then, since counting takes system calls.
fn publish(host: &Host, counted_at: &mut Instant, count: impl FnOnce() -> Counters) {
    if counted_at.elapsed() >= TICK {
        *counted_at = Instant::now();
        *lock(&host.link) = Some(count());
    }
}

fn failure(error: live::Error) -> Failure {
    match error.kind() {
        ErrorKind::Usage => Failure::Usage(error.to_string()),
        _ => Failure::Input(error.to_string()),
    }
}
