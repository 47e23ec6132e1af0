//! `wireloom decode`: reads a capture, a packet or a stream, and has it printed in the chosen form.

mod bare;
mod bind;
mod check;
mod columns;
mod dump;
mod feed;
mod follow;
mod input;
mod json;
mod live;
mod lossless;
mod nesting;
mod path;
mod pipeline;
mod printer;
mod routes;
mod scene;
mod selection;
mod serial;
mod setup;
mod spill;
mod stream;
mod summary;
mod time;
mod tree;
mod value;

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueHint;
use wireloom_cli::{Failure, When, printable};
use wireloom_frame::Filter;
use wireloom_io::capture::{Error, ErrorKind, Reader};

use crate::specs::{Choice, Specs};
use bind::Bind;
use check::Unit;
use feed::Feed;
use follow::Follower;
use input::Input;
use live::Listener;
use printer::Printer;
use selection::Selection;
use setup::Setup;

const EXAMPLES: &str = "\
Examples:
  wireloom decode web.pcap
  wireloom decode web.pcap -vx -c 3
  wireloom decode -r web.pcap -f 'tcp port 80 or icmp'
  wireloom decode web.pcap --fields frame.time,ipv4.src,dns.questions.name
  sudo wireloom decode -i eth0 -f 'udp port 53'
  tcpdump -U -w - | wireloom decode --json
  wireloom decode lab.pcap --spec sensor.mpl --bind udp:9999=sensor --check
  wireloom decode --as udp --hex '0f a0 00 07 00 08 00 00'
  wireloom decode --spec sensor.mpl --as sensor --stream /dev/ttyUSB0 --baud 115200";

/// Print the frames of a capture, or bare packets, one line each
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// A pcap or pcapng file, which may be compressed with gzip or zstd; with --as, bare bytes
    /// [default: standard input]
    #[arg(value_name = "CAPTURE", value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// The same as CAPTURE
    #[arg(short, long, value_name = "CAPTURE", value_hint = ValueHint::FilePath)]
    read: Option<PathBuf>,

    /// Capture on this interface, or on `any`, until interrupted; may be repeated
    #[arg(short, long, value_name = "INTERFACE", conflicts_with_all = ["read", "as"])]
    interface: Vec<String>,

    /// Take only the frames that pass this tcpdump filter: 'host 192.0.2.1 and port 53'
    #[arg(short, long, value_name = "FILTER", conflicts_with = "as")]
    filter: Option<Filter>,

    /// Decode each frame on its own: join no TCP segments, and recall nothing from earlier messages
    #[arg(long, conflicts_with = "as")]
    no_reassembly: bool,

    #[command(flatten)]
    output: Output,

    #[command(flatten, next_help_heading = "Your own protocols")]
    specs: Specs,

    /// Try a packet on these ports, or keys of any table: udp:9999=sensor, tcp:7000-7009=sensor.
    /// With two, the first goes to the port and the second comes from it: tcp:502=request,reply
    #[arg(long, value_name = "TABLE:KEYS=NAME")]
    bind: Vec<Bind>,

    #[command(flatten)]
    choice: Choice,

    /// Take the bytes from this text, or with - from such text on standard input
    #[arg(long, value_name = "TEXT", num_args = 1.., requires = "as")]
    #[arg(conflicts_with_all = ["file", "read"])]
    hex: Vec<String>,

    #[command(flatten, next_help_heading = "Streams")]
    stream: stream::Options,
}

#[derive(Debug, clap::Args)]
struct Output {
    /// Show every field, as a tree
    #[arg(short, long)]
    verbose: bool,

    /// Add a hex dump, coloured by layer
    #[arg(short = 'x', long)]
    hex_dump: bool,

    /// Print a JSON object for each frame
    #[arg(long, conflicts_with_all = ["verbose", "hex_dump"])]
    json: bool,

    /// Print these fields, split by tabs: ipv4.src,tcp.dst_port
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["verbose", "hex_dump", "json"])]
    fields: Vec<String>,

    /// Verify checksums, and sum up what matched and which fields failed
    #[arg(long)]
    check: bool,

    /// Stop after N frames or messages
    #[arg(short, long, value_name = "N")]
    count: Option<u64>,
}

impl Arguments {
    /// The file to read, however it is named.
    fn path(&self) -> Result<Option<&Path>, Failure> {
        match &self.file {
            // tcpdump takes its filter there.
            Some(word) if self.read.is_some() || !self.interface.is_empty() => {
                let word = printable(word);
                Err(Failure::Usage(format!("`{word}` is a second input; a filter goes after -f")))
            }
            file => Ok(file.as_deref().or(self.read.as_deref())),
        }
    }
}

impl Output {
    fn is_only_a_check(&self) -> bool {
        self.check && !(self.verbose || self.hex_dump || self.json) && self.fields.is_empty()
    }

    fn count(&self) -> u64 {
        self.count.unwrap_or(u64::MAX)
    }
}

pub(crate) fn run(arguments: &Arguments, colour: When) -> Result<(), Failure> {
    let path = arguments.path()?;
    let (setup, output) = (Setup::new(arguments, colour)?, &arguments.output);
    let stream = stream::Plan::new(&arguments.stream, &setup)?;
    let selection = Selection::new(arguments.filter.clone().unwrap_or_default(), colour);
    let (input, listener) = match (&arguments.hex[..], &arguments.interface[..]) {
        ([], []) => (Input::open(path)?, None),
        ([], names) => Listener::start(names, colour).map(|(input, it)| (input, Some(it)))?,
        (words, _) => (Input::of_hex(words)?, None),
    };

    // A fault in the input is told last, after all that could be read has been summed up.
    let (printers, unit, outcome) = if setup.bare.is_none() {
        let (printers, outcome) = capture(arguments, &setup, input, selection, colour)?;
        (printers, Unit::Frame, outcome)
    } else {
        let mut printer = Printer::new(output, &setup);
        let outcome = match stream {
            Some(plan) => plan.run(input, &mut printer, output.count(), colour)?,
            None => bare::run(input, &mut printer, colour)?,
        };
        (vec![printer], Unit::Message, outcome)
    };

    let outcome = outcome.and(listener.map_or(Ok(()), |listener| listener.finish(colour)));

    let tally = printers.into_iter().filter_map(|it| it.tally).reduce(check::Tally::merged);
    let checked = tally.map_or(Ok(()), |tally| {
        check::report(&tally, &setup.expected, unit, output.is_only_a_check(), colour)
    });
    outcome.map_err(Failure::Input).and(checked)
}

fn capture(
    arguments: &Arguments,
    setup: &Setup,
    Input { name, source }: Input,
    selection: Selection,
    colour: When,
) -> Result<(Vec<Printer>, Result<(), String>), Failure> {
    let blame = |error: Error| match error.kind() {
        ErrorKind::UnknownFormat if !arguments.specs.files.is_empty() => {
            format!("{name}: {error}; for bare bytes, name their packet with --as")
        }
        ErrorKind::Io(cause) => format!("cannot read {name}: {cause}"),
        _ => format!("{name}: {error}"),
    };
    let reader = Reader::new(source).map_err(|error| Failure::Input(blame(error)))?;

    let (count, coloured) = (arguments.output.count(), colour.colours(&io::stdout()));
    let printer = || Printer::new(&arguments.output, setup);
    let decoder = (!arguments.no_reassembly).then(|| setup.decoder.clone());
    let feed = move || Feed::new(reader, selection, decoder.as_ref().map(Follower::new));
    let pipeline::Finished { mut printers, losses, outcome } =
        pipeline::run(feed, count, coloured, printer)?;

    losses.report(colour);
    if let Some(tally) = printers.iter_mut().find_map(|printer| printer.tally.as_mut()) {
        tally.unfinished(&losses);
    }

    Ok((printers, outcome.map_err(blame)))
}
