//! The words of one entry in a zone file, read from left to right.

use std::fmt::{self, Display};
use std::mem;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::binary::Alphabet;
use super::{address, mnemonic, names, string};
use crate::{DnsType, Name};

/// A word or a quoted string, by its place in some text. Its escapes are not yet resolved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) line: u32,
    /// Whether quotes stand just outside `start..end`.
    pub(crate) quoted: bool,
}

/// What is wrong with an entry.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) line: u32,
    pub(crate) message: String,
}

impl Mistake {
    #[cold]
    pub(crate) fn new(line: u32, message: impl Display) -> Box<Self> {
        Box::new(Self { line, message: message.to_string() })
    }
}

pub(super) type Result<T> = std::result::Result<T, Box<Mistake>>;

pub(super) const TOO_LONG: &str = "the data is longer than 65,535 bytes";

/// A cursor over tokens. Each method that takes a `what` uses it to say what was expected.
pub(crate) struct Fields<'a> {
    text: &'a [u8],
    tokens: &'a [Token],
    /// The line of the token that was taken last.
    line: u32,
    /// What relative names end in, in wire form. It is empty if it is not known.
    origin: &'a [u8],
    /// Room for decoded names and bytes, which is handed out from the front.
    spare: &'a mut [u8],
}

impl<'a> Fields<'a> {
    pub(crate) fn new(text: &'a [u8], tokens: &'a [Token], line: u32) -> Self {
        Self { text, tokens, line, origin: &[], spare: &mut [] }
    }

    /// Lets the rest of the fields be decoded.
    pub(super) fn with_room(self, origin: &'a [u8], spare: &'a mut [u8]) -> Self {
        Self { origin, spare, ..self }
    }

    pub(crate) fn line(&self) -> u32 {
        self.line
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// The token that comes after `skip` others, unless it is quoted.
    #[inline]
    pub(crate) fn peek(&self, skip: usize) -> Option<&'a [u8]> {
        self.tokens.get(skip).filter(|token| !token.quoted).map(|token| self.text_of(token))
    }

    /// The next token, quoted or not.
    #[inline]
    pub(crate) fn token(&mut self, what: &str) -> Result<&'a [u8]> {
        let token = self.tokens.split_off_first().ok_or_else(|| self.missing(what))?;
        self.line = token.line;
        Ok(self.text_of(token))
    }

    /// The next token, which must not be quoted.
    #[inline]
    pub(crate) fn word(&mut self, what: &str) -> Result<&'a [u8]> {
        match self.tokens {
            [Token { quoted: true, line, .. }, ..] => {
                Err(Mistake::new(*line, format_args!("expected {what}, without quotes")))
            }
            _ => self.token(what),
        }
    }

    /// A quoted string that touches the token before it, as in `key="value"`.
    pub(super) fn attached(&mut self) -> Option<&'a [u8]> {
        let token = self.tokens.first().filter(|token| token.quoted)?;
        self.text[..token.start as usize].ends_with(b"=\"").then(|| self.token("").ok())?
    }

    #[inline]
    pub(crate) fn parse<T>(
        &mut self,
        what: &str,
        parse: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<T> {
        let word = self.word(what)?;
        parse(word).ok_or_else(|| self.unexpected(what, word))
    }

    /// An unsigned number that fits `T`.
    #[inline]
    pub(super) fn number<T: TryFrom<u32>>(&mut self, what: &str) -> Result<T> {
        let word = self.word(what)?;

        decimal(word).ok_or_else(|| {
            let most = u32::MAX >> (32 - 8 * size_of::<T>());
            self.unexpected(format_args!("{what} from 0 to {most}"), word)
        })
    }

    pub(super) fn r#type(&mut self) -> Result<DnsType> {
        self.parse("a record type", mnemonic::type_of)
    }

    #[inline]
    pub(super) fn ipv4(&mut self) -> Result<Ipv4Addr> {
        self.parse("an IPv4 address", address::ipv4)
    }

    pub(super) fn ipv6(&mut self) -> Result<Ipv6Addr> {
        self.parse("an IPv6 address", address::ipv6)
    }

    pub(super) fn name(&mut self, what: &str) -> Result<Name<'a>> {
        let word = self.word(what)?;
        let Some(room) = self.spare.first_chunk_mut() else { return Err(self.mistake(TOO_LONG)) };
        let len = names::read(word, self.origin, room)
            .map_err(|cause| names::mistake(self.line, word, cause))?;

        Name::from_wire(self.keep(len)).map_err(|cause| self.mistake(cause))
    }

    /// A string of any length, with its escapes resolved.
    pub(super) fn bytes(&mut self, what: &str) -> Result<&'a [u8]> {
        let text = self.token(what)?;
        self.unescaped(text)
    }

    /// A `<character-string>` (RFC 1035, section 3.3).
    pub(super) fn string(&mut self, what: &str) -> Result<&'a [u8]> {
        match self.bytes(what)? {
            long if long.len() > 255 => Err(self.mistake(format_args!(
                "a string has {} bytes, and 255 is the most; split it, as in \"first\" \"second\"",
                long.len()
            ))),
            string => Ok(string),
        }
    }

    pub(super) fn unescaped(&mut self, text: &'a [u8]) -> Result<&'a [u8]> {
        if !text.contains(&b'\\') {
            return Ok(text);
        }

        let len = string::unescape(text, self.spare).map_err(|cause| self.mistake(cause))?;
        Ok(self.keep(len))
    }

    /// The bytes that `words` spell together in an `alphabet`.
    pub(super) fn decode(
        &mut self,
        what: &str,
        alphabet: &Alphabet,
        words: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<&'a [u8]> {
        let len = alphabet.decode(words, self.spare).map_err(|cause| {
            self.mistake(format_args!("expected {what} in {}, but {cause}", alphabet.name))
        })?;
        Ok(self.keep(len))
    }

    /// The bytes that the next word spells.
    pub(super) fn binary_word(&mut self, what: &str, alphabet: &Alphabet) -> Result<&'a [u8]> {
        let word = self.word(what)?;
        self.decode(what, alphabet, [word])
    }

    /// The bytes that all the remaining words spell, if there are any.
    pub(super) fn binary(&mut self, what: &str, alphabet: &Alphabet) -> Result<&'a [u8]> {
        let (text, tokens) = (self.text, mem::take(&mut self.tokens));
        if tokens.iter().any(|token| token.quoted) {
            return Err(self.mistake(format_args!("expected {what}, without quotes")));
        }

        let words = tokens.iter().map(|token| &text[token.start as usize..token.end as usize]);
        self.decode(what, alphabet, words)
    }

    /// Makes sure that no token is left.
    #[inline]
    pub(crate) fn finish(&self) -> Result<()> {
        self.tokens.first().map_or(Ok(()), |token| Err(self.extra(token)))
    }

    #[cold]
    fn extra(&self, token: &Token) -> Box<Mistake> {
        let text = self.text_of(token);
        let hint =
            if matches!(text, [b'#' | b'/', ..]) { "; a comment starts with `;`" } else { "" };

        Mistake::new(
            token.line,
            format_args!("expected the end of the line, found {}{hint}", excerpt(text)),
        )
    }

    #[cold]
    pub(crate) fn mistake(&self, message: impl Display) -> Box<Mistake> {
        Mistake::new(self.line, message)
    }

    #[cold]
    pub(crate) fn unexpected(&self, what: impl Display, found: &[u8]) -> Box<Mistake> {
        self.mistake(format_args!("expected {what}, found {}", excerpt(found)))
    }

    #[cold]
    fn missing(&self, what: &str) -> Box<Mistake> {
        self.mistake(format_args!("expected {what}, but the line ends"))
    }

    #[inline]
    fn text_of(&self, token: &Token) -> &'a [u8] {
        &self.text[token.start as usize..token.end as usize]
    }

    /// Gives away the first `len` bytes of the spare room.
    #[inline]
    fn keep(&mut self, len: usize) -> &'a [u8] {
        let (kept, spare) = mem::take(&mut self.spare).split_at_mut(len);
        self.spare = spare;
        kept
    }
}

/// Reads a number that is nothing but digits.
#[inline]
pub(crate) fn decimal<T: TryFrom<u32>>(word: &[u8]) -> Option<T> {
    let mut number = 0_u64;

    for byte in word {
        let digit = byte.wrapping_sub(b'0');
        number = number * 10 + u64::from(digit);
        if digit > 9 || number > u32::MAX.into() {
            return None;
        }
    }
    T::try_from(number as u32).ok().filter(|_| !word.is_empty())
}

/// Quotes the start of some input for a message, in printable ASCII.
pub(crate) fn excerpt(text: &[u8]) -> impl Display {
    const MOST: usize = 70;

    fmt::from_fn(move |f| {
        f.write_str("`")?;
        for &byte in text.iter().take(MOST) {
            match byte {
                b' '..=b'~' => write!(f, "{}", char::from(byte))?,
                _ => write!(f, "\\{byte:03}")?,
            }
        }
        f.write_str(if text.len() > MOST { "...`" } else { "`" })
    })
}
