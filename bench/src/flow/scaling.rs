//! 192,000 connections at once: the paper's figures 8 and 11.

use std::time::Instant;

use memchr::memmem::Finder;
use wireloom_flow::{Engine, Monitor, Settings, Side, event};
use wireloom_io::live::run_pinned;

use super::Plan;
use super::crowd::{Crowd, FLOWS, Script};
use crate::Result;
use crate::report::median;
use crate::table::{Table, Target};

const OBJECTS: [(&str, usize); 2] = [("64 B", 64), ("8 KB", 8192)];
const COLUMNS: [&str; 2] = ["Mpps", "ns a packet"];

/// A monitor whose shared state counts its work.
type Counting = Monitor<u64, u64>;

/// One worker against two, each of which has half of the flows.
pub fn workers(plan: &Plan) -> Result {
    for (object, size) in OBJECTS {
        let script = Script::fetch(size).and_close();
        let whole = [Crowd::new(&script, 0..FLOWS)?];
        let halves = [Crowd::new(&script, 0..FLOWS / 2)?, Crowd::new(&script, FLOWS / 2..FLOWS)?];

        let mut table = Table::new(COLUMNS);
        for _ in 0..plan.rounds(3) {
            table.add("Count, one worker", time(&whole, count_packets, packets(&script)))?;
            table.add("Count, two", time(&halves, count_packets, packets(&script)))?;
            table.add("Search, one worker", time(&whole, search, script.bytes()))?;
            table.add("Search, two", time(&halves, search, script.bytes()))?;
        }

        table.print(&format!("192,000 flows, {object} each: counting packets, searching streams"));
        table.print_ratio("Mpps", "Count, two", "Count, one worker", Target::None);
        table.print_ratio("Mpps", "Search, two", "Search, one worker", Target::None);
    }
    Ok(())
}

/// More and more events for each packet, each with a filter and a handler.
pub fn events(plan: &Plan) -> Result {
    const ROWS: [(&str, u64); 4] = [("1 event", 1), ("2", 2), ("9", 9), ("33", 33)];

    let script = Script::fetch(64).and_close();
    let crowd = [Crowd::new(&script, 0..FLOWS)?];

    let mut table = Table::new(COLUMNS);
    for _ in 0..plan.rounds(3) {
        for (name, count) in ROWS {
            table.add(name, time(&crowd, || raise(count), count * packets(&script)))?;
        }
    }

    let [(fewest, few), .., (most, many)] = ROWS;
    let cost = |row| median(table.samples(row, "ns a packet").into_iter().flatten());
    table.print("192,000 flows, 64 B each: user-defined events on every packet");
    println!("  Each further event: {:.1} ns", (cost(most) - cost(fewest)) / (many - few) as f64);
    Ok(())
}

/// Counting packets while less and less is tracked.
pub fn savings(plan: &Plan) -> Result {
    for (object, size) in OBJECTS {
        let script = Script::fetch(size).and_close();
        let (crowd, both) = ([Crowd::new(&script, 0..FLOWS)?], packets(&script));

        let mut table = Table::new(COLUMNS);
        for _ in 0..plan.rounds(3) {
            table.add("8 KB windows", time(&crowd, with_windows, both))?;
            table.add("Default", time(&crowd, with_streams, both))?;
            table.add("Buffers off", time(&crowd, without_buffers, both))?;
            table.add("Server's side off", time(&crowd, one_side, script.packets(Side::Client)))?;
        }

        table.print(&format!("192,000 flows, {object} each: counting packets, and tracking less"));
        table.print_ratio("Mpps", "Default", "8 KB windows", Target::None);
        table.print_ratio("Mpps", "Buffers off", "Default", Target::None);
        table.print_ratio("Mpps", "Server's side off", "Default", Target::None);
    }
    Ok(())
}

/// Gives each crowd a pinned worker. Their monitors must count `work` for each flow.
fn time(crowds: &[Crowd], monitor: impl Fn() -> Counting + Sync, work: u64) -> Result<[f64; 2]> {
    let mut settings = Settings::default();
    settings.max_buffered = usize::MAX;

    let started = Instant::now();
    let results = run_pinned(crowds, |crowd| {
        let mut engine = Engine::new(settings.clone());
        let monitor = engine.add(monitor());

        crowd.pass_through(&mut engine);
        engine.finish();
        (*engine.shared(monitor), started.elapsed())
    });

    let (counted, expected) = (results.iter().map(|it| it.0).sum::<u64>(), work * u64::from(FLOWS));
    if counted != expected {
        return Err(format!("it counted {counted}, not {expected}").into());
    }

    let time = results.iter().map(|it| it.1).max().unwrap_or_default();
    let each = time.as_nanos() as f64 / crowds.iter().map(Crowd::frames).sum::<usize>() as f64;
    Ok([1000.0 / each, each])
}

fn packets(script: &Script) -> u64 {
    script.packets(Side::Client) + script.packets(Side::Server)
}

fn count_packets() -> Counting {
    let mut monitor = Counting::default();
    monitor.on(event::PACKET, |flow, _| *flow.state += 1);
    monitor.on(event::END, |flow, _| *flow.shared += *flow.state);
    monitor
}

fn search() -> Counting {
    let (mut monitor, word) = (Counting::default(), Finder::new("confidential"));

    monitor.on(event::DATA, move |flow, data| {
        *flow.shared += word.find(data.bytes()).unwrap_or(data.bytes().len()) as u64;
    });
    monitor
}

fn raise(events: u64) -> Counting {
    let mut monitor = Counting::default();

    for _ in 0..events {
        let own = monitor.define(event::PACKET, |_, _| true);
        monitor.on(own, |flow, _| *flow.shared += 1);
    }
    monitor
}

/// It has a data handler, without which the engine would reassemble nothing anyway.
fn with_streams() -> Counting {
    let mut monitor = count_packets();
    monitor.on(event::DATA, |_, _| {});
    monitor
}

fn with_windows() -> Counting {
    let mut monitor = with_streams();
    monitor.reassembly().window = 8192;
    monitor
}

fn without_buffers() -> Counting {
    let mut monitor = with_streams();
    monitor.on(event::START, |flow, _| Side::BOTH.iter().for_each(|it| flow.stream(*it).stop()));
    monitor
}

fn one_side() -> Counting {
    let mut monitor = with_streams();
    monitor.on(event::START, |flow, _| flow.ignore(Side::Server));
    monitor
}
