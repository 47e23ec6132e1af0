//! Expressions.

use wireloom_mpl::layout::Operator;

use super::types::present;
use super::{Printer, literal};
use crate::case::function_of;
use crate::portable::{Cell, CellKind, Expr, FieldRef, Node, Ty};

impl Printer<'_> {
    pub(super) fn expr(self, expr: &Expr) -> String {
        match &expr.node {
            Node::Constant(value) => constant(*value, &expr.ty),
            Node::Bytes(bytes) => self.bytes(bytes),
            Node::Cause(cause) => format!("WL_{}", cause.name().to_ascii_uppercase()),
            Node::Field(field) => self.label(*field),
            Node::Checksum(id) => format!("&{}", self.names.checksums[id.0]),
            Node::Local(_) if self.is_pointer(expr) => "*view".into(),
            Node::Local(local) => self.names.local(&local.name),

            Node::Not(operand) => format!("!{}", self.operand(operand)),
            Node::Binary(operator, operands) => self.binary(*operator, operands),
            Node::Overflows(operator, operands) => {
                format!("!wli_fits({}({}))", wide_function(*operator), self.list(&operands[..]))
            }
            Node::Convert(operand) => self.convert(operand, &expr.ty),
            Node::Choose(parts) => {
                let [condition, yes, no] = parts.each_ref().map(|part| self.operand(part));
                let hint = if is_rare(&parts[0]) { "WLI_RARELY" } else { "" };
                format!("{hint}{condition} ? {yes} : {no}")
            }
            Node::Routine(routine, arguments) => {
                format!("wli_{}({})", routine.name(), self.list(arguments))
            }

            Node::Load { buffer, at, cell, little } => load(
                &format!("{}[{}]", self.operand(buffer), self.expr(at)),
                *cell,
                *little,
                &expr.ty,
            ),
            Node::Slice(parts) => format!("wli_slice({})", self.list(&parts[..])),
            Node::Length(of) if matches!(present(&of.ty), Ty::Items(_)) => {
                format!("(int64_t){}", self.member(of, "count"))
            }
            Node::Length(of) => format!("(int64_t){}", self.member(of, "len")),

            _ => self.structure(expr),
        }
    }

    /// The expressions that make views or take them and builders apart.
    fn structure(self, expr: &Expr) -> String {
        match &expr.node {
            Node::Present(inner) => self.expr(inner),
            Node::Absent => self.types.zero(&expr.ty),
            Node::Make(slots) => {
                format!("WLI_MAKE({}){{{}}}", self.types.object(&expr.ty), self.list(slots))
            }
            Node::Slot(of, index) => {
                let slot = &self.program.slots(present(&of.ty))[*index];
                self.member(of, &self.names.local(&slot.name))
            }

            Node::Given(builder, index) => {
                let argument = self.program.argument(&builder.ty, *index);
                let place = self.member(builder, &self.names.local(&argument.name));
                self.types.to_private(argument.value, &argument.ty, &place)
            }
            Node::IsGiven(builder, index) => {
                let Ty::Builder(record) = builder.ty else {
                    unreachable!("only a builder is given")
                };
                self.member(builder, &self.names.local(&self.names.records[record.0].flags[*index]))
            }
            Node::Key(payload, table) => {
                format!(
                    "wli_key({}, {:#x})",
                    self.expr(payload),
                    self.program.tables[*table].number
                )
            }
            other => unreachable!("{other:?} is a plain expression"),
        }
    }

    pub(super) fn list(self, exprs: &[Expr]) -> String {
        Vec::from_iter(exprs.iter().map(|expr| self.expr(expr))).join(", ")
    }

    /// In parentheses, unless it binds as tightly as a cast.
    pub(super) fn operand(self, expr: &Expr) -> String {
        match &expr.node {
            Node::Present(inner) => self.operand(inner),
            Node::Binary(..) if expr.ty == Ty::Wide => self.expr(expr),
            Node::Binary(..) | Node::Choose(_) => format!("({})", self.expr(expr)),
            _ => self.expr(expr),
        }
    }

    pub(super) fn label(self, field: FieldRef) -> String {
        literal::string(self.program.label(field).as_bytes())
    }

    /// A member of a struct, or of the one that `of` points to.
    pub(super) fn member(self, of: &Expr, name: &str) -> String {
        if self.is_pointer(of) {
            return format!("view->{name}");
        }
        let operand = self.operand(of);

        match (present(&of.ty), operand.strip_prefix('&')) {
            (Ty::Builder(_) | Ty::Chosen(_), None) => format!("{operand}->{name}"),
            (_, place) => format!("{}.{name}", place.unwrap_or(&operand)),
        }
    }

    fn is_pointer(self, expr: &Expr) -> bool {
        self.view_is_pointer && expr.as_local().is_some()
    }

    fn convert(self, operand: &Expr, to: &Ty) -> String {
        match (present(&operand.ty), to) {
            (Ty::Wide, _) => format!("(int64_t){}.low", self.operand(operand)),
            (_, Ty::Wide) if operand.values.min >= 0 => {
                format!("wli_unsigned((uint64_t){})", self.operand(operand))
            }
            (_, Ty::Wide) => format!("wli_signed({})", self.expr(operand)),
            _ => format!("(int64_t){}", self.operand(operand)),
        }
    }

    fn binary(self, operator: Operator, operands: &[Expr; 2]) -> String {
        let [left, right] = operands;

        match present(&left.ty) {
            Ty::Wide if operator.is_comparison() => {
                format!("wli_compare({}) {} 0", self.list(operands), operator.symbol())
            }
            Ty::Wide => format!("{}({})", wide_function(operator), self.list(operands)),
            Ty::Bytes => {
                let not = if operator == Operator::Equal { "" } else { "!" };
                format!("{not}wl_bytes_equal({})", self.list(operands))
            }
            ty => {
                let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
                let widens = *ty == Ty::Int && is_narrow(left) && (is_shift || is_narrow(right));
                let left = match widens {
                    true => format!("(int64_t){}", self.operand(left)),
                    false => self.side(operator, left, true),
                };
                format!("{left} {} {}", operator.symbol(), self.side(operator, right, false))
            }
        }
    }

    /// An operand of `outer`, without parentheses where no reader and no compiler would miss them.
    fn side(self, outer: Operator, operand: &Expr, is_left: bool) -> String {
        use Operator::{Add, Divide, Multiply, Remainder, Subtract};

        let is_clear = match operand.node {
            Node::Not(_) | Node::Overflows(..) if outer.is_comparison() => {
                return format!("({})", self.expr(operand));
            }
            Node::Binary(Multiply | Divide | Remainder, _) => {
                outer.is_comparison() || matches!(outer, Add | Subtract)
            }
            Node::Binary(Add | Subtract, _) => {
                outer.is_comparison() || (is_left && matches!(outer, Add | Subtract))
            }
            Node::Binary(inner, _) if inner.is_comparison() => outer.is_logical(),
            Node::Binary(inner, _) => inner == outer && is_left,
            _ => false,
        };
        if is_clear { self.expr(operand) } else { self.operand(operand) }
    }
}

/// Whether C might work it out as an `int`. Every other `Int` is an `int64_t`.
fn is_narrow(expr: &Expr) -> bool {
    match &expr.node {
        Node::Constant(_) | Node::Absent => true,
        Node::Present(inner) => is_narrow(inner),
        Node::Choose(parts) => parts[1..].iter().all(is_narrow),
        _ => false,
    }
}

/// Whether `condition` holds for only the lowest sliver of a wide number's values, as for a length
/// of 0, or for an EtherType that is a length.
fn is_rare(condition: &Expr) -> bool {
    let Node::Binary(Operator::Equal | Operator::LessOrEqual, operands) = &condition.node else {
        return false;
    };
    let (values, limit) = (operands[0].values, operands[1].constant());

    operands[0].ty == Ty::Int
        && (values.min, values.max) == (0, u16::MAX.into())
        && limit.is_some_and(|limit| limit < values.max / 32)
}

fn constant(value: i128, ty: &Ty) -> String {
    match present(ty) {
        Ty::Bool => (value != 0).to_string(),
        Ty::Float => format!("{value}.0"),
        Ty::Wide if value < 0 => format!("wli_signed({})", literal::number(value)),
        Ty::Wide => format!("wli_unsigned({})", literal::number(value)),
        _ => literal::number(value),
    }
}

/// What follows `wli_load` or `wli_store` for a cell of more than a byte.
pub(super) fn width_and_order(cell: Cell, little: bool) -> String {
    format!("{}{}", cell.len * 8, if little { "le" } else { "be" })
}

/// The cell that starts with the byte `first`.
fn load(first: &str, cell: Cell, little: bool, ty: &Ty) -> String {
    let bits = cell.len * 8;
    let raw = match bits {
        8 => first.to_owned(),
        _ => format!("wli_load{}(&{first})", width_and_order(cell, little)),
    };

    match (cell.kind, ty) {
        (CellKind::Float, _) => format!("wli_float{bits}({raw})"),
        (CellKind::Signed, Ty::Wide) => format!("wli_signed((int{bits}_t){raw})"),
        (CellKind::Signed, _) if bits < 64 => format!("(int64_t)(int{bits}_t){raw}"),
        (_, Ty::Wide) => format!("wli_unsigned({raw})"),
        _ => format!("(int64_t){raw}"),
    }
}

fn wide_function(operator: Operator) -> String {
    format!("wli_{}", function_of(operator))
}
