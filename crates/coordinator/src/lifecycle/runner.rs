//! Takes the steps that are due, on the member with the lowest id that is up.
//!
//! Being the only runner is a saving, and no condition. A step is one swap, which decides again on the record that it
//! replaces and happens only if the same step is still due: so a second runner finds it done, and one that dies has
//! either taken it or not. A force merge alone comes before its swap, and a repeat of it finds nothing to merge.

use std::sync::Arc;

use cluster::Maintenance;
use futures::{StreamExt, stream};
use model::lifecycle::Setback;
use model::{Access, Catalog, IndexId, IndexRecord, Kind, State};
use tokio::time::Instant;

use super::decide::{Scene, Step};
use super::policy::Work;
use crate::indices::{check_room, configured, copies};
use crate::{Coordinator, Result, now_ms};

/// Merges take long, so they run apart, one at a time, and hold up no rollover.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lane {
    Quick,
    Merges,
}

impl Lane {
    fn has(self, step: &Step) -> bool {
        matches!(step.action.work, Work::ForceMerge { .. }) == (self == Self::Merges)
    }

    /// How many indices it advances at a time.
    fn width(self) -> usize {
        if self == Self::Quick { 4 } else { 1 }
    }
}

impl Coordinator {
    /// Runs policies, retention and `auto_expand_replicas` whenever it is this node's turn. It never returns.
    pub async fn run_lifecycle(self: Arc<Self>) {
        tokio::join!(self.keep_passing(Lane::Quick), self.keep_passing(Lane::Merges));
    }

    async fn keep_passing(&self, lane: Lane) {
        loop {
            let cluster = Arc::clone(&self.cluster.state().cluster);
            if cluster.up().next().is_some_and(|(lowest, _)| lowest == self.cluster.node()) {
                if lane == Lane::Quick {
                    self.fit_replicas().await;
                }
                self.take_due_steps(lane).await;
            }
            // A change of the members or of the interval counts at once.
            let next = Instant::now() + cluster.settings.lifecycle_poll_interval();
            self.await_state(next, |state| !Arc::ptr_eq(&state.cluster, &cluster)).await;
        }
    }

    async fn fit_replicas(&self) {
        let state = self.cluster.state();
        let is_unfit = |index: &IndexRecord| {
            index.settings.fitting_replicas(&state.cluster).is_some_and(|it| it != index.settings.number_of_replicas())
        };
        let unfit: Vec<_> = state.indices().filter(|index| is_unfit(index)).cloned().collect();
        for index in unfit {
            if let Err(failure) = self.cluster.edit_index(index.id, |_| Ok(())).await {
                tracing::warn!(index = index.name, "cannot fit the replicas to the members: {failure}");
            }
        }
    }

    /// Takes every step of a lane that is due. With none, it reads only this node's memory and the sizes of write indices.
    pub(super) async fn take_due_steps(&self, lane: Lane) {
        let (state, now_ms) = (self.cluster.state(), now_ms());
        let mut due: Vec<(Arc<IndexRecord>, Step)> = {
            let scene = Scene::new(&state);
            let due = state.indices().filter_map(|index| Some((Arc::clone(index), scene.due(index, now_ms)?)));
            due.filter(|(_, step)| lane.has(step)).collect()
        };
        let rolling = due.iter().filter(|(_, step)| matches!(step.action.work, Work::Rollover(_)));
        let rolling: Vec<_> = rolling.map(|(index, _)| Arc::clone(index)).collect();
        if !rolling.is_empty() {
            let sizes = self.sizes(&rolling).await;
            due.retain(|(index, step)| match (&step.action.work, sizes.get(&index.id)) {
                (Work::Rollover(conditions), Some(&size)) => {
                    conditions.are_met(now_ms.saturating_sub(index.created_ms), size)
                }
                (Work::Rollover(_), None) => false,
                _ => true,
            });
        }
        let advancing: Vec<_> = due.into_iter().map(|(index, step)| self.advance(index.id, step, lane)).collect();
        stream::iter(advancing).buffer_unordered(lane.width()).count().await;
    }

    /// Takes `step` and those that follow from it.
    async fn advance(&self, id: IndexId, mut step: Step, lane: Lane) {
        loop {
            if let Err(failure) = self.take(id, &step).await {
                tracing::warn!(index = %id, action = step.action.name, "a lifecycle step failed: {failure}");
                let (action, kind) = (step.action.name.to_owned(), failure.kind.class().1.to_owned());
                let setback = Setback { action, kind, reason: failure.reason };
                let note = |record: &mut IndexRecord| {
                    record.note_setback(step.phase, setback.clone(), now_ms());
                    Ok(())
                };
                return drop(self.edit_if_due(id, &step, note).await);
            }
            // A rollover waits for a pass to measure, and what follows one for the writes that are on their way.
            let is_rollover = |step: &Step| matches!(step.action.work, Work::Rollover(_));
            let state = self.cluster.state();
            match state.index(id).and_then(|index| Scene::new(&state).due(index, now_ms())) {
                Some(next) if next != step && lane.has(&next) && !is_rollover(&step) && !is_rollover(&next) => {
                    step = next
                }
                _ => return,
            }
        }
    }

    /// Does nothing if the step is no longer due.
    async fn take(&self, id: IndexId, step: &Step) -> Result<()> {
        // An edit reads the store. The policy may have been taken off the index by a node that could not tell this one.
        self.edit_if_due(id, step, |_| Ok(())).await?;
        let state = self.cluster.fresh_state().await?;
        let Some(index) = state.index(id).filter(|index| is_due(&state, index, step)) else { return Ok(()) };
        let is_still_due = |catalog: &Catalog| -> Result<bool> {
            let state = self.cluster.state_with(catalog)?;
            Ok(state.index(id).is_some_and(|index| is_due(&state, index, step)))
        };
        tracing::info!(index = index.name, phase = %step.phase, action = step.action.name, "taking a lifecycle step");
        match (&step.action.work, &step.writer) {
            (Work::Rollover(_), Some(target)) => {
                let overtaken = || Kind::AlreadyExists.because("the rollover is no longer due");
                self.roll(&state, target, index, |catalog| is_still_due(catalog)?.then_some(()).ok_or_else(overtaken))
                    .await
            }
            (Work::Delete, _) => {
                index.permit(Access::Delete)?;
                self.edit_catalog(|catalog| if is_still_due(catalog)? { catalog.delete(id) } else { Ok(()) })
                    .await
                    .map(drop)
            }
            (&Work::ForceMerge { max_segments }, _) => {
                index.permit(Access::Maintain)?;
                let merge = Maintenance::ForceMerge { max_segments: Some(max_segments), only_expunge_deletes: false };
                for task in [merge, Maintenance::Flush] {
                    self.maintain_indices(std::slice::from_ref(index), task).await?;
                }
                self.finish(&state, index, step).await
            }
            _ => self.finish(&state, index, step).await,
        }
    }

    /// Changes the settings that a step changes, and notes in the same swap that it is done.
    async fn finish(&self, state: &State, index: &IndexRecord, step: &Step) -> Result<()> {
        let changes = step.action.work.changes();
        check_room(state, copies(&configured(state, index, &changes)?).saturating_sub(copies(&index.settings)))?;
        let finish = |record: &mut IndexRecord| {
            record.note_done(step.phase, step.action.name, now_ms());
            record.configure(state.cluster.index_defaults, &changes)
        };
        self.edit_if_due(index.id, step, finish).await
    }

    /// Edits the latest record of an index if `step` is due for that. Another runner may have deleted it.
    async fn edit_if_due(
        &self,
        id: IndexId,
        step: &Step,
        edit: impl Fn(&mut IndexRecord) -> Result<()> + Sync,
    ) -> Result<()> {
        let edit =
            |record: &mut IndexRecord| if is_due(&self.cluster.state(), record, step) { edit(record) } else { Ok(()) };
        match self.cluster.edit_index(id, edit).await {
            Err(failure) if failure.kind != Kind::IndexNotFound => Err(failure),
            _ => Ok(()),
        }
    }
}

fn is_due(state: &State, index: &IndexRecord, step: &Step) -> bool {
    Scene::new(state).due(index, now_ms()).as_ref() == Some(step)
}
