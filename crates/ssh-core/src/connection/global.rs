//! Requests about the whole connection (RFC 4254, sections 4 and 7.1).

use std::collections::VecDeque;

use wireloom_protocols::ssh_global_request::{
    Body, BodyBuilder, CancelTcpBuilder, CancelUnixBuilder, ListenTcpBuilder, ListenUnixBuilder,
    SshGlobalRequest, SshGlobalRequestBuilder,
};
use wireloom_protocols::ssh_message::{
    self as message, GlobalRequestBuilder, GlobalSuccessBuilder, PortChosenBuilder,
};
use wireloom_protocols::variants::SshContext;

use super::debts::{Answer, Debts};
use super::{Connection, Endpoint, Event, Reply, State, Ticket};
use crate::transport::{Role, check_len};
use crate::{Error, Transport};

/// What a client can ask of a server, apart from any channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GlobalRequest {
    /// To listen there, and to open a channel for each connection.
    Listen(Endpoint),
    /// To stop that.
    Unlisten(Endpoint),
}

impl GlobalRequest {
    fn read(body: Body<'_>) -> Option<Self> {
        match body {
            Body::ListenTcp(it) => Endpoint::read_tcp(it.host(), it.port()).map(Self::Listen),
            Body::CancelTcp(it) => Endpoint::read_tcp(it.host(), it.port()).map(Self::Unlisten),
            Body::ListenUnix(it) => Endpoint::read_unix(it.path()).map(Self::Listen),
            Body::CancelUnix(it) => Endpoint::read_unix(it.path()).map(Self::Unlisten),
            _ => None,
        }
    }

    fn builder(&self) -> BodyBuilder<'_> {
        use Endpoint::{Tcp, Unix};
        match self {
            Self::Listen(Tcp { host, port }) => ListenTcpBuilder::new(host, (*port).into()).into(),
            Self::Unlisten(Tcp { host, port }) => {
                CancelTcpBuilder::new(host, (*port).into()).into()
            }
            Self::Listen(Unix(path)) => ListenUnixBuilder::new(path).into(),
            Self::Unlisten(Unix(path)) => CancelUnixBuilder::new(path).into(),
        }
    }

    fn port(&self) -> Option<u16> {
        match self {
            Self::Listen(Endpoint::Tcp { port, .. }) => Some(*port),
            _ => None,
        }
    }
}

/// One of our requests that the peer has yet to answer.
enum Awaited {
    KeepAlive,
    /// A keep-alive that sets the [pace](super::pace).
    Mark,
    /// With the port that it named, if it was for a TCP listener.
    Caller(Ticket, Option<u16>),
}

#[derive(Default)]
pub(super) struct Global {
    debts: Debts,
    awaited: VecDeque<Awaited>,
}

impl Global {
    /// A success has a port only if the request left that to the server.
    pub(super) fn context(&self) -> SshContext {
        match self.awaited.front() {
            Some(Awaited::Caller(_, Some(0))) => SshContext::ANY_PORT,
            _ => SshContext::PLAIN,
        }
    }

    pub(super) fn send_keepalive(&mut self, transport: &mut Transport) {
        self.ping(transport, Awaited::KeepAlive);
    }

    pub(super) fn send_mark(&mut self, transport: &mut Transport) {
        self.ping(transport, Awaited::Mark);
    }

    fn ping(&mut self, transport: &mut Transport, purpose: Awaited) {
        let request = SshGlobalRequestBuilder::new(true, BodyBuilder::KeepAlive);
        transport.send(GlobalRequestBuilder::new(request));
        self.awaited.push_back(purpose);
    }

    pub(super) fn settle(&mut self, transport: &mut Transport, number: u64, answer: Answer) {
        self.debts.settle(number, answer, |answer| match answer {
            Answer::No => transport.send(message::BodyBuilder::GlobalFailure),
            Answer::Yes => transport.send(GlobalSuccessBuilder::new()),
            Answer::Port(port) => {
                transport.send_in(SshContext::ANY_PORT, PortChosenBuilder::new(port.into()));
            }
        });
    }
}

impl Connection {
    /// Sends a request to the server. [`Event::Answered`] follows.
    pub fn request_global(&mut self, request: &GlobalRequest) -> Result<Ticket, Error> {
        let message = SshGlobalRequestBuilder::new(true, request.builder());
        self.transport.check()?;
        check_len(&message)?;
        self.transport.send(GlobalRequestBuilder::new(message));

        let ticket = self.state.ticket();
        self.state.global.awaited.push_back(Awaited::Caller(ticket, request.port()));
        self.state.invites_forwarded |= matches!(request, GlobalRequest::Listen(_));
        Ok(ticket)
    }
}

impl State {
    pub(super) fn receive_global(
        &mut self,
        transport: &mut Transport,
        message: SshGlobalRequest<'_>,
    ) -> Result<(), Error> {
        let number = self.global.debts.incur(message.want_reply())?;
        let is_server = transport.role() == Role::Server;

        match GlobalRequest::read(message.body()) {
            Some(request) if is_server => {
                let reply = Reply { channel: None, number, wants_port: request.port() == Some(0) };
                self.events.push_back(Event::Global(request, reply));
            }
            None if is_server && matches!(message.body(), Body::NoMoreSessions) => {
                self.refuses_sessions = true;
                self.global.settle(transport, number, Answer::Yes);
            }
            _ => self.global.settle(transport, number, Answer::No),
        }
        Ok(())
    }

    pub(super) fn receive_global_answer(
        &mut self,
        transport: &Transport,
        outcome: Option<u16>,
    ) -> Result<(), Error> {
        match self.global.awaited.pop_front() {
            None => return Err(Error::violation("a reply came without a request")),
            Some(Awaited::KeepAlive) => {}
            Some(Awaited::Mark) => {
                self.pace.note_answer(transport.now());
                self.start_round();
            }
            Some(Awaited::Caller(ticket, named)) => {
                let port = outcome.map(|chosen| named.filter(|&port| port != 0).unwrap_or(chosen));
                self.events.push_back(Event::Answered(ticket, port));
            }
        }
        Ok(())
    }
}
