//! Three Ostraca nodes on the API server that `KUBECONFIG` names, with no operator.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use model::{ClusterId, ClusterRecord, IndexDefaults, Key};
use rustix::process::Pid;
use tempfile::TempDir;

use super::{Node, Trio};
use crate::engine::{Shutdown, shell};
use crate::options::Options;
use crate::server::Server;

const CLUSTER: &str = "bench";
const DEFINITIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crds");

pub(crate) struct Ostraca {
    servers: Vec<(String, Server)>,
    /// What a URL holds before its host.
    sign_in: String,
    _namespace: Shutdown,
    _secrets: TempDir,
}

#[derive(Clone, Copy)]
pub(crate) enum Security {
    None,
    /// As under the operator: HTTPS, a password, and mutual TLS between nodes.
    Full,
}

impl Ostraca {
    pub(crate) fn start(options: &Options, security: Security) -> Result<Self> {
        // The default configuration may well be that of a cluster that matters.
        ensure!(env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that the benchmark may use");
        let namespace = format!("ostraca-bench-{:08x}", fastrand::u32(..));
        shell(&format!("kubectl apply --server-side --filename '{DEFINITIONS}'"))?;
        shell(&format!("kubectl create namespace {namespace}"))?;
        let _namespace = Shutdown::Command(format!("kubectl delete namespace {namespace} --wait=false"));
        shell(&format!("kubectl wait --for=condition=Established --filename '{DEFINITIONS}'"))?;
        tokio::runtime::Runtime::new()?.block_on(found_cluster(&namespace))?;

        let (_secrets, password) = (TempDir::new()?, format!("{:032x}", fastrand::u128(..)));
        let (secure, sign_in) = match security {
            Security::None => (Vec::new(), String::new()),
            Security::Full => (secure(_secrets.path(), &password)?, format!("admin:{password}@")),
        };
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
            let flags = Vec::from_iter(flags.into_iter().chain(secure.iter().map(String::as_str)));
            Ok((name.clone(), Server::start(options, &flags)?))
        };
        Ok(Self { servers: (0..3).map(start).collect::<Result<_>>()?, sign_in, _namespace, _secrets })
    }
}

/// Writes a user and one certificate for all purposes, and returns the flags that name them.
fn secure(directory: &Path, password: &str) -> Result<Vec<String>> {
    let identity = rcgen::generate_simple_self_signed([model::PEER_NAME.to_owned()])?;
    let (cert, key) = (identity.cert.pem(), identity.signing_key.serialize_pem());
    for (file, text) in [("admin.password", password), ("admin.roles", "superuser"), ("cert", &cert), ("key", &key)] {
        fs::write(directory.join(file), text)?;
    }
    let flags = [
        ("users-dir", ""),
        ("tls-cert", "cert"),
        ("tls-key", "key"),
        ("transport-cert", "cert"),
        ("transport-key", "key"),
        ("transport-ca", "cert"),
    ];
    Ok(flags.map(|(flag, file)| format!("--{flag}={}", directory.join(file).display())).into())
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
            Ok(Node { name: name.clone(), url: server.url.replacen("://", &format!("://{}", self.sign_in), 1), pid })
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
