//! Turns an index expression, such as `logs-*,-logs-old,audit`, into indices.
//!
//! Its parts apply from left to right, and each may name indices, aliases or data streams. A name is called unknown
//! only after the store itself has been read, so a client that creates an index through one node finds it through any
//! other.

use std::sync::Arc;

use model::{Access, IndexRecord, Kind, State};
use serde::Deserialize;

use crate::paths::Paths;
use crate::{Coordinator, Permit, Result};

/// The indices that a request names.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `None` stands for every index.
    pub expression: Option<String>,
    pub options: TargetOptions,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct TargetOptions {
    /// Whether a name that nothing has, or an index that must be open and is not, is passed over. By default it is an
    /// error.
    pub ignore_unavailable: Option<bool>,
    /// Whether a pattern, or the whole expression, may match nothing. By default it may.
    pub allow_no_indices: Option<bool>,
    /// By default what is not hidden, and of that only what is open if `access` needs it so.
    pub expand_wildcards: Option<Vec<Expand>>,
    #[serde(skip)]
    pub aliases: AliasUse,
    /// What each index must permit.
    #[serde(skip)]
    pub access: Option<Access>,
}

/// What an alias or a data stream stands for in an expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AliasUse {
    #[default]
    EveryIndex,
    WriteIndex,
    /// Its name is refused, and patterns pass over it.
    Nothing,
    /// A stream stands for itself, and an alias for nothing.
    StreamsAsNames,
    /// Each stands for itself.
    AllAsNames,
}

/// What patterns match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expand {
    All,
    Open,
    Closed,
    Hidden,
    None,
}

/// What an expression names, with no alias or data stream followed. Each list is sorted.
pub struct Matches {
    pub state: State,
    pub indices: Vec<Arc<IndexRecord>>,
    pub aliases: Vec<String>,
    pub streams: Vec<String>,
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

    /// The same target, whose patterns match these kinds unless the request says otherwise.
    pub fn expanding(mut self, kinds: &[Expand]) -> Self {
        self.options.expand_wildcards.get_or_insert_with(|| kinds.to_vec());
        self
    }

    pub fn using(mut self, aliases: AliasUse) -> Self {
        self.options.aliases = aliases;
        self
    }

    /// The same target, for a request that does this with its indices.
    pub fn to(mut self, access: Access) -> Self {
        self.options.access = Some(access);
        self
    }

    /// The same target, for a request that needs its indices open.
    pub fn needing_open(self) -> Self {
        self.to(Access::Maintain)
    }

    /// Enforces `action.destructive_requires_name`.
    pub(crate) fn check_destructive(&self, state: &State) -> Result<()> {
        let is_named = |expression: &str| expression.split(',').all(|part| part != "_all" && !part.contains('*'));
        if state.cluster.settings.destruction_requires_name() && !self.expression.as_deref().is_some_and(is_named) {
            let reason =
                "Wildcard expressions or all indices are not allowed while [action.destructive_requires_name] is true";
            return Err(Kind::IllegalArgument.because(reason));
        }
        Ok(())
    }

    /// Its indices in one state, by name.
    pub(crate) fn select(&self, state: &State, permit: &Permit) -> Result<Vec<Arc<IndexRecord>>> {
        Ok(self.paths(&state.catalog, state, permit)?.records(state))
    }
}

impl Coordinator {
    /// The indices of a target, by name and without repeats.
    pub async fn resolve(&self, target: &Target) -> Result<Vec<Arc<IndexRecord>>> {
        self.with_paths(target, |state, paths| Ok(paths.records(state))).await
    }

    pub async fn matches(&self, target: &Target) -> Result<Matches> {
        let read = |state: &State, paths: &Paths| {
            let [aliases, streams] =
                [&paths.aliases, &paths.streams].map(|names| names.iter().map(|&name| name.to_owned()).collect());
            Ok(Matches { state: state.clone(), indices: paths.records(state), aliases, streams })
        };
        self.with_paths(&target.clone().using(AliasUse::AllAsNames), read).await
    }

    /// Gives `read` the paths of a target, and the state that they lead through.
    pub(crate) async fn with_paths<T>(
        &self,
        target: &Target,
        read: impl FnOnce(&State, &Paths) -> Result<T>,
    ) -> Result<T> {
        let state = self.cluster.state();
        let permit = if target.options.access == Some(Access::Read) { &self.permit.reading() } else { &self.permit };
        let known = match target.paths(&state.catalog, &state, permit) {
            Ok(paths) if !paths.is_partial => return read(&state, &paths),
            Err(failure) if failure.kind != Kind::IndexNotFound => return Err(failure),
            known => known,
        };
        match (self.cluster.fresh_state().await, known) {
            (Ok(state), _) => read(&state, &target.paths(&state.catalog, &state, permit)?),
            // The request asked to do without what is unavailable, and reads go on while the store is away.
            (Err(_), Ok(known)) => read(&state, &known),
            (Err(failure), Err(_)) => Err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use model::settings::IndexSettings;
    use model::{Alias, Catalog, ClusterId, ClusterRecord, Failure, IndexDefaults, IndexId, Key, Record};

    use super::*;

    fn select(expression: &str, options: TargetOptions) -> Result<String> {
        let mut state = State::new(ClusterRecord::new(ClusterId(1), "test", IndexDefaults::ALONE));
        let mut catalog = Catalog::default();
        for (id, name) in (1..).map(IndexId).zip(["dig-north", "dig-south", "store"]) {
            let index = IndexRecord::new(id, name, IndexSettings::default(), 0);
            state.apply(&Record::encode(Key::Index(id), 1, &index)?)?;
            catalog.add(name, id)?;
        }
        catalog.set_alias("digs", "dig-north", Alias::default())?;
        catalog.set_alias("digs", "dig-south", Alias::default())?;
        catalog.set_alias("finds", "store", Alias::default())?;
        catalog.set_alias("finds-old", "dig-south", Alias { is_hidden: Some(true), ..Alias::default() })?;
        state.apply(&Record::encode(Key::Catalog, 1, &catalog)?)?;
        let indices = Target { expression: Some(expression.into()), options }.select(&state, &Permit::default())?;
        Ok(indices.iter().map(|index| index.name.as_str()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn parts_apply_from_left_to_right() {
        for (expression, names) in [
            ("_all", "dig-north dig-south store"),
            ("store,*north,dig-north", "dig-north store"),
            ("*,-dig-s*", "dig-north store"),
            ("*,-dig-*,dig-south,-store", "dig-south"),
            ("cave-*", ""),
            ("digs,dig-north", "dig-north dig-south"),
            ("find*", "store"),
            ("finds-old", "dig-south"),
            ("*s,-dig-north", "dig-south store"),
            ("*s,-digs", "store"),
            ("*,-digs", "dig-north dig-south store"),
            ("*,-fi*", "dig-north dig-south"),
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
