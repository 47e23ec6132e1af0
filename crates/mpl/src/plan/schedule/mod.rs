//! The order of a writer's operations.
//!
//! Fields are written in wire order. Whatever cannot be worked out yet waits in its block until its
//! inputs are found, and a run with such a field is filled in then. An input that is needed at
//! once, or that its block ends without, is *guessed*: see [`Plan::guessed`].

mod checks;
mod steps;

use std::collections::{BTreeSet, HashSet};

use super::derive::Measure;
use crate::layout::{Expr, FieldId, Layout, Op, Packet, Part, Plan, ROOT, Shape, Step, Type, Var};

pub(super) fn schedule(packet: &mut Packet, layout: &Layout, implied: &HashSet<Measure>) {
    let mut guessed = BTreeSet::new();

    // A new guess may be known earlier than the first try took it to be.
    let plans = loop {
        let mut scheduler = Scheduler::new(packet, layout, implied, guessed.clone());
        scheduler.block(ROOT, Place { region: ROOT, is_last: true });
        if scheduler.guessed == guessed {
            break scheduler.plans;
        }
        guessed = scheduler.guessed;
    };

    for (block, ops) in plans {
        packet[block].plan = Plan { ops, guessed: Vec::new() };
    }
    for var in guessed {
        let scope = packet.scope_of(var.field);
        packet[scope].plan.guessed.push(var);
    }
}

struct Scheduler<'a> {
    packet: &'a Packet,
    layout: &'a Layout,
    implied: &'a HashSet<Measure>,
    found: HashSet<Var>,
    guessed: BTreeSet<Var>,
    /// The sized fields that are being written, and whether each has to guess its own end.
    open_regions: Vec<(FieldId, bool)>,
    plans: Vec<(FieldId, Vec<Op>)>,
}

/// Where a block or a step is.
#[derive(Clone, Copy)]
struct Place {
    region: FieldId,
    /// Nothing follows it in its region.
    is_last: bool,
}

#[derive(Default)]
struct Block {
    ops: Vec<Op>,
    /// Each with the inputs that it may still lack.
    waiting: Vec<(Op, Vec<Var>)>,
    /// Checks that peek, and so come after all the bytes of the block.
    peeking: Vec<(Op, Vec<Var>)>,
}

impl<'a> Scheduler<'a> {
    fn new(
        packet: &'a Packet,
        layout: &'a Layout,
        implied: &'a HashSet<Measure>,
        guessed: BTreeSet<Var>,
    ) -> Self {
        let found = packet.parameters.iter().map(|id| id.value()).collect();
        Self {
            packet,
            layout,
            implied,
            found,
            guessed,
            open_regions: Vec::new(),
            plans: Vec::new(),
        }
    }

    fn is_known(&self, var: Var) -> bool {
        self.found.contains(&var)
            || self.guessed.contains(&var)
            || (var.part == Part::End && self.open_regions.contains(&(var.field, true)))
    }

    /// Makes `inputs` known now, by guessing those that are not.
    fn need(&mut self, inputs: impl IntoIterator<Item = Var>) {
        for var in inputs {
            let is_own_end = |(id, _): &&mut (FieldId, bool)| id.var(Part::End) == var;
            if self.is_known(var) {
                continue;
            }
            match self.open_regions.iter_mut().find(is_own_end) {
                Some((_, guesses_end)) => *guesses_end = true,
                None => _ = self.guessed.insert(var),
            }
        }
    }

    fn mark(&mut self, var: Var, block: &mut Block) {
        block.ops.push(Op::Mark(var));
        self.found.insert(var);
    }

    /// Does every waiting operation whose inputs are known.
    fn flush(&mut self, block: &mut Block) {
        loop {
            let before = block.ops.len();
            for (op, mut inputs) in std::mem::take(&mut block.waiting) {
                while inputs.pop_if(|var| self.is_known(*var)).is_some() {}
                if !inputs.is_empty() {
                    block.waiting.push((op, inputs));
                    continue;
                }
                if let Op::Set(id, _) = op {
                    self.found.insert(id.value());
                }
                block.ops.push(op);
            }
            if block.ops.len() == before || block.waiting.is_empty() {
                return;
            }
        }
    }

    fn set(&self, id: FieldId, value: &Expr, block: &mut Block) {
        block.waiting.push((Op::Set(id, value.clone()), value.inputs()));
    }

    fn set_source(&self, id: FieldId, block: &mut Block) {
        self.packet[id].source.iter().for_each(|source| self.set(id, source, block));
    }

    fn block(&mut self, id: FieldId, place: Place) {
        let packet = self.packet;
        let mut block = Block::default();
        let is_scope = matches!(packet[id].shape, Shape::Root | Shape::Array { .. });
        if is_scope {
            self.mark(id.var(Part::Start), &mut block);
        }
        self.check_arguments(id, &mut block);

        // Only numbers can be guessed, so strings are known from the start.
        let steps = &packet[id].steps;
        let texts =
            steps.iter().flat_map(Step::fields).filter(|id| packet[**id].ty() == Type::Text);
        texts.for_each(|id| self.set_source(*id, &mut block));

        let last = steps.iter().rposition(|step| takes_room(packet, step));
        for (index, step) in steps.iter().enumerate() {
            self.flush(&mut block);
            self.step(
                step,
                Place { is_last: place.is_last && Some(index) >= last, ..place },
                &mut block,
            );
        }
        self.finish(id, place, &mut block);

        let sums = packet.checksums.iter().filter(|sum| is_scope && packet.scope_of(**sum) == id);
        block.ops.extend(sums.map(|sum| Op::Checksum(*sum)));
        self.plans.push((id, block.ops));
    }

    /// Does what still waits at the end of a block.
    fn finish(&mut self, id: FieldId, place: Place, block: &mut Block) {
        let end = place.region.var(Part::End);
        let reaches = id == ROOT || (place.is_last && !self.is_known(end));
        if reaches {
            block.ops.push(Op::Reach(place.region));
            self.found.insert(end);
        }

        for _ in 0..2 {
            self.flush(block);
            let is_set_here =
                |(op, _): &(Op, _)| if let Op::Set(id, _) = op { Some(id.value()) } else { None };
            let coming: HashSet<_> = block.waiting.iter().filter_map(is_set_here).collect();
            let inputs = block.waiting.iter().flat_map(|(_, inputs)| inputs).copied();

            self.need(inputs.filter(|var| !coming.contains(var)));
            self.flush(block);
            block.waiting.append(&mut block.peeking);
        }

        if let Shape::Array { until: Some(until), .. } = &self.packet[id].shape {
            self.need(until.inputs());
        }
        if reaches {
            self.found.remove(&end);
        }
    }
}

fn takes_room(packet: &Packet, step: &Step) -> bool {
    let is_bare = |id: &FieldId| {
        matches!(
            packet[*id].shape,
            Shape::Check { .. } | Shape::ByteOrder { .. } | Shape::Remember { .. }
        )
    };
    !step.fields().iter().all(is_bare)
}
