//! The order in which to check packets: each after those that it nests.

use super::Globals;
use crate::diagnostic::{Code, Diagnostics};
use crate::layout::{Layout, PacketId};
use crate::limits;
use crate::syntax::tree::{Shape, Statement, Word};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Open,
    /// With how many packets deep it is.
    Done(usize),
}

/// Refuses a packet that contains itself or nests too deep. The search keeps its own stack, since
/// a chain can be as long as the spec.
pub(super) fn order(
    globals: &Globals<'_>,
    layout: &Layout,
    diagnostics: &mut Diagnostics,
) -> Vec<PacketId> {
    let nested_in = |id: PacketId| {
        let mut names = Vec::new();
        collect(&globals.trees[id.0].body, &mut names);
        let resolve = |name: &Word| globals.packets.get(&name.text, layout[id].builtin);
        names.into_iter().filter_map(|name| Some((resolve(name)?, name))).collect::<Vec<_>>()
    };
    let nested: Vec<_> = layout.packet_ids().map(nested_in).collect();
    let mut states = vec![State::Unseen; nested.len()];
    let mut order = Vec::new();

    for first in layout.packet_ids() {
        let mut stack = Vec::from_iter((states[first.0] == State::Unseen).then_some((first, 0)));

        while let Some((id, next)) = stack.pop() {
            states[id.0] = State::Open;
            let Some((inner, name)) = nested[id.0].get(next) else {
                states[id.0] = State::Done(depth(&nested[id.0], &states, diagnostics));
                order.push(id);
                continue;
            };

            stack.push((id, next + 1));
            match states[inner.0] {
                State::Unseen => stack.push((*inner, 0)),
                State::Open => contains_itself(name, &layout[id].name, diagnostics),
                State::Done(_) => {}
            }
        }
    }
    order
}

fn depth(nested: &[(PacketId, &Word)], states: &[State], diagnostics: &mut Diagnostics) -> usize {
    let depths = nested.iter().filter_map(|(inner, name)| match states[inner.0] {
        State::Done(depth) => Some((depth + 1, name.span)),
        _ => None,
    });
    let Some((depth, span)) = depths.max() else { return 0 };

    if depth == limits::PACKET_DEPTH + 1 {
        let message = format!("packets nest more than {} deep", limits::PACKET_DEPTH);
        diagnostics.report(Code::Limit, span, message).label("the limit is passed here");
    }
    depth
}

fn contains_itself(name: &Word, through: &str, diagnostics: &mut Diagnostics) {
    let message = format!("the packet `{}` contains itself", name.text);
    let label = if through == name.text { "here".into() } else { format!("through `{through}`") };

    let error = diagnostics.report(Code::Recursive, name.span, message).label(label);
    error.hint("hold the inner packet in a `byte[e]` field and `bind` that: binds may cycle");
}

fn collect<'a>(statements: &'a [Statement], names: &mut Vec<&'a Word>) {
    for statement in statements {
        match statement {
            Statement::If(conditional) => {
                collect(&conditional.then, names);
                collect(&conditional.otherwise, names);
            }
            Statement::Field(field) => match &field.shape {
                Shape::Packet { name, .. } => names.push(name),
                Shape::Array { body, .. } => collect(body, names),
                Shape::Classify { arms, .. } => {
                    arms.iter().for_each(|arm| collect(&arm.body, names))
                }
                Shape::Typed(_) => {}
            },
            Statement::Directive(_) | Statement::Remember(..) => {}
        }
    }
}
