//! The layout of a node's data directory.
//!
//! | entry | holds |
//! | --- | --- |
//! | `lock` | nothing; one process at a time locks it |
//! | `node` | the node's id, and whether it runs alone |
//! | `state/` | the newest value of each state record that the node has seen |
//! | `store/` | the records themselves, if the node runs alone |
//! | `shards/INDEX-SHARD-COPY/` | one shard copy |

use std::any::Any;
use std::io::ErrorKind;
use std::path::Path;

use engine::disk::{Dir, Space};
use model::{CopyId, Kind, NodeId, ShardId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Serialize, Deserialize)]
struct Identity {
    node: NodeId,
    is_alone: bool,
}

pub(crate) struct DataDir {
    root: Dir,
    lock: Mutex<Option<Box<dyn Any + Send>>>,
    node: NodeId,
}

impl DataDir {
    pub(crate) fn open(root: Dir, is_alone: bool) -> Result<Self> {
        let refused = |why: &dyn std::fmt::Display| {
            Kind::Internal.because(format_args!("cannot use the data directory {root}: {why}"))
        };
        root.make().map_err(|error| refused(&error))?;
        let lock = root.lock().map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => refused(&"it is locked by another process"),
            _ => refused(&error),
        })?;
        let identity = identify(&root, is_alone).map_err(|error| refused(&error))?;
        match (identity.is_alone, is_alone) {
            (true, false) => Err(refused(&"it belongs to a node that runs alone, and cannot join a cluster")),
            (false, true) => Err(refused(&"it belongs to a member of a cluster, which --cluster must name")),
            _ => Ok(Self { root, lock: Mutex::new(Some(lock)), node: identity.node }),
        }
    }

    pub(crate) fn unlock(&self) {
        self.lock.lock().take();
    }

    pub(crate) fn space(&self) -> Result<Space> {
        Ok(self.root.space().map_err(engine::Error::from)?)
    }

    pub(crate) fn node(&self) -> NodeId {
        self.node
    }

    pub(crate) fn state(&self) -> Dir {
        self.root.join("state")
    }

    pub(crate) fn store(&self) -> Dir {
        self.root.join("store")
    }

    pub(crate) fn copy(&self, shard: ShardId, copy: CopyId) -> Dir {
        self.root.join("shards").join(&format!("{}-{}-{copy}", shard.index, shard.number))
    }

    /// The shard copies on this disk.
    pub(crate) fn copies(&self) -> Result<Vec<(ShardId, CopyId)>> {
        let parse = |name: &str| {
            let (index, rest) = name.split_once('-')?;
            let (number, copy) = rest.split_once('-')?;
            Some((ShardId { index: index.parse().ok()?, number: number.parse().ok()? }, copy.parse().ok()?))
        };
        Ok(self.root.join("shards").list(parse).map_err(engine::Error::from)?)
    }
}

/// Whether a data directory, which need not exist, surely holds nothing of any cluster.
pub fn is_blank(data_dir: &Path) -> bool {
    ["state", "shards"].into_iter().all(|name| match Dir::native(data_dir).join(name).list(|_| Some(())) {
        Ok(entries) => entries.is_empty(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    })
}

fn identify(root: &Dir, is_alone: bool) -> Result<Identity, engine::Error> {
    root.join("shards").make()?;
    root.settle()?;
    if let Some(identity) = root.load("node")? {
        return Ok(identity);
    }
    let identity = Identity { node: NodeId::random(), is_alone };
    root.save("node", &identity)?;
    Ok(identity)
}
