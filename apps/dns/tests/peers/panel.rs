//! The four servers on the same zones.

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, slice};

use tempfile::TempDir;
use wireloom_dns_core::DnsType;
use xtask::dns::{Server, Setup, Software, Zone};
use xtask::namespace::Host;

use crate::Result;
use crate::question::{Manner, PATIENCE, Pending, Question};
use crate::reply::{Part, Reply};
use crate::tally::{Replies, Tally};

/// How many datagrams a server is sent before its replies are read.
const WINDOW: usize = 32;

/// Zones that belong together, and what to ask about them. Cases that are served at the same time
/// must not refer to each other.
pub(crate) struct Case {
    pub(crate) zones: Vec<Zone>,
    /// For whoever reads a failure.
    pub(crate) description: String,
    pub(crate) questions: Vec<Question>,
}

impl Case {
    /// Writes zones, each an origin and a text, into `folder`.
    pub(crate) fn write(
        folder: &TempDir,
        texts: &[(String, String)],
        questions: Vec<Question>,
    ) -> io::Result<Self> {
        let (mut zones, mut description) = (Vec::new(), String::new());

        for (origin, text) in texts {
            let file = folder.path().join(format!("{origin}zone"));
            fs::write(&file, text)?;
            zones.push(Zone { origin: origin.clone(), file });
            description += text;
        }
        Ok(Self { zones, description, questions })
    }
}

pub(crate) struct Panel<'a> {
    pub(crate) ours: Server<'static>,
    pub(crate) peers: Vec<Server<'static>>,
    /// The cases that at least two peers loaded, and which peers those are.
    pub(crate) cases: Vec<(&'a Case, Vec<usize>)>,
    pub(crate) host: Host,
}

impl<'a> Panel<'a> {
    /// Serves the zones of `cases`, and takes all else from `setup`.
    pub(crate) fn start(cases: &'a [Case], setup: Setup) -> Result<Self> {
        Ok(Self::start_if_judged(cases, setup)?.ok_or("no two peers load any of the zones")?)
    }

    /// The same, or `None` if there is nothing to judge.
    pub(crate) fn start_if_judged(cases: &'a [Case], setup: Setup) -> Result<Option<Self>> {
        let host = Host::new()?;
        let zones = Vec::from_iter(cases.iter().flat_map(|case| case.zones.clone()));

        let launch = |(software, port)| {
            Server::launch(&host, software, port, &Setup { zones: &zones, ..setup })
        };
        let peers = Software::PEERS.into_iter().zip(5301..).map(launch);
        let mut peers = peers.collect::<io::Result<Vec<_>>>()?;
        peers.iter_mut().try_for_each(Server::wait_until_ready)?;

        let mut cases: Vec<_> =
            host.within(|| cases.iter().map(|case| Ok((case, judges(case, &peers)?))).collect())?;
        cases.retain(|(_, judges)| judges.len() >= 2);
        if cases.is_empty() {
            return Ok(None);
        }

        let zones = Vec::from_iter(cases.iter().flat_map(|(case, _)| case.zones.clone()));
        let ours = Software::Wireloom(Path::new(env!("CARGO_BIN_EXE_wireloom-dns")));
        let ours = Server::start(&host, ours, 5300, &Setup { zones: &zones, ..setup })?;

        Ok(Some(Self { ours, peers, cases, host }))
    }

    /// Asks the questions of every case.
    pub(crate) fn examine(&mut self, tally: &mut Tally) -> Result {
        let asked = self.host.within(|| {
            self.cases.iter().try_for_each(|(case, judges)| self.examine_case(case, judges, tally))
        });

        self.ours.daemon.ensure_running()?;
        Ok(asked?)
    }

    fn examine_case(&self, case: &Case, judges: &[usize], tally: &mut Tally) -> io::Result<()> {
        let (tcp, udp): (Vec<_>, Vec<_>) = case.questions.iter().partition(|it| it.manner.tcp);

        // Connections are made one at a time, since Knot's backlog is short.
        for window in udp.chunks(WINDOW).chain(tcp.iter().map(slice::from_ref)) {
            let send = |question: &&Question| self.send(judges, |server| question.send(server));
            let sent = window.iter().map(send).collect::<io::Result<Vec<_>>>()?;

            for (question, sockets) in window.iter().zip(sent) {
                let replies = match question.kind {
                    DnsType::AXFR => self.receive_transfers(judges, sockets)?,
                    _ => self.receive(judges, sockets, Instant::now() + PATIENCE)?,
                };

                // Waiting as long for each of the other questions would take hours.
                if !question.manner.tcp && replies.ours.has(Part::Presence, "silence") {
                    let zones = &case.description;
                    return Err(io::Error::other(format!("no reply to {question} in {zones}")));
                }
                tally.judge(&case.description, question, &replies);
            }
        }
        Ok(())
    }

    /// Sends a message to every server, and gives each `patience` to reply if it wants to.
    pub(crate) fn provoke(
        &self,
        messages: &[&[u8]],
        tcp: bool,
        patience: Duration,
    ) -> io::Result<Vec<Replies>> {
        let all = Vec::from_iter(0..self.peers.len());

        self.host.within(|| {
            let send = |message: &&[u8]| self.send(&all, |to| Pending::send(message, to, tcp));
            let sent = messages.iter().map(send).collect::<io::Result<Vec<_>>>()?;
            let deadline = Instant::now() + patience;

            sent.into_iter().map(|sockets| self.receive(&all, sockets, deadline)).collect()
        })
    }

    /// The socket for ours comes last.
    fn send(
        &self,
        judges: &[usize],
        send: impl Fn(SocketAddr) -> io::Result<Pending>,
    ) -> io::Result<Vec<Pending>> {
        let servers = judges.iter().map(|judge| &self.peers[*judge]).chain([&self.ours]);
        servers.map(|server| send(server.address)).collect()
    }

    fn receive(
        &self,
        judges: &[usize],
        sockets: Vec<Pending>,
        deadline: Instant,
    ) -> io::Result<Replies> {
        let (mut messages, mut replies) = (Vec::new(), Vec::<Reply>::new());

        for mut socket in sockets {
            // Most are the same to the byte, and reading them is what takes the time.
            let message = socket.receive(deadline)?;
            replies.push(match messages.iter().position(|earlier| *earlier == message) {
                Some(earlier) => replies[earlier].clone(),
                None => Reply::new(message.as_deref()).without_repeats(),
            });
            messages.push(message);
        }
        Ok(self.attribute(judges, replies))
    }

    fn receive_transfers(&self, judges: &[usize], sockets: Vec<Pending>) -> io::Result<Replies> {
        // Ours is read first, so that it does not time out while a peer stalls.
        let transfers = sockets.into_iter().rev().map(receive_transfer);
        let mut transfers = transfers.collect::<io::Result<Vec<_>>>()?;
        transfers.reverse();
        let mut replies = self.attribute(judges, transfers);

        // Knot breaks off at a set of records that fits no message.
        let is_whole = |peer: &(_, Reply)| peer.1.part(Part::Presence).is_empty();
        if replies.peers.iter().filter(|peer| is_whole(peer)).count() >= 2 {
            replies.peers.retain(is_whole);
        }
        Ok(replies)
    }

    fn attribute(&self, judges: &[usize], mut replies: Vec<Reply>) -> Replies {
        let ours = replies.pop().unwrap();
        let names = judges.iter().map(|judge| self.peers[*judge].software);

        Replies { ours, peers: names.zip(replies).collect() }
    }
}

/// The first message, with the answers of all.
fn receive_transfer(mut socket: Pending) -> io::Result<Reply> {
    let mut next = || socket.receive(Instant::now() + PATIENCE).map(|it| Reply::new(it.as_deref()));
    let mut whole = next()?;

    while whole.count(Part::Answer, DnsType::SOA) == 1 && whole.part(Part::Presence).is_empty() {
        whole.append(&next()?);
    }
    Ok(whole)
}

/// The peers that loaded all the zones of `case`.
fn judges(case: &Case, peers: &[Server]) -> io::Result<Vec<usize>> {
    let mut judges = Vec::from_iter(0..peers.len());

    for zone in &case.zones {
        let question = Question::new(&zone.origin, DnsType::SOA, Manner::EDNS);

        for (index, peer) in peers.iter().enumerate() {
            let message = question.send(peer.address)?.receive(Instant::now() + PATIENCE)?;
            if Reply::new(message.as_deref()).count(Part::Answer, DnsType::SOA) != 1 {
                judges.retain(|judge| *judge != index);
            }
        }
    }
    Ok(judges)
}
