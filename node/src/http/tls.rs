//! HTTPS, with a certificate that is replaced when its files are. Connections that are open go on.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use crate::reload;

const HANDSHAKE: Duration = Duration::from_secs(10);

/// How a port's connections are secured. The default leaves them plain.
#[derive(Clone, Default)]
pub(crate) struct Tls(Option<TlsAcceptor>);

#[derive(Debug)]
struct Current(RwLock<Arc<CertifiedKey>>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.0.read().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

impl Tls {
    /// Reads the two files, and follows them from now on.
    pub(crate) fn from_files(chain: PathBuf, key: PathBuf) -> Result<Self> {
        let read = |path: &PathBuf| fs::read(path).map_err(reload::about(path));
        let read = move || Ok([read(&chain)?, read(&key)?]);
        let files = read()?;
        let current = Arc::new(Current(RwLock::new(certified(&files)?)));
        let config = ServerConfig::builder_with_provider(provider().into());
        let mut config =
            config.with_safe_default_protocol_versions()?.with_no_client_auth().with_cert_resolver(current.clone());
        config.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Vec::from).into();
        reload::follow(files, read, move |files| match certified(files) {
            Ok(next) => {
                *current.0.write().unwrap_or_else(PoisonError::into_inner) = next;
                tracing::info!("serving a new certificate");
            }
            Err(error) => tracing::error!("keeping the old certificate: {error:#}"),
        })?;
        Ok(Self(Some(Arc::new(config).into())))
    }

    pub(crate) fn scheme(&self) -> &'static str {
        if self.0.is_some() { "https" } else { "http" }
    }

    pub(super) async fn secure<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
    ) -> io::Result<Either<S, Box<TlsStream<S>>>> {
        let Some(acceptor) = &self.0 else { return Ok(Either::Left(stream)) };
        // Boxed, or every plain connection would have room for its buffers.
        Ok(Either::Right(Box::new(Box::pin(timeout(HANDSHAKE, acceptor.accept(stream))).await??)))
    }
}

#[expect(deprecated, reason = "the Kubernetes client links ring, and one library for TLS is enough")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// No error of PEM is passed on, since one may quote a line of the key.
fn certified(files: &[Vec<u8>; 2]) -> Result<Arc<CertifiedKey>> {
    let [chain, key] = files.each_ref().map(|pem| pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty()).context("--tls-cert holds no certificates in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key).ok().context("--tls-key holds no unencrypted private key in PEM")?;
    Ok(CertifiedKey::from_der(chain, key, &provider()).context("--tls-key does not fit --tls-cert")?.into())
}
