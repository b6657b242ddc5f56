//! What it costs to open scrolls, and to leave them open.

use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Bench, timed};
use crate::index::Index;
use crate::memory::{self, Memory};
use crate::queries;
use crate::report::{Report, Unit, median};
use crate::work::scroll::scroll_id;

/// Somewhat below the default limit, which OpenSearch counts in shards.
const ALLOWED: usize = 400;

/// How many searches warm an engine up, and how many are then timed.
const SEARCHES: usize = 1000;

struct Cost {
    opened: usize,
    opening: Option<f64>,
    searching: Option<f64>,
    memory: Memory,
}

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let needed = bench.paging.scrolls.get() * bench.paging.shards.get();
    let costs = bench.each(|index| {
        let limit = |limit: Value| {
            let body = json!({"transient": {"search.max_open_scroll_context": limit}}).to_string();
            let mut client = index.engine.client();
            if needed > ALLOWED { client.send("PUT", "/_cluster/settings", body.as_bytes()).map(drop) } else { Ok(()) }
        };
        limit((needed + ALLOWED).into())?;
        let mut ids = Vec::new();
        let cost = open(index, bench, &mut ids);
        let cleared = ids.chunks(500).try_for_each(|ids| {
            let body = json!({"scroll_id": ids}).to_string();
            index.engine.client().send("DELETE", "/_search/scroll", body.as_bytes()).map(drop)
        });
        let restored = limit(Value::Null);
        cost.and_then(|cost| cleared.and(restored).map(|()| cost))
    })?;
    report.section("open scrolls".to_owned());
    report.add("scrolls opened", Unit::Count, costs.iter().map(|cost| Some(cost.opened as f64)));
    report.add("memory added", Unit::Bytes, costs.iter().map(|cost| cost.memory.added()));
    report.add("opening one", Unit::Seconds, costs.iter().map(|cost| cost.opening));
    report.add("the same search without a scroll", Unit::Seconds, costs.iter().map(|cost| cost.searching));
    report.add(
        "opening against searching",
        Unit::Ratio,
        costs.iter().map(|cost| Some(cost.opening? / cost.searching?)),
    );
    Ok(())
}

fn open(index: &Index, bench: &Bench, ids: &mut Vec<String>) -> Result<Cost> {
    let (mut client, mut rng) = (index.engine.client(), Rng::with_seed(bench.paging.staging.seed));
    let mut search = |parameter: &str| {
        let (path, body) =
            (index.path(&format!("_search?{parameter}")), queries::term(bench.data, &mut rng).to_string());
        let (seconds, reply) = timed(|| client.send("POST", &path, body.as_bytes()))?;
        anyhow::Ok((seconds, scroll_id(reply).map(str::to_owned)))
    };
    let searches = (0..2 * SEARCHES.min(bench.paging.scrolls.get())).map(|_| Ok(search("request_cache=false")?.0));
    let searches = searches.collect::<Result<Vec<_>>>()?;

    let (deadline, mut openings) = (bench.deadline(), Vec::new());
    let ((), memory) = memory::during(index.engine, || {
        while ids.is_empty() || ids.len() < bench.paging.scrolls.get() && Instant::now() < deadline {
            let (seconds, id) = search("scroll=30m")?;
            openings.push(seconds);
            ids.push(id?);
        }
        Ok(())
    })?;
    let next = json!({"scroll_id": ids[0], "scroll": "30m"}).to_string();
    ensure!(client.exchange("POST", "/_search/scroll", next.as_bytes())?.0.is_success(), "the first scroll is gone");
    let searching = median(searches[searches.len() / 2..].iter().copied());
    Ok(Cost { opened: ids.len(), opening: median(openings), searching, memory })
}
