//! Where our server's time goes, by kind of work, as in section 3.3.1 of the Melange paper.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use tempfile::NamedTempFile;
use xtask::process::output;

use super::measure::Round;
use super::stage::Running;
use crate::Result;
use crate::table::Named;

/// A kind of work, and what shows it among the functions or files that a sample was in.
type Kind = (&'static str, &'static [&'static str]);

/// By source file. The first that fits counts, so what is called comes before what calls it.
const IN_PROGRAM: [Kind; 7] = [
    ("Reading the request", &["/message/request.rs"]),
    ("The cache of answers", &["/server/cache.rs"]),
    ("Writing the response", &["/answer/write.rs", "/server/reply.rs"]),
    ("Searching the zones", &["/answer/", "/catalog.rs", "/zone/"]),
    ("Access, limits and counters", &["/dns-core/"]),
    ("Batches of datagrams", &["apps/dns/"]),
    ("Shared routines, such as those for names", &[""]),
];
const IN_LIBRARY: &str = "The C library, such as `memcpy`";

/// By function, on the same rule.
const IN_KERNEL: [Kind; 4] = [
    ("Kernel: delivering to the client", &["softirq", "net_rx_action"]),
    ("Kernel: sending", &["sendmmsg"]),
    ("Kernel: receiving", &["recvmmsg"]),
    ("Kernel: the rest", &[""]),
];

/// How many samples each kind has.
type Profile = HashMap<&'static str, usize>;

pub fn print(round: Round<'_>, servers: &[Running]) -> Result {
    let profiles =
        servers.iter().map(|server| record(round, server)).collect::<Result<Vec<_>>>()?;
    let names = servers.iter().map(|server| format!("{:>22}", server.contender.name()));
    println!(
        "\n{}: shares of CPU time\n  {:42}{}",
        round.workload.title,
        "",
        String::from_iter(names)
    );

    let kinds = IN_PROGRAM.map(|it| it.0).into_iter().chain([IN_LIBRARY]);
    for kind in kinds.chain(IN_KERNEL.map(|it| it.0)) {
        let share = |profile: &Profile| {
            let (part, all) = (profile.get(kind).unwrap_or(&0), profile.values().sum::<usize>());
            format!("{:21.1}%", 100.0 * *part as f64 / all as f64)
        };
        println!("  {kind:42}{}", String::from_iter(profiles.iter().map(share)));
    }
    Ok(())
}

/// Samples `server` while the batching client keeps it busy.
fn record(round: Round<'_>, server: &Running) -> Result<Profile> {
    let (id, data) = (server.daemon.process_ids()?[0], NamedTempFile::new()?);

    let mut perf = Command::new("perf");
    perf.args(["record", "--quiet", "-e", "cpu-clock", "-F", "4999", "-g", "--no-buildid"]);
    perf.args(["-p", &id.to_string(), "-o"]).arg(data.path());
    perf.args(["sleep", &round.time.as_secs_f64().to_string()]);

    let recording = thread::spawn(move || output(&mut perf));
    round.batched(server)?;
    recording.join().map_err(|_| "recording failed")??;

    let script = |flags: &[&str]| {
        output(Command::new("perf").arg("script").args(flags).arg("-i").arg(data.path()))
    };
    let mut profile = Profile::new();
    let mut count = |kind| *profile.entry(kind).or_default() += 1;

    // A sample is a line for each caller, from the innermost on, and then an empty line.
    let stacks = script(&["-F", "ip,sym"])?;
    let stacks = stacks.split("\n\n").filter(|stack| is_kernel(stack));
    stacks.for_each(|stack| count(kind_of(&IN_KERNEL, stack)));

    let program = round.stage.wireloom.canonicalize()?;
    let (base, mut offsets) = (base_of(&program, id)?, Vec::new());

    for line in script(&["-G", "-F", "ip,dso"])?.lines().filter(|line| !is_kernel(line)) {
        match line.trim().split_once(' ') {
            Some((address, file)) if file.contains(&*program.to_string_lossy()) => {
                offsets.push(u64::from_str_radix(address, 16)? - base);
            }
            _ => count(IN_LIBRARY),
        }
    }
    sources(&program, &offsets)?.iter().for_each(|files| count(kind_of(&IN_PROGRAM, files)));
    Ok(profile)
}

fn is_kernel(sample: &str) -> bool {
    sample.trim_start().starts_with("ffff")
}

fn kind_of(kinds: &[Kind], places: &str) -> &'static str {
    let fits = |(_, signs): &&Kind| signs.iter().any(|sign| places.contains(sign));
    kinds.iter().find(fits).expect("the last kind fits anything").0
}

/// Where the process `id` has `program` in its memory.
fn base_of(program: &Path, id: u32) -> Result<u64> {
    let maps = fs::read_to_string(format!("/proc/{id}/maps"))?;
    let first = maps.lines().find(|line| line.ends_with(&*program.to_string_lossy()));
    let (start, _) = first.and_then(|line| line.split_once('-')).ok_or("the server has no code")?;

    Ok(u64::from_str_radix(start, 16)?)
}

/// For each offset, its source file and those of the functions into which it was inlined.
fn sources(program: &Path, offsets: &[u64]) -> Result<Vec<String>> {
    let mut addr2line = Command::new("addr2line");
    addr2line.args(["--addresses", "--inlines", "--exe"]).arg(program);
    let lines = output(addr2line.args(offsets.iter().map(|offset| format!("{offset:x}"))))?;

    if !lines.contains("/dns-core/") {
        return Err("the server has no line tables; use `cargo xtask bench dns profile`".into());
    }
    Ok(lines.split("\n0x").map(String::from).collect())
}
