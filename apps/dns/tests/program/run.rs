//! Running the program, to its end or as a server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use tempfile::TempDir;

/// How long a test waits for what must happen. Only a failing test waits that long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) errors: String,
}

impl Outcome {
    /// The output of a run that must have gone well.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!((self.status, &*self.errors), (Some(0), ""));
        self.out
    }

    /// The messages of a run that must have ended with `status`.
    #[track_caller]
    pub(crate) fn failure(&self, status: i32) -> &str {
        assert_eq!(self.status, Some(status), "{self:?}");
        &self.errors
    }
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The program, about to run in the repository's folder.
pub(crate) fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wireloom-dns"));
    command.args(arguments).current_dir(repository()).stdin(Stdio::null());
    command
}

pub(crate) fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), out: text(output.stdout), errors: text(output.stderr) }
}

pub(crate) fn wireloom_dns(arguments: &[&str]) -> Outcome {
    finish(&mut command(arguments))
}

/// A scratch folder that the program runs in.
pub(crate) struct Folder(TempDir);

impl Folder {
    /// Makes a folder of files, each given by its name and its text.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Outcome {
        finish(command(arguments).current_dir(self.path()))
    }

    /// Runs `serve` on a free port of 127.0.0.1, until it is ready.
    pub(crate) fn serve(&self, arguments: &[&str]) -> Server {
        let mut command = command(&["serve", "--listen", "127.0.0.1:0"]);
        Server::start(command.args(arguments).current_dir(self.path()))
    }
}

/// A server, which ends with the test.
pub(crate) struct Server {
    child: Child,
    lines: Receiver<String>,
    /// What it has logged, as far as the test has waited.
    pub(crate) log: String,
    /// Where it listens, for UDP and TCP.
    pub(crate) addresses: Vec<SocketAddr>,
}

impl Server {
    /// Runs `command` until the server is ready.
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut server = Self::spawn(command);
        server.wait_for("serving ");

        let address = |line: &str| line.split_once("listening on ")?.1.parse().ok();
        server.addresses = server.log.lines().filter_map(address).collect();
        server
    }

    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let errors = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();

        thread::spawn(move || errors.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines, log: String::new(), addresses: Vec::new() }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.addresses[0]
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Reads the log up to the next line that holds `text`, and returns what it read.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) -> String {
        let start = self.log.len();
        loop {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("the server never said `{text}`:\n{}", self.log);
            };
            self.log.extend([&line, "\n"]);
            if line.contains(text) {
                return self.log[start..].to_owned();
            }
        }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Holds the server still until it gets SIGCONT.
    pub(crate) fn pause(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap();
    }

    /// Waits for the server to end, and gives its status.
    pub(crate) fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
