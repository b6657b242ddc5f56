//! What a snapshot holds.

use std::ops::Range;

use model::{Catalog, IndexRecord, Section, SnapshotId};
use serde::{Deserialize, Serialize};

use crate::PART_BYTES;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    /// The names of its indices, with their aliases and data streams. Those that have failed are among them, or a stream
    /// that lacks one would pass for whole.
    pub catalog: Catalog,
    /// Only those of which every shard was saved.
    pub indices: Vec<SavedIndex>,
    /// Templates, pipelines and policies: each one's name and JSON.
    pub definitions: Vec<(Section, String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedIndex {
    /// Without copies.
    pub record: IndexRecord,
    /// The stored form, as JSON.
    pub mapping: String,
    pub shards: Vec<SavedShard>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedShard {
    /// What [`Repository::put_checkpoint`](crate::Repository::put_checkpoint) returned.
    pub checkpoint: String,
    pub segments: Vec<SavedSegment>,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    pub ended_ms: u64,
}

/// Two segments of one name are the same, in whichever index or cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedSegment {
    pub name: String,
    pub bytes: u64,
    /// The snapshot that uploaded it, which may have been deleted since.
    pub owner: SnapshotId,
}

impl Contents {
    pub fn segments(&self) -> impl Iterator<Item = &SavedSegment> {
        self.indices.iter().flat_map(|index| &index.shards).flat_map(|shard| &shard.segments)
    }
}

impl SavedSegment {
    /// The bytes of the file that each of its objects has.
    pub fn parts(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let bytes = self.bytes;
        (0..bytes).step_by(PART_BYTES as usize).map(move |start| start..bytes.min(start + PART_BYTES))
    }
}
