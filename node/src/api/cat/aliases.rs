//! `_cat/aliases`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use model::Alias;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::{Admin, Names};
use crate::http::{Error, Indices, Path};

struct Row<'a> {
    name: &'a str,
    index: &'a str,
    alias: &'a Alias,
}

fn or_dash(value: Option<impl ToString>) -> Option<Cell> {
    Some(value.map_or_else(|| Cell::text("-"), Cell::text))
}

#[rustfmt::skip]
fn columns<'a>() -> Vec<Column<Row<'a>>> {
    vec![
        Column::new("alias,a", "its name", |row| Some(Cell::text(row.name))),
        Column::new("index,i,idx", "one of its indices", |row| Some(Cell::text(row.index))),
        Column::new("filter,f,fi", "* if it has a filter", |row| or_dash(row.alias.filter.as_ref().and(Some("*")))),
        Column::new("routing.index,ri,routingIndex", "routing of writes and gets",
            |row| or_dash(row.alias.index_routing.as_ref())),
        Column::new("routing.search,rs,routingSearch", "routing of searches",
            |row| or_dash(row.alias.search_routing.as_ref())),
        Column::new("is_write_index,w,isWriteIndex", "whether writes go to this index",
            |row| or_dash(row.alias.is_write_index)),
    ]
}

pub(in crate::api) async fn aliases(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(names): Path<Names>,
    Indices(target, (table, _)): Indices<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let (found, names) = (node.coordinator.aliases(&target).await?, names.of_aliases());
    let rows = found.iter().flat_map(|(index, all)| all.iter().map(move |(name, alias)| Row { name, index, alias }));
    let rows: Vec<_> = rows.filter(|row| names.as_ref().is_none_or(|names| names.admit(row.name))).collect();
    table.render(accepted, &columns(), &rows)
}
