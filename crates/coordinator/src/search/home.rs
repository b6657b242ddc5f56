//! The place of a scroll's opening id, which the node that opened the scroll keeps in memory.
//!
//! Some clients send the opening id for every page, so each use of it moves on. A client that sends it twice and then
//! goes over to the id of the reply was retrying, and has lost a page: from the second use on, that id is marked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cluster::Call;
use model::ContextId;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::Searches;
use super::expiring::renewing;
use super::scroll::{Step, missing};
use super::scroll_id::Progress;
use crate::Result;

/// How long a scroll that was read to its end is remembered, for a last request or one to clear it.
const AFTERLIFE: Duration = Duration::from_secs(300);

pub(super) struct Home {
    /// Locked for a whole page, so that requests that overlap get different pages.
    bookmark: Mutex<Bookmark>,
    finished: AtomicBool,
}

struct Bookmark {
    progress: Progress,
    used: bool,
    keep_alive: Duration,
}

/// Serves the opening id. The reply also says whether it had been used before.
#[derive(Serialize, Deserialize)]
pub(super) struct Advance {
    pub(super) context: ContextId,
    pub(super) keep_alive: Option<Duration>,
}

impl Call for Advance {
    const NAME: &'static str = "scroll.advance";
    type Reply = (Step, bool);
}

/// Says that a scroll was freed because it had been read to its end.
#[derive(Serialize, Deserialize)]
pub(super) struct Finish(pub(super) ContextId);

impl Call for Finish {
    const NAME: &'static str = "scroll.finish";
    type Reply = ();
}

/// Says that these scrolls, or all, were cleared. The reply names those of the list that had been read to their end.
#[derive(Serialize, Deserialize)]
pub(super) struct Forget(pub(super) Option<Vec<ContextId>>);

impl Call for Forget {
    const NAME: &'static str = "scroll.forget";
    type Reply = Vec<ContextId>;
}

impl Searches {
    pub(super) fn make_home(&self, context: ContextId, progress: Progress, keep_alive: Duration) {
        let bookmark = Mutex::new(Bookmark { progress, used: false, keep_alive });
        self.homes.insert(context, Arc::new(Home { bookmark, finished: AtomicBool::new(false) }), keep_alive);
    }

    pub(super) async fn advance(self: Arc<Self>, Advance { context, keep_alive }: Advance) -> Result<(Step, bool)> {
        let home = self.homes.get(context);
        let home =
            home.ok_or_else(|| missing("it has expired or was cleared, or the node that opened it restarted"))?;
        let mut bookmark = home.bookmark.lock().await;
        bookmark.keep_alive = keep_alive.unwrap_or(bookmark.keep_alive);
        let lifetime = bookmark.keep_alive;
        let renew = || {
            if !home.finished.load(Ordering::Relaxed) {
                self.homes.renew(context, lifetime);
            }
        };
        let step = self.step(context, self.cluster.node(), bookmark.progress.clone(), keep_alive);
        let step = renewing(lifetime, renew, step).await?;
        bookmark.progress = step.progress.clone();
        Ok((step, std::mem::replace(&mut bookmark.used, true)))
    }

    pub(super) async fn finish(self: Arc<Self>, Finish(context): Finish) -> Result<()> {
        if let Some(home) = self.homes.get(context) {
            home.finished.store(true, Ordering::Relaxed);
            self.homes.renew(context, AFTERLIFE);
        }
        Ok(())
    }

    pub(super) async fn forget(self: Arc<Self>, Forget(contexts): Forget) -> Result<Vec<ContextId>> {
        let Some(mut contexts) = contexts else {
            self.homes.clear();
            self.repeats.clear();
            return Ok(Vec::new());
        };
        contexts.retain(|&context| {
            self.repeats.remove(context);
            self.homes.remove(context).is_some_and(|home| home.finished.load(Ordering::Relaxed))
        });
        Ok(contexts)
    }
}
