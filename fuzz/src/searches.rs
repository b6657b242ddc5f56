//! Searches, from their JSON to their rendered hits, on a small shard with a field of most types.

use std::sync::LazyLock;

use engine::fixture::Fixture;
use model::settings::IndexSettings;
use model::{IndexId, IndexRecord};
use search::{AggregationLimits, Error, Plan, Request, Shard};
use serde_json::{Value, json};

use crate::requests::{DOCUMENTS, mappings};
use crate::{NOW_MS, is_accepted, owned};

pub fn search(body: &[u8]) -> bool {
    serde_json::from_slice(body).is_ok_and(|body| is_accepted(run(&body)))
}

pub(crate) fn searches() -> Vec<Vec<u8>> {
    owned(include_str!("../seeds/searches.txt").lines())
}

pub fn query_string(text: &[u8]) -> bool {
    let is_accepted_as =
        |kind: &str| is_accepted(run(&json!({"query": {kind: {"query": String::from_utf8_lossy(text)}}})));
    is_accepted_as("query_string") & is_accepted_as("simple_query_string")
}

pub(crate) fn query_strings() -> Vec<Vec<u8>> {
    owned([
        r#"t:(red OR "blue pots"~2)^3 AND NOT k:a* -n:[1 TO 5} +_exists_:d"#,
        r"d:>=now-1y\/d || i:10.0.0.1 && !t:pto~1 k:/[ab].?/ l.a.b:x",
        r"(pot | jar) + -é\ ? t.\*:fired f:{* TO 1e3]",
    ])
}

fn run(body: &Value) -> Result<(), Error> {
    const LIMITS: AggregationLimits = AggregationLimits { max_buckets: 2000, shards: 1 };
    static SHARD: LazyLock<Shard> = LazyLock::new(shard);
    let (plan, window) = Plan::new(Request::parse(body)?, &[("pots", SHARD.mapping)])?;
    let found = plan.search(&SHARD, 0, &window, LIMITS, None)?;
    plan.fetch(&[(0, *SHARD)], &found.hits, usize::MAX)?;
    window.aggregations.finish(found.aggregations, LIMITS, true)?;
    window.suggest.finish(found.suggested, true).map(drop)
}

/// Two segments, and a document that is replaced.
fn shard() -> Shard<'static> {
    let mut fixture = Fixture::new(mappings());
    for ids in [0..4, 3..7] {
        for (id, source) in ids.zip(DOCUMENTS.lines()) {
            fixture.index(&id.to_string(), &serde_json::from_str(source).unwrap());
        }
        fixture.refresh();
    }
    let index = IndexRecord::new(IndexId(1), "pots", IndexSettings::default(), 0);
    let (index, mapping, checkpoint) = Box::leak(Box::new((index, fixture.mapping(), fixture.refresh())));
    Shard::new(index, mapping, checkpoint, NOW_MS)
}
