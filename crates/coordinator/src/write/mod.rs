//! Sends operations to the primaries of their shards. A single write is a bulk of one.
//!
//! Log shippers retry a request that fails, but many drop an item that fails. So whatever may pass (a shard without
//! a primary, a store that is away) fails the whole request, before any of it is written, and an item fails only
//! for a fault of its own.

mod destination;
mod named_templates;
mod set_aside;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use cluster::{Committed, Refresh, Write, Written};
use futures::future::join_all;
use model::{Failure, Kind, ShardId};
use search::SourceFilter;
use tokio::time::Instant;

use self::destination::Destinations;
pub(crate) use self::set_aside::SetAside;
use crate::{Action, ActiveShards, Coordinator, Ingested, Operation, Result, ShardSummary, now_ms};

#[derive(Clone, Copy)]
pub struct WriteOptions {
    pub refresh: Refresh,
    /// How long to wait for shards that cannot take writes yet.
    pub timeout: Duration,
    /// How many copies each shard must have in sync before anything is written.
    pub active_shards: ActiveShards,
    /// Whether items list the pipelines that they have passed.
    pub lists_pipelines: bool,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            refresh: Refresh::No,
            timeout: Duration::from_secs(60),
            active_shards: ActiveShards::Count(1),
            lists_pipelines: false,
        }
    }
}

/// What became of one operation.
pub struct Item {
    pub action: Action,
    pub index: Arc<str>,
    pub id: String,
    pub result: Result<Applied>,
    pub pipelines: Vec<Arc<str>>,
}

pub struct Applied {
    pub written: Written,
    /// The copies of the shard that should hold the write, and those that do.
    pub shards: ShardSummary,
    /// What an update asked to see of its document.
    pub source: Option<Box<[u8]>>,
}

/// The operations for one shard, in the order of the request.
#[derive(Default)]
struct Batch {
    writes: Vec<Write>,
    /// Where in the request each one stands.
    positions: Vec<usize>,
    /// What to show of the documents that updates return, by their place in the batch.
    shown: HashMap<u32, SourceFilter>,
    wanted_copies: u32,
}

impl Coordinator {
    /// Carries out operations, creating indices as needed, and returns an item for each, in order.
    ///
    /// Dropping the future may leave some shards written and others not.
    pub async fn write(self: &Arc<Self>, operations: Vec<Operation>, options: &WriteOptions) -> Result<Vec<Item>> {
        self.write_ingested(self.ingest(operations, options).await?, options).await
    }

    /// The second half of [`write`](Self::write).
    pub async fn write_ingested(&self, ingested: Ingested, options: &WriteOptions) -> Result<Vec<Item>> {
        let mut items = ingested.ended.merge(self.send(ingested.operations, options).await?);
        items.iter_mut().zip(ingested.executed).for_each(|(item, executed)| item.pipelines = executed);
        Ok(items)
    }

    async fn send(&self, mut operations: Vec<Operation>, options: &WriteOptions) -> Result<Vec<Item>> {
        let deadline = Instant::now() + options.timeout;
        let strays = self.refuse_strays(&mut operations).await?;
        let destinations = self.destinations(&operations).await?;
        let refused = self.map_named_fields(&mut operations, &destinations).await?;
        let unnamed = operations.iter().filter(|operation| operation.id.is_none()).count();
        let new_ids = self.ids.take(unnamed, now_ms());
        let (mut items, mut batches) = group(operations, &destinations, new_ids);

        let shards: Vec<_> = batches.keys().copied().collect();
        self.cluster.await_primaries(&shards, deadline).await?;
        self.await_copies(&shards, options.active_shards, deadline).await?;

        let sending = batches.iter_mut().map(|(&shard, batch)| {
            self.cluster.write(shard, std::mem::take(&mut batch.writes), options.refresh, deadline)
        });
        let outcomes = join_all(sending).await;
        if let Some(Err(failure)) = outcomes.first()
            && outcomes.iter().all(|outcome| outcome.as_ref().is_err_and(may_pass))
        {
            return Err(failure.clone());
        }
        batches.into_values().zip(outcomes).for_each(|(batch, outcome)| batch.settle(outcome, &mut items));
        Ok(strays.merge(refused.merge(items)))
    }

    /// Takes out the operations that require a data stream, and would not reach one.
    async fn refuse_strays(&self, operations: &mut Vec<Operation>) -> Result<SetAside> {
        let requiring = operations.iter().filter(|operation| operation.require_data_stream);
        let names = Vec::from_iter(requiring.map(|operation| &*operation.index).collect::<BTreeSet<_>>());
        if names.is_empty() {
            return Ok(SetAside::default());
        }
        let state = self.state_knowing(&names).await?;
        // A name that cannot be written to at all is left for its write to explain.
        let strays = names.into_iter().filter(|name| self.is_stream(&state, name) == Ok(false));
        let strays: BTreeSet<_> = strays.map(str::to_owned).collect();
        Ok(SetAside::refused(operations, |_, Operation { index, require_data_stream, .. }| {
            let reason =
                || format!("no such index [{index}]: [require_data_stream] is true, and it is not a data stream");
            (*require_data_stream && strays.contains(&**index)).then(|| Kind::IndexNotFound.because(reason()))
        }))
    }
}

/// Whether the same request may succeed later.
fn may_pass(failure: &Failure) -> bool {
    matches!(failure.kind, Kind::Rejected | Kind::Unavailable | Kind::StoreUnavailable)
}

/// Sorts operations into batches. Their items hold a failure until their batch is settled.
fn group(
    operations: Vec<Operation>,
    destinations: &Destinations,
    mut new_ids: impl Iterator<Item = String>,
) -> (Vec<Item>, BTreeMap<ShardId, Batch>) {
    let mut items = Vec::with_capacity(operations.len());
    let mut batches = BTreeMap::<_, Batch>::new();
    let mut latest: Option<(&Arc<str>, _)> = None;
    for operation in operations {
        let index = &operation.index;
        latest = latest.filter(|(name, _)| *name == index).or_else(|| destinations.get_key_value(index));
        let (_, destination) = latest.expect("every index has an entry");
        let admitted = destination.as_ref().map_err(Failure::clone).and_then(|it| it.admit(&operation).map(|()| it));

        let Operation { action, index, id, routing, source, condition, update, .. } = operation;
        let id = id.or_else(|| new_ids.next()).expect("an id was reserved for each operation without one");
        let (update, shown) = update.map(|update| (Box::new(update.change), update.shown)).unzip();
        let queued = admitted.and_then(|destination| {
            let batch = batches.entry(destination.route(&id, routing.as_deref())?).or_insert_with(|| Batch {
                wanted_copies: 1 + destination.named.index.settings.number_of_replicas(),
                ..Batch::default()
            });
            let routing = routing.or_else(|| Some(destination.named.routing(None).ok()??.to_owned()));
            batch.positions.push(items.len());
            let shown = shown.flatten().map(|shown| shown.within(&destination.mapping).into_owned());
            batch.shown.extend(shown.map(|shown| (batch.writes.len() as u32, shown)));
            batch.writes.push(Write { id: id.clone(), routing, source, condition, update });
            Ok(())
        });
        let unsettled = Failure { kind: Kind::Internal, reason: String::new() };
        let index = destination.as_ref().map_or(index, |destination| destination.name.clone());
        items.push(Item { action, index, id, result: queued.and(Err(unsettled)), pipelines: Vec::new() });
    }
    (items, batches)
}

impl Batch {
    fn settle(self, outcome: Result<Committed>, items: &mut [Item]) {
        match outcome {
            Ok(Committed { results, sources, copies }) => {
                let shards = ShardSummary { total: self.wanted_copies.max(copies), successful: copies, failed: 0 };
                for (position, result) in self.positions.iter().zip(results) {
                    items[*position].result = result.map(|written| Applied { written, shards, source: None });
                }
                for (place, source) in sources {
                    let mut shown = Vec::new();
                    if let Ok(applied) = &mut items[self.positions[place as usize]].result
                        && self.shown[&place].is_enabled()
                        && self.shown[&place].write(&source, &mut shown).is_ok()
                    {
                        applied.source = Some(shown.into());
                    }
                }
            }
            Err(failure) => self.positions.into_iter().for_each(|at| items[at].result = Err(failure.clone())),
        }
    }
}
