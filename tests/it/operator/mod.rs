//! The operator's process beside real nodes. With no kubelet it has no pods, so it leaves their records alone.
//!
//! These run the `ostraca-operator` that lies beside `ostraca`, which `cargo test` builds for the whole workspace.

mod backups;
mod declarations;
mod election;
mod indices;
mod monitoring;
mod security;
mod watches;

use serde_json::{Value, json};

use crate::harness::{CLUSTER, Release, Trio};

const TRIO: &str = "searchcluster/trio";

fn installed() -> (Trio, Release) {
    let trio = Trio::start();
    let release = Release::install(&trio.namespace);
    declare(&release, json!({}));
    (trio, release)
}

fn declare(release: &Release, mut spec: Value) {
    (spec["nodes"], spec["http"]) = (3.into(), json!({"tls": "Disabled"}));
    release.apply("SearchCluster", CLUSTER, spec).unwrap();
}

/// Starts a pass now, which would otherwise come within 30 seconds.
fn nudge(release: &Release) {
    release.kubectl(&["annotate", "--overwrite", TRIO, &format!("nudge={}", fastrand::u32(..))]).unwrap();
}
