//! Random faults under random requests. `OSTRACA_SEEDS=A..B` chooses the seeds.

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use model::Record;
use parking_lot::Mutex;

use super::executor::{Executor, chance};
use super::nemesis::Nemesis;
use super::world::{Host, Setup, World};

/// Returns the number of acknowledged writes, and the state at the end.
fn simulate(seed: u64) -> (u64, Vec<Record>) {
    Executor::run(seed, async |executor| {
        let setup = Setup {
            hosts: if chance(0.15) { 4 } else { 3 },
            shards: if chance(0.15) { 2 } else { 1 },
            replicas: if chance(0.1) { 0 } else { fastrand::u32(1..3) },
            ..Setup::SPARE_HOST
        };
        let mut world = World::new(executor, setup).await;
        world.has_clients = true;
        for (n, Host { process, .. }) in world.hosts.iter().enumerate() {
            process.spawn(world.client(n).run(Arc::clone(process)));
        }
        Nemesis::new(&mut world).rage().await;
        world.assert_survives().await;
        let acknowledged = world.history.lock().acknowledged;
        (acknowledged, world.store.lock().list())
    })
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("OSTRACA_SEEDS") else { return 0..200 };
    let (first, end) = text.split_once("..").expect("OSTRACA_SEEDS looks like 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_schedule_of_faults_loses_an_acknowledged_write() {
    let seeds = seeds();
    let (next, acknowledged, failed) = (AtomicU64::new(seeds.start), AtomicU64::new(0), Mutex::new(Vec::new()));
    // Seeds start in order and each runs to its end, so the lowest that fails is the same in every run.
    let take = || failed.lock().is_empty().then(|| next.fetch_add(1, Ordering::Relaxed));
    let work = || {
        while let Some(seed) = take().filter(|seed| seeds.contains(seed)) {
            match catch_unwind(|| simulate(seed)) {
                Ok((writes, _)) => drop(acknowledged.fetch_add(writes, Ordering::Relaxed)),
                Err(_) => failed.lock().push(seed),
            }
        }
    };
    let threads = std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    if let Some(seed) = failed.into_inner().into_iter().min() {
        panic!("seed {seed} fails; OSTRACA_SEEDS={seed}..{} runs it again", seed + 1);
    }
    let acknowledged = acknowledged.into_inner();
    println!("seeds {seeds:?} pass, with {acknowledged} acknowledged writes");
    assert!(acknowledged >= 2 * seeds.count() as u64, "the clients got nothing done");
}

#[test]
fn a_seed_runs_the_same_every_time() {
    for seed in 0..5 {
        assert_eq!(simulate(seed), simulate(seed));
    }
}
