//! Why a signature fails.

use std::fmt;

/// The codes in a TSIG record (RFC 8945, section 3).
pub(super) const BAD_SIG: u16 = 16;
pub(super) const BAD_KEY: u16 = 17;
pub(super) const BAD_TIME: u16 = 18;
pub(super) const BAD_TRUNC: u16 = 22;

/// Why a message cannot be signed or trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The message or its TSIG record is malformed.
    Malformed,
    /// It lacks the signature that it must have.
    Unsigned,
    /// It is signed with another key or algorithm.
    WrongKey,
    /// The MAC is not that of the message.
    WrongSignature,
    /// The MAC is right, but was made too long ago or in the future.
    WrongTime,
    /// The MAC is right, but shortened.
    Shortened,
    /// The peer says that it refused our signature, with this code. Nothing proves that it is so.
    Refused(u16),
    /// The buffer has no room for the signature.
    NoRoom,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Malformed => "the message or its signature is malformed",
            Self::Unsigned => "the message is not signed",
            Self::WrongKey => "the message is signed with another key",
            Self::WrongSignature => "the signature is wrong",
            Self::WrongTime => "the time of the signature is too far from ours",
            Self::Shortened => "the signature is shortened",
            Self::Refused(BAD_SIG) => "the peer has another secret for the key (BADSIG)",
            Self::Refused(BAD_KEY) => "the peer does not know the key or its algorithm (BADKEY)",
            Self::Refused(BAD_TIME) => "the peer's clock is too far from ours (BADTIME)",
            Self::Refused(code) => {
                return write!(formatter, "the peer refused the signature with error {code}");
            }
            Self::NoRoom => "the message has no room for a signature",
        })
    }
}

impl std::error::Error for Error {}
