//! What the nodes' disks hold. It changes with every write, so it is asked for when it is needed and kept in no record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CopyId, NodeId, ShardId};

/// The members that answered. Placement takes the disk of any other to have room.
pub type Disks = BTreeMap<NodeId, DiskUsage>;

/// One node's disk, in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiskUsage {
    pub node: NodeId,
    pub total: u64,
    pub available: u64,
    /// The size of each copy that is open.
    pub copies: BTreeMap<CopyId, u64>,
    /// The shards of the copies that it has lost to other nodes, and is about to delete.
    pub leftovers: Vec<ShardId>,
}
