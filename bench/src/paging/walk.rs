//! Goes through the pages of a search, and times each.
//!
//! Replies are not parsed, so that an engine gets next to no time between pages. Every page must still be full, and
//! no id may come twice.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::Instant;

use anyhow::{Result, ensure};
use memchr::memmem;
use serde_json::{Value, json};

use super::timed;
use crate::index::Index;
use crate::work::scroll::scroll_id;

pub(super) struct Walk {
    /// Otherwise by `search_after`.
    pub scrolls: bool,
    /// A query and a sort.
    pub search: Value,
    pub page_size: usize,
    /// How many hits to read. The search has at least as many.
    pub hits: usize,
}

pub(super) struct Page {
    pub seconds: f64,
    /// The sort values of its last hit.
    pub end: Value,
}

impl Walk {
    pub(super) fn pages(&self) -> usize {
        self.hits.div_ceil(self.page_size)
    }

    /// Every page, or as many as came before the deadline.
    pub(super) fn run(&self, index: &Index, deadline: Instant) -> Result<Vec<Page>> {
        let (mut client, mut body) = (index.engine.client(), self.search.clone());
        // Without its total, OpenSearch 3.5 ends some sorted scrolls early.
        (body["size"], body["track_total_hits"]) = (self.page_size.into(), self.scrolls.into());
        let mut path = index.path(if self.scrolls { "_search?scroll=5m" } else { "_search?request_cache=false" });
        let (mut pages, mut seen) = (Vec::new(), HashSet::with_capacity(self.hits));
        let hasher = seen.hasher().clone();
        while pages.len() < self.pages() && (pages.is_empty() || Instant::now() < deadline) {
            let request = body.to_string();
            let (seconds, reply) = timed(|| client.send("POST", &path, request.as_bytes()))?;
            let wanted = (seen.len() + self.page_size).min(self.hits);
            seen.extend(ids(reply).map(|id| hasher.hash_one(id)));
            ensure!(
                seen.len() >= wanted,
                "page {} leaves {} different hits, not {wanted}",
                pages.len() + 1,
                seen.len()
            );
            let end = last_sort(reply);
            if self.scrolls {
                (path, body) = ("/_search/scroll".into(), json!({"scroll": "5m", "scroll_id": scroll_id(reply)?}));
            } else {
                body["search_after"] = end.clone();
            }
            pages.push(Page { seconds, end });
        }
        if self.scrolls {
            client.send("DELETE", "/_search/scroll", json!({"scroll_id": body["scroll_id"]}).to_string().as_bytes())?;
        }
        Ok(pages)
    }
}

/// Checks that the pages of two engines end at the same values, as far as both got.
pub(super) fn check_ends(walks: &[&[Page]]) -> Result<()> {
    let [ours, theirs] = walks else { return Ok(()) };
    for (n, (ours, theirs)) in ours.iter().zip(*theirs).enumerate() {
        ensure!(ours.end == theirs.end, "page {} ends at {} and at {}", n + 1, ours.end, theirs.end);
    }
    Ok(())
}

/// Generated ids hold no escapes, and log lines no such key.
fn ids(reply: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    const KEY: &[u8] = br#""_id":""#;
    memmem::find_iter(reply, KEY).map(|at| reply[at + KEY.len()..].split(|&byte| byte == b'"').next())
}

/// `null` if no hit has any.
pub(super) fn last_sort(reply: &[u8]) -> Value {
    const KEY: &[u8] = br#""sort":"#;
    let read = |at| serde_json::Deserializer::from_slice(&reply[at + KEY.len()..]).into_iter().next()?.ok();
    memmem::rfind(reply, KEY).and_then(read).unwrap_or_default()
}
