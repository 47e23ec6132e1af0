//! Why a filter is refused.

use std::fmt;

/// Why a filter was refused. It shows the column, the word at fault and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterError {
    position: Position,
    message: String,
}

/// Counted from 1, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) line: u32,
    pub(super) column: u32,
}

impl Position {
    pub(super) const START: Self = Self { line: 1, column: 1 };

    pub(super) fn error(self, message: impl Into<String>) -> FilterError {
        FilterError { position: self, message: message.into() }
    }
}

impl fmt::Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.position;
        if line > 1 {
            write!(f, "line {line}, ")?;
        }
        write!(f, "column {column}: {}", self.message)
    }
}

impl std::error::Error for FilterError {}

/// A word of the filter as messages show it: in backticks, escaped, and cut if it is long.
pub(super) fn quoted(word: &str) -> String {
    const MAX_CHARACTERS: usize = 48;

    let shown = word.chars().take(MAX_CHARACTERS).map(|character| match character {
        ' '..='~' => character.to_string(),
        _ => character.escape_debug().to_string(),
    });
    let more = if word.chars().nth(MAX_CHARACTERS).is_some() { "…" } else { "" };
    format!("`{}{more}`", shown.collect::<String>())
}
