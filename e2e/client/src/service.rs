//! Sends requests, and keeps count of how they fare.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Tally {
    requests: AtomicU64,
    failures: AtomicU64,
    slowest_ms: AtomicU64,
}

impl Tally {
    pub(crate) fn judge(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.failures.fetch_add(1, Ordering::Relaxed);
            println!("failed: {:.600}", format!("{error:#}"));
        }
    }

    pub(crate) fn conclude(&self) -> Result<()> {
        let [requests, failures, slowest_ms] =
            [&self.requests, &self.failures, &self.slowest_ms].map(|count| count.load(Ordering::Relaxed));
        println!("requests: {requests}, of which {failures} failed; the slowest took {slowest_ms} ms");
        ensure!(failures == 0, "the client noticed");
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Service<'a> {
    url: &'a str,
    agent: Agent,
    authorization: String,
    tally: &'a Tally,
}

impl<'a> Service<'a> {
    pub(crate) fn keeping_connections(url: &'a str, tally: &'a Tally) -> Self {
        Self::new(url, tally, 3)
    }

    pub(crate) fn connecting_anew(url: &'a str, tally: &'a Tally) -> Self {
        Self::new(url, tally, 0)
    }

    fn new(url: &'a str, tally: &'a Tally, idle: usize) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE));
        let variable = |name| std::env::var(name).expect("the pod sets it");
        let authority = Certificate::from_pem(variable("AUTHORITY").as_bytes()).expect("it is a certificate");
        #[expect(deprecated, reason = "it is the one provider that is linked")]
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = config.tls_config(tls.root_certs(RootCerts::new_with_certs(&[authority])).build());
        let authorization = format!("Basic {}", STANDARD.encode(format!("admin:{}", variable("PASSWORD"))));
        Self { url, agent: config.max_idle_connections(idle).build().new_agent(), authorization, tally }
    }

    /// Anything but a whole answer from every shard is an error.
    pub(crate) fn send(&self, method: &str, path: &str, body: &impl ToString) -> Result<Value> {
        let started = Instant::now();
        let outcome = self.exchange(method, path, body.to_string());
        self.tally.requests.fetch_add(1, Ordering::Relaxed);
        self.tally.slowest_ms.fetch_max(started.elapsed().as_millis() as u64, Ordering::Relaxed);
        outcome.with_context(|| format!("{method} {path}"))
    }

    fn exchange(&self, method: &str, path: &str, body: String) -> Result<Value> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = request.header("authorization", &self.authorization);
        let mut reply = self.agent.run(request.header("content-type", "application/json").body(body)?)?;
        let text = reply.body_mut().read_to_string()?;
        ensure!(reply.status().is_success(), "{}: {text}", reply.status());
        let reply: Value = serde_json::from_str(&text)?;
        ensure!(reply["_shards"]["failed"].as_u64().unwrap_or(0) == 0, "shards failed: {text}");
        Ok(reply)
    }
}
