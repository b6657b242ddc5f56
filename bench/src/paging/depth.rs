//! What a page costs, by how many hits lie before it.
//!
//! One page is too short to time alone, so each figure is the median of neighbouring pages, over several walks if
//! there is time for them.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::plot::{self, Curve};
use super::walk::{Page, Walk, check_ends};
use super::{Bench, MAX_RESULT_WINDOW, timed};
use crate::index::Index;
use crate::report::{Report, Unit, median};

/// How many pages make a figure of the table.
const NEIGHBOURS: usize = 20;
const MAX_WALKS: usize = 5;

/// How long each engine reads early pages, untimed.
const WARM_UP: Duration = Duration::from_millis(2500);
const WARM_UP_PAGES: usize = 50;

/// The same walk, several times.
struct Walks(Vec<Vec<Page>>);

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (fields, page_size) = (&bench.data.schema.fields, bench.paging.page_size.get());
    let hits = bench.data.documents.len();
    let mut curves = Vec::new();
    for (name, scrolls, sort) in [
        ("scroll by _doc", true, json!(["_doc"])),
        ("scroll by time", true, json!([{fields.axis: "desc"}])),
        ("search_after by time", false, json!([{fields.axis: "desc"}, fields.unique])),
    ] {
        let walk = Walk { scrolls, search: json!({"sort": sort}), page_size, hits };
        let walks = bench.each(|index| repeat(&walk, index, bench)).context(name)?;
        if sort[0] != "_doc" {
            check_ends(&Vec::from_iter(walks.iter().map(|walks| &walks.0[0][..]))).context(name)?;
        }
        report.section(name.to_owned());
        let width = NEIGHBOURS.min(walk.pages() / 2);
        let early = Vec::from_iter(walks.iter().map(|walks| walks.cost(1..1 + width)));
        let late =
            Vec::from_iter(walks.iter().map(|walks| walks.cost(walks.length().saturating_sub(width)..walks.length())));
        report.add("pages read", Unit::Count, walks.iter().map(|walks| Some(walks.length() as f64)));
        report.add(&format!("a page, of the {width} from page 2 on"), Unit::Seconds, early.clone());
        report.add(&format!("a page, of the last {width}"), Unit::Seconds, late.clone());
        report.add(
            "last against early",
            Unit::Ratio,
            late.iter().zip(early).map(|(late, early)| Some((*late)? / early?)),
        );
        curves.push(Curve { name, points: walks.iter().map(|walks| walks.curve(page_size)).collect() });
    }

    let points = bench.each(|index| by_offset(index, &json!([{fields.axis: "desc"}]), page_size, hits))?;
    report.section("from by time".to_owned());
    for n in points[0].len().checked_sub(1).map(|last| [0, last]).into_iter().flatten() {
        report.add(&format!("from {}", points[0][n].0), Unit::Seconds, points.iter().map(|points| Some(points[n].1)));
    }
    curves.push(Curve { name: "from by time", points });

    let engines = Vec::from_iter(bench.indices.iter().map(|index| index.engine.to_string()));
    bench.paging.plot.iter().try_for_each(|path| plot::write(path, &engines, &curves, page_size))
}

fn repeat(walk: &Walk, index: &Index, bench: &Bench) -> Result<Walks> {
    let early = Walk { search: walk.search.clone(), hits: walk.hits.min(WARM_UP_PAGES * walk.page_size), ..*walk };
    let warm = (Instant::now() + WARM_UP).min(bench.deadline());
    for _ in (0..WARM_UP_PAGES).take_while(|_| Instant::now() < warm) {
        early.run(index, warm)?;
    }
    let (start, deadline, mut walks) = (Instant::now(), bench.deadline(), Vec::new());
    while walks.is_empty() || walks.len() < MAX_WALKS && start.elapsed() < (deadline - start) / 8 {
        walks.push(walk.run(index, deadline)?);
    }
    Ok(Walks(walks))
}

impl Walks {
    fn length(&self) -> usize {
        self.0[0].len()
    }

    fn cost(&self, pages: Range<usize>) -> Option<f64> {
        median(self.0.iter().flat_map(|walk| walk.iter().take(pages.end).skip(pages.start)).map(|page| page.seconds))
    }

    /// A point for each run of pages, from the second on. Each run is twice as long as the one before.
    fn curve(&self, page_size: usize) -> Vec<(f64, f64)> {
        let runs = doublings(self.length()).map(|start| start..(2 * start).min(self.length()));
        runs.filter_map(|run| Some((((run.start + run.end - 1) * page_size / 2) as f64, self.cost(run)?))).collect()
    }
}

/// The depth and the median cost of three pages, at each doubling and at the end of the window.
fn by_offset(index: &Index, sort: &Value, page_size: usize, hits: usize) -> Result<Vec<(f64, f64)>> {
    let last = (hits.min(MAX_RESULT_WINDOW) / page_size).saturating_sub(1);
    let (mut client, path) = (index.engine.client(), index.path("_search?request_cache=false"));
    let cost = |page: usize| {
        let seconds = (0..3).map(|shift| {
            let from = (page * page_size).saturating_sub(shift);
            let body = json!({"from": from, "size": page_size, "sort": sort, "track_total_hits": false}).to_string();
            Ok(timed(|| client.send("POST", &path, body.as_bytes()).map(drop))?.0)
        });
        Ok(((page * page_size) as f64, median(seconds.collect::<Result<Vec<_>>>()?).expect("there are three")))
    };
    doublings(last).chain((last > 0).then_some(last)).map(cost).collect()
}

/// The powers of two below `end`.
fn doublings(end: usize) -> impl Iterator<Item = usize> {
    (0..).map(|power| 1 << power).take_while(move |&number| number < end)
}
