//! `_cat/segments`: a row for each segment that searches see, in each copy.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use cluster::SegmentReport;
use model::Profile;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::Admin;
use crate::api::nodes::ip;
use crate::api::stats::{Census, Placed};
use crate::http::{Error, Indices};

struct Row<'a> {
    copy: &'a Placed<'a>,
    node: Option<&'a Profile>,
    position: u64,
    segment: &'a SegmentReport,
}

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Row<'a>>> {
    use Cell::{Bytes, Count};
    vec![
        Column::new("index,i,idx", "the index", |row| Some(Cell::text(&row.copy.index.name))),
        Column::new("shard,s,sh", "the shard's number", |row| Some(Count(row.copy.number().into()))),
        Column::new("prirep,p,pr,primaryOrReplica", "p for the primary, r for a replica",
            |row| Some(Cell::text(if row.copy.is_primary() { "p" } else { "r" }))),
        Column::new("ip", "the node's address", |row| Some(Cell::text(ip(row.node?)))),
        Column::extra("id", "the node's id", |row| Some(Cell::text(row.copy.copy.node))),
        Column::extra("node,n", "the node's name", |row| Some(Cell::text(&row.node?.name))),
        Column::new("segment,seg", "its file", |row| Some(Cell::text(&row.segment.name))),
        Column::new("generation,g,gen", "its place in the copy, from the oldest", |row| Some(Count(row.position))),
        Column::new("docs.count,dc,docsCount", "live documents", |row| Some(Count(row.segment.docs.into()))),
        Column::new("docs.deleted,dd,docsDeleted", "deleted ones", |row| Some(Count(row.segment.deleted_docs.into()))),
        Column::new("size,si", "its size", |row| Some(Bytes(row.segment.bytes))),
        Column::new("committed,ic,isCommitted", "whether the last flush holds it",
            |row| Some(Cell::text(row.segment.is_flushed))),
        Column::new("searchable,is,isSearchable", "always true", |_| Some(Cell::text(true))),
        Column::new("compound,ico,isCompound", "always true: a segment is one file", |_| Some(Cell::text(true))),
    ]
}

pub(in crate::api) async fn segments(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, (table, _)): Indices<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let census = Census::take(&node, &target.needing_open()).await?;
    let (copies, mut rows) = (census.copies(), Vec::new());
    for copy in &copies {
        let node = census.state.cluster.members.get(&copy.copy.node).map(|member| &member.profile);
        rows.extend((0..).zip(&copy.report.segments).map(|(position, segment)| Row { copy, node, position, segment }));
    }
    table.render(accepted, &columns(), &rows)
}
