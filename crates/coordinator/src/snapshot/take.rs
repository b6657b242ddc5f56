//! Takes a snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use backup::{Contents, Ledger, Repository, SavedIndex, SavedShard, ShardFailure, Snapshot, Stage};
use futures::future::join_all;
use model::{
    Catalog, Failure, IndexPrivilege, IndexRecord, Kind, MappingRecord, Record, Shard, ShardId, SnapshotId, State,
};
use serde_json::Value;

use super::plan::GLOBAL_STATE;
use super::progress::Job;
use super::repositories::unshared;
use super::upload::Upload;
use super::{Progress, Running, lanes};
use crate::{Coordinator, Expand, Result, Target, name, now_ms, resolve_name};

const MAX_METADATA_BYTES: usize = 1024;
/// How often a shard is tried. Each time follows its primary for half a minute.
const ATTEMPTS: usize = 3;

pub struct SnapshotRequest {
    pub target: Target,
    pub include_global_state: bool,
    /// Whether to begin although some shard has no primary.
    pub partial: bool,
    pub metadata: Option<Value>,
}

/// A snapshot that is in the ledger.
struct Taking {
    coordinator: Coordinator,
    repository: Repository,
    snapshot: Snapshot,
    /// When it began.
    state: State,
    indices: Vec<Arc<IndexRecord>>,
    /// Those of `indices`, with their aliases and data streams.
    names: Catalog,
    job: Arc<Job>,
}

/// The owner of each segment of the bases, by the name of the index, the number of the shard and its own name.
type Known = BTreeMap<(String, u32), BTreeMap<String, SnapshotId>>;
type Uploaded = BTreeMap<ShardId, Result<(SavedShard, Record)>>;

fn has_primary(state: &State, shard: &Shard) -> bool {
    shard.primary.is_some() && !shard.is_stranded(&state.cluster)
}

impl Coordinator {
    /// Returns once the snapshot is in the repository's ledger. It will hold every write that is acknowledged by now.
    pub async fn take_snapshot(
        &self,
        repository: &str,
        name: &str,
        request: SnapshotRequest,
    ) -> Result<Running<Snapshot>> {
        let (repository, name) = (self.repository(repository).await?, resolve_name(name)?);
        name::check_snapshot(&name)?;
        if request.metadata.as_ref().is_some_and(|metadata| metadata.to_string().len() > MAX_METADATA_BYTES) {
            return Err(Kind::Validation.because(format_args!("[metadata] must not pass {MAX_METADATA_BYTES} bytes")));
        }
        let state = State::clone(&*self.cluster.fresh_state().await?);
        let permit = self.permit.needing(&[IndexPrivilege::Read]);
        let indices = request.target.expanding(&[Expand::All]).select(&state, &permit)?;
        let lacking = indices.iter().filter(|index| !index.shards.iter().all(|shard| has_primary(&state, shard)));
        let lacking: Vec<_> = lacking.map(|index| index.name.as_str()).collect();
        if !lacking.is_empty() && !request.partial {
            let reason = format!("Indices don't have primary shards [{}]: set [partial] to go on", lacking.join(", "));
            return Err(Kind::Snapshot.because(reason));
        }

        let mut snapshot = Snapshot::new(&name, state.cluster.id, self.cluster.node(), now_ms());
        let ids: BTreeSet<_> = indices.iter().map(|index| index.id).collect();
        let names = state.catalog.excerpt(|id| ids.contains(&id));
        snapshot.indices = names.indices.keys().cloned().collect();
        snapshot.streams = names.streams.keys().cloned().collect();
        snapshot.shards = indices.iter().map(|index| index.shards.len() as u32).sum();
        (snapshot.has_global_state, snapshot.metadata) = (request.include_global_state, request.metadata);
        let job = self.snapshots.board.add_job(snapshot.id.0, indices.iter().map(Arc::as_ref));
        let ledger = repository.begin(&snapshot).await?;
        let snapshot = ledger.get(snapshot.id).expect("it has just begun").clone();
        let taking = Taking { coordinator: self.clone(), repository, snapshot, state, indices, names, job };
        Ok(Running(tokio::spawn(taking.run())))
    }
}

impl Taking {
    async fn run(self) -> Result<Snapshot> {
        let Self { repository, snapshot: Snapshot { id, name, bases, .. }, .. } = &self;
        let deleted = || Kind::Snapshot.because(format_args!("[{name}] was deleted while it was being taken"));
        let ledger = match self.job.cancel.run_until_cancelled(self.fill()).await.ok_or_else(deleted).flatten() {
            Ok(ledger) => ledger,
            Err(failure) => {
                tracing::warn!(snapshot = name, "cannot take it: {failure}");
                repository.fail(&[*id], &failure.reason, now_ms()).await?
            }
        };
        let ended = ledger.get(*id).cloned();
        let is_whole = ended.as_ref().is_some_and(|ended| ended.stage == Stage::Success);
        // The sweep of a base that was deleted meanwhile had to spare all of it.
        let has_lost_a_base = bases.iter().any(|&base| ledger.get(base).is_none());
        if (!is_whole || has_lost_a_base)
            && let Err(failure) = repository.sweep().await
        {
            tracing::warn!(snapshot = name, "cannot delete what it has left: {failure}");
        }
        let ended = ended.ok_or_else(deleted)?;
        tracing::info!(snapshot = name, state = %ended.stage, "a snapshot has ended");
        Ok(self.coordinator.as_seen(ended))
    }

    /// Writes all of it, and ends it in the ledger.
    async fn fill(&self) -> Result<Ledger> {
        let known = self.known().await;
        let shards = self.indices.iter().flat_map(|index| index.shards().map(move |(id, shard)| (index, id, shard)));
        let work = shards.map(|(index, id, shard)| (shard.primary_copy().map(|copy| copy.node), (&*index.name, id)));
        let lanes: Vec<_> = lanes(work).map(|lane| self.upload_all(lane, &known)).collect();
        let (contents, failures) = self.assemble(join_all(lanes).await.into_iter().flatten().collect())?;
        let id = self.snapshot.id;
        self.repository.put_contents(id, &contents).await?;
        self.repository.finish(id, &failures, now_ms()).await
    }

    /// A base that cannot be read only makes for more to upload.
    async fn known(&self) -> Known {
        let mut known = Known::new();
        for &base in &self.snapshot.bases {
            let contents = self.repository.contents(base).await;
            let contents = contents.inspect_err(|failure| tracing::warn!("cannot build on a snapshot: {failure}"));
            for index in contents.unwrap_or_default().indices {
                for (number, shard) in (0..).zip(index.shards) {
                    let owners = shard.segments.into_iter().map(|segment| (segment.name, segment.owner));
                    known.entry((index.record.name.clone(), number)).or_default().extend(owners);
                }
            }
        }
        known
    }

    async fn upload_all(&self, lane: Vec<(&str, ShardId)>, known: &Known) -> Uploaded {
        let (mut uploaded, mut has_waited) = (Uploaded::new(), false);
        for (index, shard) in lane {
            let known = known.get(&(index.to_owned(), shard.number)).cloned().unwrap_or_default();
            let call = Upload { settings: self.repository.settings.clone(), snapshot: self.snapshot.id, shard, known };
            let outcome = self.upload(call, &mut has_waited).await;
            let done = |(saved, _): &(SavedShard, Record)| Progress::of_saved(self.snapshot.id, saved);
            self.job.note(shard, outcome.as_ref().map_or(Progress::failed(), done));
            uploaded.insert(shard, outcome);
        }
        uploaded
    }

    /// Of the shards that have lost their primaries along with one node, only the first is waited for.
    async fn upload(&self, call: Upload, has_waited: &mut bool) -> Result<(SavedShard, Record)> {
        let cluster = &self.coordinator.cluster;
        let is_led = |state: &State| state.shard(call.shard).is_none_or(|shard| has_primary(state, shard));
        let mut failure = Kind::Unavailable.because("primary shard is not active");
        for _ in 0..ATTEMPTS {
            if !is_led(&cluster.state()) && (!is_led(&self.state) || std::mem::replace(has_waited, true)) {
                break;
            }
            match cluster.call_primary(call.shard, call.clone()).await {
                Ok(uploaded) => {
                    let is_seen = self.repository.checkpoint(call.snapshot, &uploaded.0.checkpoint).await;
                    let elsewhere =
                        |why| Kind::Repository.because(format_args!("{why}, or {}", unshared(&call.settings.name)));
                    return is_seen.map(|_| uploaded).map_err(elsewhere);
                }
                Err(passing) if passing.kind == Kind::Unavailable => failure = passing,
                Err(gone) if gone.kind == Kind::IndexNotFound => {
                    return Err(gone.kind.because("the index was deleted while the snapshot was being taken"));
                }
                lasting => return lasting,
            }
        }
        Err(failure)
    }

    fn assemble(&self, mut uploaded: Uploaded) -> Result<(Contents, Vec<ShardFailure>)> {
        let mut contents = Contents { catalog: self.names.clone(), ..Contents::default() };
        let mut failures = Vec::new();
        for index in &self.indices {
            let (mut shards, mut mappings) = (Vec::new(), Vec::new());
            for (id, _) in index.shards() {
                match uploaded.remove(&id).expect("every shard was tried") {
                    Ok((shard, mapping)) => {
                        shards.push(shard);
                        mappings.push(mapping);
                    }
                    Err(Failure { reason, .. }) => {
                        failures.push(ShardFailure {
                            index: index.name.clone(),
                            index_id: index.id,
                            shard: id.number,
                            reason,
                        });
                    }
                }
            }
            // A mapping only grows, so the newest fits every shard.
            let newest = mappings.iter().chain(self.state.mapping(index.id)).max_by_key(|mapping| mapping.counter);
            if let Some(mapping) = newest.filter(|_| shards.len() == index.shards.len()) {
                let mut record = IndexRecord::clone(index);
                record.shards.fill(Shard::default());
                let mapping = mapping.decode::<MappingRecord>()?.definition.to_string();
                contents.indices.push(SavedIndex { record, mapping, shards });
            }
        }
        for section in GLOBAL_STATE.into_iter().filter(|_| self.snapshot.has_global_state) {
            let definitions = self.state.definitions(section);
            contents.definitions.extend(definitions.map(|it| (section, it.name.to_owned(), it.json.to_owned())));
        }
        Ok((contents, failures))
    }
}
