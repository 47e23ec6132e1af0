//! A thread for each worker, each on a core of its own.

use std::{panic, thread};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// How many cores this thread may run on, as `taskset` or a cpuset has it.
pub fn cores() -> usize {
    allowed_cores().len().max(1)
}

/// Runs `work` on each of `workers` at once, and returns the results in the same order.
///
/// Each thread is pinned to the next of the cores that the caller may run on. All are waited for,
/// so a worker that fails should tell the others to stop.
pub fn run_pinned<W: Send, T: Send>(
    workers: impl IntoIterator<Item = W>,
    work: impl Fn(W) -> T + Sync,
) -> Vec<T> {
    let (mut cores, work) = (allowed_cores().into_iter().cycle(), &work);

    thread::scope(|scope| {
        let start = |worker| {
            let core = cores.next();
            scope.spawn(move || {
                core.into_iter().for_each(pin);
                work(worker)
            })
        };
        let threads: Vec<_> = workers.into_iter().map(start).collect();

        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)))
            .collect()
    })
}

fn allowed_cores() -> Vec<usize> {
    let Ok(mask) = sched_getaffinity(None) else { return Vec::new() };

    (0..CpuSet::MAX_CPU).filter(|&core| mask.is_set(core)).collect()
}

fn pin(core: usize) {
    let mut mask = CpuSet::new();
    mask.set(core);

    // It fails if the core has just been taken from us, and the worker is then no less correct.
    let _ = sched_setaffinity(None, &mask);
}
