//! Ingest pipelines on the write path, where Ostraca follows Elasticsearch and OpenSearch cannot record it.

use serde_json::{Value, json};

use crate::harness::{Client, Node, Trio, only};

fn put(client: &Client, name: &str, processors: Value) {
    assert_eq!(
        client.put(&format!("/_ingest/pipeline/{name}"), json!({"processors": processors})).ok()["acknowledged"],
        true
    );
}

/// A pipeline that notes its name in the document, and then does `more`.
fn put_marking(client: &Client, name: &str, more: Option<Value>) {
    let mark = json!({"append": {"field": "passed", "value": name}});
    put(client, name, [mark].into_iter().chain(more).collect());
}

fn column(items: &[Value], key: &str) -> Value {
    items.iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_new_index_brings_its_final_pipeline_and_after_reroute_its_default_too() {
    let node = Node::start();
    for name in ["seal-a", "open-b", "seal-b"] {
        put_marking(&node, name, None);
    }
    put_marking(&node, "move", Some(json!({"set": {"field": "_index", "value": "b"}})));
    put_marking(&node, "reroute", Some(json!({"reroute": {"destination": "b"}})));
    put_marking(&node, "there", Some(json!({"reroute": {"destination": "c"}})));
    put_marking(&node, "back", Some(json!({"reroute": {"destination": "a"}})));
    node.put("/a", json!({"settings": {"final_pipeline": "seal-a"}})).ok();
    node.put("/b", json!({"settings": {"default_pipeline": "open-b", "final_pipeline": "seal-b"}})).ok();
    node.put("/c", json!({"settings": {"default_pipeline": "back"}})).ok();
    node.put("/d", json!({"settings": {"final_pipeline": "move"}})).ok();

    let actions = [("a", "move"), ("a", "there"), ("a", "reroute"), ("d", "_none"), ("a", "_none")];
    let lines = actions.map(|(index, pipeline)| [json!({"index": {"_index": index, "pipeline": pipeline}}), json!({})]);
    let items = node.bulk("/_bulk?list_executed_pipelines", lines.as_flattened());
    assert_eq!(column(&items, "status"), json!([201, 400, 201, 400, 201]));
    let passed = json!([["move", "seal-b"], null, ["reroute", "open-b", "seal-b"], null, ["seal-a"]]);
    assert_eq!(column(&items, "executed_pipelines"), passed);
    for item in items.iter().filter(|item| item["status"] == 201) {
        let path = format!("/{}/_source/{}", item["_index"].as_str().unwrap(), item["_id"].as_str().unwrap());
        assert_eq!(node.get(&path).ok()["passed"], item["executed_pipelines"]);
    }
    assert!(items[1]["error"]["reason"].to_string().contains("[a, c, a]"), "{}", items[1]);
    assert!(node.delete("/_ingest/pipeline/seal-*").refused(400).contains("final pipeline of the index"));
}

#[test]
fn templates_give_pipelines_to_an_index_or_a_data_stream_that_does_not_exist_yet() {
    let node = Node::start();
    put_marking(&node, "open", Some(json!({"set": {"field": "@timestamp", "copy_from": "_ingest.timestamp"}})));
    put_marking(&node, "seal", None);
    put_marking(&node, "route", Some(json!({"reroute": {"dataset": "{{app}}"}})));
    let settings = json!({"default_pipeline": "open", "final_pipeline": "seal"});
    node.put("/_template/pots", json!({"index_patterns": ["pots-*"], "settings": settings})).ok();
    let stream = json!({"index_patterns": ["events-*"], "data_stream": {}, "template": {"settings": settings}});
    node.put("/_index_template/events", stream).ok();

    let actions = [
        json!({"_index": "<pots-{now/y{yyyy}}>", "require_data_stream": false}),
        json!({"_index": "events-any-default"}),
        json!({"_index": "events-other-default", "pipeline": "route"}),
        json!({"_index": "pots-stray"}),
    ];
    let lines = actions.map(|action| [json!({"create": action}), json!({"app": "shop"})]);
    let items = node.bulk("/_bulk?list_executed_pipelines&require_data_stream", lines.as_flattened());
    assert_eq!(column(&items, "status"), json!([201, 201, 201, 404]));
    let passed = json!([["open", "seal"], ["open", "seal"], ["route", "open", "seal"], null]);
    assert_eq!(column(&items, "executed_pipelines"), passed);
    assert!(items[2]["_index"].to_string().contains(".ds-events-shop-default-"), "{}", items[2]);
    assert_eq!(["/events-other-default", "/pots-stray"].map(|path| node.get(path).status), [404; 2]);
}

#[test]
fn an_id_from_a_pipeline_is_checked_like_any_other() {
    let node = Node::start();
    put(&node, "once", json!([{"fingerprint": {"fields": ["line"], "target_field": "_id"}}]));
    for (action, statuses) in [("create", [201, 409]), ("index", [200, 200])] {
        let lines = [json!({action: {}}), json!({"line": "same"}), json!({action: {}}), json!({"line": "same"})];
        assert_eq!(column(&node.bulk("/log/_bulk?pipeline=once&refresh", &lines), "status"), json!(statuses));
    }
    assert_eq!(node.count("log", json!({"match_all": {}})), 1);
}

#[test]
fn dropped_and_failed_documents_keep_their_places_and_create_no_index() {
    let node = Node::start();
    put(
        &node,
        "sift",
        json!([{"drop": {"if": "ctx.n % 3 == 1"}}, {"fail": {"if": "ctx.n % 3 == 2", "message": "no {{n}}"}}]),
    );
    let action = |n: usize| json!({"create": {"_index": format!("part-{}", n % 3), "_id": n}});
    let lines: Vec<_> = (0..300).flat_map(|n| [action(n), json!({"n": n})]).collect();
    for (n, item) in node.bulk("/_bulk?pipeline=sift", &lines).iter().enumerate() {
        let expected =
            [json!([201, "created", null]), json!([200, "noop", null]), json!([400, null, format!("no {n}")])];
        assert_eq!(json!([item["status"], item["result"], item["error"]["reason"]]), expected[n % 3]);
        assert_eq!(item["_id"], n.to_string());
    }
    assert_eq!(node.get("/_cat/indices?h=index").text().trim(), "part-0");
    let nodes = node.get("/_nodes/stats/ingest").ok()["nodes"].take();
    let sift = &only(&nodes)["ingest"]["pipelines"]["sift"];
    assert_eq!(json!([sift["count"], sift["failed"], sift["current"]]), json!([300, 100, 0]));

    let copy = json!({"source": {"index": "part-0"}, "dest": {"index": "copy", "pipeline": "sift"}, "script": "ctx._source.n++"});
    node.refresh("part-0");
    let report = node.post("/_reindex?refresh=true", copy).ok();
    assert_eq!(json!([report["noops"], report["created"], report["updated"]]), json!([100, 0, 0]));
}

#[test]
fn only_what_an_update_may_create_passes_a_pipeline() {
    let node = Node::start();
    put_marking(&node, "open", None);
    node.put("/pots", json!({"settings": {"default_pipeline": "open"}})).ok();
    for (id, body, stored) in [
        (1, json!({"doc": {"n": 2}, "upsert": {"n": 1}}), json!({"n": 1, "passed": ["open"]})),
        (1, json!({"doc": {"n": 2, "passed": []}, "upsert": {"n": 1}}), json!({"n": 2, "passed": []})),
        (2, json!({"doc": {"n": 3}, "doc_as_upsert": true}), json!({"n": 3, "passed": ["open"]})),
    ] {
        node.post(&format!("/pots/_update/{id}"), body).ok();
        assert_eq!(node.get(&format!("/pots/_source/{id}")).ok(), stored);
    }
}

#[test]
fn a_request_that_pipelines_blow_up_is_refused_whole() {
    let node = Node::start();
    put(&node, "bloat", vec![json!({"set": {"field": "s", "value": "{{{s}}}".repeat(256)}}); 2].into());
    let body = format!("{{\"index\":{{}}}}\n{}\n", json!({"s": "x".repeat(100)})).repeat(50);
    assert!(node.send("POST", "/log/_bulk?pipeline=bloat", &body).refused(413).contains("256 MB"));
    assert_eq!(node.get("/log").status, 404);
}

#[test]
fn an_action_or_a_pipeline_can_name_the_dynamic_template_of_a_field() {
    let node = Node::start();
    let templates = json!([{"place": {"mapping": {"type": "geo_point"}}}, {"exact": {"mapping": {"type": "keyword"}}}]);
    node.put("/pots", json!({"mappings": {"dynamic_templates": templates}})).ok();
    put(&node, "name", json!([{"set": {"field": "_dynamic_templates", "value": {"kiln": "exact"}}}]));
    let lines = [
        json!({"index": {"dynamic_templates": {"lost": "nonesuch"}}}),
        json!({"lost": 1}),
        json!({"index": {"dynamic_templates": {"found.at": "place", "absent": "exact"}}}),
        json!({"found": {"at": {"lat": 1, "lon": 2}}, "n": 1}),
        json!({"index": {"pipeline": "name"}}),
        json!({"kiln": 7}),
    ];
    assert_eq!(
        column(&node.bulk("/pots/_bulk?include_source_on_error=false", &lines), "status"),
        json!([400, 201, 201])
    );
    let expected = json!({"found": {"properties": {"at": {"type": "geo_point"}}}, "kiln": {"type": "keyword"}, "n": {"type": "long"}});
    assert_eq!(node.get("/pots/_mapping").ok()["pots"]["mappings"]["properties"], expected);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_bulk_through_another_node_meets_each_change_of_a_pipeline_at_once() {
    let trio = Trio::start();
    let clients = trio.clients();
    clients[0].create_index("log", 2, 1);
    for round in 0..9 {
        let (changing, writing) = (&clients[round % 3], &clients[(round + 1 + round / 3 % 2) % 3]);
        let write =
            || writing.bulk("/log/_bulk?pipeline=mark", &[json!({"index": {"_id": round}}), json!({})]).remove(0);
        for mark in ["first", "second"] {
            put(changing, "mark", json!([{"set": {"field": "mark", "value": mark}}]));
            assert_eq!(write()["error"], Value::Null);
            assert_eq!(writing.get(&format!("/log/_source/{round}")).ok(), json!({"mark": mark}));
        }
        changing.delete("/_ingest/pipeline/mark").ok();
        let item = write();
        assert!(item["status"] == 400 && item["error"]["reason"].to_string().contains("does not exist"), "{item}");
    }
}

/// Appending is not idempotent, and the ids are generated, so a second pass or a second write would show.
#[test]
#[ignore = "needs KUBECONFIG"]
fn a_document_passes_its_pipeline_once_though_its_primary_dies() {
    let mut trio = Trio::start();
    put_marking(&trio.nodes[0], "open", None);
    trio.nodes[0].put("/log", json!({"settings": {"number_of_shards": 1, "default_pipeline": "open"}})).ok();
    trio.await_green();
    let victim = trio.primary_of("log");
    let client = trio.clients_but(victim).remove(0);
    let lines: Vec<_> = (0..100).flat_map(|n| [json!({"create": {}}), json!({"n": n})]).collect();
    let write = |bulks| (0..bulks).flat_map(|_| client.bulk("/log/_bulk", &lines)).all(|item| item["status"] == 201);
    assert!(write(5));
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| write(25));
        trio.nodes[victim].kill();
        assert!(writing.join().unwrap());
    });
    client.refresh("log");
    let found = client.search("log", json!({"size": 10_000}));
    let hits = found["hits"]["hits"].as_array().unwrap();
    assert!(hits.len() == 3000 && hits.iter().all(|hit| hit["_source"]["passed"] == json!(["open"])));
}
