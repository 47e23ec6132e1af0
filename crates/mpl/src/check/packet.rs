//! A packet as a whole: its parameters and attributes, and what follows from its fields.

use super::block::Block;
use super::{Checker, Lowering, Names, keys};
use crate::diagnostic::Code;
use crate::layout::{Expr, Field, FieldId, Node, PacketId, ROOT, Shape, Span, Traits, Type};
use crate::limits;
use crate::syntax::tree::{self, Parameter};

impl Checker<'_> {
    pub(super) fn packet(&mut self, id: PacketId) {
        let tree = self.globals.trees[id.0];
        self.lower(id, Names::default(), |lowering| lowering.whole(tree));
    }
}

impl<'a> Lowering<'a, '_> {
    fn whole(&mut self, tree: &'a tree::Packet) {
        self.packet.fields.reserve(1 + tree.parameters.len() + tree::count_fields(&tree.body));
        self.packet.fields.push(Field::new(ROOT, "", tree.name.span, Shape::Root));
        self.packet[ROOT].doc.clone_from(&tree.doc);

        let mut block = Block::root();
        if let Some(Parameter { name, .. }) = tree.parameters.get(limits::PARAMETERS) {
            let message = format!("a packet may have at most {} parameters", limits::PARAMETERS);
            self.error(Code::Limit, name.span, message);
            return;
        }
        tree.parameters.iter().for_each(|parameter| self.parameter(parameter, &block));
        tree.attributes.iter().for_each(|attribute| self.packet_attribute(attribute, &mut block));

        let outcome = self.statements(block, &tree.body);
        if self.packet.fields.len() > limits::FIELDS {
            let message = format!("a packet may have at most {} fields and arms", limits::FIELDS);
            self.error(Code::Limit, tree.name.span, message).hint("move some to nested packets");
            self.names = Names::default();
            return;
        }
        self.postponed_attributes();
        self.recalls(&tree.parameters);
        self.order_checksums();
        self.count_readers();
        keys::assign(&mut self.packet);

        let greedy = outcome.exhausted_by.is_some();
        self.packet.traits = Traits { min_size: outcome.min_size, greedy, ..self.traits() };
    }

    /// Adds a field at the current position of `block`.
    pub(super) fn add(&mut self, name: &str, span: Span, shape: Shape, block: &Block) -> FieldId {
        let id = FieldId(self.packet.fields.len());
        let (start, parent) = (block.position, Some(block.id));

        let field =
            Field { start, end: start, padded: start, parent, ..Field::new(id, name, span, shape) };
        self.packet.fields.push(field);
        id
    }

    /// Ends a field that holds the ones added since.
    pub(super) fn close(&mut self, id: FieldId) {
        self.packet[id].last = FieldId(self.packet.fields.len() - 1);
    }

    fn parameter(&mut self, parameter: &Parameter, block: &Block) {
        let Parameter { ty, name, .. } = parameter;
        let known = match &*ty.text {
            "int" => Type::Integer,
            "bool" => Type::Bool,
            _ => {
                let error =
                    self.error(Code::UnknownType, ty.span, "a parameter is `int` or `bool`");
                error.hint("write the type first: `packet p(int count, bool little)`");
                Type::Integer
            }
        };
        let id = self.add(&name.text, name.span, Shape::Parameter(known), block);

        self.packet.parameters.push(id);
        self.declare(id);
        self.parameter_attributes(id, parameter);
    }

    fn packet_attribute(&mut self, attribute: &'a tree::Attribute, block: &mut Block) {
        const KNOWN: [&str; 3] = ["origin", "byte_order", "bit_order"];

        match &*attribute.name.text {
            "origin" => self.packet.origin = self.arguments_of::<0>(attribute).is_some(),
            "byte_order" | "bit_order" => self.directive(attribute, block),
            other => {
                let message = format!("a packet has no attribute `{other}`");
                let error = self.error(Code::Attribute, attribute.name.span, message);
                error.hint("there are `origin`, `byte_order(…)` and `bit_order(…)`");
                error.suggest(other, KNOWN);
            }
        }
    }

    fn count_readers(&mut self) {
        for id in self.packet.ids() {
            let field = &self.packet[id];
            let mut read: Vec<_> = field.read_expressions().flat_map(Expr::fields).collect();
            if let Shape::Classify { subject, .. } = field.shape {
                read.push(subject);
            }
            read.into_iter().for_each(|read| self.packet.pin(read));
        }
    }

    fn traits(&self) -> Traits {
        let mut traits = Traits::default();

        for (id, field) in self.packet.ids().zip(&self.packet.fields) {
            for expr in field.read_expressions().chain(&field.stated).chain(&field.default) {
                expr.each_node(&mut |node| match node {
                    Node::Remaining(spot) => traits.uses_remaining |= spot.region == ROOT,
                    Node::Peek(spot, ..) => {
                        traits.peeks = true;
                        traits.open_ended |= spot.region == ROOT;
                    }
                    _ => {}
                });
            }
            traits.compresses |= matches!(field.shape, Shape::Name { compress: true });
            traits.remembers |= matches!(field.shape, Shape::Remember { .. });
            traits.has_checksum |= field.checksum.is_some();
            traits.needs_pseudo |= field.checksum.as_ref().is_some_and(|sum| sum.pseudo.is_some());

            if let Shape::Nested { packet, .. } = field.shape {
                let inner = &self.checker.layout[packet];
                let mut around = std::iter::once(id).chain(self.packet.ancestors(id));
                let shares_region = around.all(|outer| self.packet[outer].size.is_none());

                traits.uses_remaining |= shares_region && inner.traits.uses_remaining;
                traits.open_ended |= shares_region && inner.traits.open_ended;
                traits.remembers |= inner.traits.remembers;
                traits.peeks |= inner.traits.peeks;
                traits.compresses |= inner.traits.compresses && !inner.origin;
                traits.has_checksum |= inner.traits.has_checksum;
                traits.needs_pseudo |= inner.traits.needs_pseudo;
            }
        }
        Traits { open_ended: traits.open_ended || traits.uses_remaining, ..traits }
    }
}
