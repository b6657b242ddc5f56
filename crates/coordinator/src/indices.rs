//! Changes, maintains and deletes indices.

use std::sync::Arc;

use cluster::Maintenance;
use futures::{StreamExt, stream};
use mapping::Limits;
use model::settings::{Changes, IndexSettings};
use model::{Access, Block, Catalog, Failure, IndexId, IndexRecord, Kind, ShardId, State};
use serde_json::Value;

use crate::{AliasUse, Coordinator, Result, ShardSummary, Target, blocking};

/// How many shards one request maintains at a time.
const CONCURRENT_SHARDS: usize = 16;

impl Coordinator {
    /// Like the changes below, returns whether every member that is up has applied it. With `only`, it is
    /// refused if the target means any other index.
    pub async fn delete_indices(&self, target: &Target, only: Option<IndexId>) -> Result<bool> {
        target.check_destructive(&self.cluster.state())?;
        let indices = self.resolve(&target.clone().using(AliasUse::Nothing).to(Access::Delete)).await?;
        if let Some(only) = only.filter(|&only| indices.iter().any(|index| index.id != only)) {
            return Err(Failure::no_such_index(only));
        }
        if indices.is_empty() {
            return Ok(true);
        }
        self.edit_catalog(|catalog| indices.iter().try_for_each(|index| catalog.delete(index.id))).await
    }

    /// Changes the settings of indices. If one of them refuses the changes, none is changed.
    pub async fn change_index_settings(&self, target: &Target, changes: &Changes) -> Result<bool> {
        if changes.is_empty() {
            return Err(Kind::Validation.because("no settings to update"));
        }
        self.configure(&self.resolve(target).await?, changes).await
    }

    pub(crate) async fn configure(&self, indices: &[Arc<IndexRecord>], changes: &Changes) -> Result<bool> {
        let state = self.cluster.state();
        let (mut added, mut bases) = (0, Vec::new());
        for index in indices {
            let settings = configured(&state, index, changes)?;
            added += copies(&settings).saturating_sub(copies(&index.settings));
            if !settings.analyzes_like(&index.settings) {
                let (lists, mapping) = (self.word_lists.clone(), self.cluster.mapping(index.id)?);
                bases.push((index.id, blocking(move || Ok(mapping.rebased(&lists.empty_mapping(&settings)?)?)).await?));
            }
        }
        check_room(&state, added)?;
        let mut acknowledged = true;
        for (index, basis) in bases {
            acknowledged &= self.cluster.edit_mapping(index, |mapping| Ok(mapping.rebased(&basis)?)).await?;
        }
        for index in indices {
            acknowledged &= self.cluster.change_index_settings(index.id, changes).await?;
        }
        if changes.iter().any(|(name, value)| Block::is_named(name) && value.as_deref() == Some("true")) {
            acknowledged &= self.drain(indices).await;
        }
        Ok(acknowledged)
    }

    /// Merges `update` into the mappings of indices. If one of them refuses it, none is changed.
    pub async fn change_mappings(&self, target: &Target, update: &Value) -> Result<bool> {
        let indices = self.resolve(&target.clone().to(Access::Alter)).await?;
        for index in &indices {
            self.cluster.mapping(index.id)?.merge(update, Limits::from(&index.settings))?;
        }
        let mut acknowledged = true;
        for index in indices {
            acknowledged &= self.cluster.change_mapping(index.id, update).await?;
        }
        Ok(acknowledged)
    }

    /// Runs a task on every shard. If a shard fails, the others still run it, and the request fails.
    pub async fn maintain(&self, target: &Target, task: Maintenance) -> Result<ShardSummary> {
        self.maintain_indices(&self.resolve(&target.clone().needing_open()).await?, task).await
    }

    pub(crate) async fn maintain_indices(
        &self,
        indices: &[Arc<IndexRecord>],
        task: Maintenance,
    ) -> Result<ShardSummary> {
        let successful = self.maintain_shards(shards_of(indices), |_| task).await?;
        let total = indices.iter().map(|index| copies(&index.settings)).sum::<u64>() as u32;
        Ok(ShardSummary { total: total.max(successful), successful, failed: 0 })
    }

    /// Runs each shard's task, also if another's fails. Returns how many copies have run one.
    pub(crate) async fn maintain_shards(
        &self,
        shards: Vec<ShardId>,
        task: impl Fn(ShardId) -> Maintenance + Sync,
    ) -> Result<u32> {
        let running = stream::iter(shards).map(|shard| self.cluster.maintain(shard, task(shard)));
        let outcomes: Vec<_> = running.buffer_unordered(CONCURRENT_SHARDS).collect().await;
        outcomes.into_iter().sum()
    }

    /// Makes a change to the catalog in one swap. It is decided again if the swap loses a race.
    pub(crate) async fn edit_catalog(&self, edit: impl Fn(&mut Catalog) -> Result<()> + Sync) -> Result<bool> {
        let change = |catalog: &Catalog| {
            let mut next = catalog.clone();
            edit(&mut next).map(|()| next)
        };
        self.cluster.change_catalog(change).await
    }
}

pub(crate) fn shards_of(indices: &[Arc<IndexRecord>]) -> Vec<ShardId> {
    indices.iter().flat_map(|index| index.shards()).map(|(shard, _)| shard).collect()
}

/// The settings that an index would have after `changes`.
pub(crate) fn configured(state: &State, index: &IndexRecord, changes: &Changes) -> Result<IndexSettings> {
    let mut index = index.clone();
    index.configure(state.cluster.index_defaults, changes)?;
    index.settings.fit_replicas(&state.cluster);
    Ok(index.settings)
}

/// How many shard copies an index wants.
pub(crate) fn copies(settings: &IndexSettings) -> u64 {
    u64::from(settings.number_of_shards()) * u64::from(1 + settings.number_of_replicas())
}

/// Enforces `cluster.max_shards_per_node`. Members that are down count, so that a restart refuses no index.
pub(crate) fn check_room(state: &State, added: u64) -> Result<()> {
    let members = state.cluster.members.values().filter(|member| member.liveness != model::Liveness::Gone).count();
    let limit = u64::from(state.cluster.settings.max_shards_per_node()) * members.max(1) as u64;
    let present: u64 = state.indices().map(|index| copies(&index.settings)).sum();
    if added > 0 && present + added > limit {
        return Err(Kind::Validation.because(format_args!(
            "this action would add [{added}] shards, but this cluster has [{present}] of at most [{limit}]: raise \
             [cluster.max_shards_per_node], add nodes or delete indices"
        )));
    }
    Ok(())
}
