//! `_cat/recovery`: a row for each open copy, on how it last caught up or how far it has got.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use cluster::{CopyStats, Recovery};
use model::{ClusterRecord, CopyId, Profile, Shard};
use serde::Deserialize;

use super::stats_by_copy;
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::now_ms;
use crate::http::{Error, Indices};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::api) struct RecoveryParams {
    active_only: bool,
    /// It lists files in `_recovery`, and adds nothing to this table.
    #[serde(rename = "detailed")]
    _detailed: bool,
}

struct Row<'a> {
    index: &'a str,
    number: u32,
    recovery: &'a Recovery,
    source: Option<&'a Profile>,
    target: &'a Profile,
    /// The operations that its primary has logged and it has not, while it catches up.
    operations_behind: u64,
}

impl Row<'_> {
    fn stage(&self) -> &'static str {
        match self.recovery {
            Recovery { finished_ms: Some(_), .. } => "done",
            Recovery { bytes, bytes_fetched, .. } if bytes_fetched < bytes => "index",
            Recovery { source: Some(_), .. } => "translog",
            _ => "init",
        }
    }

    fn time(&self) -> Duration {
        Duration::from_millis(self.recovery.finished_ms.unwrap_or_else(now_ms).saturating_sub(self.recovery.started_ms))
    }

    fn operations(&self) -> u64 {
        self.recovery.operations + self.operations_behind
    }
}

fn rows<'a>(
    cluster: &'a ClusterRecord,
    index: &'a str,
    (number, shard): (u32, &'a Shard),
    stats: &'a HashMap<CopyId, CopyStats>,
) -> impl Iterator<Item = Row<'a>> {
    let profile = |node| Some(&cluster.members.get(&node)?.profile);
    let primary = shard.primary.and_then(|copy| stats.get(&copy));
    shard.copies.iter().filter_map(move |copy| {
        let CopyStats { recovery, operations, .. } = stats.get(&copy.id)?;
        let feeder = primary.filter(|primary| primary.copy != copy.id && recovery.finished_ms.is_none());
        Some(Row {
            index,
            number,
            recovery,
            source: recovery.source.or(feeder.map(|primary| primary.node)).and_then(profile),
            target: profile(copy.node)?,
            operations_behind: feeder.map_or(0, |primary| primary.operations.saturating_sub(*operations)),
        })
    })
}

/// Cut, not rounded, so that only the whole reads as 100%.
fn percent(part: u64, whole: u64) -> Option<Cell> {
    let tenths = (u128::from(part) * 1000).checked_div(whole.into()).unwrap_or(1000);
    Some(Cell::Text(format!("{}.{}%", tenths / 10, tenths % 10)))
}

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Row<'a>>> {
    use Cell::{Bytes, Count};
    vec![
        Column::new("index,i,idx", "the index", |row| Some(Cell::text(row.index))),
        Column::new("shard,s,sh", "the shard's number", |row| Some(Count(row.number.into()))),
        Column::extra("start_time_millis,start_millis", "when it began", |row| Some(Count(row.recovery.started_ms))),
        Column::extra("stop_time_millis,stop_millis", "when it ended", |row| row.recovery.finished_ms.map(Count)),
        Column::new("time,t,ti", "how long it has taken", |row| Some(Cell::Time(row.time()))),
        Column::new("type,ty", "peer, or existing_store for a copy that needed only its own disk",
            |row| Some(Cell::text(if row.source.is_some() { "peer" } else { "existing_store" }))),
        Column::new("stage,st", "init, index (fetching files), translog (fetching the log) or done",
            |row| Some(Cell::text(row.stage()))),
        Column::new("source_host,shost", "the primary's machine",
            |row| Some(Cell::text(row.source.map_or("n/a", |source| &source.host)))),
        Column::new("source_node,snode", "the primary's node",
            |row| Some(Cell::text(row.source.map_or("n/a", |source| &source.name)))),
        Column::new("target_host,thost", "the copy's machine", |row| Some(Cell::text(&row.target.host))),
        Column::new("target_node,tnode", "the copy's node", |row| Some(Cell::text(&row.target.name))),
        Column::new("repository,rep", "always n/a", |_| Some(Cell::text("n/a"))),
        Column::new("snapshot,snap", "always n/a", |_| Some(Cell::text("n/a"))),
        Column::new("files,f", "the files that it lacked", |row| Some(Count(row.recovery.files))),
        Column::new("files_recovered,fr", "how many of them have come", |row| Some(Count(row.recovery.files_fetched))),
        Column::new("files_percent,fp", "their share", |row| percent(row.recovery.files_fetched, row.recovery.files)),
        Column::new("files_total,tf", "the files that it needs, also those that it had",
            |row| Some(Count(row.recovery.files + row.recovery.files_reused))),
        Column::new("bytes,b", "the size of the files that it lacked", |row| Some(Bytes(row.recovery.bytes))),
        Column::new("bytes_recovered,br", "how much of that has come", |row| Some(Bytes(row.recovery.bytes_fetched))),
        Column::new("bytes_percent,bp", "its share", |row| percent(row.recovery.bytes_fetched, row.recovery.bytes)),
        Column::new("bytes_total,tb", "the size of the files that it needs, also those that it had",
            |row| Some(Bytes(row.recovery.bytes + row.recovery.bytes_reused))),
        Column::new("translog_ops,to", "the operations that it lacked", |row| Some(Count(row.operations()))),
        Column::new("translog_ops_recovered,tor", "how many of them have come from the log",
            |row| Some(Count(row.recovery.operations))),
        Column::new("translog_ops_percent,top", "their share", |row| percent(row.recovery.operations, row.operations())),
    ]
}

pub(in crate::api) async fn recovery(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, (table, params)): Indices<(TableParams, RecoveryParams)>,
) -> Result<Response, Error> {
    let indices = node.coordinator.resolve(&target).await?;
    let (stats, state) = (stats_by_copy(&node).await, node.coordinator.cluster().state());
    let shards = indices.iter().flat_map(|index| (0..).zip(&index.shards).map(move |shard| (&index.name, shard)));
    let mut rows: Vec<_> = shards.flat_map(|(index, shard)| rows(&state.cluster, index, shard, &stats)).collect();
    rows.retain(|row| !params.active_only || row.recovery.finished_ms.is_none());
    table.render(accepted, &columns(), &rows)
}
