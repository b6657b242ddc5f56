//! Requests through one node, each checked against the [`History`].

use std::sync::Arc;
use std::time::Duration;

use model::{Failure, IndexRecord, Kind};
use ostraca_cluster::{Cluster, Condition, Maintenance, Refresh, Write};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::executor::{chance, sleep_ms};
use super::history::{Fact, History, facts_in, value_of};
use super::store::Contents;

#[derive(Clone)]
pub(super) struct Client {
    pub(super) node: Arc<Cluster>,
    pub(super) index: Arc<IndexRecord>,
    pub(super) history: Arc<Mutex<History>>,
    pub(super) store: Arc<Mutex<Contents>>,
}

/// Any other failure is a fault.
pub(super) fn may_pass(failure: &Failure) -> bool {
    matches!(failure.kind, Kind::Unavailable | Kind::Rejected | Kind::StoreUnavailable)
}

impl Client {
    /// Sends random requests until the process ends.
    pub(super) async fn run(self) {
        loop {
            sleep_ms(0..1000).await;
            let shared = format!("{}-{}", if chance(0.3) { "deletable" } else { "shared" }, fastrand::u8(..2));
            let outcome = match fastrand::u8(..100) {
                0..30 => self.create().await,
                30..60 => self.write(&shared, Condition::None, shared.starts_with("deletable") && chance(0.5)).await,
                60..70 => self.compare_and_set(&shared).await,
                70..85 => self.get(&shared).await,
                85..90 => self.search(true).await,
                90..96 => self.search(false).await,
                96..99 => self.maintain(Maintenance::Flush).await,
                99.. => {
                    self.maintain(Maintenance::ForceMerge { max_segments: Some(1), only_expunge_deletes: false }).await
                }
            };
            // A node whose disk has failed under a request may say so in any way.
            if let Err(failure) = outcome {
                assert!(may_pass(&failure) || failure.reason.contains("input/output error"), "{failure:?}");
            }
        }
    }

    /// Creates a document with an id of its own, which therefore can never conflict.
    pub(super) async fn create(&self) -> Result<(), Failure> {
        let condition = if chance(0.5) { Condition::Absent } else { Condition::GeneratedId };
        self.write(&format!("own-{:x}", fastrand::u64(..)), condition, false).await
    }

    async fn compare_and_set(&self, id: &str) -> Result<(), Failure> {
        let Some(Fact { stamp, .. }) = self.history.lock().newest(self.index.route(id), id) else { return Ok(()) };
        match self.write(id, Condition::SeqNo { seq_no: stamp.seq_no, term: stamp.term }, false).await {
            Err(failure) if failure.kind == Kind::VersionConflict => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) async fn write(&self, id: &str, condition: Condition, deletes: bool) -> Result<(), Failure> {
        let shard = self.index.route(id);
        let before = self.history.lock().newest(shard, id);
        let value = Some(self.history.lock().send(id)).filter(|_| !deletes);
        let new_field = if chance(0.02) { format!(r#","field{}":1"#, fastrand::u8(..3)) } else { String::new() };
        let source = value.map(|value| format!(r#"{{"value":{value}{new_field}}}"#).into());
        let write = Write { id: id.to_owned(), routing: None, source, condition };
        let deadline = Instant::now() + Duration::from_secs(30);
        let stamp = self.node.write(shard, vec![write], Refresh::No, deadline).await?.results.remove(0)?.stamp;

        let fact = Fact { id: id.to_owned(), stamp, value };
        assert!(
            before.as_ref().is_none_or(|it| it.stamp.version < stamp.version),
            "a write was lost: {before:?}, {fact:?}"
        );
        let mut history = self.history.lock();
        history.learn(shard, fact);
        history.acknowledged += 1;
        Ok(())
    }

    pub(super) async fn get(&self, id: &str) -> Result<(), Failure> {
        let shard = self.index.route(id);
        let before = self.history.lock().newest(shard, id);
        let found = self.node.get(shard, id, true).await?;
        let found = found.map(|it| Fact { id: id.to_owned(), stamp: it.stamp, value: Some(value_of(&it.source)) });
        let mut history = self.history.lock();
        before.inspect(|before| history.check_reading(before, found.as_ref()));
        found.into_iter().for_each(|fact| history.learn(shard, fact));
        Ok(())
    }

    /// Searches this node's copies. After a refresh, each that has stayed in sync must show all that was known before.
    pub(super) async fn search(&self, refreshes: bool) -> Result<(), Failure> {
        for (shard, _) in self.index.shards().filter(|&(shard, _)| self.node.readers(shard).contains(&self.node.node()))
        {
            let (mut before, placed) = (self.history.lock().all_newest(shard), self.store.lock().state());
            if refreshes {
                self.node.maintain(shard, Maintenance::Refresh).await?;
            }
            let found = facts_in(&*self.node.checkpoint(shard).await?);
            let in_sync_as_of = |state: Option<model::State>| {
                let state = state?;
                state.shard(shard)?.copy_on(self.node.node()).filter(|copy| copy.in_sync)?;
                Some(state.counter(model::Key::Index(shard.index)))
            };
            let (then, now) = (in_sync_as_of(placed), in_sync_as_of(self.store.lock().state()));
            before.retain(|_| refreshes && then.is_some() && then == now);
            self.history.lock().check_search(shard, &before, found);
        }
        Ok(())
    }

    pub(super) async fn maintain(&self, task: Maintenance) -> Result<(), Failure> {
        for (shard, _) in self.index.shards() {
            self.node.maintain(shard, task).await?;
        }
        Ok(())
    }
}
