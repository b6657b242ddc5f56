//! The tables with a row for each node, or a few: `nodes`, `allocation`, `master`, `nodeattrs` and `thread_pool`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use cluster::Activity;
use model::{Member, NodeId};
use serde::Deserialize;

use super::stats_by_copy;
use super::table::Cell::{Bytes, Count};
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::info::API_VERSION;
use crate::api::nodes::{attributes, ip, master as stand_in, select};
use crate::api::routing::slots;
use crate::api::{Admin, Names};
use crate::http::{Error, Params, Path};
use crate::vitals::{PATIENCE, Queue, Report, Sample, percent};

/// The columns that only the node itself knows are empty if it does not answer.
struct Row<'a> {
    id: NodeId,
    member: &'a Member,
    is_master: bool,
    copies: u64,
    primaries: u64,
    report: Option<Report>,
}

impl Row<'_> {
    fn sample(&self) -> Option<Sample> {
        self.report.as_ref()?.machine.sample
    }

    fn load(&self, period: usize) -> Option<Cell> {
        Some(Cell::Text(format!("{:.2}", self.report.as_ref()?.machine.load?[period])))
    }

    fn activity(&self) -> Option<&Activity> {
        Some(&self.report.as_ref()?.activity)
    }

    /// Its size, and what is used of it.
    fn disk(&self) -> Option<(u64, u64)> {
        self.report.as_ref().map(|it| (it.disk_bytes, it.disk_bytes.saturating_sub(it.available_disk_bytes)))
    }
}

async fn rows<'a>(node: &Node, state: &'a model::State, filters: Option<&str>) -> Vec<Row<'a>> {
    let members =
        select(&state.cluster, node.coordinator.cluster().node(), filters.iter().flat_map(|it| it.split(',')));
    let reports = node.examine(&members, PATIENCE).await;
    let shards = || state.indices().flat_map(|index| &index.shards);
    let row = |(id, report): (NodeId, Result<Report, _>)| Row {
        id,
        member: &state.cluster.members[&id],
        is_master: stand_in(&state.cluster) == Some(id),
        copies: shards().filter_map(|shard| shard.copy_on(id)).count() as u64,
        primaries: shards().filter_map(|shard| shard.primary_copy()).filter(|copy| copy.node == id).count() as u64,
        report: report.ok(),
    };
    members.into_iter().zip(reports).map(row).collect()
}

#[rustfmt::skip]
fn node_columns<'a>() -> Vec<Column<Row<'a>>> {
    vec![
        Column::new("ip,i", "its address", |row| Some(Cell::text(ip(&row.member.profile)))),
        Column::new("heap.percent,hp,heapPercent", "heap.current as a share of heap.max",
            |row| row.report.as_ref()?.machine.heap_percent().map(Count)),
        Column::new("ram.percent,rp,ramPercent", "the share of the memory that is used, without the page cache",
            |row| row.sample().map(|it| Count(percent(it.used_memory_bytes(), it.memory_bytes)))),
        Column::new("cpu", "the share of the machine's processors that is used",
            |row| Some(Count(row.sample()?.cpu_percent))),
        Column::new("load_1m,l", "the machine's load over a minute", |row| row.load(0)),
        Column::new("load_5m", "over 5 minutes", |row| row.load(1)),
        Column::new("load_15m", "over 15 minutes", |row| row.load(2)),
        Column::new("node.role,r,role,nodeRole", "always dim: all nodes are alike", |_| Some(Cell::text("dim"))),
        Column::new("master,m,cluster_manager", "* for the node that stands in for a master",
            |row| Some(Cell::text(if row.is_master { "*" } else { "-" }))),
        Column::new("name,n", "its name", |row| Some(Cell::text(&row.member.profile.name))),
        Column::new("host", "the machine that it runs on", |row| Some(Cell::text(&row.member.profile.host))),
        Column::new("shards", "the copies that are assigned to it", |row| Some(Count(row.copies))),
        Column::new("primaries", "how many of them are primaries", |row| Some(Count(row.primaries))),
        Column::extra("id,nodeId", "its id", |row| Some(Cell::text(row.id))),
        Column::extra("pid,p", "its process", |row| Some(Cell::text(row.report.as_ref()?.machine.pid))),
        Column::extra("http_address,http", "where it serves this API", |row| Some(Cell::text(row.member.profile.http))),
        Column::extra("port,po", "its port for other nodes",
            |row| Some(Cell::text(row.member.profile.transport?.port()))),
        Column::extra("version,v", "the version of the API", |_| Some(Cell::text(API_VERSION))),
        Column::extra("ostraca.version", "its own version", |row| Some(Cell::text(&row.report.as_ref()?.version))),
        Column::extra("uptime,u", "how long it has run", |row| Some(Cell::Time(row.report.as_ref()?.uptime))),
        Column::extra("zone", "the zone of its machine", |row| row.member.zone.clone().map(Cell::Text)),
        Column::extra("draining", "whether its copies are being moved away",
            |row| Some(Cell::text(row.member.draining))),
        Column::extra("heap.current,hc,heapCurrent", "its resident memory that no file backs",
            |row| row.report.as_ref()?.machine.heap_bytes.map(Bytes)),
        Column::extra("heap.max,hm,heapMax", "the same as ram.max", |row| Some(Bytes(row.sample()?.memory_bytes))),
        Column::extra("ram.current,rc,ramCurrent", "the memory that is used, without the page cache",
            |row| Some(Bytes(row.sample()?.used_memory_bytes()))),
        Column::extra("ram.max,rm,ramMax", "the memory of its container or machine",
            |row| Some(Bytes(row.sample()?.memory_bytes))),
        Column::extra("disk.total,dt,diskTotal", "the size of its disk", |row| Some(Bytes(row.disk()?.0))),
        Column::extra("disk.used,du,diskUsed", "what is used of it", |row| Some(Bytes(row.disk()?.1))),
        Column::extra("disk.avail,d,disk,diskAvail", "the rest", |row| row.disk().map(|(all, used)| Bytes(all - used))),
        Column::extra("disk.used_percent,dup,diskUsedPercent", "the share that is used",
            |row| row.disk().map(|(all, used)| Count(percent(used, all)))),
        Column::extra("file_desc.current,fdc", "its open files", |row| row.sample()?.open_files.map(Count)),
        Column::extra("file_desc.max,fdm", "their limit", |row| row.report.as_ref()?.machine.max_open_files.map(Count)),
        Column::extra("indexing.index_total,iito", "documents that it has indexed",
            |row| Some(Count(row.activity()?.indexed.total))),
        Column::extra("search.query_total,sqto", "passes of searches over its copies",
            |row| Some(Count(row.activity()?.queries.total))),
        Column::extra("search.scroll_current,scc", "scrolls that hold a pin on it",
            |row| Some(Count(row.report.as_ref()?.scrolls.open))),
        Column::extra("merges.current,mc", "merges under way", |row| Some(Count(row.activity()?.merges.current))),
    ]
}

#[derive(Deserialize)]
pub(in crate::api) struct Ids {
    /// Ids are never cut short.
    #[serde(rename = "full_id")]
    _full_id: Option<bool>,
}

pub(in crate::api) async fn nodes(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, ..)): Params<(TableParams, Ids, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let rows = rows(&node, &state, None).await;
    table.render(accepted, &node_columns(), &rows)
}

/// Without a node, it is about the copies that have none.
struct Allocation<'a> {
    node: Option<Row<'a>>,
    copies: u64,
    bytes: u64,
}

#[rustfmt::skip]
fn allocation_columns<'a>() -> Vec<Column<Allocation<'a>>> {
    vec![
        Column::new("shards,s", "the copies that are assigned to the node", |row| Some(Count(row.copies))),
        Column::new("disk.indices,di,diskIndices", "their size", |row| row.node.as_ref()?.disk().map(|_| Bytes(row.bytes))),
        Column::new("disk.used,du,diskUsed", "what is used of its disk", |row| Some(Bytes(row.node.as_ref()?.disk()?.1))),
        Column::new("disk.avail,da,diskAvail", "the rest",
            |row| row.node.as_ref()?.disk().map(|(all, used)| Bytes(all - used))),
        Column::new("disk.total,dt,diskTotal", "the size of its disk", |row| Some(Bytes(row.node.as_ref()?.disk()?.0))),
        Column::new("disk.percent,dp,diskPercent", "the share that is used",
            |row| row.node.as_ref()?.disk().map(|(all, used)| Count(percent(used, all)))),
        Column::new("host,h", "its machine", |row| Some(Cell::text(&row.node.as_ref()?.member.profile.host))),
        Column::new("ip", "its address", |row| Some(Cell::text(ip(&row.node.as_ref()?.member.profile)))),
        Column::new("node,n", "its name, or UNASSIGNED",
            |row| Some(Cell::text(row.node.as_ref().map_or("UNASSIGNED", |node| &node.member.profile.name)))),
    ]
}

pub(in crate::api) async fn allocation(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(Names { names }): Path<Names>,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let (nodes, stats) = tokio::join!(rows(&node, &state, names.as_deref()), stats_by_copy(&node));
    let bytes = |node: NodeId| stats.values().filter(|copy| copy.node == node).map(|copy| copy.bytes).sum::<u64>();
    let mut rows: Vec<_> =
        nodes.into_iter().map(|row| Allocation { copies: row.copies, bytes: bytes(row.id), node: Some(row) }).collect();
    let unassigned = state.indices().flat_map(|index| slots(&state.cluster, index)).filter(|slot| slot.copy.is_none());
    let copies = unassigned.count() as u64;
    rows.extend((copies > 0).then_some(Allocation { node: None, copies, bytes: 0 }));
    table.render(accepted, &allocation_columns(), &rows)
}

pub(in crate::api) async fn master(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let cluster = &node.coordinator.cluster().state().cluster;
    let columns: [Column<(NodeId, &Member)>; 4] = [
        Column::new("id", "the node that stands in for a master", |row| Some(Cell::text(row.0))),
        Column::new("host,h", "its machine", |row| Some(Cell::text(&row.1.profile.host))),
        Column::new("ip", "its address", |row| Some(Cell::text(ip(&row.1.profile)))),
        Column::new("node,n", "its name", |row| Some(Cell::text(&row.1.profile.name))),
    ];
    table.render(accepted, &columns, stand_in(cluster).map(|id| (id, &cluster.members[&id])).as_slice())
}

pub(in crate::api) async fn nodeattrs(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let cluster = &node.coordinator.cluster().state().cluster;
    type Row<'a> = (NodeId, &'a Member, (&'a str, &'a str));
    let columns: [Column<Row>; 6] = [
        Column::new("node,name", "the node's name", |row| Some(Cell::text(&row.1.profile.name))),
        Column::extra("id,nodeId", "its id", |row| Some(Cell::text(row.0))),
        Column::new("host,h", "its machine", |row| Some(Cell::text(&row.1.profile.host))),
        Column::new("ip,i", "its address", |row| Some(Cell::text(ip(&row.1.profile)))),
        Column::new("attr,attr.name", "the attribute", |row| Some(Cell::text(row.2.0))),
        Column::new("value,attr.value", "its value", |row| Some(Cell::text(row.2.1))),
    ];
    let members =
        select(cluster, node.coordinator.cluster().node(), None).into_iter().map(|id| (id, &cluster.members[&id]));
    let rows: Vec<_> = members.flat_map(|(id, member)| attributes(member).map(move |it| (id, member, it))).collect();
    table.render(accepted, &columns, &rows)
}

pub(in crate::api) async fn thread_pool(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(names): Path<Names>,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let state = node.coordinator.cluster().state();
    let nodes = rows(&node, &state, None).await;
    let columns: [Column<(&Row, &str, Queue)>; 9] = [
        Column::new("node_name,nn", "the node's name", |row| Some(Cell::text(&row.0.member.profile.name))),
        Column::extra("node_id,id", "its id", |row| Some(Cell::text(row.0.id))),
        Column::extra("host,h", "its machine", |row| Some(Cell::text(&row.0.member.profile.host))),
        Column::new("name,n", "search, or write for the requests that need memory", |row| Some(Cell::text(row.1))),
        Column::new("active,a", "jobs that run", |row| row.2.active.map(Count)),
        Column::new("queue,q", "jobs that wait", |row| Some(Count(row.2.queue))),
        Column::new("rejected,r", "jobs that were refused", |row| Some(Count(row.2.rejected))),
        Column::extra("completed,c", "jobs that have ended", |row| row.2.completed.map(Count)),
        Column::extra("size,sz,pool_size", "threads", |row| row.2.threads.map(Count)),
    ];
    let queues = nodes.iter().filter_map(|row| Some(row.report.as_ref()?.queues().map(|(name, it)| (row, name, it))));
    let rows: Vec<_> = queues.flatten().filter(|(_, name, _)| names.admit(name)).collect();
    table.render(accepted, &columns, &rows)
}
