//! TSIG.

use std::time::{Duration, SystemTime};

use wireloom_dns_core::protocols::dns::Dns;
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
