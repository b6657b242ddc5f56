//! Three nodes of one engine on this machine.

mod opensearch;
mod ostraca;

use anyhow::Result;
use rustix::process::Pid;
use serde_json::{Value, json};

pub(crate) use self::opensearch::OpenSearch;
pub(crate) use self::ostraca::{Ostraca, Security};

/// Dropping it stops them.
pub(crate) trait Trio {
    fn description(&self) -> String;

    fn nodes(&self) -> Result<Vec<Node>>;

    /// The settings of an index whose nodes are to fail.
    fn settings(&self) -> Result<Value> {
        Ok(json!({"number_of_shards": 1, "number_of_replicas": 1}))
    }

    /// Starts the nodes that have ended again, on their data.
    fn revive(&mut self) -> Result<()>;
}

pub(crate) struct Node {
    pub name: String,
    pub url: String,
    pub pid: Pid,
}
