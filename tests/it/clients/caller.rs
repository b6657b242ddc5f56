//! A client that labels its requests as a real one does, and holds every reply to the rules that all of them need.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;

use crate::harness::{Client, PATIENCE, Reply, lines};

pub(super) struct Caller {
    agent: Agent,
    address: String,
    content_type: &'static str,
    accept: &'static str,
    gzips: bool,
}

impl Caller {
    pub(super) fn new(node: &Client, content_type: &'static str) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_per_read(Some(PATIENCE));
        let (agent, address) = (config.build().new_agent(), node.address().to_owned());
        Self { agent, address, content_type, accept: "*/*", gzips: false }
    }

    pub(super) fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    pub(super) fn gzipping(self) -> Self {
        Self { gzips: true, ..self }
    }

    /// The status, and the reply as it was written.
    #[track_caller]
    pub(super) fn exchange(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = request.header("content-type", self.content_type).header("accept", self.accept);
        let mut response = match (body, self.gzips) {
            ("", _) => self.agent.run(request.body(()).unwrap()),
            (_, false) => self.agent.run(request.body(body).unwrap()),
            (_, true) => self.agent.run(request.header("content-encoding", "gzip").body(gzip(body)).unwrap()),
        }
        .unwrap();
        assert_eq!(response.headers()["x-elastic-product"], "Elasticsearch");
        let text = response.body_mut().read_to_string().unwrap();
        if text.starts_with(['{', '[']) {
            assert_eq!(response.headers()["content-type"], "application/json");
        }
        (response.status().as_u16(), text)
    }

    #[track_caller]
    pub(super) fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let (status, text) = self.exchange(method, path, body);
        Reply { status, body: serde_json::from_str(&text).unwrap_or(text.into()) }
    }

    #[track_caller]
    pub(super) fn status(&self, method: &str, path: &str) -> u16 {
        self.exchange(method, path, "").0
    }

    #[track_caller]
    pub(super) fn get(&self, path: &str) -> Value {
        self.send("GET", path, "").ok()
    }

    /// Sends one object, which must be accepted.
    #[track_caller]
    pub(super) fn call(&self, method: &str, path: &str, body: Value) -> Value {
        self.send(method, path, &body.to_string()).ok()
    }

    /// Posts objects, one to a line.
    #[track_caller]
    pub(super) fn post_lines(&self, path: &str, objects: impl IntoIterator<Item = Value>) -> Value {
        self.send("POST", path, &lines(objects)).ok()
    }
}

pub(super) fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Checks that an object has each of some dotted paths, and no null there.
#[track_caller]
pub(super) fn require(object: &Value, paths: &str) {
    for path in paths.split_whitespace() {
        let found = object.pointer(&format!("/{}", path.replace('.', "/")));
        assert!(found.is_some_and(|value| !value.is_null()), "no {path} in {object}");
    }
}

/// The status of each item of a bulk, all of which must be named after `action`. A failed one must say why.
#[track_caller]
pub(super) fn statuses(reply: &Value, action: &str) -> Vec<u64> {
    let items = reply["items"].as_array().unwrap().iter().map(|item| &item[action]);
    let failed: Vec<_> = items.clone().filter(|item| item["status"].as_u64() >= Some(300)).collect();
    assert!(failed.iter().all(|item| item["error"]["type"].is_string() && item["error"]["reason"].is_string()));
    assert_eq!(reply["errors"], !failed.is_empty(), "{reply}");
    items.map(|item| item["status"].as_u64().unwrap_or_else(|| panic!("no status for {action} in {reply}"))).collect()
}
