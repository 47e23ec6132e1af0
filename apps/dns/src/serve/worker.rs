//! The state of a thread that answers.

use std::sync::{Arc, Mutex, MutexGuard};

use wireloom_dns_core::{Authority, Responder};

/// A responder that one thread answers with, and that others visit to reload it or read its counters.
///
/// The thread holds the lock while it works through a batch, and never during a system call. So it
/// needs no waking to let go of old zones, and counts without atomics. No two workers share a lock,
/// nor a cache line.
#[repr(align(128))]
pub(super) struct Worker(Mutex<Responder>);

impl Worker {
    pub(super) fn new(authority: &Arc<Authority>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Responder::new(Arc::clone(authority)))))
    }

    #[inline]
    pub(super) fn responder(&self) -> MutexGuard<'_, Responder> {
        self.0.lock().expect("a responder does not panic")
    }
}
