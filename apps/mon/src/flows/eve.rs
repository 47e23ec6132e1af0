//! The `flow` records of Suricata 7's EVE log, with its keys in its order.

use std::net::IpAddr;

use wireloom_cli::Text;
use wireloom_flow::{Protocol, State, TcpFlags, Timestamp};

use super::community;
use super::record::{Reason, Record};
use crate::calendar::Layout;

const FLAGS: [(TcpFlags, &str); 8] = [
    (TcpFlags::SYN, r#","syn":true"#),
    (TcpFlags::FIN, r#","fin":true"#),
    (TcpFlags::RST, r#","rst":true"#),
    (TcpFlags::PSH, r#","psh":true"#),
    (TcpFlags::ACK, r#","ack":true"#),
    (TcpFlags::URG, r#","urg":true"#),
    (TcpFlags::ECE, r#","ecn":true"#),
    (TcpFlags::CWR, r#","cwr":true"#),
];

#[derive(Clone)]
pub(super) struct Eve {
    seed: u16,
    /// The member `in_iface` for each interface. Captures have none.
    interfaces: Vec<Text>,
}

impl Eve {
    pub(super) fn new(seed: u16, interfaces: &[String]) -> Self {
        let member = |name: &String| {
            let mut text = Text::default();
            text.push(r#","in_iface":"#);
            text.json_string(name);
            text
        };
        Self { seed, interfaces: interfaces.iter().map(member).collect() }
    }

    pub(super) fn write(&self, text: &mut Text, record: &Record<'_>) {
        time(text, r#"{"timestamp":""#, record.now);
        number(text, r#","flow_id":"#, record.id);
        if let Some(member) = self.interfaces.get(record.interface as usize) {
            text.push(member.as_bytes());
        }

        // Whoever adds up the records of type `flow` must not meet the same packets twice.
        text.push(match record.reason {
            Some(_) => r#","event_type":"flow""#,
            None => r#","event_type":"flow_interim","version":1"#,
        });
        vlans(text, record.key.vlans());
        ends(text, record);
        flow(text, record);

        text.push(r#","community_id":""#);
        community::write(text, record, self.seed);
        text.byte(b'"');

        if let Some(state) = record.tcp_state {
            tcp(text, record.flags, state);
        }
        text.push("}\n");
    }
}

fn vlans(text: &mut Text, ids: &[u16]) {
    if let [first, rest @ ..] = ids {
        number(text, r#","vlan":["#, *first);
        rest.iter().for_each(|id| number(text, ",", *id));
        text.byte(b']');
    }
}

fn ends(text: &mut Text, record: &Record<'_>) {
    let keys = [(r#","src_ip":""#, r#","src_port":"#), (r#","dest_ip":""#, r#","dest_port":"#)];

    for (end, (address_key, port_key)) in record.ends.iter().zip(keys) {
        text.push(address_key);
        address(text, end.ip());
        text.byte(b'"');

        if record.icmp.is_none() {
            number(text, port_key, end.port());
        }
    }

    text.push(r#","proto":""#);
    match record.key.protocol() {
        Protocol::Tcp => text.push("TCP"),
        Protocol::Icmpv6 => text.push("IPv6-ICMP"),
        other => text.display(other),
    }
    text.byte(b'"');

    if let Some(icmp) = record.icmp {
        number(text, r#","icmp_type":"#, icmp.kind);
        number(text, r#","icmp_code":"#, icmp.code);

        if record.sent[1].packets > 0 {
            number(text, r#","response_icmp_type":"#, icmp.counterpart.unwrap_or(icmp.kind));
            number(text, r#","response_icmp_code":"#, icmp.code);
        }
    }
}

fn flow(text: &mut Text, record: &Record<'_>) {
    let Record { sent: [to_server, to_client], first_seen, last_seen, .. } = *record;

    number(text, r#","flow":{"pkts_toserver":"#, to_server.packets);
    number(text, r#","pkts_toclient":"#, to_client.packets);
    number(text, r#","bytes_toserver":"#, to_server.bytes);
    number(text, r#","bytes_toclient":"#, to_client.bytes);
    time(text, r#","start":""#, first_seen);
    time(text, r#","end":""#, last_seen);
    number(text, r#","age":"#, last_seen.seconds().abs_diff(first_seen.seconds()));

    text.push(r#","state":""#);
    text.push(record.stage.name());
    text.push(match record.reason {
        Some(Reason::Timeout) => r#"","reason":"timeout"#,
        Some(Reason::Forced) => r#"","reason":"forced"#,
        Some(Reason::Shutdown) => r#"","reason":"shutdown"#,
        None => "",
    });
    text.push(r#"","alerted":false}"#);
}

fn tcp(text: &mut Text, [to_server, to_client]: [TcpFlags; 2], state: State) {
    let both = to_server | to_client;

    text.push(r#","tcp":{"tcp_flags":""#);
    text.hex(&[both.bits()]);
    text.push(r#"","tcp_flags_ts":""#);
    text.hex(&[to_server.bits()]);
    text.push(r#"","tcp_flags_tc":""#);
    text.hex(&[to_client.bits()]);
    text.byte(b'"');

    FLAGS.iter().filter(|(flag, _)| both.contains(*flag)).for_each(|(_, member)| text.push(member));

    text.push(r#","state":""#);
    text.push(match state {
        State::SynSent => "syn_sent",
        State::SynReceived => "syn_recv",
        State::Established => "established",
        State::FinWait1 => "fin_wait1",
        State::FinWait2 => "fin_wait2",
        State::CloseWait => "close_wait",
        State::Closing => "closing",
        State::LastAck => "last_ack",
        State::TimeWait => "time_wait",
        State::Closed | State::Listen => "closed",
    });
    text.push(r#""}"#);
}

/// Suricata writes all 32 digits of an IPv6 address, and pipelines compare them as text.
fn address(text: &mut Text, address: IpAddr) {
    match address {
        IpAddr::V4(address) => text.ipv4(address),
        IpAddr::V6(address) => {
            for group in address.segments() {
                text.hex(&group.to_be_bytes());
                text.byte(b':');
            }
            text.truncate(text.len() - 1);
        }
    }
}

#[inline(always)]
fn number(text: &mut Text, before: &str, value: impl Into<u64>) {
    text.push(before);
    text.decimal(value.into());
}

fn time(text: &mut Text, before: &str, time: Timestamp) {
    text.push(before);
    Layout::ISO.write(text, time, 6);
    text.push("+0000\"");
}
