//! Measures how the time and memory of one request grow, from a large input of each kind to one ten times as large.

use std::time::Instant;

use anyhow::{Result, ensure};
use itertools::Itertools;
use memchr::memmem;
use serde_json::{Value, json};

use crate::data::{DataSet, Draw};
use crate::engine::Engine;
use crate::http::excerpt;
use crate::index::Index;
use crate::memory;
use crate::options::Options;
use crate::report::{Unit, median};
use crate::server::Server;
use crate::work::bulk;

const DOCUMENTS: usize = 200_000;
const BULK_SIZE: usize = 1000;
const ROUNDS: usize = 3;

/// A method, a path and a body. The index `logs` is full, and `new` is deleted after each request.
type Request = (&'static str, &'static str, String);

/// What is counted, how many of them are usual, and a request with so many.
type Input = (&'static str, usize, fn(&DataSet, usize) -> Request);

const INPUTS: &[Input] = &[
    ("lines in a bulk", 14_000, |data, n| ("POST", "/new/_bulk", data.bulks[..n.div_ceil(BULK_SIZE)].concat())),
    ("words in a document", 100_000, |_, n| document(json!({"text": words(n).join(" ")}))),
    ("numbers in an array", 100_000, |_, n| document(json!({"numbers": Vec::from_iter(0..n)}))),
    ("new fields in a document", 99, |_, n| document(words(n).zip(0..).collect())),
    ("shards of a new index", 20, |_, n| {
        ("PUT", "/new", json!({"settings": {"number_of_shards": n, "number_of_replicas": 0}}).to_string())
    }),
    ("clauses in a `bool`", 100, |data, n| {
        query(json!({"bool": {"should": Value::from_iter(users(data, n).map(|user| json!({"term": {"user": user}})))}}))
    }),
    ("values in `terms`", 6500, |data, n| query(json!({"terms": {"request_id": Value::from_iter(ids(data, n))}}))),
    ("words in a query string", 100, |data, n| {
        query(json!({"query_string": {"default_field": "user", "query": users(data, n).join(" OR ")}}))
    }),
    ("characters in a `regexp`", 100, |data, n| {
        query(json!({"regexp": {"request_id": ids(data, n / 10).map(|id| format!("{id:.7}.*")).join("|")}}))
    }),
    ("hits in a page", 1000, |_, n| search(json!({"size": n, "sort": "request_id"}))),
    ("buckets", 6500, |_, n| search(json!({"size": 0, "aggs": {"a": {"terms": {"field": "request_id", "size": n}}}}))),
    ("aggregations", 100, |_, n| {
        let sums = words(n).map(|name| (name, json!({"sum": {"field": "bytes"}})));
        search(json!({"size": 0, "aggs": Value::from_iter(sums)}))
    }),
    ("searches in an `_msearch`", 100, |data, n| {
        let search = |user| format!("{{}}\n{}\n", json!({"query": {"term": {"user": user}}}));
        ("POST", "/logs/_msearch", users(data, n).map(search).join(""))
    }),
];

fn words(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("w{n}"))
}

fn users(data: &DataSet, count: usize) -> impl Iterator<Item = &str> {
    data.sample.iter().map(|document| document.owner.as_str()).unique().take(count)
}

/// Those of the sample, and then some that no document has.
fn ids(data: &DataSet, count: usize) -> impl Iterator<Item = String> {
    data.sample.iter().map(|document| document.unique.clone()).chain(words(count)).take(count)
}

fn document(source: Value) -> Request {
    ("PUT", "/new/_doc/1?refresh", source.to_string())
}

fn search(body: Value) -> Request {
    ("POST", "/logs/_search", body.to_string())
}

fn query(query: Value) -> Request {
    search(json!({"query": query, "track_total_hits": true}))
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut engine = Engine::ostraca(Server::start(options, &[])?);
    let data = DataSet::logs(Draw { documents: DOCUMENTS, bulk_size: BULK_SIZE, seed: 1 })?;
    let mut index = Index::with_settings(&engine, "logs".to_owned(), &data, json!({}))?;
    index.lasting = true;
    bulk::send(&index, &data.bulks, 2)?;
    index.settle()?;
    drop(index);

    println!("| input | count | time | memory added | ten times: time | ten times: memory |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    for (name, count, request) in INPUTS {
        let mut cost = |count| {
            let (least, request) = (request(&data, 10), request(&data, count));
            let rounds = (0..ROUNDS).map(|_| measure(&mut engine, &least, &request)).collect::<Result<Vec<_>>>()?;
            anyhow::Ok([0, 1].map(|figure| median(rounds.iter().map(|round| round[figure])).unwrap_or_default()))
        };
        let (usual, large, units) = (cost(*count)?, cost(10 * count)?, [Unit::Seconds, Unit::Bytes]);
        let [time, bytes] = [0, 1].map(|n| units[n].show(usual[n]));
        let [more_time, more_bytes] =
            [0, 1].map(|n| format!("{}, {:.1}x", units[n].show(large[n]), large[n] / usual[n]));
        println!("| {name} | {count} | {time} | {bytes} | {more_time} | {more_bytes} |");
    }
    Ok(())
}

/// The seconds and the added bytes of `request`, on a new process that has served only `least`.
fn measure(engine: &mut Engine, least: &Request, request: &Request) -> Result<[f64; 2]> {
    engine.freshen()?;
    let mut client = engine.client();
    let mut send = |(method, path, body): &Request| {
        let started = Instant::now();
        let (reply, memory) = memory::during(engine, || client.send(method, path, body.as_bytes()))?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(memmem::find(reply, br#""error":"#).is_none(), "{path} failed in part: {}", excerpt(reply));
        client.send("DELETE", "/new?ignore_unavailable", b"")?;
        Ok([seconds, memory.added().unwrap_or_default()])
    };
    send(least)?;
    send(request)
}
