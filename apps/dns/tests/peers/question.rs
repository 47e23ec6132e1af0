//! Well-formed queries, and the ways of sending a message.

use std::fmt;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use wireloom_dns_core::protocols::dns::{DnsBuilder, QuestionsItemBuilder};
use wireloom_dns_core::protocols::dns_record::{DnsRecordBuilder, OptBuilder};
use wireloom_dns_core::protocols::dns_tcp::{DnsTcp, DnsTcpBuilder};
use wireloom_dns_core::protocols::wire::Emit;
use wireloom_dns_core::{DnsClass, DnsType, Name};

/// How long to wait for a reply that is due.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) const ID: u16 = 0x574c;

/// In the TTL of an OPT record (RFC 3225, section 3).
pub(crate) const DNSSEC_OK: u32 = 0x8000;

/// How a question is asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Manner {
    pub(crate) tcp: bool,
    /// The UDP payload size, if there is an OPT record.
    pub(crate) edns: Option<u16>,
    pub(crate) dnssec: bool,
}

impl Manner {
    pub(crate) const PLAIN: Self = Self { tcp: false, edns: None, dnssec: false };
    pub(crate) const EDNS: Self = Self::PLAIN.sized(1232);
    pub(crate) const DNSSEC: Self = Self { dnssec: true, ..Self::EDNS };

    pub(crate) const fn sized(self, size: u16) -> Self {
        Self { edns: Some(size), ..self }
    }

    pub(crate) const fn over_tcp(self) -> Self {
        Self { tcp: true, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) name: String,
    pub(crate) kind: DnsType,
    pub(crate) manner: Manner,
}

impl Question {
    pub(crate) fn new(name: &str, kind: DnsType, manner: Manner) -> Self {
        Self { name: name.into(), kind, manner }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let questions =
            [QuestionsItemBuilder::new(Name::from_text(&self.name).unwrap(), self.kind)];
        let flags = if self.manner.dnssec { DNSSEC_OK } else { 0 };
        let edns = self.manner.edns.map(|size| opt(size).with_ttl(flags));

        let query = DnsBuilder::new(ID).with_questions(&questions);
        query.with_additionals(edns.as_slice()).to_vec().unwrap()
    }

    pub(crate) fn send(&self, server: SocketAddr) -> io::Result<Pending> {
        Pending::send(&self.to_bytes(), server, self.manner.tcp)
    }
}

/// As arguments for dig.
impl fmt::Display for Question {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Manner { tcp, edns, dnssec } = self.manner;
        let size = edns.map_or("+noedns".into(), |size| format!("+bufsize={size}"));
        let dnssec = if dnssec { " +dnssec" } else { "" };
        let tcp = if tcp { " +tcp" } else { "" };

        write!(formatter, "{} {} {size}{dnssec}{tcp}", self.name, self.kind)
    }
}

pub(crate) fn opt<'a>(size: u16) -> DnsRecordBuilder<'a> {
    DnsRecordBuilder::new(Name::ROOT, OptBuilder::new()).with_class(DnsClass(size))
}

/// The socket on which a message has been sent.
pub(crate) enum Pending {
    Udp(UdpSocket),
    Tcp(TcpStream),
}

impl Pending {
    pub(crate) fn send(message: &[u8], server: SocketAddr, tcp: bool) -> io::Result<Self> {
        if tcp {
            let mut stream = TcpStream::connect_timeout(&server, PATIENCE)?;
            stream.write_all(&DnsTcpBuilder::new(message).to_vec().map_err(io::Error::other)?)?;
            return Ok(Self::Tcp(stream));
        }

        let socket = UdpSocket::bind((server.ip(), 0))?;
        socket.connect(server)?;
        socket.send(message)?;
        Ok(Self::Udp(socket))
    }

    /// The next message, unless the deadline passes or the server hangs up.
    pub(crate) fn receive(&mut self, deadline: Instant) -> io::Result<Option<Vec<u8>>> {
        use io::ErrorKind::{ConnectionReset, UnexpectedEof, WouldBlock};

        let left = deadline.saturating_duration_since(Instant::now());
        match self.read(left.max(Duration::from_millis(1))) {
            Err(error) if matches!(error.kind(), WouldBlock | UnexpectedEof | ConnectionReset) => {
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn read(&mut self, timeout: Duration) -> io::Result<Vec<u8>> {
        match self {
            Self::Udp(socket) => {
                let mut buffer = [0; 8192];
                socket.set_read_timeout(Some(timeout))?;
                socket.recv(&mut buffer).map(|len| buffer[..len].to_vec())
            }
            Self::Tcp(stream) => {
                stream.set_read_timeout(Some(timeout))?;
                read_frame(stream)
            }
        }
    }
}

fn read_frame(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();

    loop {
        let missing = match DnsTcp::parse(&bytes) {
            Ok(frame) => return Ok(frame.data().to_vec()),
            Err(error) => error.missing().ok_or_else(|| io::Error::other(error))?,
        };
        let held = bytes.len();
        bytes.resize(held + missing as usize, 0);
        stream.read_exact(&mut bytes[held..])?;
    }
}
