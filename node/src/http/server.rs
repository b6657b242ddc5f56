//! Accepts connections, and speaks on each whichever of HTTP/1.1 and HTTP/2 its client starts with.

use std::pin::pin;
use std::sync::Arc;

use axum::Router;
use axum::http::Request;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tower::ServiceExt;

use super::connections::{Connections, Place, SWEEP_INTERVAL};
use super::lenient::Lenient;
use crate::tls::Https;

/// The requests that one connection of HTTP/2 may have under way.
const STREAMS: u32 = 128;
/// So much of a body may arrive before its request has room in the [budget](super::Budgets). A connection of HTTP/1.1
/// buffers about as much.
const STREAM_WINDOW: u32 = 256 << 10;
/// Enough for the longest URL that hyper takes.
const HEADER_BYTES: u32 = 128 << 10;

/// Serves until `close` resolves and the requests in flight have ended. Idle connections are closed at once.
pub(crate) async fn serve(
    mut listener: TcpListener,
    tls: Https,
    router: Router,
    connections: Arc<Connections>,
    close: impl Future<Output = ()>,
) {
    let (shutdown, mut close) = (GracefulShutdown::new(), pin!(close));
    let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
    // A node that stood still must not hold that against its clients.
    sweeps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let stream = tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => stream,
            _ = sweeps.tick() => {
                connections.sweep();
                continue;
            }
            () = &mut close => break,
        };
        let Some(place) = connections.admit().map(Arc::new) else { continue };
        if let Err(error) = stream.set_nodelay(true) {
            tracing::debug!(%error, "cannot set TCP_NODELAY");
        }
        let conversation = converse(stream, tls.clone(), router.clone(), place.clone(), shutdown.watcher());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = conversation => {}
                () = place.lost() => tracing::debug!("closing a connection that has lost its place"),
            }
        });
    }
    drop(listener);
    shutdown.shutdown().await;
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    tls: Https,
    router: Router,
    place: Arc<Place>,
    watcher: Watcher,
) {
    let stream = match tls.secure(stream).await {
        Ok(stream) => stream,
        Err(error) => return tracing::debug!(%error, "a handshake failed"),
    };
    let router = router.map_request(move |mut request: Request<_>| {
        request.extensions_mut().insert(place.line());
        request
    });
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
