//! The Java client, which throws if a reply lacks a field that its class requires.

use serde_json::json;

use super::caller::{Caller, require};
use crate::harness::Node;

const MEDIA_TYPE: &str = "application/vnd.elasticsearch+json; compatible-with=8";
const SHARDS: &str = "_shards.total _shards.successful _shards.failed";
const SEARCH: &str = "took timed_out hits.total.value hits.total.relation hits.hits.0._index";

fn connect(node: &Node) -> Caller {
    Caller::new(node, MEDIA_TYPE).accepting(MEDIA_TYPE)
}

#[test]
fn replies_about_the_cluster_have_their_required_fields() {
    let node = Node::start();
    let java = connect(&node);
    let info = java.get("/");
    require(&info, "name cluster_name cluster_uuid tagline");
    require(
        &info["version"],
        "number build_flavor build_type build_hash build_date build_snapshot lucene_version
         minimum_wire_compatibility_version minimum_index_compatibility_version",
    );
    require(
        &java.get("/_cluster/health"),
        "cluster_name status timed_out number_of_nodes number_of_data_nodes active_primary_shards active_shards
         relocating_shards initializing_shards unassigned_shards unassigned_primary_shards delayed_unassigned_shards
         number_of_pending_tasks number_of_in_flight_fetch task_max_waiting_in_queue_millis
         active_shards_percent_as_number",
    );
    require(&java.get("/_license")["license"], "issue_date issue_date_in_millis issued_to issuer status type uid");
    require(&java.send("GET", "/lost/_search", "").body, "status error.type error.reason");
}

#[test]
fn replies_about_documents_have_their_required_fields() {
    let node = Node::start();
    let java = connect(&node);
    require(&java.call("PUT", "/pots", json!({})), "index acknowledged shards_acknowledged");
    for written in [
        java.call("PUT", "/pots/_doc/1", json!({"n": 1})),
        java.call("POST", "/pots/_update/1", json!({"doc": {"n": 2}})),
        java.call("POST", "/pots/_update/1", json!({"doc": {"n": 2}})),
        java.send("DELETE", "/pots/_doc/lost", "").body,
    ] {
        require(&written, &format!("_index _id _version result {SHARDS}"));
    }
    let bulk =
        java.post_lines("/pots/_bulk", [json!({"index": {}}), json!({}), json!({"create": {"_id": "1"}}), json!({})]);
    require(&bulk, "took errors items.0.index._index items.0.index.status items.1.create._index items.1.create.status");
    for id in ["1", "lost"] {
        require(&java.send("GET", &format!("/pots/_doc/{id}"), "").body, "_index _id found");
    }
}

#[test]
fn replies_to_searches_have_their_required_fields_and_typed_keys() {
    let node = Node::start();
    let java = connect(&node);
    node.load("pots", (0..3).map(|n| (n, json!({"n": n, "glaze": "ash", "fired": "2024-03-01"}))));
    let body = json!({"size": 1, "aggs": {
        "glazes": {"terms": {"field": "glaze.keyword"}, "aggs": {"most": {"max": {"field": "n"}}}},
        "numbers": {"terms": {"field": "n"}},
        "days": {"date_histogram": {"field": "fired", "calendar_interval": "day"}},
    }});
    let page = java.call("POST", "/pots/_search?typed_keys=true&scroll=1m", body.clone());
    let several = java.post_lines("/_msearch?typed_keys=true", [json!({"index": ["pots"]}), body]);
    require(&several, "took responses.0.status");
    for reply in [&page, &several["responses"][0]] {
        require(reply, &format!("{SEARCH} {SHARDS}"));
        require(&reply["aggregations"], "sterms#glazes.buckets.0.max#most lterms#numbers date_histogram#days");
    }
    let next = java.call("POST", "/_search/scroll", json!({"scroll_id": page["_scroll_id"], "scroll": "1m"}));
    require(&next, &format!("{SEARCH} {SHARDS}"));
    require(&java.call("DELETE", "/_search/scroll", json!({"scroll_id": [next["_scroll_id"]]})), "succeeded num_freed");
    let pit = java.call("POST", "/pots/_pit?keep_alive=1m", json!({}));
    require(&pit, &format!("id {SHARDS}"));
    require(&java.call("DELETE", "/_pit", json!({"id": pit["id"]})), "succeeded num_freed");
}

#[test]
fn templates_and_data_streams_have_their_required_fields() {
    let node = Node::start();
    let java = connect(&node);
    java.call("PUT", "/_index_template/firings", json!({"index_patterns": ["firings"], "data_stream": {}}));
    require(
        &java.get("/_index_template/firings")["index_templates"][0]["index_template"],
        "index_patterns composed_of",
    );
    assert_eq!(java.status("PUT", "/_data_stream/firings"), 200);
    require(
        &java.get("/_data_stream/firings")["data_streams"][0],
        "name generation hidden indices.0.index_name indices.0.index_uuid status template timestamp_field.name settings
         prefer_ilm next_generation_managed_by rollover_on_write",
    );
}
