//! What a job does with each hit.

use std::sync::Arc;

use bytes::Bytes;
use cluster::Condition;
use engine::{Edit, Edited};
use model::{IndexRecord, Kind};
use script::Script;
use search::{Request, SortKey, SourceFilter};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Action, Coordinator, Operation, Result, Target, VersionType, Versioning, name, now_ms};

/// A batch of long documents ends early.
const MAX_BATCH_BYTES: u64 = 16 << 20;
/// For a batch of each slice together.
const MAX_JOB_BYTES: u64 = 64 << 20;

pub enum Change {
    Delete,
    /// Indexes the document again, under the mapping as it is now.
    Rewrite,
    Copy(Copy),
}

pub struct Copy {
    pub index: Arc<str>,
    /// Index or create.
    pub action: Action,
    /// An external type gives each copy the version of its original.
    pub version_type: VersionType,
    pub routing: Routing,
    pub require_alias: bool,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub enum Routing {
    #[default]
    Keep,
    Set(Option<String>),
}

impl TryFrom<String> for Routing {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        match (text.as_str(), text.strip_prefix('=')) {
            ("keep", _) => Ok(Self::Keep),
            ("discard", _) => Ok(Self::Set(None)),
            (_, Some(routing)) => Ok(Self::Set(Some(routing.to_owned()))),
            _ => Err("[routing] must be keep, discard, or = and a value"),
        }
    }
}

#[derive(Deserialize)]
struct Hit<'a> {
    _index: String,
    _id: String,
    _routing: Option<String>,
    _version: u64,
    _seq_no: u64,
    _primary_term: u64,
    #[serde(borrow)]
    _source: Option<&'a RawValue>,
}

impl Change {
    /// Elasticsearch's name for the task.
    pub(super) fn action(&self) -> &'static str {
        match self {
            Self::Delete => "indices:data/write/delete/byquery",
            Self::Rewrite => "indices:data/write/update/byquery",
            Self::Copy(_) => "indices:data/write/reindex",
        }
    }

    pub(super) fn describe(&self, sources: &Target) -> String {
        let sources = sources.expression.as_deref().unwrap_or("_all");
        match self {
            Self::Delete => format!("delete-by-query [{sources}]"),
            Self::Rewrite => format!("update-by-query [{sources}]"),
            Self::Copy(copy) => format!("reindex from [{sources}] to [{}]", copy.index),
        }
    }

    /// The counts that a reply leaves out, though a task shows them.
    pub(super) fn unreported(&self) -> &'static [&'static str] {
        match self {
            Self::Delete => &["created", "updated"],
            Self::Rewrite => &["created"],
            Self::Copy(_) => &[],
        }
    }

    /// Has the search of each of so many slices show what [`operation`](Self::operation) needs.
    pub(super) fn prepare(&self, request: &mut Request, slices: usize) -> Result<()> {
        (request.version, request.seq_no_primary_term) = (true, true);
        request.max_result_size = Some(MAX_BATCH_BYTES.min(MAX_JOB_BYTES / slices as u64));
        if request.sort.is_empty() {
            request.sort.push(SortKey::by("_doc"));
        }
        if matches!(self, Self::Delete) {
            request.source = Some(SourceFilter::disabled());
        } else if request.source.as_ref().is_some_and(|source| !source.is_enabled()) {
            return Err(Kind::Validation.because("[_source] cannot be false: it is what gets written"));
        }
        Ok(())
    }

    /// `None` if the script passes the hit over.
    pub(super) fn operation(&self, json: &Bytes, script: Option<&Script>) -> Result<Option<Operation>> {
        let hit: Hit = serde_json::from_slice(json).map_err(|error| Kind::Internal.because(error))?;
        let source = hit._source.map(|source| json.slice_ref(source.get().as_bytes()));
        if source.is_none() && !matches!(self, Self::Delete) {
            return Err(
                Kind::IllegalArgument.because(format_args!("the index [{}] has [_source] disabled", hit._index))
            );
        }
        let now_ms = script.map_or(0, |_| now_ms());
        let found =
            Edit { index: hit._index, id: Some(hit._id), routing: hit._routing, version: Some(hit._version), now_ms };
        if let Self::Copy(copy) = self {
            return copy.operation(found, source.unwrap_or_default(), script);
        }
        let (action, source) = match (source, script) {
            (None, _) => (Action::Delete, None),
            (source, None) => (Action::Index, source),
            (Some(source), Some(script)) => match found.in_place(script, &source)? {
                Edited::Write(source) => (Action::Index, Some(source)),
                Edited::Delete => (Action::Delete, None),
                Edited::Noop => return Ok(None),
            },
        };
        let write = Operation::new(action, found.index.into(), found.id, found.routing, source, Versioning::default())?;
        Ok(Some(Operation { condition: Condition::SeqNo { seq_no: hit._seq_no, term: hit._primary_term }, ..write }))
    }
}

impl Copy {
    /// What a script changes of the index and the routing wins over what the request says of them.
    fn operation(&self, found: Edit, source: Bytes, script: Option<&Script>) -> Result<Option<Operation>> {
        let (edited, to, is_moved, is_rerouted) = match script {
            Some(script) => {
                let (edited, to) = found.run(script, &source)?;
                let (is_moved, is_rerouted) = (to.index != found.index, to.routing != found.routing);
                (edited, to, is_moved, is_rerouted)
            }
            None => (Edited::Write(source), found, false, false),
        };
        let (action, source) = match edited {
            Edited::Write(source) => (self.action, Some(source)),
            Edited::Delete => (Action::Delete, None),
            Edited::Noop => return Ok(None),
        };
        let index = if is_moved { to.index.into() } else { self.index.clone() };
        let routing = match &self.routing {
            Routing::Set(routing) if !is_rerouted => routing.clone(),
            _ => to.routing,
        };
        let write = Operation::new(action, index, to.id, routing, source, self.versioning(to.version))?;
        Ok(Some(Operation { require_alias: self.require_alias, ..write }))
    }

    fn versioning(&self, version: Option<u64>) -> Versioning {
        let version = version.filter(|_| self.version_type != VersionType::Internal);
        Versioning { version, version_type: version.and(Some(self.version_type)), ..Versioning::default() }
    }
}

impl Coordinator {
    pub(super) fn check_copy(&self, copy: &Copy, sources: &[Arc<IndexRecord>]) -> Result<()> {
        if !matches!(copy.action, Action::Index | Action::Create) {
            return Err(Kind::IllegalArgument.because("[op_type] must be index or create"));
        }
        if copy.action == Action::Create && copy.version_type != VersionType::Internal {
            return Err(Kind::Validation.because("the [op_type] create cannot go with an external [version_type]"));
        }
        name::check_length(&copy.index)?;
        let state = self.cluster.state();
        match state.write_index(&self.writable(&state, &copy.index)?)? {
            Some(named) if sources.iter().any(|source| source.id == named.index.id) => Err(Kind::Validation.because(
                format_args!("a reindex cannot write into an index that it reads from: [{}]", named.index.name),
            )),
            _ => Ok(()),
        }
    }
}
