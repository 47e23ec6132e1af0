//! The guard by itself, with the tests in the place of an extension.

mod editing;
mod filtering;
mod frames;
mod secrecy;
mod showing;

use std::ops::Range;

use wireloom_frame::Frame;

use super::Guard;
use crate::abi::{self, Header};
use crate::catalogue::Field;
use crate::{Parameters, Policy, Terms};

const INLINE: &str = "mode = 'inline'\non_failure = 'pass'\n";
const PAYLOAD: &str = "payload.access = 'read-only'\n";
const ADDRESSES: [&str; 6] =
    ["ethernet.src", "ethernet.dst", "ipv4.src", "ipv4.dst", "ipv6.src", "ipv6.dst"];

/// Lines that give each of `paths` the same access.
fn fields(access: &str, paths: &[&str]) -> String {
    paths.iter().map(|path| format!("fields.'{path}' = '{access}'\n")).collect()
}

fn policy(lines: &[&str]) -> Policy {
    Policy::parse(&format!("version = 1\nname = 'test'\n{}", lines.concat())).unwrap()
}

fn ethernet(bytes: &[u8]) -> Frame<'_> {
    Frame::new(1, bytes)
}

/// A guard with one slot.
struct Bench {
    terms: Terms,
    guard: Guard,
    slot: Vec<u8>,
}

impl Bench {
    fn new(lines: &[&str]) -> Self {
        Self::with_filter(lines, "")
    }

    fn with_filter(lines: &[&str], filter: &str) -> Self {
        let mut parameters = Parameters::default();
        parameters.set_filter(filter).unwrap();

        let terms = policy(lines).terms(&parameters).unwrap();
        Self { guard: Guard::new(&terms), slot: vec![0; terms.slot_size()], terms }
    }

    /// Admits `frame` to a slot that an extension has scribbled over.
    fn show(&mut self, frame: Frame<'_>) -> &mut Self {
        self.slot.fill(0xee);
        self.guard.admit(frame, &mut self.slot).unwrap();
        self
    }

    /// The frame that `extension` makes of `frame`, if it is another.
    fn edit(&mut self, frame: Frame<'_>, extension: impl FnOnce(&mut Self)) -> Option<Vec<u8>> {
        let ticket = self.guard.admit(frame, &mut self.slot).unwrap();
        extension(self);

        let mut out = Vec::new();
        self.guard.commit(&ticket, &frame, &self.slot, &mut out).then_some(out)
    }

    fn place(path: &str) -> Range<usize> {
        let field = Field::named(path);
        let (offset, bytes) = (Header::named(field.packet).unwrap().offset(), field.bytes());
        offset + bytes.start..offset + bytes.end
    }

    fn get(&self, path: &str) -> &[u8] {
        &self.slot[Self::place(path)]
    }

    fn set(&mut self, path: &str, bytes: &[u8]) {
        self.slot[Self::place(path)].copy_from_slice(bytes);
    }

    fn ask_move(&mut self, to: &str, from: &str) {
        let index = |path| abi::MOVABLE.iter().position(|it| *it == path).unwrap();
        self.slot[abi::MOVES + index(to)] = 1 + index(from) as u8;
    }

    /// The names of the link's, the network's and the transport's headers.
    fn headers(&self) -> [&'static str; 3] {
        [abi::LINK, abi::NETWORK, abi::TRANSPORT].map(|offset| {
            let header = Header::ALL.into_iter().find(|it| it.code() == self.slot[offset]);
            header.map_or("", Header::name)
        })
    }

    fn flags(&self) -> u8 {
        self.slot[abi::FLAGS]
    }

    fn number(&self, offset: usize) -> usize {
        u16::from_le_bytes([self.slot[offset], self.slot[offset + 1]]).into()
    }

    fn payload(&self) -> &[u8] {
        &self.slot[self.terms.payload_offset()..][..self.number(abi::PAYLOAD_LENGTH)]
    }

    fn set_payload(&mut self, payload: &[u8]) {
        let len = (payload.len() as u16).to_le_bytes();
        self.slot[abi::PAYLOAD_LENGTH..][..2].copy_from_slice(&len);
        self.slot[self.terms.payload_offset()..][..payload.len()].copy_from_slice(payload);
    }

    fn holds(&self, secret: &[u8]) -> bool {
        self.slot.windows(secret.len()).any(|bytes| bytes == secret)
    }
}
