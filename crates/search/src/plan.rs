//! The two phases of a search: each shard finds its first hits, and once they are merged, fetches its part of the page.

use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;
use mapping::Mapping;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::collapse::Grouping;
use crate::collect::collect;
use crate::listing::Listing;
use crate::matching::Matching;
use crate::rescore::Rescoring;
use crate::sort::Order;
use crate::{
    AggregationLimits, Census, Cursor, Documents, Error, Hit, Members, Partial, ReadAhead, Request, Rescorer, Shard,
    Statistics, Suggested, Window,
};

/// Up to this offset, holding every hit before a page costs less than a survey.
const SHALLOW: u32 = 10_000;

/// What stays the same from page to page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) matching: Matching,
    pub(crate) rescorers: Vec<Rescorer>,
    pub(crate) listing: Listing,
    pub(crate) collapse: Option<Grouping>,
    /// How long the shards may look for the matches of one page.
    pub timeout: Option<Duration>,
    /// A page ends once its hits take this many bytes.
    pub max_result_size: Option<u64>,
    /// Whether each shard is first held against the query's ranges. That changes no answer.
    pub may_skip: bool,
}

/// What one shard found, or several together.
#[derive(Default, Serialize, Deserialize)]
pub struct Found {
    /// In order, and up to the end of the page.
    pub hits: Vec<Hit>,
    /// The number of matches, or any number above the limit of tracking if there are more.
    pub total: u64,
    pub max_score: Option<f32>,
    pub aggregations: Vec<Partial>,
    pub suggested: Vec<Suggested>,
    /// Whether `terminate_after` has left a match out.
    pub terminated_early: bool,
    /// Whether a shard's deadline passed, so that any of this may lack matches.
    pub timed_out: bool,
    /// The shards that the query's ranges ruled out.
    pub skipped: u32,
    /// How many the shards have.
    pub(crate) segments: u32,
}

impl Plan {
    /// Plans `request` and its first page for the indices with these names and mappings.
    pub fn new(mut request: Request, mappings: &[(&str, &Mapping)]) -> Result<(Self, Window), Error> {
        request.check()?;
        request.break_ties();
        request.insight.post_filter = request.post_filter.clone();
        request.insight.rescorers = request.rescore.clone();
        let listing = Listing::new(&request, mappings)?;
        let inner_hits = &listing.fields.inner_hits;
        request.aggregations.resolve(mappings, inner_hits, &request.rescore)?;
        let collapse = request.collapse.as_ref().map(|collapse| collapse.plan(mappings, inner_hits)).transpose()?;
        if !request.rescore.is_empty() && !listing.order.is_by_relevance() {
            return Err(Error::IllegalArgument("[rescore] cannot be used with [sort]".into()));
        }
        let after = match &request.search_after {
            Some(_) if listing.order.is_by_relevance() => {
                return Err(Error::IllegalArgument("[search_after] needs a [sort] with at least one field".into()));
            }
            Some(values) => Some(listing.order.cursor_after(values)?),
            None => None,
        };
        let matching = Matching::take(&mut request);
        let Request { rescore: rescorers, timeout, max_result_size, from, size, aggregations, suggest, .. } = request;
        let tracking = request.track_total_hits.unwrap_or_default();
        let plan = Self { matching, rescorers, listing, collapse, timeout, max_result_size, may_skip: false };
        Ok((plan, Window { after, from, tracking, aggregations, suggest, ..Window::first(size) }))
    }

    /// Whether hits come shard after shard, so that a page needs only the shards that it reaches.
    pub fn is_by_address(&self) -> bool {
        self.listing.order.is_by_address()
    }

    /// Whether it has a `terminate_after`.
    pub fn may_terminate(&self) -> bool {
        self.matching.terminate_after.is_some()
    }

    /// The statistics of one shard that its scores rest on.
    pub fn statistics(&self, shard: &Shard) -> Result<Statistics, Error> {
        let notes = Mutex::default();
        let shard = Shard { statistics: Some(Census::Taking(&notes)), ..*shard };
        let (query, rescorers) = (self.matching.query(&shard), self.rescorers.iter().map(|rescorer| &rescorer.query));
        rescorers.chain([&*query]).try_for_each(|query| query.prepare(&shard, true).map(drop))?;
        Ok(notes.into_inner())
    }

    /// Whether a cursor that a client sent could be one of this plan. Others must not be searched after.
    pub fn admits(&self, cursor: &Cursor) -> bool {
        self.listing.order.admits(cursor)
    }

    /// What to search so many shards for first, if `window` is so deep that [skipping](Window::skipping) pays.
    pub fn survey(&self, window: &Window, shards: u32) -> Option<Window> {
        let is_plain = self.collapse.is_none() && self.rescorers.is_empty();
        (window.from > SHALLOW && window.size > 0 && is_plain).then(|| window.survey(shards))
    }

    /// Searches the shard that has the place `rank` among those of the search.
    ///
    /// `ahead` is for the pages of a pinned checkpoint to share. After an error it must be dropped.
    pub fn search(
        &self,
        shard: &Shard,
        rank: u32,
        window: &Window,
        limits: AggregationLimits,
        mut ahead: Option<&mut ReadAhead>,
    ) -> Result<Found, Error> {
        self.rescorers.iter().try_for_each(|rescorer| rescorer.check_window(shard))?;
        let is_skipped = self.may_skip && self.matching.query.rules_out(shard);
        // One shard binds the query in any case, so that a fault in it shows.
        let matcher = self.matching.on(shard, is_skipped && rank > 0)?;
        let hits = matcher.hits(self.listing.scored && window.depth() > 0)?;
        let mut found = if self.rescorers.is_empty() || window.depth() == 0 {
            collect(self, shard, rank, &hits, window, ahead.as_deref_mut())?
        } else {
            let reach = Rescorer::reach(&self.rescorers, window.depth());
            let wider = Window { tracking: window.tracking, ..Window::first(reach) };
            let found = collect(self, shard, rank, &hits, &wider, None)?;
            Rescoring::new(&self.rescorers, shard)?.apply(found, &self.listing.order, window.depth())?
        };
        (found.terminated_early, found.skipped) = (matcher.end.is_some(), is_skipped.into());
        if !window.aggregations.is_empty() {
            let scored = window.aggregations.need_scores();
            let own =
                (scored || self.matching.post_filter.is_some()).then(|| matcher.aggregated(scored)).transpose()?;
            let matches = own.as_ref().unwrap_or(&hits);
            found.aggregations.push(window.aggregations.collect(shard, rank, &matcher.query, matches, limits)?);
            matches.check()?;
        }
        if !window.suggest.is_empty() {
            found.suggested.push(window.suggest.collect(shard, rank, &self.listing.fields)?);
        }
        found.timed_out = hits.is_late();
        if let Some(ahead) = ahead.filter(|_| found.timed_out) {
            *ahead = ReadAhead::default();
        }
        hits.check().map(|()| found)
    }

    /// Joins what was found in different shards. It can be done in steps, and in any grouping.
    pub fn merge(&self, mut a: Found, b: Found, window: &Window) -> Found {
        a.add_hits(b.hits, &self.listing.order, window.depth());
        a.total += b.total;
        a.max_score = a.max_score.into_iter().chain(b.max_score).reduce(f32::max);
        a.aggregations.extend(b.aggregations);
        a.suggested.extend(b.suggested);
        a.skipped += b.skipped;
        a.segments += b.segments;
        a.terminated_early |= b.terminated_early;
        a.timed_out |= b.timed_out;
        a
    }

    /// Renders the first of `hits` that fit in `budget` bytes: at least one, and all if they all fit.
    ///
    /// `shards` ascend by rank, hold all of the hits, and have the checkpoints that found them.
    pub fn fetch(&self, shards: &[(u32, Shard)], hits: &[Hit], budget: usize) -> Result<Documents, Error> {
        crate::fetch::fetch(&self.listing, |shard| self.matching.query(shard), shards, hits, budget)
    }

    /// A bound on the inner hits that one shard has for a hit that stands for a group. 0 if hits have none.
    pub fn members_per_hit(&self) -> usize {
        self.collapse.as_ref().map_or(0, Grouping::members_per_group)
    }

    /// The inner hits that one shard has in the groups that `heads` stand for.
    pub fn members(&self, shard: &Shard, rank: u32, heads: &[Hit]) -> Result<Members, Error> {
        let Some(grouping) = &self.collapse else { return Ok(Members::default()) };
        // As in Elasticsearch, no other option narrows them, changes their scores or cuts them short.
        let Matching { query, post_filter, .. } = &self.matching;
        let matches = query.prepare_within(shard, grouping.is_scored(), post_filter.as_ref())?;
        let members = grouping.members(query, &matches, (rank, *shard), heads)?;
        matches.check().map(|()| members)
    }

    pub fn merge_members(&self, a: Members, b: Members) -> Members {
        self.collapse.as_ref().map(|grouping| grouping.merge(a, b)).unwrap_or_default()
    }

    /// Adds the inner hits from all shards to the rendered `heads`.
    pub fn attach(&self, members: &Members, heads: &mut [Bytes]) -> Result<(), Error> {
        self.collapse.as_ref().map_or(Ok(()), |grouping| grouping.attach(members, heads))
    }
}

impl Found {
    /// Nothing, for lack of time.
    pub fn out_of_time() -> Self {
        Self { timed_out: true, ..Self::default() }
    }

    /// Drops the hits before the page, once those of all shards are merged.
    pub fn skip(&mut self, from: u32) {
        self.hits.drain(..self.hits.len().min(from as usize));
    }

    /// `hits` are in order, and at most one of them is of each group.
    pub(crate) fn add_hits(&mut self, hits: Vec<Hit>, order: &Order, depth: usize) {
        if self.hits.is_empty() {
            self.hits = hits;
        } else if !hits.is_empty() {
            self.hits.extend(hits);
            // The stable sort finds the two runs, and merges them in linear time.
            self.hits.sort_by(|a, b| order.compare(&a.cursor, &b.cursor));
            if self.hits[0].group.is_some() {
                let mut seen = HashSet::default();
                self.hits.retain(|hit| seen.insert(hit.group.clone()));
            }
            self.hits.truncate(depth);
        }
    }
}
