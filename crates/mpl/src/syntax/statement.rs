//! Parsing the statements of a packet.

use super::cursor::{Parsed, Parser};
use super::lexer::{BAR, Role, Token};
use super::tree::{
    Arm, Attribute, Expr, ExprKind, Field, If, Shape, Statement, Tag, TypeName, Word,
};
use crate::diagnostic::Code;
use crate::limits;
use crate::source::Span;

const DIRECTIVES: [&str; 4] = ["require", "remember", "byte_order", "bit_order"];

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Vec<Statement>> {
        let opening = self.span();
        self.expect('{')?;
        let statements = self.statements(false)?;
        self.close(opening).map(|()| statements)
    }

    /// A `}`. If all that follows is another packet or nothing, what was open is kept without it.
    fn close(&mut self, opening: Span) -> Parsed<()> {
        if self.eat('}') {
            return Ok(());
        }
        let reported = self.expected_with("`}`", |error| _ = error.related(opening, "opened here"));
        if self.at_next_packet() { Ok(()) } else { Err(reported) }
    }

    fn at_next_packet(&self) -> bool {
        matches!((self.peek(), self.peek_at(1)), (Token::End, _) | (Token::Packet, Token::Word))
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.blocks_open >= limits::BLOCK_DEPTH {
            return Err(self.too_deep("blocks", limits::BLOCK_DEPTH));
        }
        self.blocks_open += 1;
        let parsed = parse(self);
        self.blocks_open -= 1;
        parsed
    }

    fn statements(&mut self, in_arm: bool) -> Parsed<Vec<Statement>> {
        self.deeper(|parser| {
            let mut statements = Vec::new();
            loop {
                match parser.peek() {
                    _ if parser.at_next_packet() => return Ok(statements),
                    Token::Mark('}') => return Ok(statements),
                    BAR if in_arm => return Ok(statements),
                    _ => {}
                }
                let start = parser.index;
                match parser.statement() {
                    Ok(statement) => statements.extend(statement),
                    Err(_) => parser.skip_statement(start),
                }
            }
        })
    }

    fn statement(&mut self) -> Parsed<Option<Statement>> {
        let called = self.peek_at(1) == Token::Mark('(');
        self.cast(Role::Statement);

        let statement = if self.eat('(') {
            self.expect(')').map(|()| None)?
        } else if self.at_keyword("if") {
            Some(Statement::If(self.conditional()?))
        } else if called && self.at_keyword("remember") {
            Some(self.remember()?)
        } else if called && DIRECTIVES.iter().any(|word| self.at_keyword(word)) {
            Some(Statement::Directive(self.attribute()?))
        } else {
            Some(Statement::Field(self.field()?))
        };

        self.end_of_statement().map(|()| statement)
    }

    /// A `;`, which may be left out after `}`. If only it is missing, parsing goes on.
    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        if self.eat(';') || self.previous().token == Token::Mark('}') {
            return Ok(());
        }
        if self.has_complained() && self.at_next_packet() {
            return Ok(());
        }
        let starts_another = match self.peek() {
            Token::Word => self.peek_at(1) == Token::Mark(':') || self.at_statement_keyword(),
            next => matches!(
                next,
                Token::Mark('}') | Token::Classify | Token::Packet | Token::End | BAR
            ),
        };
        if !starts_another {
            return Err(self.expected("`;`"));
        }

        let last = self.previous().span;
        let gap = Span { start: last.end, ..last };
        self.diagnostics.report(Code::Syntax, gap, "missing `;`").label("add `;` here");
        Ok(())
    }

    fn at_statement_keyword(&self) -> bool {
        ["if", "require", "remember", "bind"].iter().any(|word| self.at_keyword(word))
    }

    fn conditional(&mut self) -> Parsed<If> {
        self.advance();
        let condition = self.parenthesized()?;
        let then = self.block()?;

        let mut otherwise = Vec::new();
        if self.at_keyword("else") {
            self.advance();
            otherwise = match self.at_keyword("if") {
                true => vec![Statement::If(self.deeper(Self::conditional)?)],
                false => self.block()?,
            };
        }
        Ok(If { condition, then, otherwise })
    }

    fn field(&mut self) -> Parsed<Field> {
        let doc = self.doc();
        let name = match self.peek() {
            Token::Classify if self.peek_at(1) != Token::Mark(':') => {
                Word { text: String::new(), span: self.span() }
            }
            _ => self.field_name()?,
        };

        let mut attributes = Vec::new();
        let shape = if self.eat_token(Token::Classify) {
            let subject = self.parenthesized()?;
            attributes = self.attributes()?;
            Shape::Classify { subject, arms: self.alternatives(Role::Arm, Self::arm)? }
        } else if self.eat_token(Token::Array) {
            let count = self.at('(').then(|| self.parenthesized()).transpose()?;
            attributes = self.attributes()?;
            Shape::Array { count, body: self.block()? }
        } else if self.eat_token(Token::Packet) {
            let name = self.word("a packet's name")?;
            let arguments = if self.eat('(') { self.arguments()? } else { Vec::new() };
            Shape::Packet { name, arguments }
        } else {
            Shape::Typed(self.type_name()?)
        };

        attributes.extend(self.attributes()?);
        Ok(Field { doc, name, shape, attributes })
    }

    fn field_name(&mut self) -> Parsed<Word> {
        let name = self.word("a field's name")?;
        if self.eat(':') {
            return Ok(name);
        }
        Err(self.expected_with("`:`", |error| {
            error.hint("a field is written `name: type;`");
            error.suggest(&name.text, DIRECTIVES.into_iter().chain(["classify"]));
        }))
    }

    pub(super) fn type_name(&mut self) -> Parsed<TypeName> {
        let name = self.word("a type")?;
        let mut size = None;

        if self.eat('[') {
            size = Some(self.expression()?);
            self.expect(']')?;
        }
        Ok(TypeName { name, size })
    }

    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        loop {
            let after_block = self.previous().token == Token::Mark('}');
            let is_attribute = match self.peek() {
                Token::When => true,
                // Unless it starts `variant name: type`, after a missing `;`.
                Token::Variant => self.peek_at(2) != Token::Mark(':') || self.blocks_open > 0,
                Token::Word if self.peek_at(1) == Token::Mark(':') => false,
                Token::Word if after_block && DIRECTIVES.contains(&self.slice()) => false,
                Token::Word => !self.at_statement_keyword(),
                _ => false,
            };
            if !is_attribute {
                return Ok(attributes);
            }
            self.cast(Role::Attribute);
            attributes.push(self.attribute()?);
        }
    }

    pub(super) fn attribute(&mut self) -> Parsed<Attribute> {
        let is_variant = self.peek() == Token::Variant;
        let name = self.bounded(self.slice().to_owned())?;
        let (mut arguments, mut tags) = (Vec::new(), None);

        if is_variant && self.peek() == Token::Word {
            arguments.push(self.name_alone()?);
        } else if is_variant {
            tags = Some(self.alternatives(Role::Tag, Self::tag)?);
        } else if self.eat('(') {
            arguments = self.arguments()?;
        }
        Ok(Attribute { span: name.span.to(self.previous().span), name, arguments, tags })
    }

    fn name_alone(&mut self) -> Parsed<Expr> {
        let name = self.word("a name")?;
        let span = name.span;
        Ok(Expr { kind: ExprKind::Path(vec![name]), span, depth: 1 })
    }

    /// `{ | … | … }`, with at least one alternative. Each is given the doc comment before its bar.
    pub(super) fn alternatives<T>(
        &mut self,
        role: Role,
        parse: impl Fn(&mut Self, String) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.span();
        self.expect('{')?;
        let mut all = Vec::new();

        while all.is_empty() || self.peek() == BAR {
            let doc = self.doc();
            if !self.eat_as(BAR, role) {
                return Err(self.expected("`|`"));
            }
            all.push(parse(self, doc)?);
        }
        self.close(opening).map(|()| all)
    }

    pub(super) fn tag(&mut self, doc: String) -> Parsed<Tag> {
        let value = self.pattern()?;
        let is_default = self.eat_token(Token::FatArrow);
        if !is_default {
            self.expect_arrow()?;
        }
        Ok(Tag { doc, value, name: self.word("a tag")?, is_default })
    }

    fn arm(&mut self, doc: String) -> Parsed<Arm> {
        let start = self.span();
        let mut patterns = vec![self.pattern()?];
        while self.eat(',') {
            patterns.push(self.pattern()?);
        }
        let span = start.to(self.previous().span);

        let label = self.eat_as(Token::Mark(':'), Role::Joint).then(|| self.label()).transpose()?;
        let guard =
            self.eat_as(Token::When, Role::Attribute).then(|| self.parenthesized()).transpose()?;
        self.expect_arrow()?;

        let first_token = self.index;
        let body = self.statements(true)?;
        let spelling = self.spelling_since(first_token);
        Ok(Arm { doc, span, patterns, label, guard, body, spelling })
    }

    fn label(&mut self) -> Parsed<Word> {
        if self.peek() == Token::Word {
            return self.word("a label");
        }
        let text = self.readable_text("a label")?;
        self.bounded(text)
    }
}
