//! What idle flows take.

use std::process::Command;
use std::{env, fs};

use wireloom_flow::{Engine, Monitor, event};
use xtask::process::output;

use super::Plan;
use super::crowd::{FLOWS, Script};
use crate::Result;
use crate::table::{Table, Target};

pub fn compare(_: &Plan) -> Result {
    let [crowd, million] = [measure(FLOWS)?, measure(1_000_000)?];
    let mut table = Table::new(["B a flow", "Peak MB"]);
    table.add("192,000 flows", Ok(crowd))?;
    table.add("A million flows", Ok(million))?;

    let (each, peak) = (crowd[0].max(million[0]), million[1]);
    table.print("Resident memory with idle connections");
    println!("  An idle flow: up to {each:.0} B.{}", Target::AtMost(400.0).judge(each, " B"));
    println!("  A million: {peak:.0} MB.{}", Target::AtMost(512.0).judge(peak, " MB"));
    Ok(())
}

/// In a process of its own, whose allocator has nothing to reuse.
fn measure(flows: u32) -> Result<[f64; 2]> {
    let line = output(Command::new(env::current_exe()?).args(["flow-idle", &flows.to_string()]))?;
    let (growth, peak) = line.trim().split_once(' ').ok_or("`flow-idle` gave no figures")?;

    Ok([growth.parse::<f64>()? / f64::from(flows), peak.parse::<f64>()? / 1e6])
}

/// Prints by how many bytes `count` idle flows make this process grow, and its peak.
pub fn hold(count: u32) -> Result {
    let (script, mut flows) = (Script::fetch(64), Vec::from_iter(0..count));
    let before = resident("VmRSS:")?;

    let mut monitor = Monitor::<u64>::new();
    monitor.on(event::DATA, |flow, data| *flow.state += data.bytes().len() as u64);
    let mut engine = Engine::default();
    let monitor = engine.add(monitor);

    script.play(&mut flows, |frame| engine.observe(frame))?;
    println!("{} {}", resident("VmRSS:")? - before, resident("VmHWM:")?);

    let mut whole = 0;
    engine.each_flow(monitor, |flow| whole += u32::from(*flow.state == script.bytes()));
    if whole == count { Ok(()) } else { Err(format!("{whole} of {count} flows are whole").into()) }
}

fn resident(label: &str) -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.split_whitespace().skip_while(|word| *word != label).nth(1);

    Ok(1024 * kibibytes.ok_or("the kernel does not tell the resident size")?.parse::<u64>()?)
}
