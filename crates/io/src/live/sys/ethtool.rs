//! What `ethtool` would show, through its ioctl (`linux/ethtool.h`).

use std::ffi::CStr;
use std::io;
use std::os::fd::BorrowedFd;

use super::link::{ioctl, request};

const GET_DRIVER: u32 = 0x03;
const GET_FLAGS: u32 = 0x25;
const GET_HASHED_FIELDS: u32 = 0x29;
const GET_CHANNELS: u32 = 0x3c;
const GET_RSS: u32 = 0x46;

const FLAG_STRIPS_TAGS: u32 = 1 << 8;

/// More words than any answer of a fixed size has. The longest, `ethtool_drvinfo`, has 49.
const ANSWER_WORDS: usize = 64;

/// The words of an `ethtool_rxfh` before its table.
const RSS_HEADER_WORDS: usize = 6;

pub(in crate::live) struct Card<'a> {
    pub(in crate::live) socket: BorrowedFd<'a>,
    pub(in crate::live) name: &'a str,
}

/// How a card chooses the receive queue of a frame.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::live) struct Rss {
    /// One bit for the hash function.
    pub(in crate::live) function: u8,
    /// Bits for what is done to the function's input first.
    pub(in crate::live) transform: u8,
    pub(in crate::live) key: Vec<u8>,
    /// The queue for each value of the hash's low bits.
    pub(in crate::live) table: Vec<u32>,
}

impl Card<'_> {
    pub(in crate::live) fn has_driver(&self, name: &CStr) -> bool {
        let answer = self.ask(GET_DRIVER, 0);
        answer.is_ok_and(|words| bytes_of(&words[1..]).starts_with(name.to_bytes_with_nul()))
    }

    pub(in crate::live) fn strips_tags(&self) -> bool {
        self.ask(GET_FLAGS, 0).is_ok_and(|words| words[1] & FLAG_STRIPS_TAGS != 0)
    }

    /// How many queues receive, and how many send. A driver that does not say has one of each.
    pub(in crate::live) fn queues(&self) -> (u32, u32) {
        let Ok(words) = self.ask(GET_CHANNELS, 0) else { return (1, 1) };
        let (receive, send, combined) = (words[5], words[6], words[8]);

        ((receive + combined).max(1), (send + combined).max(1))
    }

    /// The `RXH_` bits of the fields that are hashed for one kind of flow.
    pub(in crate::live) fn hashed_fields(&self, kind: u32) -> io::Result<u64> {
        let words = self.ask(GET_HASHED_FIELDS, kind)?;
        Ok(super::read(&bytes_of(&words[2..4])).unwrap_or(0))
    }

    pub(in crate::live) fn rss(&self) -> io::Result<Rss> {
        // With sizes of 0, the kernel only fills in the sizes.
        let sizes = self.ask(GET_RSS, 0)?;
        let (table_len, key_len) = (sizes[2] as usize, sizes[3] as usize);

        let mut words = vec![0; RSS_HEADER_WORDS + table_len + key_len.div_ceil(4)];
        (words[0], words[2], words[3]) = (GET_RSS, sizes[2], sizes[3]);
        // SAFETY: there is room for the sizes that we state, and the kernel refuses wrong ones.
        unsafe { self.call(&mut words) }?;

        let [function, transform, ..] = words[4].to_ne_bytes();
        let (table, key) = words[RSS_HEADER_WORDS..].split_at(table_len);
        Ok(Rss { function, transform, key: bytes_of(key)[..key_len].into(), table: table.into() })
    }

    fn ask(&self, command: u32, argument: u32) -> io::Result<[u32; ANSWER_WORDS]> {
        let mut words = [0; ANSWER_WORDS];
        (words[0], words[1]) = (command, argument);

        // SAFETY: with nothing but zeros after the argument, each command above has a fixed size.
        unsafe { self.call(&mut words) }.map(|()| words)
    }

    /// # Safety
    ///
    /// `words` must have room for the answer to the command that they start with.
    unsafe fn call(&self, words: &mut [u32]) -> io::Result<()> {
        let mut request = request(self.name);
        request.ifr_ifru.ifru_data = words.as_mut_ptr().cast();

        // SAFETY: the request points to `words`, for which the caller answers.
        unsafe { ioctl(self.socket, libc::SIOCETHTOOL, &mut request) }
    }
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}
