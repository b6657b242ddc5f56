//! Decides what a restore adds to the cluster, and where. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use backup::{Contents, SavedShard, Snapshot};
use cluster::Restored;
use mapping::Mapping;
use model::settings::{Changes, IndexSettings};
use model::{
    Catalog, CopyId, DefinitionId, Failure, IndexId, IndexPrivilege, IndexRecord, Key, Kind, MappingRecord, Record,
    Section, ShardId, State, placement, wildcard,
};
use regex::Regex;
use serde_json::Value;

use crate::indices::{check_room, copies};
use crate::{Expand, Permit, Result, Target, name};

/// API keys and repositories are left out, so that a backup gives no access to anything but what is in it.
pub(super) const GLOBAL_STATE: [Section; 5] =
    [Section::LegacyTemplate, Section::IndexTemplate, Section::ComponentTemplate, Section::Pipeline, Section::Policy];

pub struct RestoreRequest {
    pub target: Target,
    pub include_global_state: bool,
    pub include_aliases: bool,
    /// Of indices and data streams.
    pub renaming: Renaming,
    pub alias_renaming: Renaming,
    pub settings: Changes,
    /// Names or patterns of the settings that are to have their defaults.
    pub ignored_settings: Vec<String>,
}

/// Replaces each match of a regular expression in a name. The default changes nothing.
#[derive(Default)]
pub struct Renaming(Option<(Regex, String)>);

impl Renaming {
    /// `option` is what the names of the two start with in a request.
    pub fn new(option: &str, pattern: Option<String>, replacement: Option<String>) -> Result<Self> {
        let (pattern, replacement) = match (pattern, replacement) {
            (None, None) => return Ok(Self(None)),
            (Some(pattern), Some(replacement)) => (pattern, replacement),
            _ => {
                return Err(
                    Kind::Validation.because(format_args!("[{option}_pattern] and [{option}_replacement] go together"))
                );
            }
        };
        let invalid = |why| Kind::IllegalArgument.because(format_args!("invalid [{option}_pattern]: {why}"));
        let pattern = Regex::new(&pattern).map_err(invalid)?;
        // In Java, `$1_old` is a group and a text. Here it would be the name of a group.
        let replacement = Regex::new(r"\$([0-9]+)").expect("it is valid").replace_all(&replacement, "$${$1}");
        if replacement.len() > 4 * name::MAX_BYTES {
            return Err(Kind::IllegalArgument.because(format_args!("[{option}_replacement] is too long for a name")));
        }
        Ok(Self(Some((pattern, replacement.into_owned()))))
    }

    fn apply(&self, name: &str) -> String {
        self.0
            .as_ref()
            .map_or(name.into(), |(pattern, replacement)| pattern.replace_all(name, replacement))
            .into_owned()
    }
}

pub(super) struct Plan {
    /// Each shard has its copies, and has yet to get its term.
    pub(super) restored: Restored,
    pub(super) sources: BTreeMap<ShardId, SavedShard>,
}

fn refusal(why: impl ToString) -> Failure {
    Kind::SnapshotRestore.because(why)
}

/// The caller must be allowed to read what is restored under its old name, and to manage it under its new one.
pub(super) fn plan(
    state: &State,
    permit: &Permit,
    (snapshot, contents): (&Snapshot, Contents),
    request: &RestoreRequest,
    now_ms: u64,
) -> Result<Plan> {
    if request.include_global_state && !snapshot.has_global_state {
        return Err(refusal("cannot restore global state since the snapshot was created without global state"));
    }
    let chosen = choose(state, &permit.needing(&[IndexPrivilege::Read]), snapshot, &contents, &request.target)?;
    let new_ids: BTreeMap<_, _> = chosen.into_iter().map(|id| (id, IndexId::random())).collect();
    let mut names = contents.catalog.excerpt(|id| new_ids.contains_key(&id));
    names.aliases.retain(|_, _| request.include_aliases);
    let (rename, rename_alias) = (|it: &str| request.renaming.apply(it), |it: &str| request.alias_renaming.apply(it));
    let catalog = names.renamed(|id| new_ids[&id], rename, rename_alias)?;
    check_names(permit, &catalog)?;

    let (mut indices, mut sources) = (Vec::new(), BTreeMap::new());
    let new_names: BTreeMap<_, _> = catalog.indices.iter().map(|(name, &id)| (id, name)).collect();
    for saved in contents.indices {
        let Some(&id) = new_ids.get(&saved.record.id) else { continue };
        let mut record =
            IndexRecord::new(id, new_names[&id], settings(state, &saved.record, request)?, saved.record.created_ms);
        record.progress = saved.record.progress;
        let mapping: Value = saved.mapping.parse().map_err(refusal)?;
        Mapping::from_stored(&mapping)?;
        if saved.shards.len() != record.shards.len() {
            return Err(refusal(format_args!("the snapshot lacks shards of [{}]", saved.record.name)));
        }
        sources.extend(record.shards().map(|(shard, _)| shard).zip(saved.shards));
        indices.push((record, MappingRecord::new(mapping)));
    }
    check_room(state, indices.iter().map(|(record, _)| copies(&record.settings)).sum())?;
    let wanted =
        contents.definitions.into_iter().filter(|it| request.include_global_state && GLOBAL_STATE.contains(&it.0));
    let definitions = wanted.map(|(section, name, json)| Ok((section, name, json.parse().map_err(refusal)?)));
    let mut restored = Restored { catalog, indices, definitions: definitions.collect::<Result<_>>()? };
    place(state, &mut restored, now_ms)?;
    Ok(Plan { restored, sources })
}

/// Resolves a target in the snapshot as if that were the cluster. It must not reach an index that has failed.
fn choose(
    state: &State,
    permit: &Permit,
    snapshot: &Snapshot,
    contents: &Contents,
    target: &Target,
) -> Result<BTreeSet<IndexId>> {
    let mut saved = State::new((*state.cluster).clone());
    for index in &contents.indices {
        saved.apply(&Record::encode(Key::Index(index.record.id), 1, &index.record)?)?;
    }
    saved.set_catalog(contents.catalog.clone());
    let paths = target.clone().expanding(&[Expand::All]).paths(&saved.catalog, &saved, permit)?;
    if let Some(failure) = snapshot.failures.iter().find(|failure| paths.indices.contains_key(&*failure.index)) {
        let name = &failure.index;
        return Err(refusal(format_args!("index [{name}] wasn't fully snapshotted: leave it out of [indices]")));
    }
    Ok(paths.records(&saved).iter().map(|index| index.id).collect())
}

fn check_names(permit: &Permit, added: &Catalog) -> Result<()> {
    let manager = permit.needing(&[IndexPrivilege::Manage]);
    for name in added.indices.keys().chain(added.streams.keys()) {
        name::check(name)?;
        manager.check(added, name)?;
    }
    added.aliases.keys().try_for_each(|name| name::check_alias(name).and_then(|()| permit.check_naming(name)))
}

/// What the segments were built on cannot change.
fn settings(state: &State, saved: &IndexRecord, request: &RestoreRequest) -> Result<IndexSettings> {
    let is_ignored = |name: &&String| {
        request.ignored_settings.iter().any(|pattern| wildcard::matches(&IndexSettings::qualified(pattern), name))
    };
    let ignored: Changes = saved.settings.values().keys().filter(is_ignored).map(|name| (name.clone(), None)).collect();
    let defaults = state.cluster.index_defaults;
    let mut settings = saved.settings.changed(defaults, &ignored)?.changed(defaults, &request.settings)?;
    settings.fit_replicas(&state.cluster);
    Ok(settings)
}

/// Places the new indices in view of each other.
fn place(state: &State, restored: &mut Restored, now_ms: u64) -> Result<()> {
    let after = preview(state, restored)?;
    let placed = placement::place_all(&after, now_ms, &mut CopyId::random);
    let mut placed: BTreeMap<_, _> = placed.into_iter().map(|index| (index.id, index)).collect();
    for (record, _) in &mut restored.indices {
        *record = placed.remove(&record.id).unwrap_or_else(|| record.clone());
        if let Some(shard) = record.shards.iter().find(|shard| shard.primary.is_none()) {
            let why = placement::why_unassigned(&after, record, shard, now_ms).unwrap_or_default();
            return Err(refusal(format_args!("no node can take a shard of [{}]: {why}", record.name)));
        }
    }
    Ok(())
}

/// The state with the indices, data streams and definitions of a restore.
pub(super) fn preview(state: &State, restored: &Restored) -> Result<State> {
    let (mut after, mut catalog) = (state.clone(), Catalog::clone(&state.catalog));
    for (record, _) in &restored.indices {
        after.apply(&Record::encode(Key::Index(record.id), 1, record)?)?;
    }
    catalog.indices.extend(restored.catalog.indices.clone());
    catalog.streams.extend(restored.catalog.streams.clone());
    for (section, name, value) in &restored.definitions {
        let id = DefinitionId::random();
        after.apply(&Record::encode(Key::Definition(id), 1, value)?)?;
        catalog.define(*section, name, id, 0);
    }
    after.set_catalog(catalog);
    Ok(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_names_groups_as_in_java() {
        for (pattern, replacement, renamed) in [
            ("(.+)", "old-$1", "old-logs-7"),
            ("(.+)", "$1_old", "logs-7_old"),
            (r"(?<stem>\w+)-(\d)", "$2${stem}", "7logs"),
            ("[os]", "", "lg-7"),
            ("pots", "lids", "logs-7"),
        ] {
            let renaming = Renaming::new("rename", Some(pattern.into()), Some(replacement.into())).unwrap();
            assert_eq!(renaming.apply("logs-7"), renamed);
        }
    }
}
