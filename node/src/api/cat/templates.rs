//! `_cat/templates` and `_cat/component_templates`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use coordinator::template::{Entry, Layer};
use model::Section;
use serde_json::Value;

use super::table::{Cell, Column, Format, TableParams};
use crate::Node;
use crate::api::templates::find;
use crate::api::{Admin, Names};
use crate::http::{Error, Params, Path};

struct Row {
    entry: Entry,
    /// The components of a composable template, or the templates that use a component.
    related: Option<Vec<String>>,
}

impl Row {
    fn count(&self, count: fn(&Layer) -> Option<usize>) -> Option<Cell> {
        Some(Cell::Count(self.entry.template.layer.as_ref().and_then(count).unwrap_or(0) as u64))
    }

    fn related(&self) -> Option<Cell> {
        Some(self.related.as_deref().map_or_else(|| Cell::text(""), list))
    }
}

fn list(items: &[String]) -> Cell {
    Cell::Text(format!("[{}]", items.join(", ")))
}

/// The fields at the root of a mapping.
fn fields(layer: &Layer) -> Option<usize> {
    let mappings: Value = serde_json::from_str(layer.mappings.as_ref()?.get()).ok()?;
    Some(mappings["properties"].as_object()?.len())
}

pub(in crate::api) async fn templates(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(names): Path<Names>,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let legacy = find(&node, Section::LegacyTemplate, &names)?.into_iter().map(|entry| Row { entry, related: None });
    let composable = find(&node, Section::IndexTemplate, &names)?.into_iter();
    let composable = composable.map(|entry| Row { related: Some(entry.template.composed_of.clone()), entry });
    #[rustfmt::skip]
    let columns: Vec<Column<Row>> = vec![
        Column::new("name,n", "its name", |row| Some(Cell::text(&row.entry.name))),
        Column::new("index_patterns,t", "the names that it applies to",
            |row| Some(list(&row.entry.template.index_patterns))),
        Column::new("order,o,p", "its order or priority",
            |row| Some(Cell::text(row.entry.template.priority.unwrap_or(0)))),
        Column::new("version,v", "its version", |row| row.entry.template.version.map(Cell::text)),
        Column::new("composed_of,c", "its components", Row::related),
    ];
    table.render(accepted, &columns, &Vec::from_iter(legacy.chain(composable)))
}

pub(in crate::api) async fn component_templates(
    State(node): State<Arc<Node>>,
    accepted: Format,
    Path(names): Path<Names>,
    Params((table, _)): Params<(TableParams, Admin)>,
) -> Result<Response, Error> {
    let composable = find(&node, Section::IndexTemplate, &Names { names: None })?;
    let rows = find(&node, Section::ComponentTemplate, &names)?.into_iter().map(|entry| {
        let users = composable.iter().filter(|user| user.template.composed_of.contains(&entry.name));
        Row { related: Some(users.map(|user| user.name.clone()).collect()), entry }
    });
    #[rustfmt::skip]
    let columns: Vec<Column<Row>> = vec![
        Column::new("name,n", "its name", |row| Some(Cell::text(&row.entry.name))),
        Column::new("version,v", "its version", |row| row.entry.template.version.map(Cell::text)),
        Column::new("alias_count,a", "its aliases", |row| row.count(|layer| Some(layer.aliases.as_ref()?.len()))),
        Column::new("mapping_count,m", "the fields at the root of its mapping", |row| row.count(fields)),
        Column::new("settings_count,s", "its settings", |row| row.count(|layer| Some(layer.settings.as_ref()?.len()))),
        Column::new("metadata_count,me", "the keys of its _meta",
            |row| Some(Cell::Count(row.entry.template.meta.as_ref().map_or(0, |meta| meta.len() as u64)))),
        Column::new("included_in,i", "the templates that use it", Row::related),
    ];
    table.render(accepted, &columns, &Vec::from_iter(rows))
}
