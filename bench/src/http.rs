//! A blocking HTTP client that does as little as it can while the clock runs.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{Request, StatusCode};
use ureq::tls::TlsConfig;

/// Long enough for a flush of the largest index.
const PATIENCE: Duration = Duration::from_secs(600);

/// One kept-alive connection, and one buffer for its replies.
pub(crate) struct Client {
    agent: Agent,
    url: String,
    reply: Vec<u8>,
}

impl Client {
    pub(crate) fn new(url: &str) -> Self {
        // A time-out on the whole call would make the agent start a thread for each request, to resolve the host.
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_per_read(Some(PATIENCE));
        // Neither engine is to spend time on compressing its replies.
        let config = config.accept_encoding("identity");
        // The only servers with TLS are those that this program starts, on loopback.
        #[expect(deprecated, reason = "it is the one provider that is linked")]
        let tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let config = config.tls_config(tls.disable_verification(true).build());
        Self { agent: config.build().new_agent(), url: url.trim_end_matches('/').to_owned(), reply: Vec::new() }
    }

    /// The body of the reply, unparsed. Any status but success is an error.
    pub(crate) fn send(&mut self, method: &str, path: &str, body: &[u8]) -> Result<&[u8]> {
        let (status, reply) = self.exchange(method, path, body)?;
        ensure!(status.is_success(), "{method} {path}: {status}: {}", excerpt(reply));
        Ok(reply)
    }

    /// Fails only if no reply comes.
    pub(crate) fn exchange(&mut self, method: &str, path: &str, body: &[u8]) -> Result<(StatusCode, &[u8])> {
        self.exchange_encoded(method, path, "identity", body)
    }

    pub(crate) fn exchange_encoded(
        &mut self,
        method: &str,
        path: &str,
        encoding: &str,
        body: &[u8],
    ) -> Result<(StatusCode, &[u8])> {
        let url = format!("{}{path}", self.url);
        let request = Request::builder().method(method).uri(&url).header("content-type", "application/json");
        let request = if encoding == "identity" { request } else { request.header("content-encoding", encoding) };
        let response =
            if body.is_empty() { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body)?) };
        let mut response = response.with_context(|| format!("{method} {url}"))?;
        self.reply.clear();
        response.body_mut().as_reader().read_to_end(&mut self.reply).with_context(|| format!("{method} {url}"))?;
        Ok((response.status(), &self.reply))
    }

    pub(crate) fn get<T: DeserializeOwned>(&mut self, path: &str) -> Result<T> {
        let reply = self.send("GET", path, b"")?;
        serde_json::from_slice(reply).with_context(|| format!("GET {path} gave {}", excerpt(reply)))
    }
}

/// The start of a body, for an error message.
pub(crate) fn excerpt(body: &[u8]) -> String {
    String::from_utf8_lossy(&body[..body.len().min(600)]).into_owned()
}
