//! Copies of frames, gathered so that each extension is entered once for all of them.

use std::ops::Range;

use wireloom_frame::Frame;

/// As many as the sandbox takes in one call.
const MAX_FRAMES: usize = 64;

/// So that the frames, their slots and their edited copies all stay in the nearest caches.
const MAX_BYTES: usize = 12 << 10;

#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    /// Each frame without its bytes, and where those are.
    heads: Vec<(Frame<'static>, Range<usize>)>,
    /// Always empty. It keeps its allocation from one batch to the next.
    spare: Vec<Frame<'static>>,
}

impl Batch {
    #[inline]
    fn push(&mut self, frame: Frame<'_>) {
        let mut head = Frame::new(frame.link_type, &[]);
        (head.time, head.wire_len) = (frame.time, frame.wire_len);
        (head.interface, head.checksum_pending) = (frame.interface, frame.checksum_pending);

        let start = self.bytes.len();
        self.bytes.extend_from_slice(frame.bytes);
        self.heads.push((head, start..self.bytes.len()));
    }

    /// Adds a frame, and drains the batch if that fills it.
    #[inline]
    pub(super) fn push_or_drain(&mut self, frame: Frame<'_>, take: impl FnOnce(&[Frame<'_>])) {
        self.push(frame);

        if self.heads.len() >= MAX_FRAMES || self.bytes.len() >= MAX_BYTES {
            self.drain(take);
        }
    }

    /// Lends the frames to `take`, if there are any, and forgets them.
    pub(super) fn drain(&mut self, take: impl FnOnce(&[Frame<'_>])) {
        if self.heads.is_empty() {
            return;
        }
        let mut frames: Vec<Frame<'_>> = std::mem::take(&mut self.spare);

        for (head, place) in self.heads.drain(..) {
            let mut frame: Frame<'_> = head;
            frame.bytes = &self.bytes[place];
            frames.push(frame);
        }
        take(&frames);

        // Collecting in place ends the borrow, and keeps the allocation.
        frames.clear();
        self.spare = frames.into_iter().map(|frame| Frame::new(frame.link_type, &[])).collect();
        self.bytes.clear();
    }
}
