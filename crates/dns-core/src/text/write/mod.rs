//! Printing records as `dig` does.

use std::fmt::{self, Display, Formatter, Write};

use wireloom_protocols::dns_record::{Data, Tsig};
use wireloom_wire::Error;

use super::address::show_ipv6;
use super::binary::{BASE32, BASE64, HEX};
use super::mnemonic::{ALGORITHMS, CERTIFICATES, TSIG_ERRORS};
use super::string::{joined, quoted, trailing};
use super::time::show_timestamp;
use super::{bitmap, location, name, names, rules, service};
use crate::{DnsType, Record};

/// Writes values with a space between them.
macro_rules! words {
    ($f:ident, $first:expr $(, $rest:expr)* $(,)?) => {{
        Display::fmt(&$first, $f)?;
        $(write!($f, " {}", $rest)?;)*
        Ok(())
    }};
}

mod rare;

/// One line of a zone file, without its end, in printable ASCII and tabs.
impl Display for Record<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut line = Columns { f, column: 0 };

        line.cell(names::spell(self.name(), &mut [0; _]), 24)?;
        line.cell(self.ttl(), 32)?;
        line.cell(super::class(self.class()), 40)?;
        line.cell(super::r#type(self.r#type()), 48)?;
        write!(f, "{}", self.data_text())
    }
}

impl Record<'_> {
    /// The data as a zone file has it. Data that is invalid, or has no other form, is shown as
    /// `\# LENGTH HEX` (RFC 3597).
    pub fn data_text(&self) -> impl Display {
        let record = self.body;

        let text = fmt::from_fn(move |f| match record.validate().and_then(|()| record.data()) {
            Ok(data) if has_text_form(&data) && rules::check(record).is_ok() => everyday(f, data),
            _ => {
                let (bytes, length) = (record.as_bytes(), usize::from(record.length()));
                generic(f, &bytes[bytes.len() - length..])
            }
        });

        // A width that the caller asks for must not reach each number inside.
        fmt::from_fn(move |f| write!(f, "{text}"))
    }
}

/// Text that knows how far along the line it is.
struct Columns<'f, 'w> {
    f: &'f mut Formatter<'w>,
    column: usize,
}

impl Columns<'_, '_> {
    /// Writes `text`, then tabs up to the `next` column, or a space if it has reached that.
    fn cell(&mut self, text: impl Display, next: usize) -> fmt::Result {
        write!(self, "{text}")?;

        let next = next.max(self.column + 1);
        let tabs = next / 8 - self.column / 8;
        self.column = next;
        self.f.write_str(if tabs == 0 { " " } else { &"\t\t\t"[..tabs] })
    }
}

impl Write for Columns<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.column += text.len();
        self.f.write_str(text)
    }
}

fn has_text_form(data: &Data<'_>) -> bool {
    match data {
        Data::Empty(it) => it.r#type() == DnsType::APL,
        Data::Loc(it) => it.version() == 0,
        Data::Atma(it) => it.format() <= 1,
        Data::Apl(it) => items(it.prefixes()).all(|prefix| matches!(prefix.family(), 1 | 2)),
        Data::Opt(_) | Data::Other(_) => false,
        _ => true,
    }
}

fn generic(f: &mut Formatter<'_>, data: &[u8]) -> fmt::Result {
    write!(f, "\\# {}{}", data.len(), unless_empty(data, HEX.words(data)))
}

/// The items of a list in a record that is known to be valid.
fn items<I: Iterator + Clone>(list: Result<I, Error>) -> impl Iterator<Item = I::Item> + Clone {
    list.into_iter().flatten()
}

fn strings<'a>(list: Result<impl Iterator<Item = &'a [u8]> + Clone, Error>) -> impl Display {
    joined(items(list).map(quoted), " ")
}

/// Shows a space and `text`, if there are any `bytes`.
fn unless_empty(bytes: &[u8], text: impl Display) -> impl Display {
    fmt::from_fn(move |f| if bytes.is_empty() { Ok(()) } else { write!(f, " {text}") })
}

/// Shows `text`, or `-` if there are no `bytes`.
fn or_dash(bytes: &[u8], text: impl Display) -> impl Display {
    fmt::from_fn(move |f| if bytes.is_empty() { f.write_str("-") } else { text.fmt(f) })
}

fn everyday(f: &mut Formatter<'_>, data: Data<'_>) -> fmt::Result {
    macro_rules! service {
        ($it:ident) => {{
            let parameters = trailing(items($it.parameters()).map(service::show));
            write!(f, "{} {}{parameters}", $it.priority(), name($it.target()))
        }};
    }

    match data {
        Data::A(it) => words!(f, it.address()),
        Data::Aaaa(it) => words!(f, show_ipv6(it.address())),
        Data::Ns(it) => words!(f, name(it.server())),
        Data::Cname(it) => words!(f, name(it.target())),
        Data::Dname(it) => words!(f, name(it.target())),
        Data::Ptr(it) => words!(f, name(it.target())),
        Data::Mx(it) => words!(f, it.preference(), name(it.exchange())),
        Data::Srv(it) => words!(f, it.priority(), it.weight(), it.port(), name(it.target())),
        Data::Txt(it) => words!(f, strings(it.strings())),
        Data::Spf(it) => words!(f, strings(it.strings())),
        Data::Soa(it) => {
            let numbers = [it.serial(), it.refresh(), it.retry(), it.expire(), it.minimum()];
            words!(f, name(it.primary()), name(it.mailbox()), joined(numbers.iter(), " "))
        }
        Data::Svcb(it) => service!(it),
        Data::Https(it) => service!(it),
        Data::Caa(it) => words!(f, it.flags(), it.tag().escape_ascii(), quoted(it.value())),
        Data::Uri(it) => words!(f, it.priority(), it.weight(), quoted(it.uri())),
        Data::Hinfo(it) => words!(f, quoted(it.cpu()), quoted(it.os())),
        Data::Loc(it) => location::write(f, &it),
        Data::Naptr(it) => {
            let strings =
                joined([it.flags(), it.services(), it.regexp()].into_iter().map(quoted), " ");
            words!(f, it.order(), it.preference(), strings, name(it.replacement()))
        }
        _ => keys(f, data),
    }
}

/// The types that hold keys, digests and certificates.
fn keys(f: &mut Formatter<'_>, data: Data<'_>) -> fmt::Result {
    macro_rules! digest {
        ($it:ident) => {
            words!(
                f,
                $it.key_tag(),
                $it.algorithm().0,
                $it.digest_type().0,
                HEX.words($it.digest())
            )
        };
    }
    macro_rules! key {
        ($it:ident) => {{
            let key = unless_empty($it.public_key(), BASE64.words($it.public_key()));
            write!(f, "{} {} {}{key}", $it.flags(), $it.protocol(), $it.algorithm().0)
        }};
    }
    macro_rules! association {
        ($it:ident) => {
            words!(
                f,
                $it.usage(),
                $it.selector(),
                $it.matching_type(),
                HEX.words($it.association())
            )
        };
    }

    match data {
        Data::Ds(it) => digest!(it),
        Data::Cds(it) => digest!(it),
        Data::TrustAnchor(it) => digest!(it),
        Data::Dnskey(it) => key!(it),
        Data::Cdnskey(it) => key!(it),
        Data::Key(it) => key!(it),
        Data::Tlsa(it) => association!(it),
        Data::Smimea(it) => association!(it),
        Data::Sshfp(it) => {
            let fingerprint = unless_empty(it.fingerprint(), HEX.words(it.fingerprint()));
            write!(f, "{} {}{fingerprint}", it.algorithm(), it.fingerprint_type())
        }
        Data::Zonemd(it) => {
            words!(f, it.serial(), it.scheme(), it.hash_algorithm(), HEX.words(it.digest()))
        }
        Data::Cert(it) => {
            let kind = CERTIFICATES.show(it.certificate_type());
            let algorithm = ALGORITHMS.show(it.algorithm().0.into());
            words!(f, kind, it.key_tag(), algorithm, BASE64.words(it.certificate()))
        }
        _ => proofs(f, data),
    }
}

/// Signatures, and the types that list what exists.
fn proofs(f: &mut Formatter<'_>, data: Data<'_>) -> fmt::Result {
    macro_rules! signature {
        ($it:ident, $show_type:path) => {{
            let covered = $show_type($it.type_covered());
            let times = [$it.expiration(), $it.inception()];
            write!(f, "{covered} {} {} {} ", $it.algorithm().0, $it.labels(), $it.original_ttl())?;
            write!(f, "{} ", joined(times.into_iter().map(show_timestamp), " "))?;
            words!(f, $it.key_tag(), name($it.signer()), BASE64.words($it.signature()))
        }};
    }
    macro_rules! hashing {
        ($it:ident) => {{
            let salt = or_dash($it.salt(), HEX.word($it.salt()));
            write!(f, "{} {} {} {salt}", $it.hash_algorithm(), $it.flags(), $it.iterations())
        }};
    }

    match data {
        Data::Rrsig(it) => signature!(it, super::r#type),
        Data::Sig(it) => signature!(it, type_or_number),
        Data::Tsig(it) => transaction_signature(f, &it),
        Data::Nsec(it) => {
            write!(f, "{}{}", name(it.next_name()), bitmap::show_types(items(it.types())))
        }
        Data::Nsec3param(it) => hashing!(it),
        Data::Nsec3(it) => {
            hashing!(it)?;
            write!(f, " {}{}", BASE32.word(it.next_hash()), bitmap::show_types(items(it.types())))
        }
        Data::Csync(it) => {
            write!(f, "{} {}{}", it.serial(), it.flags(), bitmap::show_types(items(it.types())))
        }
        Data::Nxt(it) => {
            let types = bitmap::numbers(it.bitmap()).map(DnsType).map(type_or_number);
            write!(f, "{}{}", name(it.next_name()), trailing(types))
        }
        _ => rare::write(f, data),
    }
}

/// SIG and NXT are older than `TYPEnnn`.
fn type_or_number(r#type: DnsType) -> impl Display {
    fmt::from_fn(move |f| match r#type.name() {
        Some(_) => super::r#type(r#type).fmt(f),
        None => r#type.0.fmt(f),
    })
}

fn transaction_signature(f: &mut Formatter<'_>, it: &Tsig<'_>) -> fmt::Result {
    let (mac, other) = (it.mac(), it.other_data());

    write!(f, "{} {} {} ", name(it.algorithm_name()), it.time_signed(), it.fudge())?;
    write!(f, "{}{} ", mac.len(), unless_empty(mac, BASE64.words(mac)))?;
    words!(f, it.original_id(), TSIG_ERRORS.show(it.error()), other.len(), BASE64.words(other))
}
