//! Chores of the whole cluster, done by the member with the lowest id that is up. Swaps make two of them safe.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use model::{Catalog, CopyId, IndexId, IndexRecord, Key, Liveness, State, placement};
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::definitions::Sweeper;
use crate::local::Local;
use crate::transport::call;
use crate::{Result, admin};

const INTERVAL: Duration = Duration::from_secs(2);

/// Asks which of these deleted indices a member has applied the tombstone of, and holds no data of.
#[derive(Clone, Serialize, Deserialize)]
struct Buried(BTreeSet<IndexId>);

call!(Buried -> BTreeSet<IndexId>);

pub(crate) fn serve(local: &Arc<Local>) {
    local.transport.serve_with(local, |local, Buried(mut indices)| async move {
        let state = local.state();
        let held = local.tasks.clone().blocking(move || local.dir.copies()).await?;
        indices.retain(|index| {
            state.catalog.tombstones.contains(index) && !held.iter().any(|(shard, _)| shard.index == *index)
        });
        Ok(indices)
    });
}

pub(crate) async fn run(local: Arc<Local>) {
    let (mut sweeper, mut placed_in) = (Sweeper::default(), Weak::new());
    loop {
        let state = local.state();
        if state.cluster.up().next().is_some_and(|(lowest, _)| lowest == local.id) {
            let is_news = !placed_in.ptr_eq(&Arc::downgrade(&state));
            let placed = if local.is_alone() && is_news { place(&local, &state).await } else { Ok(()) };
            if placed.is_ok() {
                placed_in = Arc::downgrade(&state);
            }
            let swept = sweeper.sweep(&local, &state).await;
            if let Err(failure) = placed.and(swept).and(clear_tombstones(&local, &state).await) {
                tracing::warn!("cannot tidy the state: {failure}");
            }
        }
        sleep(INTERVAL).await;
    }
}

/// What the operator does for a cluster that has one.
async fn place(local: &Local, state: &State) -> Result<()> {
    for changed in placement::place_all(state, local.tasks.now_ms(), &mut CopyId::random) {
        let place = |index: Option<IndexRecord>| {
            Ok(index.and_then(|index| placement::place(state, &index, local.tasks.now_ms(), &mut CopyId::random)))
        };
        local.records.update(Key::Index(changed.id), place).await?;
    }
    Ok(())
}

/// Removes the last traces of the deleted indices that every member has let go of.
async fn clear_tombstones(local: &Local, state: &State) -> Result<()> {
    let mut buried = state.catalog.tombstones.clone();
    for (&node, member) in &state.cluster.members {
        buried = match member.liveness {
            Liveness::Up if !buried.is_empty() => local.transport.call_within(node, Buried(buried), INTERVAL).await?,
            Liveness::Gone => buried,
            Liveness::Up | Liveness::Down(_) => return Ok(()),
        };
    }
    for key in buried.iter().flat_map(|&index| [Key::Index(index), Key::Mapping(index)]) {
        local.records.delete(key).await?;
    }
    let clear = |catalog: &mut Catalog| {
        catalog.tombstones.retain(|index| !buried.contains(index));
        Ok(())
    };
    if buried.is_empty() { Ok(()) } else { admin::edit_catalog(local, clear).await }
}
