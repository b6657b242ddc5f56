//! The shapes of replies, and what is refused.

use serde_json::json;

use super::{Shelf, describe, prefixed, register, restore, take};
use crate::harness::Node;

#[test]
fn repositories_and_snapshots_are_listed_as_clients_expect() {
    let shelf = Shelf::new();
    let node = shelf.node();
    register(&node, "r", json!({"compress": true}));
    assert_eq!(
        node.get("/_snapshot").ok(),
        json!({"r": {"type": "fs", "settings": {"compress": "true", "location": "r"}}})
    );
    assert_eq!(node.get("/_cat/repositories").text().trim(), "r fs");
    let nodes = node.send("POST", "/_snapshot/r/_verify", "").ok()["nodes"].take();
    assert_eq!(Vec::from_iter(nodes.as_object().unwrap().values()), [&json!({"name": "ostraca"})]);

    node.load("pots", [(1, json!({}))]);
    node.load("tiles", [(1, json!({}))]);
    let body = json!({"indices": "pots,absent", "ignore_unavailable": "true", "metadata": {"by": "ada"}});
    let taken = node.put("/_snapshot/r/..%25%E5%A3%BA?wait_for_completion=true", body).ok()["snapshot"].take();
    assert_eq!(taken, describe(&node, "_all"));
    assert_eq!(
        [&taken["snapshot"], &taken["indices"], &taken["metadata"]],
        [&json!("..%壺"), &json!(["pots"]), &json!({"by": "ada"})]
    );
    assert_eq!(taken["shards"], json!({"total": 1, "failed": 0, "successful": 1}));
    let status = describe(&node, "..*/_status");
    assert_eq!([&status["state"], &status["indices"]["pots"]["shards"]["0"]["stage"]], ["SUCCESS", "DONE"]);
    assert_eq!(node.get("/_snapshot/_status").ok(), json!({"snapshots": []}));
    assert_eq!(node.get("/_cat/snapshots/r?h=id,status,indices,total_shards").text().trim(), "..%壺 SUCCESS 1 1");
    let swept = node.send("POST", "/_snapshot/r/_cleanup", "").ok();
    assert_eq!(swept, json!({"results": {"deleted_bytes": 0, "deleted_blobs": 0}}));

    node.delete("/_snapshot/r").ok();
    assert!(node.get("/_snapshot/r/_all").refused(404).contains("repository_missing_exception"));
    register(&node, "r", json!({}));
    assert_eq!(taken, describe(&node, "_all"));
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let shelf = Shelf::new();
    let node = shelf.node();
    node.load("pots", [(1, json!({}))]);
    take(&node, "s");
    register(&node, "frozen", json!({"readonly": true}));
    let fs = |settings| json!({"type": "fs", "settings": settings});
    let (other, again) = ("PUT /_snapshot/other", "POST /_snapshot/r/s/_restore");
    let with = |name: &str, value| {
        let mut body = prefixed("old-");
        body[name] = value;
        body
    };
    for (request, body, status, cause) in [
        (other, json!({}), 400, "type is missing"),
        (other, json!({"type": "gcs"}), 500, "[gcs] does not exist"),
        (other, fs(json!({})), 500, "missing location"),
        (other, fs(json!({"location": "../outside"})), 500, "--snapshot-dir"),
        (other, fs(json!({"location": "a", "chunk_size": "1gb"})), 500, "[chunk_size]"),
        (
            other,
            json!({"type": "s3", "settings": {"bucket": "b", "endpoint": "http://127.0.0.1:1"}}),
            500,
            "--s3-keys-dir",
        ),
        ("PUT /_snapshot/other/s", json!({}), 404, "repository_missing_exception"),
        ("PUT /_snapshot/r/s", json!({}), 400, "already exists"),
        ("PUT /_snapshot/r/S", json!({}), 400, "invalid_snapshot_name_exception"),
        ("PUT /_snapshot/r/t", json!({"indices": "absent"}), 404, "no such index [absent]"),
        ("PUT /_snapshot/r/t", json!({"feature_states": []}), 400, "feature_states"),
        ("PUT /_snapshot/frozen/t", json!({}), 500, "readonly"),
        ("POST /_snapshot/r/t/_restore", json!({}), 500, "snapshot does not exist"),
        (again, json!({}), 500, "cannot restore [pots]"),
        (again, json!({"indices": "absent"}), 404, "no such index [absent]"),
        (again, json!({"partial": true}), 400, "[partial]"),
        (again, json!({"rename_pattern": "a"}), 400, "[rename_replacement]"),
        (again, with("rename_pattern", json!("(")), 400, "[rename_pattern]"),
        (again, with("rename_replacement", json!("../$1")), 400, "invalid_index_name_exception"),
        (again, with("index_settings", json!({"number_of_shards": 2})), 400, "[index.number_of_shards]"),
        (again, with("index_settings", json!({"routing.allocation.require.pool": "cold"})), 500, "no node can take"),
    ] {
        let (method, path) = request.split_once(' ').unwrap();
        let error = node.send(method, path, &body.to_string()).refused(status);
        assert!(error.contains(cause), "{request} {body}: {error}");
    }
    assert!(node.delete("/_snapshot/frozen/s").refused(500).contains("readonly"));
    assert!(node.delete("/_snapshot/r/t").refused(404).contains("snapshot_missing_exception"));
    assert_eq!(node.get("/_cat/repositories?h=id").text().split_whitespace().collect::<Vec<_>>(), ["frozen", "r"]);
    assert_eq!(node.get("/_cat/snapshots/r?h=id").text().trim(), "s");
    restore(&node, "s", prefixed("old-")).ok();

    let location = json!({"location": shelf.0.path()});
    assert!(Node::start().put("/_snapshot/r", fs(location)).refused(500).contains("--snapshot-dir"));
}
