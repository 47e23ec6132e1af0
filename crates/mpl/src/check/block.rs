//! A block of statements: keeps the position, and gathers fixed-size fields into runs.

use super::Lowering;
use super::expression::{Sight, Site};
use crate::diagnostic::Code;
use crate::layout::{
    Expr, FieldId, Order, Part, Position, ROOT, Refusal, Run, Shape, Slot, Span, Spot, Step,
};
use crate::limits;
use crate::syntax::tree::{self, ExprKind, Statement};

/// A block that is being checked.
pub(super) struct Block {
    pub(super) id: FieldId,
    pub(super) position: Position,
    pub(super) region: FieldId,
    pub(super) byte_order: Order,
    pub(super) bit_order: Order,
    pub(super) outcome: Outcome,
    /// A field was refused, so the count of bits says nothing.
    pub(super) lost_count: bool,
    steps: Vec<Step>,
    run: Option<Run>,
    /// How many bits the open run has.
    bits: u32,
    /// Checks that wait for the next byte boundary.
    checks: Vec<FieldId>,
}

/// What the blocks around need to know of one.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) min_size: u64,
    /// The field that takes all that is left of the region.
    pub(super) exhausted_by: Option<Span>,
    pub(super) end: Position,
}

impl Block {
    pub(super) fn root() -> Self {
        let position = Position::at(ROOT.var(Part::Start));
        Self {
            id: ROOT,
            position,
            region: ROOT,
            byte_order: Order::Big,
            bit_order: Order::Big,
            outcome: Outcome { min_size: 0, exhausted_by: None, end: position },
            lost_count: false,
            steps: Vec::new(),
            run: None,
            bits: 0,
            checks: Vec::new(),
        }
    }

    /// A block that starts here, in the same region and with the same orders.
    pub(super) fn inner(&self, id: FieldId) -> Self {
        let Self { position, region, byte_order, bit_order, .. } = *self;
        Self { id, position, region, byte_order, bit_order, ..Self::root() }
    }

    pub(super) fn is_aligned(&self) -> bool {
        self.bits.is_multiple_of(8)
    }

    /// Where an expression stands that is worked out at the current position.
    pub(super) fn site(&self) -> Site {
        Site {
            block: self.id,
            sight: Sight::Declared,
            spot: self.is_aligned().then_some(Spot { at: self.position, region: self.region }),
            orders: (self.byte_order, self.bit_order),
            may_peek: false,
            variant: None,
        }
    }

    pub(super) fn guard_site(&self) -> Site {
        Site { may_peek: true, ..self.site() }
    }

    /// Gives a fixed-size field the next `bits` of the run, and returns its slot and its start.
    pub(super) fn extend_run(&mut self, id: FieldId, bits: u32, order: Order) -> (Slot, Position) {
        let start = self.position;
        let run = self.run.get_or_insert(Run { fields: Vec::new(), start, len: 0, order: None });
        let slot = Slot { bit: self.bits, bits, order };

        self.bits += bits;
        run.len = self.bits.div_ceil(8);
        run.fields.push(id);
        run.order = run.order.or(order.input().map(|var| var.field));
        self.position = run.start.after(run.len);
        (slot, run.start.after(slot.bit / 8))
    }

    /// Ends the run at a byte boundary where something must follow it, or where it has grown large.
    pub(super) fn end_run_if_due(&mut self) {
        if self.is_aligned() && (!self.checks.is_empty() || self.bits / 8 >= limits::FIXED_BYTES) {
            self.end_run();
        }
    }

    pub(super) fn end_run(&mut self) {
        self.bits = 0;
        self.steps.extend(self.run.take().map(Step::Run));
        self.steps.extend(self.checks.drain(..).map(Step::Field));
    }

    pub(super) fn push(&mut self, id: FieldId) {
        self.end_run();
        self.steps.push(Step::Field(id));
    }

    /// Adds a step that takes no room, and so may stand among bit fields.
    pub(super) fn push_at_boundary(&mut self, id: FieldId) {
        self.checks.push(id);
    }
}

impl<'a> Lowering<'a, '_> {
    /// Checks the statements of `block`, and stores its steps.
    pub(super) fn statements(&mut self, mut block: Block, statements: &'a [Statement]) -> Outcome {
        for statement in statements {
            if self.packet.fields.len() > limits::FIELDS {
                block.lost_count = true;
                break;
            }
            match statement {
                Statement::Field(field) => self.field(field, &mut block),
                Statement::If(conditional) => self.conditional(conditional, &mut block),
                Statement::Directive(directive) => self.directive(directive, &mut block),
                Statement::Remember(cell, value) => self.remember(cell, value, &mut block),
            }
            block.end_run_if_due();
        }

        self.expect_boundary(&mut block);
        block.end_run();
        self.close(block.id);
        self.packet[block.id].steps = block.steps;
        Outcome { end: block.position, ..block.outcome }
    }

    /// Refuses a run of bit fields that has stopped inside a byte.
    pub(super) fn expect_boundary(&mut self, block: &mut Block) {
        let Some(last) = block.run.as_ref().and_then(|run| run.fields.last()) else { return };
        let (over, span) = (block.bits % 8, self.packet[*last].span);
        if over == 0 {
            return;
        }

        if !block.lost_count {
            let error = self.error(Code::BitRun, span, "a run of bits ends inside a byte");
            error.label(format!("this ends {over} of 8 bits into a byte"));
            error.hint(format!(
                "fill it up with `spare: bit[{}] unused;`; if the rest depends on these bits, \
                 move them into each arm or branch, and choose with `peek(bit[{over}])`",
                8 - over
            ));
        }
        block.end_run();
    }

    /// Accounts for a field of at least `min_size` bytes, which may take all that is left.
    pub(super) fn consume(&mut self, block: &mut Block, span: Span, min_size: u64, greedy: bool) {
        if let Some(earlier) = block.outcome.exhausted_by.take_if(|_| min_size > 0) {
            let error = self.error(Code::NothingLeft, span, "this can never be read");
            error.label("no byte is left for it").related(earlier, "this takes all that remain");
            error.hint("leave room, as in `byte[remaining() - 4]`, or give the region a `size(e)`");
        }
        block.outcome.min_size = block.outcome.min_size.saturating_add(min_size);
        block.outcome.exhausted_by = block.outcome.exhausted_by.or(greedy.then_some(span));
    }

    pub(super) fn add_check(
        &mut self,
        condition: Expr,
        blame: FieldId,
        refusal: Refusal,
        block: &mut Block,
    ) {
        if condition.constant() != Some(1) {
            let shape = Shape::Check { condition, blame, refusal };
            block.checks.push(self.add("", self.packet[blame].span, shape, block));
        }
    }

    pub(super) fn directive(&mut self, directive: &'a tree::Attribute, block: &mut Block) {
        let Some([argument]) = self.arguments_of(directive) else { return };
        if directive.name.text == "require" {
            return self.require(argument, block);
        }

        self.expect_boundary(block);
        if directive.name.text == "byte_order" {
            block.byte_order = self.byte_order(argument, block).unwrap_or(block.byte_order);
        } else if let Some(lsb_first) = self.either(argument, "lsb_first", "msb_first") {
            block.bit_order = if lsb_first { Order::Little } else { Order::Big };
        }
    }

    fn require(&mut self, argument: &tree::Expr, block: &mut Block) {
        let Some(condition) = self.condition(argument, &block.guard_site()) else { return };
        if condition.constant() == Some(0) {
            self.error(Code::OutOfRange, argument.span, "this requirement can never hold");
        }

        // The field that was read last is the one that broke the rule.
        let is_named = |id: &FieldId| !self.packet[*id].name.is_empty();
        let blame = condition.fields().filter(is_named).max_by_key(|id| self.packet[*id].span);
        self.add_check(condition, blame.unwrap_or(ROOT), Refusal::Requirement, block);
    }

    fn byte_order(&mut self, argument: &tree::Expr, block: &mut Block) -> Option<Order> {
        let little = match &argument.kind {
            ExprKind::Choice(parts) => {
                let condition = self.condition(&parts[0], &Site { spot: None, ..block.site() });
                let [then, otherwise] = [1, 2].map(|i| self.either(&parts[i], "little", "big"));
                condition?.choice(Expr::bool(then?), Expr::bool(otherwise?))
            }
            _ => Expr::bool(self.either(argument, "little", "big")?),
        };

        Some(match little.constant() {
            Some(0) => Order::Big,
            Some(_) => Order::Little,
            None => {
                let id = self.add("", argument.span, Shape::ByteOrder { little }, block);
                block.push(id);
                Order::Dynamic(id)
            }
        })
    }

    /// Whether `argument` is the word `yes`, if it is one of the two.
    fn either(&mut self, argument: &tree::Expr, yes: &str, no: &str) -> Option<bool> {
        if argument.is_word(yes) || argument.is_word(no) {
            return Some(argument.is_word(yes));
        }
        let error =
            self.error(Code::Arguments, argument.span, format!("expected `{yes}` or `{no}`"));
        if yes == "little" {
            error.hint("to choose by a field or a parameter: `byte_order(flag ? little : big)`");
        }
        error.suggest(argument.word().map_or("", |word| &word.text), [yes, no]);
        None
    }
}
