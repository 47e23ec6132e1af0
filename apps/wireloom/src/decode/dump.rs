//! `-x`: the bytes of a frame, in the colours of their layers.

use std::ops::Range;

use wireloom_cli::{Colour, Text};
use wireloom_frame::{Layer, Status};
use wireloom_wire::internal::Link;
use wireloom_wire::{Field, Value, Visitor};

use super::scene::Scene;
use super::tree;

const ROW: usize = 16;

pub(super) fn print(out: &mut Text, scene: Scene<'_>) {
    scene.each_part(|part| {
        part.piece.inspect(|piece| tree::piece_heading(out, piece));
        rows(out, part.bytes, part.layers);
    });
}

fn rows(out: &mut Text, bytes: &[u8], layers: &[Layer<'_>]) {
    let colours = colours(bytes.len(), layers);
    let mut starts = layers.iter().enumerate().peekable();

    for (row, (bytes, colours)) in bytes.chunks(ROW).zip(colours.chunks(ROW)).enumerate() {
        out.painted(Colour::DIM, |out| out.display(format_args!("  {:04x} ", row * ROW)));
        cells(out, bytes, colours, |out, byte| {
            out.byte(b' ');
            out.hex(&[byte]);
        });

        out.spaces(3 * (ROW - bytes.len()) + 2);
        cells(out, bytes, colours, |out, byte| {
            out.byte(if byte == b' ' || byte.is_ascii_graphic() { byte } else { b'.' });
        });

        // The margin names the layers that start in the row.
        let mut gap = ROW - bytes.len() + 2;
        while let Some((index, layer)) = starts.next_if(|(_, layer)| layer.offset() / ROW <= row) {
            out.spaces(std::mem::replace(&mut gap, 1));
            out.painted(Colour::nth(index), |out| out.push(layer.name()));
        }
        out.byte(b'\n');
    }
}

fn cells(out: &mut Text, bytes: &[u8], colours: &[Colour], write: impl Fn(&mut Text, u8)) {
    let mut bytes = bytes.iter();

    for alike in colours.chunk_by(|a, b| a == b) {
        out.painted(alike[0], |out| {
            bytes.by_ref().take(alike.len()).for_each(|byte| write(out, *byte));
        });
    }
}

/// The colour of each byte. A payload that nothing decodes is plain, and a trailer is dim.
fn colours(len: usize, layers: &[Layer<'_>]) -> Vec<Colour> {
    let mut colours = vec![Colour::PLAIN; len];

    for (index, layer) in layers.iter().enumerate() {
        let (own, after) = colours[layer.offset()..].split_at_mut(layer.bytes().len());
        own.fill(Colour::nth(index));
        after[..layer.trailer().len()].fill(Colour::DIM);
        layer.visit(&mut Payloads(own));

        if let Status::Malformed(error) = layer.status()
            && let Some(faulty) = colours.get_mut(error.offset())
        {
            *faulty = Colour::ERROR;
        }
    }
    colours
}

/// Takes the colour from a layer's payloads.
struct Payloads<'a>(&'a mut [Colour]);

impl Visitor for Payloads<'_> {
    fn field(&mut self, _: &'static Field, _: Value<'_>, _: Range<usize>) {}

    fn link(&mut self, link: &Link) {
        self.0[link.start..][..link.len].fill(Colour::PLAIN);
    }
}
