//! Searches and scrolls on three nodes in one process.

mod halting;
mod law;
mod partial;
mod survival;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cluster::{Cluster, Config, ContextKind, FileStore, Maintenance, Membership, Refresh};
use model::settings::Changes;
use model::{ClusterId, ClusterRecord, IndexDefaults, Key, Kind};
use search::Request;
use serde_json::{Value, json};

use super::session::Session;
use super::tasks::{Fetch, Find, Then};
use super::{Reply, Scope, ScrollId};
use crate::template::Layer;
use crate::{Action, ActiveShards, Coordinator, Operation, Result, Target, WriteOptions};

const DOCUMENTS: u64 = 60;
const MINUTE: Duration = Duration::from_secs(60);

/// One index of five shards, whose documents are numbered from 0.
struct Trio {
    nodes: Vec<Arc<Coordinator>>,
    store: Arc<FileStore>,
    dir: tempfile::TempDir,
}

impl Trio {
    async fn start(replicas: u32) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = Arc::new(FileStore::open(engine::disk::Dir::native(dir.path().join("store"))).unwrap());
        let record = ClusterRecord::new(ClusterId::random(), "test", IndexDefaults { shards: 5, replicas });
        model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
        let mut nodes = Vec::new();
        for number in 0..3 {
            nodes.push(start_node(&store, dir.path(), number).await);
        }
        let trio = Self { nodes, store, dir };
        let mappings = json!({"properties": {"n": {"type": "long"}, "kiln": {"type": "keyword"}}});
        trio.create("pots", &Vec::new(), &mappings).await;
        trio.write(Action::Index, (0..DOCUMENTS).step_by(2)).await;
        trio.write(Action::Index, (1..DOCUMENTS).step_by(2)).await;
        trio
    }

    /// Starts a halted node again.
    async fn restart(&mut self, number: usize) {
        self.nodes[number] = start_node(&self.store, self.dir.path(), number).await;
    }

    async fn create(&self, index: &str, settings: &Changes, mappings: &Value) {
        let layer = Layer::new(Some(settings.clone()), serde_json::value::to_raw_value(mappings).ok());
        self.nodes[2].create_index(index, layer, ActiveShards::All, MINUTE).await.unwrap();
    }

    async fn write(&self, action: Action, numbers: impl Iterator<Item = u64>) {
        self.apply(action, "pots", numbers.map(|n| json!({"n": n, "kiln": n % 4}))).await;
    }

    async fn put(&self, index: &str, documents: impl Iterator<Item = Value>) {
        self.apply(Action::Index, index, documents).await;
    }

    /// The id of a document is its `n`.
    async fn apply(&self, action: Action, index: &str, documents: impl Iterator<Item = Value>) {
        let operations = documents.map(|document| {
            let source = (action != Action::Delete).then(|| document.to_string().into());
            Operation::new(action, index.into(), Some(document["n"].to_string()), None, source, Default::default())
                .unwrap()
        });
        let options = WriteOptions { refresh: Refresh::Now, ..WriteOptions::default() };
        let items = self.nodes[2].write(operations.collect(), &options).await.unwrap();
        assert!(items.iter().all(|item| item.result.is_ok()));
    }

    async fn merge(&self) {
        let merge = Maintenance::ForceMerge { max_segments: Some(1), only_expunge_deletes: false };
        for task in [merge, Maintenance::Refresh] {
            self.nodes[2].maintain(&Target::default(), task).await.unwrap();
        }
    }

    async fn until_nothing_is_held(&self) {
        wait_until("nothing is held", async || self.nodes.iter().all(|node| node.searches.holds.is_empty())).await;
    }

    async fn search(&self, node: usize, body: Value) -> Result<Reply> {
        self.nodes[node].search(&Scope::default(), Request::parse(&body)?).await
    }

    async fn open(&self, node: usize, body: Value) -> Reply {
        self.nodes[node].open_scroll(&Scope::default(), Request::parse(&body).unwrap(), MINUTE).await.unwrap()
    }

    /// Sends the id of `reply` to a node.
    async fn next(&self, node: usize, reply: &Reply) -> Result<Reply> {
        self.nodes[node].scroll(id(reply), None).await
    }

    /// The documents of `page` and all after it, asked of these nodes in turn.
    async fn finish(&self, mut page: Reply, nodes: &[usize]) -> Vec<u64> {
        let (mut found, mut nodes) = (Vec::new(), nodes.iter().cycle());
        while !page.hits.is_empty() {
            found.extend(numbers(&page));
            page = self.next(*nodes.next().unwrap(), &page).await.unwrap();
        }
        found
    }
}

pub(crate) async fn start_node(store: &Arc<FileStore>, dir: &Path, number: usize) -> Arc<Coordinator> {
    let (name, loopback) = (format!("node-{number}"), ([127, 0, 0, 1], 0).into());
    let membership = Membership::Joined { store: store.clone(), listen: loopback, advertise: None };
    let config = Config {
        data_dir: dir.join(&name),
        host: name.clone(),
        name,
        pool: model::DEFAULT_POOL.into(),
        http: loopback,
        membership,
    };
    let node = Coordinator::new(Cluster::open(config).await.unwrap(), Default::default(), Default::default());
    node.cluster.start().await.unwrap();
    node
}

async fn wait_until(what: &str, condition: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !condition().await {
        assert!(start.elapsed() < MINUTE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn id(reply: &Reply) -> ScrollId {
    reply.scroll_id.as_ref().unwrap().to_string().parse().unwrap()
}

fn number(hit: &[u8]) -> u64 {
    serde_json::from_slice::<Value>(hit).unwrap()["_source"]["n"].as_u64().unwrap()
}

fn numbers(reply: &Reply) -> Vec<u64> {
    reply.hits.iter().map(|hit| number(hit)).collect()
}

fn sorted(mut numbers: Vec<u64>) -> Vec<u64> {
    numbers.sort_unstable();
    numbers
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_are_merged_across_nodes_and_leave_nothing_held() {
    let trio = Trio::start(0).await;
    let mut expected = Vec::from_iter(0..DOCUMENTS);
    expected.sort_by_key(|n| (3 - n % 4, *n));
    for (from, size) in [(0, 1), (7, 20), (55, 10), (60, 10), (0, 0)] {
        let aggs = json!({"sum": {"sum": {"field": "n"}}});
        let body = json!({"from": from, "size": size, "sort": [{"kiln": "desc"}, "n"], "aggs": aggs});
        let reply = trio.search(from % 3, body).await.unwrap();
        assert_eq!(numbers(&reply), expected[from..expected.len().min(from + size)]);
        assert_eq!(reply.total.unwrap().value, DOCUMENTS);
        assert_eq!(reply.summary.aggregations.unwrap()["sum"]["value"], 1770.0);
    }
    trio.until_nothing_is_held().await;

    trio.nodes[0].cluster.halt().await;
    assert_eq!(trio.search(1, json!({})).await.err().unwrap().kind, Kind::Unavailable);
}

#[tokio::test(flavor = "multi_thread")]
async fn groups_and_their_inner_hits_are_merged_across_nodes() {
    let trio = Trio::start(0).await;
    let collapse = json!({"field": "kiln", "inner_hits": {"name": "last", "size": 2, "sort": {"n": "desc"}}});
    let reply = trio.search(0, json!({"from": 1, "sort": "n", "collapse": collapse})).await.unwrap();
    assert_eq!(numbers(&reply), [1, 2, 3]);
    for (hit, n) in reply.hits.iter().zip(1..) {
        let inner = serde_json::from_slice::<Value>(hit).unwrap()["inner_hits"]["last"]["hits"].take();
        assert_eq!(inner["total"]["value"], DOCUMENTS / 4);
        assert_eq!([0, 1].map(|at| &inner["hits"][at]["_source"]["n"]), [56 + n, 52 + n]);
    }
    trio.until_nothing_is_held().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn with_shared_statistics_shards_on_three_nodes_score_as_one() {
    let trio = Trio::start(0).await;
    let one_shard = vec![("index.number_of_shards".to_owned(), Some("1".to_owned()))];
    let mappings = json!({"properties": {"coats": {"type": "nested", "include_in_parent": true}}});
    trio.create("one", &one_shard, &mappings).await;
    trio.create("five", &Vec::new(), &mappings).await;
    let glaze = |n: usize| ["salt glaze", "slip"].get(n % 17).unwrap_or(&"tin");
    let note = |n: usize| format!("{}{}", "ash ".repeat(n % 5), glaze(n));
    for index in ["one", "five"] {
        let coats = |n: usize| json!([{"note": note(n + 1)}, {"note": note(2 * n)}]);
        trio.put(index, (0..40).map(|n| json!({"n": n, "note": note(n), "kind": note(n + 3), "coats": coats(n)})))
            .await;
    }
    // Some shards have none of the terms that a pattern stands for, and others only some.
    let should = json!([
        {"match": {"note": "ash salt"}},
        {"match_phrase": {"note": "ash salt"}},
        {"match_phrase_prefix": {"note": "ash s"}},
        {"match_phrase_prefix": {"note": {"query": "s", "max_expansions": 1}}},
        {"fuzzy": {"note": {"value": "slat", "fuzziness": 2}}},
        {"multi_match": {"query": "salt tin", "type": "cross_fields", "fields": ["note", "kind"]}},
        {"match": {"coats.note": "ash"}},
        {"nested": {"path": "coats", "query": {"match": {"coats.note": "ash"}}}},
    ]);
    let body = json!({"query": {"bool": {"should": should}}, "sort": ["_score", "n"], "size": 40});
    let scores = async |index, shares_statistics| {
        let scope = Scope { target: Target::new(index), shares_statistics, ..Scope::default() };
        let hits = trio.nodes[0].search(&scope, Request::parse(&body).unwrap()).await.unwrap().hits;
        Vec::from_iter(hits.iter().map(|hit| serde_json::from_slice::<Value>(hit).unwrap()["sort"].take()))
    };
    assert_eq!(scores("five", true).await, scores("one", false).await);
    assert_ne!(scores("five", false).await, scores("one", false).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn searches_leave_a_silent_node_although_nobody_can_mark_it_down() {
    let trio = Trio::start(1).await;
    let frozen = &trio.nodes[0].cluster;
    let address = frozen.state().cluster.members[&frozen.node()].profile.transport.unwrap();
    std::fs::remove_dir_all(trio.dir.path().join("store")).unwrap();
    frozen.halt().await;
    let _never_answers = tokio::net::TcpListener::bind(address).await.unwrap();

    let searches = futures::future::join_all((0..20).map(|_| trio.search(1, json!({"size": DOCUMENTS}))));
    for reply in tokio::time::timeout(MINUTE, searches).await.unwrap() {
        assert_eq!(sorted(numbers(&reply.unwrap())), Vec::from_iter(0..DOCUMENTS));
    }
    assert!(trio.nodes[1].cluster.state().cluster.is_up(frozen.node()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fetch_reads_what_was_found_although_a_merge_came_between() {
    let trio = Trio::start(0).await;
    let node = &trio.nodes[0];
    let request = Request::parse(&json!({"sort": "n", "size": DOCUMENTS})).unwrap();
    let scope = Scope::default();
    let (job, window) =
        node.plan(node.view(&scope, None).await.unwrap(), &scope, request, Default::default()).await.unwrap();
    let (mut session, window) = (Session::new(node.searches.clone(), job.clone()), Arc::new(window));
    session.seat(0..1).unwrap();
    let found = session.visit(|_| Some(((), Find { window: window.clone(), then: Then::Merge }))).await;
    let ((), (found, _)) = found.unwrap().unwrap().remove(0);

    trio.write(Action::Delete, 0..DOCUMENTS / 2).await;
    trio.merge().await;

    let fetch = |_: &[u32]| Some(((), Fetch { hits: found.hits.clone(), budget: usize::MAX, is_last: true }));
    let ((), documents) = session.visit(fetch).await.unwrap().unwrap().remove(0);
    let index = node.cluster.state().index_named("pots").cloned().unwrap();
    let expected = (0..DOCUMENTS).filter(|n| index.route(&n.to_string()) == job.view.shards[0]);
    assert_eq!(Vec::from_iter(documents.iter().map(|hit| number(&hit))), Vec::from_iter(expected));
}

#[tokio::test(flavor = "multi_thread")]
async fn scrolls_and_searches_outlive_the_node_that_opened_them() {
    let trio = Trio::start(1).await;
    let mut scrolls = Vec::new();
    for sort in ["_doc", "_score", "kiln"] {
        let first = trio.open(0, json!({"size": 7, "sort": sort})).await;
        scrolls.push((trio.next(1, &first).await.unwrap(), first));
    }
    trio.write(Action::Delete, 0..10).await;
    trio.nodes[0].cluster.halt().await;

    for (second, first) in scrolls {
        assert!(trio.next(1, &first).await.is_err());
        let found = [numbers(&first), trio.finish(second, &[1, 2]).await].concat();
        assert_eq!(sorted(found), Vec::from_iter(0..DOCUMENTS));
    }
    assert_eq!(numbers(&trio.search(1, json!({"sort": "n"})).await.unwrap()), Vec::from_iter(10..20));
}

#[tokio::test(flavor = "multi_thread")]
async fn slices_share_out_the_documents() {
    let trio = Trio::start(0).await;
    let mut found = Vec::new();
    for slice in 0..5 {
        let first = trio.open(0, json!({"size": 4, "slice": {"id": slice, "max": 5}})).await;
        let total = first.total.unwrap().value;
        let share = trio.finish(first, &[0, 1, 2]).await;
        assert!(total == share.len() as u64 && (1..DOCUMENTS / 2).contains(&total), "{share:?} of {total}");
        found.extend(share);
        // The next slice sees these at other positions.
        trio.write(Action::Index, slice * 10..slice * 10 + 10).await;
    }
    assert_eq!(sorted(found), Vec::from_iter(0..DOCUMENTS));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeated_id_gets_its_page_again_or_an_error_but_never_skips_silently() {
    let trio = Trio::start(1).await;
    let failure = async |node, reply| trio.next(node, reply).await.err().unwrap();
    let first = trio.open(0, json!({"size": 20, "sort": "n"})).await;
    let second = trio.next(1, &first).await.unwrap();
    for _ in 0..10 {
        assert_eq!(numbers(&trio.next(1, &second).await.unwrap()), Vec::from_iter(40..60));
    }
    assert!(failure(1, &second).await.reason.contains("newest"));
    let third = trio.next(2, &second).await.unwrap();

    let marked = trio.next(2, &first).await.unwrap();
    assert_eq!(numbers(&marked), Vec::from_iter(40..60));
    assert!(failure(0, &marked).await.reason.contains("missed a page"));

    for reply in [&third, &third, &first] {
        assert!(trio.next(1, reply).await.unwrap().hits.is_empty());
    }
    assert!(trio.nodes.iter().all(|node| node.cluster.context_stats(ContextKind::Scroll).open == 0));
    assert_eq!(failure(2, &second).await.kind, Kind::ContextMissing);
    assert_eq!(trio.nodes[2].clear_scrolls(&[id(&first)]).await, 1);
    assert_eq!(trio.nodes[2].clear_scrolls(&[id(&third)]).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_is_found_early_only_for_a_client_that_stays_and_is_the_same_page() {
    let trio = Trio::start(1).await;
    let begun = || trio.nodes.iter().map(|node| node.searches.next_pages.begun()).sum::<usize>();
    let request = json!({"size": 4, "sort": ["n"]});
    let mut page = trio.open(0, request.clone()).await;
    for node in [0, 1, 2, 0, 1, 2] {
        page = trio.next(node, &page).await.unwrap();
        assert_eq!(begun(), 0);
    }
    let next = trio.next(2, &page).await.unwrap();
    assert_eq!(begun(), 1);

    // An id that is sent again gets its own page, not the one that is waiting.
    assert_eq!(numbers(&trio.next(2, &page).await.unwrap()), numbers(&next));
    assert_eq!(trio.finish(next, &[2]).await, Vec::from_iter(28..DOCUMENTS));
    assert_eq!(begun(), 0);

    let mut page = trio.open(0, request).await;
    for _ in 0..2 {
        page = trio.next(0, &page).await.unwrap();
    }
    assert_eq!(begun(), 1);
    trio.nodes[0].clear_scrolls(&[id(&page)]).await;
    assert_eq!(trio.next(0, &page).await.err().map(|failure| failure.kind), Some(Kind::ContextMissing));
}
