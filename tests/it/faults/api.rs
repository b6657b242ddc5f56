//! The API server as the nodes see it, and the failovers that it records.
//!
//! It listens on the machine's loopback. A relay offers it at the same address in each node's namespace, so that the
//! kubeconfig and the certificate hold there too.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use model::{Event, IndexId, IndexRecord, Key, Shard, Store};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::network::Network;
use super::setting;
use crate::harness::{CLUSTER, Namespace, kubectl};

pub(super) struct Api {
    pub port: u16,
    process: Option<Pid>,
    is_paused: watch::Sender<bool>,
    changes: Arc<Mutex<Changes>>,
    _runtime: Runtime,
}

/// What has happened to the shards, by their records.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Changes {
    /// Another copy became the primary.
    pub failovers: usize,
    /// A copy left the in-sync set.
    pub evictions: usize,
}

impl Api {
    pub(super) fn relay(network: &Network, namespace: &Namespace) -> Self {
        let url = kubectl(&["config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}"]).unwrap();
        let server = url.trim_start_matches("https://").parse().ok().filter(|it: &SocketAddr| it.ip().is_loopback());
        let server = server.unwrap_or_else(|| panic!("the API server must be at a loopback address, not at {url}"));

        let (runtime, is_paused) = (Runtime::new().unwrap(), watch::Sender::new(false));
        for netns in &network.nodes {
            runtime.spawn(accept(netns.within(|| TcpListener::bind(server)).unwrap(), server, is_paused.subscribe()));
        }
        let store = runtime.block_on(kubernetes::connect(CLUSTER, Some(namespace.name()))).unwrap();
        let changes = Arc::default();
        runtime.spawn(count_changes(store, Arc::clone(&changes)));
        let process = setting("FAULTS_API_SERVER_PID").and_then(Pid::from_raw);
        Self { port: server.port(), process, is_paused, changes, _runtime: runtime }
    }

    /// While it is paused, bytes wait. So a swap may land long after its sender has given up, or has died.
    pub(super) fn set_paused(&self, is_paused: bool) {
        if self.is_paused.send_replace(is_paused) != is_paused
            && let Some(process) = self.process
        {
            kill_process(process, if is_paused { Signal::STOP } else { Signal::CONT }).unwrap();
        }
    }

    pub(super) fn changes(&self) -> Changes {
        *self.changes.lock().unwrap()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.set_paused(false);
    }
}

async fn accept(listener: TcpListener, server: SocketAddr, is_paused: watch::Receiver<bool>) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    loop {
        let (node, _) = listener.accept().await.unwrap();
        let server = TcpStream::connect(server).await.unwrap();
        let ((from_node, to_node), (from_server, to_server)) = (node.into_split(), server.into_split());
        tokio::spawn(pass(from_node, to_server, is_paused.clone()));
        tokio::spawn(pass(from_server, to_node, is_paused.clone()));
    }
}

async fn pass(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, mut is_paused: watch::Receiver<bool>) -> io::Result<()> {
    to.as_ref().set_nodelay(true)?;
    let mut buffer = vec![0; 16 << 10];
    while let count @ 1.. = from.read(&mut buffer).await? {
        is_paused.wait_for(|is_paused| !is_paused).await.map_err(io::Error::other)?;
        to.write_all(&buffer[..count]).await?;
    }
    Ok(())
}

async fn count_changes(store: Arc<dyn Store>, changes: Arc<Mutex<Changes>>) {
    let (mut events, mut shards) = (store.watch(), BTreeMap::<IndexId, Vec<Shard>>::new());
    while let Some(event) = events.next().await {
        let Event::Changed(record) = event else { continue };
        let Key::Index(id) = record.key else { continue };
        let index: IndexRecord = record.decode().unwrap();
        let mut changes = changes.lock().unwrap();
        for (before, after) in shards.insert(id, index.shards.clone()).iter().flatten().zip(&index.shards) {
            changes.failovers += usize::from(before.primary != after.primary);
            changes.evictions += before.copies.iter().filter(|copy| copy.in_sync && !after.is_in_sync(copy.id)).count();
        }
    }
}
