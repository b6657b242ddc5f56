//! Reads the body of an update, alone or in a bulk. The primary of its shard carries it out.

use std::sync::Arc;

use bytes::Bytes;
use cluster::Condition;
use model::Kind;
use search::SourceFilter;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Action, Operation, Result, Versioning};

/// What the URL or the action line says about an update.
#[derive(Clone, Debug, Default)]
pub struct UpdateOptions {
    pub versioning: Versioning,
    /// The primary reads and writes again by itself, so this only rules out what makes no sense with it.
    pub retry_on_conflict: u64,
    /// What the reply shows of the document. It wins over the body's `_source`.
    pub shown: Option<Arc<SourceFilter>>,
}

#[derive(Debug)]
pub struct Update {
    pub(crate) change: cluster::Update,
    pub(crate) shown: Option<Arc<SourceFilter>>,
    /// Whether the part to merge is the upsert too.
    pub(crate) upserts_part: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body<'a> {
    #[serde(borrow)]
    doc: Option<&'a RawValue>,
    #[serde(borrow)]
    upsert: Option<&'a RawValue>,
    doc_as_upsert: Option<Value>,
    detect_noop: Option<Value>,
    _source: Option<Value>,
    if_seq_no: Option<u64>,
    if_primary_term: Option<u64>,
    #[serde(borrow)]
    script: Option<&'a RawValue>,
    scripted_upsert: Option<Value>,
}

impl Operation {
    pub fn update(
        index: Arc<str>,
        id: Option<String>,
        routing: Option<String>,
        json: &Bytes,
        options: UpdateOptions,
    ) -> Result<Self> {
        let unreadable = |why: &dyn std::fmt::Display| Kind::Parsing.because(format_args!("malformed update: {why}"));
        mapping::check_object(json).map_err(|error| unreadable(&error))?;
        model::json_tree::check(json)?;
        let body: Body = serde_json::from_slice(json).map_err(|error| unreadable(&error))?;
        let doc = object("doc", body.doc, json)?;
        let upsert = object("upsert", body.upsert, json)?;
        let upserts_part = flag("doc_as_upsert", body.doc_as_upsert)? == Some(true);
        let upsert = match upserts_part {
            true => Some(doc.clone().ok_or_else(|| Kind::Validation.because("[doc_as_upsert] needs a [doc]"))?),
            false => upsert,
        };
        let script = body.script.map(|script| json.slice_ref(script.get().as_bytes()));
        let scripts_upsert = flag("scripted_upsert", body.scripted_upsert)? == Some(true);
        let rewrites = flag("detect_noop", body.detect_noop)? == Some(false);
        let shown = body._source.as_ref().map(SourceFilter::parse).transpose()?.map(Arc::new);
        let shown = options.shown.or(shown).filter(|filter| filter.is_enabled());

        let versioning = Versioning {
            if_seq_no: body.if_seq_no.or(options.versioning.if_seq_no),
            if_primary_term: body.if_primary_term.or(options.versioning.if_primary_term),
            ..options.versioning
        };
        let operation = Self::new(Action::Update, index, id, routing, doc, versioning)?;
        if operation.source.is_some() == body.script.is_some() {
            return Err(Kind::Validation.because("an update needs either [doc] or [script]"));
        }
        if operation.condition != Condition::None && (upsert.is_some() || options.retry_on_conflict > 0) {
            return Err(Kind::Validation.because("[if_seq_no] cannot go with an upsert or with [retry_on_conflict]"));
        }
        let change = cluster::Update { upsert, script, scripts_upsert, rewrites, returns_source: shown.is_some() };
        Ok(Self { update: Some(Box::new(Update { change, shown, upserts_part })), ..operation })
    }
}

fn object(name: &str, value: Option<&RawValue>, body: &Bytes) -> Result<Option<Bytes>> {
    match value.map(RawValue::get) {
        Some(json) if !json.starts_with('{') => Err(Kind::Parsing.because(format_args!("[{name}] must be an object"))),
        json => Ok(json.map(|json| body.slice_ref(json.as_bytes()))),
    }
}

fn flag(name: &str, value: Option<Value>) -> Result<Option<bool>> {
    let read = |value: Value| value.as_bool().or_else(|| value.as_str()?.parse().ok());
    let refused = || Kind::Parsing.because(format_args!("[{name}] must be true or false"));
    value.map(|value| read(value).ok_or_else(refused)).transpose()
}
