//! Whether the cards put both directions of a flow on the queues of one worker.

use super::{card, unsuitable};
use crate::live::interface::Interface;
use crate::live::sys::ethtool::Rss;
use crate::live::{Error, Options, Spread};

const TOEPLITZ: u8 = 1;

/// `RXH_XFRM_SYM_XOR` and `RXH_XFRM_SYM_OR_XOR`, which make any key symmetric.
const SYMMETRIC_TRANSFORMS: u8 = 0b11;

/// The most of a key that is used: the length of two IPv6 addresses and two ports, and four more.
const USED_KEY_LEN: usize = 40;

/// The kinds of flow, by `ethtool`'s names and the kernel's numbers.
const FLOWS: [(&str, u32); 4] = [("tcp4", 1), ("udp4", 2), ("tcp6", 5), ("udp6", 6)];

// The `RXH_` bits of both addresses, of both ports, and of what is the same in both directions.
const ADDRESSES: u64 = 0x30;
const PORTS: u64 = 0xc0;
const VLAN_AND_PROTOCOL: u64 = 0x0c;

struct Settings {
    name: String,
    rss: Rss,
    /// What is hashed of each of [`FLOWS`], where the driver says.
    fields: [Option<u64>; 4],
}

pub(super) fn check(interfaces: &[Interface], options: &Options) -> Result<(), Error> {
    let ask = |interface| {
        let card = card(interface);
        let rss = card.rss().map_err(|cause| {
            unsuitable(format!(
                "{interface} does not say how it spreads frames over its queues ({cause}), so a \
                 flow could be split between workers; take one worker, or AF_PACKET"
            ))
        })?;
        let fields = FLOWS.map(|(_, kind)| card.hashed_fields(kind).ok());
        Ok(Settings { name: interface.to_string(), rss, fields })
    };

    let cards = interfaces.iter().map(ask).collect::<Result<Vec<_>, _>>()?;
    judge(&cards, options).map_err(unsuitable)
}

fn judge(cards: &[Settings], options: &Options) -> Result<(), String> {
    let first = &cards[0];
    let same_hash = |other: &Settings| {
        let (a, b) = (&first.rss, &other.rss);
        (a.function, a.transform) == (b.function, b.transform)
            && used(&a.key) == used(&b.key)
            && deal_alike(&a.table, &b.table, options.workers)
    };

    let fault = match cards.iter().find(|card| !is_symmetric(&card.rss) || !same_hash(card)) {
        None => return cards.iter().try_for_each(|card| judge_fields(card, first, options.spread)),
        Some(card) if is_symmetric(&card.rss) => {
            format!("{} and {} spread frames differently", first.name, card.name)
        }
        Some(card) => format!("the RSS hash of {} is not symmetric", card.name),
    };

    let fixes: Vec<_> = cards.iter().map(|card| fix(card, options.workers)).collect();
    Err(format!(
        "{fault}, so flows would be split between workers; fix it with: {}",
        fixes.join(" && ")
    ))
}

/// Swapping addresses or ports moves them by a multiple of 16 bits, which makes no difference to
/// Toeplitz if the key repeats at that distance.
fn is_symmetric(rss: &Rss) -> bool {
    let key = used(&rss.key);
    let repeats = key.len() > 2 && key[2..] == key[..key.len() - 2];

    rss.transform & SYMMETRIC_TRANSFORMS != 0 || (rss.function == TOEPLITZ && repeats)
}

fn used(key: &[u8]) -> &[u8] {
    &key[..key.len().min(USED_KEY_LEN)]
}

/// Whether each hash leads to the same worker through both tables.
fn deal_alike(a: &[u32], b: &[u32], workers: usize) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut pairs = long.iter().zip(short.iter().cycle());

    long.len().is_multiple_of(short.len())
        && pairs.all(|(a, b)| a % workers as u32 == b % workers as u32)
}

fn fix(card: &Settings, workers: usize) -> String {
    let key: Vec<_> = ["6d", "5a"].into_iter().cycle().take(card.rss.key.len()).collect();
    let transform = if card.rss.transform == 0 { "" } else { " xfrm none" };

    format!(
        "ethtool -X {} hfunc toeplitz{transform} equal {workers} hkey {}",
        card.name,
        key.join(":")
    )
}

fn judge_fields(card: &Settings, first: &Settings, spread: Spread) -> Result<(), String> {
    let is_fit = |fields: Option<u64>| match (fields.map(|it| it & !VLAN_AND_PROTOCOL), spread) {
        (Some(ADDRESSES), _) | (None, Spread::Ports) => true,
        (Some(fields), Spread::Ports) => fields == ADDRESSES | PORTS,
        _ => false,
    };
    let letters = if spread == Spread::Ports { "sdfn" } else { "sd" };

    let unfit = (0..FLOWS.len())
        .filter(|&at| !is_fit(card.fields[at]) || card.fields[at] != first.fields[at]);
    let mut names = vec![&first.name, &card.name];
    names.dedup();
    let fixes: Vec<_> = unfit
        .flat_map(|at| {
            names.iter().map(move |name| {
                format!("ethtool -N {name} rx-flow-hash {} {letters}", FLOWS[at].0)
            })
        })
        .collect();

    if fixes.is_empty() {
        return Ok(());
    }
    Err(format!(
        "{} hashes fields that could split a flow or its fragments between workers; fix it with: {}",
        card.name,
        fixes.join(" && ")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn good(name: &str, table_len: u32) -> Settings {
        let table = (0..table_len).map(|at| at % 4).collect();
        let rss = Rss { function: TOEPLITZ, transform: 0, key: [0x6d, 0x5a].repeat(20), table };
        Settings { name: name.into(), rss, fields: [Some(ADDRESSES); 4] }
    }

    /// The verdict on two cards, after `change`.
    fn verdict(spread: Spread, change: impl Fn(&mut [Settings; 2])) -> String {
        let mut cards = [good("a", 128), good("b", 512)];
        change(&mut cards);
        judge(&cards, &Options { workers: 2, spread, ..Options::default() })
            .err()
            .unwrap_or_default()
    }

    #[test]
    fn a_key_must_repeat_unless_the_input_is_made_symmetric() {
        assert_eq!(verdict(Spread::Addresses, |_| {}), "");

        let refusal = verdict(Spread::Addresses, |cards| cards[1].rss.key[39] = 0);
        let fix = format!("ethtool -X b hfunc toeplitz equal 2 hkey {}", ["6d:5a"; 20].join(":"));
        assert!(refusal.starts_with("the RSS hash of b is not") && refusal.ends_with(&fix));
        assert!(
            verdict(Spread::Addresses, |cards| cards[0].rss.function = 4).contains("of a is not")
        );

        let transform = |card: &mut Settings| (card.rss.key[0], card.rss.transform) = (1, 1);
        assert_eq!(verdict(Spread::Addresses, |cards| cards.iter_mut().for_each(transform)), "");
    }

    #[test]
    fn cards_must_agree_on_the_worker_but_not_on_the_queue() {
        assert_eq!(verdict(Spread::Addresses, |cards| cards[1].rss.table[300] += 2), "");
        assert!(
            verdict(Spread::Addresses, |cards| cards[1].rss.table[300] += 1)
                .contains("differently")
        );
        assert!(
            verdict(Spread::Addresses, |cards| cards[1].rss.key.fill(7)).contains("differently")
        );
    }

    #[test]
    fn ports_may_be_hashed_only_if_asked_for_and_only_both() {
        let hashing = |fields| {
            move |cards: &mut [Settings; 2]| {
                cards.iter_mut().for_each(|it| it.fields[1] = Some(fields))
            }
        };

        assert_eq!(verdict(Spread::Ports, hashing(ADDRESSES | PORTS)), "");
        assert!(
            verdict(Spread::Addresses, hashing(ADDRESSES | PORTS))
                .ends_with("-N a rx-flow-hash udp4 sd")
        );
        assert!(verdict(Spread::Ports, hashing(ADDRESSES | 0x40)).ends_with("udp4 sdfn"));
    }
}
