//! Zones, zone files and authoritative DNS answers, without sockets or a clock.

#![forbid(unsafe_code)]

mod record;

pub use record::Record;
pub use wireloom_protocols as protocols;
pub use wireloom_protocols::variants::{DnsClass, DnsType};
pub use wireloom_wire::Name;
