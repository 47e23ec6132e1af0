//! The few commands of bpf(2) that put an XDP program on an interface.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering};

use super::checked;
use super::mapping::Mapping;

const MAP_CREATE: c_int = 0;
const MAP_UPDATE_ELEM: c_int = 2;
const PROG_LOAD: c_int = 5;
const LINK_CREATE: c_int = 28;

const MAP_TYPE_ARRAY: u32 = 2;
const MAPPABLE: u32 = 1 << 10;
const MAP_TYPE_XSKMAP: u32 = 17;
const PROG_TYPE_XDP: u32 = 6;
const ATTACH_TYPE_XDP: u32 = 37;

/// A `bpf_insn`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::live) struct Instruction {
    pub(in crate::live) code: u8,
    pub(in crate::live) registers: u8,
    pub(in crate::live) offset: i16,
    pub(in crate::live) immediate: i32,
}

/// A map from the numbers of receive queues to their sockets.
pub(in crate::live) struct SocketMap(OwnedFd);

impl SocketMap {
    pub(in crate::live) fn new(queues: u32) -> io::Result<Self> {
        let (key_len, value_len) = (4, 4);

        // SAFETY: the attributes hold no address, and the command returns a descriptor.
        unsafe { create(MAP_CREATE, &[MAP_TYPE_XSKMAP, key_len, value_len, queues]) }.map(Self)
    }

    pub(in crate::live) fn insert(&self, queue: u32, socket: impl AsFd) -> io::Result<()> {
        #[repr(C)]
        struct Update {
            map: u32,
            padding: u32,
            key: u64,
            value: u64,
        }
        let socket = number(&socket);
        let update = Update {
            map: self.number(),
            padding: 0,
            key: address(&queue),
            value: address(&socket),
        };

        // SAFETY: the kernel reads four bytes at each address, as `new` has told it.
        unsafe { bpf(MAP_UPDATE_ELEM, &update) }.map(drop)
    }

    /// What a program refers to it by.
    pub(in crate::live) fn number(&self) -> u32 {
        number(&self.0)
    }
}

/// An array that a program and we both read and write, so we do that only in atomic words.
pub(in crate::live) struct SharedArray {
    map: OwnedFd,
    mapping: Mapping,
}

impl SharedArray {
    /// `entry_len` must be a multiple of 8.
    pub(in crate::live) fn new(entry_len: u32, entries: u32) -> io::Result<Self> {
        // SAFETY: the attributes hold no address, and the command returns a descriptor.
        let map =
            unsafe { create(MAP_CREATE, &[MAP_TYPE_ARRAY, 4, entry_len, entries, MAPPABLE]) }?;
        Ok(Self { mapping: Mapping::of(&map, 0, entry_len as usize * entries as usize)?, map })
    }

    #[inline]
    pub(in crate::live) fn word(&self, offset: usize) -> &AtomicU32 {
        // SAFETY: this is the only way to the mapping.
        unsafe { self.mapping.word(offset) }
    }

    /// Reads two words as one number, which is torn if the program changes both just then.
    #[inline]
    pub(in crate::live) fn long_word(&self, offset: usize) -> u64 {
        let [first, second] =
            [offset, offset + 4].map(|at| u64::from(self.word(at).load(Ordering::Relaxed)));
        if cfg!(target_endian = "little") { second << 32 | first } else { first << 32 | second }
    }

    /// What a program refers to it by.
    pub(in crate::live) fn number(&self) -> u32 {
        number(&self.map)
    }
}

pub(in crate::live) fn load(code: &[Instruction]) -> io::Result<OwnedFd> {
    #[repr(C)]
    struct Load {
        kind: u32,
        len: u32,
        code: u64,
        licence: u64,
        log_and_flags: [u32; 6],
        name: [u8; 16],
    }
    let load = Load {
        kind: PROG_TYPE_XDP,
        len: code.len() as u32,
        code: address(code),
        licence: address(c"MIT OR Apache-2.0"),
        log_and_flags: [0; 6],
        name: *b"wireloom\0\0\0\0\0\0\0\0",
    };

    // SAFETY: the kernel reads at most `code` and a C string. The command returns a descriptor.
    unsafe { create(PROG_LOAD, &load) }
}

/// Runs `program` on an interface until the result is closed: in the driver, if that can.
pub(in crate::live) fn attach(program: impl AsFd, interface: u32) -> io::Result<OwnedFd> {
    // SAFETY: the attributes hold no address, and the command returns a descriptor.
    unsafe { create(LINK_CREATE, &[number(&program), interface, ATTACH_TYPE_XDP]) }
}

fn number(descriptor: &impl AsFd) -> u32 {
    descriptor.as_fd().as_raw_fd() as u32
}

fn address<T: ?Sized>(value: &T) -> u64 {
    (&raw const *value).expose_provenance() as u64
}

/// # Safety
///
/// As for [`bpf`], and `command` must return a new descriptor.
unsafe fn create<T>(command: c_int, attributes: &T) -> io::Result<OwnedFd> {
    // SAFETY: the caller answers for the command, and nothing else owns a new descriptor.
    unsafe { bpf(command, attributes).map(|number| OwnedFd::from_raw_fd(number as c_int)) }
}

/// `attributes` are the first fields of a `bpf_attr`. The kernel takes the rest to be zero.
///
/// # Safety
///
/// `command` must not write to them, and any address in them must be valid for what it does.
unsafe fn bpf<T>(command: c_int, attributes: &T) -> io::Result<usize> {
    // SAFETY: the kernel reads as many bytes as `attributes` has.
    checked(
        unsafe { libc::syscall(libc::SYS_bpf, command, &raw const *attributes, size_of::<T>()) }
            as c_int,
    )
}
