//! What a search may see: the shards of a target, narrowed by routing, and the filters of the aliases that it names.
//!
//! An index that is reached in several ways shows what any of them shows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use model::{Access, Alias, IndexId, IndexRecord, ShardId, State};
use search::Query;
use serde_json::{Value, json};

use crate::paths::{Path, Paths};
use crate::{Coordinator, Result, Target};

#[derive(Default)]
pub(crate) struct Reach {
    /// By name.
    pub(crate) indices: Vec<Arc<IndexRecord>>,
    /// By index name, then number.
    pub(crate) shards: Vec<ShardId>,
    /// For the indices that are reached only through aliases with a filter.
    pub(crate) filters: BTreeMap<IndexId, Query>,
}

impl Coordinator {
    /// If there is any `routing`, only the shards that it leads to are reached.
    pub(crate) async fn reach(&self, target: &Target, routing: &[String]) -> Result<Reach> {
        self.with_paths(&target.clone().to(Access::Read), |state, paths| Reach::new(state, paths, routing)).await
    }
}

impl Reach {
    fn new(state: &State, paths: &Paths, routing: &[String]) -> Result<Self> {
        let mut reach = Self::default();
        for (index, paths) in paths.indices.iter().filter_map(|(name, paths)| Some((state.index_named(name)?, paths))) {
            reach.indices.push(index.clone());
            reach.shards.extend(shards(index, paths, routing));
            if let Some(filter) = filter(paths)? {
                reach.filters.insert(index.id, filter);
            }
        }
        Ok(reach)
    }
}

/// One part of the alias on each path, if every path has it.
fn on_every<'a, T>(paths: &[Path<'a>], part: impl Fn(&'a Alias) -> Option<T>) -> Option<Vec<T>> {
    paths.iter().map(|path| part(path.as_ref()?.1)).collect()
}

fn filter(paths: &[Path]) -> Result<Option<Query>> {
    let filters: Option<Vec<&Value>> = on_every(paths, |alias| alias.filter.as_ref());
    Ok(match filters.as_deref() {
        None => None,
        Some([filter]) => Some(Query::parse(filter)?),
        Some(filters) => Some(Query::parse(&json!({"bool": {"should": filters}}))?),
    })
}

fn shards(index: &IndexRecord, paths: &[Path], routing: &[String]) -> BTreeSet<ShardId> {
    let keys: Vec<&str> = match on_every(paths, |alias| alias.search_routing.as_deref()) {
        None => routing.iter().map(String::as_str).collect(),
        Some(lists) => {
            let keys = lists.into_iter().flat_map(|list| list.split(','));
            keys.filter(|&key| routing.is_empty() || routing.iter().any(|wanted| wanted == key)).collect()
        }
    };
    match keys[..] {
        // As in Elasticsearch, this includes an alias and a request that have no routing value in common.
        [] => index.shards().map(|(shard, _)| shard).collect(),
        _ => keys.iter().map(|key| index.route(key)).collect(),
    }
}
