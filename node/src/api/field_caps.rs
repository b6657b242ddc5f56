//! `_field_caps`: which types a field has across indices, and what can be done with it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::State;
use mapping::{Field, Mapping};
use model::{Kind, wildcard};
use search::Query;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::List;
use crate::Node;
use crate::http::{Body, Error, Indices, Json};

const MAX_PATTERNS: usize = 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CapsParams {
    fields: Vec<String>,
    include_unmapped: bool,
    /// If any are given, only fields of these types are shown.
    types: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CapsRequest {
    fields: Option<List>,
    index_filter: Option<Value>,
}

/// A field in one index.
struct Caps {
    type_name: &'static str,
    searchable: bool,
    aggregatable: bool,
    meta: Map<String, Value>,
}

impl Caps {
    fn of(field: &Field) -> Self {
        let meta = field.meta().cloned().unwrap_or_default();
        Self {
            type_name: family(field),
            searchable: field.indexed || field.doc_values,
            aggregatable: field.doc_values,
            meta,
        }
    }

    fn none(type_name: &'static str) -> Self {
        Self { type_name, searchable: false, aggregatable: false, meta: Map::new() }
    }
}

pub(super) async fn describe(
    State(node): State<Arc<Node>>,
    Indices(target, params): Indices<CapsParams>,
    Body(request): Body<CapsRequest>,
) -> Result<Json<Value>, Error> {
    let patterns = [params.fields, request.fields.map(List::items).unwrap_or_default()].concat();
    if !(1..=MAX_PATTERNS).contains(&patterns.len()) {
        return Err(Kind::Validation.because(format_args!("[fields] needs from 1 to {MAX_PATTERNS} names")).into());
    }
    let indices = match &request.index_filter {
        Some(filter) => node.coordinator.indices_for(&target, Query::parse(filter)?).await?,
        None => node.coordinator.resolve(&target.needing_open()).await?,
    };
    let mut fields = BTreeMap::<String, BTreeMap<&str, Caps>>::new();
    for index in &indices {
        for (name, caps) in of_mapping(&*node.coordinator.cluster().mapping(index.id)?, &patterns) {
            if params.types.is_empty() || params.types.iter().any(|wanted| wanted == caps.type_name) {
                fields.entry(name).or_default().insert(&index.name, caps);
            }
        }
    }
    let names: Vec<_> = indices.iter().map(|index| index.name.as_str()).collect();
    let fields = fields.into_iter().map(|(name, mut by_index)| {
        if params.include_unmapped {
            names.iter().for_each(|index| _ = by_index.entry(index).or_insert(Caps::none("unmapped")));
        }
        (name, by_type(&by_index))
    });
    Ok(Json(json!({"indices": names, "fields": Value::from_iter(fields)})))
}

/// The fields that the patterns name, and the objects around them.
fn of_mapping(mapping: &Mapping, patterns: &[String]) -> BTreeMap<String, Caps> {
    let mut found = BTreeMap::new();
    for (name, field) in mapping.fields_like("*") {
        let objects = name.match_indices('.').map(|(end, _)| &name[..end]).filter(|path| mapping.is_object(path));
        let is_wanted = |name| patterns.iter().any(|pattern| wildcard::matches(pattern, name));
        let wanted = is_wanted(name);
        if wanted {
            found.insert(name.to_owned(), Caps::of(field));
        }
        found.extend(
            objects
                .filter(|path| wanted || is_wanted(path))
                .map(|path| (path.to_owned(), Caps::none(mapping.nested(path).map_or("object", |_| "nested")))),
        );
    }
    for (name, key) in
        patterns.iter().filter(|name| !name.contains('*')).filter_map(|name| Some((name, mapping.flattened_key(name)?)))
    {
        found.insert(name.clone(), Caps::of(key.field));
    }
    found
}

/// As in Elasticsearch, types that answer the same queries go by one name.
fn family(field: &Field) -> &'static str {
    match field.type_name() {
        "search_as_you_type" | "flattened" | "binary" => field.type_name(),
        _ => field.kind.name(),
    }
}

/// Indices are named only where they differ.
fn by_type(by_index: &BTreeMap<&str, Caps>) -> Value {
    let types: BTreeSet<_> = by_index.values().map(|caps| caps.type_name).collect();
    let describe = |type_name: &str| {
        let indices_where = |test: fn(&Caps) -> bool| -> Vec<_> {
            by_index
                .iter()
                .filter(|(_, caps)| caps.type_name == type_name && test(caps))
                .map(|(index, _)| index)
                .collect()
        };
        let all = indices_where(|_| true);
        let mut described = json!({"type": type_name, "metadata_field": false});
        for (ability, lacking) in [
            ("searchable", indices_where(|caps| !caps.searchable)),
            ("aggregatable", indices_where(|caps| !caps.aggregatable)),
        ] {
            described[ability] = lacking.is_empty().into();
            if (1..all.len()).contains(&lacking.len()) {
                described[format!("non_{ability}_indices")] = json!(lacking);
            }
        }
        let mut meta = BTreeMap::<_, BTreeSet<_>>::new();
        for (key, value) in by_index.values().filter(|caps| caps.type_name == type_name).flat_map(|caps| &caps.meta) {
            meta.entry(key).or_default().extend(value.as_str());
        }
        if !meta.is_empty() {
            described["meta"] = json!(meta);
        }
        if types.len() > 1 {
            described["indices"] = json!(all);
        }
        described
    };
    types.iter().map(|type_name| (*type_name, describe(type_name))).collect()
}
