//! What `terms` and `multi_terms` share: which buckets are shown, and a merge that knows how far off it may be.
//!
//! Each shard counts exactly, and sends its first `shard_size` buckets. A bucket that some shards left out is counted
//! too low, by at most `doc_count_error_upper_bound`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::order::Order;
use super::part::{BucketList, Key, Part};
use super::reply::{Level, Merged};
use super::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ranking {
    pub(super) size: usize,
    pub(super) shard_size: usize,
    pub(super) min_doc_count: u64,
    pub(super) shard_min_doc_count: u64,
    pub(super) order: Order,
    show_errors: bool,
}

impl Ranking {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        // These only say how to compute the same answer.
        options.string("collect_mode")?;
        options.string("execution_hint")?;
        let order = Order::parse(options, children)?.unwrap_or_else(Order::by_count);
        let size = options.count("size", 1)?.unwrap_or(10).min(i32::MAX as u64);
        let spare = if order.is_by_key() { 0 } else { size / 2 + 10 };
        let min_doc_count = options.count("min_doc_count", 0)?.unwrap_or(1);
        Ok(Self {
            size: size as usize,
            shard_size: options.count("shard_size", 1)?.unwrap_or(size + spare).max(size) as usize,
            min_doc_count,
            shard_min_doc_count: options.count("shard_min_doc_count", 0)?.unwrap_or(0).min(min_doc_count),
            order,
            show_errors: options.flag("show_term_doc_count_error")?.unwrap_or(false),
        })
    }

    /// `convert` gives a shard's key the type of all, and `label` its `key` and `key_as_string`.
    pub(super) fn finish(
        &self,
        parts: Vec<Part>,
        convert: impl Fn(Key) -> Result<Key>,
        label: impl Fn(&Key) -> (Value, Option<String>),
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let alone = parts.len() == 1;
        let (mut buckets, mut other_docs, mut error) = (Vec::new(), 0, Some(0));
        for list in parts.into_iter().filter_map(Part::into_buckets) {
            let shard_error = self.shard_error(&list);
            error = error.zip(shard_error).map(|(sum, shard)| sum + shard);
            other_docs += list.other_docs;
            for mut bucket in list.buckets {
                bucket.key = convert(bucket.key)?;
                buckets.push((bucket, shard_error.unwrap_or(0)));
            }
        }
        let mut merged = Merged::join(buckets);
        merged.retain(|bucket| bucket.docs >= self.min_doc_count);
        other_docs += merged.iter().map(|bucket| bucket.docs).sum::<u64>();
        let top = self.order.top(merged, self.size, |bucket, by| children.sort_value(bucket, by))?;
        other_docs -= top.iter().map(|bucket| bucket.docs).sum::<u64>();
        children.budget.show(top.len())?;

        let bound = |accounted: u64| error.map_or(Value::from(-1), |error| (error - accounted).into());
        let buckets = top.into_iter().map(|bucket| {
            let (key, text) = label(&bucket.key);
            let mut object = Map::from_iter([("key".into(), key)]);
            object.extend(text.map(|text| ("key_as_string".into(), text.into())));
            object.insert("doc_count".into(), bucket.docs.into());
            if self.show_errors {
                object.insert("doc_count_error_upper_bound".into(), bound(bucket.error));
            }
            children.bucket(bucket, object)
        });
        out.insert("doc_count_error_upper_bound".into(), bound(error.filter(|_| alone).unwrap_or(0)));
        out.insert("sum_other_doc_count".into(), other_docs.into());
        out.insert("buckets".into(), buckets.collect::<Result<_>>()?);
        Ok(())
    }

    /// The most that a shard which sent `list` can have counted for a bucket that it left out, if that has a bound.
    fn shard_error(&self, list: &BucketList) -> Option<u64> {
        match list.buckets.last() {
            Some(last) if list.buckets.len() >= self.shard_size && !self.order.is_by_key() => {
                self.order.is_by_falling_count().then_some(last.docs)
            }
            _ => Some(0),
        }
    }
}
