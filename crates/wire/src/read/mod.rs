//! Reading: a cursor that knows its limits, the types that have no fixed size, and lists.

mod cut;
mod list;
mod reader;
mod run;
mod scalar;

pub use cut::Cut;
pub use list::{Extent, List, ReadElement};
pub use reader::{MAX_SIZE, Reader};
pub use run::{is_small, part};
