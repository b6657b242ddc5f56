//! The shippers that install nothing: Fluent Bit, Vector, Fluentd and OpenTelemetry's exporter.

use serde_json::{Value, json};

use super::caller::{Caller, require, statuses};
use crate::harness::{Node, lines, only};

/// The second of three events does not fit the mapping that the first makes.
fn mixed_bulk(action: &Value) -> [Value; 6] {
    let event = |code: Value| json!({"@timestamp": "2024-03-01T12:00:00.123Z", "log": "fired", "code": code});
    [action.clone(), event(json!(1)), action.clone(), event(json!({"of": "two"})), action.clone(), event(json!(3))]
}

fn stored(node: &Node, index: &str) -> usize {
    node.refresh(index);
    node.count(index, json!({"match": {"log": "fired"}}))
}

#[test]
fn fluent_bit_sends_a_type_and_reads_only_the_start_of_the_reply() {
    let node = Node::start();
    let fluent_bit = Caller::new(&node, "application/x-ndjson");
    let bulk = mixed_bulk(&json!({"create": {"_index": "fluent-bit", "_type": "_doc"}}));
    let (status, reply) = fluent_bit.exchange("POST", "/_bulk", &lines(bulk[..2].to_vec()));
    assert!(status == 200 && reply[..50].contains(r#""errors":false,"items":["#), "{reply}");
    assert_eq!(statuses(&fluent_bit.post_lines("/_bulk", bulk), "create"), [201, 400, 201]);
    assert_eq!(stored(&node, "fluent-bit"), 3);
}

#[test]
fn vector_checks_health_and_finds_failures_by_their_bytes() {
    let node = Node::start();
    let vector = Caller::new(&node, "application/x-ndjson").gzipping();
    assert!(vector.get("/")["version"]["number"].as_str().unwrap().starts_with("8."));
    assert_eq!(vector.status("GET", "/_cluster/health"), 200);
    let bulk = lines(mixed_bulk(&json!({"index": {"_index": "vector-2024.03.01"}})));
    let (status, reply) = vector.exchange("POST", "/_bulk?timeout=60s", &bulk);
    assert!(status == 200 && reply.contains(r#""errors":true"#), "{reply}");
    assert_eq!(statuses(&serde_json::from_str(&reply).unwrap(), "index"), [201, 400, 201]);
    assert_eq!(stored(&node, "vector-*"), 2);
}

#[test]
fn fluentd_sniffs_and_goes_on_at_the_address_that_it_finds() {
    let node = Node::start();
    let fluentd = Caller::new(&node, "application/x-ndjson");
    let nodes = fluentd.get("/_nodes/http");
    let sniffed = only(&nodes["nodes"]);
    require(sniffed, "name version roles attributes");
    assert_eq!(sniffed["http"]["publish_address"], node.address());
    let reply = fluentd.post_lines("/_bulk", mixed_bulk(&json!({"index": {"_index": "fluentd"}})));
    assert_eq!(statuses(&reply, "index"), [201, 400, 201]);
}

#[test]
fn opentelemetry_requires_a_data_stream_and_names_dynamic_templates() {
    let node = Node::start();
    let counter = json!({"counter": {"mapping": {"type": "short"}}});
    let template = json!({"mappings": {"dynamic_templates": [counter]}});
    node.put("/_index_template/otel", json!({"index_patterns": ["otel-*"], "data_stream": {}, "template": template}))
        .ok();

    let exporter = Caller::new(&node, "application/json").gzipping();
    let shown = "items.*._index,items.*.status,items.*.failure_store,items.*.error.type,items.*.error.reason";
    let path = format!("/_bulk?filter_path={shown}&require_data_stream=true&include_source_on_error=false");
    let event = json!({"@timestamp": "2024-03-01T12:00:00.123456789Z", "firings": 3});
    let action = |index| json!({"create": {"_index": index, "dynamic_templates": {"firings": "counter"}}});
    let reply = exporter.post_lines(&path, [action("otel-kiln"), event.clone(), action("plain"), event]);
    assert_eq!(reply["items"][0]["create"]["status"], 201, "{reply}");
    require(&reply["items"][1]["create"], "_index status error.type error.reason");
    node.get("/plain").refused(404);
    require(&node.get("/otel-kiln/_field_caps?fields=firings").ok(), "fields.firings.short");
}
