//! `exists`: documents with a value in a field, in any field of an object, or in any that a pattern names.

use std::ops::Bound::Unbounded;

use mapping::{Field, FieldKind};
use model::wildcard;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, unsupported_field};
use super::expr::Expr;
use super::keyed;
use super::run::{ColumnValues, Documents, HasText, Node, Pattern};
use crate::Error;
use crate::options::Options;

/// The metadata that every document has.
const ALWAYS_THERE: [&str; 4] = ["_id", "_index", "_seq_no", "_version"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Exists {
    pub(super) field: String,
}

impl Exists {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.required_text("field")?;
        if field.is_empty() {
            return Err(options.invalid("field", "the name of a field"));
        }
        Ok(Self { field })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        in_fields(binder, &self.field)
    }
}

/// `name` is that of a field or an object, or a pattern.
pub(super) fn in_fields<'a>(binder: &mut Binder<'a>, name: &str) -> Result<Expr<'a>, Error> {
    let mapping = binder.shard.mapping;
    if ALWAYS_THERE.iter().any(|always| wildcard::matches(name, always)) {
        return Ok(Expr::Everything);
    }
    if let Some(key) = mapping.flattened_key(name).filter(|_| !name.contains('*')) {
        return keyed::has_value(binder, &key);
    }
    let fields = match mapping.field(name) {
        Some(field) => vec![field],
        None if mapping::is_metadata(name) => return Err(unsupported_field(name)),
        None if name.contains('*') => mapping.fields_like(name).into_iter().map(|(_, field)| field).collect(),
        None => mapping.fields_under(name),
    };
    binder.count_clauses(fields.iter().filter(|field| binder.has_values(field)).count().max(1))?;
    let nodes = fields.into_iter().map(|field| has_value(binder, field)).collect();
    Ok(Expr::filter(Node::any_of(nodes, 1), format!("_exists_:{name}")))
}

pub(super) fn has_value(binder: &Binder, field: &Field) -> Node {
    let checkpoint = binder.shard.checkpoint;
    match field.kind {
        _ if field.constant().is_some() => Node::Everything,
        FieldKind::Text { .. } => HasText::node(checkpoint, field.id),
        FieldKind::Completion(_) => Documents::with_pattern(checkpoint, field, Pattern::Range((Unbounded, Unbounded))),
        _ => ColumnValues::codes(field.id, vec![0..=u64::MAX]),
    }
}
