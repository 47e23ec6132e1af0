//! Files of TSIG keys, as BIND's `tsig-keygen` writes them:
//!
//! ```text
//! key "secondary" { algorithm hmac-sha256; secret "c2VjcmV0"; };
//! ```

use std::path::Path;

use wireloom_cli::{config, printable};
use wireloom_dns_core::NameBuf;
use wireloom_dns_core::tsig::{Algorithm, Key};

/// Reads the keys of a file. An error never quotes the file, since any word may be a secret.
pub(crate) fn read(path: &Path) -> Result<Vec<Key>, String> {
    parse(&config::read_text(path)?).map_err(|fault| format!("{}:{fault}", printable(path)))
}

fn parse(text: &str) -> Result<Vec<Key>, String> {
    let mut parser = Parser { rest: text };

    parser.keys().map_err(|cause| {
        let read = text[..text.len() - parser.rest.len()].trim_end();
        format!("{}: {cause}", read.matches('\n').count() + 1)
    })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn keys(&mut self) -> Result<Vec<Key>, String> {
        let mut keys = Vec::new();
        while !self.is_at_end()? {
            keys.push(self.key()?);
        }
        Ok(keys)
    }

    fn key(&mut self) -> Result<Key, String> {
        self.expect("key").map_err(|_| "expected `key NAME { … };`, as tsig-keygen writes it")?;
        let name: NameBuf = self.token()?.parse().map_err(|_| "the key's name is no DNS name")?;
        self.expect("{")?;

        let (mut algorithm, mut secret) = (None, None);
        loop {
            match &*self.token()?.to_ascii_lowercase() {
                "algorithm" if algorithm.is_none() => algorithm = Some(self.algorithm()?),
                "secret" if secret.is_none() => secret = Some(self.secret()?),
                "}" => break,
                _ => return Err("expected one `algorithm` and one `secret`, then `}`".into()),
            }
            self.expect(";")?;
        }

        let algorithm = algorithm.ok_or("the key has no `algorithm`")?;
        let secret = secret.ok_or("the key has no `secret`")?;
        self.expect(";")?;
        Ok(Key::new(name.as_name(), algorithm, &secret))
    }

    fn algorithm(&mut self) -> Result<Algorithm, &'static str> {
        (self.token()?.to_ascii_lowercase().parse())
            .map_err(|_| "expected hmac-sha256, hmac-sha1, hmac-sha224, hmac-sha384 or hmac-sha512")
    }

    fn secret(&mut self) -> Result<Vec<u8>, &'static str> {
        let text: String = self.token()?.split_whitespace().collect();
        let secret = data_encoding::BASE64.decode(text.as_bytes()).ok();

        secret.filter(|secret| !secret.is_empty()).ok_or("expected a secret in base64")
    }

    fn expect(&mut self, expected: &str) -> Result<(), String> {
        let found = self.token().is_ok_and(|token| token.eq_ignore_ascii_case(expected));
        found.then_some(()).ok_or_else(|| format!("expected `{expected}`"))
    }

    /// A word, a mark, or what stands between quotes.
    fn token(&mut self) -> Result<&'a str, &'static str> {
        const MARKS: [char; 4] = ['{', '}', ';', '"'];

        if self.is_at_end()? {
            return Err("the file ends in the middle of a key");
        }
        let (token, rest) = if let Some(quoted) = self.rest.strip_prefix('"') {
            quoted.split_once('"').ok_or("a quote is never closed")?
        } else if self.rest.starts_with(MARKS) {
            self.rest.split_at(1)
        } else {
            let end = self.rest.find(|next: char| next.is_whitespace() || MARKS.contains(&next));
            self.rest.split_at(end.unwrap_or(self.rest.len()))
        };
        self.rest = rest;
        Ok(token)
    }

    /// Skips space and comments, and tells whether that was all.
    fn is_at_end(&mut self) -> Result<bool, &'static str> {
        const COMMENTS: [(&str, &str); 3] = [("#", "\n"), ("//", "\n"), ("/*", "*/")];
        loop {
            self.rest = self.rest.trim_start();
            let Some((start, end)) = COMMENTS.iter().find(|it| self.rest.starts_with(it.0)) else {
                return Ok(self.rest.is_empty());
            };
            self.rest = &self.rest[start.len()..];
            self.rest = match self.rest.split_once(end) {
                Some((_, rest)) => rest,
                None if *end == "\n" => "",
                None => return Err("a comment is never closed"),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_in_any_layout() {
        let text = "# é\r\nkey \"one\" {\r\n\talgorithm hmac-sha256;\r\n\tsecret \"//8=\";\r\n};\n\
                    /* } */ KEY two.example{secret \"YW Jj\";algorithm \"HMAC-SHA1\";}; // end";
        let keys = parse(text).unwrap();
        let names: Vec<_> = keys.iter().map(|key| NameBuf::from(key.name()).to_string()).collect();

        assert_eq!(names, ["one.", "two.example."]);
    }

    #[test]
    fn a_fault_has_its_line_and_shows_no_secret() {
        for (text, fault) in [
            ("hmac-sha256:one:YWJj", "1: expected `key NAME { … };`, as tsig-keygen writes it"),
            ("key a {\n secret \"YWJ\"; };", "2: expected a secret in base64"),
            ("key a {\n secret \"YWJj\";\n};", "3: the key has no `algorithm`"),
            ("key a {\n secret \"YWJj;\n};", "2: a quote is never closed"),
            ("# old\n/* key a {\n};", "2: a comment is never closed"),
            ("key a {\n", "1: the file ends in the middle of a key"),
        ] {
            assert_eq!(parse(text).unwrap_err(), fault);
        }
    }
}
