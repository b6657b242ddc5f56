//! What a search runs against.

use std::sync::Arc;

use engine::Checkpoint;
use mapping::Mapping;
use model::IndexRecord;

use crate::{Census, Query};

/// One shard as one search sees it.
#[derive(Clone, Copy)]
pub struct Shard<'a> {
    pub index: &'a IndexRecord,
    pub mapping: &'a Mapping,
    pub checkpoint: &'a Arc<Checkpoint>,
    /// What `now` means in date math: the same on every shard, and on every page of a scroll.
    pub now_ms: i64,
    /// The filter of the aliases that the search came through. No query matches a document outside it.
    pub filter: Option<&'a Query>,
    /// `None` scores by the shard's own statistics.
    pub statistics: Option<Census<'a>>,
}
