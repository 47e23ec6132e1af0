//! The addresses that spare a resolver its next question (RFC 1034, section 4.3.2, step 6).

use wireloom_protocols::dns_record::Data;

use super::lookup::Search;
use super::{Entry, Span};
use crate::name::{KeyBuffer, is_within};
use crate::zone::{NodeId, RecordSet, Role};
use crate::{DnsType, Name};

/// The most hosts whose addresses are looked up for one answer, which bounds its cost.
const MAX_HOSTS: usize = 100;

impl Search<'_> {
    /// Adds the addresses of the hosts that `set` names. In a referral, `cut` is its owner.
    #[inline]
    pub(super) fn add_addresses_for(&mut self, set: RecordSet, cut: Option<NodeId>) {
        use DnsType as Type;

        let r#type = self.zone.type_of(set.start);
        if matches!(r#type, Type::NS | Type::MX | Type::SRV | Type::SVCB | Type::HTTPS) {
            self.add_hosts(set, r#type == Type::NS, cut);
        }
    }

    fn add_hosts(&mut self, set: RecordSet, takes_glue: bool, cut: Option<NodeId>) {
        let zone = self.zone;
        let mut buffer = KeyBuffer::new();

        for slot in set.slots(false).take(MAX_HOSTS) {
            let Some(host) = zone.body(slot).data().ok().and_then(host_in) else { continue };
            let key = buffer.fill(host);

            if is_within(key, zone.apex_key()) {
                // No resolver can find a server in the delegated zone unaided (RFC 9471, section 3.1).
                let is_vital = cut.is_some_and(|cut| is_within(key, zone.key(cut)));
                self.add_host(key, takes_glue, is_vital);
            }
        }
    }

    fn add_host(&mut self, key: &[u8], takes_glue: bool, is_vital: bool) {
        let zone = self.zone;
        let (id, is_exact) = zone.descend(key);
        let is_glue = zone.node(id).role == Role::Delegation;

        let (source, owner) = match zone.node(id).role {
            Role::Delegation if !takes_glue => (None, None),
            Role::Delegation => match zone.closest(key) {
                (glue, true) => (Some(glue), None),
                (above, false) => {
                    (self.wildcard_under(above), Some(Span::push(&mut self.plan.names, key)))
                }
            },
            _ if is_exact => (Some(id), None),
            Role::Redirection => (None, None),
            _ => (self.wildcard_under(id), Some(Span::push(&mut self.plan.names, key))),
        };
        let Some(source) = source else { return };

        for set in [DnsType::A, DnsType::AAAA].into_iter().filter_map(|it| zone.set(source, it)) {
            let slots = set.slots(self.dnssec_ok && !is_glue);
            let plan = &mut *self.plan;

            let name = |owner: Option<Span>| owner.map(|owner| plan.name(owner));
            let is_listed = |entry: &Entry| {
                matches!(entry, Entry::Stored { slots: listed, owner: theirs, .. }
                    if *listed == slots && name(*theirs) == name(owner))
            };
            if plan.additionals.iter().any(is_listed) {
                continue;
            }

            // Where room runs out, IPv4 addresses reach more resolvers for fewer bytes.
            let is_ipv6 = |entry: &Entry| matches!(entry, Entry::Stored { slots, .. } if zone.type_of(slots.start) == DnsType::AAAA);
            let vital = plan.vital_additionals;
            let peers = if is_vital { 0..vital } else { vital..plan.additionals.len() };
            let place = match zone.type_of(set.start) {
                DnsType::A => {
                    peers.start + plan.additionals[peers].partition_point(|it| !is_ipv6(it))
                }
                _ => peers.end,
            };
            plan.additionals.insert(place, Entry::Stored { slots, owner, max_ttl: u32::MAX });
            plan.vital_additionals += usize::from(is_vital);
        }
    }
}

fn host_in(data: Data<'_>) -> Option<Name<'_>> {
    let host = match data {
        Data::Ns(record) => record.server(),
        Data::Mx(record) => record.exchange(),
        Data::Srv(record) => record.target(),
        Data::Svcb(record) => record.target(),
        Data::Https(record) => record.target(),
        _ => return None,
    };
    Some(host).filter(|host| !host.is_root())
}
