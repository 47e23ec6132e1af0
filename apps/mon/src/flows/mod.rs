//! `wireloom-mon flows`: a record for each flow.

mod community;
mod eve;
mod record;
mod table;

use std::rc::Rc;
use std::time::Duration;

use eve::Eve;
use record::{Reason, Record};
use wireloom_cli::{Failure, Text, When};
use wireloom_flow::{Flow, Monitor, Timeouts, event};

use crate::driver::{self, Driver, Job, Outlet, Span, Worker};
use crate::progression::Stage;

const EXAMPLES: &str = "\
Examples:
  wireloom-mon flows -r web.pcap
  wireloom-mon flows -r rotated/ --filter 'dst port 443' --shard 2/8 --json
  wireloom-mon flows -i eth0 --json >> eve.json";

const LIVE_INTERIM: Duration = Duration::from_secs(60);

/// How long a closed connection keeps its late packets, as in Suricata's stock configuration.
const LINGER: Duration = Duration::from_secs(60);

/// List the flows, each when it ends
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print Suricata's EVE flow records, one a line
    #[arg(long)]
    json: bool,

    /// Also print an active flow's totals this often [default: 1m with -i, never with -r]
    #[arg(long, value_name = "TIME")]
    interim: Option<Span>,

    /// The seed of Community IDs, which must be that of your other tools
    #[arg(long, value_name = "SEED", default_value_t = 0, requires = "json")]
    community_id_seed: u16,

    #[command(flatten)]
    input: driver::Args,
}

pub(crate) fn run(args: Args, colour: When) -> Result<(), Failure> {
    let Args { json, interim, community_id_seed, input } = args;
    let job = Flows {
        eve: json.then(|| Eve::new(community_id_seed, &input.interface)),
        interim: interim.map_or(input.is_live().then_some(LIVE_INTERIM), |Span(period)| period),
    };

    let driver = Driver::open(input, colour)?;
    if !json {
        let console = driver.console();
        console.set_heading(&table::heading(console.text()));
    }
    driver.run(&job)
}

struct Flows {
    /// Without it, there is a table.
    eve: Option<Eve>,
    interim: Option<Duration>,
}

#[derive(Default)]
struct Notes {
    /// That of the first packet.
    interface: u32,
    has_timer: bool,
}

struct Printer {
    eve: Option<Eve>,
    outlet: Rc<Outlet>,
}

impl Job for Flows {
    type Local = ();

    fn suggest(&self, timeouts: &mut Timeouts) {
        timeouts.closed = LINGER;
    }

    fn start(&self, worker: &mut Worker) {
        let printer = Printer { eve: self.eve.clone(), outlet: Rc::clone(&worker.outlet) };
        let mut monitor = Monitor::<Notes, _>::sharing(printer);

        monitor.on(event::START, |flow, packet| flow.state.interface = packet.frame().interface);
        monitor.on(event::END, |flow, end| {
            print(flow, Some(Reason::of(*end, flow.shared.outlet.is_ending())), Some(*end));
        });

        // Only a packet sets the timer, so an idle flow costs nothing and is not repeated.
        if let Some(period) = self.interim {
            monitor.on(event::PACKET, move |flow, _| {
                if !std::mem::replace(&mut flow.state.has_timer, true) {
                    flow.set_timer(period);
                }
            });
            monitor.on(event::TIMER, |flow, _| {
                flow.state.has_timer = false;
                if Stage::of(flow) != Stage::Closed {
                    print(flow, None, None);
                }
            });
        }
        worker.add(monitor);
    }
}

fn print(flow: &Flow<'_, Notes, Printer>, reason: Option<Reason>, end: Option<event::End>) {
    let Printer { eve, outlet } = &*flow.shared;
    let record = Record::of(flow, flow.state.interface, reason);

    outlet.print(|text: &mut Text| match eve {
        Some(eve) => eve.write(text, &record),
        None => table::write(text, &record, end),
    });
}
