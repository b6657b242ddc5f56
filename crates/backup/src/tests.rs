//! The laws of a repository, under writers that race, stall and crash.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures::TryStreamExt;
use futures::future::join_all;
use model::settings::IndexSettings;
use model::{ClusterId, IndexId, IndexRecord, NodeId, SnapshotId};
use object_store::memory::InMemory;
use object_store::throttle::{ThrottleConfig, ThrottledStore};
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::time::{sleep, timeout};

use super::*;

const SEEDS: u64 = 150;

fn repository(store: impl ObjectStore) -> Repository {
    let settings = Settings::parse("r", "fs", &[("location".into(), "r".into())].into()).unwrap();
    Repository::new(settings, Arc::new(store), Default::default())
}

/// A client on which each kind of request takes a time of its own, from none to very long.
fn slow(store: &Arc<InMemory>, rng: &mut Rng) -> Repository {
    let mut time = || Duration::from_millis(rng.u64(..4) << (2 * rng.u32(..4)));
    let config = ThrottleConfig {
        wait_delete_per_call: time(),
        wait_get_per_call: time(),
        wait_list_per_call: time(),
        wait_list_with_delimiter_per_call: time(),
        wait_put_per_call: time(),
        ..ThrottleConfig::default()
    };
    repository(ThrottledStore::new(Arc::clone(store), config))
}

/// Takes a snapshot of one shard, whose segments hold their names. Returns how many it uploaded.
async fn take(repository: &Repository, name: &str, names: BTreeSet<u8>) -> Result<usize> {
    let mut snapshot = Snapshot::new(name, ClusterId(1), NodeId(1), 0);
    snapshot.indices.push("pots".into());
    let (id, mut known) = (snapshot.id, BTreeMap::new());
    let ledger = repository.begin(&snapshot).await?;
    for &base in &ledger.get(id).unwrap().bases {
        known.extend(repository.contents(base).await?.segments().map(|it| (it.name.clone(), it.owner)));
    }
    let (mut segments, mut uploaded) = (Vec::new(), 0);
    for name in names.iter().map(|name| format!("{name:03}")) {
        let segment = SavedSegment { owner: known.get(&name).copied().unwrap_or(id), name, bytes: 3 };
        if segment.owner == id {
            repository.put_part(&segment, &(0..3), segment.name.clone().into()).await?;
            uploaded += 1;
        }
        segments.push(segment);
    }
    let checkpoint = repository.put_checkpoint(id, name.into()).await?;
    let index = SavedIndex {
        record: IndexRecord::new(IndexId(1), "pots", IndexSettings::default(), 0),
        mapping: String::new(),
        shards: vec![SavedShard { checkpoint, segments, started_ms: 0, ended_ms: 0 }],
    };
    repository.put_contents(id, &Contents { indices: vec![index], ..Contents::default() }).await?;
    repository.finish(id, &[], 0).await.map(|_| uploaded)
}

async fn delete(repository: &Repository, ids: &[SnapshotId]) -> Result<Swept> {
    repository.delete(ids).await?;
    repository.sweep().await
}

async fn act(repository: &Repository, name: &str, rng: &mut Rng) -> Result<()> {
    let snapshots = repository.ledger().await?.snapshots;
    let chosen: Vec<_> = snapshots.iter().map(|snapshot| snapshot.id).filter(|_| rng.bool()).collect();
    match rng.u8(..8) {
        0..4 => take(repository, name, (0..5).filter(|_| rng.u8(..4) > 0).collect()).await.map(drop),
        4..7 => delete(repository, &chosen).await.map(drop),
        _ => repository.fail(&chosen, "it seems dead", 0).await.map(drop),
    }
}

/// Reads all of each snapshot that counts as whole, and returns how many share a segment of a deleted one.
async fn check(repository: &Repository, seed: u64) -> usize {
    let (ledger, mut heirs) = (repository.ledger().await.unwrap(), 0);
    for snapshot in ledger.snapshots.iter().filter(|snapshot| snapshot.has_contents()) {
        let read = async {
            let contents = repository.contents(snapshot.id).await?;
            let checkpoint = repository.checkpoint(snapshot.id, &contents.indices[0].shards[0].checkpoint).await?;
            assert_eq!(checkpoint, snapshot.name.as_bytes());
            for segment in contents.segments() {
                assert_eq!(repository.part(segment, &(0..3)).await?, segment.name);
            }
            Result::<_>::Ok(contents.segments().any(|segment| ledger.get(segment.owner).is_none()))
        };
        heirs += usize::from(read.await.unwrap_or_else(|failure| panic!("seed {seed}, {}: {failure}", snapshot.name)));
    }
    heirs
}

async fn keys(store: &InMemory, prefix: &str) -> Vec<object_store::path::Path> {
    store.list(Some(&prefix.into())).map_ok(|object| object.location).try_collect().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn no_race_or_crash_breaks_a_snapshot_and_deleting_all_leaves_nothing() {
    let mut heirs = 0;
    for seed in 0..SEEDS {
        let store = Arc::new(InMemory::new());
        let observer = repository(Arc::clone(&store));
        let writer = async |number: u64| {
            let (mut rng, mut heirs) = (Rng::with_seed(seed * 3 + number), 0);
            for step in 0..8 {
                let (client, name) = (slow(&store, &mut rng), format!("{number}-{step}"));
                let life = Duration::from_millis(if rng.u8(..5) == 0 { rng.u64(..300) } else { u32::MAX.into() });
                drop(timeout(life, act(&client, &name, &mut rng)).await);
                // On a copy, at one moment.
                heirs += check(&repository(store.fork()), seed).await;
                sleep(Duration::from_millis(rng.u64(..50))).await;
            }
            heirs
        };
        heirs += join_all([0, 1, 2].map(writer)).await.into_iter().sum::<usize>();

        let all: Vec<_> = observer.ledger().await.unwrap().snapshots.iter().map(|snapshot| snapshot.id).collect();
        delete(&observer, &all).await.unwrap();
        assert_eq!(keys(&store, "snapshots").await, [], "seed {seed}");
    }
    assert!(heirs > SEEDS as usize, "only {heirs} snapshots outlived one that they share with");
}

#[tokio::test(start_paused = true)]
async fn no_change_to_the_ledger_is_lost_however_slow_its_writer() {
    for seed in 0..SEEDS {
        let store = Arc::new(InMemory::new());
        let writer = async |number: u64| {
            let client = slow(&store, &mut Rng::with_seed(seed * 3 + number));
            for step in 0..6 {
                let snapshot = Snapshot::new(&format!("{number}-{step}"), ClusterId(1), NodeId(1), 0);
                client.begin(&snapshot).await.unwrap();
            }
        };
        join_all([0, 1, 2].map(writer)).await;
        assert_eq!(repository(store).ledger().await.unwrap().snapshots.len(), 18, "seed {seed}");
    }
}

#[tokio::test]
async fn a_snapshot_uploads_only_what_the_last_one_lacks() {
    let repository = repository(InMemory::new());
    assert_eq!(take(&repository, "a", [1, 2].into()).await, Ok(2));
    assert_eq!(take(&repository, "b", [2, 3].into()).await, Ok(1));
    let first = repository.ledger().await.unwrap().snapshots[0].id;
    // Its contents, its checkpoint, and the segment that only it has.
    assert_eq!(delete(&repository, &[first]).await.unwrap().objects, 3);
    assert_eq!(take(&repository, "c", [2, 3].into()).await, Ok(0));
}

#[tokio::test]
async fn nothing_is_swept_while_it_is_unknown_what_is_needed() {
    let store = Arc::new(InMemory::new());
    let repository = repository(Arc::clone(&store));
    take(&repository, "a", [1].into()).await.unwrap();
    let contents = keys(&store, "snapshots").await.remove(0);
    store.delete(&contents).await.unwrap();
    let before = keys(&store, "snapshots").await;
    assert!(repository.sweep().await.unwrap_err().reason.contains("unknown what [a] needs"));

    for generation in keys(&store, "ledger").await {
        store.delete(&generation).await.unwrap();
    }
    assert!(repository.sweep().await.unwrap_err().reason.contains("ledger is missing"));
    assert!(take(&repository, "b", [1].into()).await.unwrap_err().reason.contains("ledger is missing"));
    assert_eq!(keys(&store, "snapshots").await, before);
}

#[tokio::test]
async fn a_ledger_that_could_not_be_read_is_not_written() {
    let (repository, mut snapshot) = (repository(InMemory::new()), Snapshot::new("a", ClusterId(1), NodeId(1), 0));
    snapshot.metadata = Some(format!("{}{}", "[".repeat(126), "]".repeat(126)).parse().unwrap());
    assert!(repository.begin(&snapshot).await.unwrap_err().reason.contains("recursion"));
    assert_eq!(repository.ledger().await, Ok(Ledger::default()));
}
