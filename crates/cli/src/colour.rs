//! Colour on a terminal.

use std::env;
use std::io::IsTerminal;

/// The value of `--color`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum When {
    /// On a terminal, unless NO_COLOR is set
    #[default]
    Auto,
    /// Even in a pipe, as for `less -R`
    Always,
    /// Not at all
    Never,
}

impl When {
    /// Whether to colour what goes to `stream`.
    pub fn colours(self, stream: &impl IsTerminal) -> bool {
        let is_refused = || {
            env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
                || env::var_os("TERM").is_some_and(|terminal| terminal == "dumb")
        };
        match self {
            Self::Auto => stream.is_terminal() && !is_refused(),
            Self::Always => true,
            Self::Never => false,
        }
    }
}

/// How text looks: the parameters of a terminal's SGR sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub(crate) &'static str);

impl Colour {
    /// The terminal's own.
    pub const PLAIN: Self = Self("0");
    /// For what matters least.
    pub const DIM: Self = Self("2");
    /// For headings.
    pub const BOLD: Self = Self("1");
    /// For faults.
    pub const ERROR: Self = Self("1;31");
    /// For the word "warning".
    pub const WARNING: Self = Self("1;33");

    /// One of a cycle in which neighbours differ. Red is kept for faults.
    #[inline]
    pub fn nth(index: usize) -> Self {
        const CYCLE: [&str; 5] = ["34", "32", "33", "35", "36"];
        Self(CYCLE[index % CYCLE.len()])
    }
}
