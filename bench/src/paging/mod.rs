//! Measures what paging and bulks cost at their extremes.

mod burst;
mod contexts;
mod depth;
mod growth;
mod plot;
mod transfer;
mod walk;
mod window;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::json;

use crate::data::DataSet;
use crate::engine::Engine;
use crate::index::Index;
use crate::options::{Options, Paging};
use crate::report::Report;
use crate::stage::Stage;

const MAX_RESULT_WINDOW: usize = 500_000;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Figure {
    /// The last pages against the first, by each method of paging
    Depth,
    /// Whole scrolls of more and more documents, in an order that is scattered over the index
    Growth,
    /// The memory for one page by `from`, 49% into the index
    Window,
    /// `ostraca import` and `ostraca export`
    Transfer,
    /// The memory of many open scrolls, and the time to open one
    Contexts,
    /// Many large bulks at once, and searches meanwhile
    Burst,
}

/// What every figure works with.
struct Bench<'a> {
    options: &'a Options,
    paging: &'a Paging,
    data: &'a DataSet,
    /// The same log lines on each engine.
    indices: Vec<Index<'a>>,
}

pub(crate) fn run(options: &Options, paging: &Paging) -> Result<()> {
    let Paging { documents, shards, page_size, staging, .. } = paging;
    let data = DataSet::logs(staging.draw(documents.get()))?;
    let mut stage = Stage::new(options, staging)?;
    let name = stage.load(&data, &json!({"number_of_shards": shards, "max_result_window": MAX_RESULT_WINDOW}))?;
    let method = format!(
        "{documents} log lines in {shards} shards. Pages of {page_size}. Seed: {}.\n\
        Memory is Ostraca's RssAnon, and OpenSearch's heap in use outside its young generation.",
        staging.seed
    );
    let (mut report, mut failed) = (Report::new(&method, &stage.engines), Vec::new());
    for figure in if paging.only.is_empty() { Figure::value_variants() } else { &paging.only } {
        let measure = match figure {
            Figure::Depth => depth::measure,
            Figure::Growth => growth::measure,
            Figure::Window => window::measure,
            Figure::Transfer => transfer::measure,
            Figure::Contexts => contexts::measure,
            Figure::Burst => burst::measure,
        };
        let outcome = stage.engines.iter_mut().try_for_each(Engine::freshen).and_then(|()| {
            measure(&Bench { options, paging, data: &data, indices: stage.indices(&name) }, &mut report)
        });
        if let Err(error) = outcome {
            let figure = figure.to_possible_value().expect("none is hidden").get_name().to_owned();
            report.note(format!("`{figure}` failed: {error:#}"));
            failed.push(figure);
        }
    }
    print!("{report}");
    ensure!(failed.is_empty(), "not measured: {}", failed.join(", "));
    Ok(())
}

impl Bench<'_> {
    /// Measures one engine after the other, and lets each come to rest.
    fn each<T>(&self, measure: impl Fn(&Index) -> Result<T>) -> Result<Vec<T>> {
        let rested = |index: &Index| measure(index).and_then(|figure| index.engine.come_to_rest().map(|()| figure));
        self.indices.iter().map(|index| rested(index).with_context(|| format!("on {}", index.engine))).collect()
    }

    fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_secs(self.paging.patience)
    }

    /// An empty index for the same log lines, with default settings.
    fn spare<'e>(&self, engine: &'e Engine) -> Result<Index<'e>> {
        let name = format!("{}-spare", self.options.prefix);
        engine.client().send("DELETE", &format!("/{name}?ignore_unavailable=true"), b"")?;
        Index::with_settings(engine, name, self.data, json!({}))
    }
}

/// The seconds that some work takes, and its result.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64(), result))
}
