//! `_validate/query` and `_explain`: what a query means, and what it makes of one document.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::{Lookup, Scope, Target, Validated};
use model::{Failure, Kind};
use search::{Insight, Query, Question, Request, SourceFilter};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::query::QueryParams;
use super::source::SourceParams;
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ValidateParams {
    explain: bool,
    rewrite: bool,
    all_shards: bool,
}

/// A query that is not valid is an answer, and no error.
pub(super) async fn validate(
    State(node): State<Arc<Node>>,
    Indices(target, (params, query)): Indices<(ValidateParams, QueryParams)>,
    Body(body): Body<Map<String, Value>>,
) -> Result<Json<Value>, Error> {
    let query = match only_query(&query, &body) {
        Ok(query) => query.unwrap_or_default(),
        Err(failure) if params.explain => return Ok(Json(json!({"valid": false, "error": failure.to_string()}))),
        Err(_) => return Ok(Json(json!({"valid": false}))),
    };
    let shards = node.coordinator.validate(&target, query, params.rewrite, params.all_shards).await?;
    let explanations: Vec<_> = shards.iter().map(|shard| explanation(shard, params.all_shards)).collect();
    let mut reply = json!({
        "_shards": {"total": explanations.len(), "successful": explanations.len(), "failed": 0},
        "valid": shards.iter().all(|shard| shard.meaning.is_ok()),
    });
    if (params.explain || params.rewrite || params.all_shards) && !explanations.is_empty() {
        reply["explanations"] = explanations.into();
    }
    Ok(Json(reply))
}

fn explanation(Validated { index, shard, meaning }: &Validated, all_shards: bool) -> Value {
    let mut explanation = match meaning {
        Ok(meaning) => json!({"index": index, "valid": true, "explanation": meaning}),
        Err(failure) => json!({"index": index, "valid": false, "error": failure.to_string()}),
    };
    if all_shards {
        explanation["shard"] = (*shard).into();
    }
    explanation
}

fn only_query(params: &QueryParams, body: &Map<String, Value>) -> Result<Option<Query>, Failure> {
    match body.keys().find(|key| *key != "query") {
        Some(key) => Err(Kind::Parsing.because(format_args!("the request does not support [{key}]"))),
        None => params.or_body(body.get("query")),
    }
}

#[derive(Deserialize)]
pub(super) struct ExplainParams {
    routing: Option<String>,
    /// Every copy of a shard gives the same scores.
    #[serde(rename = "preference")]
    _preference: Option<String>,
}

/// It is read from the hit of a search for the document.
#[derive(Serialize, Deserialize)]
pub(super) struct Explained {
    _index: String,
    _id: String,
    matched: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Box<RawValue>>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    get: Option<Got>,
}

#[derive(Serialize, Deserialize)]
struct Got {
    _seq_no: u64,
    _primary_term: u64,
    #[serde(default)]
    found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    _source: Option<Box<RawValue>>,
}

pub(super) async fn explain(
    State(node): State<Arc<Node>>,
    Path((index, id)): Path<(String, String)>,
    Params((params, query, source)): Params<(ExplainParams, QueryParams, SourceParams)>,
    Body(body): Body<Map<String, Value>>,
) -> Result<(StatusCode, Json<Explained>), Error> {
    let trial = only_query(&query, &body)?
        .ok_or_else(|| Kind::Validation.because("Validation Failed: 1: query is missing;"))?;
    // The get follows an alias, and insists on one index and on a routing that is required.
    let routing = params.routing.filter(|routing| !routing.is_empty()).map(Arc::from);
    let mut lookup =
        Lookup { index: index.as_str().into(), id, routing, version: None, realtime: false, refresh: false };
    node.coordinator.get(&mut lookup).await?;

    let source = source.filter()?;
    let shows_document = source.is_some();
    let document = Query::parse(&json!({"ids": {"values": [lookup.id]}}))?;
    let request = Request {
        query: document.clone(),
        source: source.or(Some(SourceFilter::disabled())),
        seq_no_primary_term: true,
        insight: Insight { trial: Some((trial, Question::Explanation)), ..Insight::default() },
        ..Request::default()
    };
    let routing = vec![lookup.routing.as_deref().unwrap_or(&lookup.id).to_owned()];
    let scope = Scope { target: Target::new(&*lookup.index), routing, ..Scope::default() };
    let Some(hit) = node.coordinator.search(&scope, request).await?.hits.pop() else {
        let (_index, _id) = (lookup.index.to_string(), lookup.id);
        return Ok((
            StatusCode::NOT_FOUND,
            Json(Explained { _index, _id, matched: false, explanation: None, get: None }),
        ));
    };
    let unreadable = |error| Kind::Internal.because(error);
    let got = Got { found: true, ..serde_json::from_slice(&hit).map_err(unreadable)? };
    let mut explained =
        Explained { get: shows_document.then_some(got), ..serde_json::from_slice(&hit).map_err(unreadable)? };
    let alias = Scope { target: Target::new(&index), ..scope };
    let itself = Request { query: document, ..Request::default() };
    if *lookup.index != index && node.coordinator.count(&alias, itself).await?.0 == 0 {
        let why = json!({"value": 0.0, "description": "no match on the filter of the alias", "details": []});
        (explained.matched, explained.explanation) =
            (false, Some(serde_json::value::to_raw_value(&why).map_err(unreadable)?));
    }
    Ok((StatusCode::OK, Json(explained)))
}
