//! One node's part in a search: the shards that it was asked for.
//!
//! A node merges its own shards before it answers. If it has all of them it fetches the page too. Otherwise it holds
//! their checkpoints until it is told which hits made the page, so that no refresh or merge can move a position.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cluster::Call;
use engine::Checkpoint;
use futures::future::join_all;
use mapping::Mapping;
use model::{ContextId, Failure, IndexId, IndexRecord, Kind, ShardId};
use rayon::prelude::*;
use search::{AggregationLimits, Documents, Found, Hit, Plan, Query, Shard, Window};
use serde::{Deserialize, Serialize};

use super::{Page, Searches};
use crate::Result;

/// How long checkpoints are held for a coordinator that is never heard from again.
const HOLD_TIME: Duration = Duration::from_secs(120);

/// A search as it was resolved when it began.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) plan: Plan,
    /// By index name, then number. A shard's place in this list is its *rank*.
    pub(super) shards: Vec<ShardId>,
    /// Those of the aliases that the search came through.
    pub(super) filters: BTreeMap<IndexId, Query>,
    pub(super) now_ms: i64,
    /// Whose pins to search. `None` for the newest checkpoints.
    pub(super) context: Option<ContextId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Find {
    pub(super) job: Arc<Job>,
    pub(super) window: Arc<Window>,
    /// Ascending.
    pub(super) ranks: Vec<u32>,
    /// The name to hold the checkpoints under, if there are hits. `None` if no other node is asked.
    pub(super) hold: Option<ContextId>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// To a [`Find`] with a hold.
    Found(Found),
    /// To one without.
    Page(Page),
    /// Nothing was searched, because the node cannot serve the shards with these ranks.
    Refused(Vec<(u32, Failure)>),
}

impl Call for Find {
    const NAME: &'static str = "search.find";
    type Reply = Answer;
}

/// Ends a hold. Without hits, that is all it does.
#[derive(Serialize, Deserialize)]
pub(super) struct Fetch {
    pub(super) hold: ContextId,
    pub(super) hits: Vec<Hit>,
}

impl Call for Fetch {
    const NAME: &'static str = "search.fetch";
    type Reply = Documents;
}

/// This node's copies of the shards of one job.
pub(super) struct Copies {
    job: Arc<Job>,
    copies: Vec<OpenCopy>,
}

struct OpenCopy {
    rank: u32,
    index: Arc<IndexRecord>,
    mapping: Arc<Mapping>,
    checkpoint: Arc<Checkpoint>,
}

impl Searches {
    pub(super) async fn find(self: Arc<Self>, Find { job, window, ranks, hold }: Find) -> Result<Answer> {
        let (mut copies, mut refused) = (Vec::new(), Vec::new());
        for (opened, &rank) in join_all(ranks.iter().map(|&rank| self.open(&job, rank))).await.into_iter().zip(&ranks) {
            match opened {
                Ok(copy) => copies.push(copy),
                Err(failure) => refused.push((rank, failure)),
            }
        }
        if !refused.is_empty() {
            return Ok(Answer::Refused(refused));
        }
        let limits = self.aggregation_limits(&job);
        let copies = Arc::new(Copies { job, copies });
        let Some(hold) = hold else {
            return self.pool.run(move || copies.page(&window, limits).map(Answer::Page)).await;
        };
        let searched = copies.clone();
        let found = self.pool.run(move || searched.search(&window, limits)).await?;
        if !found.hits.is_empty() {
            self.holds.insert(hold, copies, HOLD_TIME);
        }
        Ok(Answer::Found(found))
    }

    pub(super) async fn fetch(self: Arc<Self>, Fetch { hold, hits }: Fetch) -> Result<Documents> {
        match self.holds.remove(hold) {
            _ if hits.is_empty() => Ok(Documents::default()),
            Some(copies) => self.pool.run(move || copies.fetch(&hits)).await,
            None => Err(Kind::Unavailable.because("the node no longer holds the documents that it found")),
        }
    }

    async fn open(&self, job: &Job, rank: u32) -> Result<OpenCopy> {
        let shard = job.shards[rank as usize];
        let checkpoint = match job.context {
            Some(context) => self.cluster.pinned(context, shard)?,
            None => self.cluster.checkpoint(shard).await?,
        };
        // Read after the checkpoint, so that it knows every field there.
        let known = self.cluster.state().index(shard.index).cloned().zip(self.cluster.mapping(shard.index).ok());
        let (index, mapping) = known.ok_or_else(|| Kind::Unavailable.because("the node does not know the index"))?;
        Ok(OpenCopy { rank, index, mapping, checkpoint })
    }
}

impl Copies {
    fn shard<'a>(&'a self, copy: &'a OpenCopy) -> Shard<'a> {
        let (now_ms, filter) = (self.job.now_ms, self.job.filters.get(&copy.index.id));
        Shard {
            index: &copy.index,
            mapping: &copy.mapping,
            checkpoint: &copy.checkpoint,
            now_ms,
            filter,
            statistics: None,
            nested: None,
        }
    }

    fn search(&self, window: &Window, limits: AggregationLimits) -> Result<Found> {
        let plan = &self.job.plan;
        let found = self.copies.par_iter().map(|copy| plan.search(&self.shard(copy), copy.rank, window, limits, None));
        Ok(found.try_reduce(Found::default, |a, b| Ok(plan.merge(a, b, window)))?)
    }

    fn fetch(&self, hits: &[Hit]) -> Result<Documents> {
        let shards: Vec<_> = self.copies.iter().map(|copy| (copy.rank, self.shard(copy))).collect();
        Ok(self.job.plan.fetch(&shards, hits, usize::MAX)?)
    }

    fn page(&self, window: &Window, limits: AggregationLimits) -> Result<Page> {
        let (mut page, hits) = Page::outline(self.search(window, limits)?, window);
        page.hits.extend(self.fetch(&hits)?.iter());
        Ok(page)
    }
}
