//! The runtime of code generated from MPL specs.
//!
//! Generated views, builders and editors speak in this crate's types: an [`Error`] that names a
//! [`Field`], a [`List`] of elements, a [`Visitor`] of values, a [`Payload`] to [`Emit`].
//!
//! ```
//! use wireloom_wire::Name;
//! use wireloom_wire::checksum::Algorithm;
//!
//! assert_eq!(Algorithm::Xor8.compute(&[0b01, 0b11]), 0b10);
//! assert_eq!(Name::from_text("example.org")?.wire_len(), 13);
//! # Ok::<(), wireloom_wire::NameError>(())
//! ```
//!
//! Nothing here allocates or needs `std`, except behind these features:
//!
//! | Feature | Adds |
//! |---|---|
//! | `alloc` | `Emit::to_vec` |
//! | `serde` | `Serialize` for every view |
//! | `tokio` | `codec::Codec`, which frames a byte stream |

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "tokio")]
extern crate std;

pub mod checksum;
#[cfg(feature = "tokio")]
pub mod codec;
pub mod framing;
pub mod name;

mod cover;
mod edit;
mod error;
#[doc(hidden)]
mod exact;
mod field;
mod link;
mod mac;
mod mpint;
mod packet;
mod read;
mod recall;
mod serialize;
mod value;
mod variant;
mod visitor;
mod write;

pub use cover::{Pseudo, Verdict};
pub use edit::{Assign, Place};
pub use error::{Cause, Error, TextStart};
pub use field::{Field, Kind};
pub use mac::{MacAddress, ParseMacError};
pub use mpint::Mpint;
pub use name::{Name, NameError};
pub use packet::{Extern, Framed, Packet};
pub use read::{Cut, List};
pub use value::Value;
pub use visitor::{Group, Visitor};
pub use write::{Appender, Bound, Data, Emit, InPlace, Keyed, Mark, Payload};

/// What generated code and Wireloom's own crates call. It is internal, and changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::cover::{Checksum, Cover, Head, verdict, verify};
    pub use crate::edit::{Editor, Patch};
    pub use crate::exact::*;
    pub use crate::field::{Order, Rule};
    pub use crate::link::{Binding, Direction, Link, MAX_LINK_ARGUMENTS, address_sum, table};
    pub use crate::packet::{Skip, debug, validate};
    pub use crate::read::{Element, Extent, MAX_SIZE, Reader, part};
    pub use crate::recall::{Recall, Whose};
    #[cfg(feature = "serde")]
    pub use crate::serialize::{serde, serialize};
    pub use crate::variant::tag;
    pub use crate::write::{Build, BuildKey, Guess, Items, Listed, Listing, WithArguments, Writer};
}
