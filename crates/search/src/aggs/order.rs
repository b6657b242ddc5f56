//! The `order` of buckets, which shards and the merge must agree on.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kinds::Layout;
use super::part::Part;
use super::path::Element;
use super::{Aggregations, Result};
use crate::options::Options;

const MAX_CRITERIA: usize = 32;

/// A total order: the last criterion, and only that, is the key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Order(Vec<Criterion>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Criterion {
    by: By,
    descending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum By {
    Key,
    Count,
    Value(SortValue),
}

/// One number of a sub-aggregation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SortValue {
    pub(super) child: usize,
    within: Within,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Within {
    /// A metric's number of this name, or its only one.
    Metric(Option<String>),
    /// The count of a single bucket.
    Count,
    /// A number below a single bucket.
    Child(Box<SortValue>),
}

/// A bucket that can be put in order.
pub(super) trait Ranked {
    type Key: Ord;

    fn key(&self) -> &Self::Key;
    fn docs(&self) -> u64;
}

const BY_KEY: Criterion = Criterion { by: By::Key, descending: false };

impl Order {
    pub(super) fn by_key() -> Self {
        Self(vec![BY_KEY])
    }

    pub(super) fn by_count() -> Self {
        Self(vec![Criterion { by: By::Count, descending: true }, BY_KEY])
    }

    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Option<Self>> {
        let objects = options.read("order", "an object or a list of objects", |json| match json {
            Value::Array(list) => list.iter().map(Value::as_object).collect(),
            single => single.as_object().map(|object| vec![object]),
        })?;
        let Some(objects) = objects else { return Ok(None) };
        let mut criteria = Vec::new();
        for (path, direction) in objects.into_iter().flatten() {
            if criteria.len() == MAX_CRITERIA {
                return Err(options.error(format_args!("takes at most [{MAX_CRITERIA}] criteria in [order]")));
            }
            let descending = match direction.as_str().map(str::to_ascii_lowercase).as_deref() {
                Some("asc") => false,
                Some("desc") => true,
                _ => return Err(options.error(format_args!("needs the [order] of [{path}] to be asc or desc"))),
            };
            let by = By::parse(path, children).ok_or_else(|| {
                options.error(format_args!("has an [order] by [{path}], which is no single value of a sub-aggregation"))
            })?;
            criteria.push(Criterion { by, descending });
        }
        if criteria.is_empty() {
            return Err(options.error("needs at least one criterion in [order]"));
        }
        match criteria.iter().position(|criterion| criterion.by == By::Key) {
            Some(key) => criteria.truncate(key + 1),
            None => criteria.push(BY_KEY),
        }
        Ok(Some(Self(criteria)))
    }

    pub(super) fn is_by_key(&self) -> bool {
        self.0[0].by == By::Key
    }

    pub(super) fn is_by_falling_count(&self) -> bool {
        self.0[0].by == By::Count && self.0[0].descending
    }

    pub(super) fn keys_descend(&self) -> bool {
        self.0.last().is_some_and(|key| key.descending)
    }

    pub(super) fn needs_children(&self) -> bool {
        self.sort_values().next().is_some()
    }

    /// The first `size` of `buckets`, in order. Holds about twice as many at a time.
    pub(super) fn top<B: Ranked>(
        &self,
        buckets: impl IntoIterator<Item = B>,
        size: usize,
        sort_value: impl Fn(&B, &SortValue) -> Result<f64>,
    ) -> Result<Vec<B>> {
        let sort_values: Vec<_> = self.sort_values().collect();
        let compare = |a: &(B, Vec<f64>), b: &(B, Vec<f64>)| self.compare(a, b);
        let mut best = Vec::new();
        // After a cut, the bucket at `size` is the best of those that are known to be out.
        let mut cut = false;
        for bucket in buckets {
            let mut values = Vec::new();
            for by in &sort_values {
                values.push(sort_value(&bucket, by)?);
            }
            let entry = (bucket, values);
            if cut && compare(&entry, &best[size]).is_gt() {
                continue;
            }
            best.push(entry);
            if best.len() / 2 > size {
                best.select_nth_unstable_by(size, compare);
                best.truncate(size + 1);
                cut = true;
            }
        }
        best.sort_unstable_by(compare);
        Ok(best.into_iter().take(size).map(|(bucket, _)| bucket).collect())
    }

    fn sort_values(&self) -> impl Iterator<Item = &SortValue> {
        self.0.iter().filter_map(|criterion| match &criterion.by {
            By::Value(value) => Some(value),
            By::Key | By::Count => None,
        })
    }

    fn compare<B: Ranked>(&self, (a, a_values): &(B, Vec<f64>), (b, b_values): &(B, Vec<f64>)) -> Ordering {
        let mut values = a_values.iter().zip(b_values);
        let mut orderings = self.0.iter().map(|criterion| {
            let directed = |rising: Ordering| if criterion.descending { rising.reverse() } else { rising };
            match criterion.by {
                By::Key => directed(a.key().cmp(b.key())),
                By::Count => directed(a.docs().cmp(&b.docs())),
                // The average of nothing is NaN, which comes last in either direction.
                By::Value(_) => values.next().map_or(Ordering::Equal, |(a, b)| {
                    a.partial_cmp(b).map_or_else(|| a.is_nan().cmp(&b.is_nan()), directed)
                }),
            }
        });
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl By {
    fn parse(path: &str, children: &Aggregations) -> Option<Self> {
        match path {
            "_key" | "_term" | "_time" => Some(Self::Key),
            "_count" => Some(Self::Count),
            _ => SortValue::parse(path, children).map(Self::Value),
        }
    }
}

impl SortValue {
    fn parse(path: &str, children: &Aggregations) -> Option<Self> {
        let position = |name: &str| children.collected.iter().position(|child| child.name == name);
        let Element { name, key, rest } = Element::first(path, |name| position(name).is_some())?;
        let child = position(name)?;
        let (definition, below) = (children.collected[child].kind.definition(), &children.collected[child].children);
        let within = match (definition.layout(), key, rest) {
            (Layout::Single, None | Some("doc_count"), None) => Within::Count,
            (Layout::Single, None, Some(rest)) => Within::Child(Box::new(Self::parse(rest, below)?)),
            (Layout::Metric, _, None) => {
                definition.sort_value(&mut std::iter::empty(), key)?;
                Within::Metric(key.map(str::to_owned))
            }
            _ => return None,
        };
        Some(Self { child, within })
    }

    /// The number, given the parts of the sub-aggregation that it belongs to.
    pub(super) fn of(&self, children: &Aggregations, parts: &mut dyn Iterator<Item = &Part>) -> f64 {
        let child = &children.collected[self.child];
        match &self.within {
            Within::Metric(key) => child.kind.definition().sort_value(parts, key.as_deref()).unwrap_or(f64::NAN),
            Within::Count => parts.filter_map(Part::as_single).map(|bucket| bucket.docs).sum::<u64>() as f64,
            Within::Child(inner) => {
                let mut parts = parts.filter_map(|part| part.as_single()?.children.get(inner.child));
                inner.of(&child.children, &mut parts)
            }
        }
    }
}
