//! A disk that is really full: a small tmpfs.

use serde_json::{Value, json};

use crate::harness::{Node, SmallDisk, Trio, hits, noise, wait_until};

const BULK: usize = 50;

/// Writes numbered documents to one index, and knows which of them were acknowledged.
struct Writer {
    index: &'static str,
    sent: usize,
    acknowledged: Vec<usize>,
}

fn source(n: usize) -> Value {
    let mut rng = fastrand::Rng::with_seed(n as u64);
    json!({"n": n, "noise": noise(&mut rng, 2000)})
}

impl Writer {
    fn new(node: &Node, index: &'static str) -> Self {
        node.put(&format!("/{index}"), json!({"mappings": {"dynamic": false, "properties": {"n": {"type": "long"}}}}))
            .ok();
        Self { index, sent: 0, acknowledged: Vec::new() }
    }

    /// Sends one bulk, and returns whether all of it was taken. Whatever was not must be refused for the full disk.
    fn write(&mut self, node: &Node) -> bool {
        let numbers = self.sent..self.sent + BULK;
        self.sent = numbers.end;
        let body: String =
            numbers.clone().map(|n| format!("{}\n{}\n", json!({"index": {"_id": n}}), source(n))).collect();
        let reply = node.send("POST", &format!("/{}/_bulk", self.index), &body).body;
        for (n, at) in numbers.zip(0..) {
            let outcome = reply["items"].get(at).map_or(&reply, |item| &item["index"]);
            if outcome["status"] == 201 {
                self.acknowledged.push(n);
            } else {
                let reason = outcome["error"]["reason"].as_str().unwrap_or_default();
                assert!(outcome["status"] == 429 && reason.contains("disk") && reason.contains("full"), "{outcome}");
            }
        }
        reply["errors"] == false
    }

    fn write_until_refused(&mut self, node: &Node) {
        assert!((0..1000).any(|_| !self.write(node)), "the disk took three times its size");
    }

    /// Checks that the index holds just what was acknowledged: a 429 says that nothing was done.
    fn verify(&self, node: &Node) {
        node.refresh(self.index);
        let found = node.search_to_the_end(self.index, json!({"size": 1000, "sort": ["n"]}));
        assert_eq!(found.len(), self.acknowledged.len());
        assert!(found.iter().zip(&self.acknowledged).all(|(hit, &n)| hit["_source"] == source(n)));
    }
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_disk_that_bulks_fill_takes_writes_again_once_an_index_is_deleted() {
    let disk = SmallDisk::mount();
    let mut node = disk.start_node();
    let (mut kept, mut large) = (Writer::new(&node, "kept"), Writer::new(&node, "large"));
    assert!(kept.write(&node));
    node.refresh("kept");
    large.write_until_refused(&node);
    kept.write_until_refused(&node);
    assert!(hits(&node.search("kept", json!({"size": BULK}))).len() == BULK);
    node.search("large", json!({}));
    assert_eq!(node.get("/large/_doc/7").ok()["_source"], source(7));

    node.delete("/large").ok();
    wait_until("writes resume", || kept.write(&node));
    kept.verify(&node);
    node.kill();
    node.restart();
    kept.verify(&node);
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_disk_that_another_program_fills_to_the_last_byte_loses_nothing() {
    let disk = SmallDisk::mount();
    let mut node = disk.start_node();
    let (mut kept, mut other) = (Writer::new(&node, "kept"), Writer::new(&node, "other"));
    assert!(other.write(&node) && kept.write(&node));
    node.refresh("kept");
    // These are only in the log and in memory.
    assert!(kept.write(&node));

    disk.fill();
    kept.write_until_refused(&node);
    assert!(node.count("kept", json!({"match_all": {}})) >= BULK);
    // A flush needs room, so it may fail; but the shard must go on serving.
    assert!([200, 429].contains(&node.send("POST", "/kept/_flush", "").status));
    assert!(node.count("kept", json!({"match_all": {}})) >= BULK);
    assert_eq!(node.get(&format!("/kept/_doc/{BULK}")).ok()["_source"], source(BULK));
    disk.fill();
    node.delete("/other").ok();
    node.get("/other").refused(404);

    disk.free();
    wait_until("writes resume", || kept.write(&node));
    kept.verify(&node);
    node.kill();
    node.restart();
    kept.verify(&node);
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_node_starts_on_a_full_disk() {
    let disk = SmallDisk::mount();
    let mut node = disk.start_node();
    let (mut kept, mut other) = (Writer::new(&node, "kept"), Writer::new(&node, "other"));
    assert!(other.write(&node) && kept.write(&node));
    node.send("POST", "/_flush", "").ok();
    assert!(kept.write(&node));
    node.kill();

    disk.fill();
    node.restart();
    node.delete("/other").ok();
    disk.free();
    wait_until("writes resume", || kept.write(&node));
    kept.verify(&node);
}

#[test]
#[ignore = "needs KUBECONFIG, and the right to mount a tmpfs"]
fn one_full_disk_in_a_cluster_stops_the_writes_of_its_shards_until_it_has_room() {
    let disk = SmallDisk::mount();
    let mut trio = Trio::start();
    trio.nodes[2].kill();
    trio.nodes[2].wipe_onto(disk.directory());
    trio.nodes[2].restart();
    trio.await_green();
    let mut kept = Writer::new(&trio.nodes[0], "kept");
    trio.nodes[0].put("/kept/_settings", json!({"number_of_replicas": 2})).ok();
    trio.await_green();
    assert!(kept.write(&trio.nodes[0]));
    kept.verify(&trio.nodes[0]);

    disk.fill();
    // Until the primary hears of it, a write that does not fit would cost the copy its place in the in-sync set.
    wait_until("scrolls are refused", || trio.nodes[0].open_scroll("kept", json!({})).status == 429);
    for node in &trio.nodes {
        assert!(!kept.write(node));
        assert_eq!(node.metric("ostraca_bulk_requests_rejected_total"), 1.0);
        assert_eq!(node.count("kept", json!({"match_all": {}})), BULK);
    }

    disk.free();
    wait_until("writes resume", || kept.write(&trio.nodes[0]));
    trio.await_green();
    trio.nodes[..2].iter_mut().for_each(Node::terminate);
    kept.verify(&trio.nodes[2]);
}
