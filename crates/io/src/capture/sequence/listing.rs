//! The files that some paths stand for.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::FileError;

/// Each file once, with its length unless it is a pipe.
pub(super) fn files(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    faults: &mut VecDeque<FileError>,
) -> Vec<(PathBuf, Option<u64>)> {
    let mut listing = Listing { files: Vec::new(), seen: HashSet::new(), faults };

    for path in paths {
        listing.add(path.as_ref(), true);
    }
    listing.files
}

struct Listing<'a> {
    files: Vec<(PathBuf, Option<u64>)>,
    /// Paths without links in them, so that no file is read twice and no loop is followed.
    seen: HashSet<PathBuf>,
    faults: &'a mut VecDeque<FileError>,
}

impl Listing<'_> {
    fn add(&mut self, path: &Path, named: bool) {
        if let Err(error) = self.try_add(path, named) {
            self.faults.push_back(FileError::new(path, error));
        }
    }

    fn try_add(&mut self, path: &Path, named: bool) -> io::Result<()> {
        let metadata = fs::metadata(path)?;
        if !self.seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.into())) {
            return Ok(());
        }

        if metadata.is_dir() {
            return self.add_folder(path, named);
        }
        // A pipe that merely lies in a folder may have no writer, and would stop the run.
        if !metadata.is_file() && !named {
            return Err(io::Error::other("not a regular file"));
        }

        self.files.push((path.into(), metadata.is_file().then_some(metadata.len())));
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, named: bool) -> io::Result<()> {
        let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        if paths.is_empty() && named {
            return Err(io::Error::other("the folder is empty"));
        }

        // This settles ties between first frames. `tcpdump -C` writes `x9` before `x10`.
        paths.sort_by(|a, b| (a.as_os_str().len(), a).cmp(&(b.as_os_str().len(), b)));
        paths.iter().for_each(|path| self.add(path, false));
        Ok(())
    }
}
