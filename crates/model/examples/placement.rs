//! Times placement for 200 nodes and 20,000 shard copies, and measures the records of such a cluster.
//!
//! ```sh
//! cargo run --release -p ostraca-model --example placement
//! ```

use std::io::Read;
use std::sync::Arc;
use std::time::Instant;

use flate2::Compression;
use flate2::read::GzEncoder;
use ostraca_model::settings::{IndexSettings, Scope};
use ostraca_model::{
    Catalog, ClusterId, ClusterRecord, CopyId, DEFAULT_POOL, DiskUsage, Document, IndexDefaults, IndexId, IndexRecord,
    Key, Liveness, NodeId, Profile, Record, State, placement,
};

const NODES: u8 = 200;
const SHARDS: u32 = 10_000;
const GB: u64 = 1 << 30;

fn main() {
    for shards in [1, 5, 1000] {
        println!("{} indices, each with {shards} shard(s) and one replica", SHARDS / shards);
        let mut state = unplaced(shards);
        let placed = time("every copy is new", &state);
        placed.into_iter().for_each(|index| put(&mut state, Key::Index(index.id), &started(index)));
        measure_disks(&mut state, 0);

        time("all have started", &state);
        time("20 nodes join", &with(&state, |cluster| (NODES..NODES + 20).for_each(|node| join(cluster, node))));
        time("20 nodes drain", &with(&state, |it| it.members.values_mut().take(20).for_each(|it| it.draining = true)));
        let lose_zone = |cluster: &mut ClusterRecord| {
            let zone = cluster.members.values_mut().filter(|member| member.zone.as_deref() == Some("europe-west1-0"));
            zone.for_each(|member| member.liveness = Liveness::Gone);
        };
        time("a zone is lost", &with(&state, lose_zone));
        measure_disks(&mut state, 20);
        time("20 disks fill", &state);

        weigh("cluster", &*state.cluster);
        weigh("catalog", &*state.catalog);
        weigh("index", &**state.indices().next().unwrap());
    }
}

fn unplaced(shards: u32) -> State {
    let mut cluster = ClusterRecord::new(ClusterId::random(), "logs", IndexDefaults { shards, replicas: 1 });
    // With the limit, balancing would stop looking after two moves.
    let unlimited = vec![("cluster.routing.allocation.cluster_concurrent_rebalance".into(), Some("-1".into()))];
    cluster.settings = cluster.settings.clone().changed(Scope::Persistent, &unlimited).unwrap();
    (0..NODES).for_each(|node| join(&mut cluster, node));
    let settings = IndexSettings::new(cluster.index_defaults, &Vec::new()).unwrap();
    let (mut state, mut catalog) = (State::new(cluster), Catalog::default());
    for number in 0..SHARDS / shards {
        let index = IndexRecord::new(IndexId::random(), format!("logs-checkout-{number:06}"), settings.clone(), 0);
        catalog.add(&index.name, index.id).unwrap();
        put(&mut state, Key::Index(index.id), &index);
    }
    put(&mut state, Key::Catalog, &catalog);
    state
}

fn join(cluster: &mut ClusterRecord, number: u8) {
    let (node, address) = (NodeId::random(), [10, 244, number, 17]);
    let profile = Profile {
        name: format!("logs-{number}"),
        host: format!("ip-10-0-{number}-17.compute.internal"),
        pool: DEFAULT_POOL.to_owned(),
        transport: Some((address, 9300).into()),
        http: (address, 9200).into(),
    };
    cluster.join(node, profile);
    cluster.members.get_mut(&node).unwrap().zone = Some(format!("europe-west1-{}", number % 3));
}

/// An index once its nodes have started every copy.
fn started(mut index: IndexRecord) -> IndexRecord {
    for shard in &mut index.shards {
        shard.term = 1;
        shard.copies.iter_mut().for_each(|copy| copy.in_sync = true);
    }
    index
}

/// Gives every copy a size, and fills the disks of the first `full` nodes.
fn measure_disks(state: &mut State, full: usize) {
    let disk = |(number, &node): (usize, &NodeId)| {
        let copies = state.indices().flat_map(|index| &index.shards).filter_map(|shard| shard.copy_on(node));
        let copies = copies.map(|copy| (copy.id, 5 * GB)).collect();
        let available = if number < full { 3 * GB } else { 500 * GB };
        (node, DiskUsage { node, total: 1000 * GB, available, copies, leftovers: Vec::new() })
    };
    state.disks = Arc::new(state.cluster.members.keys().enumerate().map(disk).collect());
}

fn put(state: &mut State, key: Key, document: &impl Document) {
    state.apply(&Record::encode(key, state.counter(key) + 1, document).unwrap()).unwrap();
}

fn with(state: &State, change: impl FnOnce(&mut ClusterRecord)) -> State {
    let mut state = state.clone();
    change(Arc::make_mut(&mut state.cluster));
    state
}

fn time(what: &str, state: &State) -> Vec<IndexRecord> {
    let start = Instant::now();
    let changed = placement::place_all(state, 0, &mut CopyId::random);
    println!("  {what:<22}{:>5} ms{:>7} records change", start.elapsed().as_millis(), changed.len());
    changed
}

fn weigh(what: &str, document: &impl Document) {
    let json = serde_json::to_vec(document).unwrap();
    let packed = GzEncoder::new(&json[..], Compression::default()).read_to_end(&mut Vec::new()).unwrap();
    println!("  {what:<8} record{:>9} bytes{:>9} gzipped in base64", json.len(), packed.div_ceil(3) * 4);
}
