//! Where the specs put the fields that filters read.
//!
//! A filter reads a field even of a packet that is malformed or cut, so it cannot go through views.
//! Instead a sample of each header is built and visited once, to learn the positions.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;
use std::sync::LazyLock;

use wireloom_protocols::{
    arp, cisco_hdlc, ethernet, ipv4, ipv6, ipv6_fragment, linux_sll, linux_sll2, llc, loopback,
    mpls, ppp, pppoe, udp, vlan,
};
use wireloom_wire::internal::Reader;
use wireloom_wire::{self as wire, Emit, Keyed, Packet, Value, Visitor};

/// The position of a field, in bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub(super) start: u32,
    pub(super) bits: u32,
}

impl Field {
    /// The same field of a header that starts at byte `offset`.
    pub(super) fn at(self, offset: u32) -> Self {
        Self { start: self.start + 8 * offset, ..self }
    }

    /// Some of its bytes.
    pub(super) fn part(self, bytes: Range<u32>) -> Self {
        Self { bits: 8 * (bytes.end - bytes.start), ..self.at(bytes.start) }
    }

    /// The offset of the byte after it.
    pub(super) fn end(self) -> u32 {
        (self.start + self.bits).div_ceil(8)
    }

    /// How many bits of its last byte lie after it.
    pub(super) fn shift(self) -> u32 {
        8 * self.end() - self.start - self.bits
    }
}

/// The fields of one header without options.
#[derive(Default)]
pub(super) struct Layout(Vec<(&'static str, Field)>);

impl Layout {
    fn of<P: Packet>(sample: &[u8], arguments: P::Arguments) -> Self {
        let mut layout = Self::default();
        P::walk(&mut Reader::new(sample), arguments, &mut layout).expect("samples are valid");
        layout
    }

    pub(super) fn field(&self, name: &str) -> Field {
        let found = self.0.iter().find(|(other, _)| *other == name);
        found.expect("filters name only fields that the built-in specs have").1
    }

    /// The header's length in bytes.
    pub(super) fn len(&self) -> u32 {
        self.field("data").start / 8
    }
}

impl Visitor for Layout {
    fn field(&mut self, field: &'static wire::Field, _: Value<'_>, bits: Range<usize>) {
        self.0.push((field.name(), Field { start: bits.start as u32, bits: bits.len() as u32 }));
    }
}

pub(super) struct Headers {
    pub(super) ethernet: Layout,
    pub(super) linux_sll: Layout,
    pub(super) linux_sll2: Layout,
    pub(super) loopback: Layout,
    pub(super) cisco_hdlc: Layout,
    /// Without the address and control bytes.
    pub(super) ppp: Layout,
    pub(super) framed_ppp: Layout,
    pub(super) pppoe: Layout,
    pub(super) vlan: Layout,
    pub(super) mpls: Layout,
    pub(super) llc: Layout,
    pub(super) arp: Layout,
    pub(super) ipv4: Layout,
    pub(super) ipv6: Layout,
    pub(super) ipv6_fragment: Layout,
    /// TCP and SCTP have their ports in the same place.
    pub(super) udp: Layout,
}

pub(super) static HEADERS: LazyLock<Headers> = LazyLock::new(|| {
    // Most headers are valid when they are all zeros.
    let zeros = &[0; 64];
    let (v4, v6, nothing) = (Ipv4Addr::UNSPECIFIED, Ipv6Addr::UNSPECIFIED, Keyed::new(0_u8, b""));

    let arp = arp::ArpBuilder::new(arp::Ipv4Builder::new([0; 6].into(), v4, v4));
    let framed_ppp = ppp::PppBuilder::new(nothing).with_control(3);

    Headers {
        ethernet: Layout::of::<ethernet::Ethernet>(zeros, ()),
        linux_sll: Layout::of::<linux_sll::LinuxSll>(zeros, ()),
        linux_sll2: Layout::of::<linux_sll2::LinuxSll2>(zeros, ()),
        loopback: Layout::of::<loopback::Loopback>(zeros, (false,)),
        cisco_hdlc: Layout::of::<cisco_hdlc::CiscoHdlc>(
            &built(cisco_hdlc::CiscoHdlcBuilder::new(nothing)),
            (),
        ),
        ppp: Layout::of::<ppp::Ppp>(zeros, ()),
        framed_ppp: Layout::of::<ppp::Ppp>(&built(framed_ppp), ()),
        pppoe: Layout::of::<pppoe::Pppoe>(zeros, ()),
        vlan: Layout::of::<vlan::Vlan>(zeros, ()),
        mpls: Layout::of::<mpls::Mpls>(zeros, ()),
        llc: Layout::of::<llc::Llc>(zeros, ()),
        arp: Layout::of::<arp::Arp>(&built(arp), ()),
        ipv4: Layout::of::<ipv4::Ipv4>(&built(ipv4::Ipv4Builder::new(v4, v4, nothing)), ()),
        ipv6: Layout::of::<ipv6::Ipv6>(&built(ipv6::Ipv6Builder::new(v6, v6, nothing)), ()),
        ipv6_fragment: Layout::of::<ipv6_fragment::Ipv6Fragment>(zeros, ()),
        udp: Layout::of::<udp::Udp>(zeros, ()),
    }
});

fn built(header: impl Emit) -> [u8; 64] {
    let mut sample = [0; 64];
    header.emit(&mut sample).expect("samples are valid");
    sample
}
