//! Keystrokes beside a transfer, on a path that has a rate, a delay and a queue without a limit.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use wireloom_ssh_core::{ChannelId, Connection, Event, Stream, Written};

use crate::end::{End, Party};
use crate::link::{Connected, connected};
use crate::traffic::drain;

const TICK: Duration = Duration::from_millis(2);
const BYTES_A_TICK: usize = 8000;
const DELAY: Duration = Duration::from_millis(40);

/// One direction of the path.
#[derive(Default)]
struct Lane {
    queue: VecDeque<u8>,
    flying: VecDeque<(Instant, Vec<u8>)>,
}

impl Lane {
    fn tick(&mut self, from: &mut End<Connection>, to: &mut End<Connection>) {
        self.queue.extend(from.intercept());
        from.poll();

        let leaving = self.queue.drain(..self.queue.len().min(BYTES_A_TICK));
        self.flying.push_back((to.now + DELAY, leaving.collect()));
        if let Some((_, bytes)) = self.flying.pop_front_if(|(due, _)| *due <= to.now) {
            to.feed(&bytes);
        }
    }
}

struct Scene {
    link: Connected,
    shell: ChannelId,
    bulk: ChannelId,
    /// Up and down.
    lanes: [Lane; 2],
    is_upload: bool,
    carried: usize,
}

impl Scene {
    fn new(is_upload: bool) -> Self {
        let mut link = connected(|_| ());
        let (shell, bulk) = (link.session(), link.session());

        let sender = if is_upload { &mut link.client } else { &mut link.server };
        sender.events.push_back(Event::Writable(bulk));
        Self { link, shell, bulk, lanes: Default::default(), is_upload, carried: 0 }
    }

    /// The sender acts only on events, so a lost wake-up leaves it stuck.
    fn tick(&mut self) {
        let Connected { client, server, .. } = &mut self.link;
        let now = client.now + TICK;
        client.tick(now);
        server.tick(now);
        self.lanes[0].tick(client, server);
        self.lanes[1].tick(server, client);

        let (typed, _) = drain(server, self.shell, Stream::Data);
        assert_eq!(server.write(self.shell, Stream::Data, &typed), Written::Bytes(typed.len()));

        let (sender, receiver) = if self.is_upload { (client, server) } else { (server, client) };
        if sender.events.drain(..).any(|it| matches!(it, Event::Writable(id) if id == self.bulk)) {
            while let Written::Bytes(_) = sender.write(self.bulk, Stream::Data, &[0; 1 << 16]) {}
        }
        self.carried += drain(receiver, self.bulk, Stream::Data).0.len();
        self.link.assert_alive();
    }

    fn echo(&mut self) -> Duration {
        let start = self.link.client.now;
        assert_eq!(self.link.client.write(self.shell, Stream::Data, b"x"), Written::Bytes(1));

        while drain(&mut self.link.client, self.shell, Stream::Data).0.is_empty() {
            self.tick();
        }
        self.link.client.now - start
    }
}

#[test]
fn typing_empties_the_queue_and_leaves_the_path_full() {
    for is_upload in [false, true] {
        let mut scene = Scene::new(is_upload);
        (0..100).for_each(|_| scene.tick());
        assert!(scene.echo() > 4 * DELAY, "the window should have made a queue");
        (0..10).for_each(|_| _ = scene.echo());

        let before = scene.carried;
        let echoes = [(); 5].map(|()| scene.echo());
        assert!(echoes.iter().all(|echo| *echo < 4 * DELAY), "{echoes:?}");

        let ticks = echoes.iter().sum::<Duration>().div_duration_f64(TICK);
        let share = (scene.carried - before) as f64 / (ticks * BYTES_A_TICK as f64);
        assert!(share > 0.9, "the transfer had {share} of the path");
    }
}

#[test]
fn a_peer_that_answers_no_marks_stops_a_transfer_only_once() {
    let mut link = connected(|_| ());
    let (shell, bulk) = (link.session(), link.session());
    let fill = |client: &mut End<Connection>| {
        let mut total = 0;
        while let Written::Bytes(len) = client.write(bulk, Stream::Data, &[0; 1 << 16]) {
            total += len;
            client.intercept();
            client.poll();
        }
        client.events.clear();
        total
    };

    link.client.write(shell, Stream::Data, b"x");
    let paced = fill(&mut link.client);
    assert!(paced < 256 << 10, "{paced} bytes");

    let later = link.client.now + Duration::from_secs(5);
    link.client.tick(later);
    assert!(matches!(link.client.event(), Event::Writable(id) if id == bulk));

    link.client.write(shell, Stream::Data, b"x");
    assert_eq!(paced + fill(&mut link.client), 2 << 20, "the whole window");
}
