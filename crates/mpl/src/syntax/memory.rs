//! Parsing `remember`, and parameters with their `recall`.

use super::cursor::{Parsed, Parser};
use super::lexer::{Role, Token};
use super::tree::{Cell, Parameter, Recall, Statement, Word};
use crate::layout::Operator;

impl Parser<'_> {
    pub(super) fn remember(&mut self) -> Parsed<Statement> {
        self.advance();
        self.expect('(')?;
        let name = self.word("a name to remember it by")?;
        let cell = self.cell(name)?;

        if !self.eat_as(Token::Operator(Operator::Equal), Role::Infix(0)) {
            let hint = "write `remember(name = value);` or `remember(name[key] = value);`";
            return Err(self.expected_with("`=`", |error| _ = error.hint(hint)));
        }
        let value = self.expression()?;
        self.expect(')').map(|()| Statement::Remember(cell, value))
    }

    pub(super) fn parameter(&mut self) -> Parsed<Parameter> {
        let (ty, name) = (self.word("`int` or `bool`")?, self.word("a parameter's name")?);
        let (mut recall, mut attributes) = (None, Vec::new());

        while self.peek() == Token::Variant
            || (self.peek() == Token::Word && self.peek_at(1) == Token::Mark('('))
        {
            self.cast(Role::Attribute);
            match recall.is_none() && self.at_keyword("recall") {
                true => recall = Some(self.recall()?),
                false => attributes.push(self.attribute()?),
            }
        }
        Ok(Parameter { ty, name, recall, attributes })
    }

    fn recall(&mut self) -> Parsed<Recall> {
        const WHAT: &str = "a name that is remembered";
        self.advance();
        self.expect('(')?;

        let first = self.word(WHAT)?;
        let (whose, name) =
            if self.eat('.') { (Some(first), self.word(WHAT)?) } else { (None, first) };
        let cell = self.cell(name)?;
        self.expect(')').map(|()| Recall { whose, cell })
    }

    fn cell(&mut self, name: Word) -> Parsed<Cell> {
        let mut key = None;
        if self.eat('[') {
            key = Some(self.expression()?);
            self.expect(']')?;
        }
        Ok(Cell { name, key })
    }
}
