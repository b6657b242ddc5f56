//! The port that Kubernetes, the operator and Prometheus ask. It answers before the node has joined its cluster.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use model::{DiskReport, Edition};

use crate::http::Json;
use crate::metrics::Metrics;
use crate::{Flags, Node};

pub(crate) struct Probes {
    namespace: Option<String>,
    name: String,
    started_blank: bool,
    metrics: Arc<Metrics>,
    node: OnceLock<Arc<Node>>,
    ready: AtomicBool,
}

impl Probes {
    pub(crate) fn new(flags: &Flags) -> Self {
        Self {
            namespace: flags.namespace.clone(),
            name: flags.node_name.clone(),
            started_blank: cluster::is_blank(&flags.data_dir),
            metrics: Arc::default(),
            node: OnceLock::new(),
            ready: AtomicBool::new(false),
        }
    }

    pub(crate) fn metrics(&self) -> Arc<Metrics> {
        self.metrics.clone()
    }

    /// Adds the state of the node to the metrics, from now on.
    pub(crate) fn observe(&self, node: Arc<Node>) {
        self.node.get_or_init(|| node);
    }

    pub(crate) fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }

    pub(crate) fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .route(DiskReport::PATH, get(records))
            .with_state(self)
    }
}

async fn readiness(State(probes): State<Arc<Probes>>) -> (StatusCode, &'static str) {
    if probes.ready.load(Ordering::Relaxed) {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "starting or stopping\n")
    }
}

/// The operator founds a cluster only over disks that hold none, and acts only on records that no disk is ahead of.
async fn records(State(probes): State<Arc<Probes>>) -> Response {
    let records = probes.node.get().map(|node| Edition::of(&node.coordinator.cluster().state()));
    if records.is_none() && !probes.started_blank {
        return (StatusCode::SERVICE_UNAVAILABLE, "reading the records on the disk\n").into_response();
    }
    let usage = match probes.node.get() {
        Some(node) => node.coordinator.cluster().disk_usage().await.ok(),
        None => None,
    };
    Json(DiskReport { namespace: probes.namespace.clone(), node: probes.name.clone(), records, usage }).into_response()
}

async fn metrics(State(probes): State<Arc<Probes>>) -> Response {
    probes.metrics.scrape(probes.node.get().map(Arc::as_ref))
}
