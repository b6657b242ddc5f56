//! `_cat/tasks`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use coordinator::task::{Inquiry, Task};
use model::Profile;
use serde::Deserialize;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::tasks::Selection;
use crate::http::{Error, Params};

#[derive(Deserialize)]
pub(in crate::api) struct Detail {
    #[serde(default)]
    detailed: bool,
}

struct Row {
    task: Task,
    node: Profile,
}

#[rustfmt::skip]
fn columns(detailed: bool) -> [Column<Row>; 11] {
    let detail = if detailed { Column::<Row>::new } else { Column::extra };
    [
        Column::new("action,ac", "what kind of task it is", |row| Some(Cell::text(&row.task.action))),
        Column::new("task_id,ti", "its id", |row| Some(Cell::text(row.task.id))),
        Column::new("parent_task_id,pti", "always -", |_| Some(Cell::text("-"))),
        Column::new("type,ty", "always transport", |_| Some(Cell::text("transport"))),
        Column::new("start_time,start", "milliseconds since 1970", |row| Some(Cell::text(row.task.started_ms))),
        Column::new("running_time,time", "how long it has run", |row| Some(Cell::Time(row.task.running))),
        Column::new("ip,i", "its node's address", |row| Some(Cell::text(super::ip(&row.node)))),
        Column::new("node,n", "its node's name", |row| Some(Cell::text(&row.node.name))),
        Column::extra("user,u", "who asked for it", |row| row.task.origin.user.as_ref().map(Cell::text)),
        Column::extra("x_opaque_id,x", "its X-Opaque-Id", |row| row.task.origin.opaque_id.as_ref().map(Cell::text)),
        detail("description,desc", "what it works on", |row| Some(Cell::text(&row.task.description))),
    ]
}

pub(in crate::api) async fn tasks(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Params((selection, Detail { detailed }, table)): Params<(Selection, Detail, TableParams)>,
) -> Result<Response, Error> {
    let answers = selection.inquire(&node, Inquiry::default()).await;
    let state = node.coordinator.cluster().state();
    let row = |task: Task| Some(Row { node: state.cluster.members.get(&task.id.node)?.profile.clone(), task });
    let rows: Vec<_> = answers.into_iter().flat_map(|(_, tasks)| tasks).flatten().filter_map(row).collect();
    table.render(accepted, &columns(detailed), &rows)
}
