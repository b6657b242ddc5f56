//! Three processes on a real Kubernetes API server. They need `kubectl`, and no kubelet:
//!
//! ```sh
//! KUBECONFIG=FILE cargo test -p ostraca --test it api_server -- --ignored
//! ```
//!
//! Each test installs the definition of `StateRecord`, and works in a namespace of its own.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::harness::{Client, Ledger, Node, Trio, hits, ids};

/// Checks that each shard is on two nodes, which hold equally many documents. Returns the sum over the shards.
fn replicated_documents(client: &Client, index: &str) -> usize {
    let rows = client.get(&format!("/_cat/shards/{index}?format=json")).ok();
    let mut shards: BTreeMap<_, Vec<&Value>> = BTreeMap::new();
    for row in rows.as_array().unwrap() {
        shards.entry(row["shard"].as_str()).or_default().push(row);
    }
    let documents = shards.values().map(|copies| {
        let [a, b] = copies[..] else { panic!("not two copies: {copies:?}") };
        assert!(a["node"] != b["node"] && a["prirep"] != b["prirep"] && a["docs"] == b["docs"], "{a} and {b}");
        a["docs"].as_str().unwrap().parse::<usize>().unwrap()
    });
    documents.sum()
}

/// Stops one node while the other two take writes, and starts it again while they still do.
fn interrupt_writes(trio: &mut Trio, ledger: &mut Ledger, victim: usize, stop: fn(&mut Node)) {
    let failures = ledger.write_during(&trio.clients_but(victim), |progress| {
        progress.await_bulks(20);
        stop(&mut trio.nodes[victim]);
        progress.await_bulks(20);
        trio.nodes[victim].restart();
        trio.await_green();
        progress.await_bulks(10);
    });
    assert_eq!(failures, [""; 0]);
    verify_everywhere(trio, ledger);
}

pub(crate) fn verify_everywhere(trio: &Trio, ledger: &mut Ledger) {
    trio.nodes.iter().for_each(|node| ledger.verify(node));
    let node = &trio.nodes[0];
    assert_eq!(replicated_documents(node, "ledger"), node.count("ledger", json!({"match_all": {}})));
}

pub(crate) fn trio_with_ledger() -> (Trio, Ledger) {
    let trio = Trio::start();
    trio.nodes[0].create_index("ledger", 3, 1);
    trio.await_green();
    (trio, Ledger::new("ledger"))
}

fn trio_with_pots() -> Trio {
    let trio = Trio::start();
    trio.nodes[0].create_index("pots", 5, 1);
    trio.await_green();
    for (node, start) in trio.nodes.iter().zip([0, 80, 160]) {
        let pot = |n: usize| json!({"n": n, "note": format!("glaze {}", "blue ".repeat(n % 4)), "kiln": n % 7});
        node.load("pots", (start..start + 100).map(|n| (n, pot(n))));
    }
    trio
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn any_node_takes_any_request() {
    let trio = Trio::start();
    for first in 0..3 {
        let [a, b, c] = [0, 1, 2].map(|n| &trio.nodes[(first + n) % 3]);
        a.put("/pots/_doc/1", json!({"glaze": "ash"})).ok();
        assert_eq!(b.get("/pots/_doc/1").ok()["_source"], json!({"glaze": "ash"}));
        c.put("/pots/_mapping", json!({"properties": {"origin": {"type": "ip"}}})).ok();
        b.put("/pots/_doc/2?refresh=wait_for", json!({"origin": "192.0.2.7"})).ok();
        assert_eq!(a.count("pots", json!({"term": {"origin": "192.0.2.0/24"}})), 1);
        c.delete("/pots/_doc/1?refresh=true").ok();
        assert_eq!(ids(hits(&b.search("pots", json!({})))), ["2"]);
        b.delete("/pots").ok();
        c.get("/pots/_count").refused(404);
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn every_copy_gives_the_same_answers() {
    let trio = trio_with_pots();
    assert_eq!(replicated_documents(&trio.nodes[1], "pots"), 260);

    let kilns = json!({"kilns": {"terms": {"field": "kiln"}}});
    let search = json!({"size": 300, "query": {"match": {"note": "blue"}}, "aggs": kilns, "version": true});
    // Successive searches use different copies.
    let replies: Vec<_> = trio.nodes.iter().cycle().take(9).map(|node| node.search("pots", search.clone())).collect();
    assert_eq!(hits(&replies[0]).len(), 195);
    for reply in &replies {
        assert_eq!((&reply["hits"], &reply["aggregations"]), (&replies[0]["hits"], &replies[0]["aggregations"]));
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn killing_a_node_under_writes_loses_none_and_it_catches_up() {
    let (mut trio, mut ledger) = trio_with_ledger();
    for _ in 0..3 {
        let victim = trio.primary_of("ledger");
        interrupt_writes(&mut trio, &mut ledger, victim, Node::kill);
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_rolling_restart_gives_writers_no_error() {
    let (mut trio, mut ledger) = trio_with_ledger();
    for victim in 0..3 {
        interrupt_writes(&mut trio, &mut ledger, victim, Node::terminate);
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn killing_all_nodes_under_writes_loses_none() {
    let (mut trio, mut ledger) = trio_with_ledger();
    let mut was_unbroken = false;
    let failures = ledger.write_during(&trio.clients(), |progress| {
        progress.await_bulks(40);
        was_unbroken = progress.is_unbroken();
        trio.nodes.iter_mut().for_each(Node::kill);
    });
    assert!(was_unbroken, "writes failed before the kill: {failures:?}");
    trio.restart_all();
    trio.await_green();
    verify_everywhere(&trio, &mut ledger);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_scroll_goes_on_at_any_node_and_outlives_the_one_that_opened_it() {
    for sort in ["_doc", "n"] {
        let mut trio = trio_with_pots();
        let mut page = trio.nodes[0].open_scroll("pots", json!({"size": 17, "sort": [sort]})).ok();
        trio.nodes[1].load("pots", (200..300).map(|n| (n, json!({"n": -1}))));
        let mut found = Vec::new();
        for node in trio.nodes.iter().rev() {
            found.extend_from_slice(hits(&page));
            page = node.next_page(&page).ok();
        }

        trio.nodes[0].kill();
        found.extend(trio.nodes[2].finish_scroll(page));
        let numbers: BTreeSet<_> = found.iter().map(|hit| hit["_source"]["n"].as_i64().unwrap()).collect();
        assert_eq!((found.len(), numbers), (260, BTreeSet::from_iter(0..260)));
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn the_scroll_limit_holds_whichever_node_is_asked() {
    let trio = trio_with_pots();
    let [a, b, c] = &trio.nodes;
    a.put("/_cluster/settings", json!({"transient": {"search.max_open_scroll_context": 2}})).ok();
    for node in [a, b] {
        node.open_scroll("pots", json!({})).ok();
    }
    assert!(c.open_scroll("pots", json!({})).refused(429).contains("search.max_open_scroll_context"));
    assert_eq!([a, b, c].map(|node| node.metric("ostraca_scroll_contexts_open")), [2.0; 3]);

    c.delete("/_search/scroll/_all").ok();
    assert_eq!([a, b, c].map(|node| node.metric("ostraca_scroll_contexts_open")), [0.0; 3]);
}
