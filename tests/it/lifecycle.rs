//! Lifecycle policies and retention, as a node runs them.

use serde_json::{Value, json};

use crate::harness::{Client, Node, wait_until};
use crate::streams::{append, stream};

fn polling_often() -> Node {
    let node = Node::start();
    node.put("/_cluster/settings", json!({"persistent": {"indices.lifecycle.poll_interval": "100ms"}})).ok();
    node
}

fn put_policy(client: &Client, name: &str, phases: Value) {
    client.put(&format!("/_ilm/policy/{name}"), json!({"policy": {"phases": phases}})).ok();
}

fn explain(client: &Client, index: &str) -> Value {
    client.get(&format!("/{index}/_ilm/explain")).ok()["indices"][index].take()
}

/// Waits until an index is at a phase, action and step.
fn reach(client: &Client, index: &str, wanted: [&str; 3]) -> Value {
    let is_there = |explained: &Value| ["phase", "action", "step"].map(|key| explained[key].clone()) == wanted;
    crate::harness::wait_for(&format!("{index} is at {wanted:?}"), || Some(explain(client, index)).filter(is_there))
}

fn await_deletion(client: &Client, index: &str) {
    wait_until("the index is deleted", || client.get(&format!("/{index}")).status == 404);
}

#[test]
fn an_alias_set_up_as_logstash_does_rolls_over_and_its_old_index_passes_every_phase() {
    let mut node = polling_often();
    node.get("/_ilm/policy/logstash-policy").refused(404);
    put_policy(
        &node,
        "logstash-policy",
        json!({"hot": {"actions": {"rollover": {"max_size": "50gb", "max_age": "30d"}}}}),
    );
    let settings = json!({"index.lifecycle.name": "logstash-policy", "index.lifecycle.rollover_alias": "logstash"});
    node.put("/_index_template/logstash", json!({"index_patterns": "logstash-*", "template": {"settings": settings}}))
        .ok();
    node.put("/%3Clogstash-%7Bnow%2Fd%7D-000001%3E", json!({"aliases": {"logstash": {"is_write_index": true}}})).ok();
    let first = append(&node, "logstash");
    append(&node, "logstash");
    reach(&node, &first, ["hot", "rollover", "check-rollover-ready"]);

    let mut phases = json!({
        "hot": {"actions": {"rollover": {"max_docs": 2}, "set_priority": {"priority": 100}}},
        "warm": {"actions": {"readonly": {}, "forcemerge": {"max_num_segments": 1}}},
        "delete": {"min_age": "1d", "actions": {"delete": {}}},
    });
    put_policy(&node, "logstash-policy", phases.clone());
    assert_eq!(reach(&node, &first, ["warm", "complete", "complete"])["phase_execution"]["version"], 2);
    assert_eq!(node.get(&format!("/_cat/indices/{first}?h=segments.count")).body, 1);
    node.post(&format!("/{first}/_doc"), json!({})).refused(403);
    let second = append(&node, "logstash");
    assert!(second.ends_with("-000002"));

    let described = node.get("/_ilm/policy/logstash-policy").ok()["logstash-policy"].take();
    let users = json!({"indices": [first, second], "data_streams": [], "composable_templates": ["logstash"]});
    assert_eq!((&described["in_use_by"], &described["policy"]["phases"]["hot"]["min_age"]), (&users, &json!("0ms")));
    assert!(node.delete("/_ilm/policy/logstash-policy").refused(400).contains("in use"));

    node.kill();
    node.restart();
    reach(&node, &first, ["warm", "complete", "complete"]);
    phases["delete"]["min_age"] = json!("1ms");
    put_policy(&node, "logstash-policy", phases);
    await_deletion(&node, &first);
    node.send("POST", "/logstash/_ilm/remove", "").ok();
    assert_eq!(explain(&node, &second), json!({"index": second, "managed": false}));
    node.delete("/_ilm/policy/logstash-policy").ok();
}

#[test]
fn a_stream_set_up_as_filebeat_does_rolls_over_only_when_it_has_documents() {
    let node = polling_often();
    let hot = |age: &str| json!({"hot": {"actions": {"rollover": {"max_age": age, "max_primary_shard_size": "50gb"}}}});
    put_policy(&node, "filebeat", hot("30d"));
    let layer = json!({"settings": {"index": {"lifecycle": {"name": "filebeat"}, "refresh_interval": "5s"}}});
    let template =
        json!({"index_patterns": ["filebeat-8.19.0"], "data_stream": {}, "priority": 150, "template": layer});
    node.put("/_index_template/filebeat-8.19.0", template).ok();
    node.send("PUT", "/_data_stream/filebeat-8.19.0", "").ok();
    let first = append(&node, "filebeat-8.19.0");
    reach(&node, &first, ["hot", "rollover", "check-rollover-ready"]);

    put_policy(&node, "filebeat", hot("1ms"));
    reach(&node, &first, ["hot", "complete", "complete"]);
    await_a_pass(&node);
    assert_eq!(stream(&node, "filebeat-8.19.0")["generation"], 2);
}

/// Returns once a pass has begun and deleted an index, by retention, which nothing stops.
fn await_a_pass(client: &Client) {
    let first = append(client, "logs-clock-a");
    client.put("/_data_stream/logs-clock-a/_lifecycle", json!({"data_retention": "1ms"})).ok();
    client.post("/logs-clock-a/_rollover", json!({})).ok();
    await_deletion(client, &first);
}

#[test]
fn retention_rolls_a_stream_over_and_deletes_all_but_its_write_index() {
    let node = polling_often();
    let layer = json!({"lifecycle": {"data_retention": "7d"}});
    node.put("/_index_template/t", json!({"index_patterns": "kept", "data_stream": {}, "template": layer})).ok();
    node.put("/_cluster/settings", json!({"persistent": {"cluster.lifecycle.default.rollover": "max_docs=1"}})).ok();
    let first = append(&node, "kept");
    wait_until("it rolls over", || stream(&node, "kept")["generation"] == 2);
    let shown = json!([{"name": "kept", "lifecycle": {"enabled": true, "data_retention": "7d"}}]);
    assert_eq!(node.get("/_data_stream/kept/_lifecycle").ok()["data_streams"], shown);
    let explained = node.get("/kept/_lifecycle/explain").ok()["indices"][&first].take();
    assert!(explained["managed_by_lifecycle"] == true && explained["rollover_date_millis"].is_u64(), "{explained}");

    node.put("/_data_stream/kept/_lifecycle", json!({"data_retention": "0ms"})).ok();
    await_deletion(&node, &first);
    node.delete("/_data_stream/kept/_lifecycle").ok();
    assert_eq!(stream(&node, "kept")["indices"][0]["managed_by"], "Unmanaged");
}

#[test]
fn a_stopped_policy_does_nothing_until_it_is_started() {
    let node = polling_often();
    node.send("POST", "/_ilm/stop", "").ok();
    assert_eq!(node.get("/_ilm/status").ok()["operation_mode"], "STOPPED");
    put_policy(&node, "p", json!({"delete": {"min_age": "365d", "actions": {"delete": {}}}}));
    let settings = json!({"settings": {"lifecycle": {"name": "p", "parse_origination_date": true}}});
    for name in ["/day-2020.01.01", "/day-2999.01.01"] {
        node.put(name, settings.clone()).ok();
    }
    await_a_pass(&node);
    reach(&node, "day-2020.01.01", ["delete", "delete", "delete"]);
    node.send("POST", "/_ilm/start", "").ok();
    await_deletion(&node, "day-2020.01.01");
    reach(&node, "day-2999.01.01", ["new", "complete", "complete"]);
}

#[test]
fn a_step_that_fails_says_why_and_goes_on_once_it_can() {
    let node = polling_often();
    node.put("/lot-2", json!({})).ok();
    node.put("/lot-1", json!({"settings": {"lifecycle.name": "p"}, "aliases": {"lot": {"is_write_index": true}}})).ok();
    node.put("/lot-000002", json!({})).ok();
    append(&node, "lot");
    let reason = |at| reach(&node, "lot-1", at)["step_info"]["reason"].as_str().unwrap().to_owned();
    assert!(reason(["new", "complete", "ERROR"]).contains("[p] does not exist"));
    put_policy(&node, "p", json!({"hot": {"actions": {"rollover": {"max_docs": 1}}}}));
    assert!(reason(["hot", "rollover", "ERROR"]).contains("rollover_alias"));
    node.put("/lot-1/_settings", json!({"lifecycle.rollover_alias": "lot"})).ok();
    assert!(reason(["hot", "rollover", "ERROR"]).contains("already exists"));
    let failed = node.get("/lot-*/_ilm/explain?only_errors").ok();
    assert_eq!(Vec::from_iter(failed["indices"].as_object().unwrap().keys()), ["lot-1"]);
    node.send("POST", "/lot-2/_ilm/retry", "").refused(400);
    node.send("POST", "/lot-1/_ilm/retry", "").ok();

    node.delete("/lot-000002").ok();
    reach(&node, "lot-1", ["hot", "complete", "complete"]);
    let shrink = json!({"policy": {"phases": {"warm": {"actions": {"shrink": {"number_of_shards": 1}}}}}});
    assert!(node.put("/_ilm/policy/p", shrink).refused(400).contains("[shrink]"));
}

#[test]
fn an_age_of_never_is_refused_rather_than_taken_for_at_once() {
    let node = Node::start();
    let policy = json!({"policy": {"phases": {"delete": {"min_age": "-1", "actions": {"delete": {}}}}}});
    assert!(node.put("/_ilm/policy/keep", policy).refused(400).contains("[min_age]"));
}
