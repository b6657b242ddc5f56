//! `multi_terms`: a bucket for each combination of the values of several fields, ranked as those of `terms` are.

use std::rc::Rc;

use foldhash::HashMap;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::budget::Budget;
use crate::aggs::collector::{BLOCK_DOCS, Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::order::Ranked;
use crate::aggs::part::{BucketList, Key, Part};
use crate::aggs::ranking::Ranking;
use crate::aggs::reply::{self, Level};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

const MAX_FIELDS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct MultiTerms {
    fields: Vec<FieldOptions>,
    ranking: Ranking,
}

impl MultiTerms {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        let listed =
            options.take("terms").and_then(Value::as_array).filter(|list| (2..=MAX_FIELDS).contains(&list.len()));
        let listed = listed.ok_or_else(|| options.invalid("terms", &format!("a list of 2 to {MAX_FIELDS} fields")))?;
        let field = |json| options.within("terms", json, |options| FieldOptions::parse(options, Expects::Anything));
        let fields = listed.iter().map(field).collect::<Result<_>>()?;
        match Ranking::parse(options, children)? {
            ranking if ranking.min_doc_count == 0 => Err(options.invalid("min_doc_count", "at least 1")),
            ranking => Ok(Self { fields, ranking }),
        }
    }
}

impl Definition for MultiTerms {
    fn fields(&self) -> &[FieldOptions] {
        &self.fields
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "multi_terms"
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(MultiCollector {
            ranking: &self.ranking,
            sources: self.fields.iter().map(|field| Source::new(field, scope)).collect::<Result<_>>()?,
            combinations: Combinations { budget: scope.budget, all: Vec::new(), numbers: HashMap::default() },
            buckets: Buckets::new(children, scope, false)?,
        }))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let fields = self.fields.iter().zip(types).map(|(field, merged)| Ok((field, field.common_type(merged)?)));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let convert = |key: Key| {
            let now_ms = children.now_ms.unwrap_or_default();
            let keys = key
                .parts()
                .iter()
                .zip(&fields)
                .map(|(key, (field, to))| field.convert(key.clone(), &to.values, now_ms));
            keys.collect::<Result<_>>().map(Key::Several)
        };
        let label = |key: &Key| {
            let keys = key.parts().iter().zip(&fields).map(|(key, (_, common))| common.show(key, &TimeZone::UTC));
            let keys: Vec<_> = keys.collect();
            let texts: Vec<_> =
                keys.iter().map(|key| key.as_str().map_or_else(|| reply::name_of(key), String::from)).collect();
            (keys.into(), Some(texts.join("|")))
        };
        self.ranking.finish(parts, convert, label, children, out)
    }
}

/// Numbers the combinations of the sources' codes.
struct Combinations<'a> {
    budget: &'a Budget,
    all: Vec<Rc<[u64]>>,
    numbers: HashMap<Rc<[u64]>, u64>,
}

impl Combinations<'_> {
    /// What a combination takes besides its codes.
    const OVERHEAD_BYTES: usize = 64;

    fn number(&mut self, codes: &[u64]) -> Result<u64> {
        if let Some(&number) = self.numbers.get(codes) {
            return Ok(number);
        }
        self.budget.spend(Self::OVERHEAD_BYTES + size_of_val(codes))?;
        let (codes, number) = (Rc::<[u64]>::from(codes), self.all.len() as u64);
        self.all.push(codes.clone());
        self.numbers.insert(codes, number);
        Ok(number)
    }
}

struct MultiCollector<'a> {
    ranking: &'a Ranking,
    sources: Vec<Source<'a>>,
    combinations: Combinations<'a>,
    buckets: Buckets<'a>,
}

impl Collector for MultiCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let columns = self.sources.iter().map(|source| source.read_rows(block)).collect::<Result<Vec<_>>>()?;
        let (mut rows, mut choices, mut codes) = (Values::default(), Vec::new(), vec![0; columns.len()]);
        for (row, (&doc, &owner)) in block.docs.iter().zip(block.owners).enumerate() {
            choices.clear();
            choices.extend(columns.iter().map(|column| column.of(row)));
            for mut choice in 0..choices.iter().fold(1_usize, |count, codes| count.saturating_mul(codes.len())) {
                for (code, options) in codes.iter_mut().zip(&choices) {
                    (*code, choice) = (options[choice % options.len()], choice / options.len());
                }
                rows.push(doc, owner, self.combinations.number(&codes)?);
                if rows.keys.len() == BLOCK_DOCS {
                    self.buckets.collect(block, &mut rows)?;
                    rows.clear();
                }
            }
        }
        self.buckets.collect(block, &mut rows)
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let Ranking { order, shard_size, shard_min_doc_count, .. } = self.ranking;
        let docs: u64 = self.buckets.of(owner).map(|(_, entry)| u64::from(entry.docs)).sum();
        let candidates = self.buckets.of(owner).map(|(slot, entry)| Candidate {
            codes: &self.combinations.all[entry.key as usize],
            docs: entry.docs.into(),
            slot,
        });
        let candidates = candidates.filter(|candidate| candidate.docs >= *shard_min_doc_count);
        let best = order.top(candidates, *shard_size, |each, by| self.buckets.sort_value(Some(each.slot), by))?;
        let buckets = best.iter().map(|Candidate { codes, slot, .. }| {
            let keys = codes.iter().zip(&self.sources).map(|(&code, source)| source.key(code));
            self.buckets.export(Some(*slot), Key::Several(keys.collect()))
        });
        let other_docs = docs - best.iter().map(|candidate| candidate.docs).sum::<u64>();
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs }))
    }
}

struct Candidate<'a> {
    codes: &'a [u64],
    docs: u64,
    slot: Slot,
}

impl<'a> Ranked for Candidate<'a> {
    type Key = &'a [u64];

    fn key(&self) -> &Self::Key {
        &self.codes
    }

    fn docs(&self) -> u64 {
        self.docs
    }
}
