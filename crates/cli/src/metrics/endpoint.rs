//! Just enough HTTP for `GET /metrics`.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::Page;

/// Each client has a thread, so that a slow one delays nobody. One more displaces the oldest.
const MAX_CLIENTS: usize = 16;
/// The longest request that is read.
const MAX_REQUEST: usize = 8192;
/// How long a client has for its request and the response together.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The wait after `accept` fails, which it goes on doing while descriptors are short.
const PAUSE: Duration = Duration::from_millis(100);

/// Answers each request on `listener` with a fresh page, for ever.
pub fn serve(listener: &TcpListener, page: impl Fn() -> Page + Sync) {
    thread::scope(|scope| {
        let mut clients = VecDeque::<(Weak<TcpStream>, thread::ScopedJoinHandle<_>)>::new();

        for stream in listener.incoming() {
            let Ok(stream) = stream.map(Arc::new) else {
                thread::sleep(PAUSE);
                continue;
            };

            // A client that has gone, or that has no thread, concerns nobody else.
            clients.retain(|(stream, _)| stream.strong_count() > 0);
            if clients.len() == MAX_CLIENTS
                && let Some((oldest, thread)) = clients.pop_front()
            {
                let _ = oldest.upgrade().map(|oldest| oldest.shutdown(Shutdown::Both));
                let _ = thread.join();
            }

            let (watched, page) = (Arc::downgrade(&stream), &page);
            let thread = thread::Builder::new().spawn_scoped(scope, move || answer(&stream, page));
            clients.extend(thread.map(|thread| (watched, thread)));
        }
    });
}

fn answer(stream: &TcpStream, page: impl Fn() -> Page) -> io::Result<()> {
    let mut client = Client { stream, deadline: Instant::now() + TIME_LIMIT };
    let request = client.read_request()?;

    let mut words = request.split([' ', '?']);
    let (method, path) = (words.next(), words.next());
    let (status, body) = match (method, path) {
        (Some("GET" | "HEAD"), Some("/metrics")) => ("200 OK", page().text),
        (Some("GET" | "HEAD"), _) => ("404 Not Found", "The metrics are at /metrics.\n".into()),
        _ => ("405 Method Not Allowed", String::new()),
    };

    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n",
        body.len()
    );
    client.send((head + if method == Some("HEAD") { "" } else { &body }).as_bytes())
}

/// A connection with one deadline for all that is read and written.
struct Client<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl Client<'_> {
    /// A timeout of zero is an error, which is what a passed deadline should be.
    fn time_left(&self) -> Option<Duration> {
        Some(self.deadline.saturating_duration_since(Instant::now()))
    }

    fn read_request(&mut self) -> io::Result<String> {
        let (mut buffer, mut len) = ([0; MAX_REQUEST], 0);
        loop {
            self.stream.set_read_timeout(self.time_left())?;
            match self.stream.read(&mut buffer[len..]) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(count) => len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }

            let request = String::from_utf8_lossy(&buffer[..len]);
            if request.contains("\n\r\n") || request.contains("\n\n") {
                return Ok(request.into_owned());
            }
            if len == MAX_REQUEST {
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
    }

    fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            self.stream.set_write_timeout(self.time_left())?;
            match self.stream.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
