//! Scrolls: their snapshot, their lifetime, their limit and their metrics.

use serde_json::{Value, json};

use crate::harness::{Node, hits, ids, wait_until};

const DOCUMENTS: usize = 120;
const LIMIT: &str = "search.max_open_scroll_context";

/// A node with the index `pots`, in three shards of several segments.
fn node_with_pots() -> Node {
    let node = Node::start();
    node.create_index("pots", 3, 0);
    for start in (0..DOCUMENTS).step_by(30) {
        node.load("pots", (start..start + 30).map(|n| (n, json!({"n": n, "kiln": n % 7}))));
    }
    node
}

fn numbers(hits: &[Value]) -> Vec<usize> {
    hits.iter().map(|hit| hit["_source"]["n"].as_u64().unwrap() as usize).collect()
}

fn open_contexts(node: &Node) -> f64 {
    node.metric("ostraca_scroll_contexts_open")
}

#[test]
fn a_scroll_reads_its_snapshot_through_writes_and_merges() {
    let node = node_with_pots();
    let sorts = [json!(["_doc"]), json!(["_score"]), json!([{"kiln": "desc"}])];
    let pages = sorts.map(|sort| node.open_scroll("pots", json!({"size": 11, "sort": sort})).ok());

    node.load("pots", (60..200).map(|n| (n, json!({"n": 1000 + n}))));
    for id in 0..30 {
        node.delete(&format!("/pots/_doc/{id}")).ok();
    }
    for maintenance in ["_refresh", "_forcemerge?max_num_segments=1", "_flush", "_refresh"] {
        node.send("POST", &format!("/pots/{maintenance}"), "").ok();
    }

    assert_eq!(node.count("pots", json!({"match_all": {}})), 170);
    for page in pages {
        let mut found = numbers(&node.finish_scroll(page));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(0..DOCUMENTS));
    }
}

#[test]
fn every_way_of_paging_gives_the_same_order() {
    let node = node_with_pots();
    let mut expected = Vec::from_iter(0..DOCUMENTS);
    expected.sort_by_key(|n| (6 - n % 7, n.to_string()));
    let sort = json!([{"kiln": "desc"}, "_id"]);

    let scrolled = node.finish_scroll(node.open_scroll("pots", json!({"size": 13, "sort": sort})).ok());
    assert_eq!(numbers(&scrolled), expected);
    assert_eq!(numbers(&node.search_to_the_end("pots", json!({"size": 13, "sort": sort}))), expected);
    let page = |from| numbers(hits(&node.search("pots", json!({"from": from, "size": 13, "sort": sort}))));
    assert_eq!((0..DOCUMENTS).step_by(13).flat_map(page).collect::<Vec<_>>(), expected);
}

#[test]
fn a_request_that_is_sent_again_gets_the_same_page() {
    let node = node_with_pots();
    let first = node.open_scroll("pots", json!({"size": 2, "sort": ["n"]})).ok();
    let second = node.next_page(&first).ok();
    for _ in 0..2 {
        assert_eq!(ids(hits(&node.next_page(&second).ok())), ["4", "5"]);
    }
}

#[test]
fn a_client_that_always_sends_the_opening_id_reads_everything() {
    let node = node_with_pots();
    let first = node.open_scroll("pots", json!({"size": 40, "sort": ["n"]})).ok();
    for expected in [40..80, 80..120, 0..0] {
        assert_eq!(numbers(hits(&node.next_page(&first).ok())), Vec::from_iter(expected));
    }
}

#[test]
fn a_scroll_expires_unless_it_is_kept_alive() {
    let node = node_with_pots();
    let kept = node.open_scroll("pots", json!({"size": 1})).ok();
    let first = node.open_scroll("pots", json!({"size": 1})).ok();
    let fleeting = node.post("/_search/scroll", json!({"scroll": "200ms", "scroll_id": first["_scroll_id"]})).ok();

    wait_until("the scroll expires", || node.metric("ostraca_scroll_contexts_expired_total") == 1.0);
    assert!(node.next_page(&fleeting).refused(404).contains("search_context_missing_exception"));
    assert_eq!(open_contexts(&node), 1.0);
    assert_eq!(node.finish_scroll(kept).len(), DOCUMENTS);
}

#[test]
fn one_scroll_too_many_is_refused_with_the_name_of_the_setting() {
    let node = node_with_pots();
    let open = || node.open_scroll("pots", json!({"size": 1}));
    assert_eq!(node.metric("ostraca_scroll_contexts_limit"), 500.0);
    node.put("/_cluster/settings", json!({"persistent": {LIMIT: 2}})).ok();
    let pages = [open().ok(), open().ok()];

    assert!(open().refused(429).contains(LIMIT));
    let metrics = ["open", "limit", "rejected_total"].map(|it| node.metric(&format!("ostraca_scroll_contexts_{it}")));
    assert_eq!(metrics, [2.0, 2.0, 1.0]);
    assert_eq!(hits(&node.next_page(&pages[0]).ok()).len(), 1);
    assert_eq!(hits(&node.search("pots", json!({}))).len(), 10);

    node.put("/_cluster/settings", json!({"transient": {LIMIT: 3}})).ok();
    open().ok();
    open().refused(429);
}

#[test]
fn clearing_or_finishing_a_scroll_frees_its_slot() {
    let node = node_with_pots();
    let [cleared, finished, _, _] = [(); 4].map(|()| node.open_scroll("pots", json!({"size": 50})).ok());
    assert_eq!(open_contexts(&node), 4.0);

    node.send("DELETE", "/_search/scroll", &json!({"scroll_id": cleared["_scroll_id"]}).to_string()).ok();
    assert_eq!(open_contexts(&node), 3.0);
    node.next_page(&cleared).refused(404);

    node.finish_scroll(finished);
    wait_until("the finished scroll is freed", || open_contexts(&node) == 2.0);

    node.delete("/_search/scroll/_all").ok();
    assert_eq!((open_contexts(&node), node.metric("ostraca_pinned_bytes")), (0.0, 0.0));
}

#[test]
fn deleting_an_index_ends_its_scrolls() {
    let node = node_with_pots();
    let page = node.open_scroll("pots", json!({"size": 1})).ok();
    node.delete("/pots").ok();
    wait_until("the slot is free", || open_contexts(&node) == 0.0);
    node.next_page(&page).refused(404);
}

#[test]
fn totals_and_windows_reach_past_ten_thousand_on_request() {
    let node = Node::start();
    node.create_index("pots", 2, 0);
    node.load("pots", (0..10_050).map(|n| (n, json!({"n": n}))));
    let total = |body| node.search("pots", body)["hits"]["total"].clone();
    assert_eq!(total(json!({})), json!({"value": 10_000, "relation": "gte"}));
    assert_eq!(total(json!({"track_total_hits": true})), json!({"value": 10_050, "relation": "eq"}));

    let deep = json!({"from": 10_040, "size": 20, "sort": ["n"]});
    assert!(node.post("/pots/_search", deep.clone()).refused(400).contains("index.max_result_window"));
    node.put("/pots/_settings", json!({"index.max_result_window": 20_000})).ok();
    assert_eq!(numbers(hits(&node.search("pots", deep))), Vec::from_iter(10_040..10_050));
}
