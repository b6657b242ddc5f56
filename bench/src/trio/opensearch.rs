//! Three OpenSearch nodes, which the user's commands start and stop.

use anyhow::{Context, Result};
use rustix::process::Pid;
use serde_json::{Value, json};

use super::{Node, Trio};
use crate::engine::{Shutdown, last_url, nodes, shell};
use crate::http::Client;
use crate::options::PeerCommands;

pub(crate) struct OpenSearch<'a> {
    commands: &'a PeerCommands,
    url: String,
    version: String,
    _shutdown: Shutdown,
}

impl<'a> OpenSearch<'a> {
    pub(crate) fn start(commands: &'a PeerCommands) -> Result<Self> {
        let _shutdown = Shutdown::Command(commands.stop_opensearch.clone());
        let url = last_url(&shell(&commands.start_opensearch)?).context("the start command printed no URL")?;
        let version = Client::new(&url).get::<Value>("/")?["version"]["number"].as_str().unwrap_or_default().to_owned();
        Ok(Self { commands, url, version, _shutdown })
    }
}

impl Trio for OpenSearch<'_> {
    fn description(&self) -> String {
        format!("OpenSearch {}", self.version)
    }

    fn nodes(&self) -> Result<Vec<Node>> {
        let pids = shell(&self.commands.opensearch_pids)?;
        let describe = |node: &Value| {
            // A node's own word is not enough to signal a process: it may run in a container, or elsewhere.
            let pid =
                pids.split_whitespace().filter_map(|pid| pid.parse().ok()).find(|pid| node["process"]["id"] == *pid);
            let url = format!("http://{}", node["http"]["publish_address"].as_str()?);
            Some(Node { name: node["name"].as_str()?.to_owned(), url, pid: Pid::from_raw(pid?)? })
        };
        let info = Client::new(&self.url).get("/_nodes/process,http")?;
        nodes(&info).map(describe).collect::<Option<_>>().context("a node is not among the listed processes")
    }

    /// Keeps the copies off the elected cluster manager. That is its best case, since no fault then needs an election.
    fn settings(&self) -> Result<Value> {
        let manager = &Client::new(&self.url).get::<Value>("/_cat/cluster_manager?format=json")?[0]["node"];
        Ok(json!({"number_of_shards": 1, "number_of_replicas": 1, "routing.allocation.exclude._name": manager}))
    }

    fn revive(&mut self) -> Result<()> {
        shell(&self.commands.restart_opensearch).map(drop)
    }
}
