//! Samples by contender and round, and how they stand to the targets.

use super::stage::Contender;
use crate::Result;
use crate::report::{median, ratio};

pub struct Table<const N: usize> {
    columns: [&'static str; N],
    rows: Vec<(Contender, Vec<[f64; N]>)>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [&'static str; N]) -> Self {
        Self { columns, rows: Vec::new() }
    }

    /// Adds the sample of a round, or says whose failure it is.
    pub fn add(&mut self, contender: Contender, sample: Result<[f64; N]>) -> Result {
        let sample = sample.map_err(|error| format!("{}: {error}", contender.name()))?;

        match self.rows.iter_mut().find(|row| row.0 == contender) {
            Some((_, samples)) => samples.push(sample),
            None => self.rows.push((contender, vec![sample])),
        }
        Ok(())
    }

    pub fn print(&self, title: &str) {
        let headings = String::from_iter(self.columns.map(|column| format!("{column:>13}")));
        println!("\n{title}\n  {:20}{headings}", "");

        for (contender, samples) in &self.rows {
            let cell = |column| {
                let figure = median(samples.iter().map(|sample: &[f64; N]| sample[column]));
                let decimals = if figure == 0.0 || figure >= 50.0 { 0 } else { 2 };
                format!("{figure:13.decimals$}")
            };
            println!("  {:20}{}", contender.name(), String::from_iter((0..N).map(cell)));
        }
    }

    /// Prints how `ours` stands to the lowest of `rivals`, if they all ran.
    pub fn print_target(&self, column: &str, ours: Contender, rivals: &[Contender], limit: f64) {
        let against = |rival: &Contender| {
            Some((
                ratio(&self.samples(ours, column)?, &self.samples(*rival, column)?),
                rival.name(),
            ))
        };
        let ratios: Option<Vec<_>> = rivals.iter().map(against).collect();

        if let Some((ratio, rival)) =
            ratios.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0))
        {
            let ours = ours.name();
            let verdict = match ratio {
                // Not one clock tick was counted on some side.
                _ if !ratio.is_normal() => "cannot tell",
                _ if ratio <= limit => "met",
                _ => "MISSED",
            };
            println!(
                "  {column}: {ours} has {ratio:.2}× of {rival}. Target {limit:.2}×: {verdict}"
            );
        }
    }

    pub fn samples(&self, contender: Contender, column: &str) -> Option<Vec<f64>> {
        let column = self.columns.iter().position(|it| *it == column).expect("a column's name");
        let (_, samples) = self.rows.iter().find(|row| row.0 == contender)?;

        Some(samples.iter().map(|sample| sample[column]).collect())
    }
}
