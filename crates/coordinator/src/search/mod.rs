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
mod point_in_time;
mod pool;
mod read_ahead;
mod scroll;
mod scroll_id;
mod session;
mod tasks;
#[cfg(test)]
mod tests;
mod token;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cluster::{Call, Cluster};
use model::{ContextId, Failure, IndexRecord, Kind, NodeId, units};
use search::{AggregationLimits, Cursor, Plan, Request, Tracking, Window};
use serde::Serialize;

use expiring::Expiring;
use gather::Page;
pub use hits::Hits;
use local::{Job, View};
pub use point_in_time::{Pit, PitId};
use pool::Pool;
pub use pool::SearchLoad;
pub use scroll_id::ScrollId;

use crate::reach::Reach;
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
    /// Whether a search outside a context goes on without the shards that have no copy left.
    pub partial: bool,
    /// Whether scores rest on the statistics of all shards together, and not on those of each.
    pub shares_statistics: bool,
}

/// One page of a search.
#[derive(Default)]
pub struct Reply<H = Vec<Bytes>> {
    pub scroll_id: Option<ScrollId>,
    pub pit_id: Option<PitId>,
    pub shards: ShardSummary,
    pub failures: Vec<ShardFailure>,
    /// `None` if it was not tracked.
    pub total: Option<Total>,
    pub max_score: Option<f32>,
    /// The JSON object of each hit.
    pub hits: H,
    /// Whether `max_result_size` ended the page.
    pub truncated: bool,
    /// Whether `terminate_after` left a match out, if the search has one.
    pub terminated_early: Option<bool>,
    pub aggregations: Option<search::Aggregated>,
    /// As JSON.
    pub suggest: Option<Vec<u8>>,
}

/// A shard that a search did without.
pub struct ShardFailure {
    pub index: String,
    pub shard: u32,
    pub failure: Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    pub value: u64,
    /// Otherwise there are more matches than `value`.
    pub exact: bool,
}

/// What a node needs to coordinate searches, and to do its part in those of others.
pub(crate) struct Searches {
    cluster: Arc<Cluster>,
    pool: Pool,
    holds: Expiring<Arc<local::Copies>>,
    read_ahead: read_ahead::Cache,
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
        let (job, window) = self.plan(self.view(scope, None).await?, scope, request).await?;
        Ok(self.searches.page(&job, window, scope.typed_keys).await?.0)
    }

    /// Searches for the exact total alone.
    pub async fn count(&self, scope: &Scope, request: Request) -> Result<(u64, Reply)> {
        let reply = self.search(scope, Request { size: 0, track_total_hits: Some(Tracking::Exact), ..request }).await?;
        Ok((reply.total.map_or(0, |total| total.value), reply))
    }

    async fn view(&self, scope: &Scope, context: Option<ContextId>) -> Result<View> {
        let Reach { mut shards, filters, .. } = self.reach(&scope.target, &scope.routing).await?;
        shards.retain(|shard| scope.shards.is_empty() || scope.shards.contains(&shard.number));
        Ok(View { shards, filters, now_ms: units::epoch_ms(SystemTime::now()) as i64, context })
    }

    async fn plan(&self, view: View, scope: &Scope, mut request: Request) -> Result<(Arc<Job>, Window)> {
        self.look_terms_up(request.queries_mut().collect()).await?;
        self.resolve_boosts(scope, &mut request).await?;
        let (state, mut indices) = (self.cluster.state(), Vec::new());
        for shards in view.shards.chunk_by(|a, b| a.index == b.index) {
            let index = state.index(shards[0].index).ok_or_else(|| view.lost_index())?;
            check_window(index, &request, view.context.is_some() && request.pit.is_none())?;
            indices.push((index.name.as_str(), self.cluster.mapping(index.id)?));
        }
        let mappings: Vec<_> = indices.iter().map(|(name, mapping)| (*name, &**mapping)).collect();
        let is_unopened = request.pit.is_none();
        let (plan, window) = Plan::new(request, &mappings)?;
        let partial = scope.partial && view.context.is_none();
        let mut job = Job { plan, view, partial, statistics: None };
        if scope.shares_statistics && job.view.shards.len() > 1 {
            let mut measured = job.clone();
            // A scroll keeps them with its pins, so they are taken just before it has any.
            measured.view.context.take_if(|_| is_unopened);
            job.statistics = Some(self.searches.measure(measured).await?);
        }
        Ok((Arc::new(job), window))
    }

    /// Has `indices_boost` name indices, and no aliases or patterns.
    async fn resolve_boosts(&self, scope: &Scope, request: &mut Request) -> Result<()> {
        for (expression, boost) in std::mem::take(&mut request.indices_boost) {
            let target = Target { expression: Some(expression), options: scope.target.options.clone() };
            let indices = self.resolve(&target).await?;
            request.indices_boost.extend(indices.iter().map(|index| (index.name.clone(), boost)));
        }
        Ok(())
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
            home: home::Home::new(),
            repeats: Expiring::new(),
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

    /// The reply for a window, with the number of its hits and the place of the last.
    async fn page(
        self: &Arc<Self>,
        job: &Arc<Job>,
        window: Window,
        typed_keys: bool,
    ) -> Result<(Reply<Hits>, (u64, Option<Cursor>))> {
        let (tracking, aggregations, suggest) = (window.tracking, window.aggregations.clone(), window.suggest.clone());
        let Page { hits, length, last, truncated, found, lost } = self.gather(job, window).await?;
        let (total, max_score) = (Total::tracked(found.total, tracking), found.max_score);
        let terminated_early = job.plan.may_terminate().then_some(found.terminated_early);
        let mut reply = Reply { total, max_score, hits, truncated, terminated_early, ..Reply::default() };
        if !suggest.is_empty() {
            let suggested = found.suggested;
            reply.suggest = Some(self.pool.run(move || Ok(suggest.finish(suggested, typed_keys)?)).await?);
        }
        if !aggregations.is_empty() {
            let (partials, limits) = (found.aggregations, self.aggregation_limits(job));
            let finish = move || Ok(aggregations.finish(partials, limits, typed_keys)?);
            reply.aggregations = Some(self.pool.run(finish).await?);
        }
        let (total, failed) = (job.view.shards.len() as u32, lost.len() as u32);
        (reply.shards, reply.failures) = (ShardSummary { total, successful: total - failed, failed }, lost);
        Ok((reply, (length as u64, last)))
    }

    fn aggregation_limits(&self, job: &Job) -> AggregationLimits {
        let max_buckets = self.cluster.state().cluster.settings.max_buckets();
        AggregationLimits { max_buckets, shards: job.view.shards.len() as u32 }
    }
}

impl Reply<Hits> {
    async fn whole(self) -> Result<Reply> {
        let Self {
            scroll_id,
            pit_id,
            shards,
            failures,
            total,
            max_score,
            hits,
            truncated,
            terminated_early,
            aggregations,
            suggest,
        } = self;
        let hits = hits.all().await?;
        Ok(Reply {
            scroll_id,
            pit_id,
            shards,
            failures,
            total,
            max_score,
            hits,
            truncated,
            terminated_early,
            aggregations,
            suggest,
        })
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

fn check_window(index: &IndexRecord, request: &Request, scroll: bool) -> Result<()> {
    let (limit, depth) = (index.settings.max_result_window(), u64::from(request.from) + u64::from(request.size));
    if depth <= limit.into() {
        return Ok(());
    }
    let (fault, advice) = if scroll {
        ("Batch size is too large, size", "")
    } else {
        ("Result window is too large, from + size", " Use [search_after] or a scroll to read further.")
    };
    Err(Kind::IllegalArgument.because(format_args!(
        "{fault} must be less than or equal to: [{limit}] but was [{depth}].{advice} This limit can be set by \
         changing the [index.max_result_window] setting of [{}].",
        index.name
    )))
}

/// Sends a call that only saves the node from waiting for an expiry, so nobody waits for its outcome.
fn tell<C: Call>(cluster: &Arc<Cluster>, node: NodeId, call: C) {
    let cluster = cluster.clone();
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move { cluster.transport().call(node, call).await.ok() });
    }
}
