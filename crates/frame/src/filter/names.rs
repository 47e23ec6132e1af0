//! The words that stand for protocols, ports and numbers.

use wireloom_protocols::variants::{Ethertype, IpProtocol};

use super::primitive::{Header, Versions};

const TCP: Option<u8> = Some(IpProtocol::TCP.0);
const UDP: Option<u8> = Some(IpProtocol::UDP.0);

/// A keyword that names a protocol.
pub(super) fn header(word: &str) -> Option<Header> {
    let versions = match word {
        "ether" | "link" | "ppp" => return Some(Header::Link),
        "ip" | "ip6" | "arp" | "rarp" => return ethertype(word).map(Header::Network),
        "icmp" | "igmp" | "igrp" | "vrrp" | "carp" => Versions::V4,
        "icmp6" => Versions::V6,
        "tcp" | "udp" | "sctp" | "pim" | "ah" | "esp" => Versions::Both,
        _ => return None,
    };
    ip_protocol(word).map(|number| Header::Transport(versions, number))
}

/// A name after `ether proto`.
pub(super) fn ethertype(name: &str) -> Option<Ethertype> {
    Some(match name {
        "ip" => Ethertype::IPV4,
        "ip6" => Ethertype::IPV6,
        "arp" => Ethertype::ARP,
        "rarp" => Ethertype::REVERSE_ARP,
        "stp" => SPANNING_TREE,
        _ => return None,
    })
}

/// libpcap takes a number up to 1500 for an LLC service access point.
pub(super) const SPANNING_TREE: Ethertype = Ethertype(0x42);

/// A name after `ip proto`.
pub(super) fn ip_protocol(name: &str) -> Option<u8> {
    let protocol = match name {
        "icmp" => IpProtocol::ICMP,
        "igmp" => IpProtocol::IGMP,
        "tcp" => IpProtocol::TCP,
        "igrp" => IpProtocol(9),
        "udp" => IpProtocol::UDP,
        "ipv6" => IpProtocol::IPV6,
        "rsvp" => IpProtocol::RSVP,
        "gre" => IpProtocol::GRE,
        "esp" => IpProtocol::ESP,
        "ah" => IpProtocol::AH,
        "icmp6" | "ipv6-icmp" => IpProtocol::ICMPV6,
        "eigrp" => IpProtocol::EIGRP,
        "ospf" => IpProtocol::OSPF,
        "pim" => IpProtocol::PIM,
        "vrrp" | "carp" => IpProtocol::VRRP,
        "l2tp" => IpProtocol::L2TP,
        "sctp" => IpProtocol::SCTP,
        _ => return None,
    };
    Some(protocol.0)
}

/// A service's port, and its protocol if it has only one.
pub(super) fn port(name: &str) -> Option<(u16, Option<u8>)> {
    Some(match name {
        "ftp-data" => (20, TCP),
        "ftp" => (21, TCP),
        "ssh" => (22, TCP),
        "telnet" => (23, TCP),
        "smtp" => (25, TCP),
        "whois" => (43, TCP),
        "domain" => (53, None),
        "bootps" => (67, UDP),
        "bootpc" => (68, UDP),
        "tftp" => (69, UDP),
        "http" | "www" => (80, TCP),
        "kerberos" => (88, None),
        "pop3" => (110, TCP),
        "sunrpc" => (111, None),
        "ntp" => (123, UDP),
        "netbios-ns" => (137, UDP),
        "netbios-dgm" => (138, UDP),
        "netbios-ssn" => (139, TCP),
        "imap" => (143, TCP),
        "snmp" => (161, None),
        "snmp-trap" => (162, None),
        "bgp" => (179, TCP),
        "ldap" => (389, None),
        "https" => (443, None),
        "microsoft-ds" => (445, TCP),
        "isakmp" => (500, UDP),
        "syslog" => (514, None),
        "dhcpv6-client" => (546, UDP),
        "dhcpv6-server" => (547, UDP),
        "submission" => (587, TCP),
        "ldaps" => (636, None),
        "domain-s" => (853, None),
        "imaps" => (993, TCP),
        "pop3s" => (995, TCP),
        "openvpn" => (1194, None),
        "radius" => (1812, None),
        "nfs" => (2049, None),
        "mysql" => (3306, TCP),
        "sip" => (5060, None),
        "mdns" => (5353, UDP),
        "postgresql" => (5432, TCP),
        "http-alt" => (8080, TCP),
        _ => return None,
    })
}

/// A word that may stand wherever a number may, as listed in pcap-filter(7).
pub(super) fn constant(word: &str) -> Option<u32> {
    match word.split_once('-') {
        Some(("tcp", flag)) => {
            let flags = ["fin", "syn", "rst", "push", "ack", "urg", "ece", "cwr"];
            flags.iter().position(|name| *name == flag).map(|bit| 1 << bit)
        }
        Some(("icmp", name)) => icmp_type(name),
        Some(("icmp6", name)) => icmpv6_type(name),
        _ => match word {
            "icmptype" | "icmp6type" => Some(0),
            "icmpcode" | "icmp6code" => Some(1),
            "tcpflags" => Some(13),
            _ => None,
        },
    }
}

fn icmp_type(name: &str) -> Option<u32> {
    Some(match name {
        "echoreply" => 0,
        "unreach" => 3,
        "sourcequench" => 4,
        "redirect" => 5,
        "echo" => 8,
        "routeradvert" => 9,
        "routersolicit" => 10,
        "timxceed" => 11,
        "paramprob" => 12,
        "tstamp" => 13,
        "tstampreply" => 14,
        "ireq" => 15,
        "ireqreply" => 16,
        "maskreq" => 17,
        "maskreply" => 18,
        _ => return None,
    })
}

fn icmpv6_type(name: &str) -> Option<u32> {
    Some(match name {
        "destinationunreach" => 1,
        "packettoobig" => 2,
        "timeexceeded" => 3,
        "parameterproblem" => 4,
        "echo" => 128,
        "echoreply" => 129,
        "multicastlistenerquery" => 130,
        "multicastlistenerreportv1" => 131,
        "multicastlistenerdone" => 132,
        "routersolicit" => 133,
        "routeradvert" => 134,
        "neighborsolicit" => 135,
        "neighboradvert" => 136,
        "redirect" => 137,
        "routerrenum" => 138,
        "nodeinformationquery" => 139,
        "nodeinformationresponse" => 140,
        "ineighbordiscoverysolicit" => 141,
        "ineighbordiscoveryadvert" => 142,
        "multicastlistenerreportv2" => 143,
        "homeagentdiscoveryrequest" => 144,
        "homeagentdiscoveryreply" => 145,
        "mobileprefixsolicit" => 146,
        "mobileprefixadvert" => 147,
        "certpathsolicit" => 148,
        "certpathadvert" => 149,
        "multicastrouteradvert" => 151,
        "multicastroutersolicit" => 152,
        "multicastrouterterm" => 153,
        _ => return None,
    })
}

/// For a word of libpcap that is not supported, or one that people expect, what to write instead.
pub(super) fn replacement(word: &str) -> Option<&'static str> {
    Some(match word {
        "gateway" => "write `ether host MAC and not host ADDRESS`",
        "protochain" => "write `proto`, or index the extension headers, as in `ip6[40] = 6`",
        "inbound" | "outbound" | "ifindex" => "write `src` or `dst` and an address of this host",
        "geneve" => "write `udp port 6081`",
        "vxlan" => "write `udp port 4789`",
        "gre" => "write `proto gre`",
        "ospf" => "write `proto ospf`",
        "ipv4" => "write `ip`",
        "ipv6" => "write `ip6`",
        "icmpv6" => "write `icmp6`",
        "eth" => "write `ether`",
        "dns" => "write `port 53`",
        "dhcp" => "write `udp port 67 or 68`",
        "tls" => "write `tcp port 443`",
        "llc" => "write `ether[12:2] <= 1500`",
        "byte" => "write `link[OFFSET] = VALUE`",
        "atalk" | "aarp" | "decnet" | "lat" | "sca" | "moprc" | "mopdl" | "iso" | "esis"
        | "isis" | "clnp" | "ipx" | "netbeui" => "test the EtherType, as in `ether[12:2] = 0x809b`",
        "wlan" | "fddi" | "tr" | "slip" | "radio" | "type" | "subtype" | "dir" | "ra" | "ta"
        | "addr1" | "addr2" | "addr3" | "addr4" | "on" | "ifname" | "rnr" | "rulenum"
        | "reason" | "rset" | "ruleset" | "action" | "vpi" | "vci" | "lane" => {
            "index the link header, as in `link[0] = 0x80`"
        }
        _ => return None,
    })
}
