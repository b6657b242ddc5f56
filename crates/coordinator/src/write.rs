//! Sends operations to the primaries of their shards. A single write is a bulk of one.
//!
//! Log shippers retry a request that fails, but many drop an item that fails. So whatever may pass (a shard without
//! a primary, a store that is away) fails the whole request, before any of it is written, and an item fails only
//! for a fault of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cluster::{Committed, Outcome, Refresh, Write, Written};
use futures::future::join_all;
use model::{Failure, IndexPrivilege, Kind, Named, ShardId, State, units};
use search::SourceFilter;
use tokio::time::Instant;

use crate::stream::Gate;
use crate::{Action, ActiveShards, Coordinator, Operation, Result, ShardSummary};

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

/// The items of operations that were never sent, with their places in the request.
#[derive(Default)]
pub(crate) struct SetAside(Vec<(usize, Item)>);

impl SetAside {
    /// Without a failure, a pipeline has dropped the document. Places must rise.
    pub(crate) fn push(&mut self, position: usize, operation: Operation, failure: Option<Failure>) {
        let written = Written { outcome: Outcome::Noop, stamp: Default::default() };
        let result = failure.map_or(Ok(Applied { written, shards: ShardSummary::default(), source: None }), Err);
        let Operation { action, index, id, .. } = operation;
        let id = id.unwrap_or_else(|| "auto-generated".to_owned());
        self.0.push((position, Item { action, index, id, result, pipelines: Vec::new() }));
    }

    /// Takes out the operations that `refusal` has a failure for.
    pub(crate) fn refused(
        operations: &mut Vec<Operation>,
        mut refusal: impl FnMut(usize, &Operation) -> Option<Failure>,
    ) -> Self {
        let mut refused = Self::default();
        for (position, operation) in std::mem::take(operations).into_iter().enumerate() {
            match refusal(position, &operation) {
                None => operations.push(operation),
                failure => refused.push(position, operation, failure),
            }
        }
        refused
    }

    /// Puts them among the items of the other operations.
    pub(crate) fn merge(self, sent: Vec<Item>) -> Vec<Item> {
        if self.0.is_empty() {
            return sent;
        }
        let (mut items, mut sent) = (Vec::with_capacity(self.0.len() + sent.len()), sent.into_iter());
        for (position, item) in self.0 {
            items.extend(sent.by_ref().take(position - items.len()));
            items.push(item);
        }
        items.extend(sent);
        items
    }
}

/// An index that documents are routed into.
pub(crate) struct Destination {
    pub(crate) named: Named,
    /// That of the index, which items show even if they came through an alias.
    name: Arc<str>,
    mapping: Arc<mapping::Mapping>,
    gate: Gate,
    refusals: Refusals,
}

/// Why the caller may not do each of these in an index, if they may not.
#[derive(Default)]
struct Refusals {
    add: Option<Failure>,
    change: Option<Failure>,
    read: Option<Failure>,
}

impl Refusals {
    /// An update that shows its document reads it. So does one with a script, whose errors can quote any value.
    fn admit(&self, only_adds: bool, update: Option<&cluster::Update>) -> Result<()> {
        let reads = update.is_some_and(|update| update.returns_source || update.script.is_some());
        let refusal = if only_adds { &self.add } else { &self.change };
        refusal.as_ref().or(self.read.as_ref().filter(|_| reads)).map_or(Ok(()), |refusal| Err(refusal.clone()))
    }
}

impl Destination {
    pub(crate) fn route(&self, id: &str, routing: Option<&str>) -> Result<ShardId> {
        if id.is_empty() {
            return Err(Kind::IllegalArgument.because("if _id is specified it must not be empty"));
        }
        let routing = self.named.routing(routing)?;
        if self.mapping.routing_required() && routing.is_none() {
            let reason = format!("routing is required for [{}]/[{id}]", self.name);
            return Err(Kind::RoutingMissing.because(reason));
        }
        Ok(self.named.index.route(routing.unwrap_or(id)))
    }
}

pub(crate) type Destinations = HashMap<Arc<str>, Result<Destination>>;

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
    /// Carries out operations that have passed their pipelines.
    pub(crate) async fn send(&self, mut operations: Vec<Operation>, options: &WriteOptions) -> Result<Vec<Item>> {
        let deadline = Instant::now() + options.timeout;
        let strays = self.refuse_strays(&mut operations).await?;
        let destinations = self.destinations(&operations).await?;
        let refused = self.map_named_fields(&mut operations, &destinations).await?;
        let unnamed = operations.iter().filter(|operation| operation.id.is_none()).count();
        let new_ids = self.ids.take(unnamed, units::epoch_ms(SystemTime::now()));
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

    pub(crate) fn destination(&self, named: Named) -> Result<Destination> {
        let mapping = self.cluster.mapping(named.index.id)?;
        let name = named.index.name.as_str().into();
        Ok(Destination { name, mapping, named, gate: Gate::Open, refusals: Refusals::default() })
    }

    /// The caller's privileges count on the index that was found, since its name may have changed hands after `state`.
    fn guarded_destination(&self, state: &State, named: Named) -> Result<Destination> {
        let member = named.stream.as_ref().unwrap_or(&named.index.name);
        let refusal = |needs| self.permit.needing(needs).check(&state.catalog, member).err();
        let refusals = Refusals {
            add: refusal(&[IndexPrivilege::CreateDoc]),
            change: refusal(&[IndexPrivilege::Write]),
            read: refusal(&[IndexPrivilege::Read]),
        };
        Ok(Destination { gate: Gate::of(state, &named), refusals, ..self.destination(named)? })
    }

    /// Finds or creates each index that the operations name. Only a document for it creates one.
    async fn destinations(&self, operations: &[Operation]) -> Result<Destinations> {
        let mut creates = BTreeMap::<_, bool>::new();
        for run in operations.chunk_by(|a, b| a.index == b.index) {
            *creates.entry(&run[0].index).or_default() |=
                run.iter().any(|it| it.action != Action::Delete && !it.require_alias);
        }
        let names: Vec<&str> = creates.keys().map(|name| &***name).collect();
        let state = self.state_knowing(&names).await?;
        let mut destinations = Destinations::with_capacity(creates.len());
        for (name, create) in creates {
            let index = self.write_index(&state, name, create).await;
            match index.and_then(|index| self.guarded_destination(&state, index)) {
                Err(failure) if may_pass(&failure) => return Err(failure),
                destination => destinations.insert(name.clone(), destination),
            };
        }
        Ok(destinations)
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
    for Operation { action, index, id, routing, source, condition, update, require_alias, .. } in operations {
        let only_adds = action == Action::Create || (action == Action::Index && id.is_none());
        let id = id.or_else(|| new_ids.next()).expect("an id was reserved for each operation without one");
        latest = latest.filter(|(name, _)| **name == index).or_else(|| destinations.get_key_value(&index));
        let (_, destination) = latest.expect("every index has an entry");
        let (update, shown) = update.map(|update| (Box::new(update.change), update.shown)).unzip();
        let queued = destination.as_ref().map_err(Failure::clone).and_then(|destination| {
            destination.refusals.admit(only_adds, update.as_deref())?;
            if require_alias && !destination.named.is_alias {
                let reason = format!("no such index [{index}]: [require_alias] is true, and it is not an alias");
                return Err(Kind::IndexNotFound.because(reason));
            }
            destination.gate.admit(action, condition, routing.as_deref())?;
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
