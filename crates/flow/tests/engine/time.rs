//! Timers and timeouts, which run on the time of the frames.

use std::time::Duration;

use wireloom_flow::{Monitor, Timer, Timestamp, event};

use crate::wire::*;

#[test]
fn timers_fire_in_order_at_their_own_times_until_the_flow_ends() {
    let mut monitor = Monitor::<Vec<Timer>, Log>::default();
    monitor.on(event::START, |flow, _| {
        *flow.state = [9, 3, 5, 200].map(|it| flow.set_timer(Duration::from_secs(it))).into();
    });
    monitor.on(event::TIMER, |flow, timer| {
        let index = flow.state.iter().position(|it| it == timer).unwrap();
        let was_running = flow.cancel_timer(flow.state[2]);
        flow.shared.note(format!("{index} at {} {was_running}", flow.now().seconds()));
    });
    monitor.on(event::END, |flow, _| flow.shared.note(format!("end at {}", flow.now().seconds())));
    let mut bench = Bench::of(monitor);

    bench.play("c S -1 0");
    assert_eq!(bench.engine.next_deadline(), Some(Timestamp::new(1003, 0)));
    assert_eq!(bench.wait(2), "");
    assert_eq!(bench.wait(1000), "1 at 1003 true, 0 at 1009 false, end at 1121");
    assert_eq!(bench.engine.next_deadline(), None);
}

#[test]
fn each_kind_of_flow_has_its_timeout() {
    let mut monitor = Monitor::<(), Log>::default();
    monitor.on(event::END, |flow, end| {
        flow.shared.note(format!("{} {end:?}", flow.now().seconds() - flow.last_seen().seconds()));
    });
    let mut bench = Bench::of(monitor);
    let [client, server] = bench.connection.ends;

    for (port, rest) in
        [(1, "c . 0 0 a"), (2, "c F. 0 0; s F. 0 1; c . 1 1"), (3, "c F. 0 0; s F. 0 1")]
    {
        bench.connection = Connection::from_port(40_000 + port);
        bench.play(&format!("{HANDSHAKE}; {rest}"));
    }
    bench.observe(&udp(client, server, b"?"));
    bench.observe(&udp(address("192.0.2.9:9"), server, b"?"));
    bench.observe(&udp(server, client, b"!"));

    assert_eq!(bench.wait(9999), "6 Closed, 31 TimedOut, 121 Closed, 301 TimedOut, 3601 TimedOut");
}

#[test]
fn the_clock_never_goes_back() {
    let mut bench = Bench::open();

    bench.now = Timestamp::new(-5, 0);
    assert_eq!(bench.play("c . 0 0 a"), "c0 a");
    bench.now = Timestamp::new(4000, 0);
    assert_eq!(bench.play("c . 1 0 b"), "c1 b");
    bench.now = Timestamp::new(i64::MAX, 0);
    assert_eq!(bench.play("c . 2 0 c"), "TimedOut, c0 c");
}
