//! The walk from each layer to those in its payload.

use core::iter::FusedIterator;
use core::ops::Range;

use wireloom_wire::internal::MAX_LINK_ARGUMENTS;
use wireloom_wire::{Cause, Error};

use crate::candidate::{Candidate, Region};
use crate::custom::Refusal;
use crate::layer::Outcome;
use crate::scout::Scout;
use crate::{Decoder, Frame, Layer};

/// The most layers that are read one inside the other.
pub const MAX_DEPTH: usize = 64;

/// The layers of a frame, each before those that it holds. See [`Decoder::layers`].
#[derive(Clone, Debug)]
pub struct Layers<'a> {
    frame: &'a [u8],
    /// Until the first layer is asked for.
    pub(crate) link_type: Option<u16>,
    pub(crate) scout: Scout<'a>,
}

/// Whoever wants to know of refusals.
type Note<'n> = &'n mut dyn FnMut(Refusal);

impl<'a> Layers<'a> {
    /// It does no work, so that this large value is made in the caller's place and never moved.
    #[inline(always)]
    pub(crate) fn new(decoder: &'a Decoder, frame: Frame<'a>) -> Self {
        let region = Region::of_frame(&frame, decoder.is_bare);
        Self {
            frame: frame.bytes,
            link_type: Some(frame.link_type),
            scout: Scout::new(decoder, region),
        }
    }

    /// Internal: [`next`](Iterator::next) into the caller's `place`, which saves copying the layer.
    #[doc(hidden)]
    #[inline(always)]
    pub fn advance<'p>(&mut self, place: &'p mut Option<Layer<'a>>) -> Option<&'p Layer<'a>> {
        self.advance_noting(place, &mut |_| {})
    }

    /// Internal: also tells of the candidates that lose on the way, some of them more than once.
    #[doc(hidden)]
    #[inline(always)]
    pub fn advance_noting<'p>(
        &mut self,
        place: &'p mut Option<Layer<'a>>,
        note: Note<'_>,
    ) -> Option<&'p Layer<'a>> {
        if let Some(link_type) = self.link_type.take() {
            self.start(link_type);
        }

        // Nearly always there is nothing to choose.
        if let Some(candidate) = self.scout.waiting.pop_certain() {
            if !candidate.entry.is_needed {
                return None;
            }
            let layer = place.insert(Layer::unread(self.frame, *candidate));
            self.read(layer);

            if layer.outcome == Outcome::Malformed {
                self.salvage(layer);
            }
            return Some(layer);
        }

        while self.scout.waiting.len() > 0 {
            if let Some(layer) = self.choose(note) {
                return Some(place.insert(layer));
            }
        }
        None
    }

    #[inline(always)]
    fn start(&mut self, link_type: u16) {
        let Scout { decoder, waiting, region, .. } = &mut self.scout;

        for entry in decoder.entries(decoder.link_table, link_type.into()) {
            let (arguments, rank) = ([0; MAX_LINK_ARGUMENTS], entry.rank(false));
            waiting.push(Candidate { entry, arguments, region: *region, rank });
        }
        waiting.sort_from(0);
    }

    /// Checks the candidate of a `layer` that is still unread. Unless it is malformed, the
    /// candidates for its payloads are left waiting.
    #[inline(always)]
    fn read(&mut self, layer: &mut Layer<'a>) {
        let (region, waited) = (&layer.candidate.region, self.scout.waiting.len());

        (layer.end, layer.outcome) = match self.scout.walk(&layer.candidate, self.frame) {
            Ok(end) if region.partial && end == region.end => (end, Outcome::Partial),
            Ok(end) => (end, Outcome::Complete),
            Err(error) if error.missing().is_some() && !region.bare => {
                (region.end, Outcome::Partial)
            }
            Err(_) => (region.end, Outcome::Malformed),
        };
        layer.at_limit = self.scout.at_limit;
        layer.has_candidates = self.scout.keep_from(waited, layer.outcome != Outcome::Malformed);
    }

    /// Reads a candidate, and tells whether it is valid as far as it goes.
    ///
    /// Almost any bytes from the middle of a stream pass for a length prefix, so there the payload
    /// must be valid too.
    #[inline(never)]
    pub(crate) fn attempt(
        &mut self,
        mut candidate: Candidate<'a>,
        note: Note<'_>,
    ) -> (Layer<'a>, bool) {
        candidate.recall(self.frame, self.scout.guide);
        let waited = self.scout.waiting.len();
        let mut layer = Layer::unread(self.frame, candidate);
        self.read(&mut layer);
        let mut inner = waited..self.scout.waiting.len();

        let valid = layer.outcome != Outcome::Malformed
            && (!candidate.region.in_stream
                || inner.is_empty()
                || inner.any(|index| self.is_valid(index)));
        if !valid {
            if self.scout.decoder.has_own {
                self.explain(&candidate, waited, note);
            }
            self.scout.waiting.truncate(waited);
        }
        (layer, valid)
    }

    fn is_valid(&mut self, index: usize) -> bool {
        let waited = self.scout.waiting.len();
        let Some(mut candidate) = self.scout.waiting.get(index).copied() else { return false };
        candidate.recall(self.frame, self.scout.guide);

        // A stream within a stream, such as TLS's handshake, may start anywhere too.
        if candidate.region.sliced {
            return true;
        }
        let outcome = self.scout.walk(&candidate, self.frame);

        self.scout.waiting.truncate(waited);
        match outcome {
            // A lone message that ends before its stated length is more likely chance.
            Ok(_) => candidate.entry.binding.repeat || !candidate.region.is_cut(),
            Err(error) => error.missing().is_some(),
        }
    }

    /// Notes why `candidate` is invalid: by itself, or by that for its payload which waits at `inner`.
    #[cold]
    fn explain(&self, candidate: &Candidate<'a>, inner: usize, note: Note<'_>) {
        let waiting = &self.scout.waiting;
        let inner = (inner..waiting.len()).next_back().and_then(|index| waiting.get(index));
        let mut at_fault = *inner.unwrap_or(candidate);
        at_fault.recall(self.frame, self.scout.guide);
        if !(candidate.entry.is_own || at_fault.entry.is_own) {
            return;
        }

        let Candidate { entry, region, .. } = at_fault;
        let error = Layer::unread(self.frame, at_fault).fault().unwrap_or_else(|| {
            Error::new(entry.packet, region.end as usize, Cause::Leftover { bytes: region.missing })
        });
        let (offset, depth) = (candidate.region.start as usize, candidate.region.depth.into());
        note(Refusal { packet: candidate.entry.packet, offset, depth, error });
    }

    /// Decides the next payload: the first valid candidate, or else the first, or none in a stream.
    #[inline(never)]
    fn choose(&mut self, note: Note<'_>) -> Option<Layer<'a>> {
        let rivals = self.scout.waiting.next_rivals()?;
        let is_needed = |index| self.scout.waiting.get(index).is_some_and(|it| it.entry.is_needed);
        if !rivals.clone().any(is_needed) {
            self.scout.waiting.truncate(rivals.start);
            return None;
        }
        let mut first = None;

        for index in rivals.clone().rev() {
            let Some(&candidate) = self.scout.waiting.get(index) else { continue };
            let (mut layer, valid) = self.attempt(candidate, note);

            if valid {
                let next = self.is_repeated(&layer, rivals.clone(), note).then_some(layer.end);
                layer.trailer_end = next.unwrap_or(layer.trailer_end);
                self.scout.waiting.settle(rivals, next);
                return Some(layer);
            }
            first.get_or_insert(layer);
        }

        self.scout.waiting.truncate(rivals.start);
        let mut layer = first.filter(|layer| !layer.candidate.region.in_stream)?;
        self.salvage(&mut layer);
        Some(layer)
    }

    /// Leaves the candidates for the payload of a malformed `layer`, if it is sure where that starts.
    ///
    /// So it is when the fault lies in a sized region, such as a list of options, and when the
    /// payload is only shorter than stated. Capture tools that cut frames without a word are common.
    #[cold]
    fn salvage(&mut self, layer: &mut Layer<'a>) {
        let (mut candidate, waited) = (layer.candidate, self.scout.waiting.len());
        self.scout.is_lenient = true;

        let fault =
            self.scout.walk(&candidate, self.frame).err().filter(|it| it.missing().is_none());
        let is_sure = fault.is_none_or(|own| {
            self.scout.waiting.truncate(waited);
            candidate.region.partial = true;

            let cut = self.scout.walk(&candidate, self.frame).err();
            cut.is_some_and(|cut| cut.missing().is_some() && cut.field() == own.field())
        });
        self.scout.is_lenient = false;
        layer.has_candidates = self.scout.keep_from(waited, is_sure);
    }

    /// Whether the bytes after `layer` are another message, and not its trailer.
    fn is_repeated(&mut self, layer: &Layer<'a>, mut rivals: Range<usize>, note: Note<'_>) -> bool {
        let Candidate { entry, region, .. } = layer.candidate;
        if !entry.binding.repeat || layer.end == region.start || layer.end == region.end {
            return false;
        }

        let waited = self.scout.waiting.len();
        let accepts_the_rest = |index| {
            let Some(mut next) = self.scout.waiting.get(index).copied() else { return false };
            next.region.start = layer.end;

            let valid = next.entry.binding.repeat && self.attempt(next, note).1;
            self.scout.waiting.truncate(waited);
            valid
        };
        !region.in_stream || rivals.any(accepts_the_rest)
    }
}

impl<'a> Iterator for Layers<'a> {
    type Item = Layer<'a>;

    #[inline]
    fn next(&mut self) -> Option<Layer<'a>> {
        self.advance(&mut None).copied()
    }
}

impl FusedIterator for Layers<'_> {}
