//! Whether the zeros that pad a list can be read as its end.

use crate::layout::{Expr, FieldId, Layout, Node, Packet, Part, ROOT, Shape, Step};

/// Whether a single zero byte is an element of `array` for which its `until` holds.
pub(super) fn zero_ends(layout: &Layout, packet: &Packet, array: FieldId) -> bool {
    let Shape::Array { until: Some(until), .. } = &packet[array].shape else { return false };
    let zeros = Zeros { layout, packet, scope: array };

    zeros.size(array) == Some(1) && zeros.value(until) == Some(1)
}

/// A packet or an element that is all zeros. What depends on anything else is unknown.
struct Zeros<'a> {
    layout: &'a Layout,
    packet: &'a Packet,
    scope: FieldId,
}

impl Zeros<'_> {
    fn field(&self, id: FieldId) -> Option<i128> {
        let is_read = !matches!(self.packet[id].shape, Shape::Parameter(_));
        (is_read && self.packet.is_inside(id, self.scope)).then_some(0)
    }

    fn value(&self, expr: &Expr) -> Option<i128> {
        match &expr.node {
            Node::Constant(value) => Some(*value),
            Node::Var(var) if var.part == Part::Value && !self.packet[var.field].holds_bytes() => {
                self.field(var.field)
            }
            Node::Not(inner) => Some(1 - self.value(inner)?),
            Node::Number(inner) => self.value(inner),
            Node::Binary { operator, operands, .. } => {
                operator.apply(self.value(&operands[0])?, self.value(&operands[1])?).ok()
            }
            Node::Choice(parts) => {
                self.value(&parts[if self.value(&parts[0])? == 0 { 2 } else { 1 }])
            }
            _ => None,
        }
    }

    /// The bytes that `block` takes, if it is valid.
    fn size(&self, block: FieldId) -> Option<i128> {
        self.packet[block].steps.iter().map(|step| self.step(step)).sum()
    }

    fn step(&self, step: &Step) -> Option<i128> {
        let packet = self.packet;
        let is_plain = |id: &FieldId| packet[*id].align.is_none() && packet[*id].allowed().has(0);
        let id = *step.fields().first().filter(|_| step.fields().iter().all(is_plain))?;

        let size = match (step, &packet[id].shape) {
            (Step::Run(run), _) => run.len.into(),
            (_, Shape::Label | Shape::ByteOrder { .. } | Shape::Remember { .. }) => 0,
            (_, Shape::Varint | Shape::QuicVarint) => 1,
            (_, Shape::Bytes) => self.value(packet[id].size.as_ref()?)?,
            (_, Shape::Check { condition, .. }) => (self.value(condition)? == 1).then_some(0)?,
            (_, Shape::Nested { packet, .. }) => {
                Zeros { packet: &self.layout[*packet], scope: ROOT, ..*self }.size(ROOT)?
            }
            (_, Shape::If { condition, branches, .. }) => {
                self.size(branches[usize::from(self.value(condition)? == 0)])?
            }
            (_, Shape::Classify { subject, arms }) => {
                let arm = packet.first_match(arms, &Expr::integer(self.field(*subject)?))?;
                packet[arm]
                    .arm()
                    .1
                    .map_or(Some(1), |guard| self.value(guard))
                    .filter(|it| *it == 1)?;
                self.size(arm)?
            }
            _ => return None,
        };
        let stated = packet[id].size.as_ref().map_or(Some(size), |stated| self.value(stated));
        stated.filter(|stated| *stated == size)
    }
}
