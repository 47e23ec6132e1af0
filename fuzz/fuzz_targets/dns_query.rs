//! Any request to any zone gets silence or a valid response that fits, with the cache or without.
//!
//! An input is a zone file, the byte 0xff, and a request.

#![no_main]

use std::sync::Arc;
use std::time::SystemTime;

use libfuzzer_sys::fuzz_target;
use wireloom_dns_core::protocols::dns::Dns;
use wireloom_dns_core::tsig::{Algorithm, Key};
use wireloom_dns_core::*;

fuzz_target!(init: wireloom_fuzz::seed_dns_query(), |input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0xff);
    let text = parts.next().and_then(|text| str::from_utf8(text).ok());

    // A short `$GENERATE` can ask for seconds of work.
    if let (Some(text), Some(request)) = (text.filter(|text| !text.contains('$')), parts.next())
        && let Ok(zone) = Zone::parse(name("test"), text)
    {
        check(&Arc::new(zone), request);
    }
});

fn name(text: &str) -> Name<'_> {
    Name::from_text(text).unwrap()
}

fn responder(zone: &Arc<Zone>, cache_bytes: usize) -> Responder {
    let mut settings = Settings::default();

    settings.cache_bytes = cache_bytes;
    settings.keys.push(Key::new(name("key"), Algorithm::HmacSha256, b"secret"));
    settings.transfers.push(TransferRule::from_network("::/0".parse().unwrap()));
    Responder::new(Authority::new(Catalog::from_iter([Arc::clone(zone)]), settings))
}

fn check(zone: &Arc<Zone>, request: &[u8]) {
    let (mut cached, mut plain) = (responder(zone, 16 << 10), responder(zone, 0));
    let address = "2001:db8::1".parse().unwrap();

    for (client, limit) in [(Client::tcp(address), 65_535), (Client::udp(address), 1232)] {
        let responses = exchange(&mut plain, request, client);
        for _ in 0..3 {
            assert_eq!(exchange(&mut cached, request, client), responses);
        }

        for response in responses {
            let message = Dns::parse(&response).unwrap();

            message.validate().unwrap();
            assert!(message.as_bytes().len() == response.len() && response.len() <= limit);
            assert!(message.response() && response[..2] == request[..2]);
            assert!(exchange(&mut plain, &response, client).is_empty());
        }
    }
}

fn exchange(responder: &mut Responder, request: &[u8], client: Client) -> Vec<Vec<u8>> {
    let (mut buffer, now) = (vec![0; 65_535], SystemTime::UNIX_EPOCH);

    match responder.respond(request, client, now, &mut buffer) {
        Outcome::Reply(len) => vec![buffer[..len].to_vec()],
        Outcome::Transfer(mut transfer) => {
            let next = || transfer.next_message(now, &mut buffer).map(|len| buffer[..len].to_vec());
            std::iter::from_fn(next).collect()
        }
        _ => Vec::new(),
    }
}
