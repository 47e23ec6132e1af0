//! Finding where a message ends: by a generated packet, or by a function.

use std::fmt;

use wireloom_wire::internal::Reader;
use wireloom_wire::{Error, Packet};

use super::{Memory, Notes};
use crate::{Key, Side};

/// Bytes that may start with a message.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// There is at least one.
    pub bytes: &'a [u8],
    /// Their flow.
    pub key: &'a Key,
    /// Who sent them.
    pub sender: Side,
    /// A message must start here. If not, one is being looked for, and a framer should be strict.
    pub is_boundary: bool,
}

/// What an [`Input`] starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// A valid message of this many bytes.
    Whole(usize),
    /// A message that needs at least this many more. The framer is asked again when they are there.
    Missing(u64),
    /// A message of this many bytes that has a fault. The next one follows it.
    Malformed(usize, Option<Error>),
    /// Nothing that shows where it ends.
    Invalid(Option<Error>),
}

/// Cuts bytes into messages.
///
/// There are three kinds: [`Packets`], any function from an [`Input`] to a [`Framing`], and a pair of
/// framers, of which the first reads the client and the second the server.
pub trait Framer: 'static {
    /// What a handler gets beside a message's bytes.
    type View<'a>;

    /// Looks at the start of `input`. It may be asked about the same bytes more than once.
    fn frame(&mut self, input: &Input<'_>, memory: &Memory) -> Framing;

    /// Takes the message that its last call of [`frame`](Self::frame) found whole, which is all of
    /// `input`. This happens once for each. With `None` it is skipped as malformed.
    fn accept<'a>(&mut self, input: &Input<'a>, memory: &mut Memory) -> Option<Self::View<'a>>;
}

impl<F: FnMut(&Input<'_>) -> Framing + 'static> Framer for F {
    type View<'a> = ();

    fn frame(&mut self, input: &Input<'_>, _: &Memory) -> Framing {
        self(input)
    }

    fn accept(&mut self, _: &Input<'_>, _: &mut Memory) -> Option<()> {
        Some(())
    }
}

/// The view of a message, where each direction has a framer of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn<C, S> {
    /// The client sent it.
    Client(C),
    /// The server sent it.
    Server(S),
}

impl<C: Framer, S: Framer> Framer for (C, S) {
    type View<'a> = Turn<C::View<'a>, S::View<'a>>;

    fn frame(&mut self, input: &Input<'_>, memory: &Memory) -> Framing {
        match input.sender {
            Side::Client => self.0.frame(input, memory),
            Side::Server => self.1.frame(input, memory),
        }
    }

    fn accept<'a>(&mut self, input: &Input<'a>, memory: &mut Memory) -> Option<Self::View<'a>> {
        match input.sender {
            Side::Client => self.0.accept(input, memory).map(Turn::Client),
            Side::Server => self.1.accept(input, memory).map(Turn::Server),
        }
    }
}

/// The framer of a generated packet. Its views are valid throughout, checksums apart.
///
/// It carries out the `remember` and `recall` of the spec. A packet that is not
/// [`Framed`](wireloom_wire::Framed) takes all that has arrived, which suits only datagrams.
pub struct Packets<P: Packet> {
    arguments: P::Arguments,
    /// What the last packet that was framed would remember.
    notes: Notes,
}

impl<P: Packet<Arguments: Default>> Packets<P> {
    /// Until something is recalled, each parameter has its `default`, or else is zero or false.
    pub fn new() -> Self {
        Self::given(P::recalled(Default::default(), |recall| Some(recall.default)))
    }
}

impl<P: Packet<Arguments: Default>> Default for Packets<P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Packet> Packets<P> {
    /// The parameters have these values, unless others are recalled.
    pub fn given(arguments: P::Arguments) -> Self {
        Self { arguments, notes: Notes::default() }
    }

    fn arguments(&self, input: &Input<'_>, memory: &Memory) -> P::Arguments {
        P::recalled(self.arguments, |recall| memory.recall(recall, input.sender, input.bytes))
    }
}

impl<P: Packet + 'static> Framer for Packets<P> {
    type View<'a> = P::View<'a>;

    fn frame(&mut self, input: &Input<'_>, memory: &Memory) -> Framing {
        let (arguments, mut reader) = (self.arguments(input, memory), Reader::new(input.bytes));
        self.notes.clear();

        // Reading passes over sized regions, so it finds the length even of a malformed packet.
        let len = P::read(&mut reader, arguments).map(|_| reader.position());
        let mut validate = || P::walk(&mut Reader::new(input.bytes), arguments, &mut self.notes);

        match len.map_err(|error| (error.missing(), error)) {
            Ok(len) => match validate() {
                Ok(()) => Framing::Whole(len),
                Err(error) => Framing::Malformed(len, Some(error)),
            },
            Err((Some(missing), _)) if input.is_boundary => Framing::Missing(missing),
            Err((Some(missing), _)) => match validate() {
                Err(error) if error.missing().is_none() => Framing::Invalid(Some(error)),
                _ => Framing::Missing(missing),
            },
            Err((None, error)) => Framing::Invalid(Some(error)),
        }
    }

    fn accept<'a>(&mut self, input: &Input<'a>, memory: &mut Memory) -> Option<P::View<'a>> {
        let arguments = self.arguments(input, memory);

        self.notes.commit(input.sender, memory);
        P::read(&mut Reader::new(input.bytes), arguments).ok()
    }
}

impl<P: Packet> fmt::Debug for Packets<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Packets({} {:?})", P::FIELD, self.arguments)
    }
}
