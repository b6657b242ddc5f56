//! The client of `e2e/run` that lives inside the Kubernetes cluster, and must notice none of its changes.
//!
//! It never retries. Documents are numbered from 0, so one count says which there must be.

mod service;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{scope, sleep};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::{Value, json};

use crate::service::{Service, Tally};

/// The documents that are there before the scroll opens.
const FIRST: u64 = 10_000;
const BULK: u64 = 10;
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Parser)]
enum Command {
    /// Write, search and follow one scroll until the file STOP exists; then look for every document
    Run { url: String, stop: PathBuf },
    /// Look for each of so many documents
    Check { url: String, documents: u64 },
}

fn main() -> Result<()> {
    let tally = Tally::default();
    match Command::parse() {
        Command::Run { url, stop } => run(&url, &stop, &tally),
        Command::Check { url, documents } => check(&Service::keeping_connections(&url, &tally), documents),
    }
}

fn run(url: &str, stop: &Path, tally: &Tally) -> Result<()> {
    let service = Service::keeping_connections(url, tally);
    service.send("PUT", "/traffic", &json!({"mappings": {"properties": {"n": {"type": "long"}}}}))?;
    (0..FIRST).step_by(1000).try_for_each(|start| write(&service, start..start + 1000))?;
    service.send("POST", "/traffic/_refresh", &"")?;
    let mut scroll = Scroll::open(&service, 10)?;
    println!("started");

    let next = AtomicU64::new(FIRST);
    let write_next = |service: &Service| {
        let start = next.fetch_add(BULK, Ordering::Relaxed);
        write(service, start..start + BULK)
    };
    let repeat = |request: &mut dyn FnMut() -> Result<()>| {
        while !stop.exists() {
            tally.judge(request());
            sleep(PAUSE);
        }
    };
    // A connection that is kept must outlast its pod, and a new one must never reach a pod that has gone.
    let services = [service.clone(), Service::connecting_anew(url, tally)];
    scope(|scope| {
        for service in &services {
            scope.spawn(|| repeat(&mut || write_next(service)));
            scope.spawn(|| repeat(&mut || search(service)));
        }
        repeat(&mut || {
            // Ever more slowly, so that it lasts.
            sleep(PAUSE * (2 * FIRST / (FIRST + 10 - scroll.read.len() as u64)) as u32);
            ensure!(scroll.turn(&service)?, "the scroll has ended early");
            Ok(())
        });
    });
    println!("scrolled: {} of {FIRST} documents meanwhile", scroll.read.len());
    tally.judge(scroll.finish(&service, FIRST));
    tally.judge(check(&service, next.into_inner()));
    tally.conclude()
}

/// A `create` that is carried out twice fails.
fn write(service: &Service, numbers: Range<u64>) -> Result<()> {
    let lines = numbers.map(|n| format!("{}\n{}\n", json!({"create": {"_id": n.to_string()}}), json!({"n": n})));
    let reply = service.send("POST", "/traffic/_bulk", &lines.collect::<String>())?;
    ensure!(reply["errors"] == false, "items of a bulk failed: {reply}");
    Ok(())
}

fn search(service: &Service) -> Result<()> {
    let request = json!({"query": {"range": {"n": {"lt": FIRST}}}, "sort": {"n": "desc"}, "track_total_hits": true});
    let reply = service.send("POST", "/traffic/_search", &request)?;
    let hits = &reply["hits"];
    ensure!(hits["total"]["value"] == FIRST && hits["hits"][0]["_source"]["n"] == FIRST - 1, "wrong hits: {reply}");
    Ok(())
}

fn check(service: &Service, documents: u64) -> Result<()> {
    service.send("POST", "/traffic/_refresh", &"")?;
    // Successive searches use different copies.
    (0..2).try_for_each(|_| Scroll::open(service, 5000)?.finish(service, documents))?;
    println!("documents: {documents}");
    Ok(())
}

#[derive(Default)]
struct Scroll {
    id: Value,
    read: Vec<u64>,
}

impl Scroll {
    fn open(service: &Service, size: u32) -> Result<Self> {
        let mut scroll = Self::default();
        scroll.take(service.send("POST", "/traffic/_search?scroll=5m", &json!({"size": size, "sort": "_doc"}))?)?;
        Ok(scroll)
    }

    /// Returns whether the next page had hits.
    fn turn(&mut self, service: &Service) -> Result<bool> {
        self.take(service.send("POST", "/_search/scroll", &json!({"scroll": "5m", "scroll_id": self.id}))?)
    }

    fn take(&mut self, mut reply: Value) -> Result<bool> {
        self.id = reply["_scroll_id"].take();
        let hits = reply["hits"]["hits"].as_array().context("a page has no hits")?;
        for hit in hits {
            self.read.push(hit["_source"]["n"].as_u64().context("a hit has no number")?);
        }
        Ok(!hits.is_empty())
    }

    fn finish(mut self, service: &Service, documents: u64) -> Result<()> {
        while self.turn(service)? {}
        self.read.sort_unstable();
        let (count, is_whole) = (self.read.len(), self.read.into_iter().eq(0..documents));
        ensure!(is_whole, "a scroll lost or repeated documents: it gave {count} for {documents}");
        Ok(())
    }
}
