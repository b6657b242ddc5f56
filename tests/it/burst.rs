//! More bulks at once than memory would hold.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Client, Node};

const BULKS: usize = 100;
const BULK_BYTES: usize = 10 << 20;
/// A debug build would take minutes over a gigabyte of documents, so it gets few, and white space for the rest.
const DOCUMENTS: usize = if cfg!(debug_assertions) { 100 } else { 50_000 };

fn bulk() -> String {
    let line = |n: usize| {
        let words: Vec<_> = (0..14).map(|_| format!("w{}", fastrand::u32(..50_000))).collect();
        let document = json!({"n": n, "kiln": format!("kiln-{}", n % 40), "note": words.join(" ")});
        let item = format!("{{\"index\":{{}}}}\n{document}");
        format!("{item}{}\n", " ".repeat(BULK_BYTES / DOCUMENTS - item.len() - 1))
    };
    (0..DOCUMENTS).map(line).collect()
}

#[test]
fn a_hundred_bulks_of_ten_megabytes_at_once_are_all_indexed_in_under_512_megabytes() {
    fastrand::seed(1);
    let (node, body) = (Node::start(), bulk());
    let client = Client::with_patience(node.address(), Duration::from_secs(400));
    let mut peak = 0;
    thread::scope(|scope| {
        let send = || assert_eq!(client.send("POST", "/pots/_bulk?filter_path=errors", &body).ok()["errors"], false);
        let senders = [(); BULKS].map(|()| scope.spawn(send));
        while !senders.iter().all(|sender| sender.is_finished()) {
            peak = peak.max(node.heap_bytes());
            thread::sleep(Duration::from_millis(5));
        }
    });
    node.refresh("pots");
    assert_eq!(node.count("pots", json!({"match_all": {}})), BULKS * DOCUMENTS);
    assert!((BULK_BYTES..512 << 20).contains(&peak), "the heap reached {} MB", peak >> 20);
}
