//! One TCP connection (RFC 7766).

use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Instant, SystemTime};

use mio::net::TcpStream;
use wireloom_cli::journal;
use wireloom_dns_core::protocols::dns_tcp::{DnsTcp, DnsTcpBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{Client, NameBuf, Outcome, Transfer};

use super::{Desk, Limits};

/// The most bytes read in a turn. Nothing is read while a whole query waits, so the input holds at
/// most this and one message.
const READ_LEN: usize = 16 << 10;
/// No query is answered once this many bytes wait, and none until they have all been sent. So the
/// output holds at most this and one message.
const WRITE_LEN: usize = 16 << 10;
/// The most queries answered in a turn.
const QUERIES: usize = 64;
/// The room that a buffer keeps when a connection falls idle.
const IDLE_ROOM: usize = 1024;
/// The size of the length before a message.
const PREFIX_LEN: usize = 2;

/// What a connection needs after its turn.
pub(super) enum Next {
    /// Another turn, once the others have had theirs.
    Turn,
    /// News from the kernel.
    Event,
    Close,
}

pub(super) struct Connection {
    pub(super) stream: TcpStream,
    pub(super) peer: SocketAddr,
    /// Whether it is waiting for a turn.
    pub(super) is_queued: bool,
    reading: Reading,
    /// Whether the kernel has said that the client sends no more. It says so only once.
    has_hung_up: bool,
    input: Vec<u8>,
    output: Vec<u8>,
    /// How much of `output` has been sent.
    sent: usize,
    transfer: Option<Box<Outgoing>>,
    /// When it was accepted, or last had all of its output sent.
    served_at: Instant,
    /// Since when the rest of a query, or room for the output, has been awaited.
    stalled_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// The socket may hold more.
    Ready,
    /// The socket was empty.
    Drained,
    Ended,
}

/// A zone on its way out.
struct Outgoing {
    transfer: Transfer,
    started_at: Instant,
    bytes: usize,
}

impl Connection {
    pub(super) fn new(stream: TcpStream, peer: SocketAddr, now: Instant) -> Self {
        Self {
            stream,
            peer,
            is_queued: false,
            reading: Reading::Ready,
            has_hung_up: false,
            input: Vec::new(),
            output: Vec::new(),
            sent: 0,
            transfer: None,
            served_at: now,
            stalled_at: None,
        }
    }

    pub(super) fn notice(&mut self, event: &mio::event::Event) {
        self.has_hung_up |= event.is_read_closed() || event.is_error();

        if self.reading == Reading::Drained && (event.is_readable() || self.has_hung_up) {
            self.reading = Reading::Ready;
        }
    }

    /// Whether it is owed something.
    pub(super) fn is_busy(&self) -> bool {
        self.is_queued || !self.output.is_empty()
    }

    /// The connection with the lowest is the first to be displaced.
    pub(super) fn worth(&self) -> impl Ord + use<> {
        (self.transfer.is_some(), self.served_at)
    }

    /// When to give up on it. Only a whole reply moves this, so dribbling gains nothing.
    pub(super) fn deadline(&self, limits: &Limits) -> Instant {
        let idle = self.served_at + limits.idle;

        match self.stalled_at.map(|stalled_at| stalled_at + limits.io) {
            Some(stalled) if self.output.is_empty() => stalled.min(idle),
            Some(stalled) => stalled,
            None => idle,
        }
    }

    /// Does a bounded amount of work.
    pub(super) fn take_turn(&mut self, desk: &mut Desk, now: Instant) -> io::Result<Next> {
        if self.output.is_empty() {
            if self.transfer.is_some() {
                self.continue_transfer(desk);
            } else {
                self.read(desk)?;
                self.answer(desk, now);
            }
        }
        if !self.flush(now)? {
            return Ok(Next::Event);
        }
        if self.transfer.is_some() {
            return Ok(Next::Turn);
        }

        match (DnsTcp::parse(&self.input), self.reading) {
            (Ok(_), _) => return Ok(Next::Turn),
            (_, Reading::Ended) => return Ok(Next::Close),
            (Err(error), _) if error.missing().is_none() => self.refuse_input(),
            _ => {}
        }
        if !self.input.is_empty() {
            self.stalled_at.get_or_insert(now);
        }
        if self.reading == Reading::Ready {
            return Ok(Next::Turn);
        }

        self.output.shrink_to(IDLE_ROOM);
        if self.input.is_empty() {
            self.input.shrink_to(IDLE_ROOM);
        }
        Ok(Next::Event)
    }

    /// Ends a stream that cannot be framed. To close it with input unread would reset it, and the
    /// client could lose earlier replies. So the rest is read and dropped, until the deadline.
    fn refuse_input(&mut self) {
        self.input.truncate(PREFIX_LEN);

        // It fails if it has been done before.
        let _ = self.stream.shutdown(Shutdown::Write);
    }

    fn read(&mut self, desk: &mut Desk) -> io::Result<()> {
        if self.reading != Reading::Ready || DnsTcp::parse(&self.input).is_ok() {
            return Ok(());
        }

        match self.stream.read(&mut desk.scratch[..READ_LEN]) {
            Ok(0) => self.reading = Reading::Ended,
            Ok(len) => {
                self.input.extend_from_slice(&desk.scratch[..len]);

                // A short read shows that the socket is empty, which saves a system call.
                if len < READ_LEN && !self.has_hung_up {
                    self.reading = Reading::Drained;
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.reading = Reading::Drained,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn answer(&mut self, desk: &mut Desk, now: Instant) {
        let (client, time) = (Client::tcp(self.peer.ip()), SystemTime::now());
        let (mut responder, mut used) = (desk.worker.responder(), 0);
        let mut refusals = Vec::new();

        for _ in 0..QUERIES {
            let Ok(frame) = DnsTcp::parse(&self.input[used..]) else { break };
            used += frame.as_bytes().len();
            self.stalled_at = None;

            match responder.respond(frame.data(), client, time, &mut desk.scratch) {
                Outcome::Reply(len) => push_frame(&mut self.output, &desk.scratch[..len]),
                Outcome::Transfer(transfer) => {
                    self.transfer =
                        Some(Box::new(Outgoing { transfer, started_at: now, bytes: 0 }));
                    self.served_at = now;
                }
                _ => {}
            }
            refusals.extend(responder.take_refusal());
            if self.transfer.is_some() || self.output.len() >= WRITE_LEN {
                break;
            }
        }
        self.input.drain(..used);

        drop(responder);
        refusals.iter().for_each(|refusal| desk.refusals.log(refusal, self.peer, now));
    }

    fn continue_transfer(&mut self, desk: &mut Desk) {
        let Some(outgoing) = &mut self.transfer else { return };

        if let Some(len) = outgoing.transfer.next_message(SystemTime::now(), &mut desk.scratch) {
            outgoing.bytes += len;
            return push_frame(&mut self.output, &desk.scratch[..len]);
        }
        if outgoing.transfer.has_failed() {
            outgoing.abandon(self.peer, desk, &"a record does not fit in a message");
        } else {
            desk.tallies.transfers_completed.add(1);
            journal::info(format_args!("sent {}", outgoing.describe(self.peer)));
        }
        self.transfer = None;
    }

    /// Sends what the socket takes, and tells whether that was all.
    fn flush(&mut self, now: Instant) -> io::Result<bool> {
        if self.output.is_empty() {
            return Ok(true);
        }
        while self.sent < self.output.len() {
            match self.stream.write(&self.output[self.sent..]) {
                Ok(len) => self.sent += len,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.stalled_at.get_or_insert(now);
                    return Ok(false);
                }
                Err(error) => return Err(error),
            }
        }

        self.output.clear();
        (self.sent, self.served_at, self.stalled_at) = (0, now, None);
        Ok(true)
    }

    pub(super) fn close(self, desk: &Desk, reason: &dyn Display) {
        if let Some(outgoing) = self.transfer {
            outgoing.abandon(self.peer, desk, reason);
        }
    }
}

impl Outgoing {
    fn abandon(&self, peer: SocketAddr, desk: &Desk, reason: &dyn Display) {
        desk.tallies.transfers_abandoned.add(1);
        journal::warning(format_args!("gave up sending {}: {reason}", self.describe(peer)));
    }

    fn describe(&self, peer: SocketAddr) -> String {
        let Self { transfer, started_at, bytes } = self;
        let (origin, serial) = (NameBuf::from(transfer.zone().origin()), transfer.zone().serial());
        let key = transfer.key_name().map(|key| format!(" with the key {}", NameBuf::from(key)));
        let key = key.unwrap_or_default();

        format!(
            "{origin} serial {serial} to {peer}{key} ({bytes} bytes in {:.1?})",
            started_at.elapsed()
        )
    }
}

fn push_frame(output: &mut Vec<u8>, message: &[u8]) {
    let start = output.len();
    output.resize(start + PREFIX_LEN + message.len(), 0);

    DnsTcpBuilder::new(message).emit(&mut output[start..]).expect("a response fits in a frame");
}
