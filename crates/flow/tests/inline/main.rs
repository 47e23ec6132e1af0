//! Real TCP stacks and programs, with the engine between them, in network namespaces.

#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the ends do the I/O")]

mod acting;
mod floods;
mod programs;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;
use std::{mem, thread};

use wireloom_flow::{Counters, Engine, Key, Monitor, Settings, Side, Verdict, event};
use wireloom_io::live::{Bridge, Options};
use xtask::line::{LINKS, Line};

const PATIENCE: Duration = Duration::from_secs(30);

/// What a monitor that only watches has seen of one flow.
#[derive(Debug)]
struct Transcript {
    key: Key,
    streams: [Vec<u8>; 2],
    gaps: usize,
    packets: [u64; 2],
    acknowledged: [u64; 2],
    end: event::End,
}

/// What the engine has seen.
struct Outcome {
    flows: Vec<Transcript>,
    counters: Counters,
    /// The most flows, and the most buffered bytes, after any frame.
    peaks: [u64; 2],
}

impl Outcome {
    fn to_port(&self, port: u16) -> Vec<&Transcript> {
        self.flows.iter().filter(|flow| flow.key.server().port() == port).collect()
    }
}

/// Runs a test without offloads, and then with them.
fn with_and_without_offloads(test: impl Fn(&Line)) {
    for has_offloads in [false, true] {
        println!("offloads: {has_offloads}");
        let line = Line::new().unwrap();
        if has_offloads {
            line.enable_offloads().unwrap();
        }
        test(&line);
    }
}

/// Forwards while `traffic` runs, with what `act` defines and then a monitor that only watches.
fn forward(
    line: &Line,
    settings: Settings,
    act: impl FnOnce(&mut Monitor<u64>) + Send,
    traffic: impl FnOnce(),
) -> Outcome {
    let open = || Ok(Bridge::open(LINKS, &Options::default()).unwrap().remove(0));
    let mut bridge = line.middle.within(open).unwrap();
    let (running, is_running) = mpsc::channel::<()>();

    let work = move || {
        let (mut engine, mut actor, mut peaks) = (Engine::new(settings), Monitor::new(), [0; 2]);
        act(&mut actor);
        engine.add(actor);
        let witness = engine.add(witness());

        while is_running.try_recv() == Err(TryRecvError::Empty) {
            forward_batch(&mut bridge, &mut engine, &mut peaks);
        }
        engine.finish();
        Outcome { flows: mem::take(engine.shared(witness)), counters: engine.counters(), peaks }
    };

    thread::scope(|scope| {
        // A panic in `traffic` drops this too, and so ends the worker.
        let running = running;
        let worker = scope.spawn(work);

        traffic();
        drop(running);
        worker.join().unwrap()
    })
}

fn forward_batch(bridge: &mut Bridge, engine: &mut Engine, peaks: &mut [u64; 2]) {
    let time = bridge.receive(Duration::from_millis(10), |frame, output| {
        match engine.forward(frame) {
            Verdict::Pass => output.pass(),
            Verdict::Replace(bytes) => output.replace(bytes),
            Verdict::Drop => {}
        }
        engine.injected().for_each(|frame| output.inject(frame));

        let Counters { active_flows, buffered_bytes, .. } = engine.counters();
        *peaks = [peaks[0].max(active_flows), peaks[1].max(buffered_bytes)];
    });

    engine.advance(time.unwrap());
    bridge.inject(engine.injected());
}

fn witness() -> Monitor<([Vec<u8>; 2], usize), Vec<Transcript>> {
    let mut monitor = Monitor::<([Vec<u8>; 2], usize), Vec<Transcript>>::default();

    monitor.on(event::DATA, |flow, data| flow.state.0[data.sender()].extend(data.bytes()));
    monitor.on(event::GAP, |flow, _| flow.state.1 += 1);
    monitor.on(event::END, |flow, end| {
        let (key, (streams, gaps)) = (*flow.key(), mem::take(flow.state));
        let packets = Side::BOTH.map(|side| flow.sent(side).packets);
        let acknowledged = Side::BOTH.map(|side| flow.acknowledged(side));

        flow.shared.push(Transcript { key, streams, gaps, packets, acknowledged, end: *end });
    });
    monitor
}

/// While another test starts a program, its child still holds our last listener for a moment.
fn listen(line: &Line, address: &str) -> TcpListener {
    let mut listener = None;

    let bind = || {
        listener = line.server.within(|| TcpListener::bind(address)).ok();
        Ok(listener.is_some())
    };
    xtask::process::wait_until("a free port", bind).unwrap();
    listener.unwrap()
}

/// Both ends of a connection, which the client makes to `dialled` and the server takes at `bound`.
fn connect(line: &Line, dialled: &str, bound: &str) -> [TcpStream; 2] {
    let listener = listen(line, bound);
    let dial = || TcpStream::connect_timeout(&dialled.parse().unwrap(), PATIENCE);
    let ends = [line.client.within(dial).unwrap(), listener.accept().unwrap().0];

    for end in &ends {
        end.set_nodelay(true).unwrap();
        end.set_read_timeout(Some(PATIENCE)).unwrap();
        end.set_write_timeout(Some(PATIENCE)).unwrap();
    }
    ends
}

/// Sends a few bytes, and returns as many from the other end.
fn pass(mut from: &TcpStream, mut to: &TcpStream, bytes: &[u8]) -> Vec<u8> {
    let mut received = vec![0; bytes.len()];

    from.write_all(bytes).unwrap();
    to.read_exact(&mut received).unwrap();
    received
}

/// Sends `bytes` and a FIN, and returns all that the other end gets.
fn transfer(mut from: &TcpStream, mut to: &TcpStream, bytes: &[u8]) -> Vec<u8> {
    let mut received = Vec::new();

    thread::scope(|scope| {
        scope.spawn(|| from.write_all(bytes).and(from.shutdown(Shutdown::Write)).unwrap());
        to.read_to_end(&mut received).unwrap();
    });
    received
}

/// Bytes in which no stretch repeats.
fn numbers(len: usize) -> Vec<u8> {
    (0_u32..).flat_map(u32::to_be_bytes).take(len).collect()
}
