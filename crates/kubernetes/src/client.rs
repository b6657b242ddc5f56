//! A client of the API server that notices a dead connection.

use std::time::Duration;

use kube::runtime::watcher;
use kube::{Client, Config};
use model::Failure;

use crate::Error;

pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// A dead connection is silent, so a watch is renewed this often.
const WATCH_TIMEOUT_SECONDS: u32 = 15;

/// A client for the API server of the kubeconfig, or else of the pod, that retries nothing by itself.
pub async fn client() -> Result<Client, Failure> {
    client_for(Config::infer().await.map_err(Error::from)?)
}

pub(crate) fn client_for(mut config: Config) -> Result<Client, Failure> {
    config.default_retry = false;
    config.connect_timeout = Some(REQUEST_TIMEOUT);
    // Outlasts the silence of a watch, and so ends only requests on a connection that is dead.
    config.read_timeout = Some(Duration::from_secs(2 * u64::from(WATCH_TIMEOUT_SECONDS)));
    config.reset_reader_on_write = true;
    Ok(Client::try_from(config).map_err(Error::from)?)
}

/// The settings of a watch that notices a dead connection, and suits [`client()`].
pub fn watch_config() -> watcher::Config {
    watcher::Config::default().timeout(WATCH_TIMEOUT_SECONDS)
}
