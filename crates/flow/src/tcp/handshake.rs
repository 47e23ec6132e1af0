//! The segments that begin and abort connections: which of them their receiver would take.

use super::half::{Anchor, Half};
use super::{State, TcpFlags, TcpHeader, Tracker};
use crate::Side;

/// What a SYN means for the connection that has its addresses and ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    /// It belongs to it.
    None,
    /// It begins a new one.
    Certain,
    /// It does only if it is answered. An open connection ignores it (RFC 5961, section 4.2).
    Possible,
}

impl Tracker {
    pub(crate) fn reuse_by(&self, sender: Side, header: TcpHeader) -> Reuse {
        let (ours, theirs) = (&self.halves[sender], &self.halves[sender.other()]);

        if self.has_both_fins() {
            Reuse::Certain
        } else if fits_syn(ours, theirs, header) {
            Reuse::None
        } else if self.is_reset || theirs.flags == TcpFlags::NONE {
            Reuse::Certain
        } else {
            Reuse::Possible
        }
    }

    /// Starts the client's stream from a SYN that was sent before this connection was known.
    pub(crate) fn assume_syn(&mut self, seq: u32) {
        let client = &mut self.halves[Side::Client];

        (client.base, client.anchor) = (seq.wrapping_add(1), Anchor::Syn);
        (client.state, client.flags) = (State::SynSent, TcpFlags::SYN);
    }
}

fn fits_syn(ours: &Half, theirs: &Half, header: TcpHeader) -> bool {
    let is_answer = header.flags.contains(TcpFlags::ACK);
    if is_answer && theirs.anchor == Anchor::Syn && !acks_syn(theirs, header) {
        return false;
    }

    match ours.anchor {
        Anchor::None => theirs.anchor == Anchor::None || theirs.anchor == Anchor::Syn,
        _ if ours.base == header.seq.wrapping_add(1) => true,
        // A server that uses SYN cookies answers each SYN with another number.
        _ => is_answer && ours.state == State::SynReceived && ours.highest == 0,
    }
}

fn acks_syn(half: &Half, header: TcpHeader) -> bool {
    header.flags.contains(TcpFlags::ACK)
        && half.offset(header.ack).is_some_and(|offset| (0..=half.highest as i64).contains(&offset))
}

/// Updates the sender of a SYN, and tells whether the SYN fits.
pub(super) fn send_syn(ours: &mut Half, theirs: &mut Half, header: TcpHeader) -> bool {
    if !fits_syn(ours, theirs, header) {
        return false;
    }
    (ours.base, ours.anchor) = (header.seq.wrapping_add(1), Anchor::Syn);

    let is_answer = header.flags.contains(TcpFlags::ACK);
    if is_answer && theirs.anchor < Anchor::Data {
        (theirs.base, theirs.anchor) = (header.ack, Anchor::Syn);
    }
    if matches!(ours.state, State::Closed | State::Listen) {
        ours.state = if is_answer { State::SynReceived } else { State::SynSent };
    }
    true
}

/// Whether a RST has exactly the number that its receiver waits for (RFC 5961, section 3.2).
pub(super) fn takes_reset(ours: &Half, theirs: &Half, header: TcpHeader) -> bool {
    if theirs.state == State::SynSent {
        return acks_syn(theirs, header);
    }
    if ours.anchor == Anchor::None {
        return true;
    }

    let Some(offset) = ours.offset(header.seq).and_then(|it| u64::try_from(it).ok()) else {
        return false;
    };

    // Linux also takes the number of a FIN that it has. Without the other direction, holes tell nothing.
    offset == ours.next()
        || (ours.is_finished() && Some(offset) == ours.fin())
        || (theirs.flags == TcpFlags::NONE && (ours.highest..=ours.highest + 1).contains(&offset))
}
