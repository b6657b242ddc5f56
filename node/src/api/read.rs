//! Documents by id: `_doc`, `_source` and `_mget`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use cluster::Found;
use coordinator::{Lookup, VersionType};
use futures::StreamExt;
use mapping::Mapping;
use model::{Failure, Kind};
use search::{Selection, SourceFilter, Wanted as WantedField};
use serde::Deserialize;
use serde_json::Value;

use super::check_reply_length;
use super::source::SourceParams;
use crate::Node;
use crate::http::{Body, Error, JsonBytes, JsonWriter, Params, Path};

/// A few bytes of an `_mget` can ask for the same large document again and again.
const MAX_DOCUMENTS: usize = 100_000;

#[derive(Deserialize)]
pub(super) struct Address {
    index: String,
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ReadParams {
    routing: Option<String>,
    realtime: Option<bool>,
    refresh: bool,
    /// The primary answers every get, which satisfies any preference's purpose.
    #[serde(rename = "preference")]
    _preference: Option<String>,
}

/// Every type of version is compared the same way in a read.
#[derive(Deserialize)]
pub(super) struct VersionParams {
    version: Option<u64>,
    #[serde(rename = "version_type")]
    _version_type: Option<VersionType>,
}

#[derive(Deserialize)]
pub(super) struct StoredParams {
    stored_fields: Option<Vec<String>>,
}

/// What to show of a document.
struct View {
    source: SourceFilter,
    stored: Vec<WantedField>,
}

impl View {
    /// Stored fields take the place of the source, unless that is asked for too.
    fn new(source: &SourceParams, StoredParams { stored_fields }: StoredParams) -> Result<Self, Error> {
        let instead = stored_fields.as_ref().is_some_and(|names| !names.iter().any(|name| name == "_source"));
        Ok(Self {
            source: source.filter()?.or(instead.then(SourceFilter::disabled)).unwrap_or_default(),
            stored: WantedField::stored(&stored_fields.unwrap_or_default())?,
        })
    }

    /// Appends the members that follow a document's id. `own` takes the place of the filter of the request.
    fn write(
        &self,
        node: &Node,
        index: &str,
        found: Option<&Found>,
        own: Option<&SourceFilter>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let Some(Found { stamp, routing, source }) = found else {
            out.raw(r#","found":false"#);
            return Ok(());
        };
        let mapping = mapping_of(node, index)?;
        out.raw(r#","_version":"#).value(&stamp.version);
        out.raw(r#","_seq_no":"#).value(&stamp.seq_no).raw(r#","_primary_term":"#).value(&stamp.term);
        if let Some(routing) = routing {
            out.raw(r#","_routing":"#).value(routing);
        }
        let ignored = mapping.ignored_fields(source);
        if !ignored.is_empty() {
            out.raw(r#","_ignored":"#).value(&ignored);
        }
        out.raw(r#","found":true"#);
        let filter = own.unwrap_or(&self.source).within(&mapping);
        if filter.is_enabled() {
            filter.write(source, out.raw(r#","_source":"#))?;
        }
        if !self.stored.is_empty() {
            Selection::new(&self.stored, &mapping)?.write(source, None, out)?;
        }
        Ok(())
    }
}

fn mapping_of(node: &Node, index: &str) -> Result<Arc<Mapping>, Failure> {
    let cluster = node.coordinator.cluster();
    cluster.mapping(cluster.state().index_named(index).ok_or_else(|| Failure::no_such_index(index))?.id)
}

impl ReadParams {
    fn lookup(&self, index: Arc<str>, id: String, version: Option<u64>) -> Lookup {
        let routing = self.routing.as_deref().map(Arc::from);
        Lookup { index, id, routing, version, realtime: self.realtime.unwrap_or(true), refresh: self.refresh }
    }
}

pub(super) async fn document(
    State(node): State<Arc<Node>>,
    Path(Address { index, id }): Path<Address>,
    Params((read, version, source, stored)): Params<(ReadParams, VersionParams, SourceParams, StoredParams)>,
) -> Result<(StatusCode, JsonBytes), Error> {
    let view = View::new(&source, stored)?;
    let mut lookup = read.lookup(index.into(), id, version.version);
    let found = node.coordinator.get(&mut lookup).await?;
    let mut out = Vec::new();
    open_document(&mut out, &lookup);
    view.write(&node, &lookup.index, found.as_ref(), None, &mut out)?;
    out.raw("}");
    Ok((if found.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND }, JsonBytes(out)))
}

pub(super) async fn source(
    State(node): State<Arc<Node>>,
    Path(Address { index, id }): Path<Address>,
    Params((read, version, source)): Params<(ReadParams, VersionParams, SourceParams)>,
) -> Result<JsonBytes, Error> {
    let filter = source.filter()?.unwrap_or_default();
    if !filter.is_enabled() {
        return Err(Kind::Validation.because("[_source] cannot be false when only the source is asked for").into());
    }
    let mut lookup = read.lookup(index.into(), id, version.version);
    let found = node.coordinator.get(&mut lookup).await?;
    let missing = || Kind::NotFound.because(format_args!("Document not found [{}]/[{}]", lookup.index, lookup.id));
    let found = found.ok_or_else(missing)?;
    let filter = filter.within(&*mapping_of(&node, &lookup.index)?);
    if !filter.is_enabled() {
        return Err(Kind::NotFound.because(format_args!("Source not found [{}]/[{}]", lookup.index, lookup.id)).into());
    }
    let mut out = Vec::new();
    filter.write(&found.source, &mut out)?;
    Ok(JsonBytes(out))
}

fn open_document(out: &mut Vec<u8>, lookup: &Lookup) {
    out.raw(r#"{"_index":"#).value(&*lookup.index).raw(r#","_id":"#).value(&lookup.id);
}

#[derive(Deserialize)]
pub(super) struct DefaultIndex {
    index: Option<Arc<str>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ManyRequest {
    docs: Vec<Wanted>,
    ids: Vec<Key>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wanted {
    _index: Option<Arc<str>>,
    _id: Option<Key>,
    routing: Option<Key>,
    version: Option<u64>,
    #[serde(rename = "version_type")]
    _version_type: Option<VersionType>,
    _source: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an id or a routing value must be a string or a whole number")]
enum Key {
    Text(String),
    Natural(u64),
    Negative(i64),
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        match key {
            Key::Text(text) => text,
            Key::Natural(number) => number.to_string(),
            Key::Negative(number) => number.to_string(),
        }
    }
}

impl ManyRequest {
    /// Each document, with its own source filter if it has one.
    fn read(self, index: Option<Arc<str>>, params: &ReadParams) -> Result<Vec<(Lookup, Option<SourceFilter>)>, Error> {
        let count = self.docs.len() + self.ids.len();
        if !(1..=MAX_DOCUMENTS).contains(&count) {
            let reason = format!("[docs] and [ids] must name from 1 to {MAX_DOCUMENTS} documents, not {count}");
            return Err(Kind::Validation.because(reason).into());
        }
        let usual = params.lookup(Arc::default(), String::new(), None);
        let ids = self.ids.into_iter().map(|id| Wanted { _id: Some(id), ..Wanted::default() });
        let read = |(position, wanted): (usize, Wanted)| {
            let missing = |what| Kind::Validation.because(format_args!("{what} is missing for doc {position}"));
            let lookup = Lookup {
                index: wanted._index.or_else(|| index.clone()).ok_or_else(|| missing("index"))?,
                id: wanted._id.ok_or_else(|| missing("id"))?.into(),
                routing: wanted.routing.map(|key| String::from(key).into()).or_else(|| usual.routing.clone()),
                version: wanted.version,
                ..usual
            };
            Ok((lookup, wanted._source.as_ref().map(SourceFilter::parse).transpose()?))
        };
        self.docs.into_iter().chain(ids).enumerate().map(read).collect()
    }
}

pub(super) async fn many(
    State(node): State<Arc<Node>>,
    Path(DefaultIndex { index }): Path<DefaultIndex>,
    Params((params, source, stored)): Params<(ReadParams, SourceParams, StoredParams)>,
    Body(request): Body<ManyRequest>,
) -> Result<JsonBytes, Error> {
    let view = View::new(&source, stored)?;
    let (mut lookups, filters): (Vec<_>, Vec<_>) = request.read(index, &params)?.into_iter().unzip();
    let mut outcomes = std::pin::pin!(node.coordinator.get_many(&mut lookups).await?.enumerate());
    let mut out = Vec::from(r#"{"docs":["#);
    while let Some((position, (lookup, outcome))) = outcomes.next().await {
        open_document(out.raw(if position == 0 { "" } else { "," }), lookup);
        match outcome {
            Ok(found) => view.write(&node, &lookup.index, found.as_ref(), filters[position].as_ref(), &mut out)?,
            Err(failure) => _ = Error(failure).write_member(out.raw(",")),
        }
        out.raw("}");
        check_reply_length(&out, "documents")?;
    }
    out.raw("]}");
    Ok(JsonBytes(out))
}
