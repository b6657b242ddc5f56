//! `terms`: a bucket for each distinct value, of which the first few are shown.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{self, Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::filter::{Codes, Filter};
use crate::aggs::order::Ranked;
use crate::aggs::part::{BucketList, Part};
use crate::aggs::ranking::Ranking;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::table::Table;
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

/// With more possible values than this, a second pass costs less than sub-aggregating buckets that will be dropped.
const SURVEY_ABOVE_VALUES: u64 = 1 << 12;
/// The same for the product of the possible values of nested `terms`.
const SURVEY_ABOVE_COMBINATIONS: u64 = 1 << 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Terms {
    field: FieldOptions,
    ranking: Ranking,
    include: Option<Filter>,
    exclude: Option<Filter>,
}

impl Terms {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        Ok(Self {
            field: FieldOptions::parse(options, Expects::Anything)?,
            ranking: Ranking::parse(options, children)?,
            include: Filter::parse(options, "include")?,
            exclude: Filter::parse(options, "exclude")?,
        })
    }

    /// Buckets for up to `values` distinct values, of which each owner keeps `size`.
    fn buckets<'a>(&self, children: &'a Aggregations, scope: Scope<'a>, values: u64, size: u64) -> Result<Buckets<'a>> {
        let many =
            values > SURVEY_ABOVE_VALUES || scope.combinations.saturating_mul(values) > SURVEY_ABOVE_COMBINATIONS;
        let decided_by_counts = !self.ranking.order.needs_children() && self.ranking.min_doc_count > 0;
        let survey = many && decided_by_counts && values > size && !children.is_empty();
        let combinations = scope.combinations.saturating_mul(if survey { size } else { values });
        let mut buckets = Buckets::new(children, Scope { combinations, ..scope }, false)?;
        if survey {
            buckets.survey_first();
        }
        Ok(buckets)
    }
}

impl Definition for Terms {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, types: &[FieldType]) -> &'static str {
        match types[0].values {
            ValueType::Text | ValueType::Ip | ValueType::Point => "sterms",
            ValueType::Whole | ValueType::Unsigned | ValueType::Date(_) | ValueType::Boolean => "lterms",
            ValueType::Float => "dterms",
        }
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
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
        let common = self.field.common_type(&types[0])?;
        let convert = |key| self.field.convert(key, &common.values, children.now_ms.unwrap_or_default());
        self.ranking.finish(parts, convert, |key| common.label(key, &TimeZone::UTC), children, out)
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
    /// The least that the source gives. The keys of buckets, and `every_key`, count from it.
    origin: u64,
    include: Option<Codes>,
    exclude: Option<Codes>,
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
        let bind = |filter: &Option<Filter>| filter.as_ref().map(|it| it.bind(&source, scope)).transpose();
        let (include, exclude) = (bind(&terms.include)?, bind(&terms.exclude)?);
        // Spare buckets make a merge more exact, and those below `min_doc_count` are no part of the other documents.
        let needs_no_spares =
            scope.alone && terms.ranking.order.is_by_falling_count() && terms.ranking.min_doc_count <= 1;
        let size = if needs_no_spares { terms.ranking.size } else { terms.ranking.shard_size };

        let buckets = terms.buckets(children, scope, (last - origin).saturating_add(1), size as u64)?;
        let (values, every_key, dropped_docs) = Default::default();
        let mut collector =
            Self { terms, scope, source, values, buckets, size, origin, include, exclude, every_key, dropped_docs };
        if terms.ranking.min_doc_count == 0 {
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
        if self.terms.ranking.order.keys_descend() {
            self.every_key.reverse();
        }
        self.scope.budget.respend(&mut paid, size_of_val(self.every_key.as_slice()))
    }

    fn admits(&self, key: u64) -> bool {
        let holds = |codes: &Codes| codes.contains(self.origin + key, &self.source);
        self.include.as_ref().is_none_or(holds) && !self.exclude.as_ref().is_some_and(holds)
    }

    /// The owner's best buckets in order, and the documents of the rest.
    fn select(&self, owner: Slot) -> Result<(Vec<Candidate>, u64)> {
        let mut all_docs = self.dropped_docs.get(owner as usize).copied().unwrap_or(0);
        let counted = (self.buckets.of(owner).filter(|(_, entry)| self.admits(entry.key)))
            .map(|(slot, entry)| Candidate { key: entry.key, docs: entry.docs.into(), slot: Some(slot) })
            .inspect(|candidate| all_docs += candidate.docs)
            .filter(|candidate| candidate.docs >= self.terms.ranking.shard_min_doc_count);
        // Empty buckets differ only in their keys, so none but the first few stands a chance.
        let unseen = self.every_key.iter().filter(|&&key| !self.buckets.has(owner, key)).take(self.size);
        let candidates = counted.chain(unseen.map(|&key| Candidate { key, docs: 0, slot: None }));
        let best =
            self.terms.ranking.order.top(candidates, self.size, |each, by| self.buckets.sort_value(each.slot, by))?;
        let other_docs = all_docs - best.iter().map(|candidate| candidate.docs).sum::<u64>();
        Ok((best, other_docs))
    }
}

impl Collector for TermsCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        // A document has each term once, but may repeat a number.
        let only_counts = self.buckets.only_counts() && !self.source.field_type().values.is_numeric();
        let collect = |values: &mut Values| {
            values.keys.iter_mut().for_each(|key| *key -= self.origin);
            self.buckets.collect(block, values)
        };
        match only_counts {
            true => self.source.read_keys(block, &mut self.values, collect),
            false => self.source.read(block, &mut self.values, collect),
        }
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
            let sure = best.iter().filter(|candidate| candidate.docs >= self.terms.ranking.min_doc_count);
            self.scope.budget.show(sure.count().min(self.terms.ranking.size))?;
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
