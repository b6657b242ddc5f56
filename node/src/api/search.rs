//! `_search` and `_count`.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use coordinator::{Reply, Scope, ShardSummary, Target, Total};
use model::{Failure, Kind};
use search::{Request, SortKey, Tracking};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::query::QueryParams;
use super::source::SourceParams;
use crate::Node;
use crate::http::{Body, Error, Indices, Json, JsonBytes, JsonWriter, Time};

/// The parameters that say where to search.
#[derive(Deserialize)]
pub(super) struct ScopeParams {
    pub(super) routing: Option<Vec<String>>,
    /// All copies of a shard have the same segments, so the choice among them cannot change an answer.
    pub(super) preference: Option<String>,
}

impl ScopeParams {
    pub(super) fn scope(self, target: Target) -> Result<Scope, Failure> {
        if let Some(preference) = self.preference.filter(|name| name.starts_with('_') && name != "_local") {
            return Err(Kind::IllegalArgument.because(format_args!("the [preference] [{preference}] is not supported")));
        }
        let mut routing = self.routing.unwrap_or_default();
        routing.retain(|key| !key.is_empty());
        Ok(Scope { target, routing, typed_keys: false })
    }
}

#[derive(Deserialize)]
pub(super) struct SearchParams {
    scroll: Option<Time>,
    #[serde(default)]
    typed_keys: bool,
    #[serde(default)]
    rest_total_hits_as_int: bool,
    #[serde(default)]
    allow_partial_search_results: bool,
}

/// Parameters that are options of the body too. They win over it, but for `sort`, whose keys come after the body's.
#[derive(Deserialize)]
pub(super) struct BodyParams {
    from: Option<String>,
    size: Option<String>,
    sort: Option<Vec<String>>,
    track_total_hits: Option<String>,
    track_scores: Option<bool>,
    version: Option<bool>,
    seq_no_primary_term: Option<bool>,
    stored_fields: Option<Vec<String>>,
    docvalue_fields: Option<Vec<String>>,
    explain: Option<bool>,
    terminate_after: Option<String>,
    timeout: Option<String>,
}

impl BodyParams {
    fn apply(self, request: &mut Request) -> Result<(), search::Error> {
        for key in self.sort.iter().flatten().filter(|key| !key.is_empty()) {
            request.sort.push(SortKey::from_url(key)?);
        }
        let options: [(_, Value); _] = [
            ("from", self.from.into()),
            ("size", self.size.into()),
            ("track_total_hits", self.track_total_hits.into()),
            ("track_scores", self.track_scores.into()),
            ("version", self.version.into()),
            ("seq_no_primary_term", self.seq_no_primary_term.into()),
            ("stored_fields", self.stored_fields.into()),
            ("docvalue_fields", self.docvalue_fields.into()),
            ("explain", self.explain.into()),
            ("terminate_after", self.terminate_after.into()),
            ("timeout", self.timeout.into()),
        ];
        options.iter().filter(|(_, value)| !value.is_null()).try_for_each(|(name, value)| request.set(name, value))
    }
}

/// Parameters that tune how Elasticsearch does the work, and cannot change the answer.
#[derive(Deserialize)]
#[expect(dead_code, reason = "they are only checked")]
pub(super) struct TuningParams {
    search_type: Option<SearchType>,
    request_cache: Option<bool>,
    batched_reduce_size: Option<u32>,
    max_concurrent_shard_requests: Option<u32>,
    pre_filter_shard_size: Option<u32>,
    ccs_minimize_roundtrips: Option<bool>,
    ignore_throttled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SearchType {
    QueryThenFetch,
}

type AllParams = (SearchParams, ScopeParams, QueryParams, BodyParams, SourceParams, TuningParams);

pub(super) async fn search(
    State(node): State<Arc<Node>>,
    Indices(target, (params, scope, query, overrides, source, _)): Indices<AllParams>,
    Body(mut body): Body<Map<String, Value>>,
) -> Result<JsonBytes, Error> {
    let started = Instant::now();
    if params.allow_partial_search_results {
        return Err(Kind::IllegalArgument.because("[allow_partial_search_results] can only be false").into());
    }
    let query = query.or_body(body.shift_remove("query").as_ref())?.unwrap_or_default();
    let mut request = Request { query, ..Request::parse(&body.into())? };
    overrides.apply(&mut request)?;
    request.source = source.filter()?.or(request.source);
    if params.rest_total_hits_as_int {
        demand_exact_total(&mut request)?;
    }

    let scope = Scope { typed_keys: params.typed_keys, ..scope.scope(target)? };
    let reply = match params.scroll {
        Some(Time(keep_alive)) => {
            node.metrics.search("scroll", node.coordinator.open_scroll(&scope, request, keep_alive)).await
        }
        None => node.metrics.search("search", node.coordinator.search(&scope, request)).await,
    };
    Ok(render(&reply?, started, params.rest_total_hits_as_int))
}

/// For `rest_total_hits_as_int`, which cannot say that a total is a lower bound.
pub(super) fn demand_exact_total(request: &mut Request) -> Result<(), Failure> {
    match request.track_total_hits.get_or_insert(Tracking::Exact) {
        Tracking::UpTo(limit) => Err(Kind::IllegalArgument
            .because(format_args!("[rest_total_hits_as_int] needs an exact total, but [track_total_hits] is {limit}"))),
        Tracking::Off | Tracking::Exact => Ok(()),
    }
}

pub(super) fn render(reply: &Reply, started: Instant, total_as_int: bool) -> JsonBytes {
    let mut out = Vec::with_capacity(512 + reply.hits.iter().map(|hit| hit.len() + 1).sum::<usize>());
    out.raw("{");
    if let Some(id) = &reply.scroll_id {
        out.raw(r#""_scroll_id":"#).value(&id.to_string()).raw(",");
    }
    out.raw(r#""took":"#).value(&started.elapsed().as_millis());
    out.raw(r#","timed_out":false,"_shards":"#).value(&Shards::from(reply.shards)).raw(r#","hits":{"#);
    match (reply.total, total_as_int) {
        (Some(total), true) => out.raw(r#""total":"#).value(&total.value).raw(","),
        (None, true) => out.raw(r#""total":-1,"#),
        (Some(Total { value, exact }), false) => {
            let relation = if exact { "eq" } else { "gte" };
            out.raw(r#""total":{"value":"#).value(&value).raw(r#","relation":"#).value(relation).raw("},")
        }
        (None, false) => &mut out,
    };
    out.raw(r#""max_score":"#).value(&reply.max_score).raw(r#","hits":["#);
    for (n, hit) in reply.hits.iter().enumerate() {
        out.raw(if n == 0 { "" } else { "," }).extend_from_slice(hit);
    }
    out.raw("]}");
    if let Some(aggregations) = &reply.aggregations {
        out.raw(r#","aggregations":"#).value(aggregations);
    }
    out.raw("}");
    JsonBytes(out)
}

#[derive(Serialize)]
struct Shards {
    total: u32,
    successful: u32,
    skipped: u32,
    failed: u32,
}

impl From<ShardSummary> for Shards {
    fn from(ShardSummary { total, successful, failed }: ShardSummary) -> Self {
        Self { total, successful, skipped: 0, failed }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CountRequest {
    query: Option<Value>,
}

#[derive(Serialize)]
pub(super) struct CountReply {
    count: u64,
    _shards: Shards,
}

pub(super) async fn count(
    State(node): State<Arc<Node>>,
    Indices(target, (scope, query)): Indices<(ScopeParams, QueryParams)>,
    Body(request): Body<CountRequest>,
) -> Result<Json<CountReply>, Error> {
    let query = query.or_body(request.query.as_ref())?.unwrap_or_default();
    let (count, shards) = node.metrics.search("count", node.coordinator.count(&scope.scope(target)?, query)).await?;
    Ok(Json(CountReply { count, _shards: shards.into() }))
}
