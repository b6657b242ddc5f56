//! Starts and stops the two engines, and knows the few ways in which they differ.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::http::Client;
use crate::options::Peer;
use crate::process::Process;
use crate::server::Server;
use crate::trio::Node;

/// An engine is at rest once it has used less than a tenth of a core for this long.
const REST: Duration = Duration::from_millis(500);
const LONGEST_WAIT_FOR_REST: Duration = Duration::from_secs(1800);
/// A shard keeps its log for two minutes after the last write, and then has nothing more to do.
pub(crate) const SETTLING: Duration = Duration::from_secs(135);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Product {
    Ostraca,
    OpenSearch,
}

pub(crate) struct Engine {
    pub product: Product,
    /// `None` if it runs on another machine, or this one has no `/proc`.
    pub process: Option<Process>,
    /// What a reader of the report needs to know of it.
    pub description: String,
    pub url: String,
    shutdown: Shutdown,
}

/// Undoes a start when it is dropped.
pub(crate) enum Shutdown {
    Kill(Box<Server>),
    Command(String),
    LeaveRunning,
}

impl Engine {
    pub(crate) fn ostraca(server: Server) -> Self {
        Self {
            product: Product::Ostraca,
            process: Process::watch(server.pid(), "--data-dir"),
            description: "Ostraca".to_owned(),
            url: server.url.clone(),
            shutdown: Shutdown::Kill(Box::new(server)),
        }
    }

    /// `None` when Ostraca is to run alone.
    pub(crate) fn opensearch(peer: &Peer) -> Result<Option<Self>> {
        let shutdown = peer.stop_opensearch.clone().map_or(Shutdown::LeaveRunning, Shutdown::Command);
        let url = match (&peer.opensearch, &peer.start_opensearch) {
            (Some(url), _) => url.clone(),
            (None, Some(start)) => last_url(&shell(start)?).with_context(|| format!("`{start}` printed no URL"))?,
            (None, None) => return Ok(None),
        };
        let node = describe(&url)?;
        let version = node["version"].as_str().unwrap_or_default();
        let heap = node["jvm"]["mem"]["heap_max_in_bytes"].as_u64().unwrap_or_default();
        Ok(Some(Self {
            product: Product::OpenSearch,
            process: opensearch_process(&node),
            description: format!("OpenSearch {version} with a heap of {} MiB", heap >> 20),
            url,
            shutdown,
        }))
    }

    /// One node of three.
    pub(crate) fn member(product: Product, description: String, Node { url, pid, .. }: Node) -> Self {
        let process = Process::watch(pid.as_raw_pid().cast_unsigned(), "");
        Self { product, process, description, url, shutdown: Shutdown::LeaveRunning }
    }

    /// `kill -9`, if this program started it.
    pub(crate) fn kill(&mut self) -> Result<()> {
        match (&mut self.shutdown, &self.process) {
            (Shutdown::Kill(server), _) => server.kill(),
            (Shutdown::Command(_), Some(process)) => process.kill(),
            _ => bail!("{self} can be killed only if --start-opensearch starts it on this machine"),
        }
    }

    /// Starts it on its data once it has ended. For OpenSearch that takes a `command`.
    pub(crate) fn revive(&mut self, command: Option<&str>) -> Result<()> {
        if let Shutdown::Kill(server) = &mut self.shutdown {
            server.restart()?;
            (self.url, self.process) = (server.url.clone(), Process::watch(server.pid(), "--data-dir"));
        } else {
            shell(command.context("OpenSearch needs --restart-opensearch")?)?;
            self.process = opensearch_process(&describe(&self.url)?);
        }
        Ok(())
    }

    /// Gives Ostraca a new process on the same data, and waits until either engine serves all of its shards.
    pub(crate) fn freshen(&mut self) -> Result<()> {
        if self.product == Product::Ostraca {
            self.kill()?;
            self.revive(None)?;
        }
        self.client().send("GET", "/_cluster/health?wait_for_status=yellow&timeout=5m", b"")?;
        self.come_to_rest()
    }

    pub(crate) fn client(&self) -> Client {
        Client::new(&self.url)
    }

    /// What brings its scores to Ostraca's scale. OpenSearch 3 leaves BM25's constant factor, k1 + 1, out.
    pub(crate) fn score_factor(&self) -> f64 {
        match self.product {
            Product::Ostraca => 1.0,
            Product::OpenSearch => 2.2,
        }
    }

    pub(crate) fn cpu_time(&self) -> Option<Duration> {
        self.process.as_ref()?.cpu_time()
    }

    /// Waits until it does no work in the background, so that it takes no CPU from whatever is measured next.
    pub(crate) fn come_to_rest(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let before = self.cpu_time();
            thread::sleep(REST);
            let used = before.zip(self.cpu_time()).map(|(before, after)| after - before);
            if used.is_none_or(|used| used < REST / 10) && !self.reports_merges()? {
                return Ok(());
            }
            ensure!(start.elapsed() < LONGEST_WAIT_FOR_REST, "{self} does not come to rest");
        }
    }

    /// OpenSearch throttles its merges, so an idle CPU does not show that they are over.
    fn reports_merges(&self) -> Result<bool> {
        if self.product == Product::Ostraca {
            return Ok(false);
        }
        let stats: Value = self.client().get("/_nodes/stats/indices/merge")?;
        Ok(nodes(&stats).any(|node| node["indices"]["merges"]["current"] != 0))
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.product {
            Product::Ostraca => "Ostraca",
            Product::OpenSearch => "OpenSearch",
        })
    }
}

impl Drop for Shutdown {
    fn drop(&mut self) {
        if let Self::Command(stop) = self
            && let Err(error) = shell(stop)
        {
            eprintln!("Something may be left behind: {error:#}");
        }
    }
}

fn describe(url: &str) -> Result<Value> {
    let info: Value = Client::new(url).get("/_nodes/_local/process,jvm")?;
    nodes(&info).next().cloned().with_context(|| format!("{url} describes no node"))
}

fn opensearch_process(node: &Value) -> Option<Process> {
    Process::watch(node["process"]["id"].as_u64()?.try_into().ok()?, "opensearch")
}

pub(crate) fn nodes(reply: &Value) -> impl Iterator<Item = &Value> {
    reply["nodes"].as_object().into_iter().flat_map(|nodes| nodes.values())
}

/// Runs a command, and returns what it printed.
pub(crate) fn shell(command: &str) -> Result<String> {
    // Through a file, since a server that the command leaves behind may keep a pipe open for ever.
    let stdout = tempfile::NamedTempFile::new()?;
    let status = Command::new("sh").args(["-c", command]).stdout(stdout.reopen()?).status()?;
    ensure!(status.success(), "`{command}` failed: {status}");
    Ok(std::io::read_to_string(stdout)?)
}

pub(crate) fn last_url(text: &str) -> Option<String> {
    text.split_whitespace().rfind(|word| word.starts_with("http://") || word.starts_with("https://")).map(str::to_owned)
}
