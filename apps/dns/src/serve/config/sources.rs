//! Which files hold the zones.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use wireloom_cli::config::Parsed;
use wireloom_cli::printable;
use wireloom_dns_core::NameBuf;

use super::Arguments;
use super::file::File;
use super::values::{Grant, ZoneArgument};

const SUFFIX: &str = ".zone";

/// All that decides what loading a zone gives, but for the contents of its files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ZoneFile {
    pub(crate) path: PathBuf,
    pub(crate) origin: Option<NameBuf>,
}

/// A zone to serve.
pub(crate) struct Source {
    pub(crate) file: ZoneFile,
    /// Who may transfer it, besides those who may transfer all.
    pub(crate) grants: Vec<Grant>,
}

/// The zones of the file, whose paths count from `base`, and those of the command line.
pub(super) fn list(arguments: &Arguments, file: &File, base: &Path) -> Result<Vec<Source>, String> {
    let mut sources = Vec::new();
    let mut add = |path, origin, grants: &[Parsed<Grant>]| {
        let grants = grants.iter().cloned().map(Parsed::get).collect();
        sources.push(Source { file: ZoneFile { path, origin }, grants });
    };

    for zone in &file.zone {
        add(base.join(&zone.file), zone.origin.clone().map(Parsed::get), &zone.allow_transfer);
    }
    for folder in &file.zone_folder {
        let paths = files_in(&base.join(&folder.path), folder.suffix.as_deref().unwrap_or(SUFFIX))?;
        paths.into_iter().for_each(|path| add(path, None, &folder.allow_transfer));
    }
    for ZoneArgument { origin, path } in &arguments.zones {
        if origin.is_none() && path.is_dir() {
            files_in(path, SUFFIX)?.into_iter().for_each(|path| add(path, None, &[]));
        } else {
            add(path.clone(), origin.clone(), &[]);
        }
    }

    // An empty file is more likely half written than meant to withdraw every zone.
    if let Some(path) = &arguments.config
        && file.zone.len() + file.zone_folder.len() + arguments.zones.len() == 0
    {
        return Err(format!("{} has no [[zone]] and no [[zone-folder]]", printable(path)));
    }
    Ok(sources)
}

/// Hidden files are left out, since editors and `rsync` keep their unfinished work in them.
fn files_in(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>, String> {
    let list = || -> io::Result<_> {
        let mut paths = Vec::new();

        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name();

            if name.as_bytes().ends_with(suffix.as_bytes())
                && !name.as_bytes().starts_with(b".")
                && !entry.file_type()?.is_dir()
            {
                paths.push(entry.path());
            }
        }
        paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        Ok(paths)
    };
    list().map_err(|error| format!("cannot list {}: {error}", printable(folder)))
}
