//! Data and windows (RFC 4254, section 5.2), and how channels take turns at the output.

use std::collections::BTreeSet;
use std::mem;

use wireloom_protocols::ssh_message::{
    ChannelDataBuilder, ChannelEofBuilder, ChannelExtendedData, ChannelExtendedDataBuilder,
    ChannelExtendedDataStream, WindowAdjustBuilder,
};

use super::pace::MAX_KEYSTROKE_LEN;
use super::{Channel, ChannelId, Connection, Event, Phase, State, Stream};
use crate::transport::{Arrival, BATCH_LEN, Role};
use crate::{Error, Transport};

/// The most data in one message, either way. Every implementation takes this much.
pub(super) const MAX_DATA_LEN: u32 = 32 << 10;

/// A write this short is a keystroke or the like. It may pass the writers that wait for room.
const SHORT_LEN: usize = 512;

/// What came of a [`Connection::read`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Read {
    /// So many bytes were read.
    Bytes(usize),
    /// There are none now. [`Event::Readable`] or [`Event::Closed`] will say when to try again.
    Blocked,
    /// There will be no more.
    End,
}

/// What came of a [`Connection::write`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// So many bytes are in the output.
    Bytes(usize),
    /// None fit now. [`Event::Writable`] or [`Event::Closed`] will say when to try again.
    Blocked,
    /// This direction has been closed.
    Closed,
}

/// A round ends whenever the output is empty. Channels that found no room then share the next.
#[derive(Default)]
pub(super) struct Turns {
    round: u64,
    waiting: BTreeSet<ChannelId>,
    contenders: usize,
    /// The least that a waiting channel had been served. One that was idle goes on from here.
    floor: u64,
}

impl Turns {
    fn share(&self) -> usize {
        (BATCH_LEN / self.contenders.max(1)).max(MAX_DATA_LEN as usize)
    }
}

impl Connection {
    /// Shows `sink` up to `limit` bytes, in pieces that lie where they were decrypted.
    ///
    /// Only what is read is granted to the peer again, so a channel that nobody reads stops after
    /// one window, and holds up no other.
    pub fn read(
        &mut self,
        id: ChannelId,
        stream: Stream,
        limit: usize,
        sink: impl FnMut(&[u8]),
    ) -> Read {
        let Some(channel) = self.state.channels.get_mut(&id) else { return Read::End };
        let inbox = &mut channel.inboxes[stream as usize];

        if inbox.is_empty() {
            let is_over =
                matches!(channel.phase, Phase::Closing | Phase::Lingering | Phase::Closed);
            return if is_over || channel.has_received_eof { Read::End } else { Read::Blocked };
        }
        let len = inbox.take(self.transport.blocks(), limit, sink);
        channel.consume(&mut self.transport, len as u32);
        Read::Bytes(len)
    }

    /// Encrypts as much of `data` as the peer's window and the output have room for.
    pub fn write(&mut self, id: ChannelId, stream: Stream, data: &[u8]) -> Written {
        let Self { transport, state: State { channels, turns, pace, global, .. } } = self;
        let channel = channels.get_mut(&id).filter(|it| it.is_open() && !it.has_sent_eof);
        let Some(channel) = channel.filter(|_| transport.check().is_ok()) else {
            return Written::Closed;
        };

        let (now, is_short) = (transport.now(), data.len() <= SHORT_LEN);
        if transport.role() == Role::Client && channel.is_keystroke(data) {
            pace.note_keystroke(id, now);
        }
        let is_paced = !is_short && pace.applies_to(id, now);

        let slack = if is_short { MAX_DATA_LEN as usize * 2 } else { 0 };
        let spent = if channel.round == turns.round { channel.spent } else { 0 };
        let allowed = &data[..data.len().min(channel.send_window as usize)];

        let mut len = 0;
        for piece in allowed.chunks(channel.max_packet as usize) {
            if !transport.has_room(slack) || spent + len >= turns.share() + slack {
                break;
            }
            if is_paced && let Some(time) = pace.held_until() {
                transport.make_room_at(time);
                break;
            }
            match stream {
                Stream::Data => transport.send(ChannelDataBuilder::new(channel.remote, piece)),
                Stream::Stderr => {
                    transport.send(ChannelExtendedDataBuilder::new(channel.remote, piece))
                }
            }
            if is_paced && pace.count(piece.len(), now) {
                global.send_mark(transport);
            }
            len += piece.len();
        }

        if len == 0 && !data.is_empty() {
            if !allowed.is_empty() {
                turns.waiting.insert(id);
            }
            return Written::Blocked;
        }
        channel.send_window -= len as u32;
        (channel.round, channel.spent) = (turns.round, spent + len);
        channel.served = channel.served.max(turns.floor) + len as u64;
        transport.rekey_if_worn();
        Written::Bytes(len)
    }

    /// Whether the peer has said that it will write no more. Some of what it wrote may be unread.
    pub fn has_received_eof(&self, id: ChannelId) -> bool {
        self.state.channels.get(&id).is_some_and(|channel| channel.has_received_eof)
    }

    /// Says that we will write no more, on either stream. The peer can go on.
    pub fn send_eof(&mut self, id: ChannelId) {
        if let Some(channel) = self.state.channels.get_mut(&id).filter(|it| it.is_open())
            && !mem::replace(&mut channel.has_sent_eof, true)
        {
            self.transport.send(ChannelEofBuilder::new(channel.remote));
        }
    }
}

impl Channel {
    /// Whether `data` from a client looks typed.
    fn is_keystroke(&self, data: &[u8]) -> bool {
        self.is_session && (1..=MAX_KEYSTROKE_LEN).contains(&data.len())
    }

    /// Grants the window again in quarters, since each grant costs both ends a system call.
    fn consume(&mut self, transport: &mut Transport, len: u32) {
        self.consumed += len;
        let is_worthwhile = self.consumed >= transport.config().window.div_ceil(4);

        if is_worthwhile && self.is_open() && !self.has_received_eof {
            self.receive_window += self.consumed;
            transport.send(WindowAdjustBuilder::new(self.remote, mem::take(&mut self.consumed)));
        }
    }
}

pub(super) fn stream_of(message: ChannelExtendedData<'_>) -> Option<Stream> {
    (message.stream() == ChannelExtendedDataStream::STDERR).then_some(Stream::Stderr)
}

impl State {
    pub(super) fn receive(
        &mut self,
        transport: &mut Transport,
        arrival: &Arrival<'_>,
        number: u32,
        stream: Option<Stream>,
        data: &[u8],
    ) -> Result<(), Error> {
        let (channel, len) = (self.live(number)?, data.len() as u32);
        if channel.has_received_eof {
            return Err(Error::violation("data came after the end of a channel's data"));
        }
        if len > channel.receive_window.min(MAX_DATA_LEN) {
            return Err(Error::violation("more data came than a channel had room for"));
        }
        channel.receive_window -= len;

        // Data that nobody will read must not use up the window.
        let has_stderr = channel.is_session && transport.role() == Role::Client;
        let stream = stream.filter(|&it| it == Stream::Data || has_stderr);
        let Some(stream) = stream.filter(|_| channel.is_open() && len > 0) else {
            channel.consume(transport, len);
            return Ok(());
        };

        let is_typed = transport.role() == Role::Server && channel.is_keystroke(data);
        let inbox = &mut channel.inboxes[stream as usize];
        let was_empty = inbox.is_empty();
        inbox.push(data, transport.lend_last(arrival, data.len()));
        self.events.extend(was_empty.then_some(Event::Readable(ChannelId(number))));

        if is_typed {
            self.pace.note_keystroke(ChannelId(number), transport.now());
        }
        Ok(())
    }

    pub(super) fn receive_eof(&mut self, number: u32) -> Result<(), Error> {
        let channel = self.live(number)?;
        let is_news = !mem::replace(&mut channel.has_received_eof, true) && channel.is_open();
        self.events.extend(is_news.then_some(Event::Readable(ChannelId(number))));
        Ok(())
    }

    pub(super) fn widen(&mut self, number: u32, bytes: u32) -> Result<(), Error> {
        if self.has_closed(number) {
            return Ok(());
        }
        let channel = self.live(number)?;
        let was_blocked = channel.send_window == 0 && channel.is_open();

        let window = channel.send_window.checked_add(bytes);
        channel.send_window = window.ok_or_else(|| Error::violation("a window exceeds 32 bits"))?;
        self.events.extend(was_blocked.then_some(Event::Writable(ChannelId(number))));
        Ok(())
    }

    /// Wakes the channels that wait for room, starting with the one that has been served least.
    pub(super) fn start_round(&mut self) {
        let waiting = mem::take(&mut self.turns.waiting).into_iter();
        let waiting = waiting.filter_map(|id| Some((self.channels.get(&id)?.served, id)));
        let mut waiting = Vec::from_iter(waiting);
        waiting.sort_unstable();

        if let Some(&(least, _)) = waiting.first() {
            self.turns.floor = self.turns.floor.max(least);
        }
        (self.turns.round, self.turns.contenders) = (self.turns.round + 1, waiting.len());
        self.events.extend(waiting.into_iter().map(|(_, id)| Event::Writable(id)));
    }
}
