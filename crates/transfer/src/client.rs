//! Sends requests to one cluster, and sends them again while it is busy or away.
//!
//! A cluster that has never answered is not waited for, so a wrong address or certificate shows at once.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use backon::{BackoffBuilder, ExponentialBuilder};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE};

use crate::access::{Access, Credentials};
use crate::options::Pace;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// Longer than a bulk waits for a shard.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(150);

/// The most of a server's own words that one message shows.
const MAX_REASON_BYTES: usize = 500;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*').remove(b',');

pub(crate) struct Client {
    agent: Agent,
    /// Without credentials.
    pub(crate) url: String,
    credentials: Credentials,
    retry_for: Duration,
    has_answered: AtomicBool,
}

/// A reply that is no success.
#[derive(Debug)]
struct Refusal {
    status: u16,
    reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "status {}: {}", self.status, self.reason)
    }
}

impl std::error::Error for Refusal {}

/// The status of the reply that caused an error, if one did.
pub(crate) fn status_of(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.status)
}

/// Whether the same request may succeed later.
pub(crate) fn may_pass(status: u16) -> bool {
    matches!(status, 429 | 502..=504)
}

/// A name, or a list of names and patterns, as one segment of a path.
pub(crate) fn segment(name: &str) -> PercentEncode<'_> {
    utf8_percent_encode(name, ESCAPED)
}

/// The path of an endpoint of some indices.
pub(crate) fn path(indices: &str, endpoint: &str) -> String {
    format!("/{}{endpoint}", segment(indices))
}

impl Client {
    pub(crate) fn new(access: &Access, pace: Pace) -> Result<Self> {
        let (url, credentials) = access.split()?;
        let agent = Agent::config_builder()
            .tls_config(access.tls()?)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(SILENCE_TIMEOUT))
            .timeout_per_write(Some(SILENCE_TIMEOUT))
            .max_idle_connections(pace.workers as usize)
            .max_idle_connections_per_host(pace.workers as usize)
            .build()
            .new_agent();
        Ok(Self { agent, url, credentials, retry_for: pace.retry_for, has_answered: AtomicBool::new(false) })
    }

    /// The pauses between the tries of one request.
    pub(crate) fn pauses(&self) -> impl Iterator<Item = Duration> + use<> {
        ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_secs(5))
            .with_total_delay(Some(self.retry_for))
            .without_max_times()
            .with_jitter()
            .build()
    }

    /// A `body` of `null` stands for none.
    pub(crate) fn json(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        serde_json::from_str(&self.send(method, path, body.as_bytes())?).with_context(|| self.unreadable())
    }

    pub(crate) fn get(&self, path: &str) -> Result<Value> {
        self.json("GET", path, &Value::Null)
    }

    /// Makes every acknowledged write visible. A user who may not do that goes without.
    pub(crate) fn refresh(&self, indices: &str) -> Result<()> {
        match self.send("POST", &path(indices, "/_refresh"), b"") {
            Err(error) if status_of(&error) != Some(403) => Err(error),
            _ => Ok(()),
        }
    }

    /// The body of a reply that is a success.
    pub(crate) fn send(&self, method: &str, path: &str, body: &[u8]) -> Result<String> {
        let mut pauses = self.pauses();
        loop {
            let error = match self.send_once(method, path, body) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let is_passing = status_of(&error).map_or_else(|| self.has_answered.load(Ordering::Relaxed), may_pass);
            match pauses.next() {
                Some(pause) if is_passing => thread::sleep(pause),
                _ => {
                    let path = path.split_once('?').map_or(path, |(path, _)| path);
                    return Err(error.context(format!("{method} {}{path}", self.url)));
                }
            }
        }
    }

    pub(crate) fn send_once(&self, method: &str, path: &str, body: &[u8]) -> Result<String> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(authorization) = &self.credentials.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let mut response = if body.is_empty() && method == "GET" {
            self.agent.run(request.body(())?)
        } else {
            let format = if path.contains("/_bulk") { "application/x-ndjson" } else { "application/json" };
            self.agent.run(request.header(CONTENT_TYPE, format).body(body)?)
        }?;
        self.has_answered.store(true, Ordering::Relaxed);
        let status = response.status();
        let reply = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        if status.is_success() {
            return Ok(
                String::from_utf8(reply).map_err(|_| Refusal { status: status.as_u16(), reason: self.unreadable() })?
            );
        }
        let reason = match serde_json::from_slice::<Value>(&reply) {
            _ if status == 401 => "the credentials are missing or wrong".to_owned(),
            Ok(reply) if !reply["error"].is_null() => self.describe(&reply["error"]),
            _ => status.canonical_reason().unwrap_or("no reason").to_owned(),
        };
        Err(Refusal { status: status.as_u16(), reason }.into())
    }

    /// An `error` of the API on one line, with its causes.
    pub(crate) fn describe(&self, error: &Value) -> String {
        let causes = std::iter::successors(Some(error), |error| error.get("caused_by").or(error["root_cause"].get(0)));
        let mut reasons: Vec<_> = causes.filter_map(|cause| cause["reason"].as_str().or(cause.as_str())).collect();
        reasons.dedup();
        let text = if reasons.is_empty() { error.to_string() } else { reasons.join(": ") };
        let text = self.credentials.hide(&text).replace(char::is_control, " ");
        text[..text.floor_char_boundary(MAX_REASON_BYTES)].to_owned()
    }

    pub(crate) fn unreadable(&self) -> String {
        format!("the reply of {} is not that of the Elasticsearch API", self.url)
    }
}
