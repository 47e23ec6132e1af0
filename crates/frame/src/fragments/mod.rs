//! Putting IPv4 and IPv6 fragments together, and cutting packets into them.
//!
//! ```
//! use std::net::Ipv4Addr;
//!
//! use wireloom_frame::Timestamp;
//! use wireloom_frame::fragments::{Defragmenter, Limits, split};
//! use wireloom_protocols::ipv4::Ipv4Builder;
//! use wireloom_protocols::udp::UdpBuilder;
//! use wireloom_protocols::wire::Emit;
//!
//! let (src, dst) = (Ipv4Addr::new(192, 0, 2, 1), Ipv4Addr::new(192, 0, 2, 2));
//! let packet = Ipv4Builder::new(src, dst, UdpBuilder::new(4000, 7, &[1; 2000])).with_id(9).to_vec()?;
//!
//! let mut fragments = Vec::new();
//! split(&packet, 1500, 9, |fragment| fragments.push(fragment.to_vec()))?;
//!
//! let (mut defragmenter, now) = (Defragmenter::new(Limits::default()), Timestamp::new(0, 0));
//! assert!(defragmenter.push(&fragments[1], 0, 0, now)?.is_none());
//! assert_eq!(defragmenter.push(&fragments[0], 0, 0, now)?.unwrap().bytes, packet);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod extensions;
mod fragment;
mod partial;
mod split;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::Duration;

use crate::Timestamp;
pub use error::Error;
use fragment::{Fragment, Key, Rebuilder};
use partial::Partial;
pub use split::split;

/// What a sender can make a [`Defragmenter`] hold, and for how long.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The memory for incomplete datagrams, with their bookkeeping. Beyond it the oldest are
    /// abandoned. The default is 4 MiB.
    pub max_bytes: usize,
    /// How long after its first fragment a datagram is abandoned. The default is 60 seconds, as in
    /// RFC 8200, section 4.5, and RFC 1122, section 3.3.2.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_bytes: 4 << 20, timeout: Duration::from_secs(60) }
    }
}

/// A packet that was put together from fragments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Datagram<'a> {
    /// The whole packet, under the headers of its first fragment.
    pub bytes: &'a [u8],
    /// How many fragments arrived, duplicates included.
    pub fragments: u32,
    /// The sum of their `wire_len`.
    pub wire_len: u64,
    /// The length of the largest, from its IP header on.
    pub largest: usize,
    /// The identification that they shared.
    pub id: u32,
}

/// Collects fragments until their datagram is whole.
///
/// Fragments may overlap where their bytes agree. Where they differ, a fragment that brings nothing
/// new is ignored, and any other discards its datagram, as in Linux and RFC 5722.
pub struct Defragmenter {
    limits: Limits,
    /// The standard hasher has a random key, so a sender cannot choose collisions.
    serials: HashMap<(u64, Key), u64>,
    /// By serial number, and so oldest first.
    waiting: BTreeMap<u64, Waiting>,
    next_serial: u64,
    held_bytes: usize,
    abandoned: u64,
    rebuilder: Rebuilder,
}

struct Waiting {
    key: (u64, Key),
    since: Timestamp,
    partial: Partial,
}

impl Waiting {
    /// An entry in each table at its emptiest, and the first node of the datagram's own tree.
    const OVERHEAD: usize = 1024;

    fn cost(&self) -> usize {
        Self::OVERHEAD + self.partial.heap_bytes()
    }

    /// A clock that jumps back must not keep a datagram for ever, so either direction counts.
    fn has_expired(&self, now: Timestamp, timeout: Duration) -> bool {
        let nanoseconds = |time: Timestamp| {
            i128::from(time.seconds()) * 1_000_000_000 + i128::from(time.nanoseconds())
        };
        nanoseconds(now).abs_diff(nanoseconds(self.since)) > timeout.as_nanos()
    }
}

impl Defragmenter {
    /// One that holds nothing yet.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            serials: HashMap::new(),
            waiting: BTreeMap::new(),
            next_serial: 0,
            held_bytes: 0,
            abandoned: 0,
            rebuilder: Rebuilder::default(),
        }
    }

    /// Takes an IPv4 or IPv6 fragment from its IP header on, and gives the datagram that it completes.
    ///
    /// Only fragments of one `scope` are joined, which keeps VLANs and tunnels apart. `wire_len` is
    /// only added up. Bytes after the packet, such as Ethernet's padding, are ignored.
    pub fn push(
        &mut self,
        packet: &[u8],
        scope: u64,
        wire_len: u32,
        now: Timestamp,
    ) -> Result<Option<Datagram<'_>>, Error> {
        self.expire(now);
        let fragment = Fragment::parse(packet)?;

        // An atomic fragment has nothing to do with others of its identification (RFC 6946, section 4).
        let mut waiting = None;
        if !fragment.is_atomic() {
            waiting = self.take((scope, fragment.key), now);
        }
        let (serial, mut waiting) = waiting.unwrap_or_else(|| {
            self.next_serial += 1;
            let (key, partial) = ((scope, fragment.key), Partial::default());
            (self.next_serial, Waiting { key, since: now, partial })
        });

        waiting.partial.add(&fragment, wire_len)?;
        if waiting.partial.is_whole() {
            return waiting.partial.finish(&mut self.rebuilder).map(Some);
        }
        self.keep(serial, waiting);
        Ok(None)
    }

    /// Abandons the datagrams that have timed out. [`push`](Self::push) does so too.
    pub fn expire(&mut self, now: Timestamp) {
        while let Some((_, oldest)) = self.waiting.first_key_value()
            && oldest.has_expired(now, self.limits.timeout)
        {
            self.abandon_oldest();
        }
    }

    /// How many datagrams have timed out or were evicted.
    pub fn abandoned(&self) -> u64 {
        self.abandoned
    }

    /// The memory that counts towards [`Limits::max_bytes`].
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// Removes the datagram that waits under `key`, and gives it unless it has timed out.
    fn take(&mut self, key: (u64, Key), now: Timestamp) -> Option<(u64, Waiting)> {
        let serial = self.serials.remove(&key)?;
        let waiting = self.waiting.remove(&serial)?;
        self.held_bytes -= waiting.cost();

        if waiting.has_expired(now, self.limits.timeout) {
            self.abandoned += 1;
            return None;
        }
        Some((serial, waiting))
    }

    fn keep(&mut self, serial: u64, waiting: Waiting) {
        self.held_bytes += waiting.cost();
        self.serials.insert(waiting.key, serial);
        self.waiting.insert(serial, waiting);

        while self.held_bytes > self.limits.max_bytes {
            self.abandon_oldest();
        }

        // The room that a flood of small datagrams left behind is charged to nobody.
        if self.serials.capacity() > 8 * self.serials.len().max(16) {
            self.serials.shrink_to(2 * self.serials.len());
        }
    }

    fn abandon_oldest(&mut self) {
        if let Some((_, oldest)) = self.waiting.pop_first() {
            self.serials.remove(&oldest.key);
            self.held_bytes -= oldest.cost();
            self.abandoned += 1;
        }
    }
}

impl fmt::Debug for Defragmenter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Defragmenter")
            .field("limits", &self.limits)
            .field("waiting", &self.waiting.len())
            .field("held_bytes", &self.held_bytes)
            .field("abandoned", &self.abandoned)
            .finish_non_exhaustive()
    }
}
