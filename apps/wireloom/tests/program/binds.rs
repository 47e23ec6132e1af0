//! A user's packets in captures: `--spec` and `--bind`.

use wireloom_frame::Frame;

use crate::run::{WEB, capture, example, piped, wireloom};
use crate::sensor::{SENSOR, assert_has, decode, sensor, tcp, traffic, udp};

#[test]
fn a_bound_packet_shows_in_every_form() {
    let spec = format!("{SENSOR} bind udp_port[9999] -> sensor;");
    let input = traffic(&[udp(9999, &sensor(0, b"hi"))]);
    let shown = |options| decode(&spec, options, &input).success();

    assert_has(&shown(""), ":9999 udp | sensor magic=165 id=0 len=2 text=6869 crc=0x");
    assert_has(&shown("-v"), "sensor at byte 28, checksum correct\n magic: 165\n");
    assert_has(&shown("-x"), " udp sensor\n");
    assert_has(&shown("--json"), r#"{"sensor":{"magic":165,"id":0,"len":2,"text":"6869","crc":"#);
    assert_eq!(shown("--fields udp.dst_port,sensor.text"), "9999\t6869\n");
}

#[test]
fn own_binds_come_first_and_built_in_ones_remain() {
    let spec = "packet first { high: byte; rest: byte[remaining()]; }
        packet picky { magic: uint32 const(7); }";
    let ids = |options: &str| decode(spec, options, &example(WEB)).success();
    let plain = wireloom(&["decode", WEB, "--fields", "dns.id"]).success();

    assert!(!plain.trim().is_empty());
    assert_eq!(ids("--bind udp:53=picky --fields dns.id"), plain);
    assert_eq!(ids("--bind udp:1024-65535=first --fields dns.id").trim(), "");
}

#[test]
fn built_in_fields_new_tables_and_links_can_be_bound() {
    let spec = "packet outer { kind: byte; data: byte[remaining()]; }
        packet inner(int bias) { value: byte max(bias); }
        bind udp.data -> outer when (peek(byte) == 0xee);
        bind outer.data -> kinds[kind];
        bind kinds[0xee] -> inner(9);
        bind kinds[4] -> ipv4;
        bind link[147] -> outer;";
    let datagram = udp(1, &[0xee, 7]);
    let tunnelled = [&[4], &datagram[..]].concat();
    let input = capture([Frame::new(101, &datagram), Frame::new(147, &tunnelled)]);

    assert_eq!(
        decode(spec, "--fields outer.kind,inner.value", &input).success(),
        "238\t7\n4,238\t7\n"
    );
    assert_has(&decode(spec, "", &input).success(), "outer kind=4 | 192.0.2.1:40000 > ");
    assert_has(&decode(spec, "--json", &input).success(), r#""_arguments":{"bias":9}"#);
}

#[test]
fn a_packet_may_hide_a_built_in_name() {
    let spec = "packet dns { mine: byte; } bind udp_port[9999] -> dns;";
    let input = traffic(&[udp(9999, &[5]), udp(53, &[0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0])]);

    assert_eq!(decode(spec, "--fields dns.mine,dns.id", &input).success(), "5\t\n\t9\n");
}

#[test]
fn bind_takes_ranges_tables_arguments_and_built_in_packets() {
    let two = [sensor(1, b"a"), sensor(2, b"b"), sensor(3, b"cut")[..5].into()].concat();
    let input = traffic(&[tcp(7005, &two), udp(16, &sensor(4, b"")), udp(17, &sensor(5, b""))]);
    let options = "--bind tcp:7000..7009=sensor --bind udp_port:0x10,20=sensor";

    let whole = decode(SENSOR, &format!("{options} --fields sensor.id"), &input);
    assert_has(whole.failure(0), "a message of sensor is unfinished");
    assert_eq!(whole.out, "1,2\n4\n\n");

    let options = &format!("{options} --no-reassembly");
    assert_eq!(
        decode(SENSOR, &format!("{options} --fields sensor.id"), &input).success(),
        "1,2,3\n4\n\n"
    );
    assert_has(&decode(SENSOR, options, &input).success(), "id=3 len=3 text=63 (partial)\n");

    let sized = "packet sized(int n) { data: byte[n]; }";
    let options = "--bind udp:17=sized --arg n=0x2 --fields sized.data";
    assert_eq!(decode(sized, options, &input).success(), "\n\na505\n");

    let query = traffic(&[udp(5300, &[0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0])]);
    let words = ["decode", "--bind", "udp:5300=dns", "--fields", "dns.id"];
    assert_eq!(piped(&words, &query).success(), "9\n");
}

#[test]
fn mistakes_are_explained() {
    let input = traffic(&[udp(1, b"x")]);
    for (options, hint) in [
        ("--bind udp=sensor", "TABLE:KEYS=NAME"),
        ("--bind udp:70000=sensor", "from 0 to 65535"),
        ("--bind udp:9-1=sensor", "backwards"),
        ("--bind ethertyp:1=sensor", "did you mean `ethertype`?"),
        ("--bind udp:1=sensr", "did you mean `sensor`?"),
        ("--arg n=1", "no parameter `n`"),
    ] {
        assert_has(decode(SENSOR, options, &input).failure(2), hint);
    }

    let unbound = decode(SENSOR, "", &input);
    assert_has(unbound.failure(0), "`bind udp_port[9999] -> sensor;`");
    assert_has(decode(SENSOR, "--bind udp:1=sensor", &sensor(1, b"")).failure(1), "--as");
    assert_has(decode("packet p { x: bytte; }", "", &input).failure(1), "did you mean `byte`?");

    let foreign = "extern type money; packet p { x: money; } bind udp_port[1] -> p;";
    assert_has(decode(foreign, "", &input).failure(1), "`extern type money`");
}
