//! Points in time, pages that are bounded or streamed, and what operators see of contexts.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::harness::{Node, hits, ids, wait_until};

const DOCUMENTS: usize = 40;

fn node_with_pots() -> Node {
    let node = Node::start();
    node.create_index("pots", 3, 0);
    node.load("pots", (0..DOCUMENTS).map(|n| (n, json!({"n": n, "kiln": n % 3}))));
    node
}

fn open_pit(node: &Node, target: &str, keep_alive: &str) -> Value {
    node.send("POST", &format!("/{target}/_pit?keep_alive={keep_alive}"), "").ok()["id"].take()
}

#[test]
fn a_point_in_time_breaks_ties_so_that_search_after_skips_nothing() {
    let node = node_with_pots();
    let id = open_pit(&node, "pots", "10m");
    node.load("pots", (0..2 * DOCUMENTS).map(|n| (n, json!({"n": -1, "kiln": 0}))));
    let search = |body| node.post("/_search", body).ok();

    for (sort, values) in [(json!(["kiln"]), 2), (json!("_doc"), 2), (json!([{"_shard_doc": "desc"}]), 1)] {
        let (mut body, mut found) =
            (json!({"pit": {"id": id, "keep_alive": "1m"}, "size": 7, "sort": sort}), Vec::new());
        while let page = search(body.clone())
            && let Some(last) = hits(&page).last()
        {
            assert_eq!((&page["pit_id"], last["sort"].as_array().unwrap().len()), (&id, values));
            found.extend(hits(&page).iter().map(|hit| hit["_source"]["n"].as_i64().unwrap()));
            body["search_after"] = last["sort"].clone();
        }
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(0..DOCUMENTS as i64));
    }
    let past_a_tie = search(json!({"pit": {"id": id}, "sort": "kiln", "search_after": [1], "size": 1}));
    assert_eq!(hits(&past_a_tie)[0]["_source"]["kiln"], 2);

    let close = || node.send("DELETE", "/_pit", &json!({"id": id}).to_string());
    assert_eq!(close().ok(), json!({"succeeded": true, "num_freed": 1}));
    assert_eq!(close().status, 404);
    assert!(node.post("/_search", json!({"pit": {"id": id}})).refused(404).contains("search_context_missing"));
}

#[test]
fn a_point_in_time_keeps_the_filter_of_its_alias() {
    let node = node_with_pots();
    node.put("/pots/_alias/first", json!({"filter": {"range": {"n": {"lt": 2}}}})).ok();
    let id = open_pit(&node, "first", "10m");
    node.delete("/pots/_alias/first").ok();
    assert_eq!(ids(hits(&node.post("/_search", json!({"pit": {"id": id}, "sort": "n"})).ok())), ["0", "1"]);
}

#[test]
fn options_that_do_not_go_together_are_refused_by_name() {
    let node = node_with_pots();
    let (id, scroll) = (open_pit(&node, "pots", "10m"), "/pots/_search?scroll=1m");
    for (path, body, name) in [
        ("/pots/_search", json!({"sort": "n", "search_after": [1], "from": 1}), "[from]"),
        ("/pots/_search", json!({"sort": "n", "search_after": [1], "collapse": {"field": "kiln"}}), "[collapse]"),
        ("/pots/_search", json!({"slice": {"id": 0, "max": 2}}), "[slice]"),
        ("/pots/_search", json!({"sort": "_shard_doc"}), "[_shard_doc]"),
        ("/pots/_search", json!({"max_result_size": "lots"}), "[max_result_size]"),
        ("/pots/_search", json!({"collapse": {"field": "n", "inner_hits": {"size": 101}}}), "max_inner_result_window"),
        ("/_search?routing=a", json!({"pit": {"id": id}}), "[routing]"),
        ("/_search/scroll", json!({"scroll_id": id}), "scroll id"),
        ("/pots/_pit", json!({}), "[keep_alive]"),
        (scroll, json!({"sort": "n", "search_after": [1]}), "[search_after]"),
        (scroll, json!({"collapse": {"field": "kiln"}}), "[collapse]"),
    ] {
        let error = node.post(path, body).refused(400);
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn a_page_that_reaches_its_size_in_bytes_is_cut_and_says_so() {
    let node = node_with_pots();
    let first = node.post("/pots/_search?scroll=1m&max_result_size=0.25kb", json!({"sort": "n"})).ok();
    assert_eq!((ids(hits(&first)), &first["truncated"]), (vec!["0", "1", "2", "3"], &json!(true)));
    assert_eq!(node.finish_scroll(first).len(), DOCUMENTS);
    assert_eq!(hits(&node.search("pots", json!({"max_result_size": "1b"}))).len(), 1);
    assert_eq!(node.search("pots", json!({"max_result_size": "5mb"})).get("truncated"), None);
}

#[test]
fn a_large_page_is_streamed_whatever_shapes_it() {
    let node = Node::start();
    node.put("/vats", json!({"settings": {"number_of_shards": 2}, "mappings": {"dynamic": false}})).ok();
    let names: Vec<_> = (10..50).map(|n| n.to_string()).collect();
    node.load("vats", names.iter().map(|name| (name, json!({"slip": name.repeat(150_000)}))));
    let body = json!({"size": 40, "sort": "_id"});

    let mut stream = node.connect();
    write!(stream, "GET /vats/_search?size=40&pretty&filter_path=hits HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
    let mut head = BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    assert!(head.any(|line| line == "transfer-encoding: chunked"));

    let plain = node.search("vats", body.clone());
    assert_eq!(ids(hits(&plain)), names);
    assert!(node.post("/vats/_search?pretty", body.clone()).ok()["hits"] == plain["hits"]);
    let only_ids = node.post("/vats/_search?filter_path=hits.hits._id", body.clone()).ok();
    assert_eq!(only_ids, json!({"hits": {"hits": Value::from_iter(names.iter().map(|id| json!({"_id": id})))}}));
    let replies = node.send("POST", "/vats/_msearch", &format!("{{}}\n{body}\n{{\"index\":\"lost\"}}\n{{}}\n")).ok();
    assert!(replies["responses"][0]["hits"] == plain["hits"] && replies["responses"][1]["status"] == 404);
    let cut = node.post("/vats/_search?scroll=1m&max_result_size=10mb", body).ok();
    assert_eq!(hits(&cut).len(), 35);
    assert!(node.finish_scroll(cut) == hits(&plain));
}

#[test]
fn operators_see_contexts_and_an_abandoned_one_frees_its_files() {
    let node = node_with_pots();
    node.create_index("jars", 1, 0);
    open_pit(&node, "jars,pots", "10m");
    let page = node.open_scroll("pots", json!({"size": 1})).ok();
    let segments = || node.files().iter().filter(|path| path.extension().is_some_and(|it| it == "segment")).count();
    node.load("pots", (0..DOCUMENTS).map(|n| (n, json!({"n": n}))));
    for maintenance in ["_forcemerge?max_num_segments=1", "_refresh", "_flush"] {
        node.send("POST", &format!("/pots/{maintenance}"), "").ok();
    }

    let pinned = node.metric("ostraca_pinned_bytes").to_string();
    let rows = node.get("/_cat/contexts?format=json&s=type&bytes=b&time=s&h=type,index,keep_alive,pinned").ok();
    let row = |kind, index| json!({"type": kind, "index": index, "keep_alive": "600", "pinned": pinned});
    assert_eq!(rows, json!([row("pit", "jars,pots"), row("scroll", "pots")]));
    assert_eq!(node.get("/_cat/contexts/jars").text().lines().count(), 1);

    node.delete("/_search/point_in_time/_all").ok();
    assert!(pinned != "0" && segments() >= 6);
    node.post("/_search/scroll", json!({"scroll": "50ms", "scroll_id": page["_scroll_id"]})).ok();
    wait_until("only the merged segments are left", || segments() == 3);
    let counts = |kind| {
        ["opened", "expired", "cleared"].map(|what| node.metric(&format!("ostraca_{kind}_contexts_{what}_total")))
    };
    assert_eq!((counts("scroll"), counts("pit")), ([1.0, 1.0, 0.0], [1.0, 0.0, 1.0]));

    node.put("/_cluster/settings", json!({"persistent": {"search.max_open_pit_context": 0}})).ok();
    assert!(node.send("POST", "/pots/_pit?keep_alive=1m", "").refused(429).contains("max_open_pit_context"));
    assert_eq!(node.metric("ostraca_pit_contexts_rejected_total"), 1.0);
}

#[test]
fn slices_by_a_field_keep_equal_values_together_and_leave_no_document_out() {
    let node = Node::start();
    node.create_index("pots", 3, 0);
    let kiln = |n: u64| match n % 10 {
        8 => json!([3, 5]),
        9 => Value::Null,
        kiln => json!(kiln),
    };
    node.load("pots", (0..100).map(|n| (n, json!({"n": n, "kiln": kiln(n), "note": "ash"}))));
    node.refresh("pots");
    let open = |field, id| {
        node.post("/pots/_search?scroll=1m&size=100", json!({"slice": {"field": field, "id": id, "max": 3}}))
    };
    let mut all = Vec::new();
    for id in 0..3 {
        let reply = open("kiln", id).ok();
        let hits = reply["hits"]["hits"].as_array().unwrap();
        let share: Vec<_> = hits.iter().map(|hit| hit["_source"]["n"].as_u64().unwrap()).collect();
        assert!((0..9).all(|kiln| share.iter().filter(|n| *n % 10 == kiln).count() % 10 == 0), "{share:?}");
        assert!(share.len() < 100);
        all.extend(share);
    }
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..100));
    open("note", 0).refused(400);
    open("unmapped", 0).refused(400);
}
