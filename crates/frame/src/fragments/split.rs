//! Cutting a packet into fragments.

use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::ipv4_option::Ipv4OptionBuilder;
use wireloom_protocols::ipv6::Ipv6;
use wireloom_protocols::ipv6_fragment::Ipv6FragmentBuilder;
use wireloom_protocols::variants::IpProtocol;
use wireloom_wire::{self as wire, Emit, Keyed};

use super::Error;
use super::extensions::Extensions;
use super::fragment::{Ip, MAX_LENGTH, UNIT, emit};

/// The bit of an IPv4 option's kind that puts it in every fragment (RFC 791, section 3.1).
const COPIED: u8 = 0x80;

/// Cuts an IP packet into fragments of at most `largest` bytes, and gives them to `each` in order.
///
/// A packet that fits is given as it is. IPv4 takes the low 16 bits of `id`, and its
/// `dont_fragment` is copied but not obeyed. After an error, `each` has not been called.
pub fn split(
    packet: &[u8],
    largest: usize,
    id: u32,
    mut each: impl FnMut(&[u8]),
) -> Result<(), Error> {
    match Ip::parse(packet)? {
        Ip::V4(ip) if ip.as_bytes().len() <= largest => each(ip.as_bytes()),
        Ip::V6(ip) if ip.as_bytes().len() <= largest => each(ip.as_bytes()),
        Ip::V4(ip) => split_ipv4(ip, largest, id as u16, &mut each)?,
        Ip::V6(ip) => split_ipv6(ip, largest, id, &mut each)?,
    }
    Ok(())
}

fn split_ipv4(
    ip: Ipv4<'_>,
    largest: usize,
    id: u16,
    each: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    let copied = copied_options(ip).map_err(Error::Malformed)?;
    let first = ip.to_builder().map_err(Error::Malformed)?.with_id(id);

    // The packet may be a fragment itself.
    let (mut offset, mut rest) = (usize::from(ip.fragment_offset()) * UNIT, ip.data());
    if offset + ip.as_bytes().len() > MAX_LENGTH {
        return Err(Error::TooLong);
    }

    let (mut header, mut buffer) = (first, Vec::new());
    loop {
        let empty = header.with_data(Keyed::new(ip.protocol(), &rest[..0]));
        let data = take(&mut rest, empty.encoded_len(), largest)?;

        let fragment = header
            .with_fragment_offset((offset / UNIT) as u16)
            .with_more_fragments(!rest.is_empty() || ip.more_fragments())
            .with_data(Keyed::new(ip.protocol(), data));
        each(emit(fragment, &mut buffer)?);

        if rest.is_empty() {
            return Ok(());
        }
        (header, offset) = (first.with_options(&copied), offset + data.len());
    }
}

fn copied_options(ip: Ipv4<'_>) -> Result<Vec<Ipv4OptionBuilder<'_>>, wire::Error> {
    let copied = ip.options()?.filter(|option| option.kind().0 & COPIED != 0);
    copied.map(|option| option.to_builder()).collect()
}

fn split_ipv6(
    ip: Ipv6<'_>,
    largest: usize,
    id: u32,
    each: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    if ip.data().len() > MAX_LENGTH {
        return Err(Error::TooLong);
    }
    let (header, repeated) = (ip.to_builder().map_err(Error::Malformed)?, per_fragment(&ip)?);
    let fragment = |data| Ipv6FragmentBuilder::new(id, Keyed::new(repeated.next, data));

    let mut rest = repeated.rest;
    let overhead = fragment(&rest[..0]).encoded_len();
    let headers = ip.as_bytes().len() - rest.len() + overhead;
    let (mut tail, mut payload, mut buffer) = (Vec::new(), Vec::new(), Vec::new());

    loop {
        let offset = repeated.rest.len() - rest.len();
        let piece = fragment(take(&mut rest, headers, largest)?)
            .with_fragment_offset((offset / UNIT) as u16)
            .with_more_fragments(!rest.is_empty());

        let next = repeated.copy_leading_to(IpProtocol::FRAGMENT, &mut payload);
        payload.extend_from_slice(emit(piece, &mut tail)?);
        each(emit(header.with_data(Keyed::new(next, &payload[..])), &mut buffer)?);

        if rest.is_empty() {
            return Ok(());
        }
    }
}

/// Passes the headers that nodes on the way must see (RFC 8200, section 4.5).
fn per_fragment<'a>(ip: &Ipv6<'a>) -> Result<Extensions<'a>, Error> {
    let mut extensions = Extensions::new(ip);
    let mut repeated = extensions;

    while let Some(kind) = extensions.advance()? {
        if matches!(kind, IpProtocol::HOP_BY_HOP | IpProtocol::ROUTING) {
            repeated = extensions;
        }
    }
    Ok(repeated)
}

/// Takes the data of the next fragment from `rest`.
fn take<'a>(rest: &mut &'a [u8], headers: usize, largest: usize) -> Result<&'a [u8], Error> {
    let room = largest.checked_sub(headers).filter(|room| *room >= UNIT).ok_or(Error::NoRoom)?;
    let len = if rest.len() <= room { rest.len() } else { room - room % UNIT };

    rest.split_off(..len).ok_or(Error::NoRoom)
}
