//! Three ways to join two interfaces.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use nix::ifaddrs::getifaddrs;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, sockopt};
use wireloom_flow::{Engine, Monitor, Verdict, event};
use wireloom_io::live::{Bridge, Options};
use xtask::line::LINKS;

use crate::table::Named;

/// How soon a forwarder notices that it is to stop.
const TICK_MILLISECONDS: u8 = 10;
const TICK: Duration = Duration::from_millis(TICK_MILLISECONDS as u64);

#[derive(Clone, Copy, PartialEq)]
pub enum Forwarder {
    Monitored,
    Bare,
    Plain,
}

impl Named for Forwarder {
    fn name(self) -> &'static str {
        ["Bridge and engine", "Bridge alone", "recv and send"][self as usize]
    }
}

/// What a forwarder has done.
#[derive(Default)]
pub struct Work {
    pub frames: u64,
    /// The bytes that its data handler got, if it has one.
    pub reassembled: Option<u64>,
}

impl Forwarder {
    /// Joins the [`LINKS`] of this thread's host until `stop`. It calls `ready` when it is.
    pub fn run(self, ready: impl FnOnce(), stop: &AtomicBool) -> io::Result<Work> {
        if self == Self::Plain {
            let sockets = [open_socket(LINKS[0])?, open_socket(LINKS[1])?];
            ready();
            return plain(&sockets, stop);
        }

        let bridge = Bridge::open(LINKS, &Options::default()).map_err(io::Error::other)?.remove(0);
        ready();
        let forward = if self == Self::Bare { bare } else { monitored };
        forward(bridge, stop)
    }
}

fn monitored(mut bridge: Bridge, stop: &AtomicBool) -> io::Result<Work> {
    let mut monitor = Monitor::<(), u64>::default();
    monitor.on(event::DATA, |flow, data| *flow.shared += data.bytes().len() as u64);
    let mut engine = Engine::default();
    let monitor = engine.add(monitor);

    while !stop.load(Relaxed) {
        let time = bridge.receive(TICK, |frame, output| {
            match engine.forward(frame) {
                Verdict::Pass => output.pass(),
                Verdict::Replace(bytes) => output.replace(bytes),
                Verdict::Drop => {}
            }
            engine.injected().for_each(|frame| output.inject(frame));
        });
        engine.advance(time.map_err(io::Error::other)?);
        bridge.inject(engine.injected());
    }
    Ok(Work { frames: bridge.counters().sent, reassembled: Some(*engine.shared(monitor)) })
}

fn bare(mut bridge: Bridge, stop: &AtomicBool) -> io::Result<Work> {
    while !stop.load(Relaxed) {
        bridge.receive(TICK, |_, output| output.pass()).map_err(io::Error::other)?;
    }
    Ok(Work { frames: bridge.counters().sent, reassembled: None })
}

/// Two system calls for each frame, and no ring.
fn plain(sockets: &[OwnedFd; 2], stop: &AtomicBool) -> io::Result<Work> {
    let (mut work, mut frame) = (Work::default(), [0; 2048]);
    let [east, west] = sockets.each_ref().map(AsRawFd::as_raw_fd);

    while !stop.load(Relaxed) {
        let mut waiting = sockets.each_ref().map(|it| PollFd::new(it.as_fd(), PollFlags::POLLIN));
        poll(&mut waiting, TICK_MILLISECONDS)?;

        for (waiting, (from, to)) in waiting.iter().zip([(east, west), (west, east)]) {
            while waiting.any() == Some(true)
                && let Ok(len) = socket::recv(from, &mut frame, MsgFlags::MSG_DONTWAIT)
            {
                work.frames +=
                    u64::from(socket::send(to, &frame[..len], MsgFlags::empty()).is_ok());
            }
        }
    }
    Ok(work)
}

fn open_socket(link: &str) -> io::Result<OwnedFd> {
    let mut addresses = getifaddrs()?.filter(|it| it.interface_name == link);
    let address = addresses.find_map(|it| it.address?.as_link_addr().copied());

    let flags = SockFlag::SOCK_CLOEXEC;
    let socket = socket::socket(AddressFamily::Packet, SockType::Raw, flags, SockProtocol::EthAll)?;
    socket::setsockopt(&socket, sockopt::RcvBufForce, &(4 << 20))?;
    socket::bind(socket.as_raw_fd(), &address.ok_or(io::ErrorKind::NotFound)?)?;
    Ok(socket)
}
