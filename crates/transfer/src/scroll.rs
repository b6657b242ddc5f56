//! Reads an index in slices, side by side.
//!
//! A slice is a share of the ids, so it holds the same documents whenever it is read. Elasticsearch skips a page when
//! a request for one is repeated, so a slice counts as read only if its hits add up to the total that it began with.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{Client, path};
use crate::hit::Hit;

/// Longer than the retries of a page's bulk take by default.
const KEEP_ALIVE: &str = "10m";

/// What to read.
pub(crate) struct Scan<'a> {
    pub(crate) client: &'a Client,
    pub(crate) indices: &'a str,
    pub(crate) query: Option<&'a Value>,
    pub(crate) page_size: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub(crate) id: u32,
    pub(crate) max: u32,
}

#[derive(Deserialize)]
struct Page<'a> {
    _scroll_id: Option<String>,
    _shards: Value,
    #[serde(borrow)]
    hits: Hits<'a>,
}

#[derive(Deserialize)]
struct Hits<'a> {
    total: Total,
    #[serde(borrow)]
    hits: Vec<Hit<'a>>,
}

#[derive(Deserialize)]
struct Total {
    value: u64,
}

impl Scan<'_> {
    /// How many documents there are, once every acknowledged write shows.
    pub(crate) fn count(&self) -> Result<u64> {
        self.client.refresh(self.indices)?;
        let reply = self.client.json("POST", &path(self.indices, "/_count"), &self.body())?;
        ensure!(reply["_shards"]["total"] != 0, "no index of {} matches [{}]", self.client.url, self.indices);
        self.check_shards(&reply["_shards"])?;
        reply["count"].as_u64().with_context(|| self.client.unreadable())
    }

    /// Gives `take` each page of each of `slices`, with what it has made of that slice so far, and `finish` the result.
    /// The first error stops all of them.
    pub(crate) fn read<T: Default>(
        &self,
        slices: Vec<Slice>,
        workers: u32,
        take: impl Fn(&mut T, &[Hit]) -> Result<()> + Sync,
        finish: impl Fn(Slice, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let has_failed = AtomicBool::new(false);
        let read = |slice| {
            let (mut made, mut scroll) = (T::default(), None);
            let is_whole = self.pages(slice, &mut scroll, &has_failed, |hits| take(&mut made, hits));
            if let Some(id) = scroll {
                // It expires by itself if this fails.
                let body = json!({"scroll_id": [id]}).to_string();
                drop(self.client.send_once("DELETE", "/_search/scroll", body.as_bytes()));
            }
            let outcome = is_whole.and_then(|is_whole| if is_whole { finish(slice, made) } else { Ok(()) });
            outcome.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
        };
        let pool = ThreadPoolBuilder::new().num_threads(workers as usize).build()?;
        pool.install(|| slices.into_par_iter().with_max_len(1).try_for_each(read))
    }

    /// Returns whether it reached the end before `stop` was set.
    fn pages(
        &self,
        Slice { id, max }: Slice,
        scroll: &mut Option<String>,
        stop: &AtomicBool,
        mut take: impl FnMut(&[Hit]) -> Result<()>,
    ) -> Result<bool> {
        let mut body = self.body();
        (body["size"], body["sort"]) = (self.page_size.into(), json!(["_doc"]));
        if max > 1 {
            body["slice"] = json!({"id": id, "max": max});
        }
        let mut endpoint = path(self.indices, &format!("/_search?scroll={KEEP_ALIVE}"));
        let (mut total, mut seen) = (None, 0);
        while total.is_none_or(|total| seen < total) {
            if stop.load(Ordering::Relaxed) {
                return Ok(false);
            }
            let reply = self.client.send("POST", &endpoint, body.to_string().as_bytes())?;
            let Page { _scroll_id, _shards, hits } =
                serde_json::from_str(&reply).with_context(|| self.client.unreadable())?;
            *scroll = _scroll_id.or(scroll.take());
            self.check_shards(&_shards)?;
            let total = *total.get_or_insert(hits.total.value);
            ensure!(
                !hits.hits.is_empty() || seen == total,
                "a page was lost: a scroll ended after {seen} of {total} documents"
            );
            if let Some(hit) = hits.hits.iter().find(|hit| hit.source.is_none() || hit.id.is_none()) {
                bail!("[{}] does not keep the _source of its documents", hit.index.as_deref().unwrap_or(self.indices));
            }
            take(&hits.hits)?;
            seen += hits.hits.len() as u64;
            (endpoint, body) = ("/_search/scroll".to_owned(), json!({"scroll": KEEP_ALIVE, "scroll_id": scroll}));
        }
        Ok(true)
    }

    fn body(&self) -> Value {
        self.query.map_or(json!({}), |query| json!({"query": query}))
    }

    /// Elasticsearch answers with what the other shards have.
    fn check_shards(&self, shards: &Value) -> Result<()> {
        if shards["failed"].as_u64().unwrap_or(0) == 0 && shards["successful"] == shards["total"] {
            return Ok(());
        }
        let why =
            shards["failures"][0].get("reason").map_or("it is not available".into(), |why| self.client.describe(why));
        bail!("a shard of [{}] did not answer: {why}", self.indices)
    }
}
