//! Telling that files are as they were, without reading them.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The state of the files of a zone.
pub(super) struct Stamps(Vec<(PathBuf, Option<Stamp>)>);

impl Stamps {
    /// Take them before the files are read, so that a change during the read shows next time.
    pub(super) fn take<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let now = SystemTime::now();
        Self(paths.map(|path| (path.to_owned(), Stamp::take(path, now))).collect())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| &**path)
    }

    /// Keeps those of the files that were read. One that had no stamp beforehand counts as changed.
    pub(super) fn narrow_to(self, read: Vec<PathBuf>) -> Self {
        let stamps: HashMap<_, _> = self.0.into_iter().collect();
        let stamped = |path| {
            let stamp = stamps.get(&path).copied().flatten();
            (path, stamp)
        };
        Self(read.into_iter().map(stamped).collect())
    }

    /// Whether the files have surely not changed since `earlier`.
    pub(super) fn prove_same_as(&self, earlier: &Self) -> bool {
        self.0 == earlier.0 && self.0.iter().all(|(_, stamp)| stamp.is_some())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    modified: (i64, i64),
    /// Unlike the time of modification, this one cannot be set back.
    changed: (i64, i64),
}

impl Stamp {
    /// There is none for a file so fresh that another write could leave its times as they are.
    fn take(path: &Path, now: SystemTime) -> Option<Self> {
        let file = match fs::metadata(path) {
            // That a file is absent can matter: an `$INCLUDE` is looked for in two places.
            Err(error) if error.kind() == ErrorKind::NotFound => return Some(Self::default()),
            file => file.ok().filter(fs::Metadata::is_file)?,
        };

        // File systems count in ticks of the kernel, or else in one or two seconds.
        let grain = Duration::from_millis(if file.ctime_nsec() == 0 { 2050 } else { 50 });
        let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        let is_settled = changed + grain < now.duration_since(SystemTime::UNIX_EPOCH).ok()?;

        is_settled.then(|| Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}
