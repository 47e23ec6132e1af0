//! `wireloom decode` against tcpdump and tshark, as whole programs that print to `/dev/null`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

use crate::report::{median, ratio};
use crate::{Result, headline, program, target_folder, traffic};

pub const FRAMES: u32 = 1_000_000;

/// Our name for each field, and tshark's.
const FIELDS: [(&str, &str); 12] = [
    ("frame.number", "frame.number"),
    ("frame.time", "frame.time_epoch"),
    ("ipv4.src", "ip.src"),
    ("ipv4.dst", "ip.dst"),
    ("ipv6.src", "ipv6.src"),
    ("ipv6.dst", "ipv6.dst"),
    ("tcp.src_port", "tcp.srcport"),
    ("tcp.dst_port", "tcp.dstport"),
    ("tcp.seq", "tcp.seq_raw"),
    ("udp.src_port", "udp.srcport"),
    ("udp.dst_port", "udp.dstport"),
    ("dns.questions.name", "dns.qry.name"),
];

/// The fields need neither reassembly nor an analysis of connections, so tshark is spared that work.
const TSHARK_OPTIONS: [&str; 4] = [
    "ip.defragment:false",
    "tcp.desegment_tcp_streams:false",
    "tcp.analyze_sequence_numbers:false",
    "tcp.calculate_timestamps:false",
];

/// A command that takes the capture as its last argument.
struct Program {
    name: &'static str,
    words: Vec<String>,
}

/// A folder for the capture and the outputs.
struct Scratch(TempDir);

pub fn compare(frames: u32) -> Result {
    let wireloom = program("wireloom")?;
    let wireloom = wireloom.to_str().ok_or("the path of the build is not UTF-8")?;

    let scratch = Scratch(TempDir::new_in(target_folder())?);
    traffic::write_capture(&scratch.capture(), frames)?;
    let size =
        format!("{frames} frames, {} MB", fs::metadata(scratch.capture())?.len() / 1_000_000);

    let lines = [
        Program::new("wireloom decode", [wireloom, "decode"]),
        Program::new("tcpdump -n", ["env", "-u", "TZ", "tcpdump", "-n", "-r"]),
        // Without `TZ`, it looks up the time zone for every frame.
        Program::new("TZ=UTC tcpdump -n", ["env", "TZ=UTC", "tcpdump", "-n", "-r"]),
    ];
    // The two word their lines differently.
    scratch.check(&lines, frames, |_, _| true)?;
    let ratios = scratch.time(&format!("A line for each frame: {size}"), &lines, 7)?;
    headline::note(
        "Printing a line for each frame, on two cores (tcpdump)",
        ratios[1].min(ratios[2]),
    )?;

    let paths = FIELDS.map(|(ours, _)| ours).join(",");
    let tshark = ["tshark", "-n", "-T", "fields"].into_iter();
    let tshark = tshark.chain(TSHARK_OPTIONS.into_iter().flat_map(|option| ["-o", option]));
    let tshark = tshark.chain(FIELDS.into_iter().flat_map(|(_, theirs)| ["-e", theirs]));
    let fields = [
        Program::new("wireloom decode --fields", [wireloom, "decode", "--fields", &paths]),
        Program::new("tshark -n -T fields", tshark.chain(["-r"])),
    ];
    scratch.check(&fields, frames, |ours, theirs| ours == theirs)?;
    let ratios =
        scratch.time(&format!("{} fields of each frame: {size}", FIELDS.len()), &fields, 3)?;
    headline::note("Printing fields of each frame, on two cores (tshark)", ratios[1])
}

impl Program {
    fn new<'a>(name: &'static str, words: impl IntoIterator<Item = &'a str>) -> Self {
        Self { name, words: words.into_iter().map(String::from).collect() }
    }

    /// Seconds on the clock, and peak resident megabytes, which GNU time prints last.
    fn run(&self, capture: &Path, output: impl Into<Stdio>) -> Result<(f64, f64)> {
        let mut command = Command::new("time");
        command.args(["-f", "%M"]).args(&self.words).arg(capture).stdout(output);

        let start = Instant::now();
        let outcome = command.output().map_err(|error| format!("cannot run GNU time: {error}"))?;
        let seconds = start.elapsed().as_secs_f64();

        let log = String::from_utf8_lossy(&outcome.stderr);
        match log.lines().last().map(str::parse::<f64>) {
            Some(Ok(kibibytes)) if outcome.status.success() => {
                Ok((seconds, kibibytes * 1024.0 / 1e6))
            }
            _ => Err(format!("{} failed: {}", self.name, log.trim_end()).into()),
        }
    }
}

impl Scratch {
    fn capture(&self) -> PathBuf {
        self.0.path().join("traffic.pcap")
    }

    /// Fails unless the first two print a line for each frame, and those `agree`.
    fn check(&self, programs: &[Program], frames: u32, agree: fn(&str, &str) -> bool) -> Result {
        let lines = |program: &Program| -> Result<_> {
            let path = self.0.path().join(program.name);
            program.run(&self.capture(), File::create(&path)?)?;
            Ok(BufReader::new(File::open(path)?).lines())
        };
        let (mut ours, mut theirs) = (lines(&programs[0])?, lines(&programs[1])?);

        for number in 1..=u64::from(frames) + 1 {
            match (ours.next().transpose()?, theirs.next().transpose()?) {
                (Some(ours), Some(theirs)) if number <= frames.into() && agree(&ours, &theirs) => {}
                (None, None) if number > frames.into() => {}
                (ours, theirs) => {
                    let peer = programs[1].name;
                    return Err(format!(
                        "in line {number}, {peer} has {theirs:?}, and we have {ours:?}"
                    )
                    .into());
                }
            }
        }
        Ok(())
    }

    /// Gives the time of each against the first.
    fn time(&self, title: &str, programs: &[Program], rounds: usize) -> Result<Vec<f64>> {
        let (mut times, mut peaks) =
            (vec![Vec::new(); programs.len()], vec![0.0_f64; programs.len()]);

        for _ in 0..rounds {
            for (index, program) in programs.iter().enumerate() {
                let (seconds, peak) = program.run(&self.capture(), Stdio::null())?;
                times[index].push(seconds);
                peaks[index] = peaks[index].max(peak);
            }
        }

        println!(
            "### {title}\n\n| Program | Seconds | Time against Wireloom | Peak MB |\n|---|--:|--:|--:|"
        );
        for ((program, own), peak) in programs.iter().zip(&times).zip(peaks) {
            let (seconds, ratio) = (median(own.iter().copied()), ratio(own, &times[0]));
            println!("| `{}` | {seconds:.3} | {ratio:.1}× | {peak:.1} |", program.name);
        }
        println!();
        Ok(times.iter().map(|own| ratio(own, &times[0])).collect())
    }
}
