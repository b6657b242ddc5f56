//! Times searches from one client, one after another.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::answer::{Answer, Leeway};
use crate::data::DataSet;
use crate::index::Index;
use crate::options::Options;
use crate::queries::{Generator, distinct};
use crate::report::median;

/// The median seconds per search on each index.
pub(super) fn measure(
    indices: &[Index],
    generator: Generator,
    data: &DataSet,
    options: &Options,
) -> Result<Vec<Option<f64>>> {
    let bodies = distinct(generator, data, options.seed, options.searches.get() + options.warm_up_searches);
    let (timed, untimed) = bodies.split_at(options.searches.get().min(bodies.len()));
    let runs = indices.iter().map(|index| run(index, untimed, timed, data, options));
    let (seconds, answers): (Vec<_>, Vec<_>) = runs.collect::<Result<_>>()?;

    if let [ours, theirs] = &answers[..] {
        for (body, (ours, theirs)) in timed.iter().zip(ours.iter().zip(theirs)) {
            let leeway = leeway(&serde_json::from_str(body)?, options);
            ours.agrees_with(theirs, leeway).with_context(|| format!("Ostraca and OpenSearch disagree on {body}"))?;
        }
    }
    Ok(seconds)
}

fn leeway(search: &Value, options: &Options) -> Leeway {
    // OpenSearch 3 gives each match of a keyword the score 1, where Ostraca, like Elasticsearch, weighs the keyword.
    // The others score a constant, which must not be scaled.
    let is_keyword = ["term", "prefix", "range"].iter().any(|kind| search["query"].get(kind).is_some());
    // The engines route differently, and a score depends on the other documents of its shard.
    let is_sharded = options.shards.get() > 1;
    let estimates = search.pointer("/aggs/owners/cardinality").map(|_| 0.04);
    Leeway { starts_midway: search.get("from").is_some(), scores_differ: is_keyword || is_sharded, estimates }
}

fn run(
    index: &Index,
    untimed: &[String],
    timed: &[String],
    data: &DataSet,
    options: &Options,
) -> Result<(Option<f64>, Vec<Answer>)> {
    let (mut client, path) = (index.engine.client(), index.path("_search?request_cache=false"));
    let deadline = Instant::now() + Duration::from_secs(options.warm_up_seconds);
    // Where the data has few values the warm-up repeats itself, but it never holds a timed search.
    for body in untimed.iter().cycle().take(options.warm_up_searches).take_while(|_| Instant::now() < deadline) {
        client.send("POST", &path, body.as_bytes()).with_context(|| body.clone())?;
    }

    let (mut seconds, mut replies) = (Vec::new(), Vec::new());
    for body in timed {
        let start = Instant::now();
        let reply = client.send("POST", &path, body.as_bytes()).with_context(|| body.clone())?;
        seconds.push(start.elapsed().as_secs_f64());
        replies.push(reply.to_vec());
    }
    index.engine.come_to_rest()?;
    let answers = replies.iter().map(|reply| Answer::parse(reply, data.schema.ids, index.engine.score_factor()));
    Ok((median(seconds), answers.collect::<Result<_>>()?))
}
