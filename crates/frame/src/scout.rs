//! The visitor that ignores fields, and turns the binds of a packet into candidates.

use core::ops::Range;

use wireloom_wire::internal::Link;
use wireloom_wire::{Error, Field, Value, Visitor};

use crate::candidate::{Candidate, Region, Waiting};
use crate::conversation::{Guide, Ports, Segment};
use crate::decoder::Entry;
use crate::{Decoder, MAX_DEPTH};

#[derive(Clone, Debug)]
pub(crate) struct Scout<'a> {
    pub(crate) decoder: &'a Decoder,
    pub(crate) waiting: Waiting<'a>,
    /// That of the packet being read.
    pub(crate) region: Region,
    /// One of its candidates was too deep, or found no room.
    pub(crate) at_limit: bool,
    /// It passes over sized regions.
    pub(crate) is_lenient: bool,
    pub(crate) guide: Option<&'a dyn Guide>,
    /// With a guide: the last that were met, up to the first of TCP, and the depth of their header.
    pub(crate) ports: Option<Ports>,
    ports_depth: u8,
}

impl<'a> Scout<'a> {
    #[inline(always)]
    pub(crate) fn new(decoder: &'a Decoder, region: Region) -> Self {
        Self {
            decoder,
            waiting: Waiting::new(),
            region,
            at_limit: false,
            is_lenient: false,
            guide: None,
            ports: None,
            ports_depth: 0,
        }
    }

    #[inline(never)]
    pub(crate) fn walk(&mut self, candidate: &Candidate<'a>, frame: &[u8]) -> Result<u32, Error> {
        (self.region, self.at_limit) = (candidate.region, false);
        candidate.walk(frame, self)
    }

    /// Orders the candidates of the last walk if it was `good`, and tells whether there are any.
    #[inline(always)]
    pub(crate) fn keep_from(&mut self, first: usize, good: bool) -> bool {
        match good && !self.at_limit {
            true => self.waiting.sort_from(first),
            false => self.waiting.truncate(first),
        }
        self.waiting.len() > first
    }

    /// Adds the candidates for a payload.
    #[inline(always)]
    pub(crate) fn follow(&mut self, link: &Link) {
        let [first, second] = link.keys;
        if link.len == 0 {
            return;
        }

        self.look_up(link, first.min(second), false);
        if first != second {
            self.look_up(link, first.max(second), true);
        }
    }

    #[inline(always)]
    fn look_up(&mut self, link: &Link, key: u64, is_higher: bool) {
        for entry in self.decoder.entries(link.table, key) {
            if entry.binding.direction.is_some() && !self.goes_along(entry, key, link) {
                continue;
            }
            let (region, rank) = (self.region.payload(link), entry.rank(is_higher));
            let candidate = Candidate { entry, arguments: link.arguments, region, rank };

            self.at_limit |=
                usize::from(region.depth) >= MAX_DEPTH || !self.waiting.push(candidate);
        }
    }

    /// Whether the payload goes in the direction of `entry`. Equal ports leave that to the guide.
    #[inline(never)]
    fn goes_along(&self, entry: &Entry, key: u64, link: &Link) -> bool {
        let known = self.guide.filter(|_| link.keys[0] == link.keys[1]).and_then(Guide::direction);
        known.map_or(entry.faces(key, link.keys), |it| entry.binding.direction == Some(it))
    }

    #[inline(never)]
    fn follow_guided(&mut self, link: &Link, guide: &dyn Guide) {
        let is_tcp = link.table == self.decoder.tcp_table;
        let is_inside_tcp =
            self.ports.is_some_and(|it| it.is_tcp) && self.region.depth > self.ports_depth;
        if is_inside_tcp || !(is_tcp || link.table == self.decoder.udp_table) {
            return self.follow(link);
        }

        self.ports = Some(Ports { is_tcp, numbers: link.keys.map(|key| key as u16) });
        self.ports_depth = self.region.depth;
        match guide.segment() {
            Segment::Left if is_tcp => {}
            Segment::Whole if is_tcp => self.follow(&Link { stream: false, ..*link }),
            _ => self.follow(link),
        }
    }
}

impl Visitor for Scout<'_> {
    #[inline]
    fn field(&mut self, _: &'static Field, _: Value<'_>, _: Range<usize>) {}

    #[inline]
    fn run(&mut self, _: &[&'static Field], _: &[u8], _: usize, _: bool) {}

    #[inline]
    fn skips(&self, _: Range<usize>) -> bool {
        self.is_lenient
    }

    #[inline(always)]
    fn link(&mut self, link: &Link) {
        match self.guide {
            Some(guide) => self.follow_guided(&{ *link }, guide),
            None => self.follow(link),
        }
    }
}
