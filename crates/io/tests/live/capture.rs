//! What a capture sees, and when.

use std::fs::{self, File};
use std::net::UdpSocket;
use std::time::SystemTime;

use wireloom_io::capture::Reader;
use wireloom_io::live::ErrorKind;
use xtask::process::Background;

use super::*;

/// Holds our capture of `interface` during `traffic` to tcpdump's, and returns it.
fn beside_tcpdump(host: &Host, interface: &str, traffic: impl FnOnce()) -> Vec<Seen> {
    let folder = tempfile::tempdir().unwrap();
    let (path, log) = (folder.path().join("capture"), folder.path().join("log"));
    let mut tcpdump = host.command(&format!("tcpdump -n -Z root -U -B 32768 -w - -i {interface}"));
    tcpdump.stdout(File::create(&path).unwrap()).stderr(File::create(&log).unwrap());

    let _tcpdump = Background::start(&mut tcpdump).unwrap();
    wait_until("tcpdump", || Ok(fs::read_to_string(&log)?.contains("listening on"))).unwrap();
    let capture = open_one(host, &[interface], Driver::Packet);
    traffic();
    let (ours, mut theirs) = (finish(capture), Vec::new());

    let written = wait_until("tcpdump's frames", || {
        let mut reader = Reader::open(&path).unwrap();
        theirs.clear();
        while let Ok(Some(frame)) = reader.next_frame() {
            theirs.push(Seen::from(frame));
        }
        Ok(theirs.len() >= ours.len())
    });
    assert_eq!(bytes_of(&ours), bytes_of(&theirs), "{written:?}");

    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(ours.link_type, theirs.link_type);
        assert!(ours.time.seconds().abs_diff(theirs.time.seconds()) <= 1);
    }
    ours
}

#[test]
#[ignore = "needs root and tcpdump"]
fn frames_are_those_of_tcpdump_with_their_tags() {
    let mut tap = Tap::new();
    let mut sent = frames::tagged();
    sent.extend((60..=1514).map(|len| frames::numbered(len as u32, len)));

    let Tap { source, monitor, sender } = &mut tap;
    for host in [source, monitor] {
        let seen =
            beside_tcpdump(host, "west", || sender.inject(sent.iter().map(|it| Frame::new(1, it))));
        assert_eq!(bytes_of(&seen), sent);
    }
}

#[test]
#[ignore = "needs root and tcpdump"]
fn loopback_shows_each_packet_once_with_its_checksum_pending() {
    let host = Host::new().unwrap();
    let socket = host.within(|| UdpSocket::bind("127.0.0.1:7")).unwrap();

    for (interface, link_type, header_len) in [("lo", 1, 14), ("any", 276, 20)] {
        let seen =
            beside_tcpdump(&host, interface, || drop(socket.send_to(&[1; 60_000], "127.0.0.1:7")));

        let seen: Vec<_> =
            seen.iter().map(|it| (it.link_type, it.bytes.len(), it.checksum_pending)).collect();
        assert_eq!(seen, [(link_type, header_len + 60_028, true)]);
    }
}

#[test]
#[ignore = "needs root"]
fn any_keeps_a_tag() {
    let mut tap = Tap::new();
    let (capture, sent) = (open_one(&tap.monitor, &["any"], Driver::Packet), &frames::tagged()[2]);
    tap.send(0, sent);

    let seen = finish(capture).remove(0).bytes;
    assert_eq!((&seen[..2], &seen[20..]), (&sent[12..14], &sent[14..]));
}

#[test]
#[ignore = "needs root, tcpdump and python3"]
fn a_tun_interface_gives_raw_ip() {
    const HOLD_TUN: &str = "import fcntl, struct, time
tun = open('/dev/net/tun', 'rb', 0)
fcntl.ioctl(tun, 0x400454ca, struct.pack('16sH22x', b'tun0', 0x1001))
time.sleep(60)";

    let host = Host::new().unwrap();
    host.run("ip tuntap add dev tun0 mode tun").unwrap();
    host.run("ip link set dev tun0 addrgenmode none").unwrap();
    let _holder = Background::start(host.command("python3 -c").arg(HOLD_TUN)).unwrap();
    host.run("ip address add 192.0.2.1/24 dev tun0").unwrap();
    host.run("ip link set dev tun0 up").unwrap();
    wait_until("tun0", || Ok(!host.run("ip link show dev tun0")?.contains("DOWN"))).unwrap();

    let socket = host.within(|| UdpSocket::bind("192.0.2.1:7")).unwrap();
    let seen = beside_tcpdump(&host, "tun0", || drop(socket.send_to(b"ping", "192.0.2.2:7")));
    assert_eq!((seen.len(), seen[0].link_type, seen[0].bytes.len()), (1, 101, 32));
}

pub(crate) fn answers_never_overtake_questions(driver: Driver) {
    let mut tap = Tap::new();
    let mut capture = open_one(&tap.monitor, &LINKS, driver);
    let sent: Vec<_> = (0..3000).map(|number| frames::numbered(number, 1000)).collect();
    // One link fills its blocks long before the other.
    let link = |number: usize| u32::from(number.is_multiple_of(7));
    let (mut seen, mut until) = (Vec::<Seen>::new(), Timestamp::new(0, 0));

    for (number, frame) in sent.iter().enumerate() {
        tap.send(link(number), frame);
        let later = capture.receive(Duration::ZERO, |frame| seen.push(frame.into())).unwrap();
        assert!(later >= until);
        until = later;
    }
    seen.extend(finish(capture));

    assert!(bytes_of(&seen) == sent);
    assert!(seen.iter().enumerate().all(|(number, frame)| frame.interface == link(number)));
}

#[test]
#[ignore = "needs root"]
fn a_tap_is_merged_in_time_order() {
    answers_never_overtake_questions(Driver::Packet);
}

#[test]
#[ignore = "needs root"]
fn time_moves_on_over_quiet_links_and_never_past_a_frame() {
    let mut tap = Tap::new();
    let mut capture = open_one(&tap.monitor, &LINKS, Driver::Packet);

    for _ in 0..20 {
        tap.send(0, &frames::numbered(0, 60));
        let sent = SystemTime::UNIX_EPOCH.elapsed().unwrap();
        let sent = Timestamp::new(sent.as_secs() as i64, sent.subsec_nanos());

        let mut count = 0;
        while capture.receive(Duration::ZERO, |_| count += 1).unwrap() <= sent {}
        assert_eq!(count, 1);
    }
}

pub(crate) fn each_frame_is_received_or_dropped(driver: Driver) {
    let (mut tap, mut options) = (Tap::new(), options(driver, 1));
    options.buffer_bytes = Some(1 << 20);
    let capture = open(&tap.monitor, &["east"], &options).unwrap().remove(0);

    (0..5000).for_each(|number| tap.send(0, &frames::numbered(number, 1000)));
    std::thread::sleep(5 * TICK);

    let counters = capture.finish(|_| {});
    assert!(counters.received > 0 && counters.dropped > 3000, "{counters:?}");
    assert_eq!(counters.received + counters.dropped, 5000);
}

#[test]
#[ignore = "needs root"]
fn drops_are_counted() {
    each_frame_is_received_or_dropped(Driver::Packet);
}

pub(crate) fn outlives_an_outage_but_not_removal(driver: Driver) {
    let mut tap = Tap::new();
    let mut capture = open_one(&tap.monitor, &["east"], driver);

    tap.monitor.run("ip link set dev east down").unwrap();
    capture.receive(TICK, |_| panic!("a frame")).unwrap();
    tap.monitor.run("ip link set dev east up").unwrap();
    wait_for_carrier(&tap.source, "east");

    tap.send(0, &frames::numbered(0, 60));
    capture.receive(1000 * TICK, |_| {}).unwrap();
    assert_eq!(capture.counters().received, 1);

    tap.source.run("ip link delete dev east").unwrap();
    let error = capture.receive(1000 * TICK, |_| {}).unwrap_err();
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (ErrorKind::Gone, "the interface east is gone")
    );
    capture.finish(|_| panic!("a frame"));
}

#[test]
#[ignore = "needs root"]
fn an_outage_is_waited_for_and_removal_is_reported() {
    outlives_an_outage_but_not_removal(Driver::Packet);
}

#[test]
#[ignore = "needs root"]
fn promiscuous_mode_ends_with_the_capture() {
    let tap = Tap::new();
    let is_plain =
        || Ok(tap.monitor.run("ip -details link show dev east")?.contains("promiscuity 0"));

    let capture = open_one(&tap.monitor, &["east"], Driver::Packet);
    assert!(!is_plain().unwrap());
    drop(capture);
    wait_until("the mode to end", is_plain).unwrap();

    let mut options = Options::default();
    options.promiscuous = false;
    let _capture = open(&tap.monitor, &["east"], &options).unwrap();
    assert!(is_plain().unwrap());
}
