//! Patterns, and matching one against the start of a message.
//!
//! Matching never goes back into a choice or a repeat that has succeeded, as in a parsing expression
//! grammar, so a signature reads like the parser of its protocol.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::encoding::Encoding;
use crate::byte_set::ByteSet;

/// The steps after which a pattern counts as not matching. No built-in one comes near.
const MAX_STEPS: u32 = 50_000;

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    /// With `folds_case`, the bytes are in lower case.
    Literal {
        bytes: Arc<[u8]>,
        folds_case: bool,
    },
    /// From `min` to `max` bytes of a set.
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Sequence(Arc<[Pattern]>),
    Choice(Arc<[Pattern]>),
    Repeat {
        item: Arc<Pattern>,
        min: usize,
        max: usize,
    },
    /// As few of `step` as lead to `goal`, and then that.
    Until {
        step: Arc<Pattern>,
        goal: Arc<Pattern>,
    },
    Not(Arc<Pattern>),
    Ahead(Arc<Pattern>),
    Number {
        encoding: Encoding,
        range: RangeInclusive<u32>,
        counts: Option<Arc<Counted>>,
    },
    /// The rest of what a length counts, which need not have arrived.
    Rest,
    /// Bytes that must be equal in the messages that confirm each other.
    Same(Arc<Pattern>),
    /// A byte that must go up along a series.
    Rising,
    Start,
    End,
}

/// What follows a length field: `number * factor + offset` bytes that match `content`.
#[derive(Debug)]
pub(crate) struct Counted {
    pub(crate) factor: i64,
    pub(crate) offset: i64,
    pub(crate) content: Pattern,
}

/// A datagram, or what there is of a stream from a place where a message may begin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) is_datagram: bool,
    /// Its side has sent nothing before it.
    pub(crate) is_first: bool,
}

/// What a match has noted for comparison with others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// A hash of the bytes in `same(…)`.
    pub(crate) same: u32,
    pub(crate) rising: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Match(Marks),
    /// More of the stream could make it match.
    Pending,
    Mismatch,
}

impl Pattern {
    #[inline]
    pub(crate) fn test(&self, message: Message<'_>) -> Outcome {
        let limit = if message.is_datagram { message.bytes.len() } else { usize::MAX };
        let mut attempt =
            Attempt { message, limit, marks: Marks::default(), shortages: 0, steps: MAX_STEPS };

        match attempt.take(self, 0) {
            _ if attempt.steps == 0 => Outcome::Mismatch,
            Some(_) => Outcome::Match(attempt.marks),
            None if attempt.shortages > 0 => Outcome::Pending,
            None => Outcome::Mismatch,
        }
    }
}

struct Attempt<'a> {
    message: Message<'a>,
    /// Where the datagram ends, or what the innermost length counts. In a stream, that can be
    /// beyond the bytes so far.
    limit: usize,
    marks: Marks,
    /// How often a byte was wanted that may yet come.
    shortages: u32,
    steps: u32,
}

impl<'a> Attempt<'a> {
    /// Matches `pattern` at the offset `at`, and gives the offset after it.
    #[inline(always)]
    fn take(&mut self, pattern: &Pattern, at: usize) -> Option<usize> {
        self.steps = self.steps.checked_sub(1)?;

        // Most steps are one of these two, and would cost less than their call.
        match pattern {
            Pattern::Literal { bytes, folds_case } => self.literal(bytes, *folds_case, at),
            Pattern::Run { set, min, max } => self.run(set, *min, *max, at),
            _ => self.take_any(pattern, at),
        }
    }

    #[inline(never)]
    fn take_any(&mut self, pattern: &Pattern, at: usize) -> Option<usize> {
        match pattern {
            Pattern::Literal { bytes, folds_case } => self.literal(bytes, *folds_case, at),
            Pattern::Run { set, min, max } => self.run(set, *min, *max, at),
            Pattern::Sequence(items) => items.iter().try_fold(at, |at, item| self.take(item, at)),
            Pattern::Choice(items) => items.iter().find_map(|item| self.try_out(item, at)),
            Pattern::Repeat { item, min, max } => self.repeat(item, *min, *max, at),
            Pattern::Until { step, goal } => self.until(step, goal, at),
            Pattern::Not(item) => {
                let shortages = self.shortages;
                (self.try_out(item, at).is_none() && self.shortages == shortages).then_some(at)
            }
            Pattern::Ahead(item) => self.take(item, at).map(|_| at),
            Pattern::Number { encoding, range, counts } => {
                self.number(*encoding, range, counts.as_deref(), at)
            }
            Pattern::Rest if self.limit == usize::MAX => Some(at.max(self.message.bytes.len())),
            Pattern::Rest => Some(self.limit),
            Pattern::Same(item) => self.same(item, at),
            Pattern::Rising => {
                self.marks.rising = Some(self.byte(at)?);
                Some(at + 1)
            }
            Pattern::Start => self.message.is_first.then_some(at),
            Pattern::End if self.limit != usize::MAX => (at == self.limit).then_some(at),
            Pattern::End => {
                self.shortages += u32::from(at > self.message.bytes.len());
                (at == self.message.bytes.len()).then_some(at)
            }
        }
    }

    /// The same, for where matching goes on after a failure, which must then leave no marks.
    #[inline(always)]
    fn try_out(&mut self, pattern: &Pattern, at: usize) -> Option<usize> {
        let marks = self.marks;
        let end = self.take(pattern, at);

        if end.is_none() {
            self.marks = marks;
        }
        end
    }

    /// The bytes that can be read from `at` on.
    #[inline]
    fn ahead(&self, at: usize) -> &'a [u8] {
        let bytes = self.message.bytes;
        bytes.get(at..self.limit.min(bytes.len())).unwrap_or_default()
    }

    /// Notes that there was no byte at `at`.
    #[inline]
    fn lack(&mut self, at: usize) {
        self.shortages += u32::from(at < self.limit);
    }

    #[inline]
    fn byte(&mut self, at: usize) -> Option<u8> {
        let byte = self.ahead(at).first().copied();

        if byte.is_none() {
            self.lack(at);
        }
        byte
    }

    #[inline]
    fn literal(&mut self, literal: &[u8], folds_case: bool, at: usize) -> Option<usize> {
        let ahead = self.ahead(at);
        let fold = |byte: &u8| if folds_case { byte.to_ascii_lowercase() } else { *byte };

        if !literal.iter().zip(ahead).all(|(wanted, byte)| *wanted == fold(byte)) {
            return None;
        }
        if ahead.len() < literal.len() {
            self.lack(at + ahead.len());
            return None;
        }
        Some(at + literal.len())
    }

    #[inline]
    fn run(&mut self, set: &ByteSet, min: usize, max: usize, at: usize) -> Option<usize> {
        let ahead = self.ahead(at);
        let ahead = &ahead[..max.min(ahead.len())];

        let count = ahead.iter().position(|byte| !set.has(*byte)).unwrap_or_else(|| {
            if ahead.len() < max {
                self.lack(at + ahead.len());
            }
            ahead.len()
        });
        self.steps = self.steps.saturating_sub(count as u32 / 8);
        (count >= min).then_some(at + count)
    }

    fn repeat(&mut self, item: &Pattern, min: usize, max: usize, mut at: usize) -> Option<usize> {
        for count in 0..max {
            match self.try_out(item, at) {
                Some(end) if end == at => break,
                Some(end) => at = end,
                None => return (count >= min).then_some(at),
            }
        }
        Some(at)
    }

    fn until(&mut self, step: &Pattern, goal: &Pattern, mut at: usize) -> Option<usize> {
        loop {
            at += self.pass_hopeless(step, goal, at);
            if let Some(end) = self.try_out(goal, at) {
                return Some(end);
            }
            at = self.take(step, at).filter(|end| *end > at)?;
        }
    }

    /// How many single bytes `step` takes before a literal `goal` could begin.
    #[inline]
    fn pass_hopeless(&mut self, step: &Pattern, goal: &Pattern, at: usize) -> usize {
        let (Pattern::Run { set, min: 1, max: 1 }, Pattern::Literal { bytes, folds_case: false }) =
            (step, goal)
        else {
            return 0;
        };
        let is_hopeless =
            |byte: &&u8| bytes.first().is_some_and(|it| it != *byte) && set.has(**byte);
        let count = self.ahead(at).iter().take_while(is_hopeless).count();

        self.steps = self.steps.saturating_sub(2 * count as u32);
        count
    }

    #[inline]
    fn number(
        &mut self,
        encoding: Encoding,
        range: &RangeInclusive<u32>,
        counts: Option<&Counted>,
        mut at: usize,
    ) -> Option<usize> {
        let number = encoding.read(|| self.byte(at).inspect(|_| at += 1));
        let number = number.filter(|number| range.contains(number))?;
        let Some(Counted { factor, offset, content }) = counts else { return Some(at) };

        let len = usize::try_from(i64::from(number) * factor + offset).ok()?;
        let end = at.checked_add(len).filter(|end| *end <= self.limit)?;

        let outer = std::mem::replace(&mut self.limit, end);
        let reached = self.take(content, at);
        self.limit = outer;
        reached.filter(|reached| *reached == end)
    }

    fn same(&mut self, item: &Pattern, at: usize) -> Option<usize> {
        let end = self.take(item, at)?;

        // FNV-1a. A peer that makes it collide could as well have sent equal bytes.
        for byte in self.ahead(at).iter().take(end - at) {
            self.marks.same = (self.marks.same ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
        }
        Some(end)
    }
}
