//! Privileges on the names inside bodies, and on those that pipelines, scripts, aliases and streams lead to.

use serde_json::{Value, json};

use super::{Guarded, bulk, role};
use crate::harness::Client;

/// `own`, `shown` and `secret` hold one document each.
fn start() -> Guarded {
    let guarded = Guarded::start(json!({
        "ada": role(&[("own*", &["all"]), ("shown*", &["read"]), ("inbox*", &["write"]), ("kept*", &["manage"])]),
        "shipper": role(&[("own*", &["create_doc"])]),
        "watcher": {"cluster": ["monitor"]},
    }));
    for index in ["own", "shown", "secret"] {
        guarded.admin.load(index, [(1, json!({"tag": "x"}))]);
    }
    guarded
}

fn indices(client: &Client, expression: &str) -> Value {
    let reply = client.get(&format!("/{expression}")).ok();
    reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit["_index"].clone()).collect()
}

#[test]
fn each_item_of_a_bulk_needs_its_own_privilege() {
    let guarded = start();
    let line = |action: &str, index: &str, id: Option<&str>| json!({action: {"_index": index, "_id": id}});
    let (ada, empty) = (guarded.user("ada"), json!({}));
    let lines = ["own", "shown", "secret", "absent", "<secre{now{'t'}}>", "own-new"];
    let lines = lines.map(|index| [line("index", index, None), empty.clone()]).concat();
    assert_eq!(bulk(&ada, "", &lines), [201, 403, 403, 403, 403, 201]);
    guarded.admin.get("/absent").refused(404);

    let lines = [
        vec![line("create", "own", Some("2")), empty.clone(), line("index", "own", None), empty.clone()],
        vec![line("index", "own", Some("1")), empty.clone(), line("update", "own", Some("1")), json!({"doc": {}})],
        vec![line("delete", "own", Some("1"))],
    ];
    assert_eq!(bulk(&guarded.user("shipper"), "", &lines.concat()), [201, 201, 403, 403, 403]);

    ada.put("/inbox/_doc/1", json!({"n": 1})).ok();
    let updates = [json!({"doc": {}}), json!({"doc": {}, "_source": true}), json!({"script": "ctx._source.n = 2"})];
    let lines = |index| updates.clone().map(|body| [line("update", index, Some("1")), body]).concat();
    assert_eq!((bulk(&ada, "", &lines("inbox")), bulk(&ada, "", &lines("own"))), (vec![200, 403, 403], vec![200; 3]));
}

#[test]
fn a_pipeline_leads_only_where_its_caller_may_write() {
    let guarded = start();
    for (name, field) in [("move", "_index"), ("name", "_id")] {
        let set = json!({"processors": [{"set": {"field": field, "value": "{{to}}"}}]});
        guarded.admin.put(&format!("/_ingest/pipeline/{name}"), set).ok();
    }
    let send = |query, index: &str, to: &str| {
        bulk(&guarded.user("shipper"), query, &[json!({"index": {"_index": index}}), json!({"to": to})])[0]
    };
    assert_eq!(["own-2", "secret", "absent"].map(|to| send("pipeline=move", "own", to)), [201, 403, 403]);
    assert_eq!(send("pipeline=name", "own", "1"), 403);

    guarded.admin.put("/secret,own/_settings", json!({"default_pipeline": "move"})).ok();
    assert_eq!([send("", "own", "secret"), send("", "secret", "own-2")], [403, 403]);
    assert_eq!(indices(&guarded.admin, "secret,absent*/_search"), json!(["secret"]));
}

#[test]
fn reads_reach_only_what_may_be_read() {
    let guarded = start();
    let ada = guarded.user("ada");
    ada.put("/inbox/_doc/1?refresh", json!({})).ok();
    for all in ["_search", "*/_search", "own,secret,shown/_search?ignore_unavailable"] {
        assert_eq!(indices(&ada, all), json!(["own", "shown"]));
    }
    assert_eq!(ada.get("/_cat/indices?h=index&s=index").text(), "inbox\nown\nshown\n");

    let docs = ["shown", "secret", "inbox"].map(|index| json!({"_index": index, "_id": "1"}));
    let docs = ada.post("/_mget", json!({"docs": docs})).ok()["docs"].take();
    assert_eq!(docs[0]["found"], true);
    assert_eq!([&docs[1]["error"]["type"], &docs[2]["error"]["type"]], ["security_exception"; 2]);
    let searches = ada.send("POST", "/own/_msearch", "{}\n{}\n{\"index\":\"secret\"}\n{}\n").ok();
    assert_eq!([&searches["responses"][0]["status"], &searches["responses"][1]["status"]], [200, 403]);

    for (index, status) in [("shown", 200), ("secret", 403), ("inbox", 403)] {
        let lookup = json!({"terms": {"tag": {"index": index, "id": "1", "path": "tag"}}});
        for (path, body) in [
            ("/own/_search", json!({"query": lookup})),
            ("/own/_search", json!({"post_filter": lookup})),
            ("/own/_validate/query?explain", json!({"query": lookup})),
            ("/own/_update_by_query?refresh", json!({"query": lookup})),
            ("/own/_field_caps?fields=*", json!({"index_filter": lookup})),
        ] {
            assert_eq!(ada.post(path, body).status, status, "{path} {index}");
        }
    }
}

#[test]
fn a_job_reads_and_writes_as_its_caller() {
    let guarded = start();
    let ada = guarded.user("ada");
    let copy = |from: &str, to: &str| json!({"source": {"index": from}, "dest": {"index": to}});
    assert_eq!(ada.post("/_reindex?refresh", copy("s*", "inbox")).ok()["created"], 1);
    for (from, to) in [("secret", "own"), ("inbox", "own"), ("own", "shown")] {
        ada.post("/_reindex", copy(from, to)).refused(403);
    }
    let mut diverted = copy("own", "inbox");
    diverted["script"] = "ctx._index = 'secret'; ctx._id = '2'".into();
    let task = ada.post("/_reindex?wait_for_completion=false", diverted).ok()["task"].take();
    let report = guarded.admin.get(&format!("/_tasks/{}?wait_for_completion", task.as_str().unwrap())).ok();
    assert_eq!(report["response"]["failures"][0]["status"], 403, "{report}");

    assert_eq!(ada.send("POST", "/*/_delete_by_query?q=*&refresh", "").ok()["deleted"], 1);
    assert_eq!(indices(&guarded.admin, "_search"), json!(["inbox", "secret", "shown"]));
}

#[test]
fn an_alias_opens_nothing_and_takes_no_name_of_others() {
    let guarded = start();
    let ada = guarded.user("ada");
    let add = |index: &str, alias: &str| json!({"actions": [{"add": {"index": index, "alias": alias}}]});
    for (index, alias) in [("own", "latest"), ("own", "spared"), ("secret", "spared"), ("secret", "own-door")] {
        guarded.admin.post("/_aliases", add(index, alias)).ok();
    }
    assert_eq!(indices(&ada, "latest/_search"), json!(["own"]));
    ada.put("/latest/_doc/1?refresh", json!({})).ok();
    for path in ["/spared/_search", "/own-door/_search", "/own-door/_doc/1"] {
        assert!(!ada.get(path).refused(403).contains("secret"));
    }
    ada.put("/own-door/_doc/1", json!({})).refused(403);
    assert_eq!(indices(&ada, "*,-spa*/_search"), json!(["shown"]));

    guarded.admin.put("/_template/kept", json!({"index_patterns": ["kept*"], "aliases": {"given": {}}})).ok();
    ada.put("/kept", json!({"aliases": {"given": {"is_write_index": true}}})).refused(403);
    ada.put("/kept", json!({"aliases": {"{index}-too": {}, "own-kept": {}}})).ok();
    ada.get("/own-kept/_search").refused(403);
    ada.post("/_aliases", add("own", "taken")).refused(403);
    ada.post("/_aliases", add("shown", "own-shown")).refused(403);
    ada.post("/_aliases", json!({"actions": [{"remove_index": {"index": "shown"}}]})).refused(403);
    ada.delete("/own/_alias/lat*").refused(403);
    ada.put("/own-2", json!({"aliases": {"taken": {}}})).refused(403);
    ada.post("/own-kept/_rollover/taken", json!({})).refused(403);
    ada.post("/own-kept/_rollover/own-3", json!({"aliases": {"taken": {}}})).refused(403);
    ada.post("/own-door/_rollover/own-3", json!({})).refused(403);
    ada.post("/own-kept/_rollover/own-3", json!({})).ok();
}

#[test]
fn privileges_on_a_stream_cover_its_indices() {
    let guarded = start();
    let ada = guarded.user("ada");
    guarded.admin.put("/_index_template/streams", json!({"index_patterns": ["*-stream"], "data_stream": {}})).ok();
    guarded.user("shipper").post("/own-stream/_doc?refresh", json!({"@timestamp": 7})).ok();
    let backing = indices(&ada, "own-stream/_search");
    assert_eq!(indices(&ada, ".ds-*/_search"), backing);
    assert_eq!(guarded.user("shipper").get("/_data_stream/_stats").ok()["data_streams"][0]["maximum_timestamp"], 7);
    ada.post("/own-stream/_rollover", json!({})).ok();
    assert_eq!(ada.send("POST", "/own-stream/_delete_by_query?q=*", "").ok()["deleted"], 1);
    ada.delete(&format!("/{}", backing[0].as_str().unwrap())).ok();

    // Whoever could move an index under a stream of theirs could read it.
    let join = |index| json!({"actions": [{"add_backing_index": {"data_stream": "own-stream", "index": index}}]});
    ada.put("/kept", json!({})).ok();
    ada.post("/_data_stream/_modify", join("kept")).refused(403);
    ada.post("/_data_stream/_modify", join("own")).ok();
}

#[test]
fn health_counts_the_indices_that_it_does_not_name() {
    let guarded = start();
    guarded.admin.put("/secret/_settings", json!({"number_of_replicas": 1})).ok();
    let health = guarded.user("watcher").get("/_cluster/health?level=indices").ok();
    assert_eq!((&health["status"], &health["indices"]), (&json!("yellow"), &json!({})));
}
