//! Typed calls between nodes.

mod tcp;
mod tls;
mod wire;

use std::any::Any;
use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use model::{Kind, NodeId, State};
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

pub(crate) use self::tcp::Tcp;
pub use self::tls::PeerTls;
use self::wire::{Envelope, PROTOCOL};
use crate::{Answering, Network, Result, unavailable};

const MAX_MESSAGE_BYTES: usize = 1 << 30;
/// How long a call goes on after its node is marked down. A node that stops on purpose still answers meanwhile.
const DOWN_GRACE: Duration = Duration::from_secs(1);

/// A message with one type of reply. Both travel as postcard, which does not describe itself.
pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    /// Unique among calls.
    const NAME: &'static str;
    /// Whether another node stops working on it when the caller stops waiting.
    const IS_CANCELLABLE: bool = false;
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

struct Handler<C: Call>(Box<dyn Fn(C) -> BoxFuture<'static, Result<C::Reply>> + Send + Sync>);

trait AnyHandler: Any + Send + Sync {
    fn handle_encoded(&self, call: &[u8]) -> Result<Answering>;
}

impl<C: Call> AnyHandler for Handler<C> {
    fn handle_encoded(&self, call: &[u8]) -> Result<Answering> {
        let call = postcard::from_bytes(call).map_err(wire::garbled)?;
        let reply = (self.0)(call).map(|reply| wire::encode_reply(&reply)).boxed();
        Ok(Answering { reply, is_cancellable: C::IS_CANCELLABLE })
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Transport(Arc<Inner>);

struct Inner {
    node: NodeId,
    states: watch::Receiver<Arc<State>>,
    handlers: RwLock<HashMap<&'static str, Arc<dyn AnyHandler>>>,
    network: Arc<dyn Network>,
}

/// Opens the port for other nodes, and returns the address at which they reach it.
pub(crate) async fn bind(network: &dyn Network, listen: SocketAddr, advertise: Option<IpAddr>) -> Result<SocketAddr> {
    let refused =
        |why: &dyn std::fmt::Display| Kind::Internal.because(format_args!("cannot listen on {listen}: {why}"));
    let ip = advertise.unwrap_or(listen.ip());
    if ip.is_unspecified() {
        return Err(refused(&"--advertise must name the address at which other nodes reach this one"));
    }
    Ok(SocketAddr::new(ip, network.bind(listen).await.map_err(|error| refused(&error))?.port()))
}

impl Transport {
    pub(crate) fn new(node: NodeId, states: watch::Receiver<Arc<State>>, network: Arc<dyn Network>) -> Self {
        Self(Arc::new(Inner { node, states, handlers: RwLock::default(), network }))
    }

    /// Answers calls of one type.
    pub fn serve<C: Call, F: Future<Output = Result<C::Reply>> + Send + 'static>(
        &self,
        handler: impl Fn(C) -> F + Send + Sync + 'static,
    ) {
        let handler = Handler(Box::new(move |call| handler(call).boxed()));
        let earlier = self.0.handlers.write().insert(C::NAME, Arc::new(handler));
        assert!(earlier.is_none(), "two calls are named {}", C::NAME);
    }

    /// As [`serve`](Self::serve), for a handler that takes some shared state first.
    pub(crate) fn serve_with<
        S: Send + Sync + 'static,
        C: Call,
        F: Future<Output = Result<C::Reply>> + Send + 'static,
    >(
        &self,
        state: &Arc<S>,
        handler: fn(Arc<S>, C) -> F,
    ) {
        let state = Arc::clone(state);
        self.serve(move |call| handler(Arc::clone(&state), call));
    }

    pub(crate) fn forget_handlers(&self) {
        let handlers = std::mem::take(&mut *self.0.handlers.write());
        drop(handlers);
    }

    /// Calls a node. A call to this node itself is not serialized.
    ///
    /// It fails with [`Kind::Unavailable`] if the node cannot be reached, or is marked down before it replies. The
    /// node may have acted on the call all the same.
    pub async fn call<C: Call>(&self, node: NodeId, call: C) -> Result<C::Reply> {
        if node == self.0.node {
            let handler: Arc<dyn Any + Send + Sync> = self.handler(C::NAME)?;
            return (handler.downcast_ref::<Handler<C>>().expect("names are unique").0)(call).await;
        }
        let mut states = self.0.states.clone();
        let cluster = Arc::clone(&states.borrow().cluster);
        let member = cluster.members.get(&node).ok_or_else(|| unavailable(format_args!("node {node} is unknown")))?;
        let unreachable = |why: &dyn std::fmt::Display| {
            unavailable(format_args!("cannot reach node [{}]: {why}", member.profile.name))
        };
        let address = member.profile.transport.ok_or_else(|| unreachable(&"it has no address"))?;
        let envelope = Envelope { protocol: PROTOCOL, cluster: cluster.id, to: node, call: C::NAME };
        let frame = wire::encode(&(envelope, call))?;
        let gone = async {
            let is_there = |state: &State| {
                state.cluster.members.get(&node).is_some_and(|it| it.is_up() && it.profile.transport == Some(address))
            };
            drop(states.wait_for(|state| !is_there(state)).await);
            sleep(DOWN_GRACE).await;
        };
        let reply = tokio::select! {
            biased;
            reply = self.0.network.exchange(address, frame) => reply.map_err(|error| unreachable(&error))?,
            () = gone => return Err(unreachable(&"it is down")),
        };
        postcard::from_bytes(&reply).map_err(wire::garbled)?
    }

    /// Calls every member that is up, and this node in any case, each for at most `patience`.
    pub async fn broadcast<C: Call + Clone>(&self, call: C, patience: Duration) -> Vec<(NodeId, Result<C::Reply>)> {
        let cluster = Arc::clone(&self.0.states.borrow().cluster);
        let others = cluster.up().map(|(node, _)| node).filter(|&node| node != self.0.node);
        let nodes: Vec<_> = others.chain([self.0.node]).collect();
        let calls: Vec<_> = nodes.iter().map(|&node| self.call_within(node, call.clone(), patience)).collect();
        nodes.into_iter().zip(join_all(calls).await).collect()
    }

    pub async fn call_within<C: Call>(&self, node: NodeId, call: C, patience: Duration) -> Result<C::Reply> {
        let late = |_| unavailable(format_args!("node {node} did not answer [{}] within {patience:?}", C::NAME));
        timeout(patience, self.call(node, call)).await.map_err(late)?
    }

    fn handler(&self, name: &str) -> Result<Arc<dyn AnyHandler>> {
        self.0
            .handlers
            .read()
            .get(name)
            .cloned()
            .ok_or_else(|| unavailable(format_args!("nothing here answers [{name}]")))
    }

    /// Answers the calls of other nodes.
    pub(crate) async fn listen(self) {
        let network = Arc::clone(&self.0.network);
        let refuse = |failure| Answering {
            reply: std::future::ready(wire::encode_failure(failure)).boxed(),
            is_cancellable: false,
        };
        network.serve(Arc::new(move |call| self.dispatch(&call).unwrap_or_else(refuse))).await;
    }

    fn dispatch(&self, frame: &[u8]) -> Result<Answering> {
        let (envelope, call): (Envelope, _) = postcard::take_from_bytes(frame).map_err(wire::garbled)?;
        if envelope.protocol != PROTOCOL {
            return Err(unavailable(format_args!("this node speaks protocol {PROTOCOL}, not {}", envelope.protocol)));
        }
        if (envelope.cluster, envelope.to) != (self.0.states.borrow().cluster.id, self.0.node) {
            return Err(unavailable(format_args!("another node has the address of node {}", envelope.to)));
        }
        self.handler(envelope.call)?.handle_encoded(call)
    }
}

/// Implements [`Call`], named after its type.
macro_rules! call {
    ($($call:ident -> $reply:ty),+ $(,)?) => {$(
        impl $crate::Call for $call {
            const NAME: &'static str = concat!("cluster/", stringify!($call));
            type Reply = $reply;
        }
    )+};
}

pub(crate) use call;
