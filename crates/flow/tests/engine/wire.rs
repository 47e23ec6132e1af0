//! Frames written in a few words, and an engine that says what it made of them.

use std::cell::RefCell;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

use wireloom_flow::{Engine, Frame, Monitor, Settings, Side, Timestamp, event};
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::ipv6::Ipv6Builder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::udp::UdpBuilder;
use wireloom_wire::{Emit, Keyed, MacAddress, Payload};

pub(crate) const ETHERNET: u16 = 1;

pub(crate) fn address(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

pub(crate) fn ethernet(ethertype: u16, payload: &[u8]) -> Vec<u8> {
    let [to, from] = [[2; 6], [4; 6]].map(MacAddress::from);
    EthernetBuilder::new(to, from, Keyed::new(ethertype, payload)).to_vec().unwrap()
}

pub(crate) fn ip(from: IpAddr, to: IpAddr, protocol: u8, payload: impl Payload) -> Vec<u8> {
    let payload = Keyed::new(protocol, payload);

    match (from, to) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            ethernet(0x0800, &Ipv4Builder::new(from, to, payload).to_vec().unwrap())
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => {
            ethernet(0x86dd, &Ipv6Builder::new(from, to, payload).to_vec().unwrap())
        }
        _ => panic!("the ends are of two families"),
    }
}

pub(crate) fn udp(from: SocketAddr, to: SocketAddr, payload: &[u8]) -> Vec<u8> {
    ip(from.ip(), to.ip(), 17, UdpBuilder::new(from.port(), to.port(), payload))
}

/// The ends of a connection, and the sequence numbers of their SYNs.
#[derive(Clone, Copy)]
pub(crate) struct Connection {
    pub(crate) ends: [SocketAddr; 2],
    pub(crate) syns: [u32; 2],
}

impl Connection {
    pub(crate) fn new() -> Self {
        Self::from_port(40_000)
    }

    pub(crate) fn from_port(port: u16) -> Self {
        let ends = [SocketAddr::from(([192, 0, 2, 1], port)), address("192.0.2.2:80")];
        Self { ends, syns: [1000, u32::MAX - 2] }
    }

    /// `flags` are tcpdump's letters. Both numbers are offsets, so a SYN has -1.
    pub(crate) fn segment(
        &self,
        sender: Side,
        flags: &str,
        seq: i64,
        ack: i64,
        data: &[u8],
    ) -> Vec<u8> {
        let number = |side: Side, offset: i64| self.syns[side].wrapping_add((offset + 1) as u32);
        let (from, to) = (self.ends[sender], self.ends[sender.other()]);

        let segment = TcpBuilder::new(from.port(), to.port(), data)
            .with_seq(number(sender, seq))
            .with_ack(number(sender.other(), ack))
            .with_syn(flags.contains('S'))
            .with_fin(flags.contains('F'))
            .with_rst(flags.contains('R'))
            .with_ack_flag(flags.contains('.'));
        ip(from.ip(), to.ip(), 6, segment)
    }

    /// The segment of a line such as `c . 0 0 hello`: sender, flags, seq, ack and data.
    pub(crate) fn line(&self, line: &str) -> Vec<u8> {
        let words: Vec<_> = line.split_whitespace().collect();
        let sender = if words[0] == "c" { Side::Client } else { Side::Server };
        let data = words.get(4).unwrap_or(&"").as_bytes();

        self.segment(sender, words[1], words[2].parse().unwrap(), words[3].parse().unwrap(), data)
    }
}

pub(crate) const HANDSHAKE: &str = "c S -1 0; s S. -1 0; c . 0 0";

/// What handlers have noted.
#[derive(Clone, Default)]
pub(crate) struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    pub(crate) fn note(&self, line: impl ToString) {
        self.0.borrow_mut().push(line.to_string());
    }

    /// All since the last time, joined by commas.
    pub(crate) fn take(&self) -> String {
        self.0.take().join(", ")
    }
}

pub(crate) fn letter(side: Side) -> char {
    ['c', 's'][side]
}

/// A monitor that notes what happens to streams.
pub(crate) fn stream_monitor() -> Monitor<(), Log> {
    let mut monitor = Monitor::<(), Log>::default();

    monitor.on(event::RETRANSMISSION, |flow, _| flow.shared.note("again"));
    monitor.on(event::DATA, |flow, data| {
        let text = String::from_utf8_lossy(data.bytes());
        flow.shared.note(format!("{}{} {text}", letter(data.sender()), data.offset()));
    });
    monitor.on(event::GAP, |flow, gap| {
        flow.shared.note(format!("{} gap {:?}", letter(gap.sender), gap.range));
    });
    monitor.on(event::FINISH, |flow, it| flow.shared.note(format!("{} fin", letter(it.sender))));
    monitor.on(event::ERROR, |flow, error| flow.shared.note(format!("{:?}", error.cause)));
    monitor.on(event::END, |flow, end| flow.shared.note(format!("{end:?}")));
    monitor
}

/// An engine whose monitors share one log.
pub(crate) struct Bench {
    pub(crate) engine: Engine,
    pub(crate) connection: Connection,
    pub(crate) log: Log,
    pub(crate) now: Timestamp,
}

impl Bench {
    pub(crate) fn of<S: Default + 'static>(monitor: Monitor<S, Log>) -> Self {
        Self::with(monitor, |_| {})
    }

    pub(crate) fn with<S: Default + 'static>(
        monitor: Monitor<S, Log>,
        set: impl FnOnce(&mut Settings),
    ) -> Self {
        let mut settings = Settings::default();
        set(&mut settings);

        let (engine, connection) = (Engine::new(settings), Connection::new());
        let mut bench =
            Self { engine, connection, log: Log::default(), now: Timestamp::new(1000, 0) };
        bench.add(monitor);
        bench
    }

    /// A stream monitor after the handshake.
    pub(crate) fn open() -> Self {
        let mut bench = Self::of(stream_monitor());
        assert_eq!(bench.play(HANDSHAKE), "");
        bench
    }

    pub(crate) fn add<S: Default + 'static>(&mut self, monitor: Monitor<S, Log>) {
        let handle = self.engine.add(monitor);
        *self.engine.shared(handle) = self.log.clone();
    }

    pub(crate) fn frame<'a>(&self, bytes: &'a [u8]) -> Frame<'a> {
        let mut frame = Frame::new(ETHERNET, bytes);
        frame.time = Some(self.now);
        frame
    }

    pub(crate) fn observe(&mut self, bytes: &[u8]) -> String {
        self.engine.observe(self.frame(bytes));
        self.log.take()
    }

    /// Observes [lines](Connection::line) with semicolons between, and returns what was noted.
    pub(crate) fn play(&mut self, lines: &str) -> String {
        for line in lines.split(';') {
            self.engine.observe(self.frame(&self.connection.line(line)));
        }
        self.log.take()
    }

    pub(crate) fn wait(&mut self, seconds: i64) -> String {
        self.now = Timestamp::new(self.now.seconds() + seconds, self.now.nanoseconds());
        self.engine.advance(self.now);
        self.log.take()
    }

    pub(crate) fn finish(&mut self) -> String {
        self.engine.finish();
        self.log.take()
    }
}
