//! Writes of single documents, and what they share with `_bulk`: their parameters and the form of their outcome.

use std::sync::Arc;

use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use bytes::Bytes;
use cluster::{Outcome, Refresh, Written};
use coordinator::{
    Action, ActiveShards, Applied, Item, Operation, ShardSummary, UpdateOptions, Versioning, WriteOptions,
};
use model::{Failure, Kind};
use serde::Deserialize;

use super::source::SourceParams;
use crate::Node;
use crate::http::{Error, JsonBytes, JsonWriter, Params, Path, Payload, Time, compute, no_such_path};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WriteParams {
    pub(super) routing: Option<String>,
    refresh: RefreshParam,
    timeout: Option<Time>,
    wait_for_active_shards: Option<ActiveShards>,
    pub(super) pipeline: Option<String>,
    pub(super) require_alias: bool,
    pub(super) require_data_stream: bool,
    /// No error quotes a source.
    #[serde(rename = "include_source_on_error")]
    _include_source_on_error: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RefreshParam {
    #[default]
    False,
    #[serde(alias = "")]
    True,
    WaitFor,
}

impl WriteParams {
    pub(super) fn options(&self) -> WriteOptions {
        let defaults = WriteOptions::default();
        WriteOptions {
            refresh: match self.refresh {
                RefreshParam::False => Refresh::No,
                RefreshParam::True => Refresh::Now,
                RefreshParam::WaitFor => Refresh::WaitFor,
            },
            timeout: self.timeout.map_or(defaults.timeout, |Time(time)| time),
            active_shards: self.wait_for_active_shards.unwrap_or(defaults.active_shards),
            ..defaults
        }
    }
}

/// Refuses an option, if it is `asked` for.
pub(super) fn unimplemented(name: &str, asked: bool) -> Result<(), Failure> {
    if asked { Err(Kind::IllegalArgument.because(format_args!("Ostraca does not implement [{name}]"))) } else { Ok(()) }
}

pub(super) fn pipeline_name(name: Option<&str>) -> Option<Arc<str>> {
    name.filter(|name| !name.is_empty()).map(Arc::from)
}

#[derive(Deserialize)]
pub(super) struct Address {
    index: String,
    id: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OpType {
    op_type: Option<Action>,
}

impl OpType {
    /// The action that is asked for, among those that an endpoint allows. The first is its default.
    fn among(&self, allowed: &[Action]) -> Result<Action, Error> {
        let action = self.op_type.unwrap_or(allowed[0]);
        if !allowed.contains(&action) {
            let reason = format!("[op_type] cannot be [{}] for this endpoint", action.name());
            return Err(Kind::IllegalArgument.because(reason).into());
        }
        Ok(action)
    }
}

type Reply = Result<(StatusCode, JsonBytes), Error>;

pub(super) async fn index(
    State(node): State<Arc<Node>>,
    Path(address): Path<Address>,
    Params((op_type, params)): Params<(OpType, (WriteParams, Versioning))>,
    payload: Payload,
) -> Reply {
    // A document without an id is always new, so a data stream takes it.
    let allowed = if address.id.is_some() { [Action::Index, Action::Create] } else { [Action::Create, Action::Index] };
    write(&node, op_type.among(&allowed)?, address, params, Some(source(&payload)?)).await
}

/// A path such as `/INDEX/TYPE` or `/INDEX/TYPE/ID`, to which shippers for old releases of Elasticsearch write.
pub(super) struct Typed;

impl<S: Sync> FromRequestParts<S> for Typed {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let steps: Vec<_> = parts.uri.path().split('/').filter(|step| !step.is_empty()).collect();
        let names_an_api = steps.iter().any(|step| step.starts_with('_'));
        let writes = parts.method == Method::POST || parts.method == Method::PUT && steps.len() == 3;
        if writes && !names_an_api {
            Ok(Self)
        } else {
            Err(no_such_path(parts.method.clone(), parts.uri.clone()).await)
        }
    }
}

/// The type means nothing.
pub(super) async fn index_typed(
    _: Typed,
    node: State<Arc<Node>>,
    address: Path<Address>,
    params: Params<(OpType, (WriteParams, Versioning))>,
    payload: Payload,
) -> Reply {
    index(node, address, params, payload).await
}

pub(super) async fn create(
    State(node): State<Arc<Node>>,
    Path(address): Path<Address>,
    Params((op_type, params)): Params<(OpType, (WriteParams, Versioning))>,
    payload: Payload,
) -> Reply {
    write(&node, op_type.among(&[Action::Create])?, address, params, Some(source(&payload)?)).await
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Path(address): Path<Address>,
    Params(params): Params<(WriteParams, Versioning)>,
) -> Reply {
    write(&node, Action::Delete, address, params, None).await
}

#[derive(Deserialize)]
pub(super) struct Retries {
    #[serde(default)]
    retry_on_conflict: u64,
}

pub(super) async fn update(
    State(node): State<Arc<Node>>,
    Path(Address { index, id }): Path<Address>,
    Params((params, versioning, shown, retries)): Params<(WriteParams, Versioning, SourceParams, Retries)>,
    payload: Payload,
) -> Reply {
    let (body, shown) = (source(&payload)?, shown.filter()?.map(Arc::new));
    let options = UpdateOptions { versioning, retry_on_conflict: retries.retry_on_conflict, shown };
    let operation = compute(body.len(), || Operation::update(index.into(), id, params.routing.clone(), &body, options));
    apply(&node, operation?, &params).await
}

fn source(payload: &Payload) -> Result<Bytes, Error> {
    match payload.bytes.trim_ascii() {
        [] => Err(Kind::Validation.because("the request needs a body: the document").into()),
        source => Ok(payload.bytes.slice_ref(source)),
    }
}

async fn write(
    node: &Node,
    action: Action,
    Address { index, id }: Address,
    (params, versioning): (WriteParams, Versioning),
    source: Option<Bytes>,
) -> Reply {
    apply(node, Operation::new(action, index.into(), id, params.routing.clone(), source, versioning)?, &params).await
}

async fn apply(node: &Node, operation: Operation, params: &WriteParams) -> Reply {
    let mut options = params.options();
    let WriteParams { require_alias, require_data_stream, .. } = *params;
    let pipeline = pipeline_name(params.pipeline.as_deref());
    let operation = Operation { require_alias, require_data_stream, pipeline, ..operation };
    let mut items = node.coordinator.write(vec![operation], &options).await?;
    // Elasticsearch says of a no-op that it concerned no shard, though not in a bulk.
    if let Ok(applied) = &mut items[0].result
        && applied.written.outcome == Outcome::Noop
    {
        (applied.shards, options.refresh) = (ShardSummary::default(), Refresh::No);
    }
    let item = &items[0];
    let applied = item.result.as_ref().map_err(Clone::clone)?;

    let mut out = Vec::with_capacity(256);
    open_item(&mut out, item);
    write_outcome(&mut out, item.action, applied, options.refresh);
    out.raw("}");
    Ok((status(applied), JsonBytes(out)))
}

pub(super) fn status(applied: &Applied) -> StatusCode {
    match applied.written.outcome {
        Outcome::Created => StatusCode::CREATED,
        Outcome::Updated | Outcome::Deleted | Outcome::Noop => StatusCode::OK,
        Outcome::NotFound => StatusCode::NOT_FOUND,
    }
}

/// Opens the object that describes an item.
pub(super) fn open_item(out: &mut Vec<u8>, item: &Item) {
    out.raw(r#"{"_index":"#).value(&*item.index).raw(r#","_id":"#).value(&item.id);
}

pub(super) fn write_outcome(out: &mut Vec<u8>, action: Action, applied: &Applied, refresh: Refresh) {
    let Applied { written: Written { outcome, stamp }, shards, source } = applied;
    // A script has declined to create the document, or a pipeline has dropped it.
    let (is_absent, is_update) = (stamp.term == 0, action == Action::Update);
    out.raw(r#","_version":"#);
    match (is_absent, is_update) {
        (false, _) => out.value(&stamp.version),
        (true, true) => out.raw("-1"),
        (true, false) => out.raw("-3"),
    };
    out.raw(match outcome {
        Outcome::Created => r#","result":"created""#,
        Outcome::Updated => r#","result":"updated""#,
        Outcome::Deleted => r#","result":"deleted""#,
        Outcome::NotFound => r#","result":"not_found""#,
        Outcome::Noop => r#","result":"noop""#,
    });
    if refresh == Refresh::Now && shards.total > 0 {
        out.raw(r#","forced_refresh":true"#);
    }
    out.raw(r#","_shards":{"total":"#).value(&shards.total).raw(r#","successful":"#).value(&shards.successful);
    out.raw(r#","failed":"#).value(&shards.failed);
    if is_absent {
        out.raw(if is_update { r#"},"get":{"found":false}"# } else { "}" });
        return;
    }
    out.raw(r#"},"_seq_no":"#).value(&stamp.seq_no).raw(r#","_primary_term":"#).value(&stamp.term);
    if let Some(source) = source {
        out.raw(r#","get":{"_seq_no":"#).value(&stamp.seq_no).raw(r#","_primary_term":"#).value(&stamp.term);
        out.raw(r#","found":true,"_source":"#).extend_from_slice(source);
        out.raw("}");
    }
}
