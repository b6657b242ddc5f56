//! Mutual TLS between nodes. Every node has a certificate for one name, from an authority that is its cluster's alone.

use std::io;
use std::sync::Arc;

use model::PEER_NAME;
use rustls::crypto::CryptoProvider;
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::TLS13;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, TlsStream};

/// What a node shows to the others, and whom it trusts.
#[derive(Clone)]
pub struct PeerTls {
    acceptor: TlsAcceptor,
    connector: TlsConnector,
}

impl PeerTls {
    pub fn new(
        certificate: Arc<CertifiedKey>,
        authorities: RootCertStore,
        provider: Arc<CryptoProvider>,
    ) -> Result<Self, rustls::Error> {
        let (certificate, authorities) = (Arc::new(SingleCertAndKey::from(certificate)), Arc::new(authorities));
        let verifier = WebPkiClientVerifier::builder_with_provider(authorities.clone(), provider.clone()).build();
        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(verifier.map_err(|error| rustls::Error::General(error.to_string()))?)
            .with_cert_resolver(certificate.clone());
        // A resumed session would outlive its certificate.
        server.send_tls13_tickets = 0;
        let client = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&TLS13])?
            .with_root_certificates(authorities)
            .with_client_cert_resolver(certificate);
        Ok(Self { acceptor: Arc::new(server).into(), connector: Arc::new(client).into() })
    }

    pub(super) async fn accept(self, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        Ok(self.acceptor.accept(stream).await?.into())
    }

    pub(super) async fn connect(self, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        Ok(self.connector.connect(PEER_NAME.try_into().expect("it is a DNS name"), stream).await?.into())
    }
}
