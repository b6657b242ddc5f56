//! A network that delays, repeats, resets and partitions.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use model::{ClusterId, NodeId};
use ostraca_cluster::Answer;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::executor::{Process, chance, sleep_ms};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Hosts are numbered, and each keeps its address.
pub(super) fn address(host: usize) -> SocketAddr {
    ([127, 0, 1, host as u8], 9300).into()
}

/// Whether a call has this name.
pub(super) fn is_named(call: &[u8], name: &str) -> bool {
    postcard::take_from_bytes::<(u32, ClusterId, NodeId, &str)>(call).unwrap().0.3.strip_prefix("cluster/")
        == Some(name)
}

fn is_among(calls: &BTreeSet<(usize, &str)>, to: usize, call: &[u8]) -> bool {
    calls.iter().any(|&(host, name)| host == to && is_named(call, name))
}

#[derive(Default)]
pub(super) struct Links {
    /// Nothing passes from the first host of a pair to the second.
    pub(super) cut: BTreeSet<(usize, usize)>,
    /// Calls of this name to this host stay on their way.
    pub(super) stalled: BTreeSet<(usize, &'static str)>,
    /// Calls of this name to this host arrive, but their replies stay on their way.
    pub(super) unanswered: BTreeSet<(usize, &'static str)>,
    /// Hosts that neither answer nor refuse.
    pub(super) dark: BTreeSet<usize>,
    /// The share of calls that are reset, and the share that arrive a second time, much later.
    pub(super) flakiness: f64,
    /// Collects every call, while it is `Some`, with the host that it was for.
    pub(super) recorded: Option<Vec<(usize, Vec<u8>)>>,
    listeners: BTreeMap<usize, (Arc<Process>, Answer)>,
}

pub(super) struct Network {
    /// Owns what is in flight, which outlives its sender.
    wire: Arc<Process>,
    pub(super) links: Mutex<Links>,
}

impl Network {
    pub(super) fn new(wire: Arc<Process>) -> Arc<Self> {
        Arc::new(Self { wire, links: Mutex::default() })
    }

    pub(super) fn close(&self) {
        let listeners = std::mem::take(&mut self.links.lock().listeners);
        drop(listeners);
    }

    /// Takes as long as one message does, which is until the way is open.
    async fn travel(&self, from: usize, to: usize) {
        sleep_ms(0..if chance(self.links.lock().flakiness) { 1500 } else { 3 }).await;
        while !self.is_open(from, to) {
            sleep_ms(100..400).await;
        }
    }

    fn is_open(&self, from: usize, to: usize) -> bool {
        let links = self.links.lock();
        !links.cut.contains(&(from, to)) && !links.dark.contains(&to)
    }

    /// Hands a call to whichever process listens on a host now.
    pub(super) async fn deliver(&self, to: usize, call: Vec<u8>) -> io::Result<Vec<u8>> {
        let listener = self.links.lock().listeners.get(&to).cloned();
        let (process, answer) =
            listener.filter(|(process, _)| process.is_alive()).ok_or(ErrorKind::ConnectionRefused)?;
        process.run(async move { answer(call).reply.await }).await.ok_or(ErrorKind::ConnectionReset.into())
    }
}

/// One process's way onto the network.
pub(super) struct Port {
    pub(super) network: Arc<Network>,
    pub(super) host: usize,
    pub(super) process: Arc<Process>,
}

#[async_trait]
impl ostraca_cluster::Network for Port {
    async fn bind(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        Ok(address)
    }

    async fn serve(&self, answer: Answer) {
        let earlier = self.network.links.lock().listeners.insert(self.host, (Arc::clone(&self.process), answer));
        drop(earlier);
        std::future::pending().await
    }

    async fn exchange(&self, to: SocketAddr, call: Vec<u8>) -> io::Result<Vec<u8>> {
        let (from, to) = (self.host, (0..=255).find(|&host| address(host) == to).unwrap());
        if !self.process.is_alive() {
            return Err(ErrorKind::NotConnected.into());
        }
        // Some calls need a new connection, which takes both directions.
        if chance(0.3) && !(self.network.is_open(from, to) && self.network.is_open(to, from)) {
            timeout(CONNECT_TIMEOUT, async {
                self.network.travel(from, to).await;
                self.network.travel(to, from).await;
            })
            .await?;
        }
        let flakiness = {
            let mut links = self.network.links.lock();
            links.recorded.iter_mut().for_each(|calls| calls.push((to, call.clone())));
            links.flakiness
        };
        if chance(flakiness) {
            let (network, call) = (Arc::clone(&self.network), call.clone());
            self.network.wire.spawn(async move {
                sleep_ms(0..15_000).await;
                drop(network.deliver(to, call).await);
            });
        }
        let network = Arc::clone(&self.network);
        let reply = self.network.wire.run(async move {
            network.travel(from, to).await;
            while is_among(&network.links.lock().stalled, to, &call) {
                sleep_ms(50..200).await;
            }
            let reply = network.deliver(to, call.clone()).await;
            while is_among(&network.links.lock().unanswered, to, &call) {
                sleep_ms(50..200).await;
            }
            // Nor does a reset come from a host that has lost power, until it is back.
            network.travel(to, if reply.is_ok() { from } else { to }).await;
            reply
        });
        if chance(flakiness) {
            sleep_ms(0..10).await;
            return Err(ErrorKind::ConnectionReset.into());
        }
        reply.await.unwrap_or(Err(ErrorKind::NetworkDown.into()))
    }
}
