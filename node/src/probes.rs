//! The port that Kubernetes and Prometheus ask. It answers before the node has joined its cluster.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;

use crate::Node;
use crate::metrics::Metrics;

#[derive(Default)]
pub(crate) struct Probes {
    metrics: Arc<Metrics>,
    node: OnceLock<Arc<Node>>,
    ready: AtomicBool,
}

impl Probes {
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

async fn metrics(State(probes): State<Arc<Probes>>) -> Response {
    probes.metrics.scrape(probes.node.get().map(Arc::as_ref))
}
