//! Follows the parts of an expression through the catalog.
//!
//! A pattern passes over what the request may not use, and a name of such a thing is refused, whether or not it exists.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use model::{Alias, Aliased, Catalog, Failure, IndexRecord, Kind, State, wildcard};

use crate::{AliasUse, Expand, Permit, Result, Target, name, resolve_name};

/// How an expression reaches an index: through the alias with this name, or else by the name of the index or its stream.
pub(crate) type Path<'a> = Option<(&'a str, &'a Alias)>;

/// Where an expression leads.
#[derive(Default)]
pub(crate) struct Paths<'a> {
    pub(crate) indices: BTreeMap<&'a str, Vec<Path<'a>>>,
    /// Those that it names or passes through.
    pub(crate) streams: BTreeSet<&'a str>,
    pub(crate) aliases: BTreeSet<&'a str>,
    /// Whether a name was passed over.
    pub(crate) is_partial: bool,
}

struct Walk<'a, 'b> {
    target: &'b Target,
    catalog: &'a Catalog,
    /// Says which indices are hidden or closed. In a swap, its own catalog may be older.
    state: &'b State,
}

impl Target {
    pub(crate) fn paths<'a>(&self, catalog: &'a Catalog, state: &State, permit: &Permit) -> Result<Paths<'a>> {
        let walk = Walk { target: self, catalog, state };
        let expression = self.expression.as_deref().unwrap_or("_all");
        let may_be_empty = self.options.allow_no_indices.unwrap_or(true);
        let mut paths = Paths::default();
        let mut after_pattern = false;
        for part in expression.split(',') {
            if let Some(excluded) = part.strip_prefix('-').filter(|_| after_pattern) {
                walk.exclude(&resolve_name(excluded)?, &mut paths)?;
                continue;
            }
            let part = resolve_name(part)?;
            if part == "_all" || part.contains('*') {
                after_pattern = true;
                let matches = walk.expand(if part == "_all" { "*" } else { &part }, permit)?;
                if walk.is_empty(&matches) && !may_be_empty {
                    return Err(Failure::no_such_index(part));
                }
                paths.extend(matches);
            } else if let Err(refusal) = permit.check(catalog, &part) {
                name::check_reference(&part)?;
                if self.options.ignore_unavailable != Some(true) {
                    return Err(refusal);
                }
            } else if !walk.find(&part, &mut paths)? {
                name::check_reference(&part)?;
                if self.options.ignore_unavailable != Some(true) {
                    return Err(unavailable(catalog, &part));
                }
                paths.is_partial = true;
            }
        }
        walk.check_access(&mut paths)?;
        if walk.is_empty(&paths) && !may_be_empty {
            return Err(Failure::no_such_index(expression));
        }
        Ok(paths)
    }
}

impl<'a> Walk<'a, '_> {
    /// Adds what has this name, and returns whether anything that counts does.
    fn find(&self, name: &str, paths: &mut Paths<'a>) -> Result<bool> {
        if let Some((index, _)) = self.catalog.indices.get_key_value(name) {
            paths.add(index, None);
        } else if let Some((stream, _)) = self.catalog.streams.get_key_value(name).filter(|_| self.sees_streams()) {
            self.follow_member(stream, None, paths);
        } else if let Some((name, aliased)) = self.catalog.aliases.get_key_value(name).filter(|_| self.sees_aliases()) {
            self.follow_alias(name, aliased, paths)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// What a pattern matches. A hidden index is reached through an alias or a stream that is not hidden.
    fn expand(&self, pattern: &str, permit: &Permit) -> Result<Paths<'a>> {
        let mut found = Paths::default();
        let (open, closed) = (self.wants(Expand::Open), self.wants(Expand::Closed));
        let shows_hidden = self.wants(Expand::Hidden) || pattern.starts_with('.');
        let matches = |name: &str| (open || closed) && wildcard::matches(pattern, name);
        let allows = |name: &str| permit.allows(self.catalog, name);
        for index in self.catalog.indices.keys().filter(|index| matches(index)) {
            if (shows_hidden || !self.record(index).is_some_and(|index| index.settings.is_hidden())) && allows(index) {
                found.add(index, None);
            }
        }
        for (name, stream) in self.catalog.streams.iter().filter(|_| self.sees_streams()) {
            if matches(name) && (shows_hidden || !stream.hidden) && allows(name) {
                self.follow_member(name, None, &mut found);
            }
        }
        // An alias adds nothing to every index.
        let takes_aliases = self.sees_aliases() && (pattern != "*" || !self.follows());
        for (name, aliased) in self.catalog.aliases.iter().filter(|_| takes_aliases) {
            if matches(name) && (shows_hidden || !aliased.is_hidden()) && allows(name) {
                self.follow_alias(name, aliased, &mut found)?;
            }
        }
        found.indices.retain(|index, _| if self.record(index).is_some_and(|it| it.closed) { closed } else { open });
        Ok(found)
    }

    /// A pattern takes away every index that it matches, through aliases too, and the name of an index or a stream all
    /// that it stands for. The name of an alias takes away only its own paths.
    fn exclude(&self, part: &str, paths: &mut Paths<'a>) -> Result<()> {
        let mut gone = Paths::default();
        if part.contains('*') {
            // What is excluded must be spared, also where the alias that says so may not be used.
            gone = self.expand(part, &Permit::default())?;
        } else if paths.aliases.remove(part) {
            paths.indices.retain(|_, paths| {
                paths.retain(|path| path.is_none_or(|(alias, _)| alias != part));
                !paths.is_empty()
            });
        } else if !self.catalog.aliases.contains_key(part) {
            self.find(part, &mut gone)?;
        }
        paths.indices.retain(|index, _| !gone.indices.contains_key(index) && !wildcard::matches(part, index));
        paths.streams.retain(|stream| !gone.streams.contains(stream));
        paths.aliases.retain(|alias| !gone.aliases.contains(alias));
        Ok(())
    }

    fn follow_alias(&self, name: &'a str, aliased: &'a Aliased, paths: &mut Paths<'a>) -> Result<()> {
        paths.aliases.insert(name);
        let mut follow =
            |(member, alias): (&'a String, &'a Alias)| self.follow_member(member, Some((name, alias)), paths);
        match self.target.options.aliases {
            AliasUse::EveryIndex => aliased.0.iter().for_each(follow),
            AliasUse::WriteIndex => follow(aliased.write_index(name)?),
            AliasUse::Nothing | AliasUse::StreamsAsNames | AliasUse::AllAsNames => {}
        }
        Ok(())
    }

    /// Adds an index, or a stream with its indices.
    fn follow_member(&self, member: &'a str, path: Path<'a>, paths: &mut Paths<'a>) {
        let Some(stream) = self.catalog.streams.get(member) else { return paths.add(member, path) };
        paths.streams.insert(member);
        match self.target.options.aliases {
            AliasUse::EveryIndex => stream.indices().iter().for_each(|index| paths.add(index, path)),
            AliasUse::WriteIndex => paths.add(stream.write_index(), path),
            AliasUse::Nothing | AliasUse::StreamsAsNames | AliasUse::AllAsNames => {}
        }
    }

    fn check_access(&self, paths: &mut Paths) -> Result<()> {
        let Some(access) = self.target.options.access else { return Ok(()) };
        if access.needs_open() && self.target.options.ignore_unavailable == Some(true) {
            paths.indices.retain(|index, _| !self.record(index).is_some_and(|index| index.closed));
        }
        paths.indices.keys().filter_map(|index| self.record(index)).try_for_each(|index| index.permit(access))
    }

    fn is_empty(&self, paths: &Paths) -> bool {
        paths.indices.is_empty() && (self.follows() || paths.streams.is_empty() && paths.aliases.is_empty())
    }

    fn record(&self, index: &str) -> Option<&Arc<IndexRecord>> {
        self.state.index_named(index)
    }

    fn wants(&self, wanted: Expand) -> bool {
        let options = &self.target.options;
        let needs_open = options.access.is_some_and(|access| access.needs_open());
        let usual: &[_] = if needs_open { &[Expand::Open] } else { &[Expand::Open, Expand::Closed] };
        options.expand_wildcards.as_deref().unwrap_or(usual).iter().any(|&kind| kind == wanted || kind == Expand::All)
    }

    fn follows(&self) -> bool {
        matches!(self.target.options.aliases, AliasUse::EveryIndex | AliasUse::WriteIndex)
    }

    fn sees_aliases(&self) -> bool {
        self.follows() || self.target.options.aliases == AliasUse::AllAsNames
    }

    fn sees_streams(&self) -> bool {
        self.target.options.aliases != AliasUse::Nothing
    }
}

fn unavailable(catalog: &Catalog, name: &str) -> Failure {
    if catalog.aliases.contains_key(name) {
        Kind::IllegalArgument.because(format_args!("[{name}] is an alias, and this request needs the names of indices"))
    } else if catalog.streams.contains_key(name) {
        Kind::IndexNotFound
            .because(format_args!("no such index [{name}]: it is a data stream, see /_data_stream/{name}"))
    } else {
        Failure::no_such_index(name)
    }
}

impl<'a> Paths<'a> {
    fn add(&mut self, index: &'a str, path: Path<'a>) {
        let paths = self.indices.entry(index).or_default();
        let alias = |path: &Path<'a>| path.map(|(name, _)| name);
        if let Err(at) = paths.binary_search_by_key(&alias(&path), alias) {
            paths.insert(at, path);
        }
    }

    fn extend(&mut self, found: Self) {
        for (index, paths) in found.indices {
            paths.into_iter().for_each(|path| self.add(index, path));
        }
        self.streams.extend(found.streams);
        self.aliases.extend(found.aliases);
    }

    pub(crate) fn records(&self, state: &State) -> Vec<Arc<IndexRecord>> {
        self.indices.keys().filter_map(|name| state.index_named(name)).cloned().collect()
    }
}
