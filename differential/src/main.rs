//! Sends the same random requests to Ostraca and to OpenSearch, and compares the replies.
//!
//! A seed makes a [`World`] of a few small indices, and the requests to it. Each request is of one family, and depends
//! only on the seed, the family and its number, so a run of one family repeats what a run of all did.

mod case;
mod compare;
mod dice;
mod exceptions;
mod generate;
mod json;
mod pair;
mod retrial;
mod shrink;
mod tally;
mod world;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;

use crate::compare::Verdict;
use crate::generate::Family;
use crate::pair::Pair;
use crate::tally::Tally;
use crate::world::World;

/// Compares Ostraca with OpenSearch on random indices and requests. Fails if any reply differs.
#[derive(Parser)]
struct Options {
    /// Ostraca's URL
    ostraca: String,
    /// OpenSearch's URL
    opensearch: String,
    /// FIRST..END; each seed makes its own indices
    #[arg(long, default_value = "0..10", value_parser = parse_range)]
    seeds: Range<u64>,
    /// Requests of each family for each seed
    #[arg(long, default_value_t = 10)]
    requests: u64,
    /// Only the families whose names start with one of these, such as `aggs` or `query.match`
    #[arg(long, value_delimiter = ',')]
    families: Vec<String>,
    /// How many seeds run at a time
    #[arg(long, default_value = "2")]
    connections: NonZeroUsize,
    /// What the names of the indices start with. They are deleted afterwards
    #[arg(long, default_value = "differential")]
    prefix: String,
    /// Where to write shrunk disagreements, as conformance cases
    #[arg(long, default_value = "target/differential")]
    out: PathBuf,
    /// The most disagreements to shrink; only the first of each kind in a family is
    #[arg(long, default_value_t = 20)]
    cases: usize,
}

fn parse_range(text: &str) -> Result<Range<u64>> {
    let (first, end) = text.split_once("..").context("expected FIRST..END")?;
    let seeds: Range<u64> = first.parse()?..end.parse()?;
    ensure!(!seeds.is_empty(), "END is left out, so it must be above FIRST");
    Ok(seeds)
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let wanted = |name: &str| options.families.is_empty() || options.families.iter().any(|it| name.starts_with(it));
    let families: Vec<_> = generate::families().filter(|family| wanted(family.name)).collect();
    ensure!(!families.is_empty(), "no family has such a name");
    let (tally, next, start) = (Tally::default(), AtomicU64::new(options.seeds.start), Instant::now());
    let outcome = std::thread::scope(|scope| {
        let work = || {
            let pair = Pair::new(&options.ostraca, &options.opensearch);
            let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            seeds.take_while(|seed| *seed < options.seeds.end).try_for_each(|seed| {
                run(seed, &families, &pair, &tally, &options).with_context(|| format!("seed {seed}"))
            })
        };
        let workers: Vec<_> = (0..options.connections.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| anyhow!("a worker panicked"))?)
    });
    println!("{tally}in {:.0} s", start.elapsed().as_secs_f64());
    outcome.map(|()| if tally.all_agree() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(seed: u64, families: &[&Family], pair: &Pair, tally: &Tally, options: &Options) -> Result<()> {
    let world = World::new(seed, format!("{}-{seed}", options.prefix));
    pair.with_world(&world, |loaded| {
        tally.count("indices", &loaded);
        if let Verdict::Differs(difference) = loaded {
            println!("seed {seed}, indices: {difference}");
            return Ok(());
        }
        for (family, number) in families.iter().flat_map(|family| (0..options.requests).map(move |n| (family, n))) {
            let Some(request) = family.request(&world, seed, number) else { continue };
            let verdict = pair.ask(&world, &request)?;
            tally.count(family.name, &verdict);
            let Verdict::Differs(difference) = verdict else { continue };
            println!("seed {seed}, {} {number}: {difference}", family.name);
            if tally.is_new(family.name, &difference.kind, options.cases) {
                let found = shrink::shrink(pair, &world, request, difference)?;
                let file = options.out.join(format!("{}-{seed}-{number}.http", family.name));
                std::fs::create_dir_all(&options.out)?;
                std::fs::write(&file, case::write(family.name, &found))?;
                println!("{}\n    {}\n    {}", file.display(), found.request.body, found.difference);
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_would_compare_nothing_is_refused() {
        let is_taken = |flag: &str| Options::try_parse_from(["differential", "URL", "URL", flag]).is_ok();
        assert_eq!(["--seeds=17..18", "--seeds=17..17", "--connections=0"].map(is_taken), [true, false, false]);
    }
}
