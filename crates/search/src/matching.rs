//! Which documents a search counts: those of its query, as far as the options around that leave them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tantivy::TERMINATED;

use crate::{Error, Prepared, Query, Request, Shard, Slice};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Matching {
    pub(crate) query: Query,
    /// For the hits, but not for aggregations.
    pub(crate) post_filter: Option<Query>,
    min_score: Option<f32>,
    slice: Option<Slice>,
    /// How many documents of each shard count.
    pub(crate) terminate_after: Option<u32>,
    /// By the name of an index.
    boosts: BTreeMap<String, f32>,
}

/// The same on one shard.
pub(crate) struct Matcher<'a> {
    matching: &'a Matching,
    shard: &'a Shard<'a>,
    pub(crate) query: Cow<'a, Query>,
    /// Whether the shard is known to have no match, so that the query need not be bound.
    is_skipped: bool,
    /// The position of the first match that `terminate_after` leaves out.
    pub(crate) end: Option<u64>,
}

impl Matching {
    /// Takes its part of a request.
    pub(crate) fn take(request: &mut Request) -> Self {
        Self {
            query: std::mem::take(&mut request.query),
            post_filter: request.post_filter.take(),
            min_score: request.min_score,
            slice: request.slice.clone(),
            terminate_after: request.terminate_after,
            boosts: request.indices_boost.drain(..).rev().collect(),
        }
    }

    /// The query, with the boost of the shard's index.
    pub(crate) fn query(&self, shard: &Shard) -> Cow<'_, Query> {
        let boost = self.boosts.get(&shard.index.name);
        boost.map_or(Cow::Borrowed(&self.query), |&boost| Cow::Owned(self.query.clone().boosted(boost)))
    }

    pub(crate) fn on<'a>(&'a self, shard: &'a Shard<'a>, is_skipped: bool) -> Result<Matcher<'a>, Error> {
        let mut matcher = Matcher { matching: self, shard, query: self.query(shard), is_skipped, end: None };
        if let Some(count) = self.terminate_after {
            matcher.end = matcher.position_of(count as usize)?;
        }
        Ok(matcher)
    }
}

impl Matcher<'_> {
    pub(crate) fn hits(&self, scored: bool) -> Result<Prepared, Error> {
        self.prepare(scored, self.matching.post_filter.as_ref())
    }

    pub(crate) fn aggregated(&self, scored: bool) -> Result<Prepared, Error> {
        self.prepare(scored, None)
    }

    fn prepare(&self, scored: bool, filter: Option<&Query>) -> Result<Prepared, Error> {
        if self.is_skipped {
            return Query::nothing().prepare(&Shard { filter: None, ..*self.shard }, scored);
        }
        let Matching { min_score, slice, .. } = self.matching;
        let mut query = self.query.prepare_within(self.shard, scored || min_score.is_some(), filter)?;
        query = min_score.iter().copied().fold(query, Prepared::at_least);
        query = slice.iter().try_fold(query, |query, slice| query.sliced(slice, self.shard.mapping))?;
        Ok(self.end.into_iter().fold(query, Prepared::before).until(self.shard.halt))
    }

    /// Of the live match that has so many before it.
    fn position_of(&self, mut earlier: usize) -> Result<Option<u64>, Error> {
        let query = self.hits(false)?;
        for segment in self.shard.checkpoint.segments() {
            let mut scorer = query.scorer(segment);
            while scorer.doc() != TERMINATED {
                match (segment.is_live(scorer.doc()), earlier) {
                    (true, 0) => return Ok(Some(segment.base() + u64::from(scorer.doc()))),
                    (true, _) => earlier -= 1,
                    (false, _) => {}
                }
                scorer.advance();
            }
        }
        Ok(None)
    }
}
