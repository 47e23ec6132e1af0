//! The signals that a server obeys.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// What a signal asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// SIGHUP: read the configuration again.
    Reload,
    /// SIGTERM or SIGINT: finish.
    Stop,
}

/// The signals that have come and have not been obeyed yet.
#[derive(Debug)]
pub struct Signals(signal_hook::iterator::Signals);

impl Signals {
    /// From now on, these signals are kept until they are asked for. It starts no thread.
    pub fn catch() -> io::Result<Self> {
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]).map(Self)
    }

    /// Waits for one signal after another.
    pub fn forever(&mut self) -> impl Iterator<Item = Signal> {
        self.0.forever().map(|number| if number == SIGHUP { Signal::Reload } else { Signal::Stop })
    }
}
