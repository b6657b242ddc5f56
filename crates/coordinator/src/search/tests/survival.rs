//! Contexts through stops, crashes, moves and lost replies.

use std::time::SystemTime;

use model::{CopyId, IndexRecord, Shard, State, units};

use super::*;

/// A scroll by its newest id, one by its opening id, and a point in time, read side by side.
struct Readers {
    newest: ScrollId,
    opening: ScrollId,
    in_time: Value,
    found: [Vec<u64>; 3],
}

impl Readers {
    /// Afterwards the documents are deleted and merged away, so that only the pins have them.
    async fn open(trio: &Trio, node: usize) -> Self {
        let body = json!({"size": 7, "sort": "kiln"});
        let (first, other) = (trio.open(node, body.clone()).await, trio.open(node, body.clone()).await);
        let second = trio.next(node, &first).await.unwrap();
        let (pit, _) = trio.nodes[node].open_pit(&Scope::default(), MINUTE).await.unwrap();
        let mut in_time = body;
        in_time["pit"] = json!({"id": pit.id.to_string()});
        trio.write(Action::Delete, 0..DOCUMENTS).await;
        trio.merge().await;
        let found = [[numbers(&first), numbers(&second)].concat(), numbers(&other), Vec::new()];
        Self { newest: id(&second), opening: id(&other), in_time, found }
    }

    async fn read(&mut self, trio: &Trio, node: usize) {
        let page = trio.nodes[node].scroll(self.newest.clone(), None).await.unwrap();
        self.newest = id(&page);
        self.found[0].extend(numbers(&page));
        self.found[1].extend(numbers(&trio.nodes[node].scroll(self.opening.clone(), None).await.unwrap()));
        let page = trio.search(node, self.in_time.clone()).await.unwrap();
        self.found[2].extend(numbers(&page));
        if let Some(last) = page.hits.last() {
            self.in_time["search_after"] = serde_json::from_slice::<Value>(last).unwrap()["sort"].take();
        }
    }

    async fn finish(mut self, trio: &Trio, node: usize) {
        for _ in 0..DOCUMENTS.div_ceil(7) {
            self.read(trio, node).await;
        }
        assert_eq!(self.found.map(sorted), [(); 3].map(|()| Vec::from_iter(0..DOCUMENTS)));
    }
}

impl Trio {
    async fn until(&self, is_reached: impl Fn(&State) -> bool) {
        for node in &self.nodes {
            assert!(node.await_state(tokio::time::Instant::now() + MINUTE, &is_reached).await);
        }
    }

    async fn until_green(&self) {
        let is_whole = |state: &State| pots(state).shards.iter().flat_map(|it| &it.copies).all(|copy| copy.in_sync);
        self.until(|state| state.cluster.up().count() == 3 && is_whole(state)).await;
    }

    async fn change_shards(&self, change: impl Fn(&mut Shard)) {
        let key = Key::Index(pots(&self.nodes[0].cluster.state()).id);
        let decide = |mut index: Option<IndexRecord>| {
            index.iter_mut().flat_map(|index| &mut index.shards).for_each(&change);
            Ok(index)
        };
        model::update(&*self.store, key, None, decide).await.unwrap();
    }

    /// Moves every copy off node 0 as the operator would, to node 2 where that has none.
    async fn drain(&self) {
        let [from, b, c] = [0, 1, 2].map(|n| self.nodes[n].cluster.node());
        let leads = |shard: &Shard| shard.primary_copy().is_some_and(|copy| copy.node == from);
        self.change_shards(|shard| {
            if shard.copy_on(from).is_some() {
                let id = CopyId::random();
                shard.assign(id, if shard.copy_on(c).is_none() { c } else { b });
                shard.successor = leads(shard).then_some(id);
            }
        })
        .await;
        let has_arrived = |shard: &Shard| !leads(shard) && shard.copies.iter().all(|copy| copy.in_sync);
        let has_more = |state: &State| {
            pots(state).shards.iter().all(|shard| {
                shard.copy_on(from).is_none()
                    || shard.copies.len() > 1 + pots(state).settings.number_of_replicas() as usize
            })
        };
        self.until(|state| has_more(state) && pots(state).shards.iter().all(has_arrived)).await;
        self.change_shards(|shard| {
            if let Some(old) = shard.copy_on(from).map(|copy| copy.id) {
                assert!(shard.unassign(old));
            }
        })
        .await;
        self.until(|state| pots(state).shards.iter().all(|shard| shard.copy_on(from).is_none())).await;
    }
}

fn pots(state: &State) -> &IndexRecord {
    state.index_named("pots").unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn contexts_outlive_a_rolling_restart() {
    let mut trio = Trio::start(1).await;
    let mut readers = Readers::open(&trio, 0).await;
    for node in 0..3 {
        trio.nodes[node].leave().await;
        trio.nodes[node].cluster.stop().await;
        trio.nodes[node].cluster.halt().await;
        readers.read(&trio, (node + 1) % 3).await;
        trio.restart(node).await;
        trio.until_green().await;
        readers.read(&trio, node).await;
    }
    readers.finish(&trio, 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scroll_that_opens_on_a_stopping_node_outlives_it() {
    let trio = Trio::start(1).await;
    trio.nodes[0].leave().await;
    trio.nodes[1].leave().await;
    let readers = Readers::open(&trio, 0).await;
    trio.nodes[0].cluster.halt().await;
    readers.finish(&trio, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn contexts_outlive_a_killed_node() {
    let trio = Trio::start(1).await;
    let mut readers = Readers::open(&trio, 1).await;
    readers.read(&trio, 0).await;
    trio.nodes[0].cluster.halt().await;
    readers.finish(&trio, 2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scroll_opens_although_a_shard_is_away_for_longer_than_its_keep_alive() {
    let (mut trio, keep_alive) = (Trio::start(0).await, Duration::from_secs(2));
    trio.nodes[0].cluster.halt().await;
    let (node, scope) = (trio.nodes[1].clone(), Scope::default());
    let request = Request::parse(&json!({"size": DOCUMENTS})).unwrap();
    let restarting = async {
        tokio::time::sleep(keep_alive * 3 / 2).await;
        trio.restart(0).await;
    };
    let (page, ()) = tokio::join!(node.open_scroll(&scope, request, keep_alive), restarting);
    assert_eq!(sorted(numbers(&page.unwrap())), Vec::from_iter(0..DOCUMENTS));
}

#[tokio::test(flavor = "multi_thread")]
async fn contexts_move_with_their_shards() {
    for replicas in [0, 1] {
        let trio = Trio::start(replicas).await;
        let readers = Readers::open(&trio, 2).await;
        trio.drain().await;
        for node in 0..=replicas as usize {
            trio.nodes[node].cluster.halt().await;
        }
        readers.finish(&trio, 2).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_dies_within_a_page_ends_a_search_but_not_a_scroll() {
    let trio = Trio::start(1).await;
    let (node, scope) = (&trio.nodes[1], Scope::default());
    let request = || Request::parse(&json!({"size": DOCUMENTS, "sort": "n"})).unwrap();
    let mut pages = Vec::new();
    for _ in 0..20 {
        let scroll = node.stream_new_scroll(&scope, request(), MINUTE).await.unwrap();
        pages.push((scroll, node.stream_search(&scope, request()).await.unwrap()));
    }
    trio.nodes[0].cluster.halt().await;

    let mut failures = 0;
    for (scroll, search) in pages {
        assert_eq!(numbers(&scroll.whole().await.unwrap()), Vec::from_iter(0..DOCUMENTS));
        match search.whole().await {
            Ok(reply) => assert_eq!(numbers(&reply), Vec::from_iter(0..DOCUMENTS)),
            Err(_) => failures += 1,
        }
    }
    assert!(failures > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_does_without_a_lost_shard_only_if_it_asks_to() {
    let trio = Trio::start(0).await;
    let lost = trio.nodes[0].cluster.node();
    let state = trio.nodes[1].cluster.state();
    let is_left = |n: &u64| state.shard(pots(&state).route(&n.to_string())).unwrap().copy_on(lost).is_none();
    trio.nodes[0].cluster.halt().await;

    let body = json!({"size": DOCUMENTS, "sort": "n"});
    assert_eq!(trio.search(1, body.clone()).await.err().unwrap().kind, Kind::Unavailable);
    let scope = Scope { partial: crate::Partial::Always, ..Scope::default() };
    let reply = trio.nodes[1].search(&scope, Request::parse(&body).unwrap()).await.unwrap();
    assert_eq!(numbers(&reply), Vec::from_iter((0..DOCUMENTS).filter(is_left)));
    let failed = pots(&state).shards.iter().filter(|shard| shard.copy_on(lost).is_some()).count();
    assert_eq!((reply.shards.failed as usize, reply.failures.len()), (failed, failed));
}

/// A client that sends the newest id that it has, and sends it again if the reply to its `lost`-th request is lost.
async fn read_with_a_lost_reply(trio: &Trio, pages: u64, lost: u64) -> Result<Vec<u64>> {
    let mut page = trio.open(0, json!({"size": DOCUMENTS / pages, "sort": "n"})).await;
    let mut found = Vec::new();
    for request in 1.. {
        if page.hits.is_empty() {
            break;
        }
        found.extend(numbers(&page));
        if request == lost {
            trio.next(1, &page).await?;
        }
        page = trio.next(2, &page).await?;
    }
    Ok(found)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_reply_is_made_up_for_or_noticed_unless_the_retry_of_the_opening_id_reaches_the_end() {
    let trio = Trio::start(1).await;
    for (pages, lost) in [(1, 1), (2, 2), (3, 2), (3, 3)] {
        assert_eq!(read_with_a_lost_reply(&trio, pages, lost).await.unwrap(), Vec::from_iter(0..DOCUMENTS));
    }
    assert!(read_with_a_lost_reply(&trio, 3, 1).await.unwrap_err().reason.contains("missed a page"));
    assert_eq!(read_with_a_lost_reply(&trio, 2, 1).await.unwrap(), Vec::from_iter(0..DOCUMENTS / 2));

    // Even then, a client that goes on with the id of the empty page is told.
    let first = trio.open(0, json!({"size": DOCUMENTS / 2})).await;
    trio.next(1, &first).await.unwrap();
    let end = trio.next(1, &first).await.unwrap();
    assert!(trio.next(2, &end).await.err().unwrap().reason.contains("missed a page"));
}

#[tokio::test(flavor = "multi_thread")]
async fn after_its_home_has_crashed_the_opening_id_is_refused_and_never_starts_over() {
    let mut trio = Trio::start(1).await;
    let first = trio.open(0, json!({"size": 20, "sort": "n"})).await;
    let second = trio.next(1, &first).await.unwrap();
    trio.nodes[0].cluster.halt().await;
    trio.restart(0).await;
    for node in 0..3 {
        assert_eq!(trio.next(node, &first).await.err().unwrap().kind, Kind::ContextMissing);
    }
    assert_eq!(trio.finish(second, &[1, 2]).await, Vec::from_iter(20..DOCUMENTS));
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_uses_of_the_opening_id_get_a_page_each() {
    let trio = Trio::start(1).await;
    let first = trio.open(0, json!({"size": 4, "sort": "n"})).await;
    let pages = futures::future::join_all((0..12).map(|n| trio.next(n % 3, &first))).await;
    assert_eq!(sorted(pages.into_iter().flat_map(|page| numbers(&page.unwrap())).collect()), Vec::from_iter(4..52));
}

#[tokio::test(flavor = "multi_thread")]
async fn now_stands_still_in_a_scroll_that_is_read_slowly() {
    let trio = Trio::start(1).await;
    trio.create("logs", &Vec::new(), &json!({"properties": {"time": {"type": "date"}}})).await;
    // However long the opening takes, another document leaves the last hour soon after it.
    let edge = units::epoch_ms(SystemTime::now()) - 3_600_000;
    trio.put("logs", (0..60).map(|n| json!({"n": n, "time": edge + (20.0 * 1.2_f64.powi(n)) as u64}))).await;
    let query = json!({"range": {"time": {"gte": "now-1h"}}});
    let body = json!({"query": query, "size": 3, "sort": {"time": {"order": "desc", "unmapped_type": "date"}}});

    let first = trio.open(0, body.clone()).await;
    let total = first.total.unwrap().value;
    let has_moved_on = async || trio.search(1, body.clone()).await.unwrap().total.unwrap().value != total;
    wait_until("a document has left the last hour", has_moved_on).await;
    assert_eq!(trio.finish(first, &[0, 1, 2]).await, Vec::from_iter((60 - total..60).rev()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scroll_in_scattered_order_reads_ahead() {
    let trio = Trio::start(0).await;
    let one_shard = vec![("index.number_of_shards".to_owned(), Some("1".to_owned()))];
    trio.create("many", &one_shard, &json!({})).await;
    trio.put("many", (0..10_007).map(|n| json!({"n": n * 7919 % 10_007}))).await;
    trio.merge().await;
    let scope = Scope { target: Target::new("many"), ..Scope::default() };
    let request = Request::parse(&json!({"size": 10, "sort": "n"})).unwrap();
    let mut page = trio.nodes[0].open_scroll(&scope, request, MINUTE).await.unwrap();
    for start in (10..60).step_by(10) {
        page = trio.next(0, &page).await.unwrap();
        assert_eq!(numbers(&page), Vec::from_iter(start..start + 10));
    }
    assert!(trio.nodes.iter().map(|node| node.searches.read_ahead.bytes()).sum::<usize>() > 5000);
}
