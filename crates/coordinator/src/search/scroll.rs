//! Scrolls: a search of pinned checkpoints, continued from the place that the client's id carries.
//!
//! Any node serves an id that carries its place, and serves the same page if it is sent again. The opening id cannot
//! work that way, because some clients send it for every page; see [`home`](super::home).

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use cluster::{ContextKind, Which};
use model::{ContextId, Failure, Kind, NodeId};
use search::{Request, Tracking};
use serde::{Deserialize, Serialize};

use super::home::{Finish, Forget, Turn};
use super::local::Job;
use super::scroll_id::{self, Place, Progress, ScrollId, Signet};
use super::{Extent, Hits, PATIENCE, Reply, Scope, Searches, Summary, Total};
use crate::{Coordinator, Permit, Result};

const KIND: ContextKind = ContextKind::Scroll;
/// How often a node serves the same page in a row. A client that asks for more is in a loop.
const MAX_REPEATS: u32 = 10;
/// How long that count is kept.
pub(super) const REPEAT_MEMORY: Duration = Duration::from_secs(300);

/// What the cluster keeps with a scroll's pins.
#[derive(Serialize, Deserialize)]
struct Scroll {
    job: Arc<Job>,
    size: u32,
    signet: Signet,
}

/// The page that a node last served of a scroll, and how many times.
#[derive(Clone, Copy)]
pub(super) struct Repeats {
    served: u64,
    times: u32,
}

impl Coordinator {
    /// As [`stream_new_scroll`](Self::stream_new_scroll), with all hits at once.
    pub async fn open_scroll(&self, scope: &Scope, request: Request, keep_alive: Duration) -> Result<Reply> {
        self.stream_new_scroll(scope, request, keep_alive).await?.whole().await
    }

    /// As [`stream_scroll`](Self::stream_scroll), with all hits at once.
    pub async fn scroll(&self, id: ScrollId, keep_alive: Option<Duration>) -> Result<Reply> {
        self.stream_scroll(id, keep_alive).await?.whole().await
    }

    /// Opens a scroll, and returns its first page. Without a shard to search there is no scroll id.
    pub async fn stream_new_scroll(
        &self,
        scope: &Scope,
        mut request: Request,
        keep_alive: Duration,
    ) -> Result<Reply<Hits>> {
        let (searches, context) = (&self.searches, self.permit.new_context());
        request.check_for_scroll()?;
        searches.check_keep_alive(Some(keep_alive))?;
        request.track_total_hits = Some(Tracking::Exact);
        let view = self.view(scope, Some(context)).await?;
        self.complete(scope, &mut request).await?;
        // The job is kept with the pins, so it must be right the first time.
        let unfit = self.unfit(&view, scope, &request).await?;
        let (job, window) = self.plan(view, scope, request, unfit).await?;
        if job.view.shards.is_empty() {
            return Ok(searches.page(&job, window, scope.typed_keys).await?.0);
        }

        let scroll = Scroll { job: job.clone(), size: window.size, signet: Signet::random() };
        searches.open_context((KIND, context), &job.view, keep_alive, &scroll).await?;
        let first_page = searches.page(&job, window, scope.typed_keys);
        let first_page = searches.keeping_alive(context, (keep_alive, None), first_page).await;
        if first_page.is_err() {
            self.cluster.close_contexts(Which::These(vec![context])).await;
        }
        let (mut reply, Extent { length, last }) = first_page?;
        let progress = Progress::new(length, reply.total.map_or(0, |total| total.value), last, scroll.signet);
        searches.make_bookmark(context, progress, keep_alive).await;
        reply.summary.scroll_id = Some(ScrollId { context, home: self.cluster.node(), place: Place::Opening });
        Ok(reply)
    }

    /// The page after the one that `id` came with. Without `keep_alive`, the scroll is renewed for as long as before.
    pub async fn stream_scroll(&self, id: ScrollId, keep_alive: Option<Duration>) -> Result<Reply<Hits>> {
        self.searches.check_keep_alive(keep_alive)?;
        let ScrollId { context, home, place } = id;
        self.check_owner(context)?;
        let (mut reply, place) = match place {
            Place::At(progress) => self.searches.step_from(context, progress, keep_alive, &self.permit).await?,
            Place::Opening => self.searches.step_from_bookmark(context, home, keep_alive, &self.permit).await?,
            Place::Marked => {
                return Err(Kind::IllegalArgument.because(
                    "this scroll has missed a page: its first id was sent more than once, and each time moved it on. \
                     Start the scroll again",
                ));
            }
        };
        reply.summary.scroll_id = Some(ScrollId { context, home, place });
        Ok(reply)
    }

    /// Frees those of the scrolls that the caller may, and returns how many were open or had been read to the end.
    pub async fn clear_scrolls(&self, ids: &[ScrollId]) -> usize {
        let ids = ids.iter().filter(|id| self.permit.may_close(id.context));
        let mut freed = self.clear(ids.clone().map(|id| id.context).collect()).await;
        freed.extend(ids.filter(|id| id.is_at_end()).map(|id| id.context));
        freed.len()
    }

    async fn clear(&self, contexts: Vec<ContextId>) -> BTreeSet<ContextId> {
        let (closed, forgotten) = tokio::join!(
            self.cluster.close_contexts(Which::These(contexts.clone())),
            self.cluster.transport().broadcast(Forget(Some(contexts)), PATIENCE),
        );
        let mut freed = BTreeSet::from_iter(closed);
        freed.extend(forgotten.into_iter().flat_map(|(_, finished)| finished.unwrap_or_default()));
        freed
    }

    /// Frees every scroll that the caller may, and returns how many were open.
    pub async fn clear_all_scrolls(&self) -> usize {
        if !self.permit.may_close_all() {
            return self.clear(self.closable(KIND).await.map(|it| it.id).collect()).await.len();
        }
        let forgetting = self.cluster.transport().broadcast(Forget(None), PATIENCE);
        tokio::join!(self.cluster.close_contexts(Which::All(KIND)), forgetting).0.len()
    }
}

impl Searches {
    /// Serves an id that carries its place.
    async fn step_from(
        self: &Arc<Self>,
        context: ContextId,
        progress: Progress,
        keep_alive: Option<Duration>,
        permit: &Permit,
    ) -> Result<(Reply<Hits>, Place)> {
        let served = progress.served;
        let times = self.repeats.get(context).filter(|last| last.served == served).map_or(0, |last| last.times);
        if times >= MAX_REPEATS {
            return Err(Kind::IllegalArgument.because(format_args!(
                "this scroll id was sent more than {MAX_REPEATS} times: always send the id of the newest reply"
            )));
        }
        if progress.last.is_none() {
            self.free(context).await;
        }
        let (reply, next) = self.step(context, progress, keep_alive, permit).await?;
        if next.served > served {
            self.repeats.insert(context, Repeats { served, times: times + 1 }, Duration::ZERO);
        }
        Ok((reply, Place::At(next)))
    }

    /// Serves the opening id. Of requests that overlap, each gets another page.
    async fn step_from_bookmark(
        self: &Arc<Self>,
        context: ContextId,
        likely_home: NodeId,
        keep_alive: Option<Duration>,
        permit: &Permit,
    ) -> Result<(Reply<Hits>, Place)> {
        let (mut home, mut bookmark) = self.find_bookmark(context, likely_home).await?;
        loop {
            if bookmark.progress.last.is_none() && !bookmark.finished && !self.free(context).await {
                return Err(missing("it has expired or was cleared"));
            }
            let (reply, next) = self.step(context, bookmark.progress, keep_alive, permit).await?;
            let (asked, uses) = (home, bookmark.uses);
            let turned =
                self.cluster.transport().call(home, Turn { context, uses, to: next.clone(), keep_alive }).await;
            if turned == Ok(true) {
                return Ok((reply, if uses == 0 { Place::At(next) } else { Place::Marked }));
            }
            (home, bookmark) = self.find_bookmark(context, home).await?;
            // After a failure, only a bookmark that has left its home unturned proves that no page was lost.
            if home == asked || bookmark.uses != uses {
                turned?;
            }
        }
    }

    /// Frees a scroll that has been read to its end. False if it was not open.
    async fn free(&self, context: ContextId) -> bool {
        let was_open = !self.cluster.close_contexts(Which::These(vec![context])).await.is_empty();
        if was_open {
            self.cluster.transport().broadcast(Finish(context), PATIENCE).await;
        }
        was_open
    }

    /// The page after `progress`, and the progress with it. At the end no shard is searched.
    async fn step(
        self: &Arc<Self>,
        context: ContextId,
        progress: Progress,
        asked: Option<Duration>,
        permit: &Permit,
    ) -> Result<(Reply<Hits>, Progress)> {
        let exact_total = Some(Total { value: progress.total, exact: true });
        let Some(cursor) = progress.last.clone() else {
            let summary = Summary { total: exact_total, ..Summary::default() };
            return Ok((Reply { hits: Hits::default(), summary }, progress));
        };
        let (Scroll { job, size, signet }, keep_alive) = self.recall(KIND, context).await?;
        if !(progress.is_sealed_by(signet) && job.plan.admits(&cursor)) {
            return Err(scroll_id::garbled());
        }
        self.check_readable(&job.view, permit)?;
        let page = self.scroll_page((context, &job), cursor, size, progress.total - progress.served);
        let (mut reply, Extent { length, last }) = self.keeping_alive(context, (keep_alive, asked), page).await?;
        reply.summary.total = exact_total;
        Ok((reply, Progress::new(progress.served + length, progress.total, last, signet)))
    }
}

pub(super) fn missing(why: &str) -> Failure {
    Kind::ContextMissing.because(format_args!("No search context found for the scroll id: {why}"))
}
