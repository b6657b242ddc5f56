//! Searching and paging across shards and nodes.
//!
//! A request is resolved once into a [`Job`]. Every page of it, by offset, `search_after` or scroll, is then a
//! [`Window`] that [`gather`] cuts from the shards. Hits travel as the JSON that the client gets.

mod expiring;
mod gather;
mod home;
mod local;
mod pool;
mod scroll;
mod scroll_id;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use cluster::{Call, Cluster};
use model::{ContextId, IndexRecord, Kind, NodeId, units};
use search::{AggregationLimits, Cursor, Plan, Query, Request, Tracking, Window};

use expiring::Expiring;
use gather::Page;
use local::Job;
use pool::Pool;
pub use scroll_id::ScrollId;

use crate::reach::Reach;
use crate::{Coordinator, Result, ShardSummary, Target};

/// What a request says about a search outside its body.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub target: Target,
    /// If there are any, only the shards that they route to are searched.
    pub routing: Vec<String>,
    /// Whether the name of each aggregation starts with its type.
    pub typed_keys: bool,
}

/// One page of a search.
pub struct Reply {
    pub scroll_id: Option<ScrollId>,
    pub shards: ShardSummary,
    /// `None` if it was not tracked.
    pub total: Option<Total>,
    pub max_score: Option<f32>,
    /// The JSON object of each hit.
    pub hits: Vec<Bytes>,
    pub aggregations: Option<search::Aggregated>,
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
    homes: Expiring<Arc<home::Home>>,
    repeats: Expiring<scroll::Repeats>,
}

impl Coordinator {
    pub async fn search(&self, scope: &Scope, request: Request) -> Result<Reply> {
        if request.pit.is_some() || request.max_result_size.is_some() {
            return Err(Kind::Parsing.because("a search request does not support [pit] or [max_result_size]"));
        }
        if request.slice.is_some() {
            return Err(Kind::Validation.because("[slice] can only be used in a scroll"));
        }
        let (job, window) = self.plan(scope, request, None).await?;
        Ok(self.searches.first_page(&job, window, scope.typed_keys).await?.0)
    }

    /// The number of documents that `query` matches.
    pub async fn count(&self, scope: &Scope, query: Query) -> Result<(u64, ShardSummary)> {
        let request = Request { query, size: 0, track_total_hits: Some(Tracking::Exact), ..Request::default() };
        let reply = self.search(scope, request).await?;
        Ok((reply.total.map_or(0, |total| total.value), reply.shards))
    }

    async fn plan(&self, scope: &Scope, request: Request, context: Option<ContextId>) -> Result<(Arc<Job>, Window)> {
        let Reach { indices, shards, filters } = self.reach(&scope.target, &scope.routing).await?;
        indices.iter().try_for_each(|index| check_window(index, &request, context.is_some()))?;
        let mappings = indices.iter().map(|index| self.cluster.mapping(index.id)).collect::<Result<Vec<_>>>()?;
        let named = indices.iter().zip(&mappings).map(|(index, mapping)| (index.name.as_str(), &**mapping));
        let (plan, window) = Plan::new(request, &named.collect::<Vec<_>>())?;
        let now_ms = units::epoch_ms(SystemTime::now()) as i64;
        Ok((Arc::new(Job { plan, shards, filters, now_ms, context }), window))
    }
}

impl Searches {
    /// Registers the calls that it serves.
    pub(crate) fn new(cluster: &Arc<Cluster>) -> Arc<Self> {
        let searches = Arc::new(Self {
            cluster: cluster.clone(),
            pool: Pool::new(),
            holds: Expiring::new(),
            homes: Expiring::new(),
            repeats: Expiring::new(),
        });
        searches.serve(Self::find);
        searches.serve(Self::fetch);
        searches.serve(Self::advance);
        searches.serve(Self::finish);
        searches.serve(Self::forget);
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

    /// The page with the total and the aggregations, and the place of its last hit.
    async fn first_page(&self, job: &Arc<Job>, window: Window, typed_keys: bool) -> Result<(Reply, Option<Cursor>)> {
        let shards = job.shards.len() as u32;
        let (tracking, aggregations) = (window.tracking, window.aggregations.clone());
        let Page { hits, last, total, max_score, aggregations: partials } = self.gather(job, 0..shards, window).await?;
        let aggregations = if aggregations.is_empty() {
            None
        } else {
            let limits = self.aggregation_limits(job);
            Some(self.pool.run(move || Ok(aggregations.finish(partials, limits, typed_keys)?)).await?)
        };
        let total = Total::tracked(total, tracking);
        Ok((Reply { scroll_id: None, shards: all_of(shards), total, max_score, hits, aggregations }, last))
    }

    fn aggregation_limits(&self, job: &Job) -> AggregationLimits {
        let max_buckets = self.cluster.state().cluster.settings.max_buckets();
        AggregationLimits { max_buckets, shards: job.shards.len() as u32 }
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

fn all_of(shards: u32) -> ShardSummary {
    ShardSummary { total: shards, successful: shards, failed: 0 }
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
