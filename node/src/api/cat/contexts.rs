//! `_cat/contexts`: the open scrolls and points in time, the oldest first.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use cluster::ContextReport;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::now_ms;
use crate::http::{Error, Indices};

struct Row {
    context: ContextReport,
    indices: String,
    age: Duration,
}

#[rustfmt::skip]
fn columns() -> Vec<Column<Row>> {
    use Cell::{Bytes, Count, Time};
    vec![
        Column::new("type,t", "scroll or pit", |row| Some(Cell::text(row.context.kind))),
        Column::new("index,i", "its indices", |row| Some(Cell::text(&row.indices))),
        Column::new("age,a", "time since it was opened", |row| Some(Time(row.age))),
        Column::new("idle", "time since it was last used", |row| Some(Time(row.context.idle))),
        Column::new("keep_alive,ka", "idle time at which it expires", |row| Some(Time(row.context.keep_alive))),
        Column::new("pinned,p", "size of its segments that searches no longer use, on all copies",
            |row| Some(Bytes(row.context.pinned_bytes))),
        Column::extra("id", "its name in errors", |row| Some(Cell::text(row.context.id))),
        Column::extra("creation.date,cd", "when it was opened, in milliseconds since 1970",
            |row| Some(Count(row.context.opened_ms))),
    ]
}

pub(in crate::api) async fn contexts(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Indices(target, table): Indices<TableParams>,
) -> Result<Response, Error> {
    let wanted: HashSet<_> = node.coordinator.resolve(&target).await?.iter().map(|index| index.id).collect();
    let cluster = node.coordinator.cluster();
    let (mut contexts, state, now_ms) = (cluster.contexts().await, cluster.state(), now_ms());
    contexts.retain(|context| target.expression.is_none() || context.indices.iter().any(|id| wanted.contains(id)));
    let is_shown =
        |&id: &_| state.index(id).is_none_or(|it| node.coordinator.permit().allows(&state.catalog, &it.name));
    contexts.retain(|context| context.indices.iter().all(is_shown));
    let row = |context: ContextReport| {
        let mut names: Vec<_> = context.indices.iter().filter_map(|&id| Some(state.index(id)?.name.as_str())).collect();
        names.sort_unstable();
        Row { indices: names.join(","), age: Duration::from_millis(now_ms.saturating_sub(context.opened_ms)), context }
    };
    table.render(accepted, &columns(), &Vec::from_iter(contexts.into_iter().map(row)))
}
