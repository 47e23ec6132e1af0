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
//! The traits [`Packet`], [`Framed`], [`Payload`], [`Emit`], [`Bound`], [`Assign`], [`ReadElement`]
//! and [`BuildElement`] are for bounds. Only generated code implements them, since their hidden
//! items may change in any release. [`Visitor`] and [`Extern`] are yours to implement.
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

mod cover;
mod edit;
mod error;
#[doc(hidden)]
mod exact;
mod field;
mod link;
mod mac;
mod mpint;
mod name;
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
pub use name::{Label, Labels, Name, NameError};
pub use packet::{Extern, Framed, Packet};
pub use read::{Cut, List, ReadElement};
pub use value::Value;
pub use visitor::{Group, Visitor};
pub use write::{
    Appender, Bound, BuildElement, Data, Emit, InPlace, Keyed, Mark, Payload, WithArguments,
};

/// What generated code and Wireloom's own crates call. It is internal, and changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::cover::{Checksum, Cover, Head, verdict, verify};
    pub use crate::edit::{Editor, Patch};
    pub use crate::exact::{
        add, attempt, bit_and, bit_or, bit_xor, distance, divide, multiply, narrow, remainder,
        shift_left, shift_right, size, subtract,
    };
    pub use crate::field::{Order, Rule};
    pub use crate::link::{Binding, Direction, Link, MAX_LINK_ARGUMENTS, address_sum, table};
    pub use crate::packet::{Skip, debug, validate};
    pub use crate::read::{Extent, MAX_SIZE, Reader, is_small, part};
    pub use crate::recall::{Recall, Whose};
    #[cfg(feature = "serde")]
    pub use crate::serialize::{serde, serialize};
    pub use crate::variant::tag;
    pub use crate::write::{Build, BuildKey, Guess, Items, Listing, Writer};
}

/// Opens each generated file. The number goes up whenever code that was generated earlier could
/// no longer use [`internal`], so that such a file gets this message and not a wrong meaning.
#[doc(hidden)]
#[macro_export]
macro_rules! generated_for {
    (1) => {};
    ($other:literal) => {
        ::core::compile_error!(
            "this code was generated for another version of wireloom-wire; generate it again"
        );
    };
}
