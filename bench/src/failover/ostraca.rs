//! Three Ostraca nodes on the API server that `KUBECONFIG` names, with no operator.

use std::env;

use anyhow::{Context, Result, ensure};
use model::{ClusterId, ClusterRecord, IndexDefaults, Key};
use rustix::process::Pid;

use super::{Node, Trio};
use crate::engine::{Shutdown, shell};
use crate::options::Options;
use crate::server::Server;

const CLUSTER: &str = "bench";
const DEFINITIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crds");

pub(super) struct Ostraca {
    servers: Vec<(String, Server)>,
    _namespace: Shutdown,
}

impl Ostraca {
    pub(super) fn start(options: &Options) -> Result<Self> {
        // The default configuration may well be that of a cluster that matters.
        ensure!(env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that the benchmark may use");
        let namespace = format!("ostraca-bench-{:08x}", fastrand::u32(..));
        shell(&format!("kubectl apply --server-side --filename '{DEFINITIONS}'"))?;
        shell(&format!("kubectl create namespace {namespace}"))?;
        let _namespace = Shutdown::Command(format!("kubectl delete namespace {namespace} --wait=false"));
        shell(&format!("kubectl wait --for=condition=Established --filename '{DEFINITIONS}'"))?;
        tokio::runtime::Runtime::new()?.block_on(found_cluster(&namespace))?;

        let start = |n| {
            let name = format!("{CLUSTER}-{n}");
            let flags = [
                "--cluster",
                CLUSTER,
                "--namespace",
                &namespace,
                "--node-name",
                &name,
                "--transport-listen=127.0.0.1:0",
            ];
            Ok((name.clone(), Server::start(options, &flags)?))
        };
        Ok(Self { servers: (0..3).map(start).collect::<Result<_>>()?, _namespace })
    }
}

/// Does the one thing without which nodes wait for the operator.
async fn found_cluster(namespace: &str) -> Result<()> {
    let store = kubernetes::connect(CLUSTER, Some(namespace)).await?;
    let record = ClusterRecord::new(ClusterId::random(), CLUSTER, IndexDefaults::CLUSTER);
    model::update(&*store, Key::Cluster, None, |_| Ok(Some(record.clone()))).await?;
    Ok(())
}

impl Trio for Ostraca {
    fn description(&self) -> String {
        "Ostraca".to_owned()
    }

    fn nodes(&self) -> Result<Vec<Node>> {
        let describe = |(name, server): &(String, Server)| {
            let pid = Pid::from_raw(server.pid().cast_signed()).context("a process has no id")?;
            Ok(Node { name: name.clone(), url: server.url.clone(), pid })
        };
        self.servers.iter().map(describe).collect()
    }

    fn revive(&mut self) -> Result<()> {
        for (_, server) in &mut self.servers {
            if server.has_ended()? {
                server.restart()?;
            }
        }
        Ok(())
    }
}
