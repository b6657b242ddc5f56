//! Backs a cluster up on its schedule, and fills a new one from a backup.
//!
//! The nodes do the work, and this controller only asks for it through their API. It keeps nothing of its own: the
//! repository says which backups there are, and the catalog how a restore is doing. So it never waits for either.

mod repository;
mod restore;
mod schedule;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client, ResourceExt};
use kubernetes::{BackupSpec, BackupStatus, RestoreSpec, SearchCluster, watch_config};
use model::units::epoch_ms;
use model::{Key, State, Store};
use serde_json::json;

use self::repository::Repository;
use self::restore::Next;
use crate::api::{ApiError, ClusterApi};
use crate::conditions::{Conditions, patch_status};
use crate::error::Error;
use crate::manifests::Purpose;
use crate::reach::{reach, store};
use crate::runtime::{RETRY, Runtime};

const BACKED_UP: &str = "BackedUp";
const RESTORED: &str = "Restored";
/// No watch reports a change in a repository, nor that a backup is due.
const RECHECK: Duration = Duration::from_secs(30);
/// How long a backup or a restore that has failed waits for its next try.
const PAUSE_MS: u64 = 5 * 60 * 1000;

/// What a condition is to say.
#[derive(Debug, PartialEq)]
struct Verdict {
    holds: bool,
    reason: &'static str,
    message: String,
    /// Whether work is under way, whose end should be seen soon.
    is_busy: bool,
}

impl Verdict {
    fn new(holds: bool, reason: &'static str, message: impl ToString) -> Self {
        Self { holds, reason, message: message.to_string(), is_busy: false }
    }

    fn busy(self) -> Self {
        Self { is_busy: true, ..self }
    }
}

impl From<ApiError> for Verdict {
    fn from(error: ApiError) -> Self {
        Self::new(false, "StoreFailed", error)
    }
}

pub(crate) async fn run(runtime: &Runtime) {
    let clusters = Controller::new(runtime.api::<PartialObjectMeta<SearchCluster>>(), watch_config());
    runtime.run("backups", clusters, reconcile, runtime.clone()).await;
}

async fn reconcile(named: Arc<PartialObjectMeta<SearchCluster>>, runtime: Arc<Runtime>) -> Result<Action, Error> {
    let (client, namespace, name) = (&runtime.client, named.namespace().unwrap_or_default(), named.name_any());
    let clusters = Api::<DeserializeGuard<SearchCluster>>::namespaced(client.clone(), &namespace);
    let cluster = clusters.get_opt(&name).await?.and_then(|cluster| cluster.0.ok());
    let Some(cluster) = cluster.filter(is_concerned) else {
        runtime.monitor.note_backup(&namespace, &name, None);
        return Ok(Action::await_change());
    };
    let (spec, now_ms) = (&cluster.spec, epoch_ms(SystemTime::now()));
    let pass = Pass { cluster: &cluster, reached: observe(client, &cluster).await, now_ms };
    let restored = match &spec.restore {
        Some(restore) => Some(pass.restore(restore).await.unwrap_or_else(|verdict| verdict)),
        None => None,
    };
    let (times, status, backed_up) = match &spec.backup {
        Some(backup) => {
            let (status, verdict) = pass.back_up(backup).await;
            (Some(schedule::times(backup, &status)), Some(status), Some(verdict))
        }
        None => (None, None, None),
    };
    runtime.monitor.note_backup(&namespace, &name, times);
    pass.forget_unused().await;

    let is_busy = restored.iter().chain(&backed_up).any(|verdict| verdict.is_busy);
    report(client, &cluster, status, [(RESTORED, restored), (BACKED_UP, backed_up)], now_ms).await?;
    Ok(Action::requeue(if is_busy { RETRY } else { RECHECK }))
}

/// Whether the spec asks for anything, or the status says that it did.
fn is_concerned(cluster: &SearchCluster) -> bool {
    let is_asked = cluster.spec.backup.is_some() || cluster.spec.restore.is_some();
    cluster.metadata.deletion_timestamp.is_none() && (is_asked || cluster.conditions().iter().any(is_ours))
}

fn is_ours(condition: &Condition) -> bool {
    [BACKED_UP, RESTORED].contains(&condition.type_.as_str())
}

/// A node, and a state that has only the cluster's record and its catalog.
async fn observe(client: &Client, cluster: &SearchCluster) -> Result<(ClusterApi, State), ApiError> {
    let (api, record) = reach(client, cluster).await?;
    let mut state = State::new(record);
    if let Some(catalog) = store(client, cluster).read(Key::Catalog).await.map_err(ApiError::unavailable)? {
        state.apply(&catalog.record).map_err(ApiError::unavailable)?;
    }
    Ok((api, state))
}

struct Pass<'a> {
    cluster: &'a SearchCluster,
    reached: Result<(ClusterApi, State), ApiError>,
    now_ms: u64,
}

impl Pass<'_> {
    fn reached(&self) -> Result<&(ClusterApi, State), Verdict> {
        self.reached.as_ref().map_err(|why| Verdict::new(false, "Unavailable", why).busy())
    }

    fn check_unpaused(&self) -> Result<(), Verdict> {
        if self.cluster.spec.paused { Err(Verdict::new(false, "Paused", "spec.paused is set")) } else { Ok(()) }
    }

    async fn restore(&self, spec: &RestoreSpec) -> Result<Verdict, Verdict> {
        // It stays done while the nodes restart.
        if self.reached.is_err()
            && let Some(done) = self.cluster.condition(RESTORED).filter(|condition| condition.status == "True")
        {
            return Ok(Verdict::new(true, restore::DONE, &done.message));
        }
        let (api, state) = self.reached()?;
        if let Next::Say(verdict) = restore::next(&self.cluster.spec, state, self.now_ms) {
            return Ok(verdict);
        }
        self.check_unpaused()?;
        let repository = Repository::register(api, Purpose::Restore, &spec.store).await?;
        let snapshots = repository.snapshots().await?;
        let snapshot = restore::choose(spec, &snapshots)?;
        repository.restore(snapshot).await.map_err(|error| Verdict::new(false, restore::FAILED, error))?;
        tracing::info!(cluster = self.cluster.name_any(), snapshot = snapshot.name, "restore");
        Ok(restore::under_way(&snapshot.name))
    }

    /// While the repository cannot be read, the status keeps what was last known, and so falls due all the same.
    async fn back_up(&self, spec: &BackupSpec) -> (BackupStatus, Verdict) {
        let earlier = self.cluster.status.as_ref().and_then(|status| status.backup.as_ref());
        let mut status = schedule::carried_over(spec, earlier, self.now_ms);
        let work = async {
            schedule::check(spec, self.now_ms)?;
            self.check_unpaused()?;
            let (api, state) = self.reached()?;
            if state.awaits_restore() {
                return Err(Verdict::new(false, "AwaitingRestore", "backups begin once the cluster is restored"));
            }
            let repository = Repository::register(api, Purpose::Backup, &spec.store).await?;
            let plan = schedule::plan(spec, &state.cluster, &repository.snapshots().await?, earlier, self.now_ms);
            status = plan.status;
            if let Some((name, mark)) = &plan.take {
                repository.take(name, mark).await?;
                tracing::info!(cluster = self.cluster.name_any(), snapshot = name, "back up");
            }
            if !plan.delete.is_empty() {
                repository.delete(&plan.delete).await.map_err(|error| Verdict::new(false, "RetentionFailed", error))?;
                tracing::info!(cluster = self.cluster.name_any(), snapshots = ?plan.delete, "delete backups");
            }
            Ok(plan.verdict)
        };
        let verdict = work.await.unwrap_or_else(|verdict| verdict);
        (status, verdict)
    }

    /// A repository that stays registered does no harm, and no snapshot goes with one.
    async fn forget_unused(&self) {
        let (Ok((api, state)), spec) = (&self.reached, &self.cluster.spec) else { return };
        let uses = [(Purpose::Backup, spec.backup.is_some()), (Purpose::Restore, spec.restore.is_some())];
        for (purpose, is_used) in uses {
            if !is_used && !spec.paused && state.catalog.defines(model::Section::Repository, purpose.repository()) {
                drop(Repository::forget(api, purpose).await);
            }
        }
    }
}

/// Replaces this controller's part of the status. Its first writing is the main controller's.
async fn report(
    client: &Client,
    cluster: &SearchCluster,
    backup: Option<BackupStatus>,
    verdicts: [(&str, Option<Verdict>); 2],
    now_ms: u64,
) -> Result<(), Error> {
    let Some(status) = &cluster.status else { return Ok(()) };
    let maker = Conditions::of(cluster, now_ms);
    let make =
        |(kind, verdict): (&str, Option<Verdict>)| verdict.map(|it| maker.make(kind, it.holds, it.reason, &it.message));
    let ours: Vec<_> = verdicts.into_iter().filter_map(make).collect();
    if status.backup == backup && status.conditions.iter().filter(|it| is_ours(it)).eq(&ours) {
        return Ok(());
    }
    let conditions: Vec<_> = status.conditions.iter().filter(|it| !is_ours(it)).chain(&ours).collect();
    patch_status(client, cluster, json!({"backup": backup, "conditions": conditions})).await.map(drop)
}
