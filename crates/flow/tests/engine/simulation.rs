//! Connections over a seeded network that loses, reorders, repeats and cuts segments anew.

use wireloom_flow::{Engine, Frame, Monitor, Overlap, Side, event};
use xtask::random::Random;

use crate::wire::*;

/// The byte at an offset of a stream.
fn byte(port: u16, sender: Side, offset: u64) -> u8 {
    let word = (offset ^ u64::from(port) << 32 ^ (sender as u64) << 60)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (word >> 56) as u8
}

/// What a monitor was told of one connection.
#[derive(Clone, Copy, Debug, Default)]
struct Account {
    next: [u64; 2],
    missing: [u64; 2],
    finished: [bool; 2],
}

fn checker(overlap: Overlap, window: u32, max_held: u32) -> Monitor<Account, Vec<(u16, Account)>> {
    let mut monitor = Monitor::<Account, Vec<_>>::default();
    let reassembly = monitor.reassembly();
    (reassembly.overlap, reassembly.window, reassembly.max_held) = (overlap, window, max_held);

    monitor.on(event::DATA, move |flow, data| {
        let (port, sender) = (flow.key().client().port(), data.sender());
        let is_right = |start, bytes: &[u8]| {
            (start..).zip(bytes).all(|(at, it)| *it == byte(port, sender, at))
        };

        assert_eq!(data.offset(), flow.state.next[sender]);
        assert!(is_right(data.offset(), data.bytes()) && !flow.state.finished[sender]);
        flow.state.next[sender] += data.bytes().len() as u64;

        let (start, mut buffer) = (flow.state.next[sender].saturating_sub(window.into()), [0; 300]);
        let len = flow.stream(sender).read_at(start, &mut buffer);
        assert!(is_right(start, &buffer[..len]));
        assert!(len as u64 >= flow.state.next[sender] - start || flow.state.missing[sender] > 0);
    });
    monitor.on(event::GAP, |flow, gap| {
        assert_eq!(gap.range.start, flow.state.next[gap.sender]);
        flow.state.next[gap.sender] = gap.range.end;
        flow.state.missing[gap.sender] += gap.range.end - gap.range.start;
    });
    monitor.on(event::FINISH, |flow, it| {
        assert!(!std::mem::replace(&mut flow.state.finished[it.sender], true))
    });
    monitor.on(event::END, |flow, _| flow.shared.push((flow.key().client().port(), *flow.state)));
    monitor
}

/// A connection as a tap in the middle of its path sees it.
struct Simulation<'a> {
    random: &'a mut Random,
    connection: Connection,
    lengths: [u64; 2],
    /// For each byte, and the FIN after them: whether the receiver has it, and whether the tap saw it.
    arrived: [Vec<bool>; 2],
    tapped: [Vec<bool>; 2],
    /// Whether the tap saw it before the receiver had all up to it.
    timely: [Vec<bool>; 2],
    acknowledged: [u64; 2],
    /// Of a hundred segments, how many the tap misses although they pass.
    blindness: usize,
    frames: Vec<Vec<u8>>,
}

impl Simulation<'_> {
    fn run(&mut self) {
        self.frames.extend(HANDSHAKE.split(';').map(|line| self.connection.line(line)));

        while Side::BOTH.iter().any(|&side| self.acknowledged[side] <= self.lengths[side]) {
            let sender = self.random.pick(&Side::BOTH);
            for _ in 0..self.random.within(0..30) {
                self.send(sender);
            }
        }
        for side in Side::BOTH {
            let (seq, ack) = (self.lengths[side] + 1, self.lengths[side.other()] + 1);
            self.frames.push(self.connection.segment(side, ".", seq as i64, ack as i64, b""));
        }
    }

    /// Sends any part of the window, or of what lies just before it.
    fn send(&mut self, sender: Side) {
        let (length, port) = (self.lengths[sender], self.connection.ends[0].port());
        let start = (self.acknowledged[sender] + self.random.within(0..600) as u64)
            .saturating_sub(100)
            .min(length);
        let end = (start + 2 + self.random.within(0..120) as u64).min(length);

        let data: Vec<_> = (start..end).map(|offset| byte(port, sender, offset)).collect();
        let (flags, ack) =
            (if end == length { "F." } else { "." }, self.acknowledged[sender.other()]);
        let covered = start as usize..end as usize + usize::from(end == length);

        // It is lost before the tap, lost after it, or arrives.
        let fate = self.random.within(0..10);
        if fate > 0 && !self.random.percent(self.blindness) {
            self.frames.push(self.connection.segment(
                sender,
                flags,
                start as i64,
                ack as i64,
                &data,
            ));
            self.tapped[sender][covered.clone()].fill(true);

            let first_new = covered.end.min(covered.start.max(self.acknowledged[sender] as usize));
            self.timely[sender][first_new..covered.end].fill(true);
        }
        if fate > 1 {
            self.arrived[sender][covered].fill(true);

            let rest = &self.arrived[sender][self.acknowledged[sender] as usize..];
            self.acknowledged[sender] += rest.iter().take_while(|it| **it).count() as u64;
        }
    }
}

/// What a connection's streams really were.
struct Truth {
    lengths: [u64; 2],
    /// The bytes that the tap never saw, and those that it did not see in time.
    unseen: [u64; 2],
    untimely: [u64; 2],
}

/// The frames of many connections, interleaved.
fn traffic(seed: u64, blindness: usize) -> (Vec<Vec<u8>>, Vec<Truth>) {
    let mut random = Random::new(seed);
    let (mut queues, mut truths) = (Vec::new(), Vec::new());

    for port in 0..20 {
        let mut connection = Connection::from_port(port);
        connection.syns = [(); 2].map(|()| 0_u32.wrapping_sub(random.within(0..3000) as u32));
        if port % 2 == 0 {
            connection.ends = [([1_u16; 8], port).into(), ([2_u16; 8], 80).into()];
        }

        let lengths = [(); 2].map(|()| random.within(0..4000) as u64);
        let marks = || lengths.map(|length| vec![false; length as usize + 1]);
        let mut simulation = Simulation {
            random: &mut random,
            connection,
            lengths,
            arrived: marks(),
            tapped: marks(),
            timely: marks(),
            acknowledged: [0; 2],
            blindness,
            frames: Vec::new(),
        };
        simulation.run();

        let unmarked =
            |marks: &Vec<bool>| marks.iter().rev().skip(1).filter(|it| !**it).count() as u64;
        let [unseen, untimely] =
            [&simulation.tapped, &simulation.timely].map(|it| it.each_ref().map(unmarked));
        truths.push(Truth { lengths, unseen, untimely });
        queues.push(simulation.frames.into_iter());
    }

    let mut frames = Vec::new();
    while !queues.is_empty() {
        let index = random.within(0..queues.len());
        queues[index]
            .next()
            .map_or_else(|| _ = queues.swap_remove(index), |frame| frames.push(frame));
    }
    (frames, truths)
}

/// The accounts of each monitor, by port.
fn watch<const N: usize>(
    frames: &[Vec<u8>],
    monitors: [Monitor<Account, Vec<(u16, Account)>>; N],
) -> [Vec<Account>; N] {
    let mut engine = Engine::default();
    let handles = monitors.map(|monitor| engine.add(monitor));

    frames.iter().for_each(|bytes| engine.observe(Frame::new(ETHERNET, bytes)));
    engine.finish();
    assert_eq!(engine.counters().buffered_bytes, 0);

    handles.map(|handle| {
        engine.shared(handle).sort_by_key(|(port, _)| *port);
        engine.shared(handle).iter().map(|(_, account)| *account).collect()
    })
}

#[test]
fn every_byte_that_was_sent_is_delivered_once_and_in_order() {
    for seed in 0..15 {
        let (frames, truths) = traffic(seed, 0);
        let monitors =
            [checker(Overlap::FirstWins, 0, 1 << 20), checker(Overlap::LastWins, 150, 1 << 20)];

        for accounts in watch(&frames, monitors) {
            assert_eq!(accounts.len(), truths.len());
            for (account, Truth { lengths, .. }) in accounts.iter().zip(&truths) {
                assert_eq!(
                    (account.next, account.missing, account.finished),
                    (*lengths, [0; 2], [true; 2]),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn what_the_tap_or_a_small_buffer_loses_is_a_gap_and_the_rest_is_right() {
    let mut gaps = 0;

    for seed in 100..115 {
        let (frames, truths) = traffic(seed, 30);
        let monitors =
            [checker(Overlap::FirstWins, 99, 1 << 20), checker(Overlap::LastWins, 0, 400)];
        let [roomy, cramped] = watch(&frames, monitors);

        for ((roomy, cramped), Truth { lengths, unseen, untimely }) in
            roomy.iter().zip(&cramped).zip(&truths)
        {
            for side in Side::BOTH {
                // Without its FIN, the last byte of a stream cannot be told from one.
                assert!(
                    roomy.next[side].abs_diff(lengths[side]) <= u64::from(!roomy.finished[side]),
                    "seed {seed}"
                );
                let missing = roomy.missing[side] + lengths[side].saturating_sub(roomy.next[side]);
                assert!(
                    (unseen[side]..=untimely[side] + u64::from(!roomy.finished[side]))
                        .contains(&missing),
                    "seed {seed}"
                );
                assert!(
                    cramped.next[side] == roomy.next[side]
                        && cramped.missing[side] >= roomy.missing[side]
                );
                gaps += roomy.missing[side];
            }
        }
    }
    assert!(gaps > 1000);
}
