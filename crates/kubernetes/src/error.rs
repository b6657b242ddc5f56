//! What can go wrong with the API server.

use std::time::Duration;

use kube::api::ObjectMeta;
use model::{Failure, Kind};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot find a Kubernetes API server, in a kubeconfig or as a pod: {0}")]
    Config(#[from] kube::config::InferConfigError),
    #[error("[{0}] cannot be the name of a cluster: it must have 1 to 52 of the characters a-z, 0-9 and '-'")]
    ClusterName(String),
    #[error("the Kubernetes API server refused a request for state records ({}): {}", .0.code, .0.message)]
    Refused(Box<kube::core::Status>),
    #[error("cannot reach the Kubernetes API server: {0}")]
    Unreachable(kube::Error),
    #[error("the Kubernetes API server did not answer within {0:?}")]
    TimedOut(Duration),
    #[error("cannot read the StateRecord [{name}]: {why}")]
    Unreadable { name: String, why: String },
}

impl Error {
    pub(crate) fn unreadable(metadata: &ObjectMeta, why: String) -> Self {
        Self::Unreadable { name: metadata.name.clone().unwrap_or_default(), why }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(status),
            error => Self::Unreachable(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Config(_) | Error::ClusterName(_) => Kind::IllegalArgument,
            // A refusal passes too: roles take a moment to apply, and tokens are renewed.
            Error::Refused(_) | Error::Unreachable(_) | Error::TimedOut(_) => Kind::StoreUnavailable,
            Error::Unreadable { .. } => Kind::Internal,
        };
        kind.because(error)
    }
}
