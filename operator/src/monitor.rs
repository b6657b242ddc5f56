//! The operator's probes and Prometheus metrics.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, IntGauge, Opts, Registry, TEXT_FORMAT, TextEncoder};

const SECONDS: [f64; 10] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

pub(crate) struct Monitor {
    is_ready: AtomicBool,
    registry: Registry,
    leader: IntGauge,
    failures: IntCounterVec,
    seconds: HistogramVec,
}

impl Monitor {
    pub(crate) fn new() -> prometheus::Result<Self> {
        let seconds = HistogramOpts::new("pass_duration_seconds", "Time that passes took.").buckets(SECONDS.into());
        let failures = Opts::new("passes_failed_total", "Passes that an error cut short.");
        let monitor = Self {
            is_ready: AtomicBool::new(false),
            registry: Registry::new_custom(Some("ostraca_operator".to_owned()), None)?,
            leader: IntGauge::new("leader", "1 if this operator acts, and 0 if it stands by.")?,
            failures: IntCounterVec::new(failures, &["controller"])?,
            seconds: HistogramVec::new(seconds, &["controller"])?,
        };
        monitor.registry.register(Box::new(monitor.leader.clone()))?;
        monitor.registry.register(Box::new(monitor.failures.clone()))?;
        monitor.registry.register(Box::new(monitor.seconds.clone()))?;
        Ok(monitor)
    }

    /// An operator that stands by is ready too.
    pub(crate) fn set_ready(&self) {
        self.is_ready.store(true, Ordering::Relaxed);
    }

    pub(crate) fn set_leader(&self) {
        self.leader.set(1);
    }

    /// Runs a pass, and counts and times it.
    pub(crate) async fn pass<T, E>(&self, controller: &str, pass: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let started = Instant::now();
        let outcome = pass.await;
        self.seconds.with_label_values(&[controller]).observe(started.elapsed().as_secs_f64());
        self.failures.with_label_values(&[controller]).inc_by(outcome.is_err().into());
        outcome
    }

    /// The operator has one thread, so an answer to `/healthz` shows that no pass has hung it.
    pub(crate) fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .with_state(self)
    }
}

async fn readiness(State(monitor): State<Arc<Monitor>>) -> (StatusCode, &'static str) {
    match monitor.is_ready.load(Ordering::Relaxed) {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "waiting for the API server\n"),
    }
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> impl IntoResponse {
    let text = TextEncoder::new().encode_to_string(&monitor.registry.gather());
    ([(header::CONTENT_TYPE, TEXT_FORMAT)], text.expect("gathered metrics are well-formed"))
}
