//! One fault, as a client that writes and one that searches see it.
//!
//! Both talk to the node that has no copy of the shard, and send each request as soon as the last has its reply.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::http::Client;
use crate::process;
use crate::trio::{Node, Trio};

/// How long the clients run before the fault.
const LEAD_IN: Duration = Duration::from_secs(2);
/// How long they run after it at least. Each goes on until a request succeeds.
const LEAD_OUT: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(180);
const PAUSE: Duration = Duration::from_millis(10);

/// Times are in seconds.
#[derive(Debug)]
pub(super) struct Round {
    pub longest_gap: f64,
    pub longest_search: f64,
    pub failed_writes: usize,
    pub failed_searches: usize,
}

struct Request {
    began: Instant,
    ended: Instant,
    succeeded: bool,
}

pub(super) fn play(trio: &mut impl Trio, prefix: &str, signal: Signal) -> Result<Round> {
    let (nodes, index) = (trio.nodes()?, format!("/{prefix}-failover"));
    let body = json!({"settings": trio.settings()?, "mappings": {"properties": {"n": {"type": "long"}}}});
    Client::new(&nodes[0].url).send("PUT", &index, body.to_string().as_bytes())?;
    await_health(&nodes[0].url)?;
    let (victim, entry) = roles(&nodes, &index)?;

    let (documents, search, effective) = (format!("{index}/_doc"), format!("{index}/_search"), OnceLock::new());
    let (struck, writes, searches) = thread::scope(|scope| {
        let writer = scope.spawn(|| repeat(entry, &documents, br#"{"n":1}"#, &effective));
        let searcher = scope.spawn(|| repeat(entry, &search, br#"{"size":1}"#, &effective));
        thread::sleep(LEAD_IN);
        let struck = strike(victim, signal);
        effective.get_or_init(Instant::now);
        let [writes, searches] = [writer, searcher].map(|client| client.join().expect("a client does not panic"));
        anyhow::Ok((struck?, writes?, searches?))
    })?;

    let mut client = Client::new(&entry.url);
    client.send("POST", &format!("{index}/_refresh"), b"")?;
    let found = client.get::<Value>(&format!("{index}/_count"))?["count"].as_u64().unwrap_or(0) as usize;
    let acknowledged = writes.iter().filter(|write| write.succeeded).count();
    ensure!((acknowledged..=writes.len()).contains(&found), "{found} documents after {acknowledged} writes");

    if signal == Signal::STOP {
        kill_process(victim.pid, Signal::CONT)?;
    }
    trio.revive()?;
    client.send("DELETE", &index, b"")?;
    await_health(&entry.url)?;
    Ok(Round::of(struck, &writes, &searches))
}

impl Round {
    fn of(struck: Instant, writes: &[Request], searches: &[Request]) -> Self {
        let acknowledged: Vec<_> = writes.iter().filter(|write| write.succeeded).map(|write| write.ended).collect();
        let gaps = acknowledged.array_windows().filter(|[_, next]| *next > struck).map(|[last, next]| *next - *last);
        let waits = searches.iter().filter(|search| search.ended > struck).map(|search| search.ended - search.began);
        let failed = |requests: &[Request]| requests.iter().filter(|request| !request.succeeded).count();
        Self {
            longest_gap: gaps.max().unwrap_or_default().as_secs_f64(),
            longest_search: waits.max().unwrap_or_default().as_secs_f64(),
            failed_writes: failed(writes),
            failed_searches: failed(searches),
        }
    }
}

fn await_health(url: &str) -> Result<()> {
    let path = format!("/_cluster/health?wait_for_status=green&wait_for_nodes=3&timeout={}s", PATIENCE.as_secs());
    Client::new(url).send("GET", &path, b"").map(drop)
}

/// The node with the primary, and the one without a copy.
fn roles<'a>(nodes: &'a [Node], index: &str) -> Result<(&'a Node, &'a Node)> {
    let copies: Vec<Value> = Client::new(&nodes[0].url).get(&format!("/_cat/shards{index}?format=json"))?;
    let role = |node: &Node| copies.iter().find(|copy| copy["node"] == node.name)?["prirep"].as_str();
    let with = |wanted| nodes.iter().find(|node| role(node) == wanted);
    with(Some("p")).zip(with(None)).with_context(|| format!("the copies are not on two of three nodes: {copies:?}"))
}

/// Returns when the signal has had its effect, with the time at which it was sent.
fn strike(victim: &Node, signal: Signal) -> Result<Instant> {
    let struck = Instant::now();
    kill_process(victim.pid, signal)?;
    while signal != Signal::STOP && process::is_running(victim.pid.as_raw_pid().cast_unsigned()) {
        ensure!(struck.elapsed() < PATIENCE, "{} does not end", victim.name);
        thread::sleep(PAUSE);
    }
    Ok(struck)
}

fn repeat(node: &Node, path: &str, body: &[u8], effective: &OnceLock<Instant>) -> Result<Vec<Request>> {
    let (mut client, mut requests) = (Client::new(&node.url), Vec::new());
    loop {
        let began = Instant::now();
        let outcome = client.send("POST", path, body).map(drop);
        requests.push(Request { began, ended: Instant::now(), succeeded: outcome.is_ok() });
        let since = effective.get().map_or(Duration::ZERO, |effective| began.duration_since(*effective));
        match outcome {
            Ok(()) if since > LEAD_OUT => return Ok(requests),
            Ok(()) => {}
            Err(error) if since > PATIENCE => return Err(error),
            Err(error) => {
                eprintln!("{error:#}");
                thread::sleep(PAUSE);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_spans_failed_writes_and_only_waits_that_the_fault_meets_count() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let requests = [(0, 1, true), (1, 9, true), (9, 11, false), (11, 14, true), (14, 15, true)]
            .map(|(began, ended, succeeded)| Request { began: at(began), ended: at(ended), succeeded });
        let round = Round::of(at(10), &requests, &requests);
        assert_eq!((round.longest_gap, round.longest_search, round.failed_writes), (5.0, 3.0, 1));
    }
}
