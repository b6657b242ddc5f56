//! Writes from several clients at once, and knows what an index may hold afterwards.
//!
//! An acknowledged write leaves one possible state for its document. A write without an acknowledgement may or may
//! not have happened, so it adds one. Each writer has ids of its own, which makes the order of writes certain, and it
//! stops at its first failure, which keeps the possible states few.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Client, OnDrop, wait_until};

const WRITERS: usize = 3;
/// Few enough that most writes meet an earlier one.
const IDS_PER_WRITER: usize = 300;
const LARGEST_BULK: usize = 40;
/// A writer brings in a new field after this many writes, up to `FIELDS_PER_WRITER`.
const WRITES_PER_FIELD: usize = 100;
const FIELDS_PER_WRITER: usize = 100;

/// A document's source, or `None` if it does not exist.
type State = Option<Value>;

pub(crate) struct Ledger {
    index: &'static str,
    writers: Vec<Writer>,
}

/// Lets a test follow the writers.
#[derive(Default)]
pub(crate) struct Progress {
    bulks: AtomicUsize,
    running: AtomicUsize,
    stop: AtomicBool,
}

struct Writer {
    number: usize,
    rng: Rng,
    writes: usize,
    possible: BTreeMap<String, Vec<State>>,
}

impl Ledger {
    pub(crate) fn new(index: &'static str) -> Self {
        Self { index, writers: (0..WRITERS).map(Writer::new).collect() }
    }

    /// Writes until `events` returns, with the writers spread over `clients`. Returns why any of them stopped early.
    pub(crate) fn write_during(&mut self, clients: &[Client], events: impl FnOnce(&Progress)) -> Vec<String> {
        let progress = &Progress { running: WRITERS.into(), ..Progress::default() };
        let path = &format!("/{}/_bulk", self.index);
        thread::scope(|scope| {
            let _stop_even_on_panic = OnDrop(|| progress.stop.store(true, Ordering::Relaxed));
            let writers = self.writers.iter_mut().zip(clients.iter().cycle());
            let threads: Vec<_> =
                writers.map(|(writer, client)| scope.spawn(move || writer.run(client, path, progress))).collect();
            events(progress);
            progress.stop.store(true, Ordering::Relaxed);
            threads.into_iter().filter_map(|thread| thread.join().unwrap().err()).collect()
        })
    }

    /// Checks that searches and gets show each document in a possible state, which from then on is its only one.
    pub(crate) fn verify(&mut self, client: &Client) {
        client.refresh(self.index);
        let hits = client.finish_scroll(client.open_scroll(self.index, json!({"size": 250})).ok());
        let mut found: BTreeMap<_, _> =
            hits.iter().map(|hit| (hit["_id"].as_str().unwrap(), &hit["_source"])).collect();
        assert_eq!(found.len(), hits.len(), "a document is there twice");

        for (n, (id, possible)) in self.writers.iter_mut().flat_map(|writer| &mut writer.possible).enumerate() {
            let state = found.remove(id.as_str()).cloned();
            assert!(possible.contains(&state), "{id} is {}, not one of {}", json!(state), json!(possible));
            if possible.len() > 1 || n % 10 == 0 {
                let got = client.get(&format!("/{}/_doc/{id}", self.index)).body;
                assert_eq!((&got["found"], got.get("_source")), (&json!(state.is_some()), state.as_ref()), "{id}");
            }
            *possible = vec![state];
        }
        assert!(found.is_empty(), "nobody wrote {found:?}");
        self.verify_fields(client, &hits);
    }

    /// Checks that each field was indexed, whenever it entered the mapping.
    fn verify_fields(&self, client: &Client, hits: &[Value]) {
        let mut counts = BTreeMap::new();
        for field in hits.iter().flat_map(|hit| hit["_source"].as_object().unwrap().keys()) {
            *counts.entry(field).or_insert(0) += 1;
        }
        for (field, count) in counts {
            assert_eq!(client.count(self.index, json!({"exists": {"field": field}})), count, "documents with {field}");
        }
        assert_eq!(client.count(self.index, json!({"match_phrase": {"note": "written by"}})), hits.len());
    }
}

impl Progress {
    /// Waits until this many more bulks are acknowledged, or all writers have failed.
    pub(crate) fn await_bulks(&self, count: usize) {
        let goal = self.bulks.load(Ordering::Relaxed) + count;
        wait_until("bulks are acknowledged", || {
            self.bulks.load(Ordering::Relaxed) >= goal || self.running.load(Ordering::Relaxed) == 0
        });
    }

    /// Whether no writer has failed so far.
    pub(crate) fn is_unbroken(&self) -> bool {
        self.running.load(Ordering::Relaxed) == WRITERS
    }
}

impl Writer {
    fn new(number: usize) -> Self {
        Self { number, rng: Rng::with_seed(number as u64), writes: 0, possible: BTreeMap::new() }
    }

    fn run(&mut self, client: &Client, path: &str, progress: &Progress) -> Result<(), String> {
        let _leave = OnDrop(|| _ = progress.running.fetch_sub(1, Ordering::Relaxed));
        while !progress.stop.load(Ordering::Relaxed) {
            self.send_bulk(client, path)?;
            progress.bulks.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    fn send_bulk(&mut self, client: &Client, path: &str) -> Result<(), String> {
        let writes: Vec<_> = (0..self.rng.usize(1..=LARGEST_BULK)).map(|_| self.next_write()).collect();
        let body: String = writes.iter().map(|(id, state)| bulk_lines(id, state)).collect();
        // Refreshes spread the documents over segments and the log.
        let path = format!("{path}?refresh={}", self.rng.u8(..10) == 0);
        let reply = match client.try_send("POST", &path, &[], &body) {
            Ok(reply) => reply.body,
            Err(error) => json!({"error": error.to_string()}),
        };

        let mut outcome = Ok(());
        for (n, (id, state)) in writes.into_iter().enumerate() {
            let item = &reply["items"][n][if state.is_some() { "index" } else { "delete" }];
            let possible = self.possible.entry(id).or_insert_with(|| vec![None]);
            if let Some(result) = item["result"].as_str() {
                // A write that is applied twice finds itself, and so reports the wrong result.
                let fits = possible.iter().any(|before| result == expected_result(before, &state));
                assert!(fits, "{item} cannot follow {}", json!(possible));
                possible.clear();
            } else {
                outcome = outcome.and(Err(if item.is_null() { &reply } else { item }.to_string()));
            }
            possible.push(state);
        }
        outcome
    }

    fn next_write(&mut self) -> (String, State) {
        let Self { number, writes, .. } = *self;
        self.writes += 1;
        let field = format!("field_{number}_{}", writes / WRITES_PER_FIELD % FIELDS_PER_WRITER);
        let source = json!({"writer": number, "write": writes, "note": format!("written by {number}"), field: writes});
        (format!("{number}-{}", self.rng.usize(..IDS_PER_WRITER)), (self.rng.u8(..5) > 0).then_some(source))
    }
}

fn bulk_lines(id: &str, state: &State) -> String {
    match state {
        Some(source) => format!("{}\n{source}\n", json!({"index": {"_id": id}})),
        None => format!("{}\n", json!({"delete": {"_id": id}})),
    }
}

fn expected_result(before: &State, after: &State) -> &'static str {
    match (before, after) {
        (None, Some(_)) => "created",
        (Some(_), Some(_)) => "updated",
        (Some(_), None) => "deleted",
        (None, None) => "not_found",
    }
}
