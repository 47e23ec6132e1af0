//! The calls on a packet socket that take addresses.

use std::os::fd::{AsFd, AsRawFd};
use std::{array, io, mem};

use super::{bind_to, checked, set_any_option};

/// The most frames in one call to the kernel.
const MAX_MESSAGES: usize = 64;

/// What is left to do to a frame: a `virtio_net_hdr`, in the machine's byte order.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(in crate::live) struct Offload {
    pub(in crate::live) flags: u8,
    pub(in crate::live) segmentation: u8,
    /// How much of the frame to keep in one piece. With 0, the kernel decides.
    pub(in crate::live) header_len: u16,
    pub(in crate::live) segment_len: u16,
    pub(in crate::live) checksum_start: u16,
    /// Where the checksum is, from `checksum_start`.
    pub(in crate::live) checksum_offset: u16,
}

impl Offload {
    /// The flag that says that the checksum is still to be finished.
    pub(in crate::live) const NEEDS_CHECKSUM: u8 = 1;
}

/// What a classic BPF program is for.
#[derive(Clone, Copy)]
pub(in crate::live) enum Program {
    /// It says how much of a frame the socket gets.
    Filter,
    /// It says which socket of the group gets a frame.
    Fanout,
}

pub(in crate::live) fn attach(
    socket: impl AsFd,
    purpose: Program,
    code: &[libc::sock_filter],
) -> io::Result<()> {
    let (level, name) = match purpose {
        Program::Filter => (libc::SOL_SOCKET, libc::SO_ATTACH_FILTER),
        Program::Fanout => (libc::SOL_PACKET, libc::PACKET_FANOUT_DATA),
    };
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_ptr().cast_mut() };

    // SAFETY: the kernel copies at most `code.len()` instructions, during the call.
    unsafe { set_any_option(socket, level, name, &program) }
}

/// Starts to receive frames of all protocols on an interface, or with 0 on all.
pub(in crate::live) fn bind(socket: impl AsFd, interface: u32) -> io::Result<()> {
    let address = libc::sockaddr_ll {
        sll_family: libc::AF_PACKET as u16,
        sll_protocol: (libc::ETH_P_ALL as u16).to_be(),
        sll_ifindex: interface as i32,
        sll_hatype: 0,
        sll_pkttype: 0,
        sll_halen: 0,
        sll_addr: [0; 8],
    };
    bind_to(socket, address)
}

/// Sends some of `messages` without waiting, and tells how many. An error is that of the first.
pub(in crate::live) fn send_each<'a>(
    socket: impl AsFd,
    messages: impl Iterator<Item = &'a [u8]>,
) -> io::Result<usize> {
    let mut parts = [const { mem::MaybeUninit::<libc::iovec>::uninit() }; MAX_MESSAGES];
    let mut headers: [_; MAX_MESSAGES] =
        array::from_fn(|_| mem::MaybeUninit::<libc::mmsghdr>::uninit());
    let mut count = 0;

    for ((part, header), message) in parts.iter_mut().zip(&mut headers).zip(messages) {
        // SAFETY: it holds integers and raw pointers, for which zero is a value.
        let header = header.write(unsafe { mem::zeroed() });
        let iov_base = message.as_ptr().cast_mut().cast();

        header.msg_hdr.msg_iov = part.write(libc::iovec { iov_base, iov_len: message.len() });
        header.msg_hdr.msg_iovlen = 1;
        count += 1;
    }
    let (socket, headers) = (socket.as_fd().as_raw_fd(), headers.as_mut_ptr().cast());

    // SAFETY: the first `count` headers are initialised. Each points to one of `parts`, and that to
    // a message, which the kernel only reads. All outlive the call.
    checked(unsafe { libc::sendmmsg(socket, headers, count, libc::MSG_DONTWAIT as _) })
}
