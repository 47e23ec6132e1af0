//! `wireloom-dns serve` against NSD, Knot, BIND and a bare echo. `docs/performance.md` has the method.

mod cache;
mod client;
pub mod echo;
mod measure;
mod profile;
mod stage;
mod workload;
mod xdp;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use measure::{COST, LATENCY, LOAD, Round};
use stage::Contender::{self, Bind, Echo, Knot, Nsd, Uncached, Wireloom};
use stage::{Running, Stage};
use workload::{Kind, Workload};

use crate::report::median;
use crate::table::Table;
use crate::words::{all, flag, take};
use crate::{Result, target_folder};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Cpu,
    Dnsperf,
    Latency,
    Load,
    Xdp,
    Cache,
    Profile,
}

const PARTS: [(&str, Part); 7] = [
    ("cpu", Part::Cpu),
    ("dnsperf", Part::Dnsperf),
    ("latency", Part::Latency),
    ("load", Part::Load),
    ("xdp", Part::Xdp),
    ("cache", Part::Cache),
    ("profile", Part::Profile),
];
const WORKLOADS: [(&str, Kind); 2] = [("paper", Kind::Paper), ("million", Kind::Million)];

/// What the arguments ask for.
pub struct Plan {
    parts: Vec<Part>,
    workloads: Vec<Kind>,
    contenders: Vec<Contender>,
    /// One short round of each part.
    quick: bool,
    /// Only write the workloads.
    files: bool,
}

impl Plan {
    /// `None` for wrong usage.
    pub fn parse(words: &[&str]) -> Option<Self> {
        let mut rest = words.to_vec();
        let (quick, files) = (flag(&mut rest, "quick"), flag(&mut rest, "files"));
        let parts = take(&mut rest, &PARTS);
        let workloads = take(&mut rest, &WORKLOADS);
        let contenders = take(&mut rest, &Contender::ALL);

        // Whoever names a part is tuning, and wants to hear soon.
        let usual = if parts.is_some() { vec![Kind::Paper] } else { all(&WORKLOADS) };
        rest.is_empty().then(|| Self {
            parts: parts.unwrap_or(all(&PARTS)),
            workloads: workloads.unwrap_or(usual),
            contenders: contenders.unwrap_or(all(&Contender::ALL)),
            quick,
            files,
        })
    }
}

pub fn compare(plan: &Plan) -> Result {
    fs::create_dir_all(target_folder().join("bench-dns"))?;
    let folder = target_folder().join("bench-dns").canonicalize()?;
    println!("The zones and queries are kept in {}", folder.display());
    if plan.files {
        return plan.workloads.iter().try_for_each(|it| Workload::write(*it, &folder).map(drop));
    }

    let stage = Stage::new(program(plan)?)?;
    for (_, kind) in WORKLOADS {
        let wants = |part| plan.workloads.contains(&kind) && plan.parts.contains(&part);
        let queries = [Part::Cpu, Part::Dnsperf, Part::Latency].into_iter().any(wants);
        let load = kind == Kind::Million && plan.parts.contains(&Part::Load);
        let cache = kind == Kind::Paper && wants(Part::Cache);
        let profile = kind == Kind::Paper && wants(Part::Profile);
        if !queries && !load && !cache && !profile && !wants(Part::Xdp) {
            continue;
        }

        let workload = Workload::write(kind, &folder)?;
        let contest = Contest { plan, stage: &stage, workload, series: Cell::new(0) };
        if queries {
            contest.queries()?;
        }
        if wants(Part::Xdp) {
            contest.xdp()?;
        }
        if cache {
            contest.cache()?;
        }
        if profile {
            contest.profile()?;
        }
        if load {
            contest.load()?;
        }
    }
    Ok(())
}

/// Our server: the release build, unless `WIRELOOM_DNS` names another.
fn program(plan: &Plan) -> Result<PathBuf> {
    let usual = target_folder().join("release/wireloom-dns");
    let path = env::var_os("WIRELOOM_DNS").map_or(usual, PathBuf::from);

    if !path.is_file() && plan.contenders.iter().any(|it| matches!(it, Wireloom | Uncached)) {
        return Err(format!("there is no {}; use `cargo xtask bench`", path.display()).into());
    }
    Ok(std::path::absolute(path)?)
}

/// The plan on one workload.
struct Contest<'a> {
    plan: &'a Plan,
    stage: &'a Stage,
    workload: Workload,
    /// That of the latest round.
    series: Cell<u32>,
}

impl Contest<'_> {
    fn queries(&self) -> Result {
        let wants = |part| self.plan.parts.contains(&part);
        let mut contenders = self.plan.contenders.clone();
        if wants(Part::Latency) && !contenders.contains(&Nsd) {
            contenders.push(Nsd);
        }

        let servers = contenders.iter().map(|it| self.stage.start(*it, &self.workload));
        let servers = servers.collect::<Result<Vec<_>>>()?;
        self.stage.check(&servers, &self.workload)?;
        for round in self.rounds(1, 300) {
            servers.iter().try_for_each(|server| round.batched(server).map(drop))?;
        }

        if wants(Part::Cpu) {
            self.cpu(&servers)?;
        }
        if wants(Part::Dnsperf) {
            self.dnsperf(&servers)?;
        }
        if wants(Part::Latency) {
            self.latency(&servers)?;
        }
        Ok(())
    }

    fn cpu(&self, servers: &[Running]) -> Result {
        let mut table = Table::new(COST);
        for round in self.rounds(7, 1500) {
            servers.iter().try_for_each(|it| table.add(it.contender, round.batched(it)))?;
        }

        table.print(&format!("{}: CPU a query and top rate, batching client", self.workload.title));
        table.print_target("User µs", Wireloom, &[Nsd], 0.25);
        table.print_target("User µs", Uncached, &[Nsd], 0.5);
        table.print_target("All µs", Wireloom, &[Echo], 1.15);

        if self.workload.zones.len() > 1 {
            table.headline_cost(
                "User µs",
                Wireloom,
                Nsd,
                "Answering a DNS query, in user time (NSD)",
            )?;
            table.headline_cost(
                "All µs",
                Wireloom,
                Nsd,
                "Answering a DNS query, in all CPU time (NSD)",
            )?;
        }
        Ok(())
    }

    fn dnsperf(&self, servers: &[Running]) -> Result {
        let (mut table, queries) = (Table::new(COST), self.workload.folder.join("queries.txt"));

        for round in self.rounds(3, 1000) {
            self.workload.write_queries(&queries, round.series)?;
            servers
                .iter()
                .try_for_each(|it| table.add(it.contender, round.dnsperf(it, &queries)))?;
        }

        table.print(&format!("{}: CPU a query and top rate, dnsperf", self.workload.title));
        Ok(())
    }

    fn latency(&self, servers: &[Running]) -> Result {
        let nsd = servers.iter().find(|it| it.contender == Nsd).ok_or("NSD sets the rate")?;
        let mut top = Table::new(COST);
        self.rounds(3, 500).try_for_each(|round| top.add(Nsd, round.batched(nsd)))?;
        let rate = median(top.samples(Nsd, "Thousands/s").into_iter().flatten()) * 1000.0 / 2.0;

        let mut table = Table::new(LATENCY);
        for round in self.rounds(7, 500) {
            servers.iter().try_for_each(|it| table.add(it.contender, round.paced(it, rate)))?;
        }

        let peers =
            servers.iter().map(|it| it.contender).filter(|it| [Nsd, Knot, Bind].contains(it));
        let title = self.workload.title;
        table.print(&format!("{title}: latency at {rate:.0} queries a second, half of NSD's top"));
        table.print_target("99% µs", Wireloom, &Vec::from_iter(peers), 1.0);
        Ok(())
    }

    fn profile(&self) -> Result {
        let servers = [Wireloom, Uncached].map(|it| self.stage.start(it, &self.workload));
        let servers = servers.into_iter().collect::<Result<Vec<_>>>()?;

        self.rounds(1, 5000).try_for_each(|round| profile::print(round, &servers))
    }

    fn load(&self) -> Result {
        let mut table = Table::new(LOAD);

        for round in self.rounds(3, 500) {
            for contender in self.plan.contenders.iter().filter(|it| **it != Echo) {
                table.add(*contender, round.load(*contender))?;
            }
        }

        table.print(&format!("{}: time to the first answer, and memory", self.workload.title));
        table.print_target("Seconds", Wireloom, &[Nsd], 0.25);
        table.print_target("MiB", Wireloom, &[Knot], 0.5);
        table.headline_cost("Seconds", Wireloom, Nsd, "Loading a zone of a million records (NSD)")
    }

    fn rounds(&self, count: usize, milliseconds: u64) -> impl Iterator<Item = Round<'_>> {
        let (count, milliseconds) = if self.plan.quick { (1, 300) } else { (count, milliseconds) };
        let time = Duration::from_millis(milliseconds);

        (0..count).map(move |_| {
            self.series.update(|series| series + 1);
            Round { stage: self.stage, workload: &self.workload, series: self.series.get(), time }
        })
    }
}
