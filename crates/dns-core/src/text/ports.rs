//! The names of protocols and services in WKS records.
//!
//! BIND asks the system for them. These are built in, so that a zone means the same everywhere.

use super::mnemonic::Mnemonics;

/// From IANA's protocol numbers.
#[rustfmt::skip]
pub(super) const PROTOCOLS: Mnemonics = Mnemonics(&[
    (0, "ip"), (1, "icmp"), (2, "igmp"), (3, "ggp"), (6, "tcp"), (8, "egp"), (17, "udp"),
    (27, "rdp"), (33, "dccp"), (41, "ipv6"), (47, "gre"), (50, "esp"), (51, "ah"), (132, "sctp"),
    (136, "udplite"),
]);

/// From IANA's port numbers, with the aliases that are usual on Unix.
#[rustfmt::skip]
pub(super) const SERVICES: Mnemonics = Mnemonics(&[
    (1, "tcpmux"), (7, "echo"), (9, "discard"), (11, "systat"), (13, "daytime"), (15, "netstat"),
    (17, "qotd"), (19, "chargen"), (20, "ftp-data"), (21, "ftp"), (22, "ssh"), (23, "telnet"),
    (25, "smtp"), (25, "mail"), (37, "time"), (42, "nameserver"), (43, "whois"), (43, "nicname"),
    (49, "tacacs"), (53, "domain"), (67, "bootps"), (68, "bootpc"), (69, "tftp"), (70, "gopher"),
    (79, "finger"), (80, "http"), (80, "www"), (88, "kerberos"), (101, "hostnames"),
    (102, "iso-tsap"), (109, "pop2"), (110, "pop3"), (110, "pop-3"), (111, "sunrpc"),
    (111, "portmapper"), (113, "auth"), (113, "ident"), (115, "sftp"), (117, "uucp-path"),
    (119, "nntp"), (123, "ntp"), (135, "epmap"), (137, "netbios-ns"), (138, "netbios-dgm"),
    (139, "netbios-ssn"), (143, "imap"), (143, "imap2"), (161, "snmp"), (162, "snmp-trap"),
    (162, "snmptrap"), (177, "xdmcp"), (179, "bgp"), (194, "irc"), (389, "ldap"), (443, "https"),
    (445, "microsoft-ds"), (464, "kpasswd"), (465, "submissions"), (465, "smtps"), (500, "isakmp"),
    (512, "exec"), (512, "biff"), (513, "login"), (513, "who"), (514, "shell"), (514, "syslog"),
    (515, "printer"), (517, "talk"), (518, "ntalk"), (520, "route"), (540, "uucp"),
    (546, "dhcpv6-client"), (547, "dhcpv6-server"), (554, "rtsp"), (563, "nntps"),
    (587, "submission"), (631, "ipp"), (636, "ldaps"), (853, "domain-s"), (873, "rsync"),
    (989, "ftps-data"), (990, "ftps"), (992, "telnets"), (993, "imaps"), (995, "pop3s"),
    (1080, "socks"), (1194, "openvpn"), (1812, "radius"), (2049, "nfs"), (3306, "mysql"),
    (5060, "sip"), (5222, "xmpp-client"), (5269, "xmpp-server"), (5353, "mdns"),
    (5432, "postgresql"), (6000, "x11"),
]);
