//! Serves a table of services under `cluster.test`, on a loopback port that it prints.

use std::error::Error;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::SystemTime;

use wireloom_dns_core::protocols::dns_record::{ABuilder, NsBuilder, SoaBuilder, SrvBuilder};
use wireloom_dns_core::{
    Authority, Catalog, Client, Name, Outcome, Responder, Settings, ZoneBuilder,
};

const SERVICES: [(&str, Ipv4Addr, u16); 2] =
    [("web", Ipv4Addr::new(192, 0, 2, 10), 8080), ("mail", Ipv4Addr::new(192, 0, 2, 25), 25)];

fn main() -> Result<(), Box<dyn Error>> {
    let (origin, server) = (Name::from_text("cluster.test")?, Name::from_text("localhost")?);

    let mut zone = ZoneBuilder::new(origin);
    zone.add(origin, 60, SoaBuilder::new(server, server, 1, 3600, 600, 86_400, 5))?;
    zone.add(origin, 60, NsBuilder::new(server))?;

    for (service, address, port) in SERVICES {
        let (host, locator) = (format!("{service}.{origin}"), format!("_{service}._tcp.{origin}"));
        let host = Name::from_text(&host)?;

        zone.add(host, 5, ABuilder::new(address))?;
        zone.add(Name::from_text(&locator)?, 5, SrvBuilder::new(0, 0, port, host))?;
    }

    let catalog = Catalog::from_iter([zone.finish()?]);
    let mut responder = Responder::new(Authority::new(catalog, Settings::default()));

    let socket = UdpSocket::bind("127.0.0.1:0")?;
    println!("{}", socket.local_addr()?);

    let (mut request, mut response) = ([0; 4096], [0; 4096]);
    loop {
        let (len, peer) = socket.recv_from(&mut request)?;
        let (client, now) = (Client::udp(peer.ip()), SystemTime::now());

        if let Outcome::Reply(len) = responder.respond(&request[..len], client, now, &mut response)
        {
            socket.send_to(&response[..len], peer)?;
        }
    }
}
