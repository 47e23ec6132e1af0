//! The zones that a server answers from.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::name::{KeyBuffer, MAX_NAME, ancestry};
use crate::{Name, Zone};

/// A set of zones, at most one for each origin. A clone shares them.
#[derive(Clone, Debug)]
pub struct Catalog {
    zones: HashMap<Box<[u8]>, Member>,
    /// For each length, whether an origin has it. That spares most suffixes of a name a look-up.
    lengths: [bool; MAX_NAME + 1],
}

/// A zone in a catalog.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) zone: Arc<Zone>,
    /// Tells it from the others.
    pub(crate) number: u32,
}

impl Catalog {
    /// A catalog without zones.
    pub fn new() -> Self {
        Self { zones: HashMap::new(), lengths: [false; _] }
    }

    /// Adds a zone, and returns the one that it replaces.
    pub fn insert(&mut self, zone: impl Into<Arc<Zone>>) -> Option<Arc<Zone>> {
        let zone = zone.into();
        if let Some(member) = self.zones.get_mut(zone.apex_key()) {
            return Some(std::mem::replace(&mut member.zone, zone));
        }

        let number = self.zones.len() as u32;
        self.lengths[zone.apex_key().len()] = true;
        self.zones.insert(zone.apex_key().into(), Member { zone, number });
        None
    }

    /// The zone with exactly this origin.
    pub fn get(&self, origin: Name<'_>) -> Option<&Arc<Zone>> {
        self.zones.get(KeyBuffer::new().fill(origin)).map(|member| &member.zone)
    }

    /// The zones, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Zone>> {
        self.zones.values().map(|member| &member.zone)
    }

    /// The number of zones.
    pub fn len(&self) -> usize {
        self.zones.len()
    }

    /// Whether there is no zone.
    pub fn is_empty(&self) -> bool {
        self.zones.is_empty()
    }

    /// The zone whose origin is the longest suffix of `key`.
    #[inline]
    pub(crate) fn enclosing(&self, key: &[u8]) -> Option<&Member> {
        ancestry(key)
            .filter(|suffix| self.lengths[suffix.len()])
            .find_map(|suffix| self.zones.get(suffix))
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}

impl<Z: Into<Arc<Zone>>> FromIterator<Z> for Catalog {
    fn from_iter<I: IntoIterator<Item = Z>>(zones: I) -> Self {
        let mut catalog = Self::new();
        for zone in zones {
            catalog.insert(zone);
        }
        catalog
    }
}
