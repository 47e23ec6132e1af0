//! One fragment of either version of IP, and the whole packet that its headers can head.

use std::net::IpAddr;

use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::ipv6::Ipv6;
use wireloom_protocols::ipv6_fragment::Ipv6Fragment;
use wireloom_protocols::variants::{Ecn, IpProtocol};
use wireloom_wire::{Emit, Keyed};

use super::Error;
use super::extensions::Extensions;

/// Fragment offsets count in this many bytes.
pub(super) const UNIT: usize = 8;

/// The most that the length field of either version can say.
pub(super) const MAX_LENGTH: usize = u16::MAX as usize;

pub(super) enum Ip<'a> {
    V4(Ipv4<'a>),
    V6(Ipv6<'a>),
}

impl<'a> Ip<'a> {
    pub(super) fn parse(packet: &'a [u8]) -> Result<Self, Error> {
        let ip = match Ipv6::parse_partial(packet) {
            Ok(_) => Ipv6::parse(packet).map(Self::V6),
            Err(_) => Ipv4::parse(packet).map(Self::V4),
        };
        ip.map_err(Error::of_packet)
    }
}

/// What the fragments of one datagram share (RFC 791, section 3.2; RFC 8200, section 4.5).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    src: IpAddr,
    dst: IpAddr,
    pub(super) id: u32,
    /// Only IPv4 tells datagrams apart by it.
    protocol: Option<u8>,
}

pub(super) struct Fragment<'a> {
    pub(super) key: Key,
    /// The whole fragment, without what follows it.
    pub(super) bytes: &'a [u8],
    /// In bytes.
    pub(super) offset: usize,
    pub(super) data: &'a [u8],
    pub(super) is_last: bool,
    pub(super) ecn: Ecn,
    headers: Headers<'a>,
}

enum Headers<'a> {
    V4(Ipv4<'a>),
    V6(Ipv6<'a>, Extensions<'a>, IpProtocol),
}

impl<'a> Fragment<'a> {
    pub(super) fn parse(packet: &'a [u8]) -> Result<Self, Error> {
        match Ip::parse(packet)? {
            Ip::V4(ip) => Self::of_ipv4(ip),
            Ip::V6(ip) => Self::of_ipv6(ip),
        }
    }

    fn of_ipv4(ip: Ipv4<'a>) -> Result<Self, Error> {
        let (offset, is_last) = (usize::from(ip.fragment_offset()) * UNIT, !ip.more_fragments());
        if offset == 0 && is_last {
            return Err(Error::NotAFragment);
        }

        // Linux drops the odd bytes of a fragment that is not the last.
        let odd = if is_last { 0 } else { ip.data().len() % UNIT };
        let data = &ip.data()[..ip.data().len() - odd];

        let (src, dst) = (ip.src().into(), ip.dst().into());
        let key = Key { src, dst, id: ip.id().into(), protocol: Some(ip.protocol().0) };
        let (bytes, ecn) = (ip.as_bytes(), ip.ecn());
        Ok(Self { key, bytes, offset, data, is_last, ecn, headers: Headers::V4(ip) })
    }

    fn of_ipv6(ip: Ipv6<'a>) -> Result<Self, Error> {
        let mut extensions = Extensions::new(&ip);
        while extensions.advance()?.is_some() {}

        if extensions.next != IpProtocol::FRAGMENT {
            return Err(Error::NotAFragment);
        }
        let header = Ipv6Fragment::parse(extensions.rest).map_err(Error::Malformed)?;

        Ok(Self {
            key: Key {
                src: ip.src().into(),
                dst: ip.dst().into(),
                id: header.id(),
                protocol: None,
            },
            bytes: ip.as_bytes(),
            offset: usize::from(header.fragment_offset()) * UNIT,
            data: header.data(),
            is_last: !header.more_fragments(),
            ecn: ip.ecn(),
            headers: Headers::V6(ip, extensions, header.next_header()),
        })
    }

    pub(super) fn is_atomic(&self) -> bool {
        self.offset == 0 && self.is_last
    }

    pub(super) fn end(&self) -> usize {
        self.offset + self.data.len()
    }

    /// The most data that a whole packet with these headers can carry.
    pub(super) fn capacity(&self) -> usize {
        MAX_LENGTH.saturating_sub(match &self.headers {
            Headers::V4(ip) => ip.as_bytes().len() - ip.data().len(),
            Headers::V6(_, extensions, _) => extensions.passed().len(),
        })
    }
}

/// The buffers in which whole packets are made.
#[derive(Default)]
pub(super) struct Rebuilder {
    payload: Vec<u8>,
    packet: Vec<u8>,
}

impl Rebuilder {
    /// The packet that has the headers of `first`, but is no fragment and carries `pieces`.
    pub(super) fn rebuild<'a>(
        &mut self,
        first: &Fragment<'_>,
        ecn: Ecn,
        pieces: impl Iterator<Item = &'a [u8]>,
    ) -> Result<&[u8], Error> {
        self.payload.clear();
        let protocol = match &first.headers {
            Headers::V4(ip) => ip.protocol(),
            Headers::V6(_, extensions, next) => {
                extensions.copy_leading_to(*next, &mut self.payload)
            }
        };

        pieces.for_each(|piece| self.payload.extend_from_slice(piece));
        let payload = Keyed::new(protocol, &self.payload[..]);

        match &first.headers {
            Headers::V4(ip) => {
                let header = ip.to_builder().map_err(Error::Malformed)?.with_more_fragments(false);
                emit(header.with_ecn(ecn).with_data(payload), &mut self.packet)
            }
            Headers::V6(ip, ..) => {
                let header = ip.to_builder().map_err(Error::Malformed)?;
                emit(header.with_ecn(ecn).with_data(payload), &mut self.packet)
            }
        }
    }
}

/// Writes a packet at the start of `buffer`, which grows as needed.
pub(super) fn emit(packet: impl Emit, buffer: &mut Vec<u8>) -> Result<&[u8], Error> {
    let len = packet.encoded_len();
    buffer.resize(len.max(buffer.len()), 0);

    packet.emit(buffer).map_err(Error::Malformed)?;
    Ok(&buffer[..len])
}
