//! The cursor that generated code and the interpreter write with.

use core::ops::Range;

use crate::cover::{Cover, Head};
use crate::field::{gather, scatter};
use crate::name::Dictionary;
use crate::read::MAX_SIZE;
use crate::{Cause, Error, Field, Kind, Pseudo};

/// Stands for the caller's buffer in errors that belong to no field.
pub(super) const BUFFER: Field = Field::new(u32::MAX, "buffer", "", Kind::Group);

/// How often a packet is measured before its sizes count as unsettled. Each pass lets one more
/// length field grow, and real formats need two or three.
const MAX_PASSES: usize = 16;

/// No buffer is longer. Positions stop here, so that adding an offset to one cannot overflow.
const MAX_POSITION: usize = if usize::BITS > 56 { MAX_SIZE as usize } else { isize::MAX as usize };

/// A position in the buffer, and the first fault so far.
///
/// Writing never stops early. What does not fit is counted and dropped, so the same code measures
/// a packet when it is given no buffer: a *dry run*.
#[doc(hidden)]
pub struct Writer<'w> {
    pub(super) buffer: &'w mut [u8],
    pub(super) position: usize,
    /// The length of the real buffer, also during a dry run.
    pub(super) capacity: usize,
    pub(super) dry: bool,
    pub(super) fault: Option<Error>,
    pseudo: Option<Pseudo>,
    /// The DNS names written so far, and the offset from which pointers to them count.
    pub(super) names: Option<(&'w mut Dictionary, usize)>,
    /// Where a payload that is already in the buffer was reached, and where it really lies.
    pub(super) placed: Option<(usize, usize)>,
}

/// A state of a [`Writer`] to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Checkpoint {
    pub(super) position: usize,
    pub(super) names: usize,
}

impl<'w> Writer<'w> {
    #[inline]
    pub fn new(buffer: &'w mut [u8], position: usize) -> Self {
        let (capacity, position) = (buffer.len(), position.min(MAX_POSITION));
        let (fault, pseudo, names, placed) = (None, None, None, None);
        Self { buffer, position, capacity, dry: false, fault, pseudo, names, placed }
    }

    #[inline]
    pub fn dry(capacity: usize) -> Self {
        Self { capacity, dry: true, ..Self::new(&mut [], 0) }
    }

    /// The position at which writing ended, or the fault.
    #[inline(always)]
    pub fn finish(self) -> Result<usize, Error> {
        match self.fault.or(self.lack_of_room()) {
            Some(error) => Err(error),
            None => Ok(self.position),
        }
    }

    #[inline]
    pub(super) fn lack_of_room(&self) -> Option<Error> {
        let missing = self.position.saturating_sub(self.capacity) as u64;
        (missing > 0).then_some(Error::new(&BUFFER, self.capacity, Cause::NoRoom { missing }))
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The first fault so far.
    #[inline]
    pub fn fault(&self) -> Option<Error> {
        self.fault
    }

    #[inline(always)]
    pub fn fail(&mut self, field: &'static Field, cause: Cause) {
        core::hint::cold_path();
        self.fault = self.fault.or(Some(Error::new(field, self.position, cause)));
    }

    #[inline(always)]
    pub fn check(&mut self, holds: bool, field: &'static Field, cause: Cause) {
        if !holds {
            self.fail(field, cause);
        }
    }

    /// The result of an expression that can fail, or a stand-in after noting the fault.
    #[inline(always)]
    pub fn evaluated<T: Default>(&mut self, result: Result<T, Cause>, field: &'static Field) -> T {
        result.unwrap_or_else(|cause| {
            self.fail(field, cause);
            T::default()
        })
    }

    /// `number` if its field can hold it, or a stand-in after noting the fault.
    #[inline(always)]
    pub fn fit<T: Default + Ord>(&mut self, number: T, min: T, max: T, field: &'static Field) -> T {
        let fits = min <= number && number <= max;
        self.evaluated(if fits { Ok(number) } else { Err(Cause::DoesNotFit) }, field)
    }

    /// Passes over `len` bytes, and returns them if the buffer has room.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) -> Option<&mut [u8]> {
        let start = self.position;
        self.position = (start + len.min(isize::MAX as usize)).min(MAX_POSITION);
        self.buffer.get_mut(start..)?.get_mut(..len)
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.advance(bytes.len()) {
            room.copy_from_slice(bytes);
        }
    }

    /// Leaves room for a run whose fields are not all known yet.
    #[inline(always)]
    pub fn reserve(&mut self, len: usize) {
        self.advance(len);
    }

    /// Writes a run that was [reserved](Self::reserve).
    #[inline(always)]
    pub fn fill(&mut self, at: usize, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(at..).and_then(|rest| rest.get_mut(..bytes.len())) {
            room.copy_from_slice(bytes);
        }
    }

    /// Writes `len` zeros, if that is more than none.
    #[inline]
    fn pad(&mut self, len: i64) {
        if len > 0
            && let Some(room) = self.advance(usize::try_from(len).unwrap_or(usize::MAX))
        {
            room.fill(0);
        }
    }

    /// Writes zeros until the field that began at the offset `start` has `size` bytes.
    #[inline]
    pub fn pad_to(&mut self, start: usize, size: i64) {
        self.pad(size.saturating_sub(crate::exact::distance(start, self.position)));
    }

    /// Writes zeros up to the next multiple of `bytes` from the offset `start`.
    #[inline(always)]
    pub fn align(&mut self, start: usize, bytes: usize) {
        let over = self.position.wrapping_sub(start).checked_rem(bytes).unwrap_or(0);
        self.pad(if over == 0 { 0 } else { (bytes - over) as i64 });
    }

    /// Whether the bytes before `end` are really in the buffer, so that guards can peek at them.
    #[inline]
    pub fn has_written(&self, end: usize) -> bool {
        !self.dry && end <= self.buffer.len()
    }

    /// What a reader would peek at the start of `region`.
    #[inline]
    pub fn peek(&self, region: Range<usize>, len: usize, little: bool) -> Result<u64, Cause> {
        let bytes = self.buffer.get(region).and_then(|region| region.get(..len));
        bytes.map(|bytes| gather(bytes, little) as u64).ok_or(Cause::WrongArm)
    }

    /// Fills in a checksum field, which holds zero, once all that it covers is written.
    #[inline(always)]
    pub fn checksum(&mut self, cover: &Cover, head: Head) {
        let Some(place) = cover.place() else { return };

        if cover.checksum.pseudo.is_some() && self.pseudo.is_none() {
            self.check(cover.checksum.zero_is_absent, cover.checksum.field, Cause::NoPseudoHeader);
        } else if let Some(sum) = cover.to_write(self.buffer, head, self.pseudo)
            && let Some(bytes) = self.buffer.get_mut(place)
        {
            scatter(bytes, cover.is_little(), sum.into());
        }
    }

    /// Replaces addresses of the pseudo-header, and returns the one to restore afterwards.
    #[inline(always)]
    pub fn address(&mut self, source: Option<u16>, destination: Option<u16>) -> Option<Pseudo> {
        self.swap_pseudo(Pseudo::replace(self.pseudo, source, destination))
    }

    #[inline]
    pub fn swap_pseudo(&mut self, pseudo: Option<Pseudo>) -> Option<Pseudo> {
        core::mem::replace(&mut self.pseudo, pseudo)
    }

    /// Writes a packet from whose start DNS pointers count.
    #[inline]
    pub fn with_origin<R>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> R) -> R {
        let mut dictionary = Dictionary::new();
        let names = Some((&mut dictionary, self.position));
        let mut inner = Writer { buffer: &mut *self.buffer, names, ..*self };

        let result = write(&mut inner);
        (self.position, self.fault, self.placed) = (inner.position, inner.fault, inner.placed);
        result
    }

    /// Runs `write` on a copy of this writer. Code that is not inlined then never sees the
    /// address of the original, which can stay in registers.
    #[inline(always)]
    pub(super) fn detached<R>(&mut self, write: impl FnOnce(&mut Writer<'_>) -> R) -> R {
        let names = self.names.as_mut().map(|(dictionary, origin)| (&mut **dictionary, *origin));
        let mut inner = Writer { buffer: &mut *self.buffer, names, ..*self };

        let result = write(&mut inner);
        (self.position, self.fault, self.placed) = (inner.position, inner.fault, inner.placed);
        result
    }

    #[inline]
    pub(super) fn checkpoint(&self) -> Checkpoint {
        let names = self.names.as_ref().map_or(0, |(dictionary, _)| dictionary.len());
        Checkpoint { position: self.position, names }
    }

    #[inline]
    pub(super) fn rewind(&mut self, to: Checkpoint) {
        self.position = to.position;
        if let Some((dictionary, _)) = &mut self.names {
            dictionary.truncate(to.names);
        }
    }

    /// Writes a block that needs numbers before it has found them, such as a varint that holds
    /// the length of what follows it.
    ///
    /// `pass` takes a guess at the numbers and overwrites it with what it found. Dry runs repeat
    /// until the guess is right, so payloads are still copied once; twice if the block `peeks`,
    /// because its guards then need the bytes that follow them.
    #[inline(always)]
    pub fn settle<G: Clone + PartialEq, R>(
        &mut self,
        field: &'static Field,
        peeks: bool,
        guess: G,
        pass: impl FnMut(&mut Writer<'_>, &mut G) -> R,
    ) -> R {
        self.detached(|out| out.repeat_until_settled(field, peeks, guess, pass))
    }

    #[inline(never)]
    fn repeat_until_settled<G: Clone + PartialEq, R>(
        &mut self,
        field: &'static Field,
        peeks: bool,
        mut guess: G,
        mut pass: impl FnMut(&mut Writer<'_>, &mut G) -> R,
    ) -> R {
        let (start, fault, dry) = (self.checkpoint(), self.fault, self.dry);
        let buffer = core::mem::take(&mut self.buffer);
        self.dry = true;

        for _ in 0..MAX_PASSES {
            let tried = guess.clone();
            let result = pass(self, &mut guess);
            if guess == tried && dry {
                return result;
            }
            self.rewind(start);
            self.fault = fault;
            if guess == tried {
                break;
            }
        }

        (self.buffer, self.dry) = (buffer, dry);
        if peeks && !dry {
            pass(self, &mut guess.clone());
            self.rewind(start);
            self.fault = fault;
        }

        let mut found = guess.clone();
        let result = pass(self, &mut found);
        self.check(found == guess, field, Cause::Unsettled);
        result
    }
}

impl core::fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Writer").field("position", &self.position).finish_non_exhaustive()
    }
}

/// Keeps what a pass of [`Writer::settle`] found, whatever its type.
#[doc(hidden)]
#[derive(Debug)]
pub struct Guess<T>(core::marker::PhantomData<T>);

impl<T: TryInto<i128>> Guess<T> {
    #[inline]
    pub fn keep(found: T) -> i128 {
        found.try_into().unwrap_or(0)
    }
}
