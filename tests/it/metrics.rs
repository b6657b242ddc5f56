//! Prometheus metrics for bulks, searches and shards. Those for scrolls are tested with the scrolls.

use serde_json::json;

use crate::harness::Node;

#[test]
fn metrics_count_what_the_node_has_done() {
    let node = Node::start();
    node.create_index("pots", 2, 0);
    node.load("pots", (0..5).map(|n| (n, json!({"n": n}))));
    node.send("POST", "/pots/_bulk", "{\"index\":{}}\n{\"n\":\"many\"}\n").ok();
    node.search("pots", json!({}));
    node.post("/lost/_search", json!({})).refused(404);

    let expected = [
        ("ostraca_bulk_requests_total", 2.0),
        ("ostraca_bulk_items_total", 6.0),
        ("ostraca_bulk_items_failed_total", 1.0),
        ("ostraca_search_requests_total", 2.0),
        ("ostraca_search_requests_failed_total", 1.0),
        ("ostraca_shards", 2.0),
        ("ostraca_shard_documents", 5.0),
    ];
    assert_eq!(expected.map(|(name, _)| (name, node.metric(name))), expected);
}
