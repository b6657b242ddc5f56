//! Cluster state as plain types, and every decision about it as a pure function.
//!
//! Nothing here does I/O. The state lives in a [`Store`] as [`Record`]s, each the JSON form of one [`Document`];
//! [`State`] is all of them, decoded.

pub mod account;
mod alias;
mod block;
mod caller;
mod catalog;
mod definition;
mod edition;
mod failure;
mod health;
mod id;
mod index;
pub mod json_tree;
pub mod lifecycle;
mod member;
pub mod memory;
pub mod placement;
pub mod random;
mod restore;
mod role;
pub mod rollover;
mod setback;
pub mod settings;
mod shared_text;
mod state;
mod store;
mod stream;
pub mod units;
mod unwind;
mod usage;
pub mod wildcard;

pub use alias::{Alias, Aliased, Aliases, Named};
pub use block::{Access, Block};
pub use caller::{Caller, KeyInUse};
pub use catalog::Catalog;
pub use definition::{Definition, Section};
pub use edition::{DiskReport, Edition};
pub use failure::{Failure, Kind};
pub use health::{Health, Status};
pub use id::{ClusterId, ContextId, CopyId, DefinitionId, IndexId, NodeId, RestoreId, ShardId, SnapshotId};
pub use index::{IndexRecord, MappingRecord, Shard, ShardCopy, Term};
pub use member::{ClusterRecord, DEFAULT_POOL, IndexDefaults, Liveness, Member, PEER_NAME, Profile};
pub use restore::Restore;
pub use role::{ClusterPrivilege, IndexPrivilege, Role, Roles};
pub use setback::Setback;
pub use shared_text::SharedText;
pub use state::State;
pub use store::{Document, Event, Key, Record, Store, Stored, Version, update};
pub use stream::{Retention, Stream};
pub use unwind::OnPanic;
pub use usage::{DiskUsage, Disks};

/// The parts of a record that this release does not know, kept so that rewriting it erases nothing of a newer one's.
pub type Unknown = serde_json::Map<String, serde_json::Value>;
