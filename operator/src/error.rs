//! Why a pass did not finish. The text goes into the cluster's status.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the API server refused a request: {}", .0.message)]
    Refused(Box<kube::core::Status>),
    #[error("cannot reach the API server: {0}")]
    Unreachable(kube::Error),
    #[error(transparent)]
    State(#[from] model::Failure),
    #[error("{0}")]
    Secret(String),
    #[error("cannot issue a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    /// Not a fault: the next pass decides again.
    #[error("an object changed after it was observed")]
    Outdated,
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 409 => Self::Outdated,
            kube::Error::Api(status) => Self::Refused(status),
            error => Self::Unreachable(error),
        }
    }
}
