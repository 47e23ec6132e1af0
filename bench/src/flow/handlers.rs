//! Adding a handler to a flow that has many: the paper's figure 12.

use std::hint::black_box;
use std::time::Instant;

use wireloom_flow::{Engine, Flow, Handle, Handler, Monitor, event};

use super::Plan;
use super::crowd::{Crowd, FLOWS, Script};
use crate::Result;
use crate::table::{Table, Target};

const ROWS: [(&str, usize); 2] = [("32 handlers", 32), ("1,024 handlers", 1024)];

pub fn compare(plan: &Plan) -> Result {
    let crowd = Crowd::new(&Script::fetch(64), 0..FLOWS)?;
    let mut subjects = ROWS.map(|(name, count)| (name, Subject::new(count, &crowd)));

    let mut table = Table::new(["Add ns", "Alone ns"]);
    for _ in 0..plan.rounds(31) {
        subjects.iter_mut().try_for_each(|(name, subject)| table.add(*name, subject.round()))?;
    }

    table.print("Adding a handler to each of 192,000 flows; alone, each makes and frees a forest");
    table.print_ratio("Add ns", ROWS[1].0, ROWS[0].0, Target::AtMost(1.2));
    table.print_ratio("Alone ns", ROWS[1].0, ROWS[0].0, Target::None);
    Ok(())
}

struct Subject {
    engine: Engine,
    monitor: Handle<(), ()>,
    extra: Handler,
}

impl Subject {
    /// Every handler has an event of its own. They stand on one that the crowd does not raise, so
    /// that opening the flows is quick.
    fn new(handlers: usize, crowd: &Crowd) -> Self {
        let mut monitor = Monitor::new();
        for _ in 0..handlers {
            let own = monitor.define(event::RETRANSMISSION, |_, _| true);
            monitor.on(own, |_, _| {});
        }
        let own = monitor.define(event::RETRANSMISSION, |_, _| true);
        let extra = monitor.handler(own, |_, _| {});

        let mut engine = Engine::default();
        let monitor = engine.add(monitor);
        crowd.pass_through(&mut engine);
        Self { engine, monitor, extra }
    }

    fn round(&mut self) -> Result<[f64; 2]> {
        let extra = self.extra;

        let alone = self.time(1, |flow| {
            flow.add_handler(extra);
            flow.remove_handler(extra);
        })?;
        let add = self.time(2, |flow| flow.add_handler(extra))?;
        self.time(1, |flow| flow.remove_handler(extra))?;

        // Going through the flows is not part of the cost.
        let visit = self.time(1, |flow| _ = black_box(flow))?;
        Ok([add - visit, alone - visit])
    }

    /// The nanoseconds that `action` takes for a flow. It must leave so many `forests`.
    fn time(&mut self, forests: u64, action: impl FnMut(&mut Flow<'_, ()>)) -> Result<f64> {
        let started = Instant::now();
        self.engine.each_flow(self.monitor, action);
        let time = started.elapsed();

        let counters = self.engine.counters();
        if (counters.active_flows, counters.forests) != (FLOWS.into(), forests) {
            return Err(format!("expected {forests} forests, but {counters:?}").into());
        }
        Ok(time.as_nanos() as f64 / f64::from(FLOWS))
    }
}
