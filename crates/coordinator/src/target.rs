//! Turns an index expression, such as `logs-*,-logs-old,audit`, into indices.
//!
//! Its parts apply from left to right. A name is called unknown only after the store itself has been read, so a
//! client that creates an index through one node finds it through any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{Failure, IndexRecord, State, wildcard};
use serde::Deserialize;

use crate::{Coordinator, Result, name};

/// The indices that a request names.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `None` stands for every index.
    pub expression: Option<String>,
    pub options: TargetOptions,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct TargetOptions {
    /// Whether a name that no index has is passed over. By default it is an error.
    pub ignore_unavailable: Option<bool>,
    /// Whether a pattern, or the whole expression, may match nothing. By default it may.
    pub allow_no_indices: Option<bool>,
    pub expand_wildcards: Option<Vec<Expand>>,
}

/// The indices that patterns match. Every index is open, and none is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expand {
    All,
    Open,
    Closed,
    Hidden,
    None,
}

/// What an expression means in one state.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// By name.
    pub(crate) indices: Vec<Arc<IndexRecord>>,
    /// Whether a name was passed over.
    incomplete: bool,
}

impl Target {
    /// The target of an expression, with the default options.
    pub fn new(expression: impl Into<String>) -> Self {
        Self { expression: Some(expression.into()), options: TargetOptions::default() }
    }

    /// The same target, but an error when it matches nothing, unless the request says otherwise.
    pub fn required(mut self) -> Self {
        self.options.allow_no_indices.get_or_insert(false);
        self
    }

    pub(crate) fn select(&self, state: &State) -> Result<Selection> {
        let expression = self.expression.as_deref().unwrap_or("_all");
        let may_be_empty = self.options.allow_no_indices.unwrap_or(true);
        let mut selected = BTreeMap::new();
        let mut incomplete = false;
        let mut after_pattern = false;
        for part in expression.split(',') {
            if let Some(excluded) = part.strip_prefix('-').filter(|_| after_pattern) {
                selected.retain(|name: &&str, _| !wildcard::matches(excluded, name));
            } else if part == "_all" || part.contains('*') {
                after_pattern = true;
                let mut matches = self.expand(state, if part == "_all" { "*" } else { part }).peekable();
                if matches.peek().is_none() && !may_be_empty {
                    return Err(Failure::no_such_index(part));
                }
                selected.extend(matches.map(|index| (index.name.as_str(), index)));
            } else if let Some(index) = state.index_named(part) {
                selected.insert(part, index);
            } else {
                name::check_reference(part)?;
                if self.options.ignore_unavailable != Some(true) {
                    return Err(Failure::no_such_index(part));
                }
                incomplete = true;
            }
        }
        if selected.is_empty() && !may_be_empty {
            return Err(Failure::no_such_index(expression));
        }
        Ok(Selection { indices: selected.into_values().cloned().collect(), incomplete })
    }

    fn expand<'a>(&self, state: &'a State, pattern: &'a str) -> impl Iterator<Item = &'a Arc<IndexRecord>> + use<'a> {
        let kinds = self.options.expand_wildcards.as_deref().unwrap_or(&[Expand::Open]);
        let open = kinds.iter().any(|kind| matches!(kind, Expand::All | Expand::Open));
        state.indices().filter(move |index| open && wildcard::matches(pattern, &index.name))
    }
}

impl Coordinator {
    /// The indices of a target, by name and without repeats.
    pub async fn resolve(&self, target: &Target) -> Result<Vec<Arc<IndexRecord>>> {
        let known = match target.select(&self.cluster.state()) {
            Ok(Selection { indices, incomplete: false }) => return Ok(indices),
            Err(failure) if failure.kind != model::Kind::IndexNotFound => return Err(failure),
            known => known,
        };
        match (self.cluster.fresh_state().await, known) {
            (Ok(state), _) => Ok(target.select(&state)?.indices),
            // The request asked to do without what is unavailable, and reads go on while the store is away.
            (Err(_), Ok(known)) => Ok(known.indices),
            (Err(failure), Err(_)) => Err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use model::settings::IndexSettings;
    use model::{Catalog, ClusterId, ClusterRecord, IndexDefaults, IndexId, Key, Kind, Record};

    use super::*;

    fn select(expression: &str, options: TargetOptions) -> Result<String> {
        let mut state = State::new(ClusterRecord::new(ClusterId(1), "test", IndexDefaults::ALONE));
        let mut catalog = Catalog::default();
        for (id, name) in (1..).map(IndexId).zip(["dig-north", "dig-south", "store"]) {
            let index = IndexRecord::new(id, name, IndexSettings::default(), 0);
            state.apply(&Record::encode(Key::Index(id), 1, &index)?)?;
            catalog.add(name, id)?;
        }
        state.apply(&Record::encode(Key::Catalog, 1, &catalog)?)?;
        let selection = Target { expression: Some(expression.into()), options }.select(&state)?;
        Ok(selection.indices.iter().map(|index| index.name.as_str()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn parts_apply_from_left_to_right() {
        for (expression, names) in [
            ("_all", "dig-north dig-south store"),
            ("store,*north,dig-north", "dig-north store"),
            ("*,-dig-s*", "dig-north store"),
            ("*,-dig-*,dig-south,-store", "dig-south"),
            ("cave-*", ""),
        ] {
            assert_eq!(select(expression, TargetOptions::default()).as_deref(), Ok(names));
        }
    }

    #[test]
    fn options_decide_whether_what_is_missing_is_an_error() {
        let default = TargetOptions::default;
        let lenient = || TargetOptions { ignore_unavailable: Some(true), ..default() };
        let strict = |options| TargetOptions { allow_no_indices: Some(false), ..options };
        assert_eq!(select("store,lost", default()), Err(Failure::no_such_index("lost")));
        assert_eq!(select("store,-store", default()), Err(Failure::no_such_index("-store")));
        assert_eq!(select("store,", default()), Err(Failure::no_such_index("")));
        assert_eq!(select("store,lost", lenient()).as_deref(), Ok("store"));
        assert_eq!(select("lost", strict(lenient())), Err(Failure::no_such_index("lost")));
        assert_eq!(select("store,cave-*", strict(default())), Err(Failure::no_such_index("cave-*")));
        assert_eq!(select("_nodes", lenient()).unwrap_err().kind, Kind::InvalidIndexName);

        let closed = TargetOptions { expand_wildcards: Some(vec![Expand::Closed]), ..default() };
        assert_eq!(select("dig-*,store", closed).as_deref(), Ok("store"));
    }
}
