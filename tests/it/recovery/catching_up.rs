//! Copies that are rebuilt, or that catch up, and what `_cat/recovery` shows of it.

use serde_json::{Value, json};

use super::{assert_pots, create_pots, explain, flush, pots, trio_with_pots};
use crate::api_server::{trio_with_ledger, verify_everywhere};
use crate::harness::{Client, Node, wait_for, wait_until};

fn recoveries(client: &Client, query: &str) -> Vec<Value> {
    client.get(&format!("/_cat/recovery/pots?format=json&bytes=b&time=ms&{query}")).ok().as_array().unwrap().clone()
}

/// The finished recovery of the copy on a node.
fn recovery_on(client: &Client, node: usize) -> Value {
    let is_it = |row: &Value| row["target_node"] == format!("trio-{node}") && row["stage"] == "done";
    wait_for("the recovery is done", || recoveries(client, "").into_iter().find(is_it))
}

fn number(row: &Value, column: &str) -> u64 {
    row[column].as_str().unwrap().parse().unwrap()
}

fn limit_rate(client: &Client, rate: &str) {
    client.put("/_cluster/settings", json!({"persistent": {"indices.recovery.max_bytes_per_sec": rate}})).ok();
}

#[test]
fn a_node_that_is_alone_recovers_from_its_own_disk() {
    let node = Node::start();
    create_pots(&node, 1);
    wait_until("no recovery is active", || recoveries(&node, "active_only").is_empty());
    let table = node.get("/_cat/recovery?h=index,shard,type,stage,source_node,tnode,files_percent").text();
    assert_eq!(table, "pots 0 existing_store done n/a ostraca 100.0%\n");
    node.get("/_cat/recovery/jars").refused(404);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_wiped_node_is_rebuilt_under_writes_and_no_faster_than_the_limit() {
    const RATE: u64 = 200 << 10;
    let (mut trio, mut ledger) = trio_with_ledger();
    create_pots(&trio.nodes[0], 2);
    trio.nodes[0].load("pots", pots(0..1000));
    flush(&trio.nodes[0], "pots");
    trio.await_green();
    let victim = trio.primary_of("pots");
    let clients = trio.clients_but(victim);
    limit_rate(&clients[0], &format!("{RATE}b"));

    let failures = ledger.write_during(&clients, |progress| {
        progress.await_bulks(10);
        trio.nodes[victim].kill();
        trio.nodes[victim].wipe();
        trio.nodes[victim].restart();
        let under_way = |least| {
            trio.place();
            let row = recoveries(&clients[0], "active_only=true").pop()?;
            (least..number(&row, "bytes")).contains(&number(&row, "bytes_recovered")).then_some(row)
        };
        let early = wait_for("files start to come", || under_way(1));
        assert_eq!(
            json!([early["type"], early["stage"], early["target_node"]]),
            json!(["peer", "index", format!("trio-{victim}")])
        );
        clients[1].load("pots", pots(1000..1010));
        wait_for("more has come", || under_way(number(&early, "bytes_recovered") + 1));
        trio.place_until_green();
        progress.await_bulks(10);
    });
    assert_eq!(failures, [""; 0]);
    let done = recovery_on(&clients[0], victim);
    assert!(number(&done, "bytes") > 1_000_000 && done["bytes_percent"] == "100.0%", "{done}");
    assert!(number(&done, "time") >= 1_000_000 * 1000 / RATE, "{done}");
    verify_everywhere(&trio, &mut ledger);

    // The new copy alone must do.
    trio.nodes.iter_mut().enumerate().filter(|(n, _)| *n != victim).for_each(|(_, node)| node.terminate());
    assert_pots(&trio.nodes[victim], 1010);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_node_with_the_only_whole_copy_stops_once_another_has_caught_up() {
    let mut trio = trio_with_pots(0);
    let primary = trio.primary_of("pots");
    let client = trio.nodes[primary].client();
    client.load("pots", pots(0..500));
    flush(&client, "pots");
    limit_rate(&client, "200kb");
    client.put("/pots/_settings", json!({"number_of_replicas": 1})).ok();
    wait_until("the replica is catching up", || !recoveries(&client, "active_only").is_empty());
    trio.nodes[primary].terminate();
    assert_pots(&trio.clients_but(primary)[0], 500);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_returning_node_fetches_only_what_it_lacks() {
    let mut trio = trio_with_pots(1);
    let (primary, replica) = (trio.primary_of("pots"), trio.replica_of("pots"));
    let client = trio.nodes[primary].client();
    client.load("pots", pots(0..1000));
    flush(&client, "pots");
    let durable = |node: &Node| std::fs::read(node.files().into_iter().find(|file| file.ends_with("checkpoint"))?).ok();
    wait_until("the replica has flushed too", || durable(&trio.nodes[replica]) == durable(&trio.nodes[primary]));
    trio.nodes[replica].kill();
    client.load("pots", pots(1000..1020));

    let explanation = explain(&client);
    let verdict =
        json!([explanation["primary"], explanation["unassigned_info"]["reason"], explanation["can_allocate"]]);
    assert_eq!(verdict, json!([false, "NODE_LEFT", "allocation_delayed"]), "{explanation}");
    assert_eq!(client.get("/_cluster/health").ok()["delayed_unassigned_shards"], 1);
    trio.place();

    trio.nodes[replica].restart();
    trio.await_green();
    let done = recovery_on(&client, replica);
    assert_eq!(
        [number(&done, "files"), number(&done, "files_total"), number(&done, "translog_ops")],
        [1, 2, 20],
        "{done}"
    );
    assert!(number(&done, "bytes") < 50_000 && number(&done, "bytes_total") > 1_000_000, "{done}");
    trio.nodes[primary].kill();
    assert_pots(&trio.nodes[replica], 1020);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_lost_nodes_copy_is_rebuilt_elsewhere_once_its_delay_is_over() {
    let mut trio = trio_with_pots(1);
    let (primary, replica) = (trio.primary_of("pots"), trio.replica_of("pots"));
    let client = trio.nodes[replica].client();
    client.load("pots", pots(0..50));
    trio.nodes[primary].kill();
    client.load("pots", pots(50..60));
    trio.place();
    assert_eq!(explain(&client)["configured_delay_in_millis"], 300_000);

    client.put("/pots/_settings", json!({"index.unassigned.node_left.delayed_timeout": "0"})).ok();
    assert_eq!(explain(&client)["can_allocate"], "yes");
    trio.place();
    client.get("/_cluster/health?wait_for_status=green&timeout=90s").ok();
    trio.nodes[replica].terminate();
    assert_pots(&trio.nodes[3 - primary - replica], 60);
}
