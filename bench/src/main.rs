//! Measures Ostraca beside OpenSearch, through HTTP.
//!
//! Both engines get the same bytes, and only one works at a time. A figure counts only if the answers behind it
//! are right, so a disagreement fails the run.

mod answer;
mod daily;
mod data;
mod engine;
mod failover;
mod families;
mod http;
mod index;
mod memory;
mod options;
mod overload;
mod paging;
mod pipelines;
mod process;
mod queries;
mod report;
mod server;
mod stage;
mod work;

use anyhow::Result;
use clap::Parser;

use crate::data::DataSet;
use crate::engine::Engine;
use crate::options::{Mode, Options};
use crate::report::{Report, Unit};
use crate::server::Server;

fn main() -> Result<()> {
    let options = Options::parse();
    match &options.mode {
        Some(Mode::Daily(daily)) => daily::run(&options, daily),
        Some(Mode::Failover(failover)) => failover::run(&options, failover),
        Some(Mode::Overload(overload)) => overload::run(&options, overload),
        Some(Mode::Paging(paging)) => paging::run(&options, paging),
        Some(Mode::Pipelines(pipelines)) => pipelines::run(&options, pipelines),
        Some(Mode::Families(families)) => families::run(&options, families),
        None => measure_speed(options),
    }
}

fn measure_speed(options: Options) -> Result<()> {
    let mut engines = vec![Engine::ostraca(Server::start(&options, &[])?)];
    engines.extend(Engine::opensearch(&options.peer)?);

    let Options { shards, clients, bulk_size, loads, searches, scrolls, seed, .. } = &options;
    let method = format!(
        "Shards: {shards}. Bulks of {bulk_size} from {clients} clients. Seed: {seed}.\n\
         Medians of {loads} loads, {searches} searches and {scrolls} scrolls."
    );
    let mut report = Report::new(&method, &engines);
    for source in &options.data {
        let data = DataSet::prepare(*source, &options)?;
        work::run(&engines, &data, &options, &mut report)?;
    }
    report.section("whole run".to_owned());
    let peaks = engines.iter().map(|engine| Some(engine.process.as_ref()?.peak_anonymous_bytes() as f64));
    report.add("peak memory (RssAnon)", Unit::Bytes, peaks);
    print!("{report}");
    Ok(())
}
