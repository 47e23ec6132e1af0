//! Zones, zone files and authoritative DNS answers, without sockets or a clock.

#![forbid(unsafe_code)]

pub mod tsig;

mod answer;
mod catalog;
pub mod master;
mod name;
mod record;
mod server;
pub mod text;
mod zone;

#[allow(dead_code, unreachable_pub, reason = "each packet has more methods than are used here")]
mod formats {
    include!(concat!(env!("OUT_DIR"), "/formats.rs"));
}

pub use catalog::Catalog;
pub use name::NameBuf;
pub use record::Record;
pub use server::{
    Authority, Client, Counter, Counters, Network, Outcome, ParseNetworkError, RateLimit,
    Responder, Settings, Transfer, TransferRule,
};
pub use wireloom_protocols as protocols;
pub use wireloom_protocols::variants::{DnsClass, DnsType};
pub use wireloom_wire::{Name, NameError};
pub use zone::{Zone, ZoneBuilder, ZoneError};
