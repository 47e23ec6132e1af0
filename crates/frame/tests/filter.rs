//! Filters on frames built here. `crates/io/tests/real_frames` holds them against libpcap.

use std::net::{Ipv4Addr, Ipv6Addr};

use wireloom_frame::{Filter, Frame};
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::ipv4_option::{Ipv4OptionBuilder, RouterAlertBuilder};
use wireloom_protocols::ipv6::Ipv6Builder;
use wireloom_protocols::ipv6_fragment::Ipv6FragmentBuilder;
use wireloom_protocols::mpls::MplsBuilder;
use wireloom_protocols::ppp::PppBuilder;
use wireloom_protocols::pppoe::PppoeBuilder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::udp::UdpBuilder;
use wireloom_protocols::variants::IpProtocol;
use wireloom_protocols::vlan::VlanBuilder;
use wireloom_wire::{Emit, Keyed, MacAddress};

const ETHERNET: u16 = 1;
const RAW_IP: u16 = 101;
const LINUX_SLL: u16 = 113;
const WIRELESS: u16 = 105;

const SRC: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const DST: Ipv4Addr = Ipv4Addr::new(10, 1, 2, 3);

macro_rules! ethernet {
    ($payload:expr) => {
        EthernetBuilder::new(MacAddress([0xff; 6]), MacAddress([2, 0, 0, 0, 0, 1]), $payload)
            .to_vec()
            .unwrap()
    };
}

macro_rules! syn {
    () => {
        Ipv4Builder::new(SRC, DST, TcpBuilder::new(4000, 80, b"GET ").with_syn(true))
    };
}

/// The filters are split by semicolons.
#[track_caller]
fn check(frame: Frame<'_>, passing: &str, failing: &str) {
    for (filters, expected) in [(passing, true), (failing, false)] {
        for text in filters.split(';') {
            let filter: Filter = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!(filter.matches(frame), expected, "{text}");
        }
    }
}

#[track_caller]
fn refusal(text: &str) -> String {
    text.parse::<Filter>().unwrap_err().to_string()
}

#[test]
fn addresses_and_ports() {
    check(
        Frame::new(ETHERNET, &ethernet!(syn!())),
        "host 10.1.2.3; src 192.0.2.1; net 10; dst net 10.1; net 10.0.0.0/15; src or dst net 192.0.2;
         net 0.0.0.3 mask 0.0.0.255; port 80; tcp dst port http; portrange 90-70; port 0120;
         src and dst portrange 80-4000; ether src 2:0:0:0:0:1; broadcast; multicast; ip proto \\tcp",
        "src 10.1.2.3; host 10; net 10.2; src and dst net 10; arp net 10; host ::1; src port 80;
         udp port 80; portrange 81-3999; ether dst 0200.0000.0001; ip multicast; ip6; proto 262",
    );
}

#[test]
fn and_and_or_bind_equally_and_qualifiers_carry_over() {
    check(
        Frame::new(ETHERNET, &ethernet!(syn!())),
        "udp and port 1 or 80; src port 1 or dst port 80; udp port 1 or port 80;
         udp and port 1 or tcp; port 443 or 80; port 80 and not 443; dst port (1 or 80);
         port 1 or (net 11) or 80; not udp and tcp; !(udp||arp)&&ip",
        "tcp or udp and port 1; src port 1 or src port 80; udp port 1 or 80; port 80 and 1 or 2;
         src port 443 or 80; not tcp and udp; port not (1 or 80)",
    );
}

#[test]
fn arithmetic_follows_libpcap() {
    check(
        Frame::new(ETHERNET, &ethernet!(syn!())),
        "tcp[tcpflags] & (tcp-syn|tcp-ack) = tcp-syn; tcp[(tcp[12] & 0xf0) >> 2:4] = 0x47455420;
         ip[2:2] + 14 = len; less 58; greater 58; 1 + 2 * 3 = 7; 7 % 4 + 1 = 2; 2 * 7 % 4 = 6;
         -1 > len; 1 << ip[8] = 0; not udp[0] = 0; 0 + udp[2:2] = 80; ip or 1 / ip[1] = 0",
        "less 57; greater 59; udp[2:2] + 0 = 80; tcp[13] < 2; 1 / ip[1] = 0 or ip; not 1 % ip[1] = 9",
    );
}

#[test]
fn ip_options_are_skipped_and_later_fragments_have_no_ports() {
    let options = [Ipv4OptionBuilder::new(RouterAlertBuilder::new())];
    let with_options = ethernet!(syn!().with_options(&options));
    check(Frame::new(ETHERNET, &with_options), "dst port 80; tcp[13] = 2", "ip[0] = 0x45");

    let segment = Keyed::new(IpProtocol::TCP, &with_options[38..]);
    let later = ethernet!(Ipv4Builder::new(SRC, DST, segment).with_fragment_offset(1));
    check(Frame::new(ETHERNET, &later), "tcp; not port 80", "port 80; tcp[13] = 2; tcp[13] != 2");
}

#[test]
fn ipv6_has_ports_only_right_after_its_header() {
    let [src, dst] = ["2001:db8::1", "ff02::fb"].map(|text| text.parse::<Ipv6Addr>().unwrap());
    let udp = UdpBuilder::new(4000, 53, b"");

    check(
        Frame::new(ETHERNET, &ethernet!(Ipv6Builder::new(src, dst, udp))),
        "udp port domain; src 2001:db8::1; net 2001:db8::/33; ip6 multicast; ip6[6] = 17",
        "dst 2001:db8::1; net 2001:db8:8000::/33; udp[2:2] = 53; ip proto 17",
    );
    let fragment = ethernet!(Ipv6Builder::new(src, dst, Ipv6FragmentBuilder::new(1, udp)));
    check(Frame::new(ETHERNET, &fragment), "udp; proto 44", "port 53");
}

#[test]
fn tags_labels_and_sessions_shift_all_that_follows() {
    check(
        Frame::new(ETHERNET, &ethernet!(VlanBuilder::new(5, VlanBuilder::new(6, syn!())))),
        "vlan; vlan 5 and vlan 6 and port 80; vlan 9 or vlan 6; tcp or (vlan and vlan and tcp)",
        "tcp; vlan 6; vlan and tcp; vlan 9 or vlan 5",
    );
    check(
        Frame::new(ETHERNET, &ethernet!(MplsBuilder::new(77, syn!()))),
        "mpls 77 and host 10.1.2.3 and tcp[13] = 2",
        "mpls 78; mpls and mpls; mpls and ip6",
    );
    check(
        Frame::new(ETHERNET, &ethernet!(PppoeBuilder::new(3, PppBuilder::new(syn!())))),
        "pppoes 3 and port 80; pppoes and link[0:2] = 0x21",
        "pppoes 4; pppoed; ip",
    );
}

#[test]
fn a_read_past_the_captured_bytes_rejects_the_frame() {
    let bytes = ethernet!(syn!());
    let mut frame = Frame::new(ETHERNET, &bytes[..36]);
    frame.wire_len = 58;

    check(
        frame,
        "tcp; port 4000; len = 58; tcp or port 80",
        "port 80; not port 80; port 80 or tcp",
    );
    check(Frame::new(ETHERNET, &[]), "; len = 0", "ip; not ip; link[0xffffffff:4] = 0");
}

#[test]
fn one_filter_serves_every_link_type() {
    let ip = syn!().to_vec().unwrap();
    let cooked = [&[0, 1][..], &[0; 12], &[8, 0]].concat();
    let headers: [(u16, &[u8]); 6] = [
        (RAW_IP, &[]),
        (0, &[2, 0, 0, 0]),
        (108, &[0, 0, 0, 2]),
        (9, &[0xff, 3, 0, 0x21]),
        (104, &[0x0f, 0, 8, 0]),
        (LINUX_SLL, &cooked),
    ];
    for (link_type, header) in headers {
        let bytes = [header, &ip].concat();
        check(Frame::new(link_type, &bytes), "net 10 and port 80; not vlan", "ip6; arp; vlan");
    }
    check(Frame::new(LINUX_SLL, &cooked), "broadcast; multicast", "not broadcast");
}

#[test]
fn what_a_link_lacks_is_explained() {
    let filter: Filter = "ip or not ether host 2:0:0:0:0:1".parse().unwrap();
    assert_eq!(filter.check_link_type(ETHERNET), Ok(()));
    assert!(filter.check_link_type(RAW_IP).unwrap_err().to_string().contains("only Ethernet has"));
    assert!(!filter.matches(Frame::new(RAW_IP, &syn!().to_vec().unwrap())));

    check(Frame::new(WIRELESS, &[0x80]), "; link[0] = 0x80; less 1", "ip; not ip");
    assert!(Filter::default().matches(Frame::new(WIRELESS, &[])));
}

#[test]
fn text_is_taken_as_people_save_it() {
    let text = "\u{feff}# Café\r\ntcp\tand # the web\r\n\u{a0}port 80\r\n";
    check(Frame::new(ETHERNET, &ethernet!(syn!())), text, "tcp # or\nand udp");

    assert_eq!(text.parse::<Filter>().unwrap().to_string(), text);
    assert!(refusal("tcp and\r\n  prot 80").starts_with("line 2, column 3: `prot`"));
}

#[test]
fn a_refusal_names_the_word_and_the_remedy() {
    for (text, expected) in [
        ("host example.org", "column 6: `example.org` is not an address, and names are never"),
        ("host 1.2.3.256", "`1.2.3.256` is not an IP address"),
        ("host 10.0.0.0/8", "so write `net`"),
        ("net 10.0.0.1/8", "bits set outside its mask"),
        ("net ::/129", "a prefix length up to 128"),
        ("host 2:0:0:0:0:1", "write `ether host`"),
        ("tcp host 1.2.3.4", "write `tcp and host ADDRESS`"),
        ("port 65536", "ends at 65535"),
        ("port 1-2", "write `portrange`"),
        ("port 080", "is not octal"),
        ("port gopher", "`gopher` is not a known port; write its number"),
        ("udp port http", "another protocol"),
        ("http", "write `port http`"),
        ("tcp and 80", "`80` needs `host`, `net`, `port`"),
        ("tcp.port == 80", "display filter"),
        ("ip6 protochain 6", "`protochain` is not supported; write `proto`"),
        ("port 80 or inbound", "`inbound`"),
        ("vlan 4096", "ends at 4095"),
        ("mpls and arp", "column 10: only IPv4 and IPv6 can follow `mpls`"),
        ("tcp[13] & 2", "the filter ends where a comparison such as `!= 0` should follow"),
        ("tcp[0:3] = 0", "a size of 1, 2 or 4"),
        ("len / (1 - 1) = 0", "divides by zero"),
        ("link[len-1] = 0", "put spaces around the `-`"),
        ("tcp port 80 udp", "expected `and` or `or`, but found `udp`"),
        ("(tcp", "`)`"),
        ("tcp \x1b[2J", "`\\u{1b}` has no meaning"),
    ] {
        assert!(refusal(text).contains(expected), "{text}: {}", refusal(text));
    }
}

#[test]
fn length_and_depth_are_limited() {
    assert!(refusal(&"ip or ".repeat(11_000)).contains("at most 64 KiB"));
    assert!(refusal(&format!("len{} = 0", " + len".repeat(129))).contains("128 operators"));
    for opening in ["(", "not ", "-", "ip[", "1 % ("] {
        assert!(refusal(&opening.repeat(1000)).contains("at most 64 deep"), "{opening}");
    }

    let hosts = (0..3000).map(|n| format!("11.0.{}.{} or ", n / 256, n % 256)).collect::<String>();
    let deep = format!("{}tcp{}", "(".repeat(64), ")".repeat(64));
    let passing = format!("host {hosts} 10.1.2.3; {}ip; {deep}", "ip or ip and ".repeat(5000));
    check(Frame::new(ETHERNET, &ethernet!(syn!())), &passing, &format!("host {hosts} 10.1.2.4"));
}
