//! The changes to the state that the API asks for.
//!
//! Each returns once every member that is up has the changed records, and says whether they all had within 30 s.

use std::sync::Arc;
use std::time::Duration;

use mapping::Mapping;
use model::settings::{Changes, IndexSettings, Scope};
use model::{
    Catalog, ClusterRecord, CopyId, Failure, Health, IndexId, IndexRecord, Key, Kind, MappingRecord, NodeId, Record,
    ShardId, State, placement,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use crate::local::Local;
use crate::transport::call;
use crate::{Cluster, Result, mappings};

const ACKNOWLEDGE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug)]
pub struct Created {
    pub index: IndexId,
    pub acknowledged: bool,
    /// Whether every shard had a primary in time.
    pub shards_acknowledged: bool,
}

/// Records that a swap has written, for members whose watch may not have brought them yet.
#[derive(Clone, Serialize, Deserialize)]
struct Announce(Vec<Record>);

call!(Announce -> ());

pub(crate) fn serve(local: &Arc<Local>) {
    local.transport.serve_with(local, |local, Announce(records)| async move { local.records.accept(records).await });
}

/// Gives every member that is up this node's values of some records, and returns whether all have them.
pub(crate) async fn announce(local: &Local, keys: Vec<Key>) -> bool {
    let Ok(records) = local.records.known(keys).await else { return false };
    let replies = local.transport.broadcast(Announce(records), ACKNOWLEDGE_TIMEOUT).await;
    let state = local.state();
    replies.iter().all(|(node, reply)| reply.is_ok() || !state.cluster.is_up(*node))
}

pub(crate) async fn edit_catalog(local: &Local, edit: impl Fn(&mut Catalog) -> Result<()> + Sync) -> Result<()> {
    let decide = |catalog: Option<Catalog>| {
        let mut next = catalog.clone().unwrap_or_default();
        edit(&mut next)?;
        Ok(Some(next).filter(|next| Some(next) != catalog.as_ref()))
    };
    local.records.update(Key::Catalog, decide).await
}

/// Edits the catalog and [announces](announce) it.
pub(crate) async fn publish_catalog(local: &Local, edit: impl Fn(&mut Catalog) -> Result<()> + Sync) -> Result<bool> {
    edit_catalog(local, edit).await?;
    Ok(announce(local, vec![Key::Catalog]).await)
}

impl Cluster {
    /// Creates an index and places its copies, and waits for those to start.
    pub async fn create_index(&self, name: &str, settings: IndexSettings, mapping: Mapping) -> Result<Created> {
        self.create_index_with(name, settings, mapping, |_| Ok(())).await
    }

    /// The same, and the swap that names the index makes the change `also` after that, or neither.
    pub async fn create_index_with(
        &self,
        name: &str,
        settings: IndexSettings,
        mapping: Mapping,
        also: impl Fn(&mut Catalog) -> Result<()> + Sync,
    ) -> Result<Created> {
        let (local, index) = (&self.local, IndexId::random());
        let state = self.measured_state().await;
        if state.awaits_restore() {
            let reason = format!("[{name}] cannot be created until the cluster is restored from its backup");
            return Err(Kind::Unavailable.because(reason));
        }
        let add = |catalog: &mut Catalog| match catalog.indices.get(name) {
            // An earlier swap has landed without a reply.
            Some(&named) if named == index => Ok(()),
            _ => catalog.add(name, index).and_then(|()| also(catalog)),
        };
        add(&mut Catalog::clone(&state.catalog))?;
        let unplaced = IndexRecord::new(index, name, settings, self.local.tasks.now_ms());
        let record =
            placement::place(&state, &unplaced, self.local.tasks.now_ms(), &mut CopyId::random).unwrap_or(unplaced);
        local.records.create_index(&record, &MappingRecord::new(mapping.to_stored())).await?;
        if let Err(failure) = edit_catalog(local, add).await {
            // Only a refusal shows that the swap has not landed, and never will.
            if failure.kind.class().0 == 400 {
                tokio::try_join!(local.records.delete(Key::Index(index)), local.records.delete(Key::Mapping(index)))?;
            }
            return Err(failure);
        }
        let acknowledged = announce(local, vec![Key::Mapping(index), Key::Index(index), Key::Catalog]).await;

        let health = |state: &State| Health::of(&state.cluster, state.index(index).map(Arc::as_ref));
        let started = local.records.until(|state| (health(state).initializing == 0).then_some(()));
        drop(timeout(ACKNOWLEDGE_TIMEOUT, started).await);
        announce(local, vec![Key::Index(index)]).await;
        let shards_acknowledged = health(&local.state()).active_primaries as usize == record.shards.len();
        Ok(Created { index, acknowledged, shards_acknowledged })
    }

    pub async fn delete_indices(&self, indices: &[IndexId]) -> Result<bool> {
        let remove = |catalog: &mut Catalog| {
            indices.iter().for_each(|&index| catalog.remove(index));
            Ok(())
        };
        publish_catalog(&self.local, remove).await
    }

    /// Replaces the catalog by what `change` makes of it, in one swap.
    pub async fn change_catalog(&self, change: impl Fn(&Catalog) -> Result<Catalog> + Sync) -> Result<bool> {
        let mut made: Option<Catalog> = None;
        let decide = |catalog: Option<Catalog>| {
            let catalog = catalog.unwrap_or_default();
            // An earlier swap may have landed without a reply.
            if made.as_ref().is_some_and(|made| made.agrees_with(&catalog)) {
                return Ok(None);
            }
            made = Some(change(&catalog)?).filter(|next| *next != catalog);
            Ok(made.clone())
        };
        self.local.records.update(Key::Catalog, decide).await?;
        Ok(announce(&self.local, vec![Key::Catalog]).await)
    }

    pub async fn change_index_settings(&self, index: IndexId, changes: &Changes) -> Result<bool> {
        let defaults = self.local.state().cluster.index_defaults;
        self.edit_index(index, |record| record.configure(defaults, changes)).await
    }

    /// Changes an index's record. A new number of replicas is placed at once, so that it needs no operator.
    pub async fn edit_index(
        &self,
        index: IndexId,
        change: impl Fn(&mut IndexRecord) -> Result<()> + Sync,
    ) -> Result<bool> {
        let state = self.measured_state().await;
        let edit = |record: &mut IndexRecord| {
            let replicas = record.settings.number_of_replicas();
            change(record)?;
            record.settings.fit_replicas(&state.cluster);
            if record.settings.number_of_replicas() != replicas
                && let Some(placed) = placement::place(&state, record, self.local.tasks.now_ms(), &mut CopyId::random)
            {
                *record = placed;
            }
            Ok(())
        };
        state.index(index).ok_or_else(|| Failure::no_such_index(index))?;
        self.local.records.edit(Key::Index(index), edit).await?;
        Ok(announce(&self.local, vec![Key::Index(index)]).await)
    }

    /// Gives up the writes that only a shard's lost copies held: it goes on from the stale copy on `node`, or
    /// from an `empty` one there. Refused while any in-sync copy is available.
    pub async fn accept_loss(&self, shard: ShardId, node: NodeId, empty: bool) -> Result<bool> {
        let (state, empty) = (self.local.state(), empty.then(CopyId::random));
        let mut made = None;
        let edit = |record: &mut IndexRecord| {
            let refused = |why| {
                Kind::IllegalArgument
                    .because(format_args!("cannot allocate [{}][{}]: {why}", record.name, shard.number))
            };
            let lost = record.shards.get_mut(shard.number as usize).ok_or_else(|| refused("there is no such shard"))?;
            // An earlier swap may have landed without a reply.
            if made.is_none_or(|(copy, term)| lost.primary != copy || lost.term < term) {
                lost.accept_loss(&state.cluster, node, empty).map_err(refused)?;
                made = Some((lost.primary, lost.term));
            }
            Ok(())
        };
        self.local.records.edit(Key::Index(shard.index), edit).await?;
        tracing::warn!(%shard, %node, "accepted the loss of acknowledged writes");
        Ok(announce(&self.local, vec![Key::Index(shard.index)]).await)
    }

    /// Merges the body of a `PUT _mapping` into an index's mapping.
    pub async fn change_mapping(&self, index: IndexId, update: &Value) -> Result<bool> {
        mappings::change(&self.local, index, |mapping, limits| Ok(mapping.merge(update, limits)?)).await
    }

    /// Replaces an index's mapping with what `change` makes of it, which must analyse documents as before.
    pub async fn edit_mapping(
        &self,
        index: IndexId,
        change: impl Fn(Mapping) -> Result<Mapping> + Send,
    ) -> Result<bool> {
        mappings::change(&self.local, index, move |mapping, _| change(mapping)).await
    }

    pub async fn change_settings(&self, persistent: &Changes, transient: &Changes) -> Result<bool> {
        let edit = |cluster: &mut ClusterRecord| {
            let settings = cluster.settings.clone().changed(Scope::Persistent, persistent)?;
            cluster.settings = settings.changed(Scope::Transient, transient)?;
            Ok(())
        };
        self.local.records.edit(Key::Cluster, edit).await?;
        Ok(announce(&self.local, vec![Key::Cluster]).await)
    }
}
