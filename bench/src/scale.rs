//! Whether time and memory grow faster than the job. `docs/performance.md` has the method.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use wireloom_io::capture::Writer;
use wireloom_protocols::variants::LinkType;

use crate::flow::crowd::Script;
use crate::inspect::ruleset;
use crate::table::{Table, Target};
use crate::usage::Usage;
use crate::words::Selection;
use crate::{Result, program, traffic};

/// Ten times the work may take this many times as much, since it no longer fits the same caches.
const TOLERATED: f64 = 15.0;

const INPUT: &str = "input";
const SIZES: [(&str, u32); 2] = [("usual", 1), ("tenfold", 10)];

#[derive(Clone, Copy)]
pub struct Job {
    unit: &'static str,
    usual: u32,
    /// Writes an input of so many units.
    write: fn(&Path, u32) -> Result,
    /// Each takes the input as its last argument.
    commands: &'static [&'static str],
}

pub const JOBS: [(&str, Job); 5] = [
    ("specs", Job { unit: "packets in a spec", usual: 100, write: spec, commands: SPEC_COMMANDS }),
    (
        "captures",
        Job {
            unit: "frames",
            usual: 200_000,
            write: traffic::write_capture,
            commands: CAPTURE_COMMANDS,
        },
    ),
    (
        "zones",
        Job { unit: "names in a zone", usual: 100_000, write: zone, commands: ZONE_COMMANDS },
    ),
    ("rules", Job { unit: "rules", usual: 10_000, write: rules, commands: RULE_COMMANDS }),
    (
        "connections",
        Job { unit: "open connections", usual: 50_000, write: crowd, commands: FLOW_COMMANDS },
    ),
];

const SPEC_COMMANDS: &[&str] = &["wireloom check", "wireloom gen rust", "wireloom gen c"];
const CAPTURE_COMMANDS: &[&str] = &["wireloom decode", "wireloom-mon flows -r"];
const ZONE_COMMANDS: &[&str] = &["wireloom-dns check"];
const RULE_COMMANDS: &[&str] = &["wireloom-mon ids --check --rules"];
const FLOW_COMMANDS: &[&str] = &["wireloom-mon flows -r", "wireloom-mon log -r"];

pub fn compare(plan: &Selection<Job>) -> Result {
    for job in &plan.parts {
        let folders = [TempDir::new()?, TempDir::new()?];
        for (folder, (_, factor)) in folders.iter().zip(SIZES) {
            (job.write)(&folder.path().join(INPUT), job.usual * factor)?;
        }

        for line in job.commands {
            let table = measure(line, &folders, plan.rounds(5))?;
            table.print(&format!("`{line}`: {} {}, and ten times as many", job.usual, job.unit));

            for column in ["CPU ms", "Peak MB"] {
                table.print_ratio(column, "tenfold", "usual", Target::AtMost(TOLERATED));
            }
        }
    }
    Ok(())
}

fn measure(line: &str, folders: &[TempDir], rounds: usize) -> Result<Table<&'static str, 2>> {
    let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
    let mut command = Command::new(program(name)?);
    command.args(arguments.split(' ')).arg(INPUT);

    let mut table = Table::new(["CPU ms", "Peak MB"]);
    for (folder, (size, _)) in (0..rounds).flat_map(|_| folders.iter().zip(SIZES)) {
        let usage = Usage::of(&command, folder.path(), "output");
        table.add(size, usage.map(|it| [it.seconds * 1e3, it.megabytes]))?;
    }
    Ok(table)
}

fn spec(path: &Path, packets: u32) -> Result {
    let mut text = String::new();

    for number in 0..packets {
        writeln!(
            text,
            "packet message{number} {{
                version: bit[4] const(1);
                kind: bit[4];
                count: uint16;
                items: array(count) {{ key: uint16; name: string8; }};
                classify (kind) {{
                | 1: \"Ping\" -> id: uint32;
                | 2: \"Data\" -> len: uint16; data: byte[len];
                }}
            }}
            bind udp_port[{}] -> message{number};",
            20_000 + number
        )?;
    }
    Ok(fs::write(path, text)?)
}

fn zone(path: &Path, names: u32) -> Result {
    let mut text = "$ORIGIN example.\n$TTL 60\n@ SOA h0 admin 1 60 60 60 60\n@ NS h0\n".to_owned();

    for number in 0..names {
        let address = std::net::Ipv4Addr::from(0x0a00_0000 + number);
        writeln!(text, "h{number} A {address}\n MX 10 h{}", number / 2)?;
    }
    Ok(fs::write(path, text)?)
}

fn rules(path: &Path, count: u32) -> Result {
    Ok(fs::write(path, ruleset::generate(count as usize).0)?)
}

/// All are open at once, and each fetches a small object.
fn crowd(path: &Path, connections: u32) -> Result {
    let mut writer = Writer::pcap(BufWriter::new(File::create(path)?), LinkType::ETHERNET.into())?;
    let mut outcome = Ok(());

    Script::fetch(64).and_close().play(&mut Vec::from_iter(0..connections), |frame| {
        if outcome.is_ok() {
            outcome = writer.write_frame(&frame);
        }
    })?;

    outcome?;
    Ok(writer.finish()?.into_inner().map(drop)?)
}
