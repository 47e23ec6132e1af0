//! The IPv6 extension headers that may come before a fragment header.

use wireloom_protocols::ah::Ah;
use wireloom_protocols::ipv6::Ipv6;
use wireloom_protocols::ipv6_destination_options::Ipv6DestinationOptions;
use wireloom_protocols::ipv6_hop_by_hop::Ipv6HopByHop;
use wireloom_protocols::ipv6_routing::Ipv6Routing;
use wireloom_protocols::variants::IpProtocol;

use super::Error;

/// An IPv6 payload, divided after some of its extension headers.
#[derive(Clone, Copy)]
pub(super) struct Extensions<'a> {
    payload: &'a [u8],
    first: IpProtocol,
    /// Where the last header that was passed names the next.
    link: Option<usize>,
    /// What `rest` starts with.
    pub(super) next: IpProtocol,
    pub(super) rest: &'a [u8],
}

impl<'a> Extensions<'a> {
    pub(super) fn new(ip: &Ipv6<'a>) -> Self {
        let (payload, first) = (ip.data(), ip.next_header());
        Self { payload, first, link: None, next: first, rest: payload }
    }

    /// The headers that were passed.
    pub(super) fn passed(&self) -> &'a [u8] {
        &self.payload[..self.payload.len() - self.rest.len()]
    }

    /// Passes the next header, and tells its kind, unless it is the fragment header or an upper layer.
    pub(super) fn advance(&mut self) -> Result<Option<IpProtocol>, Error> {
        macro_rules! read {
            ($view:ident) => {{
                let header = $view::parse(self.rest).map_err(Error::Malformed)?;
                (header.next_header(), header.next_header_place(), header.data())
            }};
        }

        let kind = self.next;
        let (next, place, rest) = match kind {
            IpProtocol::HOP_BY_HOP => read!(Ipv6HopByHop),
            IpProtocol::DESTINATION_OPTIONS => read!(Ipv6DestinationOptions),
            IpProtocol::ROUTING => read!(Ipv6Routing),
            IpProtocol::AH => read!(Ah),
            _ => return Ok(None),
        };

        self.link = Some(self.passed().len() + place.bytes().start);
        (self.next, self.rest) = (next, rest);
        Ok(Some(kind))
    }

    /// Replaces `out` with the headers that were passed, now leading to `next`, and gives the
    /// next header for the IPv6 header before them.
    pub(super) fn copy_leading_to(&self, next: IpProtocol, out: &mut Vec<u8>) -> IpProtocol {
        out.clear();
        out.extend_from_slice(self.passed());

        let Some(link) = self.link else { return next };
        out[link] = next.0;
        self.first
    }
}
