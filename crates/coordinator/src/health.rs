//! Reports the health of indices, and waits for it.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use model::{ClusterRecord, Health, IndexRecord, Kind, ShardId, State, Status};
use serde::Deserialize;
use tokio::time::Instant;

use crate::{Coordinator, Permit, Result, Target};

/// A number of shard copies to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum ActiveShards {
    All,
    Count(u32),
}

impl TryFrom<String> for ActiveShards {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        if text == "all" { Ok(Self::All) } else { text.parse().map(Self::Count).or(Err("expected a number or [all]")) }
    }
}

impl ActiveShards {
    /// The number that this means for a shard of `copies` copies.
    pub(crate) fn among(self, copies: u32) -> Result<u32> {
        match self {
            Self::All => Ok(copies),
            Self::Count(count) if count <= copies => Ok(count),
            Self::Count(count) => Err(Kind::IllegalArgument.because(format_args!(
                "[wait_for_active_shards] is [{count}], but a shard has only [{copies}] copies"
            ))),
        }
    }
}

/// A condition on the number of nodes: `3`, `>=3` or `ge(3)`, and so on.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct NodeCount(std::ops::Range<u64>);

impl TryFrom<String> for NodeCount {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        const EXPECTED: &str = "expected a number, alone or after one of >=, <=, > and <";
        let (relation, count) = text.split_at(text.find(|c: char| c.is_ascii_digit()).ok_or(EXPECTED)?);
        let count = if relation.ends_with('(') { count.strip_suffix(')').ok_or(EXPECTED)? } else { count };
        let count = u64::from(u32::from_str(count).or(Err(EXPECTED))?);
        match relation {
            "" => Ok(Self(count..count + 1)),
            ">=" | "ge(" => Ok(Self(count..u64::MAX)),
            ">" | "gt(" => Ok(Self(count + 1..u64::MAX)),
            "<=" | "le(" => Ok(Self(0..count + 1)),
            "<" | "lt(" => Ok(Self(0..count)),
            _ => Err(EXPECTED),
        }
    }
}

/// What a health request waits for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct HealthGoal {
    pub wait_for_status: Option<Status>,
    pub wait_for_nodes: Option<NodeCount>,
    pub wait_for_active_shards: Option<ActiveShards>,
    pub wait_for_no_relocating_shards: bool,
    pub wait_for_no_initializing_shards: bool,
}

impl HealthGoal {
    fn is_met(&self, cluster: &ClusterRecord, counts: &ShardCounts) -> bool {
        let ShardCounts { health, relocating } = counts;
        let enough = |wanted| match wanted {
            ActiveShards::All => health.status == Status::Green,
            ActiveShards::Count(count) => health.active >= count,
        };
        self.wait_for_status.is_none_or(|status| health.status <= status)
            && self.wait_for_nodes.as_ref().is_none_or(|nodes| nodes.0.contains(&(cluster.up().count() as u64)))
            && self.wait_for_active_shards.is_none_or(enough)
            && !(self.wait_for_no_relocating_shards && *relocating > 0)
            && !(self.wait_for_no_initializing_shards && health.initializing > 0)
    }
}

/// [`Health`], with the copies that are being moved told apart from those that are missing.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShardCounts {
    pub health: Health,
    pub relocating: u32,
}

impl ShardCounts {
    pub fn of<'a>(cluster: &ClusterRecord, indices: impl IntoIterator<Item = &'a Arc<IndexRecord>>) -> Self {
        let indices: Vec<&IndexRecord> = indices.into_iter().map(Arc::as_ref).collect();
        let mut counts = Self { health: Health::of(cluster, indices.iter().copied()), relocating: 0 };
        for index in indices {
            let wanted = 1 + index.settings.number_of_replicas() as usize;
            for shard in &index.shards {
                // A move adds the new copy before it drops the old one.
                let up = || shard.copies.iter().filter(|copy| copy.is_available(cluster));
                let surplus = up().count().saturating_sub(wanted);
                counts.relocating += surplus as u32;
                counts.health.initializing -= up().filter(|copy| !copy.in_sync).count().min(surplus) as u32;
            }
        }
        counts
    }

    /// The share of the wanted copies that serve, from 0 to 100.
    pub fn active_percent(&self) -> f64 {
        let Health { active, initializing, unassigned, .. } = self.health;
        match active + initializing + unassigned {
            0 => 100.0,
            wanted => 100.0 * f64::from(active) / f64::from(wanted),
        }
    }
}

pub struct HealthReport {
    pub cluster: Arc<ClusterRecord>,
    pub indices: Vec<Arc<IndexRecord>>,
    pub counts: ShardCounts,
    pub timed_out: bool,
}

impl HealthReport {
    /// An index that is named but missing is red, and is waited for.
    fn new(state: &State, target: &Target, permit: &Permit, goal: &HealthGoal) -> Self {
        let selection = target.select(state, permit);
        let missing = selection.is_err();
        let indices = selection.unwrap_or_default();
        let mut counts = ShardCounts::of(&state.cluster, &indices);
        if missing {
            counts.health.status = Status::Red;
        }
        let timed_out = missing || !goal.is_met(&state.cluster, &counts);
        Self { cluster: state.cluster.clone(), indices, counts, timed_out }
    }
}

impl Coordinator {
    /// The health of some indices, once it meets `goal` or `timeout` has passed.
    pub async fn health(&self, target: &Target, goal: &HealthGoal, timeout: Duration) -> Result<HealthReport> {
        let (state, target) = (self.cluster.state(), &target.clone().expanding(&[crate::Expand::All]));
        // The health of the cluster is the same whoever asks.
        let permit = if target.expression.is_some() { &self.permit } else { &Permit::default() };
        if let Err(failure) = target.select(&state, permit)
            && failure.kind != Kind::IndexNotFound
        {
            return Err(failure);
        }
        let mut report = HealthReport::new(&state, target, permit, goal);
        if report.timed_out {
            self.await_state(Instant::now() + timeout, |state| {
                report = HealthReport::new(state, target, permit, goal);
                !report.timed_out
            })
            .await;
        }
        Ok(report)
    }

    /// Waits until each shard has `wanted` copies in sync. The caller has waited for the primaries.
    pub(crate) async fn await_copies(&self, shards: &[ShardId], wanted: ActiveShards, deadline: Instant) -> Result<()> {
        if matches!(wanted, ActiveShards::Count(0 | 1)) {
            return Ok(());
        }
        let mut verdict = Ok(());
        self.await_state(deadline, |state| {
            verdict = shards.iter().try_for_each(|&shard| check_copies(state, shard, wanted));
            !verdict.as_ref().is_err_and(|failure| failure.kind == Kind::Unavailable)
        })
        .await;
        verdict
    }
}

fn check_copies(state: &State, id: ShardId, wanted: ActiveShards) -> Result<()> {
    let Some((index, shard)) = state.index(id.index).zip(state.shard(id)) else { return Ok(()) };
    let wanted = wanted.among(1 + index.settings.number_of_replicas())?;
    let active = shard.copies.iter().filter(|copy| copy.in_sync && copy.is_available(&state.cluster)).count();
    if active < wanted as usize {
        return Err(Kind::Unavailable.because(format_args!(
            "[{}][{}] has [{active}] active copies, and [wait_for_active_shards] asks for [{wanted}]",
            index.name, id.number
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_count_has_two_spellings() {
        let admitted = |text: &str| {
            let count = NodeCount::try_from(text.to_owned()).ok()?;
            Some([1, 2, 3].map(|nodes| count.0.contains(&nodes)))
        };
        assert_eq!(admitted("2"), Some([false, true, false]));
        assert_eq!(admitted(">=2"), Some([false, true, true]));
        assert_eq!(admitted("gt(2)"), Some([false, false, true]));
        assert_eq!(admitted("le(2)"), Some([true, true, false]));
        assert_eq!(admitted("<2"), Some([true, false, false]));
        for bad in ["", "=2", "ge(2", "2)", "-1", "many"] {
            assert_eq!(admitted(bad), None, "{bad}");
        }
    }
}
