//! The states of both ends, and the odd things that connections do.

use wireloom_flow::{Monitor, Side, event};

use crate::wire::*;

fn state_bench() -> Bench {
    let mut monitor = Monitor::<(), Log>::default();

    monitor.on(event::STATE_CHANGE, |flow, change| {
        assert_eq!(flow.tcp_state(change.side), change.to);
        flow.shared.note(format!("{} {}", letter(change.side), change.to));
    });
    Bench::of(monitor)
}

#[test]
fn each_packet_moves_its_sender_and_then_its_receiver() {
    let mut bench = state_bench();

    assert_eq!(bench.play(HANDSHAKE), "c SYN-SENT, s SYN-RECEIVED, c ESTABLISHED, s ESTABLISHED");
    assert_eq!(bench.play("c F. 0 0; s . 0 1"), "c FIN-WAIT-1, s CLOSE-WAIT, c FIN-WAIT-2");
    assert_eq!(bench.play("s F. 0 1 bye; c . 1 4"), "s LAST-ACK, c TIME-WAIT, s CLOSED");
    assert_eq!(bench.play("s F. 0 1 bye; c . 1 4"), "");
}

#[test]
fn both_ends_can_open_at_once() {
    let mut bench = state_bench();

    bench.play("c S -1 0; s S -1 0; c S. -1 0; s S. -1 0");
    assert_eq!(bench.play("c F. 0 0"), "c FIN-WAIT-1, s CLOSE-WAIT");
    assert_eq!(bench.engine.counters().flows, 1);
}

#[test]
fn a_fin_waits_for_the_data_before_it() {
    let (mut states, mut streams) = (state_bench(), Bench::open());
    states.play(HANDSHAKE);

    assert_eq!(states.play("c F. 3 0"), "c FIN-WAIT-1");
    assert_eq!(states.play("c . 0 0 abc"), "s CLOSE-WAIT");
    assert_eq!(streams.play("c F. 3 0; c . 0 0 abc"), "c0 abc, c fin");
}

#[test]
fn a_reset_counts_only_with_the_exact_number() {
    let mut bench = Bench::open();
    bench.play("c . 0 0 abc");

    assert_eq!(bench.play("c R 2 0; c R 4 0; c R 2000000000 0"), ["IgnoredReset"; 3].join(", "));
    assert_eq!(bench.wait(60), "");
    assert_eq!(bench.play("c . 3 0 d; c R 4 0"), "c3 d");
    assert_eq!(bench.wait(6), "Reset");
}

#[test]
fn a_refusal_must_acknowledge_the_syn() {
    let mut bench = Bench::of(stream_monitor());

    assert_eq!(bench.play("c S -1 0; s R 0 0; s R. 0 7"), "IgnoredReset, IgnoredReset");
    assert_eq!(bench.play("s R. 0 0; c S -1 0; s R. 0 0"), "again");
    assert_eq!(bench.finish(), "Reset");
}

#[test]
fn a_wrong_checksum_counts_only_where_others_were_right() {
    let spoiled = |bench: &Bench, line| {
        let mut bytes = bench.connection.line(line);
        *bytes.last_mut().unwrap() ^= 1;
        bytes
    };

    let mut bench = Bench::open();
    assert_eq!(bench.observe(&spoiled(&bench, "c R 0 0")), "BadChecksum");
    assert_eq!(bench.observe(&spoiled(&bench, "c . 0 0 a")), "c0 `");

    let mut bench = Bench::of(stream_monitor());
    for line in ["c S -1 0", "s S. -1 0", "c R 0 0"] {
        assert_eq!(bench.observe(&spoiled(&bench, line)), "");
    }
    assert_eq!(bench.finish(), "Reset");
}

#[test]
fn a_checksum_that_was_left_to_the_hardware_is_not_wrong() {
    let mut bench = Bench::with(stream_monitor(), |settings| settings.verify_checksums = true);
    let mut with_checksum = |checksum: u16| {
        let mut bytes = bench.connection.line("c . 0 0 a");
        bytes[50..52].copy_from_slice(&checksum.to_be_bytes());
        bench.observe(&bytes)
    };

    // The pseudo-header adds up to 0xc000 + 0x0201 + 0xc000 + 0x0202 + 6 + 21.
    assert_eq!(with_checksum(0x8420), "BadChecksum");
    assert_eq!(with_checksum(0x841f), "c0 a");
}

#[test]
fn data_goes_on_after_a_fin_that_nobody_acknowledged() {
    let mut bench = Bench::open();

    assert_eq!(bench.play("c F. 0 0; c . 0 0 abc; c F. 3 0"), "c fin, c0 abc, c fin");
    assert_eq!(bench.play("s . 0 4; c . 3 0 def"), "Unacceptable");
}

#[test]
fn a_syn_can_carry_data() {
    let mut bench = Bench::of(stream_monitor());
    assert_eq!(bench.play("c S -1 0 GET; s S. -1 3 OK; c . 3 2 more"), "c0 GET, s0 OK, c3 more");

    let mut refused = Bench::of(stream_monitor());
    assert_eq!(refused.play("c S -1 0 GET; s S. -1 0; c . 0 0 GET!"), "c0 GET, again, c3 !");
}

#[test]
fn a_keep_alive_is_neither_data_nor_a_retransmission() {
    let mut bench = Bench::open();

    assert_eq!(bench.play("c . -1 0 ?; c . 0 0 abc; c . 2 0 c"), "c0 abc, again");
    assert_eq!(bench.play("s . 0 3; c . 2 0 ?; c . 2 0; c . 3 0 d"), "c3 d");
}

#[test]
fn a_connection_is_picked_up_in_the_middle() {
    let mut monitor = stream_monitor().filter("dst port 80".parse().unwrap());
    monitor.on(event::START, |flow, packet| {
        flow.shared.note(format!("{} {}", packet.sender(), flow.key()))
    });
    monitor.on(event::END, |flow, _| assert!(flow.is_midstream(Side::Client)));
    let mut bench = Bench::of(monitor);

    assert_eq!(bench.play("s . 500 70 abc"), "server TCP 192.0.2.1:40000 > 192.0.2.2:80, s0 abc");
    assert_eq!(bench.play("c . 70 503 x; s . 498 71 yzabcd"), "c0 x, again, BeforeStart, s3 d");
    assert_eq!(bench.finish(), "Shutdown");
}

#[test]
fn one_side_alone_is_enough() {
    let mut bench = Bench::of(stream_monitor());

    assert_eq!(bench.play("s S. -1 0; s . 0 9 ab; s . 4 9 ef; s F. 6 9"), "s0 ab");
    assert_eq!(bench.wait(121), "s gap 2..4, s4 ef, s fin, TimedOut");
}

#[test]
fn ports_can_be_used_again() {
    let mut bench = Bench::open();
    bench.play("c F. 0 0; s F. 0 1; c . 1 1");
    assert_eq!(bench.play(&format!("{HANDSHAKE}; c . 0 0 new")), "Closed, c0 new");

    // This time the close is missing, so only the answer shows that the SYN was meant.
    let old = bench.connection;
    bench.connection.syns = [77_000, 99_000];
    assert_eq!(bench.play("c S -1 0"), "Unacceptable");
    assert_eq!(bench.observe(&old.line("c . 3 0 er")), "c3 er");
    assert_eq!(bench.play("s S. -1 0; c . 0 0 newest"), "Replaced, c0 newest");
}

#[test]
fn a_forged_syn_ack_changes_nothing() {
    let mut bench = Bench::open();
    assert_eq!(bench.play("s S. 5000 7000; c . 0 0 a; s . 0 1 b"), "Unacceptable, c0 a, s0 b");
}

#[test]
fn offsets_go_past_four_gigabytes() {
    let mut bench = Bench::open();

    for step in 1..=9_i64 {
        let offset = step << 29;
        let log = bench.play(&format!("c . {offset} 0 x; s . 0 {}", offset + 1));
        assert!(log.ends_with(&format!("..{offset}, c{offset} x")), "{log}");
    }
}

#[test]
fn a_connection_after_a_reset_is_a_new_one() {
    for before in ["s R 0 0", "c S -1 0; s R. 0 0"] {
        let mut bench = Bench::of(stream_monitor());
        bench.play(before);

        assert!(bench.play(HANDSHAKE).ends_with("Reset"), "{before}");
        assert_eq!(bench.wait(60) + &bench.finish(), "Shutdown");
    }
}

#[test]
fn a_byte_that_its_acknowledgement_overtook_is_no_keep_alive() {
    assert_eq!(Bench::open().play("s . 0 1; c . 0 0 x"), "c0 x");
}

#[test]
fn reuse_is_seen_from_any_two_parts_of_the_handshake() {
    for (handshake, expected) in [
        ("s S. -1 0; c S -1 0; c . 0 0 new", "c0 new"),
        ("s S. -1 0; c . 0 0 new", "c0 new"),
        ("c S -1 0 ab; s S. -1 2; c . 2 0 new; s . 0 5", "c gap 0..2, c2 new"),
    ] {
        let mut bench = Bench::open();
        bench.connection.syns = [77_000, 99_000];

        assert_eq!(bench.play(handshake), format!("Unacceptable, Replaced, {expected}"));
    }
}

#[test]
fn an_empty_segment_tells_where_a_stream_stands() {
    let mut bench = Bench::of(stream_monitor());
    assert_eq!(
        bench.play("c . 0 0; s . -1 0; c . 3 0 def; c . 0 0 abc; s . 0 6 x"),
        "c0 abc, c3 def, s0 x"
    );
}

#[test]
fn the_client_chooses_between_two_answers() {
    let mut bench = Bench::of(stream_monitor());
    assert_eq!(bench.play("c S -1 0; s S. -1 0; s S. 5000 0; c . 0 0; s . 0 0 a"), "again, s0 a");
}

#[test]
fn an_answer_from_an_older_connection_acknowledges_nothing() {
    let mut bench = Bench::of(stream_monitor());

    assert_eq!(bench.play("c S -1 0; s . 0 500000000"), "Unacceptable");
    assert_eq!(bench.finish(), "Shutdown");
}

#[test]
fn a_bad_option_or_a_silent_cut_does_not_hide_a_segment() {
    let mut bench = Bench::open();

    // The header grows by four bytes, whose option claims to be longer than that.
    let mut with_option = bench.connection.segment(Side::Client, ".", 0, 0, b"\x63\x09..abc");
    with_option[46] += 0x10;
    assert_eq!(bench.observe(&with_option), "c0 abc");

    let whole = bench.connection.line("c . 3 0 defgh");
    assert_eq!(bench.observe(&whole[..whole.len() - 2]), "c3 def");
}

#[test]
fn a_filter_finds_a_flow_that_starts_with_a_cut_packet_of_the_server() {
    let mut bench = Bench::of(stream_monitor().filter("dst port 80".parse().unwrap()));
    let whole = bench.connection.line("s . 0 0 abcd");
    let mut frame = bench.frame(&whole);

    frame.bytes = &whole[..whole.len() - 2];
    bench.engine.observe(frame);
    assert_eq!(bench.log.take(), "s0 ab, s gap 2..4");
}

#[test]
fn a_one_sided_stream_with_holes_goes_on_past_a_window() {
    let mut monitor = Monitor::<(), Log>::default();
    monitor.on(event::ERROR, |flow, error| flow.shared.note(error.cause));

    let mut bench = Bench::of(monitor);

    // Only headers are captured, which keeps it quick.
    let mut bytes = bench.connection.segment(Side::Client, ".", 0, 0, &[0; 60_000]);
    for number in (0..20_000_u32).filter(|number| number % 1000 != 1) {
        bytes[38..42].copy_from_slice(&(number * 60_000).to_be_bytes());
        let mut frame = bench.frame(&bytes);
        frame.bytes = &bytes[..54];
        bench.engine.observe(frame);
    }
    assert_eq!(bench.finish(), "");
}
