//! The parts of templates and data streams in which Ostraca follows Elasticsearch, and so has no recorded replies.

use serde_json::{Map, Value, json};

use crate::harness::{Client, Node};

const TIME: &str = "2024-01-01T00:00:00Z";

/// Returns the index that took the document.
pub(crate) fn append(client: &Client, name: &str) -> String {
    let reply = client.post(&format!("/{name}/_doc?refresh=true"), json!({"@timestamp": TIME})).ok();
    reply["_index"].as_str().unwrap().to_owned()
}

pub(crate) fn stream(client: &Client, name: &str) -> Value {
    client.get(&format!("/_data_stream/{name}")).ok()["data_streams"][0].take()
}

fn total(client: &Client, name: &str) -> usize {
    client.count(name, json!({"match_all": {}}))
}

#[test]
fn a_shipper_that_installs_no_template_gets_a_stream_of_logs_which_outlives_a_restart() {
    let mut node = Node::start();
    let custom = json!({"template": {"mappings": {"properties": {"kiln": {"type": "short"}}}}});
    node.put("/_component_template/logs@custom", custom).ok();
    let event = json!({
        "@timestamp": TIME,
        "message": "The kiln is hot",
        "kiln": "not a number",
        "host": {"name": "Shed 4", "ip": "10.0.0.7"},
        "source": {"geo": {"location": {"lat": 52.5, "lon": 13.4}}},
        "data_stream": {"type": "logs", "dataset": "generic", "namespace": "default"},
    });
    node.post("/logs-generic-default/_doc", event).ok();
    assert!(node.post("/logs-generic-default/_doc", json!({"@timestamp": "soon"})).refused(400).contains("@timestamp"));
    node.kill();
    node.restart();

    let described = stream(&node, "logs-generic-default");
    for (field, value) in [
        ("template", json!("logs")),
        ("generation", json!(1)),
        ("hidden", json!(false)),
        ("settings", json!({})),
        ("ilm_policy", json!("logs")),
        ("prefer_ilm", json!(false)),
        ("next_generation_managed_by", json!("Index Lifecycle Management")),
        ("rollover_on_write", json!(false)),
    ] {
        assert_eq!(described[field], value, "{field}");
    }
    node.refresh("logs-*");
    for query in [
        json!({"match": {"message": "kiln"}}),
        json!({"term": {"host.name": "Shed 4"}}),
        json!({"term": {"host.ip": "10.0.0.0/24"}}),
        json!({"term": {"_ignored": "kiln"}}),
        json!({"geo_distance": {"distance": "1km", "source.geo.location": "52.5,13.4"}}),
    ] {
        assert_eq!(node.count("logs-*", query.clone()), 1, "{query}");
    }
    assert!(node.post("/logs-generic-default/_doc", json!({})).refused(400).contains("is missing"));
}

#[test]
fn a_built_in_template_yields_to_a_tie_and_can_be_switched_off() {
    let node = Node::start();
    let first = append(&node, "metrics-kiln-lab");
    assert!(node.put("/logs-app-2024", json!({})).refused(400).contains("stack.templates.enabled"));
    assert!(node.delete("/_index_template/logs").refused(400).contains("built in"));
    node.put("/_index_template/own", json!({"index_patterns": "logs-app-*", "priority": 100})).ok();
    assert_eq!(append(&node, "logs-app-2024"), "logs-app-2024");

    node.put("/_cluster/settings", json!({"persistent": {"stack.templates.enabled": false}})).ok();
    assert_eq!(append(&node, "metrics-a-b"), "metrics-a-b");
    assert_eq!(node.post("/metrics-kiln-lab/_rollover", json!({})).ok()["old_index"], first);
}

#[test]
fn a_template_of_thousands_of_fields_is_composed_and_applied() {
    let node = Node::start();
    let group =
        |_| json!({"properties": Map::from_iter((0..100).map(|n| (format!("f{n}"), json!({"type": "keyword"}))))});
    let groups = Map::from_iter((0..34).map(|n| (format!("g{n}"), group(n))));
    node.put("/_component_template/wide", json!({"template": {"mappings": {"properties": groups}}})).ok();
    let mut template = json!({"index_patterns": ["wide-*"], "data_stream": {}, "composed_of": ["wide"]});
    assert!(node.put("/_index_template/wide", template.clone()).refused(400).contains("1000"));
    template["template"] = json!({"settings": {"mapping.total_fields.limit": 10_000}});
    node.put("/_index_template/wide", template).ok();
    node.post("/wide-a/_doc?refresh=true", json!({"@timestamp": TIME, "g33": {"f99": "Red Clay"}})).ok();
    assert_eq!(node.count("wide-a", json!({"term": {"g33.f99": "Red Clay"}})), 1);

    let row = node.get("/_cat/component_templates/wide?format=json").ok()[0].take();
    assert_eq!((&row["mapping_count"], &row["included_in"]), (&json!("34"), &json!("[wide]")));
}

#[test]
fn what_no_stream_can_rest_on_is_refused() {
    let node = Node::start();
    let keyword = json!({"mappings": {"properties": {"@timestamp": {"type": "keyword"}}}});
    for (template, cause) in [
        (json!({"data_stream": {}, "template": keyword}), "@timestamp"),
        (json!({"data_stream": {"timestamp_field": {"name": "time"}}}), "timestamp_field"),
        (json!({"template": {"lifecycle": {"data_retention": "1d"}}}), "data_stream"),
        (json!({"data_stream": {}, "template": {"lifecycle": {"downsampling": []}}}), "downsampling"),
    ] {
        let mut template = template;
        template["index_patterns"] = json!("bad-*");
        assert!(node.put("/_index_template/bad", template).refused(400).contains(cause), "{cause}");
    }
}

#[test]
fn an_alias_of_streams_follows_their_rollovers_and_ends_with_them() {
    let node = Node::start();
    let layer = json!({"aliases": {"all": {}, "{index}-new": {"filter": {"range": {"@timestamp": {"gt": TIME}}}}}});
    node.put("/_index_template/t", json!({"index_patterns": "s-*", "data_stream": {}, "template": layer})).ok();
    append(&node, "s-a");
    node.post("/s-a/_rollover", json!({})).ok();
    let second = append(&node, "all");
    append(&node, "s-b");
    assert_eq!([total(&node, "all"), total(&node, "s-a-new")], [3, 0]);
    assert_eq!(["s-a", "all"].map(|name| node.count("*", json!({"term": {"_index": name}}))), [2, 3]);
    assert_eq!(node.get("/_alias/all").ok(), json!({"s-a": {"aliases": {"all": {}}}, "s-b": {"aliases": {"all": {}}}}));

    node.put("/s-a/_alias/all", json!({"is_write_index": true})).ok();
    assert_eq!(append(&node, "all"), second);
    node.put("/plain", json!({})).ok();
    assert!(node.put("/plain/_alias/all", json!({})).refused(400).contains("both"));
    assert!(node.put("/plain/_alias/s-a", json!({})).refused(400).contains("same name"));
    assert!(node.put(&format!("/{second}/_alias/x"), json!({})).refused(400).contains("backs"));
    assert!(node.send("POST", "/s-a/_close", "").refused(400).contains("write index"));
    node.delete("/_data_stream/s-*").ok();
    assert_eq!(node.get("/_alias").ok(), json!({"plain": {"aliases": {}}}));
}

#[test]
fn a_lazy_rollover_waits_for_a_write() {
    let node = Node::start();
    let first = append(&node, "logs-a-b");
    let reply = node.post("/logs-a-b/_rollover?lazy", json!({})).ok();
    assert_eq!((&reply["rolled_over"], &stream(&node, "logs-a-b")["rollover_on_write"]), (&json!(false), &json!(true)));
    let second = append(&node, "logs-a-b");
    assert!(second != first && second.ends_with("-000002"));
    assert_eq!(append(&node, "logs-a-b"), second);
}

#[test]
fn indices_join_and_leave_a_stream_all_or_none() {
    let node = Node::start();
    let written = append(&node, "logs-a-b");
    append(&node, "old");
    let action =
        |verb: &str, index: &str| json!({format!("{verb}_backing_index"): {"data_stream": "logs-a-b", "index": index}});
    let modify = |actions: &[Value]| node.post("/_data_stream/_modify", json!({"actions": actions}));
    assert!(modify(&[action("add", "old"), action("remove", &written)]).refused(400).contains("write index"));
    assert_eq!([total(&node, "logs-a-b"), total(&node, "ol*")], [1, 1]);

    modify(&[action("add", "old")]).ok();
    assert_eq!([total(&node, "logs-a-b"), total(&node, "ol*")], [2, 0]);
    assert_eq!(append(&node, "logs-a-b"), written);
    modify(&[action("remove", "old")]).ok();
    assert_eq!([total(&node, "logs-a-b"), total(&node, "ol*")], [2, 1]);
}

/// Elasticsearch's clients rely on this. OpenSearch gives an empty list.
#[test]
fn the_name_of_an_index_is_not_found_among_the_data_streams() {
    let node = Node::start();
    node.create_index("pots", 1, 0);
    node.get("/_data_stream/pots?expand_wildcards=all").refused(404);
}
