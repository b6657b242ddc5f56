//! Finds a page: scatters a search over the nodes that hold its shards, and merges what they found.
//!
//! If a node refuses before the first part of the page is rendered, the search starts over without that copy.

use std::sync::Arc;

use bytes::Bytes;
use search::{Cursor, Found, Statistics, Window};

use super::hits::{Hits, PART_BYTES, Rest};
use super::local::Job;
use super::session::Session;
use super::tasks::{Find, Measure, Then};
use super::{Searches, ShardFailure};
use crate::Result;

/// Merging up to this many hits takes less time than handing the work to another thread.
const FEW_HITS: usize = 512;

pub(super) struct Page {
    pub(super) hits: Hits,
    /// How many hits it has, and the place of the last.
    pub(super) length: usize,
    pub(super) last: Option<Cursor>,
    /// Whether `max_result_size` ended it.
    pub(super) truncated: bool,
    /// All but its hits.
    pub(super) found: Found,
    pub(super) lost: Vec<ShardFailure>,
}

/// The hits of a page, and the JSON of the first of them.
type Outline = (Found, Vec<Bytes>);

impl Searches {
    /// The page that `window` cuts from the job's shards.
    pub(super) async fn gather(self: &Arc<Self>, job: &Arc<Job>, window: Window) -> Result<Page> {
        let page = Session::new(self.clone(), job.clone()).page(Arc::new(window));
        let Some(limit) = job.plan.timeout.filter(|_| !job.may_time_out) else { return page.await };
        let page = tokio::time::timeout(limit, page).await.ok().transpose()?;
        Ok(page.filter(|page| !page.found.timed_out).ok_or(search::Error::Timeout(limit))?)
    }

    /// The statistics of all the job's shards together.
    pub(super) async fn measure(self: &Arc<Self>, job: Job) -> Result<Statistics> {
        let (shards, mut session) = (job.view.shards.len() as u32, Session::new(self.clone(), Arc::new(job)));
        loop {
            session.seat(0..shards)?;
            if let Some(parts) = session.visit(|_| Some(((), Measure))).await? {
                return Ok(parts.into_iter().map(|((), part)| part).fold(Statistics::default(), Statistics::merge));
            }
        }
    }
}

impl Session {
    async fn page(mut self, window: Arc<Window>) -> Result<Page> {
        loop {
            let Some((mut found, rendered)) = self.outline(&window).await? else { continue };
            let hits = std::mem::take(&mut found.hits);
            let (all, lost) = (hits.len(), std::mem::take(&mut self.lost));
            let mut rest = Rest::new(self, hits, rendered);
            match rest.begin().await? {
                Some(first) => {
                    let (length, last) = (rest.hits.len(), rest.hits.last().map(|hit| hit.cursor.clone()));
                    let (hits, truncated) = (Hits::new(first, rest), length < all);
                    return Ok(Page { hits, length, last, truncated, found, lost });
                }
                None => self = rest.session,
            }
        }
    }

    /// `None` if a node refused.
    async fn outline(&mut self, window: &Arc<Window>) -> Result<Option<Outline>> {
        let (job, shards) = (self.job.clone(), self.job.view.shards.len() as u32);
        // Only the place of a hit, as a scroll has it, names a shard.
        let is_in_a_shard = |after: &&Cursor| job.plan.is_by_address() && after.address.shard() < shards;
        if let Some(after) = window.after.as_ref().filter(is_in_a_shard) {
            return self.outline_shard_by_shard(after, window.size).await;
        }
        self.seat(0..shards)?;
        let mut window = window.clone();
        if let Some(survey) = job.plan.survey(&window, shards).map(Arc::new) {
            let Some((marks, _)) = self.find(&survey, Then::Find).await? else { return Ok(None) };
            if marks.timed_out {
                return Ok(Some((Found::out_of_time(), Vec::new())));
            }
            window = Arc::new(Window::clone(&window).skipping(&survey, marks));
        }
        self.find(&window, if self.is_on_one_node() { Then::Fetch(self.budget()) } else { Then::Merge }).await
    }

    /// For an order by address: asks only the shards that the page reaches, mostly in one round trip.
    async fn outline_shard_by_shard(&mut self, after: &Cursor, size: u32) -> Result<Option<Outline>> {
        let (mut all, mut rendered, mut budget) = (Found::default(), Vec::new(), self.budget());
        let mut ranks = after.address.shard()..after.address.shard();
        while all.hits.len() < size as usize && (ranks.end as usize) < self.job.view.shards.len() {
            let rank = ranks.end;
            ranks.end += 1;
            if !self.job.fits(rank) {
                continue;
            }
            self.seat(rank..ranks.end)?;
            let window = Arc::new(Window::after(after.clone(), size - all.hits.len() as u32));
            let then = if budget > 0 && rendered.len() == all.hits.len() { Then::Fetch(budget) } else { Then::Merge };
            let Some((found, documents)) = self.find(&window, then).await? else { return Ok(None) };
            budget = budget.saturating_sub(documents.iter().map(Bytes::len).sum());
            rendered.extend(documents);
            all = self.job.plan.merge(all, found, &Window::after(after.clone(), size));
        }
        self.seat(ranks)?;
        Ok(Some((all, rendered)))
    }

    async fn find(&mut self, window: &Arc<Window>, then: Then) -> Result<Option<Outline>> {
        let Some(mut parts) = self.visit(|_| Some(((), Find { window: window.clone(), then }))).await? else {
            return Ok(None);
        };
        if let Then::Fetch(_) = then {
            return Ok(parts.pop().map(|((), (found, documents))| (found, documents.iter().collect())));
        }
        let few = parts.iter().map(|((), (found, _))| found.hits.len()).sum::<usize>() <= FEW_HITS;
        let (job, window) = (self.job.clone(), window.clone());
        let merge = move || {
            let mut all = parts.into_iter().fold(Found::default(), |a, ((), (b, _))| job.plan.merge(a, b, &window));
            all.skip(window.from);
            Ok(Some((all, Vec::new())))
        };
        if few { merge() } else { self.searches.pool.run(merge).await }
    }

    /// How many bytes of hits to render at a time.
    pub(super) fn budget(&self) -> usize {
        self.job.plan.max_result_size.map_or(PART_BYTES, |limit| limit.min(PART_BYTES as u64) as usize)
    }
}
