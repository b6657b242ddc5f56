//! `top_hits`: the first few documents of each bucket. A shard fetches them only for the buckets that it sends.

use std::io;

use mapping::Mapping;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::FieldType;
use crate::aggs::matches::Scores;
use crate::aggs::part::Part;
use crate::aggs::reply::{self, Level};
use crate::aggs::source::Source;
use crate::aggs::{Aggregations, Result};
use crate::collect::Ranker;
use crate::fetch::InnerList;
use crate::options::Options;
use crate::rescore::{Rescorer, Rescoring};
use crate::top_hits::{self, Best, Shortlist};

/// Roughly what ranking takes for each bucket, and for each hit that it holds.
const SET_BYTES: usize = 320;
const HIT_BYTES: usize = 96;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct TopHits {
    written: top_hits::TopHits,
    /// Until it is [resolved](Self::resolve), that of a search without indices.
    shortlist: Box<Shortlist>,
}

impl TopHits {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let written = top_hits::TopHits::parse(options)?;
        Ok(Self { shortlist: Box::new(written.plan(&[], &[])?), written })
    }

    /// The search's `rescorers` apply to hits that are by score.
    pub(super) fn resolve(
        &mut self,
        mappings: &[(&str, &Mapping)],
        inner_hits: &[InnerList],
        rescorers: &[Rescorer],
    ) -> Result<()> {
        *self.shortlist = self.written.plan(mappings, inner_hits)?;
        let Shortlist { listing, size, .. } = &mut *self.shortlist;
        if *size > 0 && listing.order.is_by_relevance() {
            listing.fields.insight.rescorers = rescorers.to_vec();
        }
        Ok(())
    }

    /// With a `required` source, documents that have no value in it are passed over.
    pub(super) fn ranking<'a>(
        &'a self,
        required: Option<Source<'a>>,
        scope: Scope<'a>,
    ) -> Result<Box<dyn Collector + 'a>> {
        let shortlist = &*self.shortlist;
        let rescorers = &shortlist.listing.fields.insight.rescorers;
        let mut ranker = Ranker::new(shortlist, &scope.shard, scope.rank)?;
        ranker.depth = Rescorer::reach(rescorers, shortlist.depth()) as usize;
        let (scores, rescoring) = (Scores::new(scope, shortlist.is_scored()), Rescoring::new(rescorers, &scope.shard)?);
        Ok(Box::new(HitsCollector { shortlist, scope, required, scores, ranker, rescoring, offered: 0, paid: 0 }))
    }

    /// The merged hits, as JSON like that of a search.
    pub(super) fn render(&self, parts: &mut dyn Iterator<Item = &Part>) -> Result<String> {
        let shards = parts.filter_map(|part| if let Part::Hits(best) = part { Some(best.clone()) } else { None });
        let mut json = Vec::new();
        self.shortlist.write(&shards.fold(Best::default(), |a, b| self.shortlist.merge(a, b)), &mut json)?;
        Ok(String::from_utf8(json).map_err(io::Error::other)?)
    }
}

impl Definition for TopHits {
    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "top_hits"
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn needs_scores(&self) -> bool {
        self.shortlist.is_scored()
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        self.ranking(None, scope)
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], level: Level, out: &mut Map<String, Value>) -> Result<()> {
        let json = self.render(&mut parts.iter())?;
        level.budget.spend(json.capacity())?;
        out.insert("hits".into(), reply::verbatim(json));
        Ok(())
    }
}

struct HitsCollector<'a> {
    shortlist: &'a Shortlist,
    scope: Scope<'a>,
    required: Option<Source<'a>>,
    scores: Scores<'a>,
    ranker: Ranker<'a>,
    rescoring: Rescoring<'a>,
    offered: usize,
    paid: usize,
}

impl Collector for HitsCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.offered += block.docs.len();
        let held = self.offered.min(block.owner_count.saturating_mul(self.ranker.depth));
        self.scope.budget.respend(&mut self.paid, block.owner_count * SET_BYTES + held * HIT_BYTES)?;
        self.scores.enter(block);
        for (&doc, &owner) in block.docs.iter().zip(block.owners) {
            if self.required.as_ref().is_none_or(|source| source.has_value(block.segment, doc)) {
                self.ranker.offer(block.segment, doc, self.scores.of(doc), owner);
            }
        }
        Ok(())
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let Scope { shard, rank, written, .. } = self.scope;
        let found =
            self.rescoring.apply(self.ranker.found(owner), &self.shortlist.listing.order, self.shortlist.depth())?;
        self.shortlist.fetch(written, &[(rank, shard)], found).map(Part::Hits)
    }
}
