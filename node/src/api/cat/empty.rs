//! The tables of things that Ostraca does not have. They have their columns, and never a row.

use axum::response::Response;

use super::table::{Column, Format, TableParams};
use crate::api::Admin;
use crate::http::{Error, Params};

type Asked = Params<(TableParams, Admin)>;

fn table(
    accepted: Format,
    Params((table, _)): Asked,
    why: &'static str,
    names: &[&'static str],
) -> Result<Response, Error> {
    let columns: Vec<Column<()>> = names.iter().map(|names| Column::new(names, why, |_| None)).collect();
    table.render(accepted, &columns, &[])
}

pub(in crate::api) async fn fielddata(accepted: Format, asked: Asked) -> Result<Response, Error> {
    table(accepted, asked, "columns are read from disk", &["id", "host,h", "ip", "node,n", "field,f", "size,s"])
}

pub(in crate::api) async fn pending_tasks(accepted: Format, asked: Asked) -> Result<Response, Error> {
    let names = ["insertOrder,o", "timeInQueue,t", "priority,p", "source,s"];
    table(accepted, asked, "changes of state are not queued", &names)
}

pub(in crate::api) async fn plugins(accepted: Format, asked: Asked) -> Result<Response, Error> {
    table(accepted, asked, "there are no plugins", &["name,n", "component,c", "version,v"])
}
