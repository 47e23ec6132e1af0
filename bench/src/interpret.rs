//! The interpreter against generated code and Scapy, each reading every field.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wireloom_mpl::interpret::Interpreter;
use wireloom_protocols::{dns::Dns, ethernet::Ethernet, ipv4::Ipv4, tcp::Tcp, udp::Udp};
use wireloom_wire::internal::{Link, Reader};
use wireloom_wire::{Error, Field, Packet, Value, Visitor};

use crate::codec::{self, INPUTS, Packets, Row};
use crate::report::median;
use crate::{Result, traffic};
use xtask::random::Random;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const LAYERS: [&str; 5] = ["ethernet", "ipv4", "tcp", "udp", "dns"];
const ETHERNET: usize = 0;
const DNS: usize = 4;

/// Takes in every value and its place.
#[derive(Debug, Default)]
struct Digest {
    hash: u64,
    /// The payload of the last layer, and the lower of its keys.
    payload: Option<(Range<usize>, u64)>,
}

impl Visitor for Digest {
    #[inline]
    fn field(&mut self, _: &'static Field, value: Value<'_>, bits: Range<usize>) {
        let word = match value {
            Value::Unsigned(number) => number,
            Value::Bytes(bytes) | Value::String(bytes) => bytes.len() as u64,
            Value::Name(name) => name.wire_len() as u64,
            Value::Ipv4(address) => address.to_bits().into(),
            Value::Ipv6(address) => address.to_bits() as u64,
            Value::Mac(address) => address.octets()[5].into(),
            _ => 0,
        };
        self.hash = self.hash.rotate_left(7) ^ word ^ bits.end as u64;
    }

    #[inline]
    fn link(&mut self, link: &Link) {
        self.payload = Some((link.start..link.start + link.len, link.keys[0]));
    }
}

/// Reads from the layer `first` up to a transport layer, or to one with no payload.
#[inline(always)]
fn read(
    mut bytes: &[u8],
    first: usize,
    walk: impl Fn(usize, &mut Reader<'_>, &mut Digest) -> std::result::Result<(), Error>,
) -> Option<u64> {
    let (mut digest, mut layer) = (Digest::default(), first);
    loop {
        walk(layer, &mut Reader::new(bytes), &mut digest).ok()?;
        (bytes, layer) = match (LAYERS[layer], digest.payload.take()) {
            ("ethernet", Some((payload, 0x0800))) => (&bytes[payload], 1),
            ("ipv4", Some((payload, 6))) => (&bytes[payload], 2),
            ("ipv4", Some((payload, 17))) => (&bytes[payload], 3),
            _ => return Some(digest.hash),
        };
    }
}

fn generated(bytes: &[u8], first: usize) -> Option<u64> {
    read(bytes, first, |layer, input, digest| match layer {
        0 => Ethernet::walk(input, (), digest),
        1 => Ipv4::walk(input, (), digest),
        2 => Tcp::walk(input, (), digest),
        3 => Udp::walk(input, (), digest),
        _ => Dns::walk(input, (), digest),
    })
}

pub fn compare() -> Result {
    for (title, first) in [("Ethernet, IPv4 and TCP or UDP", ETHERNET), ("A DNS response", DNS)] {
        let (mut row, inputs) = row(title, first)?;
        let times = codec::print_times(&mut row)?;

        let scapy = scapy(LAYERS[first], &inputs)?;
        println!(
            "Scapy: {scapy:.0} ns a packet, {:.0}× the interpreter's time\n",
            scapy / times[0]
        );
    }
    println!("From a saved spec to output: {:.1} ms", turnaround()? * 1e3);
    Ok(())
}

fn row(title: &str, first: usize) -> Result<(Row, Vec<Vec<u8>>)> {
    let compilation = wireloom_mpl::compile(Vec::new(), |_, _| Err(String::new()));
    let layout = compilation.into_layout().ok_or("the built-in specs have errors")?;
    let ids = LAYERS.map(|name| layout.packet_named(name).expect("a built-in packet"));
    let interpreter: &Interpreter = Box::leak(Box::new(Interpreter::new(layout)));

    let make = if first == DNS { traffic::dns_response } else { traffic::ipv4_frame };
    let mut random = Random::default();
    let timed = (0..INPUTS).map(|_| make(&mut random)).collect::<Result<Vec<_>>>()?;
    let packets = Packets::new(&timed, &[]);

    let interpreted = move |bytes| {
        read(bytes, first, |layer, input, digest| interpreter.walk(ids[layer], input, &[], digest))
    };
    let contenders = vec![
        packets.contender("interpreter", interpreted),
        packets.contender("generated", move |bytes| generated(bytes, first)),
    ];
    Ok((Row { title: format!("{title}: visit every field"), inputs: INPUTS, contenders }, timed))
}

/// Scapy's nanoseconds for a packet, once it has shown that it reads what we do.
fn scapy(first: &str, inputs: &[Vec<u8>]) -> Result<f64> {
    let mut python = Command::new(Path::new(ROOT).join("target/python/bin/python"));
    python.arg(Path::new(ROOT).join("bench/scapy_peer.py")).arg(first);
    let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;

    let mut pipe = child.stdin.take().ok_or("no pipe")?;
    for bytes in inputs {
        writeln!(pipe, "{}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())?;
    }
    drop(pipe);

    let mut lines = BufReader::new(child.stdout.take().ok_or("no pipe")?).lines();
    for (index, bytes) in inputs.iter().enumerate() {
        let (theirs, ours) = (lines.next().ok_or("Scapy failed")??, landmark(first, bytes)?);
        if theirs != ours.to_string() {
            return Err(
                format!("for input {index}, Scapy gives {theirs}, and we give {ours}").into()
            );
        }
    }
    let nanoseconds = lines.next().ok_or("Scapy failed")??.parse()?;
    child.wait().map(|_| Ok(nanoseconds))?
}

/// A value from deep in the packet: the sum of all TTLs, or the destination port.
fn landmark(first: &str, bytes: &[u8]) -> Result<u64> {
    if first == "dns" {
        let dns = Dns::parse(bytes)?;
        return Ok(dns.answers().chain(dns.authorities()).map(|it| u64::from(it.ttl())).sum());
    }
    let ip = Ipv4::parse(Ethernet::parse(bytes)?.data())?;
    let port =
        Tcp::parse(ip.data()).map(|tcp| tcp.dst_port()).ok().filter(|_| ip.protocol().0 == 6);
    Ok(port.map_or_else(|| Udp::parse(ip.data()).map(|udp| udp.dst_port()), Ok)?.into())
}

/// The seconds from writing a spec to the end of the program that decodes a capture with it.
fn turnaround() -> Result<f64> {
    let (root, mut samples) = (Path::new(ROOT), Vec::new());
    let (spec, text) =
        (root.join("target/turnaround.mpl"), root.join("examples/counter/src/counter.mpl"));
    let text = fs::read_to_string(text)? + "bind tcp_port[80] -> request repeat;";

    for _ in 0..51 {
        let start = Instant::now();
        fs::write(&spec, &text)?;
        let mut decode = Command::new(root.join("target/release/wireloom"));
        let output = decode
            .arg("decode")
            .arg(root.join("examples/captures/web.pcap"))
            .arg("--spec")
            .arg(&spec)
            .output()?;

        samples.push(start.elapsed().as_secs_f64());
        if !output.status.success() || output.stdout.is_empty() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
    }
    Ok(median(samples))
}
