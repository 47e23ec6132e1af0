//! What is printed of a response.

use serde_json::{Value, json};
use wireloom_dns_core::Name;
use wireloom_dns_core::protocols::dns_option::{
    ClientSubnetBuilder, ClientSubnetFamily, CookieBuilder, DnsOptionBuilder, ExtendedErrorBuilder,
    Kind, OtherBuilder,
};
use wireloom_dns_core::protocols::dns_record::{CnameBuilder, DnsRecordBuilder};
use wireloom_dns_core::protocols::wire::Emit;

use super::mock::{Mock, Query, address, opt};
use super::{query, serve, steady};

/// A response with every section and every kind of option, and `text` wherever text can be.
pub(super) fn rich(query: &Query, text: &[u8]) -> Vec<u8> {
    let client = query.cookie().map_or([0; 8], |(client, _)| client);
    let options = [
        DnsOptionBuilder::new(OtherBuilder::new(Kind::SERVER_ID, text)),
        DnsOptionBuilder::new(CookieBuilder::new(client).with_server_cookie(b"a cookie")),
        DnsOptionBuilder::new(ClientSubnetBuilder::new(ClientSubnetFamily::IPV6, 16, b"\x20\x01")),
        DnsOptionBuilder::new(ExtendedErrorBuilder::new(18).with_extra_text(text)),
        DnsOptionBuilder::new(OtherBuilder::new(Kind(65_001), text)),
    ];
    let wire = [&[text.len() as u8], text, &[0]].concat();
    let target = Name::from_wire(&wire).unwrap();

    (query.reply())
        .with_answers(&[DnsRecordBuilder::new(query.name(), CnameBuilder::new(target))])
        .with_authorities(&[address(target, 1)])
        .with_additionals(&[opt(0x8000, &options), address(target, 2)])
        .to_vec()
        .unwrap()
}

#[test]
fn a_response_looks_as_in_dig() {
    let mock = Mock::new(|query, send| send(rich(query, b"hi")));
    let expected = format!(
        "
; <<>>
; (1 server found)
;; global options: +cmd
;; Got answer:
;; ->>HEADER<<- opcode: QUERY, status: NOERROR, id:
;; flags: qr rd ra; QUERY: 1, ANSWER: 1, AUTHORITY: 1, ADDITIONAL: 2

;; OPT PSEUDOSECTION:
; EDNS: version: 0, flags: do; udp: 1400
; NSID: 68 69 (\"hi\")
; COOKIE: * (good)
; CLIENT-SUBNET: 2001::/16/0
; EDE: 18 (Prohibited): (hi)
; OPT=65001: 68 69 (\"hi\")
;; QUESTION SECTION:
;example.\t\t\tIN\tA

;; ANSWER SECTION:
example.\t\t0\tIN\tCNAME\thi.

;; AUTHORITY SECTION:
hi.\t\t\t60\tIN\tA\t192.0.2.1

;; ADDITIONAL SECTION:
hi.\t\t\t60\tIN\tA\t192.0.2.2

;; Query
;; SERVER: 127.0.0.1#{}(127.0.0.1) (UDP)
;; WHEN:
;; MSG SIZE  rcvd: 134

",
        mock.address.port()
    );
    assert_eq!(steady(&query(mock.address, "example").success()), expected);
}

#[test]
fn parts_can_be_chosen() {
    let (_folder, server) = serve(&[]);

    for (line, expected) in [
        ("alias.example +short", "www.example.\n192.0.2.2\n"),
        ("www.example +noall +ans", "www.example.\t\t300\tIN\tA\t192.0.2.2\n"),
        ("www.example +noall +ans +nottl +nocl", "www.example.\t\tA\t192.0.2.2\n"),
        ("child.example +noall +auth +nottlid", "child.example.\t\tIN\tNS\tns.child.example.\n"),
        ("child.example +noall +add +noclass", "ns.child.example.\t300\tA\t192.0.2.3\n"),
    ] {
        assert_eq!(query(server.address(), line).success(), expected);
    }
}

#[test]
fn json_has_the_documented_keys() {
    let mock = Mock::new(|query, send| send(rich(query, b"hi")));
    let output = query(mock.address, "example --json +cookie=0001020304050607").success();
    let mut object: Value = serde_json::from_str(&output).unwrap();

    for key in ["time", "elapsed_us"] {
        assert!(object.as_object_mut().unwrap().remove(key).unwrap().is_u64());
    }
    let host = |data| json!([{"name": "hi.", "ttl": 60, "class": "IN", "type": "A", "data": data}]);
    let expected = json!({
        "version": 1, "server": "127.0.0.1", "port": mock.address.port(), "transport": "udp",
        "size": 134, "id": mock.queries()[0].message().id(), "status": "NOERROR",
        "flags": ["qr", "rd", "ra"],
        "question": [{"name": "example.", "class": "IN", "type": "A"}],
        "answer": [{"name": "example.", "ttl": 0, "class": "IN", "type": "CNAME", "data": "hi."}],
        "authority": host("192.0.2.1"),
        "additional": host("192.0.2.2"),
        "edns": {"version": 0, "flags": ["do"], "udp_size": 1400, "options": [
            {"code": 3, "hex": "6869", "name": "nsid", "text": "hi"},
            {"code": 10, "hex": "00010203040506076120636f6f6b6965", "name": "cookie",
             "client": "0001020304050607", "server": "6120636f6f6b6965", "matches": true},
            {"code": 8, "hex": "000210002001", "name": "subnet", "address": "2001::",
             "source_prefix": 16, "scope_prefix": 0},
            {"code": 15, "hex": "00126869", "name": "extended_error", "info_code": 18,
             "meaning": "Prohibited", "text": "hi"},
            {"code": 65_001, "hex": "6869"},
        ]},
    });
    assert_eq!(object, expected);
}

fn is_harmless(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'\t' | b'\n' | b' '..=b'~'))
}

#[test]
fn nothing_from_the_network_reaches_the_terminal_unescaped() {
    let plain = Mock::new(|query, send| send(rich(query, b"hi")));
    let odd = Mock::new(|query, send| send(rich(query, b"\x1b[2J\r\n\"\\\x7f\xc2\x9b\xff")));

    for line in ["example", "example +short", "example --json"] {
        let output = query(odd.address, line).success();
        assert!(is_harmless(&output), "{output:?}");
        assert_eq!(output.lines().count(), query(plain.address, line).success().lines().count());
    }
}

#[test]
fn a_malformed_reply_is_shown_as_far_as_it_goes() {
    // The second record is cut short, or its name points at itself.
    let mock = Mock::new(|query, send| {
        let answers = [address(query.name(), 1), address(query.name(), 2)];
        let mut reply = query.reply().with_answers(&answers).to_vec().unwrap();
        let second = query.answer(1).len();

        match query.number % 2 {
            0 => reply.truncate(reply.len() - 1),
            _ => reply[second + 1] = second as u8,
        }
        send(reply);
    });

    let outcome = query(mock.address, "+short example example");
    assert_eq!((outcome.status, &*outcome.out), (Some(0), "192.0.2.1\n192.0.2.1\n"));
    assert_eq!(outcome.errors.matches("the reply is malformed").count(), 2);

    let output = query(mock.address, "example").success();
    assert!(output.contains("malformed") && output.contains("ANSWER: 2,"), "{output}");
}

#[test]
fn damage_to_any_byte_gives_clean_output() {
    const LEN: usize = 134;

    // The answer that follows serves when the damaged one is not for this query any more.
    let mock = Mock::new(|query, send| {
        let mut reply = rich(query, b"hi");
        match (query.number / LEN % 4, query.number % LEN) {
            (0, place) => reply.truncate(place),
            (kind, place) => reply[place] ^= [0x01, 0x1b, 0xc0][kind - 1],
        }
        send(reply);
        send(query.answer(1));
    });
    let names = "example ".repeat(4 * LEN);

    let dig = query(mock.address, &format!("+ignore {names}")).success();
    assert!(is_harmless(&dig));
    assert_eq!(dig.matches(";; Got answer:").count(), 4 * LEN);

    let json = query(mock.address, &format!("--json +ignore {names}")).out;
    let objects: Vec<Value> = json.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(objects.len(), 4 * LEN);
    assert!(objects.iter().filter(|object| object["malformed"].is_string()).count() > LEN);
}
