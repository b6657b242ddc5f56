//! Requests through one node, each checked against the [`History`].

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use model::{CopyId, Failure, IndexRecord, Key, Kind, ShardId};
use ostraca_cluster::{Cluster, Condition, Maintenance, Refresh, Update, Write, Written};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::audit::Auditor;
use super::executor::{Process, chance, sleep_ms};
use super::history::{Fact, History, facts_in, marker, value_of};

/// A request that hangs must not keep the next ones from finding out what its node would answer.
const CONCURRENT_REQUESTS: usize = 6;

pub(super) const MERGE: Maintenance = Maintenance::ForceMerge { max_segments: Some(1), only_expunge_deletes: false };

/// A write, but for its value.
#[derive(Clone)]
pub(super) struct Op {
    id: String,
    condition: Condition,
    /// The document's other fields, each after a comma. `None` deletes.
    fields: Option<String>,
    update: Option<Box<Update>>,
}

impl Op {
    pub(super) fn put(id: impl ToString) -> Self {
        Self { id: id.to_string(), condition: Condition::None, fields: Some(String::new()), update: None }
    }

    /// Changes the value of a document, or creates it.
    pub(super) fn upsert(id: impl ToString) -> Self {
        Self { update: Some(Box::default()), ..Self::put(id) }
    }

    pub(super) fn delete(id: &str) -> Self {
        Self { fields: None, ..Self::put(id) }
    }

    /// Creates a document with an id of its own, which therefore can never conflict.
    pub(super) fn unique() -> Self {
        let condition = if chance(0.5) { Condition::Absent } else { Condition::GeneratedId };
        Self::put(format_args!("own-{:x}", fastrand::u64(..))).provided(condition)
    }

    pub(super) fn provided(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub(super) fn with_text(self, field: &str, text: &str) -> Self {
        Self { fields: self.fields.map(|fields| format!(r#"{fields},"{field}":"{text}""#)), ..self }
    }
}

#[derive(Clone)]
pub(super) struct Client {
    node: Arc<Cluster>,
    index: Arc<IndexRecord>,
    auditor: Arc<Auditor>,
    /// The operations that each of the node's copies has shown to this client.
    shown: Arc<Mutex<BTreeMap<CopyId, u64>>>,
}

impl Client {
    pub(super) fn new(node: Arc<Cluster>, index: Arc<IndexRecord>, auditor: Arc<Auditor>) -> Self {
        Self { node, index, auditor, shown: Arc::default() }
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.auditor.history.lock()
    }

    /// Sends random requests until the process ends.
    pub(super) async fn run(self, process: Arc<Process>) {
        // Each request is a task, since combinators poll in the order of tokio's wake-ups, which no seed decides.
        let turns = Arc::new(Semaphore::new(CONCURRENT_REQUESTS));
        loop {
            sleep_ms(0..if chance(0.2) { 10 } else { 2000 }).await;
            let (client, turn) = (self.clone(), Arc::clone(&turns).acquire_owned().await);
            process.spawn(async move {
                client.random_request().await;
                drop(turn);
            });
        }
    }

    pub(super) async fn random_request(&self) {
        let is_deletable = chance(0.3);
        let shared = format!("{}-{}", if is_deletable { "deletable" } else { "shared" }, u8::from(chance(0.2)));
        let outcome = match fastrand::u8(..100) {
            0..20 => self.apply(Op::unique()).await.map(drop),
            20 => self.apply(Op::unique().with_text(&format!("field{}", fastrand::u8(..3)), "x")).await.map(drop),
            21..50 if is_deletable && chance(0.5) => self.apply(Op::delete(&shared)).await.map(drop),
            21..33 => self.apply(Op::upsert(shared)).await.map(drop),
            33..45 => self.apply(Op::put(shared)).await.map(drop),
            45..50 => self
                .bulk(vec![
                    Op::put(&shared),
                    if chance(0.5) { Op::upsert(&shared) } else { Op::put(&shared) },
                    Op::put(&shared),
                ])
                .await
                .and_then(|all| all.into_iter().try_for_each(|it| it.map(drop))),
            50..62 => self.compare_and_set(&shared).await,
            62..82 => self.get(&shared).await.map(drop),
            82..88 => self.search(true).await,
            88..95 => self.search(false).await,
            95..99 => self.maintain(Maintenance::Flush).await,
            99.. => self.maintain(MERGE).await,
        };
        if let Err(failure) = outcome {
            let may_pass = matches!(failure.kind, Kind::Unavailable | Kind::Rejected | Kind::StoreUnavailable);
            // A node whose disk has failed under a request may say so in any way.
            assert!(may_pass || failure.reason.contains("input/output error"), "{failure:?}");
        }
    }

    async fn compare_and_set(&self, id: &str) -> Result<(), Failure> {
        let Some(known) = self.history().newest(self.index.route(id), id) else { return Ok(()) };
        let condition = Condition::SeqNo { seq_no: known.stamp.seq_no, term: known.stamp.term };
        match self.apply(Op::put(id).provided(condition)).await {
            Err(failure) if failure.kind == Kind::VersionConflict => {
                self.history().check_conflict(&known, &failure.reason);
                Ok(())
            }
            outcome => outcome.map(drop),
        }
    }

    pub(super) async fn apply(&self, op: Op) -> Result<Written, Failure> {
        self.bulk(vec![op]).await?.remove(0)
    }

    /// Sends writes that all belong to one shard.
    pub(super) async fn bulk(&self, ops: Vec<Op>) -> Result<Vec<Result<Written, Failure>>, Failure> {
        let shard = self.index.route(&ops[0].id);
        let (mut writes, mut sent) = (Vec::new(), Vec::new());
        for Op { id, condition, fields, mut update } in ops {
            let before = self.history().newest(shard, &id);
            let value = self.history().send(&id, condition);
            let source = fields.map(|fields| format!("{}{fields}}}", marker(value)).into());
            sent.push((id.clone(), source.is_some().then_some(value), before));
            update.iter_mut().for_each(|update| update.upsert.clone_from(&source));
            writes.push(Write { id, routing: None, source, condition, update });
        }
        let deadline = Instant::now() + Duration::from_secs(30);
        let results = self.node.write(shard, writes, Refresh::No, deadline).await?.results;
        assert_eq!(results.len(), sent.len());
        for (result, (id, value, before)) in results.iter().zip(sent) {
            let Ok(Written { stamp, .. }) = *result else { continue };
            let fact = Fact { id, stamp, value };
            let is_newer = before.as_ref().is_none_or(|before| before.stamp.version < stamp.version);
            assert!(is_newer, "a write was lost: {before:?} was known, and then {fact:?} was written");
            let mut history = self.history();
            history.learn(shard, fact);
            history.acknowledged += 1;
        }
        self.auditor.check();
        Ok(results)
    }

    pub(super) async fn get(&self, id: &str) -> Result<Option<Fact>, Failure> {
        let shard = self.index.route(id);
        let before = self.history().newest(shard, id);
        let found = self.node.get(shard, id, true).await?;
        let found = found.map(|it| Fact { id: id.to_owned(), stamp: it.stamp, value: Some(value_of(&it.source)) });
        before.inspect(|before| self.history().check_reading(before, found.as_ref()));
        found.iter().for_each(|fact| self.history().learn(shard, fact.clone()));
        self.auditor.check();
        Ok(found)
    }

    /// Searches this node's copies. After a refresh, each that has stayed in sync must show all that was known before.
    async fn search(&self, refreshes: bool) -> Result<(), Failure> {
        for (shard, _) in self.index.shards().filter(|&(shard, _)| self.node.readers(shard).contains(&self.node.node()))
        {
            let (mut before, then) = (self.history().all_newest(shard), self.in_sync_as_of(shard));
            if refreshes {
                self.node.maintain(shard, Maintenance::Refresh).await?;
            }
            let own = || Some(self.node.state().shard(shard)?.copy_on(self.node.node())?.id);
            let (copy, checkpoint) = (own(), self.node.checkpoint(shard).await?);
            if let Some(copy) = copy.filter(|_| copy == own()) {
                assert!(self.shown.lock().insert(copy, checkpoint.ops()) <= Some(checkpoint.ops()), "a copy went back");
            }
            let must_be_current = refreshes && then.is_some() && then == self.in_sync_as_of(shard);
            before.retain(|_| must_be_current);
            self.history().check_search(shard, &before, facts_in(&checkpoint));
            self.auditor.check();
        }
        Ok(())
    }

    /// The counter of the index's record in the store, if that has this node's copy in sync.
    fn in_sync_as_of(&self, shard: ShardId) -> Option<u64> {
        let state = self.auditor.store.lock().current_state()?;
        state.shard(shard)?.copy_on(self.node.node()).filter(|copy| copy.in_sync)?;
        Some(state.counter(Key::Index(shard.index)))
    }

    pub(super) async fn maintain(&self, task: Maintenance) -> Result<(), Failure> {
        for (shard, _) in self.index.shards() {
            self.node.maintain(shard, task).await?;
        }
        Ok(())
    }
}
