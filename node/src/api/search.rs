//! `_search` and `_count`.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::response::Response;
use coordinator::{Partial, Scope, Target};
use model::{Failure, Kind};
use search::{Request, SortKey, Tracking};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::query::QueryParams;
use super::search_reply::{Shards, respond};
use super::source::SourceParams;
use super::tasks::Sender;
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Time};

/// What `_tasks` calls a search.
pub(super) const ACTION: &str = "indices:data/read/search";

/// The parameters that say where to search.
#[derive(Deserialize)]
pub(super) struct ScopeParams {
    pub(super) routing: Option<Vec<String>>,
    pub(super) preference: Option<String>,
}

impl ScopeParams {
    pub(super) fn scope(self, target: Target) -> Result<Scope, Failure> {
        let mut routing = self.routing.unwrap_or_default();
        routing.retain(|key| !key.is_empty());
        let shards = preferred_shards(self.preference.as_deref().unwrap_or_default())?;
        Ok(Scope { target, routing, shards, ..Scope::default() })
    }
}

/// The numbers after `_shards:`. All copies of a shard have the same segments, so a wish for one of them cannot change
/// an answer. A demand could, by failing.
fn preferred_shards(preference: &str) -> Result<Vec<u32>, Failure> {
    let refusal = || Kind::IllegalArgument.because(format_args!("the [preference] [{preference}] is not supported"));
    let (shards, copy) = match preference.strip_prefix("_shards:") {
        Some(rest) => {
            let (numbers, copy) = rest.split_once('|').unwrap_or((rest, ""));
            (numbers.split(',').map(str::parse).collect::<Result<_, _>>().map_err(|_| refusal())?, copy)
        }
        None => (Vec::new(), preference),
    };
    let is_wish = matches!(copy, "_local" | "_primary_first" | "_replica_first") || copy.starts_with("_prefer_nodes:");
    if is_wish || !copy.starts_with('_') { Ok(shards) } else { Err(refusal()) }
}

#[derive(Deserialize)]
pub(super) struct SearchParams {
    scroll: Option<Time>,
    search_type: Option<SearchType>,
    #[serde(default)]
    typed_keys: bool,
    #[serde(default)]
    rest_total_hits_as_int: bool,
    allow_partial_search_results: Option<bool>,
    pre_filter_shard_size: Option<u32>,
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
    include_named_queries_score: Option<bool>,
    terminate_after: Option<String>,
    timeout: Option<String>,
    max_result_size: Option<String>,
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
            ("include_named_queries_score", self.include_named_queries_score.into()),
            ("terminate_after", self.terminate_after.into()),
            ("timeout", self.timeout.into()),
            ("max_result_size", self.max_result_size.into()),
        ];
        options.iter().filter(|(_, value)| !value.is_null()).try_for_each(|(name, value)| request.set(name, value))
    }
}

/// A `term` suggester, named after its field.
#[derive(Deserialize)]
pub(super) struct SuggestParams {
    suggest_field: Option<String>,
    suggest_text: Option<String>,
    suggest_mode: Option<String>,
    suggest_size: Option<u32>,
}

impl SuggestParams {
    fn to_json(&self) -> Option<Value> {
        let field = self.suggest_field.as_ref()?;
        let term = serde_json::json!({"field": field, "suggest_mode": self.suggest_mode, "size": self.suggest_size});
        Some(serde_json::json!({field: {"text": self.suggest_text, "term": term}}))
    }
}

/// Parameters that tune how Elasticsearch does the work, and cannot change the answer.
#[derive(Deserialize)]
#[expect(dead_code, reason = "they are only checked")]
pub(super) struct TuningParams {
    stats: Option<Vec<String>>,
    request_cache: Option<bool>,
    batched_reduce_size: Option<u32>,
    max_concurrent_shard_requests: Option<u32>,
    ccs_minimize_roundtrips: Option<bool>,
    ignore_throttled: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SearchType {
    QueryThenFetch,
    DfsQueryThenFetch,
}

type AllParams = (SearchParams, ScopeParams, QueryParams, BodyParams, SourceParams, SuggestParams, TuningParams);

pub(super) async fn search(
    State(node): State<Arc<Node>>,
    Sender(origin): Sender,
    Indices(target, (params, scope, query, overrides, source, suggest, _)): Indices<AllParams>,
    Body(mut body): Body<Map<String, Value>>,
) -> Result<Response, Error> {
    let started = Instant::now();
    let query = query.or_body(body.shift_remove("query").as_ref())?;
    body.extend(suggest.to_json().map(|json| ("suggest".to_owned(), json)));
    let mut request = Request::parse(&body.into())?;
    request.query = query.unwrap_or(request.query);
    overrides.apply(&mut request)?;
    request.source = source.filter()?.or(request.source);
    if params.rest_total_hits_as_int {
        demand_exact_total(&mut request)?;
    }

    let (typed_keys, partial) = (params.typed_keys, Partial::allowed(params.allow_partial_search_results));
    let shares_statistics = params.search_type == Some(SearchType::DfsQueryThenFetch);
    let pre_filter_shard_size = params.pre_filter_shard_size;
    let scope = Scope { typed_keys, partial, shares_statistics, pre_filter_shard_size, ..scope.scope(target)? };
    let search = pin!(async {
        match params.scroll {
            Some(Time(keep_alive)) => node.coordinator.stream_new_scroll(&scope, request, keep_alive).await,
            None => node.coordinator.stream_search(&scope, request).await,
        }
    });
    let kind = if params.scroll.is_some() { "scroll" } else { "search" };
    let reply = node.metrics.search(kind, node.coordinator.watch(ACTION, &origin, search)).await;
    respond(reply?, started, params.rest_total_hits_as_int).await
}

/// For `rest_total_hits_as_int`, which cannot say that a total is a lower bound.
pub(super) fn demand_exact_total(request: &mut Request) -> Result<(), Failure> {
    match request.track_total_hits.get_or_insert(Tracking::Exact) {
        Tracking::UpTo(limit) => Err(Kind::IllegalArgument
            .because(format_args!("[rest_total_hits_as_int] needs an exact total, but [track_total_hits] is {limit}"))),
        Tracking::Off | Tracking::Exact => Ok(()),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CountRequest {
    query: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct CountParams {
    min_score: Option<String>,
    terminate_after: Option<String>,
    #[serde(rename = "ignore_throttled")]
    _ignore_throttled: Option<bool>,
}

#[derive(Serialize)]
pub(super) struct CountReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    terminated_early: Option<bool>,
    count: u64,
    _shards: Shards,
}

pub(super) async fn count(
    State(node): State<Arc<Node>>,
    Sender(origin): Sender,
    Indices(target, (scope, query, params)): Indices<(ScopeParams, QueryParams, CountParams)>,
    Body(body): Body<CountRequest>,
) -> Result<Json<CountReply>, Error> {
    let mut request = Request { query: query.or_body(body.query.as_ref())?.unwrap_or_default(), ..Request::default() };
    for (name, value) in [("min_score", params.min_score), ("terminate_after", params.terminate_after)] {
        value.map_or(Ok(()), |value| request.set(name, &value.into()))?;
    }
    let scope = Scope { partial: Partial::Usual, ..scope.scope(target)? };
    let count = pin!(node.coordinator.count(&scope, request));
    let (count, reply) = node.metrics.search("count", node.coordinator.watch(ACTION, &origin, count)).await?;
    Ok(Json(CountReply { terminated_early: reply.terminated_early, count, _shards: Shards::of(&reply) }))
}
