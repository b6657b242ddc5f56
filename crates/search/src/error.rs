//! Why a search fails.

use std::time::Duration;

use model::{Failure, Kind, units};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is malformed, or holds a key that is unknown.
    #[error("{0}")]
    Parsing(String),
    #[error("{0}")]
    IllegalArgument(String),
    /// The parts of the request do not fit together.
    #[error("Validation Failed: 1: {0};")]
    Validation(String),
    /// The request does not fit the mapping of an index.
    #[error("{0}")]
    QueryShard(String),
    #[error("{0}")]
    TooManyBuckets(String),
    /// The node has no room for it now.
    #[error("{0}")]
    Rejected(String),
    #[error("nobody waits for the search any more")]
    Abandoned,
    #[error("the search took longer than its [timeout] of [{}]", units::format_time(*.0))]
    Timeout(Duration),
    #[error(transparent)]
    TooLarge(Failure),
    #[error(transparent)]
    Mapping(#[from] mapping::Error),
    #[error(transparent)]
    Script(#[from] script::Error),
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<mapping::AnalysisError> for Error {
    fn from(error: mapping::AnalysisError) -> Self {
        Self::Mapping(error.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::TooLarge(failure) => return failure,
            Error::Mapping(error) => return error.into(),
            Error::Script(error) => return error.into(),
            Error::Engine(error) => return error.into(),
            Error::Parsing(_) => Kind::Parsing,
            Error::IllegalArgument(_) => Kind::IllegalArgument,
            Error::Validation(_) => Kind::Validation,
            Error::QueryShard(_) => Kind::QueryShard,
            Error::TooManyBuckets(_) => Kind::TooManyBuckets,
            Error::Rejected(_) => Kind::Rejected,
            Error::Abandoned => Kind::Cancelled,
            Error::Timeout(_) => Kind::Timeout,
            Error::Io(_) => Kind::Internal,
        };
        kind.because(error)
    }
}
