//! Small random zones, made of so few labels that their records run into each other.
//!
//! The idea is that of Kakarla et al., "SCALE: Automatically Finding RFC Compliance Bugs in DNS
//! Nameservers" (NSDI 2022), who derive such zones from a model instead.

use std::{env, iter};

use wireloom_dns_core::{DnsType, Name};
use xtask::random::Random;

use crate::question::{Manner, Question};

const LABELS: [&str; 4] = ["a", "b", "c", "*"];

/// What is added to a zone, each as often as it stands here.
const KINDS: &[DnsType] = {
    let (cname, dname, ns) = (DnsType::CNAME, DnsType::DNAME, DnsType::NS);
    let (a, aaaa, txt) = (DnsType::A, DnsType::AAAA, DnsType::TXT);
    &[a, a, aaaa, txt, cname, cname, cname, cname, dname, dname, ns, ns, DnsType::MX, DnsType::SRV]
};

/// What is asked for besides those.
const OTHER_KINDS: &[DnsType] =
    &[DnsType::SOA, DnsType::DS, DnsType::DS, DnsType::ANY, DnsType::NSEC, DnsType::RRSIG];

pub(crate) fn seeded() -> Random {
    let seed = env::var("WIRELOOM_SEED").map_or(Ok(1), |seed| seed.parse());
    Random::new(seed.expect("WIRELOOM_SEED must be a number"))
}

/// How far a zone may go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Temper {
    /// Every server loads it, and it can be signed.
    Tame,
    /// It may have what some refuse: data below a DNAME, a wildcard delegation, a stray DS.
    Wild,
}

struct Entry {
    owner: String,
    kind: DnsType,
    data: String,
}

pub(crate) struct Draft {
    pub(crate) origin: String,
    temper: Temper,
    soa: String,
    entries: Vec<Entry>,
}

impl Draft {
    /// A zone with up to `size` random additions. `relatives` are names elsewhere to point at.
    pub(crate) fn new(
        random: &mut Random,
        origin: &str,
        temper: Temper,
        size: usize,
        relatives: &[String],
    ) -> Self {
        let (ttl, minimum) = (random.pick(&[100, 500]), random.pick(&[50, 300, 900]));
        let soa = format!("{origin} {ttl} SOA ns.outside. root.outside. 1 600 60 9000 {minimum}");
        let mut draft = Self { origin: origin.into(), temper, soa, entries: Vec::new() };

        let server = if random.percent(75) { "ns.outside.".into() } else { format!("ns.{origin}") };
        draft.add(origin, DnsType::NS, &server);
        draft.add_addresses(random, &server);

        for _ in 0..random.within(1..size + 1) {
            draft.grow(random, relatives);
        }
        draft
    }

    /// The origin and the zone file.
    pub(crate) fn to_text(&self) -> (String, String) {
        // A TTL for each type shows which record a synthesised one took its own from.
        let line = |Entry { owner, kind, data }: &Entry| {
            format!("{owner} {} {kind} {data}\n", 400 + kind.0)
        };
        let lines = String::from_iter(self.entries.iter().map(line));

        (self.origin.clone(), format!("{}\n{lines}", self.soa))
    }

    pub(crate) fn owners(&self) -> Vec<String> {
        self.entries.iter().map(|entry| entry.owner.clone()).collect()
    }

    /// The origin for a child zone: a delegation, or now and then a name that is none.
    pub(crate) fn child_origin(&self, random: &mut Random) -> Option<String> {
        let is_cut = |entry: &&Entry| entry.kind == DnsType::NS && entry.owner != self.origin;
        let origin = match self.entries.iter().find(is_cut) {
            Some(cut) if random.percent(85) => cut.owner.clone(),
            _ if random.percent(25) => below(random, &self.origin),
            _ => return None,
        };
        (!origin.starts_with('*')).then_some(origin)
    }

    pub(crate) fn question(&self, random: &mut Random, manner: Manner) -> Question {
        let entry = &self.entries[random.within(0..self.entries.len())];
        let mut name = match random.within(0..20) {
            0 => format!("{}.{}", "x".repeat(random.within(1..40)), entry.owner),
            1 => parent(&self.origin).into(),
            2..6 => format!("{}.{}", random.pick(&["a", "x"]), entry.owner),
            _ => self.name_near(random, &entry.owner),
        };
        if Name::from_text(&name).is_err() {
            name.clone_from(&entry.owner);
        }
        if random.percent(10) {
            name.make_ascii_uppercase();
        }

        let kind = match random.within(0..4) {
            0 => entry.kind,
            1 => random.pick(OTHER_KINDS),
            _ => random.pick(KINDS),
        };
        Question::new(&name, kind, manner)
    }

    fn grow(&mut self, random: &mut Random, relatives: &[String]) {
        let (owner, kind) = (self.any_name(random), random.pick(KINDS));
        let target = self.target(random, relatives);

        match kind {
            DnsType::NS => self.delegate(random, &owner, target),
            DnsType::CNAME => self.add(&owner, kind, &target),
            DnsType::DNAME if random.percent(10) => self.add(&owner, kind, &long_name(random)),
            DnsType::DNAME => self.add(&owner, kind, &target),
            DnsType::TXT => self.add(&owner, kind, &format!("\"Text {}\"", random.within(0..9))),
            DnsType::MX | DnsType::SRV => {
                let numbers = if kind == DnsType::MX { "10" } else { "0 1 53" };
                self.add(&owner, kind, &format!("{numbers} {target}"));
                if random.percent(60) {
                    self.add_addresses(random, &target);
                }
            }
            _ => self.add_addresses(random, &owner),
        }
    }

    fn delegate(&mut self, random: &mut Random, cut: &str, mut server: String) {
        for _ in 0..random.within(1..3) {
            self.add(cut, DnsType::NS, &server);
            if random.percent(70) {
                self.add_addresses(random, &server);
            }
            server = below(random, cut);
        }
        if random.percent(40) {
            self.add(cut, DnsType::DS, &format!("1 13 2 {}", "5a".repeat(32)));
        }
    }

    fn add_addresses(&mut self, random: &mut Random, owner: &str) {
        let host = random.within(1..10);

        if random.percent(85) {
            self.add(owner, DnsType::A, &format!("192.0.2.{host}"));
        }
        if random.percent(35) {
            self.add(owner, DnsType::AAAA, &format!("2001:db8::{host}"));
        }
    }

    /// Leaves out a record that cannot stand beside the others.
    pub(crate) fn add(&mut self, owner: &str, kind: DnsType, data: &str) {
        let new = Entry { owner: owner.into(), kind, data: data.into() };
        let clashes = |old: &Entry| self.excludes(old, &new) || self.excludes(&new, old);

        if self.admits(&new) && !self.entries.iter().any(clashes) {
            self.entries.push(new);
        }
    }

    fn admits(&self, Entry { owner, kind, .. }: &Entry) -> bool {
        let is_cut = || self.entries.iter().any(|it| it.owner == *owner && it.kind == DnsType::NS);
        let allowed = match (*kind, self.temper) {
            (DnsType::DS, _) if *owner == self.origin => false,
            (DnsType::DS, Temper::Tame) => is_cut(),
            (DnsType::NS, Temper::Tame) => !owner.starts_with('*'),
            _ => true,
        };
        allowed && (*owner == self.origin || is_below(owner, &self.origin))
    }

    fn excludes(&self, one: &Entry, other: &Entry) -> bool {
        if one.owner != other.owner {
            let occludes = one.kind == DnsType::DNAME && is_below(&other.owner, &one.owner);
            return occludes && self.temper == Temper::Tame;
        }

        match (one.kind, other.kind) {
            (DnsType::CNAME, _) | (DnsType::DNAME, DnsType::DNAME) => true,
            (DnsType::DNAME, DnsType::NS) => one.owner != self.origin,
            _ => one.kind == other.kind && one.data == other.data,
        }
    }

    fn target(&self, random: &mut Random, relatives: &[String]) -> String {
        match random.within(0..20) {
            0..2 => "a.outside.".into(),
            2 => parent(&self.origin).into(),
            3..9 if !relatives.is_empty() => relatives[random.within(0..relatives.len())].clone(),
            _ => self.any_name(random),
        }
    }

    fn any_name(&self, random: &mut Random) -> String {
        let owner = &self.entries[random.within(0..self.entries.len())].owner;

        if random.percent(40) { below(random, &self.origin) } else { self.name_near(random, owner) }
    }

    fn name_near(&self, random: &mut Random, owner: &str) -> String {
        let above = if owner == self.origin { owner } else { parent(owner) };

        match random.within(0..10) {
            0..4 => owner.into(),
            4..7 => below(random, owner),
            7..9 => below(random, above),
            _ => above.into(),
        }
    }
}

/// A name one or two labels below `name`.
fn below(random: &mut Random, name: &str) -> String {
    let depth = random.pick(&[1, 1, 2]);
    let labels = Vec::from_iter(iter::repeat_with(|| random.pick(&LABELS)).take(depth));

    format!("{}.{name}", labels.join("."))
}

pub(crate) fn parent(name: &str) -> &str {
    name.split_once('.').map(|(_, rest)| rest).filter(|rest| !rest.is_empty()).unwrap_or(".")
}

fn is_below(name: &str, ancestor: &str) -> bool {
    name.strip_suffix(ancestor).is_some_and(|labels| labels.ends_with('.'))
}

/// A name of 246 to 255 bytes, in front of which little or nothing fits.
fn long_name(random: &mut Random) -> String {
    format!("{0}.{0}.{0}.{1}.outside.", "l".repeat(63), "l".repeat(random.within(44..54)))
}
