//! Datagrams are those that tshark puts together.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use wireloom_frame::fragments::{Defragmenter, Limits};
use wireloom_frame::{Decoder, Timestamp};
use wireloom_io::capture::Reader;
use wireloom_protocols::ipv4::Ipv4;
use wireloom_protocols::ipv6::Ipv6;

use crate::shared_captures;

/// For each datagram, the number of the frame that completes it, and its data in hex.
fn by_us(path: &Path) -> Vec<String> {
    let (mut reader, decoder) = (Reader::open(path).unwrap(), Decoder::new());
    let (mut defragmenter, mut lines) = (Defragmenter::new(Limits::default()), Vec::new());

    for number in 1.. {
        let Some(frame) = reader.next_frame().unwrap() else { break };
        let now = frame.time.unwrap_or(Timestamp::new(0, 0));

        for ip in decoder.layers(frame).filter(|layer| layer.is::<Ipv4>() || layer.is::<Ipv6>()) {
            let pushed = defragmenter.push(&frame.bytes[ip.offset()..], 0, 0, now);
            let Some(whole) = pushed.ok().flatten().filter(|it| it.fragments > 1) else { continue };

            let data = match Ipv4::parse(whole.bytes) {
                Ok(ip) => ip.verify_checksums().map(|()| ip.data()).unwrap(),
                Err(_) => Ipv6::parse(whole.bytes).unwrap().data(),
            };
            let mut line = format!("{number} ");
            data.iter().for_each(|byte| write!(line, "{byte:02x}").unwrap());
            lines.push(line);
        }
    }
    lines
}

fn by_tshark(path: &Path) -> Vec<String> {
    let arguments = "-n -Y ip.fragment.count>1||ipv6.fragment.count>1 -T fields -e frame.number \
        -e ip.reassembled.data -e ipv6.reassembled.data -r";
    let output = Command::new("tshark").args(arguments.split(' ')).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[test]
#[ignore = "needs tshark and ../shared/captures"]
fn datagrams_equal_those_of_tshark() {
    let mut datagrams = 0;

    for path in shared_captures() {
        let ours = by_us(&path);
        assert_eq!(ours, by_tshark(&path), "{}", path.display());
        datagrams += ours.len();
    }
    println!("{datagrams} datagrams");
    assert!(datagrams > 0);
}
