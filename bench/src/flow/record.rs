//! Recording nginx and wrk on two test hosts.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use xtask::daemon::Daemon;
use xtask::namespace::Host;
use xtask::process::{Background, wait_until};
use xtask::random::Random;

use crate::Result;

const FRAMES: u64 = 1_000_000;
const PATIENCE: Duration = Duration::from_secs(180);

/// For each wrk: the bytes of its object, its connections, and what it asks to become of them.
const CLIENTS: [(usize, u32, &str); 6] = [
    (64, 32, "keep-alive"),
    (64, 32, "close"),
    (1000, 32, "keep-alive"),
    (8000, 8, "keep-alive"),
    (8000, 16, "close"),
    (100_000, 1, "keep-alive"),
];

const NGINX: &str = "
    daemon off; master_process off; user root; pid pid;
    events { worker_connections 1024; multi_accept on; }
    http {
        access_log off; sendfile on; tcp_nopush on;
        client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
        uwsgi_temp_path uwsgi; scgi_temp_path scgi;
        server { listen 192.0.2.2:80; root .; }
    }";

/// The capture, which is recorded unless an earlier run has left it.
pub fn capture() -> Result<PathBuf> {
    let path = super::folder()?.join("web.pcap");

    if !path.exists() {
        eprintln!("Recording {}", path.display());
        let partial = path.with_extension("partial");
        record(&partial)?;
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

fn record(path: &Path) -> Result {
    let (client, server) = (Host::new()?, Host::new()?);
    client.connect(&server, "wire")?;
    client.bring_up("wire", "02:00:00:00:00:01", &["192.0.2.1/24"])?;
    server.bring_up("wire", "02:00:00:00:00:02", &["192.0.2.2/24"])?;

    let _nginx = start_nginx(&server)?;
    let tcpdump = Tcpdump::start(&server, path)?;
    let clients = CLIENTS.iter().map(|(size, connections, fate)| {
        let (seconds, url) = (PATIENCE.as_secs(), format!("http://192.0.2.2/{size}"));
        let mut wrk = client.command(&format!("wrk -t 1 -c {connections} -d {seconds} {url}"));
        Background::start(
            wrk.args(["-H", &format!("Connection: {fate}")]).stdout(tempfile::tempfile()?),
        )
    });
    let clients = clients.collect::<std::io::Result<Vec<_>>>()?;

    // The margin is for ARP, which the interface counts too.
    let started = Instant::now();
    while frames_on(&server)? < FRAMES + 100 {
        if started.elapsed() > PATIENCE {
            return Err("wrk and nginx did not exchange enough packets".into());
        }
        thread::sleep(Duration::from_millis(20));
    }

    // Ending them would reset connections with data in flight, which each contender counts in its
    // own way. While they are stopped, the kernel completes each handshake and segment.
    clients.iter().try_for_each(|wrk| signal(wrk, Signal::SIGSTOP))?;
    tcpdump.finish()
}

fn start_nginx(host: &Host) -> Result<Daemon> {
    let (folder, mut random) = (TempDir::new()?, Random::default());
    fs::write(folder.path().join("nginx.conf"), NGINX)?;
    for (size, ..) in CLIENTS {
        fs::write(folder.path().join(size.to_string()), random.bytes(size))?;
    }

    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
    let mut nginx = Daemon::start(host, &command, None, folder)?;

    let listening = host.wait_for_port(80);
    nginx.ensure_running().and(listening)?;
    Ok(nginx)
}

/// How many frames have crossed the wire, either way.
fn frames_on(host: &Host) -> Result<u64> {
    let table = host.run("cat /proc/net/dev")?;
    let (_, row) = table.split_once("wire:").ok_or("the wire is gone")?;
    let packets = row.split_whitespace().skip(1).step_by(8).take(2);

    Ok(packets.map(str::parse::<u64>).sum::<std::result::Result<_, _>>()?)
}

fn signal(program: &Background, signal: Signal) -> Result {
    Ok(kill(Pid::from_raw(program.id().try_into()?), signal)?)
}

struct Tcpdump {
    program: Background,
    log: PathBuf,
}

impl Tcpdump {
    fn start(host: &Host, path: &Path) -> Result<Self> {
        let log = path.with_extension("log");
        let mut command = host.command("tcpdump -n -Z root -i wire -B 524288 -w - tcp");
        command.stdout(File::create(path)?).stderr(File::create(&log)?);

        let tcpdump = Self { program: Background::start(&mut command)?, log };
        let log = || fs::read_to_string(&tcpdump.log);
        wait_until("tcpdump", || Ok(log()?.contains("listening on")))
            .map_err(|error| format!("{error}: {}", log().unwrap_or_default()))?;
        Ok(tcpdump)
    }

    /// Fails unless it has written every frame.
    fn finish(mut self) -> Result {
        // The kernel hands over a block that is not full after a second.
        thread::sleep(Duration::from_secs(3));
        signal(&self.program, Signal::SIGINT)?;
        self.program.wait_for_end()?;

        let log = fs::read_to_string(&self.log)?;
        let count = |what| log.lines().find_map(|line| line.strip_suffix(what));
        if count(" packets captured") != count(" packets received by filter")
            || count(" packets dropped by kernel") != Some("0")
        {
            return Err(format!("the recording is incomplete:\n{log}").into());
        }
        Ok(fs::remove_file(&self.log)?)
    }
}
