//! `terms`: documents with any of a list of exact values.

use std::ops::Bound::Included;
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use mapping::{Field, FieldKind, ip};
use model::wildcard;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::{Binder, Target, unfit};
use super::range;
use super::run::{ColumnValues, Documents, Node, Term};
use crate::Error;
use crate::options::Options;

/// Up to this many terms are followed side by side. The documents of more are gathered beforehand.
const MAX_FOLLOWED: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Terms {
    field: String,
    values: Vec<String>,
}

impl Terms {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let (field, values) = options.field(&["boost", "_name", "value_type"])?;
        let values = match values {
            Value::Array(values) => values.iter().map(|value| options.as_text(&field, value)).collect(),
            Value::Object(_) => Err(options.error("does not support a terms lookup")),
            _ => Err(options.invalid(&field, "an array")),
        };
        Ok(Self { values: values?, field })
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        any_value(binder, &self.field, &self.values)
    }
}

/// The documents whose field has any of `values`, unscored.
pub(super) fn any_value(binder: &mut Binder, name: &str, values: &[String]) -> Result<Node, Error> {
    let index = binder.shard.index;
    if values.len() > 1 && values.len() > index.settings.max_terms_count() as usize {
        return Err(Error::IllegalArgument(format!(
            "the query has {} terms, and [index.max_terms_count] allows {}",
            values.len(),
            index.settings.max_terms_count()
        )));
    }
    binder.count_clauses(1)?;
    match binder.target(name)? {
        Target::Id => Ok(Node::leaf(Documents::Ids(values.to_vec()))),
        Target::Index if values.iter().any(|pattern| wildcard::matches(pattern, &index.name)) => Ok(Node::Everything),
        Target::Index | Target::Unmapped => Ok(Node::Nothing),
        Target::Field(field) => match field.kind {
            FieldKind::Text { .. } | FieldKind::Keyword { .. } => any_term(binder, field, values),
            FieldKind::Ip => any_network(binder, field, values),
            _ => {
                let codes = values.iter().filter_map(|value| codes(field, value, binder.shard.now_ms).transpose());
                Ok(ColumnValues::codes(field.id, codes.collect::<Result<_, _>>().map_err(unfit(field))?))
            }
        },
    }
}

fn any_term(binder: &Binder, field: &Field, terms: &[impl AsRef<[u8]>]) -> Result<Node, Error> {
    if terms.len() > MAX_FOLLOWED {
        return Ok(Documents::with_terms(binder.shard.checkpoint, field, terms));
    }
    let find = |term: &_| Term::find(binder.shard.checkpoint, field, AsRef::as_ref(term));
    let found = terms.iter().map(|term| Ok(find(term)?.map_or(Node::Nothing, Node::leaf)));
    Ok(Node::any_of(found.collect::<Result<_, Error>>()?, 1))
}

fn any_network(binder: &Binder, field: &Field, values: &[String]) -> Result<Node, Error> {
    let (mut addresses, mut networks) = (Vec::new(), Vec::new());
    for value in values {
        match ip::network(value).map_err(unfit(field))? {
            (first, last) if first == last => addresses.push(first),
            (first, last) => networks.push((Included(first.into()), Included(last.into()))),
        }
    }
    Ok(Node::any_of(vec![any_term(binder, field, &addresses)?, ColumnValues::terms(field.id, networks)], 1))
}

/// The codes that equal `value`. A date without a time stands for its whole day.
fn codes(field: &Field, value: &str, now_ms: i64) -> Result<Option<RangeInclusive<u64>>, mapping::Error> {
    match &field.kind {
        FieldKind::Number(number) => Ok(number.exactly(value)?.map(|code| code..=code)),
        FieldKind::Date(format) | FieldKind::DateNanos(format) => {
            range::dates(&field.kind, (Included(value), Included(value)), format, &TimeZone::UTC, now_ms).map(Some)
        }
        kind => kind.code(value).map(|code| Some(code..=code)),
    }
}
