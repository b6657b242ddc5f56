//! Prometheus metrics. Requests are counted as they end; all else is read from the node at each scrape.
//!
//! No label holds text from a user, so the number of series is fixed.

use std::time::{Duration, Instant};

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use cluster::{Cluster, ContextKind, CopyStats};
use coordinator::{Item, ShardCounts};
use model::{Failure, Status};
use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
    TEXT_FORMAT, TextEncoder,
};

use crate::Node;
use crate::http::{Budgets, Connections, Usage};

const SECONDS: [f64; 14] = [0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

pub(crate) struct Metrics {
    family: Family,
    bulks: IntCounter,
    failed_bulks: IntCounter,
    rejected_bulks: IntCounter,
    bulk_items: IntCounter,
    failed_bulk_items: IntCounter,
    bulk_bytes: IntCounter,
    bulk_seconds: Histogram,
    searches: IntCounterVec,
    failed_searches: IntCounterVec,
    search_seconds: HistogramVec,
}

impl Default for Metrics {
    fn default() -> Self {
        let family = Family::new();
        let seconds = |name, help| HistogramOpts::new(name, help).buckets(SECONDS.into());
        let by_kind = |name, help| family.add(IntCounterVec::new(Opts::new(name, help), &["kind"]));
        let metrics = Self {
            bulks: family.counter("bulk_requests_total", "Bulks that this node has coordinated."),
            failed_bulks: family.counter("bulk_requests_failed_total", "Bulks that failed as a whole."),
            rejected_bulks: family
                .counter("bulk_requests_rejected_total", "Bulks that got 429, or had an item that did."),
            bulk_items: family.counter("bulk_items_total", "Items in the replies to bulks."),
            failed_bulk_items: family.counter("bulk_items_failed_total", "Items that failed alone."),
            bulk_bytes: family.counter("bulk_bytes_total", "Bytes in the bodies of bulks, after inflating."),
            bulk_seconds: family
                .add(Histogram::with_opts(seconds("bulk_duration_seconds", "Time from a bulk's body to its outcome."))),
            searches: by_kind("search_requests_total", "Searches that this node has coordinated."),
            failed_searches: by_kind("search_requests_failed_total", "Searches that failed."),
            search_seconds: family
                .add(HistogramVec::new(seconds("search_duration_seconds", "Time that searches took."), &["kind"])),
            family,
        };
        // A series that starts at zero lets a rate show the first event.
        for kind in ["search", "scroll", "count"] {
            metrics.searches.with_label_values(&[kind]);
            metrics.failed_searches.with_label_values(&[kind]);
            metrics.search_seconds.with_label_values(&[kind]);
        }
        metrics
    }
}

impl Metrics {
    pub(crate) fn bulk(&self, bytes: usize, items: Result<&[Item], &Failure>, took: Duration) {
        self.bulks.inc();
        self.bulk_bytes.inc_by(bytes as u64);
        self.bulk_seconds.observe(took.as_secs_f64());
        let is_rejection = |failure: &Failure| failure.kind.class().0 == 429;
        let has_rejection = |items: &[Item]| items.iter().any(|item| item.result.as_ref().is_err_and(is_rejection));
        self.rejected_bulks.inc_by(items.map_or_else(is_rejection, has_rejection).into());
        let Ok(items) = items else { return self.failed_bulks.inc() };
        self.bulk_items.inc_by(items.len() as u64);
        self.failed_bulk_items.inc_by(items.iter().filter(|item| item.result.is_err()).count() as u64);
    }

    /// Runs a search, and counts and times it.
    pub(crate) async fn search<T, E>(
        &self,
        kind: &'static str,
        search: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let started = Instant::now();
        let outcome = search.await;
        self.searches.with_label_values(&[kind]).inc();
        self.search_seconds.with_label_values(&[kind]).observe(started.elapsed().as_secs_f64());
        if outcome.is_err() {
            self.failed_searches.with_label_values(&[kind]).inc();
        }
        outcome
    }

    /// The reply to a scrape. There is no node until it has found its cluster.
    pub(crate) fn scrape(&self, node: Option<&Node>) -> Response {
        let now = Family::new();
        if let Some(node) = node {
            read_contexts(&now, node.coordinator.cluster());
            read_copies(&now, &node.coordinator.cluster().local_copy_stats());
            read_health(&now, node.coordinator.cluster());
            read_disk(&now, node.coordinator.cluster());
            read_budgets(&now, &node.budgets.usage());
            read_connections(&now, &node.vitals.connections());
        }
        let families = [self.family.0.gather(), now.0.gather()].concat();
        let text = TextEncoder::new().encode_to_string(&families).expect("gathered metrics are well-formed");
        ([(CONTENT_TYPE, TEXT_FORMAT)], text).into_response()
    }
}

fn read_budgets(now: &Family, budgets: &Budgets<Usage>) {
    let (used, rejected) = (budgets.gzipped.used + budgets.bodies.used, budgets.sum(|it| it.rejected));
    now.gauge("request_body_bytes", "Memory that is reserved for request bodies.", used);
    now.counter("request_bodies_rejected_total", "Requests refused for lack of memory for their body.")
        .inc_by(rejected);
}

fn read_connections(now: &Family, connections: &Connections) {
    let counts = connections.counts();
    now.gauge("http_connections", "Open connections to the HTTP API.", counts.open);
    now.counter("http_connections_rejected_total", "Connections past the limit.").inc_by(counts.refused);
    now.counter("http_connections_cut_total", "Connections closed for being too slow, or to make room.")
        .inc_by(counts.cut);
    now.gauge(
        "unread_reply_bytes",
        "Memory of replies that clients have yet to read.",
        connections.unread_bytes() as u64,
    );
}

fn read_contexts(now: &Family, cluster: &Cluster) {
    for (kind, name) in [(ContextKind::Scroll, "Scrolls"), (ContextKind::PointInTime, "Points in time")] {
        let stats = cluster.context_stats(kind);
        let gauge =
            |what, help, value| now.gauge(&format!("{kind}_contexts_{what}"), &format!("{name} {help}."), value);
        gauge("open", "that hold a pin on this node", stats.open);
        gauge("limit", "that this node may hold pins for", stats.limit);
        for (what, help, value) in [
            ("opened", "opened through this node", stats.opened_total),
            ("rejected", "refused at the limit", stats.rejected_total),
            ("expired", "whose keep-alive ran out", stats.expired_total),
            ("cleared", "cleared, read to the end, or deleted with their index", stats.cleared_total),
        ] {
            now.counter(&format!("{kind}_contexts_{what}_total"), &format!("{name} {help}.")).inc_by(value);
        }
    }
    now.gauge("pinned_bytes", "Disk space that only scrolls and points in time keep in use.", cluster.pinned_bytes());
}

fn read_copies(now: &Family, copies: &[CopyStats]) {
    let by_role = |name, help, value: fn(&CopyStats) -> u64| {
        let sum = |primary| copies.iter().filter(|copy| copy.primary == primary).map(value).sum();
        now.gauges(name, help, "role", [("primary", sum(true)), ("replica", sum(false))]);
    };
    by_role("shards", "Shard copies on this node.", |_| 1);
    by_role("shard_documents", "Live documents in this node's shard copies.", |copy| copy.docs);
    by_role("shard_deleted_documents", "Deleted documents that no merge has dropped yet.", |copy| copy.deleted_docs);
    by_role("shard_bytes", "The size of this node's shard copies.", |copy| copy.bytes);
    by_role("shard_segments", "Segments in this node's shard copies.", |copy| copy.segments.into());
}

fn read_health(now: &Family, cluster: &Cluster) {
    let state = cluster.state();
    let ShardCounts { health, relocating } = ShardCounts::of(&state.cluster, state.indices());
    let statuses = [("green", Status::Green), ("yellow", Status::Yellow), ("red", Status::Red)];
    let statuses = statuses.map(|(name, status)| (name, u64::from(health.status == status)));
    now.gauges("cluster_status", "1 for the cluster's health as this node sees it.", "status", statuses);
    let copies = [
        ("active", health.active),
        ("initializing", health.initializing),
        ("relocating", relocating),
        ("unassigned", health.unassigned),
    ];
    now.gauges("cluster_shards", "Shard copies in the cluster.", "state", copies.map(|(state, n)| (state, n.into())));
    now.gauge("cluster_nodes", "Members of the cluster that are up.", state.cluster.up().count() as u64);
}

fn read_disk(now: &Family, cluster: &Cluster) {
    let Ok(space) = cluster.disk_space() else { return };
    now.gauge("disk_size_bytes", "The size of the disk that holds the data directory.", space.total);
    now.gauge("disk_available_bytes", "What this node could still fill of its disk.", space.available);
    let marks = cluster.state().cluster.settings.watermarks(space.total);
    let marks = [("low", marks.low), ("high", marks.high), ("flood_stage", marks.flood)];
    now.gauges("disk_watermark_bytes", "What is available of the disk at each watermark.", "watermark", marks);
}

/// Metrics whose names start with `ostraca_`.
struct Family(Registry);

impl Family {
    fn new() -> Self {
        Self(Registry::new_custom(Some("ostraca".to_owned()), None).expect("the prefix is valid"))
    }

    fn add<M: Collector + Clone + 'static>(&self, metric: prometheus::Result<M>) -> M {
        let metric = metric.expect("the name is valid");
        self.0.register(Box::new(metric.clone())).expect("the name is used once");
        metric
    }

    fn counter(&self, name: &str, help: &str) -> IntCounter {
        self.add(IntCounter::new(name, help))
    }

    fn gauge(&self, name: &str, help: &str, value: u64) {
        self.add(IntGauge::new(name, help)).set(value as i64);
    }

    fn gauges<const N: usize>(&self, name: &str, help: &str, label: &str, values: [(&str, u64); N]) {
        let gauges = self.add(IntGaugeVec::new(Opts::new(name, help), &[label]));
        values.into_iter().for_each(|(text, value)| gauges.with_label_values(&[text]).set(value as i64));
    }
}
