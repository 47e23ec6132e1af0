//! The connection protocol (RFC 4254): many channels over one transport.

mod channel;
mod data;
mod debts;
mod global;
mod inbox;
mod kind;
mod lifecycle;
mod pace;
mod request;
mod session;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use wireloom_protocols::ssh_message::{Body, PongBuilder};

use channel::{Channel, Phase};
pub use channel::{ChannelId, Stream};
use data::Turns;
pub use data::{Read, Written};
use global::Global;
pub use global::GlobalRequest;
pub use kind::{ChannelKind, Endpoint, Refusal};
use pace::Pace;
pub use request::{Control, Exit, Program, Pty, Request, TerminalSize};

use crate::transport::{Arrival, Notice, Role, Step};
use crate::{Error, SignRequest, Transport};

/// What has happened on a [`Connection`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A server must sign a new key exchange: see [`Transport::provide_signature`].
    Sign(SignRequest),
    /// The peer wants a channel. [Accept](Connection::accept) or [refuse](Connection::refuse) it.
    Offered(ChannelId, ChannelKind),
    /// The peer has accepted a channel that we [opened](Connection::open).
    Opened(ChannelId),
    /// The peer has refused it, with these words, which are escaped. The channel is gone.
    Refused(ChannelId, Refusal, String),
    /// A [read](Connection::read) that found nothing may now find something.
    Readable(ChannelId),
    /// A [write](Connection::write) that was blocked may now go on.
    Writable(ChannelId),
    /// A client's request [waits](Connection::next_request) on a session.
    Requested(ChannelId),
    /// The server has said how a session's program [ended](Connection::exit). Output may follow.
    Exited(ChannelId),
    /// The peer has closed a channel. What it sent can still be read.
    Closed(ChannelId),
    /// A client's request about the whole connection.
    Global(GlobalRequest, Reply),
    /// One of our requests is answered. Success has a listener's port, or else 0.
    Answered(Ticket, Option<u16>),
}

/// The duty to answer a request, with [`Connection::reply`]. Later replies wait for it.
#[derive(Debug)]
#[must_use]
pub struct Reply {
    channel: Option<ChannelId>,
    number: u64,
    wants_port: bool,
}

/// Names one of our requests, until it is [answered](Event::Answered).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// An authenticated connection, in either role. Only a finished handshake makes one.
///
/// It is driven as its [`Transport`] describes. It answers by itself each request that is unknown,
/// or wrong for its role. A channel exists until it is refused or [released](Self::release); calls
/// that name any other do nothing, or find it closed.
pub struct Connection {
    transport: Transport,
    state: State,
}

/// All but the transport, which can thus call in here while it lends a packet.
#[derive(Default)]
struct State {
    channels: BTreeMap<ChannelId, Channel>,
    next_channel: u32,
    next_ticket: u64,
    events: VecDeque<Event>,
    global: Global,
    turns: Turns,
    pace: Pace,
    /// A server may open only the kinds of channel that its client has invited.
    invites_forwarded: bool,
    invites_agent: bool,
    refuses_sessions: bool,
}

impl Connection {
    pub(crate) fn new(mut transport: Transport) -> Self {
        transport.authenticate();
        Self { transport, state: State::default() }
    }

    /// The bytes and the timers.
    pub fn transport(&mut self) -> &mut Transport {
        &mut self.transport
    }

    /// Handles input up to the next event.
    pub fn poll_event(&mut self) -> Result<Option<Event>, Error> {
        let Self { transport, state } = self;
        if transport.take_keepalive() {
            state.global.send_keepalive(transport);
        }

        loop {
            if transport.take_new_room() {
                state.start_round();
            }
            if let Some(event) = state.events.pop_front() {
                return Ok(Some(event));
            }
            let context = state.global.context();
            let handle = |it: &mut _, arrival: &Arrival<'_>| state.handle(it, arrival).map(Some);

            match transport.step(context, handle)? {
                Step::NeedsInput => return Ok(None),
                Step::Notice(Notice::Sign(request)) => return Ok(Some(Event::Sign(request))),
                Step::Notice(Notice::Keyed) | Step::Handled(_) => {}
            }
        }
    }

    /// Answers a request. Success has the port of the new listener, or else 0.
    pub fn reply(&mut self, reply: Reply, outcome: Option<u16>) {
        let answer = match outcome {
            Some(port) if reply.wants_port => debts::Answer::Port(port),
            Some(_) => debts::Answer::Yes,
            None => debts::Answer::No,
        };
        match reply.channel.map(|id| self.state.channels.get_mut(&id)) {
            None => self.state.global.settle(&mut self.transport, reply.number, answer),
            Some(Some(channel)) => channel.settle(&mut self.transport, reply.number, answer),
            Some(None) => {}
        }
    }
}

impl State {
    fn handle(&mut self, transport: &mut Transport, arrival: &Arrival<'_>) -> Result<(), Error> {
        match arrival.body {
            Body::ChannelData(it) => {
                self.receive(transport, arrival, it.channel(), Some(Stream::Data), it.data())
            }
            Body::ChannelExtendedData(it) => {
                self.receive(transport, arrival, it.channel(), data::stream_of(it), it.data())
            }
            Body::WindowAdjust(it) => self.widen(it.channel(), it.bytes()),
            Body::ChannelEof(it) => self.receive_eof(it.channel()),

            Body::ChannelOpen(it) => self.receive_open(transport, it.open()),
            Body::ChannelOpened(it) => self.receive_opened(transport, it),
            Body::ChannelRefused(it) => self.receive_refused(it),
            Body::ChannelClose(it) => self.receive_close(transport, it.channel()),

            Body::ChannelRequest(it) => self.receive_request(transport, it.channel(), it.request()),
            Body::ChannelSuccess(it) => self.receive_answer(it.channel(), Some(0)),
            Body::ChannelFailure(it) => self.receive_answer(it.channel(), None),

            Body::GlobalRequest(it) => self.receive_global(transport, it.request()),
            Body::PortChosen(it) => {
                self.receive_global_answer(transport, it.port().try_into().ok())
            }
            Body::GlobalSuccess(_) => self.receive_global_answer(transport, Some(0)),
            Body::GlobalFailure => self.receive_global_answer(transport, None),

            Body::Ping(ping) => {
                transport.send(PongBuilder::new(ping.data()));
                Ok(())
            }
            Body::Pong(_) => Ok(()),
            // RFC 4252, section 5.1.
            Body::AuthRequest(_) if transport.role() == Role::Server => Ok(()),
            _ => Err(Error::unexpected(arrival.kind)),
        }
    }

    /// The channel that a message names, if the peer may speak of it.
    fn live(&mut self, number: u32) -> Result<&mut Channel, Error> {
        let channel = self.channels.get_mut(&ChannelId(number));
        let channel = channel.filter(|it| matches!(it.phase, Phase::Open | Phase::Closing));
        channel.ok_or_else(|| Error::Violation(format!("channel {number} is not open")))
    }

    /// Some peers send a last reply or grant of window after their close, which does no harm.
    fn has_closed(&self, number: u32) -> bool {
        match self.channels.get(&ChannelId(number)) {
            Some(channel) => matches!(channel.phase, Phase::Lingering | Phase::Closed),
            None => number < self.next_channel,
        }
    }

    fn ticket(&mut self) -> Ticket {
        self.next_ticket += 1;
        Ticket(self.next_ticket)
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("transport", &self.transport)
            .field("channels", &self.state.channels.keys())
            .finish_non_exhaustive()
    }
}
