//! The states of one end (RFC 9293, section 3.3.2).

use std::fmt;

/// The state of one end of a TCP connection, as its packets show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// A client before its SYN, and any end after the last ACK or a RST.
    Closed,
    /// A server before the SYN.
    Listen,
    /// It has sent a SYN.
    SynSent,
    /// It has received a SYN, and its own is not acknowledged.
    SynReceived,
    /// It can send and receive.
    Established,
    /// It has sent the first FIN.
    FinWait1,
    /// That FIN is acknowledged.
    FinWait2,
    /// It has received the first FIN.
    CloseWait,
    /// The FINs crossed, and its own is not acknowledged.
    Closing,
    /// It has sent the second FIN.
    LastAck,
    /// Its FIN is acknowledged, and it has received the other.
    TimeWait,
}

impl State {
    #[inline]
    pub(super) fn after_sending_fin(self) -> Self {
        match self {
            Self::SynReceived | Self::Established => Self::FinWait1,
            Self::CloseWait => Self::LastAck,
            other => other,
        }
    }

    #[inline]
    pub(super) fn after_receiving_fin(self) -> Self {
        match self {
            Self::SynReceived | Self::Established => Self::CloseWait,
            Self::FinWait1 => Self::Closing,
            Self::FinWait2 => Self::TimeWait,
            other => other,
        }
    }

    #[inline]
    pub(super) fn after_ack_of_fin(self) -> Self {
        match self {
            Self::FinWait1 => Self::FinWait2,
            Self::Closing => Self::TimeWait,
            Self::LastAck => Self::Closed,
            other => other,
        }
    }

    /// Its own FIN has turned out not to count.
    pub(super) fn without_sending_fin(self) -> Self {
        match self {
            Self::FinWait1 => Self::Established,
            Self::Closing | Self::LastAck => Self::CloseWait,
            other => other,
        }
    }

    /// The other end's has.
    pub(super) fn without_receiving_fin(self) -> Self {
        match self {
            Self::CloseWait => Self::Established,
            Self::Closing | Self::LastAck => Self::FinWait1,
            Self::TimeWait => Self::FinWait2,
            other => other,
        }
    }
}

/// As the RFC spells it: `FIN-WAIT-1`.
impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Closed => "CLOSED",
            Self::Listen => "LISTEN",
            Self::SynSent => "SYN-SENT",
            Self::SynReceived => "SYN-RECEIVED",
            Self::Established => "ESTABLISHED",
            Self::FinWait1 => "FIN-WAIT-1",
            Self::FinWait2 => "FIN-WAIT-2",
            Self::CloseWait => "CLOSE-WAIT",
            Self::Closing => "CLOSING",
            Self::LastAck => "LAST-ACK",
            Self::TimeWait => "TIME-WAIT",
        })
    }
}
