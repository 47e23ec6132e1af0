//! Headers, EDNS and sizes.

use wireloom_dns_core::protocols::dns::{Dns, DnsBuilder, Opcode};
use wireloom_dns_core::protocols::dns_record::{ABuilder, DnsRecordBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{Client, Outcome};

use crate::client::*;

#[test]
fn the_question_comes_back_as_it_was_asked() {
    let mut server = Server::of("WWW HTTPS 1 .");

    for _ in 0..3 {
        let request =
            query_with("wWw.TeSt HTTPS", |it| it.with_recursion_desired(true).to_vec().unwrap());
        let response = server.reply(&request);
        let message = Dns::parse(&response).unwrap();

        assert_eq!(response[12..request.len()], request[12..]);
        assert_eq!(summary(&response), "NoError aa | wWw.TeSt HTTPS 1 .");
        assert!(message.id() == 0x1234 && message.recursion_desired());
        assert!(!message.recursion_available());
    }
}

#[test]
fn a_response_is_never_answered() {
    let mut server = Server::of("");
    let answer = server.reply(&query("test SOA"));
    let complaint = server.reply(&query("test SOA")[..14]);

    assert_eq!(summary(&complaint), "FormErr");
    for message in [&answer[..], &complaint, &answer[..14], &query("test SOA")[..11]] {
        assert!(server.send(message, udp("192.0.2.1")).is_empty());
    }
}

#[test]
fn odd_requests_get_their_errors() {
    let mut server = Server::of("");
    let status = query_with("test A", |it| it.with_opcode(Opcode::STATUS).to_vec().unwrap());

    assert_eq!(summary(&server.reply(&status)), "NotImp");
    assert_eq!(summary(&server.reply(&DnsBuilder::new(1).to_vec().unwrap())), "FormErr");
    assert_eq!(summary(&server.reply(&edns_query("test A", 512, 0, &[])[..30])), "FormErr");
    assert_eq!(summary(&server.reply(&edns_query("test A", 512, 0, &[1; 9]))), "FormErr");
}

#[test]
fn a_later_version_of_edns_gets_badvers_in_ours() {
    let response = Server::of("").reply(&edns_query("test SOA", 512, 1 << 16, &[]));

    assert_eq!(summary(&response), "NoError");
    assert_eq!(Dns::parse(&response).unwrap().additionals().next().unwrap().ttl(), 1 << 24);
}

#[test]
fn what_does_not_fit_is_truncated_unless_it_is_optional() {
    let mut server = Server::of(
        "$GENERATE 1-40 big A 192.0.2.$\n$GENERATE 1-90 huge A 192.0.2.$\n@ MX 1 big\n\
         sub NS ns.sub\n$GENERATE 1-40 ns.sub A 192.0.2.$",
    );
    let answers = |response: &[u8]| Dns::parse(response).unwrap().answer_count();

    assert_eq!(server.ask("big.test A"), "NoError aa tc");
    assert_eq!(server.ask("test MX"), "NoError aa | test MX 1 big.test.");
    assert!(server.ask("sub.test A").starts_with("NoError tc"));
    assert_eq!(answers(&server.reply(&edns_query("big.test A", 1232, 0, &[]))), 40);
    assert_eq!(summary(&server.reply(&edns_query("huge.test A", 4096, 0, &[]))), "NoError aa tc");
    assert_eq!(answers(&server.send(&query("huge.test A"), tcp("::1"))[0]), 90);
}

#[test]
fn no_buffer_is_too_small() {
    let mut server = Server::of("www A 192.0.2.1");
    let request = edns_query("www.test A", 512, 0, &[1; 8]);
    let whole = server.reply(&request);

    for size in 0..=whole.len() {
        let (mut buffer, client) = (vec![0; size], Client::udp([192, 0, 2, 1].into()));

        match server.responder.respond(&request, client, server.now, &mut buffer) {
            Outcome::Reply(_) if size == whole.len() => assert_eq!(buffer, whole),
            Outcome::Reply(len) => assert_eq!(summary(&buffer[..len]), "NoError aa tc"),
            _ => assert!(size < request.len() + 16),
        }
    }
}

#[test]
fn a_request_with_many_records_is_not_read() {
    let mut server = Server::of("www A 192.0.2.1");
    let mut ask = |opcode, count| {
        let records =
            vec![DnsRecordBuilder::new(name("test"), ABuilder::new([0; 4].into())); count];
        let request = query_with("www.test A", |it| {
            it.with_opcode(opcode).with_additionals(&records).to_vec().unwrap()
        });
        let response = server.send(&request, tcp("::1")).remove(0);

        assert_eq!(Dns::parse(&response).unwrap().question_count(), 1);
        summary(&response)
    };

    assert_eq!(ask(Opcode::QUERY, 8), "NoError aa | www.test A 192.0.2.1");
    assert_eq!([9, 3000].map(|count| ask(Opcode::QUERY, count)), ["FormErr"; 2]);
    assert_eq!(ask(Opcode::UPDATE, 3000), "NotImp");
}

#[test]
fn glue_for_ipv4_comes_first() {
    let mut server =
        Server::of("s NS a.s\ns NS b.s\na.s A 192.0.2.1\na.s AAAA ::1\nb.s A 192.0.2.2");
    let answer = server.ask("s.test A");

    assert!(
        answer.ends_with("| a.s.test A 192.0.2.1, b.s.test A 192.0.2.2, a.s.test AAAA ::1"),
        "{answer}"
    );
}
