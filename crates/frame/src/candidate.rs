//! Bytes that wait to be decoded, and the packets that they may be.

use core::array;
use core::cmp::Reverse;
use core::ops::Range;

use wireloom_wire::internal::{Link, MAX_LINK_ARGUMENTS, Reader};
use wireloom_wire::{Cut, Error, Pseudo, Visitor};

use crate::Frame;
use crate::conversation::Guide;
use crate::custom::{Erase, Interpreted};
use crate::decoder::Entry;

/// The most candidates that wait at once. The built-in specs need three.
const MAX_WAITING: usize = 16;

/// The bytes of a payload, and what the layers around them have said.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region {
    /// Offsets in the frame. They are narrow because a region is copied often.
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// Bytes that follow, but were not captured.
    pub(crate) missing: u64,
    pub(crate) pseudo: Option<Pseudo>,
    /// How many layers are around it.
    pub(crate) depth: u8,
    /// It is the start of a packet whose length is unknown.
    pub(crate) partial: bool,
    /// It is a slice of a stream, so its last message may go on.
    pub(crate) sliced: bool,
    /// It is in such a slice, and may not start where a message does.
    pub(crate) in_stream: bool,
    /// It is bare bytes: a packet that needs more is incomplete, and that is a fault.
    pub(crate) bare: bool,
}

impl Region {
    #[inline]
    pub(crate) fn of_frame(frame: &Frame<'_>, bare: bool) -> Self {
        let end = u32::try_from(frame.bytes.len()).unwrap_or(u32::MAX);
        let missing = frame.wire_len.saturating_sub(end).into();
        Self { end, missing, sliced: bare, bare, ..Self::default() }
    }

    /// The payload that a packet in this region has announced.
    #[inline]
    pub(crate) fn payload(&self, link: &Link) -> Self {
        let start = self.start + link.start as u32;
        let end = start + link.len as u32;

        // A size that just reaches the end of a partial packet may have come from `remaining()`.
        let may_go_on = self.partial && end == self.end && link.missing == 0;
        Self {
            start,
            end,
            missing: link.missing,
            pseudo: link.pseudo(self.pseudo),
            depth: self.depth + 1,
            partial: link.partial || may_go_on,
            sliced: link.stream,
            in_stream: self.in_stream || link.stream,
            bare: false,
        }
    }

    /// Whether more was sent than was captured.
    #[inline]
    pub(crate) fn is_cut(&self) -> bool {
        self.missing > 0
    }

    #[inline]
    pub(crate) fn bytes<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        frame.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn reader<'a>(&self, frame: &'a [u8]) -> Reader<'a> {
        match self.partial || self.sliced {
            true => Reader::new(self.bytes(frame)),
            false => Reader::of_cut(Cut::new(self.bytes(frame), self.missing)),
        }
    }
}

/// A packet that a region may hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate<'a> {
    pub(crate) entry: &'a Entry,
    pub(crate) arguments: [i64; MAX_LINK_ARGUMENTS],
    pub(crate) region: Region,
    pub(crate) rank: u32,
}

impl Candidate<'_> {
    /// Shows the packet to `visitor`, and tells where in the frame it ends.
    #[inline]
    pub(crate) fn walk<V: Erase + ?Sized>(
        &self,
        frame: &[u8],
        visitor: &mut V,
    ) -> Result<u32, Error> {
        if let Some(interpreted) = self.entry.interpreted {
            return self.interpret(interpreted, frame, visitor.erased());
        }
        let mut input = self.region.reader(frame);
        self.entry.walk(&mut input, &self.arguments, visitor)?;
        Ok(self.region.start + input.position() as u32)
    }

    #[cold]
    #[inline(never)]
    fn interpret(
        &self,
        interpreted: &dyn Interpreted,
        frame: &[u8],
        visitor: &mut dyn Visitor,
    ) -> Result<u32, Error> {
        let mut input = self.region.reader(frame);
        interpreted.walk(&mut input, self.entry.arguments(&self.arguments), visitor)?;
        Ok(self.region.start + input.position() as u32)
    }

    /// Settles the arguments of a packet that recalls, which depend on where it starts.
    #[inline]
    pub(crate) fn recall(&mut self, frame: &[u8], guide: Option<&dyn Guide>) {
        let (binding, region) = (&self.entry.binding, self.region);
        if binding.recalls.is_empty() {
            return;
        }
        self.arguments.iter_mut().zip(binding.arguments).for_each(|(slot, own)| *slot = *own);

        for recall in binding.recalls {
            let found =
                guide.and_then(|it| it.recall(recall, region.start as usize, region.bytes(frame)));
            if let Some((slot, value)) = self.arguments.get_mut(recall.parameter).zip(found) {
                *slot = value;
            }
        }
    }

    /// Whether both are for the same bytes.
    #[inline]
    pub(crate) fn rivals(&self, other: &Self) -> bool {
        (self.region.start, self.region.depth) == (other.region.start, other.region.depth)
    }
}

/// A stack of candidates, with the next to try on top.
#[derive(Clone, Debug)]
pub(crate) struct Waiting<'a> {
    len: usize,
    /// Most frames never have two at once, so all the slots are set up only when they do.
    lone: [Option<Candidate<'a>>; 1],
    all: Option<[Option<Candidate<'a>>; MAX_WAITING]>,
}

impl<'a> Waiting<'a> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { len: 0, lone: [None], all: None }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    fn slots(&mut self) -> &mut [Option<Candidate<'a>>] {
        self.all.as_mut().map_or(&mut self.lone[..], |all| all)
    }

    /// Tells whether there was room.
    #[inline(always)]
    pub(crate) fn push(&mut self, candidate: Candidate<'a>) -> bool {
        let slot = match self.len == 0 && self.all.is_none() {
            true => Some(&mut self.lone[0]),
            false => self.free_slot(),
        };
        let Some(slot) = slot else { return false };

        *slot = Some(candidate);
        self.len += 1;
        true
    }

    #[cold]
    fn free_slot(&mut self) -> Option<&mut Option<Candidate<'a>>> {
        let spread = || array::from_fn(|index| self.lone.get(index).copied().flatten());
        self.all.get_or_insert_with(spread).get_mut(self.len)
    }

    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub(crate) fn get(&self, index: usize) -> Option<&Candidate<'a>> {
        self.all.as_ref().map_or(&self.lone[..], |all| all).get(index)?.as_ref()
    }

    /// Takes the only candidate, if it is the layer whether or not it is valid.
    #[inline(always)]
    pub(crate) fn pop_certain(&mut self) -> Option<&Candidate<'a>> {
        let lone = self.lone[0].as_ref().filter(|_| self.len == 1 && self.all.is_none())?;
        let binding = &lone.entry.binding;
        if binding.repeat || lone.region.in_stream || !binding.recalls.is_empty() {
            return None;
        }
        self.len = 0;
        Some(lone)
    }

    /// Where the top candidate and its rivals are.
    #[inline]
    pub(crate) fn next_rivals(&self) -> Option<Range<usize>> {
        let mut first = self.len.checked_sub(1)?;
        let top = self.get(first)?;

        while first > 0 && self.get(first - 1)?.rivals(top) {
            first -= 1;
        }
        Some(first..self.len)
    }

    /// Puts the candidates from `first` up in the order of their bytes, and then of their ranks.
    #[inline(always)]
    pub(crate) fn sort_from(&mut self, first: usize) {
        if self.len > first + 1 {
            self.sort(first..self.len);
        }
    }

    #[inline(never)]
    fn sort(&mut self, slots: Range<usize>) {
        let key = |candidate: &Candidate<'_>| (candidate.region.start, candidate.rank);
        self.slots()[slots].sort_unstable_by_key(|slot| Reverse(slot.as_ref().map(key)));
    }

    /// Removes `rivals`, except that with a `next` offset those that repeat wait for it.
    pub(crate) fn settle(&mut self, rivals: Range<usize>, next: Option<u32>) {
        let mut kept = rivals.start;

        for index in rivals.start..self.len {
            let Some(mut candidate) = self.slots()[index] else { continue };
            match next {
                _ if index >= rivals.end => {}
                Some(start) if candidate.entry.binding.repeat => candidate.region.start = start,
                _ => continue,
            }
            self.slots()[kept] = Some(candidate);
            kept += 1;
        }
        self.len = kept;
    }
}
