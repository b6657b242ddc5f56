//! What each node measures of itself, and the call by which any other asks for it.

mod machine;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cluster::{Activity, Call, ContextKind, ContextStats};
use coordinator::{PipelineStats, SearchLoad};
use futures::future::join_all;
use model::{Failure, Kind, NodeId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::machine::Sampler;
pub(crate) use self::machine::{Machine, Sample, memory_bytes, percent};
use crate::Node;
use crate::http::{Budgets, Connections, Usage};

/// How long a node has to report. Clients that sniff give up on the whole reply after five seconds.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Vitals {
    publish_address: Option<String>,
    data_dir: PathBuf,
    started: Instant,
    connections: Arc<Connections>,
    sampler: Mutex<Sampler>,
}

/// One node at one moment.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) version: String,
    pub(crate) uptime: Duration,
    /// `None` if clients are to use its own address.
    pub(crate) publish_address: Option<String>,
    pub(crate) data_dir: String,
    pub(crate) disk_bytes: u64,
    pub(crate) available_disk_bytes: u64,
    pub(crate) machine: Machine,
    pub(crate) open_connections: u64,
    pub(crate) total_connections: u64,
    pub(crate) budgets: Budgets<Usage>,
    pub(crate) searches: SearchLoad,
    pub(crate) pipelines: Vec<(String, PipelineStats)>,
    pub(crate) scrolls: ContextStats,
    pub(crate) points_in_time: ContextStats,
    pub(crate) activity: Activity,
}

/// What Elasticsearch calls a thread pool.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Queue {
    pub(crate) threads: Option<u64>,
    pub(crate) queue: u64,
    pub(crate) active: Option<u64>,
    pub(crate) rejected: u64,
    pub(crate) completed: Option<u64>,
}

impl Report {
    /// Searches wait for a thread. Writes have no threads of their own, and wait for memory.
    pub(crate) fn queues(&self) -> [(&'static str, Queue); 2] {
        let SearchLoad { threads, current, completed, rejected } = self.searches;
        let (queue, active) = (current.saturating_sub(threads), Some(current.min(threads)));
        let search = Queue { threads: Some(threads), queue, active, rejected, completed: Some(completed) };
        let (queue, rejected) = (self.budgets.sum(|it| it.waiting), self.budgets.sum(|it| it.rejected));
        [("search", search), ("write", Queue { threads: None, queue, active: None, rejected, completed: None })]
    }
}

#[derive(Serialize, Deserialize)]
struct Examine;

impl Call for Examine {
    const NAME: &'static str = "node/Examine";
    type Reply = Report;
}

impl Vitals {
    pub(crate) fn new(publish_address: Option<String>, data_dir: PathBuf, connections: Connections) -> Self {
        Self {
            publish_address,
            data_dir: std::path::absolute(&data_dir).unwrap_or(data_dir),
            started: Instant::now(),
            connections: Arc::new(connections),
            sampler: Mutex::default(),
        }
    }

    pub(crate) fn connections(&self) -> Arc<Connections> {
        self.connections.clone()
    }
}

/// Answers other nodes, and this one, from now on.
pub(crate) fn serve(node: &Arc<Node>) {
    let served = node.clone();
    node.coordinator.cluster().transport().serve(move |Examine| examine(served.clone()));
}

async fn examine(node: Arc<Node>) -> Result<Report, Failure> {
    let sampled = node.clone();
    let sample = move || sampled.vitals.sampler.lock().sample();
    let machine = tokio::task::spawn_blocking(sample).await.map_err(|error| Kind::Internal.because(error))?;
    let (cluster, vitals) = (node.coordinator.cluster(), &node.vitals);
    let space = cluster.disk_space()?;
    let connections = vitals.connections.counts();
    Ok(Report {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        uptime: vitals.started.elapsed(),
        publish_address: vitals.publish_address.clone(),
        data_dir: vitals.data_dir.display().to_string(),
        disk_bytes: space.total,
        available_disk_bytes: space.available,
        machine,
        open_connections: connections.open,
        total_connections: connections.opened,
        budgets: node.budgets.usage(),
        searches: node.coordinator.search_load(),
        pipelines: node.coordinator.ingest_stats(),
        scrolls: cluster.context_stats(ContextKind::Scroll),
        points_in_time: cluster.context_stats(ContextKind::PointInTime),
        activity: cluster.activity(),
    })
}

impl Node {
    /// The reports of some members, in their order.
    pub(crate) async fn examine(&self, members: &[NodeId], patience: Duration) -> Vec<Result<Report, Failure>> {
        let transport = self.coordinator.cluster().transport();
        join_all(members.iter().map(|&member| transport.call_within(member, Examine, patience))).await
    }
}
