//! Suricata, set up to do as little beside reassembly as it can.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use xtask::process::{output, search_path};

use super::reassembly::Counts;
use crate::Result;

const CONFIGURATION: &str = "\
%YAML 1.1
---
stats: { enabled: yes, interval: 3600 }
outputs:
  - stats: { enabled: yes, filename: stats.log, totals: yes, threads: no }
unix-command: { enabled: no }
pcap-file: { checksum-checks: no }
flow: { memcap: 2gb, hash-size: 65536, prealloc: 10000 }
stream:
  memcap: 2gb
  checksum-validation: no
  reassembly: { memcap: 4gb, depth: 0 }
app-layer:
  protocols:
";

/// Each is on unless it is turned off.
const APPLICATIONS: &str = "bittorrent-dht dcerpc dhcp dns ftp ftp-data http http2 ike imap krb5 \
    mqtt nfs ntp pgsql quic rdp rfb sip smb smtp snmp ssh telnet tftp tls";

/// Its data handler. Without a rule or a parser that wants a stream, it gives up reassembling it,
/// and this rule costs less than the HTTP parser.
const RULE: &str = r#"alert tcp-stream any any -> any any (content:"no such bytes here"; sid:1;)"#;

/// Counters that are above zero if it has skipped work.
const SKIPPED: [&str; 5] = [
    "flow.memcap",
    "tcp.ssn_memcap_drop",
    "tcp.segment_memcap_drop",
    "tcp.stream_depth_reached",
    "tcp.reassembly_gap",
];

/// Runs it on a capture.
pub fn read(capture: &Path) -> Result<Counts> {
    let folder = TempDir::new()?;
    let off = APPLICATIONS.split(' ').map(|name| format!("    {name}: {{ enabled: no }}\n"));
    fs::write(
        folder.path().join("suricata.yaml"),
        CONFIGURATION.to_owned() + &String::from_iter(off),
    )?;
    fs::write(folder.path().join("rules"), RULE)?;

    let mut suricata = Command::new("suricata");
    suricata.env("PATH", search_path()).current_dir(folder.path());
    suricata.args("-c suricata.yaml -S rules -l . --runmode single -r".split(' '));
    output(suricata.arg(capture))?;

    let log = fs::read_to_string(folder.path().join("stats.log"))?;
    if let Some(name) = SKIPPED.iter().find(|name| counter(&log, name) > 0) {
        return Err(format!("Suricata skipped work: {name} is {}", counter(&log, name)).into());
    }

    let segments = counter(&log, "tcp.segment_from_cache") + counter(&log, "tcp.segment_from_pool");
    Ok(Counts::from([
        ("frames".into(), counter(&log, "decoder.pkts")),
        ("connections".into(), counter(&log, "tcp.sessions")),
        ("stored".into(), segments),
    ]))
}

/// From the last line such as `tcp.sessions | Total | 12`. The log leaves out those with 0.
fn counter(log: &str, name: &str) -> u64 {
    let line = log.lines().rfind(|line| line.split_whitespace().next() == Some(name));
    line.and_then(|line| line.split_whitespace().last()?.parse().ok()).unwrap_or(0)
}
