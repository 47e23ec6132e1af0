//! The flags of a TCP header.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// A set of TCP flags. It displays as in `SYN,ACK`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TcpFlags(u8);

const NAMES: [&str; 8] = ["FIN", "SYN", "RST", "PSH", "ACK", "URG", "ECE", "CWR"];

#[expect(missing_docs, reason = "each is the flag of its name")]
impl TcpFlags {
    pub const NONE: Self = Self(0);
    pub const FIN: Self = Self(1);
    pub const SYN: Self = Self(1 << 1);
    pub const RST: Self = Self(1 << 2);
    pub const PSH: Self = Self(1 << 3);
    pub const ACK: Self = Self(1 << 4);
    pub const URG: Self = Self(1 << 5);
    pub const ECE: Self = Self(1 << 6);
    pub const CWR: Self = Self(1 << 7);
}

impl TcpFlags {
    /// From FIN to CWR.
    #[inline(always)]
    pub(crate) fn of(flags: [bool; 8]) -> Self {
        let [fin, syn, rst, psh, ack, urg, ece, cwr] = flags.map(u8::from);
        Self(fin | syn << 1 | rst << 2 | psh << 3 | ack << 4 | urg << 5 | ece << 6 | cwr << 7)
    }

    /// Whether it has all of `flags`.
    #[inline]
    pub fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn intersects(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    /// The byte that they make in a header.
    #[inline]
    pub fn bits(self) -> u8 {
        self.0
    }
}

impl BitOr for TcpFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TcpFlags {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl fmt::Display for TcpFlags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = (0..).zip(NAMES).filter(|(place, _)| self.contains(Self(1 << place)));
        formatter.pad(&set.map(|(_, name)| name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for TcpFlags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "TcpFlags({self})")
    }
}
