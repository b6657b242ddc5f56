//! Measures Ostraca beside OpenSearch, through HTTP.
//!
//! Both engines get the same bytes, and only one works at a time. A figure counts only if the answers behind it
//! are right, so the first disagreement ends the run.

mod answer;
mod data;
mod engine;
mod failover;
mod http;
mod index;
mod options;
mod process;
mod report;
mod server;
mod work;

use anyhow::Result;
use clap::Parser;

use crate::data::DataSet;
use crate::engine::Engine;
use crate::options::{Mode, Options};
use crate::report::{Report, Unit};

fn main() -> Result<()> {
    let options = Options::parse();
    match &options.mode {
        Some(Mode::Failover(failover)) => failover::run(&options, failover),
        None => measure_speed(options),
    }
}

fn measure_speed(options: Options) -> Result<()> {
    let mut engines = vec![Engine::ostraca(&options)?];
    engines.extend(Engine::opensearch(&options.peer)?);

    let mut report = Report::new(&options, &engines);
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
