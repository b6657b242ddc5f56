//! Resolves a request into a [`Job`].
//!
//! A request may not fit every index that it reaches, as when one lacks the field to sort on. Where the search may go on
//! without those, each index is tried with no documents to tell which they are. That is done only once the search has
//! failed, so one that fits them all pays nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use engine::Checkpoint;
use mapping::Mapping;
use model::{ContextId, Failure, IndexId, IndexRecord, Kind};
use search::{AggregationLimits, Plan, Request, Shard, Window};

use super::local::{Job, View};
use super::{Hits, Partial, Reply, Scope};
use crate::reach::Reach;
use crate::{Coordinator, Result, Target, now_ms};

/// With no more shards than this, skipping saves less than it costs.
const FEW_SHARDS: u32 = 5;

/// The indices that a request does not fit, each with the reason.
pub(super) type Unfit = BTreeMap<IndexId, Failure>;

impl Coordinator {
    pub(super) async fn view(&self, scope: &Scope, context: Option<ContextId>) -> Result<View> {
        let Reach { mut shards, filters, .. } = self.reach(&scope.target, &scope.routing).await?;
        shards.retain(|shard| scope.shards.is_empty() || scope.shards.contains(&shard.number));
        Ok(View { shards, filters, now_ms: now_ms() as i64, context })
    }

    /// The page of a search that is no scroll.
    pub(super) async fn search_view(&self, view: View, scope: &Scope, mut request: Request) -> Result<Reply<Hits>> {
        self.complete(scope, &mut request).await?;
        let attempt = |view, request, unfit| async move {
            let (job, window) = self.plan(view, scope, request, unfit).await?;
            Ok::<_, Failure>(self.searches.page(&job, window, scope.typed_keys).await?.0)
        };
        let spare = may_leave_out(&view, scope).then(|| (view.clone(), request.clone()));
        match (attempt(view, request, Unfit::new()).await, spare) {
            (Err(failure), Some((view, request))) if is_misfit(&failure) => {
                let unfit = self.unfit(&view, scope, &request).await?;
                if unfit.is_empty() { Err(failure) } else { attempt(view, request, unfit).await }
            }
            (outcome, _) => outcome,
        }
    }

    /// Looks up what the request only names: the terms of other documents, and the indices of `indices_boost`.
    pub(super) async fn complete(&self, scope: &Scope, request: &mut Request) -> Result<()> {
        self.look_terms_up(request.queries_mut().collect()).await?;
        for (expression, boost) in std::mem::take(&mut request.indices_boost) {
            let target = Target { expression: Some(expression), options: scope.target.options.clone() };
            let indices = self.resolve(&target).await?;
            request.indices_boost.extend(indices.iter().map(|index| (index.name.clone(), boost)));
        }
        Ok(())
    }

    /// The indices that a [complete](Self::complete) request must do without. Empty if it may not, or if it fits none.
    pub(super) async fn unfit(&self, view: &View, scope: &Scope, request: &Request) -> Result<Unfit> {
        if !may_leave_out(view, scope) {
            return Ok(Unfit::new());
        }
        let (indices, view) = (self.indices_of(view)?, view.clone());
        // The values of `search_after` go by the types of all indices together.
        let request = Request { search_after: None, ..request.clone() };
        let try_each = move || {
            let (checkpoint, mut unfit) = (Checkpoint::empty(), Unfit::new());
            for (index, mapping) in &indices {
                let filter = view.filters.get(&index.id);
                let shard = Shard { filter, ..Shard::new(index, mapping, &checkpoint, view.now_ms) };
                match try_out(&request, &shard, &view) {
                    Err(failure) if is_misfit(&failure) => _ = unfit.insert(index.id, failure),
                    outcome => outcome?,
                }
            }
            Ok(if unfit.len() < indices.len() { unfit } else { Unfit::new() })
        };
        self.searches.pool.run(try_each).await
    }

    /// `request` must be [complete](Self::complete).
    pub(super) async fn plan(
        &self,
        view: View,
        scope: &Scope,
        request: Request,
        unfit: Unfit,
    ) -> Result<(Arc<Job>, Window)> {
        let mut indices = self.indices_of(&view)?;
        indices.retain(|(index, _)| !unfit.contains_key(&index.id));
        let is_scroll = is_scroll(&view, &request);
        indices.iter().try_for_each(|(index, _)| check_window(index, &request, is_scroll))?;
        let mappings: Vec<_> = indices.iter().map(|(index, mapping)| (index.name.as_str(), &**mapping)).collect();
        let (mut plan, window) = Plan::new(request, &mappings)?;
        plan.may_skip = view.shards.len() > scope.pre_filter_shard_size.unwrap_or(FEW_SHARDS) as usize;
        // The pages of a context must add up, and a scroll cannot go back for what one has missed.
        let may_lose_shards = scope.partial == Partial::Always && view.context.is_none();
        let may_time_out = scope.partial != Partial::Never && !is_scroll;
        let mut job = Job { plan, view, unfit, may_lose_shards, may_time_out, statistics: None };
        if scope.shares_statistics && job.view.shards.len() > 1 {
            let mut measured = job.clone();
            // A scroll keeps them with its pins, so they are taken just before it has any.
            measured.view.context.take_if(|_| is_scroll);
            job.statistics = Some(self.searches.measure(measured).await?);
        }
        Ok((Arc::new(job), window))
    }

    fn indices_of(&self, view: &View) -> Result<Vec<(Arc<IndexRecord>, Arc<Mapping>)>> {
        let state = self.cluster.state();
        let indices = view.indices().map(|id| {
            let index = state.index(id).ok_or_else(|| view.lost_index())?;
            Ok((index.clone(), self.cluster.mapping(index.id)?))
        });
        indices.collect()
    }
}

fn may_leave_out(view: &View, scope: &Scope) -> bool {
    let [first, last] = [view.shards.first(), view.shards.last()].map(|shard| shard.map(|shard| shard.index));
    scope.partial != Partial::Never && first != last
}

fn is_misfit(failure: &Failure) -> bool {
    failure.kind.class().0 == 400
}

fn is_scroll(view: &View, request: &Request) -> bool {
    view.context.is_some() && request.pit.is_none()
}

/// Searches a shard without documents, as if it were the only one.
fn try_out(request: &Request, shard: &Shard, view: &View) -> Result<()> {
    check_window(shard.index, request, is_scroll(view, request))?;
    let (plan, window) = Plan::new(request.clone(), &[(&shard.index.name, shard.mapping)])?;
    plan.search(shard, 0, &window, AggregationLimits { max_buckets: u32::MAX, shards: 1 }, None)?;
    Ok(())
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
