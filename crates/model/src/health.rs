//! How well the shards of some indices are placed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ClusterRecord, IndexRecord};

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Green,
    /// Every shard serves, but some lack a replica.
    Yellow,
    /// Some shard has no primary that is up.
    Red,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Green => "green",
            Self::Yellow => "yellow",
            Self::Red => "red",
        })
    }
}

/// Shard copies, counted by what they do. A copy that has failed, or whose member is not up, counts as unassigned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub status: Status,
    pub active_primaries: u32,
    pub active: u32,
    pub initializing: u32,
    pub unassigned: u32,
    pub unassigned_primaries: u32,
}

impl Health {
    pub fn of<'a>(cluster: &ClusterRecord, indices: impl IntoIterator<Item = &'a IndexRecord>) -> Self {
        let mut health = Self::default();
        for index in indices {
            let wanted = 1 + index.settings.number_of_replicas();
            for shard in &index.shards {
                let up = || shard.copies.iter().filter(|copy| copy.is_available(cluster));
                let present = up().count() as u32;
                let active = up().filter(|copy| copy.in_sync && shard.term > 0).count() as u32;
                let primary_is_up = up().any(|copy| shard.primary == Some(copy.id));
                health.active_primaries += u32::from(primary_is_up && shard.term > 0);
                health.unassigned_primaries += u32::from(!primary_is_up);
                health.active += active;
                health.initializing += present - active;
                health.unassigned += wanted.saturating_sub(present);
                health.status = health.status.max(match (primary_is_up, active >= wanted) {
                    (false, _) => Status::Red,
                    (true, false) => Status::Yellow,
                    (true, true) => Status::Green,
                });
            }
        }
        health
    }
}
