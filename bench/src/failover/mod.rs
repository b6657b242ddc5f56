//! Measures what clients notice when the node of a primary dies, freezes or stops.

mod replay;
mod round;

use std::num::NonZeroUsize;

use anyhow::Result;
use rustix::process::Signal;

use self::round::Round;
use crate::options::{Failover, Options};
use crate::report::{Unit, median};
use crate::trio::{OpenSearch, Ostraca, Security, Trio};

const FAULTS: [(&str, Signal); 3] = [("kill -9", Signal::KILL), ("SIGSTOP", Signal::STOP), ("SIGTERM", Signal::TERM)];

pub(crate) fn run(options: &Options, failover: &Failover) -> Result<()> {
    let mut rows = measure(Ostraca::start(options, Security::None)?, failover.rounds, options)?;
    if let Some(commands) = &failover.opensearch {
        rows.extend(measure(OpenSearch::start(commands)?, failover.opensearch_rounds, options)?);
    }
    let replay = replay::measure(options, failover.rounds)?;

    println!("Three nodes, one shard, one replica. Times are the median of the rounds, and the worst.\n");
    println!(
        "| engine | fault | rounds | longest gap between writes | longest search | failed writes | failed searches |"
    );
    println!("| --- | --- |{}", " ---: |".repeat(5));
    rows.iter().for_each(|row| println!("{row}"));
    println!("\n{replay}");
    Ok(())
}

fn measure(mut trio: impl Trio, rounds: NonZeroUsize, options: &Options) -> Result<Vec<String>> {
    let (engine, mut rows) = (trio.description(), Vec::new());
    for (fault, signal) in FAULTS {
        let play =
            |_| round::play(&mut trio, &options.prefix, signal).inspect(|it| eprintln!("{engine}, {fault}: {it:.3?}"));
        let rounds = (0..rounds.get()).map(play).collect::<Result<Vec<_>>>()?;
        let times = |time: fn(&Round) -> f64| spread(&rounds.iter().map(time).collect::<Vec<_>>());
        let sum = |count: fn(&Round) -> usize| rounds.iter().map(count).sum::<usize>();
        rows.push(format!(
            "| {engine} | {fault} | {} | {} | {} | {} | {} |",
            rounds.len(),
            times(|round| round.longest_gap),
            times(|round| round.longest_search),
            sum(|round| round.failed_writes),
            sum(|round| round.failed_searches),
        ));
    }
    Ok(rows)
}

/// The median and the worst of some times.
fn spread(seconds: &[f64]) -> String {
    let figures = [median(seconds.iter().copied()), seconds.iter().copied().reduce(f64::max)];
    figures.map(|figure| figure.map(|figure| Unit::Seconds.show(figure)).unwrap_or_default()).join(" / ")
}
