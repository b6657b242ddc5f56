//! Nodes on real sockets, threads and disks, which are all that the simulation replaces.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use model::settings::IndexSettings;
use model::{ClusterId, ClusterRecord, IndexDefaults, Key, ShardId, State};
use ostraca_cluster::{Cluster, Condition, Config, FileStore, Maintenance, Membership, Refresh, Write};
use tokio::time::{Instant, timeout};

const PATIENCE: Duration = Duration::from_secs(60);

async fn start(dir: &Path, store: &Arc<FileStore>, n: usize) -> Arc<Cluster> {
    let (name, any_port) = (n.to_string(), ([127, 0, 0, 1], 0).into());
    let membership = Membership::Joined { store: store.clone(), listen: any_port, advertise: None };
    let config = Config {
        data_dir: dir.join(&name),
        host: name.clone(),
        name,
        pool: model::DEFAULT_POOL.into(),
        http: any_port,
        membership,
    };
    let node = Cluster::open(config).await.unwrap();
    node.start().await.unwrap();
    node
}

async fn await_in_sync(node: &Cluster, shard: ShardId, copies: usize) {
    let has_it =
        |state: &Arc<State>| state.shard(shard).unwrap().copies.iter().filter(|it| it.in_sync).count() == copies;
    drop(timeout(PATIENCE, node.watch().wait_for(has_it)).await.unwrap().unwrap());
}

/// Creates documents until it is stopped, and returns how many. One that is applied twice would conflict.
async fn load(node: Arc<Cluster>, shard: ShardId, is_stopped: Arc<AtomicBool>) -> u64 {
    let create = |n: u64| Write {
        id: n.to_string(),
        routing: None,
        source: Some(format!(r#"{{"n":{n}}}"#).into()),
        condition: Condition::Absent,
        update: None,
    };
    let mut count = 0;
    while count == 0 || !is_stopped.load(Ordering::SeqCst) {
        let writes = (count..count + 5).map(create).collect();
        let committed = node.write(shard, writes, Refresh::No, Instant::now() + PATIENCE).await.unwrap();
        assert!(committed.results.into_iter().all(|written| written.unwrap().stamp.version == 1));
        count += 5;
    }
    count
}

#[tokio::test(flavor = "multi_thread")]
async fn crashes_of_either_copy_under_load_lose_and_repeat_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let store = Arc::new(FileStore::open(engine::disk::Dir::native(dir.path().join("store"))).unwrap());
    let defaults = IndexDefaults { shards: 1, replicas: 1 };
    let record = ClusterRecord::new(ClusterId::random(), "test", defaults);
    model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
    let mut holders = [start(dir.path(), &store, 0).await, start(dir.path(), &store, 1).await];
    let settings = IndexSettings::new(defaults, &Vec::new()).unwrap();
    let index = holders[1].create_index("jars", settings, Default::default()).await.unwrap().index;
    let (shard, bystander) = (ShardId { index, number: 0 }, start(dir.path(), &store, 2).await);

    let is_stopped = Arc::<AtomicBool>::default();
    let loading = tokio::spawn(load(Arc::clone(&bystander), shard, Arc::clone(&is_stopped)));
    for strikes_primary in [true, false, true] {
        await_in_sync(&bystander, shard, 2).await;
        let primary = bystander.state().shard(shard).unwrap().primary_copy().unwrap().node;
        let victim = holders.iter().position(|node| (node.node() == primary) == strikes_primary).unwrap();
        holders[victim].halt().await;
        await_in_sync(&bystander, shard, 1).await;
        holders[victim] = start(dir.path(), &store, victim).await;
    }
    await_in_sync(&bystander, shard, 2).await;
    is_stopped.store(true, Ordering::SeqCst);
    let count = loading.await.unwrap();

    assert_eq!(bystander.maintain(shard, Maintenance::Refresh).await, Ok(2));
    for node in holders {
        assert_eq!(node.checkpoint(shard).await.unwrap().live_docs(), count);
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Knock;

impl ostraca_cluster::Call for Knock {
    const NAME: &'static str = "test/Knock";
    type Reply = ();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_refuses_the_calls_for_one_whose_address_it_has_inherited() {
    let dir = tempfile::tempdir().unwrap();
    let store = Arc::new(FileStore::open(engine::disk::Dir::native(dir.path().join("store"))).unwrap());
    let cluster = ClusterRecord::new(ClusterId::random(), "test", IndexDefaults::CLUSTER);
    model::update(&*store, Key::Cluster, None, |_| Ok(Some(cluster.clone()))).await.unwrap();
    let (node, former) = (start(dir.path(), &store, 0).await, model::NodeId(1));
    node.transport().serve(async |Knock| Ok(()));

    let mut profile = node.state().cluster.members[&node.node()].profile.clone();
    profile.name = "former".to_owned();
    let join = |cluster: Option<ClusterRecord>| {
        let mut cluster = cluster.unwrap();
        cluster.join(former, profile.clone());
        Ok(Some(cluster))
    };
    model::update(&*store, Key::Cluster, None, join).await.unwrap();
    drop(node.watch().wait_for(|state| state.cluster.members.contains_key(&former)).await.unwrap());
    let refusal = node.transport().call(former, Knock).await.unwrap_err();
    assert!(refusal.to_string().contains("another node has the address"), "{refusal}");
}
