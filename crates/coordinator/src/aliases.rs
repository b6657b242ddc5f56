//! Changes and lists aliases.
//!
//! The actions of a request are resolved and applied inside one swap of the catalog. So they happen all or not at all,
//! and two requests that each move an alias away from `*` never leave it on both of their indices.

use std::collections::{BTreeMap, BTreeSet};

use mapping::Mapping;
use model::{Access, Alias, Aliases, Catalog, Failure, IndexRecord, Kind, State, wildcard};
use search::Query;

use crate::{AliasUse, Coordinator, Expand, Permit, Result, Target, name, queries, resolve_name};

/// One step of a change. Its `indices` are an expression that must match an index or a data stream, and cannot
/// name an alias.
#[derive(Clone, Debug)]
pub enum AliasAction {
    Add {
        indices: String,
        names: Vec<String>,
        alias: Alias,
    },
    /// With `must_exist` unset, a missing alias is an error only if the whole request finds nothing to do.
    Remove {
        indices: String,
        names: AliasNames,
        must_exist: Option<bool>,
    },
    RemoveIndex {
        indices: String,
    },
}

/// Names and patterns of aliases. After a pattern, one that starts with `-` excludes.
#[derive(Clone, Debug)]
pub struct AliasNames(pub Vec<String>);

impl AliasNames {
    pub fn admit(&self, name: &str) -> bool {
        let last = self.parts().filter(|(pattern, _)| wildcard::matches(pattern, name)).last();
        last.is_some_and(|(_, includes)| includes)
    }

    /// Those that are written out, and not excluded later.
    pub fn explicit(&self) -> impl Iterator<Item = &str> {
        self.parts().filter(|&(name, includes)| includes && !name.contains('*') && self.admit(name)).map(|part| part.0)
    }

    /// Each pattern, and whether it includes.
    fn parts(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().scan(false, |after_pattern, part| {
            let part = if part == "_all" { "*" } else { part.as_str() };
            let excluded = part.strip_prefix('-').filter(|_| *after_pattern);
            *after_pattern |= part.contains('*');
            Some((excluded.unwrap_or(part), excluded.is_none()))
        })
    }
}

impl Coordinator {
    /// Returns whether every member that is up has applied the change.
    pub async fn change_aliases(&self, actions: &[AliasAction]) -> Result<bool> {
        let state = self.cluster.fresh_state().await?;
        for action in actions {
            let AliasAction::Add { indices, names, alias } = action else { continue };
            names.iter().try_for_each(|name| check(&resolve_name(name)?, alias))?;
            for member in members(&state.catalog, &state, &self.permit, indices, &[Expand::Open, Expand::Closed])? {
                let index = state.write_index(member)?.ok_or_else(|| Failure::no_such_index(member))?.index;
                check_filter(alias, &index, &*self.cluster.mapping(index.id)?)?;
            }
        }
        self.cluster.change_catalog(|catalog| changed(catalog, &self.cluster.state(), &self.permit, actions)).await
    }

    /// The indices and data streams of a target by name, each with all of its aliases. A stream stands for its indices.
    pub async fn aliases(&self, target: &Target) -> Result<BTreeMap<String, Aliases>> {
        let target = target.clone().expanding(&[Expand::All]);
        let found = self.with_paths(&target, |state, paths| {
            let backing: BTreeSet<_> =
                state.catalog.streams.values().flat_map(|stream| stream.indices()).map(String::as_str).collect();
            let members = paths.indices.keys().filter(|index| !backing.contains(*index)).chain(&paths.streams);
            Ok(members.map(|&member| (member.to_owned(), Aliases::new())).collect::<BTreeMap<_, _>>())
        });
        let mut found = found.await?;
        for (name, index, alias) in self.cluster.state().catalog.alias_pairs() {
            if let Some(aliases) = found.get_mut(index) {
                aliases.insert(name.to_owned(), alias.clone());
            }
        }
        Ok(found)
    }
}

pub(crate) fn check(name: &str, alias: &Alias) -> Result<()> {
    name::check_alias(name)?;
    if alias.index_routing.as_ref().is_some_and(|routing| routing.contains(',')) {
        return Err(Kind::IllegalArgument.because(format_args!("alias [{name}] has several index routing values")));
    }
    Ok(())
}

/// Refuses a filter that would fail every search of the index.
pub(crate) fn check_filter(alias: &Alias, index: &IndexRecord, mapping: &Mapping) -> Result<()> {
    let Some(filter) = &alias.filter else { return Ok(()) };
    let query = Query::parse(filter).map_err(Failure::from);
    query.and_then(|query| queries::describe(&query, index, mapping, false)).map(drop).map_err(|why| {
        let index = &index.name;
        Kind::IllegalArgument.because(format_args!("the filter of the alias is no query for [{index}]: {why}"))
    })
}

/// The indices and data streams that an action names.
fn members<'a>(
    catalog: &'a Catalog,
    state: &State,
    permit: &Permit,
    indices: &str,
    kinds: &[Expand],
) -> Result<BTreeSet<&'a str>> {
    let target = Target::new(indices).required().expanding(kinds).using(AliasUse::StreamsAsNames);
    let paths = target.paths(catalog, state, permit)?;
    Ok(paths.indices.into_keys().chain(paths.streams).collect())
}

/// The catalog after `actions`. Their patterns match what was there before, and indices are removed first, so that an
/// alias can take the name of one.
fn changed(before: &Catalog, state: &State, permit: &Permit, actions: &[AliasAction]) -> Result<Catalog> {
    let named = |indices: &str| members(before, state, permit, indices, &[Expand::Open, Expand::Closed]);
    let may_alter = |member: &str| state.index_named(member).map_or(Ok(()), |index| index.permit(Access::Alter));
    let mut after = before.clone();
    let (mut is_idle, mut missing) = (true, Vec::new());
    for action in actions {
        if let AliasAction::RemoveIndex { indices } = action {
            let target = Target::new(indices).required().using(AliasUse::Nothing).to(Access::Delete);
            target.check_destructive(state)?;
            target
                .paths(before, state, permit)?
                .indices
                .into_keys()
                .try_for_each(|index| after.delete(before.indices[index]))?;
        }
    }
    for action in actions {
        match action {
            AliasAction::Add { indices, names, alias } => {
                for index in named(indices)? {
                    may_alter(index)?;
                    for name in names {
                        let name = resolve_name(name)?;
                        permit.check_naming(&name)?;
                        after.set_alias(&name, index, alias.clone())?;
                    }
                }
            }
            AliasAction::Remove { indices, names, must_exist } => {
                let indices = members(before, state, permit, indices, &[Expand::All])?;
                let mut found = BTreeSet::new();
                for (name, index, _) in before.alias_pairs() {
                    if indices.contains(index) && names.admit(name) {
                        may_alter(index)?;
                        permit.check_naming(name)?;
                        after.remove_alias(name, index);
                        found.insert(name);
                    }
                }
                let is_whole = !found.is_empty() && names.explicit().all(|name| found.contains(name));
                if *must_exist == Some(true) && !is_whole {
                    return Err(not_found(&names.0));
                }
                if found.is_empty() && must_exist.is_none() {
                    missing.extend_from_slice(&names.0);
                    continue;
                }
            }
            AliasAction::RemoveIndex { .. } => {}
        }
        is_idle = false;
    }
    if is_idle {
        return Err(not_found(&missing));
    }
    after.check_aliases()?;
    Ok(after)
}

fn not_found(names: &[String]) -> Failure {
    Kind::AliasesNotFound.because(format_args!("aliases [{}] missing", names.join(", ")))
}
