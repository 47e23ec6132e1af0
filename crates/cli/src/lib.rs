//! What Wireloom's programs share: fast output, colour, escaping and exit statuses.
//!
//! It is internal to those programs, and changes without notice.

#![forbid(unsafe_code)]

mod colour;
mod completions;
mod escape;
mod exit;
mod number;
mod text;

pub use colour::{Colour, When};
pub use completions::Completions;
pub use escape::printable;
pub use exit::{Failure, counted, finish, log, note, print};
pub use text::{Text, Word};
