//! `_refresh`, `_flush` and `_forcemerge`.

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::State;
use cluster::Maintenance;
use coordinator::{ShardSummary, Target};
use model::Kind;
use serde::{Deserialize, Serialize};

use crate::Node;
use crate::http::{Error, Indices, Json};

#[derive(Serialize)]
pub(super) struct Maintained {
    _shards: ShardSummary,
}

async fn run(node: &Node, target: &Target, task: Maintenance) -> Result<Json<Maintained>, Error> {
    Ok(Json(Maintained { _shards: node.coordinator.maintain(target, task).await? }))
}

pub(super) async fn refresh(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
) -> Result<Json<Maintained>, Error> {
    run(&node, &target, Maintenance::Refresh).await
}

/// A flush always takes its turn and leaves everything on disk, which is the most that these can ask for.
#[derive(Deserialize)]
pub(super) struct FlushParams {
    #[serde(rename = "force")]
    _force: Option<bool>,
    #[serde(rename = "wait_if_ongoing")]
    _wait_if_ongoing: Option<bool>,
}

pub(super) async fn flush(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<FlushParams>,
) -> Result<Json<Maintained>, Error> {
    run(&node, &target, Maintenance::Flush).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MergeParams {
    /// -1 leaves the number to the merge policy.
    max_num_segments: Option<i32>,
    only_expunge_deletes: bool,
    flush: Option<bool>,
    wait_for_completion: Option<bool>,
}

impl MergeParams {
    fn task(&self) -> Result<Maintenance, &'static str> {
        let count = |count| u32::try_from(count).ok().and_then(NonZeroU32::new).map(NonZeroU32::get);
        let max_segments = self.max_num_segments.filter(|&given| given != -1);
        let max_segments = max_segments.map(|given| count(given).ok_or("[max_num_segments] must be at least 1"));
        if max_segments.is_some() && self.only_expunge_deletes {
            return Err("[max_num_segments] cannot be combined with [only_expunge_deletes]");
        }
        if self.wait_for_completion == Some(false) {
            return Err("Ostraca does not implement [wait_for_completion=false]");
        }
        Ok(Maintenance::ForceMerge {
            max_segments: max_segments.transpose()?,
            only_expunge_deletes: self.only_expunge_deletes,
        })
    }
}

pub(super) async fn force_merge(
    State(node): State<Arc<Node>>,
    Indices(target, params): Indices<MergeParams>,
) -> Result<Json<Maintained>, Error> {
    let done = run(&node, &target, params.task().map_err(|why| Kind::IllegalArgument.because(why))?).await?;
    if params.flush != Some(false) {
        run(&node, &target, Maintenance::Flush).await?;
    }
    Ok(done)
}
