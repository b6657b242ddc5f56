//! `_delete_by_query`, `_update_by_query` and `_reindex`.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::job::{Change, Copy, Job, Rate, Report, Routing, Slicing};
use coordinator::{Action, ActiveShards, Scope, Target, VersionType, WriteOptions};
use model::{Failure, Kind};
use script::{Purpose, Script};
use search::{Request, SortKey};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::List;
use super::query::QueryParams;
use super::search::{ScopeParams, SearchType};
use super::tasks::Sender;
use super::write::{pipeline_name, unimplemented};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Time};

const BATCH_SIZE: u32 = 1000;
const KEEP_ALIVE: Duration = Duration::from_secs(300);

type Reply = Result<(StatusCode, Json<Value>), Error>;

/// The parameters of all three endpoints.
#[derive(Deserialize)]
pub(super) struct JobParams {
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
    slices: Option<String>,
    requests_per_second: Option<Rate>,
    #[serde(default)]
    refresh: bool,
    scroll: Option<Time>,
    timeout: Option<Time>,
    wait_for_active_shards: Option<ActiveShards>,
    wait_for_completion: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Conflicts {
    Abort,
    Proceed,
}

#[derive(Deserialize)]
pub(super) struct ByQueryParams {
    scroll_size: Option<NonZeroU32>,
    sort: Option<Vec<String>>,
    pipeline: Option<String>,
    search_timeout: Option<String>,
    search_type: Option<SearchType>,
    terminate_after: Option<String>,
    #[serde(rename = "stats")]
    _stats: Option<Vec<String>>,
    /// A reply shows no hits.
    #[serde(rename = "version")]
    _version: Option<bool>,
    #[serde(rename = "request_cache")]
    _request_cache: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ByQuery {
    query: Option<Value>,
    min_score: Option<Value>,
    sort: Option<Value>,
    slice: Option<Value>,
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
    script: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct ReindexParams {
    #[serde(default)]
    require_alias: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reindex {
    source: Source,
    dest: Dest,
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
    script: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    index: List,
    query: Option<Value>,
    size: Option<Value>,
    sort: Option<Value>,
    slice: Option<Value>,
    _source: Option<Value>,
    remote: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dest {
    index: Arc<str>,
    op_type: Option<Action>,
    version_type: Option<VersionType>,
    #[serde(default)]
    routing: Routing,
    pipeline: Option<String>,
}

/// What a body says, whichever endpoint it was sent to.
struct Asked {
    scope: Scope,
    request: Request,
    change: Change,
    script: Option<Value>,
    pipeline: Option<Arc<str>>,
    slice: Option<Value>,
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
}

type ByQueryUrl = Indices<(JobParams, ByQueryParams, ScopeParams, QueryParams)>;

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    sender: Sender,
    url: ByQueryUrl,
    Body(body): Body<ByQuery>,
) -> Reply {
    by_query(&node, sender, Change::Delete, url, body).await
}

pub(super) async fn update(
    State(node): State<Arc<Node>>,
    sender: Sender,
    url: ByQueryUrl,
    Body(body): Body<ByQuery>,
) -> Reply {
    by_query(&node, sender, Change::Rewrite, url, body).await
}

async fn by_query(node: &Node, sender: Sender, change: Change, url: ByQueryUrl, body: ByQuery) -> Reply {
    let Indices(target, (params, own, scope, query)) = url;
    let ByQuery { slice, script, max_docs, conflicts, .. } = body;
    let pipeline = pipeline_name(own.pipeline.as_deref());
    if (script.is_some() || pipeline.is_some()) && matches!(change, Change::Delete) {
        return Err(Kind::Parsing.because("[_delete_by_query] takes no [script] or [pipeline]").into());
    }
    let size = own.scroll_size.map(|size| size.get().into());
    let mut request = search([
        ("size", size),
        ("sort", body.sort),
        ("min_score", body.min_score),
        ("terminate_after", own.terminate_after.map(Value::from)),
        ("timeout", own.search_timeout.map(Value::from)),
    ])?;
    for key in own.sort.iter().flatten() {
        request.sort.push(SortKey::from_url(key)?);
    }
    request.query = match (query.or_body(body.query.as_ref())?, &change) {
        (None, Change::Delete) => {
            return Err(Kind::Validation.because("Validation Failed: 1: query is missing;").into());
        }
        (query, _) => query.unwrap_or_default(),
    };
    let scope =
        Scope { shares_statistics: own.search_type == Some(SearchType::DfsQueryThenFetch), ..scope.scope(target)? };
    run(node, sender, params, Asked { scope, request, change, script, pipeline, slice, max_docs, conflicts }).await
}

pub(super) async fn reindex(
    State(node): State<Arc<Node>>,
    sender: Sender,
    Params((params, ReindexParams { require_alias })): Params<(JobParams, ReindexParams)>,
    Body(Reindex { source, dest, max_docs, conflicts, script }): Body<Reindex>,
) -> Reply {
    unimplemented("remote", source.remote.is_some())?;
    let pipeline = pipeline_name(dest.pipeline.as_deref());
    let Source { index, query, size, sort, slice, _source: shown, .. } = source;
    let request = search([("query", query), ("size", size), ("sort", sort), ("_source", shown)])?;
    let scope = Scope { target: Target::new(index.items().join(",")), ..Scope::default() };
    let change = Change::Copy(Copy {
        index: dest.index,
        action: dest.op_type.unwrap_or(Action::Index),
        version_type: dest.version_type.unwrap_or(VersionType::Internal),
        routing: dest.routing,
        require_alias,
    });
    run(&node, sender, params, Asked { scope, request, change, script, pipeline, slice, max_docs, conflicts }).await
}

fn search<const N: usize>(options: [(&str, Option<Value>); N]) -> Result<Request, search::Error> {
    let mut request = Request { size: BATCH_SIZE, ..Request::default() };
    for (name, value) in options {
        value.map_or(Ok(()), |value| request.set(name, &value))?;
    }
    Ok(request)
}

async fn run(node: &Node, Sender(origin): Sender, params: JobParams, asked: Asked) -> Reply {
    let waits = params.wait_for_completion.unwrap_or(true);
    let started = node.coordinator.start_job(params.job(asked)?, origin).await?;
    if !waits {
        return Ok((StatusCode::OK, Json(json!({"task": started.detach().to_string()}))));
    }
    let Report { status, json } = started.finish().await?;
    Ok((status.and_then(|status| StatusCode::from_u16(status).ok()).unwrap_or(StatusCode::OK), Json(json)))
}

impl JobParams {
    fn job(
        self,
        Asked { scope, request, change, script, pipeline, slice, max_docs, conflicts }: Asked,
    ) -> Result<Job, Failure> {
        let refused = |reason: &str| Kind::IllegalArgument.because(reason);
        if self.max_docs.zip(max_docs).is_some_and(|(url, body)| url != body) {
            return Err(refused("[max_docs] has one value in the URL, and another in the body"));
        }
        let slicing = match (self.slices.as_deref().unwrap_or("1"), slice) {
            ("1", Some(slice)) => Slicing::Only(slice),
            (_, Some(_)) => return Err(refused("a request takes [slices] or a [slice], not both")),
            ("auto", None) => Slicing::Auto,
            (count, None) => {
                Slicing::Count(count.parse().map_err(|_| refused("[slices] must be a number above 0, or auto"))?)
            }
        };
        let defaults = WriteOptions::default();
        Ok(Job {
            scope,
            request,
            change,
            script: script.map(|script| Script::parse(&script, Purpose::Edit)).transpose()?,
            pipeline,
            max_docs: self.max_docs.or(max_docs).map(u64::from),
            proceeds_on_conflict: self.conflicts.or(conflicts) == Some(Conflicts::Proceed),
            slicing,
            rate: self.requests_per_second.unwrap_or(Rate::UNLIMITED),
            refresh: self.refresh,
            keep_alive: self.scroll.map_or(KEEP_ALIVE, |Time(keep_alive)| keep_alive),
            write: WriteOptions {
                timeout: self.timeout.map_or(defaults.timeout, |Time(timeout)| timeout),
                active_shards: self.wait_for_active_shards.unwrap_or(defaults.active_shards),
                ..defaults
            },
        })
    }
}
