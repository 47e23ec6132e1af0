//! The syntax tree.

use crate::layout::Operator;
use crate::source::Span;

#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) builtin: bool,
    pub(crate) imports: Vec<Word>,
    pub(crate) externs: Vec<Word>,
    pub(crate) variants: Vec<NamedVariant>,
    pub(crate) packets: Vec<Packet>,
    pub(crate) binds: Vec<Bind>,
}

/// A name, a label or a path, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) struct NamedVariant {
    pub(crate) doc: String,
    pub(crate) name: Word,
    pub(crate) of: TypeName,
    pub(crate) tags: Vec<Tag>,
}

#[derive(Debug)]
pub(crate) struct Tag {
    pub(crate) doc: String,
    pub(crate) value: Expr,
    pub(crate) name: Word,
    pub(crate) is_default: bool,
}

#[derive(Debug)]
pub(crate) struct Packet {
    pub(crate) doc: String,
    pub(crate) name: Word,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) body: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) ty: Word,
    pub(crate) name: Word,
    pub(crate) recall: Option<Recall>,
    /// Those other than `recall`.
    pub(crate) attributes: Vec<Attribute>,
}

/// `recall(whose.cell)`.
#[derive(Debug)]
pub(crate) struct Recall {
    pub(crate) whose: Option<Word>,
    pub(crate) cell: Cell,
}

/// A place in a conversation's memory: `name` or `name[key]`.
#[derive(Debug)]
pub(crate) struct Cell {
    pub(crate) name: Word,
    pub(crate) key: Option<Expr>,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Field(Field),
    If(If),
    /// `require`, `byte_order` and `bit_order`.
    Directive(Attribute),
    /// `remember(cell = value)`.
    Remember(Cell, Expr),
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) doc: String,
    /// Empty for a classify that has none.
    pub(crate) name: Word,
    pub(crate) shape: Shape,
    pub(crate) attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Typed(TypeName),
    Packet { name: Word, arguments: Vec<Expr> },
    Array { count: Option<Expr>, body: Vec<Statement> },
    Classify { subject: Expr, arms: Vec<Arm> },
}

#[derive(Debug)]
pub(crate) struct TypeName {
    pub(crate) name: Word,
    pub(crate) size: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub(crate) doc: String,
    /// Of the patterns.
    pub(crate) span: Span,
    pub(crate) patterns: Vec<Expr>,
    pub(crate) label: Option<Word>,
    pub(crate) guard: Option<Expr>,
    pub(crate) body: Vec<Statement>,
    /// A digest of the body's tokens, equal for arms that are written alike.
    pub(crate) spelling: u64,
}

#[derive(Debug)]
pub(crate) struct If {
    pub(crate) condition: Expr,
    pub(crate) then: Vec<Statement>,
    pub(crate) otherwise: Vec<Statement>,
}

/// `name`, `name(arguments)`, `variant name` or `variant { tags }`.
#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Word,
    pub(crate) span: Span,
    pub(crate) arguments: Vec<Expr>,
    pub(crate) tags: Option<Vec<Tag>>,
}

/// `bind from -> to options;`
#[derive(Debug)]
pub(crate) struct Bind {
    /// A table, or the path to a field.
    pub(crate) from: Vec<Word>,
    pub(crate) patterns: Option<Vec<Expr>>,
    pub(crate) to: Word,
    /// Present if `to` is a table.
    pub(crate) keys: Option<Vec<Expr>>,
    pub(crate) arguments: Vec<Expr>,
    pub(crate) options: Vec<Attribute>,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
    pub(crate) depth: usize,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Integer(u64),
    Bool(bool),
    Text(Vec<u8>),
    /// `name`, or `nested.field`.
    Path(Vec<Word>),
    Call(Word, Vec<Expr>),
    /// `bit[4]`, inside `peek`.
    Sized(Word, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Choice(Box<[Expr; 3]>),
    Range(Box<Expr>, Box<Expr>),
}

/// How many fields, arms and branches there are in `statements`, however deep.
pub(crate) fn count_fields(statements: &[Statement]) -> usize {
    let inside = |statement: &Statement| match statement {
        Statement::If(If { then, otherwise, .. }) => {
            2 + count_fields(then) + count_fields(otherwise)
        }
        Statement::Field(Field { shape: Shape::Array { body, .. }, .. }) => count_fields(body),
        Statement::Field(Field { shape: Shape::Classify { arms, .. }, .. }) => {
            arms.iter().map(|arm| 1 + count_fields(&arm.body)).sum()
        }
        _ => 0,
    };
    statements.len() + statements.iter().map(inside).sum::<usize>()
}

impl Expr {
    /// The name, if the expression is nothing more.
    pub(crate) fn word(&self) -> Option<&Word> {
        match &self.kind {
            ExprKind::Path(path) if path.len() == 1 => path.first(),
            _ => None,
        }
    }

    pub(crate) fn is_word(&self, text: &str) -> bool {
        self.word().is_some_and(|word| word.text == text)
    }
}
