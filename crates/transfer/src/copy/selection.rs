//! Which indices and data streams are to be copied.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::stream::Stream;
use super::{items, members};
use crate::client::{Client, path, segment};

/// Elasticsearch's own hidden data stream, whose name has no leading dot.
const HISTORY: &str = "ilm-history-";

pub(super) struct Selection {
    /// Those of no data stream, each with what `GET /{index}` says of it.
    pub(super) indices: BTreeMap<String, Value>,
    pub(super) streams: Vec<Stream>,
}

impl Selection {
    /// What has a name with a leading dot is the cluster's own, and is left out unless a pattern starts with one too.
    pub(super) fn read(from: &Client, patterns: Option<&str>) -> Result<Self> {
        // A closed index is listed so that it fails by name. A pattern would match hidden backing indices one by one.
        let expansion = format!("?expand_wildcards={}", if patterns.is_some() { "open,closed" } else { "all" });
        let found = from.get(&path(patterns.unwrap_or("*"), &expansion))?;
        ensure!(found.is_object(), from.unreadable());
        let asked = |name: &str| {
            let mut dotted = patterns.unwrap_or_default().split(',').filter(|pattern| pattern.starts_with('.'));
            dotted.any(|pattern| model::wildcard::matches(pattern, name))
        };
        let (mut indices, mut backing) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for (name, index) in members(&found) {
            let stream = index["data_stream"].as_str();
            let owner = stream.unwrap_or(name);
            let is_own = owner.starts_with('.') || (patterns.is_none() && owner.starts_with(HISTORY));
            if !is_own || asked(owner) || asked(name) {
                let group = stream.map_or(&mut indices, |stream| backing.entry(stream).or_default());
                group.insert(name.clone(), index.clone());
            }
        }
        if let Some(patterns) = patterns {
            ensure!(!indices.is_empty() || !backing.is_empty(), "no index of {} matches [{patterns}]", from.url);
        }
        let stream = |(name, mut selected): (&str, BTreeMap<String, Value>)| {
            let reply = from.get(&format!("/_data_stream/{}", segment(name)))?;
            let description = reply["data_streams"].get(0).with_context(|| from.unreadable())?.clone();
            let names = items(&description["indices"]).filter_map(|index| index["index_name"].as_str());
            let indices = names.filter_map(|name| selected.remove_entry(name)).collect();
            Ok(Stream { name: name.to_owned(), description, indices })
        };
        Ok(Self { indices, streams: backing.into_iter().map(stream).collect::<Result<_>>()? })
    }
}
