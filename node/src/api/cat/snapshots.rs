//! `_cat/repositories` and `_cat/snapshots`.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use backup::Snapshot;
use serde_json::Value;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::snapshot::repositories::{self, Named};
use crate::api::snapshot::{Lenient, shard_counts};
use crate::api::{Admin, now_ms};
use crate::http::{Error, Params, Path};

pub(in crate::api) async fn repositories(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let rows = Vec::from_iter(repositories::describe(&node, &repositories::all()).await?);
    let columns: [Column<(String, Value)>; 2] = [
        Column::new("id,repoId", "its name", |(name, _)| Some(Cell::text(name))),
        Column::new("type,t", "fs or s3", |(_, definition)| definition["type"].as_str().map(Cell::text)),
    ];
    table.render(accepted, &columns, &rows)
}

struct Row {
    repository: String,
    snapshot: Snapshot,
}

impl Row {
    fn seconds(&self) -> (u64, u64) {
        (self.snapshot.started_ms / 1000, self.snapshot.ended_ms.unwrap_or(0) / 1000)
    }

    fn duration(&self) -> Duration {
        Duration::from_millis(self.snapshot.ended_ms.unwrap_or_else(now_ms).saturating_sub(self.snapshot.started_ms))
    }

    fn shards(&self, count: fn((u32, u32)) -> u32) -> Option<Cell> {
        Some(Cell::Count(count(shard_counts(&self.snapshot)).into()))
    }
}

#[rustfmt::skip]
fn columns() -> [Column<Row>; 13] {
    [
        Column::new("id,snapshot", "its name", |row| Some(Cell::text(&row.snapshot.name))),
        Column::extra("repository,re", "where it is", |row| Some(Cell::text(&row.repository))),
        Column::new("status,s", "IN_PROGRESS, SUCCESS, PARTIAL or FAILED", |row| Some(Cell::text(row.snapshot.stage))),
        Column::new("start_epoch,ste", "its start in seconds since 1970", |row| Some(Cell::Count(row.seconds().0))),
        Column::new("start_time,sti", "the same in UTC", |row| Some(Cell::time_of_day(row.seconds().0))),
        Column::new("end_epoch,ete", "its end in seconds since 1970", |row| Some(Cell::Count(row.seconds().1))),
        Column::new("end_time,eti", "the same in UTC", |row| Some(Cell::time_of_day(row.seconds().1))),
        Column::new("duration,dur", "how long it took", |row| Some(Cell::Time(row.duration()))),
        Column::new("indices,i", "how many indices it has", |row| Some(Cell::Count(row.snapshot.indices.len() as u64))),
        Column::new("successful_shards,ss", "shards that it has saved", |row| row.shards(|(saved, _)| saved)),
        Column::new("failed_shards,fs", "shards that it has not", |row| row.shards(|(saved, total)| total - saved)),
        Column::new("total_shards,ts", "both", |row| row.shards(|(_, total)| total)),
        Column::extra("reason,r", "why it has failed", |row| row.snapshot.reason.as_ref().map(Cell::text)),
    ]
}

pub(in crate::api) async fn snapshots(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(Named { repository }): Path<Named>,
    Params((table, Lenient { ignore_unavailable }, _)): Params<(TableParams, Lenient, Admin)>,
) -> Result<Response, Error> {
    let mut rows = Vec::new();
    for repository in node.coordinator.find_repositories(&repository).await?.1 {
        let found = node.coordinator.snapshots(&repository, "_all", ignore_unavailable).await?;
        rows.extend(found.into_iter().map(|snapshot| Row { repository: repository.clone(), snapshot }));
    }
    table.render(accepted, &columns(), &rows)
}
