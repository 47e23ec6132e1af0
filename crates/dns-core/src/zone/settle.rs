//! From records in the order of their arrival to a zone: sorting, and the rules that span records.

use std::ops::Range;

use wireloom_protocols::dns_record::{Data, DnsRecord, DnsRecordEditor};

use super::builder::Arrival;
use super::tree::{APEX, NodeId, Role, Tree};
use super::{Denial, Flaw, Rank, Slot, Soa, Zone, stored_record};
use crate::name::{KeyBuffer, is_within, trusted};
use crate::record::lower_names;
use crate::{DnsType, NameBuf};

/// The types of which a name can have one record.
const SINGLETONS: [DnsType; 3] = [DnsType::SOA, DnsType::CNAME, DnsType::DNAME];

/// The types that can stand beside a CNAME (RFC 4035, section 2.5; RFC 2181, section 10.1).
const BESIDE_CNAME: [DnsType; 5] =
    [DnsType::CNAME, DnsType::NSEC, DnsType::NSEC3, DnsType::KEY, DnsType::SIG];

/// Makes the zone, or returns the first fatal flaw. `report` hears of all flaws.
pub(super) fn zone(
    mut tree: Tree,
    arrivals: &[Arrival],
    report: &mut dyn FnMut(Option<usize>, Flaw),
) -> Result<Zone, Flaw> {
    let mut order = group_by_node(&mut tree, arrivals);
    let (slots, scratch) = (Vec::with_capacity(arrivals.len()), Scratch::default());
    let mut settler = Settler { tree, arrivals, slots, scratch, report, fatal: None };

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
    scratch: Scratch,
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
        self.scratch.find_repeats(numbers.iter().map(|it| stored_record(&self.tree, body(it))));

        for (index, &number) in numbers.iter().enumerate() {
            if self.scratch.is_repeat[index] {
                self.flag(Some(number), Flaw::Duplicate { owner: self.owner(number), r#type });
            } else if index > 0 && SINGLETONS.contains(&r#type) {
                self.flag(Some(number), Flaw::Repeated { owner: self.owner(number), r#type });
            } else {
                self.slots.push(arrivals[number as usize].slot);
            }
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

        for (slot, server) in servers_without_address(&zone) {
            let body = zone.slots[slot as usize].body;
            let number = arrivals.partition_point(|arrival| arrival.slot.body < body);
            report(Some(number), Flaw::NoAddress { server });
        }
        Ok(zone)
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

/// The zone's own NS records that name a host in it which cannot be reached.
fn servers_without_address(zone: &Zone) -> impl Iterator<Item = (u32, NameBuf)> {
    let slots = zone.set(APEX, DnsType::NS).into_iter().flat_map(|set| set.slots(false));

    slots.filter_map(|slot| {
        let Ok(Data::Ns(record)) = zone.body(slot).data() else { return None };
        let mut buffer = KeyBuffer::new();
        let key = Some(buffer.fill(record.server())).filter(|it| is_within(it, zone.apex_key()))?;

        let (id, is_exact) = zone.descend(key);
        let is_reachable = match zone.node(id) {
            node if node.role == Role::Delegation => true,
            node if !is_exact => node.has_wildcard,
            _ => zone.set(id, DnsType::A).or(zone.set(id, DnsType::AAAA)).is_some(),
        };
        (!is_reachable).then(|| (slot, record.server().into()))
    })
}

/// Room for finding the duplicates in a set.
#[derive(Default)]
struct Scratch {
    /// The records, with the names in their data in lower case.
    bytes: Vec<u8>,
    spans: Vec<(Range<usize>, usize)>,
    is_repeat: Vec<bool>,
}

impl Scratch {
    /// Notes for each record whether an earlier one has the same data.
    fn find_repeats<'a>(&mut self, records: impl Iterator<Item = DnsRecord<'a>>) {
        let Self { bytes, spans, is_repeat } = self;
        bytes.clear();
        spans.clear();

        for (index, record) in records.enumerate() {
            let start = bytes.len();
            let whole = record.as_bytes();
            bytes.extend_from_slice(whole);

            let data = bytes.len() - usize::from(record.length())..bytes.len();
            if bytes[data.clone()].iter().any(u8::is_ascii_uppercase) {
                lower_names(record, &mut bytes[start..]);
            }
            spans.push((data, index));
        }

        spans.sort_unstable_by_key(|(data, index)| (&bytes[data.clone()], *index));
        is_repeat.clear();
        is_repeat.resize(spans.len(), false);
        for [(earlier, _), (data, index)] in spans.array_windows() {
            is_repeat[*index] = bytes[earlier.clone()] == bytes[data.clone()];
        }
    }
}
