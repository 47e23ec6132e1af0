//! Reassembly, and reading what is held.

use wireloom_flow::event::Cause;
use wireloom_flow::{Monitor, Overlap, Side, event};

use crate::wire::*;

fn opened(monitor: Monitor<(), Log>) -> Bench {
    let mut bench = Bench::of(monitor);
    bench.play(HANDSHAKE);
    bench
}

#[test]
fn data_in_order_is_not_copied() {
    let mut monitor = Monitor::<(), Log>::default();
    monitor.on(event::DATA, |flow, data| {
        flow.shared.note(format!("{:?}", data.bytes().as_ptr_range()))
    });
    let mut bench = opened(monitor);

    for line in ["c . 0 0 abc", "c . 2 0 cdef"] {
        let frame = bench.connection.line(line);
        assert_eq!(bench.observe(&frame), format!("{:?}", frame[frame.len() - 3..].as_ptr_range()));
    }
}

#[test]
fn each_monitor_settles_overlaps_in_its_own_way() {
    let mut last_wins = stream_monitor();
    last_wins.on(event::START, |flow, _| {
        flow.stream(Side::Client).reassembly().overlap = Overlap::LastWins
    });
    let mut bench = Bench::of(stream_monitor());
    bench.add(last_wins);
    bench.play(&format!("{HANDSHAKE}; c . 2 0 CD; c . 3 0 def"));

    assert_eq!(bench.play("c . 0 0 abc"), "again, again, c0 ab, c2 CD, c4 ef, c0 ab, c2 cd, c4 ef");
}

#[test]
fn a_hole_becomes_a_gap_when_the_receiver_has_what_is_behind_it() {
    let mut bench = Bench::open();

    // This acknowledgement overtook its data.
    assert_eq!(bench.play("s . 0 4; c . 2 0 cd; c . 0 0 ab"), "c0 ab, c2 cd");
    assert_eq!(bench.play("c . 6 0 gh; s . 0 4; s . 0 8"), "c gap 4..6, c6 gh");
    assert_eq!(bench.play("c F. 9 0; s . 0 10"), "c gap 8..9, c fin");
}

#[test]
fn what_a_snap_length_cut_off_is_a_gap() {
    let mut bench = Bench::open();
    let whole = bench.connection.line("c . 0 0 abcdef");
    let mut frame = bench.frame(&whole);

    frame.bytes = &whole[..whole.len() - 4];
    bench.engine.observe(frame);
    assert_eq!(bench.play("c . 6 0 g"), "c0 ab, c gap 2..6, c6 g");
}

#[test]
fn kept_and_held_bytes_can_be_read_anywhere() {
    let mut monitor = Monitor::<(), Log>::default();
    monitor.reassembly().window = 4;
    monitor.on(event::END, |flow, _| flow.shared.note("end"));
    monitor.on(event::RETRANSMISSION, |flow, packet| {
        let (stream, mut buffer) = (flow.stream(packet.sender()), [0; 8]);
        let len = stream.read_at(packet.offset().unwrap(), &mut buffer);
        let held: Vec<_> =
            stream.fragments().map(|(offset, bytes)| (offset, bytes.len())).collect();
        let is_fake = stream.contradicts(packet.offset().unwrap(), packet.payload());

        flow.shared.note(format!("{} {held:?} {is_fake}", buffer[..len].escape_ascii()));
    });
    let mut bench = opened(monitor);
    bench.play("c . 0 0 abc; c . 3 0 def; c . 8 0 ij; c . 10 0 k");

    assert_eq!(bench.play("c . 3 0 de"), "def [(8, 2), (10, 1)] false");
    assert_eq!(bench.play("c . 0 0 XXc"), " [(8, 2), (10, 1)] false");
    assert_eq!(bench.play("c . 9 0 jX"), "jk [(8, 2), (10, 1)] true");
    assert_eq!(bench.play("c . 5 0 fghX"), "f [(8, 2), (10, 1)] true");
}

#[test]
fn an_overrun_comes_while_the_bytes_can_still_be_saved() {
    let mut monitor = Monitor::<(), Log>::default();
    monitor.reassembly().queue = 4;
    monitor.on(event::ERROR, |flow, error| {
        assert_eq!(error.cause, Cause::Overrun);
        let mut buffer = [0; 2];
        let len = flow.stream(error.sender).read(&mut buffer);
        flow.shared.note(buffer[..len].escape_ascii());
    });
    let mut bench = opened(monitor);

    assert_eq!(bench.play("c . 0 0 abc; c . 3 0 d"), "");
    assert_eq!(bench.play("c . 4 0 ef"), "ab");
    assert_eq!(bench.play("c . 6 0 ghi; c . 9 0 j"), "cd, fg");
}

#[test]
fn a_full_buffer_can_be_enlarged_or_else_gives_up_its_hole() {
    let mut monitor = stream_monitor();
    monitor.reassembly().max_held = 0;
    monitor.on(event::ERROR, |flow, error| {
        if error.sender == Side::Server {
            flow.stream(error.sender).reassembly().max_held = 1000;
        }
    });
    let mut bench = opened(monitor);

    assert_eq!(bench.play("c . 2 0 cd"), "TooMuchHeld, c gap 0..2, c2 cd");
    assert_eq!(bench.play("s . 2 0 cd; s . 0 0 ab"), "TooMuchHeld, s0 ab, s2 cd");
}

#[test]
fn a_monitor_can_lose_interest_without_the_others() {
    let mut monitor = stream_monitor();
    monitor.on(event::DATA, |flow, data| match data.bytes() {
        b"buffer" => flow.stream(Side::Client).stop(),
        b"side" => flow.ignore(Side::Client),
        _ => flow.stop(),
    });
    let mut bench = Bench::of(monitor);
    let mut witness = Monitor::<usize, Log>::default();
    witness.on(event::DATA, |flow, data| *flow.state += data.bytes().len());
    witness.on(event::END, |flow, _| flow.shared.note(*flow.state));
    bench.add(witness);
    bench.play(HANDSHAKE);

    assert_eq!(bench.play("c . 0 0 buffer; c . 0 0 buffer+"), "c0 buffer, again");
    assert_eq!(bench.play("s . 0 0 side; c . 0 0 buffer++"), "s0 side");
    assert_eq!(bench.play("s . 4 0 all; s . 4 0 all+"), "s4 all");
    assert_eq!(bench.finish(), "16");
}
