//! Memory that is shared with the kernel.

use std::os::fd::AsFd;
use std::sync::atomic::AtomicU32;
use std::{io, ptr};

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

/// It gives out only addresses. Whoever follows one must know that the kernel keeps away.
pub(super) struct Mapping {
    start: *mut u8,
    len: usize,
}

// SAFETY: a mapping belongs to no thread, and no safe method touches its bytes.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Maps a ring of `socket`.
    pub(super) fn of(socket: impl AsFd, offset: u64, len: usize) -> io::Result<Self> {
        let (access, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::POPULATE);

        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = unsafe { mmap(ptr::null_mut(), len, access, flags, socket, offset) }?;
        Ok(Self { start: start.cast(), len })
    }

    /// Maps fresh pages of zeros.
    #[cfg(feature = "xdp")]
    pub(super) fn anonymous(len: usize) -> io::Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;

        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start =
            unsafe { rustix::mm::mmap_anonymous(ptr::null_mut(), len, access, MapFlags::PRIVATE) }?;
        Ok(Self { start: start.cast(), len })
    }

    /// The address of `len` bytes at `offset`, which must lie within the mapping.
    #[inline]
    pub(super) fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.len && len <= self.len - offset);
        self.start.wrapping_add(offset)
    }

    /// # Safety
    ///
    /// While the result lives, this process must reach the word in no other way.
    #[inline]
    pub(super) unsafe fn word(&self, offset: usize) -> &AtomicU32 {
        assert!(offset.is_multiple_of(4));

        // SAFETY: the word is aligned and mapped. The kernel reads and writes it whole.
        unsafe { AtomicU32::from_ptr(self.at(offset, 4).cast()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and whatever borrowed from it has ended.
        let _ = unsafe { munmap(self.start.cast(), self.len) };
    }
}
