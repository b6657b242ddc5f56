//! The operator's client of a cluster's HTTP API.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, Request, StatusCode, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, Limited};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use model::{ClusterRecord, PEER_NAME};
use percent_encoding::{NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::time::timeout;

const GREETING_TIMEOUT: Duration = Duration::from_secs(2);
const GREETED_MEMBERS: usize = 3;

/// A node waits up to 30 seconds for the others to have a change, and as long again for a new index to start.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
const MAX_REPLY_BYTES: usize = 8 << 20;
const UNKNOWN_PASSWORD: &str = "the nodes have yet to get the operator's password";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum ApiError {
    /// The request is at fault, in the node's words.
    #[error("{0}")]
    Refused(String),
    /// It may pass.
    #[error("{0}")]
    Unavailable(String),
}

impl ApiError {
    pub(crate) fn unavailable(why: impl ToString) -> Self {
        Self::Unavailable(why.to_string())
    }
}

/// How the operator tells the nodes of one cluster from anything else, and what it shows them.
#[derive(Clone)]
pub(crate) struct Credentials {
    client: Client<HttpsConnector<HttpConnector>, String>,
    scheme: &'static str,
    authorization: String,
}

impl Credentials {
    /// Without the cluster's `authority`, as PEM, it speaks plain HTTP.
    pub(crate) fn new(user: &str, password: &str, authority: Option<&[u8]>) -> Self {
        let tls = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let tls = tls.expect("ring has them all").with_root_certificates(roots(authority.unwrap_or_default()));
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls.with_no_client_auth())
            .https_or_http()
            .with_server_name_resolver(FixedServerNameResolver::new(PEER_NAME.try_into().expect("it is a DNS name")));
        Self {
            client: Client::builder(TokioExecutor::new()).build(connector.enable_http1().build()),
            scheme: if authority.is_some() { "https" } else { "http" },
            authorization: format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))),
        }
    }
}

pub(crate) fn roots(pem: &[u8]) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
    roots
}

#[expect(deprecated, reason = "the Kubernetes client links ring, and one library for TLS is enough")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// One node, which has shown that it belongs to the cluster.
pub(crate) struct ClusterApi {
    credentials: Credentials,
    address: SocketAddr,
}

impl ClusterApi {
    /// The address of a member may have gone to a pod of another cluster, so each is asked whose it is.
    pub(crate) async fn connect(cluster: &ClusterRecord, credentials: &Credentials) -> Result<Self, ApiError> {
        let mut why = "no node of the cluster is up".to_owned();
        for (_, member) in cluster.up().take(GREETED_MEMBERS) {
            let api = Self { credentials: credentials.clone(), address: member.profile.http };
            let is_ours = |root: &Value| root["cluster_uuid"] == cluster.id.to_string();
            why = match timeout(GREETING_TIMEOUT, api.get("/")).await {
                Ok(Ok(Some(root))) if is_ours(&root) => return Ok(api),
                Ok(Err(ApiError::Unavailable(why))) if why == UNKNOWN_PASSWORD => why,
                _ => format!("no node answers the operator; if that lasts, let it reach port {}", api.address.port()),
            };
        }
        Err(ApiError::Unavailable(why))
    }

    /// `None` if there is no such thing.
    pub(crate) async fn get(&self, path: &str) -> Result<Option<Value>, ApiError> {
        match self.send(Method::GET, path, String::new()).await? {
            (StatusCode::NOT_FOUND, _) => Ok(None),
            reply => success(reply).map(Some),
        }
    }

    pub(crate) async fn put(&self, path: &str, body: &Value) -> Result<(), ApiError> {
        success(self.send(Method::PUT, path, body.to_string()).await?).map(drop)
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<(), ApiError> {
        success(self.send(Method::POST, path, body.to_string()).await?).map(drop)
    }

    /// Succeeds too if there is no such thing.
    pub(crate) async fn delete(&self, path: &str) -> Result<(), ApiError> {
        match self.send(Method::DELETE, path, String::new()).await? {
            (StatusCode::NOT_FOUND, _) => Ok(()),
            reply => success(reply).map(drop),
        }
    }

    async fn send(&self, method: Method, path: &str, body: String) -> Result<(StatusCode, Value), ApiError> {
        let exchange = async {
            let Credentials { client, scheme, authorization } = &self.credentials;
            let request = Request::builder().method(method).uri(format!("{scheme}://{}{path}", self.address));
            let request = request.header(header::AUTHORIZATION, authorization);
            let request = request.header(header::CONTENT_TYPE, "application/json").body(body)?;
            let (head, body) = client.request(request).await?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await.map_err(anyhow::Error::from_boxed)?;
            anyhow::Ok((head.status, serde_json::from_slice(&body.to_bytes())?))
        };
        let outcome = timeout(REQUEST_TIMEOUT, exchange).await.unwrap_or_else(|late| Err(late.into()));
        outcome.map_err(|error| ApiError::Unavailable(format!("a node did not answer: {error:#}")))
    }
}

/// A name as one segment of a path.
pub(crate) fn segment(name: &str) -> PercentEncode<'_> {
    utf8_percent_encode(name, NON_ALPHANUMERIC)
}

fn success((status, body): (StatusCode, Value)) -> Result<Value, ApiError> {
    if status.is_success() {
        return Ok(body);
    } else if status == StatusCode::UNAUTHORIZED {
        return Err(ApiError::unavailable(UNKNOWN_PASSWORD));
    }
    let causes = std::iter::successors(body.get("error"), |error| error.get("caused_by"));
    let reasons: Vec<_> = causes.filter_map(|error| error["reason"].as_str().or(error.as_str())).collect();
    let reason = if reasons.is_empty() { status.to_string() } else { reasons.join(": ") };
    let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    Err(if may_pass { ApiError::Unavailable(reason) } else { ApiError::Refused(reason) })
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum::routing::get;
    use model::{ClusterId, DEFAULT_POOL, IndexDefaults, NodeId, Profile};
    use tokio::net::TcpListener;

    use super::*;

    async fn member_of(cluster: ClusterId, name: &str) -> Profile {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let http = listener.local_addr().unwrap();
        let root = get(move || async move { format!(r#"{{"cluster_uuid": "{cluster}"}}"#) });
        tokio::spawn(axum::serve(listener, Router::new().route("/", root)).into_future());
        Profile { name: name.into(), host: name.into(), pool: DEFAULT_POOL.into(), transport: None, http }
    }

    #[tokio::test]
    async fn a_node_of_another_cluster_at_a_members_address_is_passed_over() {
        let credentials = Credentials::new("ada", "correct horse", None);
        let mut cluster = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        cluster.join(NodeId(0), member_of(ClusterId(2), "logs-0").await);
        assert!(matches!(ClusterApi::connect(&cluster, &credentials).await, Err(ApiError::Unavailable(_))));

        let ours = member_of(cluster.id, "logs-1").await;
        cluster.join(NodeId(1), ours.clone());
        assert_eq!(ClusterApi::connect(&cluster, &credentials).await.unwrap().address, ours.http);
    }
}
