//! Jobs in the background, and `_tasks`.

use serde_json::{Value, json};

use crate::harness::{Client, Node, Trio, wait_until};

fn load(client: &Client) {
    client.create_index("pots", 3, 0);
    client.load("pots", (0..30).map(|n| (n, json!({"n": n}))));
    client.refresh("pots");
}

/// Starts a copy that stalls after its first ten documents, and returns the id of its task.
fn start_slow_copy(client: &Client) -> String {
    let body = json!({"source": {"index": "pots", "size": 10}, "dest": {"index": "copies"}});
    let reply = client.post("/_reindex?wait_for_completion=false&requests_per_second=0.001&refresh", body).ok();
    let id = reply["task"].as_str().unwrap().to_owned();
    let status = || client.get(&format!("/_tasks/{id}")).ok()["task"]["status"].clone();
    wait_until("it is throttled", || status()["throttled_until_millis"] != 0);
    assert_eq!((&status()["total"], &status()["created"]), (&json!(30), &json!(10)));
    id
}

fn result(client: &Client, id: &str) -> Value {
    let reply = client.get(&format!("/_tasks/{id}?wait_for_completion")).ok();
    assert_eq!(reply["completed"], true);
    reply
}

fn running(client: &Client, filter: &str) -> Vec<String> {
    let reply = client.get(&format!("/_tasks?group_by=parents&{filter}")).ok();
    reply["tasks"].as_object().unwrap().keys().cloned().collect()
}

fn cancel_and_rethrottle(runner: &Client, watcher: &Client) {
    load(runner);
    let id = start_slow_copy(runner);
    assert_eq!(running(watcher, "actions=*reindex"), [id.as_str()]);
    assert!(running(watcher, "actions=*byquery").is_empty());
    assert!(watcher.get("/_cat/tasks?detailed").text().contains("reindex from [pots] to [copies]"));
    watcher.get(&format!("/_tasks/{id}?wait_for_completion&timeout=1ms")).refused(408);
    watcher.send("POST", &format!("/_tasks/{id}/_cancel"), "").ok();
    let response = &result(watcher, &id)["response"];
    assert_eq!((&response["canceled"], &response["created"]), (&json!("by user request"), &json!(10)));
    assert_eq!(watcher.count("copies", json!({"match_all": {}})), 10);
    assert!(running(watcher, "").is_empty());
    assert_eq!(runner.metric("ostraca_scroll_contexts_open"), 0.0);

    watcher.delete("/copies").ok();
    let id = start_slow_copy(runner);
    watcher.send("POST", &format!("/_reindex/{id}/_rethrottle?requests_per_second=-1"), "").ok();
    let response = &result(watcher, &id)["response"];
    assert_eq!((&response["created"], &response["batches"], response.get("canceled")), (&json!(30), &json!(3), None));
    assert_eq!(watcher.count("copies", json!({"match_all": {}})), 30);
}

#[test]
fn a_job_shows_its_progress_and_can_be_cancelled_or_sped_up() {
    let node = Node::start();
    cancel_and_rethrottle(&node, &node);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn any_node_shows_cancels_and_speeds_up_the_job_of_another() {
    let trio = Trio::start();
    cancel_and_rethrottle(&trio.nodes[0], &trio.nodes[1]);
}

#[test]
fn a_job_that_fails_leaves_its_error_until_its_node_restarts() {
    let mut node = Node::start();
    load(&node);
    let id = start_slow_copy(&node);
    node.delete("/pots").ok();
    node.send("POST", &format!("/_reindex/{id}/_rethrottle?requests_per_second=-1"), "").ok();
    assert!(result(&node, &id)["error"]["reason"].is_string());
    node.kill();
    node.restart();
    node.get(&format!("/_tasks/{id}")).refused(404);
}

#[test]
fn slices_write_each_document_once_and_share_the_limit() {
    let node = Node::start();
    load(&node);
    let reply = node.post("/pots/_update_by_query?slices=auto&scroll_size=4&refresh", json!({})).ok();
    assert_eq!((&reply["updated"], reply["slices"].as_array().unwrap().len()), (&json!(30), 3));
    assert!((0..30).all(|id| node.get(&format!("/pots/_doc/{id}")).ok()["_version"] == 2));
    let all = json!({"query": {"match_all": {}}});
    assert_eq!(node.post("/pots/_delete_by_query?slices=2&max_docs=7&refresh", all).ok()["deleted"], 7);
    assert_eq!(node.count("pots", json!({"match_all": {}})), 23);
}

#[test]
fn a_batch_of_long_documents_ends_early_and_loses_none() {
    let node = Node::start();
    node.put("/pots", json!({"mappings": {"dynamic": false}})).ok();
    node.put("/copies", json!({"mappings": {"dynamic": false}})).ok();
    node.load("pots", (0..20).map(|id| (id, json!({"glaze": "x".repeat(1 << 20)}))));
    node.refresh("pots");
    let reply = node.post("/_reindex", json!({"source": {"index": "pots"}, "dest": {"index": "copies"}})).ok();
    assert_eq!((&reply["created"], &reply["batches"]), (&json!(20), &json!(2)));
    // So many slices leave each less than one of these documents, and a batch has at least that.
    let reply = node.post("/pots/_update_by_query?slices=70", json!({})).ok();
    assert_eq!((&reply["updated"], &reply["batches"]), (&json!(20), &json!(20)));
}

#[test]
fn jobs_in_the_background_are_refused_once_they_fill_their_budget() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    load(&node);
    let id = start_slow_copy(&node);
    let start = |slices: u32| node.post(&format!("/pots/_update_by_query?slices={slices}"), json!({}));
    assert!(start(64).refused(429).contains("32 MB that [--memory-limit]"));
    assert_eq!(start(2).ok()["updated"], 30);
    node.send("POST", &format!("/_tasks/{id}/_cancel"), "").ok();
    result(&node, &id);
    node.refresh("pots");
    assert_eq!(start(64).ok()["updated"], 30);
}

#[test]
fn the_reasons_of_failed_jobs_count_among_the_results_that_are_kept() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    load(&node);
    let fail = || {
        let body = json!({"query": {"match_all": {}}, "sort": "x".repeat(500_000)});
        let id = node.post("/pots/_delete_by_query?wait_for_completion=false", body).ok()["task"].clone();
        assert!(result(&node, id.as_str().unwrap())["error"].is_object());
        format!("/_tasks/{}", id.as_str().unwrap())
    };
    let tasks = [(); 6].map(|()| fail());
    assert_eq!([&tasks[0], &tasks[5]].map(|task| node.get(task).status), [404, 200]);
}
