//! The two servers, which get the same calls.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::Agent;

use crate::compare::{self, Difference, Verdict};
use crate::generate::Request;
use crate::retrial::{Retrial, arbiter};
use crate::world::World;

const PATIENCE: Duration = Duration::from_secs(40);

pub(crate) struct Pair {
    ostraca: Client,
    opensearch: Client,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Server {
    Ostraca,
    OpenSearch,
}

pub(crate) struct Call {
    pub(crate) method: &'static str,
    pub(crate) path: String,
    pub(crate) body: String,
}

#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Value,
}

struct Client {
    agent: Agent,
    url: String,
}

impl Pair {
    pub(crate) fn new(ostraca: &str, opensearch: &str) -> Self {
        Self { ostraca: Client::new(ostraca), opensearch: Client::new(opensearch) }
    }

    /// Loads `world` into both, tells `work` whether they took it alike, and then deletes it.
    pub(crate) fn with_world<T>(&self, world: &World, work: impl FnOnce(Verdict) -> Result<T>) -> Result<T> {
        let outcome = self.load(world).and_then(work);
        for call in world.removal() {
            self.ostraca.send(&call)?;
            self.opensearch.send(&call)?;
        }
        for call in arbiter(world).iter().flat_map(World::removal) {
            self.opensearch.send(&call)?;
        }
        outcome
    }

    fn load(&self, world: &World) -> Result<Verdict> {
        for call in arbiter(world).iter().chain([world]).flat_map(|world| world.loading(Server::OpenSearch)) {
            let problem = self.opensearch.send(&call)?.problem();
            ensure!(problem.is_none(), "OpenSearch refused {}: {problem:?}", call.path);
        }
        for ours in &world.loading(Server::Ostraca) {
            if let Some(problem) = self.ostraca.send(ours)?.problem() {
                let detail = format!("Ostraca refused {} {}: {problem}", ours.method, ours.path);
                return Ok(Verdict::Differs(Difference { kind: "loading".into(), detail }));
            }
        }
        Ok(Verdict::Agrees { found_something: true })
    }

    pub(crate) fn ask(&self, world: &World, request: &Request) -> Result<Verdict> {
        let call = request.call(world);
        let ours = self.ostraca.send(&call)?;
        let verdict = compare::judge(world, request, self.opensearch.send(&call)?, ours.clone());
        if matches!(verdict, Verdict::Differs(_))
            && let Some(retrial) = Retrial::of(world, request)
            && retrial.acquits(self.opensearch.send(&retrial.call())?, ours)
        {
            return Ok(Verdict::Excused(retrial.reason));
        }
        Ok(verdict)
    }
}

impl Reply {
    /// What went wrong: with the whole request, a shard, or an item of a bulk.
    pub(crate) fn problem(&self) -> Option<String> {
        let items = self.body["items"].as_array().into_iter().flatten().filter_map(|item| item["index"].get("error"));
        let pointers = ["/error/root_cause/0", "/error/caused_by", "/error", "/_shards/failures/0/reason"];
        let error = pointers.iter().filter_map(|pointer| self.body.pointer(pointer)).chain(items).next();
        let text = |error: &Value| format!("{}: {}", error["type"].as_str().unwrap_or_default(), error["reason"]);
        error.map(text).or_else(|| (self.status >= 400).then(|| self.body.to_string()))
    }
}

impl Client {
    fn new(url: &str) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_per_read(Some(PATIENCE));
        Self {
            agent: config.accept_encoding("identity").build().new_agent(),
            url: url.trim_end_matches('/').to_owned(),
        }
    }

    fn send(&self, Call { method, path, body }: &Call) -> Result<Reply> {
        let url = format!("{}{path}", self.url);
        let request =
            ureq::http::Request::builder().method(*method).uri(&url).header("content-type", "application/json");
        let failed = || format!("{method} {url} {body:.2000}");
        let mut response = self.agent.run(request.body(body.as_bytes())?).with_context(failed)?;
        let text = response.body_mut().with_config().limit(u64::MAX).read_to_vec().with_context(failed)?;
        Ok(Reply { status: response.status().as_u16(), body: serde_json::from_slice(&text).with_context(failed)? })
    }
}
