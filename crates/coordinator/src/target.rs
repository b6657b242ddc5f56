//! Turns an index expression, such as `logs-*,-logs-old,audit`, into indices.
//!
//! Its parts apply from left to right, and each may name indices or aliases. A name is called unknown only after the
//! store itself has been read, so a client that creates an index through one node finds it through any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{Alias, Aliased, Catalog, Failure, IndexRecord, Kind, State, wildcard};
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
    #[serde(skip)]
    pub aliases: AliasUse,
}

/// What an alias stands for in an expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AliasUse {
    #[default]
    EveryIndex,
    WriteIndex,
    /// Its name is refused, and patterns pass over it.
    Nothing,
}

/// What patterns match. Every index is open, and only an alias can be hidden.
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
}

/// How an expression reaches an index: through the alias with this name, or else by the index's own.
pub(crate) type Path<'a> = Option<(&'a str, &'a Alias)>;

/// The indices of an expression by name, each with its paths; and whether a name was passed over.
#[derive(Default)]
pub(crate) struct Paths<'a>(pub(crate) BTreeMap<&'a str, Vec<Path<'a>>>, bool);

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

    /// The same target, for a request that must not act on an index through an alias.
    pub fn without_aliases(mut self) -> Self {
        self.options.aliases = AliasUse::Nothing;
        self
    }

    pub(crate) fn select(&self, state: &State) -> Result<Selection> {
        Ok(Selection { indices: self.paths(&state.catalog)?.records(state) })
    }

    pub(crate) fn paths<'a>(&self, catalog: &'a Catalog) -> Result<Paths<'a>> {
        let expression = self.expression.as_deref().unwrap_or("_all");
        let may_be_empty = self.options.allow_no_indices.unwrap_or(true);
        let mut paths = Paths::default();
        let mut after_pattern = false;
        for part in expression.split(',') {
            if let Some(excluded) = part.strip_prefix('-').filter(|_| after_pattern) {
                paths.exclude(excluded, self.expand(catalog, excluded)?);
            } else if part == "_all" || part.contains('*') {
                after_pattern = true;
                let matches = self.expand(catalog, if part == "_all" { "*" } else { part })?;
                if matches.is_empty() && !may_be_empty {
                    return Err(Failure::no_such_index(part));
                }
                paths.extend(matches);
            } else if let Some((index, _)) = catalog.indices.get_key_value(part) {
                paths.extend([(index.as_str(), None)]);
            } else if let Some((name, aliased)) = catalog.aliases.get_key_value(part)
                && self.options.aliases != AliasUse::Nothing
            {
                paths.extend(self.follow(name, aliased)?);
            } else {
                name::check_reference(part)?;
                if self.options.ignore_unavailable != Some(true) {
                    return Err(unavailable(catalog, part));
                }
                paths.1 = true;
            }
        }
        if paths.0.is_empty() && !may_be_empty {
            return Err(Failure::no_such_index(expression));
        }
        Ok(paths)
    }

    /// The indices that a pattern matches, and those of the aliases that it matches.
    fn expand<'a>(&self, catalog: &'a Catalog, pattern: &str) -> Result<Vec<(&'a str, Path<'a>)>> {
        let kinds = self.options.expand_wildcards.as_deref().unwrap_or(&[Expand::Open]);
        let wants = |wanted| kinds.iter().any(|&kind| kind == wanted || kind == Expand::All);
        let matches = |name: &str| wants(Expand::Open) && wildcard::matches(pattern, name);
        let indices = catalog.indices.keys().filter(|name| matches(name));
        let mut found: Vec<_> = indices.map(|name| (name.as_str(), None)).collect();
        // An alias adds nothing to every index.
        if self.options.aliases != AliasUse::Nothing && pattern != "*" {
            let shows_hidden = wants(Expand::Hidden) || pattern.starts_with('.');
            for (name, aliased) in &catalog.aliases {
                if matches(name) && (shows_hidden || !aliased.is_hidden()) {
                    found.extend(self.follow(name, aliased)?);
                }
            }
        }
        Ok(found)
    }

    fn follow<'a>(&self, name: &'a str, aliased: &'a Aliased) -> Result<Vec<(&'a str, Path<'a>)>> {
        let path = |(index, alias): (&'a String, &'a Alias)| (index.as_str(), Some((name, alias)));
        Ok(match self.options.aliases {
            AliasUse::WriteIndex => vec![path(aliased.write_index(name)?)],
            AliasUse::EveryIndex | AliasUse::Nothing => aliased.0.iter().map(path).collect(),
        })
    }
}

fn unavailable(catalog: &Catalog, name: &str) -> Failure {
    if !catalog.aliases.contains_key(name) {
        return Failure::no_such_index(name);
    }
    Kind::IllegalArgument.because(format_args!("[{name}] is an alias, and this request needs the names of indices"))
}

impl<'a> Paths<'a> {
    fn extend(&mut self, found: impl IntoIterator<Item = (&'a str, Path<'a>)>) {
        for (index, path) in found {
            let paths = self.0.entry(index).or_default();
            let alias = |path: &Path<'a>| path.map(|(name, _)| name);
            if let Err(at) = paths.binary_search_by_key(&alias(&path), alias) {
                paths.insert(at, path);
            }
        }
    }

    /// A pattern takes away every index that it `matches`, through aliases too. The name of an alias takes away only
    /// its own paths.
    fn exclude(&mut self, part: &str, matches: Vec<(&str, Path)>) {
        if part.contains('*') {
            matches.into_iter().for_each(|(index, _)| drop(self.0.remove(index)));
        } else {
            self.0.retain(|&index, paths| {
                paths.retain(|path| path.is_none_or(|(alias, _)| alias != part));
                index != part && !paths.is_empty()
            });
        }
    }

    fn records(&self, state: &State) -> Vec<Arc<IndexRecord>> {
        self.0.keys().filter_map(|name| state.index_named(name)).cloned().collect()
    }
}

impl Coordinator {
    /// The indices of a target, by name and without repeats.
    pub async fn resolve(&self, target: &Target) -> Result<Vec<Arc<IndexRecord>>> {
        self.with_paths(target, |state, paths| Ok(paths.records(state))).await
    }

    /// Gives `read` the paths of a target, and the state that they lead through.
    pub(crate) async fn with_paths<T>(
        &self,
        target: &Target,
        read: impl FnOnce(&State, &Paths) -> Result<T>,
    ) -> Result<T> {
        let state = self.cluster.state();
        let known = match target.paths(&state.catalog) {
            Ok(paths @ Paths(_, false)) => return read(&state, &paths),
            Err(failure) if failure.kind != Kind::IndexNotFound => return Err(failure),
            known => known,
        };
        match (self.cluster.fresh_state().await, known) {
            (Ok(state), _) => read(&state, &target.paths(&state.catalog)?),
            // The request asked to do without what is unavailable, and reads go on while the store is away.
            (Err(_), Ok(known)) => read(&state, &known),
            (Err(failure), Err(_)) => Err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use model::settings::IndexSettings;
    use model::{ClusterId, ClusterRecord, IndexDefaults, IndexId, Key, Record};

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
