//! A snapshot as lines of text.

use std::ops::Range;
use std::time::Duration;

use wireloom_cli::{Text, counted};

use super::census::Snapshot;
use super::rows::{MAX_ROWS, Order, Row, Standing};
use crate::calendar::Layout;

/// The lines above the rows. The last of them names the columns.
pub(super) const HEAD_LINES: usize = 3;

/// A flow's ends get at least this much of a line, if leaving out columns can give it.
const FLOW_WIDTH: usize = 45;

struct Column {
    title: &'static str,
    width: usize,
    order: Option<Order>,
    cell: fn(&Row) -> String,
}

const COLUMNS: [Column; 7] = [
    Column { title: "STATE", width: 12, order: None, cell: state },
    Column { title: "BIT/S>", width: 7, order: Some(Order::Rate), cell: |it| scaled(it.rates[0]) },
    Column { title: "<BIT/S", width: 7, order: Some(Order::Rate), cell: |it| scaled(it.rates[1]) },
    Column { title: "RETR", width: 5, order: Some(Order::Retransmissions), cell: retransmissions },
    Column { title: "BYTES", width: 6, order: Some(Order::Bytes), cell: |it| scaled(it.bytes) },
    Column { title: "PKTS", width: 5, order: Some(Order::Packets), cell: |it| scaled(it.packets) },
    Column { title: "AGE", width: 6, order: Some(Order::Age), cell: |it| age(it.age) },
];

pub(super) struct View {
    pub(super) source: String,
    pub(super) order: Order,
}

impl View {
    /// The head and some of the rows, with the columns that suit `width`.
    pub(super) fn lines(
        &self,
        snapshot: &mut Snapshot,
        rows: Range<usize>,
        width: usize,
    ) -> Vec<String> {
        snapshot.leaders.0.sort_unstable_by_key(|row| self.order.rank(row));

        let columns = self.columns(width);
        let line = |cell: &dyn Fn(&Column) -> String, flow: &dyn std::fmt::Display| {
            let cells = columns.iter().map(|column| match column.order {
                Some(_) => format!("{:>1$} ", cell(column), column.width),
                None => format!("{:<1$} ", cell(column), column.width),
            });
            format!("{} {flow}", cells.collect::<String>())
        };
        let title = |column: &Column| {
            format!("{}{}", if column.order == Some(self.order) { "*" } else { "" }, column.title)
        };

        let head: [_; HEAD_LINES] = [self.title(snapshot), totals(snapshot), line(&title, &"FLOW")];
        let rows = snapshot.leaders.0.iter().take(rows.end.min(MAX_ROWS)).skip(rows.start);
        head.into_iter().chain(rows.map(|row| line(&|it| (it.cell)(row), &row.key))).collect()
    }

    /// Columns are left out from the right, but never the one that is sorted by.
    fn columns(&self, width: usize) -> Vec<&'static Column> {
        let mut columns = Vec::from_iter(&COLUMNS);

        while columns.iter().map(|it| it.width + 1).sum::<usize>() + FLOW_WIDTH > width
            && let Some(last) = columns.iter().rposition(|it| it.order != Some(self.order))
        {
            columns.remove(last);
        }
        columns
    }

    fn title(&self, snapshot: &Snapshot) -> String {
        let mut text = Text::default();
        text.push(&self.source);
        text.push(if snapshot.is_summary { ": all flows" } else { ": current flows" });

        if let Some(time) = snapshot.time {
            text.push(if snapshot.is_summary { " up to " } else { " at " });
            Layout::READABLE.write(&mut text, time, 0);
            text.push(" UTC");
        }
        if snapshot.rate.is_none() && snapshot.flows > 0 {
            text.push(", with mean rates");
        }
        String::from_utf8_lossy(text.as_bytes()).into()
    }
}

fn totals(snapshot: &Snapshot) -> String {
    let counts = [
        counted(snapshot.flows, "flow"),
        counted(snapshot.packets, "packet"),
        counted(snapshot.bytes, "byte"),
        counted(snapshot.retransmissions, "retransmission"),
    ];
    let rate = snapshot.rate.map(|rate| format!("{} bit/s", scaled(rate)));

    Vec::from_iter(rate.into_iter().chain(counts)).join(", ")
}

fn state(row: &Row) -> String {
    match row.state {
        Standing::Tcp(state) => state.to_string(),
        Standing::Reset => "RESET".into(),
        Standing::OneWay => "ONE-WAY".into(),
        Standing::TwoWay => "TWO-WAY".into(),
    }
}

fn retransmissions(row: &Row) -> String {
    match row.state {
        Standing::OneWay | Standing::TwoWay => "-".into(),
        _ => scaled(row.retransmissions),
    }
}

/// A number in at most five characters: `9999`, `10.0k`, `999k`, `1.00M`.
fn scaled(number: u64) -> String {
    if number < 10_000 {
        return number.to_string();
    }

    let digits = number.ilog10();
    let unit = ['k', 'M', 'G', 'T', 'P', 'E'][digits as usize / 3 - 1];
    match (number / 10_u64.pow(digits - 2), digits % 3) {
        (first, 0) => format!("{}.{:02}{unit}", first / 100, first % 100),
        (first, 1) => format!("{}.{}{unit}", first / 10, first % 10),
        (first, _) => format!("{first}{unit}"),
    }
}

fn age(age: Duration) -> String {
    match age.as_secs() {
        0 => format!("{}ms", age.as_millis()),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let numbers = [9999, 10_000, 999_999, 1_000_000, 12_345_678_901, u64::MAX];
        assert_eq!(numbers.map(scaled), ["9999", "10.0k", "999k", "1.00M", "12.3G", "18.4E"]);
    }
}
