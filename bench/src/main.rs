//! Wireloom beside its peers: `cargo xtask bench NAME`.

mod codec;
#[cfg(target_os = "linux")]
mod cores;
mod decode;
#[cfg(target_os = "linux")]
mod dns;
#[cfg(target_os = "linux")]
mod flow;
mod headline;
#[cfg(target_os = "linux")]
mod inspect;
mod interpret;
mod report;
#[cfg(target_os = "linux")]
mod scale;
#[cfg(target_os = "linux")]
mod ssh;
#[cfg(target_os = "linux")]
mod sshd;
#[cfg(target_os = "linux")]
mod stack;
#[cfg(target_os = "linux")]
mod table;
mod traffic;
#[cfg(target_os = "linux")]
mod usage;
#[cfg(target_os = "linux")]
mod words;

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: cargo xtask bench NAME [ARGS]

  codec [ROW]                   Generated code against libraries. The rows are
                                parse, dns, build-64 and build-1400,
                                and each of these after ocaml- or python-
  codec ROW CONTENDER [PASSES]  Run one contender alone, for a profiler
  decode [FRAMES]               `wireloom decode` against tcpdump and tshark
  interpret                     The interpreter against generated code and Scapy
  capture FILE [FRAMES]         Only write the capture that `decode` reads
  dns [WORD…]                   The name server against NSD, Knot and BIND. Needs root.
                                Words narrow it to
                                  parts       cpu dnsperf latency load xdp cache profile
                                  contenders  echo wireloom uncached nsd knot bind
                                  workloads   paper million (with a part, paper by default)
                                `quick` runs one short round; `files` only writes the input
  udp-echo ADDR:PORT            The echo that `dns` starts
  flow [WORD…]                  The flow engine against libnids and Suricata. Needs root.
                                Words narrow it to
                                  parts       reassembly memory handlers inline
                                              workers events savings
                                  contenders  wireloom libnids suricata libpcap
                                `quick` runs one short round; `files` only records the capture
  flow-read FILE                Only our reassembly of a capture, for a profiler
  flow-idle FLOWS               The process that `flow memory` measures
  inspect [WORD…]               `wireloom-mon` against Suricata and nDPI. Needs root.
                                Words narrow it to the parts: http identify rules halfback
                                `quick` runs one round
  scale [WORD…]                 Time and memory at ten times the usual size.
                                Words narrow it to: specs captures zones rules connections
                                `quick` runs one round
  ssh [WORD…]                   The SSH library and client against OpenSSH and russh. Needs root.
                                Words narrow it to the parts: server client idle soak
                                `quick` runs one short round
  ssh-serve NAME PORT FOLDER    The server that `ssh` starts: wireloom or russh
  ssh-soak GB BYTES PORT FOLDER The client that `ssh soak` starts, with BYTES in flight
  sshd [WORD…]                  The login server against OpenSSH's. Needs root.
                                Words narrow it to the parts: aes chacha login jitter
                                `quick` runs one short round
  stack [PART]                  What a layer costs, with callgrind's counts.
                                The parts are sequencer, udp and echo
  stack layers NAME DEPTH down|round TRIPS
  stack echo NAME BYTES PASSES
                                Run one contender alone, for a profiler

Example: cargo xtask bench codec parse";

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));

    match run(&Vec::from_iter(arguments.iter().map(String::as_str))) {
        Some(Ok(())) => ExitCode::SUCCESS,
        Some(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        None => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

/// Where Cargo builds the main workspace.
fn target_folder() -> PathBuf {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/../target");
    env::var_os("CARGO_TARGET_DIR").map_or(usual.into(), PathBuf::from)
}

/// One of ours, which `cargo xtask bench` has built.
fn program(name: &str) -> Result<PathBuf> {
    let path = target_folder().join("release").join(name);
    let advice = |_| format!("there is no {}; use `cargo xtask bench`", path.display());

    Ok(path.canonicalize().map_err(advice)?)
}

/// `None` for wrong usage.
fn run(arguments: &[&str]) -> Option<Result> {
    let count = |rest: &[&str], default: u32| match rest {
        [] => Some(default),
        [count] => count.parse().ok().filter(|count| *count > 0),
        _ => None,
    };

    Some(match *arguments {
        ["codec"] => codec::ROWS.iter().try_for_each(|(name, _)| codec::compare(name)),
        ["codec", row] => codec::compare(row),
        ["codec", row, contender, ref rest @ ..] => {
            codec::alone(row, contender, count(rest, 1000)?)
        }
        ["decode", ref rest @ ..] => decode::compare(count(rest, decode::FRAMES)?),
        #[cfg(target_os = "linux")]
        ["dns", ref words @ ..] => dns::compare(&dns::Plan::parse(words)?),
        #[cfg(target_os = "linux")]
        ["udp-echo", address] => dns::echo::serve(address),
        #[cfg(target_os = "linux")]
        ["flow", ref words @ ..] => flow::compare(&flow::Plan::parse(words)?),
        #[cfg(target_os = "linux")]
        ["flow-read", path] => flow::reassembly::read(path.as_ref()),
        #[cfg(target_os = "linux")]
        ["flow-idle", flows] => flow::memory::hold(count(&[flows], 0)?),
        #[cfg(target_os = "linux")]
        ["inspect", ref words @ ..] => {
            inspect::compare(&words::Selection::parse(words, &inspect::PARTS)?)
        }
        #[cfg(target_os = "linux")]
        ["ssh", ref words @ ..] => ssh::compare(&words::Selection::parse(words, &ssh::PARTS)?),
        #[cfg(target_os = "linux")]
        ["ssh-serve", "wireloom", port, folder] => {
            ssh::ours::serve(port.parse().ok()?, folder.as_ref())
        }
        #[cfg(target_os = "linux")]
        ["ssh-serve", "russh", port, folder] => {
            ssh::russh::serve(port.parse().ok()?, folder.as_ref())
        }
        #[cfg(target_os = "linux")]
        ["ssh-soak", size, stretch, port, folder] => ssh::soak::run(
            count(&[size], 0)?,
            count(&[stretch], 0)?,
            port.parse().ok()?,
            folder.as_ref(),
        ),
        #[cfg(target_os = "linux")]
        ["sshd", ref words @ ..] => sshd::compare(&words::Selection::parse(words, &sshd::PARTS)?),
        #[cfg(target_os = "linux")]
        ["stack", ref words @ ..] => stack::run(words)?,
        #[cfg(target_os = "linux")]
        ["scale", ref words @ ..] => scale::compare(&words::Selection::parse(words, &scale::JOBS)?),
        ["interpret"] => interpret::compare(),
        ["capture", path, ref rest @ ..] => {
            traffic::write_capture(path.as_ref(), count(rest, decode::FRAMES)?)
        }
        _ => return None,
    })
}
