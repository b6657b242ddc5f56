//! Scatters a search over the nodes that hold its shards, one message each, and gathers the page.
//!
//! When a node cannot serve a shard, in either phase, the search starts over without that copy. It fails when a shard
//! has no copy left: there are no partial results.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cluster::{Call, Cluster};
use futures::future::join_all;
use model::{ContextId, Failure, Kind, NodeId};
use search::{Cursor, Found, Hit, Partial, Window};
use serde::{Deserialize, Serialize};

use super::Searches;
use super::local::{Answer, Fetch, Find, Job};
use crate::Result;

/// Merging up to this many hits takes less time than handing the work to another thread.
const FEW_HITS: usize = 512;
/// How often a search that waits for a node asks whether that still answers heartbeats.
const SUSPICION_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Page {
    /// The JSON object of each hit, in order.
    pub(super) hits: Vec<Bytes>,
    /// The place of the last hit.
    pub(super) last: Option<Cursor>,
    pub(super) total: u64,
    pub(super) max_score: Option<f32>,
    pub(super) aggregations: Vec<Partial>,
}

impl Page {
    /// The page without its documents, and the hits to fetch them for. `found` covers every shard.
    pub(super) fn outline(found: Found, window: &Window) -> (Self, Vec<Hit>) {
        let Found { mut hits, total, max_score, aggregations, .. } = found;
        hits.drain(..hits.len().min(window.from as usize));
        let last = hits.last().map(|hit| hit.cursor.clone());
        (Self { hits: Vec::with_capacity(hits.len()), last, total, max_score, aggregations }, hits)
    }
}

/// The ranks of the shards that each node is to serve, ascending.
type Assignment = BTreeMap<NodeId, Vec<u32>>;

/// Why nodes did not serve shards, by rank.
#[derive(Default)]
struct Refusals(HashMap<u32, Vec<(NodeId, Failure)>>);

impl Refusals {
    /// Notes a failure that another copy may not have, and returns any other.
    fn note(&mut self, node: NodeId, ranks: &[u32], failure: Failure) -> Result<()> {
        if !matches!(failure.kind, Kind::Unavailable | Kind::ContextMissing) {
            return Err(failure);
        }
        ranks.iter().for_each(|&rank| self.0.entry(rank).or_default().push((node, failure.clone())));
        Ok(())
    }

    fn of(&self, rank: u32) -> &[(NodeId, Failure)] {
        self.0.get(&rank).map_or(&[], Vec::as_slice)
    }
}

impl Searches {
    /// The page that `window` cuts from the shards with these ranks.
    pub(super) async fn gather(&self, job: &Arc<Job>, ranks: Range<u32>, window: Window) -> Result<Page> {
        let page = self.try_copies(job, ranks, window);
        match job.plan.timeout {
            Some(limit) => tokio::time::timeout(limit, page).await.map_err(|_| search::Error::Timeout(limit))?,
            None => page.await,
        }
    }

    async fn try_copies(&self, job: &Arc<Job>, ranks: Range<u32>, window: Window) -> Result<Page> {
        let window = Arc::new(window);
        let mut refusals = Refusals::default();
        // Each attempt that fails rules out a copy, so this ends.
        loop {
            let assignment = self.assign(job, ranks.clone(), &refusals)?;
            if let Some(page) = self.attempt(job, &window, &assignment, &mut refusals).await? {
                return Ok(page);
            }
        }
    }

    fn assign(&self, job: &Job, ranks: Range<u32>, refusals: &Refusals) -> Result<Assignment> {
        let mut assignment = Assignment::new();
        for rank in ranks {
            let reader = self.reader(job, rank, refusals);
            let reader = reader.ok_or_else(|| self.out_of_copies(job, rank, refusals.of(rank)))?;
            assignment.entry(reader).or_default().push(rank);
        }
        Ok(assignment)
    }

    fn reader(&self, job: &Job, rank: u32, refusals: &Refusals) -> Option<NodeId> {
        let mut readers = self.cluster.readers(job.shards[rank as usize]).into_iter();
        readers.find(|reader| refusals.of(rank).iter().all(|(node, _)| node != reader))
    }

    /// Calls a node, and gives it up once it falls silent while others could serve its shards. Waiting until it is
    /// marked down would take longer, and for ever while the store is away.
    async fn ask<C: Call>(
        &self,
        job: &Job,
        node: NodeId,
        ranks: &[u32],
        refusals: &Refusals,
        call: C,
    ) -> Result<C::Reply> {
        let has_better =
            |&rank: &u32| self.reader(job, rank, refusals).is_some_and(|it| !self.cluster.is_suspected(it));
        let mut reply = std::pin::pin!(self.cluster.transport().call(node, call));
        loop {
            match tokio::time::timeout(SUSPICION_INTERVAL, &mut reply).await {
                Ok(reply) => return reply,
                Err(_) if self.cluster.is_suspected(node) && ranks.iter().all(has_better) => {
                    return Err(Kind::Unavailable.because(format_args!("node {node} has fallen silent")));
                }
                Err(_) => {}
            }
        }
    }

    fn out_of_copies(&self, job: &Job, rank: u32, refused: &[(NodeId, Failure)]) -> Failure {
        let shard = job.shards[rank as usize];
        let state = self.cluster.state();
        let Some(index) = state.index(shard.index) else {
            let kind = if job.context.is_some() { Kind::ContextMissing } else { Kind::IndexNotFound };
            return kind.because("an index was deleted while it was being searched");
        };
        let failures = || refused.iter().map(|(_, failure)| failure);
        failures().find(|failure| failure.kind == Kind::ContextMissing).cloned().unwrap_or_else(|| {
            let cause = failures().next_back().map_or("none is in sync on a node that is up", |last| &last.reason);
            Kind::Unavailable
                .because(format_args!("no copy of [{}][{}] can be searched: {cause}", index.name, shard.number))
        })
    }

    /// `None` if a node refused.
    async fn attempt(
        &self,
        job: &Arc<Job>,
        window: &Arc<Window>,
        assignment: &Assignment,
        refusals: &mut Refusals,
    ) -> Result<Option<Page>> {
        let mut holds = (assignment.len() > 1).then(|| Holds::new(&self.cluster, assignment));
        let hold = holds.as_ref().map(|holds| holds.id);
        let answers = assignment.iter().map(|(&node, ranks)| {
            let find = Find { job: job.clone(), window: window.clone(), ranks: ranks.clone(), hold };
            self.ask(job, node, ranks, refusals, find)
        });
        let mut parts = Vec::new();
        for (answer, (&node, ranks)) in join_all(answers).await.into_iter().zip(assignment) {
            match answer {
                Ok(Answer::Page(page)) => return Ok(Some(page)),
                Ok(Answer::Found(found)) => {
                    if let Some(holds) = holds.as_mut().filter(|_| found.hits.is_empty()) {
                        holds.ended(node);
                    }
                    parts.push(found);
                }
                Ok(Answer::Refused(refused)) => {
                    refused.into_iter().try_for_each(|(rank, failure)| refusals.note(node, &[rank], failure))?;
                }
                Err(failure) => refusals.note(node, ranks, failure)?,
            }
        }
        if parts.len() < assignment.len() {
            return Ok(None);
        }
        let (page, hits) = self.merge(job.clone(), window.clone(), parts).await?;
        match holds {
            Some(holds) => self.fill(job, page, hits, holds, assignment, refusals).await,
            None => Ok(Some(page)),
        }
    }

    async fn merge(&self, job: Arc<Job>, window: Arc<Window>, parts: Vec<Found>) -> Result<(Page, Vec<Hit>)> {
        let few = parts.iter().map(|part| part.hits.len()).sum::<usize>() <= FEW_HITS;
        let merge = move || {
            let found = parts.into_iter().fold(Found::default(), |a, b| job.plan.merge(a, b, &window));
            Ok(Page::outline(found, &window))
        };
        if few { merge() } else { self.pool.run(merge).await }
    }

    /// Fetches each hit from the node that found it. `None` if one refused.
    async fn fill(
        &self,
        job: &Job,
        mut page: Page,
        hits: Vec<Hit>,
        mut holds: Holds,
        assignment: &Assignment,
        refusals: &mut Refusals,
    ) -> Result<Option<Page>> {
        let finders: HashMap<_, _> =
            assignment.iter().flat_map(|(&node, ranks)| ranks.iter().map(move |&rank| (rank, node))).collect();
        page.hits.resize(hits.len(), Bytes::new());
        let mut shares = BTreeMap::<NodeId, (Vec<usize>, Vec<Hit>)>::new();
        for (slot, hit) in hits.into_iter().enumerate() {
            shares.entry(finders[&hit.cursor.address.shard()]).or_default().extend([(slot, hit)]);
        }
        let fetches = shares.iter_mut().map(|(&node, (_, hits))| {
            self.ask(job, node, &assignment[&node], refusals, Fetch { hold: holds.id, hits: mem::take(hits) })
        });
        let mut complete = true;
        for (documents, (node, (slots, _))) in join_all(fetches).await.into_iter().zip(shares) {
            holds.ended(node);
            match documents {
                Ok(documents) => {
                    slots.into_iter().zip(documents.iter()).for_each(|(slot, json)| page.hits[slot] = json)
                }
                Err(failure) => {
                    refusals.note(node, &assignment[&node], failure)?;
                    complete = false;
                }
            }
        }
        Ok(complete.then_some(page))
    }
}

/// The nodes that may be holding checkpoints for an attempt. However that ends, they are told to let go.
struct Holds {
    cluster: Arc<Cluster>,
    id: ContextId,
    nodes: Vec<NodeId>,
}

impl Holds {
    fn new(cluster: &Arc<Cluster>, assignment: &Assignment) -> Self {
        Self { cluster: cluster.clone(), id: ContextId::random(), nodes: assignment.keys().copied().collect() }
    }

    fn ended(&mut self, node: NodeId) {
        self.nodes.retain(|holder| *holder != node);
    }
}

impl Drop for Holds {
    fn drop(&mut self) {
        for &node in &self.nodes {
            super::tell(&self.cluster, node, Fetch { hold: self.id, hits: Vec::new() });
        }
    }
}
