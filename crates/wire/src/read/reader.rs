//! The cursor that generated code and the interpreter read with.

use crate::field::gather;
use crate::name::Lengths;
use crate::{Cause, Cut, Error, Field, Value, Visitor};

/// No size may pass this, the largest address space in use. The compiler counts on it to prove
/// that arithmetic on sizes cannot overflow.
pub const MAX_SIZE: u64 = 1 << 56;

/// The unread part of a region of the input.
///
/// Whatever handles a failure takes the reader by value, so that it can stay in registers.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Reader<'a> {
    /// The input, from which offsets count.
    pub(super) whole: &'a [u8],
    pub(super) rest: &'a [u8],
    /// Bytes of the region that follow `rest` but were not captured.
    missing: u64,
    /// The offset from which DNS pointers count.
    pub(super) origin: usize,
    limit: Limit,
    pub(super) names: Lengths,
}

/// What is known of the end of a reader's region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    /// Nothing: any number of bytes may follow.
    Open,
    /// The packet cannot go past it, and may end earlier.
    Wire,
    /// The packet reaches it.
    Sized,
}

impl<'a> Reader<'a> {
    /// Reads bytes that more may follow.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        let limit = Limit::Open;
        Self { whole: bytes, rest: bytes, missing: 0, origin: 0, limit, names: Lengths::NONE }
    }

    /// Reads a cut. If its length is known, to go past that is invalid and not incomplete.
    #[inline]
    pub fn of_cut(cut: Cut<'a>) -> Self {
        let open = Self::new(cut.bytes());
        match cut.missing() {
            Some(missing) => Self { missing: missing.min(MAX_SIZE), limit: Limit::Wire, ..open },
            None => open,
        }
    }

    /// A copy for a view to keep, and to start reading from again.
    #[inline]
    pub const fn opening(&self) -> Self {
        Self { names: Lengths::NONE, ..*self }
    }

    #[inline]
    pub const fn whole(&self) -> &'a [u8] {
        self.whole
    }

    /// The captured bytes that are still to be read.
    #[inline]
    pub const fn ahead(&self) -> &'a [u8] {
        self.rest
    }

    /// The offset of `part`, which was read from this input.
    #[inline]
    pub fn offset_of(&self, part: &[u8]) -> usize {
        part.as_ptr().addr().wrapping_sub(self.whole.as_ptr().addr())
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.offset_of(self.rest)
    }

    /// MPL's `remaining()`, which counts bytes that were not captured.
    #[inline]
    pub fn remaining(&self) -> i64 {
        (self.rest.len() as u64 + self.missing) as i64
    }

    /// The offsets of the next `len` bytes, as far as they are there.
    #[inline]
    pub fn window(&self, len: usize) -> core::ops::Range<usize> {
        self.position()..self.position() + len.min(self.rest.len())
    }

    /// The offsets of the captured bytes that are still to be read.
    #[inline]
    pub fn extent(&self) -> core::ops::Range<usize> {
        self.window(usize::MAX)
    }

    /// Whether the region may go on past the bytes that are there.
    #[inline]
    pub fn may_go_on(&self) -> bool {
        self.limit == Limit::Open || self.missing > 0
    }

    /// What was read between `start` and this reader.
    #[inline(always)]
    pub fn since(&self, start: &Self) -> &'a [u8] {
        start.rest.get(..start.rest.len().wrapping_sub(self.rest.len())).unwrap_or_default()
    }

    /// Makes DNS pointers count from here, and returns where they counted from.
    #[inline]
    pub fn start_origin(&mut self) -> usize {
        let here = self.position();
        core::mem::replace(&mut self.origin, here)
    }

    #[inline]
    pub fn restore_origin(&mut self, origin: usize) {
        self.origin = origin;
    }

    #[inline(always)]
    pub fn fault(self, field: &'static Field, cause: Cause) -> Error {
        core::hint::cold_path();
        Error::new(field, self.position(), cause)
    }

    /// Why `len` bytes, which are more than there are, cannot be read.
    #[inline(always)]
    pub(super) fn shortage(self, len: u64) -> Cause {
        let lacking = len.saturating_sub(self.rest.len() as u64);
        match self.limit {
            _ if len > MAX_SIZE => Cause::BadSize,
            Limit::Open => Cause::Incomplete { missing: lacking },
            _ if lacking > self.missing => Cause::Overrun { excess: lacking - self.missing },
            Limit::Wire => Cause::Incomplete { missing: lacking },
            Limit::Sized => Cause::Incomplete { missing: self.missing },
        }
    }

    /// Works out an expression that can fail, on behalf of `field`.
    #[inline(always)]
    pub fn evaluate<T>(
        self,
        field: &'static Field,
        expression: impl FnOnce() -> Result<T, Cause>,
    ) -> Result<T, Error> {
        expression().map_err(|cause| self.fault(field, cause))
    }

    /// The integer in the next `len` bytes, which stay unread.
    #[inline]
    pub fn peek(&self, len: usize, little: bool) -> Result<u64, Cause> {
        let bytes = self.rest.get(..len).ok_or_else(|| self.shortage(len as u64))?;
        Ok(gather(bytes, little) as u64)
    }

    /// The same for a guard in a walk, whose `visitor` is told that those bytes decide the layout.
    #[inline]
    pub fn visit_peek<V: Visitor + ?Sized>(
        &self,
        len: usize,
        little: bool,
        visitor: &mut V,
    ) -> Result<u64, Cause> {
        visitor.peeked(self.window(len));
        self.peek(len, little)
    }

    /// Takes `len` bytes.
    #[inline(always)]
    pub fn take(&mut self, len: i64, field: &'static Field) -> Result<&'a [u8], Error> {
        // As unsigned, a negative length fails the same one comparison.
        let wanted = usize::try_from(len as u64).unwrap_or(usize::MAX);
        let Some((bytes, rest)) = self.rest.split_at_checked(wanted) else {
            return Err(self.fault(field, self.shortage(len as u64)));
        };
        self.rest = rest;
        Ok(bytes)
    }

    /// As [`take`](Self::take), for the rest of a header that states its own length. Here the
    /// compiler sees that the fixed part cancels out of the comparison.
    #[inline(always)]
    pub fn take_tail(&mut self, len: i64, field: &'static Field) -> Result<&'a [u8], Error> {
        let start = self.position();
        let end = start.wrapping_add(usize::try_from(len as u64).unwrap_or(usize::MAX));

        let region = self.whole.get(..start.wrapping_add(self.rest.len()));
        let halves = region.and_then(|region| region.split_at_checked(end));
        let Some((bytes, rest)) =
            halves.and_then(|(header, rest)| Some((header.get(start..)?, rest)))
        else {
            return Err(self.fault(field, self.shortage(len as u64)));
        };
        self.rest = rest;
        Ok(bytes)
    }

    /// Takes `remaining()` bytes.
    #[inline(always)]
    pub fn take_rest(&mut self, field: &'static Field) -> Result<&'a [u8], Error> {
        self.take(self.remaining(), field)
    }

    /// Skips to the next multiple of `bytes` from the offset `start`.
    #[inline(always)]
    pub fn align(
        &mut self,
        start: usize,
        bytes: usize,
        field: &'static Field,
    ) -> Result<(), Error> {
        let over = self.position().wrapping_sub(start).checked_rem(bytes).unwrap_or(0);
        self.take(if over == 0 { 0 } else { (bytes - over) as i64 }, field).map(drop)
    }

    /// A reader of `region`, which was taken from this input.
    #[inline]
    pub fn enter(&self, region: &'a [u8]) -> Self {
        Self { rest: region, missing: 0, limit: Limit::Sized, names: Lengths::NONE, ..*self }
    }

    /// Takes a region of `len` bytes, or as much of it as was captured.
    ///
    /// The caller ends it with [`finish`](Self::finish) or [`drain`](Self::drain), which report a cut.
    #[inline(always)]
    pub fn region(&mut self, len: i64, field: &'static Field) -> Result<Self, Error> {
        match self.take(len, field) {
            Ok(bytes) => Ok(self.enter(bytes)),
            Err(error) if error.missing().is_some() => {
                let missing = len as u64 - self.rest.len() as u64;
                let region = Self { missing, ..self.enter(self.rest) };

                self.rest = self.rest.get(self.rest.len()..).unwrap_or_default();
                Ok(region)
            }
            Err(error) => Err(error),
        }
    }

    /// Ends a region that its fields must fill.
    #[inline(always)]
    pub fn finish(self, field: &'static Field) -> Result<(), Error> {
        match self.remaining() {
            0 => Ok(()),
            bytes => Err(self.fault(field, Cause::Leftover { bytes: bytes as u64 })),
        }
    }

    /// Ends a region whose rest is padding, or is not to be looked into.
    #[inline(always)]
    pub fn drain(self, field: &'static Field) -> Result<(), Error> {
        match self.missing {
            0 => Ok(()),
            missing => Err(self.fault(field, Cause::Incomplete { missing })),
        }
    }

    /// Shows the unread bytes of a region to `visitor`, as the value of `field`.
    #[inline]
    pub fn visit_bytes<V: Visitor + ?Sized>(&self, field: &'static Field, visitor: &mut V) {
        let end = self.position() + self.rest.len();
        visitor.field(field, Value::Bytes(self.rest), bits(self.position(), end));
    }

    /// Shows `visitor` the value that was read from the offset `start` up to here.
    #[inline]
    pub fn visit<V: Visitor + ?Sized>(
        &self,
        field: &'static Field,
        value: Value<'_>,
        start: usize,
        visitor: &mut V,
    ) {
        visitor.field(field, value, bits(start, self.position()));
    }

    /// How much of a region was not captured.
    #[inline]
    pub const fn missing(&self) -> u64 {
        self.missing
    }

    /// The unread part of a region.
    #[inline]
    pub const fn as_cut(&self) -> Cut<'a> {
        Cut::new(self.rest, self.missing)
    }

    /// The same for a `region` just taken, whose size came from `remaining()`: if that was only
    /// what happened to be there, its true length is unknown.
    #[inline]
    pub fn as_open_cut(&self, region: &Self) -> Cut<'a> {
        let unknown = self.limit == Limit::Open && self.rest.is_empty() && region.missing == 0;
        if unknown { region.rest.into() } else { region.as_cut() }
    }
}

#[inline]
fn bits(start: usize, end: usize) -> core::ops::Range<usize> {
    start.saturating_mul(8)..end.saturating_mul(8)
}
