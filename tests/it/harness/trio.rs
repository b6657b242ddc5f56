//! Three nodes that share a real API server, without an operator.

use std::process::Command;
use std::sync::Once;

use model::{ClusterId, ClusterRecord, IndexDefaults, Key};
use serde_json::Value;

use super::{Client, Node, wait_until};

const CLUSTER: &str = "trio";

/// Node n is named `trio-n`. An index has one shard and one replica unless it asks for more, so that one node is
/// without a copy.
pub(crate) struct Trio {
    pub nodes: [Node; 3],
    _namespace: Namespace,
}

struct Namespace(String);

impl Trio {
    pub(crate) fn start() -> Self {
        install_definitions();
        let namespace = Namespace::create();
        create_cluster_record(&namespace.0);
        let nodes = [0, 1, 2].map(|n| {
            let name = format!("--node-name={CLUSTER}-{n}");
            Node::with_flags(&[
                &name,
                "--cluster",
                CLUSTER,
                "--namespace",
                &namespace.0,
                "--transport-listen=127.0.0.1:0",
            ])
        });
        let trio = Self { nodes, _namespace: namespace };
        trio.await_green();
        trio
    }

    pub(crate) fn clients(&self) -> Vec<Client> {
        self.nodes.iter().map(Node::client).collect()
    }

    /// Clients of the two other nodes.
    pub(crate) fn clients_but(&self, absent: usize) -> Vec<Client> {
        let mut clients = self.clients();
        clients.remove(absent);
        clients
    }

    /// Waits until each node sees the others, and every copy in sync.
    pub(crate) fn await_green(&self) {
        let is_green = |health: Value| health["status"] == "green" && health["number_of_nodes"] == 3;
        wait_until("the cluster is green", || {
            self.nodes.iter().all(|node| is_green(node.get("/_cluster/health").body))
        });
    }

    /// The number of the node that has the primary of an index's first shard.
    pub(crate) fn primary_of(&self, index: &str) -> usize {
        let rows = self.nodes[0].get(&format!("/_cat/shards/{index}?format=json&s=shard,prirep")).ok();
        rows[0]["node"].as_str().and_then(|name| name.rsplit('-').next()?.parse().ok()).expect("a node's name")
    }
}

impl Namespace {
    fn create() -> Self {
        let name = format!("ostraca-test-{:08x}", fastrand::u32(..));
        kubectl(&["create", "namespace", &name]).unwrap();
        Self(name)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if let Err(error) = kubectl(&["delete", "namespace", &self.0, "--wait=false"]) {
            eprintln!("the namespace {} is left behind: {error}", self.0);
        }
    }
}

fn install_definitions() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let crds = concat!(env!("CARGO_MANIFEST_DIR"), "/../crds");
        kubectl(&["apply", "--server-side", "--filename", crds]).unwrap();
        // `kubectl wait` fails at once on a definition that is too new to have a status.
        wait_until("the definitions are served", || {
            kubectl(&["wait", "--for=condition=Established", "--filename", crds]).is_ok()
        });
    });
}

/// Does the one thing without which nodes wait for the operator.
fn create_cluster_record(namespace: &str) {
    let record = ClusterRecord::new(ClusterId::random(), CLUSTER, IndexDefaults { shards: 1, replicas: 1 });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = kubernetes::connect(CLUSTER, Some(namespace)).await.unwrap();
        model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
    });
}

fn kubectl(arguments: &[&str]) -> Result<(), String> {
    // The default configuration may well be that of a cluster that matters.
    assert!(std::env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that tests may use");
    let output = Command::new("kubectl").args(arguments).output().expect("kubectl is on the PATH");
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}
