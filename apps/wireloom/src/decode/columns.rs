//! `--fields`: chosen values of a frame on one line.

use std::ops::Range;

use wireloom_cli::Text;
use wireloom_frame::Status;
use wireloom_wire::{Field, Group, Value, Visitor};

use super::path::{FrameField, Target};
use super::scene::Scene;
use super::value;

#[derive(Default)]
pub(super) struct Columns {
    columns: Vec<Column>,
    /// By the number of a field: who wants it. A layer has all that is wanted inside it.
    wanted: Vec<Vec<Want>>,
    /// The layer being visited, then its open arrays and nested packets.
    groups: Vec<u32>,
    /// By the number of a field: the first from there on that is wanted.
    next_wanted: Vec<u32>,
    /// Nothing in the sized regions of this layer is wanted, and they have no fault to stop at.
    skips_regions: bool,
}

#[derive(Default)]
struct Column {
    of_frame: Option<FrameField>,
    /// Each followed by a comma.
    values: Text,
}

#[derive(Clone)]
struct Want {
    column: usize,
    groups: Vec<u32>,
    is_confined: bool,
}

impl Columns {
    pub(super) fn new(targets: &[Target]) -> Self {
        let mut this = Self::default();

        for (column, target) in targets.iter().enumerate() {
            this.columns.push(Column::default());
            match target {
                Target::Frame(field) => this.columns[column].of_frame = Some(*field),
                Target::Fields(routes) => routes.iter().for_each(|route| {
                    let want = Want {
                        column,
                        groups: route.groups.clone(),
                        is_confined: route.is_confined,
                    };
                    this.want(route.groups[0], want.clone());
                    this.want(route.field, want);
                }),
            }
        }

        for (number, wants) in this.wanted.iter().enumerate() {
            if !wants.is_empty() {
                this.next_wanted.resize(number + 1, number as u32);
            }
        }
        this
    }

    fn want(&mut self, number: u32, want: Want) {
        self.wanted.resize(self.wanted.len().max(number as usize + 1), Vec::new());
        self.wanted[number as usize].push(want);
    }

    #[inline]
    fn wants(&self, field: &Field) -> &[Want] {
        self.wanted.get(field.id() as usize).map_or(&[], Vec::as_slice)
    }

    pub(super) fn print(&mut self, out: &mut Text, number: u64, scene: Scene<'_>) {
        scene.each_layer(|layer| {
            if let wants @ [_, ..] = self.wants(layer.packet()) {
                self.skips_regions = !wants.iter().any(|want| want.is_confined)
                    && layer.status() == Status::Complete;
                self.groups.clear();
                self.groups.push(layer.packet().id());
                layer.visit(self);
            }
        });

        for Column { of_frame, values } in &mut self.columns {
            match (of_frame, values.as_bytes()) {
                (Some(field), _) => field.write(out, number, &scene.frame),
                (None, [values @ .., _comma]) => out.push(values),
                (None, []) => {}
            }
            values.truncate(0);
            out.byte(b'\t');
        }
        out.truncate(out.len() - 1);
        out.byte(b'\n');
    }
}

impl Visitor for Columns {
    fn field(&mut self, field: &'static Field, value: Value<'_>, _: Range<usize>) {
        let Some(wants) = self.wanted.get(field.id() as usize) else { return };

        for want in wants {
            if want.groups.iter().eq(&self.groups) {
                let values = &mut self.columns[want.column].values;
                match value {
                    Value::Name(name) => value::name_in_column(values, name),
                    _ => value::plain(values, field, value, b','),
                }
                values.byte(b',');
            }
        }
    }

    fn run(&mut self, fields: &[&'static Field], bytes: &[u8], offset: usize, little: bool) {
        let (Some(first), Some(last)) = (fields.first(), fields.last()) else { return };
        let mut number = first.id();

        while let Some(&wanted) =
            self.next_wanted.get(number as usize).filter(|it| **it <= last.id())
        {
            // Numbers follow each other in a run, unless a label takes one.
            let mut earlier = fields.iter().take((wanted - first.id()) as usize + 1);
            if let Some(field) = earlier.rfind(|field| field.id() == wanted)
                && let Some(value) = field.load(bytes, little)
            {
                self.field(field, value, field.bits_from(offset));
            }
            number = wanted + 1;
        }
    }

    fn skips(&self, _: Range<usize>) -> bool {
        self.skips_regions
    }

    fn enter(&mut self, group: Group, field: &'static Field, _: usize) {
        if matches!(group, Group::Array | Group::Packet) {
            self.groups.push(field.id());
        }
    }

    fn leave(&mut self, group: Group, _: &'static Field, _: usize) {
        if matches!(group, Group::Array | Group::Packet) {
            self.groups.pop();
        }
    }
}
