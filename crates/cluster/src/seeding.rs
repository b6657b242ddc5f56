//! The cluster's part in a [`Restore`]: directories for its primaries, and the swaps with which it begins and ends.

use engine::{Manifest, Seed};
use model::{
    Catalog, CopyId, DefinitionId, IndexRecord, Key, Kind, MappingRecord, Restore, RestoreId, Section, ShardId, State,
};
use serde_json::Value;

use crate::admin::{announce, edit_catalog, publish_catalog};
use crate::{Cluster, Result, unavailable};

/// What a restore adds to the cluster.
pub struct Restored {
    /// The names.
    pub catalog: Catalog,
    pub indices: Vec<(IndexRecord, MappingRecord)>,
    pub definitions: Vec<(Section, String, Value)>,
}

impl Cluster {
    pub async fn begin_restore(&self, id: RestoreId, restore: &Restore, added: &Catalog) -> Result<()> {
        publish_catalog(&self.local, |catalog| catalog.begin_restore(id, restore, added)).await.map(drop)
    }

    /// Starts to make a copy on this node. If the restore fails, the tombstone of its index has it deleted.
    pub async fn seed(&self, id: RestoreId, shard: ShardId, copy: CopyId, manifest: Manifest) -> Result<Seed> {
        let (needed, room) = (manifest.files().map(|file| file.bytes).sum::<u64>(), self.local.room().await?);
        if needed > room {
            let node = &self.local.profile.name;
            let reason = format!("the disk of node [{node}] has room for {room} bytes, and the shard has {needed}");
            return Err(Kind::Rejected.because(reason));
        }
        if !self.state().catalog.restores.get(&id).is_some_and(Restore::is_running) {
            return Err(unavailable("the restore is not running"));
        }
        let dir = self.local.dir.copy(shard, copy);
        self.local.tasks.blocking(move || Ok(Seed::new(dir, manifest)?)).await
    }

    /// Names everything in one swap. Each primary must be seeded, and its shard in the term that the seed gave.
    pub async fn finish_restore(&self, id: RestoreId, restored: &Restored) -> Result<()> {
        let (local, mut keys) = (&self.local, Vec::new());
        for (record, mapping) in &restored.indices {
            local.records.create_index(record, mapping).await?;
            keys.extend([Key::Mapping(record.id), Key::Index(record.id)]);
        }
        let (state, mut defined) = (self.state(), Vec::new());
        for (section, name, value) in restored.changed_definitions(&state) {
            let definition = DefinitionId::random();
            local.records.create(Key::Definition(definition), value).await?;
            keys.push(Key::Definition(definition));
            defined.push((*section, name, definition));
        }
        let now_ms = local.tasks.now_ms();
        let finish = |catalog: &mut Catalog| {
            if catalog.finish_restore(id, &restored.catalog, now_ms)? {
                for &(section, name, definition) in &defined {
                    catalog.define(section, name, definition, now_ms);
                }
            }
            Ok(())
        };
        edit_catalog(local, finish).await?;
        keys.push(Key::Catalog);
        announce(local, keys).await;
        Ok(())
    }

    /// It changes nothing if the restore has ended.
    pub async fn fail_restore(&self, id: RestoreId, why: &str) -> Result<()> {
        let fail = |catalog: &mut Catalog| {
            catalog.fail_restore(id, why, self.local.tasks.now_ms());
            Ok(())
        };
        publish_catalog(&self.local, fail).await.map(drop)
    }
}

impl Restored {
    fn changed_definitions(&self, state: &State) -> Vec<&(Section, String, Value)> {
        let present = |section, name| state.definition(section, name)?.json.parse::<Value>().ok();
        self.definitions
            .iter()
            .filter(|(section, name, value)| present(*section, name).as_ref() != Some(value))
            .collect()
    }
}
