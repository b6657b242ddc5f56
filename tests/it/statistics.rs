//! What `_nodes`, `_stats` and their relatives report, checked against what was done.

use serde_json::{Value, json};

use crate::harness::{Client, Node, Trio, only, wait_until};

/// The values at some JSON pointers.
fn pick(reply: &Value, pointers: &str) -> Value {
    pointers.split(' ').map(|at| reply.pointer(at).unwrap_or_else(|| panic!("no {at} in {reply}")).clone()).collect()
}

fn names(client: &Client, filters: &str) -> Vec<String> {
    let reply = client.get(&format!("/_nodes/{filters}/http")).ok();
    reply["nodes"].as_object().unwrap().values().map(|node| node["name"].as_str().unwrap().to_owned()).collect()
}

fn node_with_pots() -> Node {
    let node = Node::with_flags(&["--node-name", "kiln"]);
    node.put("/pots", json!({"settings": {"number_of_shards": 2, "refresh_interval": -1}})).ok();
    node.load("pots", (0..20).map(|n| (n, json!({"n": n}))));
    node
}

#[test]
fn each_kind_of_work_is_counted() {
    let node = node_with_pots();
    node.delete("/pots/_doc/0").ok();
    node.put("/pots/_create/1", json!({})).refused(409);
    node.post("/pots/_update/2", json!({"doc": {"n": 2}})).ok();
    assert_eq!(["0", "1", "2"].map(|id| node.get(&format!("/pots/_doc/{id}")).status), [404, 200, 200]);
    node.search("pots", json!({"query": {"term": {"n": 7}}}));

    let stats = || node.get("/pots/_stats").ok()["indices"]["pots"]["total"].take();
    let before = stats();
    let writes = "/index_total /delete_total /index_failed /noop_update_total";
    assert_eq!(pick(&before["indexing"], writes), json!([20, 1, 1, 1]));
    assert_eq!(pick(&before["get"], "/total /exists_total /missing_total"), json!([3, 2, 1]));
    assert_eq!(pick(&before["search"], "/query_total /query_current /fetch_total"), json!([2, 0, 1]));
    let upkeep = "/docs/count /refresh/total /flush/total /translog/uncommitted_operations";
    assert_eq!(pick(&before, upkeep), json!([20, 2, 0, 21]));
    assert!(before["translog"]["size_in_bytes"].as_u64() > Some(20 * 7), "{before}");

    node.refresh("pots");
    node.send("POST", "/pots/_flush", "").ok();
    assert_eq!(pick(&stats(), upkeep), json!([19, 4, 2, 0]));
    node.send("POST", "/pots/_forcemerge?max_num_segments=1", "").ok();
    let after = stats();
    assert_eq!(pick(&after, "/segments/count /merges/current"), json!([2, 0]));
    assert!(after["merges"]["total"].as_u64() > Some(0) && after["merges"]["total_size_in_bytes"].as_u64() > Some(0));
}

#[test]
fn a_node_keeps_the_counts_of_an_index_that_is_deleted() {
    let node = node_with_pots();
    let figures = || {
        pick(
            only(&node.get("/_nodes/stats/indices").ok()["nodes"]),
            "/indices/docs/count /indices/indexing/index_total",
        )
    };
    assert_eq!(figures(), json!([20, 20]));
    node.delete("/pots").ok();
    wait_until("the copies are gone", || figures() == json!([0, 20]));
}

#[test]
fn each_pipeline_counts_its_documents() {
    let node = Node::start();
    for name in ["glaze", "fire"] {
        node.put(&format!("/_ingest/pipeline/{name}"), json!({"processors": [{"lowercase": {"field": "glaze"}}]})).ok();
        node.post(&format!("/pots/_doc?pipeline={name}"), json!({"glaze": "Ash"})).ok();
    }
    node.post("/pots/_doc?pipeline=glaze", json!({})).refused(400);
    let counts = "/total/count /total/failed /pipelines/glaze/count /pipelines/fire/count /pipelines/fire/processors";
    assert_eq!(pick(&only(&node.get("/_nodes/stats/ingest").ok()["nodes"])["ingest"], counts), json!([3, 1, 2, 1, []]));
}

#[test]
fn metrics_and_levels_choose_what_is_shown() {
    let node = node_with_pots();
    node.create_index("urns", 1, 1);
    let docs = json!({"docs": {"count": 20, "deleted": 0}});
    let shards = json!({"total": 4, "successful": 3, "failed": 0});
    let reply = node.get("/_stats/docs,fielddata?level=cluster").ok();
    assert_eq!(reply, json!({"_shards": shards, "_all": {"primaries": docs, "total": docs}}));

    let reply = node.get("/pots/_stats/docs?level=shards").ok();
    let counts = pick(only(&reply["indices"]), "/shards/0/0/docs/count /shards/1/0/docs/count");
    assert_eq!(counts[0].as_u64().unwrap() + counts[1].as_u64().unwrap(), 20);
    let reply = node.get("/_nodes/kiln/stats/indices/docs?level=indices").ok();
    assert_eq!(only(&reply["nodes"])["indices"]["indices"]["pots"], docs);
    assert_eq!(only(&reply["nodes"]).get("os"), None);

    for path in ["/_stats/colour", "/_nodes/stats/colour", "/_nodes/_all/colour", "/_cluster/state/colour"] {
        assert!(node.get(path).refused(400).contains("[colour]"), "{path}");
    }
    assert!(node.get("/_nodes/hot_threads").refused(400).contains("hot_threads"));
    node.get("/lost/_stats").refused(404);

    node.send("POST", "/pots/_close", "").ok();
    node.get("/pots/_stats").refused(400);
    let closed = node.get("/pots/_stats?forbid_closed_indices=false").ok();
    assert_eq!(pick(only(&closed["indices"]), "/status /total/docs/count"), json!(["close", 20]));
}

#[test]
fn segments_are_the_files_on_disk() {
    let node = node_with_pots();
    node.send("POST", "/pots/_flush", "").ok();
    let (reply, files) = (node.get("/pots/_segments").ok(), node.files());
    let copies = reply["indices"]["pots"]["shards"].as_object().unwrap().values();
    let (mut docs, mut bytes) = (0, 0);
    for (name, segment) in copies.flat_map(|copies| copies[0]["segments"].as_object().unwrap()) {
        let size = files.iter().find(|file| file.ends_with(name)).unwrap().metadata().unwrap().len();
        assert_eq!(pick(segment, "/size_in_bytes /committed"), json!([size, true]));
        (docs, bytes) = (docs + segment["num_docs"].as_u64().unwrap(), bytes + size);
    }
    let totals = "/indices/docs/count /indices/store/size_in_bytes /indices/shards/primaries /nodes/count/data";
    assert_eq!(pick(&node.get("/_cluster/stats").ok(), totals), json!([20, bytes, 2, 1]));
    let sum = |table: &str| {
        let rows = node.get(&format!("/_cat/{table}&format=json&bytes=b")).ok();
        rows.as_array().unwrap().iter().map(|row| only(row).as_str().unwrap().parse::<u64>().unwrap()).sum::<u64>()
    };
    assert_eq!([docs, sum("segments?h=docs.count"), sum("allocation?h=disk.indices")], [20, 20, bytes]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_measures_its_process_and_its_connections() {
    let node = node_with_pots();
    let figure = |at: &str| pick(only(&node.get("/_nodes/_local/stats").ok()["nodes"]), at)[0].as_u64().unwrap();
    assert_eq!(only(&node.get("/_nodes/process").ok()["nodes"])["process"]["id"], node.pid());
    let (heap, seen) = (figure("/jvm/mem/heap_used_in_bytes"), node.heap_bytes() as u64);
    assert!((seen / 2..seen * 2).contains(&heap), "{heap} and {seen}");
    assert!((1..figure("/fs/total/total_in_bytes")).contains(&figure("/fs/data/0/available_in_bytes")));

    let (open, files) = (figure("/http/current_open"), figure("/process/open_file_descriptors"));
    let idle = [(); 30].map(|()| node.connect());
    wait_until("they are counted", || figure("/http/current_open") == open + 30);
    assert!(figure("/process/open_file_descriptors") > files + 20);
    drop(idle);
    wait_until("they are closed", || figure("/http/current_open") == open);
    assert!(figure("/http/total_opened") > 30);
}

#[test]
fn the_state_and_the_tables_list_each_copy() {
    let node = node_with_pots();
    node.put("/urns", json!({"settings": {"number_of_replicas": 1}, "aliases": {"jars": {}}})).ok();
    let state = node.get("/_cluster/state/_all/urns,lost").ok();
    let id = state["master_node"].as_str().unwrap();
    assert_eq!(state["nodes"][id]["name"], "kiln");
    let described = "/state /aliases /settings/index/number_of_replicas";
    assert_eq!(pick(only(&state["metadata"]["indices"]), described), json!(["open", ["jars"], "1"]));
    let copies = &state["routing_table"]["indices"]["urns"]["shards"]["0"];
    assert_eq!(pick(copies, "/0/state /0/node /1/state /1/node"), json!(["STARTED", id, "UNASSIGNED", null]));
    assert_eq!(state["routing_nodes"], json!({"unassigned": [copies[1]], "nodes": {id: [copies[0]]}}));
    let recovery = || pick(&node.get("/urns/_recovery").ok(), "/urns/shards/0/stage /urns/shards/0/target/id");
    wait_until("the primary has recovered", || recovery() == json!(["DONE", id]));

    assert_eq!(node.get("/_cat/allocation?h=shards,node").text(), "3 kiln\n1 UNASSIGNED\n");
    assert_eq!(node.get("/_cat/master?h=id,node").text(), format!("{id} kiln\n"));
    assert_eq!(node.get("/_cat/thread_pool/s*?h=name,queue").text(), "search 0\n");
    assert_eq!(node.get("/_cluster/pending_tasks").ok(), json!({"tasks": []}));
    for table in node.get("/_cat").text().lines().filter(|path| !path.contains('{')) {
        assert!(node.get(&format!("{table}?format=json")).ok().is_array(), "{table}");
    }
}

#[test]
fn sniffers_are_told_the_publish_address() {
    let published = |node: &Node| only(&node.get("/_nodes/http").ok()["nodes"])["http"]["publish_address"].clone();
    let node = Node::start();
    assert_eq!(published(&node), node.address());
    assert_eq!(published(&Node::with_flags(&["--publish-address", "logs.prod.svc:9200"])), "logs.prod.svc:9200");
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn filters_choose_among_three_nodes_and_a_silent_one_is_reported() {
    let mut trio = Trio::start();
    let client = trio.nodes[1].client();
    for (filters, expected) in [
        ("_all", &[0, 1, 2][..]),
        ("_local,*-2", &[1, 2]),
        ("_master", &[0]),
        ("127.0.0.1", &[0, 1, 2]),
        ("data:true,ml:false", &[0, 1, 2]),
        ("_all,master:false,trio-2", &[2]),
        ("zone:*,lost", &[]),
    ] {
        assert_eq!(names(&client, filters), Vec::from_iter(expected.iter().map(|n| format!("trio-{n}"))), "{filters}");
    }

    client.create_index("pots", 3, 1);
    trio.await_green();
    client.load("pots", (0..30).map(|n| (n, json!({}))));
    let sums = "/_all/primaries/docs/count /_all/total/docs/count /_all/total/indexing/index_total /_shards/successful";
    assert_eq!(pick(&client.get("/_stats").ok(), sums), json!([30, 60, 30, 6]));

    // It has either failed to answer, or been marked down already.
    trio.nodes[2].kill();
    let (nodes, stats) = (client.get("/_nodes/stats").ok(), client.get("/_stats").ok());
    assert_eq!(nodes["nodes"].as_object().unwrap().len(), 2);
    assert_eq!(nodes["_nodes"]["total"], 2 + nodes["_nodes"]["failures"].as_array().map_or(0, Vec::len));
    assert_eq!(pick(&stats, "/_shards/total /_shards/successful"), json!([6, 4]));
}

#[test]
fn a_filter_that_fits_no_node_chooses_none() {
    let node = Node::with_flags(&["--node-name", "kiln"]);
    assert_eq!(["k*", "oven", "_all,data:false"].map(|filters| names(&node, filters).len()), [1, 0, 0]);
}
