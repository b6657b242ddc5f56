//! Accepts connections, and speaks on each whichever of HTTP/1.1 and HTTP/2 its client starts with.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

use super::Tls;
use super::listener::Lenient;

/// The requests that one connection of HTTP/2 may have under way.
const STREAMS: u32 = 128;
/// So much of a body may arrive before its request has room in the [budget](super::Budget). A connection of HTTP/1.1
/// buffers about as much.
const STREAM_WINDOW: u32 = 256 << 10;
/// Enough for the longest URL that hyper takes.
const HEADER_BYTES: u32 = 128 << 10;

#[derive(Default)]
pub(crate) struct Connections {
    opened: AtomicU64,
    closed: AtomicU64,
}

impl Connections {
    /// How many are open, and how many there have been.
    pub(crate) fn count(&self) -> (u64, u64) {
        let (closed, opened) = (self.closed.load(Ordering::Relaxed), self.opened.load(Ordering::Relaxed));
        (opened.saturating_sub(closed), opened)
    }
}

/// Serves until `close` resolves and the requests in flight have ended. Idle connections are closed at once.
pub(crate) async fn serve(
    mut listener: TcpListener,
    tls: Tls,
    router: Router,
    connections: Arc<Connections>,
    close: impl Future<Output = ()>,
) {
    let (shutdown, mut close) = (GracefulShutdown::new(), pin!(close));
    loop {
        let stream = tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => stream,
            () = &mut close => break,
        };
        if let Err(error) = stream.set_nodelay(true) {
            tracing::debug!(%error, "cannot set TCP_NODELAY");
        }
        let (conversation, connections) =
            (converse(stream, tls.clone(), router.clone(), shutdown.watcher()), connections.clone());
        tokio::spawn(async move {
            connections.opened.fetch_add(1, Ordering::Relaxed);
            conversation.await;
            connections.closed.fetch_add(1, Ordering::Relaxed);
        });
    }
    drop(listener);
    shutdown.shutdown().await;
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    tls: Tls,
    router: Router,
    watcher: Watcher,
) {
    let stream = match tls.secure(stream).await {
        Ok(stream) => stream,
        Err(error) => return tracing::debug!(%error, "a handshake failed"),
    };
    let mut protocols = Builder::new(TokioExecutor::new());
    // Bodies that wait their turn fill their windows. With a smaller one for the connection they would fill that too,
    // and stall the very bodies that they wait for.
    protocols
        .http2()
        .max_concurrent_streams(STREAMS)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(2 * STREAMS * STREAM_WINDOW)
        .max_header_list_size(HEADER_BYTES);
    let connection = protocols.serve_connection(TokioIo::new(Lenient::new(stream)), TowerToHyperService::new(router));
    if let Err(error) = watcher.watch(connection.into_owned()).await {
        tracing::debug!(%error, "a connection failed");
    }
}
