//! The segments that carry data, acknowledgements and FINs.

use super::half::{Anchor, Half};
use super::{Departure, Reception, State, TcpFlags, TcpHeader};
use crate::event::Cause;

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
        if theirs.anchor < Anchor::Data {
            (theirs.base, theirs.anchor) = (header.ack, Anchor::Guess);
        } else {
            departure.acknowledges = theirs.offset(header.ack).and_then(|it| it.try_into().ok());

            // It is left from an older connection (RFC 9293, section 3.10.7.3).
            if theirs.state == State::SynSent {
                departure.acknowledges?;
            }
        }
    }

    // A keep-alive repeats the last byte, or has any byte in its place (RFC 9293, section 3.8.4).
    let expected = ours.number(ours.next());
    let is_known =
        ours.anchor >= Anchor::Data && ours.acked >= ours.seen || ours.anchor == Anchor::Guess;
    departure.is_keep_alive =
        len <= 1 && !has_fin && header.seq.wrapping_add(1) == expected && is_known;

    if ours.anchor < Anchor::Data && !departure.is_keep_alive {
        ours.base = header.seq;
        ours.anchor = if len > 0 || has_fin { Anchor::Data } else { Anchor::Guess };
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
