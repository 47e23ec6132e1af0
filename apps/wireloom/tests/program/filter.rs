//! `decode --filter`.

use wireloom_frame::Frame;

use crate::run::{WEB, capture, example, frames_of, piped, wireloom};

#[test]
fn frames_keep_their_numbers_and_only_those_that_pass_are_counted() {
    let all = wireloom(&["decode", WEB]).success();
    let expected: Vec<_> = all.lines().filter(|line| line.contains(" tcp ")).collect();
    assert!(expected.len() > 2 && !expected[0].starts_with("   1"));

    let filtered = wireloom(&["decode", WEB, "--filter", "tcp"]).success();
    assert_eq!(Vec::from_iter(filtered.lines()), expected);

    let first = wireloom(&["decode", WEB, "--filter", "tcp", "-c", "2"]).success();
    assert_eq!(Vec::from_iter(first.lines()), expected[..2]);
    assert_eq!(wireloom(&["decode", WEB, "--filter", ""]).success(), all);
}

#[test]
fn the_flags_of_tcpdump_work_and_its_bare_filter_gets_a_hint() {
    let long = wireloom(&["decode", WEB, "--filter", "icmp"]).success();
    assert_eq!(wireloom(&["decode", "-r", WEB, "-f", "icmp"]).success(), long);
    assert_eq!(piped(&["decode", "-r", "-", "-f", "icmp"], &example(WEB)).success(), long);

    wireloom(&["decode", "-r", WEB, "icmp"]).says(2, "a filter goes after -f");
}

#[test]
fn a_bad_filter_is_wrong_usage() {
    let outcome = wireloom(&["decode", WEB, "--filter", "host example.org"]);
    assert!(
        outcome
            .failure(2)
            .contains("'--filter <FILTER>': column 6: `example.org` is not an address")
    );

    let outcome = wireloom(&["decode", "--as", "udp", "--hex", "00", "--filter", "udp"]);
    assert!(outcome.failure(2).contains("--filter"));
}

#[test]
fn a_link_type_that_cannot_be_filtered_is_noted_once() {
    let arp = &frames_of(&example(WEB))[0];
    let file = capture([Frame::new(105, arp), Frame::new(105, arp), Frame::new(1, arp)]);
    let outcome = piped(&["decode", "--filter", "arp", "--fields", "frame.number"], &file);

    assert_eq!((outcome.status, &*outcome.out), (Some(0), "3\n"));
    assert_eq!(outcome.errors.matches("passes no frame of link type 105").count(), 1);
}
