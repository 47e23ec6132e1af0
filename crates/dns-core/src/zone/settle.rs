//! From records in the order of their arrival to a zone: sorting, and the rules that span records.

use std::ops::Range;

use wireloom_protocols::dns_record::{Data, DnsRecordEditor};

use super::builder::Arrival;
use super::duplicates::Duplicates;
use super::tree::{APEX, NodeId, Role, Tree};
use super::{Denial, Flaw, Rank, Slot, Soa, Zone, audit, stored_record};
use crate::name::trusted;
use crate::{DnsType, NameBuf};

/// The types of which a name can have one record.
const SINGLETONS: [DnsType; 3] = [DnsType::SOA, DnsType::CNAME, DnsType::DNAME];

/// The types that can stand beside a CNAME (RFC 4035, section 2.5; RFC 2181, section 10.1).
const BESIDE_CNAME: [DnsType; 5] =
    [DnsType::CNAME, DnsType::NSEC, DnsType::NSEC3, DnsType::KEY, DnsType::SIG];

/// The most bytes in a set, with each record counted as its data and the length of that. This is
/// BIND's measure of what fits in a message. A set near it can still be too long for any answer, and
/// is then sent only in transfers.
const MAX_SET: usize = 65_512;

/// Makes the zone, or returns the first fatal flaw. `report` hears of all flaws.
pub(super) fn zone(
    mut tree: Tree,
    arrivals: &[Arrival],
    report: &mut dyn FnMut(Option<usize>, Flaw),
) -> Result<Zone, Flaw> {
    let mut order = group_by_node(&mut tree, arrivals);
    let (slots, duplicates) = (Vec::with_capacity(arrivals.len()), Duplicates::default());
    let mut settler = Settler { tree, arrivals, slots, duplicates, report, fatal: None };

    for id in 0..settler.tree.nodes.len() {
        let Range { start, end } = settler.tree.nodes[id].slots;
        settler.node(id as NodeId, &mut order[start as usize..end as usize]);
    }
    settler.finish()
}

/// A counting sort. Returns the numbers of the arrivals, and leaves each node its range of them.
fn group_by_node(tree: &mut Tree, arrivals: &[Arrival]) -> Vec<u32> {
    for arrival in arrivals {
        tree.nodes[arrival.node as usize].slots.end += 1;
    }

    let mut start = 0;
    for node in &mut tree.nodes {
        let count = node.slots.end;
        node.slots = start..start;
        start += count;
    }

    let mut order = vec![0; arrivals.len()];
    for (number, arrival) in (0..).zip(arrivals) {
        let end = &mut tree.nodes[arrival.node as usize].slots.end;
        order[*end as usize] = number;
        *end += 1;
    }
    order
}

struct Settler<'a> {
    tree: Tree,
    arrivals: &'a [Arrival],
    slots: Vec<Slot>,
    duplicates: Duplicates,
    report: &'a mut dyn FnMut(Option<usize>, Flaw),
    fatal: Option<Flaw>,
}

impl Settler<'_> {
    /// Gives a node its slots, from these arrivals, and its role.
    fn node(&mut self, id: NodeId, numbers: &mut [u32]) {
        let arrivals = self.arrivals;
        let rank = |number: &u32| arrivals[*number as usize].slot.rank;
        numbers.sort_unstable_by_key(|number| (rank(number), *number));

        let start = self.slots.len();
        for set in numbers.chunk_by(|a, b| rank(a) == rank(b)) {
            match set {
                [only] => self.slots.push(arrivals[*only as usize].slot),
                _ => self.set(set),
            }
        }

        let first_of = |r#type| numbers.iter().find(|it| rank(it) == Rank::of(r#type, false));
        let conflicts = |rank: Rank| !rank.is_signature() && !BESIDE_CNAME.contains(&rank.r#type());
        if let Some(&alias) = first_of(DnsType::CNAME)
            && let Some(&other) = numbers.iter().filter(|it| conflicts(rank(it))).min()
        {
            self.flag(Some(alias.max(other)), Flaw::BesideCname { owner: self.owner(alias) });
        }

        let node = &self.tree.nodes[id as usize];
        let parent = &self.tree.nodes[node.parent as usize];
        let occluded = id != APEX && (parent.occluded || parent.role != Role::Plain);
        let role = if id != APEX && first_of(DnsType::NS).is_some() {
            Role::Delegation
        } else if first_of(DnsType::DNAME).is_some() {
            Role::Redirection
        } else if id != APEX
            && !node.has_children
            && numbers.iter().all(|number| rank(number).r#type() == DnsType::NSEC3)
        {
            Role::Hashed
        } else {
            Role::Plain
        };

        let node = &mut self.tree.nodes[id as usize];
        (node.role, node.occluded) = (role, occluded);
        node.slots = start as u32..self.slots.len() as u32;
    }

    /// Gives slots to several records of one name and type.
    fn set(&mut self, numbers: &[u32]) {
        let arrivals = self.arrivals;
        let body = |number: &u32| arrivals[*number as usize].slot.body;
        let r#type = stored_record(&self.tree, body(&numbers[0])).r#type();

        // A SIG has the TTL of what it signs, and they are not sorted by that.
        if r#type != DnsType::SIG {
            self.unify_ttls(numbers, r#type);
        }
        let records = numbers.iter().map(|it| stored_record(&self.tree, body(it)));
        self.duplicates.find(records, |index| arrivals[numbers[index] as usize].run);

        let start = self.slots.len();
        for (index, &number) in numbers.iter().enumerate() {
            match self.duplicates.spellings[index] {
                None => {
                    self.flag(Some(number), Flaw::Duplicate { owner: self.owner(number), r#type })
                }
                Some(_) if index > 0 && SINGLETONS.contains(&r#type) => {
                    self.flag(Some(number), Flaw::Repeated { owner: self.owner(number), r#type });
                }
                Some(kept) => self.slots.push(arrivals[numbers[kept] as usize].slot),
            }
        }

        let size = |slot: &Slot| 2 + usize::from(stored_record(&self.tree, slot.body).length());
        if self.slots[start..].iter().map(size).sum::<usize>() > MAX_SET {
            self.flag(Some(numbers[0]), Flaw::Oversized { owner: self.owner(numbers[0]), r#type });
        }
    }

    /// A set has one TTL (RFC 2181, section 5.2). As in BIND, that is the first one in the last
    /// stretch of records that adds to it.
    fn unify_ttls(&mut self, numbers: &[u32], r#type: DnsType) {
        let arrivals = self.arrivals;
        let set = || numbers.iter().map(|&number| (number, arrivals[number as usize]));

        let last_run = set().next_back().map(|(_, arrival)| arrival.run);
        let Some((_, leader)) = set().find(|(_, it)| Some(it.run) == last_run) else { return };
        let used = stored_record(&self.tree, leader.slot.body).ttl();

        let mut changed = None;
        for (number, Arrival { slot, .. }) in set() {
            if stored_record(&self.tree, slot.body).ttl() != used {
                DnsRecordEditor::new(&mut self.tree.bytes[slot.body as usize..])
                    .and_then(|mut record| record.set_ttl(used))
                    .expect("a record is parsed before it is stored");
                changed = changed.or(Some(number));
            }
        }
        if let Some(number) = changed {
            self.flag(changed, Flaw::TtlDiffers { owner: self.owner(number), r#type, used });
        }
    }

    fn finish(mut self) -> Result<Zone, Flaw> {
        for r#type in [DnsType::SOA, DnsType::NS] {
            let at_apex = &self.slots[..self.tree.nodes[APEX as usize].slots.end as usize];

            if !at_apex.iter().any(|slot| slot.rank == Rank::of(r#type, false)) {
                let origin = trusted(self.tree.key(APEX)).into();
                self.flag(None, Flaw::Missing { origin, r#type });
            }
        }

        let Self { mut tree, slots, arrivals, report, fatal, .. } = self;
        fatal.map_or(Ok(()), Err)?;
        tree.bytes.shrink_to_fit();
        tree.nodes.shrink_to_fit();

        let mut zone = Zone { tree, slots, soa: Soa::default(), denial: Denial::None };
        zone.soa = summarise_soa(&zone).unwrap_or_default();
        zone.denial = Denial::of(&zone);

        let mut fatal = None;
        audit::zone(&zone, &mut |slot, flaw| {
            if flaw.is_fatal() {
                fatal.get_or_insert_with(|| flaw.clone());
            }
            let body = zone.slots[slot as usize].body;
            report(Some(arrivals.partition_point(|arrival| arrival.slot.body < body)), flaw);
        });
        fatal.map_or(Ok(zone), Err)
    }

    fn owner(&self, number: u32) -> NameBuf {
        trusted(self.tree.name(self.arrivals[number as usize].slot.owner)).into()
    }

    fn flag(&mut self, number: Option<u32>, flaw: Flaw) {
        if flaw.is_fatal() && self.fatal.is_none() {
            self.fatal = Some(flaw.clone());
        }
        (self.report)(number.map(|number| number as usize), flaw);
    }
}

fn summarise_soa(zone: &Zone) -> Option<Soa> {
    let set = zone.set(APEX, DnsType::SOA)?;
    let record = zone.body(set.start);
    let Ok(Data::Soa(soa)) = record.data() else { return None };

    Some(Soa { set, serial: soa.serial(), negative_ttl: soa.minimum().min(record.ttl()) })
}
