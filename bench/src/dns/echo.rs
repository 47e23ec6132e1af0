//! The limit for any server on these sockets: datagrams go back as they came.

use std::array;
use std::io::{IoSlice, IoSliceMut};
use std::net::UdpSocket;
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrIn, recvmmsg, sendmmsg};

use crate::Result;

const BATCH: usize = 64;

/// Blocks in one call for a batch, and returns it with another.
pub fn serve(address: &str) -> Result {
    let socket = UdpSocket::bind(address)?;
    let mut incoming = MultiHeaders::<SockaddrIn>::preallocate(BATCH, None);
    let mut outgoing = MultiHeaders::<SockaddrIn>::preallocate(BATCH, None);
    let mut buffers = [[0; 512]; BATCH];
    let (mut lengths, mut senders) = ([0; BATCH], [None; BATCH]);

    loop {
        let mut slots = buffers.each_mut().map(|buffer| [IoSliceMut::new(buffer)]);
        let flags = MsgFlags::MSG_WAITFORONE;

        let mut count = 0;
        for datagram in recvmmsg(socket.as_raw_fd(), &mut incoming, &mut slots, flags, None)? {
            (lengths[count], senders[count]) = (datagram.bytes, datagram.address);
            count += 1;
        }

        let replies: [_; BATCH] = array::from_fn(|at| [IoSlice::new(&buffers[at][..lengths[at]])]);
        let (replies, senders) = (&replies[..count], &senders[..count]);
        sendmmsg(socket.as_raw_fd(), &mut outgoing, replies, senders, [], MsgFlags::empty())?;
    }
}
