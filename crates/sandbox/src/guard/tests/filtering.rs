//! The operator's filter, and the user's.

use super::frames::{self, DATA};
use super::{ADDRESSES, Bench, PAYLOAD, ethernet, fields};

#[test]
fn a_frame_must_pass_both_filters() {
    let lines = ["filter = 'src host 192.0.2.71'\n", &fields("locked", &ADDRESSES)];
    let mut bench = Bench::with_filter(&lines, "tcp");

    assert!(bench.guard.sees(&ethernet(&frames::tcp(DATA))));
    for unseen in [frames::udp(DATA), frames::tcp6(DATA)] {
        assert_eq!(bench.guard.admit(ethernet(&unseen), &mut bench.slot), None);
        assert!(bench.slot.iter().all(|byte| *byte == 0));
    }
}

#[test]
fn a_user_s_filter_means_what_it_says_about_what_is_shown() {
    for filter in [
        "tcp[tcpflags] & tcp-syn != 0",
        "udp dst port 5004",
        "udp[8] = 0x6f",
        "vlan 7 and udp port 4000",
        "vlan and vlan and udp port 5004",
        "icmp[icmptype] = icmp-echo",
        "ip6 and greater 80",
        "ip[6:2] & 0x1fff != 0",
        "arp",
    ] {
        let mut bench = Bench::with_filter(&[PAYLOAD, &fields("locked", &ADDRESSES)], filter);
        let plain = bench.terms.user_filter().unwrap().clone();
        let mut passed = 0;

        for frame in frames::all() {
            let passes = bench.guard.sees(&ethernet(&frame));
            assert_eq!(passes, plain.matches(ethernet(&frame)), "{filter}: {frame:02x?}");
            passed += usize::from(passes);
        }
        assert!(passed > 0, "{filter}");
    }
}

#[test]
fn a_user_s_filter_reads_zeros_where_a_frame_misleads_it() {
    // With a header length of 3, filters take the source address for the ports.
    let mut frame = frames::tcp(DATA);
    frame[14] = 0x43;

    let mut bench = Bench::with_filter(&[&fields("locked", &ADDRESSES)], "tcp src port 49152");
    assert!(bench.terms.user_filter().unwrap().matches(ethernet(&frame)));
    assert!(!bench.guard.sees(&ethernet(&frame)));
}
