//! A search in its two phases: each shard finds its first hits, and once those are merged, fetches its part of the page.

use std::time::{Duration, Instant};

use mapping::Mapping;
use serde::{Deserialize, Serialize};

use crate::sort::Order;
use crate::{
    AggregationLimits, Aggregations, Cursor, Documents, Error, Fields, Hit, Partial, Query, Request, Selection, Shard,
    Slice, Tracking,
};

/// What stays the same from page to page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    query: Query,
    slice: Option<Slice>,
    pub(crate) order: Order,
    pub(crate) fields: Fields,
    /// Whether hits show their score.
    pub(crate) scored: bool,
    pub(crate) shows_max_score: bool,
    /// How long one page may take.
    pub timeout: Option<Duration>,
}

/// The hits that make one page, and what else to work out with them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub after: Option<Cursor>,
    pub from: u32,
    pub size: u32,
    pub tracking: Tracking,
    pub aggregations: Aggregations,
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
}

impl Plan {
    /// Plans `request` and its first page for the indices with these names and mappings.
    pub fn new(request: Request, mappings: &[(&str, &Mapping)]) -> Result<(Self, Window), Error> {
        let order = Order::new(&request.sort, mappings)?;
        let after = match &request.search_after {
            None => None,
            Some(_) if order.is_by_relevance() => {
                return Err(Error::IllegalArgument("[search_after] needs a [sort] with at least one field".into()));
            }
            Some(_) if request.from > 0 => {
                return Err(Error::Validation("[from] must be 0 when [search_after] is used".into()));
            }
            Some(values) => Some(order.cursor_after(values)?),
        };
        let fields = request.fields()?;
        // A field that cannot be shown is refused whether or not there is a hit.
        mappings.iter().try_for_each(|(_, mapping)| Selection::new(&fields.values, mapping).map(drop))?;
        let plan = Self {
            fields,
            query: request.query,
            slice: request.slice,
            timeout: request.timeout,
            scored: request.track_scores || order.uses_score(),
            shows_max_score: request.track_scores || order.starts_with_best_score(),
            order,
        };
        let Request { from, size, track_total_hits, aggregations, .. } = request;
        Ok((plan, Window { after, from, size, tracking: track_total_hits.unwrap_or_default(), aggregations }))
    }

    /// Whether hits come shard after shard, so that a page needs only the shards that it reaches.
    pub fn is_by_address(&self) -> bool {
        self.order.is_by_address()
    }

    /// Whether a cursor that a client sent could be one of this plan. Others must not be searched after.
    pub fn admits(&self, cursor: &Cursor) -> bool {
        self.order.admits(cursor)
    }

    /// Searches the shard that has the place `rank` among those of the search.
    pub fn search(&self, shard: &Shard, rank: u32, window: &Window, limits: AggregationLimits) -> Result<Found, Error> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut query = self.query.prepare(shard, self.scored && window.depth() > 0)?.until(deadline);
        if let Some(slice) = self.slice {
            query = query.sliced(slice);
        }
        let mut found = crate::collect::collect(self, shard, rank, &query, window)?;
        if !window.aggregations.is_empty() {
            found.aggregations.push(window.aggregations.collect(shard, &query, limits)?);
        }
        match self.timeout {
            Some(timeout) if query.is_late() => Err(Error::Timeout(timeout)),
            _ => Ok(found),
        }
    }

    /// Joins what was found in different shards. It can be done in steps, and in any grouping.
    pub fn merge(&self, mut a: Found, b: Found, window: &Window) -> Found {
        a.add_hits(b.hits, &self.order, window.depth());
        a.total += b.total;
        a.max_score = a.max_score.into_iter().chain(b.max_score).reduce(f32::max);
        a.aggregations.extend(b.aggregations);
        a
    }

    /// Renders `hits`. `shards` ascend by rank, hold all of the hits, and have the checkpoints that found them.
    pub fn fetch(&self, shards: &[(u32, Shard)], hits: &[Hit]) -> Result<Documents, Error> {
        crate::fetch::fetch(self, shards, hits)
    }
}

impl Window {
    /// The hits that follow `cursor`, and nothing else.
    pub fn after(cursor: Cursor, size: u32) -> Self {
        Self { after: Some(cursor), from: 0, size, tracking: Tracking::Off, aggregations: Aggregations::default() }
    }

    /// How many hits a shard may have to contribute.
    pub(crate) fn depth(&self) -> usize {
        if self.size == 0 { 0 } else { self.from as usize + self.size as usize }
    }
}

impl Found {
    pub(crate) fn add_hits(&mut self, hits: Vec<Hit>, order: &Order, depth: usize) {
        if self.hits.is_empty() {
            self.hits = hits;
        } else if !hits.is_empty() {
            self.hits.extend(hits);
            // The stable sort finds the two runs, and merges them in linear time.
            self.hits.sort_by(|a, b| order.compare(&a.cursor, &b.cursor));
            self.hits.truncate(depth);
        }
    }
}
