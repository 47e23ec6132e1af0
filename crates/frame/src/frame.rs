//! Captured bytes, and what the capture says of them.

use crate::Timestamp;

/// One packet of a capture, from its link layer on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// What the bytes start with, as pcap numbers it: 1 is Ethernet, and 101 is raw IP.
    pub link_type: u16,
    /// When it was captured, if that is known.
    pub time: Option<Timestamp>,
    /// The bytes that were captured.
    pub bytes: &'a [u8],
    /// Its length on the wire, which is greater than that of `bytes` if a snap length cut it.
    pub wire_len: u32,
    /// The interface that captured it, counted from 0.
    pub interface: u32,
    /// Whether the kernel left the TCP or UDP checksum to the hardware, so that its field holds only
    /// the sum of the pseudo-header. Capture files do not record this.
    pub checksum_pending: bool,
}

impl<'a> Frame<'a> {
    /// A whole frame from interface 0, without a time.
    #[inline]
    pub fn new(link_type: u16, bytes: &'a [u8]) -> Self {
        let wire_len = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        Self { link_type, time: None, bytes, wire_len, interface: 0, checksum_pending: false }
    }
}
