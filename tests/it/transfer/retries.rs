//! A cluster that is busy, or whose replies are lost.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::gateway::{Request, serve};
use super::{contents, everything, export, hits, import, sorted, url};
use crate::harness::{Node, Reply};

fn refusal(status: u16) -> Option<Reply> {
    Some(Reply { status, body: json!({"error": {"type": "rejected", "reason": "no room"}}) })
}

#[test]
fn documents_without_ids_arrive_once_through_429s_lost_replies_and_413s() {
    let node = Node::start();
    let (client, turn) = (node.client(), AtomicUsize::new(0));
    let gateway = serve(move |request| match turn.fetch_add(1, Ordering::Relaxed) % 4 {
        0 => refusal(429),
        _ if request.body.len() > 1000 => refusal(413),
        1 => {
            // The node takes it, and the reply is lost.
            request.pass_to(&client);
            None
        }
        _ => Some(request.pass_to(&client)),
    });
    let file = String::from_iter((0..100).map(|n| format!("{{\"n\":{n}}}\n")));
    let outcome = import(&gateway, "pots", &["--bulk-size", "2kb"], file + &json!({"t": "x".repeat(1000)}).to_string());
    outcome.fails_with("line 101: it is larger than");
    assert!(outcome.text().starts_with("Imported 100 documents"), "{}", outcome.text());
    let found = node.search("pots", json!({"aggs": {"n": {"sum": {"field": "n"}}}}));
    assert_eq!((node.count("pots", everything()), found["aggregations"]["n"]["value"].as_f64()), (100, Some(4950.0)));
}

#[test]
fn an_item_that_gets_429_is_sent_again_and_does_not_overtake_a_later_line() {
    let node = Node::start();
    let (client, turn) = (node.client(), AtomicUsize::new(0));
    let gateway = serve(move |request| {
        if turn.fetch_add(1, Ordering::Relaxed) > 0 {
            return Some(request.pass_to(&client));
        }
        let body = request.body.splitn(3, '\n').last().unwrap().to_owned();
        let mut reply = Request { body, ..request }.pass_to(&client);
        let item = json!({"index": {"status": 429, "error": {"reason": "no room"}}});
        reply.body["items"].as_array_mut().unwrap().insert(0, item);
        Some(reply)
    });
    let line = |(id, n)| json!({"_id": id, "_source": {"n": n}}).to_string();
    let lines = [("a", 1), ("b", 2), ("a", 3)].map(line);
    assert!(import(&gateway, "pots", &["--workers", "1"], lines.join("\n")).ok().starts_with("Imported 3 documents"));
    assert_eq!(contents(&node, "pots"), [lines[2].as_str(), &lines[1]]);
    assert_eq!(node.get("/pots/_doc/b").ok()["_version"], 1);
}

#[test]
fn a_cluster_that_stays_busy_is_given_up() {
    import(&serve(|_| refusal(429)), "pots", &["--retry-for", "300ms"], hits(1)).fails_with("status 429: no room");
    let item = json!({"index": {"status": 429, "error": {"reason": "disk is full"}}});
    let gateway = serve(move |_| Some(Reply { status: 200, body: json!({"items": [item]}) }));
    import(&gateway, "pots", &["--retry-for", "300ms"], hits(1)).fails_with("gave up writing to [pots]: disk is full");
}

#[test]
fn an_export_waits_out_429s_and_fails_rather_than_lose_a_page() {
    let node = Node::start();
    import(&url(&node), "pots", &[], hits(100)).ok();
    let (client, turn) = (node.client(), AtomicUsize::new(0));
    let busy = serve(move |request| match turn.fetch_add(1, Ordering::Relaxed) % 3 {
        0 => refusal(429),
        _ => Some(request.pass_to(&client)),
    });
    assert_eq!(export(&busy, "pots", &["--page-size", "10"]).ok().lines().count(), 100);

    let client = node.client();
    let lossy = serve(move |request| {
        let mut reply = request.pass_to(&client);
        if request.path == "/_search/scroll" && request.method == "POST" {
            reply.body["hits"]["hits"].as_array_mut().unwrap().pop();
        }
        Some(reply)
    });
    export(&lossy, "pots", &["--page-size", "50", "--workers", "1"]).fails_with("after 99 of 100 documents");
    assert_eq!(contents(&node, "pots"), sorted(&hits(100)));
}
