//! DHCP, NTP, BGP, TLS and 9P, as `decode` shows messages that the builders make.

use std::net::Ipv4Addr;

use wireloom_frame::Frame;
use wireloom_protocols::bgp::{self, BgpBuilder, UpdateBuilder};
use wireloom_protocols::bgp_as_segment::BgpAsSegmentBuilder;
use wireloom_protocols::bgp_attribute::{AsPathBuilder, BgpAttributeBuilder};
use wireloom_protocols::bgp_ipv4_route::BgpIpv4RouteBuilder;
use wireloom_protocols::dhcp::DhcpBuilder;
use wireloom_protocols::dhcp_option::{self, DhcpOptionBuilder, HostNameBuilder};
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::ninep::{NinepBuilder, RstatBuilder, TattachBuilder, TversionBuilder};
use wireloom_protocols::ninep_qid::NinepQidBuilder;
use wireloom_protocols::ninep_stat::NinepStatBuilder;
use wireloom_protocols::ntp::{ExtensionsItemBuilder, ExtensionsItemKind, NtpBuilder};
use wireloom_protocols::ntp_control::{NtpControlBuilder, Opcode};
use wireloom_protocols::ntp_private::NtpPrivateBuilder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::tls::{ContentType, TlsBuilder};
use wireloom_protocols::tls_alert::{Description, TlsAlertBuilder};
use wireloom_protocols::tls_extension::{
    ServerNameBuilder, ServerNamesItemBuilder, TlsExtensionBuilder,
};
use wireloom_protocols::tls_handshake::{self, ClientHelloBuilder, TlsHandshakeBuilder};
use wireloom_protocols::udp::UdpBuilder;
use wireloom_protocols::variants::TlsCipherSuite;
use wireloom_wire::{Emit, Keyed};

use crate::run::{capture, piped};

const RAW_IP: u16 = 101;

const A: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const B: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 2);

fn bytes(builder: impl Emit) -> Vec<u8> {
    builder.to_vec().unwrap()
}

fn udp(port: u16, data: &[u8]) -> Vec<u8> {
    bytes(Ipv4Builder::new(A, B, UdpBuilder::new(40_000, port, data)))
}

fn tcp(port: u16, data: &[u8]) -> Vec<u8> {
    bytes(Ipv4Builder::new(A, B, TcpBuilder::new(40_000, port, data)))
}

fn decode(packet: &[u8], options: &[&str]) -> String {
    let arguments = [&["decode"], options].concat();
    piped(&arguments, &capture([Frame::new(RAW_IP, packet)])).success().trim_end().to_owned()
}

/// The summary of the layers above UDP or TCP, which is empty if their payload is undecoded.
fn summary(packet: Vec<u8>) -> String {
    decode(&packet, &[]).split_once(" | ").map_or("", |(_, rest)| rest).to_owned()
}

fn fields(packet: Vec<u8>, paths: &str) -> String {
    decode(&packet, &["--fields", paths])
}

#[test]
fn dhcp_options_end_at_end_or_with_the_message() {
    let header = DhcpBuilder::new(7).with_client_mac([2; 6].into());
    let name = DhcpOptionBuilder::new(HostNameBuilder::new("loom"));
    let end = DhcpOptionBuilder::new(dhcp_option::BodyBuilder::End);

    let padded = bytes(header.with_options(&[name, end]).with_padding(&[0, 9, 0]));
    assert_eq!(
        summary(udp(67, &padded)),
        r#"dhcp BootRequest id=7 client_mac=02:02:02:02:02:02 options: HostName "loom", End"#
    );

    let paths = "dhcp.options.option.kind,dhcp.padding";
    assert_eq!(fields(udp(67, &padded), paths), "12,255\t000900");
    assert_eq!(fields(udp(67, &bytes(header.with_options(&[name]))), paths), "12");
}

#[test]
fn bootp_keeps_its_vendor_area() {
    let message = DhcpBuilder::new(7).with_client_mac([2; 6].into()).with_vendor_data(b"CMU\0\x01");
    assert_eq!(fields(udp(67, &bytes(message)), "dhcp.magic,dhcp.vendor_data"), "\t434d550001");
}

#[test]
fn ntp_tells_extension_fields_from_a_mac() {
    let paths = "ntp.extensions.kind,ntp.key_id";
    let signed = NtpBuilder::new(1).with_key_id(8).with_digest(&[0xaa; 20]);
    let extensions = [ExtensionsItemBuilder::new(ExtensionsItemKind::UNIQUE_ID, &[1; 32]); 2];

    assert_eq!(fields(udp(123, &bytes(signed)), paths), "\t8");
    assert_eq!(fields(udp(123, &bytes(signed.with_digest(&[0xaa; 64]))), paths), "\t8");
    assert_eq!(fields(udp(123, &bytes(signed.with_extensions(&extensions))), paths), "260,260\t8");

    let unsigned = NtpBuilder::new(1).with_extensions(&extensions);
    assert_eq!(fields(udp(123, &bytes(unsigned)), paths), "260,260");
}

#[test]
fn ntp_has_packets_for_its_control_and_private_modes() {
    let control = bytes(NtpControlBuilder::new(Opcode::READ_VARIABLES, 5));
    assert_eq!(summary(udp(123, &control)), "ntp_control mode=6 ReadVariables sequence=5");

    let private = bytes(NtpPrivateBuilder::new(42));
    assert_eq!(
        summary(udp(123, &private)),
        "ntp_private mode=7 sequence=0 implementation=3 request_code=42"
    );
}

fn update(four_byte_as: bool) -> Vec<u8> {
    let path = [BgpAsSegmentBuilder::new().with_members(&[64_500, 7])];
    let attributes = [BgpAttributeBuilder::new(AsPathBuilder::new().with_as_path(&path))];
    let routes = [BgpIpv4RouteBuilder::new(15, &[198, 18]), BgpIpv4RouteBuilder::new(0, &[])];
    let update = UpdateBuilder::new().with_attributes(&attributes).with_announced(&routes);

    bytes(BgpBuilder::new(update).given(four_byte_as))
}

#[test]
fn bgp_finds_the_width_of_as_numbers() {
    for four_byte_as in [false, true] {
        assert_eq!(
            summary(tcp(179, &update(four_byte_as))),
            "bgp Update attributes: AsPath Sequence asn=64500 asn=7; \
             announced: 198.18.0.0/15, 0.0.0.0/0"
        );
    }
}

#[test]
fn a_segment_shows_all_its_messages_and_an_unfinished_one_is_partial() {
    let keepalive = bytes(BgpBuilder::new(bgp::BodyBuilder::Keepalive).given(true));
    let version = bytes(NinepBuilder::new(1, TversionBuilder::new(8192, "9P2000")));
    let hello = record(ContentType::HANDSHAKE, &client_hello());

    for (port, first, second) in
        [(179, &keepalive, &update(false)), (564, &version, &version), (443, &hello, &hello)]
    {
        let (both, alone) = ([&first[..], second].concat(), summary(tcp(port, first)));
        let whole = format!("{alone} | {}", summary(tcp(port, second)));
        assert_eq!(summary(tcp(port, &both)), whole);

        let cuts = Vec::from_iter((first.len() + 1..both.len()).map(|end| tcp(port, &both[..end])));
        let capture = capture(cuts.iter().map(|packet| Frame::new(RAW_IP, packet)));
        let lines = piped(&["decode", "--no-reassembly"], &capture).success();

        assert_eq!(lines.lines().count(), cuts.len());
        for line in lines.lines() {
            assert!(line.contains(&format!("{alone} | ")) && line.ends_with("(partial)"), "{line}");
        }
    }
}

#[test]
fn the_middle_of_a_message_is_undecoded() {
    for port in [179, 443, 564] {
        for middle in [&b"the middle of a long message"[..], b"the end", &[0; 40]] {
            assert_eq!(summary(tcp(port, middle)), "", "port {port}, {middle:?}");
        }
    }
}

fn record(content_type: ContentType, data: &[u8]) -> Vec<u8> {
    bytes(TlsBuilder::new(Keyed::new(content_type, data)))
}

fn client_hello() -> Vec<u8> {
    let names = [ServerNamesItemBuilder::new("example.test")];
    let extensions = [TlsExtensionBuilder::new(ServerNameBuilder::new().with_server_names(&names))];
    let hello = ClientHelloBuilder::new([0xee; 32])
        .with_cipher_suites(&[TlsCipherSuite::AES_128_GCM_SHA256])
        .with_extensions(&extensions);

    bytes(TlsHandshakeBuilder::new(hello))
}

#[test]
fn a_tls_record_may_hold_several_handshake_messages() {
    let done = bytes(TlsHandshakeBuilder::new(tls_handshake::BodyBuilder::ServerHelloDone));
    assert_eq!(
        summary(tcp(443, &record(ContentType::HANDSHAKE, &[client_hello(), done].concat()))),
        r#"tls Handshake | tls_handshake ClientHello "example.test" | tls_handshake ServerHelloDone"#
    );
}

#[test]
fn a_handshake_message_may_span_records() {
    let hello = client_hello();
    let records = [&hello[..20], &hello[20..]].map(|part| record(ContentType::HANDSHAKE, part));

    assert_eq!(
        summary(tcp(443, &records.concat())),
        "tls Handshake | tls_handshake ClientHello (partial) | tls Handshake 48 bytes"
    );
}

#[test]
fn encrypted_tls_records_stay_opaque() {
    let with_counter = [&[0; 8][..], &[0x9c; 32]].concat();
    for ciphertext in [&with_counter[..], &[0x9c; 40]] {
        let finished = record(ContentType::HANDSHAKE, ciphertext);
        assert_eq!(summary(tcp(443, &finished)), "tls Handshake 40 bytes");
    }
    assert_eq!(summary(tcp(443, &record(ContentType::ALERT, &[2; 18]))), "tls Alert 18 bytes");

    let clear = bytes(TlsBuilder::new(TlsAlertBuilder::new(Description::UNKNOWN_CA)));
    assert_eq!(summary(tcp(443, &clear)), "tls Alert | tls_alert Fatal UnknownCa");
}

#[test]
fn ninep_reads_each_dialect() {
    let attach = TattachBuilder::new(1, "glenda", "/");
    let stat = NinepStatBuilder::new(NinepQidBuilder::new(9)).with_name("lib");
    let unix_stat = stat.with_n_uid(500).with_n_gid(501).with_n_muid(502);

    let messages = [
        NinepBuilder::new(1, attach),
        NinepBuilder::new(2, attach.with_n_uname(1000)),
        NinepBuilder::new(3, RstatBuilder::new(stat)),
        NinepBuilder::new(4, RstatBuilder::new(unix_stat)),
    ];
    let paths = "ninep.tag,ninep.n_uname,ninep.stat.name,ninep.stat.length,ninep.stat.n_gid";
    assert_eq!(
        fields(tcp(564, &messages.map(bytes).concat()), paths),
        "1,2,3,4\t1000\tlib,lib\t50,64\t501"
    );
}
