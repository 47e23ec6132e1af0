//! Captures of one TCP connection, whose segments a test cuts and orders as it likes.

use std::net::Ipv4Addr;
use std::ops::Range;

use wireloom_frame::Frame;
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_wire::{Emit, MacAddress};

use crate::run::capture;

pub(crate) const CLIENT: usize = 0;
pub(crate) const SERVER: usize = 1;

pub(crate) const ADDRESSES: [Ipv4Addr; 2] =
    [Ipv4Addr::new(192, 0, 2, 1), Ipv4Addr::new(192, 0, 2, 2)];

/// The numbers of the SYNs. The client's stream wraps.
const FIRST: [u32; 2] = [u32::MAX - 9, 5000];

pub(crate) struct Connection {
    ports: [u16; 2],
    streams: [Vec<u8>; 2],
    /// How much each side acknowledges.
    acknowledged: [usize; 2],
    pub(crate) frames: Vec<Vec<u8>>,
}

impl Connection {
    /// One whose first three frames are its handshake.
    pub(crate) fn new(ports: [u16; 2], streams: [&[u8]; 2]) -> Self {
        let mut connection = Self::picked_up(ports, streams);
        for side in [CLIENT, SERVER] {
            connection.push(side, FIRST[side], 0..0);
        }
        connection.acknowledge(CLIENT, 0);
        connection
    }

    pub(crate) fn picked_up(ports: [u16; 2], streams: [&[u8]; 2]) -> Self {
        Self { ports, streams: streams.map(Vec::from), acknowledged: [0; 2], frames: Vec::new() }
    }

    pub(crate) fn send(&mut self, side: usize, range: Range<usize>) -> &mut Self {
        self.push(side, FIRST[side].wrapping_add(1 + range.start as u32), range);
        self
    }

    pub(crate) fn acknowledge(&mut self, side: usize, len: usize) -> &mut Self {
        self.acknowledged[side] = len;
        self.send(side, 0..0)
    }

    fn push(&mut self, side: usize, seq: u32, range: Range<usize>) {
        let (peer, is_syn) = (1 - side, seq == FIRST[side]);
        let tcp = TcpBuilder::new(self.ports[side], self.ports[peer], &self.streams[side][range])
            .with_seq(seq)
            .with_syn(is_syn)
            .with_ack(FIRST[peer].wrapping_add(1 + self.acknowledged[side] as u32))
            .with_ack_flag(!is_syn || side == SERVER)
            .with_window(u16::MAX);

        let ip = Ipv4Builder::new(ADDRESSES[side], ADDRESSES[peer], tcp);
        let macs = [peer, side].map(|end| MacAddress([2, 0, 0, 0, 0, end as u8]));
        self.frames.push(EthernetBuilder::new(macs[0], macs[1], ip).to_vec().unwrap());
    }

    pub(crate) fn capture(&self) -> Vec<u8> {
        capture(self.frames.iter().map(|bytes| Frame::new(1, bytes)))
    }
}
