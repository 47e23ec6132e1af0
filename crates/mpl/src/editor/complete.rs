//! What may be typed at a place.

use std::collections::HashSet;

use super::scope::{Inside, Scope, Spelled};
use super::vocabulary::{self as words, Words};
use super::{Analysis, is_declared};
use crate::layout::{FieldId, Packet, ROOT, Shape, Span};
use crate::syntax::lexer::Token;

/// One thing that may be typed.
#[derive(Debug)]
pub struct Completion {
    pub name: String,
    pub kind: Kind,
    /// Such as a field's declaration or a tag's value; may be empty.
    pub detail: String,
    pub doc: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Keyword,
    Type,
    Attribute,
    Function,
    Algorithm,
    Field,
    Packet,
    Variant,
    Tag,
    Table,
}

impl Analysis {
    /// What may stand in place of the word at `offset`, the likeliest first.
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let Some(scope) = Scope::at(self.text(), offset) else { return Vec::new() };
        let mut offer = Offer { analysis: self, scope: &scope, list: Vec::new() };

        match scope.inside() {
            Inside::File => offer.item(),
            Inside::Tags => {}
            Inside::Patterns(subject) => offer.pattern(subject),
            Inside::Statements | Inside::Arm => offer.statement(),
        }

        // What is nearer hides what is further out.
        let mut seen = HashSet::new();
        offer
            .list
            .retain(|completion| seen.insert((completion.name.clone(), completion.kind as u8)));
        offer.list
    }
}

struct Offer<'a> {
    analysis: &'a Analysis,
    scope: &'a Scope<'a>,
    list: Vec<Completion>,
}

impl<'a> Offer<'a> {
    fn item(&mut self) {
        let depth = self.scope.place.brackets.len();
        match self.scope.typed() {
            [] => self.words(Kind::Keyword, words::ITEMS),
            [first, ..] if first.text == "bind" => self.bind(),
            [first] if first.text == "extern" => self.add(Kind::Keyword, "type", "", ""),
            [first, _, colon] if first.token == Token::Variant && colon.is(':') => self.types(),
            [first, .., last] if first.token == Token::Packet => match depth {
                0 => self.words(Kind::Attribute, words::PACKET_ATTRIBUTES),
                _ if self.scope.place.brackets[0] != self.scope.place.statement + 2 => {
                    self.expression()
                }
                2.. => self.expression(),
                _ if last.is('(') || last.is(',') => self.words(Kind::Type, words::PARAMETERS),
                _ if last.token == Token::Variant => self.variants(),
                _ if !matches!(last.text, "int" | "bool") => {
                    self.words(Kind::Attribute, words::PARAMETER_ATTRIBUTES)
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn bind(&mut self) {
        let typed = self.scope.typed();
        let in_brackets = !self.scope.place.brackets.is_empty();
        let has_target = typed.iter().any(|it| it.token == Token::Arrow);

        match typed {
            _ if in_brackets && has_target => self.expression(),
            _ if in_brackets => {}
            [_] => {
                self.tables();
                self.packets();
            }
            [.., last] if last.is('.') => self.payloads(),
            [.., last] if last.token == Token::Arrow => {
                self.packets();
                if self.bound_packet().is_some() {
                    self.tables();
                }
            }
            _ if has_target => self.words(Kind::Attribute, words::BIND_OPTIONS),
            _ => {}
        }
    }

    fn pattern(&mut self, subject: usize) {
        let typed = self.scope.typed();
        match typed.last().map(|last| last.token) {
            _ if !self.scope.place.brackets.is_empty() => self.expression(),
            None | Some(Token::Mark(',') | Token::Range) => {
                self.tags_of(subject);
                self.add(Kind::Keyword, "_", "", "Any other value.");
            }
            Some(Token::Mark(':') | Token::When) => {}
            Some(_) => self.words(Kind::Keyword, words::GUARD),
        }
    }

    fn statement(&mut self) {
        match self.scope.typed() {
            _ if !self.scope.place.brackets.is_empty() => self.expression(),
            [] => self.words(Kind::Keyword, words::STATEMENTS),
            [only] if only.text == "else" => self.words(Kind::Keyword, &words::STATEMENTS[1..2]),
            [_, colon] if colon.is(':') => {
                self.types();
                self.words(Kind::Keyword, words::COMPOUNDS);
            }
            [.., last] if last.token == Token::Packet => self.packets(),
            [.., last] if last.token == Token::Variant => self.variants(),
            [first, _, ..] if first.token == Token::Classify => {
                self.words(Kind::Attribute, words::COMPOUND_ATTRIBUTES)
            }
            [_, colon, shape, ..] if colon.is(':') => match shape.token {
                Token::Word => self.words(Kind::Attribute, words::ATTRIBUTES),
                _ => self.words(Kind::Attribute, words::COMPOUND_ATTRIBUTES),
            },
            _ => {}
        }
    }

    /// Within brackets, so that at least one token is before the cursor.
    fn expression(&mut self) {
        let scope = self.scope;
        let last = scope.cursor - 1;
        let is_first = scope.place.brackets.last() == Some(&last);

        match scope.callee(0).map_or("", |callee| callee.text) {
            "recall" if is_first => {
                self.remembered();
                return self.words(Kind::Keyword, words::WHOSE);
            }
            "recall" => return self.remembered(),
            "remember" if is_first => return self.remembered(),
            _ if scope.tokens[last].is('.') => return self.members(last - 1),
            "peek" => return self.types(),
            "crc" => return self.words(Kind::Attribute, words::CRC_KEYS),
            "bit_order" => return self.words(Kind::Keyword, words::BIT_ORDERS),
            "checksum" if is_first => return self.algorithms(),
            "checksum" | "offset" | "sizeof" | "array_length" | "classify" => return self.fields(),
            "byte_order" => self.words(Kind::Keyword, words::BYTE_ORDERS),
            "const" | "default" | "value" | "min" | "max" if is_first => {
                self.tags_of(scope.place.statement)
            }
            _ => {}
        }
        if matches!(scope.tokens[last].token, Token::Operator(operator) if operator.is_comparison())
        {
            self.tags_of(last - 1);
        }
        self.fields();
        self.words(Kind::Function, words::FUNCTIONS);
        self.words(Kind::Keyword, words::TRUTHS);
    }

    fn add(&mut self, kind: Kind, name: &str, detail: &str, doc: &str) {
        self.list.push(Completion {
            name: name.into(),
            kind,
            detail: detail.into(),
            doc: doc.into(),
        });
    }

    fn add_field(&mut self, packet: &Packet, id: FieldId) {
        self.add(
            Kind::Field,
            &packet[id].name,
            &self.analysis.signature(packet, id),
            &packet[id].doc,
        );
    }

    fn words(&mut self, kind: Kind, words: Words) {
        words.iter().for_each(|(name, meaning)| self.add(kind, name, "", meaning));
    }

    fn types(&mut self) {
        self.analysis.externs.iter().for_each(|name| self.add(Kind::Type, name, "extern type", ""));
        self.words(Kind::Type, words::TYPES);
        self.words(Kind::Type, words::ORDERED_TYPES);
        words::suffixed_types()
            .for_each(|(name, meaning)| self.add(Kind::Type, &name, "", &meaning));
    }

    fn algorithms(&mut self) {
        self.words(Kind::Algorithm, words::ALGORITHMS);
        words::named_crcs()
            .for_each(|(name, meaning)| self.add(Kind::Algorithm, &name, "", &meaning));
    }

    fn packets(&mut self) {
        for packet in self.analysis.layout.packets.iter().rev() {
            self.add(
                Kind::Packet,
                &packet.name,
                &self.analysis.signature(packet, ROOT),
                &packet[ROOT].doc,
            );
        }
    }

    fn variants(&mut self) {
        for variant in self.analysis.layout.variants.iter().rev() {
            variant.name.iter().for_each(|name| self.add(Kind::Variant, name, "", &variant.doc));
        }
    }

    /// The names after `remember(`, which are in the text even while their packet has errors.
    fn remembered(&mut self) {
        let scope = self.scope;
        for (index, [keyword, bracket, name]) in scope.tokens.array_windows().enumerate() {
            if keyword.text == "remember"
                && bracket.is('(')
                && name.is_word()
                && index + 2 != scope.cursor
            {
                self.add(Kind::Field, name.text, "remembered", "");
            }
        }
    }

    fn tables(&mut self) {
        let tables = self.analysis.layout.tables.iter().filter(|table| !table.name.is_empty());
        tables.for_each(|table| self.add(Kind::Table, &table.name, "table", ""));
    }

    fn fields(&mut self) {
        if let Some(packet) = self.bound_packet() {
            let named = packet
                .ids()
                .skip(1)
                .filter(|id| is_declared(&packet[*id]) && packet.scope_of(*id) == ROOT);
            return named
                .filter(|id| !packet[*id].is_record())
                .for_each(|id| self.add_field(packet, id));
        }
        for name in self.visible() {
            match self.declared(name) {
                Some((packet, id)) => self.add_field(packet, id),
                None => self.add(Kind::Field, name.text, "", ""),
            }
        }
    }

    /// After `bind packet.`: the fields that can hold another packet, and the arms on the way to them.
    fn payloads(&mut self) {
        let Some(packet) = self.bound_packet() else { return };
        let path = self.scope.path_to(self.scope.cursor - 2);
        let is_payload = |id: &FieldId| {
            matches!(packet[*id].shape, Shape::Bytes) && packet.scope_of(*id) == ROOT
        };

        for id in packet.ids().filter(is_payload) {
            let arms = Vec::from_iter(
                packet.ancestors(id).filter(|it| matches!(packet[*it].shape, Shape::Arm { .. })),
            );
            if path[1..].iter().all(|label| arms.iter().any(|arm| packet[*arm].name == *label)) {
                let further =
                    arms.into_iter().take_while(|arm| !path[1..].contains(&&*packet[*arm].name));
                std::iter::once(id).chain(further).for_each(|id| self.add_field(packet, id));
            }
        }
    }

    /// The integers and nested packets in the packet whose path ends with the token `last`.
    fn members(&mut self, last: usize) {
        let Some(packet) = self.nested(&self.scope.path_to(last)) else { return };

        for id in
            packet.ids().filter(|id| packet[*id].parent == Some(ROOT) && is_declared(&packet[*id]))
        {
            if packet[id].integer().is_some() || matches!(packet[id].shape, Shape::Nested { .. }) {
                self.add_field(packet, id);
            }
        }
    }

    /// The tags of the field whose path ends with the token `last`.
    fn tags_of(&mut self, last: usize) {
        let path = self.scope.path_to(last);
        let field = match last == self.scope.place.statement {
            true => self.declared(&self.scope.tokens[last]),
            false => self.field(&path),
        };
        let variant = field.and_then(|(packet, id)| packet[id].variant);

        for tag in variant.iter().flat_map(|variant| &self.analysis.layout[*variant].tags) {
            self.add(Kind::Tag, &tag.name, &tag.value.to_string(), &tag.doc);
        }
    }

    fn visible(&self) -> Vec<&'a Spelled<'a>> {
        self.scope.visible(|name| {
            self.declared(name).is_some_and(|(packet, id)| packet[id].merged_into.is_some())
        })
    }

    fn declared(&self, name: &Spelled<'_>) -> Option<(&'a Packet, FieldId)> {
        let (start, end) = (name.range.start as u32, name.range.end as u32);
        self.analysis.field_at(Span { file: self.analysis.file, start, end })
    }

    fn packet(&self, name: &str) -> Option<&'a Packet> {
        self.analysis.layout.packet_named(name).map(|id| &self.analysis.layout[id])
    }

    /// The packet of `bind packet.field`.
    fn bound_packet(&self) -> Option<&'a Packet> {
        match self.scope.typed() {
            [bind, packet, dot, ..] if bind.text == "bind" && dot.is('.') => {
                self.packet(packet.text)
            }
            _ => None,
        }
    }

    fn field(&self, path: &[&str]) -> Option<(&'a Packet, FieldId)> {
        let (name, outer) = path.split_last()?;
        let packet = match (outer, self.bound_packet()) {
            ([], Some(bound)) => bound,
            ([], None) => {
                return self.declared(self.visible().into_iter().find(|it| it.text == *name)?);
            }
            _ => self.nested(outer)?,
        };
        Some((packet, packet.ids().find(|id| packet[*id].name == *name)?))
    }

    /// The packet in the field at `path`, even if the statement of that field is unfinished.
    fn nested(&self, path: &[&str]) -> Option<&'a Packet> {
        if path.len() > crate::limits::PACKET_DEPTH {
            return None;
        }
        if let ([name], None) = (path, self.bound_packet()) {
            let field = self.visible().into_iter().find(|it| it.text == *name)?;
            return self.packet(self.scope.nested_packet(field)?);
        }
        match self.field(path).map(|(packet, id)| &packet[id].shape)? {
            Shape::Nested { packet, .. } => Some(&self.analysis.layout[*packet]),
            _ => None,
        }
    }
}
