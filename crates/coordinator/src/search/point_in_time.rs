//! Points in time: pinned checkpoints that take any search.
//!
//! The id is only the context's name, so it never changes, and any node serves it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use cluster::{ContextKind, Which};
use model::{ContextId, Failure, Kind};
use search::{PointInTime, Request};

use super::local::View;
use super::token::Form;
use super::{Hits, Reply, Scope};
use crate::{Coordinator, Result, ShardSummary};

const KIND: ContextKind = ContextKind::PointInTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PitId(ContextId);

/// An open point in time.
pub struct Pit {
    pub id: PitId,
    pub opened_ms: u64,
    pub keep_alive: Duration,
}

impl Coordinator {
    pub async fn open_pit(&self, scope: &Scope, keep_alive: Duration) -> Result<(Pit, ShardSummary)> {
        self.searches.check_keep_alive(Some(keep_alive))?;
        let context = self.permit.new_context();
        let view = self.view(scope, Some(context)).await?;
        self.searches.open_context((KIND, context), &view, keep_alive, &view).await?;
        let pit = Pit { id: PitId(context), opened_ms: view.now_ms as u64, keep_alive };
        let total = view.shards.len() as u32;
        Ok((pit, ShardSummary { total, successful: total, failed: 0 }))
    }

    pub(super) async fn search_pit(&self, scope: &Scope, pit: PointInTime, request: Request) -> Result<Reply<Hits>> {
        if scope.target.expression.is_some() || !scope.routing.is_empty() || !scope.shards.is_empty() {
            return Err(Kind::Validation.because(
                "Validation Failed: 1: a point in time has its own shards: it takes no index, [routing] or [_shards];",
            ));
        }
        self.searches.check_keep_alive(pit.keep_alive)?;
        let id @ PitId(context) = pit.id.parse()?;
        self.check_owner(context)?;
        let (view, keep_alive): (View, _) = self.searches.recall(KIND, context).await?;
        self.searches.check_readable(&view, &self.permit)?;
        let page = async { Ok((self.search_view(view, scope, request).await?, ())) };
        let (mut reply, ()) = self.searches.keeping_alive(context, (keep_alive, pit.keep_alive), page).await?;
        reply.summary.pit_id = Some(id);
        Ok(reply)
    }

    /// Those that the caller may close, the oldest first.
    pub async fn pits(&self) -> Vec<Pit> {
        let pits = self.closable(KIND).await;
        pits.map(|it| Pit { id: PitId(it.id), opened_ms: it.opened_ms, keep_alive: it.keep_alive }).collect()
    }

    /// Closes some points in time or all, as far as the caller may, and returns those that were open.
    pub async fn close_pits(&self, ids: Option<&[PitId]>) -> Vec<PitId> {
        let which = match ids {
            Some(ids) => Which::These(ids.iter().map(|id| id.0).filter(|&id| self.permit.may_close(id)).collect()),
            None if self.permit.may_close_all() => Which::All(KIND),
            None => Which::These(self.closable(KIND).await.map(|it| it.id).collect()),
        };
        self.cluster.close_contexts(which).await.into_iter().map(PitId).collect()
    }
}

impl fmt::Display for PitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Form::PointInTime.write(&self.0, f)
    }
}

impl FromStr for PitId {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let garbled = "cannot parse the id of the point in time: send it exactly as a reply gave it";
        Form::PointInTime.read(text).map(Self).ok_or_else(|| Kind::IllegalArgument.because(garbled))
    }
}
