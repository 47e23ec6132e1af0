//! Reading a run of fixed-size fields with one check of its length, and finding the fault in one.

use super::Reader;
use crate::{Cause, Error, Field, Visitor};

impl<'a> Reader<'a> {
    /// The next `N` bytes, if they are there.
    #[inline]
    pub fn next<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.rest.first_chunk()
    }

    /// Takes a run of fixed-size fields, if it is whole and `valid`.
    #[inline(always)]
    pub fn run<const N: usize>(
        &mut self,
        fields: &[&'static Field],
        little: bool,
        valid: impl FnOnce(&[u8; N]) -> bool,
    ) -> Result<&'a [u8; N], Error> {
        match self.rest.split_first_chunk() {
            Some((run, rest)) if valid(run) => {
                self.rest = rest;
                Ok(run)
            }
            // In line, all of this is dropped where the caller does not look at the error.
            _ => Err(self.error_in_run(fields, first_fault(fields, self.rest, little))),
        }
    }

    /// As [`run`](Self::run), and shows `visitor` the fields up to the first fault.
    #[inline(always)]
    pub fn visit_run<const N: usize, V: Visitor + ?Sized>(
        &mut self,
        fields: &[&'static Field],
        little: bool,
        visitor: &mut V,
        valid: impl FnOnce(&[u8; N]) -> bool,
    ) -> Result<&'a [u8; N], Error> {
        match self.rest.split_first_chunk() {
            Some((run, rest)) if valid(run) => {
                visitor.run(fields, run, self.position(), little);
                self.rest = rest;
                Ok(run)
            }
            _ => Err(self.diagnose(fields, little, visitor)),
        }
    }

    /// Finds the first field of a bad run that is refused or not whole.
    #[inline(always)]
    pub fn diagnose<V: Visitor + ?Sized>(
        self,
        fields: &[&'static Field],
        little: bool,
        visitor: &mut V,
    ) -> Error {
        let fault = first_fault_out_of_line(fields, self.rest, little);
        visitor.run(fields.get(..fault.0).unwrap_or_default(), self.rest, self.position(), little);
        self.error_in_run(fields, fault)
    }

    #[inline(always)]
    fn error_in_run(
        self,
        fields: &[&'static Field],
        (good, cause): (usize, Option<Cause>),
    ) -> Error {
        core::hint::cold_path();
        let len = fields.last().map_or(0, |last| last.span().end);
        let field = fields.get(good).copied().unwrap_or(&NO_FIELD);

        let cause = cause.unwrap_or_else(|| self.shortage(len as u64));
        Error::new(field, self.position() + field.span().start, cause)
    }
}

const NO_FIELD: Field = Field::new(u32::MAX, "packet", "", crate::Kind::Group);

/// How many of `fields` are good, and why the next is refused unless it is not whole.
#[inline(always)]
fn first_fault(fields: &[&Field], run: &[u8], little: bool) -> (usize, Option<Cause>) {
    let mut first = (fields.len(), None);

    // Backwards and with no early exit, since only so does the compiler see that it may drop it.
    for (index, field) in fields.iter().enumerate().rev() {
        match run.get(field.span()).map(|bytes| field.admit_bytes(bytes, little)) {
            Some(Ok(())) => {}
            refusal => first = (index, refusal.and_then(Result::err)),
        }
    }
    first
}

#[cold]
#[inline(never)]
fn first_fault_out_of_line(fields: &[&Field], run: &[u8], little: bool) -> (usize, Option<Cause>) {
    first_fault(fields, run, little)
}

/// The `LEN` bytes from `START` of a run.
#[inline]
pub fn part<const START: usize, const LEN: usize, const RUN: usize>(run: &[u8; RUN]) -> &[u8; LEN] {
    const { assert!(START + LEN <= RUN) };
    run.get(START..).and_then(<[u8]>::first_chunk).unwrap_or(const { &[0; LEN] })
}

/// Whether `value <= limit`, which is seldom so. Its high byte is tested first, and where it lies.
#[inline(always)]
pub fn is_small(value: u16, limit: u16) -> bool {
    let high = |word: u16| word.swap_bytes() as u8;
    if high(value) > high(limit) {
        return false;
    }
    core::hint::cold_path();
    value <= limit
}
