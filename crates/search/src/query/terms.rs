//! `terms`: documents with any of a list of exact values.

use std::ops::Bound::Included;
use std::ops::RangeInclusive;

use engine::Checkpoint;
use jiff::tz::TimeZone;
use mapping::{Field, FieldKind, ip};
use model::wildcard;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::{Binder, Target, unfit};
use super::expr::Expr;
use super::lookup::TermsLookup;
use super::range;
use super::run::{ColumnValues, Documents, Node};
use super::spans::Relation;
use crate::options::Options;
use crate::{Error, Shard};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) field: String,
    pub(super) values: Vec<String>,
    pub(super) lookup: Option<TermsLookup>,
}

impl Terms {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let (field, json) = options.field(&["boost", "_name", "value_type"])?;
        let (values, lookup) = match json {
            Value::Array(values) => (values.as_slice(), None),
            Value::Object(_) => (&[][..], Some(options.within(&field, json, TermsLookup::parse)?)),
            _ => return Err(options.invalid(&field, "an array")),
        };
        let values = values.iter().map(|value| options.as_text(&field, value)).collect::<Result<_, _>>()?;
        Ok(Self { field, values, lookup })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let values = self.lookup.as_ref().map_or(Ok(&self.values[..]), TermsLookup::values)?;
        any_value(binder, binder.target(&self.field)?, values)
    }
}

/// The documents that have any of `values`, each with the score 1.
pub(super) fn any_value<'a>(
    binder: &mut Binder<'a>,
    target: Target<'a>,
    values: &[impl AsRef<str>],
) -> Result<Expr<'a>, Error> {
    let (Shard { index, checkpoint, now_ms, .. }, values) = (binder.shard, values.iter().map(AsRef::as_ref));
    if values.len() > 1 && values.len() > index.settings.max_terms_count() as usize {
        return Err(Error::IllegalArgument(format!(
            "the query has {} terms, and [index.max_terms_count] allows {}",
            values.len(),
            index.settings.max_terms_count()
        )));
    }
    binder.count_clauses(1)?;
    let shown = Expr::show_any(target.name(), values.clone());
    let is_wanted = |name| values.clone().any(|pattern| wildcard::matches(pattern, name));
    let node = match target {
        Target::Id => Documents::with_ids(checkpoint, values.map(str::to_owned).collect()),
        Target::Index if binder.shard.names().any(is_wanted) => Node::Everything,
        Target::Index | Target::Unmapped => return Ok(Expr::Nothing),
        Target::Key(field, key) => {
            let key = binder.key(key);
            return Ok(Expr::Terms(field, values.map(|value| key.term(value)).collect()));
        }
        Target::Field(field) => match field.kind {
            FieldKind::Text { .. } | FieldKind::Keyword { .. } => {
                let terms = values.map(|value| field.term(value)).collect::<Result<_, _>>();
                return Ok(Expr::Terms(field, terms.map_err(unfit(field))?));
            }
            FieldKind::Range(_) => {
                binder.count_clauses(values.len().saturating_sub(1))?;
                let holding =
                    |it| Relation::Intersects.to((Included(it), Included(it)), field, (None, &TimeZone::UTC), binder);
                Node::any_of(values.map(holding).collect::<Result<_, _>>()?, 1)
            }
            FieldKind::Ip => any_network(checkpoint, field, values)?,
            _ => {
                let codes = values.filter_map(|value| codes(field, value, now_ms).transpose());
                ColumnValues::codes(field.id, codes.collect::<Result<_, _>>().map_err(unfit(field))?)
            }
        },
    };
    Ok(Expr::filter(node, shown))
}

fn any_network<'v>(
    checkpoint: &Checkpoint,
    field: &Field,
    values: impl Iterator<Item = &'v str>,
) -> Result<Node, Error> {
    let (mut addresses, mut networks) = (Vec::new(), Vec::new());
    for value in values {
        match ip::network(value).map_err(unfit(field))? {
            (first, last) if first == last => addresses.push(first.into()),
            (first, last) => networks.push((Included(first.into()), Included(last.into()))),
        }
    }
    let addresses = Documents::with_terms(checkpoint, field, &addresses);
    Ok(Node::any_of(vec![addresses, ColumnValues::terms(field.id, networks)], 1))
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
