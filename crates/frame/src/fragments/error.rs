//! Why a fragment or a packet is refused.

use std::fmt;

use wireloom_wire as wire;

/// Why a fragment was refused, or a packet could not be split.
///
/// When fragments contradict each other or IP's limits, `push` discards their whole datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The packet is not valid IP.
    Malformed(wire::Error),
    /// The packet is shorter than its header says, as after a snap length.
    Truncated,
    /// The packet is whole, and has no fragment header.
    NotAFragment,
    /// The fragment is empty, or is IPv6 and ends off a multiple of 8 bytes though more follow.
    BadLength,
    /// The datagram would be longer than its length field can say.
    TooLong,
    /// Fragments disagree on where the datagram ends.
    InconsistentEnd,
    /// Fragments overlap, and disagree on the bytes there.
    Overlap,
    /// Only some of the fragments are capable of ECN (RFC 3168, section 5.3).
    InconsistentEcn,
    /// The size given to `split` leaves no room for 8 bytes after the headers.
    NoRoom,
}

impl Error {
    /// For a fault in the IP header's own view, where missing bytes mean that the capture lacks them.
    pub(super) fn of_packet(error: wire::Error) -> Self {
        if error.missing().is_some() { Self::Truncated } else { Self::Malformed(error) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed(error) => return write!(f, "the packet is malformed: {error}"),
            Self::Truncated => "the packet is shorter than its header says",
            Self::NotAFragment => "the packet is not a fragment",
            Self::BadLength => "the fragment is empty, or its length is not a multiple of 8",
            Self::TooLong => "the datagram would be longer than IP allows",
            Self::InconsistentEnd => "fragments disagree on where the datagram ends",
            Self::Overlap => "fragments overlap with different bytes",
            Self::InconsistentEcn => "only some of the fragments are capable of ECN",
            Self::NoRoom => "fragments of that size have no room for data",
        })
    }
}

impl std::error::Error for Error {}
