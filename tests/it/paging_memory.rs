//! What contexts, deep offsets and large pages cost in memory. A debug build takes a minute over these.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Node, hits};

const MB: usize = 1 << 20;

/// How many megabytes the heap grows by at its peak, while `work` runs.
fn growth(node: &Node, work: impl FnOnce() + Send) -> usize {
    let before = node.heap_bytes();
    let mut peak = before;
    thread::scope(|scope| {
        let working = scope.spawn(work);
        while !working.is_finished() {
            thread::sleep(Duration::from_millis(1));
            peak = peak.max(node.heap_bytes());
        }
    });
    let growth = (peak - before) / MB;
    println!("the heap grew by {growth} MB");
    growth
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow")]
fn fifty_thousand_scrolls_take_under_200_megabytes() {
    let node = Node::start();
    node.create_index("pots", 5, 0);
    node.load("pots", (0..20).map(|n| (n, json!({"n": n}))));
    node.put("/_cluster/settings", json!({"persistent": {"search.max_open_scroll_context": 50_000}})).ok();
    let body = json!({"size": 1, "sort": "n", "query": {"range": {"n": {"gte": 1}}}});
    let client = node.client();
    assert!(growth(&node, || (0..50_000).for_each(|_| _ = client.open_scroll("pots", body.clone()).ok())) < 200);
    assert_eq!(node.metric("ostraca_scroll_contexts_open"), 50_000.0);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow")]
fn an_offset_of_490_000_on_five_shards_takes_under_100_megabytes() {
    const DOCUMENTS: u64 = 1_000_003;
    let mut node = Node::start();
    node.put("/pots", json!({"settings": {"number_of_shards": 5, "max_result_window": 500_000}})).ok();
    for start in (0..DOCUMENTS).step_by(100_000) {
        node.load("pots", (start..DOCUMENTS.min(start + 100_000)).map(|n| (n, json!({"n": n * 7919 % DOCUMENTS}))));
    }
    // Otherwise the search could use memory that indexing has left behind.
    node.terminate();
    node.restart();
    let client = node.client();
    let search = || {
        let page = client.search("pots", json!({"from": 490_000, "size": 10_000, "sort": ["n", "_id"]}));
        assert!(hits(&page).iter().map(|hit| hit["sort"][0].as_u64().unwrap()).eq(490_000..500_000));
    };
    assert!(growth(&node, search) < 100);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow")]
fn a_page_of_200_megabytes_takes_under_half_of_that() {
    let mut node = Node::start();
    node.put("/vats", json!({"mappings": {"dynamic": false}})).ok();
    for start in (0..2000).step_by(200) {
        node.load("vats", (start..start + 200).map(|n| (n, json!({"slip": "x".repeat(MB / 10)}))));
    }
    node.terminate();
    node.restart();
    let client = node.client();
    let search =
        || assert_eq!(hits(&client.search("vats", json!({"size": 2000, "sort": {"_doc": "desc"}}))).len(), 2000);
    assert!(growth(&node, search) < 100);
}
