//! Reading the data of the everyday types.
//!
//! Arguments are evaluated from left to right, so a builder's call reads as the line does.

mod dnssec;
mod rare;

use wireloom_protocols::dns_record::*;

use crate::DnsType as Type;
use crate::text::binary::{BASE64, HEX};
use crate::text::encoder::Output;
use crate::text::fields::{Fields, Result};
use crate::text::{duration, location, service};

/// Reads the data of any type, in the form that is its own.
#[inline]
pub(super) fn data(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    match r#type {
        Type::A => out.emit(ABuilder::new(f.ipv4()?)),
        Type::AAAA => out.emit(AaaaBuilder::new(f.ipv6()?)),
        Type::NS => out.emit(NsBuilder::new(f.name("a name server")?)),
        Type::CNAME => out.emit(CnameBuilder::new(f.name("a target")?)),
        Type::DNAME => out.emit(DnameBuilder::new(f.name("a target")?)),
        Type::PTR => out.emit(PtrBuilder::new(f.name("a target")?)),
        Type::MX => out.emit(MxBuilder::new(f.number("a preference")?, f.name("a mail server")?)),
        Type::SRV => out.emit(SrvBuilder::new(
            f.number("a priority")?,
            f.number("a weight")?,
            f.number("a port")?,
            f.name("a target")?,
        )),
        Type::TXT => strings(f, |strings| out.emit(TxtBuilder::new().with_strings(strings))),
        Type::SOA => out.emit(soa(f)?),
        Type::DS | Type::CDS | Type::TA | Type::DLV => dnssec::digest(f, r#type, out),
        Type::DNSKEY | Type::CDNSKEY | Type::KEY | Type::RKEY => dnssec::key(f, r#type, out),
        Type::RRSIG | Type::SIG => dnssec::signature(f, r#type, out),
        Type::NSEC => dnssec::nsec(f, out),
        Type::NSEC3 => dnssec::nsec3(f, out),
        Type::NSEC3PARAM => dnssec::nsec3_parameters(f, out),
        Type::CSYNC => dnssec::csync(f, out),
        _ => occasional(f, r#type, out),
    }
}

fn occasional(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    match r#type {
        Type::SVCB | Type::HTTPS => service::read(f, r#type, out),
        Type::LOC => out.emit(location::read(f)?),
        Type::SPF => strings(f, |strings| out.emit(SpfBuilder::new().with_strings(strings))),
        Type::HINFO => out.emit(HinfoBuilder::new(f.string("a CPU")?, f.string("a system")?)),
        Type::NAPTR => out.emit(naptr(f)?),
        Type::CAA => {
            let (flags, tag) = (f.number("flags")?, f.word("a tag")?);
            out.emit(CaaBuilder::new(tag, f.bytes("a value")?).with_flags(flags))
        }
        Type::URI => {
            let (priority, weight) = (f.number("a priority")?, f.number("a weight")?);
            if let Some(bare) = f.peek(0) {
                return Err(f.unexpected("a URI in quotes", bare));
            }
            out.emit(UriBuilder::new(priority, weight, f.bytes("a URI")?))
        }
        Type::SSHFP => out.emit(SshfpBuilder::new(
            f.number("an algorithm")?,
            f.number("a fingerprint type")?,
            f.binary("a fingerprint", &HEX)?,
        )),
        Type::TLSA | Type::SMIMEA => {
            let (usage, selector) = (f.number("a usage")?, f.number("a selector")?);
            let (matching, data) = (f.number("a matching type")?, f.binary("the data", &HEX)?);
            match r#type {
                Type::TLSA => out.emit(TlsaBuilder::new(usage, selector, matching, data)),
                _ => out.emit(SmimeaBuilder::new(usage, selector, matching, data)),
            }
        }
        Type::ZONEMD => out.emit(ZonemdBuilder::new(
            f.number("a serial")?,
            f.number("a scheme")?,
            f.number("a hash algorithm")?,
            f.binary("a digest", &HEX)?,
        )),
        Type::DHCID | Type::OPENPGPKEY | Type::HHIT | Type::BRID => {
            rare::opaque(r#type, f.binary("the data", &BASE64)?, out)
        }
        _ => rare::data(f, r#type, out),
    }
}

/// Gives the remaining fields, one at least, to `emit` as strings.
fn strings<'a>(f: &mut Fields<'a>, emit: impl FnOnce(&[&'a [u8]]) -> Result<()>) -> Result<()> {
    // Only a record with more strings than this takes memory of its own.
    let mut few = [&[][..]; 8];

    for count in 1..=few.len() {
        few[count - 1] = f.string("a string")?;
        if f.is_empty() {
            return emit(&few[..count]);
        }
    }

    let mut many = few.to_vec();
    while !f.is_empty() {
        many.push(f.string("a string")?);
    }
    emit(&many)
}

fn soa<'a>(f: &mut Fields<'a>) -> Result<SoaBuilder<'a>> {
    Ok(SoaBuilder::new(
        f.name("the primary name server")?,
        f.name("a mailbox")?,
        f.number("a serial")?,
        f.parse("a refresh time", duration)?,
        f.parse("a retry time", duration)?,
        f.parse("an expiry time", duration)?,
        f.parse("a minimum TTL", duration)?,
    ))
}

fn naptr<'a>(f: &mut Fields<'a>) -> Result<NaptrBuilder<'a>> {
    Ok(NaptrBuilder::new(
        f.number("an order")?,
        f.number("a preference")?,
        f.string("flags")?,
        f.string("services")?,
        f.string("a regular expression")?,
        f.name("a replacement")?,
    ))
}
