//! The figures of any number of shard copies, and the sections that show them.

use std::time::Duration;

use cluster::{Activity, CopyReport, LogSize, Tally};
use serde_json::{Map, Value, json};

use super::Placed;
use crate::api::metric::Metrics;

/// Those without a section name a part that Ostraca does not have, such as a cache.
pub(in crate::api) const INDEX_METRICS: [&str; 21] = [
    "bulk",
    "completion",
    "dense_vector",
    "docs",
    "fielddata",
    "flush",
    "get",
    "indexing",
    "mappings",
    "merge",
    "query_cache",
    "recovery",
    "refresh",
    "request_cache",
    "search",
    "segments",
    "shard_stats",
    "sparse_vector",
    "store",
    "translog",
    "warmer",
];

#[derive(Default)]
pub(in crate::api) struct Figures {
    pub(in crate::api) copies: u64,
    pub(in crate::api) docs: u64,
    pub(in crate::api) deleted_docs: u64,
    pub(in crate::api) bytes: u64,
    pub(in crate::api) segments: u64,
    pub(in crate::api) buffered_bytes: u64,
    pub(in crate::api) recovering: u64,
    pub(in crate::api) log: LogSize,
    pub(in crate::api) unflushed: LogSize,
    pub(in crate::api) activity: Activity,
}

impl<'a> FromIterator<&'a CopyReport> for Figures {
    fn from_iter<I: IntoIterator<Item = &'a CopyReport>>(copies: I) -> Self {
        let mut sum = Self::default();
        for CopyReport { stats, activity, log, unflushed, buffered_bytes, .. } in copies {
            sum.copies += 1;
            sum.docs += stats.docs;
            sum.deleted_docs += stats.deleted_docs;
            sum.bytes += stats.bytes;
            sum.segments += u64::from(stats.segments);
            sum.buffered_bytes += buffered_bytes;
            sum.recovering += u64::from(stats.recovery.finished_ms.is_none());
            sum.activity += *activity;
            for (sum, part) in [(&mut sum.log, log), (&mut sum.unflushed, unflushed)] {
                sum.operations += part.operations;
                sum.bytes += part.bytes;
            }
        }
        sum
    }
}

type Section = fn(&Figures) -> Value;

/// Each with its metric and its key.
const SECTIONS: [(&str, &str, Section); 12] = [
    ("docs", "docs", |it| json!({"count": it.docs, "deleted": it.deleted_docs})),
    ("shard_stats", "shard_stats", |it| json!({"total_count": it.copies})),
    ("store", "store", |it| json!({"size_in_bytes": it.bytes, "total_data_set_size_in_bytes": it.bytes})),
    ("indexing", "indexing", |it| indexing(&it.activity)),
    ("get", "get", |it| gets(&it.activity)),
    ("search", "search", |it| searches(&it.activity)),
    ("merge", "merges", |it| merges(&it.activity)),
    ("refresh", "refresh", |it| totals(it.activity.refreshes)),
    ("flush", "flush", |it| totals(it.activity.flushes)),
    ("segments", "segments", |it| json!({"count": it.segments, "index_writer_memory_in_bytes": it.buffered_bytes})),
    ("translog", "translog", log),
    ("recovery", "recovery", |it| json!({"current_as_target": it.recovering})),
];

impl Figures {
    pub(in crate::api) fn of<'a, 'b: 'a>(copies: impl IntoIterator<Item = &'a Placed<'b>>) -> Self {
        copies.into_iter().map(|copy| copy.report).collect()
    }

    pub(in crate::api) fn render(&self, metrics: &Metrics) -> Value {
        let wanted = SECTIONS.iter().filter(|(metric, ..)| metrics.has(metric));
        Map::from_iter(wanted.map(|(_, key, section)| ((*key).to_owned(), section(self)))).into()
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

fn totals(tally: Tally) -> Value {
    json!({"total": tally.total, "total_time_in_millis": millis(tally.time)})
}

fn indexing(activity: &Activity) -> Value {
    json!({
        "index_total": activity.indexed.total,
        "index_time_in_millis": millis(activity.indexed.time),
        "index_failed": activity.failed_writes,
        "delete_total": activity.deleted.total,
        "delete_time_in_millis": millis(activity.deleted.time),
        "noop_update_total": activity.noop_updates,
    })
}

fn gets(Activity { found, missing, .. }: &Activity) -> Value {
    json!({
        "total": found.total + missing.total,
        "time_in_millis": millis(found.time + missing.time),
        "exists_total": found.total,
        "exists_time_in_millis": millis(found.time),
        "missing_total": missing.total,
        "missing_time_in_millis": millis(missing.time),
    })
}

fn searches(Activity { queries, fetches, .. }: &Activity) -> Value {
    json!({
        "query_total": queries.total,
        "query_time_in_millis": millis(queries.time),
        "query_current": queries.current,
        "fetch_total": fetches.total,
        "fetch_time_in_millis": millis(fetches.time),
    })
}

fn merges(activity: &Activity) -> Value {
    let mut merges = totals(activity.merges);
    merges["current"] = activity.merges.current.into();
    merges["total_size_in_bytes"] = activity.merged_bytes.into();
    merges
}

fn log(Figures { log, unflushed, .. }: &Figures) -> Value {
    json!({
        "operations": log.operations,
        "size_in_bytes": log.bytes,
        "uncommitted_operations": unflushed.operations,
        "uncommitted_size_in_bytes": unflushed.bytes,
    })
}
