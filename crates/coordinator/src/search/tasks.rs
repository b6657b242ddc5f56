//! The steps of a search, as one node takes them on its copies.

use std::sync::Arc;

use search::{Documents, Found, Hit, Members, Shard, Statistics, Window};
use serde::{Deserialize, Serialize};

use super::Searches;
use super::local::{Copies, Task};
use crate::Result;

/// Takes the statistics that scores rest on.
#[derive(Serialize, Deserialize)]
pub(super) struct Measure;

impl Task for Measure {
    const NAME: &'static str = "search.measure";
    type Output = Statistics;

    fn run(&self, copies: &Copies, _: &Searches) -> Result<(Statistics, bool)> {
        Ok((copies.reduce(|shard, _| copies.job.plan.statistics(shard), Statistics::merge)?, false))
    }
}

/// Finds the first hits of a window.
#[derive(Serialize, Deserialize)]
pub(super) struct Find {
    pub(super) window: Arc<Window>,
    pub(super) then: Then,
}

/// What comes after a [`Find`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Then {
    /// Another one.
    Find,
    /// Its hits are merged with those of other nodes.
    Merge,
    /// No other node is asked. So this one drops the hits before the page, and renders so many bytes of the others.
    Fetch(usize),
}

impl Task for Find {
    const NAME: &'static str = "search.find";
    type Output = (Found, Documents);

    fn is_brief(&self, copies: &Copies) -> bool {
        // What a context reads ahead would be spoilt by an attempt that is given up.
        let shards = copies.shards().into_iter().map(|(_, shard)| shard);
        copies.job.view.context.is_none() && copies.job.plan.is_brief(&self.window, shards)
    }

    fn run(&self, copies: &Copies, searches: &Searches) -> Result<(Self::Output, bool)> {
        let (job, window) = (&copies.job, &*self.window);
        let (plan, limits) = (&job.plan, searches.aggregation_limits(job));
        let reading = searches.read_ahead.of(job, window)?;
        let search = |shard: &Shard, rank| match &reading {
            Some(reading) => reading.with(rank, |ahead| plan.search(shard, rank, window, limits, Some(ahead))),
            None => plan.search(shard, rank, window, limits, None),
        };
        let mut found = copies.reduce(search, |a, b| plan.merge(a, b, window))?;
        let mut documents = Documents::default();
        if let Then::Fetch(budget) = self.then {
            found.skip(window.from);
            documents = copies.fetch(&found.hits[..found.hits.len().min(MAX_FETCHED)], budget)?;
        }
        let needed = matches!(self.then, Then::Find)
            || documents.iter().len() < found.hits.len()
            || plan.members_per_hit() > 0
            || plan.max_result_size.is_some();
        Ok(((found, documents), needed))
    }
}

/// The most hits that one task renders.
pub(super) const MAX_FETCHED: usize = 10_000;

/// Renders the first hits that fit in `budget` bytes, and at least one.
#[derive(Serialize, Deserialize)]
pub(super) struct Fetch {
    pub(super) hits: Vec<Hit>,
    pub(super) budget: usize,
    /// Whether the search needs nothing but these hits.
    pub(super) is_last: bool,
}

impl Task for Fetch {
    const NAME: &'static str = "search.fetch";
    type Output = Documents;

    fn run(&self, copies: &Copies, _: &Searches) -> Result<(Documents, bool)> {
        let documents = copies.fetch(&self.hits, self.budget)?;
        let needed = !self.is_last || documents.iter().len() < self.hits.len();
        Ok((documents, needed))
    }
}

/// Finds the inner hits of the groups that these hits stand for.
#[derive(Serialize, Deserialize)]
pub(super) struct Expand(pub(super) Vec<Hit>);

impl Task for Expand {
    const NAME: &'static str = "search.expand";
    type Output = Members;

    fn run(&self, copies: &Copies, _: &Searches) -> Result<(Members, bool)> {
        let plan = &copies.job.plan;
        Ok((copies.reduce(|shard, rank| plan.members(shard, rank, &self.0), |a, b| plan.merge_members(a, b))?, true))
    }
}

#[cfg(test)]
mod tests {
    use search::{Plan, Request};
    use serde_json::json;

    use super::*;

    /// This is the richest of the messages between nodes, and some of its parts are checked as they are read.
    #[test]
    fn a_damaged_search_from_another_node_is_read_or_refused() {
        let request = json!({
            "query": {"bool": {"must": {"range": {"d": {"gte": "now", "format": "yyyy"}}}, "should": {"regexp": {"a": "b+"}}}},
            "aggs": {"a": {"date_histogram": {"field": "d", "calendar_interval": "day", "time_zone": "Europe/Oslo"}}},
            "_source": ["a*"],
        });
        let sent = postcard::to_stdvec(&Plan::new(Request::parse(&request).unwrap(), &[]).unwrap()).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let read = (0..5000).filter(|_| {
            let mut bytes = sent.clone();
            (0..rng.usize(1..4)).for_each(|_| bytes[rng.usize(..sent.len())] = rng.u8(..));
            postcard::from_bytes::<(Plan, Window)>(&bytes).is_ok()
        });
        assert!((1..5000).contains(&read.count()));
    }
}
