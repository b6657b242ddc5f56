//! The place of a scroll's opening id: a *bookmark* in the memory of one node, its *home*.
//!
//! Some clients send the opening id for every page, so each use of it moves on. A client that sends it twice and then
//! goes over to the id of the reply was retrying, and has lost a page: from the second use on, that id is marked.
//!
//! Any node serves the page, and turns the bookmark by compare-and-swap before it replies. The first home is the node
//! that opened the scroll. At a planned stop a node leaves its bookmarks to another, and there is never a second home.

use std::sync::Arc;
use std::time::Duration;

use cluster::Call;
use model::{ContextId, NodeId};
use serde::{Deserialize, Serialize};
use tokio::sync::RwLock;

use super::expiring::Expiring;
use super::scroll::missing;
use super::scroll_id::Progress;
use super::{PATIENCE, Searches, encoded_bytes};
use crate::{Coordinator, Result};

/// How long a bookmark outlasts its keep-alive, for a slow page; and its scroll, for a last request or one to clear it.
const AFTERLIFE: Duration = Duration::from_secs(300);

pub(super) struct Home {
    bookmarks: Expiring<Bookmark>,
    /// Whether the node is stopping. It is locked for writing while the bookmarks are on their way.
    is_leaving: RwLock<bool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Bookmark {
    pub(super) progress: Progress,
    /// How often the opening id has been served.
    pub(super) uses: u64,
    keep_alive: Duration,
    /// Whether the scroll was freed because it had been read to its end.
    pub(super) finished: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Peek(ContextId);

/// Moves a bookmark on, if it is here and still has so many uses.
#[derive(Serialize, Deserialize)]
pub(super) struct Turn {
    pub(super) context: ContextId,
    pub(super) uses: u64,
    pub(super) to: Progress,
    pub(super) keep_alive: Option<Duration>,
}

/// Says that a scroll was freed because it had been read to its end.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finish(pub(super) ContextId);

/// Says that these scrolls, or all, were cleared. The reply names those of the list that had been read to their end.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Forget(pub(super) Option<Vec<ContextId>>);

/// Makes a node the home of bookmarks, each with the time that it has left. One that is stopping declines.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Adopt(Vec<(ContextId, Bookmark, Duration)>);

macro_rules! calls {
    ($($call:ident -> $reply:ty),+) => {$(
        impl Call for $call {
            const NAME: &'static str = concat!("scroll.", stringify!($call));
            type Reply = $reply;
        }
    )+};
}

calls!(Peek -> Option<Bookmark>, Turn -> bool, Finish -> (), Forget -> Vec<ContextId>, Adopt -> bool);

impl Home {
    pub(super) fn new() -> Self {
        let weigh = |bookmark: &Bookmark| encoded_bytes(&bookmark.progress.last);
        Self { bookmarks: Expiring::with_afterlife(AFTERLIFE, weigh), is_leaving: RwLock::new(false) }
    }

    fn take_in(&self, Adopt(bookmarks): Adopt) {
        bookmarks.into_iter().for_each(|(id, bookmark, lifetime)| self.bookmarks.insert(id, bookmark, lifetime));
    }
}

impl Coordinator {
    /// Prepares a planned stop: another node takes over the opening ids of scrolls, also of those that are yet to open.
    pub async fn leave(&self) {
        let Home { bookmarks, is_leaving } = &self.searches.home;
        let mut is_leaving = is_leaving.write().await;
        *is_leaving = true;
        self.searches.bequeath(Adopt(bookmarks.drain())).await;
    }
}

impl Searches {
    pub(super) async fn make_bookmark(&self, context: ContextId, progress: Progress, keep_alive: Duration) {
        let bookmark = Bookmark { progress, uses: 0, keep_alive, finished: false };
        let new = Adopt(vec![(context, bookmark, keep_alive)]);
        let is_leaving = self.home.is_leaving.read().await;
        if *is_leaving { self.bequeath(new).await } else { self.home.take_in(new) }
    }

    async fn bequeath(&self, bookmarks: Adopt) {
        let (cluster, state) = (&self.cluster, self.cluster.state());
        let is_heir = |&node: &NodeId| node != cluster.node() && !cluster.is_suspected(node);
        let heirs: Vec<_> = state.cluster.up().map(|(node, _)| node).filter(is_heir).collect();
        for heir in heirs.into_iter().filter(|_| !bookmarks.0.is_empty()) {
            match cluster.transport().call_within(heir, bookmarks.clone(), PATIENCE).await {
                Ok(true) => return,
                Ok(false) => {}
                // It may have them all the same, so no other may.
                Err(failure) => return tracing::warn!("the first ids of open scrolls may be lost: {failure}"),
            }
        }
        self.home.take_in(bookmarks);
    }

    /// A scroll's bookmark and its home, which is `likely` unless that has stopped.
    pub(super) async fn find_bookmark(&self, context: ContextId, likely: NodeId) -> Result<(NodeId, Bookmark)> {
        let transport = self.cluster.transport();
        if (likely == self.cluster.node() || self.cluster.state().cluster.is_up(likely))
            && let Ok(Some(bookmark)) = transport.call_within(likely, Peek(context), PATIENCE).await
        {
            return Ok((likely, bookmark));
        }
        // One round misses a bookmark that moves meanwhile.
        for _ in 0..2 {
            let mut replies = transport.broadcast(Peek(context), PATIENCE).await.into_iter();
            if let Some(found) = replies.find_map(|(node, bookmark)| Some((node, bookmark.ok()??))) {
                return Ok(found);
            }
        }
        Err(missing("it has expired or was cleared, or the node that knew the place of its first id has crashed"))
    }

    pub(super) async fn peek(self: Arc<Self>, Peek(context): Peek) -> Result<Option<Bookmark>> {
        let _settled = self.home.is_leaving.read().await;
        Ok(self.home.bookmarks.renew(context, |bookmark| (bookmark.clone(), bookmark.lifetime())))
    }

    pub(super) async fn turn(self: Arc<Self>, Turn { context, uses, to, keep_alive }: Turn) -> Result<bool> {
        let turned = self.home.bookmarks.renew(context, |bookmark| {
            let is_unmoved = bookmark.uses == uses;
            if is_unmoved {
                let keep_alive = keep_alive.unwrap_or(bookmark.keep_alive);
                *bookmark = Bookmark { progress: to, uses: uses + 1, keep_alive, finished: bookmark.finished };
            }
            (is_unmoved, bookmark.lifetime())
        });
        Ok(turned == Some(true))
    }

    pub(super) async fn finish(self: Arc<Self>, Finish(context): Finish) -> Result<()> {
        self.repeats.remove(context);
        self.home.bookmarks.renew(context, |bookmark| {
            bookmark.finished = true;
            ((), bookmark.lifetime())
        });
        Ok(())
    }

    pub(super) async fn forget(self: Arc<Self>, Forget(contexts): Forget) -> Result<Vec<ContextId>> {
        let Some(mut contexts) = contexts else {
            self.home.bookmarks.drain();
            self.repeats.drain();
            return Ok(Vec::new());
        };
        contexts.retain(|&context| {
            self.repeats.remove(context);
            self.home.bookmarks.remove(context).is_some_and(|bookmark| bookmark.finished)
        });
        Ok(contexts)
    }

    pub(super) async fn adopt(self: Arc<Self>, bookmarks: Adopt) -> Result<bool> {
        // Waiting could be for a node that is waiting for the caller.
        let Some(_staying) = self.home.is_leaving.try_read().ok().filter(|is_leaving| !**is_leaving) else {
            return Ok(false);
        };
        self.home.take_in(bookmarks);
        Ok(true)
    }
}

impl Bookmark {
    fn lifetime(&self) -> Duration {
        if self.finished { Duration::ZERO } else { self.keep_alive }
    }
}
