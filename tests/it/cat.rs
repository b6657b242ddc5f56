//! The `_cat` tables and cluster health of a node that is alone.

use serde_json::json;

use crate::harness::Node;

fn node_with_indices() -> Node {
    let node = Node::with_flags(&["--node-name", "kiln"]);
    node.create_index("jars", 2, 0);
    node.load("jars", (0..9).map(|n| (n, json!({}))));
    node.create_index("urns", 1, 1);
    node
}

fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().map(|line| line.split_whitespace().collect()).collect()
}

#[test]
fn a_replica_with_nowhere_to_go_makes_health_yellow() {
    let node = node_with_indices();
    let health = node.get("/_cluster/health").ok();
    let figures = ["status", "number_of_nodes", "active_primary_shards", "unassigned_shards"].map(|key| &health[key]);
    assert_eq!(json!(figures), json!(["yellow", 1, 3, 1]));
    assert_eq!(node.get("/_cluster/health/jars").ok()["status"], "green");

    node.put("/urns/_settings", json!({"number_of_replicas": 0})).ok();
    assert_eq!(node.get("/_cluster/health?wait_for_status=green").ok()["unassigned_shards"], 0);
}

#[test]
fn cat_indices_has_a_row_for_each_index() {
    let node = node_with_indices();
    let table = node.get("/_cat/indices?v&s=index&h=health,index,pri,rep,docs.count").text();
    let expected = [
        ["health", "index", "pri", "rep", "docs.count"],
        ["green", "jars", "2", "0", "9"],
        ["yellow", "urns", "1", "1", "0"],
    ];
    assert_eq!(cells(&table), expected);

    let created = node.get("/_cat/indices/jars?pri&h=cds").text();
    assert!(created.starts_with("20") && created.ends_with("Z\n"), "{created}");

    let rows = node.get("/_cat/indices/jars?format=json&bytes=b").ok();
    assert!(rows[0]["store.size"].as_str().unwrap().parse::<u64>().unwrap() > 0, "{rows}");
}

#[test]
fn cat_shards_has_a_row_for_each_copy() {
    let node = node_with_indices();
    let table = node.get("/_cat/shards?s=index,shard,prirep&h=index,shard,prirep,state,node").text();
    let expected: [&[&str]; 4] = [
        &["jars", "0", "p", "STARTED", "kiln"],
        &["jars", "1", "p", "STARTED", "kiln"],
        &["urns", "0", "p", "STARTED", "kiln"],
        &["urns", "0", "r", "UNASSIGNED"],
    ];
    assert_eq!(cells(&table), expected);

    let documents = node.get("/_cat/shards/jars?h=docs").text();
    assert_eq!(documents.split_whitespace().map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 9);
}

#[test]
fn cat_nodes_names_the_node() {
    let node = node_with_indices();
    assert_eq!(node.get("/_cat/nodes?format=json&h=name,ip").ok(), json!([{"name": "kiln", "ip": "127.0.0.1"}]));
}
