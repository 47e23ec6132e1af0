//! The fields of DHCP, NTP, BGP and TLS against tshark's, frame by frame, on other people's captures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::tshark::{Reading, captures};

/// A line has a form (see [`Field::spelt`]), our paths, and tshark's names. Several of either are
/// joined by `+`.
const TABLE: &str = include_str!("tshark_applications.txt");

struct Pair {
    form: &'static str,
    ours: Vec<&'static str>,
    theirs: Vec<&'static str>,
}

fn pairs() -> Vec<Pair> {
    let pair = |line: &'static str| {
        let [form, ours, theirs] = Vec::from_iter(line.split_whitespace())[..] else { return None };
        Some(Pair { form, ours: ours.split('+').collect(), theirs: theirs.split('+').collect() })
    };
    TABLE.lines().filter(|line| !line.is_empty()).map(|line| pair(line).expect(line)).collect()
}

/// One of tshark's fields: as it shows it, and as it is on the wire in hex.
struct Field {
    name: String,
    shown: String,
    hex: String,
}

impl Field {
    /// From a line of PDML.
    fn parse(line: &str) -> Option<Self> {
        let attribute = |name| {
            let (value, _) = line.split_once(&format!(" {name}=\""))?.1.split_once('"')?;
            Some(value.to_owned())
        };
        let [shown, hex] = ["show", "value"].map(|name| attribute(name).unwrap_or_default());
        Some(Self { name: attribute("name")?, shown, hex })
    }

    fn spelt(&self, form: &str) -> String {
        let number = |hex| u64::from_str_radix(hex, 16).expect(&self.name);
        match form {
            "number" => match self.shown.strip_prefix("0x") {
                Some(hex) => number(hex).to_string(),
                None => self.shown.clone(),
            },
            "raw" => number(&self.hex).to_string(),
            "int8" => (number(&self.hex) as i8).to_string(),
            "bytes" => self.hex.clone(),
            "text" => self.shown.replace(',', r"\x2c"),
            _ => panic!("there is no form {form}"),
        }
    }
}

/// The fields of each frame, in wire order.
fn tshark(capture: &Path, reading: Reading) -> Vec<Vec<Field>> {
    let mut command = reading.tshark();
    command.args(["-T", "pdml", "-J", "frame tcp dhcp ntp bgp tls", "-r"]).arg(capture);

    let output = command.output().expect("tshark should be installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let text = String::from_utf8_lossy(&output.stdout);
    let frames =
        text.split("<packet>").map(|frame| frame.lines().filter_map(Field::parse).collect());

    // tshark also shows the blocks of a pcapng file that are not packets.
    frames.filter(|frame: &Vec<_>| first(frame, "frame.encap_type").is_some()).collect()
}

fn first<'a>(frame: &'a [Field], name: &str) -> Option<&'a str> {
    frame.iter().find(|field| field.name == name).map(|field| &*field.shown)
}

/// Our values and tshark's. Where we have several paths, their order is lost.
fn values(pair: &Pair, columns: &BTreeMap<&str, &str>, frame: &[Field]) -> [Vec<String>; 2] {
    let ours = pair.ours.iter().flat_map(|path| columns[path].split(',')).map(String::from);
    let theirs = frame.iter().filter(|field| pair.theirs.contains(&&*field.name));
    let both = [Vec::from_iter(ours), theirs.map(|field| field.spelt(pair.form)).collect()];

    both.map(|mut values| {
        values.retain(|value| !value.is_empty());
        if pair.ours.len() > 1 {
            values.sort();
        }
        values
    })
}

/// Why we may say `ours` of the frame with the summary `line`, where tshark says `theirs`.
fn excuse(
    path: &str,
    [ours, theirs]: &[Vec<String>; 2],
    line: &str,
    frame: &[Field],
) -> Option<&'static str> {
    let has = |name: &str, shown: &str| frame.iter().any(|it| it.name == name && it.shown == shown);
    let swapped = |value: &String| value.parse().map(|it: u16| it.swap_bytes().to_string()).ok();
    let mut rest_of_ours = ours.iter();

    match path {
        "dhcp.options.option.kind" => {
            let (last, others) = ours.split_last()?;
            (last == "255" && *theirs == [others, &["0".into()]].concat())
                .then_some("tshark gives DHCP's end option the type 0")
        }
        "dhcp.hardware_type" | "dhcp.client_mac" => (has("dhcp.option.type", "61")
            && theirs.get(..1) == Some(ours))
        .then_some("tshark uses the same names for the parts of a client identifier"),
        "dhcp.seconds" => (Vec::from_iter(ours.iter().filter_map(swapped)) == *theirs)
            .then_some("tshark guesses that a client sent its seconds in little-endian order"),
        _ if ours.is_empty() && has("tls.record.version", "0x0002") => {
            Some("a hello in the form of SSL 2 has no spec")
        }
        _ if theirs.is_empty() && first(frame, "tcp.analysis.lost_segment").is_some() => {
            Some("tshark waits for ever for a segment that the capture lacks")
        }
        _ if line.ends_with("(partial)") => theirs
            .iter()
            .all(|value| rest_of_ours.any(|it| it == value))
            .then_some("tshark shows less of an unfinished message"),
        _ => None,
    }
}

#[test]
#[ignore = "needs tshark and ../shared"]
fn dhcp_ntp_bgp_and_tls_agree_with_tshark() {
    compare(Reading::EachFrame);
}

#[test]
#[ignore = "needs tshark and ../shared"]
fn dhcp_ntp_bgp_and_tls_agree_with_tshark_after_reassembly() {
    compare(Reading::WholeMessages);
}

fn compare(reading: Reading) {
    let (pairs, mut faults, mut excused) = (pairs(), Vec::new(), BTreeMap::new());
    let paths = Vec::from_iter(pairs.iter().flat_map(|pair| pair.ours.clone()));
    let (mut never_seen, mut agreed) = (BTreeSet::from_iter(pairs.iter().map(|it| it.ours[0])), 0);

    for capture in captures() {
        let (name, frames) = (capture.to_str().unwrap(), tshark(&capture, reading));
        let rows = reading.decode(&[name, "--fields", &paths.join(",")]);
        let lines = reading.decode(&[name]);
        assert_eq!(rows.lines().count(), frames.len(), "{name}");

        for ((row, line), frame) in rows.lines().zip(lines.lines()).zip(&frames) {
            let columns = paths.iter().copied().zip(row.split('\t')).collect();

            for pair in &pairs {
                let (path, both) = (pair.ours[0], values(pair, &columns, frame));
                if both[0].iter().any(|value| both[1].contains(value)) {
                    never_seen.remove(path);
                }

                if both[0] == both[1] {
                    agreed += both[0].len();
                } else if let Some(reason) = excuse(path, &both, line, frame) {
                    *excused.entry(reason).or_insert(0) += 1;
                } else {
                    let number = line.split_whitespace().next().unwrap();
                    faults.push(format!("{name}, frame {number}: {path}: {both:?}"));
                }
            }
        }
    }

    println!("{agreed} values of {} fields agree; excused: {excused:#?}", pairs.len());
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    assert!(never_seen.is_empty(), "no capture has {never_seen:?}");
}
