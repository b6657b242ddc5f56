//! Calls and replies over TCP: a length, then that many bytes.
//!
//! A connection carries one call at a time. So a file or a large batch never delays a heartbeat, and closing the
//! connection is all that cancelling takes.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Buf;
use futures::FutureExt;
use model::Kind;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsStream;
use tokio_util::either::Either;

use super::{MAX_MESSAGE_BYTES, PeerTls, wire};
use crate::{Answer, Answering, Network};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_IDLE_CONNECTIONS: usize = 64;
/// Anybody may start a handshake. Past this many the oldest is dropped, so that none holds a place against a node.
const MAX_HANDSHAKES: usize = 512;

#[derive(Default)]
pub(crate) struct Tcp {
    tls: Option<watch::Receiver<PeerTls>>,
    listener: Mutex<Option<TcpListener>>,
    idle: Mutex<HashMap<SocketAddr, Vec<Connection>>>,
}

impl Tcp {
    pub(crate) fn new(tls: Option<watch::Receiver<PeerTls>>) -> Self {
        Self { tls, ..Self::default() }
    }

    fn tls(&self) -> Option<PeerTls> {
        self.tls.as_ref().map(|tls| tls.borrow().clone())
    }

    async fn connection(&self, address: SocketAddr) -> io::Result<Connection> {
        let reuse = |idle: &mut Vec<Connection>| std::iter::from_fn(|| idle.pop()).find(Connection::is_open);
        if let Some(connection) = self.idle.lock().get_mut(&address).and_then(reuse) {
            return Ok(connection);
        }
        // A new connection may mean that a node has moved, and left those to its old address behind.
        self.idle.lock().retain(|_, idle| idle.iter().any(Connection::is_open));
        let stream = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await??;
        // Boxed, or every call would have room for a handshake.
        Box::pin(Connection::new(stream, self.tls(), PeerTls::connect)).await.inspect_err(|error| {
            if error.kind() == io::ErrorKind::InvalidData {
                tracing::warn!(%address, "TLS with another node has failed: {error}");
            }
        })
    }
}

#[async_trait]
impl Network for Tcp {
    async fn bind(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind(address).await?;
        self.listener.lock().insert(listener).local_addr()
    }

    async fn serve(&self, answer: Answer) {
        let Some(listener) = self.listener.lock().take() else { return };
        let (mut connections, mut handshakes) = (JoinSet::new(), VecDeque::<oneshot::Sender<()>>::new());
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (place, lost) = oneshot::channel();
                    handshakes.retain(|place| !place.is_closed());
                    handshakes.truncate(MAX_HANDSHAKES - 1);
                    handshakes.push_front(place);
                    connections.spawn(answer_calls(stream, self.tls(), lost, answer.clone()));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection from another node: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            }
            // A connection ends when its peer closes it, which is no news.
            while connections.try_join_next().is_some() {}
        }
    }

    async fn exchange(&self, address: SocketAddr, call: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut connection = self.connection(address).await?;
        connection.send(call).await?;
        let reply = connection.receive().await?;
        let mut idle = self.idle.lock();
        let idle = idle.entry(address).or_default();
        idle.extend((idle.len() < MAX_IDLE_CONNECTIONS).then_some(connection));
        Ok(reply)
    }
}

async fn answer_calls(
    stream: TcpStream,
    tls: Option<PeerTls>,
    lost: oneshot::Receiver<()>,
    answer: Answer,
) -> io::Result<()> {
    let mut connection = tokio::select! {
        biased;
        connection = Connection::new(stream, tls, PeerTls::accept) => connection?,
        _ = lost => return Ok(()),
    };
    loop {
        let Answering { reply, is_cancellable } = answer(connection.receive().await?);
        let reply = tokio::select! {
            biased;
            reply = AssertUnwindSafe(reply).catch_unwind() => reply,
            _ = connection.0.fill_buf(), if is_cancellable => return Ok(()),
        };
        // A broken connection would have the caller try the same on every other copy.
        let panicked = |_| wire::encode_failure(Kind::Internal.because("another node hit a bug: see its log"));
        connection.send(reply.unwrap_or_else(panicked)).await?;
    }
}

struct Connection(BufReader<Either<TcpStream, Box<TlsStream<TcpStream>>>>);

impl Connection {
    async fn new<F: Future<Output = io::Result<TlsStream<TcpStream>>>>(
        stream: TcpStream,
        tls: Option<PeerTls>,
        handshake: fn(PeerTls, TcpStream) -> F,
    ) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(match tls {
            None => Either::Left(stream),
            Some(tls) => Either::Right(Box::new(timeout(CONNECT_TIMEOUT, handshake(tls, stream)).await??)),
        })))
    }

    /// Whether an idle connection is still open, as far as this side has heard.
    fn is_open(&self) -> bool {
        let socket = match self.0.get_ref() {
            Either::Left(plain) => plain,
            Either::Right(secured) => secured.get_ref().0,
        };
        socket.try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    async fn send(&mut self, message: Vec<u8>) -> io::Result<()> {
        let len = (message.len() as u32).to_le_bytes();
        self.0.get_mut().write_all_buf(&mut Buf::chain(len.as_slice(), message.as_slice())).await?;
        self.0.get_mut().flush().await
    }

    async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let len = self.0.read_u32_le().await? as usize;
        if len > MAX_MESSAGE_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A length alone reserves little: the buffer grows as the bytes arrive.
        let mut bytes = Vec::with_capacity(len.min(8 << 20));
        (&mut self.0).take(len as u64).read_to_end(&mut bytes).await?;
        if bytes.len() == len { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::{Notify, mpsc};

    use super::*;

    async fn serve(answer: impl Fn(Vec<u8>) -> Answering + Send + Sync + 'static) -> SocketAddr {
        serve_as(Tcp::default(), answer).await
    }

    async fn serve_as(server: Tcp, answer: impl Fn(Vec<u8>) -> Answering + Send + Sync + 'static) -> SocketAddr {
        let address = server.bind(([127, 0, 0, 1], 0).into()).await.unwrap();
        tokio::spawn(async move { server.serve(Arc::new(answer)).await });
        address
    }

    #[tokio::test]
    async fn a_call_ends_with_its_caller_only_if_it_is_cancellable() {
        struct Step(mpsc::UnboundedSender<(&'static str, u8)>, u8);
        impl Drop for Step {
            fn drop(&mut self) {
                self.0.send(("ended", self.1)).ok();
            }
        }
        let ((tell, mut news), finish) = (mpsc::unbounded_channel(), Arc::new(Notify::new()));
        let finished = finish.clone();
        let address = serve(move |call| {
            tell.send(("began", call[0])).unwrap();
            let (step, finished) = (Step(tell.clone(), call[0]), finished.clone());
            let reply = async move {
                finished.notified().await;
                step.0.send(("finished", step.1)).unwrap();
                Vec::new()
            };
            Answering { reply: reply.boxed(), is_cancellable: call[0] == 1 }
        })
        .await;
        let client = Tcp::default();
        for call in [0, 1] {
            tokio::select! {
                _ = client.exchange(address, vec![call]) => unreachable!(),
                began = news.recv() => assert_eq!(began, Some(("began", call))),
            }
        }
        assert_eq!(news.recv().await, Some(("ended", 1)));
        finish.notify_one();
        assert_eq!(news.recv().await, Some(("finished", 0)));
    }

    #[tokio::test]
    async fn with_tls_a_call_passes_only_between_nodes_of_one_cluster() {
        let [ours, theirs] =
            [(); 2].map(|()| rcgen::generate_simple_self_signed([model::PEER_NAME.to_owned()]).unwrap());
        let node = |showing: &rcgen::CertifiedKey<rcgen::KeyPair>, trusting: &rcgen::CertifiedKey<_>| {
            #[expect(deprecated, reason = "it is the one provider that is linked")]
            let (provider, mut roots) = (rustls::crypto::ring::default_provider(), rustls::RootCertStore::empty());
            roots.add(trusting.cert.der().clone()).unwrap();
            let (chain, key) =
                (vec![showing.cert.der().clone()], showing.signing_key.serialize_der().try_into().unwrap());
            let certificate = rustls::sign::CertifiedKey::from_der(chain, key, &provider).unwrap();
            Tcp::new(Some(watch::channel(PeerTls::new(certificate.into(), roots, provider.into()).unwrap()).1))
        };
        let echo = |call| Answering { reply: std::future::ready(call).boxed(), is_cancellable: true };
        let (server, client) = (serve_as(node(&ours, &ours), echo).await, node(&ours, &ours));
        for call in [vec![1], vec![2; 3 << 20], Vec::new()] {
            assert!(client.exchange(server, call.clone()).await.unwrap() == call);
            assert!(client.idle.lock()[&server].iter().map(Connection::is_open).eq([true]));
        }
        assert!(node(&theirs, &ours).exchange(server, vec![1]).await.is_err());
        assert!(Tcp::default().exchange(server, vec![1]).await.is_err());
        assert!(client.exchange(serve_as(node(&theirs, &ours), echo).await, vec![1]).await.is_err());
    }

    #[tokio::test]
    async fn a_panic_fails_its_call_and_does_not_pass_for_a_node_that_is_away() {
        let address =
            serve(|_| Answering { reply: async { panic!("on purpose") }.boxed(), is_cancellable: false }).await;
        let reply = Tcp::default().exchange(address, Vec::new()).await.unwrap();
        assert_eq!(postcard::from_bytes::<crate::Result<u64>>(&reply).unwrap().unwrap_err().kind, Kind::Internal);
    }
}
