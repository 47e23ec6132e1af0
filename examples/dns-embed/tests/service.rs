//! The example, asked over loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::Stdio;
use std::time::Duration;

use wireloom_dns_core::protocols::dns::{Dns, DnsBuilder, QuestionsItemBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{DnsType, Name, Record};

#[test]
fn a_service_is_found_with_its_address() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_dns-embed"));
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(server.stdout.take().unwrap()).lines().next();

    let ask = || -> Result<Vec<String>, Box<dyn std::error::Error>> {
        let name = Name::from_text("_web._tcp.cluster.test")?;
        let questions = [QuestionsItemBuilder::new(name, DnsType::SRV)];
        let (socket, mut buffer) = (UdpSocket::bind("127.0.0.1:0")?, [0; 512]);

        socket.set_read_timeout(Some(Duration::from_secs(30)))?;
        socket.connect(address.ok_or("it printed no address")??)?;
        socket.send(&DnsBuilder::new(1).with_questions(&questions).to_vec()?)?;

        let len = socket.recv(&mut buffer)?;
        let response = Dns::parse(&buffer[..len])?;
        let records = response.answers().chain(response.additionals()).map(Record::from);
        Ok(records.map(|record| record.data_text().to_string()).collect())
    };
    let found = ask();

    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(found.unwrap(), ["0 0 8080 web.cluster.test.", "192.0.2.10"]);
}
