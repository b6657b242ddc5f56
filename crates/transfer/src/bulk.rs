//! Writes a batch of documents, until each is either indexed or refused for a fault of its own.
//!
//! Every document has an id, so sending one again is harmless even if it was written the first time.

use std::collections::HashSet;
use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::client::{Client, may_pass, path, status_of};
use crate::hit::Hit;

/// Documents as the body of a bulk, each with a label for the message that may refuse it.
pub(crate) struct Batch<L> {
    body: Vec<u8>,
    items: Vec<(L, Range<usize>)>,
}

#[derive(Deserialize)]
struct Reply {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    error: Option<Value>,
}

impl<L> Default for Batch<L> {
    fn default() -> Self {
        Self { body: Vec::new(), items: Vec::new() }
    }
}

impl<L: Clone> Batch<L> {
    pub(crate) fn push(&mut self, label: L, hit: &Hit) {
        let start = self.body.len();
        hit.write_action(&mut self.body);
        self.items.push((label, start..self.body.len()));
    }

    pub(crate) fn bytes(&self) -> usize {
        self.body.len()
    }

    /// Tells `settled` of each document once: that it is indexed, or why it is refused.
    pub(crate) fn write(
        mut self,
        client: &Client,
        index: &str,
        settled: &mut impl FnMut(L, Option<String>),
    ) -> Result<()> {
        let mut pauses = client.pauses();
        while !self.items.is_empty() {
            let outcomes = match self.send(client, index) {
                Err(error) if status_of(&error) == Some(413) => return self.write_halves(client, index, settled),
                outcomes => outcomes?,
            };
            let again = self.to_send_again(&outcomes);
            let mut delay = None;
            for (at, Outcome { error, .. }) in outcomes.iter().enumerate() {
                if again.binary_search(&at).is_ok() {
                    delay = delay.or(error.as_ref());
                } else if let Some(error) = error.as_ref().filter(|error| concerns_the_index(error)) {
                    bail!("cannot write to [{index}]: {}", client.describe(error));
                } else {
                    settled(self.items[at].0.clone(), error.as_ref().map(|error| client.describe(error)));
                }
            }
            if again.len() < self.items.len() {
                pauses = client.pauses();
            }
            if !again.is_empty() {
                let why = || client.describe(delay.unwrap_or(&Value::Null));
                thread::sleep(pauses.next().with_context(|| format!("gave up writing to [{index}]: {}", why()))?);
            }
            self = self.part(again);
        }
        Ok(())
    }

    fn send(&self, client: &Client, index: &str) -> Result<Vec<Outcome>> {
        let reply = client.send("POST", &path(index, "/_bulk?filter_path=items.*.status,items.*.error"), &self.body)?;
        let Reply { items } = serde_json::from_str(&reply).with_context(|| client.unreadable())?;
        ensure!(items.len() == self.items.len(), client.unreadable());
        Ok(items.into_iter().map(|item| item.index).collect())
    }

    fn write_halves(self, client: &Client, index: &str, settled: &mut impl FnMut(L, Option<String>)) -> Result<()> {
        if let [(label, _)] = &self.items[..] {
            settled(label.clone(), Some("it is larger than the cluster takes in one request".to_owned()));
            return Ok(());
        }
        let (middle, end) = (self.items.len() / 2, self.items.len());
        [0..middle, middle..end].into_iter().try_for_each(|half| self.part(half).write(client, index, settled))
    }

    /// The items that may yet pass, and later ones for the same document, which must still come last.
    fn to_send_again(&self, outcomes: &[Outcome]) -> Vec<usize> {
        let action = |at: usize| self.body[self.items[at].1.clone()].split(|&byte| byte == b'\n').next();
        let mut delayed = HashSet::new();
        let is_delayed = |&at: &usize| {
            if may_pass(outcomes[at].status) {
                delayed.insert(action(at));
            }
            !delayed.is_empty() && delayed.contains(&action(at))
        };
        (0..outcomes.len()).filter(is_delayed).collect()
    }

    fn part(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        let mut part = Self::default();
        for (label, bytes) in positions.into_iter().map(|at| self.items[at].clone()) {
            let start = part.body.len();
            part.body.extend_from_slice(&self.body[bytes]);
            part.items.push((label, start..part.body.len()));
        }
        part
    }
}

/// Whether every other document would get the same error.
fn concerns_the_index(error: &Value) -> bool {
    const TYPES: [&str; 5] = [
        "cluster_block_exception",
        "index_closed_exception",
        "index_not_found_exception",
        "invalid_index_name_exception",
        "security_exception",
    ];
    error["type"].as_str().is_some_and(|name| TYPES.contains(&name))
}
