//! The task that takes one shard copy through its life, a [`Step`] at a time.

use std::sync::Arc;
use std::time::Duration;

use engine::ShardStore;
use model::{Kind, Shard, Term};
use tokio::time::{sleep, timeout};

use super::role::{self, Condition, Step};
use super::{LocalCopy, replica};
use crate::primary::Primary;
use crate::{Result, restore};

const TICK: Duration = Duration::from_millis(500);

pub(super) async fn run(copy: Arc<LocalCopy>) {
    while let Err(failure) = open(&copy).await {
        if failure.kind != Kind::Rejected {
            copy.fail(&failure.reason);
            break;
        }
        tracing::warn!(shard = %copy.shard, "cannot open the copy yet: {failure}");
        sleep(10 * TICK).await;
    }
    let mut states = copy.local.records.watch();
    let mut spent = 0;
    loop {
        let state = Arc::clone(&states.borrow_and_update());
        let Some(shard) = state.shard(copy.shard) else { return };
        if copy.store().is_ok_and(|store| store.is_damaged()) {
            copy.fail("a block of its documents fails its checksum");
        }
        let is_current = shard.is_in_sync(copy.id) && copy.status.borrow().has_shown;
        copy.replica.recovery.lock().note_current(is_current, copy.tasks.now_ms());
        let own = Condition {
            failure: copy.failure.get().map(String::as_str),
            leading: copy.primary().map(|primary| primary.term()),
            spent,
            aligned: copy.replica.aligned(),
        };
        let step = role::next(copy.id, own, shard, &state.cluster);
        let is_done = matches!(step, Step::Wait | Step::Greet);
        if let Err(failure) = take(&copy, step.clone(), shard, &mut spent).await {
            tracing::warn!(shard = %copy.shard, ?step, "{failure}");
            sleep(TICK).await;
        } else if is_done {
            drop(timeout(TICK, states.changed()).await);
        }
        if copy.store().is_ok_and(|store| store.needs_sweep())
            && let Err(failure) = copy.on_disk(|store| store.sweep()).await
        {
            tracing::warn!(shard = %copy.shard, "cannot delete old segments: {failure}");
        }
    }
}

async fn open(copy: &LocalCopy) -> Result<()> {
    let dir = copy.local.dir.copy(copy.shard, copy.id);
    // Starting empty must not pass for having every acknowledged write.
    let may_be_empty = copy
        .local
        .state()
        .shard(copy.shard)
        .is_some_and(|shard| shard.term == shard.blank_term || !shard.is_in_sync(copy.id));
    let open = move || {
        if !ShardStore::exists(&dir)? {
            if !may_be_empty {
                return Err(Kind::Unavailable.because(format_args!("{dir} is missing")));
            }
            ShardStore::create(&dir)?;
        }
        Ok(Arc::new(ShardStore::open(&dir)?))
    };
    let store = copy.tasks.blocking(open).await?;
    copy.status.send_modify(|status| status.store = Some(store));
    Ok(())
}

async fn take(copy: &Arc<LocalCopy>, step: Step, shard: &Shard, spent: &mut Term) -> Result<()> {
    let (me, term, records) = (copy.id, shard.term, &copy.local.records);
    match step {
        Step::Wait => Ok(()),
        Step::Resign => {
            copy.resign();
            Ok(())
        }
        Step::Lead => {
            *spent = term;
            lead(copy, shard).await
        }
        Step::Promote(id) => {
            if shard.primary != Some(me) {
                restore::consult(&copy.local).await?;
            }
            records.change_shard(copy.shard, |shard| shard.promote(id, term)).await.map(drop)
        }
        Step::Greet => {
            replica::greet(copy);
            Ok(())
        }
        Step::RecordFailure(why) => {
            records.change_shard(copy.shard, |it| it.set_failure(me, why.clone())).await.map(drop)
        }
        Step::Unassign => {
            // The next copy may well fail on this disk too.
            sleep(2 * TICK).await;
            records.change_shard(copy.shard, |shard| !shard.is_in_sync(me) && shard.unassign(me)).await.map(drop)
        }
    }
}

async fn lead(copy: &Arc<LocalCopy>, shard: &Shard) -> Result<()> {
    let term = shard.term;
    if copy.on_disk(move |store| store.lead(term)).await? {
        tracing::debug!(shard = %copy.shard, term, "leading");
        let primary = Primary::new(copy, shard)?;
        copy.status.send_modify(|status| status.primary = Some(Arc::clone(&primary)));
        primary.start();
    }
    Ok(())
}
