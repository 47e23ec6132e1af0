//! Parsing comparisons, such as `tcp[13] & 2 != 0`.

use wireloom_protocols::variants::IpProtocol;

use super::arithmetic::{Arithmetic, Comparison, Operator};
use super::error::FilterError;
use super::lexer::Token;
use super::names;
use super::parser::Parser;
use super::primitive::{Header, Primitive};

/// Each operator adds a level to a tree that is evaluated by recursion.
const MAX_OPERATORS: usize = 128;

/// How tightly a leading minus holds its operand.
const NEGATION: u8 = 6;

/// How tightly an operator holds what is on its left, and what is on its right.
fn binding(operator: Operator) -> (u8, u8) {
    match operator {
        Operator::Or => (1, 1),
        Operator::And => (2, 2),
        Operator::ShiftLeft | Operator::ShiftRight => (3, 3),
        Operator::Add | Operator::Subtract => (4, 4),
        Operator::Multiply | Operator::Divide => (5, 5),
        // libpcap's grammar gives these no precedence. They take one operand on their left, and
        // everything on their right.
        Operator::Remainder | Operator::Xor => (NEGATION + 1, 0),
    }
}

type Parsed = Result<Arithmetic<Header>, FilterError>;

impl Parser<'_> {
    pub(super) fn is_at_relation(&self) -> bool {
        let first = self.peek(0);
        let after = match first.text {
            "len" | "length" | "-" => return true,
            "(" => self.after_parentheses(),
            _ if self.peek(1).text == "[" => return true,
            _ if matches!(first.number(), Ok(Some(_))) => self.peek(1),
            _ => return false,
        };
        Operator::of(after.text).is_some() || Comparison::of(after.text).is_some()
    }

    fn after_parentheses(&self) -> Token<'_> {
        let (mut open, mut ahead) = (1, 1);

        while open > 0 {
            match self.peek(ahead).text {
                "(" => open += 1,
                ")" => open -= 1,
                "" => break,
                _ => {}
            }
            ahead += 1;
        }
        self.peek(ahead)
    }

    pub(super) fn relation(&mut self) -> Result<Primitive, FilterError> {
        let mut operators = 0;
        let left = self.arithmetic(0, &mut operators)?;

        let sign = self.take();
        let comparison = Comparison::of(sign.text)
            .ok_or_else(|| sign.expected("a comparison such as `!= 0`"))?;

        Ok(Primitive::Relation(left, comparison, self.arithmetic(0, &mut operators)?))
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn arithmetic(&mut self, floor: u8, operators: &mut usize) -> Parsed {
        let mut left = self.nested(|parser| parser.operand(operators))?;

        while let Some(operator) = Operator::of(self.peek(0).text)
            && binding(operator).0 > floor
        {
            let sign = self.take();
            *operators += 1;
            if *operators > MAX_OPERATORS {
                return Err(sign.error(format!(
                    "is over the {MAX_OPERATORS} operators that a comparison may have"
                )));
            }

            let right = self.arithmetic(binding(operator).1, operators)?;
            left = combine(left, operator, right, sign)?;
        }
        Ok(left)
    }

    fn operand(&mut self, operators: &mut usize) -> Parsed {
        let token = self.take();

        match token.text {
            "len" | "length" => Ok(Arithmetic::Length),
            "-" => Ok(match self.arithmetic(NEGATION, operators)? {
                Arithmetic::Number(number) => Arithmetic::Number(number.wrapping_neg()),
                other => Arithmetic::Negation(Box::new(other)),
            }),
            "(" => {
                let inner = self.arithmetic(0, operators)?;
                self.expect(")", "an operator or `)`").map(|()| inner)
            }
            _ if self.eat("[") => self.bytes(token, operators),
            word => {
                token.number()?.map(Arithmetic::Number).ok_or_else(|| match word.contains('-') {
                    true => token
                        .error("is not a known constant; to subtract, put spaces around the `-`"),
                    false => token.expected("a number, `len` or bytes such as `tcp[13]`"),
                })
            }
        }
    }

    /// What follows the bracket of `protocol[index:size]`.
    fn bytes(&mut self, protocol: Token<'_>, operators: &mut usize) -> Parsed {
        let is_ipsec = |number| matches!(IpProtocol(number), IpProtocol::AH | IpProtocol::ESP);
        let base = names::header(protocol.text)
            .filter(|header| !matches!(header, Header::Transport(_, number) if is_ipsec(*number)))
            .ok_or_else(|| {
                protocol.error(
                    "cannot be indexed; count from `link`, `ip`, `ip6`, `tcp`, `udp` or `icmp`",
                )
            })?;

        let index = Box::new(self.arithmetic(0, operators)?);
        let mut size = 1;
        if self.eat(":") {
            let token = self.take();
            size = match token.number()? {
                Some(size @ (1 | 2 | 4)) => size as u8,
                _ => return Err(token.expected("a size of 1, 2 or 4")),
            };
        }

        self.expect("]", "`]`")?;
        Ok(Arithmetic::Bytes { base, index, size })
    }
}

/// Works out at once what does not depend on the frame.
fn combine(
    left: Arithmetic<Header>,
    operator: Operator,
    right: Arithmetic<Header>,
    sign: Token<'_>,
) -> Parsed {
    match (operator, &right) {
        (Operator::Divide | Operator::Remainder, Arithmetic::Number(0)) => {
            return Err(sign.error("divides by zero"));
        }
        (Operator::ShiftLeft | Operator::ShiftRight, Arithmetic::Number(32..)) => {
            return Err(sign.error("shifts by more than 31 bits"));
        }
        _ => {}
    }

    if let (Arithmetic::Number(left), Arithmetic::Number(right)) = (&left, &right)
        && let Some(result) = operator.apply(*left, *right)
    {
        return Ok(Arithmetic::Number(result));
    }
    Ok(Arithmetic::Binary(Box::new(left), operator, Box::new(right)))
}
