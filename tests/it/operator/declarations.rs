//! The settings, templates, policies and pipelines of a `SearchCluster`.

use serde_json::{Value, json};

use super::{TRIO, declare, installed, nudge};
use crate::harness::{CLUSTER, Client, Release, wait_until};

const PARTS: [&str; 4] =
    ["/_index_template/app", "/_component_template/base", "/_ilm/policy/month", "/_ingest/pipeline/stamp"];

fn everything() -> Value {
    let settings = json!({"index.lifecycle.name": "month", "index.default_pipeline": "stamp"});
    json!({
        "settings": {"search.max_open_scroll_context": 7},
        "indexTemplates": {"app": {"index_patterns": ["app-*"], "composed_of": ["base"], "priority": 5}},
        "componentTemplates": {"base": {"template": {"settings": settings}}},
        "lifecyclePolicies": {"month": {"policy": {"phases": {"delete": {"min_age": "30d", "actions": {"delete": {}}}}}}},
        "ingestPipelines": {"stamp": {"processors": [{"set": {"field": "seen", "value": true}}]}},
    })
}

fn persistent(node: &Client) -> Value {
    node.get("/_cluster/settings?flat_settings=true").ok()["persistent"].take()
}

fn apply(release: &Release, spec: Value, reason: &str) -> String {
    declare(release, spec);
    release.await_condition(TRIO, "Declared", reason)
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn a_cluster_holds_what_its_spec_declares_beside_what_its_users_made() {
    let (trio, release) = installed();
    let (node, _operator) = (&trio.nodes[0], release.start("a"));
    node.put("/_cluster/settings", json!({"persistent": {"search.max_buckets": 9}})).ok();
    node.put("/_index_template/theirs", json!({"index_patterns": ["theirs-*"]})).ok();

    apply(&release, everything(), "Applied");
    assert_eq!(node.metric("ostraca_scroll_contexts_limit"), 7.0);
    node.load("app-1", [(1, json!({}))]);
    assert_eq!(node.get("/app-1/_source/1").ok(), json!({"seen": true}));
    node.delete("/app-1").ok();

    let declared = node.get(PARTS[0]).ok();
    node.put(PARTS[0], json!({"index_patterns": ["other-*"]})).ok();
    node.delete(PARTS[3]).ok();
    node.put("/_cluster/settings", json!({"persistent": {"search.max_open_scroll_context": 8}})).ok();
    nudge(&release);
    wait_until("the drift is mended", || {
        node.get(PARTS[0]).body == declared
            && node.get(PARTS[3]).status == 200
            && node.metric("ostraca_scroll_contexts_limit") == 7.0
    });

    let mut faulty = everything();
    faulty["settings"]["search.max_scrolls"] = 1.into();
    faulty["indexTemplates"]["*"] = json!({"index_patterns": ["all-*"]});
    faulty["indexTemplates"]["fine"] = json!({"index_patterns": ["fine-*"]});
    let message = apply(&release, faulty, "Refused");
    assert!(message.contains("[search.max_scrolls]") && message.contains("the index template *"), "{message}");
    node.get("/_index_template/fine").ok();

    let mut unreadable = everything();
    unreadable["settings"]["deep.".repeat(40)] = 1.into();
    assert!(apply(&release, unreadable, "Refused").contains("deep.deep"));
    assert_eq!(node.metric("ostraca_scroll_contexts_limit"), 7.0);

    apply(&release, json!({"paused": true}), "Paused");
    assert_eq!(PARTS.map(|part| node.get(part).status), [200; 4]);
    apply(&release, json!({}), "Applied");
    assert_eq!(PARTS.map(|part| node.get(part).status), [404; 4]);
    assert_eq!(persistent(node), json!({"search.max_buckets": "9"}));
    node.get("/_index_template/theirs").ok();
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn a_ledger_that_cannot_be_used_shows_in_status() {
    let (_trio, release) = installed();
    release.kubectl(&["create", "configmap", "trio-declared", "--from-literal=theirs=1"]).unwrap();
    release.apply("SearchIndex", "books", json!({"cluster": CLUSTER})).unwrap();
    let _operator = release.start("a");
    for (object, kind) in [(TRIO, "Declared"), ("searchindex/books", "Ready")] {
        assert!(release.await_condition(object, kind, "OperatorFailed").contains("ConfigMap trio-declared"));
    }

    release.kubectl(&["delete", "configmap/trio-declared", "searchindex/books"]).unwrap();
    release.await_condition(TRIO, "Declared", "Applied");
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn passes_over_what_is_settled_write_nothing() {
    let (trio, release) = installed();
    let operator = release.start("a");
    apply(&release, everything(), "Applied");
    let mappings = json!({"dynamic": true, "properties": {"title": {"type": "text", "index": true}}});
    let spec = json!({"cluster": CLUSTER, "mappings": mappings, "aliases": {"first": {"routing": 1}}});
    release.apply("SearchIndex", "books", spec).unwrap();
    release.await_condition("searchindex/books", "Healthy", "Green");
    trio.await_green();

    let written = || {
        let kinds = "staterecords,configmaps,searchindices,leases";
        let versions =
            release.kubectl(&["get", kinds, "--output=jsonpath={.items[*].metadata.resourceVersion}"]).unwrap();
        let requests = operator.process.printed("stderr").matches("declare::apply").count();
        (versions, requests, release.get(TRIO)["status"].take())
    };
    let before = written();
    assert!(before.1 > 0);
    let passes = || operator.metric("pass_duration_seconds_count{controller=\"declarations\"}");
    let enough = passes() + 10.0;
    wait_until("ten more passes have run", || {
        nudge(&release);
        passes() >= enough
    });
    assert_eq!(written(), before);
    assert_eq!(operator.metric("passes_failed_total"), 0.0);
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn the_example_is_accepted_whole() {
    let (trio, release) = installed();
    let (node, _operator) = (&trio.nodes[0], release.start("a"));
    release.apply_yaml(&include_str!("../../../examples/declarations.yaml").replace(": logs\n", ": trio\n"));
    release.await_condition(TRIO, "Declared", "Applied");
    release.await_condition("searchindex/books", "Ready", "Applied");
    node.post("/app-shop/_doc?refresh=true", json!({"@timestamp": "2026-01-01", "level": "WARN"})).ok();
    assert_eq!(node.count("app-shop", json!({"term": {"level": "warn"}})), 1);
}
