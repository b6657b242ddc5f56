//! `_cat/recovery`: a row for each open copy, on how it last caught up or how far it has got.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;

use super::stats_by_copy;
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::recovery::{Progress, RecoveryParams, percent};
use crate::http::{Error, Indices};

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Progress<'a>>> {
    use Cell::{Bytes, Count};
    vec![
        Column::new("index,i,idx", "the index", |row| Some(Cell::text(row.index))),
        Column::new("shard,s,sh", "the shard's number", |row| Some(Count(row.number.into()))),
        Column::extra("start_time_millis,start_millis", "when it began", |row| Some(Count(row.recovery.started_ms))),
        Column::extra("stop_time_millis,stop_millis", "when it ended", |row| row.recovery.finished_ms.map(Count)),
        Column::new("time,t,ti", "how long it has taken", |row| Some(Cell::Time(row.time()))),
        Column::new("type,ty", "peer, or existing_store for a copy that needed only its own disk",
            |row| Some(Cell::text(row.kind()))),
        Column::new("stage,st", "init, index (fetching files), translog (fetching the log) or done",
            |row| Some(Cell::text(row.stage()))),
        Column::new("source_host,shost", "the primary's machine",
            |row| Some(Cell::text(row.source.map_or("n/a", |source| &source.1.host)))),
        Column::new("source_node,snode", "the primary's node",
            |row| Some(Cell::text(row.source.map_or("n/a", |source| &source.1.name)))),
        Column::new("target_host,thost", "the copy's machine", |row| Some(Cell::text(&row.target.1.host))),
        Column::new("target_node,tnode", "the copy's node", |row| Some(Cell::text(&row.target.1.name))),
        Column::new("repository,rep", "always n/a", |_| Some(Cell::text("n/a"))),
        Column::new("snapshot,snap", "always n/a", |_| Some(Cell::text("n/a"))),
        Column::new("files,f", "the files that it lacked", |row| Some(Count(row.recovery.files))),
        Column::new("files_recovered,fr", "how many of them have come", |row| Some(Count(row.recovery.files_fetched))),
        Column::new("files_percent,fp", "their share",
            |row| Some(Cell::Text(percent(row.recovery.files_fetched, row.recovery.files)))),
        Column::new("files_total,tf", "the files that it needs, also those that it had",
            |row| Some(Count(row.recovery.files + row.recovery.files_reused))),
        Column::new("bytes,b", "the size of the files that it lacked", |row| Some(Bytes(row.recovery.bytes))),
        Column::new("bytes_recovered,br", "how much of that has come", |row| Some(Bytes(row.recovery.bytes_fetched))),
        Column::new("bytes_percent,bp", "its share",
            |row| Some(Cell::Text(percent(row.recovery.bytes_fetched, row.recovery.bytes)))),
        Column::new("bytes_total,tb", "the size of the files that it needs, also those that it had",
            |row| Some(Bytes(row.recovery.bytes + row.recovery.bytes_reused))),
        Column::new("translog_ops,to", "the operations that it lacked", |row| Some(Count(row.operations()))),
        Column::new("translog_ops_recovered,tor", "how many of them have come from the log",
            |row| Some(Count(row.recovery.operations))),
        Column::new("translog_ops_percent,top", "their share",
            |row| Some(Cell::Text(percent(row.recovery.operations, row.operations())))),
    ]
}

pub(in crate::api) async fn recovery(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, (table, params)): Indices<(TableParams, RecoveryParams)>,
) -> Result<Response, Error> {
    let indices = node.coordinator.resolve(&target.expanding(&[coordinator::Expand::All])).await?;
    let (stats, state) = (stats_by_copy(&node).await, node.coordinator.cluster().state());
    let rows: Vec<_> = indices.iter().flat_map(|index| params.select(&state.cluster, index, &stats)).collect();
    table.render(accepted, &columns(), &rows)
}
