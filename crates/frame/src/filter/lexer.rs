//! From text to words and signs.

use super::error::{FilterError, Position, quoted};
use super::names;

/// The longer of two that start alike comes first.
const SIGNS: [&str; 25] = [
    "&&", "||", "<<", ">>", "<=", ">=", "==", "!=", "(", ")", "[", "]", ":", "+", "-", "*", "/",
    "%", "&", "|", "^", "<", ">", "=", "!",
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// Empty at the end of the filter.
    pub(super) text: &'a str,
    pub(super) position: Position,
}

impl<'a> Token<'a> {
    pub(super) fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphanumeric() || first == '\\')
            || self.text.starts_with("::")
    }

    /// The word without the backslash that makes a name of a keyword.
    pub(super) fn name(&self) -> &'a str {
        self.text.strip_prefix('\\').unwrap_or(self.text)
    }

    /// The value of a named constant, or of a number as C writes it.
    pub(super) fn number(&self) -> Result<Option<u32>, FilterError> {
        let hex = self.text.strip_prefix("0x").or_else(|| self.text.strip_prefix("0X"));
        let (digits, radix) = match hex {
            Some(digits) => (digits, 16),
            None if self.text.starts_with('0') => (self.text, 8),
            None => (self.text, 10),
        };
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix.max(10))) {
            return Ok(names::constant(self.text));
        }

        u32::from_str_radix(digits, radix).map(Some).map_err(|_| {
            if digits.chars().all(|digit| digit.is_digit(radix)) {
                self.error("does not fit in 32 bits")
            } else {
                self.error("starts with 0 but is not octal; leave out the 0")
            }
        })
    }

    /// An error whose sentence starts with this token.
    pub(super) fn error(&self, predicate: impl AsRef<str>) -> FilterError {
        self.position.error(format!("{} {}", quoted(self.text), predicate.as_ref()))
    }

    pub(super) fn expected(&self, what: &str) -> FilterError {
        self.position.error(match self.text {
            "" => format!("the filter ends where {what} should follow"),
            text => format!("expected {what}, but found {}", quoted(text)),
        })
    }
}

/// The tokens of `text`, of which the last is empty.
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, FilterError> {
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (mut tokens, mut position, mut brackets) = (Vec::new(), Position::START, 0_usize);

    while let Some(first) = rest.chars().next() {
        let len = match first {
            '#' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let Some(len) = token_len(rest, brackets > 0) else {
                    let stray = Token { text: &rest[..first.len_utf8()], position };
                    return Err(stray.error("has no meaning in a filter; leave it out"));
                };
                tokens.push(Token { text: &rest[..len], position });
                len
            }
        };

        position.column += rest[..len].chars().count() as u32;
        match first {
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            '\n' => position = Position { line: position.line + 1, column: 1 },
            _ => {}
        }
        rest = &rest[len..];
    }

    tokens.push(Token { text: "", position });
    Ok(tokens)
}

/// A colon belongs to an address, except in the brackets of `tcp[0:2]`.
fn token_len(text: &str, in_brackets: bool) -> Option<usize> {
    let name = text.strip_prefix('\\').unwrap_or(text);

    if name.starts_with(char::is_alphanumeric) || (!in_brackets && name.starts_with("::")) {
        let goes_on =
            |it: char| it.is_alphanumeric() || "-_.".contains(it) || (it == ':' && !in_brackets);
        let word = name.split(|it| !goes_on(it)).next().unwrap_or(name);
        return Some(text.len() - name.len() + word.trim_end_matches(['-', '_']).len());
    }
    SIGNS.iter().find(|sign| text.starts_with(**sign)).map(|sign| sign.len())
}
