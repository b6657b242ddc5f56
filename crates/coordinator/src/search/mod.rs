//! Searching and paging across shards and nodes.
//!
//! A request is resolved once into a [`Job`]. Every page of it, by offset, `search_after` or scroll, is then a
//! [`Window`] that [`gather`] cuts from the shards. [`Hits`] travel in parts, as the JSON that the client gets.

mod context;
mod expiring;
mod gather;
mod hits;
mod home;
mod local;
mod next_page;
mod plan;
mod point_in_time;
mod pool;
mod read_ahead;
mod scroll;
mod scroll_id;
mod session;
mod tasks;
#[cfg(test)]
pub(crate) mod tests;
mod token;
mod watch;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cluster::{Call, Cluster};
use model::{Failure, Kind, NodeId};
use search::{AggregationLimits, Cursor, Request, Tracking, Window};
use serde::Serialize;

use expiring::Expiring;
use gather::Page;
pub use hits::Hits;
use local::Job;
pub use point_in_time::{Pit, PitId};
use pool::Pool;
pub use pool::SearchLoad;
pub use scroll_id::ScrollId;

use crate::{Coordinator, Result, ShardSummary, Target};

/// How long a node has to answer a call that takes no work.
const PATIENCE: Duration = Duration::from_secs(5);

/// What a request says about a search outside its body.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub target: Target,
    /// If there are any, only the shards that they route to are searched.
    pub routing: Vec<String>,
    /// If there are any, only the shards with these numbers are searched.
    pub shards: Vec<u32>,
    /// Whether the name of each aggregation starts with its type.
    pub typed_keys: bool,
    pub partial: Partial,
    /// Whether scores rest on the statistics of all shards together, and not on those of each.
    pub shares_statistics: bool,
    /// With more shards than this, those that the query's ranges rule out are skipped.
    pub pre_filter_shard_size: Option<u32>,
}

/// What a search may do without, rather than fail. Its reply says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partial {
    #[default]
    Never,
    /// The indices that the request does not fit, and outside a scroll what its `timeout` leaves no time for.
    Usual,
    /// Those, and outside a context the shards that have no copy left.
    Always,
}

impl Partial {
    /// What a client means by `allow_partial_search_results`, or by leaving it out.
    pub fn allowed(allowed: Option<bool>) -> Self {
        allowed.map_or(Self::Usual, |allowed| if allowed { Self::Always } else { Self::Never })
    }
}

/// One page of a search.
#[derive(Default)]
pub struct Reply<H = Vec<Bytes>> {
    /// The JSON object of each hit.
    pub hits: H,
    pub summary: Summary,
}

/// All of a page but its hits.
#[derive(Default)]
pub struct Summary {
    pub scroll_id: Option<ScrollId>,
    pub pit_id: Option<PitId>,
    pub shards: ShardSummary,
    /// Those of the successful shards that the query's ranges ruled out.
    pub skipped: u32,
    pub failures: Vec<ShardFailure>,
    /// `None` if it was not tracked.
    pub total: Option<Total>,
    pub max_score: Option<f32>,
    /// Whether `max_result_size` ended the page.
    pub truncated: bool,
    /// Whether `timeout` may have left a match out.
    pub timed_out: bool,
    /// Whether `terminate_after` left a match out, if the search has one.
    pub terminated_early: Option<bool>,
    pub aggregations: Option<search::Aggregated>,
    /// As JSON.
    pub suggest: Option<Vec<u8>>,
}

/// A shard that a search did without. The first of an index that the request does not fit stands for all.
pub struct ShardFailure {
    pub index: String,
    pub shard: u32,
    pub failure: Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    pub value: u64,
    /// Otherwise there may be more matches than `value`.
    pub exact: bool,
}

/// How many hits a page has, and the place of the last.
struct Extent {
    length: u64,
    last: Option<Cursor>,
}

/// What a node needs to coordinate searches, and to do its part in those of others.
pub(crate) struct Searches {
    cluster: Arc<Cluster>,
    pool: Pool,
    holds: Expiring<Arc<local::Copies>>,
    read_ahead: read_ahead::Cache,
    next_pages: next_page::NextPages,
    home: home::Home,
    repeats: Expiring<scroll::Repeats>,
}

impl Coordinator {
    /// As [`stream_search`](Self::stream_search), with all hits at once.
    pub async fn search(&self, scope: &Scope, request: Request) -> Result<Reply> {
        self.stream_search(scope, request).await?.whole().await
    }

    /// Returns once the first part of the hits is ready.
    pub async fn stream_search(&self, scope: &Scope, request: Request) -> Result<Reply<Hits>> {
        if let Some(pit) = request.pit.clone() {
            return self.search_pit(scope, pit, request).await;
        }
        if request.slice.is_some() {
            return Err(Kind::Validation.because("[slice] can only be used in a scroll or a point in time"));
        }
        self.search_view(self.view(scope, None).await?, scope, request).await
    }

    /// Searches for the exact total alone.
    pub async fn count(&self, scope: &Scope, request: Request) -> Result<(u64, Reply)> {
        let reply = self.search(scope, Request { size: 0, track_total_hits: Some(Tracking::Exact), ..request }).await?;
        Ok((reply.total.map_or(0, |total| total.value), reply))
    }
}

impl Searches {
    /// Registers the calls that it serves.
    pub(crate) fn new(cluster: &Arc<Cluster>) -> Arc<Self> {
        let searches = Arc::new(Self {
            cluster: cluster.clone(),
            pool: Pool::new(),
            holds: Expiring::new(),
            read_ahead: read_ahead::Cache::new(),
            next_pages: next_page::NextPages::new(),
            home: home::Home::new(),
            repeats: Expiring::with_afterlife(scroll::REPEAT_MEMORY, |_| 0),
        });
        searches.serve(Self::visit::<tasks::Measure>);
        searches.serve(Self::visit::<tasks::Find>);
        searches.serve(Self::visit::<tasks::Fetch>);
        searches.serve(Self::visit::<tasks::Expand>);
        searches.serve(Self::release);
        searches.serve(Self::peek);
        searches.serve(Self::turn);
        searches.serve(Self::finish);
        searches.serve(Self::forget);
        searches.serve(Self::adopt);
        searches
    }

    fn serve<C: Call, F>(self: &Arc<Self>, handler: fn(Arc<Self>, C) -> F)
    where
        F: Future<Output = Result<C::Reply>> + Send + 'static,
    {
        // The cluster owns the handler, and must not be kept alive by it.
        let searches = Arc::downgrade(self);
        self.cluster.transport().serve(move |call| {
            let serving = searches.upgrade().map(|searches| handler(searches, call));
            async move { serving.ok_or_else(|| Kind::Unavailable.because("the node is stopping"))?.await }
        });
    }

    /// The reply for a window.
    async fn page(self: &Arc<Self>, job: &Arc<Job>, window: Window, typed_keys: bool) -> Result<(Reply<Hits>, Extent)> {
        let (tracking, aggregations, suggest) =
            (window.tracking, Arc::new(window.aggregations.clone()), window.suggest.clone());
        watch::note(job, &aggregations);
        let Page { hits, length, last, truncated, found, lost } = self.gather(job, window).await?;
        let mut summary = Summary {
            total: Total::tracked(found.total, tracking).map(|it| Total { exact: it.exact && !found.timed_out, ..it }),
            max_score: found.max_score,
            skipped: found.skipped,
            truncated,
            timed_out: found.timed_out,
            terminated_early: job.plan.may_terminate().then_some(found.terminated_early),
            ..self.account(job, lost)?
        };
        if !suggest.is_empty() {
            let suggested = found.suggested;
            summary.suggest = Some(self.pool.run(move || Ok(suggest.finish(suggested, typed_keys)?)).await?);
        }
        if !aggregations.is_empty() {
            let (partials, limits) = (found.aggregations, self.aggregation_limits(job));
            let finish = move || Ok(aggregations.finish(partials, limits, typed_keys)?);
            summary.aggregations = Some(self.pool.run(finish).await?);
        }
        Ok((Reply { hits, summary }, Extent { length: length as u64, last }))
    }

    /// A summary of the job's shards alone, given those that were lost.
    fn account(&self, job: &Job, mut failures: Vec<ShardFailure>) -> Result<Summary> {
        let (total, mut failed) = (job.view.shards.len() as u32, failures.len() as u32);
        for shards in job.view.by_index() {
            let Some(failure) = job.unfit.get(&shards[0].index).cloned() else { continue };
            let index = self.cluster.state().index(shards[0].index).ok_or_else(|| job.view.lost_index())?.name.clone();
            failures.push(ShardFailure { index, shard: shards[0].number, failure });
            failed += shards.len() as u32;
        }
        Ok(Summary {
            shards: ShardSummary { total, successful: total - failed, failed },
            failures,
            ..Summary::default()
        })
    }

    fn aggregation_limits(&self, job: &Job) -> AggregationLimits {
        let max_buckets = self.cluster.state().cluster.settings.max_buckets();
        AggregationLimits { max_buckets, shards: job.view.shards.len() as u32 }
    }
}

impl Reply<Hits> {
    async fn whole(self) -> Result<Reply> {
        Ok(Reply { hits: self.hits.all().await?, summary: self.summary })
    }
}

/// A reply reads as its summary.
impl<H> Deref for Reply<H> {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}

impl Total {
    fn tracked(counted: u64, tracking: Tracking) -> Option<Self> {
        match tracking {
            Tracking::Off => None,
            Tracking::UpTo(limit) if counted > limit.into() => Some(Self { value: limit.into(), exact: false }),
            Tracking::UpTo(_) | Tracking::Exact => Some(Self { value: counted, exact: true }),
        }
    }
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| Kind::Internal.because(error))
}

/// A measure of the memory that plain data takes.
pub(crate) fn encoded_bytes(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or_default()
}

/// Sends a call that only saves the node from waiting for an expiry, so nobody waits for its outcome.
fn tell<C: Call>(cluster: &Arc<Cluster>, node: NodeId, call: C) {
    let cluster = cluster.clone();
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move { cluster.transport().call(node, call).await.ok() });
    }
}
