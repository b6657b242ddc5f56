//! A match, known by its place in the order of a search.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A document among the shards of one search: its shard's rank in their list, then its position in the checkpoint.
///
/// This is what `_doc` sorts by, and what breaks every tie. Up to 131,072 shards it fits a JavaScript number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address(pub(crate) u64);

impl Address {
    const POSITION_BITS: u32 = 36;
    /// Comes after every document.
    pub(crate) const END: Self = Self(i64::MAX as u64);

    pub(crate) fn new(shard: u32, position: u64) -> Self {
        Self(u64::from(shard) << Self::POSITION_BITS | position)
    }

    pub fn shard(self) -> u32 {
        (self.0 >> Self::POSITION_BITS) as u32
    }

    pub(crate) fn position(self) -> u64 {
        self.0 & ((1 << Self::POSITION_BITS) - 1)
    }
}

/// What a document has for one sort key. Values of one key compare, in ascending order, across all shards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum SortValue {
    /// No term, sorted below every term.
    Least,
    /// In the order-preserving code of the key's kind.
    Number(u64),
    Term(Arc<[u8]>),
    /// No term, sorted above every term.
    Greatest,
}

/// A place in the total order of a search: that of a hit, or one between hits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub(crate) values: Box<[SortValue]>,
    pub address: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub cursor: Cursor,
    /// Means nothing unless the search is scored.
    pub(crate) score: f32,
    /// Its value of the field that the search collapses on.
    pub(crate) group: Option<Box<SortValue>>,
}
