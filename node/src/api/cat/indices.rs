//! `_cat/indices`.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use cluster::CopyStats;
use model::{ClusterRecord, CopyId, Health, IndexRecord, Status};
use serde::Deserialize;

use super::stats_by_copy;
use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::{Admin, date};
use crate::http::{Error, Indices};

#[derive(Deserialize)]
pub(crate) struct Filter {
    health: Option<Status>,
    /// The columns of the primaries are there without it.
    #[serde(rename = "pri")]
    _pri: Option<bool>,
}

struct Row<'a> {
    index: &'a IndexRecord,
    status: Status,
    /// `None` unless every primary answered: a part of the documents must not pass for all of them.
    primaries: Option<Vec<&'a CopyStats>>,
    copies: Vec<&'a CopyStats>,
}

impl<'a> Row<'a> {
    fn new(cluster: &ClusterRecord, index: &'a IndexRecord, stats: &'a HashMap<CopyId, CopyStats>) -> Self {
        Self {
            index,
            status: Health::of(cluster, [index]).status,
            primaries: index.shards.iter().map(|shard| stats.get(&shard.primary?)).collect(),
            copies: index
                .shards
                .iter()
                .flat_map(|shard| &shard.copies)
                .filter_map(|copy| stats.get(&copy.id))
                .collect(),
        }
    }

    fn of_primaries(&self, value: fn(&CopyStats) -> u64) -> Option<u64> {
        Some(self.primaries.as_ref()?.iter().copied().map(value).sum())
    }

    fn of_copies(&self, value: fn(&CopyStats) -> u64) -> u64 {
        self.copies.iter().copied().map(value).sum()
    }
}

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Row<'a>>> {
    use Cell::{Bytes, Count};
    vec![
        Column::new("health,h", "green, yellow or red", |row| Some(Cell::text(row.status))),
        Column::new("status,s", "open or close", |row| Some(Cell::text(if row.index.closed { "close" } else { "open" }))),
        Column::new("index,i,idx", "its name", |row| Some(Cell::text(&row.index.name))),
        Column::new("uuid,id", "its id", |row| Some(Cell::text(row.index.id))),
        Column::new("pri,p,shards.primary", "shards", |row| Some(Count(row.index.shards.len() as u64))),
        Column::new("rep,r,shards.replica", "replicas of each shard",
            |row| Some(Count(row.index.settings.number_of_replicas().into()))),
        Column::new("docs.count,dc,docsCount", "documents that searches see",
            |row| row.of_primaries(|copy| copy.docs).map(Count)),
        Column::new("docs.deleted,dd,docsDeleted", "deleted documents that no merge has dropped yet",
            |row| row.of_primaries(|copy| copy.deleted_docs).map(Count)),
        Column::new("store.size,ss,storeSize", "size of all copies",
            |row| Some(Bytes(row.of_copies(|copy| copy.bytes)))),
        Column::new("pri.store.size", "size of the primaries", |row| row.of_primaries(|copy| copy.bytes).map(Bytes)),
        Column::extra("segments.count,sc,segmentsCount", "segments in all copies",
            |row| Some(Count(row.of_copies(|copy| copy.segments.into())))),
        Column::extra("pri.segments.count", "segments in the primaries",
            |row| row.of_primaries(|copy| copy.segments.into()).map(Count)),
        Column::extra("creation.date,cd", "when it was created, in milliseconds since 1970",
            |row| Some(Count(row.index.created_ms))),
        Column::extra("creation.date.string,cds", "the same as a date",
            |row| date(row.index.created_ms).ok().map(Cell::Text)),
    ]
}

pub(in crate::api) async fn indices(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, (table, filter, _)): Indices<(TableParams, Filter, Admin)>,
) -> Result<Response, Error> {
    let indices = node.coordinator.resolve(&target).await?;
    let (stats, state) = (stats_by_copy(&node).await, node.coordinator.cluster().state());
    let rows = indices.iter().map(|index| Row::new(&state.cluster, index, &stats));
    let rows: Vec<_> = rows.filter(|row| filter.health.is_none_or(|status| row.status == status)).collect();
    table.render(accepted, &columns(), &rows)
}
