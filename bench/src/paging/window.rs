//! The memory for one page far into a raised window.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::walk::last_sort;
use super::{Bench, MAX_RESULT_WINDOW, timed};
use crate::index::Index;
use crate::memory;
use crate::report::{Report, Unit};

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let fields = &bench.data.schema.fields;
    let from = bench.data.documents.len().min(2 * MAX_RESULT_WINDOW) * 49 / 100;
    let sorts = [("time", fields.axis), ("a scattered number", fields.number), ("a keyword", fields.unique)];
    let runs = bench.each(|index| {
        sorts.iter().try_for_each(|(_, key)| page(index, key, 0).map(drop))?;
        memory::during(index.engine, || sorts.iter().map(|(_, key)| page(index, key, from)).collect::<Result<Vec<_>>>())
    })?;

    report.section(format!("ten hits from {from}"));
    for (n, (name, _)) in sorts.iter().enumerate() {
        let ends = Vec::from_iter(runs.iter().map(|(pages, _)| &pages[n].1));
        ensure!(ends.iter().all(|end| end.is_array() && *end == ends[0]), "the pages by {name} end at {ends:?}");
        report.add(&format!("by {name}"), Unit::Seconds, runs.iter().map(|(pages, _)| Some(pages[n].0)));
    }
    report.add("memory added, at its peak", Unit::Bytes, runs.iter().map(|(_, memory)| memory.added()));
    Ok(())
}

/// Its seconds, and where it ends.
fn page(index: &Index, key: &str, from: usize) -> Result<(f64, Value)> {
    let (mut client, body) = (index.engine.client(), json!({"from": from, "sort": [{key: "desc"}]}).to_string());
    timed(|| client.send("POST", &index.path("_search?request_cache=false"), body.as_bytes()).map(last_sort))
}
