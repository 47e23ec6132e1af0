//! Signing messages with a shared secret (RFC 8945).

mod error;
mod exchange;
mod key;
mod seal;
mod serving;

use std::time::SystemTime;

pub use error::Error;
pub use exchange::Exchange;
pub use key::{Algorithm, Key, ParseAlgorithmError};
pub(crate) use serving::{Reception, Signer, receive};

/// The seconds since 1970.
pub(crate) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
