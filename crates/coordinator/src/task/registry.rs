//! The tasks of this node, and the results of those that have ended.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use cluster::Cluster;
use futures::future::join_all;
use model::{Kind, NodeId, memory, units, wildcard};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::{Inquire, Inquiry, Order, Origin, Task, TaskId};
use crate::job::Rate;
use crate::search::encoded_bytes;
use crate::{Result, now_ms};

/// Past either limit, the oldest results are forgotten.
const MAX_RESULTS: usize = 10_000;
const MAX_RESULT_BYTES: usize = 32 << 20;

/// What a task shows of its work, and lets others change. Neither is called unless someone asks.
pub(crate) trait Work: Send + Sync {
    fn description(&self) -> String;

    /// As JSON.
    fn status(&self) -> Option<String> {
        None
    }

    fn rethrottle(&self, _: Rate) {}
}

pub(crate) struct Registry {
    node: NodeId,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    last_number: u64,
    running: BTreeMap<u64, Arc<Entry>>,
    /// Oldest first.
    results: VecDeque<Task>,
    result_bytes: usize,
}

struct Entry {
    id: TaskId,
    action: &'static str,
    origin: Origin,
    started_ms: u64,
    started: Instant,
    work: Arc<dyn Work>,
    cancel: CancellationToken,
    /// The task as it ended, if its result is kept.
    end: watch::Sender<Option<Option<Task>>>,
}

/// A task's place in the registry, which it leaves when this is dropped.
pub(crate) struct Running {
    registry: Arc<Registry>,
    entry: Arc<Entry>,
    result: Option<Result<String>>,
}

impl Registry {
    /// Registers the call that it serves.
    pub(crate) fn new(cluster: &Cluster) -> Arc<Self> {
        // Numbers start at the time, so that an id from before a restart names no other task.
        let table = Table { last_number: now_ms() * 1000, ..Table::default() };
        let registry = Arc::new(Self { node: cluster.node(), table: Mutex::new(table) });
        let serving = Arc::clone(&registry);
        cluster.transport().serve(move |call| Arc::clone(&serving).answer(call));
        registry
    }

    pub(crate) fn start(self: &Arc<Self>, action: &'static str, origin: Origin, work: Arc<dyn Work>) -> Running {
        let mut table = self.table.lock();
        table.last_number += 1;
        let entry = Arc::new(Entry {
            id: TaskId { node: self.node, number: table.last_number },
            action,
            origin,
            started_ms: now_ms(),
            started: Instant::now(),
            work,
            cancel: CancellationToken::new(),
            end: watch::Sender::new(None),
        });
        table.running.insert(entry.id.number, Arc::clone(&entry));
        Running { registry: Arc::clone(self), entry, result: None }
    }

    async fn answer(self: Arc<Self>, Inquire { number, inquiry }: Inquire) -> Result<Vec<Task>> {
        let Inquiry { actions, order, wait } = inquiry;
        let mut entries: Vec<_> = {
            let table = self.table.lock();
            match number.map(|number| table.running.get(&number)) {
                None => table.running.values().cloned().collect(),
                Some(Some(entry)) => vec![Arc::clone(entry)],
                Some(None) => {
                    return Ok(Vec::from_iter(table.results.iter().rfind(|it| Some(it.id.number) == number).cloned()));
                }
            }
        };
        entries.retain(|entry| actions.is_empty() || actions.iter().any(|it| wildcard::matches(it, entry.action)));
        for entry in &entries {
            match order {
                Some(Order::Cancel) => entry.cancel.cancel(),
                Some(Order::Rethrottle(rate)) => entry.work.rethrottle(rate),
                None => {}
            }
        }
        if let Some(wait) = wait {
            await_ends(&entries, wait).await?;
        }
        Ok(entries.iter().map(|entry| entry.describe()).collect())
    }
}

async fn await_ends(entries: &[Arc<Entry>], wait: Duration) -> Result<()> {
    let ends = entries.iter().map(|entry| async { entry.end.subscribe().wait_for(Option::is_some).await.is_ok() });
    timeout(wait, join_all(ends)).await.map(drop).map_err(|_| {
        Kind::StillRunning.because(format_args!("Timed out after {} waiting for a task", units::format_time(wait)))
    })
}

impl Entry {
    fn describe(&self) -> Task {
        let end = self.end.borrow().clone();
        let has_ended = end.is_some();
        end.flatten().unwrap_or_else(|| Task {
            id: self.id,
            action: self.action.to_owned(),
            origin: self.origin.clone(),
            description: self.work.description(),
            started_ms: self.started_ms,
            running: self.started.elapsed(),
            is_cancelled: self.cancel.is_cancelled(),
            status: self.work.status(),
            has_ended,
            result: None,
        })
    }
}

impl Running {
    pub(crate) fn id(&self) -> TaskId {
        self.entry.id
    }

    pub(crate) fn cancellation(&self) -> &CancellationToken {
        &self.entry.cancel
    }

    /// Ends the task, and keeps its result for whoever asks.
    pub(crate) fn leave(mut self, result: Result<String>) {
        self.result = Some(result);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let kept = self.result.take().map(|it| Task { has_ended: true, result: Some(it), ..self.entry.describe() });
        let mut table = self.registry.table.lock();
        table.running.remove(&self.entry.id.number);
        kept.iter().for_each(|task| table.keep(task.clone()));
        self.entry.end.send_replace(Some(kept));
    }
}

impl Table {
    fn keep(&mut self, task: Task) {
        self.result_bytes += encoded_bytes(&task);
        while (self.results.len() >= MAX_RESULTS || self.result_bytes > memory::scaled(MAX_RESULT_BYTES))
            && let Some(oldest) = self.results.pop_front()
        {
            self.result_bytes -= encoded_bytes(&oldest);
        }
        self.results.push_back(task);
    }
}
