//! The requests about one of the operator's repositories.

use itertools::Itertools;
use kubernetes::BackupStore;
use model::ClusterId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::{ApiError, ClusterApi, segment};
use crate::manifests::Purpose;

/// Leaves out the lists of indices, which are long.
const FIELDS: [&str; 7] =
    ["snapshot", "state", "reason", "metadata", "include_global_state", "end_time_in_millis", "shards"];

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Snapshot {
    #[serde(rename = "snapshot")]
    pub(super) name: String,
    pub(super) state: Stage,
    pub(super) reason: Option<String>,
    #[serde(default)]
    pub(super) metadata: Value,
    #[serde(rename = "include_global_state")]
    pub(super) has_global_state: bool,
    #[serde(rename = "end_time_in_millis")]
    pub(super) ended_ms: u64,
    pub(super) shards: Shards,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Stage {
    InProgress,
    Success,
    Partial,
    Failed,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Shards {
    pub(super) total: u32,
    pub(super) failed: u32,
}

/// The metadata of a backup that the operator has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    /// Not the cluster's name: an empty cluster under an old name must not retire the backups that it could start from.
    pub(super) scheduled_for: ClusterId,
    /// By the operator's clock, which the schedule follows.
    pub(super) scheduled_at_millis: u64,
}

impl Snapshot {
    /// `None` if a person has taken it.
    pub(super) fn mark(&self) -> Option<Mark> {
        Mark::deserialize(&self.metadata).ok()
    }

    /// Known only once it has ended.
    pub(super) fn has_index(&self) -> bool {
        self.shards.total > 0
    }
}

pub(super) struct Repository<'a> {
    api: &'a ClusterApi,
    path: String,
}

fn path(purpose: Purpose) -> String {
    format!("/_snapshot/{}", purpose.repository())
}

impl<'a> Repository<'a> {
    /// It is verified whenever its registration has to change.
    pub(super) async fn register(api: &'a ClusterApi, purpose: Purpose, store: &BackupStore) -> Result<Self, ApiError> {
        let (path, wanted) = (path(purpose), purpose.registration(store));
        if api.get(&path).await?.is_none_or(|found| found[purpose.repository()] != wanted) {
            api.put(&path, &wanted).await?;
        }
        Ok(Self { api, path })
    }

    pub(super) async fn forget(api: &ClusterApi, purpose: Purpose) -> Result<(), ApiError> {
        api.delete(&path(purpose)).await
    }

    /// Oldest first.
    pub(super) async fn snapshots(&self) -> Result<Vec<Snapshot>, ApiError> {
        let filter = FIELDS.iter().map(|field| format!("snapshots.{field}")).join(",");
        let reply = self.api.get(&format!("{}/_all?filter_path={filter}", self.path)).await?;
        let reply = reply.ok_or_else(|| ApiError::unavailable("the repository is no longer registered"))?;
        let listed = Option::deserialize(&reply["snapshots"]).map(Option::unwrap_or_default);
        listed.map_err(|error| ApiError::Unavailable(format!("cannot read the list of snapshots: {error}")))
    }

    /// With `partial`, a shard without a primary does not keep the other indices from being saved.
    pub(super) async fn take(&self, name: &str, mark: &Mark) -> Result<(), ApiError> {
        self.api.put(&format!("{}/{}", self.path, segment(name)), &json!({"partial": true, "metadata": mark})).await
    }

    pub(super) async fn delete(&self, names: &[String]) -> Result<(), ApiError> {
        self.api.delete(&format!("{}/{}", self.path, names.iter().map(|name| segment(name)).join(","))).await
    }

    /// Restores all that it has. A node refuses a request for global state that it lacks.
    pub(super) async fn restore(&self, snapshot: &Snapshot) -> Result<(), ApiError> {
        let path = format!("{}/{}/_restore", self.path, segment(&snapshot.name));
        self.api.post(&path, &json!({"include_global_state": snapshot.has_global_state})).await
    }
}
