//! The project's chores: `cargo xtask --help`.

#![forbid(unsafe_code)]

mod dist;
mod lines;
mod packages;
mod record;
mod rehearse;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use packages::Purpose;
use xtask::figures;
use xtask::process::{forget_package, output, run};
use xtask::program::repository;

const USAGE: &str = "\
Usage: cargo xtask CHORE

  interop [ARGS]         Run the tests that need real peers; ARGS go to the test harness
  bench NAME [ARGS]      Run a benchmark against its peers: codec, decode, dns, flow, inspect, interpret, sandbox,
                         scale, ssh, sshd or stack
  fuzz TARGET [SECONDS]  Run one of fuzz/fuzz_targets on nightly Rust, or `c` for generated C; 60 seconds by default
  dist [FROM INTO]       Make a tarball and a Debian package in target/dist; or from built programs, in another folder
  rehearse               Install each program from git and from its crate, and try it out (needs root)
  chart                  Draw docs/ratios.svg from the headlines of the benchmarks that have run
  picture                Draw docs/decode.svg from what `wireloom decode` prints
  lines                  Count the lines of Rust and MPL in each program
  record                 Record the example captures again (needs root)
  install PURPOSE        Only install the programs for ci, interop, bench, python or record

Each chore installs the programs that it needs, if they are missing. That takes apt-get, and for ci, interop
and bench also micromamba.

Example: cargo xtask bench codec";

/// The name server's profile tells kinds of work apart by their source files.
const DNS_LINE_TABLES: [&str; 2] = [
    "--config=profile.release.package.wireloom-dns.debug='line-tables-only'",
    "--config=profile.release.package.wireloom-dns-core.debug='line-tables-only'",
];

fn main() -> ExitCode {
    let arguments: Result<Vec<String>, _> =
        env::args_os().skip(1).map(|argument| argument.into_string()).collect();
    let Ok(arguments) = arguments else {
        return wrong_usage("arguments must be UTF-8");
    };

    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["help" | "--help" | "-h"] | [_, "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ["interop", ref rest @ ..] => interop(rest),
        ["bench", name, ref rest @ ..] => bench(name, rest),
        ["fuzz", target] => fuzz(target, 60),
        ["fuzz", target, seconds] => match seconds.parse() {
            // libFuzzer would take 0 to mean for ever.
            Ok(seconds @ 1..) => fuzz(target, seconds),
            _ => return wrong_usage("SECONDS must be a whole number above 0"),
        },
        ["dist"] => dist::build(),
        ["dist", built, into] => dist::pack(Path::new(built), Path::new(into)),
        ["rehearse"] => rehearse::both_ways(),
        ["chart"] => figures::ratios().and_then(|svg| save("docs/ratios.svg", &svg)),
        ["picture"] => picture(),
        ["lines"] => lines::print(),
        ["record"] => record::all(&repository().join("examples/captures")),
        ["install", "python"] => packages::install_python(repository()),
        ["install", name] => match Purpose::named(name) {
            Some(purpose) => packages::install(purpose),
            None => return wrong_usage(&format!("there is no purpose {name:?}")),
        },
        [] => return wrong_usage("name a chore"),
        _ => return wrong_usage(&format!("no chore takes the form {arguments:?}")),
    };

    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn wrong_usage(problem: &str) -> ExitCode {
    eprintln!("error: {problem}\n\n{USAGE}");
    ExitCode::from(2)
}

fn interop(arguments: &[&str]) -> io::Result<()> {
    packages::install(Purpose::Interop)?;
    packages::install_python(repository())?;

    // Tests start examples, which `--tests` does not build. `cargo build` would choose other features
    // for the dependencies, and so compile them again.
    let workspace = ["--locked", "--workspace", "--all-features"];
    run(cargo().args(["test", "--no-run", "--quiet"]).args(workspace))?;

    // Without `--tests`, `--ignored` would also try the examples in docs that are marked `ignore`.
    let test = ["--tests", "--no-fail-fast", "--", "--ignored"];
    run(cargo().arg("test").args(workspace).args(test).args(arguments))
}

fn bench(name: &str, arguments: &[&str]) -> io::Result<()> {
    packages::install(Purpose::Bench)?;
    if name == "sandbox" {
        return bench_sandbox(arguments);
    }
    if name == "codec" || name == "interpret" {
        packages::install_python(repository())?;
    }

    let programs: &[&str] = match name {
        "decode" | "interpret" => &["wireloom"],
        "dns" => &["wireloom-dns"],
        "inspect" => &["wireloom-mon"],
        "scale" => &["wireloom", "wireloom-dns", "wireloom-mon"],
        "ssh" => &["wireloom-ssh"],
        "sshd" => &["wireloom-sshd"],
        _ => &[],
    };
    for program in programs {
        let settings = if name == "dns" { &DNS_LINE_TABLES[..] } else { &[] };
        run(cargo().args(["build", "--release", "--package", program]).args(settings))?;
    }

    let bench = ["run", "--release", "--manifest-path", "bench/Cargo.toml", "--", name];
    run(cargo().args(bench).args(arguments))
}

/// It runs `wireloom-ext`, and built together the two share one Wasmtime.
fn bench_sandbox(arguments: &[&str]) -> io::Result<()> {
    let targets = ["--package", "wireloom-ext", "--bins", "--example", "sandbox-bench"];
    run(cargo().args(["build", "--release"]).args(targets))?;

    run(Command::new(target().join("release/examples/sandbox-bench")).args(arguments))
}

fn fuzz_c(seconds: i32) -> io::Result<()> {
    packages::install(Purpose::FuzzC)?;

    let test = ["test", "--package", "wireloom-vectors", "--test", "languages", "c::fuzz"];
    let mut cargo = cargo();
    cargo.args(test).args(["--", "--ignored", "--nocapture"]);
    run(cargo.env("WIRELOOM_FUZZ_SECONDS", seconds.to_string()))
}

fn fuzz(target: &str, seconds: i32) -> io::Result<()> {
    if target == "c" {
        return fuzz_c(seconds);
    }
    packages::install(Purpose::Fuzz)?;

    if output(nightly_cargo().arg("--version")).is_err() {
        run(Command::new("rustup").args(["toolchain", "install", "nightly", "--profile=minimal"]))?;
    }
    if output(nightly_cargo().args(["fuzz", "--version"])).is_err() {
        run(cargo().args(["install", "--locked", "cargo-fuzz"]))?;
    }

    // A hang is a finding too, and libFuzzer would wait twenty minutes before saying so.
    let limits = [&format!("-max_total_time={seconds}"), "-timeout=10"];

    // Our code is safe Rust, so a sanitizer would cost speed and find only what panics anyway.
    run(nightly_cargo().args(["fuzz", "run", "--sanitizer=none", target, "--"]).args(limits))
}

fn picture() -> io::Result<()> {
    run(cargo().args(["build", "--package", "wireloom"]))?;
    save("docs/decode.svg", &figures::decoder(&target().join("debug"))?)
}

fn save(file: &str, text: &str) -> io::Result<()> {
    fs::write(repository().join(file), text)
}

fn target() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn cargo() -> Command {
    in_root(Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into())))
}

fn nightly_cargo() -> Command {
    let mut command = in_root(Command::new("rustup"));
    command.args(["run", "nightly", "cargo"]).env_remove("CARGO");
    command
}

fn in_root(mut command: Command) -> Command {
    forget_package(&mut command);
    command.current_dir(repository());
    command
}
