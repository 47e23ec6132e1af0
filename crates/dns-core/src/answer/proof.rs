//! Proofs of what a signed zone lacks (RFC 4035, section 3.1.3; RFC 5155, section 7.2).
//!
//! Each does nothing if the zone has no chain, or if the client did not ask for DNSSEC.

use super::lookup::Search;
use super::{Entry, Span};
use crate::DnsType;
use crate::name::{KeyBuffer, ancestry, push_sort_key};
use crate::zone::{APEX, Denial, HashedChain, NodeId};

impl<'a> Search<'a> {
    /// Neither `name` exists, nor a wildcard under its closest encloser.
    #[inline]
    pub(super) fn prove_no_name(&mut self, name: Span, encloser: NodeId) {
        if self.dnssec_ok {
            let provable = self.prove_encloser(name, encloser);
            self.add_link_for(KeyBuffer::new().wildcard(self.zone.key(provable)));
        }
    }

    /// A node has no other types than those that its link lists.
    pub(super) fn prove_no_type(&mut self, id: NodeId) {
        let (zone, key) = (self.zone, self.zone.key(id));

        // An opt-out chain skips insecure delegations, and empty names that lead only to those.
        if self.hashed_chain().is_some_and(|chain| id != APEX && !chain.find(key).1) {
            let name = Span::push(&mut self.plan.names, key);
            self.prove_encloser(name, zone.node(id).parent);
        } else {
            self.add_link_for(key);
        }
    }

    /// Nothing on the way to `name` lies below `encloser`. Returns the encloser that the proof is
    /// about, which is a higher one if an opt-out chain skips that node.
    pub(super) fn prove_encloser(&mut self, name: Span, mut encloser: NodeId) -> NodeId {
        if let Some(chain) = self.hashed_chain() {
            loop {
                let (link, matches) = chain.find(self.zone.key(encloser));
                if matches || encloser == APEX {
                    self.add_link(link, DnsType::NSEC3);
                    break;
                }
                encloser = self.zone.node(encloser).parent;
            }
        }
        self.prove_no_closer_name(name, encloser);
        encloser
    }

    /// As [`Self::prove_encloser`], where a wildcard's signature shows that the encloser exists.
    pub(super) fn prove_no_closer_name(&mut self, name: Span, encloser: NodeId) {
        if !self.dnssec_ok {
            return;
        }

        let names = std::mem::take(&mut self.plan.names);
        let encloser_len = self.zone.key(encloser).len();

        if let Some(next_closer) =
            ancestry(name.of(&names)).take_while(|key| key.len() > encloser_len).last()
        {
            self.add_link_for(next_closer);
        }
        self.plan.names = names;
    }

    fn hashed_chain(&self) -> Option<&'a HashedChain> {
        match self.zone.denial() {
            Denial::Nsec3(chain) if self.dnssec_ok => Some(chain),
            _ => None,
        }
    }

    /// Adds the record of the chain that matches or covers `key`.
    fn add_link_for(&mut self, key: &[u8]) {
        match self.zone.denial() {
            Denial::Nsec(chain) if self.dnssec_ok => {
                self.plan.sort_key.clear();
                push_sort_key(key, &mut self.plan.sort_key);
                self.add_link(chain.find(&self.plan.sort_key).0, DnsType::NSEC);
            }
            Denial::Nsec3(chain) if self.dnssec_ok => {
                self.add_link(chain.find(key).0, DnsType::NSEC3);
            }
            _ => {}
        }
    }

    /// One record can serve several parts of a proof, and is listed once.
    fn add_link(&mut self, id: NodeId, r#type: DnsType) {
        if let Some(entry) = self.zone.set(id, r#type).map(|set| Entry::of(set, true, None))
            && !self.plan.authorities.contains(&entry)
        {
            self.plan.authorities.push(entry);
        }
    }
}
