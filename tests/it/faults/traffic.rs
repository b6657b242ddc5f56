//! Clients that index, update, delete and read through every node, and write down what they are told.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::NODES;
use super::history::{Document, History, Operation, Outcome, Request, Stamp};
use super::testbed::{Testbed, client};
use crate::harness::{Client, OnDrop, PATIENCE, Reply, hits, wait_until};

/// Each index has one shard. A node is without a copy of all but the last.
const REPLICAS: [usize; 4] = [1, 1, 1, 2];
/// The ids that clients compete for. Every other one is written once, so that no later write can hide its loss.
const CONTENDED_IDS: u64 = 4;
const LONGEST_PAUSE_MS: u64 = 100;
/// Long enough for most requests to wait out a failover, and short enough for some not to.
const CLIENT_PATIENCE: Duration = Duration::from_secs(5);
/// Writes bring in a new field this often, so that mappings change during faults.
const FIELD_INTERVAL_SECONDS: u64 = 10;
const FIELDS: u64 = 200;

pub(super) struct Traffic {
    pub history: Mutex<History>,
    start: Instant,
    tokens: AtomicU64,
}

/// Sends requests for one index to one node.
struct Caller<'a> {
    traffic: &'a Traffic,
    client: Client,
    index: usize,
}

impl Traffic {
    /// Creates the indices.
    pub(super) fn prepare(testbed: &Testbed) -> Self {
        testbed.network.hub.within(|| {
            for (index, replicas) in REPLICAS.into_iter().enumerate() {
                let settings = json!({"number_of_shards": 1, "number_of_replicas": replicas, "gc_deletes": "7d"});
                client(0, PATIENCE).put(&format!("/index-{index}"), json!({"settings": settings})).ok();
            }
        });
        testbed.await_green();
        Self { history: Mutex::default(), start: Instant::now(), tokens: AtomicU64::new(CONTENDED_IDS) }
    }

    /// Runs a client for each node and index until `events` returns, so that one that waits holds no other back.
    pub(super) fn during<T>(&self, testbed: &mut Testbed, rng: &mut Rng, events: impl FnOnce(&mut Testbed) -> T) -> T {
        let (hub, stop) = (testbed.network.hub.clone(), AtomicBool::new(false));
        thread::scope(|scope| {
            let _stop_even_on_panic = OnDrop(|| stop.store(true, Ordering::Relaxed));
            for (node, index) in (0..NODES).flat_map(|node| (0..REPLICAS.len()).map(move |index| (node, index))) {
                let (hub, stop, mut rng) = (&hub, &stop, rng.fork());
                scope.spawn(move || {
                    hub.enter();
                    let caller = Caller { traffic: self, client: client(node, CLIENT_PATIENCE), index };
                    while !stop.load(Ordering::Relaxed) {
                        caller.act(&mut rng);
                        thread::sleep(Duration::from_millis(rng.u64(..LONGEST_PAUSE_MS)));
                    }
                });
            }
            events(testbed)
        })
    }

    /// Adds a read of every document to the history, and checks that all copies agree. No fault may be active.
    pub(super) fn read_everything(&self, testbed: &Testbed) {
        testbed.network.hub.within(|| {
            for index in 0..REPLICAS.len() {
                let callers = [0, 1, 2].map(|node| Caller { traffic: self, client: client(node, PATIENCE), index });
                // A write that its client gave up on may still land between two searches.
                wait_until("all copies agree", || {
                    let (count, sum) = callers[index % NODES].read_all();
                    callers.iter().all(|caller| caller.copies_hold(count, sum))
                });
            }
        });
    }

    pub(super) fn acknowledged_writes(&self) -> usize {
        self.history.lock().unwrap().operations().filter_map(Operation::acknowledged).count()
    }
}

impl Caller<'_> {
    fn act(&self, rng: &mut Rng) {
        // Each write without a reply excuses a gap in the versions, so none is spent on a node that is plainly down.
        if TcpStream::connect(self.client.address()).is_err() {
            return;
        }
        let id = rng.u64(..CONTENDED_IDS);
        match rng.u8(..20) {
            0..5 => self.write(id, Request::Index { token: self.token() }, rng.u8(..20) == 0),
            5..12 => {
                if let Outcome::Found { stamp, .. } = self.get(id) {
                    self.write(id, Request::Update { token: self.token(), of: stamp }, false);
                }
            }
            12..14 => self.write(id, Request::Delete { token: self.token() }, false),
            14..16 => self.search(id),
            _ => self.bulk(rng),
        }
    }

    fn write(&self, id: u64, request: Request, refresh: bool) {
        let path = format!("_doc/{id}?refresh={refresh}");
        let began = self.now();
        let reply = match request {
            Request::Index { token } => self.send("PUT", &path, &self.source(token)),
            Request::Update { token, of: Stamp { seq_no, term, .. } } => {
                self.send("PUT", &format!("{path}&if_seq_no={seq_no}&if_primary_term={term}"), &self.source(token))
            }
            _ => self.send("DELETE", &path, ""),
        };
        self.record(id, request, began, reply.map_or(Outcome::Unknown, |reply| written(reply.status, &reply.body)));
    }

    fn bulk(&self, rng: &mut Rng) {
        let write = |n| {
            let token = self.token();
            (if n == 0 { token } else { rng.u64(..CONTENDED_IDS) }, token)
        };
        let writes: Vec<_> = (0..4).map(write).collect();
        let lines = |&(id, token): &(u64, u64)| {
            format!("{}\n{}\n", json!({"index": {"_id": id.to_string()}}), self.source(token))
        };
        let began = self.now();
        let reply = self.send("POST", "_bulk", &writes.iter().map(lines).collect::<String>()).map(Reply::ok);
        for (n, (id, token)) in writes.into_iter().enumerate() {
            let item = reply.as_ref().map(|reply| &reply["items"][n]["index"]);
            let outcome = item.map_or(Outcome::Unknown, |item| written(number(item, "status") as u16, item));
            self.record(id, Request::Index { token }, began, outcome);
        }
    }

    fn get(&self, id: u64) -> Outcome {
        let began = self.now();
        let outcome = match self.send("GET", &format!("_doc/{id}"), "") {
            None => Outcome::Unknown,
            Some(reply) if reply.body["found"] == false => Outcome::Missing,
            Some(reply) => found(&reply.ok()),
        };
        self.record(id, Request::Read, began, outcome);
        outcome
    }

    fn search(&self, id: u64) {
        let search =
            json!({"query": {"ids": {"values": [id.to_string()]}}, "version": true, "seq_no_primary_term": true});
        let began = self.now();
        if let Some(reply) = self.send("POST", "_search", &search.to_string()) {
            hits(&reply.ok()).iter().for_each(|hit| self.record(id, Request::Search, began, found(hit)));
        }
    }

    /// Returns how many documents there are, and the sum of their tokens.
    fn read_all(&self) -> (usize, u64) {
        let (began, name) = (self.now(), self.name());
        self.client.refresh(&name);
        let search = json!({"size": 5000, "sort": "_doc", "version": true, "seq_no_primary_term": true});
        let hits = self.client.finish_scroll(self.client.open_scroll(&name, search).ok());
        let id = |hit: &Value| hit["_id"].as_str().unwrap().parse::<u64>().unwrap();
        let mut outcomes: BTreeMap<_, _> = hits.iter().map(|hit| (id(hit), found(hit))).collect();
        assert_eq!(outcomes.len(), hits.len(), "a document is in {name} twice");
        for document in self.traffic.history.lock().unwrap().documents().filter(|it| it.index == self.index) {
            outcomes.entry(document.id).or_insert(Outcome::Missing);
        }
        outcomes.into_iter().for_each(|(id, outcome)| self.record(id, Request::Read, began, outcome));
        (hits.len(), hits.iter().map(|hit| number(&hit["_source"], "token")).sum())
    }

    fn copies_hold(&self, count: usize, sum: u64) -> bool {
        let copies = self.client.get(&format!("/_cat/shards/{}?format=json&h=docs", self.name())).ok();
        let search = json!({"size": 0, "track_total_hits": true, "aggs": {"tokens": {"sum": {"field": "token"}}}});
        let is_same = |reply: Value| {
            reply["hits"]["total"]["value"] == count && reply["aggregations"]["tokens"]["value"] == sum as f64
        };
        // Each search draws a copy at random.
        copies == json!(vec![json!({"docs": count.to_string()}); 1 + REPLICAS[self.index]])
            && (0..6).all(|_| is_same(self.client.search(&self.name(), search.clone())))
    }

    /// `None` if there is no reply, or one that says to try again.
    fn send(&self, method: &str, path: &str, body: &str) -> Option<Reply> {
        let reply = self.client.try_send(method, &format!("/{}/{path}", self.name()), &[], body).ok();
        reply.filter(|reply| reply.status != 503)
    }

    fn record(&self, id: u64, request: Request, began: Duration, outcome: Outcome) {
        let operation = Operation { request, outcome, began, ended: self.now() };
        self.traffic.history.lock().unwrap().record(Document { index: self.index, id }, operation);
    }

    fn source(&self, token: u64) -> String {
        let field = format!("field_{}", self.now().as_secs() / FIELD_INTERVAL_SECONDS % FIELDS);
        json!({"token": token, field: true}).to_string()
    }

    fn name(&self) -> String {
        format!("index-{}", self.index)
    }

    fn token(&self) -> u64 {
        self.traffic.tokens.fetch_add(1, Ordering::Relaxed)
    }

    fn now(&self) -> Duration {
        self.traffic.start.elapsed()
    }
}

fn written(status: u16, reply: &Value) -> Outcome {
    match (status, reply["result"].as_str()) {
        (_, Some(result)) => Outcome::Written { stamp: stamp(reply), existed: matches!(result, "updated" | "deleted") },
        (409, None) => Outcome::Conflict,
        (503, None) => Outcome::Unknown,
        _ => panic!("no fault explains status {status}: {reply}"),
    }
}

fn found(hit: &Value) -> Outcome {
    Outcome::Found { stamp: stamp(hit), token: number(&hit["_source"], "token") }
}

fn stamp(reply: &Value) -> Stamp {
    Stamp { version: number(reply, "_version"), seq_no: number(reply, "_seq_no"), term: number(reply, "_primary_term") }
}

fn number(object: &Value, name: &str) -> u64 {
    object[name].as_u64().unwrap_or_else(|| panic!("no {name} in {object}"))
}
