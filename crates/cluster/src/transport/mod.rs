//! Typed calls between nodes.

mod wire;

use std::any::Any;
use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use model::{Kind, NodeId, State};
use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use self::wire::{Connection, Envelope, Frame, PROTOCOL};
use crate::tasks::Tasks;
use crate::{Result, unavailable};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_IDLE_CONNECTIONS: usize = 64;
/// How long a call goes on after its node is marked down. A node that stops on purpose still answers meanwhile.
const DOWN_GRACE: Duration = Duration::from_secs(1);

/// A message with one type of reply. Both travel as postcard, which does not describe itself.
pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    /// Unique among calls.
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

struct Handler<C: Call>(Box<dyn Fn(C) -> BoxFuture<'static, Result<C::Reply>> + Send + Sync>);

trait AnyHandler: Any + Send + Sync {
    fn handle_encoded(&self, call: &[u8]) -> Result<BoxFuture<'static, io::Result<Frame>>>;
}

impl<C: Call> AnyHandler for Handler<C> {
    fn handle_encoded(&self, call: &[u8]) -> Result<BoxFuture<'static, io::Result<Frame>>> {
        let call = postcard::from_bytes(call).map_err(|error| unreadable(C::NAME, &error))?;
        Ok((self.0)(call).map(|reply| Frame::new(&reply)).boxed())
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Transport(Arc<Inner>);

struct Inner {
    node: NodeId,
    states: watch::Receiver<Arc<State>>,
    handlers: RwLock<HashMap<&'static str, Arc<dyn AnyHandler>>>,
    idle: Mutex<HashMap<NodeId, (SocketAddr, Vec<Connection>)>>,
    tasks: Tasks,
}

/// Opens the port for other nodes, and returns the address at which they reach it.
pub(crate) async fn bind(listen: SocketAddr, advertise: Option<IpAddr>) -> Result<(TcpListener, SocketAddr)> {
    let refused =
        |why: &dyn std::fmt::Display| Kind::Internal.because(format_args!("cannot listen on {listen}: {why}"));
    let ip = advertise.unwrap_or(listen.ip());
    if ip.is_unspecified() {
        return Err(refused(&"--advertise must name the address at which other nodes reach this one"));
    }
    let listener = TcpListener::bind(listen).await.map_err(|error| refused(&error))?;
    let port = listener.local_addr().map_err(|error| refused(&error))?.port();
    Ok((listener, SocketAddr::new(ip, port)))
}

impl Transport {
    pub(crate) fn new(node: NodeId, states: watch::Receiver<Arc<State>>, tasks: Tasks) -> Self {
        Self(Arc::new(Inner { node, states, handlers: RwLock::default(), idle: Mutex::default(), tasks }))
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
        let frame = Frame::new(&(envelope, call)).map_err(|error| Kind::TooLarge.because(error))?;
        let gone = async {
            let is_there = |state: &State| {
                state.cluster.members.get(&node).is_some_and(|it| it.is_up() && it.profile.transport == Some(address))
            };
            drop(states.wait_for(|state| !is_there(state)).await);
            sleep(DOWN_GRACE).await;
        };
        let reply = tokio::select! {
            reply = self.exchange(node, address, frame) => reply.map_err(|error| unreachable(&error))?,
            () = gone => return Err(unreachable(&"it is down")),
        };
        postcard::from_bytes(&reply).map_err(|error| unreadable(C::NAME, &error))?
    }

    /// Calls every member that is up, and this node in any case, each for at most `patience`.
    pub(crate) async fn broadcast<C: Call + Clone>(
        &self,
        call: C,
        patience: Duration,
    ) -> Vec<(NodeId, Result<C::Reply>)> {
        let cluster = Arc::clone(&self.0.states.borrow().cluster);
        let others = cluster.up().map(|(node, _)| node).filter(|&node| node != self.0.node);
        let nodes: Vec<_> = others.chain([self.0.node]).collect();
        let calls: Vec<_> = nodes.iter().map(|&node| self.call_within(node, call.clone(), patience)).collect();
        nodes.into_iter().zip(join_all(calls).await).collect()
    }

    pub(crate) async fn call_within<C: Call>(&self, node: NodeId, call: C, patience: Duration) -> Result<C::Reply> {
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

    async fn exchange(&self, node: NodeId, address: SocketAddr, call: Frame) -> io::Result<Vec<u8>> {
        let idle = self.with_idle(node, address, |idle| std::iter::from_fn(|| idle.pop()).find(Connection::is_open));
        let mut connection = match idle {
            Some(connection) => connection,
            None => Connection::new(timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await??)?,
        };
        connection.send(call).await?;
        let reply = connection.receive().await?;
        self.with_idle(node, address, |idle| idle.extend((idle.len() < MAX_IDLE_CONNECTIONS).then_some(connection)));
        Ok(reply)
    }

    fn with_idle<T>(&self, node: NodeId, address: SocketAddr, use_them: impl FnOnce(&mut Vec<Connection>) -> T) -> T {
        let mut idle = self.0.idle.lock();
        let pool = idle.entry(node).or_insert_with(|| (address, Vec::new()));
        if pool.0 != address {
            *pool = (address, Vec::new());
        }
        use_them(&mut pool.1)
    }

    pub(crate) async fn listen(self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                // A connection ends when its peer closes it, which is no news.
                Ok((stream, _)) => self.0.tasks.spawn(self.clone().answer(stream).map(drop)),
                Err(error) => {
                    tracing::warn!("cannot accept a connection from another node: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn answer(self, stream: TcpStream) -> io::Result<()> {
        let mut connection = Connection::new(stream)?;
        loop {
            let handling = self.dispatch(&connection.receive().await?);
            let reply = match handling {
                Ok(handling) => handling.await.map_err(|error| Kind::TooLarge.because(error)),
                Err(failure) => Err(failure),
            };
            connection.send(reply.or_else(|failure| Frame::new(&Err::<(), _>(failure)))?).await?;
        }
    }

    fn dispatch(&self, frame: &[u8]) -> Result<BoxFuture<'static, io::Result<Frame>>> {
        let (envelope, call): (Envelope, _) =
            postcard::take_from_bytes(frame).map_err(|error| unreadable("call", &error))?;
        if envelope.protocol != PROTOCOL {
            return Err(unavailable(format_args!("this node speaks protocol {PROTOCOL}, not {}", envelope.protocol)));
        }
        if (envelope.cluster, envelope.to) != (self.0.states.borrow().cluster.id, self.0.node) {
            return Err(unavailable(format_args!("another node has the address of node {}", envelope.to)));
        }
        self.handler(envelope.call)?.handle_encoded(call)
    }
}

fn unreadable(name: &str, error: &postcard::Error) -> model::Failure {
    Kind::Internal.because(format_args!("cannot read a message for [{name}]: {error}"))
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
