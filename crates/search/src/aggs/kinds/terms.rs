//! `terms`: a bucket for each distinct value, of which the first few are shown.
//!
//! Each shard counts exactly, and sends its first `shard_size` buckets. A bucket that some shards left out is counted
//! too low, by at most `doc_count_error_upper_bound`.

use foldhash::HashSet;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Definition;
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{self, Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::order::{Order, Ranked};
use crate::aggs::part::{BucketList, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::source::{Source, Values};
use crate::aggs::table::Table;
use crate::aggs::{Aggregations, Result};
use crate::options::{self, Options};

/// With more possible values than this, a second pass costs less than sub-aggregating buckets that will be dropped.
const SURVEY_ABOVE_VALUES: u64 = 1 << 12;
/// The same for the product of the possible values of nested `terms`.
const SURVEY_ABOVE_COMBINATIONS: u64 = 1 << 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Terms {
    field: FieldOptions,
    size: usize,
    shard_size: usize,
    min_doc_count: u64,
    shard_min_doc_count: u64,
    order: Order,
    include: Option<Vec<String>>,
    exclude: Vec<String>,
    show_errors: bool,
}

impl Terms {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        // These only say how to compute the same answer.
        options.string("collect_mode")?;
        options.string("execution_hint")?;
        let order = Order::parse(options, children)?.unwrap_or_else(Order::by_count);
        let size = options.count("size", 1)?.unwrap_or(10).min(i32::MAX as u64);
        let spare = if order.is_by_key() { 0 } else { size / 2 + 10 };
        let min_doc_count = options.count("min_doc_count", 0)?.unwrap_or(1);
        Ok(Self {
            field: FieldOptions::parse(options, Expects::Anything)?,
            size: size as usize,
            shard_size: options.count("shard_size", 1)?.unwrap_or(size + spare).max(size) as usize,
            min_doc_count,
            shard_min_doc_count: options.count("shard_min_doc_count", 0)?.unwrap_or(0).min(min_doc_count),
            order,
            include: value_list(options, "include")?,
            exclude: value_list(options, "exclude")?.unwrap_or_default(),
            show_errors: options.flag("show_term_doc_count_error")?.unwrap_or(false),
        })
    }

    /// Buckets for up to `values` distinct values, of which each owner keeps `size`.
    fn buckets<'a>(&self, children: &'a Aggregations, scope: Scope<'a>, values: u64, size: u64) -> Result<Buckets<'a>> {
        let many =
            values > SURVEY_ABOVE_VALUES || scope.combinations.saturating_mul(values) > SURVEY_ABOVE_COMBINATIONS;
        let decided_by_counts = !self.order.needs_children() && self.min_doc_count > 0;
        let survey = many && decided_by_counts && values > size && !children.is_empty();
        let combinations = scope.combinations.saturating_mul(if survey { size } else { values });
        let mut buckets = Buckets::new(children, Scope { combinations, ..scope }, false)?;
        if survey {
            buckets.survey_first();
        }
        Ok(buckets)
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

fn value_list(options: &mut Options, key: &str) -> Result<Option<Vec<String>>> {
    let expected = "a list of values (regular expressions and partitions are not supported)";
    options.read(key, expected, |json| json.as_array()?.iter().map(options::text).collect())
}

impl Definition for Terms {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, types: &[FieldType]) -> &'static str {
        match types[0].values {
            ValueType::Text | ValueType::Ip => "sterms",
            ValueType::Whole | ValueType::Unsigned | ValueType::Date(_) | ValueType::Boolean => "lterms",
            ValueType::Float => "dterms",
        }
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(TermsCollector::new(self, children, scope)?))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let values = self.field.common_type(&types[0])?;
        let alone = parts.len() == 1;
        let (mut buckets, mut other_docs, mut error) = (Vec::new(), 0, Some(0));
        for list in parts.into_iter().filter_map(Part::into_buckets) {
            let shard_error = self.shard_error(&list);
            error = error.zip(shard_error).map(|(sum, shard)| sum + shard);
            other_docs += list.other_docs;
            for mut bucket in list.buckets {
                bucket.key = self.field.convert(bucket.key, values, children.now_ms.unwrap_or_default())?;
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
            let mut object = Map::new();
            object.insert("key".into(), values.to_json(&bucket.key));
            if let Some(text) = bucket.key.as_f64().and_then(|number| values.print(number, &TimeZone::UTC)) {
                object.insert("key_as_string".into(), text.into());
            }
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
}

struct TermsCollector<'a> {
    terms: &'a Terms,
    scope: Scope<'a>,
    source: Source<'a>,
    values: Values,
    buckets: Buckets<'a>,
    /// How many buckets to send for each owner.
    size: usize,
    /// The least that the source gives. The keys of buckets, and all keys below, count from it.
    origin: u64,
    include: Option<HashSet<u64>>,
    exclude: HashSet<u64>,
    /// For `min_doc_count: 0`, the admitted keys of all live documents, in the order in which they break ties.
    every_key: Vec<u64>,
    /// By owner, the documents of the buckets that a survey dropped.
    dropped_docs: Vec<u64>,
}

struct Candidate {
    key: u64,
    docs: u64,
    slot: Option<Slot>,
}

impl<'a> TermsCollector<'a> {
    fn new(terms: &'a Terms, children: &'a Aggregations, scope: Scope<'a>) -> Result<Self> {
        let source = Source::new(&terms.field, scope)?;
        let (origin, last) = source.range().map_or((0, 0), |range| range.into_inner());
        let keys = |texts: &[String]| -> Result<HashSet<u64>> {
            let keys =
                texts.iter().map(|text| source.field_type().values.read(text, &TimeZone::UTC, scope.shard.now_ms));
            let keys = keys.collect::<Result<Vec<_>>>()?;
            Ok(keys.iter().filter_map(|key| source.find(key)?.checked_sub(origin)).collect())
        };
        let (include, exclude) = (terms.include.as_deref().map(keys).transpose()?, keys(&terms.exclude)?);
        // Spare buckets make a merge more exact, and those below `min_doc_count` are no part of the other documents.
        let needs_no_spares = scope.alone && terms.order.is_by_falling_count() && terms.min_doc_count <= 1;
        let size = if needs_no_spares { terms.size } else { terms.shard_size };

        let buckets = terms.buckets(children, scope, (last - origin).saturating_add(1), size as u64)?;
        let (values, every_key, dropped_docs) = Default::default();
        let mut collector =
            Self { terms, scope, source, values, buckets, size, origin, include, exclude, every_key, dropped_docs };
        if terms.min_doc_count == 0 {
            collector.list_every_key()?;
        }
        Ok(collector)
    }

    fn list_every_key(&mut self) -> Result<()> {
        let (mut table, mut paid) = (Table::default(), 0);
        collector::scan(&self.scope.shard, None, |block| {
            self.source.read(block, &mut self.values, |values| {
                values.drop_repeats();
                values.keys.iter_mut().for_each(|key| *key -= self.origin);
                table.count(&mut values.owners, &values.keys, 1);
                self.scope.budget.respend(&mut paid, table.bytes())
            })
        })?;
        self.every_key = table.entries().iter().map(|entry| entry.key).filter(|key| self.admits(*key)).collect();
        self.every_key.sort_unstable();
        if self.terms.order.keys_descend() {
            self.every_key.reverse();
        }
        self.scope.budget.respend(&mut paid, size_of_val(self.every_key.as_slice()))
    }

    fn admits(&self, key: u64) -> bool {
        self.include.as_ref().is_none_or(|include| include.contains(&key)) && !self.exclude.contains(&key)
    }

    /// The owner's best buckets in order, and the documents of the rest.
    fn select(&self, owner: Slot) -> Result<(Vec<Candidate>, u64)> {
        let mut all_docs = self.dropped_docs.get(owner as usize).copied().unwrap_or(0);
        let counted = (self.buckets.of(owner).filter(|(_, entry)| self.admits(entry.key)))
            .map(|(slot, entry)| Candidate { key: entry.key, docs: entry.docs.into(), slot: Some(slot) })
            .inspect(|candidate| all_docs += candidate.docs)
            .filter(|candidate| candidate.docs >= self.terms.shard_min_doc_count);
        // Empty buckets differ only in their keys, so none but the first few stands a chance.
        let unseen = self.every_key.iter().filter(|&&key| !self.buckets.has(owner, key)).take(self.size);
        let candidates = counted.chain(unseen.map(|&key| Candidate { key, docs: 0, slot: None }));
        let best = self.terms.order.top(candidates, self.size, |each, by| self.buckets.sort_value(each.slot, by))?;
        let other_docs = all_docs - best.iter().map(|candidate| candidate.docs).sum::<u64>();
        Ok((best, other_docs))
    }
}

impl Collector for TermsCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.source.read(block, &mut self.values, |values| {
            values.keys.iter_mut().for_each(|key| *key -= self.origin);
            self.buckets.collect(block, values)
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        let surveyed = self.buckets.is_surveying();
        let again = self.buckets.end_pass()?;
        if surveyed {
            let mut kept = Vec::new();
            for owner in 0..self.buckets.owner_count() {
                let (best, other_docs) = self.select(owner)?;
                kept.extend(best.iter().filter_map(|candidate| candidate.slot));
                self.dropped_docs.push(other_docs);
            }
            self.buckets.keep(kept)?;
        }
        Ok(again)
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let (best, other_docs) = self.select(owner)?;
        if self.scope.shown {
            let sure = best.iter().filter(|candidate| candidate.docs >= self.terms.min_doc_count);
            self.scope.budget.show(sure.count().min(self.terms.size))?;
        }
        let buckets = best.iter().map(|each| self.buckets.export(each.slot, self.source.key(self.origin + each.key)));
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs }))
    }
}

impl Ranked for Candidate {
    type Key = u64;

    fn key(&self) -> &u64 {
        &self.key
    }

    fn docs(&self) -> u64 {
        self.docs
    }
}
