//! `_cat/count` and `_cat/health`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use coordinator::{Scope, ShardCounts};
use model::ClusterRecord;
use search::Request;
use serde::Deserialize;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::{Admin, now_ms};
use crate::http::{Error, Indices, Params};

/// The columns that start a table of one row about the present.
fn clock_columns<Row>() -> [Column<Row>; 2] {
    fn seconds() -> u64 {
        now_ms() / 1000
    }
    [
        Column::new("epoch,t,time", "seconds since 1970", |_| Some(Cell::text(seconds()))),
        Column::new("timestamp,ts,hms,hhmmss", "the time in UTC", |_| Some(Cell::time_of_day(seconds()))),
    ]
}

pub(in crate::api) async fn count(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, table): Indices<TableParams>,
) -> Result<Response, Error> {
    let scope = Scope { target, ..Scope::default() };
    let (count, _) = node.coordinator.count(&scope, Request::default()).await?;
    let [epoch, time] = clock_columns();
    let column = Column::new("count,dc,docs.count", "documents that searches see", |&count| Some(Cell::Count(count)));
    table.render(accepted, &[epoch, time, column], &[count])
}

struct HealthRow<'a> {
    cluster: &'a ClusterRecord,
    counts: ShardCounts,
}

#[rustfmt::skip]
fn health_columns<'a>() -> Vec<Column<HealthRow<'a>>> {
    fn count(count: u32) -> Option<Cell> {
        Some(Cell::Count(count.into()))
    }
    let mut columns = Vec::<Column<HealthRow>>::from(clock_columns());
    columns.append(&mut vec![
        Column::new("cluster,cl", "its name", |row| Some(Cell::text(&row.cluster.name))),
        Column::new("status,st", "green, yellow or red", |row| Some(Cell::text(row.counts.health.status))),
        Column::new("node.total,nt,nodeTotal", "nodes that are up", |row| count(row.cluster.up().count() as u32)),
        Column::new("node.data,nd,nodeData", "the same", |row| count(row.cluster.up().count() as u32)),
        Column::new("shards,sh,shards.total", "copies that serve", |row| count(row.counts.health.active)),
        Column::new("pri,p,shards.primary", "primaries that serve", |row| count(row.counts.health.active_primaries)),
        Column::new("relo,r,shards.relocating", "copies that are being moved", |row| count(row.counts.relocating)),
        Column::new("init,i,shards.initializing", "copies that catch up", |row| count(row.counts.health.initializing)),
        Column::new("unassign,u,shards.unassigned", "copies with no node", |row| count(row.counts.health.unassigned)),
        Column::new("pending_tasks,pt", "always 0: changes of state are not queued", |_| count(0)),
        Column::new("max_task_wait_time,mtwt", "always -", |_| Some(Cell::text("-"))),
        Column::new("active_shards_percent,asp", "the share of the copies that serve",
            |row| Some(Cell::Text(format!("{:.1}%", row.counts.active_percent())))),
    ]);
    columns
}

#[derive(Deserialize)]
pub(in crate::api) struct Clock {
    ts: Option<bool>,
}

pub(in crate::api) async fn health(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, Clock { ts }, _)): Params<(TableParams, Clock, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let row = HealthRow { cluster: &state.cluster, counts: ShardCounts::of(&state.cluster, state.indices()) };
    let skipped = if ts == Some(false) { clock_columns::<()>().len() } else { 0 };
    table.render(accepted, &health_columns()[skipped..], &[row])
}
