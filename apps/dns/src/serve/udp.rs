//! Answering over UDP.

use std::net::UdpSocket;
use std::time::SystemTime;

use rustix::event::{self, PollFd, PollFlags};
use wireloom_dns_core::{Client, Outcome};

use super::metrics::Tallies;
use super::sys::Batch;
use super::worker::Worker;

/// Answers on `sockets` for ever.
pub(super) fn serve(sockets: &[UdpSocket], worker: &Worker, tallies: &Tallies) {
    let mut server = Server { batch: Batch::new(), worker, tallies };

    match sockets {
        // Waiting in the call that receives makes two system calls a batch, the fewest there can be.
        [socket] => loop {
            server.exchange(socket, true);
        },
        sockets => server.take_turns(sockets),
    }
}

struct Server<'a> {
    batch: Batch,
    worker: &'a Worker,
    tallies: &'a Tallies,
}

impl Server<'_> {
    /// Gives each socket that has queries a batch in turn, so that a flood on one starves no other.
    fn take_turns(&mut self, sockets: &[UdpSocket]) {
        let mut watched: Vec<_> = sockets.iter().map(|it| PollFd::new(it, PollFlags::IN)).collect();
        loop {
            // It fails only for a signal or a passing lack of memory.
            if event::poll(&mut watched, None).is_err() {
                continue;
            }
            for (socket, watch) in sockets.iter().zip(&watched) {
                if !watch.revents().is_empty() {
                    self.exchange(socket, false);
                }
            }
        }
    }

    fn exchange(&mut self, socket: &UdpSocket, waits: bool) {
        // No error lasts on a socket that is not connected.
        if self.batch.receive(socket, waits).is_err() {
            return;
        }

        let (now, mut responder) = (SystemTime::now(), self.worker.responder());
        self.batch.answer(|request, sender, reply| {
            match responder.respond(request, Client::udp(sender), now, reply) {
                Outcome::Reply(len) => Some(len),
                _ => None,
            }
        });
        drop(responder);

        let refused = self.batch.send(socket);
        if refused > 0 {
            self.tallies.udp_send_errors.add(refused);
        }
    }
}
