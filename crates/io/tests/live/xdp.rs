//! AF_XDP, which a veth has in copy mode.

use rustix::thread::CapabilitySet;
use wireloom_io::live::ErrorKind;

use super::bridge::Line;
use super::frames::{ethernet, udp4};
use super::refusals::{assert_refused, open_with};
use super::*;

#[test]
#[ignore = "needs root"]
fn frames_arrive_whole_with_their_tags_and_the_times_of_their_arrival() {
    let mut tap = Tap::new();
    let capture = open_one(&tap.monitor, &["east"], Driver::Xdp);
    let before = open_one(&tap.source, &["east"], Driver::Packet);
    let mut sent = frames::tagged();
    sent.extend((60..=1514).map(|len| frames::numbered(len as u32, len)));

    sent.iter().for_each(|frame| tap.send(0, frame));
    let (left, arrived) = (finish(before), finish(capture));
    assert!(bytes_of(&arrived) == sent);

    // The first frame came after it was sent, and before the last one was.
    assert!((left[0].time..left[sent.len() - 1].time).contains(&arrived[0].time));
    assert!(arrived.iter().all(|frame| !frame.checksum_pending));
}

#[test]
#[ignore = "needs root"]
fn a_tap_is_merged_in_time_order() {
    capture::answers_never_overtake_questions(Driver::Xdp);
}

#[test]
#[ignore = "needs root"]
fn drops_are_counted() {
    capture::each_frame_is_received_or_dropped(Driver::Xdp);
}

#[test]
#[ignore = "needs root"]
fn an_outage_is_waited_for_and_removal_is_reported() {
    capture::outlives_an_outage_but_not_removal(Driver::Xdp);
}

#[test]
#[ignore = "needs root"]
fn frames_are_passed_dropped_replaced_and_injected() {
    bridge::does_what_it_is_told(Driver::Xdp);
}

#[test]
#[ignore = "needs root, ping, curl and iperf3"]
fn programs_work_with_offloads_off_and_on() {
    let (line, options) = (Line::new(), options(Driver::Xdp, 1));

    let record = line.carry_programs(&options, |_, output| output.pass());
    assert_eq!((record.longest, record.counters.sent), (1514, record.counters.received));

    // With `rx on` too, the hosts verify what we finish: frames from AF_XDP carry no verdict.
    line.enable_offloads();
    let record = line.carry_programs(&options, |_, output| output.pass());
    assert_eq!((record.longest, record.any_pending), (1514, true));
}

#[test]
#[ignore = "needs root and ping"]
fn the_host_loses_its_frames_until_the_capture_ends() {
    let (near, far) = (Host::new().unwrap(), Host::new().unwrap());
    near.connect(&far, "east").unwrap();
    bring_up([&near, &far], "east", [&["192.0.2.1/24"], &["192.0.2.2/24"]]);
    let answers = || near.run("ping -n -c 1 -W 1 192.0.2.2").is_ok();
    assert!(answers());

    let capture = open_one(&far, &["east"], Driver::Xdp);
    assert!(!answers());
    assert_refused(
        open(&far, &["east"], &options(Driver::Xdp, 1)),
        ErrorKind::Unsuitable,
        "another program",
    );

    assert!(!finish(capture).is_empty());
    wait_until("the program to go", || Ok(!far.run("ip link show dev east")?.contains("xdp")))
        .unwrap();
    assert!(answers());
}

#[test]
#[ignore = "needs root"]
fn one_worker_takes_all_queues_and_several_need_rss() {
    let mut tap = Tap::new();
    tap.source.run("ethtool -L east tx 2 rx 2").unwrap();
    tap.monitor.run("ethtool -L east tx 2 rx 2").unwrap();

    let capture = open_one(&tap.monitor, &["east"], Driver::Xdp);
    let sent: Vec<_> =
        (0..100).map(|host| ethernet(&[0x0800], &udp4((host, 1), (200, 2), &[]))).collect();
    sent.iter().for_each(|frame| tap.send(0, frame));
    assert_eq!(bytes_of(&finish(capture)), sent);

    let second_queue = tap.monitor.run("ethtool -S east").unwrap();
    assert!(
        second_queue.contains("rx_queue_1_") && !second_queue.contains("rx_queue_1_xdp_packets: 0")
    );

    let refused = |workers, text| {
        assert_refused(
            open(&tap.monitor, &["east"], &options(Driver::Xdp, workers)),
            ErrorKind::Unsuitable,
            text,
        );
    };
    refused(2, "east does not say how it spreads");
    refused(3, "ethtool -L east combined 3");
}

#[test]
#[ignore = "needs root"]
fn mtus_that_it_cannot_carry_are_refused() {
    let mut tap = Tap::new();
    let options = options(Driver::Xdp, 1);
    let set_mtu = |host: &Host, mtu| host.run(&format!("ip link set dev east mtu {mtu}")).unwrap();

    set_mtu(&tap.source, 9000);
    assert_refused(open(&tap.monitor, &["east"], &options), ErrorKind::Unsuitable, "at both ends");
    set_mtu(&tap.monitor, 9000);
    assert_refused(open(&tap.monitor, &["east"], &options), ErrorKind::Unsuitable, "at most 3818");
    assert_refused(open(&tap.monitor, &["lo"], &options), ErrorKind::Unsuitable, "needs Ethernet");

    set_mtu(&tap.source, 3000);
    set_mtu(&tap.monitor, 3000);
    let (capture, frame) =
        (open_one(&tap.monitor, &["east"], Driver::Xdp), frames::numbered(0, 3014));
    tap.send(0, &frame);
    assert_eq!(bytes_of(&finish(capture)), [frame]);
}

#[test]
#[ignore = "needs root"]
fn the_privileges_that_are_named_are_enough() {
    let tap = Tap::new();
    let needed = [
        CapabilitySet::NET_RAW,
        CapabilitySet::NET_ADMIN,
        CapabilitySet::BPF,
        CapabilitySet::IPC_LOCK,
    ];
    let all = CapabilitySet::from_iter(needed);

    for missing in &needed[..3] {
        let result = open_with(&tap.monitor, all - *missing, Driver::Xdp);
        assert_refused(
            result,
            ErrorKind::Privilege,
            "cap_net_raw,cap_net_admin,cap_bpf,cap_ipc_lock=ep",
        );
    }
    open_with(&tap.monitor, all, Driver::Xdp).unwrap();
}
