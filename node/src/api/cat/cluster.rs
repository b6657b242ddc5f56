//! `_cat/count`, `_cat/health` and `_cat/nodes`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use coordinator::{Scope, ShardCounts};
use model::{ClusterRecord, Member, NodeId};
use search::Request;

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
        Column::new("timestamp,ts,hms,hhmmss", "the time in UTC", |_| {
            let now = seconds();
            Some(Cell::Text(format!("{:02}:{:02}:{:02}", now / 3600 % 24, now / 60 % 60, now % 60)))
        }),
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

pub(in crate::api) async fn health(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let row = HealthRow { cluster: &state.cluster, counts: ShardCounts::of(&state.cluster, state.indices()) };
    table.render(accepted, &health_columns(), &[row])
}

struct NodeRow<'a> {
    id: NodeId,
    member: &'a Member,
    copies: u64,
    primaries: u64,
}

#[rustfmt::skip]
fn node_columns<'a>() -> Vec<Column<NodeRow<'a>>> {
    vec![
        Column::new("ip,i", "its address", |row| Some(Cell::text(super::ip(&row.member.profile)))),
        Column::new("host", "the machine that it runs on", |row| Some(Cell::text(&row.member.profile.host))),
        Column::new("shards", "the copies that are assigned to it", |row| Some(Cell::Count(row.copies))),
        Column::new("primaries", "how many of them are primaries", |row| Some(Cell::Count(row.primaries))),
        Column::new("node.role,r,role,nodeRole", "always d: every node holds data", |_| Some(Cell::text("d"))),
        Column::new("master,m,cluster_manager", "always -: no node is a master", |_| Some(Cell::text("-"))),
        Column::new("name,n", "its name", |row| Some(Cell::text(&row.member.profile.name))),
        Column::extra("id,nodeId", "its id", |row| Some(Cell::text(row.id))),
        Column::extra("http_address,http", "where it serves this API", |row| Some(Cell::text(row.member.profile.http))),
        Column::extra("port,po", "its port for other nodes",
            |row| Some(Cell::text(row.member.profile.transport?.port()))),
        Column::extra("zone", "the zone of its machine", |row| row.member.zone.clone().map(Cell::Text)),
        Column::extra("draining", "whether its copies are being moved away",
            |row| Some(Cell::text(row.member.draining))),
    ]
}

pub(in crate::api) async fn nodes(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let shards = || state.indices().flat_map(|index| &index.shards);
    let row = |(id, member)| NodeRow {
        id,
        member,
        copies: shards().filter_map(|shard| shard.copy_on(id)).count() as u64,
        primaries: shards().filter_map(|shard| shard.primary_copy()).filter(|copy| copy.node == id).count() as u64,
    };
    let mut rows: Vec<_> = state.cluster.up().map(row).collect();
    rows.sort_by_key(|row| &row.member.profile.name);
    table.render(accepted, &node_columns(), &rows)
}
