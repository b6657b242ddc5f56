//! One shard copy on disk.
//!
//! A [`ShardStore`] holds a [`Log`] of operations and the [`Checkpoint`]s made from it. Every copy appends to its
//! log. Only on the primary does a [`Writer`] number operations and turn them into segments; the others
//! [receive](ShardStore::receive) those segments as files.
//!
//! The engine runs nothing in the background and reads no clock. It does not know what is committed either: the caller
//! decides when a checkpoint may be shown or made durable. Calls that touch the disk block, and a large seal shares its
//! work with rayon's threads.

mod buffer;
mod checkpoint;
pub mod disk;
mod download;
mod error;
#[cfg(feature = "fixture")]
pub mod fixture;
mod fork;
mod groups;
mod interner;
mod layout;
mod log;
mod merge_policy;
mod scrub;
mod seed;
mod segment;
mod store;
mod update;
mod view;
mod write;
mod writer;

pub use checkpoint::{Checkpoint, CheckpointId, Manifest};
pub use download::Download;
pub use error::Error;
pub use fork::{is_set_aside, set_aside_if_ahead};
pub use log::{Batch, Log, Terms};
pub use merge_policy::MergeGoal;
pub use scrub::Scrub;
pub use seed::Seed;
pub use segment::{
    Best, Bins, Blocks, Column, Dictionary, Inverted, Join, Positions, Ranking, Segment, SegmentFile, Sketch, Sources,
    TermCursor, TermDictionary, TermStats, ZONE_DOCS, Zone, ZoneSet, partition_point,
};
pub use store::ShardStore;
pub use update::{Edit, Edited, Resolved, Update};
pub use view::SegmentView;
pub use write::{Attempt, Condition, Found, Outcome, Stamp, Write, Written};
pub use writer::{Applied, Earlier, Memory, Merge, Moment, Prepared, Request, VersionedMapping, Writer};

type Result<T, E = Error> = std::result::Result<T, E>;
