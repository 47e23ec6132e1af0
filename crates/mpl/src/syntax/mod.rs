//! Text to syntax tree. Nothing here knows what a name means.

mod cursor;
mod expression;
mod item;
pub(crate) mod lexer;
mod memory;
mod statement;
pub(crate) mod tree;

use crate::diagnostic::Diagnostics;

pub(crate) fn parse(text: &str, file: u32, diagnostics: &mut Diagnostics) -> tree::File {
    let lexemes = lexer::lex(text, file, diagnostics);
    cursor::Parser::new(text, lexemes, diagnostics).file()
}

/// Parses `text`, and gives its tokens with their roles in place of the tree.
pub(crate) fn lexemes(text: &str, diagnostics: &mut Diagnostics) -> Vec<lexer::Lexeme> {
    let lexemes = lexer::lex(text, 0, diagnostics);
    let mut parser = cursor::Parser::new(text, lexemes, diagnostics);

    parser.file();
    parser.lexemes
}
