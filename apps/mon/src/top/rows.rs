//! What is shown of a flow, and which flows are worth keeping.

use std::cmp::Reverse;
use std::time::Duration;

use wireloom_flow::Key;

/// The most rows that can be seen in any one order.
pub(super) const MAX_ROWS: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) id: u64,
    pub(super) key: Key,
    pub(super) state: Standing,
    pub(super) age: Duration,
    /// Bits a second, from the client and from the server.
    pub(super) rates: [u64; 2],
    pub(super) bytes: u64,
    pub(super) packets: u64,
    pub(super) retransmissions: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Standing {
    Tcp(wireloom_flow::State),
    Reset,
    OneWay,
    TwoWay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Order {
    Rate,
    Bytes,
    Packets,
    Retransmissions,
    Age,
}

impl Order {
    pub(super) const ALL: [Self; 5] =
        [Self::Rate, Self::Bytes, Self::Packets, Self::Retransmissions, Self::Age];

    /// The first row has the least. Ties are settled, so that rows do not jump about.
    pub(super) fn rank(self, row: &Row) -> impl Ord + use<> {
        let figure = match self {
            Self::Rate => row.rates[0].saturating_add(row.rates[1]),
            Self::Bytes => row.bytes,
            Self::Packets => row.packets,
            Self::Retransmissions => row.retransmissions,
            Self::Age => row.age.as_micros() as u64,
        };
        Reverse((figure, row.bytes, row.id))
    }
}

/// Among any number of rows, those that lead in some order. So the order can change at any time.
#[derive(Default)]
pub(super) struct Leaders(pub(super) Vec<Row>);

impl Leaders {
    pub(super) fn push(&mut self, row: Row) {
        if self.0.len() == 4 * Order::ALL.len() * MAX_ROWS {
            self.prune();
        }
        self.0.push(row);
    }

    /// Each order takes its best of the rows that no other has taken.
    fn prune(&mut self) {
        for (turn, order) in Order::ALL.into_iter().enumerate() {
            self.0[turn * MAX_ROWS..].select_nth_unstable_by_key(MAX_ROWS, |row| order.rank(row));
        }
        self.0.truncate(Order::ALL.len() * MAX_ROWS);
    }
}
