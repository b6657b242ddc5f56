//! The reports of the copies of some indices, each matched with its place in the state.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cluster::CopyReport;
use coordinator::{ShardSummary, Target};
use futures::future::join_all;
use model::{CopyId, Failure, IndexRecord, Shard, ShardCopy, State};
use serde_json::{Value, json};

use super::Figures;
use crate::Node;
use crate::api::metric::Metrics;

const PATIENCE: Duration = Duration::from_secs(5);

pub(in crate::api) struct Census {
    pub(in crate::api) state: Arc<State>,
    /// By name.
    pub(in crate::api) indices: Vec<Arc<IndexRecord>>,
    reports: HashMap<CopyId, CopyReport>,
}

/// A copy that the state assigns, and that its node has reported.
pub(in crate::api) struct Placed<'a> {
    pub(in crate::api) index: &'a IndexRecord,
    shard: &'a Shard,
    pub(in crate::api) copy: &'a ShardCopy,
    pub(in crate::api) report: &'a CopyReport,
}

impl Census {
    pub(in crate::api) async fn take(node: &Node, target: &Target) -> Result<Self, Failure> {
        let (indices, cluster) = (node.coordinator.resolve(target).await?, node.coordinator.cluster());
        let (state, ids) = (cluster.state(), BTreeSet::from_iter(indices.iter().map(|index| index.id)));
        let copies = indices.iter().flat_map(|index| &index.shards).flat_map(|shard| &shard.copies);
        let holders: BTreeSet<_> = copies.map(|copy| copy.node).filter(|&node| state.cluster.is_up(node)).collect();
        let answers = join_all(holders.into_iter().map(|node| cluster.copy_reports(node, Some(ids.clone()), PATIENCE)));
        let reports = answers.await.into_iter().flatten().flatten().map(|copy| (copy.stats.copy, copy)).collect();
        Ok(Self { state, indices, reports })
    }

    /// The copies of an index that are in sync, by shard.
    pub(in crate::api) fn of<'a>(&'a self, index: &'a IndexRecord) -> Vec<Placed<'a>> {
        let copies = index.shards.iter().flat_map(|shard| shard.copies.iter().map(move |copy| (shard, copy)));
        let placed = |(shard, copy): (&'a Shard, &'a ShardCopy)| {
            Some(Placed { index, shard, copy, report: self.reports.get(&copy.id).filter(|_| copy.in_sync)? })
        };
        copies.filter_map(placed).collect()
    }

    pub(in crate::api) fn copies(&self) -> Vec<Placed<'_>> {
        self.indices.iter().flat_map(|index| self.of(index)).collect()
    }

    /// A copy has failed if it serves, by the state, and was not reported. Then sums are too low.
    pub(in crate::api) fn summary(&self) -> ShardSummary {
        let mut summary = ShardSummary::default();
        for index in &self.indices {
            summary.total += index.shards.len() as u32 * (1 + index.settings.number_of_replicas());
            let copies = index.shards.iter().flat_map(|shard| &shard.copies);
            for copy in copies.filter(|copy| copy.in_sync && copy.is_available(&self.state.cluster)) {
                *if self.reports.contains_key(&copy.id) { &mut summary.successful } else { &mut summary.failed } += 1;
            }
        }
        summary
    }
}

impl<'a> Placed<'a> {
    pub(in crate::api) fn find(state: &'a State, report: &'a CopyReport) -> Option<Self> {
        let (index, shard) = state.index(report.stats.shard.index).zip(state.shard(report.stats.shard))?;
        Some(Self { index, shard, copy: shard.copy(report.stats.copy)?, report })
    }

    pub(in crate::api) fn number(&self) -> u32 {
        self.report.stats.shard.number
    }

    pub(in crate::api) fn is_primary(&self) -> bool {
        self.shard.primary == Some(self.copy.id)
    }

    pub(super) fn routing(&self) -> Value {
        let state = if self.copy.in_sync { "STARTED" } else { "INITIALIZING" };
        json!({"state": state, "primary": self.is_primary(), "node": self.copy.node, "relocating_node": null})
    }

    pub(in crate::api) fn render(&self, metrics: &Metrics) -> Value {
        let mut reply = Figures::of([self]).render(metrics);
        let last = self.report.stats.operations as i64 - 1;
        reply["routing"] = self.routing();
        reply["seq_no"] = json!({"max_seq_no": last, "local_checkpoint": last});
        reply
    }
}
