//! What the histograms share: their options for showing buckets, and a merge that fills the gaps between them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::buckets::Buckets;
use super::collector::{Scope, Slot};
use super::kinds::Layout;
use super::order::Order;
use super::part::{BucketList, Key, Part};
use super::reply::{Level, Merged};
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

    /// Writes buckets that were [joined](join).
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

/// All of the owner's buckets. `key` gives the value that a key in the table stands for.
pub(super) fn part(buckets: &Buckets, owner: Slot, key: impl Fn(u64) -> Key) -> Result<Part> {
    let all = buckets.of(owner).map(|(slot, entry)| buckets.export(Some(slot), key(entry.key)));
    Ok(Part::Buckets(BucketList { buckets: all.collect::<Result<_>>()?, other_docs: 0 }))
}

/// The buckets of such parts from all shards, in the order of their keys.
pub(super) fn join(parts: Vec<Part>) -> Vec<Merged> {
    let buckets = parts.into_iter().filter_map(Part::into_buckets).flat_map(|list| list.buckets);
    Merged::join(buckets.map(|bucket| (bucket, 0)).collect())
}

/// The bucket of each place in the request, without end, where places are the keys.
pub(super) fn by_place(parts: Vec<Part>) -> impl Iterator<Item = Merged> {
    let mut filled = join(parts).into_iter().peekable();
    (0..).map(Key::Whole).map(move |key| filled.next_if(|each| each.key == key).unwrap_or(Merged::empty(key)))
}

/// The `buckets` of a result, given the name and the object of each.
pub(super) fn listing(buckets: impl Iterator<Item = Result<(String, Value)>>, keyed: bool) -> Result<Value> {
    if keyed { buckets.collect() } else { buckets.map(|bucket| Ok(bucket?.1)).collect() }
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

/// A key as the name of its bucket. Clients look buckets up by these, so a float is written as Java writes it.
pub(super) fn name_of(key: &Value) -> String {
    match key.as_f64().filter(|_| key.is_f64()) {
        Some(number) if number != 0.0 && !(1e-3..1e7).contains(&number.abs()) => {
            let text = format!("{number:E}");
            if text.contains('.') { text } else { text.replace('E', ".0E") }
        }
        _ => key.to_string(),
    }
}
