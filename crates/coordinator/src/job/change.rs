//! What a job does with each hit.

use std::sync::Arc;

use bytes::Bytes;
use cluster::Condition;
use model::{IndexRecord, Kind};
use search::{Request, SortKey, SourceFilter};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Action, Coordinator, Operation, Result, Target, VersionType, Versioning, name};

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
    _index: Arc<str>,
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

    /// Has a search show what [`operation`](Self::operation) needs.
    pub(super) fn prepare(&self, request: &mut Request) -> Result<()> {
        (request.version, request.seq_no_primary_term) = (true, true);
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

    pub(super) fn operation(&self, json: &Bytes) -> Result<Operation> {
        let hit: Hit = serde_json::from_slice(json).map_err(|error| Kind::Internal.because(error))?;
        let source = hit._source.map(|source| json.slice_ref(source.get().as_bytes()));
        let Self::Copy(copy) = self else {
            let action = if matches!(self, Self::Delete) { Action::Delete } else { Action::Index };
            let write = Operation::new(action, hit._index, Some(hit._id), hit._routing, source, Versioning::default())?;
            let condition = Condition::SeqNo { seq_no: hit._seq_no, term: hit._primary_term };
            return Ok(Operation { condition, ..write });
        };
        copy.operation(hit._id, hit._routing, hit._version, source)
    }
}

impl Copy {
    fn operation(&self, id: String, routing: Option<String>, version: u64, source: Option<Bytes>) -> Result<Operation> {
        let routing = match &self.routing {
            Routing::Keep => routing,
            Routing::Set(routing) => routing.clone(),
        };
        let version = (self.version_type != VersionType::Internal).then_some(version);
        let versioning = Versioning { version, version_type: Some(self.version_type), ..Versioning::default() };
        let write = Operation::new(self.action, self.index.clone(), Some(id), routing, source, versioning)?;
        Ok(Operation { require_alias: self.require_alias, ..write })
    }
}

impl Coordinator {
    pub(super) fn check_copy(&self, copy: &Copy, sources: &[Arc<IndexRecord>]) -> Result<()> {
        if !matches!(copy.action, Action::Index | Action::Create) {
            return Err(Kind::IllegalArgument.because("[op_type] must be index or create"));
        }
        // Options that do not go together would fail every document alike.
        copy.operation("id".to_owned(), None, 1, None)?;
        name::check_length(&copy.index)?;
        let state = self.cluster.state();
        match state.write_index(&copy.index)? {
            Some(named) if sources.iter().any(|source| source.id == named.index.id) => Err(Kind::Validation.because(
                format_args!("a reindex cannot write into an index that it reads from: [{}]", named.index.name),
            )),
            _ => Ok(()),
        }
    }
}
