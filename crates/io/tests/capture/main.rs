//! Reads and writes captures as a user of the crate does.

mod compression;
mod faults;
mod pcap;
mod pcapng;
mod sequence;
mod tshark;
mod writing;

use std::io::Read;

use wireloom_io::capture::{Error, Reader, Writer};
use wireloom_io::{Frame, Timestamp};

const ETHERNET: u16 = 1;
const RAW: u16 = 101;

/// A frame that outlives the reader's buffer.
#[derive(Clone, Debug, PartialEq)]
struct Owned {
    link_type: u16,
    interface: u32,
    time: Option<Timestamp>,
    wire_len: u32,
    bytes: Vec<u8>,
}

impl Owned {
    fn new(seconds: i64, nanoseconds: u32, bytes: &[u8]) -> Self {
        Self {
            time: Some(Timestamp::new(seconds, nanoseconds)),
            ..Frame::new(ETHERNET, bytes).into()
        }
    }

    fn frame(&self) -> Frame<'_> {
        let mut frame = Frame::new(self.link_type, &self.bytes);
        (frame.interface, frame.time, frame.wire_len) = (self.interface, self.time, self.wire_len);
        frame
    }
}

impl From<Frame<'_>> for Owned {
    fn from(Frame { link_type, interface, time, wire_len, bytes, .. }: Frame<'_>) -> Self {
        Self { link_type, interface, time, wire_len, bytes: bytes.to_vec() }
    }
}

/// The frames of a capture, and the error that ended them.
fn read_until_error(input: impl Read) -> (Vec<Owned>, Option<Error>) {
    let mut frames = Vec::new();
    let mut reader = match Reader::new(input) {
        Ok(reader) => reader,
        Err(error) => return (frames, Some(error)),
    };

    loop {
        match reader.next_frame().map(|frame| frame.map(Owned::from)) {
            Ok(Some(frame)) => frames.push(frame),
            ending => {
                assert!(matches!(reader.next_frame(), Ok(None)), "the end must be final");
                return (frames, ending.err());
            }
        }
    }
}

fn read(file: &[u8]) -> Vec<Owned> {
    match read_until_error(file) {
        (frames, None) => frames,
        (_, Some(error)) => panic!("{error}"),
    }
}

fn write(writer: Result<Writer<Vec<u8>>, Error>, frames: &[Owned]) -> Vec<u8> {
    let mut writer = writer.unwrap();
    frames.iter().for_each(|frame| writer.write_frame(&frame.frame()).unwrap());
    writer.finish().unwrap()
}

fn as_pcap(frames: &[Owned]) -> Vec<u8> {
    write(
        Writer::pcap(Vec::new(), frames.first().map_or(ETHERNET, |frame| frame.link_type)),
        frames,
    )
}

fn as_pcapng(frames: &[Owned]) -> Vec<u8> {
    write(Writer::pcapng(Vec::new()), frames)
}

/// Frames of many lengths, which compress only a little.
fn sample(count: u32) -> Vec<Owned> {
    let frame = |index: u32| {
        let byte =
            |at: u32| ((index * 1500 + at).wrapping_pow(3).wrapping_mul(2_654_435_761) >> 27) as u8;
        Owned::new(index.into(), index * 1001, &Vec::from_iter((0..index * 37 % 1500).map(byte)))
    };
    (0..count).map(frame).collect()
}

/// Lays out 32-bit words by hand, so that tests do not rest on the builders.
fn words(little: bool, words: &[u32]) -> Vec<u8> {
    words
        .iter()
        .flat_map(|word| if little { word.to_le_bytes() } else { word.to_be_bytes() })
        .collect()
}

/// The word whose halves are `first`, then `second`.
fn halves(little: bool, first: u16, second: u16) -> u32 {
    let (high, low) = if little { (second, first) } else { (first, second) };
    u32::from(high) << 16 | u32::from(low)
}
