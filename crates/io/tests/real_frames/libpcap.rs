//! Filters pass the frames that libpcap passes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use wireloom_frame::{Decoder, Filter, Frame, Timestamp};
use wireloom_io::capture::{Reader, Writer};
use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::ipv6::Ipv6;

use crate::expressions::{Random, listed};
use crate::shared_captures;

const ETHERNET: u16 = 1;

/// The bytes and the length on the wire of frames, by their link type.
type Frames = BTreeMap<u16, Vec<(Vec<u8>, u32)>>;

/// Every shared frame, and some of the IP packets in them on each other link type.
fn real_frames() -> Frames {
    let (mut frames, decoder, mut random) = (Frames::new(), Decoder::new(), Random(1));

    for path in shared_captures() {
        let mut reader = Reader::open(path).unwrap();

        while let Some(frame) = reader.next_frame().unwrap() {
            frames.entry(frame.link_type).or_default().push((frame.bytes.to_vec(), frame.wire_len));

            let ip = decoder.layers(frame).find(|layer| layer.is::<Ipv4>() || layer.is::<Ipv6>());
            let Some(ip) = ip.filter(|_| random.below(10) == 0) else { continue };

            for (link_type, header) in link_headers(ip.is::<Ipv6>()) {
                let bytes = [&header, &frame.bytes[ip.offset()..]].concat();
                frames.entry(link_type).or_default().push((bytes.clone(), bytes.len() as u32));
            }
        }
    }
    frames
}

fn link_headers(is_ipv6: bool) -> [(u16, Vec<u8>); 11] {
    let (ethertype, ppp, family) =
        if is_ipv6 { ([0x86, 0xdd], 0x57, 28_u32) } else { ([8, 0], 0x21, 2) };
    [
        (0, family.to_le_bytes().into()),
        (108, family.to_be_bytes().into()),
        (9, vec![0xff, 3, 0, ppp]),
        (50, vec![0xff, 3, 0, ppp]),
        (51, vec![0x11, 0, 0, 1, 0, 0, 0, ppp]),
        (101, vec![]),
        (228, vec![]),
        (229, vec![]),
        (104, [[0x0f, 0], ethertype].concat()),
        (113, [&[0; 14][..], &ethertype].concat()),
        (276, [&ethertype[..], &[0; 18]].concat()),
    ]
}

/// Adds a cut copy of each frame, and a spoilt one.
fn with_damage(mut all: Frames) -> Frames {
    let mut random = Random(2);

    for frames in all.values_mut() {
        for (bytes, wire_len) in frames.clone() {
            let mut spoilt = bytes[..bytes.len().min(128)].to_vec();
            if let Some(byte) = spoilt.get_mut(4 + random.below(60)) {
                *byte = random.below(256) as u8;
            }
            let cut = bytes[..bytes.len().min(random.below(80))].to_vec();
            frames.extend([(cut, wire_len), (spoilt, wire_len)]);
        }
    }
    all
}

/// Frames of one link type, which are also in a file, each with its index for a time.
struct Sample<'a> {
    frames: Vec<Frame<'a>>,
    path: PathBuf,
}

fn samples<'a>(all: &'a Frames, name: &str) -> BTreeMap<u16, Sample<'a>> {
    let sample = |link_type, frames: &'a [(Vec<u8>, u32)]| {
        let frames = Vec::from_iter(frames.iter().zip(0..).map(|((bytes, wire_len), index)| {
            let mut frame = Frame::new(link_type, bytes);
            (frame.wire_len, frame.time) = (*wire_len, Some(Timestamp::new(index, 0)));
            frame
        }));
        let mut writer = Writer::pcap(Vec::new(), link_type).unwrap();
        frames.iter().for_each(|frame| writer.write_frame(frame).unwrap());

        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{link_type}.pcap"));
        fs::write(&path, writer.finish().unwrap()).unwrap();
        Sample { frames, path }
    };
    all.iter().map(|(link_type, frames)| (*link_type, sample(*link_type, frames))).collect()
}

impl Sample<'_> {
    fn passed_by_libpcap(&self, text: &str, flags: &str) -> Result<Vec<i64>, String> {
        let mut tcpdump = Command::new("tcpdump");
        tcpdump.args([flags, "-r", "-", "-w", "-", "--", text]);
        let output = tcpdump.stdin(File::open(&self.path).unwrap()).output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).lines().last().unwrap().into());
        }

        let mut reader = Reader::new(&output.stdout[..]).unwrap();
        Ok(std::iter::from_fn(|| Some(reader.next_frame().unwrap()?.time?.seconds())).collect())
    }

    /// Whether the filter tells some frames from others, or how the two disagree.
    fn compare(&self, text: &str, flags: &str) -> Result<bool, String> {
        let link_type = self.frames[0].link_type;
        let fault = |what: String| Err(format!("`{text}` on link type {link_type}: {what}"));

        let (filter, theirs) = match (text.parse::<Filter>(), self.passed_by_libpcap(text, flags)) {
            (Ok(filter), Ok(theirs)) => (filter, theirs),
            (Err(_), Err(_)) => return Ok(false),
            // libpcap refuses what a link lacks, and what can never be true.
            (_, Err(why)) if link_type != ETHERNET || why.contains("rejects all") => {
                return Ok(false);
            }
            (_, Err(why)) if is_about_an_operand(&why) => return Ok(false),
            (Err(error), _) if is_about_an_operand(&error.to_string()) => return Ok(false),
            (_, Err(why)) => return fault(format!("only we accept it; {why}")),
            (Err(error), _) => return fault(error.to_string()),
        };

        let differs = |frame: &&Frame<'_>| {
            filter.matches(**frame) != theirs.binary_search(&frame.time.unwrap().seconds()).is_ok()
        };
        match self.frames.iter().find(differs) {
            Some(frame) => {
                fault(format!("we say {} of {:02x?}", filter.matches(*frame), frame.bytes))
            }
            None => Ok(!theirs.is_empty() && theirs.len() < self.frames.len()),
        }
    }
}

/// Without its optimiser, libpcap judges a divisor or a shift by the first number in it. So it
/// refuses `len / ip[0]` and accepts `len / (1 - 1)`.
fn is_about_an_operand(refusal: &str) -> bool {
    refusal.ends_with("by zero") || refusal.ends_with("more than 31 bits")
}

/// All must agree, and more than a third must have told frames apart.
fn conclude(outcomes: impl Iterator<Item = Result<bool, String>>) {
    let outcomes = Vec::from_iter(outcomes);
    let faults = Vec::from_iter(outcomes.iter().filter_map(|it| it.as_ref().err().cloned()));
    let telling = outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();

    println!("{} runs, of which {telling} passed some frames and not others", outcomes.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(telling * 3 > outcomes.len());
}

#[test]
#[ignore = "needs tcpdump and ../shared/captures"]
fn listed_filters_agree_on_real_frames() {
    let frames = real_frames();
    let samples = samples(&frames, "real");
    let known =
        |link_type: &u16| "ip".parse::<Filter>().unwrap().check_link_type(*link_type).is_ok();

    assert!(samples.keys().all(known), "{:?}", samples.keys());
    assert_eq!(Vec::from_iter(listed().filter(|text| text.parse::<Filter>().is_err())), [""; 0]);
    conclude(samples.values().flat_map(|sample| listed().map(|text| sample.compare(text, "-n"))));
}

// libpcap's optimiser drops reads whose result it does not need, and with them the rejection of a
// frame that is too short for them. `-O` turns it off.

#[test]
#[ignore = "needs tcpdump and ../shared/captures"]
fn listed_filters_agree_on_damaged_frames() {
    let frames = with_damage(real_frames());
    let samples = samples(&frames, "damaged");

    conclude(samples.values().flat_map(|sample| listed().map(|text| sample.compare(text, "-O"))));
}

#[test]
#[ignore = "needs tcpdump and ../shared/captures"]
fn random_filters_agree_on_damaged_frames() {
    let frames = with_damage(real_frames());
    let samples = Vec::from_iter(samples(&frames, "random").into_values());
    let ethernet = samples.iter().find(|sample| sample.frames[0].link_type == ETHERNET).unwrap();

    let seed = std::env::var("WIRELOOM_SEED").map_or(3, |seed| seed.parse().unwrap());
    let mut random = Random(seed);

    conclude((0..1500).map(|round| {
        let sample = if round % 3 == 0 { &samples[random.below(samples.len())] } else { ethernet };
        sample.compare(&random.filter(3), "-O")
    }));
}
