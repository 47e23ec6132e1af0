//! The flags of `wireloom-dns serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use wireloom_cli::config::Timeout;

use super::values::{Address, CacheSize, Connections, Grant, Rate, Threads, ZoneArgument};

const EXAMPLES: &str = "\
Examples:
  wireloom-dns serve --listen 127.0.0.1:5300 example.com=db.example
  wireloom-dns serve --listen 0.0.0.0:53 --listen [::]:53 --user dns /etc/zones
  wireloom-dns serve --config server.toml --check

SIGHUP reloads the configuration and the zones. SIGTERM and SIGINT stop the server.";

/// Answer for zones, over UDP and TCP
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// Zone files, or folders whose files *.zone are served
    #[arg(value_name = "[ORIGIN=]FILE", required_unless_present = "config")]
    #[arg(value_parser = ZoneArgument::parser(), value_hint = clap::ValueHint::AnyPath)]
    pub(super) zones: Vec<ZoneArgument>,

    /// Read settings and zones from a TOML file, which flags override
    #[arg(short, long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,

    /// Check the settings and the zones, and serve nothing
    #[arg(long)]
    pub(crate) check: bool,

    /// Where to answer; may be repeated. Port 0 picks a free one [default: 127.0.0.1:53, [::1]:53]
    #[arg(short, long, value_name = "ADDR:PORT")]
    pub(super) listen: Vec<Address>,

    /// How many workers answer over UDP [default: one a core]
    #[arg(long, value_name = "N")]
    pub(super) threads: Option<Threads>,

    /// Become this user, given by name or number, once the sockets are bound
    #[arg(long, value_name = "USER")]
    pub(super) user: Option<String>,

    /// Allow AXFR to CIDR, to key=NAME, or to CIDR+key=NAME; may be repeated
    #[arg(long, value_name = "RULE")]
    pub(super) allow_transfer: Vec<Grant>,

    /// Read TSIG keys from a file as tsig-keygen writes it; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(super) key_file: Vec<PathBuf>,

    /// Limit like responses over UDP to N a second for each network [default: 0, no limit]
    #[arg(long, value_name = "N")]
    pub(super) rate_limit: Option<Rate>,

    /// The size of each worker's answer cache; 0 turns it off [default: 8M]
    #[arg(long, value_name = "SIZE")]
    pub(super) cache_size: Option<CacheSize>,

    /// Serve Prometheus metrics at http://ADDR:PORT/metrics
    #[arg(long, value_name = "ADDR:PORT")]
    pub(super) metrics: Option<SocketAddr>,

    /// The most connections; one more displaces the idlest [default: 1024]
    #[arg(long, value_name = "N", help_heading = "TCP")]
    pub(super) tcp_connections: Option<Connections>,

    /// The same for one IPv4 address or IPv6 /64 [default: 256]
    #[arg(long, value_name = "N", help_heading = "TCP")]
    pub(super) tcp_connections_per_client: Option<Connections>,

    /// How long a connection may go without a whole query [default: 30s]
    #[arg(long, value_name = "TIME", help_heading = "TCP")]
    pub(super) tcp_idle_timeout: Option<Timeout>,

    /// How long a client may take to finish a query, or to take what is sent to it [default: 10s]
    #[arg(long, value_name = "TIME", help_heading = "TCP")]
    pub(super) tcp_io_timeout: Option<Timeout>,
}
