//! Scrolls: a search of pinned checkpoints, continued from the place that the client's id carries.
//!
//! Any node serves an id that carries its place, and serves the same page if it is sent again. The opening id cannot
//! work that way, because some clients send it for every page; see [`home`](super::home).

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use model::{ContextId, Failure, Kind, NodeId, units};
use search::{Cursor, Request, Tracking, Window};
use serde::{Deserialize, Serialize};

use super::expiring::renewing;
use super::home::{Advance, Finish, Forget};
use super::local::Job;
use super::scroll_id::{self, Place, Progress, ScrollId};
use super::{Page, Reply, Scope, Searches, Total};
use crate::{Coordinator, Result};

/// How often a node serves the same page in a row. A client that asks for more is in a loop.
const MAX_REPEATS: u32 = 10;

/// What the cluster keeps with a scroll's pins.
#[derive(Serialize, Deserialize)]
struct Scroll {
    job: Arc<Job>,
    size: u32,
    keep_alive: Duration,
}

/// The page that a node last served of a scroll, and how many times.
#[derive(Clone, Copy)]
pub(super) struct Repeats {
    served: u64,
    times: u32,
}

/// A page of a scroll, and the progress with it.
#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    hits: Vec<Bytes>,
    max_score: Option<f32>,
    /// 0 past the end, where no shard is searched.
    shards: u32,
    pub(super) progress: Progress,
}

impl Coordinator {
    /// Opens a scroll, and returns its first page. Without a shard to search there is no scroll id.
    pub async fn open_scroll(&self, scope: &Scope, mut request: Request, keep_alive: Duration) -> Result<Reply> {
        request.check_for_scroll()?;
        self.check_keep_alive(keep_alive)?;
        request.track_total_hits = Some(Tracking::Exact);
        let context = ContextId::random();
        let (job, window) = self.plan(scope, request, Some(context)).await?;
        if job.shards.is_empty() {
            return Ok(self.searches.first_page(&job, window, scope.typed_keys).await?.0);
        }

        let scroll = Scroll { job: job.clone(), size: window.size, keep_alive };
        let scroll = postcard::to_stdvec(&scroll).map_err(|error| Kind::Internal.because(error))?;
        self.cluster.open_context(context, &job.shards, keep_alive, scroll.into()).await?;
        let renew = || self.cluster.renew_context(context, None);
        let first_page = renewing(keep_alive, renew, self.searches.first_page(&job, window, scope.typed_keys)).await;
        if first_page.is_err() {
            self.cluster.close_contexts(Some(vec![context])).await;
        }
        let (mut reply, last) = first_page?;
        let progress = Progress::new(reply.hits.len() as u64, reply.total.map_or(0, |total| total.value), last);
        self.searches.make_home(context, progress, keep_alive);
        reply.scroll_id = Some(ScrollId { context, home: self.cluster.node(), place: Place::Opening });
        Ok(reply)
    }

    /// The page after the one that `id` came with. Without `keep_alive`, the scroll is renewed for as long as before.
    pub async fn scroll(&self, id: ScrollId, keep_alive: Option<Duration>) -> Result<Reply> {
        keep_alive.map_or(Ok(()), |keep_alive| self.check_keep_alive(keep_alive))?;
        let ScrollId { context, home, place } = id;
        let (step, marked) = match place {
            Place::At(progress) => (self.searches.step(context, home, progress, keep_alive).await?, false),
            Place::Opening if home == self.cluster.node() || self.cluster.state().cluster.is_up(home) => {
                self.cluster.transport().call(home, Advance { context, keep_alive }).await?
            }
            Place::Opening => return Err(missing("the node that opened it is down")),
            Place::Marked => {
                return Err(Kind::IllegalArgument.because(
                    "this scroll has missed a page: its first id was sent more than once, and each time moved it on. \
                     Start the scroll again",
                ));
            }
        };
        let Step { hits, max_score, shards, progress } = step;
        let total = Some(Total { value: progress.total, exact: true });
        let place = if marked { Place::Marked } else { Place::At(progress) };
        let scroll_id = Some(ScrollId { context, home, place });
        Ok(Reply { scroll_id, shards: super::all_of(shards), total, max_score, hits, aggregations: None })
    }

    /// Frees scrolls, and returns how many of them were open or had been read to the end.
    pub async fn clear_scrolls(&self, ids: &[ScrollId]) -> usize {
        let contexts = ids.iter().map(|id| id.context).collect();
        let mut freed = BTreeSet::from_iter(self.cluster.close_contexts(Some(contexts)).await);
        freed.extend(ids.iter().filter(|id| id.is_at_end()).map(|id| id.context));
        let state = self.cluster.state();
        let homes = BTreeSet::from_iter(ids.iter().map(|id| id.home).filter(|&home| state.cluster.is_up(home)));
        for home in homes {
            let contexts = ids.iter().filter(|id| id.home == home).map(|id| id.context).collect();
            freed.extend(self.cluster.transport().call(home, Forget(Some(contexts))).await.unwrap_or_default());
        }
        freed.len()
    }

    /// Frees every scroll, and returns how many were open.
    pub async fn clear_all_scrolls(&self) -> usize {
        self.cluster.state().cluster.up().for_each(|(node, _)| super::tell(&self.cluster, node, Forget(None)));
        self.cluster.close_contexts(None).await.len()
    }

    fn check_keep_alive(&self, keep_alive: Duration) -> Result<()> {
        let limit = self.cluster.state().cluster.settings.max_keep_alive();
        if keep_alive <= limit {
            return Ok(());
        }
        Err(Kind::IllegalArgument.because(format_args!(
            "Keep alive for request ({}) is too large. It must be at most ({}). This limit can be set by changing \
             the [search.max_keep_alive] cluster level setting.",
            units::format_time(keep_alive),
            units::format_time(limit),
        )))
    }
}

impl Searches {
    /// The page after `progress`. Asking for the one after the last hit frees the scroll.
    pub(super) async fn step(
        &self,
        context: ContextId,
        home: NodeId,
        progress: Progress,
        keep_alive: Option<Duration>,
    ) -> Result<Step> {
        let Progress { served, total, last: Some(cursor) } = progress else {
            self.repeats.remove(context);
            if !self.cluster.close_contexts(Some(vec![context])).await.is_empty() {
                self.cluster.transport().call(home, Finish(context)).await.ok();
            }
            return Ok(Step { hits: Vec::new(), max_score: None, shards: 0, progress });
        };
        let scroll = self.cluster.context_request(context).await?;
        let scroll: Scroll = postcard::from_bytes(&scroll).map_err(|error| Kind::Internal.because(error))?;
        if !scroll.job.plan.admits(&cursor) {
            return Err(scroll_id::garbled());
        }
        let times = self.repeats.get(context).filter(|last| last.served == served).map_or(0, |last| last.times);
        if times >= MAX_REPEATS {
            return Err(Kind::IllegalArgument.because(format_args!(
                "this scroll id was sent more than {MAX_REPEATS} times: always send the id of the newest reply"
            )));
        }

        let lifetime = keep_alive.unwrap_or(scroll.keep_alive);
        let renew = || self.cluster.renew_context(context, keep_alive);
        let Page { hits, last, max_score, .. } = renewing(lifetime, renew, self.page_after(&scroll, cursor)).await?;
        self.repeats.insert(context, Repeats { served, times: times + 1 }, lifetime);
        let progress = Progress::new(served.saturating_add(hits.len() as u64), total, last);
        Ok(Step { hits, max_score, shards: scroll.job.shards.len() as u32, progress })
    }

    async fn page_after(&self, Scroll { job, size, .. }: &Scroll, cursor: Cursor) -> Result<Page> {
        let shards = job.shards.len() as u32;
        if !job.plan.is_by_address() {
            return self.gather(job, 0..shards, Window::after(cursor, *size)).await;
        }
        let mut page = Page::default();
        for rank in cursor.address.shard()..shards {
            let room = size - page.hits.len() as u32;
            if room == 0 {
                break;
            }
            let part = self.gather(job, rank..rank + 1, Window::after(cursor.clone(), room)).await?;
            page.hits.extend(part.hits);
            page.last = part.last.or(page.last);
            page.max_score = page.max_score.into_iter().chain(part.max_score).reduce(f32::max);
        }
        Ok(page)
    }
}

pub(super) fn missing(why: &str) -> Failure {
    Kind::ContextMissing.because(format_args!("No search context found for the scroll id: {why}"))
}
