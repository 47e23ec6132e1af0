//! One sample of each kind.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use wireloom_protocols::dns::Dns;
use wireloom_protocols::variants::DnsType;
use xtask::daemon::Daemon;
use xtask::process::output;

use super::stage::{Contender, Running, Stage};
use super::workload::Workload;
use crate::Result;

const MICROSECONDS: f64 = 1e6;
const MEBIBYTE: f64 = (1 << 20) as f64;

pub const COST: [&str; 5] = ["User µs", "System µs", "All µs", "Thousands/s", "Busy %"];
pub const LATENCY: [&str; 3] = ["Median µs", "99% µs", "Lost"];
pub const LOAD: [&str; 3] = ["Seconds", "MiB", "Peak MiB"];

/// The longest that a server may take to give its first answer.
const LOAD_LIMIT: Duration = Duration::from_secs(120);

/// What the samples of one round share.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub stage: &'a Stage,
    pub workload: &'a Workload,
    /// See [`Workload::questions`].
    pub series: u32,
    pub time: Duration,
}

impl Round<'_> {
    /// [`COST`] under the batching client.
    pub fn batched(self, server: &Running) -> Result<[f64; 5]> {
        let (client, questions) =
            (self.stage.client(server)?, self.workload.questions(self.series));

        cost(&server.daemon, || {
            let start = Instant::now();
            let replies = client.saturate(questions, self.time)?;
            Ok((replies as f64, start.elapsed().as_secs_f64()))
        })
    }

    /// [`COST`] under dnsperf, which reads `queries` no more than once.
    pub fn dnsperf(self, server: &Running, queries: &Path) -> Result<[f64; 5]> {
        let (ip, port, time) =
            (server.address.ip(), server.address.port(), self.time.as_secs_f64());
        let mut dnsperf = self.stage.host.command(&format!("dnsperf -s {ip} -p {port} -l {time}"));
        dnsperf.args(["-n", "1", "-d"]).arg(queries);

        cost(&server.daemon, || {
            let report = output(&mut dnsperf)?;
            let figure = |label| {
                let word = report.split_once(label).and_then(|it| it.1.split_whitespace().next());
                word.and_then(|it| it.parse().ok()).ok_or(format!("dnsperf printed no {label:?}"))
            };
            Ok((figure("Queries completed:")?, figure("Run time (s):")?))
        })
    }

    /// [`LATENCY`] at `rate` queries a second.
    pub fn paced(self, server: &Running, rate: f64) -> Result<[f64; 3]> {
        let questions = self.workload.questions(self.series);
        let delays = self.stage.client(server)?.pace(questions, rate, self.time)?;

        let percentile = |percent| delays[delays.len() * percent / 100] * MICROSECONDS;
        let lost = delays.iter().filter(|delay| delay.is_infinite()).count();
        Ok([percentile(50), percentile(99), lost as f64])
    }

    /// [`LOAD`] of a new process. Memory is taken after it has been busy, with a cache in use.
    pub fn load(self, contender: Contender) -> Result<[f64; 3]> {
        let mut server = self.stage.launch(contender, self.workload)?;
        let (mut client, origin) = (self.stage.client(&server)?, &self.workload.zones[0].origin);

        let is_right = |reply: &[u8]| {
            Dns::parse(reply).is_ok_and(|it| it.authoritative() && it.answers().count() == 1)
        };
        while !client.ask(origin, DnsType::MX, Duration::from_millis(100))?.is_some_and(is_right) {
            server.daemon.ensure_running()?;
            if server.daemon.age() > LOAD_LIMIT {
                return Err("there is still no answer".into());
            }
            thread::sleep(Duration::from_millis(5));
        }
        let seconds = server.daemon.age().as_secs_f64();

        self.batched(&server)?;
        let memory = server.daemon.memory()?;
        Ok([seconds, memory.now as f64 / MEBIBYTE, memory.peak as f64 / MEBIBYTE])
    }
}

/// `run` returns how many replies it got, and in how many seconds.
fn cost(server: &Daemon, run: impl FnOnce() -> Result<(f64, f64)>) -> Result<[f64; 5]> {
    let before = server.cpu_time()?;
    let (replies, seconds) = run()?;
    let after = server.cpu_time()?;

    let user = (after.user - before.user).as_secs_f64();
    let system = (after.system - before.system).as_secs_f64();
    let each = |time| time / replies * MICROSECONDS;
    let (thousands, busy) = (replies / seconds / 1000.0, (user + system) / seconds * 100.0);

    Ok([each(user), each(system), each(user + system), thousands, busy])
}
