//! What a question is answered with.

use crate::client::*;

#[test]
fn what_is_missing_comes_with_the_soa_and_its_negative_ttl() {
    let mut server = Server::of("a.b A 192.0.2.1");

    assert_eq!(server.ask("a.b.test A"), "NoError aa | a.b.test A 192.0.2.1");
    assert_eq!(server.ask("a.b.test MX"), "NoError aa | | SOA test 60");
    assert_eq!(server.ask("b.test A"), "NoError aa | | SOA test 60");
    assert_eq!(server.ask("c.b.test A"), "NxDomain aa | | SOA test 60");
    assert_eq!(server.ask("other A"), "Refused");
}

#[test]
fn a_wildcard_stands_only_for_names_whose_closest_encloser_is_its_parent() {
    let mut server = Server::of("* TXT any\nsub.* TXT sub\n_ssh._tcp.host TXT host\nx.*.e TXT x");

    assert_eq!(server.ask("a.b.test TXT"), "NoError aa | a.b.test TXT \"any\"");
    assert_eq!(server.ask("a.b.test A"), "NoError aa | | SOA test 60");
    assert_eq!(server.ask("host.test TXT"), "NoError aa | | SOA test 60");
    assert_eq!(server.ask("_ftp._tcp.host.test TXT"), "NxDomain aa | | SOA test 60");
    assert_eq!(server.ask("ghost.*.test TXT"), "NxDomain aa | | SOA test 60");
    assert_eq!(server.ask("a.e.test TXT"), "NoError aa | | SOA test 60");
}

#[test]
fn a_chain_ends_with_the_verdict_on_its_last_name() {
    let mut server = Server::of("a CNAME b\nb CNAME c\nout CNAME else.where.\nup CNAME @");
    let chain = "a.test CNAME b.test., b.test CNAME c.test.";

    assert_eq!(server.ask("a.test A"), format!("NxDomain aa | {chain} | SOA test 60"));
    assert_eq!(server.ask("a.test CNAME"), "NoError aa | a.test CNAME b.test.");
    assert_eq!(server.ask("up.test A"), "NoError aa | up.test CNAME test. | SOA test 60");
    assert_eq!(server.ask("out.test A"), "NoError aa | out.test CNAME else.where.");
}

#[test]
fn a_loop_is_listed_once() {
    let mut server = Server::of("a CNAME b\nb CNAME a\n*.w CNAME x.w");

    assert_eq!(server.ask("a.test A"), "NoError aa | a.test CNAME b.test., b.test CNAME a.test.");
    assert_eq!(server.ask("x.w.test A"), "NoError aa | x.w.test CNAME x.w.test.");
}

#[test]
fn a_dname_redirects_what_lies_under_it() {
    let long = vec!["x".repeat(60); 4].join(".");
    let mut server = Server::of(&format!("d DNAME e\nwww.e A 192.0.2.1\nlong DNAME {long}."));
    let alias = "d.test DNAME e.test., www.d.test CNAME www.e.test.";

    assert_eq!(server.ask("www.d.test A"), format!("NoError aa | {alias}, www.e.test A 192.0.2.1"));
    assert_eq!(server.ask("www.d.test CNAME"), format!("NoError aa | {alias}"));
    assert_eq!(server.ask("d.test A"), "NoError aa | | SOA test 60");
    assert!(server.ask("123456789.long.test A").starts_with("NoError aa"));
    assert_eq!(
        server.ask("1234567890.long.test A"),
        format!("YxDomain aa | long.test DNAME {long}.")
    );
}

#[test]
fn a_delegation_hides_all_but_glue_and_its_ds() {
    let parent = "sub NS ns.sub\nsub DS 1 8 99 00\nns.sub A 192.0.2.53\nsub TXT x\nlow.sub NS ns.";
    let referral = "NoError | | sub.test NS ns.sub.test. | ns.sub.test A 192.0.2.53";
    let mut server = Server::of(parent);

    for question in ["sub.test NS", "sub.test TXT", "ns.sub.test A", "low.sub.test DS"] {
        assert_eq!(server.ask(question), referral, "{question}");
    }

    let mut both = Server::with([zone("test", parent), zone("sub.test", "")], |_| {});
    assert_eq!(both.ask("sub.test DS"), "NoError aa | sub.test DS 1 8 99 00");
    assert_eq!(both.ask("sub.test NS"), "NoError aa | sub.test NS ns.invalid.");
    assert_eq!(both.ask("test DS"), "NoError aa | | SOA test 60");
}

#[test]
fn hosts_come_with_their_addresses_once() {
    let mut server = Server::of("@ MX 1 mail\n@ MX 2 mail\nmail A 192.0.2.25\nmail AAAA ::25");

    assert_eq!(
        server.ask("test MX"),
        "NoError aa | test MX 1 mail.test., test MX 2 mail.test. | | \
         mail.test A 192.0.2.25, mail.test AAAA ::25"
    );
    assert_eq!(server.ask("mail.test ANY"), "NoError aa | mail.test A 192.0.2.25");
}

#[test]
fn proofs_go_only_to_those_who_ask() {
    let mut server =
        Server::of("@ NSEC b NS SOA\nb TXT b\nb NSEC *.w TXT\n*.w TXT w\n*.w NSEC @ TXT");
    let mut ask = |question, ttl| summary(&server.reply(&edns_query(question, 1232, ttl, &[])));

    assert_eq!(ask("c.test A", 0), "NxDomain aa | | SOA test 60");
    assert_eq!(
        ask("c.test A", DNSSEC_OK),
        "NxDomain aa | | SOA test 60, b.test NSEC *.w.test. TXT, test NSEC b.test. NS SOA"
    );
    assert_eq!(
        ask("x.w.test TXT", DNSSEC_OK),
        "NoError aa | x.w.test TXT \"w\" | *.w.test NSEC test. TXT"
    );
}
