//! Which frames are worth following. This runs for each of them, on the one thread that reads.

use wireloom_frame::conversation::{Ports, Service};
use wireloom_frame::{Decoder, Frame};
use wireloom_protocols::ethernet::Ethernet;
use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::ipv6::Ipv6;
use wireloom_protocols::tcp::Tcp;
use wireloom_protocols::udp::Udp;
use wireloom_protocols::variants::{Ethertype, IpProtocol, LinkType};

pub(super) struct Interest {
    carriers: Decoder,
}

impl Interest {
    pub(super) fn new(decoder: &Decoder) -> Self {
        Self { carriers: decoder.of_carriers() }
    }

    #[inline]
    pub(super) fn wants(&self, frame: Frame<'_>) -> bool {
        let may_tunnel = |ports: Ports| !ports.is_tcp && self.has(ports, |it| it.carries);

        match plain_ports(frame) {
            Some(ports) if !self.carriers.is_bound(ports) => false,
            Some(ports) if !may_tunnel(ports) => self.wants_ports(ports),
            _ => self.wants_after_a_walk(frame),
        }
    }

    /// A frame without ports may be a later fragment of a segment.
    #[inline(never)]
    fn wants_after_a_walk(&self, frame: Frame<'_>) -> bool {
        match self.carriers.ports(frame) {
            Ok(ports) => self.wants_ports(ports),
            Err(last) => matches!(last, "ipv4" | "ipv6_fragment"),
        }
    }

    fn wants_ports(&self, ports: Ports) -> bool {
        let [from, to] = ports.numbers;
        let needs_history =
            |it: Service| it.is_framed || it.has_memory || it.is_directed && from == to;

        self.has(ports, needs_history)
            || self.has(Ports { numbers: [to, from], ..ports }, needs_history)
    }

    fn has(&self, ports: Ports, quality: impl FnOnce(Service) -> bool) -> bool {
        self.carriers.service(ports).is_some_and(quality)
    }
}

/// The ports of the commonest frames, for a fraction of the cost of a walk through their layers.
#[inline(always)]
fn plain_ports(frame: Frame<'_>) -> Option<Ports> {
    if frame.link_type != u16::from(LinkType::ETHERNET) {
        return None;
    }
    let ethernet = Ethernet::parse(frame.bytes).ok()?;

    let (protocol, bytes) = match ethernet.ethertype() {
        Ethertype::IPV4 => {
            let ip = Ipv4::parse(ethernet.data()).ok().filter(|ip| ip.fragment_offset() == 0)?;
            (ip.protocol(), ip.data())
        }
        Ethertype::IPV6 => {
            Ipv6::parse(ethernet.data()).ok().map(|ip| (ip.next_header(), ip.data()))?
        }
        _ => return None,
    };
    let numbers = match protocol {
        IpProtocol::TCP => Tcp::parse(bytes).map(|tcp| [tcp.src_port(), tcp.dst_port()]),
        IpProtocol::UDP => Udp::parse(bytes).map(|udp| [udp.src_port(), udp.dst_port()]),
        _ => return None,
    };
    Some(Ports { is_tcp: protocol == IpProtocol::TCP, numbers: numbers.ok()? })
}
