//! Logstash 8: its output with a data stream, with a lifecycle policy and with a plain index, and its input.

use serde_json::{Value, json};

use super::caller::{Caller, require, statuses};
use super::ecs;
use crate::harness::{Node, hits, ids};

const BULK: &str = "/_bulk?filter_path=errors%2Citems.%2A.error%2Citems.%2A.status";

/// What it checks of a node before it counts it as alive.
fn connect(node: &Node) -> Caller {
    let logstash = Caller::new(node, "application/json").gzipping();
    assert_eq!(logstash.status("HEAD", "/"), 200);
    require(&logstash.get("/"), "cluster_uuid version.number version.build_flavor");
    assert_eq!(logstash.get("/_license")["license"]["status"], "active");
    let sniffed = logstash.get("/_nodes/http");
    assert!(
        sniffed["nodes"].as_object().unwrap().values().map(|it| &it["http"]["publish_address"]).eq([node.address()])
    );
    logstash
}

fn ship(logstash: &Caller, action: &str, index: &str, events: &[Value]) -> Vec<u64> {
    let line = json!({action: {"_id": null, "_index": index, "routing": null}});
    let reply = logstash.post_lines(BULK, events.iter().flat_map(|event| [line.clone(), event.clone()]));
    assert_eq!(reply["items"][0], json!({action: {"status": 201}}));
    statuses(&reply, action)
}

fn install_template(logstash: &Caller, name: &str, template: Value) {
    let path = format!("/_index_template/{name}");
    assert_eq!(logstash.status("HEAD", &path), 404);
    logstash.call("PUT", &path, template);
    assert_eq!(logstash.status("HEAD", &path), 200);
}

#[test]
fn by_default_it_fills_a_data_stream_without_installing_anything() {
    let node = Node::start();
    let logstash = connect(&node);
    let event = |time: &str| {
        let stream = json!({"type": "logs", "dataset": "generic", "namespace": "default"});
        let original = json!({"original": "the kiln is hot"});
        json!({"@timestamp": time, "@version": "1", "message": "the kiln is hot", "event": original, "data_stream": stream})
    };
    let events = ["2024-03-01T12:00:00.123456789Z", "noon", "2024-03-01T12:00:01Z"].map(event);
    assert_eq!(ship(&logstash, "create", "logs-generic-default", &events), [201, 400, 201]);
    node.refresh("logs-*");
    assert_eq!(node.count("logs-generic-default", json!({"match": {"message": "kiln"}})), 2);
    assert_eq!(node.get("/_data_stream/logs-*").ok()["data_streams"][0]["name"], "logs-generic-default");
}

#[test]
fn without_data_streams_it_sets_up_a_policy_a_template_and_a_write_alias() {
    let node = Node::start();
    let logstash = connect(&node);
    let settings = json!({
        "index": {"mapping": {"total_fields": {"limit": 10_000}}, "refresh_interval": "5s"},
        "index.lifecycle.name": "logstash-policy",
        "index.lifecycle.rollover_alias": "ecs-logstash",
    });
    let mappings = json!({
        "_meta": {"version": "8.0.1"},
        "date_detection": false,
        "dynamic_templates": [ecs::strings_as_keywords()],
        "properties": ecs::properties(1500),
    });
    let template = json!({"settings": settings, "mappings": mappings});
    install_template(
        &logstash,
        "ecs-logstash",
        json!({"index_patterns": "ecs-logstash-*", "priority": 200, "template": template}),
    );

    assert_eq!(logstash.status("HEAD", "/ecs-logstash"), 404);
    let (first, aliases) =
        ("/%3Cecs-logstash-%7Bnow%2Fd%7D-000001%3E", json!({"aliases": {"ecs-logstash": {"is_write_index": true}}}));
    let index = logstash.call("PUT", first, aliases.clone())["index"].take();
    // A second Logstash that has lost the race knows this type.
    assert!(
        logstash.send("PUT", first, &aliases.to_string()).refused(400).contains("resource_already_exists_exception")
    );
    assert_eq!(logstash.status("HEAD", "/ecs-logstash"), 200);
    assert_eq!(logstash.status("GET", "/_ilm/policy/logstash-policy"), 404);
    let rollover = json!({"rollover": {"max_size": "50gb", "max_age": "30d"}});
    logstash.call("PUT", "/_ilm/policy/logstash-policy", json!({"policy": {"phases": {"hot": {"actions": rollover}}}}));
    assert_eq!(logstash.status("GET", "/_ilm/policy/logstash-policy"), 200);

    let events = [ecs::event("fired"), json!({"source": {"ip": "nowhere"}})];
    assert_eq!(ship(&logstash, "index", "ecs-logstash", &events), [201, 400]);
    node.refresh("ecs-logstash");
    let found = node.search("ecs-logstash", json!({"query": {"term": {"set3.f14": "192.0.2.0/24"}}}));
    assert_eq!([&hits(&found)[0]["_index"], &hits(&found)[0]["_source"]], [&index, &events[0]]);
    let explained = node.get("/ecs-logstash/_ilm/explain").ok();
    assert_eq!(explained["indices"][index.as_str().unwrap()]["policy"], "logstash-policy");
}

#[test]
fn without_a_policy_or_the_common_schema_it_writes_daily_indices() {
    let node = Node::start();
    let logstash = connect(&node);
    let text = json!({"type": "text", "norms": false});
    let with_keyword =
        json!({"type": "text", "norms": false, "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}});
    let place = json!({"ip": {"type": "ip"}, "location": {"type": "geo_point"}, "latitude": {"type": "half_float"}});
    let mappings = json!({
        "dynamic_templates": [
            {"the_message": {"path_match": "message", "match_mapping_type": "string", "mapping": text}},
            {"other_strings": {"match": "*", "match_mapping_type": "string", "mapping": with_keyword}},
        ],
        "properties": {"@timestamp": {"type": "date"}, "geoip": {"dynamic": true, "properties": place}},
    });
    let template = json!({
        "index_patterns": "logstash-*",
        "version": 80_001,
        "priority": 200,
        "_meta": {"description": "for Logstash"},
        "template": {"settings": {"index.refresh_interval": "5s", "number_of_shards": 1}, "mappings": mappings},
    });
    install_template(&logstash, "logstash", template);

    let event = json!({"message": "fired", "host": "kiln", "geoip": {"location": {"lat": 50.4, "lon": 7.7}}});
    assert_eq!(ship(&logstash, "index", "logstash-2024.03.01", &[event]), [201]);
    let mapped = &node.get("/logstash-*/_mapping").ok()["logstash-2024.03.01"]["mappings"]["properties"];
    assert_eq!([&mapped["message"], &mapped["host"]], [&text, &with_keyword]);
}

#[test]
fn its_input_reads_each_document_once_through_the_first_id_of_a_point_in_time() {
    let node = Node::start();
    for index in ["logstash-1", "logstash-2"] {
        node.create_index(index, 3, 0);
        node.load(index, (0..60).map(|n| (format!("{index}-{n}"), json!({"n": n}))));
    }
    let logstash = connect(&node);
    let slices = [0, 1].map(|id| json!({"sort": ["_doc"], "slice": {"id": id, "max": 2}}));
    for searches in [&[json!({"sort": ["_doc"]})][..], &[json!({"sort": {"_shard_doc": "asc"}})], &slices] {
        let id = logstash.send("POST", "/logstash-%2A/_pit?keep_alive=1m", "").ok()["id"].take();
        let mut found = Vec::new();
        for mut body in searches.iter().cloned() {
            body["pit"] = json!({"id": id, "keep_alive": "1m"});
            while let page @ [.., last] = hits(&logstash.call("POST", "/_search?size=25", body.clone())) {
                body["search_after"] = last["sort"].clone();
                found.extend_from_slice(page);
            }
        }
        let mut distinct = ids(&found);
        distinct.sort_unstable();
        distinct.dedup();
        assert_eq!((found.len(), distinct.len()), (120, 120));
        assert_eq!(logstash.call("DELETE", "/_pit", json!({"id": id}))["succeeded"], true);
    }
}
