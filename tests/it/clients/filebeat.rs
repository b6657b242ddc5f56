//! Filebeat 8, with a module.

use serde_json::{Value, json};

use super::caller::{Caller, require, statuses};
use super::ecs;
use crate::harness::{Node, hits};

const NAME: &str = "filebeat-8.19.0";
const PIPELINE: &str = "filebeat-8.19.0-kiln-access-pipeline";

fn template() -> Value {
    let mut properties = ecs::properties(3400);
    properties["kiln"] = json!({"properties": {
        "address": {"type": "alias", "path": "source.ip"},
        "note": {"type": "text", "norms": false, "analyzer": "words", "search_analyzer": "simple"},
        "shelf": {"type": "keyword", "copy_to": "message"},
        "raw": {"type": "object", "enabled": false},
        "share": {"type": "half_float"},
        "cone": {"type": "byte"},
        "degrees": {"type": "short"},
    }});
    let labels =
        json!({"labels": {"path_match": "labels.*", "match_mapping_type": "string", "mapping": {"type": "keyword"}}});
    let keywords = (0..10).flat_map(|set| (20..100).map(move |n| format!("set{set}.f{n}")));
    let searched: Vec<_> = keywords.chain(["message", "set3.f0", "fields.*"].map(String::from)).collect();
    json!({
        "index_patterns": [NAME],
        "data_stream": {},
        "priority": 150,
        "template": {
            "settings": {
                "index": {
                    "lifecycle": {"name": "filebeat"},
                    "mapping": {"total_fields": {"limit": 12_500}},
                    "max_docvalue_fields_search": 200,
                    "query": {"default_field": searched},
                    "refresh_interval": "5s",
                },
                "analysis": {"analyzer": {"words": {"type": "pattern", "pattern": "[\\W&&[^-]]+"}}},
            },
            "mappings": {
                "_meta": {"beat": "filebeat", "version": "8.19.0"},
                "date_detection": false,
                "dynamic_templates": [labels, ecs::strings_as_keywords()],
                "properties": properties,
            },
        },
    })
}

fn pipeline() -> Value {
    json!({
        "description": "Reads the access log of a kiln",
        "processors": [
            {"set": {"field": "event.ingested", "value": "{{_ingest.timestamp}}"}},
            {"rename": {"field": "message", "target_field": "event.original", "if": "ctx.event?.original == null"}},
            {"grok": {"field": "event.original", "patterns": ["%{IP:source.ip} \\[%{HTTPDATE:kiln.time}\\] %{NUMBER:kiln.degrees:long}"]}},
            {"date": {"field": "kiln.time", "formats": ["dd/MMM/yyyy:H:m:s Z"]}},
            {"remove": {"field": "kiln.time"}},
            {"append": {"field": "related.ip", "value": "{{source.ip}}", "allow_duplicates": false}},
        ],
        "on_failure": [{"set": {"field": "error.message", "value": "{{ _ingest.on_failure_message }}"}}],
    })
}

#[test]
fn it_sets_itself_up_and_ships_through_a_pipeline() {
    let node = Node::start();
    let filebeat = Caller::new(&node, "application/json; charset=UTF-8").accepting("application/json").gzipping();
    require(&filebeat.get("/"), "version.number version.build_flavor");
    let license = filebeat.get("/_license?human=false")["license"].take();
    assert_eq!([&license["type"], &license["status"]], ["basic", "active"]);

    let rollover = json!({"rollover": {"max_age": "30d", "max_primary_shard_size": "50gb"}});
    for (check, path, body) in [
        (
            "GET",
            "/_ilm/policy/filebeat".into(),
            json!({"policy": {"phases": {"hot": {"actions": rollover}}}}).to_string(),
        ),
        ("HEAD", format!("/_index_template/{NAME}"), template().to_string()),
        ("GET", format!("/_data_stream/{NAME}"), String::new()),
        ("GET", format!("/_ingest/pipeline/{PIPELINE}"), pipeline().to_string()),
    ] {
        assert_eq!(filebeat.status(check, &path), 404, "{path}");
        assert_eq!(filebeat.send("PUT", &path, &body).ok()["acknowledged"], true);
        assert_eq!(filebeat.status(check, &path), 200, "{path}");
    }

    let (plain, known) = (json!({"create": {"_index": NAME}}), json!({"create": {"_index": NAME, "_id": "once"}}));
    let piped = json!({"create": {"_index": NAME, "pipeline": PIPELINE}});
    let items = [
        (&plain, ecs::event("fired")),
        (&piped, ecs::event("192.0.2.9 [02/Mar/2024:10:00:00 +0100] 1280")),
        (&piped, ecs::event("no line of a log")),
        (&known, ecs::event("sent twice")),
        (&known, ecs::event("sent twice")),
        (&plain, json!({"@timestamp": "2024-03-01", "kiln": {"cone": 300}})),
    ];
    let lines = items.into_iter().flat_map(|(action, event)| [action.clone(), event]);
    let reply = filebeat.post_lines("/_bulk?filter_path=errors%2Citems.%2A.error%2Citems.%2A.status", lines);
    assert_eq!(statuses(&reply, "create"), [201, 201, 201, 201, 409, 400]);

    node.refresh(NAME);
    let count = |query: &str| node.count("filebeat-*", json!({"query_string": {"query": query}}));
    assert_eq!(["fired", "ash", "error.message:*"].map(count), [1, 4, 1]);
    let found = node.search(NAME, json!({"query": {"term": {"kiln.address": "192.0.2.9"}}}));
    let source = &hits(&found)[0]["_source"];
    assert_eq!(json!([source["kiln"], source["related"]["ip"]]), json!([{"degrees": 1280}, ["192.0.2.9"]]));
    assert_eq!(node.count(NAME, json!({"term": {"@timestamp": "2024-03-02T09:00:00Z"}})), 1);
}
