//! Creates, changes, maintains and deletes indices.

use std::time::Duration;

use cluster::{Created, Maintenance};
use futures::{StreamExt, stream};
use mapping::{Limits, Mapping};
use model::settings::{Changes, IndexSettings};
use model::{Aliases, Failure, IndexId, IndexRecord, Kind, Named, State};
use serde_json::Value;
use tokio::time::Instant;

use crate::{ActiveShards, Coordinator, Result, ShardSummary, Target, aliases, name};

/// How many shards one request maintains at a time.
const CONCURRENT_SHARDS: usize = 16;

impl Coordinator {
    /// Creates an index, and waits up to `timeout` until each shard has `active_shards` copies in sync.
    pub async fn create_index(
        &self,
        name: &str,
        settings: &Changes,
        mappings: Option<&Value>,
        aliases: &Aliases,
        active_shards: ActiveShards,
        timeout: Duration,
    ) -> Result<Created> {
        name::check(name)?;
        let state = self.cluster.fresh_state().await?;
        let settings = IndexSettings::new(state.cluster.index_defaults, settings)?;
        active_shards.among(1 + settings.number_of_replicas())?;
        let mapping = self.word_lists.empty_mapping(&settings).await?;
        let mapping = match mappings {
            Some(mappings) => mapping.merge(mappings, Limits::from(&settings))?,
            None => mapping,
        };
        for (alias_name, alias) in aliases {
            aliases::check(alias_name, alias)?;
            aliases::check_filter(alias, &IndexRecord::new(IndexId(0), name, settings.clone(), 0), &mapping)?;
        }
        let mut created = self.create(name, settings, mapping, aliases).await?;
        if let Some(index) = self.cluster.state().index(created.index) {
            let shards: Vec<_> = index.shards().map(|(shard, _)| shard).collect();
            created.shards_acknowledged &=
                self.await_copies(&shards, active_shards, Instant::now() + timeout).await.is_ok();
        }
        Ok(created)
    }

    /// Where writes to `name` go, whether this call creates the index or loses the race to an index or an alias.
    pub(crate) async fn create_on_first_write(&self, name: &str) -> Result<Named> {
        name::check(name)?;
        let settings = IndexSettings::new(self.cluster.state().cluster.index_defaults, &Changes::new())?;
        if let Err(failure) = self.create(name, settings, Mapping::default(), &Aliases::new()).await
            && !matches!(failure.kind, Kind::AlreadyExists | Kind::InvalidIndexName)
        {
            return Err(failure);
        }
        self.with_paths(&Target::new(name), |state, _| {
            state.write_index(name)?.ok_or_else(|| Failure::no_such_index(name))
        })
        .await
    }

    async fn create(
        &self,
        name: &str,
        settings: IndexSettings,
        mapping: Mapping,
        aliases: &Aliases,
    ) -> Result<Created> {
        let _alone = self.creating.lock().await;
        let state = self.cluster.state();
        if let Some(index) = state.index_named(name) {
            return Err(Kind::AlreadyExists.because(format_args!("index [{name}/{}] already exists", index.id)));
        }
        check_room(&state, copies(&settings))?;
        self.cluster.create_aliased_index(name, settings, mapping, aliases).await
    }

    /// Like the changes below, returns whether every member that is up has applied it.
    pub async fn delete_indices(&self, target: &Target) -> Result<bool> {
        let indices = self.resolve(&target.clone().without_aliases()).await?;
        if indices.is_empty() {
            return Ok(true);
        }
        let ids: Vec<_> = indices.iter().map(|index| index.id).collect();
        self.cluster.delete_indices(&ids).await
    }

    /// Changes the settings of indices. If one of them refuses the changes, none is changed.
    pub async fn change_index_settings(&self, target: &Target, changes: &Changes) -> Result<bool> {
        if changes.is_empty() {
            return Err(Kind::Validation.because("no settings to update"));
        }
        let indices = self.resolve(target).await?;
        let state = self.cluster.state();
        let mut added = 0;
        for index in &indices {
            let changed = index.settings.changed(state.cluster.index_defaults, changes)?;
            added += copies(&changed).saturating_sub(copies(&index.settings));
        }
        check_room(&state, added)?;
        let mut acknowledged = true;
        for index in indices {
            acknowledged &= self.cluster.change_index_settings(index.id, changes).await?;
        }
        Ok(acknowledged)
    }

    /// Merges `update` into the mappings of indices. If one of them refuses it, none is changed.
    pub async fn change_mappings(&self, target: &Target, update: &Value) -> Result<bool> {
        let indices = self.resolve(target).await?;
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
        let indices = self.resolve(target).await?;
        let shards: Vec<_> = indices.iter().flat_map(|index| index.shards()).map(|(shard, _)| shard).collect();
        let running = stream::iter(shards).map(|shard| self.cluster.maintain(shard, task));
        let outcomes: Vec<_> = running.buffer_unordered(CONCURRENT_SHARDS).collect().await;
        let successful = outcomes.into_iter().sum::<Result<u32>>()?;
        let total = indices.iter().map(|index| copies(&index.settings)).sum::<u64>() as u32;
        Ok(ShardSummary { total: total.max(successful), successful, failed: 0 })
    }
}

/// How many shard copies an index wants.
fn copies(settings: &IndexSettings) -> u64 {
    u64::from(settings.number_of_shards()) * u64::from(1 + settings.number_of_replicas())
}

/// Enforces `cluster.max_shards_per_node`. Members that are down count, so that a restart refuses no index.
fn check_room(state: &State, added: u64) -> Result<()> {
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
