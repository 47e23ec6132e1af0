//! The words that stand for numbers.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use super::fields::decimal;
use crate::{DnsClass, DnsType};

/// The spec's names of types, sorted. They lie in the two ranges where IANA has assigned any.
static TYPES: LazyLock<Vec<(&str, DnsType)>> = LazyLock::new(|| {
    let types = (0..1024).chain(32768..33024).map(DnsType);
    let mut named: Vec<_> = types.filter_map(|r#type| Some((type_name(r#type)?, r#type))).collect();

    named.sort_unstable_by_key(|(name, _)| *name);
    named
});

pub(super) fn type_name(r#type: DnsType) -> Option<&'static str> {
    // A tag in a spec cannot have a hyphen.
    if r#type == DnsType::NSAP_PTR { Some("NSAP-PTR") } else { r#type.name() }
}

#[inline]
pub(crate) fn type_of(word: &[u8]) -> Option<DnsType> {
    // Nearly every record of a large zone has one of these.
    Some(match word {
        b"A" => DnsType::A,
        b"NS" => DnsType::NS,
        b"MX" => DnsType::MX,
        b"DS" => DnsType::DS,
        b"TXT" => DnsType::TXT,
        b"PTR" => DnsType::PTR,
        b"SRV" => DnsType::SRV,
        b"AAAA" => DnsType::AAAA,
        b"NSEC" => DnsType::NSEC,
        b"CNAME" => DnsType::CNAME,
        b"RRSIG" => DnsType::RRSIG,
        b"NSEC3" => DnsType::NSEC3,
        _ => return look_up_type(word),
    })
}

fn look_up_type(word: &[u8]) -> Option<DnsType> {
    let upper = word.iter().map(u8::to_ascii_uppercase);

    match TYPES.binary_search_by(|(name, _)| name.bytes().cmp(upper.clone())) {
        Ok(index) => Some(TYPES[index].1),
        Err(_) => numbered("TYPE", word).map(DnsType),
    }
}

#[inline]
pub(crate) fn class_of(word: &[u8]) -> Option<DnsClass> {
    match word {
        b"IN" => Some(DnsClass::IN),
        _ => CLASSES.named(word).or_else(|| numbered("CLASS", word)).map(DnsClass),
    }
}

/// Reads a number that follows a `prefix` in any case.
fn numbered(prefix: &str, word: &[u8]) -> Option<u16> {
    let (start, digits) = word.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then(|| decimal(digits))?
}

/// Numbers and their names. The first name of a number is the one that is shown.
pub(super) struct Mnemonics(pub(super) &'static [(u16, &'static str)]);

impl Mnemonics {
    pub(super) fn named(&self, word: &[u8]) -> Option<u16> {
        let known = self.0.iter().find(|(_, name)| word.eq_ignore_ascii_case(name.as_bytes()));
        known.map(|(number, _)| *number)
    }

    /// Reads a name, or any number that fits `T`.
    pub(super) fn read<T: TryFrom<u32>>(&self, word: &[u8]) -> Option<T> {
        decimal(word).or_else(|| u32::from(self.named(word)?).try_into().ok())
    }

    pub(super) fn show(&self, number: u16) -> impl Display {
        fmt::from_fn(move |f| match self.0.iter().find(|(known, _)| *known == number) {
            Some((_, name)) => f.write_str(name),
            None => number.fmt(f),
        })
    }
}

const CLASSES: Mnemonics = Mnemonics(&[
    (1, "IN"),
    (3, "CH"),
    (3, "CHAOS"),
    (4, "HS"),
    (4, "HESIOD"),
    (254, "NONE"),
    (255, "ANY"),
]);

/// BIND's spellings, then those of IANA where they differ.
pub(super) const ALGORITHMS: Mnemonics = Mnemonics(&[
    (1, "RSAMD5"),
    (2, "DH"),
    (3, "DSA"),
    (5, "RSASHA1"),
    (6, "NSEC3DSA"),
    (7, "NSEC3RSASHA1"),
    (8, "RSASHA256"),
    (10, "RSASHA512"),
    (12, "ECCGOST"),
    (13, "ECDSAP256SHA256"),
    (14, "ECDSAP384SHA384"),
    (15, "ED25519"),
    (16, "ED448"),
    (252, "INDIRECT"),
    (253, "PRIVATEDNS"),
    (254, "PRIVATEOID"),
    (6, "DSA-NSEC3-SHA1"),
    (7, "RSASHA1-NSEC3-SHA1"),
    (12, "ECC-GOST"),
    (13, "ECDSA256"),
    (14, "ECDSA384"),
]);

pub(super) const DIGESTS: Mnemonics = Mnemonics(&[
    (1, "SHA-1"),
    (1, "SHA1"),
    (2, "SHA-256"),
    (2, "SHA256"),
    (3, "GOST"),
    (4, "SHA-384"),
    (4, "SHA384"),
]);

/// RFC 4398, section 2.1.
pub(super) const CERTIFICATES: Mnemonics = Mnemonics(&[
    (1, "PKIX"),
    (2, "SPKI"),
    (3, "PGP"),
    (4, "IPKIX"),
    (5, "ISPKI"),
    (6, "IPGP"),
    (7, "ACPKIX"),
    (8, "IACPKIX"),
    (253, "URI"),
    (254, "OID"),
]);

/// RFC 2535, section 7.1.
pub(super) const KEY_PROTOCOLS: Mnemonics =
    Mnemonics(&[(0, "NONE"), (1, "TLS"), (2, "EMAIL"), (3, "DNSSEC"), (4, "IPSEC"), (255, "ALL")]);

/// RFC 2535, section 7.1, and the secure entry point. `SIG0` to `SIG15` are the last four bits.
const KEY_FLAGS: Mnemonics = Mnemonics(&[
    (0x4000, "NOCONF"),
    (0x8000, "NOAUTH"),
    (0xc000, "NOKEY"),
    (0x2000, "FLAG2"),
    (0x1000, "EXTEND"),
    (0x0800, "FLAG4"),
    (0x0400, "FLAG5"),
    (0x0000, "USER"),
    (0x0100, "ZONE"),
    (0x0200, "HOST"),
    (0x0300, "NTYP3"),
    (0x0080, "FLAG8"),
    (0x0040, "FLAG9"),
    (0x0020, "FLAG10"),
    (0x0010, "FLAG11"),
    (0x0001, "KSK"),
]);

/// Reads the flags of a key: a number, perhaps hexadecimal, or names joined by `|`.
pub(super) fn key_flags(word: &[u8]) -> Option<u16> {
    if let [b'0', b'x' | b'X', digits @ ..] = word {
        return super::address::groups(digits, b' ', 1, 4).map(|flags| flags as u16);
    }

    let flag = |name| KEY_FLAGS.named(name).or(numbered("SIG", name).filter(|&bits| bits < 16));
    decimal(word).or_else(|| {
        word.split(|&byte| byte == b'|').try_fold(0, |all, name| Some(all | flag(name)?))
    })
}

pub(super) const NOTIFICATION_SCHEMES: Mnemonics = Mnemonics(&[(1, "NOTIFY")]);

/// RFC 8945, section 3.
pub(super) const TSIG_ERRORS: Mnemonics =
    Mnemonics(&[(0, "NOERROR"), (16, "BADSIG"), (17, "BADKEY"), (18, "BADTIME"), (22, "BADTRUNC")]);
