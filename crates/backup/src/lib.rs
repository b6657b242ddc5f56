//! A repository of snapshots, on a file system or on S3.
//!
//! | key | holds |
//! | --- | --- |
//! | `ledger/N` | the [`Ledger`]: which snapshots there are. The highest `N` counts |
//! | `snapshots/ID/contents` | the [`Contents`] of a snapshot that has ended |
//! | `snapshots/ID/shards/RANDOM` | the checkpoint of one shard |
//! | `snapshots/ID/segments/NAME/N` | one part of a segment that this snapshot uploaded. Later ones may share it |
//! | `probes/RANDOM` | nothing of value; it is there while the repository is being verified |
//!
//! No key holds a name that a user chose, and no object ever changes. The ledger changes by compare-and-swap, which is
//! all that keeps writers apart: there is no lock to expire, and any number of clusters may share a repository.

mod contents;
mod frame;
mod journal;
mod keys;
mod ledger;
mod repository;
mod settings;
mod stores;
mod sweep;
#[cfg(test)]
mod tests;

pub use self::contents::{Contents, SavedIndex, SavedSegment, SavedShard};
pub use self::ledger::{Ledger, ShardFailure, Snapshot, Stage};
pub use self::repository::{PART_BYTES, Repository};
pub use self::settings::Settings;
pub use self::stores::Stores;
pub use self::sweep::Swept;

type Result<T, E = model::Failure> = std::result::Result<T, E>;

fn fault(repository: &str, why: impl std::fmt::Display) -> model::Failure {
    model::Kind::Repository.because(format_args!("[{repository}] {why}"))
}
