//! What the server counts, and the page that shows it.

use std::net::UdpSocket;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use wireloom_cli::metrics::Page;
use wireloom_dns_core::{Counters, NameBuf};

use super::sys;
use super::worker::Worker;

/// A number that any thread may change. None is touched for a query that goes well.
#[derive(Default)]
pub(super) struct Tally(AtomicU64);

impl Tally {
    pub(super) fn add(&self, count: u64) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }

    pub(super) fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// What the responders do not count themselves. `Metrics::page` says what each means.
#[derive(Default)]
pub(super) struct Tallies {
    pub(super) udp_send_errors: Tally,
    pub(super) tcp_accepted: Tally,
    pub(super) tcp_accept_errors: Tally,
    pub(super) tcp_open: Tally,
    pub(super) tcp_timeouts: Tally,
    pub(super) tcp_evictions: Tally,
    pub(super) transfers_completed: Tally,
    pub(super) transfers_abandoned: Tally,
    pub(super) reloads: Tally,
    pub(super) reload_failures: Tally,
}

/// The outcome of the latest load.
pub(super) struct Served {
    pub(super) serials: Vec<(NameBuf, u32)>,
    pub(super) records: usize,
    pub(super) broken: usize,
    pub(super) since: SystemTime,
}

/// All that the page is made from.
pub(super) struct Metrics {
    pub(super) workers: Vec<Arc<Worker>>,
    pub(super) sockets: Vec<Arc<[UdpSocket]>>,
    pub(super) tallies: Arc<Tallies>,
    pub(super) served: Mutex<Arc<Served>>,
}

impl Metrics {
    pub(super) fn publish(&self, served: Served) {
        *self.served.lock().expect("nothing panics under this lock") = Arc::new(served);
    }

    pub(super) fn page(&self) -> Page {
        let mut page = Page::new("wireloom_dns");

        let mut counters = Counters::default();
        self.workers.iter().for_each(|worker| counters += worker.responder().counters());
        for counter in counters.iter() {
            page.counter(counter.name, counter.help).sample(counter.label, counter.value);
        }

        let sockets = self.sockets.iter().flat_map(|sockets| sockets.iter());
        page.counter(
            "udp_kernel_drops",
            "Datagrams that the kernel dropped before they were read.",
        )
        .sample(None, sockets.flat_map(sys::drops).map(u64::from).sum());

        self.tallies.show(&mut page);
        let served = Arc::clone(&self.served.lock().expect("nothing panics under this lock"));
        served.show(&mut page);
        page
    }
}

impl Tallies {
    fn show(&self, page: &mut Page) {
        let mut show =
            |name, help, tally: &Tally| _ = page.counter(name, help).sample(None, tally.get());

        show("udp_send_errors", "Replies that the kernel would not send.", &self.udp_send_errors);
        show("tcp_accepted", "Connections accepted.", &self.tcp_accepted);
        show("tcp_accept_errors", "Failures to accept a connection.", &self.tcp_accept_errors);
        show("tcp_timeouts", "Connections closed as idle or slow.", &self.tcp_timeouts);
        show("tcp_evictions", "Connections closed to make room.", &self.tcp_evictions);
        show("transfers_completed", "Zones sent in full.", &self.transfers_completed);
        show("transfers_abandoned", "Zones sent in part.", &self.transfers_abandoned);
        show("reloads", "Reloads, whatever their outcome.", &self.reloads);
        show("reload_failures", "Reloads that met a broken file.", &self.reload_failures);

        page.gauge("tcp_connections", "Connections open.").sample(None, self.tcp_open.get());
    }
}

impl Served {
    fn show(&self, page: &mut Page) {
        let since = self.since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();

        page.gauge("zones", "Zones served.").sample(None, self.serials.len() as u64);
        page.gauge("records", "Records served.").sample(None, self.records as u64);
        page.gauge("broken_zones", "Zone files that failed to load.")
            .sample(None, self.broken as u64);
        page.gauge("load_timestamp_seconds", "When zones were last loaded.")
            .sample(None, since.as_secs());

        page.gauge("zone_serial", "The serial of each zone.");
        for (origin, serial) in &self.serials {
            page.sample(Some(("zone", &origin.to_string())), (*serial).into());
        }
    }
}
