//! Real programs, and single frames, through a bridge.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use wireloom_io::live::{self, Counters, Output};
use xtask::process::{Background, output};

use super::*;

/// A client and a server, on one subnet, with a host between them.
pub(crate) struct Line {
    pub(crate) client: Host,
    pub(crate) middle: Host,
    pub(crate) server: Host,
}

/// What a bridge has done.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) counters: Counters,
    pub(crate) longest: usize,
    pub(crate) any_pending: bool,
}

/// Sets its flag when it is dropped, so that a failing test stops its workers.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Line {
    pub(crate) fn new() -> Self {
        let [client, middle, server] = [(); 3].map(|()| Host::new().unwrap());

        client.connect(&middle, "east").unwrap();
        server.connect(&middle, "west").unwrap();
        bring_up([&client, &middle], "east", [&["192.0.2.1/24", "2001:db8::1/64"], &[]]);
        bring_up([&server, &middle], "west", [&["192.0.2.2/24", "2001:db8::2/64"], &[]]);
        Self { client, middle, server }
    }

    pub(crate) fn enable_offloads(&self) {
        let ends = [
            (&self.client, "east"),
            (&self.middle, "east"),
            (&self.middle, "west"),
            (&self.server, "west"),
        ];
        for (host, link) in ends {
            host.run(&format!("ethtool -K {link} rx on tx on sg on tso on gso on")).unwrap();
        }
    }

    /// Runs ping, curl and iperf3 while `decide` forwards.
    pub(crate) fn carry_programs(
        &self,
        options: &Options,
        decide: fn(Frame<'_>, &mut Output<'_>),
    ) -> Record {
        let (bridges, stop) =
            (open_bridge(&self.middle, LINKS, options).unwrap(), AtomicBool::new(false));
        let forward = |mut bridge: Bridge| {
            let (mut longest, mut any_pending) = (0, false);
            while !stop.load(Relaxed) {
                let each = |frame: Frame<'_>, output: &mut Output<'_>| {
                    longest = longest.max(frame.bytes.len());
                    any_pending |= frame.checksum_pending;
                    decide(frame, output);
                };
                bridge.receive(TICK, each).unwrap();
            }
            Record { counters: bridge.counters(), longest, any_pending }
        };

        let records = thread::scope(|scope| {
            let workers = scope.spawn(|| live::run_pinned(bridges, forward));
            let stop = Stop(&stop);
            self.ping();
            self.curl();
            self.iperf3();
            drop(stop);
            workers.join().unwrap()
        });
        Record {
            counters: records.iter().map(|it| it.counters).sum(),
            longest: records.iter().map(|it| it.longest).max().unwrap(),
            any_pending: records.iter().any(|it| it.any_pending),
        }
    }

    fn ping(&self) {
        for target in ["192.0.2.2", "-s 5000 192.0.2.2", "-s 5000 2001:db8::2"] {
            let report = self.client.run(&format!("ping -n -c 3 -i 0.1 -W 5 {target}")).unwrap();
            assert!(report.contains("3 received, 0% packet loss"), "{report}");
        }
    }

    fn curl(&self) {
        let body: Vec<_> = (0..2_000_000_u32).flat_map(u32::to_be_bytes).collect();
        let listener = self.server.within(|| TcpListener::bind("[::]:80")).unwrap();
        let reply = [
            format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(),
            &body,
        ]
        .concat();

        thread::spawn(move || {
            for mut stream in listener.incoming().take(2).map(Result::unwrap) {
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                stream.write_all(&reply).unwrap();
            }
        });
        for url in ["http://192.0.2.2/", "http://[2001:db8::2]/"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            output(self.client.command(&format!("curl -q -gsS -m 30 {url} -o")).arg(file.path()))
                .unwrap();
            assert!(fs::read(&file).unwrap() == body);
        }
    }

    fn iperf3(&self) {
        let mut server = self.server.command("iperf3 --server --one-off --bind 192.0.2.2");
        let _server = Background::start(server.stdout(std::process::Stdio::null())).unwrap();
        self.server.wait_for_port(5201).unwrap();

        self.client.run("timeout 60 iperf3 --client 192.0.2.2 --bytes 20M --parallel 4").unwrap();
    }
}

#[test]
#[ignore = "needs root, ping, curl and iperf3"]
fn programs_work_without_offloads() {
    let record = Line::new().carry_programs(&options(Driver::Packet, 1), |_, output| output.pass());

    assert_eq!((record.longest, record.any_pending), (1514, false));
    assert_eq!(record.counters.sent, record.counters.received);
}

#[test]
#[ignore = "needs root, ping, curl and iperf3"]
fn programs_work_with_offloads_on_two_workers() {
    let (line, mut options) = (Line::new(), options(Driver::Packet, 2));
    options.spread = live::Spread::Ports;
    line.enable_offloads();
    let record = line.carry_programs(&options, |_, output| output.pass());

    assert!(record.longest > 30_000 && record.any_pending, "{record:?}");
    assert_eq!(record.counters.sent, record.counters.received);
}

/// The hosts then verify the checksums that the kernel finishes for us.
#[test]
#[ignore = "needs root, ping, curl and iperf3"]
fn replaced_frames_keep_offloads_that_are_done_on_the_way_out() {
    let line = Line::new();
    line.server.run("ethtool -K west tx on sg on tso on gso on").unwrap();
    let record = line
        .carry_programs(&options(Driver::Packet, 1), |frame, output| output.replace(frame.bytes));

    assert!(record.longest > 30_000 && record.any_pending, "{record:?}");
}

pub(crate) fn does_what_it_is_told(driver: Driver) {
    let mut tap = Tap::new();
    let mut bridge = open_bridge(&tap.monitor, LINKS, &options(driver, 1)).unwrap().remove(0);
    let [dropped, replaced, substitute, back, on] =
        [1, 2, 3, 4, 5].map(|it| frames::numbered(it, 80));
    let (tagged, too_long) = (frames::tagged(), frames::numbered(6, 3000));

    tagged.iter().chain([&dropped, &replaced]).for_each(|frame| tap.send(0, frame));
    let mut decide = |frame: Frame<'_>, output: &mut Output<'_>| {
        if frame.bytes == replaced {
            let mut answer = Frame::new(1, &back);
            answer.interface = 1;
            output.replace(&substitute);
            [answer, Frame::new(1, &too_long), Frame::new(1, &on)]
                .into_iter()
                .for_each(|it| output.inject(it));
        } else if frame.bytes != dropped {
            output.pass();
        }
    };

    let mut arrived = [Vec::new(), Vec::new()];
    for _ in 0..20 {
        bridge.receive(TICK, &mut decide).unwrap();
        let note = |frame: Frame<'_>, _: &mut Output<'_>| {
            arrived[frame.interface as usize].push(frame.bytes.to_vec())
        };
        tap.sender.receive(TICK, note).unwrap();
    }

    assert_eq!(
        arrived,
        [vec![back.clone()], [tagged, vec![substitute.clone(), on.clone()]].concat()]
    );
    let Counters { received, sent, unsent, .. } = bridge.counters();
    assert_eq!((received, sent, unsent), (6, 7, 1));
}

#[test]
#[ignore = "needs root"]
fn frames_are_passed_dropped_replaced_and_injected() {
    does_what_it_is_told(Driver::Packet);
}

#[test]
#[ignore = "needs root"]
fn what_the_host_itself_sends_is_not_forwarded() {
    for workers in [1, 2] {
        let mut tap = Tap::new();
        let bridges = open_bridge(&tap.source, LINKS, &options(Driver::Packet, workers)).unwrap();
        tap.send(0, &frames::numbered(0, 60));

        for mut bridge in bridges {
            bridge.receive(TICK, |_, _| panic!("an outgoing frame")).unwrap();
        }
    }
}
