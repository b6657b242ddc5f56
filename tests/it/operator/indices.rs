//! `SearchIndex`.

use serde_json::{Value, json};

use super::{TRIO, declare, installed, nudge};
use crate::harness::{CLUSTER, Release, kubectl, wait_until};

const BOOKS: &str = "searchindex/books";

fn apply(release: &Release, name: &str, mut spec: Value) {
    spec["cluster"] = CLUSTER.into();
    release.apply("SearchIndex", name, spec).unwrap();
}

fn apply_deletable(release: &Release, name: &str) {
    apply(release, name, json!({"deletionPolicy": "Delete"}));
    release.await_condition(&format!("searchindex/{name}"), "Ready", "Applied");
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn an_index_follows_its_resource_whose_status_says_what_cannot_be_done() {
    let (trio, release) = installed();
    let (node, _operator) = (&trio.nodes[0], release.start("a"));
    let mut spec = json!({
        "settings": {"number_of_shards": 2, "refresh_interval": "5s", "query.default_field": ["title"]},
        "mappings": {"properties": {"title": {"type": "text", "index": true}}},
        "aliases": {"shelf": {}, "first": {"routing": "1"}},
    });
    apply(&release, "books", spec.clone());
    release.await_condition(BOOKS, "Ready", "Applied");
    node.load("shelf", (0..3).map(|n| (n, json!({"title": "Pots", "n": n}))));
    node.put("/books/_alias/theirs", json!({})).ok();

    spec["mappings"]["properties"]["year"] = json!({"type": "short"});
    spec["settings"] = json!({"number_of_replicas": 2});
    spec["aliases"] = json!({"shelf": {}});
    apply(&release, "books", spec.clone());
    release.await_condition(BOOKS, "Ready", "Applied");
    let books = &node.get("/books").ok()["books"];
    let settings = &books["settings"]["index"];
    assert_eq!(books["mappings"]["properties"]["year"]["type"], "short");
    assert_eq!(books["aliases"], json!({"shelf": {}, "theirs": {}}));
    assert_eq!([&settings["number_of_shards"], &settings["number_of_replicas"]], ["2", "2"]);
    assert!(settings.get("refresh_interval").is_none());

    spec["mappings"]["properties"]["title"]["type"] = "long".into();
    spec["settings"]["number_of_shards"] = 3.into();
    trio.await_green();
    apply(&release, "books", spec);
    let message = release.await_condition(BOOKS, "Ready", "Refused");
    assert!(message.contains("[title]") && message.contains("[index.number_of_shards]"), "{message}");
    let status = &release.get(BOOKS)["status"];
    assert_eq!((&status["health"], &status["documents"]), (&json!("green"), &json!(3)));
    assert!(status["sizeBytes"].as_u64() > Some(0));

    apply(&release, "twin", json!({"indexName": "books"}));
    assert!(release.await_condition("searchindex/twin", "Ready", "Conflict").contains("SearchIndex books"));
    apply(&release, "shelf", json!({}));
    assert!(release.await_condition("searchindex/shelf", "Ready", "Refused").contains("alias"));
    release.apply("SearchIndex", "stray", json!({"cluster": "other"})).unwrap();
    release.await_condition("searchindex/stray", "Ready", "ClusterNotFound");
    for (name, spec, field) in [
        ("books", json!({"cluster": "other"}), "spec.cluster"),
        ("books", json!({"cluster": CLUSTER, "indexName": "other"}), "spec.indexName"),
        ("all", json!({"cluster": CLUSTER, "indexName": "*"}), "spec.indexName"),
    ] {
        assert!(release.apply("SearchIndex", name, spec).unwrap_err().contains(field));
    }
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn an_operator_that_was_down_deletes_only_the_index_whose_resource_said_so() {
    let (trio, release) = installed();
    let (node, operator) = (&trio.nodes[0], release.start("a"));
    apply(&release, "kept", json!({}));
    ["doomed", "spared", "reborn"].into_iter().for_each(|name| apply_deletable(&release, name));
    drop(operator);

    apply(&release, "spared", json!({"deletionPolicy": "Retain"}));
    wait_until("the admission policy is in force", || {
        let outcome = release.kubectl(&["delete", "searchindex/spared", "--dry-run=server"]);
        outcome.is_err_and(|error| error.contains("status.deletionPolicy"))
    });
    release.kubectl(&["delete", "searchindex", "kept", "doomed", "reborn"]).unwrap();
    let old = node.get("/reborn").ok()["reborn"]["settings"]["index"]["uuid"].as_str().unwrap().to_owned();
    node.delete("/reborn").ok();
    node.create_index("reborn", 1, 0);
    node.delete(&format!("/reborn?if_uuid={old}")).refused(404);

    let _operator = release.start("a");
    release.await_condition("searchindex/spared", "Ready", "Applied");
    release.kubectl(&["delete", "searchindex/spared"]).unwrap();
    wait_until("the ledger has no index left", || claims(&release) == 0);
    assert_eq!(node.get("/_cat/indices?h=index&s=index").text(), "kept\nreborn\nspared\n");
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn no_index_is_deleted_along_with_its_cluster_or_its_namespace() {
    let (trio, release) = installed();
    let operator = release.start("a");
    apply_deletable(&release, "first");
    drop(operator);
    release.kubectl(&["delete", "searchindex/first", TRIO]).unwrap();
    declare(&release, json!({}));

    let operator = release.start("a");
    ["second", "third"].into_iter().for_each(|name| apply_deletable(&release, name));
    drop(operator);
    apply(&release, "third", json!({"deletionPolicy": "Retain"}));

    // No controller runs here, so the test empties the namespace as one would.
    kubectl(&["delete", "namespace", trio.namespace.name(), "--wait=false"]).unwrap();
    wait_until("nothing holds up the namespace", || release.kubectl(&["delete", "searchindex", "--all"]).is_ok());
    let _operator = release.start("a");
    nudge(&release);
    wait_until("the ledger has no index left", || claims(&release) == 0);
    assert_eq!(trio.nodes[0].get("/_cat/indices?h=index&s=index").text(), "first\nsecond\nthird\n");
}

fn claims(release: &Release) -> usize {
    let object = release.get("configmap/trio-declared");
    let ledger: Value = serde_json::from_str(object["data"]["ledger.json"].as_str().unwrap()).unwrap();
    ledger["indices"].as_object().unwrap().len()
}
