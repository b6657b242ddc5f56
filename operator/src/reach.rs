//! Finds a node of a cluster, for the controllers that work through its HTTP API.

use kube::{Client, ResourceExt};
use kubernetes::{ApiStore, SearchCluster};
use model::{ClusterRecord, Key, Store};

use crate::api::{ApiError, ClusterApi};
use crate::secrets;

/// A node that the operator is signed in to, and the record that led to it.
pub(crate) async fn reach(client: &Client, cluster: &SearchCluster) -> Result<(ClusterApi, ClusterRecord), ApiError> {
    let stored = store(client, cluster).read(Key::Cluster).await.map_err(ApiError::unavailable)?;
    let credentials = secrets::credentials(client, cluster).await.map_err(ApiError::unavailable)?;
    let (Some(stored), Some(credentials)) = (stored, credentials) else {
        return Err(ApiError::unavailable("the cluster has yet to start"));
    };
    let record: ClusterRecord = stored.record.decode().map_err(ApiError::unavailable)?;
    Ok((ClusterApi::connect(&record, &credentials).await?, record))
}

/// The records of a cluster.
pub(crate) fn store(client: &Client, cluster: &SearchCluster) -> ApiStore {
    ApiStore::new(client, &cluster.namespace().unwrap_or_default(), &cluster.name_any())
}
