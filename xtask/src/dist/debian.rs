//! The Debian package.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use xtask::process::output;
use xtask::program::repository;

use super::{PROGRAMS, VERSION, write};

const DESCRIPTION: &str = "\
memory-safe network programs, built from descriptions of wire formats
 A compiler for the Meta Packet Language with a packet decoder, a flow monitor
 with an IDS, a firewall and a NAT, pipes and tunnels, a sandbox for packet
 extensions, a name server, and an SSH client and server.";

/// Packs `tree`, which holds `usr`, into the folder `into`.
pub(super) fn pack(tree: &Path, into: &Path) -> io::Result<PathBuf> {
    let architecture = output(Command::new("dpkg").arg("--print-architecture"))?;
    let size = output(Command::new("du").args(["-sk", "usr"]).current_dir(tree))?;

    let control = [
        ("Package", "wireloom"),
        ("Version", VERSION),
        ("Architecture", architecture.trim()),
        ("Maintainer", "The Wireloom project"),
        ("Installed-Size", size.split('\t').next().unwrap_or_default()),
        ("Depends", &libraries(tree)?),
        ("Recommends", "libpam0g"),
        ("Suggests", "clang, lld"),
        ("Section", "net"),
        ("Priority", "optional"),
        ("Description", DESCRIPTION),
    ];
    let control = String::from_iter(control.map(|(key, value)| format!("{key}: {value}\n")));
    write(&tree.join("DEBIAN/control"), control)?;
    for script in ["postinst", "prerm"] {
        fs::copy(repository().join("dist").join(script), tree.join("DEBIAN").join(script))?;
    }
    output(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(tree))?;

    let package = into.join(format!("wireloom_{VERSION}_{}.deb", architecture.trim()));
    let build = ["--root-owner-group", "-Zgzip", "-z6", "--build"];
    output(Command::new("dpkg-deb").args(build).arg(tree).arg(&package))?;
    Ok(package)
}

/// The packages of the shared libraries that the programs need, with their least versions.
fn libraries(tree: &Path) -> io::Result<String> {
    // It runs only in a source package, but reads nothing from that.
    let source = tempfile::tempdir()?;
    write(&source.path().join("debian/control"), "")?;

    let programs = PROGRAMS.map(|program| tree.join("usr/bin").join(program));
    let line =
        output(Command::new("dpkg-shlibdeps").arg("-O").args(programs).current_dir(&source))?;
    Ok(line.trim().trim_start_matches("shlibs:Depends=").into())
}
