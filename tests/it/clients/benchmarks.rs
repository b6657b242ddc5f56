//! What Rally and OpenSearch Benchmark ask around a race.

use serde_json::{Value, json};

use super::caller::{Caller, require};
use crate::harness::{Node, only};

#[test]
fn their_telemetry_finds_what_it_reads() {
    let node = Node::start();
    node.load("race", (0..5).map(|n| (n, json!({"n": n}))));
    let tool = Caller::new(&node, "application/json");
    require(&tool.get("/"), "version.number version.build_hash version.build_flavor");
    let health = "/_cluster/health?wait_for_nodes=%3E%3D1&wait_for_status=green&wait_for_no_relocating_shards=true";
    assert_eq!(tool.get(health)["relocating_shards"], 0);
    require(
        only(&tool.get("/_nodes/_all")["nodes"]),
        "name build_hash roles os.name os.version os.available_processors plugins",
    );

    let stats = tool.get("/_nodes/stats/_all?level=shards");
    let sections = "name host thread_pool ingest.total ingest.pipelines breakers indexing_pressure fs os.mem process.cpu jvm.buffer_pools jvm.mem.pools";
    require(only(&stats["nodes"]), sections);
    for age in ["young", "old"] {
        require(&only(&stats["nodes"])["jvm"]["gc"]["collectors"][age], "collection_count collection_time_in_millis");
    }
    assert_eq!(only(&stats["nodes"])["indices"]["shards"]["race"][0]["0"]["docs"]["count"], 5);

    let master = tool.get("/_cluster/state/master_node")["master_node"].take();
    let master = master.as_str().unwrap();
    assert_eq!(tool.get(&format!("/_nodes/{master}/os"))["nodes"][master]["name"], "ostraca");

    assert_eq!(tool.status("POST", "/_forcemerge"), 200);
    assert_eq!(tool.get("/_tasks?actions=indices%3Aadmin%2Fforcemerge")["nodes"], json!({}));
    let stats = tool.get("/_all/_stats/_all?level=shards");
    let times = "indexing.index_time_in_millis merges.total_time_in_millis refresh.total flush.total_time_in_millis";
    require(&stats["_all"]["primaries"], times);
    require(&stats["_all"]["total"], "merges.current segments.count store.size_in_bytes translog.size_in_bytes");
    assert_eq!(stats["indices"]["race"]["shards"]["0"][0]["routing"]["primary"], true);
    assert_eq!(tool.get("/_recovery?active_only=true&detailed=false"), json!({}));
    assert!(tool.get("/_cat/segments/_all?v=true").as_str().unwrap().contains("\nrace "));

    let jobs = json!({"terms": {"field": "job_id"}, "aggs": {"least": {"min": {"field": "processing_time_ms"}}}});
    let body = json!({"size": 0, "query": {"term": {"result_type": "bucket"}}, "aggs": {"jobs": jobs}});
    assert_eq!(tool.call("POST", "/.ml-anomalies-%2A/_search", body)["hits"]["total"]["value"], 0);
}

#[test]
fn rally_allows_patterns_while_it_deletes_an_index() {
    let node = Node::start();
    node.create_index("race", 1, 0);
    let rally = Caller::new(&node, "application/json");
    let demand_names = |value: Value| {
        rally.call("PUT", "/_cluster/settings", json!({"transient": {"action.destructive_requires_name": value}}))
    };
    assert_eq!(rally.get("/_cluster/settings?flat_settings=true")["transient"], json!({}));
    demand_names(json!(false));
    assert_eq!(["HEAD", "DELETE", "HEAD"].map(|method| rally.status(method, "/race")), [200, 200, 404]);
    assert_eq!(demand_names(Value::Null)["acknowledged"], true);
}
