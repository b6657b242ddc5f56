//! An API server that has lost its objects, gone back to older ones, or stopped answering.

use model::{DiskReport, Edition};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{assert_pots, create_pots, pots};
use crate::api_server::{trio_with_ledger, verify_everywhere};
use crate::harness::{CLUSTER, Client, Ledger, Node, OnDrop, PATIENCE, Trio, free_addresses, wait_for, wait_until};

/// Makes every kind of record change: a copy falls out of sync, an index comes and one goes, and a setting is set.
/// The node that it returns is left dead, and stale.
fn move_on(trio: &mut Trio, ledger: &mut Ledger) -> usize {
    let victim = trio.primary_of("ledger");
    trio.nodes[victim].kill();
    let clients = trio.clients_but(victim);
    assert_eq!(ledger.write_during(&clients, |progress| progress.await_bulks(20)), [""; 0]);
    clients[0].delete("/jars").ok();
    create_pots(&clients[0], 1);
    clients[0].load("pots", pots(0..20));
    clients[0].put("/_cluster/settings", json!({"persistent": {"search.max_buckets": "77"}})).ok();
    victim
}

/// Loses the records after a backup has gone stale, and checks that all of them come back and no data is lost.
fn survives(nodes_run: bool, from_backup: bool) {
    let (mut trio, mut ledger) = trio_with_ledger();
    trio.nodes[0].load("jars", [(1, json!({}))]);
    assert_eq!(ledger.write_during(&trio.clients(), |progress| progress.await_bulks(20)), [""; 0]);
    let backup = trio.back_up_records();
    let stale = move_on(&mut trio, &mut ledger);
    let before = Edition::of(&trio.stored_state().unwrap());
    let lose = |trio: &Trio| if from_backup { trio.restore_records(&backup) } else { trio.delete_records() };

    if nodes_run {
        let failures = ledger.write_during(&trio.clients_but(stale), |progress| {
            lose(&trio);
            trio.nodes[stale].restart();
            trio.await_green();
            progress.await_bulks(10);
        });
        assert_eq!(failures, [""; 0]);
    } else {
        trio.nodes.iter_mut().for_each(Node::kill);
        lose(&trio);
        trio.restart_all();
    }
    wait_until("the records are back", || trio.stored_state().is_some_and(|state| !before.is_ahead_of(&state)));
    trio.await_green();
    assert_eq!(trio.stored_state().unwrap().cluster.id, before.cluster);
    verify_everywhere(&trio, &mut ledger);
    for node in &trio.nodes {
        assert_pots(node, 20);
        node.get("/jars").refused(404);
        assert_eq!(node.get("/_cluster/settings?flat_settings").ok()["persistent"]["search.max_buckets"], "77");
    }
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn running_nodes_write_back_records_that_are_deleted() {
    survives(true, false);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn restarted_nodes_write_back_records_that_are_deleted() {
    survives(false, false);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn running_nodes_overrule_an_older_backup() {
    survives(true, true);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn restarted_nodes_overrule_an_older_backup() {
    survives(false, true);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_blank_node_that_starts_first_says_so_and_waits_for_the_others() {
    let mut trio = Trio::start();
    create_pots(&trio.nodes[0], 1);
    trio.nodes[0].load("pots", pots(0..20));
    let id = trio.stored_state().unwrap().cluster.id;
    trio.nodes.iter_mut().for_each(Node::kill);
    trio.delete_records();

    let [address] = free_addresses().map(|address| address.to_string());
    let probe = Client::with_patience(&address, PATIENCE);
    let report =
        || serde_json::from_value::<DiskReport>(probe.try_send("GET", DiskReport::PATH, &[], "").ok()?.body).ok();
    let namespace = trio.namespace.name().to_owned();
    let flags = ["--cluster", CLUSTER, "--namespace", &namespace, "--probe-listen", &address];
    let flags = [&flags[..], &["--node-name=blank", "--transport-listen=127.0.0.1:0"]].concat();
    let blank = std::thread::scope(|scope| {
        let blank = scope.spawn(|| Node::with_flags(&flags));
        let expected =
            DiskReport { namespace: Some(namespace.clone()), node: "blank".to_owned(), records: None, usage: None };
        assert_eq!(wait_for("the probe answers", report), expected);
        assert!(probe.get("/readyz").status == 503 && trio.stored_state().is_none());
        trio.restart_all();
        blank.join().unwrap()
    });
    assert_eq!(report().unwrap().records.unwrap().cluster, id);
    blank.get("/_cluster/health/pots?wait_for_status=green&timeout=90s").ok();
    assert_pots(&blank, 20);

    // Readiness is the node's own, or a cluster that has stopped whole could not start again.
    let holders = [trio.primary_of("pots"), trio.replica_of("pots")];
    holders.into_iter().for_each(|holder| trio.nodes[holder].kill());
    wait_until("the shard is red", || blank.get("/_cluster/health").body["status"] == "red");
    assert_eq!(probe.get("/readyz").status, 200);
}

#[test]
#[ignore = "needs KUBECONFIG, and in API_SERVER_PID the id of that API server's process"]
fn while_the_api_server_is_paused_shards_serve_and_a_node_restarts() {
    let pid = std::env::var("API_SERVER_PID").ok().and_then(|pid| Pid::from_raw(pid.parse().ok()?));
    let pid = pid.expect("set API_SERVER_PID to the id of the process of an API server that tests may pause");
    let mut trio = Trio::start_alone();
    create_pots(&trio.nodes[0], 1);
    trio.nodes[0].load("pots", pots(0..10));
    trio.await_green();
    let (primary, replica) = (trio.primary_of("pots"), trio.replica_of("pots"));

    kill_process(pid, Signal::STOP).unwrap();
    let paused = OnDrop(|| kill_process(pid, Signal::CONT).unwrap());
    for (node, start) in trio.nodes.iter().zip([10, 20, 30]) {
        node.load("pots", pots(start..start + 10));
        assert_pots(node, start + 10);
    }
    // On the same port, as a container that restarts in its pod: the others cannot learn of a new one.
    trio.nodes[replica].kill();
    trio.restart_in_place(replica);
    trio.nodes[replica].load("pots", pots(40..50));
    trio.nodes.iter().cycle().take(6).for_each(|node| assert_pots(node, 50));
    assert_eq!(trio.nodes[replica].get("/pots/_doc/45").ok()["_source"]["n"], 45);
    drop(paused);

    // Changes that the nodes asked for during the pause land only now, and may drop the replica for a moment. Until
    // each node has stored a later one, its green is that of the state before the pause.
    for (node, start) in trio.nodes.iter().zip([50, 60, 70]) {
        node.put("/_cluster/settings", json!({"persistent": {"search.max_buckets": start}})).ok();
        node.load("pots", pots(start..start + 10));
    }
    trio.await_green();
    trio.nodes[primary].kill();
    trio.nodes[replica].load("pots", pots(80..90));
    assert_pots(&trio.nodes[replica], 90);
}
