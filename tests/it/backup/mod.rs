//! Snapshots and restores.

mod api;
mod cluster;
mod contents;
mod faults;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Client, Node, OnDrop, Reply, files_under, wait_until};

/// A directory for the repository `r`, which any number of nodes may share.
struct Shelf(TempDir);

impl Shelf {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn flag(&self) -> String {
        format!("--snapshot-dir={}", self.0.path().display())
    }

    /// A new cluster of one node, which has the repository.
    fn node(&self) -> Node {
        let node = Node::with_flags(&[&self.flag()]);
        register(&node, "r", json!({}));
        node
    }

    /// The files whose paths have this in them.
    fn files(&self, part: &str) -> Vec<PathBuf> {
        files_under(self.0.path()).into_iter().filter(|path| path.to_str().unwrap().contains(part)).collect()
    }
}

/// Gives the same directory a name, with further settings.
fn register(client: &Client, name: &str, mut settings: Value) {
    settings["location"] = "r".into();
    client.put(&format!("/_snapshot/{name}"), json!({"type": "fs", "settings": settings})).ok();
}

/// Registers it as `slow` too, through which a job takes far longer than a test.
fn register_slow(client: &Client) {
    register(client, "slow", json!({"max_snapshot_bytes_per_sec": "1b", "max_restore_bytes_per_sec": "1b"}));
}

#[track_caller]
fn take(client: &Client, name: &str) -> Value {
    let snapshot =
        client.put(&format!("/_snapshot/r/{name}?wait_for_completion=true"), json!({})).ok()["snapshot"].take();
    assert_eq!(snapshot["state"], "SUCCESS", "{snapshot}");
    snapshot
}

#[track_caller]
fn describe(client: &Client, path: &str) -> Value {
    client.get(&format!("/_snapshot/r/{path}")).ok()["snapshots"][0].take()
}

fn restore(client: &Client, name: &str, body: Value) -> Reply {
    client.post(&format!("/_snapshot/r/{name}/_restore?wait_for_completion=true"), body)
}

fn prefixed(prefix: &str) -> Value {
    json!({"rename_pattern": "(.+)", "rename_replacement": format!("{prefix}$1")})
}

fn last_restore(client: &Client) -> Value {
    client.get("/_snapshot/_restores").ok()["restores"].as_array().unwrap().last().unwrap().clone()
}

/// Each one's source, version and place in its shard's history, by id.
fn documents(client: &Client, index: &str) -> BTreeMap<String, Value> {
    client.refresh(index);
    let first = client.open_scroll(index, json!({"size": 1000, "version": true, "seq_no_primary_term": true})).ok();
    let parts = |hit: &Value| json!([hit["_source"], hit["_version"], hit["_seq_no"], hit["_primary_term"]]);
    client.finish_scroll(first).iter().map(|hit| (hit["_id"].as_str().unwrap().to_owned(), parts(hit))).collect()
}

/// Every tenth brings a new field.
fn numbered(number: usize) -> Value {
    json!({"number": number, format!("field{}", number / 10 % 500): true})
}

/// Takes a snapshot while documents are added to `counted`, one after the other. Returns how many were acknowledged
/// before it began.
fn take_while_counting(writer: &Client, taker: &Client, name: &str) -> usize {
    let (acknowledged, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    thread::scope(|scope| {
        let _stop_even_on_panic = OnDrop(|| stop.store(true, Ordering::Relaxed));
        scope.spawn(|| {
            for number in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
                writer.put(&format!("/counted/_doc/{number}"), numbered(number)).ok();
                acknowledged.store(number + 1, Ordering::Release);
            }
        });
        wait_until("documents are written", || acknowledged.load(Ordering::Acquire) >= 40);
        let before = acknowledged.load(Ordering::Acquire);
        take(taker, name);
        before
    })
}

/// Checks the restored index of [`take_while_counting`], and returns how many documents it has.
fn verify_counted(client: &Client, index: &str, acknowledged: usize) -> usize {
    let found = documents(client, index);
    assert!((0..acknowledged).all(|number| found.contains_key(&number.to_string())), "{acknowledged}: {found:?}");
    for (id, document) in &found {
        let number: usize = id.parse().unwrap();
        assert_eq!(document[0], numbered(number));
        let query = json!({"bool": {"filter": [{"term": {"number": number}}, {"exists": {"field": format!("field{}", number / 10 % 500)}}]}});
        assert!(!number.is_multiple_of(10) || client.count(index, query) == 1, "the mapping lacks the field of {id}");
    }
    found.len()
}
