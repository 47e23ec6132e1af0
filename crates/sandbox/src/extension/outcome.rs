//! What becomes of frames.

use std::{array, mem};

use wireloom_frame::Frame;

use crate::wasm::MAX_BATCH;

/// What has become of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    /// It goes on as it came.
    Pass,
    /// This goes on in its place.
    Edited(Frame<'a>),
    /// It goes no further.
    Drop,
}

/// The outcomes of a batch so far. A frame is copied only when it is first edited.
#[derive(Debug)]
pub(crate) struct Outcomes {
    dropped: u64,
    edited: u64,
    copies: Box<[Vec<u8>; MAX_BATCH]>,
    spare: Vec<u8>,
}

impl Default for Outcomes {
    fn default() -> Self {
        let copies = Box::new(array::from_fn(|_| Vec::new()));
        Self { dropped: 0, edited: 0, copies, spare: Vec::new() }
    }
}

impl Outcomes {
    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.dropped, self.edited) = (0, 0);
    }

    /// The frame at `index` as it is by now, unless it has been dropped.
    #[inline]
    pub(crate) fn current<'a>(&'a self, index: usize, original: &Frame<'a>) -> Option<Frame<'a>> {
        match self.get(index, original) {
            Outcome::Pass => Some(*original),
            Outcome::Edited(frame) => Some(frame),
            Outcome::Drop => None,
        }
    }

    #[inline]
    pub(crate) fn get<'a>(&'a self, index: usize, original: &Frame<'_>) -> Outcome<'a> {
        if (self.dropped | self.edited) >> index & 1 == 0 {
            Outcome::Pass
        } else if self.dropped >> index & 1 == 1 {
            Outcome::Drop
        } else {
            Outcome::Edited(with_bytes(original, &self.copies[index]))
        }
    }

    #[inline]
    pub(crate) fn discard(&mut self, index: usize) {
        self.dropped |= 1 << index;
    }

    /// Shows `editor` the frame at `index`. If it returns true, what it has written takes its place.
    #[inline]
    pub(crate) fn edit(
        &mut self,
        index: usize,
        original: &Frame<'_>,
        editor: impl FnOnce(&Frame<'_>, &mut Vec<u8>) -> bool,
    ) -> bool {
        let copy = &mut self.copies[index];
        let was_edited = self.edited >> index & 1 == 1;

        let frame = if was_edited {
            mem::swap(copy, &mut self.spare);
            &with_bytes(original, &self.spare)
        } else {
            original
        };
        copy.clear();
        let is_edited = editor(frame, copy);

        if was_edited && !is_edited {
            mem::swap(copy, &mut self.spare);
        }
        self.edited |= u64::from(is_edited) << index;
        is_edited
    }

    /// Tells `each` about `batch`, whose first frame the caller knows as `first`.
    #[inline]
    pub(crate) fn report(
        &self,
        batch: &[Frame<'_>],
        first: usize,
        each: &mut impl FnMut(usize, Outcome<'_>),
    ) {
        for (index, frame) in batch.iter().enumerate() {
            each(first + index, self.get(index, frame));
        }
    }
}

/// `frame` with other bytes. As much is missing from their end as was missing before.
#[inline]
pub(crate) fn with_bytes<'a>(frame: &Frame<'_>, bytes: &'a [u8]) -> Frame<'a> {
    let missing = frame.wire_len.saturating_sub(frame.bytes.len() as u32);

    let mut result = Frame::new(frame.link_type, bytes);
    result.wire_len = result.wire_len.saturating_add(missing);
    result.time = frame.time;
    result.interface = frame.interface;
    result.checksum_pending = frame.checksum_pending;
    result
}
