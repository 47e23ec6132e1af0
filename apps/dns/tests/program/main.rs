//! The `wireloom-dns` program, run as a user runs it.

mod check;
mod client;
mod query;
mod run;
mod serve;
mod serve_config;
mod serve_reload;
mod serve_root;
mod serve_tcp;
mod serve_transfer;
mod zones;
