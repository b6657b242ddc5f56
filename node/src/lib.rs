//! A search node: its flags, its HTTP API, its metrics, and the order in which it starts and stops.

mod access;
mod api;
mod departure;
mod flags;
mod heap;
mod http;
mod lifecycle;
mod logs;
mod metrics;
mod probes;
mod reload;
mod tls;
mod vitals;

use std::sync::Arc;

use cluster::Cluster;
use coordinator::{Coordinator, WordLists};

pub use crate::flags::Flags;
pub use crate::lifecycle::run;

/// What every handler can reach. If there are users, each request gets a clone whose coordinator acts for its caller.
#[derive(Clone)]
struct Node {
    name: String,
    gate: access::Gate,
    coordinator: Arc<Coordinator>,
    metrics: Arc<metrics::Metrics>,
    budgets: Arc<http::Budgets>,
    vitals: Arc<vitals::Vitals>,
}

impl Node {
    fn new(flags: &Flags, gate: access::Gate, cluster: Arc<Cluster>, metrics: Arc<metrics::Metrics>) -> Arc<Self> {
        let connections = http::Connections::new(flags.max_connections.map(Into::into), gate.has_users());
        let stores = backup::Stores::new(flags.snapshot_dir.clone(), flags.s3_keys_dir.clone());
        Arc::new(Self {
            name: flags.node_name.clone(),
            gate,
            coordinator: Coordinator::new(cluster, WordLists::within(flags.analysis_dir.clone()), stores),
            metrics,
            budgets: http::Budgets::new().into(),
            vitals: vitals::Vitals::new(flags.publish_address.clone(), flags.data_dir.clone(), connections).into(),
        })
    }
}
