//! A release: one tree of programs, man pages, completions and units, packed in two ways.

mod debian;
mod manual;
mod notices;

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use xtask::checkout::{self, PROGRAMS};
use xtask::help;
use xtask::process::{output, run};
use xtask::program::repository;

use crate::cargo;
use crate::packages::{self, Purpose};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COPYRIGHT: &str = "\
Wireloom is licensed under the MIT licence or the Apache License 2.0, as you prefer. Their texts are
beside this file, in LICENSE-MIT and LICENSE-APACHE. THIRD-PARTY has the notices of the libraries
that are linked into the programs.
";

/// Builds the programs, and packs them into `target/dist`.
pub(crate) fn build() -> io::Result<()> {
    let target = repository().join("target");
    let mut build = cargo();
    build.args(["build", "--release", "--locked", "--all-features", "--target-dir"]).arg(&target);

    run(build.args(PROGRAMS.map(|program| format!("--package={program}"))))?;
    pack(&target.join("release"), &target.join("dist"))
}

/// Packs the programs that are in the folder `built` into the folder `into`.
pub(crate) fn pack(built: &Path, into: &Path) -> io::Result<()> {
    packages::install(Purpose::Dist)?;
    fs::create_dir_all(into)?;

    let tree = tempfile::tempdir()?;
    let prefix = tree.path().join("usr");
    for program in PROGRAMS {
        add_program(&built.join(program), program, &prefix)?;
    }
    add_documents(&prefix.join("share/doc/wireloom"))?;
    add_units(&prefix.join("lib"))?;
    output(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&prefix))?;

    println!("{}", tarball(&prefix, into)?.display());
    println!("{}", debian::pack(tree.path(), into)?.display());
    Ok(())
}

fn add_program(built: &Path, name: &str, prefix: &Path) -> io::Result<()> {
    fs::create_dir_all(prefix.join("bin"))?;
    output(Command::new("strip").arg(built).arg("-o").arg(prefix.join("bin").join(name)))?;

    for page in help::pages(built)? {
        let file = prefix.join(format!("share/man/man1/{}.1", manual::name(&page)));
        write(&file, manual::roff(&page))?;
        output(Command::new("gzip").arg("-9n").arg(file))?;
    }

    // To the SSH client, a bare word is a host.
    let ask = if name == "wireloom-ssh" { "--completions" } else { "completions" };
    for (shell, file) in [
        ("bash", format!("bash-completion/completions/{name}")),
        ("fish", format!("fish/vendor_completions.d/{name}.fish")),
        ("zsh", format!("zsh/vendor-completions/_{name}")),
    ] {
        write(&prefix.join("share").join(file), output(Command::new(built).args([ask, shell]))?)?;
    }
    Ok(())
}

/// They keep their places, so that the links between them hold.
fn add_documents(folder: &Path) -> io::Result<()> {
    let wanted = ["README.md", "ARCHITECTURE.md", "LICENSE-*", "docs", "examples"];

    for file in checkout::files(&wanted)? {
        write(&folder.join(&file), fs::read(repository().join(file))?)?;
    }
    write(&folder.join("copyright"), COPYRIGHT)?;
    write(&folder.join("THIRD-PARTY"), notices::text()?)
}

fn add_units(lib: &Path) -> io::Result<()> {
    for unit in entries(&repository().join("dist/systemd"))? {
        let name = unit.file_name().unwrap_or_default();
        write(&lib.join("systemd/system").join(name), fs::read(&unit)?)?;
    }
    write(&lib.join("sysusers.d/wireloom.conf"), fs::read(repository().join("dist/users.conf"))?)
}

fn tarball(prefix: &Path, into: &Path) -> io::Result<PathBuf> {
    let name = format!("wireloom-{VERSION}-{ARCH}-{OS}");
    let file = into.join(format!("{name}.tar.gz"));

    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner"]);
    tar.arg(format!("--transform=s|^\\.|{name}|")).arg("--file").arg(&file);
    output(tar.arg("--directory").arg(prefix).arg("."))?;
    Ok(file)
}

fn write(file: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, contents)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;

    paths.sort();
    Ok(paths)
}
