//! The cache changes nothing but the cost.

use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{Authority, Settings};

use crate::client::*;

const RECORDS: &str = "\
$GENERATE 1-400 h$ A 192.0.2.1
$GENERATE 1-60 big A 192.0.2.$
h1 RRSIG A 13 2 300 20300101000000 20200101000000 1 test. AAAA
* MX 1 big
";

fn server(cache_bytes: usize) -> Server {
    Server::with([zone("test", RECORDS)], |settings| settings.cache_bytes = cache_bytes)
}

#[test]
fn every_response_is_what_a_server_without_a_cache_sends() {
    // It is so small that its ring comes round many times.
    let (mut cached, mut plain) = (server(16 << 10), server(0));
    let mut state = 1_u32;
    let mut below = |bound: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) % bound
    };

    for _ in 0..30_000 {
        let (bound, r#type) = (below(500) + 1, ["A", "A", "MX", "HTTPS"][below(4) as usize]);
        let host = ["h1", "H1", "bIg", "big", &format!("h{}", below(bound))].map(str::to_owned);
        let question = format!("{}.teST {type}", host[below(8).min(4) as usize]);

        let request = match below(4) {
            0 => query(&question),
            1 => query_with(&question, |it| it.with_recursion_desired(true).to_vec().unwrap()),
            _ => edns_query(&question, 512 + below(800) as u16, below(2) * DNSSEC_OK, &[7; 8]),
        };
        assert_eq!(cached.reply(&request), plain.reply(&request), "{question}");
    }

    assert!(cached.count("cache_hits") > 5000);
    assert_eq!(plain.count("cache_hits"), 0);
}

#[test]
fn a_flood_of_random_names_leaves_it_warm() {
    let mut server = server(64 << 10);
    let ask_popular = |server: &mut Server| {
        let before = server.count("cache_hits");
        (1..=50).for_each(|number| drop(server.ask(&format!("h{number}.test A"))));
        server.count("cache_hits") - before
    };

    assert_eq!(ask_popular(&mut server) + ask_popular(&mut server), 0);
    for number in 0..20_000 {
        server.reply(&query(&format!("random{number}.test MX")));
    }
    assert!(ask_popular(&mut server) >= 48);
}

#[test]
fn a_reload_drops_it() {
    let mut server = Server::of("www TXT old");
    (0..3).for_each(|_| drop(server.ask("www.test TXT")));
    assert_eq!(server.count("cache_hits"), 1);

    let catalog = [zone("test", "www TXT new")].into_iter().collect();
    server.responder.switch_to(Authority::new(catalog, Settings::default()));
    assert_eq!(server.ask("www.test TXT"), "NoError aa | www.test TXT \"new\"");
}
