//! The stored pipelines, each compiled once on this node.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ingest::{Document, Fate, Pipeline, Run};
use model::{DefinitionId, Kind, Section, State};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Default)]
pub(super) struct Library(RwLock<HashMap<DefinitionId, Arc<Entry>>>);

#[derive(Default)]
struct Entry {
    compiled: OnceLock<Result<Arc<Pipeline>>>,
    started: AtomicU64,
    ended: AtomicU64,
    failed: AtomicU64,
    nanos: AtomicU64,
}

/// What a pipeline has done on this node since it was last changed. One that is called counts towards its caller.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PipelineStats {
    pub count: u64,
    pub failed: u64,
    pub current: u64,
    pub time: Duration,
}

/// The library as one state has it.
#[derive(Clone, Copy)]
pub(super) struct Shelf<'a> {
    pub(super) library: &'a Library,
    pub(super) state: &'a State,
}

impl Shelf<'_> {
    pub(super) fn run(&self, name: &str, document: &mut Document) -> Result<Fate> {
        let Some(definition) = self.state.definition(Section::Pipeline, name) else {
            return Run::new(self).named(name, document);
        };
        let (entry, began) = (self.entry(definition.id), Instant::now());
        entry.started.fetch_add(1, Relaxed);
        let fate = entry.pipeline(definition.json).and_then(|it| Run::new(self).through(name, it, document));
        entry.nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        entry.failed.fetch_add(fate.is_err().into(), Relaxed);
        entry.ended.fetch_add(1, Relaxed);
        fate
    }

    pub(super) fn stats(&self) -> Vec<(String, PipelineStats)> {
        let entries = self.library.0.read();
        let stats = |entry: &Arc<Entry>| {
            let [count, started, failed, nanos] =
                [&entry.ended, &entry.started, &entry.failed, &entry.nanos].map(|counter| counter.load(Relaxed));
            PipelineStats { count, failed, current: started.saturating_sub(count), time: Duration::from_nanos(nanos) }
        };
        let definitions = self.state.definitions(Section::Pipeline);
        definitions.map(|it| (it.name.to_owned(), entries.get(&it.id).map(stats).unwrap_or_default())).collect()
    }

    fn entry(&self, id: DefinitionId) -> Arc<Entry> {
        if let Some(entry) = self.library.0.read().get(&id) {
            return Arc::clone(entry);
        }
        let mut entries = self.library.0.write();
        // Requests that began before and after a change run side by side, so one change alone evicts nothing.
        let current: Vec<_> = self.state.definitions(Section::Pipeline).map(|definition| definition.id).collect();
        if entries.len() > 2 * current.len() {
            entries.retain(|id, _| current.contains(id));
        }
        Arc::clone(entries.entry(id).or_default())
    }
}

impl Entry {
    fn pipeline(&self, json: &str) -> Result<&Arc<Pipeline>> {
        let compile = || {
            let json = serde_json::from_str(json).map_err(|error| Kind::Parsing.because(error))?;
            Pipeline::parse(&json).map(Arc::new)
        };
        self.compiled.get_or_init(compile).as_ref().map_err(Clone::clone)
    }
}

impl ingest::Pipelines for Shelf<'_> {
    fn find(&self, name: &str) -> Result<Option<Arc<Pipeline>>> {
        let definition = self.state.definition(Section::Pipeline, name);
        definition.map(|definition| self.entry(definition.id).pipeline(definition.json).cloned()).transpose()
    }
}
