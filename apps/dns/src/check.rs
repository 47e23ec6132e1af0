//! `wireloom-dns check`: reads a zone file as `serve` would, and says what is wrong with it.

use std::io;
use std::path::{Path, PathBuf};

use wireloom_cli::{Failure, Text, When, counted, log, print};
use wireloom_dns_core::{NameBuf, Zone, text};

use crate::load::{Message, load, load_from};

const EXAMPLES: &str = "\
Examples:
  wireloom-dns check example.com.zone
  wireloom-dns check --origin example.com --dump zone.txt";

/// How much of a dump is written at a time.
const BATCH: usize = 64 << 10;

/// Checks a zone file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The zone file, or - for standard input
    file: PathBuf,

    /// The name of the zone [default: from the file, or else from its name]
    #[arg(long, value_name = "NAME")]
    origin: Option<NameBuf>,

    /// Print the zone, with a line for each record and absolute names
    #[arg(long)]
    dump: bool,

    /// Print each error and warning as a JSON object, then a summary if the zone loads
    #[arg(long, conflicts_with = "dump")]
    json: bool,
}

pub(crate) fn run(args: Args, colour: When) -> Result<(), Failure> {
    let loaded = if args.file == Path::new("-") {
        load_from(Path::new("<stdin>"), io::stdin().lock(), args.origin.as_ref())
    } else {
        load(&args.file, args.origin.as_ref())
    };

    if args.json {
        let mut out = Text::new(false);
        loaded.diagnostics.iter().for_each(|message| write_json(&mut out, message));

        match print(out.as_bytes()) {
            // A closed pipe must not make a bad zone pass.
            Err(Failure::ClosedPipe) => {}
            outcome => outcome?,
        }
    } else {
        log(loaded.render(colour.colours(&io::stderr())).as_bytes());
    }

    let zone = loaded.zone.ok_or(Failure::Reported)?;
    if args.dump { dump(&zone) } else { print(summary(&zone, args.json).as_bytes()) }
}

fn write_json(out: &mut Text, message: &Message) {
    out.display(format_args!("{{\"severity\":\"{}\",\"file\":", message.severity()));
    out.json_string(&message.file.to_string_lossy());
    match message.line {
        Some(line) => out.display(format_args!(",\"line\":{line},\"message\":")),
        None => out.push(",\"line\":null,\"message\":"),
    }
    out.json_string(&message.cause);
    out.push("}\n");
}

fn summary(zone: &Zone, json: bool) -> Text {
    let (origin, serial) = (text::name(zone.origin()).to_string(), zone.serial());
    let mut out = Text::new(false);

    if json {
        out.push("{\"zone\":");
        out.json_string(&origin);
        out.display(format_args!(",\"serial\":{serial},\"records\":{}}}\n", zone.len()));
    } else {
        let records = counted(zone.len() as u64, "record");
        out.display(format_args!("zone {origin} is valid: serial {serial}, {records}\n"));
    }
    out
}

fn dump(zone: &Zone) -> Result<(), Failure> {
    let mut out = Text::new(false);

    for record in zone.records() {
        out.display(format_args!("{record}\n"));
        if out.len() >= BATCH {
            print(out.as_bytes())?;
            out.truncate(0);
        }
    }
    print(out.as_bytes())
}
