//! One packet of a frame.

use core::fmt;
use core::ops::Range;

use wireloom_wire::internal::{Cover, Reader, Skip};
use wireloom_wire::{Error, Field, Packet, Pseudo, Value, Verdict, Visitor};

use crate::candidate::Candidate;

/// A packet in a frame, with the bytes of all those inside it.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub(crate) frame: &'a [u8],
    pub(crate) candidate: Candidate<'a>,
    pub(crate) end: u32,
    pub(crate) trailer_end: u32,
    pub(crate) outcome: Outcome,
    pub(crate) at_limit: bool,
    pub(crate) has_candidates: bool,
}

/// How the reading of a layer ended. An error would make every layer larger, so it is not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Complete,
    Partial,
    Malformed,
}

/// How much of a [`Layer`] could be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// All of it.
    Complete,
    /// It is valid as far as it goes, and may go on: it was cut by a snap length, is a first
    /// fragment, is quoted by ICMP, or continues in the next segment of a stream.
    Partial,
    /// It breaks its spec. The error's offset counts from the start of the frame.
    ///
    /// Its payload is decoded only if the fault is in a sized region, or is that the payload is
    /// shorter than stated.
    Malformed(Error),
    /// Its payload is not decoded, since that lies deeper than [`MAX_DEPTH`](crate::MAX_DEPTH) or
    /// would make more than 16 candidates wait to be tried.
    AtLimit,
}

impl<'a> Layer<'a> {
    #[inline(always)]
    pub(crate) fn unread(frame: &'a [u8], candidate: Candidate<'a>) -> Self {
        let (end, outcome) = (candidate.region.end, Outcome::Complete);
        Self {
            frame,
            candidate,
            end,
            trailer_end: end,
            outcome,
            at_limit: false,
            has_candidates: false,
        }
    }

    /// The packet's name in its spec, such as `ipv4`.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.packet().packet()
    }

    /// Whether it is the packet that has the view `P`.
    #[inline]
    pub fn is<P: Packet>(&self) -> bool {
        self.packet() == P::FIELD
    }

    /// Its view, if it is a `P` that has all the bytes that its fields ask for.
    ///
    /// For one that is cut short, give [`bytes`](Self::bytes) to the packet's partial view.
    #[inline]
    pub fn view<P: Packet<Arguments = ()>>(&self) -> Option<P::View<'a>> {
        self.is::<P>().then(|| P::read(&mut Reader::new(self.bytes()), ()).ok())?
    }

    /// How much of it could be read.
    #[inline]
    pub fn status(&self) -> Status {
        match self.outcome {
            Outcome::Malformed => self.fault().map_or(Status::Partial, Status::Malformed),
            _ if self.at_limit => Status::AtLimit,
            Outcome::Partial => Status::Partial,
            Outcome::Complete => Status::Complete,
        }
    }

    /// Reads the layer again, to find why it is not complete.
    #[cold]
    pub(crate) fn fault(&self) -> Option<Error> {
        self.walk(&mut Skip).err().map(|error| self.in_frame(error))
    }

    fn in_frame(&self, error: Error) -> Error {
        Error::new(error.field(), self.offset() + error.offset(), error.cause())
    }

    /// How many layers are around it.
    #[inline]
    pub fn depth(&self) -> usize {
        self.candidate.region.depth.into()
    }

    /// Where it starts in the frame.
    #[inline]
    pub fn offset(&self) -> usize {
        self.candidate.region.start as usize
    }

    /// Its header and its payload. A partial or malformed layer has all the bytes that it was given.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.frame.get(self.offset()..self.end as usize).unwrap_or_default()
    }

    /// What follows it in the payload of the layer around it, and is no other layer. Ethernet's
    /// padding is the trailer of the IP packet.
    #[inline]
    pub fn trailer(&self) -> &'a [u8] {
        self.frame.get(self.end as usize..self.trailer_end as usize).unwrap_or_default()
    }

    /// The addresses that the layers around it lend to its checksums.
    #[inline]
    pub fn pseudo(&self) -> Option<Pseudo> {
        self.candidate.region.pseudo
    }

    /// Shows `visitor` the fields that can be read. Offsets count from the start of the layer.
    ///
    /// If the layer is partial or malformed, groups may be left open.
    #[inline]
    pub fn visit(&self, visitor: &mut dyn Visitor) {
        // The status already tells how the walk ends.
        let _ = self.walk(visitor);
    }

    #[inline(never)]
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<u32, Error> {
        self.candidate.walk(self.frame, visitor)
    }

    /// Checks the layer's own checksums. They are unverified unless all of the layer is there.
    pub fn verify_checksums(&self) -> Verdict {
        let mut verdict = Verdict::Absent;

        self.each_checksum(|_, latest| {
            verdict = match (verdict, latest) {
                (worse @ Verdict::Wrong(_), _) | (_, worse @ Verdict::Wrong(_)) => worse,
                (Verdict::Unverified, _) | (_, Verdict::Absent) => verdict,
                (_, latest) => latest,
            };
        });
        verdict
    }

    fn judge(&self, cover: &Cover) -> Verdict {
        match cover.verdict(self.bytes(), self.pseudo()) {
            Verdict::Absent => Verdict::Absent,
            _ if self.outcome != Outcome::Complete => Verdict::Unverified,
            Verdict::Wrong(error) => Verdict::Wrong(self.in_frame(error)),
            verdict => verdict,
        }
    }
}

/// Internal to Wireloom's own crates.
#[doc(hidden)]
impl Layer<'_> {
    /// Describes the packet as a whole.
    #[inline]
    pub fn packet(&self) -> &'static Field {
        self.candidate.entry.packet
    }

    /// The values of the packet's parameters, and perhaps zeros after them.
    #[inline]
    pub fn arguments(&self) -> &[i64] {
        self.candidate.entry.arguments(&self.candidate.arguments)
    }

    /// Whether another layer follows inside it. Only in a stream may that hope be in vain.
    #[inline]
    pub fn may_carry(&self) -> bool {
        self.has_candidates
    }

    /// Whether a user's bind put it here.
    #[inline]
    pub fn is_own(&self) -> bool {
        self.candidate.entry.is_own
    }

    /// Whether its packet has a `remember`.
    #[inline]
    pub fn remembers(&self) -> bool {
        self.candidate.entry.binding.remembers
    }

    /// Gives `found` each checksum of the layer, and what is known of it.
    pub fn each_checksum(&self, mut found: impl FnMut(&Cover, Verdict)) {
        self.visit(&mut Checksums(|cover: &Cover| found(cover, self.judge(cover))));
    }

    /// A faster [`visit`](Self::visit), which compiles the code of all packets once more for `V`.
    #[inline]
    pub fn visit_inline<V: Visitor>(&self, visitor: &mut V) {
        let _ = self.candidate.walk(self.frame, visitor);
    }
}

/// The visitor of checksums alone.
struct Checksums<F>(F);

impl<F: FnMut(&Cover)> Visitor for Checksums<F> {
    fn field(&mut self, _: &'static Field, _: Value<'_>, _: Range<usize>) {}

    fn run(&mut self, _: &[&'static Field], _: &[u8], _: usize, _: bool) {}

    fn checksum(&mut self, cover: &Cover) {
        self.0(cover);
    }

    fn skips(&self, _: Range<usize>) -> bool {
        true
    }
}

impl fmt::Debug for Layer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layer")
            .field("name", &self.name())
            .field("depth", &self.depth())
            .field("bytes", &(self.offset()..self.end as usize))
            .field("status", &self.status())
            .finish()
    }
}
