//! The one error that crosses crates, nodes and the HTTP API.

use serde::{Deserialize, Serialize};

/// What went wrong, in the terms that Elasticsearch's clients understand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub kind: Kind,
    pub reason: String,
}

/// The class of a [`Failure`]. Nodes send it by position, so new kinds go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A request body that is not well-formed, or holds an unknown key.
    Parsing,
    IllegalArgument,
    /// A request whose parts do not fit together.
    Validation,
    /// A query that does not fit the mapping of an index.
    QueryShard,
    MapperParsing,
    StrictDynamicMapping,
    InvalidIndexName,
    AlreadyExists,
    RoutingMissing,
    IndexNotFound,
    NotFound,
    ContextMissing,
    MethodNotAllowed,
    NotAcceptable,
    VersionConflict,
    TooLarge,
    TooManyBuckets,
    /// The node has no room for the request now. Nothing of it was done.
    Rejected,
    /// The node or shard copy that was asked cannot serve now; another one, or a later try, may.
    Unavailable,
    /// The [`Store`](crate::Store) did not answer. A swap that fails this way may still land.
    StoreUnavailable,
    Internal,
    /// A search ran past its `timeout`.
    Timeout,
    InvalidAliasName,
    AliasesNotFound,
    /// An update found no document, and has none to put in its place.
    DocumentMissing,
    /// A task has not ended within the time that a request would wait for it.
    StillRunning,
    /// A script that does not compile, or fails.
    Script,
    IndexClosed,
    Blocked,
    /// A block that shippers wait out, since it is set while a disk is short of space.
    BlockedForNow,
    /// A request without credentials, or with wrong ones.
    Unauthenticated,
    /// A request that its caller's roles do not allow.
    Forbidden,
    Cancelled,
    Repository,
    RepositoryMissing,
    RepositoryVerification,
    InvalidSnapshotName,
    Snapshot,
    SnapshotMissing,
    SnapshotRestore,
}

impl Kind {
    /// The HTTP status and Elasticsearch's name for the error.
    pub fn class(self) -> (u16, &'static str) {
        match self {
            Self::Parsing => (400, "parsing_exception"),
            Self::IllegalArgument => (400, "illegal_argument_exception"),
            Self::Validation => (400, "action_request_validation_exception"),
            Self::QueryShard => (400, "query_shard_exception"),
            Self::MapperParsing => (400, "mapper_parsing_exception"),
            Self::StrictDynamicMapping => (400, "strict_dynamic_mapping_exception"),
            Self::InvalidIndexName => (400, "invalid_index_name_exception"),
            Self::InvalidAliasName => (400, "invalid_alias_name_exception"),
            Self::AlreadyExists => (400, "resource_already_exists_exception"),
            Self::RoutingMissing => (400, "routing_missing_exception"),
            Self::Script => (400, "script_exception"),
            Self::Cancelled => (400, "task_cancelled_exception"),
            Self::IndexClosed => (400, "index_closed_exception"),
            Self::Unauthenticated => (401, "security_exception"),
            Self::Forbidden => (403, "security_exception"),
            Self::Blocked => (403, "cluster_block_exception"),
            Self::BlockedForNow => (429, "cluster_block_exception"),
            Self::IndexNotFound => (404, "index_not_found_exception"),
            Self::AliasesNotFound => (404, "aliases_not_found_exception"),
            Self::NotFound => (404, "resource_not_found_exception"),
            Self::DocumentMissing => (404, "document_missing_exception"),
            Self::ContextMissing => (404, "search_context_missing_exception"),
            Self::MethodNotAllowed => (405, "method_not_allowed_exception"),
            Self::NotAcceptable => (406, "media_type_header_exception"),
            Self::StillRunning => (408, "timeout_exception"),
            Self::VersionConflict => (409, "version_conflict_engine_exception"),
            Self::TooLarge => (413, "content_too_long_exception"),
            Self::TooManyBuckets => (503, "too_many_buckets_exception"),
            Self::Rejected => (429, "es_rejected_execution_exception"),
            Self::Unavailable => (503, "unavailable_shards_exception"),
            Self::StoreUnavailable => (503, "process_cluster_event_timeout_exception"),
            Self::Internal => (500, "exception"),
            Self::Repository => (500, "repository_exception"),
            Self::RepositoryMissing => (404, "repository_missing_exception"),
            Self::RepositoryVerification => (500, "repository_verification_exception"),
            Self::InvalidSnapshotName => (400, "invalid_snapshot_name_exception"),
            Self::Snapshot => (500, "snapshot_exception"),
            Self::SnapshotMissing => (404, "snapshot_missing_exception"),
            Self::SnapshotRestore => (500, "snapshot_restore_exception"),
            Self::Timeout => (504, "search_timeout_exception"),
        }
    }

    /// A failure of this kind.
    pub fn because(self, reason: impl ToString) -> Failure {
        Failure { kind: self, reason: reason.to_string() }
    }
}

impl Failure {
    pub fn no_such_index(name: impl std::fmt::Display) -> Self {
        Kind::IndexNotFound.because(format_args!("no such index [{name}]"))
    }
}
