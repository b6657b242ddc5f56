//! `_stats` and `_segments`: what the copies of some indices hold, and what they have done.

mod census;
mod cluster;
mod figures;

use std::collections::BTreeMap;
use std::sync::Arc;

use ::cluster::SegmentReport;
use axum::extract::State;
use model::{Health, IndexRecord};
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(super) use self::census::{Census, Placed};
pub(super) use self::cluster::of_cluster;
pub(super) use self::figures::{Figures, INDEX_METRICS};
use super::metric::Metrics;
use crate::Node;
use crate::http::{Error, Indices, JsonBytes, JsonWriter, Path, compute};

/// About how much of a reply one copy takes.
const COPY_BYTES: usize = 2000;

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    #[serde(alias = "node")]
    Cluster,
    Indices,
    Shards,
}

/// These choose among figures that Ostraca does not have.
#[derive(Deserialize)]
pub(super) struct Inert {
    #[serde(rename = "fields")]
    _fields: Option<String>,
    #[serde(rename = "completion_fields")]
    _completion_fields: Option<String>,
    #[serde(rename = "fielddata_fields")]
    _fielddata_fields: Option<String>,
    #[serde(rename = "include_unloaded_segments")]
    _include_unloaded_segments: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct StatsParams {
    level: Option<Level>,
    /// Whether naming a closed index is an error.
    forbid_closed_indices: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Chosen {
    metrics: Option<String>,
}

pub(super) async fn of_indices(
    State(node): State<Arc<Node>>,
    Path(Chosen { metrics }): Path<Chosen>,
    Indices(target, (params, _)): Indices<(StatsParams, Inert)>,
) -> Result<JsonBytes, Error> {
    let (metrics, level) = (Metrics::new(metrics.as_deref(), &INDEX_METRICS)?, params.level.unwrap_or(Level::Indices));
    let target = if params.forbid_closed_indices == Some(false) { target } else { target.needing_open() };
    let census = Census::take(&node, &target).await?;
    let mut out = Vec::new();
    out.raw(r#"{"_shards":"#).value(&census.summary()).raw(r#","_all":"#).value(&sums(&census.copies(), &metrics));
    if level >= Level::Indices {
        write_indices(&mut out, &census, |index, copies| {
            let mut reply = sums(copies, &metrics);
            reply["uuid"] = json!(index.id);
            reply["health"] = json!(Health::of(&census.state.cluster, [index]).status);
            reply["status"] = if index.closed { "close" } else { "open" }.into();
            if level == Level::Shards {
                reply["shards"] = by_shard(copies, |copy| copy.render(&metrics));
            }
            reply
        });
    }
    out.raw("}");
    Ok(JsonBytes(out))
}

fn sums(copies: &[Placed], metrics: &Metrics) -> Value {
    let primaries = Figures::of(copies.iter().filter(|copy| copy.is_primary()));
    json!({"primaries": primaries.render(metrics), "total": Figures::of(copies).render(metrics)})
}

/// Writes the member `indices`, one index at a time, since a tree of them all would take many times its text.
fn write_indices(out: &mut Vec<u8>, census: &Census, describe: impl Fn(&IndexRecord, &[Placed]) -> Value) {
    compute(census.summary().total as usize * COPY_BYTES, || {
        out.raw(r#","indices":{"#);
        for (position, index) in census.indices.iter().enumerate() {
            let described = describe(index, &census.of(index));
            out.raw(if position == 0 { "" } else { "," }).value(&index.name).raw(":").value(&described);
        }
        out.raw("}");
    });
}

fn by_shard(copies: &[Placed], describe: impl Fn(&Placed) -> Value) -> Value {
    let mut shards = BTreeMap::<u32, Vec<Value>>::new();
    copies.iter().for_each(|copy| shards.entry(copy.number()).or_default().push(describe(copy)));
    json!(shards)
}

pub(super) async fn segments(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
) -> Result<JsonBytes, Error> {
    let census = Census::take(&node, &target.needing_open()).await?;
    let mut out = Vec::new();
    out.raw(r#"{"_shards":"#).value(&census.summary());
    write_indices(&mut out, &census, |_, copies| json!({"shards": by_shard(copies, segments_of)}));
    out.raw("}");
    Ok(JsonBytes(out))
}

fn segments_of(copy: &Placed) -> Value {
    let segment = |(position, segment): (usize, &SegmentReport)| {
        let described = json!({
            "generation": position,
            "num_docs": segment.docs,
            "deleted_docs": segment.deleted_docs,
            "size_in_bytes": segment.bytes,
            "committed": segment.is_flushed,
            "search": true,
            "compound": true,
        });
        (segment.name.clone(), described)
    };
    let segments = &copy.report.segments;
    json!({
        "routing": copy.routing(),
        "num_committed_segments": segments.iter().filter(|segment| segment.is_flushed).count(),
        "num_search_segments": segments.len(),
        "segments": Map::from_iter(segments.iter().enumerate().map(segment)),
    })
}
