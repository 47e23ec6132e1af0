//! ping, curl and iperf3 work, and the monitor sees what they send.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use wireloom_flow::Protocol;
use xtask::process::{Background, output};

use super::*;

/// What iperf3 sends on a connection before its data.
const COOKIE_LEN: usize = 37;

fn watch(line: &Line, traffic: impl FnOnce()) -> Outcome {
    forward(line, Settings::default(), |_| {}, traffic)
}

#[test]
#[ignore = "needs root and ping"]
fn pings_pass_whole_and_in_fragments() {
    with_and_without_offloads(|line| {
        for (target, protocol, request) in
            [("192.0.2.2", Protocol::Icmp, 8), ("2001:db8::2", Protocol::Icmpv6, 128)]
        {
            for (size, fragments) in [(56, 1), (5000, 4), (20_000, 14)] {
                let outcome = watch(line, || {
                    let ping = format!("ping -n -c 3 -i 0.05 -W 10 -s {size} {target}");
                    let report = line.client.run(&ping).unwrap();
                    assert!(report.contains("3 received, 0% packet loss"), "{report}");
                });

                let is_ping = |flow: &&Transcript| {
                    flow.key.protocol() == protocol && flow.key.icmp() == Some((request, 0))
                };
                let packets = outcome.flows.iter().filter(is_ping).map(|flow| flow.packets);
                assert_eq!(Vec::from_iter(packets), [[3 * fragments; 2]], "{size} to {target}");
                assert_eq!(outcome.counters.lost_datagrams, 0);
            }
        }
    });
}

/// Answers one request with `reply`, and returns the request.
fn serve(listener: TcpListener, reply: &[u8]) -> Vec<u8> {
    let (mut stream, mut request) = (BufReader::new(listener.accept().unwrap().0), Vec::new());

    while !request.ends_with(b"\r\n\r\n") {
        assert_ne!(stream.read_until(b'\n', &mut request).unwrap(), 0);
    }
    stream.get_mut().write_all(reply).unwrap();
    request
}

#[test]
#[ignore = "needs root and curl"]
fn curl_fetches_what_the_monitor_sees() {
    let body = numbers(8_000_000);
    let head = format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len());
    let reply = [head.as_bytes(), &body].concat();

    with_and_without_offloads(|line| {
        for address in ["192.0.2.2:80", "[2001:db8::2]:80"] {
            let listener = line.server.within(|| TcpListener::bind(address)).unwrap();
            let (file, sent) = (tempfile::NamedTempFile::new().unwrap(), reply.clone());
            let server = thread::spawn(move || serve(listener, &sent));

            let mut curl = line.client.command(&format!("curl -q -gsS -m 60 http://{address}/ -o"));
            let outcome = watch(line, || _ = output(curl.arg(file.path())).unwrap());
            assert!(fs::read(&file).unwrap() == body);

            let [flow] = outcome.to_port(80)[..] else { panic!("{:?}", outcome.counters) };
            assert_eq!((&flow.streams[0], flow.gaps), (&server.join().unwrap(), 0));
            assert!(flow.streams[1] == reply);
        }
    });
}

#[test]
#[ignore = "needs root and iperf3"]
fn the_monitor_sees_what_iperf3_receives() {
    with_and_without_offloads(|line| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut server = line.server.command("iperf3 --server --one-off --bind 192.0.2.2 --file");
        let mut server = Background::start(server.arg(file.path()).stdout(Stdio::null())).unwrap();
        line.server.wait_for_port(5201).unwrap();

        let outcome = watch(line, || {
            line.client.run("timeout 60 iperf3 --client 192.0.2.2 --bytes 20M").unwrap();
            server.wait_for_end().unwrap();
        });
        let [_control, flow] = outcome.to_port(5201)[..] else { panic!("{:?}", outcome.counters) };
        let (seen, received) = (&flow.streams[0], fs::read(&file).unwrap());

        // The server stops reading when the client has written all, which may be before it arrives.
        assert!(received.len() > 1 << 20 && seen[COOKIE_LEN..].starts_with(&received));
        assert!(seen.len() as u64 >= flow.acknowledged[0] && flow.gaps == 0, "{} gaps", flow.gaps);
    });
}
