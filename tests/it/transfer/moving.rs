//! Moving a whole cluster: definitions, data streams and lifecycles, and `--check`.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::gateway::serve;
use super::{Run, command, contents, everything, run, url};
use crate::harness::{Client, Node, Reply, wait_until};

fn moving(from: &str, to: &str, flags: &[&str]) -> Run {
    run(command(&["import", "--from", from, "--url", to]).args(flags), b"")
}

fn setting(node: &Client, index: &str, name: &str) -> Value {
    node.get(&format!("/{index}/_settings?flat_settings")).ok()[index]["settings"][format!("index.{name}")].take()
}

fn backing(node: &Client, stream: &str) -> Vec<String> {
    let indices = node.get(&format!("/_data_stream/{stream}")).ok()["data_streams"][0]["indices"].take();
    indices.as_array().unwrap().iter().map(|index| index["index_name"].as_str().unwrap().to_owned()).collect()
}

fn marking(name: &str) -> Value {
    json!({"processors": [{"append": {"field": "passed", "value": name}}]})
}

#[test]
fn definitions_and_data_streams_arrive_and_no_document_passes_a_pipeline_twice() {
    let (from, to) = (Node::start(), Node::start());
    let managed = |mut pipeline: Value| {
        pipeline["_meta"] = json!({"managed": true});
        pipeline
    };
    from.put("/_ingest/pipeline/open", json!({"processors": [{"pipeline": {"name": "inner"}}]})).ok();
    from.put("/_ingest/pipeline/inner", managed(marking("inner"))).ok();
    from.put("/_ingest/pipeline/unused", managed(marking("unused"))).ok();
    from.put("/_ingest/pipeline/seal", marking("seal")).ok();
    let settings = json!({"default_pipeline": "open", "final_pipeline": "seal"});
    from.put("/_component_template/piped", json!({"template": {"settings": settings}})).ok();
    let stream = json!({"index_patterns": ["events*"], "data_stream": {}, "composed_of": ["piped"]});
    from.put("/_index_template/events", stream).ok();
    from.put("/_template/pots", json!({"index_patterns": ["pots*"], "settings": settings})).ok();
    from.put("/.own/_doc/1", json!({})).ok();
    from.put("/pots/_doc/1", json!({})).ok();
    // One id in each backing index.
    for day in 1..=3 {
        from.put("/events/_create/1", json!({"@timestamp": format!("2021-01-0{day}")})).ok();
        from.send("POST", "/events/_rollover", "").ok();
    }
    from.put("/_data_stream/events/_lifecycle", json!({"data_retention": "30d"})).ok();
    from.put("/events/_alias/happenings", json!({"is_write_index": true})).ok();
    // It would give every copy a pipeline and an alias.
    to.put("/_ingest/pipeline/local", marking("local")).ok();
    let local = json!({"index_patterns": ["*"], "settings": {"final_pipeline": "local"}, "aliases": {"stray": {}}});
    to.put("/_template/local", local).ok();

    assert!(moving(&url(&from), &url(&to), &["--check"]).ok().contains("data stream events: it would be copied"));
    moving(&url(&from), &url(&to), &[]).ok();
    for path in ["/_ingest/pipeline/open,inner,seal", "/_component_template", "/_index_template", "/_template/pots"] {
        assert_eq!(to.get(path).ok(), from.get(path).ok());
    }
    assert_eq!(["/_ingest/pipeline/unused", "/.own", "/stray"].map(|path| to.get(path).status), [404; 3]);
    assert_eq!(contents(&to, "pots"), contents(&from, "pots"));
    assert_eq!(contents(&to, "happenings"), contents(&from, "events"));
    let (originals, copies) = (backing(&from, "events"), backing(&to, "events"));
    assert_eq!(copies[..copies.len() - 1], originals);
    assert_eq!(setting(&to, &copies[0], "lifecycle.origination_date"), setting(&from, &originals[1], "creation_date"));
    assert_eq!(to.get("/_data_stream/events/_lifecycle").ok(), from.get("/_data_stream/events/_lifecycle").ok());

    let again = moving(&url(&from), &url(&to), &[]).ok();
    assert!(!again.contains(": copied") && backing(&to, "events") == copies, "{again}");
    for target in ["pots", "happenings"] {
        to.put(&format!("/{target}/_create/new?refresh"), json!({"@timestamp": "2021-02-01"})).ok();
        let found = to.search(target, json!({"query": {"ids": {"values": ["new"]}}}));
        assert_eq!(found["hits"]["hits"][0]["_source"]["passed"], json!(["inner", "seal"]));
    }
}

#[test]
fn a_policy_waits_for_the_whole_copy_and_then_counts_from_the_age_of_the_original() {
    let (from, to) = (Node::start(), Node::start());
    to.put("/_cluster/settings", json!({"persistent": {"indices.lifecycle.poll_interval": "100ms"}})).ok();
    let phases = json!({"hot": {"actions": {"rollover": {"max_docs": 1000}}}, "delete": {"min_age": "30d", "actions": {"delete": {}}}});
    let settings = json!({"lifecycle.name": "month", "lifecycle.rollover_alias": "log"});
    for node in [&from, &to] {
        node.put("/_template/log", json!({"index_patterns": ["log-*"], "settings": settings})).ok();
    }
    from.put("/_ilm/policy/month", json!({"policy": {"phases": phases}})).ok();
    from.put("/log-000001", json!({"aliases": {"log": {"is_write_index": true}}})).ok();
    for id in 1..=3 {
        from.put(&format!("/log/_doc/{id}"), json!({})).ok();
        if id < 3 {
            from.send("POST", "/log/_rollover", "").ok();
        }
    }

    // The old cluster says that the first index rolled over long ago.
    let source = from.client();
    let aged = serve(move |request| {
        let mut reply = request.pass_to(&source);
        if request.path == "/log-000001/_ilm/explain" {
            reply.body["indices"]["log-000001"]["lifecycle_date_millis"] = json!(1_000_000_000_000_u64);
        }
        Some(reply)
    });
    let (target, policies) = (to.client(), Arc::new(Mutex::new(Vec::new())));
    let seen = Arc::clone(&policies);
    let watched = serve(move |request| {
        if let Some((index, _)) = request.path.split_once("/_bulk") {
            seen.lock().unwrap().push(setting(&target, &index[1..], "lifecycle.name"));
        }
        Some(request.pass_to(&target))
    });
    moving(&aged, &watched, &[]).ok();
    assert_eq!(*policies.lock().unwrap(), [const { Value::Null }; 3]);

    wait_until("the old index is deleted", || to.get("/log-000001").status == 404);
    let since = |node: &Node| {
        node.get("/log-000002/_ilm/explain").ok()["indices"]["log-000002"]["lifecycle_date_millis"].take()
    };
    assert!(since(&to).is_u64() && since(&to) == since(&from));
    let lifecycle = ["name", "origination_date", "indexing_complete"]
        .map(|name| setting(&to, "log-000003", &format!("lifecycle.{name}")));
    assert_eq!(json!(lifecycle), json!(["month", null, null]));
    assert_eq!(to.count("log", everything()), 2);
}

#[test]
fn plain_indices_arrive_under_names_that_a_template_keeps_for_data_streams() {
    let (from, to) = (Node::start(), Node::start());
    from.put("/_cluster/settings", json!({"persistent": {"stack.templates.enabled": false}})).ok();
    from.put("/logs-app-2025.01.01/_doc/1", json!({"message": "no time"})).ok();
    let templates = to.get("/_index_template").ok();

    moving(&url(&from), &url(&to), &["--check"]).ok();
    let moved = moving(&url(&from), &url(&to), &[]);
    moved.ok();
    assert!(moved.stderr.contains("[logs-app-2025.01.01] becomes a data stream"), "{}", moved.stderr);
    assert_eq!(contents(&to, "logs-app-2025.01.01"), contents(&from, "logs-app-2025.01.01"));
    assert_eq!(to.get("/_index_template").ok(), templates);
    assert_eq!(to.put("/logs-app-2025.01.01/_doc/2", json!({})).ok()["_index"], "logs-app-2025.01.01");
}

#[test]
fn what_is_hidden_arrives_and_what_is_closed_fails_by_name() {
    let (from, to) = (Node::start(), Node::start());
    let stream = json!({"index_patterns": ["audit", "ilm-history-7"], "data_stream": {"hidden": true}});
    from.put("/_index_template/quiet", stream).ok();
    from.put("/veiled", json!({"settings": {"hidden": true}})).ok();
    for name in ["audit", "ilm-history-7", "veiled", "shut"] {
        from.put(&format!("/{name}/_create/1"), json!({"@timestamp": "2021-01-01"})).ok();
    }
    from.send("POST", "/shut/_close", "").ok();

    moving(&url(&from), &url(&to), &["--check"]).fails_with("would be refused: shut\n");
    moving(&url(&from), &url(&to), &[]).fails_with("not copied whole: shut.");
    assert_eq!(["audit", "veiled"].map(|name| to.count(name, everything())), [1, 1]);
    assert_eq!(to.get("/ilm-history-7").status, 404);
}

/// A cluster that answers as Elasticsearch does, and has much that Ostraca lacks.
fn elasticsearch() -> String {
    let fields = json!({"v": {"type": "dense_vector"}, "o": {"properties": {"p": {"type": "percolator"}, "k": {"type": "keyword"}}}});
    let index = |fields: &Value| {
        let settings = json!({"uuid": "u", "number_of_shards": "1", "routing": {"allocation": {"include": {"_tier_preference": "data_content"}}}});
        let mut index = json!({"aliases": {}, "mappings": {"properties": fields}, "settings": {"index": settings}});
        index["settings"]["index"]["mapping"] = json!({"total_fields": {"ignore_dynamic_beyond_limit": "true"}});
        index
    };
    let policy = |phases: Value| json!({"version": 1, "modified_date": "2024-01-01T00:00:00.000Z", "policy": {"phases": phases}, "in_use_by": {}});
    let hot = json!({"min_age": "0ms", "actions": {"set_priority": {"priority": 100}, "rollover": {"max_age": "30d"}}});
    let delete = json!({"min_age": "90d", "actions": {"delete": {"delete_searchable_snapshot": true}}});
    let cold = json!({"min_age": "9d", "actions": {"searchable_snapshot": {"snapshot_repository": "r"}, "downsample": {"fixed_interval": "1h"}}});
    let analysis = json!({"index": {"analysis": {"analyzer": {"own": {"tokenizer": "standard"}}}}});
    let template = |name: &str, layer: Value| {
        let template = json!({"index_patterns": [format!("{name}-*")], "composed_of": ["words"], "template": layer, "created_date_millis": 1});
        json!({"name": name, "index_template": template})
    };
    let replies = json!({
        "/*?expand_wildcards=all": {"plain": index(&json!({})), "vectors": index(&fields), "logs-app-2024": index(&json!({})), ".kibana_1": index(&fields)},
        "/_ingest/pipeline": {
            "tidy": marking("tidy"),
            "located": {"processors": [{"geoip": {"field": "ip"}}, {"trim": {"field": "a"}}, {"script": {"source": "while (true) {}"}}]},
            "logs@json-pipeline": {"processors": [{"enrich": {}}], "_meta": {"managed": true}},
        },
        "/_ilm/policy": {"quarter": policy(json!({"hot": hot, "delete": delete})), "frozen": policy(json!({"hot": hot, "cold": cold}))},
        "/_component_template": {"component_templates": [{"name": "words", "component_template": {"template": {"settings": analysis}}}]},
        "/_index_template": {"index_templates": [
            template("prose", json!({"mappings": {"properties": {"t": {"type": "text", "analyzer": "own"}}}})),
            template("sorted", json!({"settings": {"index": {"sort": {"field": "n"}, "time_series": {"start_time": "1"}}}})),
        ]},
        "/_template": {".monitoring-es": {"index_patterns": [".monitoring-es-7-*"], "mappings": {"properties": fields}}},
    });
    serve(move |request| {
        if request.path.ends_with("/_count") {
            return Some(Reply { status: 200, body: json!({"count": 0}) });
        }
        let missing = Reply { status: 400, body: json!({"error": "no handler found"}) };
        Some(replies.get(&request.path).map_or(missing, |body| Reply { status: 200, body: body.clone() }))
    })
}

#[test]
fn a_check_lists_every_refusal_and_writes_nothing() {
    let to = Node::start();
    let paths =
        ["/_all", "/_ingest/pipeline", "/_ilm/policy", "/_component_template", "/_index_template", "/_template"];
    let before = paths.map(|path| to.get(path).body);
    let check = moving(&elasticsearch(), &url(&to), &["--check"]);
    check.fails_with("refused: pipeline located, policy frozen, index template sorted, vectors\n");
    for cause in [
        "[geoip]",
        "[while]",
        "searchable_snapshot",
        "downsample",
        "sort.field",
        "time_series",
        "dense_vector",
        "percolator",
    ] {
        check.fails_with(cause);
    }
    let accepted = [
        "pipeline tidy",
        "policy quarter",
        "component template words",
        "index template prose",
        "logs-app-2024",
        "plain",
    ];
    assert_eq!(check.text(), accepted.map(|name| format!("{name}: it would be copied.\n")).concat());
    assert_eq!(paths.map(|path| to.get(path).body), before);
}
