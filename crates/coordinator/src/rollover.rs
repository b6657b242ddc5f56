//! Moves an alias or a data stream on to a new write index.
//!
//! The conditions are judged on one index. The swap that names the next one moves the writes too, and only if that
//! index still has them, so any number of nodes may race and one of them rolls over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use cluster::{CopyStats, Created, Maintenance};
use model::rollover::{Conditions, Size, next_name};
use model::{Access, Catalog, CopyId, Failure, IndexId, IndexRecord, Kind, State};

use crate::stream::backing_name;
use crate::template::{Blueprint, Layer};
use crate::{ActiveShards, Coordinator, Creation, Result, now_ms, resolve_name};

pub struct Rollover {
    /// An alias or a data stream.
    pub target: String,
    pub new_name: Option<String>,
    pub conditions: Conditions,
    /// Goes over the templates of the new index.
    pub layer: Layer,
    pub dry_run: bool,
    /// Whether to leave it to the next write to the stream.
    pub lazy: bool,
    pub active_shards: ActiveShards,
    pub timeout: Duration,
}

pub struct Rolled {
    pub old_index: String,
    pub new_index: String,
    /// Each condition, and whether it held.
    pub verdicts: Vec<(String, bool)>,
    /// `None` if this request did not roll over.
    pub creation: Option<Creation>,
    pub acknowledged: bool,
}

/// The index that would come next.
struct Successor {
    name: String,
    blueprint: Blueprint,
}

impl Rollover {
    fn check(&self, is_stream: bool) -> Result<()> {
        let Layer { settings, mappings, aliases, .. } = &self.layer;
        let has_layer = settings.as_ref().is_some_and(|it| !it.is_empty())
            || aliases.as_ref().is_some_and(|it| !it.is_empty())
            || mappings.as_ref().is_some_and(|it| it.get() != "{}");
        let fault = if is_stream && (self.new_name.is_some() || has_layer) {
            "the next index of a data stream takes its name, settings and mappings from the template alone"
        } else if self.lazy && !(is_stream && self.conditions.is_empty()) {
            "[lazy] needs a data stream, and no conditions"
        } else {
            return Ok(());
        };
        Err(Kind::IllegalArgument.because(fault))
    }
}

impl Coordinator {
    pub async fn rollover(&self, request: Rollover) -> Result<Rolled> {
        let (state, target) = (self.cluster.fresh_state().await?, resolve_name(&request.target)?.into_owned());
        self.permit.check_naming(&target)?;
        self.permit.check(&state.catalog, &target)?;
        let old = state.catalog.rolling_index(&target)?;
        let old = state.index_named(old).ok_or_else(|| Failure::no_such_index(old))?;
        request.check(state.catalog.streams.contains_key(&target))?;
        let Rollover { new_name, conditions, layer, dry_run, lazy, active_shards, timeout, .. } = request;
        let successor = self.successor(&state, &target, old, new_name, layer).await?;
        active_shards.among(1 + successor.blueprint.settings.number_of_replicas())?;

        let size = match conditions.need_size() {
            false => Size::default(),
            true => self.sizes(std::slice::from_ref(old)).await.remove(&old.id).ok_or_else(|| {
                Kind::Unavailable.because(format_args!("cannot measure [{}]: a primary shard is not active", old.name))
            })?,
        };
        let age_ms = now_ms().saturating_sub(old.created_ms);
        let mut rolled = Rolled {
            old_index: old.name.clone(),
            new_index: successor.name.clone(),
            verdicts: conditions.verdicts(age_ms, size).map(|(label, holds)| (label.to_owned(), holds)).collect(),
            creation: None,
            acknowledged: false,
        };
        if dry_run || !conditions.are_met(age_ms, size) {
            return Ok(rolled);
        }
        if lazy {
            let mark = |catalog: &mut Catalog| catalog.stream_mut(&target).map(|it| it.rollover_on_write = true);
            rolled.acknowledged = self.edit_catalog(mark).await?;
        } else if let Some(created) = self.roll_to(&target, old, successor, |_| Ok(())).await? {
            rolled.acknowledged = created.acknowledged;
            rolled.creation = Some(self.await_created(&rolled.new_index, created, active_shards, timeout).await);
        }
        Ok(rolled)
    }

    /// Carries out a lazy rollover, unless another write has.
    pub(crate) async fn roll_for_write(&self, stream: &str, old: &IndexRecord) -> Result<()> {
        let _turn = self.creating.take(stream).await;
        let state = self.cluster.state();
        if state.catalog.rolling_index(stream)? != old.name {
            return Ok(());
        }
        self.roll(&state, stream, old, |_| Ok(())).await
    }

    /// Rolls `target` over to the next name, if `old` is still its write index and `check` accepts the catalog.
    pub(crate) async fn roll(
        &self,
        state: &State,
        target: &str,
        old: &IndexRecord,
        check: impl Fn(&Catalog) -> Result<()> + Sync,
    ) -> Result<()> {
        let successor = self.successor(state, target, old, None, Layer::default()).await?;
        self.roll_to(target, old, successor, check).await.map(drop)
    }

    async fn successor(
        &self,
        state: &State,
        target: &str,
        old: &IndexRecord,
        name: Option<String>,
        layer: Layer,
    ) -> Result<Successor> {
        old.permit(Access::Alter)?;
        if let Some(stream) = state.catalog.streams.get(target) {
            let (name, _) = backing_name(&state.catalog, target, stream.generation)?;
            return Ok(Successor { name, blueprint: self.plan_backing(state, target).await? });
        }
        let provided_name = name.map_or_else(|| next_name(old.settings.provided_name().unwrap_or(&old.name)), Ok)?;
        let name = resolve_name(&provided_name)?.into_owned();
        self.permit.check_naming(&name)?;
        let mut blueprint = self.plan_index(state, &provided_name, &name, layer).await?;
        // It goes on as the old index had it, whatever a template says.
        blueprint.aliases.remove(target);
        Ok(Successor { name, blueprint })
    }

    /// `None` if another rollover of `old` came first.
    async fn roll_to(
        &self,
        target: &str,
        old: &IndexRecord,
        Successor { name, blueprint }: Successor,
        check: impl Fn(&Catalog) -> Result<()> + Sync,
    ) -> Result<Option<Created>> {
        let roll =
            |catalog: &mut Catalog| check(catalog).and_then(|()| catalog.roll_over(target, old.id, &name, now_ms()));
        match self.create(&name, blueprint, roll).await {
            Ok(created) => Ok(Some(created)),
            Err(failure) if failure.kind == Kind::AlreadyExists => {
                let has_lost = self.cluster.fresh_state().await?.catalog.rolling_index(target)? != old.name;
                if has_lost { Ok(None) } else { Err(failure) }
            }
            Err(failure) => Err(failure),
        }
    }

    /// The sizes, as a search would find them, of those indices whose primaries all answer.
    pub(crate) async fn sizes(&self, indices: &[Arc<IndexRecord>]) -> HashMap<IndexId, Size> {
        let mut primaries = self.primaries().await;
        // Those that nobody searches have stopped refreshing.
        let idling = indices.iter().filter(|index| index.settings.may_idle()).flat_map(|index| index.shards());
        let is_behind =
            |copy: Option<CopyId>| copy.and_then(|copy| primaries.get(&copy)).is_some_and(|it| it.is_behind);
        let behind: Vec<_> = idling.filter(|(_, shard)| is_behind(shard.primary)).map(|(shard, _)| shard).collect();
        if !behind.is_empty() {
            // One that fails is measured as it was.
            drop(self.maintain_shards(behind, |_| Maintenance::Refresh).await);
            primaries = self.primaries().await;
        }
        let size = |index: &IndexRecord| {
            index.shards.iter().try_fold(Size::default(), |size, shard| {
                let &CopyStats { docs, bytes, .. } = primaries.get(&shard.primary?)?;
                let (shard_docs, shard_bytes) = (size.shard_docs.max(docs), size.shard_bytes.max(bytes));
                Some(Size { docs: size.docs + docs, bytes: size.bytes + bytes, shard_docs, shard_bytes })
            })
        };
        indices.iter().filter_map(|index| Some((index.id, size(index)?))).collect()
    }

    async fn primaries(&self) -> HashMap<CopyId, CopyStats> {
        self.cluster.copy_stats().await.into_iter().filter(|it| it.primary).map(|it| (it.copy, it)).collect()
    }
}
