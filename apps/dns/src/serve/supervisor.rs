//! Starting the workers, and giving them new zones.

use std::mem;
use std::net::{TcpListener, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use wireloom_cli::{Failure, counted, journal};
use wireloom_dns_core::Authority;

use super::config::{self, Arguments, Config, Fixed};
use super::metrics::{Metrics, Served};
use super::sockets::Sockets;
use super::worker::Worker;
use super::zones::{self, Report, State, Zones};
use super::{privileges, spawn, sys, tcp, udp};

/// Descriptors that connections may not have: for the log, signals, clients of the metrics, and so
/// on. Each thread that loads zones is left a few more.
const RESERVED_DESCRIPTORS: usize = 32;

pub(super) struct Supervisor {
    arguments: Arguments,
    fixed: Fixed,
    zones: Zones,
    /// Held so that no worker is the last to let go of it, and has to free it.
    authority: Arc<Authority>,
    metrics: Arc<Metrics>,
}

/// Does all that a start does, except to bind sockets and to serve.
pub(super) fn check(arguments: &Arguments) -> Result<(), Failure> {
    let mut config = Config::read(arguments).map_err(Failure::Input)?;
    if rustix::process::geteuid().is_root() {
        config = privileges::drop_for(config, arguments).map_err(Failure::Input)?;
    }

    let zones = load_all(&config, Report::Full).map_err(Failure::Input)?;
    wireloom_cli::print(format!("ok: {}\n", zones.summary()).as_bytes())
}

impl Supervisor {
    pub(super) fn start(
        arguments: Arguments,
        config: Config,
        sockets: Sockets,
    ) -> Result<(Self, tcp::Handle), String> {
        let started_at = Instant::now();
        let zones = load_all(&config, Report::Short)?;
        let authority = authority(&config, &zones);

        let Sockets { addresses, udp, tcp, metrics: endpoint, spare_descriptors } = sockets;
        let metrics = Arc::new(Metrics {
            workers: (0..=udp.len()).map(|_| Worker::new(&authority)).collect(),
            sockets: udp.into_iter().map(Arc::<[UdpSocket]>::from).collect(),
            tallies: Arc::default(),
            served: Mutex::new(Arc::new(served(&zones))),
        });

        let limits = within_descriptors(config.fixed.tcp, spare_descriptors);
        let tcp = start_workers(&metrics, tcp, limits)?;
        addresses.iter().for_each(|address| journal::info(format_args!("listening on {address}")));
        if let Some(endpoint) = endpoint {
            start_endpoint(&metrics, endpoint)?;
        }

        let threads = counted(config.fixed.threads as u64, "UDP worker");
        let (summary, time) = (zones.summary(), started_at.elapsed());
        journal::info(format_args!("serving {summary} on {threads}, loaded in {time:.1?}"));

        drop(config.sources);
        sys::release_memory();
        Ok((Self { arguments, fixed: config.fixed, zones, authority, metrics }, tcp))
    }

    pub(super) fn reload(&mut self) {
        let started_at = Instant::now();
        let outcome = self.replace_zones();
        sys::release_memory();

        let [read, broken] = [State::Read, State::Broken].map(|state| self.zones.count(state));
        self.metrics.tallies.reloads.add(1);
        self.metrics.tallies.reload_failures.add((outcome.is_err() || broken > 0).into());

        match outcome {
            Ok(()) => journal::info(format_args!(
                "reloaded in {:.1?}: {read} read, {broken} broken; now {}",
                started_at.elapsed(),
                self.zones.summary()
            )),
            Err(fault) => journal::error(format_args!("not reloaded: {fault}")),
        }
    }

    fn replace_zones(&mut self) -> Result<(), String> {
        let config = Config::read_for_reload(&self.arguments)?;
        config.log_warnings();
        let mut zones = self.zones.reload(&config.sources);
        zones.log_messages(Report::Short);

        let old = mem::replace(&mut self.authority, authority(&config, &zones));
        for worker in &self.metrics.workers {
            worker.responder().switch_to(Arc::clone(&self.authority));
        }
        drop(old);

        for key in self.fixed.differences(&config.fixed) {
            journal::warning(format_args!("the change to `{key}` needs a restart"));
        }
        zones.log_changes_since(&self.zones);
        self.metrics.publish(served(&zones));
        self.zones = zones;
        Ok(())
    }
}

/// Loads the zones for the first time, when there is nothing to fall back on.
fn load_all(config: &Config, report: Report) -> Result<Zones, String> {
    config.log_warnings();
    let mut zones = Zones::load(&config.sources);
    zones.log_messages(report);

    if let broken @ 1.. = zones.count(State::Broken) {
        return Err(format!("{} did not load", counted(broken as u64, "zone")));
    }
    if config.sources.is_empty() {
        journal::warning("no file in the folders has the suffix of a zone, such as .zone");
    }
    zones.check_origins()?;
    Ok(zones)
}

fn authority(config: &Config, zones: &Zones) -> Arc<Authority> {
    let mut settings = config.settings.clone();

    for (source, entry) in config.sources.iter().zip(zones.iter()) {
        if let Some(zone) = &entry.zone {
            let rules = source.grants.iter().map(|grant| grant.rule().for_zone(zone.origin()));
            settings.transfers.extend(rules);
        }
    }
    Authority::new(zones.served().cloned().collect(), settings)
}

fn served(zones: &Zones) -> Served {
    Served {
        serials: zones.served().map(|zone| (zones::origin(zone), zone.serial())).collect(),
        records: zones.records(),
        broken: zones.count(State::Broken),
        since: SystemTime::now(),
    }
}

/// Keeps clients from taking the descriptors that a reload needs.
fn within_descriptors(limits: tcp::Limits, spare: usize) -> tcp::Limits {
    let room = spare.saturating_sub(RESERVED_DESCRIPTORS + 2 * config::cores()).max(1);

    if room < limits.connections {
        let connections = counted(room as u64, "TCP connection");
        journal::warning(format_args!("the limit on open files allows only {connections}"));
    }
    tcp::Limits { connections: limits.connections.min(room), ..limits }
}

/// There is a worker for each group of UDP sockets, and a last one for TCP.
fn start_workers(
    metrics: &Metrics,
    listeners: Vec<TcpListener>,
    limits: tcp::Limits,
) -> Result<tcp::Handle, String> {
    for (sockets, worker) in metrics.sockets.iter().cloned().zip(metrics.workers.iter().cloned()) {
        let tallies = Arc::clone(&metrics.tallies);
        spawn("udp", move || udp::serve(&sockets, &worker, &tallies))?;
    }

    let worker = Arc::clone(&metrics.workers[metrics.sockets.len()]);
    tcp::start(listeners, limits, worker, Arc::clone(&metrics.tallies))
}

fn start_endpoint(metrics: &Arc<Metrics>, listener: TcpListener) -> Result<(), String> {
    let address =
        listener.local_addr().map_err(|error| format!("cannot serve metrics: {error}"))?;
    let metrics = Arc::clone(metrics);

    spawn("metrics", move || wireloom_cli::metrics::serve(&listener, || metrics.page()))?;
    journal::info(format_args!("metrics at http://{address}/metrics"));
    Ok(())
}
