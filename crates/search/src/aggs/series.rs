//! What the histograms share: their options for showing buckets, and a merge that fills the gaps between them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::buckets::Buckets;
use super::collector::Scope;
use super::kinds::Layout;
use super::order::Order;
use super::part::Key;
use super::reply::{Level, Merged, name_of};
use super::rounding::Span;
use super::{Aggregations, Result};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Series {
    min_doc_count: u64,
    keyed: bool,
    order: Order,
}

/// Where a histogram's buckets lie, and what they are called.
pub(super) trait Axis {
    /// The keys of the buckets of `extended_bounds`.
    fn extent(&self) -> [Option<Key>; 2];

    /// The key of the bucket after this one.
    fn next(&self, key: &Key) -> Option<Key>;

    /// The bucket's `key`, and its `key_as_string` if it has one.
    fn label(&self, key: &Key) -> (Value, Option<String>);

    /// How long the bucket lasts, if it is one of a `date_histogram`.
    fn span(&self, _key: &Key) -> Option<Span> {
        None
    }
}

impl Series {
    /// Every bucket, in the order of the keys.
    pub(super) fn plain() -> Self {
        Self { min_doc_count: 0, keyed: false, order: Order::by_key() }
    }

    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        Ok(Self {
            min_doc_count: options.count("min_doc_count", 0)?.unwrap_or(0),
            keyed: options.flag("keyed")?.unwrap_or(false),
            order: Order::parse(options, children)?.unwrap_or_else(Order::by_key),
        })
    }

    pub(super) fn layout(&self) -> Layout {
        Layout::Series { gapless: self.min_doc_count == 0 }
    }

    pub(super) fn buckets<'a>(&self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Buckets<'a>> {
        Buckets::new(children, scope, self.min_doc_count <= 1)
    }

    /// Writes buckets that were [joined](Merged::by_key).
    pub(super) fn finish(
        &self,
        mut merged: Vec<Merged>,
        axis: &impl Axis,
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        merged.retain(|bucket| bucket.docs >= self.min_doc_count);
        children.budget.show(merged.len())?;
        if self.min_doc_count == 0 {
            let gaps = gaps(&merged, axis, children)?;
            merged.extend(gaps.into_iter().map(Merged::empty));
        }
        let (mut listed, mut named) = (Vec::new(), Map::new());
        for bucket in self.order.top(merged, usize::MAX, |bucket, by| children.sort_value(bucket, by))? {
            let (key, text) = axis.label(&bucket.key);
            let name = self.keyed.then(|| text.clone().unwrap_or_else(|| name_of(&key)));
            let mut object = Map::from_iter(text.map(|text| ("key_as_string".into(), text.into())));
            object.insert("key".into(), key);
            object.insert("doc_count".into(), bucket.docs.into());
            let span = axis.span(&bucket.key).or(children.span);
            let object = Level { span, ..children }.bucket(bucket, object)?;
            match name {
                Some(name) => named.extend([(name, object)]),
                None => listed.push(object),
            }
        }
        out.insert("buckets".into(), if self.keyed { named.into() } else { listed.into() });
        Ok(())
    }
}

/// Refuses bounds that are reversed, and `extended` ones that reach beyond the `hard` ones.
pub(super) fn check_bounds<T: PartialOrd + Copy>(extended: [Option<T>; 2], hard: [Option<T>; 2]) -> Result<()> {
    let rules = [
        (extended[0], extended[1], "[extended_bounds.min] must not be greater than [extended_bounds.max]"),
        (hard[0], hard[1], "[hard_bounds.min] must not be greater than [hard_bounds.max]"),
        (hard[0], extended[0], "[extended_bounds.min] must not be less than [hard_bounds.min]"),
        (extended[1], hard[1], "[extended_bounds.max] must not be greater than [hard_bounds.max]"),
    ];
    match rules.into_iter().find(|(low, high, _)| low.zip(*high).is_some_and(|(low, high)| low > high)) {
        Some((_, _, rule)) => Err(Error::IllegalArgument(rule.into())),
        None => Ok(()),
    }
}

/// The keys of the empty buckets between `filled` ones, and out to the extent. Each is paid for before it is made.
fn gaps(filled: &[Merged], axis: &impl Axis, level: Level) -> Result<Vec<Key>> {
    let [min, max] = axis.extent();
    let first = min.into_iter().chain(filled.first().map(|bucket| bucket.key.clone())).min();
    let last = max.max(filled.last().map(|bucket| bucket.key.clone()));
    let keys = std::iter::successors(first, |key| axis.next(key));
    let keys = keys.take_while(|key| last.as_ref().is_some_and(|last| key <= last));
    let empty = keys.filter(|key| filled.binary_search_by(|bucket| bucket.key.cmp(key)).is_err());
    empty.map(|key| level.budget.show(1).and(level.budget.spend(size_of::<Merged>())).map(|()| key)).collect()
}
