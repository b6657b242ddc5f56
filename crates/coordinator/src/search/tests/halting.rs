//! A search that nobody waits for any more.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_search_that_is_dropped_stops_on_every_node() {
    let trio = Trio::start(0).await;
    let mut rng = fastrand::Rng::with_seed(1);
    let document = |n| json!({"n": n, "kiln": String::from_iter((0..4000).map(|_| rng.lowercase()))});
    trio.put("pots", (0..500).map(document)).await;
    // Each pattern reads all terms, which together takes many seconds.
    let patterns =
        (0..1000).map(|n| json!({"regexp": {"kiln": format!(".*[a-z][!{}]", char::from_u32(256 + n).unwrap())}}));
    let query = json!({"query": {"bool": {"should": Vec::from_iter(patterns)}}});
    let all_have = async |jobs| {
        let is_reached = async || trio.nodes.iter().all(|node| node.search_load().current == jobs);
        wait_until(&format!("each node runs {jobs} searches"), is_reached).await;
    };
    let second = async {
        all_have(1).await;
        tokio::select! {
            _ = trio.search(0, query.clone()) => panic!("it ran to its end"),
            () = all_have(2) => {}
        }
        all_have(1).await;
    };
    // Left to run, the second would end after the first.
    tokio::select! {
        outcome = trio.search(1, query.clone()) => panic!("the first has ended: {:?}", outcome.err()),
        () = second => {}
    }
    all_have(0).await;
    trio.until_nothing_is_held().await;
}
