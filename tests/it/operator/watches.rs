//! What the operator's watches put up with.

use serde_json::json;

use crate::harness::{Namespace, Release};

#[test]
#[ignore = "needs KUBECONFIG and helm"]
fn a_cluster_that_cannot_be_read_holds_up_no_other() {
    let namespace = Namespace::with_cluster();
    let release = Release::install(&namespace);
    for name in ["broken", "sound"] {
        release.apply("SearchCluster", name, json!({"nodes": 1})).unwrap();
    }
    let status = json!({
        "health": "purple", "nodes": 0, "readyNodes": 0, "selector": "", "phase": "Starting", "conditions": [],
    });
    let patch = format!("--patch={}", json!({"status": status}));
    release.kubectl(&["patch", "searchcluster/broken", "--subresource=status", "--type=merge", &patch]).unwrap();

    let _operator = release.start("only");
    release.await_condition("searchcluster/sound", "Ready", "PodNotReady");
    assert_eq!(release.get("searchcluster/broken")["status"]["health"], "purple");
}
