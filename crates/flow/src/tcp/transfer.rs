//! The segments that carry data, acknowledgements and FINs.

use super::half::{Anchor, Half};
use super::{Departure, Reception, State, TcpFlags, TcpHeader};
use crate::event::Cause;

/// How much a capture can plausibly have missed of what an end sends before any answer.
const FIRST_FLIGHT: u64 = 1 << 16;

/// Updates the sender of a segment without SYN or RST, unless its receiver would not take it.
#[inline(always)]
pub(super) fn send(
    ours: &mut Half,
    theirs: &mut Half,
    header: TcpHeader,
    len: u32,
    departure: &mut Departure,
) -> Option<()> {
    let has_fin = header.flags.contains(TcpFlags::FIN);

    if header.flags.contains(TcpFlags::ACK) {
        departure.acknowledges = place_ack(theirs, header.ack);

        // It is left from an older connection (RFC 9293, section 3.10.7.3).
        if theirs.state == State::SynSent {
            departure.acknowledges.filter(|ack| *ack <= theirs.highest + FIRST_FLIGHT)?;
        }
    }

    departure.is_keep_alive = len <= 1 && !has_fin && is_keep_alive(ours, header.seq, len);
    if ours.anchor < Anchor::Data && !departure.is_keep_alive {
        pick_up(ours, header.seq, len > 0 || has_fin);
    }

    departure.offset = ours.offset(header.seq)?;
    let bytes = departure.offset.max(0) as u64..(departure.offset + i64::from(len)).max(0) as u64;
    let carries_data = !bytes.is_empty() && !departure.is_keep_alive;

    if carries_data && ours.fin().is_some_and(|fin| bytes.end > fin) {
        if ours.is_fin_acked() {
            return None;
        }
        // The FIN never got there, or was forged to end our interest.
        ours.set_fin(None);
        ours.state = ours.state.without_sending_fin();
    }
    departure.is_retransmission = (carries_data && ours.has_seen(bytes.clone()))
        || (has_fin && ours.fin() == Some(bytes.end));

    if ours.state != State::Established || has_fin || theirs.fin().is_some() {
        // Without its handshake in the capture, this is the first sign that it is open.
        if matches!(ours.state, State::Listen | State::SynSent | State::SynReceived)
            || (ours.state == State::Closed && ours.fin().is_none())
        {
            ours.state = State::Established;
        }
        if departure.acknowledges.zip(theirs.fin()).is_some_and(|(ack, fin)| ack > fin) {
            ours.state = ours.state.after_receiving_fin();
        }
        if has_fin && bytes.end >= ours.seen {
            ours.state = ours.state.after_sending_fin();
        }
    }
    Some(())
}

/// The offset that an acknowledgement has in the stream of `half`, once that has a start.
#[inline(always)]
fn place_ack(half: &mut Half, ack: u32) -> Option<u64> {
    if half.anchor <= Anchor::Expected {
        (half.base, half.anchor) = (ack, Anchor::Expected);
    } else if half.has_rival_syns {
        half.has_rival_syns = false;
        if half.highest == 0 {
            half.base = ack;
        }
    }
    half.offset(ack).filter(|_| half.anchor >= Anchor::Data)?.try_into().ok()
}

/// A keep-alive has the number of the last byte that was acknowledged, and may have any byte in its
/// place (RFC 9293, section 3.8.4).
#[inline(always)]
fn is_keep_alive(half: &Half, seq: u32, len: u32) -> bool {
    // In a capture, the acknowledgement of a real byte can come before it.
    let is_overtaken = len == 1 && half.acked == half.seen + 1 && half.fin().is_none();

    seq.wrapping_add(1) == half.number(half.next())
        && half.anchor != Anchor::None
        && half.acked >= half.seen
        && !is_overtaken
}

/// Chooses the start of a stream whose SYN was missed.
#[cold]
fn pick_up(half: &mut Half, seq: u32, is_part_of_stream: bool) {
    // An empty segment has told where the stream stood, unless it was a keep-alive.
    let is_ahead =
        half.anchor == Anchor::Announced && (2..1 << 20).contains(&seq.wrapping_sub(half.base));

    if !is_ahead {
        half.base = seq;
    }
    half.anchor = if is_part_of_stream || is_ahead { Anchor::Data } else { Anchor::Announced };
}

/// Updates the receiver of a segment without RST, which is `theirs`.
#[inline(always)]
pub(super) fn receive(
    ours: &mut Half,
    theirs: &mut Half,
    header: TcpHeader,
    len: u32,
    departure: &Departure,
    reception: &mut Reception,
) {
    let bytes = departure.offset.max(0) as u64..(departure.offset + i64::from(len)).max(0) as u64;

    if len > 0 && !departure.is_keep_alive {
        if departure.offset < 0 {
            reception.stale = departure.offset.unsigned_abs() as usize;
            reception.problem = (ours.anchor != Anchor::Syn).then_some(Cause::BeforeStart);
        }
        if !bytes.is_empty() {
            ours.note_data(bytes.clone());
            reception.data = Some(bytes.clone());
        }
    }
    if header.flags.contains(TcpFlags::FIN) && bytes.end >= ours.seen && !ours.is_finished() {
        ours.set_fin(Some(bytes.end));
    }
    if let Some(offset) = departure.acknowledges {
        theirs.note_ack(offset);
    }
    (reception.has_fin, reception.acknowledges) = (ours.fin().is_some(), departure.acknowledges);

    if theirs.state != State::Established || reception.has_fin {
        theirs.state = state_after_receiving(ours, theirs, header, departure);
    }
}

fn state_after_receiving(
    ours: &Half,
    theirs: &Half,
    header: TcpHeader,
    departure: &Departure,
) -> State {
    let (has_syn, has_ack) =
        (header.flags.contains(TcpFlags::SYN), header.flags.contains(TcpFlags::ACK));
    let is_new =
        theirs.state == State::Listen || (theirs.state == State::Closed && theirs.fin().is_none());

    let mut state = match theirs.state {
        _ if is_new || theirs.state == State::SynSent => {
            if has_syn && !has_ack {
                State::SynReceived
            } else {
                State::Established
            }
        }
        State::SynReceived
            if has_ack
                && (has_syn
                    || theirs.anchor != Anchor::Syn
                    || departure.acknowledges.is_some()) =>
        {
            State::Established
        }
        state => state,
    };

    if theirs.is_fin_acked() {
        state = state.after_ack_of_fin();
    }
    if ours.is_finished() { state.after_receiving_fin() } else { state.without_receiving_fin() }
}
