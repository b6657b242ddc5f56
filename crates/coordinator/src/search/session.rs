//! The nodes that serve one page: one copy of each shard, and one message to each node for each step.
//!
//! A node that cannot serve a shard is ruled out for it, and the caller seats the shards anew. That fails when a shard
//! has no copy left, unless the search has asked for partial results.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use model::{ContextId, Failure, Kind, NodeId};

use super::local::{Answer, Job, Release, Task, Visit};
use super::{Searches, ShardFailure};
use crate::Result;

/// How often a search that waits for a node asks whether that still answers heartbeats.
const SUSPICION_INTERVAL: Duration = Duration::from_millis(100);

/// However it ends, the nodes that hold checkpoints for it are told to let go.
pub(super) struct Session {
    pub(super) searches: Arc<Searches>,
    pub(super) job: Arc<Job>,
    seats: BTreeMap<NodeId, Seat>,
    hold: ContextId,
    /// Why nodes did not serve shards, by rank.
    refusals: HashMap<u32, Vec<(NodeId, Failure)>>,
    /// The shards that a partial search does without.
    pub(super) lost: Vec<ShardFailure>,
}

#[derive(Default)]
struct Seat {
    /// Ascending.
    ranks: Vec<u32>,
    copies: Copies,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Copies {
    /// As those of a context always are.
    #[default]
    Unopened,
    Held,
    /// The node has nothing more to add.
    Released,
}

impl Session {
    pub(super) fn new(searches: Arc<Searches>, job: Arc<Job>) -> Self {
        Self { searches, job, seats: BTreeMap::new(), hold: ContextId(0), refusals: HashMap::new(), lost: Vec::new() }
    }

    /// Chooses a node for each of the shards with these ranks, and ends the holds of the last choice.
    pub(super) fn seat(&mut self, ranks: Range<u32>) -> Result<()> {
        self.release();
        self.hold = ContextId::random();
        self.lost.clear();
        for rank in ranks.filter(|&rank| self.job.fits(rank)) {
            match self.reader(rank) {
                Some(node) => self.seats.entry(node).or_default().ranks.push(rank),
                None => self.lost.push(self.do_without(rank)?),
            }
        }
        self.lost.first().filter(|_| self.seats.is_empty()).map_or(Ok(()), |lost| Err(lost.failure.clone()))
    }

    /// Whether one node serves all the shards.
    pub(super) fn is_on_one_node(&self) -> bool {
        self.seats.len() == 1
    }

    /// Has each node run the task that `task` makes for its ranks, if it makes one, and returns the outputs with their
    /// labels. `None` if a node refused: each refusal rules out a copy, so trying again comes to an end.
    pub(super) async fn visit<L, T: Task>(
        &mut self,
        mut task: impl FnMut(&[u32]) -> Option<(L, T)>,
    ) -> Result<Option<Vec<(L, T::Output)>>> {
        let (mut labels, mut visits) = (Vec::new(), Vec::new());
        for (&node, seat) in self.seats.iter_mut().filter(|(_, seat)| seat.copies != Copies::Released) {
            let Some((label, task)) = task(&seat.ranks) else { continue };
            let open = (seat.copies == Copies::Unopened).then(|| (self.job.clone(), seat.ranks.clone()));
            if self.job.view.context.is_none() {
                seat.copies = Copies::Held;
            }
            labels.push((node, label));
            visits.push((node, Visit { hold: self.hold, open, task }));
        }
        let asking: Vec<_> = visits.into_iter().map(|(node, visit)| self.ask(node, visit)).collect();
        let answers = join_all(asking).await;

        let (mut outputs, asked) = (Vec::new(), answers.len());
        for ((node, label), answer) in labels.into_iter().zip(answers) {
            let seat = self.seats.get_mut(&node).expect("it was asked");
            let refused = match answer {
                Ok(Answer::Done { output, holds }) => {
                    if !holds && seat.copies == Copies::Held {
                        seat.copies = Copies::Released;
                    }
                    outputs.push((label, output));
                    continue;
                }
                Ok(Answer::Refused(refused)) => refused,
                Err(failure) => seat.ranks.iter().map(|&rank| (rank, failure.clone())).collect(),
            };
            for (rank, failure) in refused {
                if !matches!(failure.kind, Kind::Unavailable | Kind::ContextMissing) {
                    return Err(failure);
                }
                self.refusals.entry(rank).or_default().push((node, failure));
            }
        }
        Ok((outputs.len() == asked).then_some(outputs))
    }

    /// Calls a node, and gives it up once it falls silent while others could serve its shards. Waiting until it is
    /// marked down would take longer, and for ever while the store is away.
    async fn ask<T: Task>(&self, node: NodeId, visit: Visit<T>) -> Result<Answer<T::Output>> {
        let cluster = &self.searches.cluster;
        let has_better = |&rank: &u32| self.reader(rank).is_some_and(|it| !cluster.is_suspected(it));
        let mut reply = std::pin::pin!(cluster.transport().call(node, visit));
        loop {
            match tokio::time::timeout(SUSPICION_INTERVAL, &mut reply).await {
                Ok(reply) => return reply,
                Err(_) if cluster.is_suspected(node) && self.seats[&node].ranks.iter().all(has_better) => {
                    return Err(Kind::Unavailable.because(format_args!("node {node} has fallen silent")));
                }
                Err(_) => {}
            }
        }
    }

    fn refusals_of(&self, rank: u32) -> &[(NodeId, Failure)] {
        self.refusals.get(&rank).map_or(&[], Vec::as_slice)
    }

    fn reader(&self, rank: u32) -> Option<NodeId> {
        let mut readers = self.searches.cluster.readers(self.job.view.shards[rank as usize]).into_iter();
        readers.find(|reader| self.refusals_of(rank).iter().all(|(node, _)| node != reader))
    }

    /// Why a shard has no copy left. It is an error unless the search may go on without it.
    fn do_without(&self, rank: u32) -> Result<ShardFailure> {
        let (view, state) = (&self.job.view, self.searches.cluster.state());
        let shard = view.shards[rank as usize];
        let index = state.index(shard.index).ok_or_else(|| view.lost_index())?;
        let failures = || self.refusals_of(rank).iter().map(|(_, failure)| failure);
        let failure = failures().find(|failure| failure.kind == Kind::ContextMissing).cloned().unwrap_or_else(|| {
            let cause = failures().next_back().map_or("none is in sync on a node that is up", |last| &last.reason);
            Kind::Unavailable
                .because(format_args!("no copy of [{}][{}] can be searched: {cause}", index.name, shard.number))
        });
        if !self.job.may_lose_shards {
            return Err(failure);
        }
        Ok(ShardFailure { index: index.name.clone(), shard: shard.number, failure })
    }

    fn release(&mut self) {
        for (node, _) in std::mem::take(&mut self.seats).into_iter().filter(|(_, seat)| seat.copies == Copies::Held) {
            super::tell(&self.searches.cluster, node, Release(self.hold));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.release();
    }
}
