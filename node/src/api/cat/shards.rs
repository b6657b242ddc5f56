//! `_cat/shards`: a row for each copy that serves, catches up or is missing.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use cluster::CopyStats;
use model::placement::why_unassigned;
use model::{CopyId, IndexRecord, NodeId, Profile};

use super::stats_by_copy;
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::routing::{Slot, slots};
use crate::api::{Admin, now_ms};
use crate::http::{Error, Indices};

struct Row<'a> {
    index: &'a str,
    number: u32,
    primary: bool,
    state: &'static str,
    node: Option<(NodeId, &'a Profile)>,
    stats: Option<&'a CopyStats>,
    why_unassigned: Option<String>,
}

fn row<'a>(
    state: &'a model::State,
    index: &'a IndexRecord,
    slot: Slot,
    stats: &'a HashMap<CopyId, CopyStats>,
) -> Row<'a> {
    Row {
        index: &index.name,
        number: slot.number,
        primary: slot.is_primary,
        state: slot.state,
        node: slot.copy.and_then(|copy| Some((copy.node, &state.cluster.members.get(&copy.node)?.profile))),
        stats: slot.copy.and_then(|copy| stats.get(&copy.id)),
        why_unassigned: slot.copy.is_none().then(|| why_unassigned(state, index, slot.shard, now_ms())).flatten(),
    }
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
    let indices = node.coordinator.resolve(&target.expanding(&[coordinator::Expand::All])).await?;
    let (stats, state) = tokio::join!(stats_by_copy(&node), node.coordinator.cluster().measured_state());
    let slots = indices.iter().flat_map(|index| slots(&state.cluster, index).map(move |slot| (index, slot)));
    let rows: Vec<_> = slots.map(|(index, slot)| row(&state, index, slot, &stats)).collect();
    table.render(accepted, &columns(), &rows)
}
