//! The system's settings for name resolution, as in resolv.conf(5).

use std::{fs, io};

use wireloom_cli::Failure;
use wireloom_dns_core::NameBuf;

use super::servers;

const PATH: &str = "/etc/resolv.conf";

/// The C library ignores any more.
const MAX_SERVERS: usize = 3;

/// What the file says, or dig's defaults.
#[derive(Debug, PartialEq)]
pub(super) struct ResolvConf {
    /// Numeric addresses, as they were written.
    pub(super) servers: Vec<String>,
    search: Vec<NameBuf>,
    pub(super) ndots: u32,
    pub(super) timeout_seconds: u32,
    pub(super) attempts: u32,
}

impl Default for ResolvConf {
    fn default() -> Self {
        Self { servers: Vec::new(), search: Vec::new(), ndots: 1, timeout_seconds: 5, attempts: 3 }
    }
}

impl ResolvConf {
    pub(super) fn read() -> Result<Self, Failure> {
        match fs::read(PATH) {
            Ok(bytes) => Ok(Self::parse(&String::from_utf8_lossy(&bytes))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(Failure::Input(format!("cannot read {PATH}: {error}"))),
        }
    }

    /// The file belongs to the C library, so like that, this passes over what it does not know.
    fn parse(text: &str) -> Self {
        let mut conf = Self::default();

        for line in text.trim_start_matches('\u{feff}').lines() {
            let mut words = line.split(['#', ';']).next().unwrap_or(line).split_whitespace();
            let name = |word: &str| word.parse().ok();

            match words.next() {
                Some("nameserver") => {
                    let address = words.next().filter(|word| servers::numeric(word, 0).is_some());
                    conf.servers.extend(address.map(str::to_owned));
                }
                Some("search") => conf.search = words.filter_map(name).collect(),
                Some("domain") => conf.search = words.take(1).filter_map(name).collect(),
                Some("options") => words.for_each(|option| conf.set(option)),
                _ => {}
            }
        }
        conf.servers.truncate(MAX_SERVERS);
        conf
    }

    /// The limits are those of the manual page.
    fn set(&mut self, option: &str) {
        match option.split_once(':').map(|(name, value)| (name, value.parse::<u32>())) {
            Some(("ndots", Ok(value))) => self.ndots = value.min(15),
            Some(("timeout", Ok(value))) => self.timeout_seconds = value.min(30),
            Some(("attempts", Ok(value))) => self.attempts = value.min(5),
            _ => {}
        }
    }

    /// The names to try for a relative `name`, in order. It comes first if it has `ndots` dots.
    pub(super) fn completions(&self, name: &NameBuf, ndots: u32) -> Vec<NameBuf> {
        let domains = self.search.iter().filter(|domain| !domain.as_name().is_root());
        let mut names: Vec<_> =
            domains.filter_map(|domain| format!("{name}{domain}").parse().ok()).collect();

        let has_enough_dots = name.as_name().labels().count() > ndots as usize;
        names.insert(if has_enough_dots { 0 } else { names.len() }, name.clone());
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completions(text: &str, name: &str) -> Vec<String> {
        let conf = ResolvConf::parse(text);
        let names = conf.completions(&name.parse().unwrap(), conf.ndots);
        names.iter().map(NameBuf::to_string).collect()
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let conf = ResolvConf::parse(
            "\u{feff}nameserver\t127.0.0.2 # caché\r\n; nameserver 127.0.0.9\r\n\
             nameserver host.example\nnameserver\nsortlist 10.0.0.0\n  nameserver fe80::1%7\n\
             options rotate ndots:99 timeout:2\noptions attempts:4 timeout:x\n\
             nameserver ::1;last\nnameserver 127.0.0.4",
        );
        assert_eq!(conf.servers, ["127.0.0.2", "fe80::1%7", "::1"]);
        assert_eq!((conf.ndots, conf.timeout_seconds, conf.attempts), (15, 2, 4));
    }

    #[test]
    fn the_dots_of_a_name_decide_the_order_of_the_search() {
        assert_eq!(completions("search a b. .", "www"), ["www.a.", "www.b.", "www."]);
        assert_eq!(completions("search a", "www.x"), ["www.x.", "www.x.a."]);
        assert_eq!(completions("search a", r"www\.x"), [r"www\.x.a.", r"www\.x."]);
        assert_eq!(completions("search a\noptions ndots:2", "www.x"), ["www.x.a.", "www.x."]);
        assert_eq!(completions("search a b\ndomain c d", "www"), ["www.c.", "www."]);
    }
}
