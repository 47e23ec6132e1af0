//! The parameters of SVCB and HTTPS records (RFC 9460, sections 2.1, 7 and 8).

use std::fmt::{self, Display};

use wireloom_protocols::dns_generic_service_parameter::DnsGenericServiceParameterBuilder;
use wireloom_protocols::dns_record::{HttpsBuilder, SvcbBuilder};
use wireloom_protocols::dns_service_parameter::*;
use wireloom_protocols::variants::DnsServiceKey as Key;
use wireloom_wire::{Emit, Error};

use super::address;
use super::binary::BASE64;
use super::encoder::Output;
use super::fields::{Fields, Result, TOO_LONG, decimal, excerpt};
use super::string::{joined, quoted, write_escaped};
use crate::DnsType;

/// The names of the keys from 0 up.
const NAMES: [&str; 9] = [
    "mandatory",
    "alpn",
    "no-default-alpn",
    "port",
    "ipv4hint",
    "ech",
    "ipv6hint",
    "dohpath",
    "ohttp",
];

/// Later keys are shown as numbers, which every reader of RFC 9460 knows.
const LAST_SHOWN_BY_NAME: Key = Key::IPV6_HINT;

pub(super) fn read(f: &mut Fields<'_>, r#type: DnsType, out: &mut Output<'_>) -> Result<()> {
    let (priority, target) = (f.number("a priority")?, f.name("a target")?);

    // Each is encoded by itself, since they may come in any order and must go out sorted.
    let mut encoded = Vec::new();
    while !f.is_empty() {
        encoded.push(read_parameter(f)?);
    }
    encoded.sort_by_key(|(key, _)| key.0);

    let parameters = encoded.iter().map(|(key, bytes)| {
        let parameter = DnsServiceParameter::parse(bytes).and_then(|view| view.to_builder());
        parameter
            .map_err(|_| f.mistake(format_args!("the value of {} is malformed", show_key(*key))))
    });
    let parameters = parameters.collect::<Result<Vec<_>>>()?;

    match r#type {
        DnsType::SVCB => out.emit(SvcbBuilder::new(priority, target).with_parameters(&parameters)),
        _ => out.emit(HttpsBuilder::new(priority, target).with_parameters(&parameters)),
    }
}

/// Reads `key`, `key=value` or `key="value"`.
fn read_parameter(f: &mut Fields<'_>) -> Result<(Key, Vec<u8>)> {
    let mut parts = f.word("a parameter")?.splitn(2, |&byte| byte == b'=');
    let name = parts.next().unwrap_or_default();
    let key =
        key_of(name).ok_or_else(|| f.unexpected("a parameter such as alpn or key65000", name))?;
    let text = match parts.next() {
        Some([]) => f.attached().unwrap_or_default(),
        text => text.unwrap_or_default(),
    };

    // After a key that is given by its number, the value is as on the wire.
    let value = f.unescaped(text)?;
    let encoded = match key {
        _ if name.starts_with(b"key") => Some(encode_bytes(key, value)),
        Key::ECH => Some(encode_bytes(key, f.decode("a configuration", &BASE64, [value])?)),
        _ => encode(key, value),
    };

    match encoded {
        Some(Ok(bytes)) => Ok((key, bytes)),
        Some(Err(_)) if value.len() > 255 => Err(f.mistake(TOO_LONG)),
        _ if text.is_empty() => Err(f.mistake(format_args!("{} needs a value", show_key(key)))),
        _ => Err(f.mistake(format_args!("{} cannot be {}", show_key(key), excerpt(text)))),
    }
}

fn key_of(name: &[u8]) -> Option<Key> {
    match name.strip_prefix(b"key") {
        Some([b'0', _, ..]) => None,
        Some(digits) => decimal(digits).map(Key),
        None => NAMES.iter().position(|known| known.as_bytes() == name).map(|key| Key(key as u16)),
    }
}

type Encoded = std::result::Result<Vec<u8>, Error>;

fn encode_bytes(key: Key, value: &[u8]) -> Encoded {
    DnsGenericServiceParameterBuilder::new(key, value).to_vec()
}

/// Encodes a parameter, if `value` has the syntax of its `key`.
fn encode(key: Key, value: &[u8]) -> Option<Encoded> {
    fn list<T>(value: &[u8], read: impl Fn(&[u8]) -> Option<T>) -> Option<Vec<T>> {
        items(value)?.iter().map(|item| read(item)).collect()
    }
    let encode = |body: BodyBuilder<'_>| Some(DnsServiceParameterBuilder::new(body).to_vec());

    match key {
        Key::MANDATORY => {
            let mut keys = list(value, key_of)?;
            keys.sort_by_key(|key| key.0);
            encode(MandatoryBuilder::new().with_keys(&keys).into())
        }
        Key::ALPN => {
            let protocols = items(value)?;
            let protocols: Vec<_> = protocols.iter().map(Vec::as_slice).collect();
            encode(AlpnBuilder::new().with_protocols(&protocols).into())
        }
        Key::PORT => encode(PortBuilder::new(decimal(value)?).into()),
        Key::IPV4_HINT => {
            encode(Ipv4HintBuilder::new().with_addresses(&list(value, address::ipv4)?).into())
        }
        Key::IPV6_HINT => {
            encode(Ipv6HintBuilder::new().with_addresses(&list(value, address::ipv6)?).into())
        }
        _ => Some(encode_bytes(key, value)),
    }
}

/// Splits a list at its commas. It has a second level of escapes (RFC 9460, appendix A.1).
fn items(value: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut items = vec![Vec::new()];
    let mut bytes = value.iter().copied();

    while let Some(byte) = bytes.next() {
        match byte {
            b',' => items.push(Vec::new()),
            b'\\' => items.last_mut()?.push(bytes.next()?),
            _ => items.last_mut()?.push(byte),
        }
    }
    items.iter().all(|item| !item.is_empty()).then_some(items)
}

/// Names a rule that `parameters` break.
pub(super) fn check<'a>(
    parameters: impl Iterator<Item = DnsServiceParameter<'a>> + Clone,
) -> std::result::Result<(), &'static str> {
    let keys: Vec<u16> = parameters.clone().map(|parameter| parameter.key().0).collect();
    let has = |key: Key| keys.binary_search(&key.0).is_ok();
    if !keys.is_sorted_by(|a, b| a < b) {
        return Err("a parameter is repeated or out of order");
    }

    for parameter in parameters {
        let (holds, rule) = match parameter.body().map_err(|_| "a parameter is malformed")? {
            Body::Mandatory(list) => {
                let listed = list.keys().into_iter().flatten();
                let ascending = listed.clone().is_sorted_by(|a, b| a.0 < b.0);
                let present = listed.into_iter().all(|key| key != Key::MANDATORY && has(key));
                (
                    ascending && present,
                    "mandatory must list other parameters of the record, once each",
                )
            }
            Body::Alpn(list) => (
                list.protocols().into_iter().flatten().all(|protocol| !protocol.is_empty()),
                "alpn has an empty protocol",
            ),
            Body::NoDefaultAlpn => (has(Key::ALPN), "no-default-alpn needs alpn"),
            Body::Other(other) => match other.key() {
                Key::DOH_PATH => (is_doh_path(other.data()), "dohpath must be like /query{?dns}"),
                key => (key == Key::ECH || key.0 > Key::DOH_PATH.0, "a value has the wrong length"),
            },
            _ => (true, ""),
        };

        let is_list =
            matches!(parameter.key(), Key::MANDATORY | Key::ALPN | Key::IPV4_HINT | Key::IPV6_HINT);
        if is_list && parameter.length() == 0 {
            return Err("a list is empty");
        }
        holds.then_some(()).ok_or(rule)?;
    }
    Ok(())
}

/// Whether `path` is a relative URI template with the variable `dns` (RFC 9461, section 5).
fn is_doh_path(path: &[u8]) -> bool {
    let Ok(path) = str::from_utf8(path) else { return false };
    let expressions = path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let mut variables = expressions
        .flat_map(|list| list.trim_start_matches(['+', '#', '.', '/', ';', '?', '&']).split(','));

    path.starts_with('/') && variables.any(|it| it.split([':', '*']).next() == Some("dns"))
}

fn show_key(key: Key) -> impl Display {
    fmt::from_fn(move |f| match NAMES[..=LAST_SHOWN_BY_NAME.0.into()].get(usize::from(key.0)) {
        Some(name) => f.write_str(name),
        None => write!(f, "key{}", key.0),
    })
}

/// Shows a parameter that has passed [`check`].
pub(super) fn show(parameter: DnsServiceParameter<'_>) -> impl Display {
    fn list<I: Iterator<Item = T> + Clone, T, D: Display>(
        items: std::result::Result<I, Error>,
        show: fn(T) -> D,
    ) -> impl Display {
        joined(items.into_iter().flatten().map(show), ",")
    }

    fmt::from_fn(move |f| {
        show_key(parameter.key()).fmt(f)?;
        match parameter.body() {
            Ok(Body::Mandatory(it)) => write!(f, "={}", list(it.keys(), show_key)),
            Ok(Body::Alpn(it)) => write!(f, "=\"{}\"", list(it.protocols(), show_protocol)),
            Ok(Body::Port(it)) => write!(f, "={}", it.port()),
            Ok(Body::Ipv4Hint(it)) => write!(f, "={}", list(it.addresses(), |address| address)),
            Ok(Body::Ipv6Hint(it)) => write!(f, "={}", list(it.addresses(), address::show_ipv6)),
            Ok(Body::Other(it)) if !it.data().is_empty() => match it.key() {
                Key::ECH => write!(f, "={}", BASE64.word(it.data())),
                _ => write!(f, "={}", quoted(it.data())),
            },
            _ => Ok(()),
        }
    })
}

fn show_protocol(protocol: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        protocol.iter().try_for_each(|&byte| match byte {
            b',' => f.write_str(r"\\,"),
            b'\\' => f.write_str(r"\\\\"),
            b' ' => f.write_str(r"\032"),
            _ => write_escaped(f, byte),
        })
    })
}
