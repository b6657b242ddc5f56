//! Many large bulks at once, each from its own client, while one more client searches.
//!
//! The clients do what log shippers do: they send again whatever got 429, after a pause.

use std::sync::Barrier;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::Value;

use super::{Bench, timed};
use crate::http::excerpt;
use crate::index::Index;
use crate::memory::{self, Memory};
use crate::queries;
use crate::report::{Report, Unit, median};
use crate::work::bulk;

const RETRY_PAUSE: Duration = Duration::from_millis(500);
const SEARCH_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_BURST: Duration = Duration::from_secs(600);
const WARM_UP_SEARCHES: usize = 200;

struct Cost {
    seconds: f64,
    retries: usize,
    memory: Memory,
    /// The seconds of each search that was answered, ascending.
    searches: Vec<f64>,
    failed_searches: usize,
}

pub(super) fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let (count, bytes) = (bench.paging.bulks.get(), bench.paging.bulk_bytes.get());
    let (mut bulks, mut documents) = (vec![String::new(); count], 0);
    let mut actions = bench.data.actions().cycle();
    for bulk in &mut bulks {
        while bulk.len() < bytes {
            bulk.extend(actions.next().expect("a data set is not empty"));
            documents += 1;
        }
    }
    let costs = bench.each(|index| burst(index, bench, &bulks, documents))?;

    let percentile = |cost: &Cost| cost.searches.get((cost.searches.len() * 99).div_ceil(100).checked_sub(1)?).copied();
    report.section(format!("{count} bulks of {} at once: {documents} documents", Unit::Bytes.show(bytes as f64)));
    report.add("until all are acknowledged", Unit::Seconds, costs.iter().map(|cost| Some(cost.seconds)));
    report.add("retries", Unit::Count, costs.iter().map(|cost| Some(cost.retries as f64)));
    report.add("peak memory", Unit::Bytes, costs.iter().map(|cost| cost.memory.peak()));
    report.add("searches meanwhile", Unit::Count, costs.iter().map(|cost| Some(cost.searches.len() as f64)));
    report.add("searches that failed", Unit::Count, costs.iter().map(|cost| Some(cost.failed_searches as f64)));
    report.add("a search, median", Unit::Seconds, costs.iter().map(|cost| median(cost.searches.iter().copied())));
    report.add("a search, 99th percentile", Unit::Seconds, costs.iter().map(percentile));
    Ok(())
}

fn burst(index: &Index, bench: &Bench, bulks: &[String], documents: u64) -> Result<Cost> {
    let spare = bench.spare(index.engine)?;
    let (start, (working, done)) = (Barrier::new(bulks.len() + 1), channel::<()>());
    let both = format!("/{},{}/_search?request_cache=false", index.name, spare.name);
    let (((seconds, retries), searches), memory) = memory::during(index.engine, || {
        thread::scope(|scope| {
            let (start, spare) = (&start, &spare);
            let searcher = scope.spawn(move || search(index, &both, bench, start, &done));
            let clients = Vec::from_iter(bulks.iter().map(|bulk| scope.spawn(move || send(spare, bulk, start))));
            let sent =
                Vec::from_iter(clients.into_iter().map(|client| client.join().expect("a client does not panic")));
            drop(working);
            let total = sent.into_iter().try_fold((0.0, 0), |(longest, all), sent| {
                sent.map(|(seconds, retries)| (seconds.max(longest), all + retries))
            });
            Ok((total?, searcher.join().expect("a client does not panic")))
        })
    })?;
    spare.refresh()?;
    let found = spare.count()?;
    ensure!(found == documents, "{found} of {documents} documents were indexed");
    let mut answered = Vec::from_iter(searches.iter().flatten().copied());
    answered.sort_by(f64::total_cmp);
    Ok(Cost { seconds, retries, memory, failed_searches: searches.len() - answered.len(), searches: answered })
}

/// The seconds of each search from `start` until `done`, or `None` for one that failed.
fn search(index: &Index, path: &str, bench: &Bench, start: &Barrier, done: &Receiver<()>) -> Vec<Option<f64>> {
    let (mut client, mut rng) = (index.engine.client(), Rng::with_seed(bench.paging.staging.seed));
    let mut search = || {
        let body = queries::term(bench.data, &mut rng).to_string();
        timed(|| client.send("POST", path, body.as_bytes()).map(drop)).ok().map(|(seconds, ())| seconds)
    };
    (0..WARM_UP_SEARCHES).for_each(|_| _ = search());
    start.wait();
    let mut searches = Vec::new();
    while done.recv_timeout(SEARCH_PAUSE) == Err(RecvTimeoutError::Timeout) {
        searches.push(search());
    }
    searches
}

/// The seconds until all of a bulk is acknowledged, and how often it had to be sent again.
fn send(index: &Index, bulk: &str, start: &Barrier) -> Result<(f64, usize)> {
    let (mut client, path, mut rest) = (index.engine.client(), index.path("_bulk"), None::<String>);
    start.wait();
    let (start, mut retries) = (Instant::now(), 0);
    loop {
        let body = rest.as_deref().unwrap_or(bulk);
        match client.exchange("POST", &path, body.as_bytes()) {
            Ok((status, reply)) if status.is_success() => match bulk::check(reply) {
                Ok(()) => return Ok((start.elapsed().as_secs_f64(), retries)),
                Err(_) => rest = Some(rejected(body, reply)?),
            },
            Ok((status, reply)) => ensure!(status == 429, "a bulk got {status}: {}", excerpt(reply)),
            // A server may refuse a body by closing the connection. Had it indexed any of it, the count would show.
            Err(_) => {}
        }
        ensure!(start.elapsed() < LONGEST_BURST, "a bulk is still not accepted, after {retries} retries");
        retries += 1;
        thread::sleep(RETRY_PAUSE);
    }
}

/// The part of a bulk whose items got 429.
fn rejected(body: &str, reply: &[u8]) -> Result<String> {
    let (reply, lines): (Value, Vec<_>) = (serde_json::from_slice(reply)?, body.split_inclusive('\n').collect());
    let mut rest = String::new();
    for (item, lines) in reply["items"].as_array().into_iter().flatten().zip(lines.chunks(2)) {
        let status = &item["index"]["status"];
        ensure!(status == 201 || status == 429, "an item failed: {item}");
        rest.extend(lines.iter().copied().filter(|_| status == 429));
    }
    Ok(rest)
}
