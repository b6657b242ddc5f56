//! The layout of a node's data directory.
//!
//! | entry | holds |
//! | --- | --- |
//! | `lock` | nothing; one process at a time locks it |
//! | `node` | the node's id, and whether it runs alone |
//! | `state/` | the newest value of each state record that the node has seen |
//! | `store/` | the records themselves, if the node runs alone |
//! | `shards/INDEX-SHARD-COPY/` | one shard copy |

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use engine::disk;
use model::{CopyId, Kind, NodeId, ShardId};
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Serialize, Deserialize)]
struct Identity {
    node: NodeId,
    is_alone: bool,
}

pub(crate) struct DataDir {
    root: PathBuf,
    lock: File,
    node: NodeId,
}

impl DataDir {
    pub(crate) fn open(root: PathBuf, is_alone: bool) -> Result<Self> {
        let refused = |why: &dyn std::fmt::Display| {
            Kind::Internal.because(format_args!("cannot use the data directory {}: {why}", root.display()))
        };
        disk::create_dir(&root).map_err(|error| refused(&error))?;
        let lock = File::create(root.join("lock")).map_err(|error| refused(&error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => refused(&"it is locked by another process"),
            TryLockError::Error(error) => refused(&error),
        })?;
        let identity = identify(&root, is_alone).map_err(|error| refused(&error))?;
        match (identity.is_alone, is_alone) {
            (true, false) => Err(refused(&"it belongs to a node that runs alone, and cannot join a cluster")),
            (false, true) => Err(refused(&"it belongs to a member of a cluster, which --cluster must name")),
            _ => Ok(Self { root, lock, node: identity.node }),
        }
    }

    pub(crate) fn unlock(&self) {
        // Dropping the file unlocks it too.
        let _ = self.lock.unlock();
    }

    pub(crate) fn node(&self) -> NodeId {
        self.node
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.root.join("store")
    }

    pub(crate) fn copy(&self, shard: ShardId, copy: CopyId) -> PathBuf {
        self.root.join("shards").join(format!("{}-{}-{copy}", shard.index, shard.number))
    }

    /// The shard copies on this disk.
    pub(crate) fn copies(&self) -> Result<Vec<(ShardId, CopyId)>> {
        let parse = |name: &str| {
            let (index, rest) = name.split_once('-')?;
            let (number, copy) = rest.split_once('-')?;
            Some((ShardId { index: index.parse().ok()?, number: number.parse().ok()? }, copy.parse().ok()?))
        };
        Ok(disk::list(&self.root.join("shards"), parse).map_err(engine::Error::from)?)
    }
}

fn identify(root: &Path, is_alone: bool) -> Result<Identity, engine::Error> {
    ["state", "shards"].iter().try_for_each(|dir| disk::create_dir(&root.join(dir)))?;
    if let Some(identity) = disk::load(&root.join("node"))? {
        return Ok(identity);
    }
    let identity = Identity { node: NodeId::random(), is_alone };
    disk::save(&root.join("node"), &identity)?;
    Ok(identity)
}
