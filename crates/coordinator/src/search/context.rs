//! What scrolls and points in time share: opening a context, reading it back, and keeping it alive.

use std::time::Duration;

use cluster::{Context, ContextKind, ContextReport};
use model::{ContextId, Kind, units};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::expiring::renewing;
use super::local::View;
use super::{Hits, Reply, Searches};
use crate::{Coordinator, Permit, Result};

impl Coordinator {
    /// To anybody else, a context does not exist.
    pub(super) fn check_owner(&self, id: ContextId) -> Result<()> {
        self.permit.owns(id).then_some(()).ok_or_else(|| Context::missing(id))
    }

    /// Those that the caller may close, on the members that answer, the oldest first.
    pub(super) async fn closable(&self, kind: ContextKind) -> impl Iterator<Item = ContextReport> {
        self.cluster.contexts().await.into_iter().filter(move |it| it.kind == kind && self.permit.may_close(it.id))
    }
}

impl Searches {
    pub(super) fn check_keep_alive(&self, keep_alive: Option<Duration>) -> Result<()> {
        let limit = self.cluster.state().cluster.settings.max_keep_alive();
        let Some(keep_alive) = keep_alive.filter(|keep_alive| *keep_alive > limit) else { return Ok(()) };
        Err(Kind::IllegalArgument.because(format_args!(
            "Keep alive for request ({}) is too large. It must be at most ({}). This limit can be set by changing \
             the [search.max_keep_alive] cluster level setting.",
            units::format_time(keep_alive),
            units::format_time(limit),
        )))
    }

    /// Pins the shards of `view`, and has the cluster keep `request` with the pins. The first pins are kept alive for as
    /// long as the last one takes.
    pub(super) async fn open_context(
        &self,
        (kind, id): (ContextKind, ContextId),
        view: &View,
        keep_alive: Duration,
        request: &impl Serialize,
    ) -> Result<()> {
        let (opened_ms, request) = (view.now_ms as u64, super::encode(request)?.into_boxed_slice().into());
        let opening = self.cluster.open_context(Context { id, kind, opened_ms, keep_alive, request }, &view.shards);
        renewing(keep_alive, || self.cluster.renew_context(id, None), opening).await
    }

    /// The request that a context was opened with, and its keep-alive.
    pub(super) async fn recall<T: DeserializeOwned>(&self, kind: ContextKind, id: ContextId) -> Result<(T, Duration)> {
        let Context { request, keep_alive, .. } = self.cluster.context(kind, id).await?;
        Ok((postcard::from_bytes(&request).map_err(|error| Kind::Internal.because(error))?, keep_alive))
    }

    /// Checks that the caller may still read what they opened a context on.
    pub(super) fn check_readable(&self, view: &View, permit: &Permit) -> Result<()> {
        let (state, permit) = (self.cluster.state(), permit.reading());
        view.indices().filter_map(|id| state.index(id)).try_for_each(|index| permit.check(&state.catalog, &index.name))
    }

    /// Keeps a context alive until its `page` has been found and read. `asked` takes the place of its keep-alive.
    pub(super) async fn keeping_alive<T>(
        &self,
        id: ContextId,
        (keep_alive, asked): (Duration, Option<Duration>),
        page: impl Future<Output = Result<(Reply<Hits>, T)>>,
    ) -> Result<(Reply<Hits>, T)> {
        let lifetime = asked.unwrap_or(keep_alive);
        let (mut reply, more) = renewing(lifetime, || self.cluster.renew_context(id, asked), page).await?;
        reply.hits.keep_alive(lifetime);
        Ok((reply, more))
    }
}
