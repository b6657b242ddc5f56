//! `exists`: documents with a value in a field, in any field of an object, or in any that a pattern names.

use mapping::{Field, FieldKind};
use model::wildcard;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, unsupported_field};
use super::run::{ColumnValues, HasText, Node};
use crate::Error;
use crate::options::Options;

/// The metadata that every document has.
const ALWAYS_THERE: [&str; 4] = ["_id", "_index", "_seq_no", "_version"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Exists {
    field: String,
}

impl Exists {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.required_text("field")?;
        if field.is_empty() {
            return Err(options.invalid("field", "the name of a field"));
        }
        Ok(Self { field })
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        let (name, mapping) = (self.field.as_str(), binder.shard.mapping);
        if ALWAYS_THERE.iter().any(|always| wildcard::matches(name, always)) {
            return Ok(Node::Everything);
        }
        let fields = match mapping.field(name) {
            Some(field) => vec![field],
            None if mapping::is_metadata(name) => return Err(unsupported_field(name)),
            None if name.contains('*') => mapping.fields_like(name).into_iter().map(|(_, field)| field).collect(),
            None => mapping.fields_under(name),
        };
        binder.count_clauses(fields.len())?;
        Ok(Node::any_of(fields.into_iter().map(|field| has_value(binder, field)).collect(), 1))
    }
}

pub(super) fn has_value(binder: &Binder, field: &Field) -> Node {
    match field.kind {
        FieldKind::Text { .. } => HasText::node(binder.shard.checkpoint, field.id),
        _ => ColumnValues::codes(field.id, vec![0..=u64::MAX]),
    }
}
