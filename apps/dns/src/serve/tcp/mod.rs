//! Answering over TCP: one thread, on which the connections take turns.

mod connection;
mod refusals;
mod table;

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token, Waker};
use rustix::io::Errno;

use super::metrics::Tallies;
use super::worker::Worker;
use connection::{Connection, Next};
use refusals::Refusals;
use table::Table;

/// How often deadlines are checked, and a failed `accept` is tried again.
const TICK: Duration = Duration::from_millis(100);
/// How long replies and transfers may take to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(3);
/// The most connections taken from a listener in a round.
const ACCEPTS: usize = 16;

const STOP: Token = Token(0);
const LISTENERS: Token = Token(1);

/// What clients can make the server hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Limits {
    pub(super) connections: usize,
    pub(super) per_client: usize,
    /// The time from a reply to the end of the next query.
    pub(super) idle: Duration,
    /// The time from the start of a query to its end, and for a buffer of output to be taken.
    pub(super) io: Duration,
}

/// The running thread.
pub(super) struct Handle {
    waker: Waker,
    thread: JoinHandle<()>,
}

impl Handle {
    /// Stops accepting, and waits a moment for what is being sent.
    pub(super) fn finish(self) {
        if self.waker.wake().is_ok() {
            let _ = self.thread.join();
        }
    }
}

/// What a connection works with during its turn.
struct Desk {
    worker: Arc<Worker>,
    tallies: Arc<Tallies>,
    refusals: Refusals,
    /// Room for the longest message.
    scratch: Vec<u8>,
}

struct Server {
    poll: Poll,
    listeners: Vec<TcpListener>,
    /// When to call `accept` next. The kernel tells of waiting connections only once.
    accept_at: Option<Instant>,
    table: Table,
    last_token: Token,
    /// The connections that have work to do.
    queue: VecDeque<Token>,
    limits: Limits,
    desk: Desk,
}

pub(super) fn start(
    listeners: Vec<std::net::TcpListener>,
    limits: Limits,
    worker: Arc<Worker>,
    tallies: Arc<Tallies>,
) -> Result<Handle, String> {
    let desk =
        Desk { worker, tallies, refusals: Refusals::default(), scratch: vec![0; u16::MAX.into()] };
    let (server, waker) = Server::new(listeners, limits, desk)
        .map_err(|error| format!("cannot wait for connections: {error}"))?;

    Ok(Handle { waker, thread: super::spawn("tcp", || server.run())? })
}

impl Server {
    fn new(
        listeners: Vec<std::net::TcpListener>,
        limits: Limits,
        desk: Desk,
    ) -> io::Result<(Self, Waker)> {
        let poll = Poll::new()?;
        let waker = Waker::new(poll.registry(), STOP)?;

        let mut listeners: Vec<_> = listeners.into_iter().map(TcpListener::from_std).collect();
        for listener in &mut listeners {
            poll.registry().register(listener, LISTENERS, Interest::READABLE)?;
        }

        let (table, queue, last_token) = (Table::default(), VecDeque::new(), LISTENERS);
        Ok((
            Self { poll, listeners, accept_at: None, table, last_token, queue, limits, desk },
            waker,
        ))
    }

    fn run(mut self) {
        let mut events = Events::with_capacity(1024);
        let (mut sweep_at, mut stop_at) = (Instant::now(), None);

        loop {
            // It fails only for a signal, and then has no events.
            let _ = self.poll.poll(&mut events, self.patience());
            let now = Instant::now();

            for event in &events {
                match event.token() {
                    STOP => stop_at = Some(now + GRACE),
                    LISTENERS => self.accept_at = Some(now),
                    token => self.enqueue(token, Some(event)),
                }
            }
            if self.accept_at.is_some_and(|accept_at| accept_at <= now) {
                self.accept(now);
            }
            self.give_turns(now);

            if now >= sweep_at {
                self.close_overdue(now);
                sweep_at = now + TICK;
            }
            if let Some(stop_at) = stop_at {
                self.listeners.clear();
                if now >= stop_at || !self.table.iter().any(|(_, it)| it.is_busy()) {
                    return self.close_all();
                }
            }
        }
    }

    /// How long to wait for events. A server without connections sleeps.
    fn patience(&self) -> Option<Duration> {
        if !self.queue.is_empty() {
            return Some(Duration::ZERO);
        }
        let until_accept = self.accept_at.map(|at| at.saturating_duration_since(Instant::now()));
        until_accept.or((self.table.len() > 0).then_some(TICK))
    }

    fn accept(&mut self, now: Instant) {
        let waits = (0..self.listeners.len()).filter_map(|index| self.accept_from(index, now));
        self.accept_at = waits.min().map(|wait| now + wait);
    }

    /// Tells how soon to come back, unless the listener has been emptied.
    fn accept_from(&mut self, index: usize, now: Instant) -> Option<Duration> {
        for _ in 0..ACCEPTS {
            match self.listeners[index].accept() {
                Ok((stream, peer)) => self.admit(stream, peer, now),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return None,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) => return Some(self.recover(&error)),
            }
        }
        Some(Duration::ZERO)
    }

    /// Frees a descriptor if one is lacking, and tells how soon `accept` is worth another try. Those
    /// that have yet to be heard are spared, or each newcomer would only displace the last.
    fn recover(&mut self, error: &io::Error) -> Duration {
        self.desk.tallies.tcp_accept_errors.add(1);

        if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
            && let Some(idlest) = self.table.idlest(|connection| !connection.is_queued)
        {
            self.evict(idlest);
            return Duration::ZERO;
        }
        TICK
    }

    fn admit(&mut self, mut stream: TcpStream, peer: SocketAddr, now: Instant) {
        self.last_token.0 = self.last_token.0.wrapping_add(1).max(LISTENERS.0 + 1);
        let (token, interest) = (self.last_token, Interest::READABLE | Interest::WRITABLE);

        if self.poll.registry().register(&mut stream, token, interest).is_err() {
            return self.desk.tallies.tcp_accept_errors.add(1);
        }
        if let Some(idlest) = self.table.in_the_way_of(peer.ip(), &self.limits) {
            self.evict(idlest);
        }

        self.table.insert(token, Connection::new(stream, peer, now));
        self.desk.tallies.tcp_accepted.add(1);
        self.desk.tallies.tcp_open.set(self.table.len() as u64);
        self.enqueue(token, None);
    }

    fn enqueue(&mut self, token: Token, event: Option<&mio::event::Event>) {
        let Some(connection) = self.table.get_mut(token) else { return };

        if let Some(event) = event {
            connection.notice(event);
        }
        if !connection.is_queued {
            connection.is_queued = true;
            self.queue.push_back(token);
        }
    }

    /// Gives one turn to each connection that has work to do.
    fn give_turns(&mut self, now: Instant) {
        for _ in 0..self.queue.len() {
            let Some(token) = self.queue.pop_front() else { break };
            let Some(connection) = self.table.get_mut(token) else { continue };

            match connection.take_turn(&mut self.desk, now) {
                Ok(Next::Turn) => self.queue.push_back(token),
                Ok(Next::Event) => connection.is_queued = false,
                Ok(Next::Close) => self.close(token, &"the client is done"),
                Err(error) => self.close(token, &error),
            }
        }
    }

    fn close_overdue(&mut self, now: Instant) {
        let overdue = self.table.iter().filter(|(_, it)| it.deadline(&self.limits) < now);

        for token in overdue.map(|(token, _)| token).collect::<Vec<_>>() {
            self.desk.tallies.tcp_timeouts.add(1);
            self.close(token, &"the client is too slow");
        }
    }

    fn close_all(&mut self) {
        for token in self.table.iter().map(|(token, _)| token).collect::<Vec<_>>() {
            self.close(token, &"the server is stopping");
        }
    }

    fn evict(&mut self, token: Token) {
        self.desk.tallies.tcp_evictions.add(1);
        self.close(token, &"there are too many connections");
    }

    fn close(&mut self, token: Token, reason: &dyn Display) {
        if let Some(connection) = self.table.remove(token) {
            self.desk.tallies.tcp_open.set(self.table.len() as u64);
            connection.close(&self.desk, reason);
        }
    }
}
