//! `--bind udp:9999=NAME`: a bind without a line in a spec.

use std::ops::RangeInclusive;
use std::str::FromStr;

use wireloom_cli::{Failure, printable};
use wireloom_mpl::layout::{Layout, TableId};
use wireloom_mpl::suggest;
use wireloom_wire::internal::Direction;

use crate::specs;

#[derive(Clone, Debug)]
pub(super) struct Bind {
    table: String,
    pub(super) keys: Vec<RangeInclusive<u64>>,
    /// One for both directions, or one for each.
    pub(super) packets: Vec<(String, Option<Direction>)>,
}

impl FromStr for Bind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once(':').and_then(|(table, rest)| Some((table, rest.split_once('=')?)));
        let (table, (keys, names)) = parts.ok_or("write TABLE:KEYS=NAME, as in udp:9999=sensor")?;

        let table = match table.trim() {
            short if short.eq_ignore_ascii_case("udp") => "udp_port",
            short if short.eq_ignore_ascii_case("tcp") => "tcp_port",
            name => name,
        };
        let most = match table {
            "udp_port" | "tcp_port" | "ethertype" | "link" => u16::MAX.into(),
            "ip_protocol" => u8::MAX.into(),
            _ => u64::MAX,
        };
        let keys = keys.split(',').map(|text| range(text, most)).collect::<Result<_, _>>()?;

        let packets = match Vec::from_iter(names.split(',').map(str::trim))[..] {
            [both] => vec![(both.into(), None)],
            [request, reply] if matches!(table, "udp_port" | "tcp_port") => vec![
                (request.into(), Some(Direction::ToServer)),
                (reply.into(), Some(Direction::ToClient)),
            ],
            _ => {
                return Err(
                    "name one packet, or for a port two, as in tcp:502=request,reply".into()
                );
            }
        };
        Ok(Self { table: table.into(), keys, packets })
    }
}

fn range(text: &str, most: u64) -> Result<RangeInclusive<u64>, String> {
    let key = |part: &str| {
        let key = specs::integer(part.trim()).and_then(|key| u64::try_from(key).ok());
        let refusal = || format!("`{}` is not a key or a range from 0 to {most}", printable(text));
        key.filter(|key| *key <= most).ok_or_else(refusal)
    };
    let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));

    match key(first)?..=key(last)? {
        keys if keys.is_empty() => Err(format!("`{}` runs backwards", printable(text))),
        keys => Ok(keys),
    }
}

impl Bind {
    pub(super) fn table(&self, layout: &Layout) -> Result<TableId, Failure> {
        let names = || layout.tables.iter().map(|table| table.name.as_str());
        if let Some(index) = names().position(|name| !name.is_empty() && name == self.table) {
            return Ok(TableId(index));
        }

        let named = Vec::from_iter(names().filter(|name| !name.is_empty()));
        let hint = match suggest::nearest(&self.table, named.iter().copied().chain(["udp", "tcp"]))
        {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("there are {}", named.join(", ")),
        };
        Err(Failure::Usage(format!("there is no table `{}`; {hint}", printable(&self.table))))
    }
}
