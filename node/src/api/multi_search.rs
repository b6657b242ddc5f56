//! `_msearch`: several searches in one request, each a header line and a body line.
//!
//! A line that is malformed fails the request before anything runs. A search that fails when it runs fails alone.

use std::num::NonZeroUsize;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::response::Response;
use coordinator::{Partial, Scope, Target, TargetOptions};
use futures::{StreamExt, stream};
use model::{Failure, Kind};
use search::Request;
use serde::Deserialize;

use super::List;
use super::search::{ACTION, ScopeParams, SearchType, TuningParams, demand_exact_total};
use super::search_reply::pieces;
use super::tasks::Sender;
use crate::Node;
use crate::http::{Error, Indices, JsonWriter, Parsed, compute, parse_object, stream_json};

const MAX_SEARCHES: usize = 10_000;
const MAX_CONCURRENT: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct MultiParams {
    routing: Option<Vec<String>>,
    search_type: Option<SearchType>,
    typed_keys: bool,
    rest_total_hits_as_int: bool,
    max_concurrent_searches: Option<NonZeroUsize>,
    pre_filter_shard_size: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    #[serde(alias = "indices")]
    index: Option<List>,
    routing: Option<List>,
    preference: Option<String>,
    ignore_unavailable: Option<bool>,
    allow_no_indices: Option<bool>,
    expand_wildcards: Option<List>,
    allow_partial_search_results: Option<bool>,
    search_type: Option<SearchType>,
    #[serde(rename = "request_cache")]
    _request_cache: Option<bool>,
    #[serde(rename = "ccs_minimize_roundtrips")]
    _ccs_minimize_roundtrips: Option<bool>,
    #[serde(rename = "ignore_throttled")]
    _ignore_throttled: Option<bool>,
}

impl Header {
    /// What it leaves open, the URL decides.
    fn scope(self, usual: &Target, params: &MultiParams) -> Result<Scope, Failure> {
        let expand = self.expand_wildcards.map(List::wildcard_kinds).transpose()?;
        let options = TargetOptions {
            ignore_unavailable: self.ignore_unavailable.or(usual.options.ignore_unavailable),
            allow_no_indices: self.allow_no_indices.or(usual.options.allow_no_indices),
            expand_wildcards: expand.or_else(|| usual.options.expand_wildcards.clone()),
            ..TargetOptions::default()
        };
        let expression = self.index.and_then(List::expression);
        let target = Target { expression: expression.or_else(|| usual.expression.clone()), options };
        let routing = self.routing.map(List::items).or_else(|| params.routing.clone());
        Ok(Scope {
            typed_keys: params.typed_keys,
            pre_filter_shard_size: params.pre_filter_shard_size,
            shares_statistics: self.search_type.or(params.search_type) == Some(SearchType::DfsQueryThenFetch),
            partial: Partial::allowed(self.allow_partial_search_results),
            ..ScopeParams { routing, preference: self.preference }.scope(target)?
        })
    }
}

/// A blank line is an empty header, unless it is one too many at the start.
fn parse(body: &[u8], target: &Target, params: &MultiParams) -> Result<Vec<(Scope, Request)>, Failure> {
    let mut lines: Vec<_> =
        body.trim_ascii_end().split(|&byte| byte == b'\n').zip(1..).take(2 * MAX_SEARCHES + 2).collect();
    if lines.len() % 2 == 1 && lines[0].0.trim_ascii().is_empty() {
        lines.remove(0);
    }
    let (pairs, rest) = lines.as_chunks();
    if !rest.is_empty() || !(1..=MAX_SEARCHES).contains(&pairs.len()) {
        let reason =
            format!("the body must hold from 1 to {MAX_SEARCHES} searches, each a header line and a body line");
        return Err(Kind::Validation.because(reason));
    }
    let at = |number: usize| move |Failure { kind, reason }| kind.because(format_args!("line [{number}]: {reason}"));
    let request = |line| {
        let mut request = Request::parse(&parse_object(line)?)?;
        if params.rest_total_hits_as_int {
            demand_exact_total(&mut request)?;
        }
        Ok(request)
    };
    let searches = pairs.iter().map(|&[(header, first), (body, second)]| {
        let scope = parse_object(header).and_then(|header: Header| header.scope(target, params));
        Ok((scope.map_err(at(first))?, request(body).map_err(at(second))?))
    });
    searches.collect()
}

pub(super) async fn search(
    State(node): State<Arc<Node>>,
    Sender(origin): Sender,
    Indices(target, (params, _)): Indices<(MultiParams, TuningParams)>,
    Parsed(payload): Parsed,
) -> Result<Response, Error> {
    let started = Instant::now();
    let searches = compute(payload.bytes.len(), || parse(&payload.bytes, &target, &params))?;
    let total_as_int = params.rest_total_hits_as_int;
    let run = move |(scope, request): (Scope, Request)| {
        let (node, origin) = (node.clone(), origin.clone());
        async move {
            let started = Instant::now();
            let search = pin!(node.coordinator.stream_search(&scope, request));
            match node.metrics.search("search", node.coordinator.watch(ACTION, &origin, search)).await {
                Ok(reply) => pieces(reply, started, total_as_int, r#","status":200"#).left_stream(),
                Err(failure) => stream::iter([Ok(refusal(failure))]).right_stream(),
            }
        }
    };
    let concurrent = params.max_concurrent_searches.map_or(MAX_CONCURRENT, usize::from).min(MAX_CONCURRENT);
    let replies = stream::iter(searches).map(run).buffered(concurrent).enumerate().flat_map(|(position, reply)| {
        stream::iter([Ok(Vec::from(if position == 0 { r#"{"responses":["# } else { "," }))]).chain(reply)
    });
    let end = stream::once(async move {
        // The searches count against the budget for bodies until the last has run.
        drop(payload);
        Ok(format!(r#"],"took":{}}}"#, started.elapsed().as_millis()).into_bytes())
    });
    stream_json(replies.chain(end)).await
}

fn refusal(failure: Failure) -> Vec<u8> {
    let ((status, _), mut out) = (failure.kind.class(), Vec::from("{"));
    Error(failure).write_member(&mut out).raw(r#","status":"#).value(&status).raw("}");
    out
}
