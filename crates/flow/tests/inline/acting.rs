//! The kernels at both ends accept what handlers edit and inject.

use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};

use super::*;

/// The server, and the addresses at which it and the client appear to each other.
const TRANSLATIONS: [[&str; 3]; 2] = [
    ["192.0.2.2:80", "198.51.100.1:8080", "203.0.113.1:50000"],
    ["[2001:db8::2]:80", "[2001:db8:1::1]:8080", "[2001:db8:2::1]:50000"],
];

fn route_translated(line: &Line) {
    for (host, route) in [
        (&line.client, "198.51.100.1 via 192.0.2.2"),
        (&line.client, "2001:db8:1::1 via 2001:db8::2"),
        (&line.server, "203.0.113.1 via 192.0.2.1"),
        (&line.server, "2001:db8:2::1 via 2001:db8::1"),
    ] {
        host.run(&format!("ip route add {route}")).unwrap();
    }
}

/// Changes both addresses and both ports.
fn translate(monitor: &mut Monitor<u64>, addresses: [&str; 3]) {
    let [server, public, alias] = addresses.map(|it| it.parse::<SocketAddr>().unwrap());

    monitor.on(event::PACKET, move |flow, packet| {
        if flow.key().server() == public {
            let (source, destination) = match packet.sender() {
                Side::Client => (alias, server),
                Side::Server => (public, flow.key().client()),
            };
            packet.set_source(source).unwrap();
            packet.set_destination(destination).unwrap();
        }
    });
    monitor.on(event::START, move |flow, _| {
        if flow.key().server() == public {
            flow.rekey(alias, server).unwrap();
        }
    });
}

fn reset_at_word(monitor: &mut Monitor<u64>) {
    let word = monitor.define(event::DATA, |_, data| data.bytes() == b"word");
    monitor.on(word, |flow, _| flow.reset().unwrap());
}

/// Sends the word from `sender`. It must not arrive, and both ends must be reset.
fn provoke_reset(ends: [TcpStream; 2], sender: Side) {
    assert_eq!(pass(&ends[0], &ends[1], b"hello"), b"hello");
    assert_eq!(pass(&ends[1], &ends[0], b"welcome"), b"welcome");
    (&ends[sender]).write_all(b"word").unwrap();

    for mut end in ends {
        assert_eq!(end.read(&mut [0]).unwrap_err().kind(), ErrorKind::ConnectionReset);
    }
}

#[test]
#[ignore = "needs root"]
fn tcp_is_translated() {
    with_and_without_offloads(|line| {
        route_translated(line);
        let (request, reply) = (numbers(300_001), numbers(1_000_000));

        for addresses @ [server, public, alias] in TRANSLATIONS {
            let traffic = || {
                let [client, server] = connect(line, public, server);
                assert_eq!(server.peer_addr().unwrap().to_string(), alias);
                assert!(transfer(&client, &server, &request) == request);
                assert!(transfer(&server, &client, &reply) == reply);
            };
            let outcome =
                forward(line, Settings::default(), |it| translate(it, addresses), traffic);

            let [flow] = outcome.to_port(8080)[..] else { panic!("{:?}", outcome.counters) };
            assert!(flow.streams == [&request[..], &reply]);
            assert_eq!(flow.end, event::End::Closed);
        }
    });
}

#[test]
#[ignore = "needs root"]
fn udp_is_translated_whole_and_in_fragments() {
    with_and_without_offloads(|line| {
        route_translated(line);

        for addresses @ [server, public, alias] in TRANSLATIONS {
            let ends = [
                (&line.client, server.replace("2:80", "1:0").replace("2]:80", "1]:0")),
                (&line.server, server.into()),
            ];
            let [client, server] =
                ends.map(|(host, it)| host.within(|| UdpSocket::bind(it)).unwrap());

            let traffic = || {
                for datagram in [0, 1, 1001, 9000].map(numbers) {
                    assert_eq!(send(&client, public, &server, &datagram), alias);
                    assert_eq!(send(&server, alias, &client, &datagram), public);
                }
            };
            let outcome =
                forward(line, Settings::default(), |it| translate(it, addresses), traffic);

            let [flow] = outcome.to_port(8080)[..] else { panic!("{:?}", outcome.counters) };
            assert_eq!(flow.streams.each_ref().map(Vec::len), [10_002; 2]);
        }
    });
}

/// Returns where the datagram seems to come from.
fn send(from: &UdpSocket, address: &str, to: &UdpSocket, datagram: &[u8]) -> String {
    let mut room = [0; 10_000];
    from.send_to(datagram, address).unwrap();
    to.set_read_timeout(Some(PATIENCE)).unwrap();

    let (len, source) = to.recv_from(&mut room).unwrap();
    assert!(room[..len] == *datagram);
    source.to_string()
}

#[test]
#[ignore = "needs root"]
fn an_edited_payload_arrives() {
    let shout = |monitor: &mut Monitor<u64>| {
        monitor.on(event::PACKET, |flow, packet| {
            if flow.key().server().port() == 80 {
                packet.overwrite(0, &packet.payload().to_ascii_uppercase()).unwrap();
            }
        });
    };

    with_and_without_offloads(|line| {
        for [address, ..] in TRANSLATIONS {
            let (sent, edited) = (b"quietly".repeat(50_001), b"QUIETLY".repeat(50_001));
            let outcome = forward(line, Settings::default(), shout, || {
                let [client, server] = connect(line, address, address);
                assert!(transfer(&client, &server, &sent) == edited);
            });

            let is_ours = |flow: &&&Transcript| flow.key.server().to_string() == address;
            assert!(outcome.to_port(80).iter().find(is_ours).unwrap().streams[0] == edited);
        }
    });
}

#[test]
#[ignore = "needs root"]
fn a_dropped_packet_never_arrives_and_is_sent_again() {
    // Only the copy that is dropped is spoilt, so it would show in the stream.
    let drop_some = |monitor: &mut Monitor<u64>| {
        let data =
            monitor.define(event::PACKET, |_, it| it.tcp().is_some() && it.payload_len() > 0);
        monitor.on(data, |flow, packet| {
            *flow.state += 1;
            if [2, 5, 6, 11].contains(flow.state) {
                packet.overwrite(0, &vec![0xff; packet.payload_len()]).unwrap();
                packet.discard();
            }
        });
    };

    with_and_without_offloads(|line| {
        let sent = numbers(2_000_000);
        let outcome = forward(line, Settings::default(), drop_some, || {
            let [client, server] = connect(line, "192.0.2.2:80", "192.0.2.2:80");
            assert!(transfer(&client, &server, &sent) == sent);
        });

        let flow = outcome.to_port(80)[0];
        assert_eq!((outcome.counters.discarded, flow.gaps), (4, 0));
        assert!(flow.streams[0] == sent);
    });
}

#[test]
#[ignore = "needs root"]
fn an_injected_segment_is_read_as_the_servers() {
    let answer = |monitor: &mut Monitor<u64>| {
        let question = monitor.define(event::DATA, |_, data| data.bytes() == b"who?");
        monitor.on(question, |flow, _| {
            let offset = flow.stream(Side::Server).delivered();
            flow.inject(Side::Server, offset, b"the middle").unwrap();
        });
    };

    with_and_without_offloads(|line| {
        for [address, ..] in TRANSLATIONS {
            forward(line, Settings::default(), answer, || {
                let ([mut client, server], mut reply) = (connect(line, address, address), [0; 10]);
                assert_eq!(pass(&server, &client, b"welcome"), b"welcome");

                client.write_all(b"who?").unwrap();
                client.read_exact(&mut reply).unwrap();
                assert_eq!(&reply, b"the middle");
            });
        }
    });
}

#[test]
#[ignore = "needs root"]
fn both_ends_obey_a_reset() {
    with_and_without_offloads(|line| {
        for ([address, ..], sender) in
            TRANSLATIONS.into_iter().flat_map(|it| Side::BOTH.map(|side| (it, side)))
        {
            let traffic = || provoke_reset(connect(line, address, address), sender);
            let outcome = forward(line, Settings::default(), reset_at_word, traffic);

            assert_eq!(outcome.to_port(80)[0].end, event::End::Reset);
        }
    });
}

#[test]
#[ignore = "needs root"]
fn both_ends_obey_a_reset_across_a_translation() {
    with_and_without_offloads(|line| {
        route_translated(line);

        for (addresses @ [server, public, _], sender) in TRANSLATIONS.into_iter().zip(Side::BOTH) {
            let act = |monitor: &mut Monitor<u64>| {
                translate(monitor, addresses);
                reset_at_word(monitor);
            };
            let traffic = || provoke_reset(connect(line, public, server), sender);
            forward(line, Settings::default(), act, traffic);
        }
    });
}

#[test]
#[ignore = "needs root"]
fn both_ends_obey_a_reset_in_the_middle_of_a_lossy_transfer() {
    // Two segments go astray beyond the engine, so the first RST is not where the server waits.
    let reset_after_loss = |monitor: &mut Monitor<u64>| {
        let data =
            monitor.define(event::PACKET, |_, it| it.tcp().is_some() && it.payload_len() > 0);
        monitor.on(data, |flow, packet| {
            *flow.state += 1;
            match *flow.state {
                12 | 13 => packet.set_destination("192.0.2.99:80".parse().unwrap()).unwrap(),
                14 => flow.reset().unwrap(),
                _ => {}
            }
        });
    };

    with_and_without_offloads(|line| {
        forward(line, Settings::default(), reset_after_loss, || {
            let [mut client, mut server] = connect(line, "192.0.2.2:80", "192.0.2.2:80");

            thread::scope(|scope| {
                let reading = scope.spawn(|| server.read_to_end(&mut Vec::new()));
                let writing =
                    client.write_all(&numbers(4_000_000)).and_then(|()| client.read(&mut [0]));

                assert_eq!(writing.unwrap_err().kind(), ErrorKind::ConnectionReset);
                assert_eq!(reading.join().unwrap().unwrap_err().kind(), ErrorKind::ConnectionReset);
            });
        });
    });
}
