//! Times each family of searches from one client, on indices of one shard.
//!
//! An engine goes through all families before the other starts, so that neither works in the background of the other.

mod aggregations;
mod features;
mod queries;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use model::wildcard;
use serde_json::{Value, json};

use crate::answer::{Answer, Leeway};
use crate::data::DataSet;
use crate::engine::Product;
use crate::index::Index;
use crate::options::{Families, Options};
use crate::queries::{Generator, distinct};
use crate::report::{Report, Unit, median};
use crate::stage::Stage;

const MIN_SEARCHES: usize = 5;
const WARM_UP_SEARCHES: usize = 1000;

/// How many searches are also sent with an exact total, untimed. Otherwise a total stops at 10,000.
const COUNTED_SEARCHES: usize = 3;

type Family = (&'static str, Check, Generator);

/// How the answers of a family compare.
#[derive(Clone, Copy)]
enum Check {
    Exact,
    /// Scores are BM25, which the engines scale differently.
    Bm25,
    /// Scores differ in more than scale, as when OpenSearch 3 gives a keyword a constant one.
    Unscored,
    /// The numbers of aggregations and suggestions may differ by this share.
    Estimate(f64),
}

/// One family on one engine.
struct Run {
    /// Of each timed search, in order.
    seconds: Vec<f64>,
    /// To the counted searches, then to the timed ones.
    answers: Vec<(String, Answer)>,
}

pub(crate) fn run(options: &Options, families: &Families) -> Result<()> {
    let Families { only, searches, timed_ms, warm_up_ms, staging, .. } = families;
    let all = [queries::FAMILIES, features::FAMILIES, aggregations::FAMILIES].concat();
    if let Some(unknown) = only.iter().find(|pattern| !all.iter().any(|family| wildcard::matches(pattern, family.0))) {
        anyhow::bail!("no family is called {unknown}: see --list");
    }
    let is_chosen =
        |family: &Family| only.is_empty() || only.iter().any(|pattern| wildcard::matches(pattern, family.0));
    let chosen = Vec::from_iter(all.into_iter().filter(is_chosen));
    if families.list {
        let (data, mut rng) = (DataSet::traces(staging.draw(1000))?, Rng::with_seed(staging.seed));
        chosen.iter().for_each(|(name, _, generator)| println!("{name}\t{}", generator(&data, &mut rng)));
        return Ok(());
    }

    let mut stage = Stage::new(options, staging)?;
    let method = format!(
        "One shard. Seed: {}.\nMedians of up to {searches} searches or {timed_ms} ms, after {warm_up_ms} ms of others.",
        staging.seed
    );
    let (mut report, mut faults) = (Report::new(&method, &stage.engines), 0);
    report.side_by_side = true;
    for documents in &families.documents {
        let data = DataSet::traces(staging.draw(documents.get()))?;
        let name = stage.load(&data, &json!({"number_of_shards": 1}))?;
        faults += measure(&stage.indices(&name), &data, &chosen, families, &mut report)?;
    }
    print!("{report}");
    ensure!(faults == 0, "Ostraca refused a family, or the engines disagreed, {faults} times");
    Ok(())
}

/// Returns the number of families that Ostraca refused or that the engines disagree on.
fn measure(
    indices: &[Index],
    data: &DataSet,
    chosen: &[Family],
    families: &Families,
    report: &mut Report,
) -> Result<usize> {
    let wanted = families.searches.get() + WARM_UP_SEARCHES;
    let bodies = Vec::from_iter(chosen.iter().map(|family| distinct(family.2, data, families.staging.seed, wanted)));
    let mut engines = Vec::new();
    for index in indices {
        indices.iter().try_for_each(|index| index.engine.come_to_rest())?;
        eprintln!("Searching {} on {}", index.name, index.engine);
        let runs = chosen.iter().zip(&bodies).map(|(family, bodies)| time(index, data, family.1, bodies, families));
        engines.push(Vec::from_iter(runs));
    }

    report.section(data.title());
    let mut faults = 0;
    for (n, &(name, check, _)) in chosen.iter().enumerate() {
        let runs = Vec::from_iter(engines.iter().map(|runs| runs[n].as_ref()));
        let place = format!("`{name}` on {} documents", data.documents.len());
        for (index, error) in indices.iter().zip(&runs).filter_map(|(index, run)| Some((index, run.err()?))) {
            report.note(format!("{place}: {} refuses it: {error:#}", index.engine));
        }
        let disagreement =
            if let [Ok(ours), Ok(theirs)] = runs[..] { compare(ours, theirs, check).err() } else { None };
        disagreement.iter().for_each(|error| report.note(format!("{place}: {error:#}")));
        faults += usize::from(runs[0].is_err() || disagreement.is_some());

        let shared = runs.iter().flatten().map(|run| run.seconds.len()).min().unwrap_or(0);
        let name = if disagreement.is_some() { format!("{name} (the answers differ)") } else { name.to_owned() };
        report.add(&name, Unit::Seconds, runs.iter().map(|run| median(run.ok()?.seconds[..shared].iter().copied())));
    }
    Ok(faults)
}

fn time(index: &Index, data: &DataSet, check: Check, bodies: &[String], families: &Families) -> Result<Run> {
    let (timed, untimed) = bodies.split_at(families.searches.get().min(bodies.len().div_ceil(2)));
    let (mut client, path) = (index.engine.client(), index.path("_search?request_cache=false"));
    let share = if index.engine.product == Product::Ostraca { 10 } else { 1 };
    let warm = Instant::now() + Duration::from_millis(families.warm_up_ms / share);
    for body in untimed.iter().cycle().take_while(|_| Instant::now() < warm) {
        client.send("POST", &path, body.as_bytes()).with_context(|| body.clone())?;
    }

    let mut replies = Vec::new();
    for body in untimed.iter().take(COUNTED_SEARCHES) {
        let mut body: Value = serde_json::from_str(body)?;
        body["track_total_hits"] = true.into();
        let body = body.to_string();
        let reply = client.send("POST", &path, body.as_bytes()).with_context(|| body.clone())?.to_vec();
        replies.push((body, reply));
    }
    let (deadline, mut seconds) = (Instant::now() + Duration::from_millis(families.timed_ms), Vec::new());
    for (_, body) in timed.iter().enumerate().take_while(|&(n, _)| n < MIN_SEARCHES || Instant::now() < deadline) {
        let start = Instant::now();
        let reply = client.send("POST", &path, body.as_bytes()).with_context(|| body.clone())?;
        seconds.push(start.elapsed().as_secs_f64());
        replies.push((body.clone(), reply.to_vec()));
    }
    let factor = if matches!(check, Check::Bm25) { index.engine.score_factor() } else { 1.0 };
    let answers = replies.into_iter().map(|(body, reply)| Ok((body, Answer::parse(&reply, data.schema.ids, factor)?)));
    Ok(Run { seconds, answers: answers.collect::<Result<_>>()? })
}

fn compare(ours: &Run, theirs: &Run, check: Check) -> Result<()> {
    let estimates = if let Check::Estimate(share) = check { Some(share) } else { None };
    let leeway = Leeway { scores_differ: matches!(check, Check::Unscored), estimates, ..Leeway::default() };
    for ((body, ours), (_, theirs)) in ours.answers.iter().zip(&theirs.answers) {
        ours.agrees_with(theirs, leeway).with_context(|| format!("Ostraca and OpenSearch disagree on {body}"))?;
    }
    ensure!(ours.answers.iter().any(|(_, answer)| !answer.is_empty()), "no search found anything to compare");
    Ok(())
}
