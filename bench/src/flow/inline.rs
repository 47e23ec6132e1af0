//! TCP through a forwarder on veth: its rate, and its round trip.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nix::time::ClockId;
use xtask::line::Line;

use super::Plan;
use super::forwarders::Forwarder::{self, Bare, Monitored, Plain};
use super::forwarders::Work;
use crate::report::median;
use crate::table::{Table, Target};
use crate::{Result, cores};

const BULK_TIME: Duration = Duration::from_millis(600);
const ROUND_TRIPS: usize = 2000;
const MESSAGE_LEN: usize = 64;
const PATIENCE: Duration = Duration::from_secs(10);

pub fn compare(plan: &Plan) -> Result {
    let stage = Stage::new()?;

    let mut table = Table::new(["Gbit/s", "Kpps", "CPU ns", "Busy %", "Trip µs"]);
    for _ in 0..plan.rounds(9) {
        [Monitored, Bare, Plain].into_iter().try_for_each(|it| table.add(it, stage.round(it)))?;
    }

    table.print("Inline on veth, without offloads: bulk TCP, CPU a frame, and a round trip");
    table.print_ratio("Gbit/s", Monitored, Bare, Target::AtLeast(0.9));
    table.print_ratio("Gbit/s", Monitored, Plain, Target::AtLeast(0.9));
    table.print_ratio("CPU ns", Monitored, Bare, Target::None);
    table.print_ratio("Trip µs", Monitored, Bare, Target::None);
    Ok(())
}

/// A client and a server on one core, and a host between them on another.
struct Stage {
    line: Line,
    listener: TcpListener,
    middle_core: usize,
}

impl Stage {
    fn new() -> Result<Self> {
        let [ends_core, middle_core] = cores::two()?;
        cores::pin(&[ends_core])?;

        let line = Line::new()?;
        let listener = line.server.within(|| TcpListener::bind("192.0.2.2:80"))?;
        Ok(Self { line, listener, middle_core })
    }

    fn round(&self, forwarder: Forwarder) -> Result<[f64; 5]> {
        let (trip, ..) = self.through(forwarder, round_trips)?;
        let ((bytes, time), work, cpu) = self.through(forwarder, bulk)?;

        if let Some(seen) = work.reassembled.filter(|seen| *seen != bytes) {
            return Err(format!("{bytes} bytes were sent, but the monitor saw {seen}").into());
        }
        let [time, cpu] = [time, cpu].map(|time| time.as_nanos() as f64);
        let (bits, frames) = (8.0 * bytes as f64, work.frames as f64);
        Ok([bits / time, 1e6 * frames / time, cpu / frames, 100.0 * cpu / time, trip])
    }

    /// Gives `load` both ends of a new connection. The last result is the forwarder's CPU time.
    fn through<T>(
        &self,
        forwarder: Forwarder,
        load: fn(&TcpStream, &TcpStream) -> io::Result<T>,
    ) -> Result<(T, Work, Duration)> {
        let (stop, (ready, is_ready)) = (&AtomicBool::new(false), mpsc::channel());
        let forward = move || {
            let clock = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from);
            let mut started = clock();

            cores::pin(&[self.middle_core])?;
            let work = forwarder.run(|| (started, _) = (clock(), ready.send(())), stop)?;
            Ok((work, clock()? - started?))
        };

        thread::scope(|scope| {
            let middle = scope.spawn(|| self.line.middle.within(forward));
            let outcome = is_ready.recv().map_err(io::Error::other).and_then(|()| {
                let [client, server] = self.connect()?;
                load(&client, &server)
            });

            stop.store(true, Relaxed);
            let (work, cpu) = middle.join().expect("a panic aborts")?;
            Ok((outcome?, work, cpu))
        })
    }

    fn connect(&self) -> io::Result<[TcpStream; 2]> {
        let address: SocketAddr = self.listener.local_addr()?;
        let client = self.line.client.within(|| TcpStream::connect_timeout(&address, PATIENCE))?;
        let ends = [client, self.listener.accept()?.0];

        for end in &ends {
            end.set_nodelay(true)?;
            end.set_read_timeout(Some(PATIENCE))?;
            end.set_write_timeout(Some(PATIENCE))?;
        }
        Ok(ends)
    }
}

/// The median, in microseconds.
fn round_trips(mut client: &TcpStream, mut server: &TcpStream) -> io::Result<f64> {
    let mut message = [0; MESSAGE_LEN];
    let mut trip = || {
        let started = Instant::now();
        client.write_all(&message)?;
        server.read_exact(&mut message)?;
        server.write_all(&message)?;
        client.read_exact(&mut message)?;
        Ok(1e6 * started.elapsed().as_secs_f64())
    };

    (0..ROUND_TRIPS).map(|_| trip()).collect::<io::Result<Vec<_>>>().map(median)
}

/// How many bytes arrived, and in what time.
fn bulk(client: &TcpStream, mut server: &TcpStream) -> io::Result<(u64, Duration)> {
    let (started, block) = (Instant::now(), vec![0; 1 << 17]);
    let mut send = || {
        while started.elapsed() < BULK_TIME {
            server.write_all(&block)?;
        }
        server.shutdown(Shutdown::Write)
    };

    thread::scope(|scope| {
        let sender = scope.spawn(&mut send);
        let bytes = io::copy(&mut io::BufReader::with_capacity(1 << 17, client), &mut io::sink())?;

        sender.join().expect("a panic aborts")?;
        Ok((bytes, started.elapsed()))
    })
}
