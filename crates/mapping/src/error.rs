//! Why a mapping, a document or a value is refused.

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

/// The start of a user's text, for a message that should stay short however long the text is.
pub(crate) fn preview(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
