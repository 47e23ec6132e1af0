//! Parsing what stands at the top of a file.

use super::cursor::{Parsed, Parser};
use super::lexer::{Role, Token};
use super::tree::{Bind, File, NamedVariant, Packet, Word};

const ITEMS: [&str; 5] = ["packet", "bind", "variant", "import", "extern"];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();

        while self.peek() != Token::End {
            let start = self.index;
            if self.item(&mut file).is_err() {
                self.skip_to_item(start);
            }
        }
        file
    }

    fn item(&mut self, file: &mut File) -> Parsed<()> {
        let word = self.slice();
        self.cast(Role::Statement);
        match word {
            "packet" => file.packets.push(self.packet()?),
            "bind" => file.binds.push(self.bind()?),
            "variant" => file.variants.push(self.named_variant()?),
            "import" => file.imports.push(self.import()?),
            "extern" => file.externs.push(self.extern_type()?),
            _ => {
                let what = "`packet`, `bind`, `variant`, `import` or `extern`";
                return Err(self.expected_with(what, |error| _ = error.suggest(word, ITEMS)));
            }
        }
        self.end_of_statement()
    }

    fn skip_to_item(&mut self, start: usize) {
        if self.index == start {
            self.advance();
        }
        while self.peek() != Token::End {
            let after_end = matches!(self.previous().token, Token::Mark(';' | '}'));
            let named = matches!(self.peek_at(1), Token::Word | Token::Text(_));

            if ITEMS.contains(&self.slice()) && named && (after_end || self.at_margin()) {
                return;
            }
            self.advance();
        }
    }

    fn import(&mut self) -> Parsed<Word> {
        self.advance();
        let text = self.readable_text("a path in quotes")?;
        Ok(Word { text, span: self.advance() })
    }

    fn extern_type(&mut self) -> Parsed<Word> {
        self.advance();
        if !self.at_keyword("type") {
            return Err(self.expected("`type`"));
        }
        self.advance();
        self.word("a type's name")
    }

    fn named_variant(&mut self) -> Parsed<NamedVariant> {
        let doc = self.doc();
        self.advance();
        let name = self.word("a variant's name")?;
        self.expect(':')?;

        Ok(NamedVariant {
            doc,
            name,
            of: self.type_name()?,
            tags: self.alternatives(Role::Tag, Self::tag)?,
        })
    }

    fn packet(&mut self) -> Parsed<Packet> {
        let doc = self.doc();
        self.advance();
        let name = self.word("a packet's name")?;

        let parameters = if self.eat('(') { self.list(')', Self::parameter)? } else { Vec::new() };

        Ok(Packet { doc, name, parameters, attributes: self.attributes()?, body: self.block()? })
    }

    fn bind(&mut self) -> Parsed<Bind> {
        self.advance();
        let mut from = vec![self.word("a table or a packet")?];
        while self.eat('.') {
            from.push(self.word("a field's name")?);
        }
        let patterns = self.eat('[').then(|| self.list(']', Self::pattern)).transpose()?;

        self.expect_arrow()?;
        let to = self.word("a table or a packet")?;
        let keys = self.eat('[').then(|| self.list(']', Self::expression)).transpose()?;
        let arguments =
            if keys.is_none() && self.eat('(') { self.arguments()? } else { Vec::new() };

        Ok(Bind { from, patterns, to, keys, arguments, options: self.attributes()? })
    }
}
