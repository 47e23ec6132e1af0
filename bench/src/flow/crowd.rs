//! Many connections that are open at once, each of which fetches one object.

use std::net::Ipv4Addr;

use wireloom_flow::{Engine, Frame, Side, TcpFlags, Timestamp};
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::variants::LinkType;
use wireloom_wire::Emit;
use xtask::random::Random;

use crate::Result;
use crate::traffic::{CLIENT_MAC, SERVER_MAC};

/// As in the paper's figures 8, 11 and 12.
pub const FLOWS: u32 = 192_000;

const REQUEST: &[u8] = b"GET /object HTTP/1.1\r\nHost: www.example.test\r\n\r\n";
const SEGMENT_LEN: usize = 1448;

/// What each connection goes through. All take one step before any takes the next.
pub struct Script {
    steps: Vec<Vec<Segment>>,
    /// The numbers that the client and the server send next, counting from their first.
    next: [u32; 2],
}

struct Segment {
    sender: Side,
    flags: TcpFlags,
    seq: u32,
    ack: u32,
    payload: Vec<u8>,
}

impl Script {
    /// A handshake, a request, and an object of `size` bytes, after which all is acknowledged.
    pub fn fetch(size: usize) -> Self {
        let mut script = Self { steps: Vec::new(), next: [0; 2] };

        script.step(Side::Client, TcpFlags::SYN, [&[][..]]);
        script.step(Side::Server, TcpFlags::SYN | TcpFlags::ACK, [&[][..]]);
        script.step(Side::Client, TcpFlags::ACK, [&[], REQUEST]);
        script.step(Side::Server, TcpFlags::ACK, Random::default().bytes(size).chunks(SEGMENT_LEN));
        script.step(Side::Client, TcpFlags::ACK, [&[][..]]);
        script
    }

    pub fn and_close(mut self) -> Self {
        self.step(Side::Client, TcpFlags::FIN | TcpFlags::ACK, [&[][..]]);
        self.step(Side::Server, TcpFlags::FIN | TcpFlags::ACK, [&[][..]]);
        self.step(Side::Client, TcpFlags::ACK, [&[][..]]);
        self
    }

    /// How many packets one side sends in each connection.
    pub fn packets(&self, sender: Side) -> u64 {
        self.steps.iter().flatten().filter(|segment| segment.sender == sender).count() as u64
    }

    /// The bytes of both streams of a connection.
    pub fn bytes(&self) -> u64 {
        self.steps.iter().flatten().map(|segment| segment.payload.len() as u64).sum()
    }

    /// Makes the frames of `flows`. Each step takes them in a new order, so no cache is warm.
    pub fn play(&self, flows: &mut [u32], mut each: impl FnMut(Frame<'_>)) -> Result {
        let (mut random, mut nanoseconds) = (Random::default(), 0);

        for step in &self.steps {
            for last in 1..flows.len() {
                flows.swap(last, random.within(0..last + 1));
            }
            for (flow, segment) in flows.iter().flat_map(|it| step.iter().map(move |s| (*it, s))) {
                nanoseconds += 100;
                each(frame(&segment.build(flow)?, nanoseconds));
            }
        }
        Ok(())
    }

    fn step<'a>(
        &mut self,
        sender: Side,
        flags: TcpFlags,
        burst: impl IntoIterator<Item = &'a [u8]>,
    ) {
        let control = u32::from(flags.intersects(TcpFlags::SYN | TcpFlags::FIN));
        let segment = |payload: &[u8]| {
            let (seq, ack) = (self.next[sender], self.next[sender.other()]);
            self.next[sender] += payload.len() as u32 + control;
            Segment { sender, flags, seq, ack, payload: payload.into() }
        };

        let step = burst.into_iter().map(segment).collect();
        self.steps.push(step);
    }
}

impl Segment {
    fn build(&self, flow: u32) -> Result<Vec<u8>> {
        let (from, to) = (self.sender, self.sender.other());
        let macs = [CLIENT_MAC, SERVER_MAC];
        let addresses = [Ipv4Addr::from(0x0a00_0000 + flow / 1000), Ipv4Addr::new(192, 0, 2, 80)];
        let ports = [40_000 + (flow % 1000) as u16, 80];
        let first = [0x9e37_79b9, 0x85eb_ca6b].map(|odd| flow.wrapping_mul(odd));

        let has_ack = self.flags.contains(TcpFlags::ACK);
        let tcp = TcpBuilder::new(ports[from], ports[to], &self.payload[..])
            .with_seq(first[from].wrapping_add(self.seq))
            .with_ack(if has_ack { first[to].wrapping_add(self.ack) } else { 0 })
            .with_ack_flag(has_ack)
            .with_syn(self.flags.contains(TcpFlags::SYN))
            .with_fin(self.flags.contains(TcpFlags::FIN))
            .with_window(u16::MAX);
        let ip = Ipv4Builder::new(addresses[from], addresses[to], tcp);

        Ok(EthernetBuilder::new(macs[to], macs[from], ip).to_vec()?)
    }
}

/// The frames of some connections, made ahead and laid end to end.
#[derive(Default)]
pub struct Crowd {
    bytes: Vec<u8>,
    /// The length and the time of each.
    frames: Vec<(u32, u32)>,
}

impl Crowd {
    pub fn new(script: &Script, flows: impl IntoIterator<Item = u32>) -> Result<Self> {
        let mut crowd = Self::default();

        script.play(&mut Vec::from_iter(flows), |frame| {
            crowd.bytes.extend_from_slice(frame.bytes);
            crowd.frames.push((frame.wire_len, frame.time.map_or(0, |time| time.nanoseconds())));
        })?;
        Ok(crowd)
    }

    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    pub fn pass_through(&self, engine: &mut Engine) {
        let mut rest = &self.bytes[..];

        for &(len, nanoseconds) in &self.frames {
            let (bytes, later) = rest.split_at(len as usize);
            engine.observe(frame(bytes, nanoseconds));
            rest = later;
        }
    }
}

fn frame(bytes: &[u8], nanoseconds: u32) -> Frame<'_> {
    let mut frame = Frame::new(LinkType::ETHERNET.into(), bytes);
    frame.time = Some(Timestamp::new(1_700_000_000, nanoseconds));
    frame
}
