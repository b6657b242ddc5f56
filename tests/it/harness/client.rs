//! A small JSON client.

use std::net::TcpStream;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::PATIENCE;

#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    scheme: &'static str,
    address: String,
    authorization: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    /// A body that is not JSON is kept as one string.
    pub body: Value,
}

fn agent(patience: Duration, tls: TlsConfig) -> Agent {
    let config = Agent::config_builder().proxy(None).http_status_as_error(false).accept_encoding("identity");
    config.timeout_connect(Some(patience)).timeout_per_read(Some(patience)).tls_config(tls).build().new_agent()
}

impl Client {
    pub(super) fn new(address: &str) -> Self {
        Self::with_patience(address, PATIENCE)
    }

    /// A client that gives a request up after this long a silence.
    pub(crate) fn with_patience(address: &str, patience: Duration) -> Self {
        let agent = agent(patience, TlsConfig::default());
        Self { agent, scheme: "http", address: address.to_owned(), authorization: None }
    }

    /// A client that speaks HTTPS, and trusts this certificate in PEM.
    pub(crate) fn trusting(&self, authority: &str) -> Self {
        let roots = RootCerts::new_with_certs(&[Certificate::from_pem(authority.as_bytes()).unwrap()]);
        #[expect(deprecated, reason = "it is the one provider that is linked")]
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        Self { agent: agent(PATIENCE, tls.root_certs(roots).build()), scheme: "https", ..self.clone() }
    }

    pub(crate) fn as_user(&self, name: &str, password: &str) -> Self {
        self.authorized(format!("Basic {}", STANDARD.encode(format!("{name}:{password}"))))
    }

    /// A client that sends this `Authorization`.
    pub(crate) fn authorized(&self, authorization: String) -> Self {
        Self { authorization: Some(authorization), ..self.clone() }
    }

    /// The host and port.
    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    /// A bare connection, on which a read fails rather than hang.
    #[track_caller]
    pub(crate) fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Fails only if no reply comes. A body's content type follows from the path, unless `headers` gives one.
    pub(crate) fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(String, String)],
        body: &str,
    ) -> Result<Reply, ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{}://{}{path}", self.scheme, self.address));
        if !body.is_empty() && !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
            let has_lines = path.contains("/_bulk") || path.contains("/_msearch");
            request =
                request.header("content-type", if has_lines { "application/x-ndjson" } else { "application/json" });
        }
        let request = self.authorization.iter().fold(request, |request, value| request.header("authorization", value));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut response =
            if body.is_empty() { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body)?) }?;
        let text = response.body_mut().with_config().limit(u64::MAX).read_to_string()?;
        Ok(Reply { status: response.status().as_u16(), body: serde_json::from_str(&text).unwrap_or(text.into()) })
    }

    #[track_caller]
    pub(crate) fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        match self.try_send(method, path, &[], body) {
            Ok(reply) => reply,
            Err(error) => panic!("{method} {path} got no reply: {error}"),
        }
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &body.to_string())
    }

    #[track_caller]
    pub(crate) fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, &body.to_string())
    }

    #[track_caller]
    pub(crate) fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "")
    }

    #[track_caller]
    pub(crate) fn create_index(&self, index: &str, shards: u32, replicas: u32) {
        let settings = json!({"number_of_shards": shards, "number_of_replicas": replicas});
        self.put(&format!("/{index}"), json!({"settings": settings})).ok();
    }

    /// Sends a bulk, and returns what each item says.
    #[track_caller]
    pub(crate) fn bulk(&self, path: &str, objects: &[Value]) -> Vec<Value> {
        let reply = self.send("POST", path, &lines(objects.iter().cloned())).ok();
        reply["items"].as_array().expect("a list of items").iter().map(|item| only(item).clone()).collect()
    }

    /// Indexes documents by id, and makes them searchable.
    #[track_caller]
    pub(crate) fn load(&self, index: &str, documents: impl IntoIterator<Item = (impl ToString, Value)>) {
        let objects =
            documents.into_iter().flat_map(|(id, source)| [json!({"index": {"_id": id.to_string()}}), source]);
        let reply = self.send("POST", &format!("/{index}/_bulk?refresh=true"), &lines(objects)).ok();
        assert_eq!(reply["errors"], false, "{reply}");
    }

    #[track_caller]
    pub(crate) fn refresh(&self, index: &str) {
        self.send("POST", &format!("/{index}/_refresh"), "").ok();
    }

    #[track_caller]
    pub(crate) fn search(&self, index: &str, body: Value) -> Value {
        self.post(&format!("/{index}/_search"), body).ok()
    }

    #[track_caller]
    pub(crate) fn count(&self, index: &str, query: Value) -> usize {
        let reply = self.post(&format!("/{index}/_count"), json!({"query": query})).ok();
        reply["count"].as_u64().expect("a count") as usize
    }

    /// The sum of a metric over all of its labels.
    #[track_caller]
    pub(crate) fn metric(&self, name: &str) -> f64 {
        self.try_metric("/_prometheus/metrics", name).unwrap_or_else(|| panic!("there is no metric {name}"))
    }

    /// The same at any path. A name that ends in labels picks one series.
    #[track_caller]
    pub(crate) fn try_metric(&self, path: &str, name: &str) -> Option<f64> {
        let text = self.get(path).text();
        let lines = text.lines().filter_map(|line| line.strip_prefix(name)).filter(|rest| rest.starts_with(['{', ' ']));
        lines.map(|rest| rest.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|sum, value| sum + value)
    }
}

impl Reply {
    /// The body of a reply that must be a success.
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "status {}: {}", self.status, self.body);
        self.body
    }

    /// The same, in plain text.
    #[track_caller]
    pub(crate) fn text(self) -> String {
        self.ok().as_str().expect("plain text").to_owned()
    }

    /// The error of a reply that must have this status, as JSON text.
    #[track_caller]
    pub(crate) fn refused(self, status: u16) -> String {
        assert_eq!(self.status, status, "{}", self.body);
        self.body["error"].to_string()
    }
}

/// Objects, one to a line.
pub(crate) fn lines(objects: impl IntoIterator<Item = Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}

/// The value of an object that must have one member, such as the `nodes` of a node that is alone.
#[track_caller]
pub(crate) fn only(object: &Value) -> &Value {
    let members = object.as_object().expect("an object");
    assert_eq!(members.len(), 1, "{object}");
    members.values().next().unwrap()
}
