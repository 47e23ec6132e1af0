//! Varied packets, made by our builders.

mod dns;

use std::fs::File;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;

use wireloom_io::capture::Writer;
use wireloom_io::{Frame, Timestamp};
use wireloom_protocols::arp::{self, ArpBuilder};
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::icmp::{EchoRequestBuilder, IcmpBuilder};
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::ipv4_option::{Ipv4OptionBuilder, RouterAlertBuilder};
use wireloom_protocols::ipv6::Ipv6Builder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::tcp_option::{
    BodyBuilder, MaxSegmentSizeBuilder, SackPermittedBuilder, TcpOptionBuilder, TimestampsBuilder,
    WindowScaleBuilder,
};
use wireloom_protocols::udp::UdpBuilder;
use wireloom_protocols::variants::LinkType;
use wireloom_protocols::vlan::VlanBuilder;
use wireloom_wire::{Emit, MacAddress};

pub use self::dns::response as dns_response;
use crate::Result;
use xtask::random::Random;

pub const CLIENT_MAC: MacAddress = MacAddress([2, 0, 0, 0, 0, 1]);
pub const SERVER_MAC: MacAddress = MacAddress([2, 0, 0, 0, 0, 2]);

/// Ethernet pads shorter frames.
const MIN_FRAME_LEN: usize = 60;

/// Writes a pcap file of `count` frames, at about 10,000 to the second.
pub fn write_capture(path: &Path, count: u32) -> Result {
    let mut random = Random::default();
    let mut writer = Writer::pcap(File::create(path)?, LinkType::ETHERNET.into())?;
    let mut time = Timestamp::new(1_700_000_000, 0);

    for _ in 0..count {
        let bytes = any_frame(&mut random)?;
        time =
            Timestamp::new(time.seconds(), time.nanoseconds() + random.within(1..200_000) as u32);

        let mut frame = Frame::new(LinkType::ETHERNET.into(), &bytes);
        frame.time = Some(time);
        writer.write_frame(&frame)?;
    }

    writer.finish()?;
    Ok(())
}

/// TCP (70%) or UDP in IPv4 in Ethernet. A few have IP options.
pub fn ipv4_frame(random: &mut Random) -> Result<Vec<u8>> {
    Connection::any(random).ipv4_frame(random)
}

fn any_frame(random: &mut Random) -> Result<Vec<u8>> {
    let connection = Connection::any(random);
    let Connection { src, dst, .. } = connection;

    match random.within(0..100) {
        0..67 => connection.ipv4_frame(random),
        67..79 => {
            let [src, dst] = [src, dst].map(ipv6);
            let (options, data) = (tcp_options(random, false), payload(random));
            let tcp = connection.tcp(random, &data).with_options(&options);
            padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, Ipv6Builder::new(src, dst, tcp)))
        }
        79..84 => {
            let data = payload(random);
            let ip = Ipv4Builder::new(src, dst, connection.tcp(random, &data));
            let vlan = VlanBuilder::new(random.within(1..4095) as u16, ip);
            padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, vlan))
        }
        kind @ 84..96 => {
            let port = random.within(49152..65536) as u16;
            let udp = match kind % 2 {
                0 => UdpBuilder::new(port, 53, dns::query(random)?),
                _ => UdpBuilder::new(53, port, dns::response(random)?),
            };
            padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, Ipv4Builder::new(src, dst, udp)))
        }
        96..99 => {
            let data = random.bytes(56);
            let echo = EchoRequestBuilder::new(connection.src_port, random.bits() as u16, &data);
            let ip = Ipv4Builder::new(src, dst, IcmpBuilder::new(echo));
            padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, ip))
        }
        _ => {
            let arp = ArpBuilder::new(arp::Ipv4Builder::new(CLIENT_MAC, src, dst));
            padded(EthernetBuilder::new(MacAddress([0xff; 6]), CLIENT_MAC, arp))
        }
    }
}

/// One direction of a conversation.
#[derive(Clone, Copy)]
pub struct Connection {
    pub src: Ipv4Addr,
    pub dst: Ipv4Addr,
    pub src_port: u16,
    pub dst_port: u16,
}

impl Connection {
    /// One of 10,000 conversations. No peer decodes a further protocol on their ports, which would
    /// be more work than we do.
    pub fn any(random: &mut Random) -> Self {
        let number = random.within(0..10_000) as u32;
        let client = Ipv4Addr::from(0x0a00_0000 + number * 1021);
        let server = Ipv4Addr::new(198, 51, 100, (number % 251) as u8);
        let (client_port, server_port) =
            (61_000 + (number % 3001) as u16, 28_100 + (number % 7) as u16);

        if random.percent(50) {
            Self { src: client, dst: server, src_port: client_port, dst_port: server_port }
        } else {
            Self { src: server, dst: client, src_port: server_port, dst_port: client_port }
        }
    }

    fn ipv4_frame(self, random: &mut Random) -> Result<Vec<u8>> {
        let alert = [Ipv4OptionBuilder::new(RouterAlertBuilder::new())];
        let ip = Ipv4Builder::new(self.src, self.dst, UdpBuilder::new(0, 0, b""))
            .with_id(random.bits() as u16)
            .with_ttl(random.pick(&[52, 64, 117, 128]))
            .with_dont_fragment(random.percent(80))
            .with_options(if random.percent(2) { &alert } else { &[] });

        if random.percent(30) {
            let udp = UdpBuilder::new(self.src_port, self.dst_port, payload(random));
            return padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, ip.with_data(udp)));
        }

        let syn = random.percent(5);
        let (options, data) =
            (tcp_options(random, syn), if syn { Vec::new() } else { payload(random) });
        let tcp = self.tcp(random, &data).with_syn(syn).with_options(&options);
        padded(EthernetBuilder::new(SERVER_MAC, CLIENT_MAC, ip.with_data(tcp)))
    }

    fn tcp<'a>(self, random: &mut Random, data: &'a [u8]) -> TcpBuilder<'a, &'a [u8]> {
        TcpBuilder::new(self.src_port, self.dst_port, data)
            .with_seq(random.bits() as u32)
            .with_ack(random.bits() as u32)
            .with_ack_flag(true)
            .with_psh(!data.is_empty() && random.percent(40))
            .with_window(random.bits() as u16)
    }
}

fn tcp_options(random: &mut Random, syn: bool) -> Vec<TcpOptionBuilder<'static>> {
    let times = TimestampsBuilder::new(random.bits() as u32).with_echo(random.bits() as u32).into();

    let options = if syn {
        let (mss, scale) =
            (MaxSegmentSizeBuilder::new(1460).into(), WindowScaleBuilder::new(7).into());
        vec![mss, SackPermittedBuilder::new().into(), times, BodyBuilder::NoOperation, scale]
    } else if random.percent(60) {
        vec![BodyBuilder::NoOperation, BodyBuilder::NoOperation, times]
    } else {
        Vec::new()
    };
    options.into_iter().map(TcpOptionBuilder::new).collect()
}

fn payload(random: &mut Random) -> Vec<u8> {
    let len = match random.within(0..10) {
        0..4 => 0,
        4..8 => random.within(1..300),
        8 => random.within(300..1400),
        _ => 1400,
    };
    random.bytes(len)
}

fn ipv6(address: Ipv4Addr) -> Ipv6Addr {
    (0x2001_0db8 << 96 | u128::from(address.to_bits())).into()
}

fn padded(frame: impl Emit) -> Result<Vec<u8>> {
    let mut bytes = frame.to_vec()?;
    bytes.resize(bytes.len().max(MIN_FRAME_LEN), 0);
    Ok(bytes)
}
