//! Test hosts: network namespaces that reach only each other. They need Linux and root.
//!
//! The namespaces have no names. Each lives as long as a process that waits on a pipe from us, and
//! the kernel kills the programs in it when the thread that started them ends. So nothing is left
//! behind, even if we are killed, and tests can run side by side with the same addresses.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use crate::process::{Background, output, search_path, wait_until};

/// A network namespace, with only its loopback interface at first.
#[derive(Debug)]
pub struct Host {
    holder: Background,
}

impl Host {
    /// Makes the namespace.
    pub fn new() -> io::Result<Self> {
        let mut command = Command::new("unshare");
        command.args(["--net", "cat"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = Background::start(&mut command)?;

        // Until `cat` answers, the process may still be in the machine's own namespace.
        let answered = match (&mut holder.0.stdin, &mut holder.0.stdout) {
            (Some(to), Some(from)) => {
                to.write_all(b"?").and_then(|()| from.read_exact(&mut [0])).is_ok()
            }
            _ => false,
        };
        if !answered {
            return Err(io::Error::other("cannot make a network namespace; that needs root"));
        }

        let host = Self { holder };
        host.run("ip link set lo up")?;
        Ok(host)
    }

    /// A command that runs on this host. `line` is split at white space, and no shell sees it.
    ///
    /// The environment is empty but for `PATH`, so no proxy setting applies. A program that
    /// changes its user is not killed with us, only by dropping its [`Background`].
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("nsenter");

        command.env_clear().env("PATH", search_path()).stdin(Stdio::null());
        command.arg(format!("--net=/proc/{}/ns/net", self.holder.0.id()));
        command.args(["setpriv", "--pdeathsig=KILL"]).args(line.split_whitespace());

        command
    }

    /// Runs [`Host::command`] to its end and returns what it printed. It must succeed.
    pub fn run(&self, line: &str) -> io::Result<String> {
        output(&mut self.command(line))
    }

    /// Runs `open` on a thread in this host. The sockets that it opens stay here, whoever uses them.
    #[cfg(target_os = "linux")]
    pub fn within<T: Send>(&self, open: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        use std::os::fd::AsFd;
        use std::{fs, panic, thread};

        use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

        let namespace = fs::File::open(format!("/proc/{}/ns/net", self.holder.0.id()))?;
        let visit = || {
            move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
            open()
        };
        thread::scope(|scope| {
            scope.spawn(visit).join().unwrap_or_else(|it| panic::resume_unwind(it))
        })
    }

    /// Joins this host to `peer` by a veth pair that is called `name` at both ends, and is down.
    ///
    /// Offloads are off, so frames have their checksums and fit the MTU, as on a real wire.
    pub fn connect(&self, peer: &Host, name: &str) -> io::Result<()> {
        let peer_id = peer.holder.0.id();
        self.run(&format!("ip link add name {name} type veth peer name {name} netns {peer_id}"))?;

        self.disable_offloads(name)?;
        peer.disable_offloads(name)
    }

    /// Makes the kernel compute checksums and cut segments before `interface` sees them.
    pub fn disable_offloads(&self, interface: &str) -> io::Result<()> {
        self.run(&format!("ethtool -K {interface} rx off tx off tso off gso off gro off")).map(drop)
    }

    /// Brings `interface` up with this MAC address and these `address/prefix` pairs, and no others.
    pub fn bring_up(&self, interface: &str, mac: &str, addresses: &[&str]) -> io::Result<()> {
        // Without a link-local address, the kernel solicits no routers.
        self.run(&format!("ip link set dev {interface} address {mac} addrgenmode none"))?;

        for address in addresses {
            let flags = if address.contains(':') { "nodad" } else { "" };
            self.run(&format!("ip address add {address} dev {interface} {flags}"))?;
        }

        self.run(&format!("ip link set dev {interface} up")).map(drop)
    }

    /// Waits until a program on this host has a TCP or UDP socket open on `port`.
    pub fn wait_for_port(&self, port: u16) -> io::Result<()> {
        let list = format!("ss --no-header --numeric --listening --tcp --udp sport = :{port}");

        wait_until(&format!("a server on port {port}"), || Ok(!self.run(&list)?.is_empty()))
    }
}
