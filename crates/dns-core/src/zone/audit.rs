//! The checks that need to look names up, and so are made of a zone that is otherwise finished.

use std::net::{Ipv4Addr, Ipv6Addr};

use wireloom_protocols::dns_record::Data;

use super::chain::SHA1;
use super::{APEX, Flaw, NodeId, Role, Zone};
use crate::name::{KeyBuffer, ancestry, is_within, split};
use crate::{DnsType, Name};

/// A denial takes several hashes, each of one round more than the iterations. RFC 9276,
/// section 3.1, asks for no iterations at all.
pub(super) const FEW_ITERATIONS: u16 = 10;
/// Beyond this, random names would let anyone keep the server busy.
pub(super) const MAX_ITERATIONS: u16 = 150;

/// Tells `report` of each flaw, with the slot of its record.
pub(super) fn zone(zone: &Zone, report: &mut dyn FnMut(u32, Flaw)) {
    let mut audit = Audit { zone, key: KeyBuffer::new(), report };

    audit.hash_parameters();
    if let Some(digests) = zone.set(APEX, DnsType::DS) {
        (audit.report)(digests.start, Flaw::DsAtApex { origin: zone.origin().into() });
    }

    for (id, node) in (0..).zip(&zone.tree.nodes).filter(|(_, node)| !node.occluded) {
        for slot in node.slots.clone() {
            match zone.type_of(slot) {
                DnsType::NS => audit.server(id, slot),
                DnsType::MX => audit.exchange(id, slot),
                _ => {}
            }
        }
    }
}

struct Audit<'a> {
    zone: &'a Zone,
    key: KeyBuffer,
    report: &'a mut dyn FnMut(u32, Flaw),
}

impl Audit<'_> {
    fn hash_parameters(&mut self) {
        let zone = self.zone;
        let Some(set) = zone.set(APEX, DnsType::NSEC3PARAM) else { return };
        let all = set.slots(false).filter_map(|slot| match zone.body(slot).data() {
            Ok(Data::Nsec3param(parameters)) => Some((slot, parameters)),
            _ => None,
        });
        let is_only_kind = all.clone().all(|(_, it)| it.hash_algorithm() != SHA1);

        for (slot, parameters) in all {
            let flaw = match (parameters.hash_algorithm(), parameters.iterations()) {
                (SHA1, ..=FEW_ITERATIONS) => continue,
                (SHA1, count @ ..=MAX_ITERATIONS) => Flaw::ManyIterations(count),
                (SHA1, count) => Flaw::TooManyIterations(count),
                (algorithm, _) => Flaw::UnknownHash { algorithm, is_only_kind },
            };
            (self.report)(slot, flaw);
        }
    }

    /// A server that lies under the name that it serves can be found through this zone alone.
    fn server(&mut self, owner: NodeId, slot: u32) {
        let zone = self.zone;
        let Ok(Data::Ns(record)) = zone.body(slot).data() else { return };
        let key = self.key.fill(record.server());
        if !is_within(key, zone.key(owner)) {
            return;
        }

        let has_address =
            |id| zone.set(id, DnsType::A).or_else(|| zone.set(id, DnsType::AAAA)).is_some();
        let server = || record.server().into();

        if owner != APEX {
            if !zone.get(key).is_some_and(has_address) {
                (self.report)(slot, Flaw::NoGlue { server: server() });
            }
            return;
        }

        let (id, is_exact) = zone.descend(key);
        let flaw = match zone.node(id) {
            node if node.role == Role::Delegation => return,
            node if node.role == Role::Redirection && !is_exact => {
                Flaw::UnderDname { server: server(), dname: zone.owner(node.slots.start).into() }
            }
            node if !is_exact && node.has_wildcard => return,
            _ if is_exact && has_address(id) => return,
            _ => Flaw::NoAddress { server: server() },
        };
        (self.report)(slot, flaw);
    }

    fn exchange(&mut self, owner: NodeId, slot: u32) {
        let Ok(Data::Mx(record)) = self.zone.body(slot).data() else { return };

        // An address without a final dot has had an origin put after it.
        if let Some(rest) = after_address(record.exchange())
            && is_within(self.zone.key(owner), &rest.to_ascii_lowercase())
        {
            (self.report)(slot, Flaw::MxIsAddress { exchange: record.exchange().into() });
        }
    }
}

/// The rest of a name whose first labels spell an IP address.
fn after_address<'a>(name: Name<'a>) -> Option<&'a [u8]> {
    let wire = name.as_wire()?;
    let (first, rest) = split(wire)?;

    if first.contains(&b':') {
        return str::from_utf8(first).ok()?.parse::<Ipv6Addr>().ok().map(|_| rest);
    }
    if !first.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let labels: Vec<_> = ancestry(wire).filter_map(split).map(|(label, _)| label).take(4).collect();
    str::from_utf8(&labels.join(&b'.')).ok()?.parse::<Ipv4Addr>().ok()?;
    ancestry(wire).nth(4)
}
