//! Templates, rollovers, blocks and runners on three nodes in one process.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use cluster::{Condition, FileStore, Maintenance, Refresh, Write};
use futures::future::join_all;
use model::rollover::Conditions;
use model::settings::flatten;
use model::{Block, ClusterId, ClusterRecord, IndexDefaults, Key, Kind, Section, State};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::runner::Lane;
use crate::search::tests::start_node;
use crate::template::Layer;
use crate::{Action, ActiveShards, Coordinator, Item, Operation, Rollover, Scope, Target, WriteOptions};

const MINUTE: Duration = Duration::from_secs(60);
const STREAM: &str = "pots";

struct Trio {
    /// By id.
    nodes: Vec<Arc<Coordinator>>,
    store: Arc<FileStore>,
    _dir: tempfile::TempDir,
}

impl Trio {
    async fn start() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = Arc::new(FileStore::open(engine::disk::Dir::native(dir.path().join("store"))).unwrap());
        let record = ClusterRecord::new(ClusterId::random(), "test", IndexDefaults { shards: 1, replicas: 1 });
        model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
        let mut nodes = Vec::new();
        for number in 0..3 {
            nodes.push(start_node(&store, dir.path(), number).await);
        }
        nodes.sort_by_key(|node| node.cluster.node());
        let trio = Self { nodes, store, _dir: dir };
        for node in 0..3 {
            trio.until(node, |state| state.cluster.up().count() == 3).await;
        }
        trio
    }

    /// With one stream, whose indices have a policy of these phases.
    async fn with_stream(phases: Value) -> Self {
        let trio = Self::start().await;
        trio.nodes[0].put_policy("p", &serde_json::from_value(json!({"phases": phases})).unwrap()).await.unwrap();
        let layer = json!({"settings": {"index.lifecycle.name": "p"}});
        trio.put_template(json!({"index_patterns": [STREAM], "data_stream": {}, "template": layer})).await;
        trio.nodes[1].create_stream(STREAM).await.unwrap();
        trio
    }

    async fn put_template(&self, template: Value) {
        let template = serde_json::from_str(&template.to_string()).unwrap();
        assert!(self.nodes[0].put_template(Section::IndexTemplate, "t", template, false).await.unwrap());
    }

    async fn append(&self, node: usize, index: &str) -> Item {
        let source = json!({"@timestamp": 1, "word": "Clay"}).to_string().into();
        let operation = Operation::new(Action::Create, index.into(), None, None, Some(source), Default::default());
        self.nodes[node].write(vec![operation.unwrap()], &WriteOptions::default()).await.unwrap().remove(0)
    }

    async fn count(&self, index: &str) -> u64 {
        let (node, target) = (&self.nodes[2], Target::new(index));
        node.maintain(&target, Maintenance::Refresh).await.unwrap();
        node.count(&Scope { target, ..Scope::default() }, Default::default()).await.unwrap().0
    }

    async fn until(&self, node: usize, wanted: impl FnMut(&State) -> bool) {
        assert!(self.nodes[node].await_state(Instant::now() + MINUTE, wanted).await);
    }

    async fn generation(&self) -> u64 {
        self.nodes[2].cluster.fresh_state().await.unwrap().catalog.streams[STREAM].generation
    }

    /// Every node takes itself for the runner.
    async fn pass_everywhere(&self) {
        join_all(
            self.nodes.iter().map(|node| async {
                tokio::join!(node.take_due_steps(Lane::Quick), node.take_due_steps(Lane::Merges))
            }),
        )
        .await;
    }
}

/// Drops `work` once it has waited this many times, as the death of its node would. Returns whether it ended first.
async fn cut_short(work: impl Future<Output = ()>, mut waits: u32) -> bool {
    let mut work = Box::pin(work);
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(()) => Poll::Ready(true),
        Poll::Pending if waits == 0 => Poll::Ready(false),
        Poll::Pending => {
            waits -= 1;
            Poll::Pending
        }
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_through_one_node_sees_the_template_that_another_has_just_put_or_deleted() {
    let trio = Trio::start().await;
    let layer = json!({"mappings": {"properties": {"word": {"type": "keyword"}}}});
    for round in 0..3 {
        trio.put_template(json!({"index_patterns": ["jar-*"], "data_stream": {}, "template": layer})).await;
        let name = format!("jar-{round}");
        assert!(trio.append(1, &name).await.index.starts_with(".ds-jar-"));
        trio.nodes[2].delete_streams(&Target::new(&name)).await.unwrap();
        trio.nodes[0].delete_templates(Section::IndexTemplate, &["t"]).await.unwrap();

        let item = trio.append(1, &name).await;
        assert!(item.result.is_ok() && *item.index == name);
        let cluster = &trio.nodes[1].cluster;
        let mapping = cluster.mapping(cluster.state().catalog.indices[&name]).unwrap().to_json();
        assert_eq!(mapping["properties"]["word"]["type"], "text");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_first_writes_make_one_stream_and_racing_rollovers_one_index() {
    let trio = Trio::start().await;
    trio.put_template(json!({"index_patterns": [STREAM], "data_stream": {}})).await;
    let items = join_all((0..6).map(|node| trio.append(node % 3, STREAM))).await;
    assert!(items.iter().all(|item| item.result.is_ok() && item.index == items[0].index));

    assert_eq!(trio.count(STREAM).await, 6);
    let request = || Rollover {
        target: STREAM.into(),
        new_name: None,
        conditions: Conditions::parse_list("max_docs=6", None).unwrap(),
        layer: Layer::default(),
        dry_run: false,
        lazy: false,
        active_shards: ActiveShards::Count(1),
        timeout: MINUTE,
    };
    let outcomes = join_all((0..6).map(|node| trio.nodes[node % 3].rollover(request()))).await;
    assert_eq!(outcomes.iter().filter(|rolled| rolled.as_ref().unwrap().creation.is_some()).count(), 1);
    assert_eq!((trio.generation().await, trio.nodes[0].cluster.state().catalog.indices.len()), (2, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_takes_effect_after_a_block_is_acknowledged() {
    let trio = Trio::start().await;
    trio.append(0, "jars").await.result.unwrap();
    let (acknowledged, is_over) = (AtomicU64::new(1), AtomicBool::new(false));
    let write = async |node| {
        while !is_over.load(Relaxed) {
            match trio.append(node, "jars").await.result {
                Ok(_) => drop(acknowledged.fetch_add(1, Relaxed)),
                Err(failure) => return assert_eq!(failure.kind, Kind::Blocked),
            }
        }
    };
    let block = async {
        while acknowledged.load(Relaxed) < 20 {
            tokio::task::yield_now().await;
        }
        assert!(trio.nodes[0].block_indices(&Target::new("jars"), Block::Write, true).await.unwrap().0);
        let count = trio.count("jars").await;
        is_over.store(true, Relaxed);
        count
    };
    let (_, at_the_block) = tokio::join!(join_all((0..9).map(|node| write(node % 3))), block);
    assert_eq!((trio.count("jars").await, acknowledged.load(Relaxed)), (at_the_block, at_the_block));

    // A node that has not heard of the block sends its writes on.
    let cluster = &trio.nodes[1].cluster;
    let shard = cluster.state().index_named("jars").unwrap().route("late");
    let late =
        Write { id: "late".into(), routing: None, source: Some("{}".into()), condition: Condition::None, update: None };
    let refused = cluster.write(shard, vec![late], Refresh::No, Instant::now() + MINUTE).await;
    assert_eq!(refused.unwrap_err().kind, Kind::Blocked);
}

#[tokio::test(flavor = "multi_thread")]
async fn three_runners_at_once_take_each_step_once() {
    let trio = Trio::with_stream(json!({
        "hot": {"actions": {"rollover": {"max_docs": 2}, "readonly": {}, "forcemerge": {"max_num_segments": 1}}},
        "warm": {"actions": {"allocate": {"number_of_replicas": 2}, "set_priority": {"priority": 7}}},
        "cold": {"actions": {"allocate": {"require": {"pool": "archive"}}}},
    }))
    .await;
    let mut first = None;
    for written in 1..=4 {
        first.get_or_insert(trio.append(written % 3, STREAM).await.index);
        assert_eq!(trio.count(STREAM).await, written as u64);
        trio.pass_everywhere().await;
        assert_eq!(trio.generation().await, 1 + written as u64 / 2);
    }
    trio.pass_everywhere().await;
    let (node, first) = (&trio.nodes[0], Target::new(&*first.unwrap()));
    let index = node.resolve(&first).await.unwrap().remove(0);
    assert!(index.settings.has(Block::Write));
    assert_eq!((index.shards[0].copies.len(), &*index.settings.values()["index.priority"]), (3, "7"));
    assert_eq!(model::placement::pool_of(&node.cluster.state().cluster, &index), "archive");
    let stats = node.cluster.copy_stats().await;
    assert_eq!(stats.iter().find(|it| it.primary && it.shard.index == index.id).unwrap().segments, 1);

    // What a person undoes stays undone.
    node.block_indices(&first, Block::Write, false).await.unwrap();
    trio.pass_everywhere().await;
    assert!(!node.resolve(&first).await.unwrap()[0].settings.has(Block::Write));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_runner_that_dies_at_any_point_leaves_a_step_taken_or_not() {
    let trio = Trio::with_stream(json!({
        "hot": {"actions": {"rollover": {"max_docs": 1}, "readonly": {}}},
        "delete": {"actions": {"delete": {}}},
    }))
    .await;
    let first = trio.append(0, STREAM).await.index;
    trio.count(STREAM).await;
    for attempt in 0.. {
        let has_ended = cut_short(trio.nodes[attempt as usize % 3].take_due_steps(Lane::Quick), attempt % 40).await;
        let state = trio.nodes[2].cluster.fresh_state().await.unwrap();
        let stream = &state.catalog.streams[STREAM];
        assert!(stream.generation <= 2 && stream.indices().iter().eq(state.catalog.indices.keys()));
        if has_ended && !state.catalog.has(&first) {
            break;
        }
        assert!(attempt < 1000);
    }
    assert!(trio.append(1, STREAM).await.result.is_ok());
    assert_eq!((trio.generation().await, trio.count(STREAM).await), (2, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_next_member_runs_policies_once_the_lowest_has_left() {
    let trio = Trio::with_stream(json!({"hot": {"actions": {"rollover": {"max_docs": 1}}}})).await;
    let often = flatten(&json!({"indices.lifecycle.poll_interval": "100ms"})).unwrap();
    trio.nodes[0].cluster.change_settings(&often, &Vec::new()).await.unwrap();
    let runners: Vec<_> = trio.nodes.iter().map(|node| tokio::spawn(Arc::clone(node).run_lifecycle())).collect();
    let has_generation = |generation| move |state: &State| state.catalog.streams[STREAM].generation == generation;
    trio.append(1, STREAM).await.result.unwrap();
    trio.until(1, has_generation(2)).await;
    trio.until(1, |state| state.indices().all(|index| index.shards[0].copies.iter().all(|copy| copy.in_sync))).await;

    runners[0].abort();
    trio.nodes[0].cluster.stop().await;
    trio.nodes[0].cluster.halt().await;
    trio.append(1, STREAM).await.result.unwrap();
    trio.until(1, has_generation(3)).await;
    assert_eq!(trio.count(STREAM).await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn replicas_expand_to_the_members_that_stay() {
    let trio = Trio::start().await;
    let layer = Layer::new(flatten(&json!({"auto_expand_replicas": "0-all"})).ok(), None);
    trio.nodes[1].create_index("jars", layer, ActiveShards::All, MINUTE).await.unwrap();
    let has_replicas = |count| move |state: &State| state.indices().all(|it| it.settings.number_of_replicas() == count);
    assert_eq!(trio.nodes[1].cluster.state().index_named("jars").unwrap().shards[0].copies.len(), 3);

    tokio::spawn(Arc::clone(&trio.nodes[0]).run_lifecycle());
    for (draining, replicas) in [(true, 1), (false, 2)] {
        let drain = |cluster: Option<ClusterRecord>| {
            let mut cluster = cluster.unwrap();
            cluster.members.get_mut(&trio.nodes[2].cluster.node()).unwrap().draining = draining;
            Ok(Some(cluster))
        };
        model::update(&*trio.store, Key::Cluster, None, drain).await.unwrap();
        trio.until(1, has_replicas(replicas)).await;
    }
}
