//! The `recall` of a parameter as data: what to look up in a conversation before reading a packet.

use crate::Field;

/// Where one parameter gets its value.
#[derive(Debug)]
#[doc(hidden)]
pub struct Recall {
    /// Its index among those of the packet.
    pub parameter: usize,
    pub name: &'static str,
    pub whose: Whose,
    /// An unsigned field, placed as if the whole packet were its run.
    pub key: Option<Field>,
    /// For a caller who has no value of their own to fall back on.
    pub default: i64,
}

/// Whose messages a recalled value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Whose {
    /// The end that remembered it last.
    Either,
    /// The sender of the packet being read.
    Own,
    /// Its receiver.
    Peer,
    /// Both: it is the lesser of their values.
    Agreed,
}

impl Recall {
    /// The key in the packet that `bytes` start with, if they reach it. It is 0 where none is used.
    #[inline]
    pub fn key_in(&self, bytes: &[u8]) -> Option<u64> {
        match &self.key {
            Some(field) => field.load(bytes, false)?.integer()?.try_into().ok(),
            None => Some(0),
        }
    }
}
