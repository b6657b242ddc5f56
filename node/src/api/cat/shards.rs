//! `_cat/shards`: a row for each copy that serves, catches up or is missing.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use cluster::CopyStats;
use model::placement::why_unassigned;
use model::{CopyId, IndexRecord, NodeId, Profile, Shard};

use super::stats_by_copy;
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::{Admin, now_ms};
use crate::http::{Error, Indices};

#[derive(Clone)]
struct Row<'a> {
    index: &'a str,
    number: u32,
    primary: bool,
    state: &'static str,
    node: Option<(NodeId, &'a Profile)>,
    stats: Option<&'a CopyStats>,
    why_unassigned: Option<String>,
}

/// The rows of one shard, with its primary first. As in health, a copy that is down or has failed is unassigned.
fn rows<'a>(
    state: &'a model::State,
    index: &'a IndexRecord,
    (number, shard): (u32, &Shard),
    stats: &'a HashMap<CopyId, CopyStats>,
) -> Vec<Row<'a>> {
    let blank = Row {
        index: &index.name,
        number,
        primary: false,
        state: "UNASSIGNED",
        node: None,
        stats: None,
        why_unassigned: None,
    };
    let placed = shard.copies.iter().filter_map(|copy| {
        let member = state.cluster.members.get(&copy.node).filter(|_| copy.is_available(&state.cluster))?;
        Some(Row {
            primary: shard.primary == Some(copy.id),
            state: if copy.in_sync && shard.term > 0 { "STARTED" } else { "INITIALIZING" },
            node: Some((copy.node, &member.profile)),
            stats: stats.get(&copy.id),
            ..blank.clone()
        })
    });
    let mut rows: Vec<_> = placed.collect();
    let missing = || Row { why_unassigned: why_unassigned(state, index, shard, now_ms()), ..blank.clone() };
    if !rows.iter().any(|row| row.primary) {
        rows.push(Row { primary: true, ..missing() });
    }
    let wanted = 1 + index.settings.number_of_replicas() as usize;
    if rows.len() < wanted {
        rows.resize(wanted, missing());
    }
    rows.sort_by_key(|row| !row.primary);
    rows
}

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Row<'a>>> {
    use Cell::{Bytes, Count};
    vec![
        Column::new("index,i,idx", "the index", |row| Some(Cell::text(row.index))),
        Column::new("shard,s,sh", "the shard's number", |row| Some(Count(row.number.into()))),
        Column::new("prirep,p,pr,primaryOrReplica", "p for the primary, r for a replica",
            |row| Some(Cell::text(if row.primary { "p" } else { "r" }))),
        Column::new("state,st", "STARTED, INITIALIZING or UNASSIGNED", |row| Some(Cell::text(row.state))),
        Column::new("docs,d,dc", "documents that searches see", |row| Some(Count(row.stats?.docs))),
        Column::new("store,sto", "size on disk", |row| Some(Bytes(row.stats?.bytes))),
        Column::new("ip", "the node's address", |row| Some(Cell::text(super::ip(row.node?.1)))),
        Column::new("node,n", "the node's name", |row| Some(Cell::text(&row.node?.1.name))),
        Column::extra("id", "the node's id", |row| Some(Cell::text(row.node?.0))),
        Column::extra("host", "the machine that the node runs on", |row| Some(Cell::text(&row.node?.1.host))),
        Column::extra("segments.count,sc,segmentsCount", "segments", |row| Some(Count(row.stats?.segments.into()))),
        Column::extra("unassigned.reason,ur", "why the copy has no node",
            |row| row.why_unassigned.clone().map(Cell::Text)),
        Column::extra("unassigned.details,ud", "the same", |row| row.why_unassigned.clone().map(Cell::Text)),
    ]
}

pub(in crate::api) async fn shards(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, (table, _)): Indices<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let indices = node.coordinator.resolve(&target).await?;
    let (stats, state) = (stats_by_copy(&node).await, node.coordinator.cluster().state());
    let shards = indices.iter().flat_map(|index| (0..).zip(&index.shards).map(move |shard| (index, shard)));
    let rows: Vec<_> = shards.flat_map(|(index, shard)| rows(&state, index, shard, &stats)).collect();
    table.render(accepted, &columns(), &rows)
}
