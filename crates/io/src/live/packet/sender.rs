//! Sending through a packet socket, many frames to a call.

use std::io::IoSlice;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::net::{SendAncillaryBuffer, SendFlags, sendmsg};

use crate::live::driver::{Sender, Sends};
use crate::live::sys::{self, Offload};

/// To copy a longer frame into the queue would cost more than a call of its own.
const MAX_QUEUED_LEN: usize = 4 << 10;

const MAX_QUEUED_FRAMES: usize = 64;

pub(super) struct Queue {
    socket: Arc<OwnedFd>,
    /// Each frame after its [`Offload`].
    bytes: Vec<u8>,
    messages: Vec<Range<usize>>,
}

impl Queue {
    pub(super) fn new(socket: Arc<OwnedFd>) -> Self {
        Self { socket, bytes: Vec::new(), messages: Vec::new() }
    }

    fn send_alone(&self, bytes: &[u8], offload: Offload, sends: &mut Sends) {
        let parts = [IoSlice::new(offload.as_bytes()), IoSlice::new(bytes)];

        match sendmsg(
            &self.socket,
            &parts,
            &mut SendAncillaryBuffer::default(),
            SendFlags::DONTWAIT,
        ) {
            Ok(_) => sends.done += 1,
            Err(_) => sends.failed += 1,
        }
    }
}

impl Sender for Queue {
    fn push(&mut self, bytes: &[u8], offload: Offload, sends: &mut Sends) {
        if bytes.len() > MAX_QUEUED_LEN {
            self.flush(sends);
            return self.send_alone(bytes, offload, sends);
        }

        let start = self.bytes.len();
        self.bytes.extend_from_slice(offload.as_bytes());
        self.bytes.extend_from_slice(bytes);
        self.messages.push(start..self.bytes.len());

        if self.messages.len() == MAX_QUEUED_FRAMES {
            self.flush(sends);
        }
    }

    fn flush(&mut self, sends: &mut Sends) {
        let mut rest = &self.messages[..];

        while !rest.is_empty() {
            let messages = rest.iter().map(|place| &self.bytes[place.clone()]);
            // A frame that is refused must not take those behind it along.
            let (count, counter) = match sys::send_each(&self.socket, messages) {
                Ok(count @ 1..) => (count, &mut sends.done),
                _ => (1, &mut sends.failed),
            };
            *counter += count as u64;
            rest = &rest[count..];
        }

        self.bytes.clear();
        self.messages.clear();
    }
}
