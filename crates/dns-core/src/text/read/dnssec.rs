//! Reading the data of DNSSEC's types, and of those that share their layouts.

use std::mem;

use wireloom_protocols::dns_record::*;
use wireloom_protocols::variants::{DnssecAlgorithm, DnssecDigest};

use crate::DnsType as Type;
use crate::text::binary::{BASE32, BASE64, HEX};
use crate::text::encoder::Output;
use crate::text::fields::{Fields, Result, decimal};
use crate::text::mnemonic::{ALGORITHMS, DIGESTS, KEY_PROTOCOLS, key_flags, type_of};
use crate::text::{bitmap, time};

pub(super) fn algorithm(f: &mut Fields<'_>) -> Result<DnssecAlgorithm> {
    f.parse("an algorithm", |word| ALGORITHMS.read(word)).map(DnssecAlgorithm)
}

/// A type, for which its bare number will do as well.
pub(super) fn type_or_number(f: &mut Fields<'_>) -> Result<Type> {
    f.parse("a record type", |word| type_of(word).or_else(|| decimal(word).map(Type)))
}

/// RFC 4034, section 5.3.
pub(super) fn digest(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    let (tag, algorithm) = (f.number("a key tag")?, algorithm(f)?);
    let kind = DnssecDigest(f.parse("a digest type", |word| DIGESTS.read(word))?);
    let digest = f.binary("a digest", &HEX)?;

    match r#type {
        Type::DS => out.emit(DsBuilder::new(tag, algorithm, kind, digest)),
        Type::CDS => out.emit(CdsBuilder::new(tag, algorithm, kind, digest)),
        _ => out.emit(TrustAnchorBuilder::new(r#type, tag, algorithm, kind, digest)),
    }
}

/// RFC 4034, section 2.2.
pub(super) fn key(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    let flags = f.parse("the flags of a key", key_flags)?;
    let protocol = f.parse("a protocol", |word| KEY_PROTOCOLS.read(word))?;
    let (algorithm, key) = (algorithm(f)?, f.binary("a key", &BASE64)?);

    match r#type {
        Type::DNSKEY => out.emit(DnskeyBuilder::new(flags, algorithm, key).with_protocol(protocol)),
        Type::CDNSKEY => {
            out.emit(CdnskeyBuilder::new(flags, algorithm, key).with_protocol(protocol))
        }
        _ => out.emit(KeyBuilder::new(r#type, flags, algorithm, key).with_protocol(protocol)),
    }
}

/// RFC 4034, section 3.2.
pub(super) fn signature(f: &mut Fields<'_>, r#type: Type, out: &mut Output<'_>) -> Result<()> {
    let (covered, algorithm) = (type_or_number(f)?, algorithm(f)?);
    let (labels, ttl) = (f.number("a count of labels")?, f.number("the original TTL")?);
    let until = f.parse("an expiration, as YYYYMMDDHHMMSS", time::timestamp)?;
    let from = f.parse("an inception, as YYYYMMDDHHMMSS", time::timestamp)?;
    let (tag, signer) = (f.number("a key tag")?, f.name("a signer")?);
    let bytes = f.binary("a signature", &BASE64)?;

    if r#type == Type::RRSIG {
        out.emit(RrsigBuilder::new(
            covered, algorithm, labels, ttl, until, from, tag, signer, bytes,
        ))
    } else {
        out.emit(SigBuilder::new(covered, algorithm, labels, ttl, until, from, tag, signer, bytes))
    }
}

/// Emits `$builder` with the remaining fields as its types. Each builder has a list of its own
/// type, so no function can.
macro_rules! emit_with_types {
    ($fields:ident, $out:ident, $builder:expr) => {{
        let builder = $builder;
        let mut types = mem::take($out.types);
        bitmap::read_types($fields, &mut types)?;

        // `Output` notices if a block did not fit.
        let outcome = $out.emit(
            builder.append_types(&|list| bitmap::blocks(&types, |block| _ = list.push(block))),
        );
        *$out.types = types;
        outcome
    }};
}

/// RFC 4034, section 4.2.
pub(super) fn nsec(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    emit_with_types!(f, out, NsecBuilder::new(f.name("the next name")?))
}

/// RFC 7477, section 2.1.2.
pub(super) fn csync(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    emit_with_types!(f, out, CsyncBuilder::new(f.number("a serial")?, f.number("flags")?))
}

/// RFC 5155, section 3.3.
pub(super) fn nsec3(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let (hash, flags, iterations, salt) = hashing(f)?;
    let record = Nsec3Builder::new(f.binary_word("the next hash", &BASE32)?)
        .with_hash_algorithm(hash)
        .with_flags(flags)
        .with_iterations(iterations)
        .with_salt(salt);

    emit_with_types!(f, out, record)
}

/// RFC 5155, section 4.3.
pub(super) fn nsec3_parameters(f: &mut Fields<'_>, out: &mut Output<'_>) -> Result<()> {
    let (hash, flags, iterations, salt) = hashing(f)?;
    let record = Nsec3paramBuilder::new().with_hash_algorithm(hash).with_flags(flags);

    out.emit(record.with_iterations(iterations).with_salt(salt))
}

/// The algorithm, the flags, the iterations and the salt.
fn hashing<'a>(f: &mut Fields<'a>) -> Result<(u8, u8, u16, &'a [u8])> {
    let hash = f.parse("a hash algorithm", |word| DIGESTS.read(word))?;
    let (flags, iterations) = (f.number("flags")?, f.number("a count of iterations")?);
    let salt = match f.word("a salt, or `-`")? {
        b"-" => &[],
        digits => f.decode("a salt", &HEX, [digits])?,
    };
    Ok((hash, flags, iterations, salt))
}
