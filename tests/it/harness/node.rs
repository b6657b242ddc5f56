//! An `ostraca` process with a data directory of its own.

use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Client, wait_for};

const ANNOUNCEMENT: &str = "Ostraca is listening on ";

/// Dereferences to a client of the node. Dropping it kills the process, and shows its log if the test has failed.
pub(crate) struct Node {
    process: Process,
    client: Client,
    flags: Vec<String>,
    directory: TempDir,
}

/// One run of a program, with what it prints in files.
pub(crate) struct Process {
    child: Child,
    output: TempDir,
}

impl Node {
    /// Starts a node that is alone, and waits until it serves.
    pub(crate) fn start() -> Self {
        Self::with_flags(&[])
    }

    pub(crate) fn with_flags(flags: &[&str]) -> Self {
        Self::in_directory(TempDir::new().unwrap(), flags)
    }

    pub(crate) fn in_directory(directory: TempDir, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        let (process, client) = Process::serve(directory.path(), &flags);
        Self { process, client, flags, directory }
    }

    /// Runs a node that must not start. Returns its log.
    pub(crate) fn fail_to_start(data_dir: &Path, listen: &str) -> String {
        Self::fail_to_start_with(data_dir, listen, &[])
    }

    pub(crate) fn fail_to_start_with(data_dir: &Path, listen: &str, flags: &[&str]) -> String {
        let mut process = Process::spawn(data_dir, listen, &Vec::from_iter(flags.iter().map(ToString::to_string)));
        assert_eq!(process.wait().code(), Some(1));
        assert_eq!(process.printed("stdout"), "");
        process.printed("stderr")
    }

    pub(crate) fn data_dir(&self) -> &Path {
        self.directory.path()
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// The memory of the process that no file backs.
    #[cfg(target_os = "linux")]
    pub(crate) fn heap_bytes(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
    }

    pub(crate) fn stdout(&self) -> String {
        self.process.printed("stdout")
    }

    /// What it has logged since it last started.
    pub(crate) fn log(&self) -> String {
        self.process.printed("stderr")
    }

    /// The files in the data directory, at any depth.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        files_under(self.data_dir())
    }

    /// Gives a stopped node an empty disk.
    pub(crate) fn wipe(&mut self) {
        self.wipe_onto(TempDir::new().unwrap());
    }

    pub(crate) fn wipe_onto(&mut self, directory: TempDir) {
        self.directory = directory;
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) {
        self.process.child.kill().unwrap();
        self.process.wait();
    }

    /// Sends SIGTERM, and checks that the node exits cleanly.
    #[track_caller]
    pub(crate) fn terminate(&mut self) {
        self.stop_with(Signal::TERM);
    }

    #[track_caller]
    pub(crate) fn stop_with(&mut self, signal: Signal) {
        self.process.signal(signal);
        assert_eq!(self.process.wait().code(), Some(0));
    }

    /// Passes a flag as `name=value` from the next start on, in place of any that was passed in that form.
    pub(crate) fn set_flag(&mut self, name: &str, value: &str) {
        self.flags.retain(|flag| !flag.starts_with(name));
        self.flags.push(format!("{name}={value}"));
    }

    /// Starts a stopped node again on its data. It gets a new port.
    pub(crate) fn restart(&mut self) {
        (self.process, self.client) = Process::serve(self.directory.path(), &self.flags);
    }
}

pub(crate) fn files_under(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

impl Deref for Node {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Process {
    fn spawn(data_dir: &Path, listen: &str, flags: &[String]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ostraca"));
        Self::run(command.arg("--data-dir").arg(data_dir).args(["--listen", listen]).args(flags))
    }

    pub(crate) fn run(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Self { child, output }
    }

    fn serve(data_dir: &Path, flags: &[String]) -> (Self, Client) {
        let mut process = Self::spawn(data_dir, "127.0.0.1:0", flags);
        let client = wait_for("the node serves", || {
            assert_eq!(process.child.try_wait().unwrap(), None, "the node did not start");
            let printed = process.printed("stdout");
            Some(Client::new(printed.strip_prefix(ANNOUNCEMENT)?.strip_suffix('\n')?.split_once("://")?.1))
        });
        (process, client)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        wait_for("the process exits", || self.child.try_wait().unwrap())
    }

    pub(crate) fn printed(&self, stream: &str) -> String {
        fs::read_to_string(self.output.path().join(stream)).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("--- the log of process {} ---\n{}", self.child.id(), self.printed("stderr"));
        }
    }
}
