//! The task that takes one shard copy through its life, a [`Step`] at a time.

use std::sync::Arc;
use std::time::Duration;

use engine::ShardStore;
use model::{CopyId, Kind, Shard, Term};
use tokio::time::{sleep, timeout};

use super::role::{self, Condition, Step};
use super::{LocalCopy, replica};
use crate::primary::Primary;
use crate::records::START_PATIENCE;
use crate::{Result, unavailable, write_back};

const TICK: Duration = Duration::from_millis(500);
/// How long a copy that nothing stirs goes without a look at its condition.
const LONGEST_REST: Duration = Duration::from_secs(60);

pub(super) async fn run(copy: Arc<LocalCopy>, is_inherited: bool) {
    let opened_in = loop {
        match open(&copy, is_inherited).await {
            Ok(term) => break term,
            Err(failure) if matches!(failure.kind, Kind::Rejected | Kind::StoreUnavailable) => {
                tracing::warn!(shard = %copy.shard, "cannot open the copy yet: {failure}");
                sleep(10 * TICK).await;
            }
            Err(failure) => {
                copy.fail(&failure.reason);
                break 0;
            }
        }
    };
    let mut states = copy.local.records.watch();
    let (mut spent, mut has_led) = (0, false);
    loop {
        let state = Arc::clone(&states.borrow_and_update());
        let Some(shard) = state.shard(copy.shard) else { return };
        if copy.store().is_ok_and(|store| store.is_damaged()) {
            copy.fail("a block of its documents fails its checksum");
        }
        let is_current = shard.is_in_sync(copy.id) && copy.status.borrow().has_shown;
        copy.replica.recovery.lock().note_current(is_current, copy.tasks.now_ms());
        let leading = copy.primary().map(|primary| primary.term());
        has_led |= leading.is_some();
        let own = Condition {
            failure: copy.failure.get().map(String::as_str),
            leading,
            has_led,
            spent,
            opened_in,
            aligned: copy.replica.aligned(),
        };
        let step = role::next(copy.id, own, shard, &state.cluster);
        let is_done = matches!(step, Step::Wait | Step::Greet);
        if let Err(failure) = take(&copy, step.clone(), shard, &mut spent).await {
            tracing::warn!(shard = %copy.shard, ?step, "{failure}");
            sleep(TICK).await;
        } else if is_done {
            let may_rest = step == Step::Wait && !copy.store().is_ok_and(|store| store.has_old_segments());
            tokio::select! {
                biased;
                _ = states.changed() => {}
                () = pause(&copy, may_rest) => {}
            }
        }
        if copy.store().is_ok_and(|store| store.needs_sweep())
            && let Err(failure) = copy.on_disk(|store| store.sweep()).await
        {
            tracing::warn!(shard = %copy.shard, "cannot delete old segments: {failure}");
        }
    }
}

/// Lasts until a while after the copy is next stirred, by when what stirred it has had its effect.
async fn pause(copy: &LocalCopy, may_rest: bool) {
    if may_rest {
        drop(timeout(LONGEST_REST, copy.stirred.notified()).await);
    }
    sleep(TICK).await;
}

/// Returns the highest term that the copy has seen.
async fn open(copy: &LocalCopy, is_inherited: bool) -> Result<Term> {
    let dir = copy.local.dir.copy(copy.shard, copy.id);
    let state = copy.local.state();
    // Starting empty must not pass for having every acknowledged write.
    let may_be_empty = state
        .shard(copy.shard)
        .is_some_and(|shard| shard.term == shard.blank_term || !(is_inherited || shard.is_in_sync(copy.id)));
    let missing = unavailable(format_args!("{dir} is missing"));
    let open = move || {
        if !ShardStore::exists(&dir)? {
            if !may_be_empty {
                return Ok(None);
            }
            ShardStore::create(&dir)?;
        }
        Ok(Some(Arc::new(ShardStore::open(&dir)?)))
    };
    let Some(store) = copy.tasks.blocking(open).await? else {
        // Its primary may count on what it once confirmed. Under a new id it starts afresh, and this task is stopped.
        let new_id = CopyId::random();
        if copy.local.records.change_shard(copy.shard, |shard| shard.renew(copy.id, new_id)).await? {
            std::future::pending::<()>().await;
        }
        return Err(missing);
    };
    let term = store.term();
    copy.status.send_modify(|status| status.store = Some(store));
    Ok(term)
}

async fn take(copy: &Arc<LocalCopy>, step: Step, shard: &Shard, spent: &mut Term) -> Result<()> {
    let (me, term, records) = (copy.id, shard.term, &copy.local.records);
    let give_up = |shard: &mut Shard| shard.give_up(me, copy.local.tasks.now_ms());
    match step {
        Step::Wait => Ok(()),
        Step::Resign => {
            copy.resign();
            Ok(())
        }
        Step::Lead => {
            *spent = term;
            let is_new = copy.on_disk(move |store| store.lead(term)).await?;
            if is_new { lead(copy, shard) } else { Ok(()) }
        }
        Step::Resume => {
            let promoted = timeout(START_PATIENCE, records.change_shard(copy.shard, |shard| shard.promote(me, term)));
            // A new term fences off what an earlier process sent to other copies, and there are none.
            match promoted.await {
                Ok(Ok(_)) => Ok(()),
                _ if copy.on_disk(|store| Ok(store.term())).await? == term => lead(copy, shard),
                _ => Err(unavailable("the store does not grant a new term")),
            }
        }
        Step::Promote(id) => {
            let has_rival = shard.copies.iter().any(|other| other.in_sync && other.id != me);
            if id == me && has_rival && !write_back::consult(&copy.local, copy.shard.index, shard).await? {
                sleep(TICK / 5).await;
                return Ok(());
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
            records.change_shard(copy.shard, give_up).await.map(drop)
        }
        Step::UnassignIfBefore(seen) => {
            records.change_shard(copy.shard, |shard| shard.term < seen && give_up(shard)).await.map(drop)
        }
    }
}

fn lead(copy: &Arc<LocalCopy>, shard: &Shard) -> Result<()> {
    tracing::debug!(shard = %copy.shard, shard.term, "leading");
    let primary = Primary::new(copy, shard)?;
    copy.status.send_modify(|status| status.primary = Some(Arc::clone(&primary)));
    primary.start();
    Ok(())
}
