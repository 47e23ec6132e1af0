//! TSIG.

use std::time::{Duration, SystemTime};

use wireloom_dns_core::protocols::dns::Dns;
use wireloom_dns_core::protocols::dns_record::Data;
use wireloom_dns_core::tsig::{Algorithm, Error, Exchange, Key};

use crate::client::*;

pub(crate) fn key(key_name: &str, secret: &[u8]) -> Key {
    Key::new(name(key_name), Algorithm::HmacSha256, secret)
}

pub(crate) fn signed(mut request: Vec<u8>, key: Key, now: SystemTime) -> (Vec<u8>, Exchange) {
    let (len, mut exchange) = (request.len(), Exchange::new(key));
    request.resize(len + 512, 0);

    let len = exchange.sign(&mut request, len, now).unwrap();
    request.truncate(len);
    (request, exchange)
}

fn server() -> Server {
    let zone = zone("test", "$GENERATE 1-28 www A 192.0.2.$");
    Server::with([zone], |settings| settings.keys.push(key("Ours", b"secret")))
}

#[test]
fn a_signed_request_gets_a_signed_response_within_its_size() {
    let mut server = server();
    let (request, mut exchange) = signed(query("www.test A"), key("ours", b"secret"), server.now);
    let response = server.reply(&request);

    assert!(!server.ask("www.test A").contains(" tc"));
    assert_eq!(summary(&response), "NoError aa tc");
    assert_eq!(exchange.clone().finish(), Err(Error::Unsigned));
    assert_eq!(exchange.verify(&response, server.now), Ok(()));
    assert_eq!(exchange.finish(), Ok(()));
}

#[test]
fn each_failure_has_its_code() {
    let mut server = server();
    let late = server.now + Duration::from_secs(301);

    for (key, time, code) in [
        (key("ours", b"guess"), server.now, 16),
        (key("theirs", b"secret"), server.now, 17),
        (Key::new(name("ours"), Algorithm::HmacSha1, b"secret"), server.now, 17),
        (key("ours", b"secret"), late, 18),
    ] {
        let (request, mut exchange) = signed(query("test SOA"), key, time);
        let response = server.reply(&request);

        assert_eq!(summary(&response), "NotAuth");
        assert_eq!(exchange.verify(&response, time), Err(Error::Refused(code)));
    }
}

#[test]
fn no_changed_bit_goes_unnoticed() {
    let mut server = server();
    let (request, exchange) = signed(query("test SOA"), key("ours", b"secret"), server.now);
    let response = server.reply(&request);

    // The id may be rewritten on the way, and the bit that is spared is that of letter case.
    let changes = |message: Vec<u8>| {
        (16..message.len() * 8).filter(|bit| bit % 8 != 5).map(move |bit| {
            let mut changed = message.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            changed
        })
    };

    for changed in changes(response) {
        assert_ne!(exchange.clone().verify(&changed, server.now), Ok(()));
    }
    for changed in changes(request) {
        // With another type, the record is no signature, and the request is an unsigned one.
        for reply in server.send(&changed, udp("192.0.2.1")) {
            let reply = Dns::parse(&reply).unwrap();
            assert!(reply.answer_count() == 0 || reply.additional_count() == 0);
        }
    }
}

#[test]
fn a_truncated_response_has_no_records_and_no_error() {
    let label = "x".repeat(60);
    let chain: String = (0..6).map(|n| format!("{n}{label} CNAME {}{label}\n", n + 1)).collect();
    let zone = zone("test", &format!("alias CNAME 0{label}\n{chain}"));
    let mut server = Server::with([zone], |settings| settings.keys.push(key("ours", b"secret")));

    let (request, mut exchange) = signed(query("alias.test A"), key("ours", b"secret"), server.now);
    let response = server.reply(&request);

    assert!(server.ask("alias.test A").starts_with("NxDomain"));
    assert_eq!(summary(&response), "NoError aa tc");
    assert_eq!(exchange.verify(&response, server.now), Ok(()));
}

#[test]
fn a_late_response_is_not_forgotten() {
    let mut server = server();
    let (request, mut exchange) = signed(query("test SOA"), key("ours", b"secret"), server.now);
    let late = server.now + Duration::from_secs(301);

    assert_eq!(exchange.verify(&server.reply(&request), late), Err(Error::WrongTime));
    assert_eq!(exchange.finish(), Err(Error::WrongTime));
}

#[test]
fn badtime_has_the_time_and_the_fudge_of_the_client() {
    // `test SOA`, signed with `ours` at second 1,000 with a fudge of 7.
    let request = b"\
        \x12\x34\x00\x00\x00\x01\x00\x00\x00\x00\x00\x01\x04\x74\x65\x73\x74\x00\x00\x06\x00\x01\
        \x04\x6f\x75\x72\x73\x00\x00\xfa\x00\xff\x00\x00\x00\x00\x00\x3d\x0b\x68\x6d\x61\x63\x2d\
        \x73\x68\x61\x32\x35\x36\x00\x00\x00\x00\x00\x03\xe8\x00\x07\x00\x20\xf1\x98\xac\xae\xf7\
        \xf1\xcc\x9a\x04\x11\x52\xe7\x2c\x88\x83\x7d\xde\x32\x07\x8a\x00\x67\x5a\x9c\xea\x4b\x16\
        \x33\xe5\xb5\x1e\x85\x12\x34\x00\x00\x00\x00";
    let response = server().reply(request);
    let record = Dns::parse(&response).unwrap().additionals().next().unwrap();
    let Ok(Data::Tsig(tsig)) = record.data() else { panic!("there is no TSIG") };

    assert_eq!((tsig.error(), tsig.time_signed(), tsig.fudge()), (18, 1000, 7));
}

#[test]
fn an_error_is_no_longer_than_its_request_or_than_the_client_takes() {
    let long = ["x".repeat(60).as_str(); 4].join(".");
    let mut server = Server::with([zone("test", "")], |it| it.keys.push(key(&long, b"secret")));

    // The names of the key and of the algorithm point to the question.
    let tsig = b"\xc0\x0c\0\xfa\0\xff\0\0\0\0\0\x12\xc0\x0c\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    for mut request in [query(&format!("{long} A")), edns_query(&format!("{long} A"), 1232, 0, &[])]
    {
        request[11] += 1;
        request.extend(tsig);

        let response = server.reply(&request);
        assert_eq!(summary(&response), "NotAuth tc");
        assert!(response.len() <= request.len());
        assert!(server.send(&request, tcp("::1"))[0].len() > 700);
    }

    let (request, _) =
        signed(query(&format!("{long} A")), key(&long, b"secret"), SystemTime::UNIX_EPOCH);
    assert!(server.reply(&request).len() <= 512);
}
