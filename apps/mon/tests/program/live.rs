//! `-i`, between two hosts of our own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use xtask::namespace::Host;

use crate::run::{Outcome, PROGRAM, contents, packets, records, signal};

/// A client, and a server at 192.0.2.2.
fn hosts() -> [Host; 2] {
    let hosts = [Host::new().unwrap(), Host::new().unwrap()];

    hosts[0].connect(&hosts[1], "wire").unwrap();
    hosts[0].bring_up("wire", "02:00:00:00:00:01", &["192.0.2.1/24"]).unwrap();
    hosts[1].bring_up("wire", "02:00:00:00:00:02", &["192.0.2.2/24"]).unwrap();
    hosts
}

/// Starts the program, and waits until it listens.
fn listen(host: &Host, line: &str) -> Child {
    let mut command = host.command("");
    command.arg(PROGRAM).args(line.split_whitespace()).args(["-i", "wire"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    let mut note = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert_eq!(note, "note: listening on wire\n");
    child
}

/// Sends `bytes` from the client to the server, and leaves the connection open.
fn send([client, server]: &[Host; 2], bytes: &[u8]) -> [TcpStream; 2] {
    let listener = server.within(|| TcpListener::bind("192.0.2.2:80")).unwrap();
    let mut near = client.within(|| TcpStream::connect("192.0.2.2:80")).unwrap();
    let (mut far, _) = listener.accept().unwrap();

    for chunk in bytes.chunks(8000) {
        near.write_all(chunk).unwrap();
        far.read_exact(&mut vec![0; chunk.len()]).unwrap();
    }
    [near, far]
}

fn stop(child: Child) -> String {
    signal(&child, "TERM");
    let output = child.wait_with_output().unwrap();

    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_connection_is_listed_followed_and_shown() {
    let (hosts, folder) = (hosts(), tempfile::tempdir().unwrap());
    let follow = format!("follow --threads 2 --out {}", folder.path().display());
    let [mut flows, follow, mut top] =
        ["flows --json --interim 200ms --threads 2", &follow, "top --interval 100ms"]
            .map(|line| listen(&hosts[1], line));

    let bytes = Vec::from_iter((0..100_000_u32).flat_map(u32::to_be_bytes));
    let _open = send(&hosts, &bytes);

    let snapshots = BufReader::new(top.stdout.take().unwrap()).lines().take(1000);
    assert!(snapshots.map(Result::unwrap).any(|line| line.starts_with("ESTABLISHED")));
    assert!(top.wait().unwrap().success());

    let mut lines = BufReader::new(flows.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(records(&lines.next().unwrap())[0]["event_type"], "flow_interim");
    stop(flows);

    let last = &records(&lines.last().unwrap())[0];
    assert_eq!(
        [&last["event_type"], &last["in_iface"], &last["dest_ip"]],
        ["flow", "wire", "192.0.2.2"]
    );
    assert!(last["flow"]["bytes_toserver"].as_u64().unwrap() > 400_000);

    stop(follow);
    assert!(Vec::from_iter(contents(folder.path()).into_values()) == [bytes]);
}

#[test]
#[ignore = "needs root"]
fn xdp_sees_what_arrives() {
    let [client, server] = hosts();
    let flows = listen(&server, "flows --json --xdp");

    client.run("ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev wire").unwrap();
    client.run("ping -c 3 -i 0.01 -W 0.2 192.0.2.2").unwrap_err();
    assert_eq!(Vec::from_iter(records(&stop(flows)).iter().map(packets)), [3]);
}

#[test]
#[ignore = "needs root"]
fn the_drops_of_the_kernel_are_reported() {
    let hosts = hosts();
    let flows = listen(&hosts[1], "flows --ring-size 1M");

    signal(&flows, "STOP");
    send(&hosts, &vec![0; 4 << 20]);
    signal(&flows, "CONT");
    signal(&flows, "INT");

    let complaint = String::from_utf8(flows.wait_with_output().unwrap().stderr).unwrap();
    assert!(complaint.starts_with("warning: the kernel dropped "), "{complaint}");
}

#[test]
#[ignore = "needs root"]
fn a_missing_privilege_is_explained() {
    let host = Host::new().unwrap();
    let mut command = host.command("--bounding-set=-net_raw");

    Outcome::of(command.args([PROGRAM, "flows", "-i", "lo"])).says(1, "CAP_NET_RAW");
}
