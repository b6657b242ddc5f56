//! TLS on the port of the HTTP API.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use model::PEER_NAME;
use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use super::{Certificate, provider};

const HANDSHAKE: Duration = Duration::from_secs(10);

/// How a port's connections are secured. The default leaves them plain.
#[derive(Clone, Default)]
pub(crate) struct Https(Option<TlsAcceptor>);

#[derive(Debug)]
struct Choice {
    usual: Certificate,
    /// For the operator, which knows the cluster's own authority, but not who issued `usual`, or for which names.
    as_peer: Option<Certificate>,
}

impl ResolvesServerCert for Choice {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let as_peer = self.as_peer.as_ref().filter(|_| hello.server_name() == Some(PEER_NAME));
        Some(as_peer.unwrap_or(&self.usual).borrow().clone())
    }
}

impl Https {
    pub(super) fn new(usual: Certificate, as_peer: Option<Certificate>) -> Result<Self, rustls::Error> {
        let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        let mut config = config.with_no_client_auth().with_cert_resolver(Arc::new(Choice { usual, as_peer }));
        config.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Vec::from).into();
        Ok(Self(Some(Arc::new(config).into())))
    }

    pub(crate) fn scheme(&self) -> &'static str {
        if self.0.is_some() { "https" } else { "http" }
    }

    pub(crate) async fn secure<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
    ) -> io::Result<Either<S, Box<TlsStream<S>>>> {
        let Some(acceptor) = &self.0 else { return Ok(Either::Left(stream)) };
        // Boxed, or every plain connection would have room for its buffers.
        Ok(Either::Right(Box::new(Box::pin(timeout(HANDSHAKE, acceptor.accept(stream))).await??)))
    }
}
