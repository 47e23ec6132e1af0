//! Floods between the tests' own hosts stay under the caps, and a real connection stays monitored.

use std::net::Ipv4Addr;

use wireloom_flow::Frame;
use wireloom_protocols::ethernet::EthernetBuilder;
use wireloom_protocols::ipv4::Ipv4Builder;
use wireloom_protocols::tcp::TcpBuilder;
use wireloom_protocols::variants::LinkType;
use wireloom_wire::{Emit, MacAddress};

use super::*;

const MAX_FLOWS: u64 = 64;
const MAX_BUFFERED: u64 = 256 << 10;

/// Each burst is more than either cap holds, and little enough for the bridge's ring.
const BURSTS: u32 = 50;
const BURST_LEN: u32 = 400;

/// Sends a flood from the client's host, while a real connection talks between the bursts.
fn flood(segment: fn(u32) -> TcpBuilder<'static, &'static [u8]>) -> Outcome {
    let (line, mut settings) = (Line::new().unwrap(), Settings::default());
    (settings.max_flows, settings.max_buffered) = (MAX_FLOWS as usize, MAX_BUFFERED as usize);

    let (mut sender, said) = (raw_sender(&line), numbers(1000 * BURSTS as usize));
    let outcome = forward(
        &line,
        settings,
        |_| {},
        || {
            let [client, server] = connect(&line, "192.0.2.2:80", "192.0.2.2:80");

            for (burst, words) in (0..BURSTS).zip(said.chunks(1000)) {
                for number in burst * BURST_LEN..(burst + 1) * BURST_LEN {
                    sender.inject([Frame::new(LinkType::ETHERNET.into(), &frame(segment(number)))]);
                }
                assert_eq!(pass(&client, &server, words), words);
                assert_eq!(pass(&server, &client, words), words);
            }
        },
    );

    let [flow] = outcome.to_port(80)[..] else { panic!("{:?}", outcome.counters) };
    assert!(flow.streams == [&said[..], &said] && flow.gaps == 0);
    assert!(
        outcome.peaks[0] <= MAX_FLOWS && outcome.peaks[1] <= MAX_BUFFERED,
        "{:?}",
        outcome.peaks
    );
    outcome
}

/// What is injected on its interface 0 leaves the client's host towards the middle.
fn raw_sender(line: &Line) -> Bridge {
    line.client.run("ip link add name spare up type veth peer name unused").unwrap();

    let open = || Ok(Bridge::open(["spare", LINKS[0]], &Options::default()).unwrap().remove(0));
    line.client.within(open).unwrap()
}

/// From an address that no host has, so that nothing answers.
fn frame(segment: TcpBuilder<'_, &[u8]>) -> Vec<u8> {
    let [client, server] = [1, 2].map(|last| MacAddress([2, 0, 0, 0, 0, last]));
    let ip = Ipv4Builder::new(Ipv4Addr::new(192, 0, 2, 99), Ipv4Addr::new(192, 0, 2, 2), segment);

    EthernetBuilder::new(server, client, ip).to_vec().unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_flood_of_syns_evicts_only_its_own() {
    let outcome =
        flood(|number| TcpBuilder::new(40_000 + number as u16, 9, &[][..]).with_syn(true));

    assert_eq!(outcome.peaks[0], MAX_FLOWS);
    assert!(
        outcome.counters.evictions > u64::from(BURSTS * BURST_LEN / 2),
        "{:?}",
        outcome.counters
    );
}

#[test]
#[ignore = "needs root"]
fn a_flood_of_segments_behind_holes_stays_within_the_buffers() {
    let outcome = flood(|number| {
        let segment = TcpBuilder::new(40_000 + (number % 20) as u16, 9, &[7; 1000][..]);
        segment.with_ack_flag(true).with_seq(number / 20 * 1001).with_window(u16::MAX)
    });

    assert!(outcome.peaks[1] > MAX_BUFFERED / 2, "{:?}", outcome.peaks);
    assert!(outcome.counters.overruns > u64::from(BURSTS), "{:?}", outcome.counters);
}
