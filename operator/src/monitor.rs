//! The operator's probes and Prometheus metrics.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use parking_lot::Mutex;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TEXT_FORMAT, TextEncoder,
};

const SECONDS: [f64; 10] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];
/// A cluster that is deleted gets no last pass, so its series end once no pass has renewed them for this long.
const BACKUP_SERIES_LIFE: Duration = Duration::from_secs(10 * 60);

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BackupTimes {
    pub(crate) last_success_ms: Option<u64>,
    pub(crate) deadline_ms: u64,
}

pub(crate) struct Monitor {
    is_ready: AtomicBool,
    registry: Registry,
    leader: IntGauge,
    failures: IntCounterVec,
    seconds: HistogramVec,
    /// By the cluster's namespace and name, each with when it was noted.
    backups: Mutex<BTreeMap<[String; 2], (BackupTimes, Instant)>>,
    last_backup: IntGaugeVec,
    backup_deadline: IntGaugeVec,
}

impl Monitor {
    pub(crate) fn new() -> prometheus::Result<Self> {
        let seconds = HistogramOpts::new("pass_duration_seconds", "Time that passes took.").buckets(SECONDS.into());
        let failures = Opts::new("passes_failed_total", "Passes that an error cut short.");
        // Prometheus gives the label `namespace` the operator's own.
        let of_cluster = |name, help| IntGaugeVec::new(Opts::new(name, help), &["cluster_namespace", "search_cluster"]);
        let monitor = Self {
            is_ready: AtomicBool::new(false),
            registry: Registry::new_custom(Some("ostraca_operator".to_owned()), None)?,
            leader: IntGauge::new("leader", "1 if this operator acts, and 0 if it stands by.")?,
            failures: IntCounterVec::new(failures, &["controller"])?,
            seconds: HistogramVec::new(seconds, &["controller"])?,
            backups: Mutex::default(),
            last_backup: of_cluster("backup_last_success_timestamp_seconds", "When the last successful backup began.")?,
            backup_deadline: of_cluster("backup_deadline_timestamp_seconds", "When the next backup is overdue.")?,
        };
        monitor.registry.register(Box::new(monitor.leader.clone()))?;
        monitor.registry.register(Box::new(monitor.failures.clone()))?;
        monitor.registry.register(Box::new(monitor.seconds.clone()))?;
        monitor.registry.register(Box::new(monitor.last_backup.clone()))?;
        monitor.registry.register(Box::new(monitor.backup_deadline.clone()))?;
        Ok(monitor)
    }

    /// An operator that stands by is ready too.
    pub(crate) fn set_ready(&self) {
        self.is_ready.store(true, Ordering::Relaxed);
    }

    pub(crate) fn set_leader(&self) {
        self.leader.set(1);
    }

    /// `None` if the cluster is not backed up.
    pub(crate) fn note_backup(&self, namespace: &str, name: &str, times: Option<BackupTimes>) {
        let (mut backups, cluster) = (self.backups.lock(), [namespace, name].map(String::from));
        match times {
            Some(times) => backups.insert(cluster, (times, Instant::now())),
            None => backups.remove(&cluster),
        };
    }

    fn show_backups(&self) {
        let mut backups = self.backups.lock();
        backups.retain(|_, (_, noted)| noted.elapsed() < BACKUP_SERIES_LIFE);
        self.last_backup.reset();
        self.backup_deadline.reset();
        for (cluster, (times, _)) in backups.iter() {
            let set = |gauge: &IntGaugeVec, ms: u64| gauge.with_label_values(cluster).set((ms / 1000) as i64);
            if let Some(ms) = times.last_success_ms {
                set(&self.last_backup, ms);
            }
            set(&self.backup_deadline, times.deadline_ms);
        }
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
    monitor.show_backups();
    let text = TextEncoder::new().encode_to_string(&monitor.registry.gather());
    ([(header::CONTENT_TYPE, TEXT_FORMAT)], text.expect("gathered metrics are well-formed"))
}
