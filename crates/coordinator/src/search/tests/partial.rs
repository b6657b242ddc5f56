//! Searches that run out of time, or that do not fit every index.

use super::*;
use crate::Partial;

fn usual() -> Scope {
    Scope { partial: Partial::Usual, ..Scope::default() }
}

fn request(body: Value) -> Request {
    Request::parse(&body).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_that_passes_its_timeout_says_so_or_fails_and_one_within_it_is_whole() {
    let trio = Trio::start(1).await;
    let (node, usual) = (&trio.nodes[0], usual());
    let body = |timeout: &str| json!({"timeout": timeout, "size": 100, "query": {"range": {"n": {"gte": 10}}}});
    let late = node.search(&usual, request(body("1nanos"))).await.unwrap();
    assert!(late.timed_out && !late.total.unwrap().exact && late.shards.failed == 0);
    assert!(late.hits.len() < DOCUMENTS as usize - 10);

    let strict = trio.search(0, body("1nanos")).await;
    for failed in [strict, node.open_scroll(&usual, request(body("1nanos")), MINUTE).await] {
        let failure = failed.err().unwrap();
        assert!(failure.kind == Kind::Timeout && failure.reason.contains("[timeout]"), "{failure}");
    }
    for (timeout, scope) in [("1h", &usual), ("1h", &Scope::default()), ("-1", &usual)] {
        let whole = node.search(scope, request(body(timeout))).await.unwrap();
        assert!(!whole.timed_out && whole.total.unwrap().exact);
        assert_eq!(sorted(numbers(&whole)), Vec::from_iter(10..DOCUMENTS));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_way_of_paging_does_without_the_indices_that_a_request_does_not_fit() {
    let trio = Trio::start(0).await;
    let (node, usual) = (&trio.nodes[0], usual());
    // One before the shards that fit, and one behind them.
    for index in ["jugs", "urns"] {
        let mappings = json!({"dynamic": false, "properties": {"kiln": {"type": "boolean"}}});
        trio.create(index, &Vec::new(), &mappings).await;
        trio.put(index, [json!({"n": 99, "kiln": true})].into_iter()).await;
    }
    let (pit, _) = node.open_pit(&usual, MINUTE).await.unwrap();
    let by_number = json!({"size": 7, "sort": "n"});
    let in_pit = json!({"size": 7, "sort": "n", "pit": {"id": pit.id.to_string()}});
    for body in [&by_number, &in_pit] {
        let reply = node.search(&usual, request(body.clone())).await.unwrap();
        assert_eq!(numbers(&reply), Vec::from_iter(0..7));
        assert_eq!((reply.shards.total, reply.shards.failed), (15, 10));
        assert_eq!(Vec::from_iter(reply.failures.iter().map(|failure| &failure.index)), ["jugs", "urns"]);
        assert_eq!(trio.search(0, body.clone()).await.err().unwrap().kind, Kind::QueryShard);
    }
    let by_place = json!({"size": 7, "sort": "_doc", "query": {"terms": {"kiln": [0, 1, 2, 3]}}});
    for body in [by_number, by_place] {
        let first = node.open_scroll(&usual, request(body), MINUTE).await.unwrap();
        assert_eq!(first.shards.failed, 10);
        assert_eq!(sorted(trio.finish(first, &[1, 2]).await), Vec::from_iter(0..DOCUMENTS));
    }
    let nowhere = node.search(&usual, request(json!({"sort": "absent"}))).await;
    assert_eq!(nowhere.err().unwrap().kind, Kind::QueryShard);
}
