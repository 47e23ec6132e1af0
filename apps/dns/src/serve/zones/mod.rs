//! Loading many zones, and loading them again.

mod report;
mod stamp;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

use wireloom_cli::printable;
use wireloom_dns_core::{NameBuf, Zone};

use super::config::{self, Source, ZoneFile};
use crate::load::{self, Loaded, Message};
pub(super) use report::Report;
use stamp::Stamps;

/// The zones of a configuration, in the order of its sources.
#[derive(Default)]
pub(super) struct Zones(Vec<Entry>);

pub(super) struct Entry {
    pub(super) file: ZoneFile,
    /// What is served, which for a broken file is what was served before, if anything was.
    pub(super) zone: Option<Arc<Zone>>,
    pub(super) state: State,
    /// The warnings and errors of the latest load.
    messages: Vec<Message>,
    stamps: Stamps,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Unchanged,
    Read,
    Broken,
}

impl Zones {
    /// Loads `sources` on all cores, taking from `self` what has not changed or is now broken.
    pub(super) fn load(&self, sources: &[Source]) -> Self {
        let earlier: HashMap<_, _> = self.iter().map(|entry| (&entry.file, entry)).collect();
        let mut entries = in_parallel(sources, |source| {
            Entry::load(&source.file, earlier.get(&source.file).copied())
        });

        // A zone whose file is both renamed and broken is still known by its origin.
        let mut by_origin = None;
        for entry in entries.iter_mut().filter(|entry| entry.zone.is_none()) {
            let zones = by_origin.get_or_insert_with(|| {
                self.served().map(|zone| (origin(zone), zone)).collect::<HashMap<_, _>>()
            });
            entry.zone = entry.file.origin.as_ref().and_then(|it| zones.get(it).copied().cloned());
        }
        Self(entries)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter()
    }

    pub(super) fn served(&self) -> impl Iterator<Item = &Arc<Zone>> {
        self.iter().filter_map(|entry| entry.zone.as_ref())
    }

    pub(super) fn count(&self, state: State) -> usize {
        self.iter().filter(|entry| entry.state == state).count()
    }

    pub(super) fn records(&self) -> usize {
        self.served().map(|zone| zone.len()).sum()
    }

    /// Refuses two files with one origin, since only the operator knows which is meant.
    pub(super) fn check_origins(&self) -> Result<(), String> {
        let mut paths = HashMap::with_capacity(self.0.len());

        for Entry { file, zone, .. } in self.iter() {
            if let Some(zone) = zone
                && let Some(first) = paths.insert(origin(zone), &file.path)
            {
                let (first, second) = (printable(first), printable(&file.path));
                return Err(format!("both {first} and {second} hold the zone {}", origin(zone)));
            }
        }
        Ok(())
    }
}

impl Entry {
    fn load(file: &ZoneFile, earlier: Option<&Self>) -> Self {
        let stamps = match earlier {
            Some(earlier) => Stamps::take(earlier.stamps.paths()),
            None => Stamps::take(iter::once(&*file.path)),
        };
        let (file, kept) = (file.clone(), earlier.and_then(|earlier| earlier.zone.clone()));

        if earlier.is_some_and(|it| it.state != State::Broken && stamps.prove_same_as(&it.stamps)) {
            return Self {
                file,
                zone: kept,
                state: State::Unchanged,
                messages: Vec::new(),
                stamps,
            };
        }

        let Loaded { zone, diagnostics: messages, files } =
            load::load(&file.path, file.origin.as_ref());
        let (zone, state) = match zone {
            Some(zone) => (Some(Arc::new(zone)), State::Read),
            None => (kept, State::Broken),
        };
        Self { file, zone, state, messages, stamps: stamps.narrow_to(files) }
    }
}

pub(super) fn origin(zone: &Zone) -> NameBuf {
    zone.origin().into()
}

/// Maps `items` in order. Each thread takes the next item when it is free, since sizes vary widely.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let work_through = || -> Vec<_> {
        let indexes = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, work(items.get(index)?)))).collect()
    };

    let mut results = thread::scope(|scope| {
        // This thread works too, so it does not matter if no other can be started.
        let others: Vec<_> = (1..config::cores().min(items.len()))
            .flat_map(|_| thread::Builder::new().spawn_scoped(scope, work_through))
            .collect();

        let mut results = work_through();
        for other in others {
            results.extend(other.join().expect("loading does not panic"));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
