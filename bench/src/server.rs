//! An `ostraca` process and its data directory.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::engine::last_url;
use crate::options::Options;

/// Dropping it kills the process.
pub(crate) struct Server {
    pub url: String,
    command: Command,
    child: Child,
    data: PathBuf,
    _temporary: Option<TempDir>,
}

impl Server {
    /// Returns once it listens, on a temporary directory.
    pub(crate) fn start(options: &Options, flags: &[&str]) -> Result<Self> {
        let temporary = TempDir::with_prefix_in("ostraca-bench-", &options.scratch)?;
        let mut server = Self::start_in(temporary.path(), options, flags)?;
        server._temporary = Some(temporary);
        Ok(server)
    }

    /// The same, on a directory that outlasts it.
    pub(crate) fn start_in(data: &Path, options: &Options, flags: &[&str]) -> Result<Self> {
        let binary = binary(options)?;
        let mut command = Command::new(&binary);
        command.args(["--listen", "127.0.0.1:0", "--data-dir"]).arg(data).args(flags);
        command.env("RUST_LOG", env::var_os("RUST_LOG").unwrap_or("warn".into())).stdout(Stdio::piped());
        let child = command.spawn().with_context(|| format!("cannot start {}", binary.display()))?;
        let mut server = Self { url: String::new(), command, child, data: data.to_owned(), _temporary: None };
        server.await_url()?;
        Ok(server)
    }

    fn await_url(&mut self) -> Result<()> {
        let mut announcement = String::new();
        BufReader::new(self.child.stdout.take().expect("it is piped")).read_line(&mut announcement)?;
        self.url = last_url(&announcement).context("Ostraca did not start")?;
        eprintln!("Ostraca is process {}, at {}", self.pid(), self.url);
        Ok(())
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn data_dir(&self) -> &Path {
        &self.data
    }

    pub(crate) fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    /// `kill -9`.
    pub(crate) fn kill(&mut self) -> Result<()> {
        self.child.kill()?;
        Ok(self.child.wait().map(drop)?)
    }

    /// Starts it again on its data, once it has ended. It gets a new port.
    pub(crate) fn restart(&mut self) -> Result<()> {
        self.child = self.command.spawn()?;
        self.await_url()
    }
}

pub(crate) fn binary(options: &Options) -> Result<PathBuf> {
    Ok(options.ostraca.clone().unwrap_or(env::current_exe()?.with_file_name("ostraca")))
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Err(error) = self.kill() {
            eprintln!("Ostraca may still be running: {error:#}");
        }
    }
}
