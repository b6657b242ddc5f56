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
mod growth;
mod http;
mod index;
mod memory;
mod options;
mod overload;
mod paging;
mod pipelines;
mod process;
mod queries;
mod replicated;
mod report;
mod server;
mod stage;
mod start;
mod trio;
mod work;

use anyhow::Result;
use clap::Parser;
use itertools::Itertools;

use crate::data::DataSet;
use crate::engine::Engine;
use crate::options::{Mode, Options};
use crate::report::Report;
use crate::server::Server;

fn main() -> Result<()> {
    let options = Options::parse();
    match &options.mode {
        Some(Mode::Daily(daily)) => daily::run(&options, daily),
        Some(Mode::Failover(failover)) => failover::run(&options, failover),
        Some(Mode::Growth) => growth::run(&options),
        Some(Mode::Overload(overload)) => overload::run(&options, overload),
        Some(Mode::Paging(paging)) => paging::run(&options, paging),
        Some(Mode::Pipelines(pipelines)) => pipelines::run(&options, pipelines),
        Some(Mode::Families(families)) => families::run(&options, families),
        Some(Mode::Replicated(replicated)) => replicated::run(&options, replicated),
        Some(Mode::Start(start)) => start::run(&options, start),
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
    report.side_by_side = options.data.len() * options.documents.len() > 1;
    // The small come first, so that their peak memory is their own.
    for (documents, &source) in options.documents.iter().sorted().cartesian_product(&options.data) {
        work::run(&engines, &DataSet::prepare(source, documents.get(), &options)?, &options, &mut report)?;
    }
    print!("{report}");
    options.plot.map_or(Ok(()), |path| report.plot(&path))
}
