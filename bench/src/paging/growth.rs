//! How the time of a whole scroll grows with its length, when its order has nothing to do with that of the index.
//!
//! An engine that looks at every match for every page takes 64 times as long for 8 times the documents.

use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;

use super::Bench;
use super::walk::{Page, Walk, check_ends};
use crate::index::Index;
use crate::report::{Report, Unit};

const SHARES: [f64; 4] = [0.125, 0.25, 0.5, 1.0];

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (data, fields) = (bench.data, &bench.data.schema.fields);
    for (kind, key) in [("number", fields.number), ("keyword", fields.unique)] {
        let walks = SHARES.map(|share| {
            let last = data.quantile(share);
            let search = json!({"query": {"range": {fields.axis: {"lte": last}}}, "sort": [key]});
            let hits = data.documents.partition_point(|(value, _)| *value <= last);
            Walk { scrolls: true, search, page_size: bench.paging.page_size.get(), hits }
        });
        let runs = bench.each(|index| run(&walks, index, bench.deadline())).context(key)?;
        let seconds = |run: &[Vec<Page>], n: usize| Some(run.get(n)?.iter().map(|page| page.seconds).sum::<f64>());

        report.section(format!("a whole scroll by a scattered {kind}"));
        for (n, walk) in walks.iter().enumerate() {
            check_ends(&Vec::from_iter(runs.iter().filter_map(|run| Some(&run.get(n)?[..])))).context(key)?;
            report.add(&format!("{} documents", walk.hits), Unit::Seconds, runs.iter().map(|run| seconds(run, n)));
        }
        let work = |n: usize| walks[n].hits as f64 * (walks[n].hits as f64).ln();
        for n in [1, SHARES.len() - 1] {
            let name = format!("{} times the documents (n log n is {:.1}x)", 1 << n, work(n) / work(0));
            report.add(&name, Unit::Ratio, runs.iter().map(|run| Some(seconds(run, n)? / seconds(run, 0)?)));
        }
        for (index, _) in bench.indices.iter().zip(&runs).filter(|(_, run)| run.len() < walks.len()) {
            let patience = bench.paging.patience;
            report.note(format!("{} did not finish its scrolls by {kind} in {patience} s.", index.engine));
        }
    }
    Ok(())
}

/// The walks that ended before the deadline. The first is also run before, untimed.
fn run(walks: &[Walk], index: &Index, deadline: Instant) -> Result<Vec<Vec<Page>>> {
    let mut whole = Vec::new();
    walks[0].run(index, deadline)?;
    for walk in walks {
        let pages = walk.run(index, deadline)?;
        if pages.len() < walk.pages() {
            break;
        }
        whole.push(pages);
    }
    Ok(whole)
}
