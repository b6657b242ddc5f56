//! One node's part in a search: the copies that it was asked for, and the [`Task`]s that it runs on them.
//!
//! While a search needs more of them, a node *holds* its checkpoints, so that no refresh or merge can move a position.
//! A context needs no hold, since it has pins.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cluster::{Call, Meter};
use engine::Checkpoint;
use futures::future::join_all;
use mapping::Mapping;
use model::{Catalog, ContextId, Failure, IndexId, IndexRecord, Kind, ShardId};
use rayon::prelude::*;
use search::{Census, Documents, Halt, Hit, Plan, Query, Shard, Statistics};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Searches;
use super::plan::Unfit;
use crate::Result;

/// How long checkpoints are kept for a coordinator, or its client, that is not heard from.
pub(super) const HOLD_TIME: Duration = Duration::from_secs(120);

/// What a search sees. A context keeps that of its opening.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct View {
    /// By index name, then number. A shard's place in this list is its *rank*.
    pub(super) shards: Vec<ShardId>,
    /// Those of the aliases that the search came through.
    pub(super) filters: BTreeMap<IndexId, Query>,
    pub(super) now_ms: i64,
    /// Whose pins to search. `None` for the newest checkpoints.
    pub(super) context: Option<ContextId>,
}

impl View {
    /// The shards of each index.
    pub(super) fn by_index(&self) -> impl Iterator<Item = &[ShardId]> {
        self.shards.chunk_by(|a, b| a.index == b.index)
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = IndexId> {
        self.by_index().map(|shards| shards[0].index)
    }

    pub(super) fn lost_index(&self) -> Failure {
        let kind = if self.context.is_some() { Kind::ContextMissing } else { Kind::IndexNotFound };
        kind.because("an index was deleted while it was being searched")
    }
}

/// A search as it was resolved when it began.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) plan: Plan,
    pub(super) view: View,
    /// Their shards keep their ranks, and are not searched.
    pub(super) unfit: Unfit,
    /// Whether it goes on without the shards that have no copy left.
    pub(super) may_lose_shards: bool,
    /// Whether it answers with what it has found when its time is up.
    pub(super) may_time_out: bool,
    /// Those of all its shards, if it scores by them.
    pub(super) statistics: Option<Statistics>,
}

impl Job {
    /// Whether the shard with this rank is one to search.
    pub(super) fn fits(&self, rank: u32) -> bool {
        !self.unfit.contains_key(&self.view.shards[rank as usize].index)
    }
}

/// One step of a search. A node merges the outcomes of its own shards before it answers.
pub(super) trait Task: Serialize + DeserializeOwned + Send + 'static {
    /// Unique among calls.
    const NAME: &'static str;
    type Output: Serialize + DeserializeOwned + Send + 'static;

    /// Whether it can be given up at any time, and then run again.
    fn is_brief(&self, _: &Copies) -> bool {
        false
    }

    /// Also says whether the search may need these copies again.
    fn run(&self, copies: &Copies, searches: &Searches) -> Result<(Self::Output, bool)>;
}

#[derive(Serialize, Deserialize)]
pub(super) struct Visit<T> {
    /// The name that the copies are held under.
    pub(super) hold: ContextId,
    /// The job, and the ascending ranks of the shards to open. `None` if they are held.
    pub(super) open: Option<(Arc<Job>, Vec<u32>)>,
    pub(super) task: T,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer<O> {
    Done {
        output: O,
        holds: bool,
    },
    /// Nothing was done, because the node cannot serve the shards with these ranks.
    Refused(Vec<(u32, Failure)>),
}

impl<T: Task> Call for Visit<T> {
    const NAME: &'static str = T::NAME;
    const IS_CANCELLABLE: bool = true;
    type Reply = Answer<T::Output>;
}

/// Ends a hold.
#[derive(Serialize, Deserialize)]
pub(super) struct Release(pub(super) ContextId);

impl Call for Release {
    const NAME: &'static str = "search.release";
    type Reply = ();
}

/// This node's copies of the shards of one job.
#[derive(Clone)]
pub(super) struct Copies {
    pub(super) job: Arc<Job>,
    copies: Arc<[OpenCopy]>,
    catalog: Arc<Catalog>,
    /// One for all, however long each waits for its turn.
    halt: Halt,
    /// How many of the pool's threads each shard may use. `None` for an attempt outside the pool.
    threads: Option<usize>,
}

/// Abandons a search if it is dropped before that has taken its step.
struct Awaited(Option<Halt>);

impl Awaited {
    fn fulfil(mut self) {
        self.0 = None;
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        self.0.iter().for_each(Halt::abandon);
    }
}

struct OpenCopy {
    rank: u32,
    index: Arc<IndexRecord>,
    mapping: Arc<Mapping>,
    checkpoint: Arc<Checkpoint>,
    meter: Meter,
}

impl Searches {
    pub(super) async fn visit<T: Task>(self: Arc<Self>, visit: Visit<T>) -> Result<Answer<T::Output>> {
        let Visit { hold, open, task } = visit;
        let copies = match open {
            Some((job, ranks)) => match self.open_all(job, &ranks).await {
                Ok(copies) => Arc::new(copies),
                Err(refused) => return Ok(Answer::Refused(refused)),
            },
            None => self.holds.remove(hold).ok_or_else(|| Kind::Unavailable.because("the node has let its hits go"))?,
        };
        let is_brief = task.is_brief(&copies);
        let attempted = is_brief.then(|| self.pool.attempt(|give_up| copies.attempt(&task, &self, give_up)));
        let (output, needed) = match attempted.flatten() {
            Some(outcome) => outcome?,
            None => self.run_in_pool(task, copies.clone(), is_brief).await?,
        };
        let holds = needed && copies.job.view.context.is_none();
        if holds {
            self.holds.insert(hold, copies, HOLD_TIME);
        }
        Ok(Answer::Done { output, holds })
    }

    async fn run_in_pool<T: Task>(
        self: &Arc<Self>,
        task: T,
        copies: Arc<Copies>,
        is_brief: bool,
    ) -> Result<(T::Output, bool)> {
        let (searches, awaited) = (self.clone(), Awaited(Some(copies.halt.clone())));
        let job = move || {
            let _timing = is_brief.then(|| searches.pool.time_brief());
            task.run(&copies, &searches)
        };
        let outcome = self.pool.run(job).await?;
        awaited.fulfil();
        Ok(outcome)
    }

    pub(super) async fn release(self: Arc<Self>, Release(hold): Release) -> Result<()> {
        self.holds.remove(hold);
        Ok(())
    }

    async fn open_all(&self, job: Arc<Job>, ranks: &[u32]) -> std::result::Result<Copies, Vec<(u32, Failure)>> {
        let deadline = job.plan.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (mut copies, mut refused) = (Vec::new(), Vec::new());
        let opened = join_all(ranks.iter().map(|&rank| self.open(&job.view, rank))).await;
        for (opened, &rank) in opened.into_iter().zip(ranks) {
            match opened {
                Ok(copy) => copies.push(copy),
                Err(failure) => refused.push((rank, failure)),
            }
        }
        let catalog = self.cluster.state().catalog.clone();
        let (halt, threads) = (Halt::new(deadline), Some((self.pool.fair_share() / ranks.len().max(1)).max(1)));
        if refused.is_empty() {
            Ok(Copies { job, copies: copies.into(), catalog, halt, threads })
        } else {
            Err(refused)
        }
    }

    async fn open(&self, view: &View, rank: u32) -> Result<OpenCopy> {
        let shard = view.shards[rank as usize];
        let checkpoint = match view.context {
            Some(context) => self.cluster.pinned(context, shard)?,
            None => self.cluster.checkpoint(shard).await?,
        };
        // Read after the checkpoint, so that it knows every field there.
        let known = self.cluster.state().index(shard.index).cloned().zip(self.cluster.mapping(shard.index).ok());
        let (index, mapping) = known.ok_or_else(|| Kind::Unavailable.because("the node does not know the index"))?;
        Ok(OpenCopy { rank, index, mapping, checkpoint, meter: self.cluster.meter(shard) })
    }
}

impl Copies {
    fn shard<'a>(&'a self, OpenCopy { index, mapping, checkpoint, .. }: &'a OpenCopy) -> Shard<'a> {
        let View { filters, now_ms, .. } = &self.job.view;
        let (filter, statistics) = (filters.get(&index.id), self.job.statistics.as_ref().map(Census::Taken));
        let (catalog, halt, threads) = (Some(&*self.catalog), &self.halt, self.threads.unwrap_or(1));
        Shard { filter, statistics, catalog, halt, threads, ..Shard::new(index, mapping, checkpoint, *now_ms) }
    }

    /// Runs a task on this thread. `None` if it was given up, which leaves no trace.
    fn attempt<T: Task>(&self, task: &T, searches: &Searches, give_up: Instant) -> Option<Result<(T::Output, bool)>> {
        let (started, copies) =
            (Instant::now(), Self { halt: self.halt.giving_up_at(give_up), threads: None, ..self.clone() });
        let outcome = Some(task.run(&copies, searches)).filter(|_| !copies.halt.is_abandoned())?;
        let share = started.elapsed() / self.copies.len().max(1) as u32;
        self.copies.iter().for_each(|copy| copy.meter.note(|activity| activity.queries.add(1, share)));
        Some(outcome)
    }

    /// Each with its rank.
    pub(super) fn shards(&self) -> Vec<(u32, Shard<'_>)> {
        self.copies.iter().map(|copy| (copy.rank, self.shard(copy))).collect()
    }

    /// Runs `work` on the shards side by side, given the rank of each.
    pub(super) fn reduce<T: Default + Send>(
        &self,
        work: impl Fn(&Shard, u32) -> std::result::Result<T, search::Error> + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let work = |copy: &OpenCopy| self.halt.check().and_then(|()| work(&self.shard(copy), copy.rank));
        if self.threads.is_none() {
            return self.copies.iter().try_fold(T::default(), |all, copy| Ok(merge(all, work(copy)?)));
        }
        let parts = self.copies.par_iter().map(|copy| {
            let _timing = copy.meter.begin(|activity| &mut activity.queries);
            work(copy)
        });
        Ok(parts.try_reduce(T::default, |a, b| Ok(merge(a, b)))?)
    }

    /// Renders the first hits that fit in `budget` bytes. The copies that they come from share the time in their counts.
    pub(super) fn fetch(&self, hits: &[Hit], budget: usize) -> Result<Documents> {
        let started = Instant::now();
        let documents = self.job.plan.fetch(&self.shards(), hits, budget)?;
        let rendered = hits.iter().take(documents.iter().len());
        let ranks: BTreeSet<u32> = rendered.map(|hit| hit.cursor.address.shard()).collect();
        let share = started.elapsed() / ranks.len().max(1) as u32;
        for copy in self.copies.iter().filter(|copy| ranks.contains(&copy.rank)) {
            copy.meter.note(|activity| activity.fetches.add(1, share));
        }
        Ok(documents)
    }
}
