//! Which pipelines one operation passes, and what they make of it.
//!
//! First comes the pipeline that it names, or else its index's default, and then its index's final pipeline. If the
//! first changes `_index`, the final one is that of the new index. Only after `reroute` does the new default run too.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use cluster::Condition;
use ingest::{Document, Fate, Metadata, Moment};
use model::{Kind, State};
use parking_lot::RwLock;

use super::NONE;
use super::library::Shelf;
use crate::{Coordinator, Operation, Result, VersionType, Versioning, name, now_ms};

/// How many indices one document may be sent on to.
const MAX_HOPS: usize = 100;

/// The pipelines that an index's settings name.
#[derive(Clone, Default)]
pub(super) struct IndexPipelines {
    default: Option<Arc<str>>,
    last: Option<Arc<str>>,
}

impl IndexPipelines {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.default.iter().chain(&self.last).map(|name| &**name)
    }

    fn is_empty(&self) -> bool {
        self.names().next().is_none()
    }
}

impl Coordinator {
    /// A name that cannot be written to has none, and its write says why.
    pub(super) fn index_pipelines(&self, state: &State, index: &str) -> IndexPipelines {
        let Ok(settings) = self.settings_for(state, index) else { return IndexPipelines::default() };
        let [default, last] = settings.pipelines().map(|name| name.map(Arc::from));
        IndexPipelines { default, last }
    }
}

pub(super) enum Passed {
    /// With the length of its new source.
    Kept {
        bytes: usize,
    },
    Dropped,
}

/// What the operations of one request share.
pub(super) struct Passage<'a> {
    coordinator: &'a Coordinator,
    shelf: Shelf<'a>,
    now: Moment,
    indices: RwLock<HashMap<String, IndexPipelines>>,
}

impl<'a> Passage<'a> {
    pub(super) fn new(coordinator: &'a Coordinator, state: &'a State) -> Self {
        let shelf = Shelf { library: &coordinator.pipelines.library, state };
        Self { coordinator, shelf, now: Moment::at(now_ms()), indices: RwLock::default() }
    }

    /// Changes an operation, unless it is dropped or fails.
    pub(super) fn pass(&self, operation: &mut Operation, executed: Option<&mut Vec<Arc<str>>>) -> Result<Passed> {
        let mut pipelines = self.of_index(&operation.index);
        if let Some(requested) = &operation.pipeline {
            pipelines.default = (&**requested != NONE).then(|| Arc::clone(requested));
        }
        // Of an update, only the document that it may create passes.
        let source = operation.update.as_ref().map_or(&operation.source, |update| &update.change.upsert);
        let Some(source) = source.as_ref().filter(|_| !pipelines.is_empty()) else {
            return Ok(Passed::Kept { bytes: 0 });
        };
        let mut document = Document::new(source, metadata(operation), &self.now)?;
        if self.follow(pipelines, &operation.index, &mut document, executed)? == Fate::Dropped {
            return Ok(Passed::Dropped);
        }
        let (source, metadata) = document.finish()?;
        let (bytes, source) = (source.len(), Bytes::from(source.into_boxed_slice()));
        match &mut operation.update {
            Some(update) if update.upserts_part => {
                (operation.source, update.change.upsert) = (Some(source.clone()), Some(source));
            }
            Some(update) => update.change.upsert = Some(source),
            None => *operation = readdressed(operation, source, metadata)?,
        }
        Ok(Passed::Kept { bytes })
    }

    fn follow(
        &self,
        mut pipelines: IndexPipelines,
        index: &str,
        document: &mut Document,
        mut executed: Option<&mut Vec<Arc<str>>>,
    ) -> Result<Fate> {
        let mut run = |name: &Arc<str>, document: &mut Document| {
            executed.iter_mut().for_each(|executed| executed.push(Arc::clone(name)));
            self.shelf.run(name, document)
        };
        let mut hops: Vec<String> = Vec::new();
        while let Some(name) = pipelines.default.take() {
            let fate = run(&name, document)?;
            if fate == Fate::Dropped {
                return Ok(fate);
            }
            let target = document.index()?;
            if target == hops.last().map_or(index, String::as_str) {
                break;
            }
            name::check_length(target)?;
            if target == index || hops.iter().any(|hop| hop == target) || hops.len() == MAX_HOPS {
                let path = [index, &hops.join(", "), target].join(", ");
                return Err(Kind::IllegalArgument.because(format_args!("index cycle in pipeline [{name}]: [{path}]")));
            }
            pipelines = self.of_index(target);
            pipelines.default.take_if(|_| fate != Fate::Rerouted);
            hops.push(target.to_owned());
        }
        let Some(name) = pipelines.last else { return Ok(Fate::Kept) };
        let fate = run(&name, document)?;
        if fate != Fate::Dropped && document.index()? != hops.last().map_or(index, String::as_str) {
            return Err(Kind::IllegalArgument.because(format_args!("final pipeline [{name}] can't change the index")));
        }
        Ok(fate)
    }

    fn of_index(&self, index: &str) -> IndexPipelines {
        if let Some(known) = self.indices.read().get(index) {
            return known.clone();
        }
        let pipelines = self.coordinator.index_pipelines(self.shelf.state, index);
        self.indices.write().insert(index.to_owned(), pipelines.clone());
        pipelines
    }
}

fn metadata(operation: &Operation) -> Metadata {
    let mut metadata = Metadata {
        index: operation.index.to_string(),
        id: operation.id.clone(),
        routing: operation.routing.clone(),
        dynamic_templates: operation.dynamic_templates.to_vec(),
        ..Metadata::default()
    };
    match operation.condition {
        Condition::SeqNo { seq_no, term } => {
            (metadata.if_seq_no, metadata.if_primary_term) = (Some(seq_no), Some(term))
        }
        Condition::External { version, or_equal } => {
            metadata.version = Some(version);
            metadata.version_type = Some(if or_equal { "external_gte" } else { "external" }.to_owned());
        }
        Condition::None | Condition::Absent | Condition::GeneratedId => {}
    }
    metadata
}

/// The condition is made anew: an id that a pipeline has given, unlike one that is generated, may be taken.
fn readdressed(operation: &Operation, source: Bytes, metadata: Metadata) -> Result<Operation> {
    let Metadata { index, id, routing, version, version_type, if_seq_no, if_primary_term, dynamic_templates } =
        metadata;
    let version_type = version_type.map(|name| serde_json::from_value::<VersionType>(name.into())).transpose();
    let version_type =
        version_type.map_err(|error| Kind::IllegalArgument.because(format!("[_version_type]: {error}")))?;
    let index = if *operation.index == index { Arc::clone(&operation.index) } else { index.into() };
    let versioning = Versioning { version, version_type, if_seq_no, if_primary_term };
    Ok(Operation {
        require_alias: operation.require_alias,
        require_data_stream: operation.require_data_stream,
        dynamic_templates: dynamic_templates.into(),
        ..Operation::new(operation.action, index, id, routing, Some(source), versioning)?
    })
}
