use std::io;

use model::{Failure, Kind};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The copy cannot be trusted any more, and must be rebuilt from another.
    #[error("the shard copy is damaged: {0}")]
    Damaged(String),
    #[error("the primary failed to write a segment, and must start again")]
    SealFailed,
    #[error("the primary hit a bug while it wrote, and must start again")]
    Interrupted,
    #[error("{file} has format {format}, which this release does not read")]
    OtherFormat { file: String, format: u32 },
}

impl Error {
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::damaged(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Io(io) if io.kind() == io::ErrorKind::StorageFull => {
                Kind::Rejected.because(format_args!("the disk is full: {error}"))
            }
            Error::Damaged(_) | Error::SealFailed | Error::Interrupted => Kind::Unavailable.because(error),
            Error::Io(_) | Error::OtherFormat { .. } => Kind::Internal.because(error),
        }
    }
}
