//! From tokens to `and`, `or` and `not` over primitives.

use wireloom_protocols::variants::Ethertype;

use super::arithmetic::{Arithmetic, Comparison};
use super::error::{FilterError, Position};
use super::lexer::{Token, tokens};
use super::logic::{Join, Logic};
use super::names;
use super::primitive::{Direction, Header, Primitive, Syntax};
use super::qualifiers::{Kind, Qualifiers, Value};

/// Room for a list of some thousand hosts.
const MAX_BYTES: usize = 64 << 10;

/// Each stage recurses into parentheses, brackets and `not`.
const MAX_DEPTH: usize = 64;

pub(super) fn parse(text: &str) -> Result<Syntax, FilterError> {
    if text.len() > MAX_BYTES {
        let message = format!(
            "a filter may have at most {} KiB; use `net` and `portrange` to shorten it",
            MAX_BYTES >> 10
        );
        return Err(Position::START.error(message));
    }
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0, carried: None };
    if parser.peek(0).text.is_empty() {
        return Ok(Logic::Constant(true));
    }

    let syntax = parser.chain(Parser::term)?;
    parser.expect("", "`and` or `or`")?;
    Ok(syntax)
}

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    /// What a bare value inherits, as the 443 of `port 80 or 443` does.
    carried: Option<Qualifiers>,
}

type Rule<'a> = fn(&mut Parser<'a>) -> Result<Syntax, FilterError>;

impl<'a> Parser<'a> {
    pub(super) fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    pub(super) fn take(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0).text == text;
        self.next += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str, what: &str) -> Result<(), FilterError> {
        if self.eat(text) { Ok(()) } else { Err(self.peek(0).expected(what)) }
    }

    pub(super) fn nested<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T, FilterError>,
    ) -> Result<T, FilterError> {
        if self.depth == MAX_DEPTH {
            let message = format!("a filter may nest at most {MAX_DEPTH} deep");
            return Err(self.peek(0).position.error(message));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn chain(&mut self, operand: Rule<'a>) -> Result<Syntax, FilterError> {
        let mut chain = operand(self)?;

        while let Some(join) = join(self.peek(0).text) {
            self.take();
            let right = operand(self)?;

            let is_absorbed = match (chain.last_alternative(), join, &right) {
                (Some((_, left)), Join::Or, Logic::Leaf((_, right))) => left.absorb(right),
                _ => false,
            };
            if !is_absorbed {
                chain = chain.join(join, right);
            }
        }
        Ok(chain)
    }

    /// `not` or parentheses around operands, if that is what comes next.
    fn compound(&mut self, operand: Rule<'a>) -> Result<Option<Syntax>, FilterError> {
        if self.eat("not") || self.eat("!") {
            return Ok(Some(self.nested(operand)?.negated()));
        }
        if !self.eat("(") {
            return Ok(None);
        }

        // Qualifiers do not get out of parentheses.
        let carried = self.carried;
        let inner = self.nested(|parser| parser.chain(operand))?;
        self.carried = carried;

        self.expect(")", "`and`, `or` or `)`")?;
        Ok(Some(inner))
    }

    fn term(&mut self) -> Result<Syntax, FilterError> {
        let first = self.peek(0);

        let primitive = if self.is_at_relation() {
            self.relation()?
        } else if let Some(compound) = self.compound(Self::term)? {
            return Ok(compound);
        } else if let Some(primitive) = self.keyword()? {
            primitive
        } else {
            let header = names::header(first.text).inspect(|_| self.next += 1);
            if let Some(qualifiers) = self.qualifiers(header, first)? {
                self.carried = Some(qualifiers);
                return self.values();
            }
            match self.protocol(header, first)? {
                Some(primitive) => primitive,
                None => return self.values(),
            }
        };

        self.carried = None;
        Ok(Logic::Leaf((first.position, primitive)))
    }

    /// A primitive that takes no qualifiers.
    fn keyword(&mut self) -> Result<Option<Primitive>, FilterError> {
        let word = self.take();

        Ok(Some(match word.text {
            "less" => self.length(Comparison::AtMost)?,
            "greater" => self.length(Comparison::AtLeast)?,
            "vlan" => Primitive::Vlan(self.identifier("a VLAN", 12)?),
            "mpls" => Primitive::Mpls(self.identifier("an MPLS label", 20)?),
            "pppoes" => Primitive::PppoeSession(self.identifier("a PPPoE session", 16)?),
            "pppoed" => Primitive::Carries(Ethertype::PPPOE_DISCOVERY),
            "stp" => Primitive::Carries(names::SPANNING_TREE),
            _ => {
                self.next -= 1;
                return Ok(None);
            }
        }))
    }

    fn length(&mut self, comparison: Comparison) -> Result<Primitive, FilterError> {
        let token = self.take();
        let limit = token.number()?.ok_or_else(|| token.expected("a length in bytes"))?;

        Ok(Primitive::Relation(Arithmetic::Length, comparison, Arithmetic::Number(limit)))
    }

    /// The number that may follow `vlan` and its like.
    fn identifier(&mut self, what: &str, bits: u32) -> Result<Option<u32>, FilterError> {
        let in_parentheses = self.eat("(");
        let (token, max) = (self.peek(0), (1 << bits) - 1);

        match token.number()? {
            Some(number) if number <= max => {
                self.take();
                if in_parentheses {
                    self.expect(")", "`)`")?;
                }
                Ok(Some(number))
            }
            Some(_) => Err(token.error(format!("is too large for {what}, which ends at {max}"))),
            None if in_parentheses => Err(token.expected("a number")),
            None => Ok(None),
        }
    }

    /// A protocol on its own or with `broadcast` or `multicast`, or either of those alone.
    fn protocol(
        &mut self,
        header: Option<Header>,
        first: Token<'_>,
    ) -> Result<Option<Primitive>, FilterError> {
        let next = self.peek(0);
        let cast = (self.eat("broadcast") || self.eat("multicast")).then_some(next.text);

        Ok(Some(match (header, cast) {
            (None | Some(Header::Link), Some("broadcast")) => Primitive::LinkBroadcast,
            (None | Some(Header::Link), Some(_)) => Primitive::LinkMulticast,
            (Some(Header::Network(Ethertype::IPV4)), Some("broadcast")) => Primitive::Ipv4Broadcast,
            (Some(Header::Network(Ethertype::IPV4)), Some(_)) => Primitive::Ipv4Multicast,
            (Some(Header::Network(Ethertype::IPV6)), Some("multicast")) => Primitive::Ipv6Multicast,
            (_, Some(cast)) => {
                return Err(
                    first.error(format!("has no {cast}; write `ether {cast}` or `ip {cast}`"))
                );
            }
            (Some(Header::Link), None) => {
                return Err(
                    next.expected("`host`, `src`, `dst`, `proto`, `broadcast`, `multicast` or `[`")
                );
            }
            (Some(Header::Network(ethertype)), None) => Primitive::Carries(ethertype),
            (Some(Header::Transport(versions, number)), None) => {
                Primitive::Protocol(versions, number.into())
            }
            (None, None) => return Ok(None),
        }))
    }

    fn qualifiers(
        &mut self,
        header: Option<Header>,
        first: Token<'_>,
    ) -> Result<Option<Qualifiers>, FilterError> {
        let direction = self.direction();
        let word = self.peek(0);

        if let ("gateway" | "protochain", Some(advice)) = (word.text, names::replacement(word.text))
        {
            return Err(word.error(format!("is not supported; {advice}")));
        }
        let kind = Kind::of(word.text).inspect(|_| self.next += 1);
        if direction.is_none() && kind.is_none() {
            return Ok(None);
        }
        Qualifiers::new(header, direction, kind.unwrap_or(Kind::Host), first).map(Some)
    }

    fn direction(&mut self) -> Option<Direction> {
        let words = (self.peek(0).text, join(self.peek(1).text), self.peek(2).text);
        let (direction, len) = match words {
            ("src", Some(Join::Or), "dst") | ("dst", Some(Join::Or), "src") => {
                (Direction::Either, 3)
            }
            ("src", Some(Join::And), "dst") | ("dst", Some(Join::And), "src") => {
                (Direction::Both, 3)
            }
            ("src", ..) => (Direction::Src, 1),
            ("dst", ..) => (Direction::Dst, 1),
            _ => return None,
        };
        self.next += len;
        Some(direction)
    }

    /// A value under the carried qualifiers, or several in parentheses.
    fn values(&mut self) -> Result<Syntax, FilterError> {
        if let Some(compound) = self.compound(Self::values)? {
            return Ok(compound);
        }
        let word = self.take();
        let Some(qualifiers) = self.carried else { return Err(stray(word)) };

        if !word.is_word() || join(word.text).is_some() {
            return Err(word.expected(qualifiers.wanted()));
        }
        let prefix = self.eat("/").then(|| self.take());
        let mask = (prefix.is_none() && self.eat("mask")).then(|| self.take());

        let primitive = qualifiers.apply(Value { word, prefix, mask })?;
        Ok(Logic::Leaf((word.position, primitive)))
    }
}

fn join(word: &str) -> Option<Join> {
    match word {
        "and" | "&&" => Some(Join::And),
        "or" | "||" => Some(Join::Or),
        _ => None,
    }
}

/// The error for a token that starts no primitive, where there are no qualifiers to inherit.
fn stray(token: Token<'_>) -> FilterError {
    let word = token.text;

    if !token.is_word() || join(word).is_some() {
        token.expected("a condition such as `tcp` or `port 80`")
    } else if let Some(advice) = names::replacement(word) {
        token.error(format!("is not supported; {advice}"))
    } else if names::port(word).is_some() {
        token.error(format!("is the name of a port; write `port {word}`"))
    } else if word.starts_with(|it: char| it.is_ascii_digit()) || word.contains(':') {
        token.error("needs `host`, `net`, `port` or `ether host` before it")
    } else if word.split_once('.').is_some_and(|(protocol, _)| names::header(protocol).is_some()) {
        token.error(
            "is a display filter's field; write as for tcpdump: `host 192.0.2.1 and tcp port 80`",
        )
    } else if word.contains(|it: char| it.is_ascii_uppercase()) {
        token.error("is not a keyword; keywords are in lower case")
    } else {
        token
            .error("is not a keyword; start with `host`, `net`, `port` or a protocol such as `tcp`")
    }
}
