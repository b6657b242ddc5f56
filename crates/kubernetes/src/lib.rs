//! Ostraca's custom resources, and its cluster state in the API server.
//!
//! Users write a [`SearchCluster`], and any [`SearchIndex`] in it.
//! Nodes and the operator keep that cluster's state in [`StateRecord`]s, which they
//! reach as a [`model::Store`]. The definitions in `crds/` and in the chart are generated from these types.

mod backup;
mod declarations;
mod error;
mod http;
mod overrides;
mod pool;
mod quantity;
mod record;
mod search_cluster;
mod search_index;
mod status;
mod store;

pub use self::http::{HttpSpec, Tls};
pub use backup::{BackupRetention, BackupSpec, BackupStatus, BackupStore, RestoreSpec, S3Store};
pub use declarations::{Declarations, Object};
use error::Error;
pub use overrides::{Metadata, PodTemplate, ServiceSpec, ServiceType};
pub use pool::{PoolSpec, PoolStorage};
pub use quantity::{Bytes, Cores};
pub use record::StateRecord;
pub use search_cluster::{Amounts, AntiAffinity, IndexDefaults, Resources, SearchCluster, SearchClusterSpec, Storage};
pub use search_index::{DeletionPolicy, SearchIndex, SearchIndexSpec, SearchIndexStatus};
pub use status::{Phase, PoolStatus, SearchClusterStatus};
pub use store::{ApiStore, client, connect, watch_config};

/// The label that names the cluster of a pod, a volume claim, a record or any other object.
pub const CLUSTER_LABEL: &str = "ostraca.dev/cluster";

/// The label that names the pool of a pod. The pods of `spec.nodes` have none.
pub const POOL_LABEL: &str = "ostraca.dev/pool";

/// The label selector for the objects of one cluster.
pub fn selector(cluster: &str) -> String {
    format!("{CLUSTER_LABEL}={cluster}")
}
