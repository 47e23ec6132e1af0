//! The applications in a forwarder on veth.

use std::time::Duration;

use wireloom_frame::Frame;
use wireloom_io::live::{Bridge, Deferred};
use wireloom_sandbox::Extension;

use super::applications::{self, check_running, leaving};
use super::batch::Batch;
use super::links::{Forwarder, Links, pass_all};
use super::sys::Native;
use super::timing::{Samples, heading, judge, row};
use super::{Result, Workshop, traffic};

const ROUNDS: usize = 301;
const MOST_PERCENT: f64 = 5.0;

pub(super) fn compare(workshop: &Workshop) -> Result {
    let mut links = Links::new()?;
    let columns = ["Bare Kpps", "Native Kpps", "Sandbox Kpps", "Loss %", "Of bare %"];
    heading("Forwarding on veth. The loss is against native", &columns);

    for application in applications::ALL {
        let (packets, recipe) = (application.traffic.packets(), application.recipe()?);
        let frames = &traffic::frames(&packets);
        let mut native = workshop.native(&recipe, &[])?;
        let mut batcher = Batcher::new(workshop.sandboxed(&recipe)?);

        let mut forwarders: [Forwarder<'_>; 3] =
            [&mut pass_all, &mut |bridge| forward_natively(&mut native, bridge), &mut |bridge| {
                batcher.forward(bridge)
            }];

        let mut arrivals = [const { Vec::new() }; 3];
        for (forwarder, arrived) in forwarders.iter_mut().zip(&mut arrivals) {
            links.lap(frames, forwarder, |bytes| arrived.push(bytes.to_vec()))?;
        }
        if arrivals[0] != packets || arrivals[1] != arrivals[2] {
            return Err(format!("{application}: the forwarders sent different frames").into());
        }

        let mut rates: [Samples; 3] = Default::default();
        for _ in 0..ROUNDS {
            for (forwarder, Samples(rates)) in forwarders.iter_mut().zip(&mut rates) {
                rates.push(1e6 / links.lap(frames, forwarder, |_| {})?.forwarding);
            }
        }
        check_running(&batcher.extension)?;

        let [bare, native, ours] = &rates;
        let [loss, of_bare] = [native, bare].map(|rival| 100.0 * (1.0 - ours.times(rival)));
        let figures = [bare.median(), native.median(), ours.median(), loss, of_bare];
        row(&application.to_string(), &figures, &judge(loss, MOST_PERCENT, "%"));
    }
    Ok(())
}

/// Native code is cheap to call, and so gets each frame where it lies.
fn forward_natively(native: &mut Native, bridge: &mut Bridge) -> Result<usize> {
    let mut count = 0;

    bridge.receive(Duration::ZERO, |frame, output| {
        if let Some(bytes) = leaving(frame, native.process(frame)) {
            output.replace(bytes);
        }
        count += 1;
    })?;
    Ok(count)
}

/// Gathers frames for the sandbox with the code of `wireloom-ext run`.
struct Batcher {
    extension: Extension,
    batch: Batch,
    exits: Vec<Deferred>,
}

impl Batcher {
    fn new(extension: Extension) -> Self {
        Self { extension, batch: Batch::default(), exits: Vec::new() }
    }

    fn forward(&mut self, bridge: &mut Bridge) -> Result<usize> {
        let (Self { extension, batch, exits }, mut count) = (self, 0);
        exits.clear();

        bridge.receive(Duration::ZERO, |frame, output| {
            count += 1;
            exits.push(output.defer());
            batch.push_or_drain(frame, |frames| {
                judge_all(extension, frames, |at, bytes| output.resume(exits[at], bytes));
                exits.clear();
            });
        })?;

        batch.drain(|frames| {
            judge_all(extension, frames, |at, bytes| bridge.resume(exits[at], bytes))
        });
        bridge.flush();
        Ok(count)
    }
}

fn judge_all(extension: &mut Extension, frames: &[Frame<'_>], mut send: impl FnMut(usize, &[u8])) {
    extension.process(frames, |index, outcome| {
        if let Some(bytes) = leaving(frames[index], outcome) {
            send(index, bytes);
        }
    });
}
