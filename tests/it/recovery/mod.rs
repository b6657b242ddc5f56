//! What a cluster does about a disk, a file or a state record that is lost. Most of these tests need an API server,
//! as those in [`crate::api_server`] do.

mod catching_up;
mod damage;
mod loss;
mod records;

use serde_json::{Value, json};

use crate::harness::{Client, Trio, hits, noise};

/// The documents `from..to`, each of about a kilobyte that does not compress.
fn pots(numbers: std::ops::Range<u64>) -> impl Iterator<Item = (u64, Value)> {
    numbers.map(|n| {
        let mut rng = fastrand::Rng::with_seed(n);
        (n, json!({"n": n, "noise": noise(&mut rng, 1000)}))
    })
}

fn create_pots(client: &Client, replicas: u32) {
    let mappings = json!({"properties": {"n": {"type": "long"}, "noise": {"enabled": false}}});
    let settings = json!({"number_of_shards": 1, "number_of_replicas": replicas});
    client.put("/pots", json!({"settings": settings, "mappings": mappings})).ok();
}

fn trio_with_pots(replicas: u32) -> Trio {
    let trio = Trio::start();
    create_pots(&trio.nodes[0], replicas);
    trio.await_green();
    trio
}

fn flush(client: &Client, index: &str) {
    client.send("POST", &format!("/{index}/_flush"), "").ok();
}

/// Checks that the index holds the first `count` pots, each as it was sent, and nothing else.
#[track_caller]
fn assert_pots(client: &Client, count: u64) {
    let found = client.search("pots", json!({"size": count + 1, "sort": ["n"]}));
    let found: Vec<_> = hits(&found).iter().map(|hit| hit["_source"].clone()).collect();
    assert!(found.iter().cloned().eq(pots(0..count).map(|(_, pot)| pot)), "{} pots, or wrong ones", found.len());
}

fn explain(client: &Client) -> Value {
    client.get("/_cluster/allocation/explain").ok()
}

/// Sends the command that an explanation ends with.
fn follow_advice(client: &Client, explanation: &Value) {
    let (_, body) =
        explanation["allocate_explanation"].as_str().unwrap().split_once("POST /_cluster/reroute ").unwrap();
    assert_eq!(client.send("POST", "/_cluster/reroute", body).ok(), json!({"acknowledged": true}));
}
