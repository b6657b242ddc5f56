//! `_recovery`: how each open copy last caught up, or how far it has got.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use cluster::{CopyStats, Recovery};
use model::{ClusterRecord, CopyId, IndexRecord, NodeId, Profile, Shard};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::cat::stats_by_copy;
use super::nodes::ip;
use super::now_ms;
use crate::Node;
use crate::http::{Error, Indices, Json};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RecoveryParams {
    active_only: bool,
    /// It asks for a list of files, which no table has a place for.
    detailed: bool,
}

pub(super) struct Progress<'a> {
    pub(super) index: &'a str,
    pub(super) number: u32,
    is_primary: bool,
    pub(super) recovery: &'a Recovery,
    pub(super) source: Option<(NodeId, &'a Profile)>,
    pub(super) target: (NodeId, &'a Profile),
    /// The operations that its primary has logged and it has not, while it catches up.
    operations_behind: u64,
}

impl Progress<'_> {
    pub(super) fn kind(&self) -> &'static str {
        if self.source.is_some() { "peer" } else { "existing_store" }
    }

    pub(super) fn stage(&self) -> &'static str {
        match self.recovery {
            Recovery { finished_ms: Some(_), .. } => "done",
            Recovery { bytes, bytes_fetched, .. } if bytes_fetched < bytes => "index",
            Recovery { source: Some(_), .. } => "translog",
            _ => "init",
        }
    }

    pub(super) fn time(&self) -> Duration {
        Duration::from_millis(self.recovery.finished_ms.unwrap_or_else(now_ms).saturating_sub(self.recovery.started_ms))
    }

    pub(super) fn operations(&self) -> u64 {
        self.recovery.operations + self.operations_behind
    }
}

impl RecoveryParams {
    pub(super) fn select<'a>(
        &self,
        cluster: &'a ClusterRecord,
        index: &'a IndexRecord,
        stats: &'a HashMap<CopyId, CopyStats>,
    ) -> Vec<Progress<'a>> {
        let copies = (0..).zip(&index.shards).flat_map(|shard| of_shard(cluster, &index.name, shard, stats));
        copies.filter(|copy| !self.active_only || copy.recovery.finished_ms.is_none()).collect()
    }
}

fn of_shard<'a>(
    cluster: &'a ClusterRecord,
    index: &'a str,
    (number, shard): (u32, &'a Shard),
    stats: &'a HashMap<CopyId, CopyStats>,
) -> impl Iterator<Item = Progress<'a>> {
    let profile = |node| Some((node, &cluster.members.get(&node)?.profile));
    let primary = shard.primary.and_then(|copy| stats.get(&copy));
    shard.copies.iter().filter_map(move |copy| {
        let CopyStats { recovery, operations, .. } = stats.get(&copy.id)?;
        let feeder = primary.filter(|primary| primary.copy != copy.id && recovery.finished_ms.is_none());
        Some(Progress {
            index,
            number,
            is_primary: shard.primary == Some(copy.id),
            recovery,
            source: recovery.source.or(feeder.map(|primary| primary.node)).and_then(profile),
            target: profile(copy.node)?,
            operations_behind: feeder.map_or(0, |primary| primary.operations.saturating_sub(*operations)),
        })
    })
}

/// Cut, not rounded, so that only the whole reads as 100%.
pub(super) fn percent(part: u64, whole: u64) -> String {
    let tenths = (u128::from(part) * 1000).checked_div(whole.into()).unwrap_or(1000);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

pub(super) async fn recovery(
    State(node): State<Arc<Node>>,
    Indices(target, params): Indices<RecoveryParams>,
) -> Result<Json<Map<String, Value>>, Error> {
    if params.detailed {
        return Err(model::Kind::IllegalArgument.because("Ostraca does not implement [detailed=true]").into());
    }
    let indices = node.coordinator.resolve(&target).await?;
    let (stats, state) = (stats_by_copy(&node).await, node.coordinator.cluster().state());
    let of_index = |index: &Arc<IndexRecord>| {
        let copies: Vec<_> = params.select(&state.cluster, index, &stats).iter().map(describe).collect();
        (!copies.is_empty()).then(|| (index.name.clone(), json!({"shards": copies})))
    };
    Ok(Json(indices.iter().filter_map(of_index).collect()))
}

fn describe(copy: &Progress) -> Value {
    let node = |(id, it): (NodeId, &Profile)| json!({"id": id, "host": it.host, "ip": ip(it), "name": it.name});
    let Recovery { files, files_fetched, files_reused, bytes, bytes_fetched, bytes_reused, operations, .. } =
        *copy.recovery;
    let mut reply = json!({
        "id": copy.number,
        "type": copy.kind().to_uppercase(),
        "stage": copy.stage().to_uppercase(),
        "primary": copy.is_primary,
        "start_time_in_millis": copy.recovery.started_ms,
        "total_time_in_millis": copy.time().as_millis() as u64,
        "source": copy.source.map_or(json!({}), node),
        "target": node(copy.target),
        "index": {
            "size": {
                "total_in_bytes": bytes + bytes_reused,
                "reused_in_bytes": bytes_reused,
                "recovered_in_bytes": bytes_fetched,
                "percent": percent(bytes_fetched, bytes),
            },
            "files": {
                "total": files + files_reused,
                "reused": files_reused,
                "recovered": files_fetched,
                "percent": percent(files_fetched, files),
            },
        },
        "translog": {"recovered": operations, "total": copy.operations(), "percent": percent(operations, copy.operations())},
    });
    if let Some(finished_ms) = copy.recovery.finished_ms {
        reply["stop_time_in_millis"] = finished_ms.into();
    }
    reply
}
