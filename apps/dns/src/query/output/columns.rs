//! Questions and records, in dig's columns.

use std::fmt::Display;

use wireloom_cli::Text;
use wireloom_dns_core::protocols::dns::QuestionsItem;
use wireloom_dns_core::{Record, text};

use crate::query::plan::Show;

const TAB: usize = 8;
const TTL_COLUMN: usize = 24;

/// A line that is being written.
struct Line<'a> {
    text: &'a mut Text,
    column: usize,
}

pub(super) fn question(text: &mut Text, question: QuestionsItem<'_>, show: Show) {
    let [class_column, type_column, _] = columns(show);

    // dig does not count the semicolon.
    text.byte(b';');
    let mut line = Line::start(text, text::name(question.name()));
    line.field(class_column, text::class(question.class()));
    line.field(type_column, text::r#type(question.r#type()));
    text.byte(b'\n');
}

pub(super) fn record(text: &mut Text, record: Record<'_>, show: Show) {
    let [class_column, type_column, data_column] = columns(show);
    let mut line = Line::start(text, text::name(record.name()));

    if show.ttl {
        line.field(TTL_COLUMN, record.ttl());
    }
    if show.class {
        line.field(class_column, text::class(record.class()));
    }
    line.field(type_column, text::r#type(record.r#type()));
    line.field(data_column, record.data_text());
    text.byte(b'\n');
}

/// Where the class, the type and the data start.
fn columns(show: Show) -> [usize; 3] {
    match (show.ttl, show.class) {
        (true, true) => [32, 40, 48],
        (false, false) => [24, 24, 32],
        _ => [24, 32, 40],
    }
}

impl<'a> Line<'a> {
    fn start(text: &'a mut Text, first: impl Display) -> Self {
        let mut line = Self { text, column: 0 };
        line.write(first);
        line
    }

    /// Writes `value` at a tab stop, or one place further on if that is passed.
    fn field(&mut self, stop: usize, value: impl Display) {
        let target = stop.max(self.column + 1);

        match target / TAB - self.column / TAB {
            0 => self.text.byte(b' '),
            tabs => (0..tabs).for_each(|_| self.text.byte(b'\t')),
        }
        self.column = target;
        self.write(value);
    }

    fn write(&mut self, value: impl Display) {
        let start = self.text.len();
        self.text.display(value);
        self.column += self.text.len() - start;
    }
}
