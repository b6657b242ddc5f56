//! The reply to a search, written a part of its hits at a time.

use std::time::Instant;

use axum::response::Response;
use coordinator::{Hits, Reply, ShardFailure, ShardSummary, Summary, Total};
use futures::{Stream, stream};
use model::Failure;
use serde::Serialize;
use serde_json::{Value, json};

use crate::http::{Cause, Error, JsonWriter, stream_json};

pub(super) async fn respond(reply: Reply<Hits>, started: Instant, total_as_int: bool) -> Result<Response, Error> {
    stream_json(pieces(reply, started, total_as_int, "")).await
}

/// `last_members` is JSON syntax for the end of the object.
pub(super) fn pieces(
    reply: Reply<Hits>,
    started: Instant,
    total_as_int: bool,
    last_members: &'static str,
) -> impl Stream<Item = Result<Vec<u8>, Failure>> + Send + use<> {
    let head = head(&reply, started, total_as_int);
    stream::try_unfold(Some((head, reply)), move |state| async move {
        let Some((mut out, mut reply)) = state else { return Ok(None) };
        let hits = reply.hits.next().await?;
        out.reserve(64 + hits.iter().map(|hit| hit.len() + 1).sum::<usize>());
        for (n, hit) in hits.iter().enumerate() {
            out.raw(if n == 0 { "" } else { "," }).extend_from_slice(hit);
        }
        if !reply.hits.is_done() {
            return Ok(Some((out, Some((Vec::from(","), reply)))));
        }
        out.raw("]}");
        if let Some(aggregations) = &reply.aggregations {
            out.raw(r#","aggregations":"#).value(aggregations);
        }
        if let Some(suggest) = &reply.suggest {
            out.raw(r#","suggest":"#).extend_from_slice(suggest);
        }
        out.raw(last_members).raw("}");
        Ok(Some((out, None)))
    })
}

/// All that comes before the first hit.
fn head(reply: &Summary, started: Instant, total_as_int: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(512);
    out.raw("{");
    if let Some(id) = &reply.scroll_id {
        out.raw(r#""_scroll_id":"#).value(&id.to_string()).raw(",");
    }
    if let Some(id) = &reply.pit_id {
        out.raw(r#""pit_id":"#).value(&id.to_string()).raw(",");
    }
    out.raw(r#""took":"#).value(&started.elapsed().as_millis()).raw(r#","timed_out":"#).value(&reply.timed_out);
    if let Some(terminated_early) = reply.terminated_early {
        out.raw(r#","terminated_early":"#).value(&terminated_early);
    }
    if reply.truncated {
        out.raw(r#","truncated":true"#);
    }
    out.raw(r#","_shards":"#).value(&Shards::of(reply)).raw(r#","hits":{"#);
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
    out
}

#[derive(Serialize)]
pub(super) struct Shards {
    total: u32,
    successful: u32,
    skipped: u32,
    failed: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<Value>,
}

impl Shards {
    pub(super) fn of(search: &Summary) -> Self {
        Self {
            skipped: search.skipped,
            failures: search.failures.iter().map(describe).collect(),
            ..search.shards.into()
        }
    }
}

fn describe(ShardFailure { index, shard, failure }: &ShardFailure) -> Value {
    json!({"shard": shard, "index": index, "node": null, "reason": Cause(failure)})
}

impl From<ShardSummary> for Shards {
    fn from(ShardSummary { total, successful, failed }: ShardSummary) -> Self {
        Self { total, successful, skipped: 0, failed, failures: Vec::new() }
    }
}
