//! `spec.backup` and `spec.restore`, with a real S3 server.

use model::{ClusterRecord, Key};
use serde_json::{Value, json};

use super::{TRIO, declare, nudge};
use crate::harness::{CLUSTER, Release, S3, Trio, wait_until};

/// The operator does this when it founds a cluster whose spec has `restore`.
fn found_from_backup(trio: &Trio) {
    trio.namespace.with_store(async |store| {
        let mark = |mut record: Option<ClusterRecord>| {
            record.iter_mut().for_each(|record| record.starts_from_backup = true);
            Ok(record)
        };
        model::update(&*store, Key::Cluster, None, mark).await.unwrap();
    });
}

#[test]
#[ignore = "needs KUBECONFIG, helm and weed"]
fn a_cluster_is_backed_up_and_a_new_one_starts_from_that() {
    let s3 = S3::start();
    let mut store = json!({"s3": s3.settings(), "path": "shop/trio"});
    store["s3"]["secretName"] = "keys".into();
    let backup = json!({"store": store, "retention": {"keepLast": 1}});
    let names = |trio: &Trio| -> Vec<String> {
        let listed = trio.nodes[0].get("/_cat/snapshots/ostraca-backup?h=id").text();
        listed.split_whitespace().map(String::from).collect()
    };

    let old = Trio::with_flags(&[&s3.flag()]);
    let (release, node) = (Release::install(&old.namespace), &old.nodes[0]);
    node.put("/_ingest/pipeline/stamp", json!({"processors": []})).ok();
    node.load("pots", (0..50).map(|n| (n, json!({"n": n}))));
    let both = json!({"nodes": 3, "backup": {"store": {"s3": store["s3"], "claimName": "nas"}}});
    assert!(release.apply("SearchCluster", CLUSTER, both).unwrap_err().contains("needs one of s3 and claimName"));
    declare(&release, json!({"backup": backup, "restore": {"store": store}}));
    let operator = release.start("a");
    release.await_condition(TRIO, "Restored", "NotNew");
    assert!(release.await_condition(TRIO, "BackedUp", "StoreFailed").contains("access_key is missing"));
    assert!(operator.metric("backup_deadline_timestamp_seconds") > 0.0);
    assert_eq!(operator.metric("backup_last_success_timestamp_seconds"), 0.0);

    // As the kubelet would.
    ["ostraca-backup", "ostraca-restore"].into_iter().for_each(|client| s3.give_keys(client, S3::SECRET_KEY));
    nudge(&release);
    release.await_condition(TRIO, "BackedUp", "Current");
    assert_eq!(json!(names(&old)), json!([release.get(TRIO)["status"]["backup"]["lastSnapshot"]]));
    assert!(operator.metric("backup_last_success_timestamp_seconds") > 0.0);

    // A success from long ago makes the next due, which retires it. A person's snapshot stays.
    let mark = json!({"scheduled_for": node.get("/").ok()["cluster_uuid"], "scheduled_at_millis": 0});
    node.put("/_snapshot/ostraca-backup/mine?wait_for_completion=true", json!({})).ok();
    node.put("/_snapshot/ostraca-backup/ancient?wait_for_completion=true", json!({"metadata": mark})).ok();
    let first = names(&old).remove(0);
    wait_until("one new backup is left", || {
        nudge(&release);
        matches!(&names(&old)[..], [mine, new] if mine == "mine" && new.starts_with("trio-") && *new != first)
    });
    let kept = names(&old);
    drop((operator, release, old));

    let new = Trio::with_flags(&[&s3.flag()]);
    let (release, node) = (Release::install(&new.namespace), &new.nodes[0]);
    found_from_backup(&new);
    declare(&release, json!({"backup": backup, "restore": {"store": store, "snapshot": "absent"}}));
    let _operator = release.start("a");
    release.await_condition(TRIO, "Restored", "NoSnapshot");
    assert!(node.put("/pots/_doc/early", json!({})).refused(503).contains("until the cluster is restored"));
    declare(&release, json!({"backup": backup, "restore": {"store": store}}));
    assert!(release.await_condition(TRIO, "Restored", "Restored").ends_with(&kept[1]));
    node.refresh("pots");
    assert_eq!(node.count("pots", json!({"match_all": {}})), 50);
    node.get("/_ingest/pipeline/stamp").ok();
    node.put("/tiles/_doc/late", json!({})).ok();
    release.await_condition(TRIO, "BackedUp", "Current");
    assert_eq!((names(&new).len(), &names(&new)[..2]), (3, &kept[..]));

    declare(&release, json!({}));
    wait_until("the status and the repositories are gone", || {
        release.get(TRIO)["status"]["backup"] == Value::Null && node.get("/_snapshot").ok() == json!({})
    });
}

#[test]
#[ignore = "needs KUBECONFIG, helm and weed"]
fn a_cluster_starts_from_a_snapshot_without_global_state() {
    let s3 = S3::start();
    s3.give_keys("ostraca-restore", S3::SECRET_KEY);
    let mut store = json!({"s3": s3.settings(), "path": "by-hand"});
    store["s3"]["secretName"] = "keys".into();
    let mut settings = s3.settings();
    (settings["base_path"], settings["client"]) = ("by-hand".into(), "ostraca-restore".into());

    let trio = Trio::with_flags(&[&s3.flag()]);
    let (release, node) = (Release::install(&trio.namespace), &trio.nodes[0]);
    node.load("pots", (0..5).map(|n| (n, json!({"n": n}))));
    node.put("/_snapshot/shelf", json!({"type": "s3", "settings": settings})).ok();
    node.put("/_snapshot/shelf/bare?wait_for_completion=true", json!({"include_global_state": false})).ok();
    node.delete("/pots").ok();

    found_from_backup(&trio);
    declare(&release, json!({"restore": {"store": store}}));
    let _operator = release.start("a");
    assert!(release.await_condition(TRIO, "Restored", "Restored").ends_with("bare"));
    node.refresh("pots");
    assert_eq!(node.count("pots", json!({"match_all": {}})), 5);
}
