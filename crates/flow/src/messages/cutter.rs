//! One direction of a flow: from pieces of a stream to whole messages.

use wireloom_wire::Error;

use super::{Framing, Reason};

/// A message that does not announce its length is parsed again whenever it grows. Once that has
/// covered this many bytes, it must grow by an eighth each time, which keeps the total linear.
const FREE_REPARSING: u64 = 16 << 20;

/// A shorter message turns up by chance too easily to overrule one that is under way.
const CONVINCING_LEN: usize = 8;

/// Whoever knows the protocol, and wants the results.
pub(super) trait Reader {
    fn max_len(&self) -> usize;

    fn frame(&mut self, bytes: &[u8], is_boundary: bool) -> Framing;

    /// Whether the search for a message may go on, after a try that looked at so many bytes.
    fn may_search(&mut self, examined: usize) -> bool;

    /// The message that was framed last.
    fn message(&mut self, offset: u64, bytes: &[u8]);

    fn skip(&mut self, offset: u64, bytes: &[u8], reason: Reason, error: Option<Error>);
}

#[derive(Debug, Default)]
pub(super) struct Cutter {
    /// The start of an unfinished message. It ends at `next`.
    buffer: Vec<u8>,
    /// How long that message is at least.
    needed: usize,
    /// The bytes that have been parsed in vain for it.
    reparsed: u64,
    /// The offset of the byte that comes next.
    next: u64,
    /// No message starts before this offset.
    resume_at: u64,
    /// It is not known that a message starts where the buffer or the next piece does.
    is_adrift: bool,
}

impl Cutter {
    pub(super) fn footprint(&self) -> usize {
        self.buffer.capacity()
    }

    /// Says that the stream's start was missed.
    pub(super) fn set_adrift(&mut self) {
        self.is_adrift = true;
    }

    /// Takes the `bytes` at `offset` of a stream.
    pub(super) fn push(&mut self, offset: u64, bytes: &[u8], reader: &mut impl Reader) {
        // Handlers can be away for a while.
        if offset != self.next {
            self.abandon(Reason::Gap, reader);
        }
        if self.is_adrift && !self.buffer.is_empty() && stands_alone(bytes, reader) {
            self.abandon(Reason::Adrift, reader);
        }
        self.next = offset + bytes.len() as u64;

        match self.buffer.is_empty() {
            true => self.cut(bytes, reader),
            false => self.extend(bytes, reader),
        }
    }

    /// Gives up the unfinished message, and tells whether there was one.
    pub(super) fn abandon(&mut self, reason: Reason, reader: &mut impl Reader) -> bool {
        // Its parsing may have been put off.
        if self.reparsed > FREE_REPARSING {
            let buffer = std::mem::take(&mut self.buffer);
            self.cut(&buffer, reader);
        }

        let buffer = std::mem::take(&mut self.buffer);
        let start = self.next - buffer.len() as u64;
        if !buffer.is_empty() {
            reader.skip(start, &buffer, reason, None);
            if !self.is_adrift {
                self.resume_at = start + self.needed as u64;
            }
        }
        (self.is_adrift, self.reparsed) = (true, 0);
        !buffer.is_empty()
    }

    /// Adds to the unfinished message as much as it needs of `bytes`, which end at `next`.
    fn extend(&mut self, bytes: &[u8], reader: &mut impl Reader) {
        let (held, mut taken) = (self.buffer.len(), 0);

        let framing = loop {
            // Doubling keeps the tries few, even if each asks for only one more byte.
            let wanted = self.needed.saturating_sub(self.buffer.len()).max(self.buffer.len());
            let more = &bytes[taken..bytes.len().min(taken + wanted)];
            self.buffer.extend_from_slice(more);
            taken += more.len();

            let len = self.buffer.len();
            if more.is_empty() || len < self.needed {
                return;
            }
            match reader.frame(&self.buffer, !self.is_adrift) {
                Framing::Missing(missing) if total(len, missing) <= reader.max_len() => {
                    self.reparsed += len as u64;
                    let growth = if self.reparsed > FREE_REPARSING { len / 8 } else { 0 };
                    self.needed = total(len, missing).max(len + growth);
                }
                framing => break framing,
            }
        };

        let mut buffer = std::mem::take(&mut self.buffer);
        let start = self.next - (held + bytes.len()) as u64;
        let used = self.settle(start, &buffer, framing, reader).unwrap_or_else(|error| {
            reader.skip(start, &buffer[..held], self.lose_step(), error);
            held
        });

        match used.checked_sub(held) {
            Some(used) => self.cut(&bytes[used..], reader),
            None => {
                buffer.extend_from_slice(&bytes[taken..]);
                self.cut(&buffer[used..], reader);
            }
        }
    }

    /// Reads the messages in `bytes`, which end at `next`, and keeps the start of the last.
    fn cut(&mut self, mut bytes: &[u8], reader: &mut impl Reader) {
        self.reparsed = 0;

        while !bytes.is_empty() {
            let offset = self.next - bytes.len() as u64;
            if offset < self.resume_at {
                let len = (self.resume_at - offset).min(bytes.len() as u64) as usize;
                reader.skip(offset, &bytes[..len], Reason::Adrift, None);
                bytes = &bytes[len..];
                continue;
            }

            let framing = reader.frame(bytes, !self.is_adrift);
            if let Framing::Missing(missing) = framing
                && total(bytes.len(), missing) <= reader.max_len()
            {
                self.needed = total(bytes.len(), missing);
                return self.buffer.extend_from_slice(bytes);
            }

            let used = self.settle(offset, bytes, framing, reader).unwrap_or_else(|error| {
                let len = search(bytes, reader);
                reader.skip(offset, &bytes[..len], self.lose_step(), error);
                len
            });
            bytes = &bytes[used..];
        }
    }

    /// Passes on what `bytes` start with, and tells how many that took. It fails if no message
    /// starts there.
    fn settle(
        &mut self,
        offset: u64,
        bytes: &[u8],
        framing: Framing,
        reader: &mut impl Reader,
    ) -> Result<usize, Option<Error>> {
        let is_sound = |len: usize| (1..=bytes.len()).contains(&len);

        let (len, reason, error) = match framing {
            Framing::Whole(len) if is_sound(len) && len <= reader.max_len() => {
                self.is_adrift = false;
                reader.message(offset, &bytes[..len]);
                return Ok(len);
            }
            Framing::Invalid(error) => return Err(error),
            Framing::Malformed(len, error) if self.is_adrift || !is_sound(len) => {
                return Err(error);
            }
            Framing::Malformed(len, error) => (len, Reason::Malformed, error),
            Framing::Whole(len) if is_sound(len) => (len, Reason::TooLong, None),
            Framing::Missing(missing) if !self.is_adrift => {
                self.resume_at = offset.saturating_add(total(bytes.len(), missing) as u64);
                self.is_adrift = true;
                (bytes.len(), Reason::TooLong, None)
            }
            Framing::Whole(_) | Framing::Missing(_) => return Err(None),
        };
        reader.skip(offset, &bytes[..len], reason, error);
        Ok(len)
    }

    /// No message starts where one was tried. Tells what to call that.
    fn lose_step(&mut self) -> Reason {
        if std::mem::replace(&mut self.is_adrift, true) { Reason::Adrift } else { Reason::Invalid }
    }
}

/// Reads the messages in a datagram, which owe nothing to any other.
pub(super) fn cut_datagram(mut offset: u64, mut bytes: &[u8], reader: &mut impl Reader) {
    while !bytes.is_empty() {
        let outcome = match reader.frame(bytes, true) {
            Framing::Missing(_) => return reader.skip(offset, bytes, Reason::Unfinished, None),
            framing => Cutter::default().settle(offset, bytes, framing, reader),
        };
        match outcome {
            Ok(len) => (offset, bytes) = (offset + len as u64, &bytes[len..]),
            Err(error) => return reader.skip(offset, bytes, Reason::Invalid, error),
        }
    }
}

fn total(len: usize, missing: u64) -> usize {
    len.saturating_add(missing.max(1).try_into().unwrap_or(usize::MAX))
}

/// How many of `bytes` come before a whole message that is followed by nothing invalid.
fn search(bytes: &[u8], reader: &mut impl Reader) -> usize {
    for start in 1..bytes.len() {
        let rest = &bytes[start..];
        let examined = match reader.frame(rest, false) {
            Framing::Whole(len) if len > 0 => match rest.get(len..).map(|it| follows(it, reader)) {
                Some(true) => return start,
                _ => rest.len(),
            },
            Framing::Invalid(error) => error.map_or(0, |error| error.offset()),
            _ => rest.len(),
        };
        if !reader.may_search(examined) {
            break;
        }
    }
    bytes.len()
}

/// Whether `bytes` can come after a message.
fn follows(bytes: &[u8], reader: &mut impl Reader) -> bool {
    bytes.is_empty()
        || match reader.frame(bytes, false) {
            Framing::Whole(_) => true,
            Framing::Missing(missing) => total(bytes.len(), missing) <= reader.max_len(),
            _ => false,
        }
}

/// Whether `bytes` are whole messages and nothing else, which is unlikely inside another.
fn stands_alone(mut bytes: &[u8], reader: &mut impl Reader) -> bool {
    let mut longest = 0;

    while !bytes.is_empty() {
        match reader.frame(bytes, false) {
            Framing::Whole(len) if (1..=bytes.len()).contains(&len) => {
                (bytes, longest) = (&bytes[len..], longest.max(len));
            }
            _ => return false,
        }
    }
    longest >= CONVINCING_LEN
}
