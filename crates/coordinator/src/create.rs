//! Creates indices from templates, on request and on a first write.
//!
//! Whoever wins the swap of the catalog has created the name. Turns only spare one node's racing requests the work.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use cluster::Created;
use model::settings::IndexSettings;
use model::{Access, Catalog, Failure, IndexPrivilege, Kind, Named, State};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use crate::indices::{check_room, copies};
use crate::template::{Blueprint, Layer};
use crate::{ActiveShards, Coordinator, Result, name, resolve_name};

/// A new index.
#[derive(Clone, Debug)]
pub struct Creation {
    pub index: String,
    pub acknowledged: bool,
    /// Whether every shard had its copies in time.
    pub shards_acknowledged: bool,
}

/// One for each name, so that a slow creation holds up no other.
#[derive(Default)]
pub(crate) struct Turns(parking_lot::Mutex<HashMap<String, Arc<Mutex<()>>>>);

impl Turns {
    pub(crate) async fn take(&self, name: &str) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.0.lock();
            turns.retain(|_, turn| Arc::strong_count(turn) > 1);
            Arc::clone(turns.entry(name.to_owned()).or_default())
        };
        turn.lock_owned().await
    }
}

impl Coordinator {
    /// Creates an index with `layer` over its templates, and waits up to `timeout` until each shard has
    /// `active_shards` copies in sync.
    pub async fn create_index(
        &self,
        provided_name: &str,
        layer: Layer,
        active_shards: ActiveShards,
        timeout: Duration,
    ) -> Result<Creation> {
        let name = resolve_name(provided_name)?;
        self.permit.check_naming(&name)?;
        let state = self.cluster.fresh_state().await?;
        let blueprint = self.plan_index(&state, provided_name, &name, layer).await?;
        active_shards.among(1 + blueprint.settings.number_of_replicas())?;
        let created = self.create(&name, blueprint, |_| Ok(())).await?;
        Ok(self.await_created(&name, created, active_shards, timeout).await)
    }

    /// What a plain index with this name would be made of. The caller must be allowed the aliases that `layer` adds or
    /// changes, as they came out: date math may give another name at each try.
    pub(crate) async fn plan_index(
        &self,
        state: &State,
        provided_name: &str,
        name: &str,
        layer: Layer,
    ) -> Result<Blueprint> {
        name::check(name)?;
        state.catalog.check_free(name)?;
        let recipe = self.templates(state)?.recipe(name);
        recipe.check_plain(name)?;
        let of_templates = layer.aliases.is_some().then(|| recipe.aliases(name)).transpose()?;
        let mut blueprint = self.build(state, name, recipe.with(layer)).await?;
        if let Some(of_templates) = of_templates {
            let mut own = blueprint.aliases.iter().filter(|&(name, alias)| of_templates.get(name) != Some(alias));
            own.try_for_each(|(name, _)| self.permit.check_naming(name))?;
        }
        if provided_name != name {
            blueprint.settings.set_provided_name(provided_name);
        }
        Ok(blueprint)
    }

    /// Creates an index with its aliases. The swap that names it makes the change `also`, or neither.
    pub(crate) async fn create(
        &self,
        name: &str,
        blueprint: Blueprint,
        also: impl Fn(&mut Catalog) -> Result<()> + Sync,
    ) -> Result<Created> {
        let Blueprint { settings, mapping, aliases } = blueprint;
        check_room(&self.cluster.state(), copies(&settings))?;
        let also = |catalog: &mut Catalog| also(catalog).and_then(|()| catalog.set_aliases(name, &aliases));
        self.cluster.create_index_with(name, settings, mapping, also).await
    }

    pub(crate) async fn await_created(
        &self,
        name: &str,
        created: Created,
        wanted: ActiveShards,
        timeout: Duration,
    ) -> Creation {
        let state = self.cluster.state();
        let shards = state.index(created.index).into_iter().flat_map(|index| index.shards());
        let shards: Vec<_> = shards.map(|(shard, _)| shard).collect();
        let has_copies = self.await_copies(&shards, wanted, Instant::now() + timeout).await.is_ok();
        Creation {
            index: name.to_owned(),
            acknowledged: created.acknowledged,
            shards_acknowledged: created.shards_acknowledged && has_copies,
        }
    }

    /// The settings that a write to `name` meets: those of its write index, or else those that templates would give it.
    pub(crate) fn settings_for<'a>(&self, state: &'a State, name: &str) -> Result<Cow<'a, IndexSettings>> {
        let name = self.writable(state, name)?;
        let named = state.write_index(&name)?;
        let is_outgrown =
            |named: &Named| named.stream.as_ref().is_some_and(|it| state.catalog.streams[it].rollover_on_write);
        if let Some(index) = named.as_ref().filter(|named| !is_outgrown(named)).and_then(|it| state.index(it.index.id))
        {
            return Ok(Cow::Borrowed(&index.settings));
        }
        let name = named.as_ref().and_then(|named| named.stream.as_deref()).unwrap_or(&name);
        Ok(Cow::Owned(self.templates(state)?.recipe(name).settings(&state.cluster)?))
    }

    /// Whether a write to `name` goes to a data stream, or would create one.
    pub(crate) fn is_stream(&self, state: &State, name: &str) -> Result<bool> {
        let name = self.writable(state, name)?;
        match state.write_index(&name)? {
            Some(named) => Ok(named.stream.is_some()),
            None => Ok(self.templates(state)?.recipe(&name).stream().is_some()),
        }
    }

    /// What a name means now, if the caller may at least add documents to it.
    pub(crate) fn writable<'a>(&self, state: &State, provided_name: &'a str) -> Result<Cow<'a, str>> {
        let name = resolve_name(provided_name)?;
        self.permit.needing(&[IndexPrivilege::CreateDoc]).check(&state.catalog, &name).map(|()| name)
    }

    /// The index that takes a write to `provided_name`, which a write that `creates` may have to make first.
    pub(crate) async fn write_index(&self, state: &State, provided_name: &str, creates: bool) -> Result<Named> {
        let name = self.writable(state, provided_name)?;
        let named = match state.write_index(&name)? {
            Some(Named { stream: Some(stream), index, .. }) if state.catalog.streams[&stream].rollover_on_write => {
                self.roll_for_write(&stream, &index).await?;
                self.cluster.state().write_index(&name)?
            }
            None if creates => self.create_for_write(provided_name, &name).await?,
            named => named,
        };
        let named = named.ok_or_else(|| Failure::no_such_index(&name))?;
        named.index.permit(Access::Write)?;
        Ok(named)
    }

    /// Where writes to `name` go, whether this call creates it or loses the race for it.
    async fn create_for_write(&self, provided_name: &str, name: &str) -> Result<Option<Named>> {
        name::check(name)?;
        let _turn = self.creating.take(name).await;
        let state = self.cluster.state();
        if let Some(named) = state.write_index(name)? {
            return Ok(Some(named));
        }
        let recipe = self.templates(&state)?.recipe(name);
        if !recipe.allows_auto_create().unwrap_or_else(|| state.cluster.settings.may_auto_create(name)) {
            return Err(Kind::IndexNotFound.because(format_args!(
                "no such index [{name}], and [action.auto_create_index] or the [allow_auto_create] of its template \
                 forbids a write to create it"
            )));
        }
        let create = async {
            if recipe.stream().is_some() {
                return self.found_stream(&state, name).await;
            }
            let blueprint = self.plan_index(&state, provided_name, name, Layer::default()).await?;
            self.create(name, blueprint, |_| Ok(())).await
        };
        match create.await {
            Ok(_) => self.cluster.state().write_index(name),
            Err(failure) => self.cluster.fresh_state().await?.write_index(name)?.ok_or(failure).map(Some),
        }
    }
}
