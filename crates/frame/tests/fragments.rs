//! Defragmenting and splitting. `crates/io/tests/real_frames` holds the first against tshark.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use wireloom_frame::Timestamp;
use wireloom_frame::fragments::{Defragmenter, Error, Limits, split};
use wireloom_protocols::ipv4::{Ipv4, Ipv4Builder, Ipv4Editor};
use wireloom_protocols::ipv4_option::{Ipv4OptionBuilder, RecordRouteBuilder, RouterAlertBuilder};
use wireloom_protocols::ipv6::Ipv6Builder;
use wireloom_protocols::ipv6_fragment::Ipv6FragmentBuilder;
use wireloom_protocols::variants::{Ecn, IpProtocol};
use wireloom_wire::{Emit, Keyed};

const V4: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const V6: Ipv6Addr = Ipv6Addr::LOCALHOST;
const START: Timestamp = Timestamp::new(1000, 0);

type Outcome = Result<Option<Vec<u8>>, Error>;

fn data(range: Range<usize>) -> Vec<u8> {
    range.map(|offset| (offset % 251) as u8).collect()
}

fn ipv4(id: u16, offset: usize, data: &[u8], more: bool) -> Vec<u8> {
    let ip = Ipv4Builder::new(V4, V4, Keyed::new(IpProtocol::UDP, data)).with_id(id);
    ip.with_fragment_offset(offset as u16 / 8).with_more_fragments(more).to_vec().unwrap()
}

fn ipv6(range: Range<usize>, more: bool) -> Vec<u8> {
    let header = Ipv6FragmentBuilder::new(7, Keyed::new(IpProtocol::UDP, data(range.clone())));
    let header = header.with_fragment_offset(range.start as u16 / 8).with_more_fragments(more);
    Ipv6Builder::new(V6, V6, header).to_vec().unwrap()
}

fn part(range: Range<usize>) -> Vec<u8> {
    ipv4(7, range.start, &data(range), true)
}

fn last(range: Range<usize>) -> Vec<u8> {
    ipv4(7, range.start, &data(range), false)
}

fn push(defragmenter: &mut Defragmenter, packet: &[u8], now: Timestamp) -> Outcome {
    Ok(defragmenter.push(packet, 0, 0, now)?.map(|datagram| datagram.bytes.to_vec()))
}

/// What the last packet gives, after the others gave nothing. Nothing may be left over.
#[track_caller]
fn outcome(packets: &[Vec<u8>]) -> Outcome {
    let mut defragmenter = Defragmenter::new(Limits::default());
    let (final_packet, others) = packets.split_last().unwrap();

    for packet in others {
        assert_eq!(push(&mut defragmenter, packet, START), Ok(None));
    }
    let outcome = push(&mut defragmenter, final_packet, START);
    assert_eq!(defragmenter.held_bytes(), 0);
    outcome
}

fn pieces(packet: &[u8], largest: usize) -> Vec<Vec<u8>> {
    let mut pieces = Vec::new();
    split(packet, largest, 7, |piece| pieces.push(piece.to_vec())).unwrap();

    assert!(pieces.iter().all(|piece| piece.len() <= largest));
    pieces
}

fn with_options(len: usize) -> Vec<u8> {
    let options = [
        Ipv4OptionBuilder::new(RecordRouteBuilder::new()),
        Ipv4OptionBuilder::new(RouterAlertBuilder::new()),
    ];
    let ip = Ipv4Builder::new(V4, V4, Keyed::new(IpProtocol::UDP, data(0..len)));
    ip.with_id(7).with_options(&options).to_vec().unwrap()
}

/// Hop-by-hop options, destination options, a routing header and more destination options.
fn with_extensions(len: usize) -> Vec<u8> {
    let headers = [60, 43, 60, 17].map(|next| [next, 0, 1, 4, 0, 0, 0, 0]).concat();
    let payload = Keyed::new(IpProtocol::HOP_BY_HOP, [headers, data(0..len)].concat());
    Ipv6Builder::new(V6, V6, payload).to_vec().unwrap()
}

#[test]
fn shuffled_repeated_and_overlapping_fragments_give_the_packet() {
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (state >> 33) as usize % limit
    };

    for round in 0..600 {
        let packet =
            [with_options, with_extensions, |len| last(0..len)][round % 3](400 + below(3000));
        let mut all = [pieces(&packet, 80 + below(300)), pieces(&packet, 80 + below(300))].concat();
        all.extend_from_within(..2);
        (1..all.len()).for_each(|index| all.swap(index, below(index + 1)));

        let mut defragmenter = Defragmenter::new(Limits::default());
        let whole = all.iter().find_map(|piece| push(&mut defragmenter, piece, START).unwrap());
        assert_eq!(whole, Some(packet), "round {round}");
    }
}

#[test]
fn the_largest_datagram_may_come_backwards_eight_bytes_at_a_time() {
    let packet = last(0..65_515);
    let mut all = pieces(&packet, 28);
    all.reverse();

    assert_eq!((all.len(), outcome(&all)), (8190, Ok(Some(packet))));
}

#[test]
fn a_datagram_sums_up_its_fragments_and_ignores_padding() {
    let mut defragmenter = Defragmenter::new(Limits::default());
    let padded = [last(16..17), vec![0; 25]].concat();

    for (packet, scope) in [(&part(0..16), 1), (&part(0..16), 1), (&padded, 2)] {
        assert!(defragmenter.push(packet, scope, 60, START).unwrap().is_none());
    }
    let whole = defragmenter.push(&padded, 1, 64, START).unwrap().unwrap();

    assert_eq!(whole.bytes, last(0..17));
    assert_eq!((whole.fragments, whole.wire_len, whole.largest, whole.id), (3, 184, 36, 7));
}

#[test]
fn other_bytes_are_ignored_in_a_duplicate_and_fatal_in_an_overlap() {
    let forged = ipv4(7, 8, &[0; 16], true);

    assert_eq!(outcome(&[part(0..24), forged.clone(), last(24..30)]), Ok(Some(last(0..30))));
    assert_eq!(outcome(&[part(0..16), forged]), Err(Error::Overlap));
}

#[test]
fn impossible_lengths_and_ends_discard_the_datagram() {
    assert_eq!(outcome(&[last(8..16), last(8..24)]), Err(Error::InconsistentEnd));
    assert_eq!(outcome(&[last(8..16), part(16..24)]), Err(Error::InconsistentEnd));
    assert_eq!(outcome(&[part(16..24), last(8..16)]), Err(Error::InconsistentEnd));
    assert_eq!(outcome(&[part(0..8), part(8..8)]), Err(Error::BadLength));
    assert_eq!(outcome(&[ipv6(0..9, true)]), Err(Error::BadLength));
    assert_eq!(outcome(&[part(0..8), last(65_512..65_516)]), Err(Error::TooLong));
    assert_eq!(outcome(&[ipv6(65_528..65_536, false)]), Err(Error::TooLong));

    // Only the options of the first fragment make this one too long.
    let first = pieces(&with_options(100), 36).remove(0);
    assert_eq!(outcome(&[last(8..65_515), first]), Err(Error::TooLong));
}

#[test]
fn ipv4_loses_the_odd_bytes_of_a_fragment_that_is_not_the_last() {
    let odd = ipv4(7, 0, &[data(0..8), vec![0; 3]].concat(), true);
    assert_eq!(outcome(&[odd, last(8..12)]), Ok(Some(last(0..12))));
}

#[test]
fn cut_and_whole_packets_are_refused_and_harm_nothing() {
    let mut defragmenter = Defragmenter::new(Limits::default());
    let mut push = |packet: &[u8]| push(&mut defragmenter, packet, START);

    assert_eq!(push(&part(0..8)), Ok(None));
    for packet in [last(8..20), ipv6(8..20, false)] {
        (0..packet.len()).for_each(|len| assert_eq!(push(&packet[..len]), Err(Error::Truncated)));
    }
    assert_eq!(push(&last(0..8)), Err(Error::NotAFragment));
    assert_eq!(push(&with_extensions(8)), Err(Error::NotAFragment));
    assert!(matches!(push(&[0x55; 40]), Err(Error::Malformed(_))));
    assert_eq!(push(&last(8..20)), Ok(Some(last(0..20))));
}

#[test]
fn an_atomic_fragment_stands_alone() {
    let mut defragmenter = Defragmenter::new(Limits::default());
    let mut push = |packet: &[u8]| push(&mut defragmenter, packet, START).unwrap();
    let whole =
        |len| Ipv6Builder::new(V6, V6, Keyed::new(IpProtocol::UDP, data(0..len))).to_vec().ok();

    assert_eq!(push(&ipv6(0..16, true)), None);
    assert_eq!(push(&ipv6(0..5, false)), whole(5));
    assert_eq!(push(&ipv6(0..0, false)), whole(0));
    assert_eq!(push(&ipv6(16..20, false)), whole(20));
}

#[test]
fn a_mark_of_congestion_survives() {
    let marked = |mut packet: Vec<u8>, ecn| {
        Ipv4Editor::new(&mut packet).unwrap().set_ecn(ecn).unwrap();
        packet
    };
    let congested = |range| marked(last(range), Ecn::CONGESTED);

    assert_eq!(
        outcome(&[marked(part(0..8), Ecn::ECT0), congested(8..9)]),
        Ok(Some(congested(0..9)))
    );
    assert_eq!(outcome(&[part(0..8), congested(8..9)]), Err(Error::InconsistentEcn));
}

#[test]
fn datagrams_time_out_on_packet_time() {
    for (seconds, nanoseconds, abandoned) in [(1060, 0, 0), (1060, 1, 1), (999, 0, 0), (900, 0, 1)]
    {
        let mut defragmenter = Defragmenter::new(Limits::default());
        push(&mut defragmenter, &part(0..8), START).unwrap();

        let whole = push(&mut defragmenter, &last(8..9), Timestamp::new(seconds, nanoseconds));
        assert_eq!(
            (whole.unwrap().is_some(), defragmenter.abandoned()),
            (abandoned == 0, abandoned)
        );

        defragmenter.expire(Timestamp::new(i64::MAX, 0));
        assert_eq!(defragmenter.held_bytes(), 0);
    }
}

#[test]
fn a_flood_stays_under_the_cap_and_evicts_the_oldest() {
    let mut limits = Limits::default();
    limits.max_bytes = 100_000;
    let mut defragmenter = Defragmenter::new(limits);

    for id in 0..20_000 {
        assert_eq!(push(&mut defragmenter, &ipv4(id, 8, &[1], false), START), Ok(None));
        assert!(defragmenter.held_bytes() <= 100_000);
    }
    assert!((19_900..19_950).contains(&defragmenter.abandoned()));

    let mut completes =
        |id| push(&mut defragmenter, &ipv4(id, 0, &[1; 8], true), START).unwrap().is_some();
    assert!(completes(19_999) && completes(19_950) && !completes(19_800));
}

#[test]
fn split_repeats_only_what_every_fragment_needs() {
    let header_words = |piece: &Vec<u8>| Ipv4::parse(piece).unwrap().ihl();
    assert!(pieces(&with_options(100), 72).iter().map(header_words).eq([7, 6, 6]));

    // Three extension headers and the fragment header are repeated, and the fourth is data.
    assert!(pieces(&with_extensions(100), 136).iter().map(Vec::len).eq([136, 116]));

    assert_eq!(pieces(&part(16..32), 28), [part(16..24), part(24..32)]);
    assert_eq!(pieces(&[last(0..8), vec![0; 9]].concat(), 28), [last(0..8)]);
    assert_eq!(split(&last(0..9), 27, 7, |_| panic!()), Err(Error::NoRoom));
    assert_eq!(split(&with_extensions(100), 79, 7, |_| panic!()), Err(Error::NoRoom));
}
