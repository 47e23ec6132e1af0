//! Frames to send.

use std::net::{Ipv4Addr, Ipv6Addr};

use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::ipv6::Ipv6Builder;
use wireloom_protocols::udp::UdpBuilder;
use wireloom_protocols::wire::Emit;

/// A host's number and a port.
pub(crate) type End = (u8, u16);

/// `types` is all between the addresses and the packet.
pub(crate) fn ethernet(types: &[u16], packet: &[u8]) -> Vec<u8> {
    let addresses = [2, 0, 0, 0, 0, 0xaa, 2, 0, 0, 0, 0, 0xbb].into_iter();
    addresses
        .chain(types.iter().flat_map(|it| it.to_be_bytes()))
        .chain(packet.iter().copied())
        .collect()
}

pub(crate) fn udp4(from: End, to: End, data: &[u8]) -> Vec<u8> {
    let address = |host| Ipv4Addr::new(192, 0, 2, host);
    built(Ipv4Builder::new(address(from.0), address(to.0), UdpBuilder::new(from.1, to.1, data)))
}

pub(crate) fn udp6(from: End, to: End, data: &[u8]) -> Vec<u8> {
    let address = |host: u8| Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, host.into());
    built(Ipv6Builder::new(address(from.0), address(to.0), UdpBuilder::new(from.1, to.1, data)))
}

fn built(packet: impl Emit) -> Vec<u8> {
    let mut bytes = vec![0; packet.encoded_len()];
    packet.emit(&mut bytes).unwrap();
    bytes
}

/// A frame of `len` bytes that differs from those with other numbers.
pub(crate) fn numbered(number: u32, len: usize) -> Vec<u8> {
    let data: Vec<_> = number.to_be_bytes().into_iter().cycle().take(len - 42).collect();
    ethernet(&[0x0800], &udp4((1, 1000), (2, 2000), &data))
}

/// Frames with no tag, a tag of zeros, and one and two others.
pub(crate) fn tagged() -> Vec<Vec<u8>> {
    let packet = udp4((1, 1000), (2, 2000), &[7; 100]);
    let types: [&[u16]; 4] = [
        &[0x0800],
        &[0x8100, 0, 0x0800],
        &[0x8100, 0xb005, 0x0800],
        &[0x88a8, 9, 0x8100, 5, 0x0800],
    ];

    types.map(|types| ethernet(types, &packet)).into()
}
