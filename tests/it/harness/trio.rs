//! Three nodes that share a real API server, without an operator.

use std::process::Command;
use std::sync::{Arc, Once};

use model::{ClusterId, ClusterRecord, IndexDefaults, Key, Store};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Client, Node, wait_until};

pub(crate) const CLUSTER: &str = "trio";

/// Node n is named `trio-n`. An index has one shard and one replica unless it asks for more, so that one node is
/// without a copy.
pub(crate) struct Trio {
    pub nodes: [Node; 3],
    pub namespace: Namespace,
}

/// A Kubernetes namespace, which is deleted when it is dropped.
pub(crate) struct Namespace {
    name: String,
    _turn: SemaphorePermit<'static>,
}

/// Tests share the API server by taking one permit each. One that disturbs it takes them all.
static API_SERVER: Semaphore = Semaphore::const_new(PERMITS as usize);
const PERMITS: u32 = 1000;

impl Trio {
    pub(crate) fn start() -> Self {
        Self::with_flags(&[])
    }

    pub(crate) fn with_flags(flags: &[&str]) -> Self {
        Self::start_in(Namespace::with_cluster(), flags)
    }

    /// Waits until no other test uses the API server, and keeps them from it.
    pub(crate) fn start_alone() -> Self {
        Self::start_in(Namespace::taking(PERMITS), &[])
    }

    fn start_in(namespace: Namespace, flags: &[&str]) -> Self {
        let nodes = [0, 1, 2].map(|n| {
            let name = format!("--node-name={CLUSTER}-{n}");
            let own = [&name, "--cluster", CLUSTER, "--namespace", namespace.name(), "--transport-listen=127.0.0.1:0"];
            Node::with_flags(&[&own, flags].concat())
        });
        let trio = Self { nodes, namespace };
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
        wait_until("the cluster is green", || self.is_green());
    }

    pub(super) fn is_green(&self) -> bool {
        let is_green = |health: Value| health["status"] == "green" && health["number_of_nodes"] == 3;
        self.nodes.iter().all(|node| is_green(node.get("/_cluster/health").body))
    }

    /// Starts a stopped node again at the address at which the others knew it.
    pub(crate) fn restart_in_place(&mut self, number: usize) {
        let rows = self.nodes[(number + 1) % 3].get("/_cat/nodes?format=json&s=name&h=port").ok();
        let port = rows[number]["port"].as_str().expect("the node is still thought to be up");
        self.nodes[number].set_flag("--transport-listen", &format!("127.0.0.1:{port}"));
        self.nodes[number].restart();
    }

    /// Starts three stopped nodes together, since one need not serve before it hears from the others.
    pub(crate) fn restart_all(&mut self) {
        std::thread::scope(|scope| self.nodes.iter_mut().for_each(|node| _ = scope.spawn(|| node.restart())));
    }

    /// The number of the node that has the primary of an index's first shard.
    pub(crate) fn primary_of(&self, index: &str) -> usize {
        self.holder(index, 0)
    }

    /// The same for its replica.
    pub(crate) fn replica_of(&self, index: &str) -> usize {
        self.holder(index, 1)
    }

    fn holder(&self, index: &str, row: usize) -> usize {
        let rows = self.nodes[0].get(&format!("/_cat/shards/{index}?format=json&s=shard,prirep")).ok();
        rows[row]["node"].as_str().and_then(|name| name.rsplit('-').next()?.parse().ok()).expect("a node's name")
    }
}

impl Namespace {
    /// A new one, with a cluster named [`CLUSTER`] that nodes can join.
    pub(crate) fn with_cluster() -> Self {
        Self::taking(1)
    }

    fn taking(permits: u32) -> Self {
        let _turn = futures::executor::block_on(API_SERVER.acquire_many(permits)).unwrap();
        install_definitions();
        let name = format!("ostraca-test-{:08x}", fastrand::u32(..));
        kubectl(&["create", "namespace", &name]).unwrap();
        let namespace = Self { name, _turn };
        // It is the one thing without which nodes wait for the operator.
        let record = ClusterRecord::new(ClusterId::random(), CLUSTER, IndexDefaults { shards: 1, replicas: 1 });
        namespace.with_store(async |store| {
            model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
        });
        namespace
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn with_store<T>(&self, work: impl AsyncFnOnce(Arc<dyn Store>) -> T) -> T {
        let connect = kubernetes::connect(CLUSTER, Some(self.name()));
        Runtime::new().unwrap().block_on(async { work(connect.await.unwrap()).await })
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if let Err(error) = kubectl(&["delete", "namespace", &self.name, "--wait=false"]) {
            eprintln!("the namespace {} is left behind: {error}", self.name);
        }
    }
}

fn install_definitions() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| define("crds/staterecords.ostraca.dev.yaml"));
}

/// Installs the definitions in a file or folder of the repository.
pub(super) fn define(path: &str) {
    let crds = &format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"));
    kubectl(&["apply", "--server-side", "--force-conflicts", "--filename", crds]).unwrap();
    // `kubectl wait` fails at once on a definition that is too new to have a status.
    wait_until("the definitions are served", || {
        kubectl(&["wait", "--for=condition=Established", "--filename", crds]).is_ok()
    });
}

/// Returns what it prints.
pub(crate) fn kubectl(arguments: &[&str]) -> Result<String, String> {
    // The default configuration may well be that of a cluster that matters.
    assert!(std::env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that tests may use");
    let output = Command::new("kubectl").args(arguments).output().expect("kubectl is on the PATH");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
