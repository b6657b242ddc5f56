//! Why a mapping, a document or a value is refused.

pub(crate) use analysis::preview;
use model::{Failure, Kind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A mapping that is malformed, or asks for what is not supported.
    #[error("{0}")]
    Definition(String),
    /// A mapping that contradicts the one that the index has.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Limit(String),
    /// A document that is not well-formed, or does not fit the mapping.
    #[error("{0}")]
    Document(String),
    #[error("mapping set to strict, dynamic introduction of [{field}] within [{object}] is not allowed")]
    Strict { object: String, field: String },
    /// A number, date, address, format or time zone that cannot be read.
    #[error("{0}")]
    Value(String),
}

impl From<analysis::Error> for Error {
    fn from(error: analysis::Error) -> Self {
        Self::Value(error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Definition(_) | Error::Document(_) => Kind::MapperParsing,
            Error::Conflict(_) | Error::Limit(_) | Error::Value(_) => Kind::IllegalArgument,
            Error::Strict { .. } => Kind::StrictDynamicMapping,
        };
        kind.because(error)
    }
}
