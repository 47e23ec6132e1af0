//! Reading the data of types that are experimental, historic or seldom seen.

use std::net::Ipv6Addr;

use wireloom_protocols::dns_address_prefix::DnsAddressPrefixBuilder;
use wireloom_protocols::dns_record::*;

use super::{dnssec, strings};
use crate::DnsType as Type;
use crate::text::binary::{BASE64, HEX};
use crate::text::encoder::Output;
use crate::text::fields::{Fields, Result, decimal};
use crate::text::mnemonic::{CERTIFICATES, NOTIFICATION_SCHEMES};
use crate::text::{address, bitmap, ports};

/// The types that have only names, strings and numbers.
pub(super) fn data(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    match r#type {
        Type::MB | Type::MG | Type::MR => {
            out.emit(ObsoleteMailBuilder::new(r#type, f.name("a name")?))
        }
        Type::MINFO => out.emit(MinfoBuilder::new(f.name("a mailbox")?, f.name("a mailbox")?)),
        Type::RP => out.emit(RpBuilder::new(f.name("a mailbox")?, f.name("a name")?)),
        Type::AFSDB => out.emit(AfsdbBuilder::new(f.number("a subtype")?, f.name("a server")?)),
        Type::RT | Type::KX | Type::LP => {
            out.emit(IntermediaryBuilder::new(r#type, f.number("a preference")?, f.name("a host")?))
        }
        Type::PX => out.emit(PxBuilder::new(
            f.number("a preference")?,
            f.name("a name")?,
            f.name("a name")?,
        )),
        Type::NSAP_PTR => out.emit(NsapPtrBuilder::new(f.name("a target")?)),
        Type::TALINK => out.emit(TalinkBuilder::new(f.name("a name")?, f.name("a name")?)),
        Type::L32 => out.emit(L32Builder::new(f.number("a preference")?, f.ipv4()?)),
        Type::DSYNC => out.emit(DsyncBuilder::new(
            dnssec::type_or_number(f)?,
            f.parse("a scheme", |word| NOTIFICATION_SCHEMES.read(word))?,
            f.number("a port")?,
            f.name("a target")?,
        )),
        Type::X25
        | Type::ISDN
        | Type::GPOS
        | Type::NINFO
        | Type::AVC
        | Type::RESINFO
        | Type::WALLET => {
            strings(f, |strings| out.emit(StringsBuilder::new(r#type).with_strings(strings)))
        }
        _ => irregular(f, r#type, out),
    }
}

/// The types that have a syntax of their own.
fn irregular(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    match r#type {
        Type::A6 => a6(f, out),
        Type::AMTRELAY => out.emit(amt_relay(f)?),
        Type::APL => address_prefixes(f, out),
        Type::ATMA => atm_address(f, out),
        Type::CERT => out.emit(CertBuilder::new(
            f.parse("a certificate type", |word| CERTIFICATES.read(word))?,
            f.number("a key tag")?,
            dnssec::algorithm(f)?,
            f.binary("a certificate", &BASE64)?,
        )),
        Type::DOA => out.emit(digital_object(f)?),
        Type::EID | Type::NIMLOC => opaque(r#type, f.binary("the data", &HEX)?, out),
        Type::EUI48 | Type::EUI64 => {
            let len = if r#type == Type::EUI48 { 6 } else { 8 };
            let what = format!("{len} bytes in hexadecimal, joined by hyphens");
            let eui = f.parse(&what, |word| address::groups(word, b'-', len, 2))?;
            out.emit(EuiBuilder::new(r#type, &eui.to_be_bytes()[8 - len..]))
        }
        Type::HIP => host_identity(f, out),
        Type::IPSECKEY => out.emit(ipsec_key(f)?),
        Type::NID | Type::L64 => out.emit(IlnpBuilder::new(
            r#type,
            f.number("a preference")?,
            f.parse("four groups, as in 14:4fff:ff20:ee64", |word| {
                address::groups(word, b':', 4, 4)
            })?,
        )),
        Type::NSAP => {
            let digits = f.parse("an address that starts with 0x", |word| {
                word.strip_prefix(b"0x").or(word.strip_prefix(b"0X"))
            })?;
            opaque(r#type, dotted_hex(f, digits)?, out)
        }
        Type::NXT => nxt(f, out),
        Type::SINK => out.emit(SinkBuilder::new(
            f.number("a meaning")?,
            f.number("a coding")?,
            f.number("a subcoding")?,
            f.binary("the data", &BASE64)?,
        )),
        Type::WKS => well_known_services(f, out),
        _ => Err(f.mistake(format_args!(
            "the data of {} has no text form; write it as `\\# LENGTH HEX`",
            crate::text::r#type(r#type)
        ))),
    }
}

pub(super) fn opaque(r#type: Type, data: &[u8], out: &mut Output<'_>) -> Result<()> {
    match data {
        [] => out.emit(EmptyBuilder::new(r#type)),
        _ => out.emit(OpaqueBuilder::new(r#type, data)),
    }
}

fn dotted_hex<'a>(f: &mut Fields<'a>, digits: &'a [u8]) -> Result<&'a [u8]> {
    f.decode("an address", &HEX, digits.split(|&byte| byte == b'.'))
}

/// RFC 2874, section 3.1.3.
fn a6(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let length =
        f.parse("a prefix length from 0 to 128", |word| decimal(word).filter(|n| *n <= 128_u8))?;
    let suffix = if length == 128 { 0 } else { f.ipv6()?.to_bits() & u128::MAX >> length };
    let suffix = u128::to_be_bytes(suffix);

    let record = A6Builder::new(length, &suffix[usize::from(length / 8)..]);
    out.emit(if length == 0 { record } else { record.with_prefix_name(f.name("a prefix")?) })
}

/// RFC 8777, section 4.3.1.
fn amt_relay<'a>(f: &mut Fields<'a>) -> Result<AmtrelayBuilder<'a>> {
    let precedence = f.number("a precedence")?;
    let optional = f.parse("0 or 1", |word| decimal::<u8>(word).filter(|&bit| bit <= 1))? == 1;
    let relay = match gateway_type(f)? {
        0 => no_gateway(f).map(|()| AmtrelayRelayBuilder::NoRelay)?,
        1 => Ipv4RelayBuilder::new(f.ipv4()?).into(),
        2 => Ipv6RelayBuilder::new(f.ipv6()?).into(),
        _ => NamedRelayBuilder::new(f.name("a relay")?).into(),
    };
    Ok(AmtrelayBuilder::new(precedence, optional, relay))
}

/// RFC 4025, section 3.1.
fn ipsec_key<'a>(f: &mut Fields<'a>) -> Result<IpseckeyBuilder<'a>> {
    let (precedence, kind) = (f.number("a precedence")?, gateway_type(f)?);
    let algorithm = f.number("an algorithm")?;
    let gateway = match kind {
        0 => no_gateway(f).map(|()| IpseckeyGatewayBuilder::NoGateway)?,
        1 => Ipv4GatewayBuilder::new(f.ipv4()?).into(),
        2 => Ipv6GatewayBuilder::new(f.ipv6()?).into(),
        _ => NamedGatewayBuilder::new(f.name("a gateway")?).into(),
    };
    Ok(IpseckeyBuilder::new(precedence, algorithm, gateway, f.binary("a key", &BASE64)?))
}

fn gateway_type(f: &mut Fields<'_>) -> Result<u8> {
    f.parse("a kind of address from 0 to 3", |word| decimal(word).filter(|&kind| kind <= 3))
}

fn no_gateway(f: &mut Fields<'_>) -> Result<()> {
    f.parse("`.` for no address", |word| (word == b".").then_some(()))
}

/// RFC 3123, section 5.
fn address_prefixes(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let mut parsed = Vec::new();
    while !f.is_empty() {
        parsed.push(f.parse("a prefix, as in 1:192.0.2.0/24 or !2:2001:db8::/32", address_prefix)?);
    }
    if parsed.is_empty() {
        return out.emit(EmptyBuilder::new(Type::APL));
    }

    let prefixes = parsed.iter().map(|(negated, family, address, length)| {
        let len = address.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        DnsAddressPrefixBuilder::new(*family, *length, &address[..len]).with_negated(*negated)
    });
    out.emit(AplBuilder::new().with_prefixes(&prefixes.collect::<Vec<_>>()))
}

/// Whether it is negated, its family, its address followed by zeros, and its length.
fn address_prefix(word: &[u8]) -> Option<(bool, u16, [u8; 16], u8)> {
    let word = str::from_utf8(word).ok()?;
    let (family, prefix) = word.strip_prefix('!').unwrap_or(word).split_once(':')?;
    let (address, length) = prefix.split_once('/')?;

    let family = decimal(family.as_bytes())?;
    let address = match family {
        1 => Ipv6Addr::from(u128::from(address::ipv4(address.as_bytes())?.to_bits()) << 96),
        2 => address::ipv6(address.as_bytes())?,
        _ => return None,
    };
    Some((word.starts_with('!'), family, address.octets(), decimal(length.as_bytes())?))
}

/// `+` and the digits of an E.164 number, or hexadecimal. Dots may stand between digits.
fn atm_address(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let word = f.word("an ATM address")?;
    let digits = word.strip_prefix(b"+").unwrap_or(word);
    let groups = digits.split(|&byte| byte == b'.');
    if groups.clone().any(<[u8]>::is_empty) {
        return Err(f.unexpected("an ATM address", word));
    }

    if word.starts_with(b"+") {
        out.emit(AtmaBuilder::new(1, &groups.collect::<Vec<_>>().concat()[..]))
    } else {
        out.emit(AtmaBuilder::new(0, dotted_hex(f, digits)?))
    }
}

fn digital_object<'a>(f: &mut Fields<'a>) -> Result<DoaBuilder<'a>> {
    let (enterprise, kind) = (f.number("an enterprise")?, f.number("a type")?);
    let (location, media_type) = (f.number("a location")?, f.string("a media type")?);
    let content = match f.peek(0) {
        None | Some(b"-") => f.word("the data, or `-`").map(|_| &[][..])?,
        _ => f.binary("the data", &BASE64)?,
    };
    Ok(DoaBuilder::new(enterprise, kind, location, media_type, content))
}

/// RFC 8005, section 6.
fn host_identity(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let record = HipBuilder::new(
        f.number("an algorithm")?,
        f.binary_word("a host identity tag", &HEX)?,
        f.binary_word("a key", &BASE64)?,
    );

    let mut servers = Vec::new();
    while !f.is_empty() {
        servers.push(f.name("a rendezvous server")?);
    }
    out.emit(record.with_servers(&servers))
}

/// RFC 2535, section 7.3.
fn nxt(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let next = f.name("the next name")?;

    let mut types = Vec::new();
    while !f.is_empty() {
        types.push(dnssec::type_or_number(f)?.0);
    }
    out.emit(NxtBuilder::new(next, &bitmap::from_numbers(&types)[..]))
}

/// RFC 1035, section 3.4.2.
fn well_known_services(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let address = f.ipv4()?;
    let protocol = f.parse("a protocol or its number", |word| ports::PROTOCOLS.read(word))?;

    let mut ports = Vec::new();
    while !f.is_empty() {
        ports.push(f.parse("a well-known service or a port", |word| ports::SERVICES.read(word))?);
    }
    out.emit(WksBuilder::new(address, protocol, &bitmap::from_numbers(&ports)[..]))
}
