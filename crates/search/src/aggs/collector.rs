//! Feeds a shard's matching documents to a tree of collectors, a block at a time.
//!
//! An aggregation has one collector for the whole shard, however many buckets its parent has: each document comes
//! with the number of the parent's bucket that *owns* it.

use engine::ZONE_DOCS;
use tantivy::DocId;

use super::budget::Budget;
use super::part::Part;
use super::{Aggregations, Result};
use crate::query::Prepared;
use crate::{Query, Shard};

/// Enough to spread the cost of a call over many documents, and few enough to stay in the nearest cache.
pub(super) const BLOCK_DOCS: usize = ZONE_DOCS as usize;

/// The number of a bucket within its aggregation. The top level is owned by bucket 0.
pub(super) type Slot = u32;

/// Documents of one zone of a segment, in order. One that is in several buckets comes once for each, perhaps in
/// another block: a zone may come in several.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) segment: usize,
    pub(super) docs: &'a [DocId],
    pub(super) owners: &'a [Slot],
    /// Every owner so far is below this.
    pub(super) owner_count: usize,
}

pub(super) trait Collector {
    fn collect(&mut self, block: Block) -> Result<()>;

    /// Called after the last block. True asks for the same documents, with the same owners, once more.
    fn end_pass(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// What was found in one of the parent's buckets.
    fn part(&self, owner: Slot) -> Result<Part>;
}

/// Where a collector runs.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) shard: Shard<'a>,
    /// The shard's place in the search.
    pub(super) rank: u32,
    /// The search's query, by which hits are highlighted and explained.
    pub(super) written: &'a Query,
    /// The query that found the documents, and scores them. Without one, each scores 1.
    pub(super) query: Option<&'a Prepared>,
    pub(super) budget: &'a Budget,
    /// Whether nothing is merged with what is found here, as on a search's only shard.
    pub(super) alone: bool,
    /// Whether every owner is sure to be in the reply.
    pub(super) shown: bool,
    /// How many combinations of terms the owners may stand for.
    pub(super) combinations: u64,
}

/// The collectors of sibling aggregations.
pub(super) struct Collectors<'a> {
    all: Vec<Box<dyn Collector + 'a>>,
    /// The positions of those that take part in this pass.
    active: Vec<usize>,
}

impl<'a> Collectors<'a> {
    pub(super) fn new(aggregations: &'a Aggregations, scope: Scope<'a>) -> Result<Self> {
        let all = aggregations.collected.iter().map(|each| each.kind.definition().collector(&each.children, scope));
        Ok(Self { all: all.collect::<Result<_>>()?, active: (0..aggregations.collected.len()).collect() })
    }

    pub(super) fn collect(&mut self, block: Block) -> Result<()> {
        self.active.iter().try_for_each(|&n| self.all[n].collect(block))
    }

    pub(super) fn end_pass(&mut self) -> Result<bool> {
        for n in std::mem::take(&mut self.active) {
            if self.all[n].end_pass()? {
                self.active.push(n);
            }
        }
        Ok(!self.active.is_empty())
    }

    pub(super) fn part(&self, position: usize, owner: Slot) -> Result<Part> {
        self.all[position].part(owner)
    }

    pub(super) fn parts(&self, owner: Slot) -> Result<Vec<Part>> {
        self.all.iter().map(|collector| collector.part(owner)).collect()
    }
}

/// Visits the live documents that match `query`, or all of them.
pub(super) fn scan(shard: &Shard, query: Option<&Prepared>, mut visit: impl FnMut(Block) -> Result<()>) -> Result<()> {
    let is_late = || query.is_some_and(Prepared::is_late);
    let query = query.filter(|query| !query.matches_all());
    for (segment, view) in shard.checkpoint.segments().iter().enumerate() {
        let mut visit_live = |docs: &mut Vec<DocId>| {
            if view.has_deletes() {
                docs.retain(|&doc| view.is_live(doc));
            }
            if docs.is_empty() {
                return Ok(());
            }
            visit(Block { segment, docs, owners: &[0; BLOCK_DOCS][..docs.len()], owner_count: 1 })
        };
        match query {
            Some(query) => query.for_each_zone(view, &mut visit_live)?,
            None => (0..view.max_doc())
                .step_by(BLOCK_DOCS)
                .take_while(|_| !is_late())
                .try_for_each(|first| visit_live(&mut (first..view.max_doc().min(first + ZONE_DOCS)).collect()))?,
        }
    }
    Ok(())
}
