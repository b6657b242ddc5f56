//! Copies a data stream.
//!
//! Each backing index is copied as a plain index under its own name, so ids, routing and mappings stay apart as they
//! were. The stream is then created with a new, empty write index, and the copies join it at its old end in one step.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::held::Place;
use super::index::Job;
use super::{Ends, Summary, members};
use crate::client::{Client, path, segment};

pub(super) struct Stream {
    pub(super) name: String,
    /// What `GET /_data_stream` says of it.
    pub(super) description: Value,
    /// Oldest first, each with what `GET /{index}` says of it.
    pub(super) indices: Vec<(String, Value)>,
}

impl Stream {
    pub(super) fn check(&self) -> Result<()> {
        let field = self.description["timestamp_field"]["name"].as_str().unwrap_or("@timestamp");
        ensure!(field == "@timestamp", "its time is in [{field}], and Ostraca's data streams need [@timestamp]");
        Ok(())
    }

    pub(super) fn jobs<'a>(&'a self, ends: &'a Ends) -> impl Iterator<Item = Job<'a>> {
        self.indices.iter().enumerate().map(move |(at, (name, original))| {
            let next = self.indices.get(at + 1).map(|(_, next)| next);
            Job { place: Place::Backing { next }, ..Job::new(ends, name, original) }
        })
    }

    pub(super) fn copy(&self, ends: &Ends, summary: &mut Summary) -> Result<String> {
        self.check()?;
        let mut filled = Vec::new();
        for job in self.jobs(ends) {
            match job.fill() {
                Ok((done, unfinished)) => {
                    summary.note(job.name, Ok(done));
                    filled.push((job, unfinished));
                }
                Err(error) => summary.note(job.name, Err(error)),
            }
        }
        ensure!(filled.len() == self.indices.len(), "it gets its backing indices once all of them are copied");
        self.join(ends)?;
        for (job, unfinished) in filled {
            unfinished.map_or(Ok(()), |unfinished| job.finish(unfinished))?;
        }
        Ok(format!("it has the {} backing indices of the original", self.indices.len()))
    }

    /// Its own retention may differ from that of its template.
    fn create(&self, to: &Client, stream: &str) -> Result<()> {
        to.json("PUT", stream, &Value::Null)?;
        let is_own = |(key, _): &(&String, _)| ["enabled", "data_retention"].contains(&key.as_str());
        let own = members(&self.description["lifecycle"]).filter(is_own).map(|(key, value)| (key, value.clone()));
        let (method, body) =
            if self.description["lifecycle"].is_object() { ("PUT", own.collect()) } else { ("DELETE", Value::Null) };
        to.json(method, &format!("{stream}/_lifecycle"), &body).map(drop)
    }

    fn join(&self, Ends { from, to, .. }: &Ends) -> Result<()> {
        let stream = format!("/_data_stream/{}", segment(&self.name));
        if to.look_up(&stream)?["data_streams"].get(0).is_none() {
            self.create(to, &stream).context("its documents are copied, but it cannot be created")?;
        }
        let add = |(index, _): &(String, _)| json!({"add_backing_index": {"data_stream": self.name, "index": index}});
        let actions: Vec<_> = self.indices.iter().rev().map(add).collect();
        to.json("POST", "/_data_stream/_modify", &json!({"actions": actions}))?;
        let aliases = from.look_up(&path(&self.name, "/_alias"))?;
        to.add_aliases(&self.name, &aliases[&self.name])
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "data stream {}", self.name)
    }
}
