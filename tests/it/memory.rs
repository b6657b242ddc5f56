//! Nodes whose budgets for request bodies are full.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{Client, Node, Trio, wait_until};

const MB: usize = 1 << 20;

/// Sends the head of a bulk, for whose announced body the node makes room.
fn announce(client: &Client, bytes: usize) -> TcpStream {
    let reserved = client.metric("ostraca_request_body_bytes");
    let mut stream = client.connect();
    let headers = format!(
        "host: localhost\r\nconnection: close\r\ncontent-type: application/x-ndjson\r\ncontent-length: {bytes}"
    );
    write!(stream, "POST /jars/_bulk HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
    wait_until("the body is admitted", || client.metric("ostraca_request_body_bytes") > reserved);
    stream
}

#[test]
fn a_search_does_not_wait_in_line_with_bulks() {
    let node = Node::start();
    node.load("jars", [(1, json!({"glaze": "tin"}))]);
    node.refresh("jars");
    let held = announce(&node, 96 * MB);
    std::thread::scope(|scope| {
        let bulk = scope.spawn(|| node.load("jars", [(2, json!({"glaze": "tin", "note": "x ".repeat(MB / 4)}))]));
        wait_until("the bulk waits", || node.get("/_cat/thread_pool/write?h=queue").ok() == 1);
        (0..100).for_each(|_| assert_eq!(node.count("jars", json!({"match": {"glaze": "tin"}})), 1));
        assert!(!bulk.is_finished());
        drop(held);
    });
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn nodes_whose_budgets_are_full_of_bodies_still_take_each_others_batches() {
    let trio = Trio::start();
    let clients = trio.clients();
    let mappings = json!({"dynamic": false});
    clients[0].put("/jars", json!({"settings": {"number_of_shards": 3}, "mappings": mappings})).ok();
    trio.await_green();

    // Each shard's part of a bulk is far larger than the room that is left.
    let body = format!("{{\"index\":{{}}}}\n{}\n", json!({"glaze": "x".repeat(MB / 100)})).repeat(100);
    let admit = |client| {
        let bulk = announce(client, body.len());
        (bulk, announce(client, 96 * MB - body.len()))
    };
    let mut requests: Vec<_> = clients.iter().map(admit).collect();
    assert!(clients.iter().all(|client| client.metric("ostraca_request_body_bytes") > 95.9 * MB as f64));

    requests.iter_mut().for_each(|(bulk, _)| bulk.write_all(body.as_bytes()).unwrap());
    for (bulk, _) in &mut requests {
        let mut reply = String::new();
        bulk.read_to_string(&mut reply).unwrap();
        let reply: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        assert_eq!(reply["errors"], false, "{reply}");
    }
    assert!(clients.iter().all(|client| client.metric("ostraca_request_body_bytes") > 94.0 * MB as f64));
    clients[0].refresh("jars");
    assert_eq!(clients[0].count("jars", json!({"match_all": {}})), 300);
}
