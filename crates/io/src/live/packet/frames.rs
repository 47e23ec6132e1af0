//! Receiving through TPACKET_V2, which hands each frame over at once.
//!
//! Slots fit the MTU, so that there are many. A longer frame, as offloads make them, keeps its turn
//! by a slot with its first bytes, and is read whole from the socket.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::{io, mem};

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use wireloom_frame::Frame;

use super::header::{TAG_LEN, Tag};
use crate::live::driver::{ETHERNET, Next, Ring, SECOND, Time};
use crate::live::sys::{self, Offload, SlotHeader, Slots};

/// More than the kernel's headers, and the frame's own with two tags.
const SLOT_OVERHEAD: usize = 128;

/// On a link with a greater MTU, the longest frames go the way of offloaded ones.
const MAX_SLOT_LEN: usize = 16 << 10;

const OFFLOAD_LEN: usize = size_of::<Offload>();

pub(super) struct Frames {
    socket: Arc<OwnedFd>,
    slots: Slots,
    is_taken: bool,
    /// It grows to the longest frame so far, which the kernel limits to 512 KiB.
    long_frame: Vec<u8>,
    dropped: u64,
}

impl Frames {
    pub(super) fn new(socket: Arc<OwnedFd>, mtu: usize, len: usize) -> io::Result<Self> {
        sys::set_option(&socket, libc::SOL_PACKET, libc::PACKET_COPY_THRESH, 1)?;
        let slot_len = (mtu + SLOT_OVERHEAD).next_power_of_two().min(MAX_SLOT_LEN);
        let slots = Slots::of_frames(&socket, slot_len, len)?;

        Ok(Self { socket, slots, is_taken: false, long_frame: Vec::new(), dropped: 0 })
    }
}

impl Ring for Frames {
    fn peek(&mut self) -> Next {
        if mem::take(&mut self.is_taken) {
            self.slots.release();
        }

        match self.slots.current().and_then(|(_, slot)| sys::read::<SlotHeader>(slot)) {
            Some(it) => Next::Frame(Time::from(it.seconds) * SECOND + Time::from(it.nanoseconds)),
            None => Next::Nothing,
        }
    }

    fn take(&mut self) -> Option<(Frame<'_>, Offload)> {
        let hidden = self.slots.hidden();
        let (status, slot) = self.slots.current()?;
        let header: SlotHeader = sys::read(slot)?;
        self.is_taken = true;

        let len = OFFLOAD_LEN + header.wire_len as usize;
        let bytes = if status & libc::TP_STATUS_COPY != 0 {
            read_whole(&self.socket, &mut self.long_frame, len)?
        } else if header.len == header.wire_len {
            let start = usize::from(header.frame_offset).checked_sub(hidden + OFFLOAD_LEN)?;
            slot.get_mut(start..start + len)?
        } else {
            // The socket had no room for the whole.
            return None;
        };

        let mut offload: Offload = sys::read(bytes)?;
        (offload.flags, offload.header_len) = (offload.flags & Offload::NEEDS_CHECKSUM, 0);

        let mut start = OFFLOAD_LEN;
        if let Some(tag) = Tag::of(status, header.vlan_protocol, header.vlan_control) {
            start = tag.restore(bytes, start)?;
            offload.checksum_start = offload.checksum_start.saturating_add(TAG_LEN as u16);
        }

        let mut frame = Frame::new(ETHERNET, &bytes[start..]);
        frame.checksum_pending = offload.flags != 0;
        Some((frame, offload))
    }

    fn dropped(&mut self) -> u64 {
        self.dropped += super::new_drops(&self.socket);
        self.dropped
    }
}

fn read_whole<'a>(socket: &OwnedFd, buffer: &'a mut Vec<u8>, len: usize) -> Option<&'a mut [u8]> {
    buffer.resize(buffer.len().max(len), 0);

    loop {
        match recv(socket, &mut buffer[..len], RecvFlags::DONTWAIT | RecvFlags::TRUNC) {
            // That news comes once, ahead of the frame. Giving up would leave us one frame behind.
            Err(Errno::NETDOWN) => {}
            Ok((_, whole)) if whole == len => return Some(&mut buffer[..len]),
            _ => return None,
        }
    }
}

impl AsFd for Frames {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
