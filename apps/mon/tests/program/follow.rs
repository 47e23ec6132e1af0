//! `follow`, on captures made to order.

use std::fs;

use crate::capture::{CLIENT, Capture, Connection, SERVER};
use crate::run::{Outcome, command, contents, follow};

#[test]
fn names_tell_ends_direction_vlan_and_reuse_apart() {
    let mut capture = Capture::of_exchanges(1);
    capture.exchange(&mut Connection { next: [90_000, 70_000], ..Connection::from(4000) });
    capture.exchange(&mut Connection { vlan: Some(7), ..Connection::from(4000) });
    capture.exchange(&mut Connection { is_ipv6: true, ..Connection::from(4000) });

    let stems = [
        "20240229T120000.000000Z_192.0.2.1.4000_192.0.2.2.80",
        "20240229T120001.008000Z_192.0.2.1.4000_192.0.2.2.80",
        "20240229T120001.016000Z_192.0.2.1.4000_192.0.2.2.80_vlan7",
        "20240229T120001.024000Z_2001-db8--1.4000_2001-db8--2.80",
    ];
    let pair = |stem| {
        [
            (format!("{stem}.client"), b"ping".to_vec()),
            (format!("{stem}.server"), b"pong!".to_vec()),
        ]
    };
    assert_eq!(follow("", &capture.file()).1, stems.into_iter().flat_map(pair).collect());
}

#[test]
fn reuse_is_told_apart_when_the_clock_stands_still() {
    let mut capture = Capture::of_exchanges(1);
    capture.exchange(&mut Connection::from(4000));
    let time = capture.frames[0].0;
    capture.frames.iter_mut().for_each(|frame| frame.0 = time);

    let (outcome, files) = follow("", &capture.file());
    outcome.says(0, "wrote 4 files with 18 bytes");
    assert_eq!(files["20240229T120000.000000Z_192.0.2.1.4000_192.0.2.2.80_2.client"], b"ping");
}

#[test]
fn a_gap_is_reported_and_filled_only_on_request() {
    let (mut capture, mut connection) = (Capture::default(), Connection::from(4000));
    capture.open(&mut connection);
    capture.send(&mut connection, CLIENT, b"one ");
    connection.segment(CLIENT, "A", b"two ");
    capture.send(&mut connection, CLIENT, b"three");
    capture.close(&mut connection);

    for (flags, bytes) in [("", &b"one three"[..]), ("--fill-gaps", b"one \0\0\0\0three")] {
        let (outcome, files) = follow(flags, &capture.file());
        outcome.says(0, "80.client: a gap of 4 bytes at offset 4 of the stream");
        assert_eq!(Vec::from_iter(files.into_values()), [bytes]);
    }
}

#[test]
fn a_frame_that_was_cut_without_a_word_gives_what_it_has() {
    let (mut capture, mut connection) = (Capture::default(), Connection::from(4000));
    capture.open(&mut connection);
    capture.send(&mut connection, CLIENT, b"one two ");
    capture.frames[3].1.truncate(54 + 4);
    capture.send(&mut connection, CLIENT, b"three");

    let (outcome, files) = follow("", &capture.file());
    outcome.says(0, "a gap of 4 bytes at offset 4 of the stream");
    assert_eq!(Vec::from_iter(files.into_values()), [b"one three"]);
}

#[test]
fn of_segments_that_differ_the_one_in_order_counts_and_then_the_first() {
    let (mut capture, mut connection) = (Capture::default(), Connection::from(4000));
    capture.open(&mut connection);

    let start = connection.next[CLIENT];
    for (offset, bytes) in [(2, &b"aaaa"[..]), (2, b"bbbbbb"), (0, b"cccc")] {
        connection.next[CLIENT] = start + offset;
        capture.send(&mut connection, CLIENT, bytes);
    }
    assert_eq!(Vec::from_iter(follow("", &capture.file()).1.into_values()), [b"ccccaabb"]);
}

#[test]
fn no_pause_splits_a_stream_and_no_disorder_shows() {
    let (mut capture, mut connection) = (Capture::default(), Connection::from(4000));
    let bytes = Vec::from_iter((0..100_000_u32).flat_map(u32::to_be_bytes));
    capture.open(&mut connection);

    for part in bytes.chunks(150_000) {
        capture.wait(200_000);
        capture.send(&mut connection, SERVER, part);
    }
    capture.frames.swap(10, 20);

    assert!(Vec::from_iter(follow("", &capture.file()).1.into_values()) == [bytes]);
    follow("--max-held 2K", &capture.file()).0.says(0, "raise --max-held");
}

#[test]
fn files_are_replaced_only_on_request() {
    let (capture, folder) = (Capture::of_exchanges(1).file(), tempfile::tempdir().unwrap());
    let run = |line| Outcome::of(command(line, &capture).arg("--out").arg(folder.path()));
    run("follow").succeeded();

    let first = contents(folder.path());
    first.keys().for_each(|name| fs::write(folder.path().join(name), "my own notes").unwrap());
    run("follow").says(1, "exists; choose another folder, or pass --overwrite");
    assert!(contents(folder.path()).values().all(|bytes| bytes == b"my own notes"));

    run("follow --overwrite").succeeded();
    assert_eq!(contents(folder.path()), first);
}

#[test]
#[cfg(unix)]
fn connections_outnumber_descriptors() {
    let (mut capture, folder) = (Capture::default(), tempfile::tempdir().unwrap());
    let mut connections = Vec::from_iter((4000..4500).map(Connection::from));
    connections.iter_mut().for_each(|connection| capture.open(connection));
    for _ in 0..2 {
        connections.iter_mut().for_each(|connection| capture.send(connection, CLIENT, b"ha"));
    }

    let (file, mut shell) = (capture.file(), std::process::Command::new("sh"));
    shell.args(["-c", r#"ulimit -n 16; "$0" follow --threads 2 -r "$1" --out "$2""#]);
    Outcome::of(shell.arg(crate::run::PROGRAM).arg(file.as_os_str()).arg(folder.path()))
        .succeeded();
    assert_eq!(Vec::from_iter(contents(folder.path()).into_values()), [b"haha"; 500]);
}
