//! Which worker gets a frame.

use std::collections::{HashMap, HashSet};
use std::net::UdpSocket;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use wireloom_io::live::{self, Spread};

use super::frames::{End, ethernet, udp4, udp6};
use super::*;

const WORKERS: usize = 3;

fn open_workers(host: &Host, names: &[&str], spread: Spread) -> Vec<Capture> {
    let mut options = options(Driver::Packet, WORKERS);
    (options.spread, options.buffer_bytes) = (spread, Some(8 << 20));
    open(host, names, &options).unwrap()
}

/// The workers that got each frame, by the frame's last two bytes.
fn workers_by_mark(captures: Vec<Capture>) -> HashMap<[u8; 2], Vec<usize>> {
    let mut workers = HashMap::<_, Vec<_>>::new();

    for (worker, capture) in captures.into_iter().enumerate() {
        for frame in finish(capture) {
            workers.entry(*frame.bytes.last_chunk().unwrap()).or_default().push(worker);
        }
    }
    workers
}

#[test]
#[ignore = "needs root"]
fn both_directions_meet_on_one_worker_and_all_workers_get_some() {
    type Packet = fn(End, End, &[u8]) -> Vec<u8>;
    let shapes: [(&[u16], Packet); 6] = [
        (&[0x0800], udp4),
        (&[0x86dd], udp6),
        (&[0x8100, 5, 0x0800], udp4),
        (&[0x88a8, 9, 0x8100, 5, 0x86dd], udp6),
        (&[0x8864, 0x1100, 1, 32, 0x0021], udp4),
        (&[0x8847, 1, 0x0040, 2, 0x0140], udp4),
    ];

    // The kernel's own hash stops at MPLS.
    for (spread, shapes) in [(Spread::Addresses, &shapes[..]), (Spread::Ports, &shapes[..4])] {
        let mut tap = Tap::new();
        // One host sees the frames leave, and the other sees them arrive.
        let captures = [&tap.source, &tap.monitor].map(|host| open_workers(host, &LINKS, spread));

        for ((types, packet), shape) in shapes.iter().zip(0..) {
            for flow in 0..60 {
                let (client, server) = ((flow, 1000 + u16::from(flow)), (200, 80));
                tap.send(0, &ethernet(types, &packet(client, server, &[shape, flow])));
                tap.send(1, &ethernet(types, &packet(server, client, &[shape, flow])));
            }
        }

        let [leaving, arriving] = captures.map(workers_by_mark);
        assert_eq!(arriving.len(), 60 * shapes.len());
        assert!(arriving.values().all(|workers| workers[..] == [workers[0]; 2]), "{spread:?}");
        assert!(spread == Spread::Ports || leaving == arriving);

        let used: HashSet<_> =
            arriving.iter().map(|(mark, workers)| (mark[0], workers[0])).collect();
        assert_eq!(used.len(), WORKERS * shapes.len(), "{spread:?}");
    }
}

#[test]
#[ignore = "needs root"]
fn fragments_go_with_their_flow() {
    let cases = [
        (Spread::Addresses, "192.0.2.1:0", "192.0.2.2:7", 4),
        (Spread::Addresses, "[2001:db8::1]:0", "[2001:db8::2]:7", 4),
        (Spread::Ports, "192.0.2.1:0", "192.0.2.2:7", 2),
    ];
    let (near, far) = (Host::new().unwrap(), Host::new().unwrap());
    near.connect(&far, "east").unwrap();
    bring_up(
        [&near, &far],
        "east",
        [&["192.0.2.1/24", "2001:db8::1/64"], &["192.0.2.2/24", "2001:db8::2/64"]],
    );

    for (spread, from, to, frames_per_flow) in cases {
        let (server, captures) =
            (far.within(|| UdpSocket::bind(to)).unwrap(), open_workers(&far, &["east"], spread));
        server.set_read_timeout(Some(1000 * TICK)).unwrap();

        for flow in 0..20 {
            let client = near.within(|| UdpSocket::bind(from)).unwrap();
            for len in [1, 2000] {
                client.send_to(&[0xee, flow].repeat(len), to).unwrap();
                server.recv(&mut []).unwrap();
            }
        }

        let workers = workers_by_mark(captures);
        for flow in (0..20).map(|flow| &workers[&[0xee, flow]]) {
            assert_eq!(*flow, vec![flow[0]; frames_per_flow], "{spread:?} to {to}");
        }
    }
}

#[test]
#[ignore = "needs root"]
fn workers_that_join_under_load_get_no_frame_twice() {
    let Tap { source: _source, monitor, mut sender } = Tap::new();
    let is_open = AtomicBool::new(false);

    let captures = thread::scope(|scope| {
        scope.spawn(|| {
            let mut after = 0;
            for mark in 0..u16::MAX {
                let frame =
                    ethernet(&[0x0800], &udp4((mark as u8, 1), (200, 2), &mark.to_be_bytes()));
                sender.inject([Frame::new(1, &frame)]);
                thread::sleep(TICK / 100);

                after += u32::from(is_open.load(Relaxed));
                if after == 100 {
                    break;
                }
            }
        });
        let captures = open_workers(&monitor, &["west"], Spread::Addresses);
        is_open.store(true, Relaxed);
        captures
    });

    let workers = workers_by_mark(captures);
    assert!(workers.len() >= 99 && workers.values().all(|workers| workers.len() == 1));
}

#[test]
fn workers_are_pinned_within_the_mask() {
    let allowed = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().to_owned()
    };

    // A pinned worker's own workers have only its core to choose from.
    let masks = live::run_pinned(0..live::cores(), |_| {
        assert_eq!(live::cores(), 1);
        assert_eq!(live::run_pinned(0..2, |_| allowed()), [allowed(), allowed()]);
        allowed()
    });
    assert_eq!(HashSet::<String>::from_iter(masks).len(), live::cores());
}
