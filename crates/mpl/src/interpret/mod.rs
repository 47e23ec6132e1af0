//! Reads and builds packets straight from a layout, as the code generated from it would.
//!
//! It drives the same reader, writer and visitor as that code. It is internal to Wireloom's own
//! crates, and changes without notice.

mod convert;
mod datum;
mod evaluate;
mod fidelity;
mod hex;
mod program;
mod read;
mod sample;
mod write;

use std::sync::OnceLock;

use wireloom_wire::internal::{Reader, Recall};
use wireloom_wire::{Error, Field, Visitor};

pub use convert::quoted;
pub use datum::{Collector, Datum, Hop, Object};
pub use hex::{parse_hex, parse_hex_or_dump};
use program::Program;
pub use sample::{NearMiss, Random, Sample, Sampler};
pub use write::{BuildError, Derived, MAX_PACKET_BYTES, Request};

use crate::layout::{FieldId, Layout, PacketId, Shape};

/// The packets of a layout, each made ready when it is first used.
///
/// Errors and visitors point to descriptions of fields that live for ever, so those are never
/// freed. A program makes one interpreter, not one for each packet.
#[derive(Debug)]
pub struct Interpreter {
    layout: &'static Layout,
    programs: Vec<OnceLock<Program>>,
}

impl Interpreter {
    pub fn new(layout: Layout) -> Self {
        let programs = layout.packets.iter().map(|_| OnceLock::new()).collect();
        Self { layout: Box::leak(Box::new(layout)), programs }
    }

    pub fn layout(&self) -> &'static Layout {
        self.layout
    }

    /// The description by which errors and visitors know a field.
    pub fn field(&self, packet: PacketId, field: FieldId) -> &'static Field {
        self.program(packet).field(field)
    }

    /// What to look up in a conversation before reading the packet.
    pub fn recalls(&self, packet: PacketId) -> &'static [Recall] {
        self.program(packet).recalls
    }

    /// The number that `datum` stands for in an integer field, if it suits that.
    pub fn integer(&self, packet: PacketId, field: FieldId, datum: &Datum) -> Option<i128> {
        convert::number(self.layout, &self.layout[packet][field], datum).ok()
    }

    /// The name of an `extern type` in the packet, which only generated Rust can read or write.
    pub fn extern_type(&self, packet: PacketId) -> Option<&'static str> {
        let packets = self.layout.with_nested([packet]);
        let mut fields = packets.into_iter().flat_map(|id| &self.layout[id].fields);

        fields.find_map(|field| match &field.shape {
            Shape::Extern(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Checks a whole packet, and shows it to `visitor`. A missing argument is zero.
    #[inline]
    pub fn walk<V: Visitor + ?Sized>(
        &self,
        packet: PacketId,
        input: &mut Reader<'_>,
        arguments: &[i64],
        visitor: &mut V,
    ) -> Result<(), Error> {
        read::walk(self, packet, input, arguments, visitor)
    }

    #[inline]
    fn program(&self, id: PacketId) -> &Program {
        self.programs[id.0].get_or_init(|| Program::new(self.layout, id))
    }
}
