//! Requests and clients that would take more of a node than it has.

use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::harness::{Client, Node, PATIENCE, free_addresses, only, wait_until};

const MB: usize = 1 << 20;

#[test]
fn json_that_would_swell_when_parsed_is_refused_wherever_it_is_parsed() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    let breakers = node.get("/_nodes/stats/breaker").ok();
    let stats = only(&breakers["nodes"]);
    assert_eq!(stats["breakers"]["inflight_requests"]["limit_size_in_bytes"], 6 * MB);

    let swelling = json!({"a": vec![json!([]); 50_000]});
    node.put("/_ingest/pipeline/plain", json!({"processors": [{"set": {"field": "b", "value": 1}}]})).ok();
    node.put("/_ingest/pipeline/json", json!({"processors": [{"json": {"field": "text"}}]})).ok();
    node.put("/pots/_doc/1?refresh", swelling.clone()).ok();
    for (path, body) in [
        ("/pots/_search", json!({"query": {"terms": swelling}})),
        ("/pots/_search", json!({"query": {"terms": {"a": {"index": "pots", "id": "1", "path": "a"}}}})),
        ("/pots/_search", json!({"fields": [{"field": "*", "include_unmapped": true}]})),
        ("/pots/_doc?pipeline=plain", swelling.clone()),
        ("/pots/_doc?pipeline=json", json!({"text": swelling.to_string()})),
        ("/pots/_update/1", json!({"script": "ctx._source.b = 1"})),
        ("/pots/_update/1", json!({"script": {"source": "ctx.op = 'noop'", "params": swelling}})),
        ("/_index_template/_simulate", json!({"_meta": swelling})),
    ] {
        assert!(node.post(path, body).refused(413).contains("--memory-limit"), "{path}");
    }
}

#[test]
fn the_deepest_request_is_answered_and_a_deeper_one_refused() {
    let node = Node::start();
    node.load("pots", [(1, json!({"glaze": "tin"}))]);
    let nest = |levels, inner, wrap: fn(Value) -> Value| (0..levels).fold(inner, |inner, _| wrap(inner));
    let search = |aggregations, queries, groups| {
        let pattern = format!("{}tin{}", "(".repeat(groups), ")".repeat(groups));
        let text = format!("{}glaze.keyword:/{pattern}/{}", "(".repeat(25), ")".repeat(25));
        let query = nest(
            queries,
            json!({"query_string": {"query": text, "lenient": false}}),
            |it| json!({"bool": {"must": it}}),
        );
        let aggs = nest(
            aggregations,
            json!({"a": {"filter": query}}),
            |it| json!({"a": {"missing": {"field": "n"}, "aggs": it}}),
        );
        node.post("/pots/_search", json!({"aggs": aggs}))
    };
    assert_eq!(
        search(28, 28, 90).ok()["aggregations"].pointer(&format!("{}/doc_count", "/a".repeat(29))),
        Some(&json!(1))
    );
    for (reply, limit) in [(search(40, 1, 1), "32"), (search(1, 40, 1), "30"), (search(1, 1, 400), "100")] {
        let refusal = reply.refused(400);
        assert!(refusal.contains(limit), "{refusal}");
    }
    let deep = format!(r#"{{"query":{}"#, "[".repeat(100_000));
    for path in ["/pots/_search", "/pots/_doc", "/pots/_update/1", "/pots/_mapping", "/_ingest/pipeline/_simulate"] {
        node.send("POST", path, &deep).refused(400);
    }
}

#[test]
fn tags_cannot_swell_a_hit_past_the_memory() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    node.load("pots", [(1, json!({"note": "a ".repeat(2000)}))]);
    let search = |tag: &str| {
        let highlight =
            json!({"fields": {"note": {}}, "number_of_fragments": 0, "pre_tags": [tag], "post_tags": [tag]});
        node.post("/pots/_search", json!({"query": {"match": {"note": "a"}}, "highlight": highlight}))
    };
    assert_eq!(
        search("*").ok()["hits"]["hits"][0]["highlight"]["note"][0].as_str().unwrap().trim(),
        "*a* ".repeat(2000).trim()
    );
    assert!(search(&"*".repeat(1024)).refused(400).contains("more than 2 MB"));
}

#[test]
fn a_bulk_that_could_never_fit_the_memory_is_told_so() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    let bulk = |bytes| format!("{{\"index\":{{}}}}\n{{{}}}\n", " ".repeat(bytes));
    assert_eq!(node.send("POST", "/pots/_bulk", &bulk(25 * MB)).ok()["errors"], false);
    assert!(node.send("POST", "/pots/_bulk", &bulk(26 * MB)).refused(413).contains("25 MB that [--memory-limit]"));
    let many = "{\"index\":{}}\n{}\n".repeat(200_000);
    assert!(node.send("POST", "/pots/_bulk", &many).refused(413).contains("40% of the node's [--memory-limit]"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_heap_refuses_what_is_large_whatever_fills_it() {
    let node = Node::with_flags(&["--memory-limit=64mb"]);
    node.put("/pots", json!({"mappings": {"dynamic": false}})).ok();
    let large = || node.post("/pots/_doc", json!({"note": " ".repeat(12 * MB)}));
    large().ok();
    // No budget counts what stored pipelines take.
    let store = |n| {
        let mut rng = fastrand::Rng::with_seed(n);
        let value: String = (0..MB / 2).map(|_| rng.alphabetic()).collect();
        node.put(&format!("/_ingest/pipeline/{n}"), json!({"processors": [{"set": {"field": "a", "value": value}}]}))
    };
    let refusal = (0..200).map(store).find(|reply| reply.status != 200).unwrap();
    for refusal in [refusal, large()] {
        assert!(refusal.refused(429).contains("75% of its [--memory-limit]"));
    }
    node.post("/pots/_doc", json!({"note": "small"})).ok();
}

#[test]
fn scrolls_cannot_fill_the_heap_with_what_they_look_up() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    node.put("/pots", json!({"mappings": {"dynamic": false, "properties": {"name": {"type": "keyword"}}}})).ok();
    let names = Value::from_iter((0..10_000).map(|n| format!("{n:0250}")));
    node.put("/pots/_doc/list?refresh", json!({"names": names})).ok();
    let query = json!({"terms": {"name": {"index": "pots", "id": "list", "path": "names"}}});
    let open = || node.open_scroll("pots", json!({"query": query}));
    for _ in 0..2 {
        assert_eq!([(); 6].map(|()| open().status), [200; 6]);
        assert!(open().refused(429).contains("points in time would pass the 16 MB that [--memory-limit]"));
        node.delete("/_search/scroll/_all").ok();
    }
}

#[test]
fn silent_connections_keep_no_probe_out() {
    let [address] = free_addresses().map(|address| address.to_string());
    let _node = Node::with_flags(&["--memory-limit=64mb", "--probe-listen", &address]);
    let probe = Client::with_patience(&address, PATIENCE);
    let mut silent = Vec::from_iter((0..400).map(|_| probe.connect()));
    probe.get("/healthz").ok();
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_connection_past_the_limit_is_told_so() {
    let node = Node::with_flags(&["--max-connections=2"]);
    let newcomer = || Client::with_patience(node.address(), PATIENCE).get("/");
    node.get("/").ok();
    let second = node.connect();
    assert!(newcomer().refused(429).contains("limit of 2 connections, which [--max-connections] sets"));
    assert_eq!(node.metric("ostraca_http_connections_rejected_total"), 1.0);
    drop(second);
    wait_until("its place is free", || newcomer().status == 200);
}

#[test]
fn clients_that_do_not_read_are_cut_off_once_their_replies_pass_the_budget() {
    let node = Node::with_flags(&["--memory-limit=128mb"]);
    node.put("/pots", json!({"mappings": {"dynamic": false}})).ok();
    node.put("/pots/_doc/1", json!({"note": "x".repeat(MB)})).ok();
    let ask = || {
        let (mut stream, body) = (node.connect(), json!({"ids": vec![1; 24]}).to_string());
        let head = format!("host: localhost\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "POST /pots/_mget HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream.peek(&mut [0]).unwrap();
        stream
    };
    let mut first = ask();
    assert_eq!(node.metric("ostraca_unread_reply_bytes"), (8 * MB) as f64);
    let _others = [ask(), ask()];
    // This request waits until there is room.
    assert!(node.metric("ostraca_http_connections_cut_total") >= 1.0);
    let mut reply = Vec::new();
    drop(first.read_to_end(&mut reply));
    assert!(reply.len() < 24 * MB);
    assert_eq!(node.post("/pots/_mget", json!({"ids": vec![1; 24]})).ok()["docs"][23]["found"], true);
}

#[test]
fn a_setting_whose_name_is_too_deep_to_show_is_refused() {
    let node = Node::start();
    let settings = |parts: usize| json!({"settings": {format!("index.merge{}", ".a".repeat(parts - 2)): 1}});
    node.put("/pots", settings(32)).ok();
    for parts in [33, 20_000] {
        for (path, body) in [
            ("/jars", settings(parts)),
            ("/pots/_settings", settings(parts)),
            ("/_component_template/deep", json!({"template": settings(parts)})),
        ] {
            assert!(node.put(path, body).refused(400).contains("32 parts"), "{path}");
        }
    }
    assert!(node.get("/pots").ok()["pots"]["settings"]["index"]["merge"]["a"].is_object());
}
