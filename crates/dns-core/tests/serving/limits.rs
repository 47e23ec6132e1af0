//! Response rate limiting.

use std::time::Duration;

use wireloom_dns_core::protocols::dns::Dns;
use wireloom_dns_core::{Client, RateLimit};

use crate::client::*;

fn server() -> Server {
    Server::with([zone("test", "www A 192.0.2.1\n*.w A 192.0.2.2\nsub NS ns.")], |settings| {
        let limit = settings.rate_limit.insert(RateLimit::new(5));
        limit.exempt.push("203.0.113.0/24".parse().unwrap());
    })
}

/// How many of 25 requests are answered in full, and how many are truncated.
fn flood(server: &mut Server, request: impl Fn(u32) -> (Vec<u8>, Client)) -> (usize, usize) {
    let sent = (0..25).map(request).flat_map(|(request, client)| server.send(&request, client));
    let (slipped, full): (Vec<_>, Vec<_>) =
        sent.partition(|it| Dns::parse(it).unwrap().truncated());

    (full.len(), slipped.len())
}

#[test]
fn a_network_gets_its_share_each_second() {
    let mut server = server();
    let from = |network| move |host| (query("www.test A"), udp(&format!("{network}{host}")));

    assert_eq!(flood(&mut server, from("198.51.100.")), (5, 10));
    assert_eq!(flood(&mut server, from("::ffff:198.51.100.")), (0, 13));
    assert_eq!(flood(&mut server, from("2001:db8::")), (5, 10));
    assert_eq!(flood(&mut server, from("203.0.113.")), (25, 0));

    server.now += Duration::from_secs(1);
    assert_eq!(flood(&mut server, from("198.51.100.")), (5, 10));
}

#[test]
fn random_names_do_not_get_round_it() {
    let mut server = server();

    for parent in ["test", "w.test", "sub.test", "other"] {
        let request = |number| (query(&format!("n{number}.{parent} A")), udp("198.51.100.1"));
        assert_eq!(flood(&mut server, request), (5, 10), "{parent}");
    }

    let request = |number| (query(&format!("www.test TYPE{}", 1000 + number)), udp("198.51.100.1"));
    assert_eq!(flood(&mut server, request), (5, 10));
}

#[test]
fn a_client_that_proves_its_address_is_spared() {
    let mut server = server();
    let response = server.reply(&edns_query("test SOA", 512, 0, &[9; 8]));
    let with_cookie = edns_query("www.test A", 512, 0, &response[response.len() - 24..]);

    assert_eq!(flood(&mut server, |_| (with_cookie.clone(), udp("192.0.2.1"))), (25, 0));
    assert_eq!(flood(&mut server, |_| (with_cookie.clone(), udp("192.0.2.2"))), (5, 10));
    assert_eq!(flood(&mut server, |_| (query("www.test A"), tcp("192.0.2.2"))), (25, 0));
}
