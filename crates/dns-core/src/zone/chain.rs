//! The chain of NSEC or NSEC3 records with which a signed zone proves what it lacks.

use sha1::{Digest, Sha1};
use wireloom_protocols::dns_record::Data;

use super::{APEX, NodeId, Role, Zone};
use crate::DnsType;
use crate::name::split;

/// The only hash algorithm of NSEC3 (RFC 5155, section 11).
pub(super) const SHA1: u8 = 1;

type Hash = [u8; 20];

#[derive(Debug)]
pub(crate) enum Denial {
    None,
    Nsec(Chain<Box<[u8]>>),
    Nsec3(HashedChain),
}

impl Denial {
    pub(super) fn of(zone: &Zone) -> Self {
        if let Some(chain) = HashedChain::of(zone) {
            return Self::Nsec3(chain);
        }
        if zone.set(APEX, DnsType::NSEC).is_none() {
            return Self::None;
        }

        let owners = nodes(zone)
            .filter(|&id| !zone.node(id).occluded && zone.set(id, DnsType::NSEC).is_some());
        Self::Nsec(Chain::new(owners.map(|id| (zone.sort_key(id).into(), id)).collect()))
    }
}

/// One or more nodes in a ring, by the order of a `P`.
#[derive(Debug)]
pub(crate) struct Chain<P>(Vec<(P, NodeId)>);

impl<P: AsRef<[u8]> + Ord> Chain<P> {
    fn new(mut links: Vec<(P, NodeId)>) -> Self {
        links.sort_unstable();
        Self(links)
    }

    /// The node that matches or covers `position`, and whether it matches.
    pub(crate) fn find(&self, position: &[u8]) -> (NodeId, bool) {
        let after = self.0.partition_point(|(link, _)| link.as_ref() <= position);
        let (link, id) = &self.0[after.checked_sub(1).unwrap_or(self.0.len() - 1)];

        (*id, link.as_ref() == position)
    }
}

/// The NSEC3 records that have the parameters of an NSEC3PARAM.
#[derive(Debug)]
pub(crate) struct HashedChain {
    salt: Box<[u8]>,
    iterations: u16,
    chain: Chain<Hash>,
}

impl HashedChain {
    fn of(zone: &Zone) -> Option<Self> {
        zone.set(APEX, DnsType::NSEC3PARAM)?.slots(false).find_map(|slot| {
            match zone.body(slot).data() {
                // Those with flags must be ignored (RFC 5155, section 4.1.2).
                Ok(Data::Nsec3param(it)) if it.hash_algorithm() == SHA1 && it.flags() == 0 => {
                    Self::with_parameters(zone, it.salt(), it.iterations())
                }
                _ => None,
            }
        })
    }

    fn with_parameters(zone: &Zone, salt: &[u8], iterations: u16) -> Option<Self> {
        let belongs = |slot| {
            matches!(zone.body(slot).data(), Ok(Data::Nsec3(it))
                if (it.hash_algorithm(), it.salt(), it.iterations()) == (SHA1, salt, iterations))
        };
        let link = |id| {
            let node = zone.node(id);
            let is_placed = id != APEX && node.parent == APEX && node.role != Role::Delegation;

            zone.set(id, DnsType::NSEC3)
                .filter(|set| is_placed && set.slots(false).any(belongs))?;
            Some((hash_in_label(split(zone.key(id))?.0)?, id))
        };

        let links: Vec<_> = nodes(zone).filter_map(link).collect();
        (!links.is_empty()).then(|| Self {
            salt: salt.into(),
            iterations,
            chain: Chain::new(links),
        })
    }

    /// The node whose NSEC3 matches or covers `key`, and whether it matches.
    pub(crate) fn find(&self, key: &[u8]) -> (NodeId, bool) {
        // RFC 5155, section 5.
        let round =
            |bytes: &[u8]| Sha1::new().chain_update(bytes).chain_update(&self.salt).finalize();
        let hash = (0..self.iterations).fold(round(key), |hash, _| round(&hash));

        self.chain.find(&hash)
    }
}

fn nodes(zone: &Zone) -> impl Iterator<Item = NodeId> {
    0..zone.tree.nodes.len() as NodeId
}

/// Reads base 32 with the extended hex alphabet (RFC 4648, section 7).
fn hash_in_label(label: &[u8]) -> Option<Hash> {
    let digits: &[u8; 32] = label.try_into().ok()?;
    let mut hash = Hash::default();

    for (bytes, digits) in hash.as_chunks_mut::<5>().0.iter_mut().zip(digits.as_chunks::<8>().0) {
        let add =
            |sum: u64, digit: &u8| Some(sum << 5 | u64::from(char::from(*digit).to_digit(32)?));
        bytes.copy_from_slice(&digits.iter().try_fold(0, add)?.to_be_bytes()[3..]);
    }
    Some(hash)
}
