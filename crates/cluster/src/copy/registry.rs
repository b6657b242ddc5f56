//! Starts and stops this node's copies as the state assigns them, and deletes those that are no longer needed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use engine::Terms;
use model::{Shard, ShardId, State};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::LocalCopy;
use crate::local::Local;
use crate::primary::Primary;
use crate::routing::{self, Address};
use crate::transport::call;
use crate::{Result, unavailable};

const CLEAN_INTERVAL: Duration = Duration::from_secs(5);
/// With nothing left to delete. A copy that was stopped while it opened may still have made its directory.
const LONGEST_REST: Duration = Duration::from_secs(60);

/// Asks a primary whether its shard does without some copy: all that are assigned are in sync, and it is not one.
/// If so, the reply is its table of terms.
#[derive(Serialize, Deserialize)]
struct Release {
    to: Address,
    copy: model::CopyId,
}

call!(Release -> Option<Terms>);

pub(super) fn serve(copies: &Arc<Copies>) {
    copies.local.transport.serve_with(copies, |copies, Release { to, copy }| async move {
        let primary = copies.primary(to).await?;
        primary.confirm().await?;
        let is_whole = |shard: &Shard| shard.copies.iter().all(|other| other.in_sync && other.id != copy);
        Ok(copies.local.state().shard(to.shard).is_some_and(is_whole).then(|| primary.terms().clone()))
    });
}

pub(crate) struct Copies {
    pub(crate) local: Arc<Local>,
    running: RwLock<Running>,
}

struct Running {
    /// The state that `copies` follow. `None` until the node starts.
    state: Option<Arc<State>>,
    copies: BTreeMap<ShardId, Arc<LocalCopy>>,
}

impl Copies {
    pub(crate) fn new(local: &Arc<Local>) -> Arc<Self> {
        Arc::new(Self {
            local: Arc::clone(local),
            running: RwLock::new(Running { state: None, copies: BTreeMap::new() }),
        })
    }

    pub(crate) fn start(self: &Arc<Self>) {
        self.follow_state();
        self.local.tasks.spawn(Arc::clone(self).keep_cleaning());
        // Cleaning may wait for other nodes, and copies must not.
        self.local.tasks.spawn(Arc::clone(self).keep_following());
    }

    async fn keep_following(self: Arc<Self>) {
        let mut states = self.local.records.watch();
        while states.changed().await.is_ok() {
            self.follow_state();
        }
    }

    async fn keep_cleaning(self: Arc<Self>) {
        let mut states = self.local.records.watch();
        loop {
            // A copy stops before its files are deleted.
            self.follow_state();
            let started = Instant::now();
            let is_clean = self.clean().await.unwrap_or_else(|failure| {
                tracing::warn!("cannot delete an unneeded shard copy: {failure}");
                false
            });
            if is_clean {
                // Listing a thousand copies takes a while, and the state may be changing all the time.
                sleep(10 * started.elapsed()).await;
            }
            drop(timeout(if is_clean { LONGEST_REST } else { CLEAN_INTERVAL }, states.changed()).await);
        }
    }

    pub(crate) fn stop(&self) {
        let mut running = self.running.write();
        running.state = None;
        std::mem::take(&mut running.copies).values().for_each(|copy| copy.stop());
    }

    fn follow_state(&self) {
        let mut running = self.running.write();
        let state = self.local.state();
        if running.state.as_ref().is_some_and(|followed| Arc::ptr_eq(followed, &state)) {
            return;
        }
        let is_first = running.state.is_none();
        let shards = state.indices().flat_map(|index| index.shards());
        let assigned: BTreeMap<_, _> =
            shards.filter_map(|(id, shard)| Some((id, shard.copy_on(self.local.id)?.id))).collect();
        running
            .copies
            .extract_if(.., |shard, copy| assigned.get(shard) != Some(&copy.id))
            .for_each(|(_, copy)| copy.stop());
        for (shard, copy) in assigned {
            running
                .copies
                .entry(shard)
                .or_insert_with(|| LocalCopy::start(&self.local, Address { shard, copy }, is_first));
        }
        running.state = Some(state);
    }

    /// Deletes the data of deleted indices, and the copies that their primaries release. Returns whether it found none
    /// to delete or to ask about.
    async fn clean(&self) -> Result<bool> {
        let local = Arc::clone(&self.local);
        let held = self.local.tasks.blocking(move || local.dir.copies()).await?;
        let state = self.local.state();
        let (deleted, others): (Vec<_>, Vec<_>) =
            held.into_iter().partition(|(shard, _)| state.catalog.tombstones.contains(&shard.index));
        let mut is_clean = state.catalog.tombstones.is_empty();
        // Those first, since they make room on a full disk, and the others may need room or wait for a node.
        for (shard, copy) in deleted {
            self.delete(Address { shard, copy }).await?;
        }
        for (shard, copy) in others {
            let dir = self.local.dir.copy(shard, copy);
            if state.shard(shard).is_some_and(|shard| shard.copy(copy).is_none()) && !engine::is_set_aside(&dir)? {
                is_clean = false;
                if self.is_released(&state, Address { shard, copy }).await? {
                    self.delete(Address { shard, copy }).await?;
                }
            }
        }
        Ok(is_clean)
    }

    async fn delete(&self, Address { shard, copy }: Address) -> Result<()> {
        let dir = self.local.dir.copy(shard, copy);
        self.local.tasks.blocking(move || Ok(dir.remove_all().map_err(engine::Error::from)?)).await
    }

    async fn is_released(&self, state: &State, Address { shard, copy }: Address) -> Result<bool> {
        let Some(leader) = routing::leader(&self.local, state, shard)? else { return Ok(false) };
        let release =
            self.local.transport.call_within(leader.node, Release { to: leader.address, copy }, CLEAN_INTERVAL);
        let Ok(Some(terms)) = release.await else { return Ok(false) };
        let dir = self.local.dir.copy(shard, copy);
        let check = move || {
            let is_ahead = engine::set_aside_if_ahead(&dir, &terms)?;
            if is_ahead {
                tracing::error!(%shard, "{dir} holds committed operations that its primary lacks, and is set aside");
            }
            Ok(!is_ahead)
        };
        self.local.tasks.blocking(check).await
    }

    pub(crate) fn all(&self) -> Vec<Arc<LocalCopy>> {
        self.running.read().copies.values().cloned().collect()
    }

    pub(crate) fn primaries(&self) -> Vec<Arc<Primary>> {
        self.running.read().copies.values().filter_map(|copy| copy.primary()).collect()
    }

    /// This node's copy of a shard.
    pub(crate) fn of(&self, shard: ShardId) -> Result<Arc<LocalCopy>> {
        let find = || self.running.read().copies.get(&shard).cloned();
        let found = find().or_else(|| {
            // The state may be a moment ahead of the task that follows it.
            let has_started = self.running.read().state.is_some();
            has_started.then(|| self.follow_state()).and_then(|()| find())
        });
        found.ok_or_else(|| unavailable(format_args!("this node has no copy of shard {shard}")))
    }

    pub(crate) fn at(&self, address: Address) -> Result<Arc<LocalCopy>> {
        Some(self.of(address.shard)?).filter(|copy| copy.id == address.copy).ok_or_else(|| {
            unavailable(format_args!("this node has another copy of shard {} than {}", address.shard, address.copy))
        })
    }

    /// The copy at an address as a primary, which it may be about to become.
    pub(crate) async fn primary(&self, address: Address) -> Result<Arc<Primary>> {
        let copy = self.at(address)?;
        copy.tasks.run(copy.started(Instant::now() + super::QUICK_START, |status| status.primary.clone())).await
    }

    /// Keeps the node's indexing memory within its budget.
    pub(crate) async fn make_room(&self) {
        let (memory, budget) = (&self.local.indexing_memory, self.local.capacity.indexing_bytes);
        loop {
            if memory.buffering() > budget {
                self.primaries().iter().max_by_key(|primary| primary.buffered_bytes()).inspect(|it| it.request_seal());
            }
            if memory.buffering() + memory.sealing() <= 2 * budget {
                return;
            }
            sleep(Duration::from_millis(5)).await;
        }
    }
}
