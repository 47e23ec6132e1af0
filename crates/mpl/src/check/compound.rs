//! Nested packets and arrays.

use super::Lowering;
use super::attribute::Attributes;
use super::block::Block;
use super::expression::Site;
use crate::diagnostic::Code;
use crate::layout::{Expr, FieldId, PacketId, Part, Position, Shape, Spot};
use crate::syntax::tree::{self, Word};

impl<'a> Lowering<'a, '_> {
    /// Adds a field that may have a `size(e)`, and returns it with a block for its inside.
    pub(super) fn open(
        &mut self,
        field: &tree::Field,
        attributes: &Attributes<'_>,
        block: &mut Block,
    ) -> (FieldId, Block) {
        self.expect_boundary(block);
        let size =
            self.argument(attributes, "size").and_then(|size| self.size(size, &block.site()));
        let id = self.add(&field.name.text, field.name.span, Shape::Label, block);

        let mut inside = block.inner(id);
        if size.is_some() {
            inside.region = id;
        }
        self.packet[id].size = size;
        (id, inside)
    }

    pub(super) fn nested(
        &mut self,
        field: &tree::Field,
        name: &Word,
        arguments: &[tree::Expr],
        attributes: &Attributes<'_>,
        block: &mut Block,
    ) -> Option<FieldId> {
        let packet = self.packet_named(name)?;
        if self.checker.names[packet.0].is_none() {
            self.tainted = true;
            return None;
        }
        let (id, inside) = self.open(field, attributes, block);
        let arguments = self.packet_arguments(name, packet, arguments, &inside.site());
        let traits = self.checker.layout[packet].traits;

        self.packet[id].shape =
            Shape::Nested { packet, arguments: arguments.unwrap_or_default(), members: Vec::new() };
        self.end_variable(id, traits.min_size, traits.greedy, block);
        Some(id)
    }

    pub(super) fn packet_named(&mut self, name: &Word) -> Option<PacketId> {
        let super::Checker { globals, diagnostics, findings, .. } = &mut *self.checker;
        globals.packets.resolve(
            name,
            self.packet.builtin,
            Code::UnknownPacket,
            diagnostics,
            findings,
        )
    }

    /// Arguments of the types that the parameters of `packet` have.
    pub(super) fn packet_arguments(
        &mut self,
        name: &Word,
        packet: PacketId,
        arguments: &[tree::Expr],
        site: &Site,
    ) -> Option<Vec<Expr>> {
        let parameters = &self.checker.globals.trees[packet.0].parameters;
        if parameters.len() != arguments.len() {
            self.wrong_count(name, parameters.len(), arguments.len());
            return None;
        }

        let lower =
            |(parameter, argument): (&tree::Parameter, &tree::Expr)| match &*parameter.ty.text {
                "bool" => self.condition(argument, site),
                _ => self
                    .integer(argument, site)
                    .filter(|it| self.fit_for_int(it, argument.span).is_some()),
            };
        let lowered: Vec<_> = parameters.iter().zip(arguments).map(lower).collect();
        lowered.into_iter().collect()
    }

    pub(super) fn array(
        &mut self,
        field: &tree::Field,
        count: Option<&tree::Expr>,
        body: &'a [tree::Statement],
        attributes: &Attributes<'_>,
        block: &mut Block,
    ) -> FieldId {
        let (id, mut element) = self.open(field, attributes, block);
        self.refuse_endless(field, count.is_some(), attributes);
        let count = count.and_then(|count| self.size(count, &element.site()));

        self.packet[id].shape = Shape::Array { count: None, until: None };
        element.position = Position::at(id.var(Part::Start));
        let (site, region) = (element.guard_site(), element.region);
        let outcome = self.statements(element, body);

        let site = Site { spot: Some(Spot { at: outcome.end, region }), ..site };
        let until =
            self.argument(attributes, "until").and_then(|until| self.condition(until, &site));
        if outcome.min_size == 0 {
            let message = "the elements of this list can be empty";
            let error = self.error(Code::EmptyElement, field.name.span, message);
            error.label("reading it might never advance");
            error.hint("every element must take at least one byte; `min(1)` on its size will do");
        }

        let fewest = match (&count, &until, &self.packet[id].size) {
            (Some(count), ..) => {
                count.valid_values(&self.packet).min.clamp(0, u64::MAX.into()) as u64
            }
            (_, Some(_), None) => 1,
            _ => 0,
        };
        self.packet[id].shape = Shape::Array { count, until };
        self.end_variable(id, outcome.min_size.saturating_mul(fewest), false, block);
        id
    }

    fn refuse_endless(
        &mut self,
        field: &tree::Field,
        has_count: bool,
        attributes: &Attributes<'_>,
    ) {
        match (has_count, attributes.get("until")) {
            (true, Some(until)) => {
                let message = "an array with a count cannot have `until`";
                self.error(Code::ArrayEnd, until.span, message).hint("bound it with `size(e)`");
            }
            (false, None) if !attributes.has("size") => {
                let error = self.error(Code::ArrayEnd, field.name.span, "nothing ends this array");
                error.hint("give it a count, `until(e)` or `size(e)`, such as `size(remaining())`");
            }
            _ => {}
        }
    }
}
