//! Ostraca's custom resources, and its cluster state in the API server.
//!
//! Users write a [`SearchCluster`], and any [`SearchIndex`] in it. Nodes and the operator keep that cluster's state in
//! [`StateRecord`]s, which they reach as a [`model::Store`]. The definitions in `crds/` and in the chart are generated
//! from these types.

mod backup;
mod client;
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
mod validation;

pub use self::backup::{BackupRetention, BackupSpec, BackupStatus, BackupStore, RestoreSpec, S3Store};
pub use self::client::{client, watch_config};
pub use self::declarations::{Declarations, Object};
use self::error::Error;
pub use self::http::{HttpSpec, Tls};
pub use self::overrides::{Metadata, PodTemplate, ServiceSpec, ServiceType};
pub use self::pool::{PoolSpec, PoolStorage};
pub use self::quantity::{Bytes, Cores};
pub use self::record::StateRecord;
pub use self::search_cluster::{
    Amounts, AntiAffinity, IndexDefaults, Resources, SearchCluster, SearchClusterSpec, Storage,
};
pub use self::search_index::{DeletionPolicy, SearchIndex, SearchIndexSpec, SearchIndexStatus};
pub use self::status::{Phase, PoolStatus, SearchClusterStatus};
pub use self::store::{ApiStore, connect};

/// The label that names the cluster of a pod, a volume claim, a record or any other object.
pub const CLUSTER_LABEL: &str = "ostraca.dev/cluster";

/// The label that names the pool of a pod. The pods of `spec.nodes` have none.
pub const POOL_LABEL: &str = "ostraca.dev/pool";

/// The label selector for the objects of one cluster.
pub fn selector(cluster: &str) -> String {
    format!("{CLUSTER_LABEL}={cluster}")
}
