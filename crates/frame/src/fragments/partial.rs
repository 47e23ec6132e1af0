//! The part of one datagram that has arrived.

use std::collections::BTreeMap;
use std::ops::Range;

use wireloom_protocols::variants::Ecn;

use super::fragment::{Fragment, Rebuilder, UNIT};
use super::{Datagram, Error};

/// An entry of `pieces` in a tree whose nodes are at their emptiest.
const PIECE_OVERHEAD: usize = 32;

/// Memory follows the bytes that arrived, and not their offsets, which cost a sender nothing.
#[derive(Default)]
pub(super) struct Partial {
    /// The first fragment to arrive with offset 0, for its headers.
    first: Vec<u8>,
    /// Each byte of data once, in the order of arrival.
    data: Vec<u8>,
    /// From offsets in the datagram to parts of `data`. They never overlap.
    pieces: BTreeMap<u16, Range<u16>>,
    /// The furthest end of any fragment.
    end: usize,
    has_last: bool,
    ecn: EcnSeen,
    fragments: u32,
    wire_len: u64,
    largest: usize,
}

#[derive(Default)]
struct EcnSeen {
    capable: bool,
    incapable: bool,
    congested: bool,
}

impl Partial {
    pub(super) fn heap_bytes(&self) -> usize {
        self.first.capacity() + self.data.capacity() + self.pieces.len() * PIECE_OVERHEAD
    }

    pub(super) fn is_whole(&self) -> bool {
        self.has_last && self.data.len() == self.end
    }

    /// After an error, the datagram is beyond repair.
    pub(super) fn add(&mut self, fragment: &Fragment<'_>, wire_len: u32) -> Result<(), Error> {
        self.check_extent(fragment)?;
        self.fragments = self.fragments.saturating_add(1);
        self.wire_len = self.wire_len.saturating_add(wire_len.into());

        let (held, agrees) = self.compare(fragment);
        let is_duplicate = held == fragment.data.len() && !fragment.is_atomic();
        match (agrees, is_duplicate) {
            (false, true) => return Ok(()),
            (false, false) => return Err(Error::Overlap),
            (true, true) => {}
            (true, false) => self.store(fragment),
        }

        self.end = self.end.max(fragment.end());
        self.has_last |= fragment.is_last;
        Ok(())
    }

    fn check_extent(&self, fragment: &Fragment<'_>) -> Result<(), Error> {
        let (len, end) = (fragment.data.len(), fragment.end());

        if (len == 0 && !fragment.is_atomic()) || (len % UNIT != 0 && !fragment.is_last) {
            Err(Error::BadLength)
        } else if end > fragment.capacity() {
            Err(Error::TooLong)
        } else if (self.has_last && end > self.end) || (fragment.is_last && end < self.end) {
            Err(Error::InconsistentEnd)
        } else {
            Ok(())
        }
    }

    fn bytes(&self, piece: &Range<u16>) -> &[u8] {
        &self.data[piece.start.into()..piece.end.into()]
    }

    /// The last piece that has bytes within `range`, cut down to those, with their offset.
    fn last_within(&self, range: Range<usize>) -> Option<(usize, &[u8])> {
        let (&offset, piece) = self.pieces.range(..range.end as u16).next_back()?;
        let (offset, bytes) = (usize::from(offset), self.bytes(piece));
        let (start, end) = (offset.max(range.start), range.end.min(offset + bytes.len()));

        (start < end).then(|| (start, &bytes[start - offset..end - offset]))
    }

    /// How many of the fragment's bytes are here already, and whether they are the same.
    fn compare(&self, fragment: &Fragment<'_>) -> (usize, bool) {
        let (mut held, mut agrees, mut end) = (0, true, fragment.end());

        while let Some((offset, bytes)) = self.last_within(fragment.offset..end) {
            held += bytes.len();
            agrees &= fragment.data[offset - fragment.offset..].starts_with(bytes);
            end = offset;
        }
        (held, agrees)
    }

    /// Fills the gaps that the fragment covers, from its end backwards.
    fn store(&mut self, fragment: &Fragment<'_>) {
        let mut end = fragment.end();

        while end > fragment.offset {
            let held = self.last_within(fragment.offset..end);
            let (next_end, start) = held
                .map_or((fragment.offset, fragment.offset), |(at, bytes)| (at, at + bytes.len()));

            if start < end {
                let gap = &fragment.data[start - fragment.offset..end - fragment.offset];
                let at = self.data.len();

                // `check_extent` has kept every offset within 16 bits.
                self.data.extend_from_slice(gap);
                self.pieces.insert(start as u16, at as u16..self.data.len() as u16);
            }
            end = next_end;
        }

        if fragment.offset == 0 && self.first.is_empty() {
            self.first = fragment.bytes.to_vec();
        }
        self.largest = self.largest.max(fragment.bytes.len());
        self.ecn.capable |= fragment.ecn != Ecn::NOT_ECT;
        self.ecn.incapable |= fragment.ecn == Ecn::NOT_ECT;
        self.ecn.congested |= fragment.ecn == Ecn::CONGESTED;
    }

    pub(super) fn finish(self, rebuilder: &mut Rebuilder) -> Result<Datagram<'_>, Error> {
        let first = Fragment::parse(&self.first)?;

        // The first fragment may have longer headers than the last.
        if self.end > first.capacity() {
            return Err(Error::TooLong);
        }
        if self.ecn.capable && self.ecn.incapable {
            return Err(Error::InconsistentEcn);
        }

        let ecn = if self.ecn.congested { Ecn::CONGESTED } else { first.ecn };
        let pieces = self.pieces.values().map(|piece| self.bytes(piece));
        let bytes = rebuilder.rebuild(&first, ecn, pieces)?;

        let Self { fragments, wire_len, largest, .. } = self;
        Ok(Datagram { bytes, fragments, wire_len, largest, id: first.key.id })
    }
}
