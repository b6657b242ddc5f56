//! The total order of a search: sort values, then shard, then position.

use std::cmp::Ordering;

use mapping::{DateFormat, FieldKind, Mapping};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::distance::Distance;
use super::key::{Missing, Mode, SortKey};
use super::kind::Kind;
use super::nested::NestedSort;
use crate::hit::SortValue;
use crate::{Address, Cursor, Error, geo};

const MAX_KEYS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    /// Never empty.
    pub(super) keys: Vec<Key>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Key {
    pub(super) subject: Subject,
    pub(super) descending: bool,
    pub(super) kind: Kind,
    pub(super) mode: Mode,
    /// The value of a document that has none.
    pub(super) missing: SortValue,
    /// Whether numbers of any kind are turned into the key's.
    pub(super) casts: bool,
    pub(super) nested: Option<NestedSort>,
    pub(super) distance: Option<Distance>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Subject {
    Score,
    Doc,
    Index,
    Field(String),
    SeqNo,
}

impl Order {
    /// Resolves `sort` against the mappings of the indices that are searched, each with the name of its index.
    pub(crate) fn new(sort: &[SortKey], mappings: &[(&str, &Mapping)]) -> Result<Self, Error> {
        if sort.len() > MAX_KEYS {
            return Err(Error::IllegalArgument(format!("[sort] takes at most {MAX_KEYS} keys")));
        }
        let by_score = [SortKey::by("_score")];
        let sort = if sort.is_empty() { &by_score } else { sort };
        Ok(Self { keys: sort.iter().map(|key| Key::new(key, mappings)).collect::<Result<_, _>>()? })
    }

    pub(crate) fn compare(&self, a: &Cursor, b: &Cursor) -> Ordering {
        let mut values = self.keys.iter().zip(a.values.iter().zip(&b.values));
        let first_difference = values.find_map(|(key, (a, b))| Some(key.compare(a, b)).filter(|order| order.is_ne()));
        first_difference.unwrap_or_else(|| a.address.cmp(&b.address))
    }

    pub(crate) fn uses_score(&self) -> bool {
        self.keys.iter().any(|key| key.subject == Subject::Score)
    }

    pub(crate) fn starts_with_best_score(&self) -> bool {
        self.keys[0].subject == Subject::Score && self.keys[0].descending
    }

    /// Whether this is the default order, whose hits show no sort values.
    pub(crate) fn is_by_relevance(&self) -> bool {
        self.keys.len() == 1 && self.starts_with_best_score()
    }

    /// Whether hits come shard after shard, each in the order of its checkpoint.
    pub(crate) fn is_by_address(&self) -> bool {
        self.keys[0].subject == Subject::Doc && !self.keys[0].descending
    }

    /// The place behind every hit that has these sort values.
    pub(crate) fn cursor_after(&self, values: &[Value]) -> Result<Cursor, Error> {
        if values.len() != self.keys.len() {
            let (given, wanted) = (values.len(), self.keys.len());
            return Err(Error::IllegalArgument(format!("[search_after] has {given} value(s) but [sort] has {wanted}")));
        }
        let values = self.keys.iter().zip(values).map(|(key, value)| match value {
            Value::Null => Ok(key.missing.clone()),
            value => key.kind.read(value).ok_or_else(|| key.unreadable("search_after", value)),
        });
        Ok(Cursor { values: values.collect::<Result<_, _>>()?, address: Address::END })
    }

    /// Whether a cursor from outside could be one of this order.
    pub(crate) fn admits(&self, cursor: &Cursor) -> bool {
        let fits = |(key, value): (&Key, _)| key.kind.is_numeric() == matches!(value, &SortValue::Number(_));
        cursor.values.len() == self.keys.len() && self.keys.iter().zip(&cursor.values).all(fits)
    }

    /// Appends the `sort` array of a hit.
    pub(crate) fn write(&self, cursor: &Cursor, out: &mut Vec<u8>) -> Result<(), Error> {
        for (n, (key, value)) in self.keys.iter().zip(&cursor.values).enumerate() {
            out.push(if n == 0 { b'[' } else { b',' });
            key.kind.write(value, out)?;
        }
        out.push(b']');
        Ok(())
    }
}

impl Key {
    fn new(written: &SortKey, mappings: &[(&str, &Mapping)]) -> Result<Self, Error> {
        let SortKey { field, descending, .. } = written;
        let (subject, mut kind) = match field.as_str() {
            _ if let Some(distance) = &written.distance => {
                mappings
                    .iter()
                    .try_for_each(|(_, mapping)| geo::field(mapping, field, distance.ignore_unmapped).map(drop))?;
                (Subject::Field(field.clone()), Kind::Double)
            }
            "_seq_no" => (Subject::SeqNo, Kind::Unsigned),
            "_score" => (Subject::Score, Kind::Float),
            "_doc" | "_shard_doc" => (Subject::Doc, Kind::Long),
            "_index" => (Subject::Index, Kind::Keyword),
            _ => (Subject::Field(field.clone()), common_kind(written, mappings)?),
        };
        let mode = written.mode.unwrap_or(if *descending { Mode::Max } else { Mode::Min });
        if !kind.is_numeric() && !matches!(mode, Mode::Min | Mode::Max) {
            let reason = format!("the sort on [{field}] takes the [mode] min or max, since the field is not numeric");
            return Err(Error::QueryShard(reason));
        }
        if let (Mode::Sum, Kind::Int) = (mode, &kind) {
            kind = Kind::Long;
        }
        match (&written.format, &mut kind) {
            (Some(pattern), Kind::Date { formats, printed, .. }) => {
                *formats = vec![DateFormat::parse(pattern)?];
                *printed = true;
            }
            (Some(_), Kind::Unknown) | (None, _) => {}
            (Some(_), _) => {
                return Err(Error::IllegalArgument(format!("the sort on [{field}] has a [format], but is no date")));
            }
        }
        check_paths(written, mappings)?;
        let (casts, nested, distance) =
            (written.numeric_type.is_some(), written.nested.clone(), written.distance.clone());
        let mut key =
            Self { subject, descending: *descending, kind, mode, missing: SortValue::Least, casts, nested, distance };
        key.missing = match &written.missing {
            _ if key.distance.is_some() => key.kind.extreme(true),
            Missing::As(value) => key.kind.read(value).ok_or_else(|| key.unreadable("missing", value))?,
            end => key.kind.extreme((*end == Missing::Last) != key.descending),
        };
        Ok(key)
    }

    pub(super) fn compare(&self, a: &SortValue, b: &SortValue) -> Ordering {
        if self.descending { b.cmp(a) } else { a.cmp(b) }
    }

    fn unreadable(&self, option: &str, value: &Value) -> Error {
        let name = match &self.subject {
            Subject::Score => "_score",
            Subject::Doc => "_doc",
            Subject::Index => "_index",
            Subject::SeqNo => "_seq_no",
            Subject::Field(name) => name,
        };
        let kind = self.kind.description();
        Error::IllegalArgument(format!("failed to parse [{option}] value [{value}] for [{name}]: expected {kind}"))
    }
}

/// The kind that holds the field's values in every index. `unmapped_type` counts only if no index maps the field.
fn common_kind(key: &SortKey, mappings: &[(&str, &Mapping)]) -> Result<Kind, Error> {
    let name = &key.field;
    let mut common: Option<(&str, Kind)> = None;
    for &(index, mapping) in mappings {
        let Some(field) = mapping.field(name) else {
            if mapping.flattened_key(name).is_some() {
                return Err(Error::IllegalArgument(format!(
                    "[{name}] is a key of a flattened field, and cannot be sorted on"
                )));
            }
            if key.unmapped_type.is_some() {
                continue;
            }
            return Err(Error::QueryShard(format!("No mapping found for [{name}] in order to sort on, in [{index}]")));
        };
        let kind = Kind::of(field).ok_or_else(|| {
            Error::IllegalArgument(match field.kind {
                FieldKind::Text { .. } => format!("the text field [{name}] cannot be sorted on: use a keyword field"),
                FieldKind::GeoPoint(_) => format!("the geo_point field [{name}] is sorted on with [_geo_distance]"),
                FieldKind::Range(_) => format!("the field [{name}] holds ranges, which have no order"),
                _ => format!("the field [{name}] cannot be sorted on, since it has no doc values"),
            })
        })?;
        let kind = cast(key, kind)?;
        common = Some(match common {
            None => (index, kind),
            Some((first, so_far)) => {
                let reason = || format!("cannot sort on [{name}]: its types in [{first}] and [{index}] do not compare");
                (first, so_far.widen(kind).ok_or_else(|| Error::IllegalArgument(reason()))?)
            }
        });
    }
    match (common, &key.unmapped_type) {
        (Some((_, kind)), _) => Ok(kind),
        (None, Some(unmapped)) if !mappings.is_empty() => cast(
            key,
            Kind::named(unmapped).ok_or_else(|| {
                Error::IllegalArgument(format!(
                    "the sort on [{name}] does not support the [unmapped_type] [{unmapped}]"
                ))
            })?,
        ),
        (None, _) => Ok(Kind::Unknown),
    }
}

/// `kind` as the key's `numeric_type` sees it.
fn cast(key: &SortKey, kind: Kind) -> Result<Kind, Error> {
    let Some(name) = &key.numeric_type else { return Ok(kind) };
    let reason = || format!("the field [{}] cannot be sorted with the [numeric_type] [{name}]", key.field);
    kind.cast(name).ok_or_else(|| Error::QueryShard(reason()))
}

/// Fails unless each index that maps the key's field has its nested paths.
fn check_paths(key: &SortKey, mappings: &[(&str, &Mapping)]) -> Result<(), Error> {
    for (index, mapping) in mappings.iter().filter(|(_, mapping)| mapping.field(&key.field).is_some()) {
        if let Some(path) = key.nested.iter().flat_map(NestedSort::paths).find(|path| mapping.nested(path).is_none()) {
            return Err(Error::QueryShard(format!("failed to find nested object under path [{path}] in [{index}]")));
        }
    }
    Ok(())
}
