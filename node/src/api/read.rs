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

use super::List;
use super::source::SourceParams;
use crate::Node;
use crate::http::{Body, Error, JsonBytes, JsonWriter, Params, Path};

/// A few bytes of an `_mget` can ask for the same large document again and again.
const MAX_DOCUMENTS: usize = 100_000;
const MAX_REPLY_BYTES: usize = 256 << 20;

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

/// What a request, or one document in it, asks to be shown.
#[derive(Default)]
struct View {
    source: Option<SourceFilter>,
    stored: Option<Stored>,
}

struct Stored {
    fields: Vec<WantedField>,
    /// They take the place of the source, unless that is asked for too.
    replace_source: bool,
}

impl View {
    fn new(source: Option<SourceFilter>, stored_fields: Option<Vec<String>>) -> Result<Self, Error> {
        let stored = |names: Vec<String>| {
            let replace_source = !names.iter().any(|name| name == "_source");
            WantedField::stored(&names).map(|fields| Stored { fields, replace_source })
        };
        Ok(Self { source, stored: stored_fields.map(stored).transpose()? })
    }

    /// Appends the members that follow a document's id. What its `own` view says wins over that of the request.
    fn write(
        &self,
        node: &Node,
        index: &str,
        found: Option<&Found>,
        own: &Self,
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
        let stored = own.stored.as_ref().or(self.stored.as_ref());
        let is_replaced = stored.is_some_and(|stored| stored.replace_source);
        let implied = if is_replaced { SourceFilter::disabled() } else { SourceFilter::default() };
        let filter = own.source.as_ref().or(self.source.as_ref()).unwrap_or(&implied).within(&mapping);
        if filter.is_enabled() {
            filter.write(source, out.raw(r#","_source":"#))?;
        }
        if let Some(Stored { fields, .. }) = stored.filter(|stored| !stored.fields.is_empty()) {
            Selection::new(fields, &mapping)?.write(source, None, out)?;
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
    let view = View::new(source.filter()?, stored.stored_fields)?;
    let mut lookup = read.lookup(index.into(), id, version.version);
    let found = node.coordinator.get(&mut lookup).await?;
    let mut out = Vec::new();
    open_document(&mut out, &lookup);
    view.write(&node, &lookup.index, found.as_ref(), &View::default(), &mut out)?;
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
    stored_fields: Option<List>,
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
    /// Each document, with its own view.
    fn read(self, index: Option<Arc<str>>, params: &ReadParams) -> Result<Vec<(Lookup, View)>, Error> {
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
            let source = wanted._source.as_ref().map(SourceFilter::parse).transpose()?;
            Ok((lookup, View::new(source, wanted.stored_fields.map(List::items))?))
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
    let view = View::new(source.filter()?, stored.stored_fields)?;
    let (mut lookups, views): (Vec<_>, Vec<_>) = request.read(index, &params)?.into_iter().unzip();
    let mut outcomes = std::pin::pin!(node.coordinator.get_many(&mut lookups).await?.enumerate());
    let mut out = Vec::from(r#"{"docs":["#);
    while let Some((position, (lookup, outcome))) = outcomes.next().await {
        open_document(out.raw(if position == 0 { "" } else { "," }), lookup);
        match outcome {
            Ok(found) => view.write(&node, &lookup.index, found.as_ref(), &views[position], &mut out)?,
            Err(failure) => _ = Error(failure).write_member(out.raw(",")),
        }
        out.raw("}");
        if out.len() > MAX_REPLY_BYTES {
            let reason = format!("the reply would pass {} MB: ask for fewer documents", MAX_REPLY_BYTES >> 20);
            return Err(Kind::TooLarge.because(reason).into());
        }
    }
    out.raw("]}");
    Ok(JsonBytes(out))
}
