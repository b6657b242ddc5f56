//! Asks far more of one node than it has, in several ways at once.
//!
//! It may refuse any request. It must not end, fail a request for another reason, or lose a write that it has acknowledged.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::data::{DataSet, Draw};
use crate::engine::{Engine, SETTLING, nodes};
use crate::http::{Client, excerpt};
use crate::index::Index;
use crate::memory;
use crate::options::{Options, Overload};
use crate::report::{Report, Unit};
use crate::server::Server;
use crate::work::bulk;

const DOCUMENTS: usize = 500_000;
/// About 5 MB.
const BULK_SIZE: usize = 14_000;
const WRITERS: usize = 8;
/// Then a writer counts its index, deletes it and starts again, so that the disk does not fill.
const DOCUMENTS_PER_ROUND: u64 = 300_000;
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(100);
/// Past the keep-alive of the scrolls, and the five minutes for which their first ids are remembered.
const FORGETTING: Duration = Duration::from_secs(345);
/// Past the next time that the node trims its heap.
const TRIMMING: Duration = Duration::from_secs(20);

/// How often each kind of request got each status. `None` is for a connection that was closed.
type Tally = BTreeMap<(&'static str, Option<u16>), u64>;

type Step<'a> = &'a (dyn Fn(&mut Sender) -> Result<()> + Sync);

/// One client.
struct Sender {
    client: Client,
    rng: Rng,
    tally: Tally,
}

/// The documents of an index that were acknowledged, and those in bulks without a reply.
#[derive(Clone, Copy, Default)]
struct Written {
    surely: u64,
    perhaps: u64,
}

pub(crate) fn run(options: &Options, overload: &Overload) -> Result<()> {
    let server = Server::start(options, &[])?;
    let (data_dir, engine) = (server.data_dir().to_owned(), Engine::ostraca(server));
    let data = DataSet::logs(Draw { documents: DOCUMENTS, bulk_size: BULK_SIZE, seed: 1 })?;
    let mut index =
        Index::with_settings(&engine, options.prefix.clone(), &data, json!({"max_result_window": DOCUMENTS}))?;
    index.lasting = true;
    bulk::send(&index, &data.bulks, 1)?;
    let stats: Value = engine.client().get("/_nodes/stats/os")?;
    let limit = nodes(&stats).next().and_then(|node| node["os"]["mem"]["total_in_bytes"].as_f64());

    let before = idle_memory(&engine, SETTLING)?;
    let deadline = Instant::now() + Duration::from_secs(60 * overload.minutes);
    let ((tally, written), during) = memory::during(&engine, || press(&index, &data, deadline))?;
    let after = idle_memory(&engine, FORGETTING)?;
    drop(index);

    check_on_disk(&data_dir, &written, options)?;
    for (name, written) in &written {
        written.retire(&mut engine.client(), name)?;
    }
    let without = idle_memory(&engine, TRIMMING)?;

    let mut report = Report::new(&format!("{} minutes.", overload.minutes), &[engine]);
    report.section("replies".to_owned());
    for ((kind, status), count) in tally {
        let status = status.map_or("closed".to_owned(), |status| status.to_string());
        report.add(&format!("{kind}: {status}"), Unit::Count, [Some(count as f64)]);
    }
    report.section("memory (RssAnon)".to_owned());
    let idle = [("idle before", before), ("idle after", after), ("idle without the indices that it wrote", without)];
    for (name, bytes) in [("limit", limit), ("peak", during.peak())].into_iter().chain(idle) {
        report.add(name, Unit::Bytes, [bytes]);
    }
    print!("{report}");
    Ok(())
}

/// Has another node count the documents in a copy of the files, as a crash would leave them.
fn check_on_disk(data_dir: &Path, written: &[(String, Written)], options: &Options) -> Result<()> {
    let copy = TempDir::with_prefix_in("ostraca-bench-", &options.scratch)?;
    ensure!(Command::new("cp").arg("-R").arg(data_dir.join(".")).arg(copy.path()).status()?.success(), "cp failed");
    let mut engine = Engine::ostraca(Server::start_in(copy.path(), options, &[])?);
    engine.freshen()?;
    written.iter().try_for_each(|(name, written)| written.check(&mut engine.client(), name))
}

fn idle_memory(engine: &Engine, wait: Duration) -> Result<Option<f64>> {
    thread::sleep(wait);
    engine.client().send("GET", "/", b"").context("the node has ended")?;
    Ok(memory::during(engine, || Ok(()))?.1.peak())
}

/// Also returns what each writer's index must hold.
fn press(index: &Index, data: &DataSet, deadline: Instant) -> Result<(Tally, Vec<(String, Written)>)> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    (0..200).try_for_each(|_| gzip.write_all(&vec![b'\n'; 1 << 20]))?;
    let (bomb, search) = (gzip.finish()?, index.path("_search"));
    let scroll = format!("/{}*/_search?scroll=30s&ignore_unavailable", index.name);
    let others: [(usize, Step); 4] = [
        (4, &|sender| sender.search("huge aggregations", &search, aggregation)),
        (4, &|sender| sender.search("deep pages", &search, deep_page)),
        (2, &|sender| sender.search("abandoned scrolls", &scroll, |_| json!({"size": 1000, "sort": "user"}))),
        (2, &|sender| sender.send("200 MB in gzip", &index.path("_bulk"), "gzip", &bomb).map(drop)),
    ];
    let mut senders =
        (0..).map(|n| Sender { client: index.engine.client(), rng: Rng::with_seed(n), tally: Tally::new() });
    let mut written = Vec::from_iter((0..WRITERS).map(|n| (format!("{}-{n}", index.name), Written::default())));
    let tally = thread::scope(|scope| {
        let mut running = Vec::new();
        for ((name, written), sender) in written.iter_mut().zip(&mut senders) {
            running.push(scope.spawn(move || sender.repeat(deadline, |sender| sender.write(name, data, written))));
        }
        for (clients, step) in others {
            running
                .extend((&mut senders).take(clients).map(|sender| scope.spawn(move || sender.repeat(deadline, step))));
        }
        running.into_iter().try_fold(Tally::new(), |mut all, client| {
            let tally = client.join().expect("a client does not panic")?;
            tally.into_iter().for_each(|(key, count)| *all.entry(key).or_default() += count);
            anyhow::Ok(all)
        })
    })?;
    Ok((tally, written))
}

fn aggregation(rng: &mut Rng) -> Value {
    let outer = [
        json!({"terms": {"field": "request_id", "size": 60_000}}),
        json!({"terms": {"field": "user", "size": 5000}}),
        json!({"date_histogram": {"field": "@timestamp", "fixed_interval": "30s"}}),
    ];
    let inner = [
        json!({"terms": {"field": "path", "size": 1000}}),
        json!({"cardinality": {"field": "request_id", "precision_threshold": 40_000}}),
        json!({"percentiles": {"field": "duration_ms"}}),
        json!({"top_hits": {"size": 100}}),
    ];
    let mut outer = outer[rng.usize(..outer.len())].clone();
    outer["aggs"] = json!({"inner": inner[rng.usize(..inner.len())]});
    json!({"size": 0, "aggs": {"outer": outer}})
}

fn deep_page(rng: &mut Rng) -> Value {
    let sort = ["request_id", "bytes", "@timestamp"][rng.usize(..3)];
    json!({"from": rng.usize(..DOCUMENTS - 10_000), "size": 10_000, "sort": sort})
}

impl Sender {
    fn repeat(mut self, deadline: Instant, mut step: impl FnMut(&mut Self) -> Result<()>) -> Result<Tally> {
        while Instant::now() < deadline {
            step(&mut self)?;
        }
        Ok(self.tally)
    }

    fn search(&mut self, kind: &'static str, path: &str, body: fn(&mut Rng) -> Value) -> Result<()> {
        let body = body(&mut self.rng).to_string();
        self.send(kind, path, "identity", body.as_bytes()).map(drop)
    }

    fn write(&mut self, index: &str, data: &DataSet, written: &mut Written) -> Result<()> {
        if written.surely >= DOCUMENTS_PER_ROUND {
            std::mem::take(written).retire(&mut self.client, index)?;
        }
        let body = &data.bulks[self.rng.usize(..data.bulks.len())];
        match self.send("bulks", &format!("/{index}/_bulk"), "identity", body.as_bytes())? {
            Some(reply) => written.surely += memchr::memmem::find_iter(reply, br#""status":201"#).count() as u64,
            None => written.perhaps += BULK_SIZE as u64,
        }
        Ok(())
    }

    /// The reply, if one came.
    fn send(&mut self, kind: &'static str, path: &str, encoding: &str, body: &[u8]) -> Result<Option<&[u8]>> {
        let reply = self.client.exchange_encoded("POST", path, encoding, body).ok();
        let status = reply.map(|(status, _)| status.as_u16());
        *self.tally.entry((kind, status)).or_default() += 1;
        if let Some((status, body)) = reply {
            // That refusal has 503, as in OpenSearch.
            let is_fault = status.is_server_error() && !excerpt(body).contains("too_many_buckets_exception");
            ensure!(!is_fault, "{kind} got {status}: {}", excerpt(body));
        }
        if status != Some(200) {
            thread::sleep(PAUSE_AFTER_REFUSAL);
        }
        Ok(reply.map(|(_, body)| body))
    }
}

impl Written {
    fn retire(&self, client: &mut Client, index: &str) -> Result<()> {
        self.check(client, index)?;
        client.send("DELETE", &format!("/{index}?ignore_unavailable"), b"").map(drop)
    }

    fn check(&self, client: &mut Client, index: &str) -> Result<()> {
        client.send("POST", &format!("/{index}/_refresh?ignore_unavailable"), b"")?;
        let reply: Value = client.get(&format!("/{index}/_count?ignore_unavailable"))?;
        let (found, Self { surely, perhaps }) = (reply["count"].as_u64().unwrap_or_default(), *self);
        ensure!((surely..=surely + perhaps).contains(&found), "{index} has {found} documents of {surely} acknowledged");
        Ok(())
    }
}
