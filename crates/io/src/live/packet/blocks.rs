//! Receiving through TPACKET_V3, which packs frames tightly and hands them over in blocks.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use wireloom_frame::Frame;

use super::header::{Link, Tag, cook};
use crate::live::driver::{Next, Ring, SECOND, Time};
use crate::live::sys::{self, BlockHeader, Offload, Slots};

/// It is the snap length too, less a few headers.
const BLOCK_LEN: usize = 256 << 10;

/// A block is handed over at this age however little it holds, so on a slow link this decides both
/// how late frames are and how long a pause the ring bridges: a second, at the default size.
const BLOCK_MILLISECONDS: u32 = 8;

/// Where a frame's `sockaddr_ll` is.
const ADDRESS_OFFSET: usize =
    size_of::<libc::tpacket3_hdr>().next_multiple_of(libc::TPACKET_ALIGNMENT);

pub(super) struct Blocks {
    socket: Arc<OwnedFd>,
    slots: Slots,
    link: Link,
    /// How far we are in the current block, once it is ours.
    cursor: Option<Cursor>,
    dropped: u64,
}

#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    frames_left: u32,
}

impl Blocks {
    pub(super) fn new(socket: Arc<OwnedFd>, link: Link, len: usize) -> io::Result<Self> {
        let slots = Slots::of_blocks(&socket, BLOCK_LEN, len, BLOCK_MILLISECONDS)?;
        Ok(Self { socket, slots, link, cursor: None, dropped: 0 })
    }

    fn next_time(&mut self) -> Option<Time> {
        loop {
            let hidden = self.slots.hidden();
            let (_, block) = self.slots.current()?;
            let BlockHeader { frames, first_offset } = sys::read(block)?;

            let first = Cursor { offset: first_offset as usize - hidden, frames_left: frames };
            let cursor = self.cursor.get_or_insert(first);
            if cursor.frames_left > 0
                && let Some(header) =
                    block.get(cursor.offset..).and_then(sys::read::<libc::tpacket3_hdr>)
            {
                return Some(Time::from(header.tp_sec) * SECOND + Time::from(header.tp_nsec));
            }

            self.cursor = None;
            self.slots.release();
        }
    }
}

impl Ring for Blocks {
    fn peek(&mut self) -> Next {
        match self.next_time() {
            Some(time) => Next::Frame(time),
            None if self.slots.has_frames() => Next::Withheld,
            None => Next::Nothing,
        }
    }

    fn take(&mut self) -> Option<(Frame<'_>, Offload)> {
        let cursor = self.cursor.as_mut()?;
        let bytes = self.slots.current()?.1.get_mut(cursor.offset..)?;
        let header: libc::tpacket3_hdr = sys::read(bytes)?;

        cursor.offset += header.tp_next_offset as usize;
        cursor.frames_left -= 1;

        let given = usize::from(header.tp_mac);
        let tag = Tag::of(header.tp_status, header.hv1.tp_vlan_tpid, header.hv1.tp_vlan_tci as u16);
        let start = match (self.link, tag) {
            (Link::Ethernet, Some(tag)) => tag.restore(bytes, given)?,
            (Link::Cooked, _) => {
                let from = sys::read(bytes.get(ADDRESS_OFFSET..)?)?;
                cook(bytes, given, &from, tag)?
            }
            _ => given,
        };

        let mut frame = Frame::new(
            self.link.link_type(),
            bytes.get(start..given + header.tp_snaplen as usize)?,
        );
        frame.wire_len = header.tp_len + (given - start) as u32;
        frame.checksum_pending = header.tp_status & libc::TP_STATUS_CSUMNOTREADY != 0;
        Some((frame, Offload::default()))
    }

    fn dropped(&mut self) -> u64 {
        self.dropped += super::new_drops(&self.socket);
        self.dropped
    }
}

impl AsFd for Blocks {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
