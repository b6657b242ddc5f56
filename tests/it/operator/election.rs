//! Two operators and one lease.

use rustix::process::Signal;

use crate::harness::{Namespace, Operator, Release, wait_until};

fn leads(operator: &Operator) -> bool {
    operator.metric("leader") == 1.0
}

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn one_operator_acts_and_another_takes_over_when_it_stops_or_dies() {
    let namespace = Namespace::with_cluster();
    let release = Release::install(&namespace);
    let lease = || release.get(&format!("lease/{}-operator", namespace.name()))["spec"].clone();
    let mut first = release.start("first");
    wait_until("the first operator leads", || leads(&first));
    let won = lease();

    let second = release.start("second");
    wait_until("the first answers the challenge", || lease()["renewTime"] != won["renewTime"]);
    assert!(leads(&first) && !leads(&second));
    assert_eq!((second.probes.get("/readyz").status, second.probes.get("/healthz").status), (200, 200));

    first.process.signal(Signal::TERM);
    assert_eq!(first.process.wait().code(), Some(0));
    assert_ne!(lease()["holderIdentity"], "first");
    wait_until("the second operator leads", || leads(&second));

    // One that was only stalled finds its lease taken, and ends.
    let mut stalled = second;
    stalled.process.signal(Signal::STOP);
    let third = release.start("third");
    wait_until("the third operator leads", || leads(&third));
    stalled.process.signal(Signal::CONT);
    assert_eq!(stalled.process.wait().code(), Some(1));
    assert_eq!(lease()["holderIdentity"], "third");
}
