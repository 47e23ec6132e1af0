//! The receive ring of a packet socket (the kernel's `networking/packet_mmap`).
//!
//! Each slot has a status word that says whose it is. The kernel fills a slot and then gives it to
//! us, and does not write to it again until we give it back. So bytes are lent only between an
//! acquiring load of that word and a releasing store to it, and never include the word itself.

use std::mem::offset_of;
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{io, slice};

use libc::{SOL_PACKET, TP_STATUS_KERNEL, TP_STATUS_USER, tpacket_block_desc, tpacket_versions};

use super::mapping::Mapping;
use super::set_option;

/// The kernel allocates a ring in pieces, each a whole number of pages of any size.
const MIN_PIECE_LEN: usize = 64 << 10;

/// What follows the status word in a `tpacket2_hdr`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(in crate::live) struct SlotHeader {
    pub(in crate::live) wire_len: u32,
    pub(in crate::live) len: u32,
    pub(in crate::live) frame_offset: u16,
    network_offset: u16,
    pub(in crate::live) seconds: u32,
    pub(in crate::live) nanoseconds: u32,
    pub(in crate::live) vlan_control: u16,
    pub(in crate::live) vlan_protocol: u16,
}

/// What follows the status word in a `tpacket_hdr_v1`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::live) struct BlockHeader {
    pub(in crate::live) frames: u32,
    pub(in crate::live) first_offset: u32,
}

pub(in crate::live) struct Slots {
    mapping: Mapping,
    len: usize,
    slot_len: usize,
    status_offset: usize,
    /// Where the slot starts that is to be read next.
    current: usize,
}

impl Slots {
    /// A TPACKET_V2 ring, with a frame in each slot.
    pub(in crate::live) fn of_frames(
        socket: impl AsFd,
        slot_len: usize,
        len: usize,
    ) -> io::Result<Self> {
        set_option(&socket, SOL_PACKET, libc::PACKET_VERSION, tpacket_versions::TPACKET_V2 as u32)?;
        Self::map(socket, slot_len, len, 0, 0)
    }

    /// A TPACKET_V3 ring, with a block of frames in each slot, which is ours when it is full or
    /// `milliseconds` old.
    pub(in crate::live) fn of_blocks(
        socket: impl AsFd,
        slot_len: usize,
        len: usize,
        milliseconds: u32,
    ) -> io::Result<Self> {
        assert!(slot_len >= MIN_PIECE_LEN);
        set_option(&socket, SOL_PACKET, libc::PACKET_VERSION, tpacket_versions::TPACKET_V3 as u32)?;
        Self::map(socket, slot_len, len, offset_of!(tpacket_block_desc, hdr), milliseconds)
    }

    fn map(
        socket: impl AsFd,
        slot_len: usize,
        len: usize,
        status_offset: usize,
        milliseconds: u32,
    ) -> io::Result<Self> {
        // Then slots fill their pieces, and follow each other without gaps.
        assert!(slot_len.is_power_of_two());
        let piece_len = slot_len.max(MIN_PIECE_LEN);
        let len = len.next_multiple_of(piece_len);

        let request = libc::tpacket_req3 {
            tp_block_size: piece_len as u32,
            tp_block_nr: (len / piece_len) as u32,
            tp_frame_size: slot_len as u32,
            tp_frame_nr: (len / slot_len) as u32,
            tp_retire_blk_tov: milliseconds,
            tp_sizeof_priv: 0,
            tp_feature_req_word: 0,
        };
        set_option(&socket, SOL_PACKET, libc::PACKET_RX_RING, request)?;

        Ok(Self { mapping: Mapping::of(socket, 0, len)?, len, slot_len, status_offset, current: 0 })
    }

    /// How many bytes at the start of a slot are not lent. The kernel's offsets count them.
    #[inline]
    pub(in crate::live) fn hidden(&self) -> usize {
        self.status_offset + size_of::<u32>()
    }

    /// The status and the bytes of the current slot, if it is ours.
    #[inline]
    pub(in crate::live) fn current(&mut self) -> Option<(u32, &mut [u8])> {
        let status = self.status()?;
        let len = self.slot_len - self.hidden();
        let start = self.mapping.at(self.current + self.hidden(), len);

        // SAFETY: the slot is ours until `release`, which cannot be called during this borrow.
        Some((status, unsafe { slice::from_raw_parts_mut(start, len) }))
    }

    /// Whether the kernel has put frames into the current block, which need not be ours yet.
    pub(in crate::live) fn has_frames(&self) -> bool {
        // SAFETY: no bytes are lent while `self` is shared.
        unsafe { self.mapping.word(self.current + self.hidden()) }.load(Relaxed) != 0
    }

    /// Gives the current slot back, if it is ours, and moves on.
    #[inline]
    pub(in crate::live) fn release(&mut self) {
        let Some((_, bytes)) = self.current() else { return };
        // The kernel resets a block's count only when it comes to the block again.
        bytes[..size_of::<u32>()].fill(0);

        // SAFETY: status words are never lent.
        unsafe { self.mapping.word(self.current + self.status_offset) }
            .store(TP_STATUS_KERNEL, Release);

        self.current += self.slot_len;
        if self.current == self.len {
            self.current = 0;
        }
    }

    #[inline]
    fn status(&self) -> Option<u32> {
        // SAFETY: status words are never lent.
        let status = unsafe { self.mapping.word(self.current + self.status_offset) }.load(Acquire);
        (status & TP_STATUS_USER != 0).then_some(status)
    }
}
