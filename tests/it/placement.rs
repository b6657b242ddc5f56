//! Pools and disk watermarks, with real nodes and a small tmpfs.

use std::fs;

use model::DiskReport;
use serde_json::{Value, json};

use crate::harness::{Client, Node, PATIENCE, SmallDisk, Trio, free_addresses, noise, wait_until};

const MB: usize = 1 << 20;

/// A trio whose probe ports are open, as the operator needs them.
struct Probed {
    trio: Trio,
    probes: Vec<Client>,
}

impl Probed {
    /// `prepare` gets the last node while it is stopped.
    fn start(prepare: impl FnOnce(&mut Node)) -> Self {
        let mut trio = Trio::start();
        trio.nodes.iter_mut().for_each(Node::kill);
        prepare(&mut trio.nodes[2]);
        let addresses = free_addresses::<3>().map(|address| address.to_string());
        trio.nodes.iter_mut().zip(&addresses).for_each(|(node, address)| node.set_flag("--probe-listen", address));
        trio.restart_all();
        trio.await_green();
        Self { trio, probes: addresses.iter().map(|address| Client::with_patience(address, PATIENCE)).collect() }
    }

    /// Places the shards until nothing is to change, and no copy is on its way.
    fn settle(&self) {
        wait_until("placement is at rest", || {
            // From the store, which a node may lag behind, and first, since a copy that arrives lets the next one move.
            let is_calm = self.trio.stored_state().unwrap().indices().all(|index| {
                let wanted = 1 + index.settings.number_of_replicas() as usize;
                index.shards.iter().all(|shard| {
                    let has_arrived = shard.term > 0 && shard.copies.iter().all(|copy| copy.in_sync);
                    has_arrived && shard.copies.len() <= wanted && shard.successor.is_none()
                })
            });
            let report = |probe: &Client| serde_json::from_value::<DiskReport>(probe.get(DiskReport::PATH).ok());
            let usages = self.probes.iter().map(|probe| report(probe).unwrap().usage.unwrap());
            !self.trio.place_on(usages.map(|usage| (usage.node, usage)).collect()) && is_calm
        });
    }

    /// The index of each copy on the last node.
    fn on_last_node(&self) -> Vec<String> {
        let state = self.trio.stored_state().unwrap();
        let (node, _) = state.cluster.up().find(|(_, member)| member.profile.name == "trio-2").unwrap();
        let copies = state.indices().flat_map(|index| index.shards.iter().map(move |shard| (index, shard)));
        copies.filter(|(_, shard)| shard.copy_on(node).is_some()).map(|(index, _)| index.name.clone()).collect()
    }

    fn explain(&self, question: Value) -> Value {
        self.trio.nodes[0].post("/_cluster/allocation/explain", question).ok()
    }
}

/// The name of what keeps the explained copy from the last node.
fn decider(explanation: &Value) -> &Value {
    let decisions = explanation["node_allocation_decisions"].as_array().unwrap();
    &decisions.iter().find(|it| it["node_name"] == "trio-2").unwrap()["deciders"][0]["decider"]
}

/// Creates an index with a shard on each node, of about this many documents of 2 KB.
fn create(node: &Node, index: &str, documents: u64) {
    let settings = json!({"number_of_shards": 3, "number_of_replicas": 0});
    node.put(&format!("/{index}"), json!({"settings": settings, "mappings": {"dynamic": false}})).ok();
    let mut rng = fastrand::Rng::with_seed(1);
    node.load(index, (0..3 * documents).map(|n| (n, json!({"noise": noise(&mut rng, 2000)}))));
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn an_index_moves_to_the_pool_that_it_or_its_lifecycle_policy_names() {
    let cluster = Probed::start(|node| node.set_flag("--pool", "warm"));
    let node = &cluster.trio.nodes[0];
    create(node, "pots", 10);
    cluster.settle();
    assert!(cluster.on_last_node().is_empty());

    let question = json!({"index": "pots", "shard": 0, "primary": true});
    node.put("/pots/_settings", json!({"routing.allocation.require.pool": "cold"})).ok();
    let explanation = cluster.explain(question.clone());
    assert_eq!(explanation["can_remain_decisions"][0]["decider"], "filter");
    assert_eq!((&explanation["can_move_to_other_node"], decider(&explanation)), (&json!("no"), &json!("filter")));

    node.put("/pots/_settings", json!({"routing.allocation.require.pool": "warm"})).ok();
    assert_eq!(cluster.explain(question)["can_move_to_other_node"], "yes");
    cluster.settle();
    assert_eq!(cluster.on_last_node(), ["pots"; 3]);
    node.refresh("pots");
    assert_eq!(node.count("pots", json!({"match_all": {}})), 30);

    // Its warm phase moves an index without saying so.
    node.put("/_cluster/settings", json!({"persistent": {"indices.lifecycle.poll_interval": "1s"}})).ok();
    node.put("/_ilm/policy/cool", json!({"policy": {"phases": {"warm": {"min_age": "0s", "actions": {}}}}})).ok();
    create(node, "urns", 1);
    node.put("/urns/_settings", json!({"lifecycle.name": "cool"})).ok();
    wait_until("the policy has moved the index", || {
        cluster.settle();
        cluster.on_last_node() == [["pots"; 3], ["urns"; 3]].concat()
    });
}

#[test]
#[ignore = "needs KUBECONFIG, and the right to mount a tmpfs"]
fn a_filling_disk_takes_no_new_copy_and_then_gives_up_the_one_that_is_enough() {
    let disk = SmallDisk::mount();
    let cluster = Probed::start(|node| node.wipe_onto(disk.directory()));
    let [node, _, last] = &cluster.trio.nodes;
    let marks = json!({"low": "14mb", "high": "10mb"});
    node.put("/_cluster/settings", json!({"persistent": {"cluster.routing.allocation.disk.watermark": marks}})).ok();
    create(node, "few", 5);
    create(node, "many", 1000);
    node.send("POST", "/_flush", "").ok();
    let (filler, mut filled) = (disk.directory(), 0);
    let mut leave_free = |bytes: usize| {
        filled += last.metric("ostraca_disk_available_bytes") as usize - bytes;
        fs::write(filler.path().join("filler"), vec![7; filled]).unwrap();
    };

    leave_free(12 * MB);
    node.create_index("late", 1, 2);
    cluster.settle();
    assert_eq!(cluster.on_last_node(), ["few", "many"]);
    let explanation = cluster.explain(json!({}));
    assert_eq!((&explanation["index"], decider(&explanation)), (&json!("late"), &json!("disk_threshold")));

    leave_free(9 * MB);
    let questions = (0..3).map(|shard| cluster.explain(json!({"index": "many", "shard": shard, "primary": true})));
    assert_eq!(questions.filter(|it| it["can_remain_decisions"][0]["decider"] == "disk_threshold").count(), 1);
    cluster.settle();
    wait_until("the copy is deleted", || last.metric("ostraca_disk_available_bytes") as usize > 10 * MB);
    cluster.settle();
    assert_eq!(cluster.on_last_node(), ["few"]);
    node.refresh("many");
    assert_eq!(node.count("many", json!({"match_all": {}})), 3000);

    drop(filler);
    cluster.settle();
    assert_eq!(cluster.on_last_node(), ["few", "late", "many"]);
}
