//! Finding and stopping a search that takes too long.

use std::io::Write;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Node, wait_for, wait_until};

/// Each of its patterns reads all terms, which together takes many seconds.
fn long_search(node: &Node) -> Value {
    node.put("/pots", json!({"mappings": {"properties": {"mark": {"type": "keyword"}}}})).ok();
    let mut rng = fastrand::Rng::with_seed(1);
    node.load("pots", (0..1000).map(|n| (n, json!({"mark": String::from_iter((0..2000).map(|_| rng.lowercase()))}))));
    let patterns =
        (0..1000).map(|n| json!({"regexp": {"mark": format!(".*[0-9{}]", char::from_u32(256 + n).unwrap())}}));
    json!({"query": {"bool": {"should": Vec::from_iter(patterns)}}})
}

fn await_active(node: &Node, count: u32) {
    wait_until("so many searches run", || node.get("/_cat/thread_pool/search?h=active").ok() == count);
}

/// The others must stop before the first, which would otherwise be the first to end.
#[test]
fn a_search_stops_when_its_client_leaves_its_time_is_up_or_it_is_cancelled() {
    let node = &Node::start();
    let body = &long_search(node).to_string();
    node.put("/pots/_settings", json!({"search.slowlog.threshold.query.warn": "0ms"})).ok();
    thread::scope(|scope| {
        let headers = [("x-opaque-id".to_owned(), "panel 7".to_owned())];
        let first = scope.spawn(move || node.try_send("POST", "/pots/_search", &headers, body).unwrap());
        await_active(node, 1);

        let mut stream = node.connect();
        let head = format!("host: localhost\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "POST /pots/_search HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        await_active(node, 2);
        drop(stream);
        await_active(node, 1);

        assert_eq!(node.send("POST", "/pots/_search?timeout=200ms", body).ok()["timed_out"], true);
        node.send("POST", "/pots/_search?timeout=200ms&allow_partial_search_results=false", body).refused(504);
        await_active(node, 1);

        let task = &node.get("/_tasks?actions=*search&detailed&group_by=none").ok()["tasks"][0];
        assert_eq!(task["headers"], json!({"X-Opaque-Id": "panel 7"}));
        assert!(task["description"].as_str().unwrap().starts_with("indices[pots] query[bool(should:regexp(mark),"));
        assert_eq!(node.get("/_cat/tasks?h=action,x_opaque_id").text(), "indices:data/read/search panel 7\n");
        node.send("POST", &format!("/_tasks/{}:{}/_cancel", task["node"].as_str().unwrap(), task["id"]), "").ok();
        assert!(first.join().unwrap().refused(400).contains("task_cancelled_exception"));
    });
    await_active(node, 0);
    for outcome in ["client_left", "answered", "search_timeout_exception", "task_cancelled_exception"] {
        assert_eq!(node.log().matches(&format!(r#"outcome="{outcome}""#)).count(), 1, "{outcome}");
    }
}

#[test]
fn the_slow_log_has_one_line_for_a_search_and_none_of_its_values() {
    let node = Node::start();
    node.load("pots", [(1, json!({"glaze": "celadon"}))]);
    node.load("jars", [(1, json!({"glaze": "celadon"}))]);
    node.put("/pots/_settings", json!({"search.slowlog.threshold.query.info": "0ms"})).ok();
    node.put("/*/_settings", json!({"search.slowlog.threshold.query.warn": "-1"})).ok();
    let query = json!({"bool": {"should": [{"match": {"glaze": "celadon"}}, {"term": {"a\nERROR b": "celadon"}}]}});
    assert_eq!(["jars", "pots"].map(|index| node.count(index, query.clone())), [1, 1]);

    let log = wait_for("it is logged", || Some(node.log()).filter(|log| log.contains("slowlog")));
    let lines: Vec<_> = log.lines().filter(|line| line.contains("slowlog")).collect();
    let shape = r#"search="indices[pots] query[bool(should:match(glaze),should:term(a\nERROR b))]""#;
    assert!(
        matches!(lines[..], [line] if line.contains(r#"threshold="info" took_ms="#) && line.ends_with(shape)),
        "{log}"
    );
    assert!(!log.contains("celadon"));
}
