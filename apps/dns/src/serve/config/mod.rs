//! The settings of a server: its flags, then its file, then the defaults.

mod arguments;
mod file;
mod sources;
mod values;

use std::collections::{BTreeSet, HashSet};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use wireloom_cli::config::{self, Parsed, Timeout};
use wireloom_cli::{journal, printable};
use wireloom_dns_core::tsig::Key;
use wireloom_dns_core::{NameBuf, RateLimit, Settings};

use super::tcp::Limits;
use crate::keys;
pub(crate) use arguments::Arguments;
use file::File;
pub(super) use sources::{Source, ZoneFile};
use values::{Connections, Grant};

pub(super) struct Config {
    pub(super) fixed: Fixed,
    /// All but the rules of single zones, whose origins may be known only once they are loaded.
    pub(super) settings: Settings,
    pub(super) sources: Vec<Source>,
    pub(super) warnings: BTreeSet<String>,
    /// The keys and key files that are named, but are not there.
    pub(super) absences: Vec<String>,
}

/// The settings that only a restart changes.
pub(super) struct Fixed {
    /// If it is empty, the server listens on loopback.
    pub(super) listen: Vec<SocketAddr>,
    pub(super) threads: usize,
    pub(super) user: Option<String>,
    pub(super) metrics: Option<SocketAddr>,
    pub(super) tcp: Limits,
}

impl Config {
    /// Reads the configuration file and the keys, and lists the folders of zones.
    pub(super) fn read(arguments: &Arguments) -> Result<Self, String> {
        let config = Self::read_for_reload(arguments)?;
        config.absences.first().cloned().map_or(Ok(config), Err)
    }

    /// The same, but keys may be missing: to refuse that would leave a revoked key in force.
    pub(super) fn read_for_reload(arguments: &Arguments) -> Result<Self, String> {
        let path = arguments.config.as_deref();
        let file = path.map_or(Ok(File::default()), |path| config::read(path, file::VERSION))?;
        let base = path.and_then(Path::parent).unwrap_or(Path::new(""));

        let sources = sources::list(arguments, &file, base)?;
        let mut absences = Vec::new();
        let keys = read_keys(arguments, &file, base, &mut absences)?;

        let grants = file.allow_transfer.iter().map(|grant| &grant.0);
        let grants = grants.chain(&arguments.allow_transfer);
        let all_grants = grants.clone().chain(sources.iter().flat_map(|it| &it.grants));
        let warnings = all_grants.clone().filter_map(|grant| grant.warning.clone()).collect();
        absences.extend(missing_keys(all_grants, &keys));

        let mut settings = Settings::default();
        settings.keys = keys;
        settings.transfers = grants.map(Grant::rule).collect();
        settings.rate_limit = rate_limit(arguments, file.rate_limit.as_ref());
        settings.cookie_secret = file.cookie_secret.as_ref().map(|Parsed(secret)| secret.0);
        if let Some(size) = arguments.cache_size.or(file.cache_size.map(Parsed::get)) {
            settings.cache_bytes = size.0;
        }
        if let Some(Parsed(payload)) = file.max_udp_payload {
            settings.max_udp_payload = payload.0 as u16;
        }

        Ok(Self { fixed: Fixed::new(arguments, file), settings, sources, warnings, absences })
    }

    pub(super) fn log_warnings(&self) {
        self.absences.iter().chain(&self.warnings).for_each(journal::warning);
    }
}

impl Fixed {
    fn new(arguments: &Arguments, file: File) -> Self {
        let listen = match &*arguments.listen {
            [] => file.listen.iter().map(|Parsed(address)| address.0).collect(),
            flags => flags.iter().map(|address| address.0).collect(),
        };
        let threads = arguments.threads.or(file.threads.map(Parsed::get));

        Self {
            listen,
            threads: threads.map_or_else(cores, |threads| threads.0 as usize),
            user: arguments.user.clone().or(file.user.map(Parsed::get)),
            metrics: arguments.metrics.or(file.metrics.map(Parsed::get)),
            tcp: tcp_limits(arguments, &file.tcp),
        }
    }

    /// The keys in which `other` differs.
    pub(super) fn differences(&self, other: &Self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("listen", self.listen != other.listen),
            ("threads", self.threads != other.threads),
            ("user", self.user != other.user),
            ("metrics", self.metrics != other.metrics),
            ("tcp", self.tcp != other.tcp),
        ];
        keys.into_iter().filter_map(|(key, differs)| differs.then_some(key))
    }
}

/// How many cores this process may use.
pub(super) fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

fn tcp_limits(arguments: &Arguments, file: &file::Tcp) -> Limits {
    let count = |flag: Option<Connections>, key: Option<_>, default| {
        flag.or(key.map(Parsed::get)).map_or(default, |count| count.0 as usize)
    };
    let time = |flag: Option<Timeout>, key: Option<_>, seconds| {
        flag.or(key.map(Parsed::get)).map_or(Duration::from_secs(seconds), |time| time.0)
    };

    Limits {
        connections: count(arguments.tcp_connections, file.connections, 1024),
        per_client: count(arguments.tcp_connections_per_client, file.connections_per_client, 256),
        idle: time(arguments.tcp_idle_timeout, file.idle_timeout, 30),
        io: time(arguments.tcp_io_timeout, file.io_timeout, 10),
    }
}

fn rate_limit(arguments: &Arguments, table: Option<&file::RateLimit>) -> Option<RateLimit> {
    let rate = arguments.rate_limit.or(table.map(|table| table.responses_per_second.0));
    let mut limit = RateLimit::new(rate.filter(|rate| rate.0 > 0)?.0);

    if let Some(table) = table {
        limit.slip = table.slip.map_or(limit.slip, |Parsed(slip)| slip.0);
        limit.ipv4_prefix = table.ipv4_prefix.map_or(limit.ipv4_prefix, |Parsed(len)| len.0 as u8);
        limit.ipv6_prefix = table.ipv6_prefix.map_or(limit.ipv6_prefix, |Parsed(len)| len.0 as u8);
        limit.exempt = table.exempt.iter().map(|network| network.0).collect();
    }
    Some(limit)
}

fn read_keys(
    arguments: &Arguments,
    file: &File,
    base: &Path,
    absences: &mut Vec<String>,
) -> Result<Vec<Key>, String> {
    let paths = file.key_files.iter().map(|path| base.join(path));
    let (mut all, mut names) = (Vec::new(), HashSet::new());

    for path in paths.chain(arguments.key_file.iter().cloned()) {
        if matches!(path.try_exists(), Ok(false)) {
            absences.push(format!("cannot read {}: there is no such file", printable(path)));
            continue;
        }
        for key in keys::read(&path)? {
            if let Some(name) = names.replace(NameBuf::from(key.name())) {
                return Err(format!("{}: there is a key {name} already", printable(path)));
            }
            all.push(key);
        }
    }
    Ok(all)
}

/// A rule with a key that does not exist would silently allow nothing.
fn missing_keys<'a>(grants: impl Iterator<Item = &'a Grant>, keys: &[Key]) -> Vec<String> {
    let mut seen: HashSet<_> = keys.iter().map(|key| NameBuf::from(key.name())).collect();
    let names =
        grants.filter_map(|grant| grant.key.as_ref()).filter(|&name| seen.insert(name.clone()));

    let complain = |name| {
        format!(
            "a transfer rule names the key {name}, which is in no file given by --key-file or key-files"
        )
    };
    names.map(complain).collect()
}
