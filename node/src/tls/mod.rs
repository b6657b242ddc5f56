//! Certificates from files, for clients and for the other nodes. When the files change, new connections get the new
//! certificate, and those that are open go on.

mod https;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cluster::PeerTls;
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;

pub(crate) use self::https::Https;
use crate::{Flags, reload};

type Certificate = watch::Receiver<Arc<CertifiedKey>>;

/// For the HTTP API, and for the other nodes.
pub(crate) fn from_flags(flags: &Flags) -> Result<(Https, Option<watch::Receiver<PeerTls>>)> {
    let (peers, as_peer) = match (&flags.transport_cert, &flags.transport_key, &flags.transport_ca) {
        (Some(chain), Some(key), Some(authorities)) => {
            let own = follow([chain, key], |[chain, key]| certified("transport", chain, key))?;
            (Some(follow([chain, key, authorities], peer_tls)?), Some(own))
        }
        _ if flags.cluster.is_some() && !flags.transport_listen.ip().to_canonical().is_loopback() => bail!(
            "without TLS a node listens for others only on loopback, not on {}: give it --transport-cert",
            flags.transport_listen
        ),
        _ => (None, None),
    };
    let https = match (&flags.tls_cert, &flags.tls_key) {
        (Some(chain), Some(key)) => {
            Https::new(follow([chain, key], |[chain, key]| certified("tls", chain, key))?, as_peer)?
        }
        _ => Https::default(),
    };
    Ok((https, peers))
}

/// What some files amount to, from now on. While they are faulty, it stays as it was.
fn follow<T: Send + Sync + 'static, const N: usize>(
    paths: [&PathBuf; N],
    parse: fn(&[Vec<u8>; N]) -> Result<T>,
) -> Result<watch::Receiver<T>> {
    let (file, paths) = (paths[0].clone(), paths.map(PathBuf::clone));
    let read = move || {
        let mut files = [const { Vec::new() }; N];
        std::iter::zip(&mut files, &paths).try_for_each(|(file, path)| read_pem(path).map(|pem| *file = pem))?;
        Ok(files)
    };
    let files = read()?;
    let (current, receiver) = watch::channel(parse(&files)?);
    reload::follow(files, read, move |files| match parse(files) {
        Ok(next) => {
            current.send_replace(next);
            tracing::info!(?file, "using a new certificate");
        }
        Err(error) => tracing::error!("keeping the old certificate: {error:#}"),
    })?;
    Ok(receiver)
}

fn read_pem(path: &Path) -> std::io::Result<Vec<u8>> {
    Ok(fs::read_to_string(path).map_err(reload::about(path))?.trim_start_matches('\u{feff}').into())
}

fn peer_tls([chain, key, authorities]: &[Vec<u8>; 3]) -> Result<PeerTls> {
    let mut roots = RootCertStore::empty();
    for authority in certificates("--transport-ca", authorities)? {
        roots.add(authority).context("--transport-ca")?;
    }
    Ok(PeerTls::new(certified("transport", chain, key)?, roots, provider())?)
}

/// `flags` starts the names of the two flags. No error of PEM is passed on, since one may quote a line of the key.
fn certified(flags: &str, chain: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>> {
    let chain = certificates(&format!("--{flags}-cert"), chain)?;
    let key = PrivateKeyDer::from_pem_slice(key).ok();
    let key = key.with_context(|| format!("--{flags}-key holds no unencrypted private key in PEM"))?;
    let certified = CertifiedKey::from_der(chain, key, &provider());
    Ok(certified.with_context(|| format!("--{flags}-key does not fit --{flags}-cert"))?.into())
}

fn certificates(flag: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    all.filter(|all| !all.is_empty()).with_context(|| format!("{flag} holds no certificates in PEM"))
}

#[expect(deprecated, reason = "the Kubernetes client links ring, and one library for TLS is enough")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
