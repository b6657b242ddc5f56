//! Three processes on a real API server take random faults under load, and keep every promise.
//!
//! It needs root, `ip`, `nft`, `kubectl`, and an API server on loopback:
//!
//! ```sh
//! KUBECONFIG=FILE FAULTS=500 cargo test -p ostraca --test it faults::no_ -- --ignored --nocapture
//! ```
//!
//! | variable | meaning |
//! | --- | --- |
//! | `FAULTS` | How many faults strike. The default takes about a minute. |
//! | `FAULTS_SEED` | Decides the faults and their times, though not how the processes' threads interleave. |
//! | `FAULTS_BINARY` | Another build of `ostraca` to test. |
//! | `FAULTS_API_SERVER_PID` | A pause also sends this process SIGSTOP. Without it, other tests can share the server. |

mod api;
mod history;
mod network;
mod schedule;
mod testbed;
mod traffic;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::process::Command;
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fastrand::Rng;

use self::api::Changes;
use self::history::{Outcome, Request};
use self::schedule::{Fault, Step};
use self::testbed::Testbed;
use self::traffic::Traffic;
use crate::harness::wait_until;

const NODES: usize = 3;
/// After this many faults the cluster must heal, and everything is checked.
const ROUND: usize = 20;
const SHORT_RUN: usize = 30;

fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    env::var(name).ok().map(|value| value.parse().expect(name))
}

#[test]
#[ignore = "needs KUBECONFIG and root"]
fn no_fault_loses_an_acknowledged_write() {
    let (count, seed) = (setting("FAULTS").unwrap_or(SHORT_RUN), setting("FAULTS_SEED").unwrap_or(1));
    let (mut rng, mut testbed) = (Rng::with_seed(seed), Testbed::start());
    let (traffic, start) = (Traffic::prepare(&testbed), Instant::now());
    let (mut kinds, mut under_faults, mut slowest_healing) = (BTreeMap::new(), 0, Duration::ZERO);

    for done in (0..count).step_by(ROUND) {
        let (size, before) = (ROUND.min(count - done), traffic.acknowledged_writes());
        let plan = schedule::plan(&mut rng, size);
        let (acknowledged, healing) = traffic.during(&mut testbed, &mut rng, |testbed| {
            let start = Instant::now();
            for &(time, step) in &plan {
                thread::sleep(time.saturating_sub(start.elapsed()));
                testbed.take(step);
                if let Step::Begin(fault) = step {
                    *kinds.entry(fault.kind()).or_insert(0) += 1;
                }
            }
            let (acknowledged, calm) = (traffic.acknowledged_writes() - before, Instant::now());
            testbed.await_green();
            (acknowledged, calm.elapsed())
        });
        assert_eq!(verify(&testbed, &traffic), Ok(()), "with seed {seed}");
        (under_faults, slowest_healing) = (under_faults + acknowledged, slowest_healing.max(healing));
        let (done, time) = (done + size, start.elapsed());
        println!("{time:.0?}: {done} faults, {acknowledged} more writes, green {healing:.1?} after the last");
    }

    let Changes { failovers, evictions } = testbed.api.changes();
    println!("Seed {seed}: {count} faults in {:.0?}: {kinds:#?}", start.elapsed());
    println!("{failovers} failovers, {evictions} copies out of sync, green again within {slowest_healing:.1?}");
    println!(
        "{under_faults} writes acknowledged between a round's first fault and its last: {:#?}",
        outcomes(&traffic)
    );
    assert!(under_faults >= 10 * count, "too few writes got through to prove anything");
    assert!(failovers >= count / 10 && evictions >= count / 10, "the faults hit too little to prove anything");
}

#[test]
#[ignore = "needs KUBECONFIG and root"]
fn the_checks_notice_disks_that_go_back_in_time() {
    let (mut rng, mut testbed) = (Rng::with_seed(1), Testbed::start());
    let traffic = Traffic::prepare(&testbed);
    let mut write = |testbed: &mut Testbed| {
        let goal = traffic.acknowledged_writes() + 200;
        traffic
            .during(testbed, &mut rng, |_| wait_until("writes get through", || traffic.acknowledged_writes() > goal));
    };
    let disks = [0, 1, 2].map(|node| testbed.data_dir(node)).map(|disk| (disk.with_extension("old"), disk));

    write(&mut testbed);
    while_down(&mut testbed, || {
        for (old, disk) in &disks {
            assert!(Command::new("cp").arg("-a").args([disk, old]).status().unwrap().success());
        }
    });
    write(&mut testbed);
    assert_eq!(verify(&testbed, &traffic), Ok(()));

    while_down(&mut testbed, || {
        for (old, disk) in &disks {
            fs::remove_dir_all(disk).and_then(|()| fs::rename(old, disk)).unwrap();
        }
    });
    let broken = verify(&testbed, &traffic).unwrap_err();
    assert!(broken.contains("is lost"), "{broken}");
}

fn while_down(testbed: &mut Testbed, work: impl FnOnce()) {
    testbed.take(Step::Begin(Fault::KillAll));
    work();
    testbed.take(Step::End(Fault::KillAll));
    testbed.await_green();
}

fn verify(testbed: &Testbed, traffic: &Traffic) -> Result<(), String> {
    testbed.assert_no_panic();
    traffic.read_everything(testbed);
    traffic.history.lock().unwrap().check()
}

fn outcomes(traffic: &Traffic) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    for operation in traffic.history.lock().unwrap().operations() {
        let name = match (operation.request, operation.outcome) {
            (Request::Read | Request::Search, Outcome::Unknown) => continue,
            (Request::Read | Request::Search, _) => "documents read",
            (_, Outcome::Unknown) => "writes without an answer",
            (_, Outcome::Conflict) => "updates refused as conflicts",
            (Request::Index { .. }, _) => "acknowledged index requests",
            (Request::Update { .. }, _) => "acknowledged updates",
            (Request::Delete { .. }, _) => "acknowledged deletes",
        };
        *counts.entry(name).or_insert(0) += 1;
    }
    counts
}
