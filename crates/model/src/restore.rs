//! How the indices of a snapshot get into the catalog: all in one swap, or none.
//!
//! A restore first reserves its names and notes the ids of its indices. Their files then arrive under those ids, which
//! nothing names yet. It ends by naming them, or by giving them tombstones, for which nodes delete the files.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Aliased, Catalog, Failure, IndexId, Kind, NodeId, RestoreId, State, Unknown};

/// How many restores that have ended stay on record.
const REMEMBERED: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restore {
    pub repository: String,
    pub snapshot: String,
    /// The node that runs it.
    pub node: NodeId,
    /// The size of its files.
    pub bytes: u64,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    pub ended_ms: Option<u64>,
    pub failure: Option<String>,
    /// Like the two below, it is empty once the restore has ended.
    indices: BTreeSet<IndexId>,
    /// Those of its indices and data streams, which nothing else may take.
    names: BTreeSet<String>,
    /// Only an alias may take one of these names, since the restore then joins it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    aliases: BTreeSet<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Restore {
    pub fn new(repository: &str, snapshot: &str, node: NodeId, bytes: u64, now_ms: u64) -> Self {
        Self {
            repository: repository.to_owned(),
            snapshot: snapshot.to_owned(),
            node,
            bytes,
            started_ms: now_ms,
            ended_ms: None,
            failure: None,
            indices: BTreeSet::new(),
            names: BTreeSet::new(),
            aliases: BTreeSet::new(),
            unknown: Unknown::new(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.ended_ms.is_none()
    }
}

impl State {
    /// Whether the cluster has yet to get the backup that it starts from. It creates no index until then, since a
    /// client's first write would take a name that the backup needs.
    pub fn awaits_restore(&self) -> bool {
        self.cluster.starts_from_backup && !self.catalog.has_restored
    }
}

impl Catalog {
    /// Some of its indices with their aliases, and each data stream whose write index is among them. Nothing else.
    pub fn excerpt(&self, is_kept: impl Fn(IndexId) -> bool) -> Self {
        let mut part = Self::default();
        part.indices.extend(self.indices.iter().filter(|(_, id)| is_kept(**id)).map(|(name, &id)| (name.clone(), id)));
        part.rolled_over.extend(self.rolled_over.iter().filter(|(id, _)| is_kept(**id)));
        for (name, stream) in self.streams.iter().filter(|(_, it)| part.indices.contains_key(it.write_index())) {
            let mut stream = stream.clone();
            stream.indices.retain(|backing| part.indices.contains_key(backing));
            part.streams.insert(name.clone(), stream);
        }
        for (name, member, alias) in self.alias_pairs() {
            if part.indices.contains_key(member) || part.streams.contains_key(member) {
                part.aliases.entry(name.to_owned()).or_default().0.insert(member.to_owned(), alias.clone());
            }
        }
        part
    }

    /// An [excerpt](Self::excerpt) with new ids for its indices, and other names. The index of a stream keeps the
    /// `.ds-` at its start.
    pub fn renamed(
        &self,
        new_id: impl Fn(IndexId) -> IndexId,
        rename: impl Fn(&str) -> String,
        rename_alias: impl Fn(&str) -> String,
    ) -> Result<Self, Failure> {
        let of_index = |name: &str| match name.strip_prefix(".ds-").filter(|_| self.stream_of(name).is_some()) {
            Some(rest) => format!(".ds-{}", rename(rest)),
            None => rename(name),
        };
        let twice = |name: &str| Kind::IllegalArgument.because(format_args!("two names would become [{name}]"));
        let mut renamed = Self::default();
        for (name, &id) in &self.indices {
            let name = of_index(name);
            renamed.add(&name, new_id(id)).map_err(|_| twice(&name))?;
        }
        renamed.rolled_over.extend(self.rolled_over.iter().map(|(&id, &ms)| (new_id(id), ms)));
        for (name, stream) in &self.streams {
            let (name, mut stream) = (rename(name), stream.clone());
            stream.indices.iter_mut().for_each(|backing| *backing = of_index(backing));
            renamed.add_stream(&name, stream).map_err(|_| twice(&name))?;
        }
        for (name, member, alias) in self.alias_pairs() {
            let (name, member) = (rename_alias(name), rename(member));
            if renamed.aliases.get(&name).is_some_and(|Aliased(members)| members.contains_key(&member)) {
                return Err(twice(&name));
            }
            renamed.set_alias(&name, &member, alias.clone())?;
        }
        Ok(renamed)
    }

    /// Whether a restore is about to give this name to anything.
    pub(crate) fn is_reserved(&self, name: &str) -> bool {
        self.restores.values().any(|restore| restore.names.contains(name) || restore.aliases.contains(name))
    }

    /// Whether a restore is about to give this name to an index or a data stream.
    pub(crate) fn is_being_restored(&self, name: &str) -> bool {
        self.restores.values().any(|restore| restore.names.contains(name))
    }

    /// Reserves the names of an excerpt, if it would fit in now.
    pub fn begin_restore(&mut self, id: RestoreId, restore: &Restore, added: &Self) -> Result<(), Failure> {
        if !self.restores.contains_key(&id) {
            self.clone().take_in(added)?;
            let begun = Restore {
                indices: added.indices.values().copied().collect(),
                names: added.indices.keys().chain(added.streams.keys()).cloned().collect(),
                aliases: added.aliases.keys().cloned().collect(),
                ..restore.clone()
            };
            self.restores.insert(id, begun);
        }
        Ok(())
    }

    /// Adds the excerpt, unless the restore has failed. Returns whether it did, which it does once.
    pub fn finish_restore(&mut self, id: RestoreId, added: &Self, now_ms: u64) -> Result<bool, Failure> {
        match self.restores.get(&id) {
            Some(restore) if restore.is_running() => {}
            Some(Restore { failure: None, .. }) => return Ok(false),
            Some(Restore { failure: Some(why), .. }) => return Err(Kind::SnapshotRestore.because(why)),
            None => return Err(Kind::SnapshotRestore.because("the restore is no longer on record")),
        }
        self.end_restore(id, None, now_ms);
        self.has_restored = true;
        self.take_in(added).map(|()| true)
    }

    /// Gives a restore up, unless it has ended.
    pub fn fail_restore(&mut self, id: RestoreId, why: &str, now_ms: u64) {
        if let Some(restore) = self.restores.get(&id).filter(|restore| restore.is_running()) {
            self.tombstones.extend(&restore.indices);
            self.end_restore(id, Some(format!("{why:.1000}")), now_ms);
        }
    }

    fn end_restore(&mut self, id: RestoreId, failure: Option<String>, now_ms: u64) {
        let mut ended: Vec<_> = self.restores.iter().filter_map(|(&id, it)| Some((it.ended_ms?, id))).collect();
        ended.sort();
        ended.iter().rev().skip(REMEMBERED - 1).for_each(|(_, old)| drop(self.restores.remove(old)));
        if let Some(restore) = self.restores.get_mut(&id) {
            (restore.ended_ms, restore.failure) = (Some(now_ms), failure);
            (restore.indices, restore.names, restore.aliases) = Default::default();
        }
    }

    fn take_in(&mut self, added: &Self) -> Result<(), Failure> {
        let is_taken = |name: &&String| self.has(name) || self.is_reserved(name);
        if let Some(name) = added.streams.keys().chain(added.indices.keys()).find(is_taken) {
            return Err(Kind::SnapshotRestore.because(format_args!(
                "cannot restore [{name}], because the name is taken: delete what has it, or restore under another \
                 with [rename_pattern] and [rename_replacement]"
            )));
        }
        self.indices.extend(added.indices.clone());
        self.streams.extend(added.streams.clone());
        self.rolled_over.extend(&added.rolled_over);
        added.alias_pairs().try_for_each(|(name, member, alias)| self.set_alias(name, member, alias.clone()))?;
        self.check_aliases()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Alias, Stream};

    const ID: RestoreId = RestoreId(1);

    /// The index `pots` with an alias, and the stream `logs` with an alias and two indices.
    fn saved() -> Catalog {
        let mut catalog = Catalog::default();
        for (id, name) in (1..).map(IndexId).zip(["pots", ".ds-logs-1", ".ds-logs-2"]) {
            catalog.add(name, id).unwrap();
        }
        catalog.add_stream("logs", Stream::new(".ds-logs-2".into(), 2)).unwrap();
        catalog.add_backing("logs", ".ds-logs-1", 7).unwrap();
        catalog.set_alias("finds", "pots", Alias::default()).unwrap();
        catalog.set_alias("events", "logs", Alias::default()).unwrap();
        catalog
    }

    fn begun() -> Catalog {
        let mut catalog = Catalog::default();
        catalog.begin_restore(ID, &Restore::new("r", "s", NodeId(1), 0, 0), &saved()).unwrap();
        catalog
    }

    #[test]
    fn a_stream_comes_with_its_write_index() {
        let without = |id| saved().excerpt(|other| other != IndexId(id));
        assert_eq!(saved().excerpt(|_| true), saved());
        assert_eq!(without(2).streams["logs"].indices(), [".ds-logs-2"]);
        assert!(without(3).has(".ds-logs-1") && !without(3).has("logs") && !without(3).has("events"));
    }

    #[test]
    fn renaming_reaches_streams_their_indices_and_the_members_of_aliases() {
        let new_id = |IndexId(id)| IndexId(id + 10);
        let renamed = saved().renamed(new_id, |name| format!("old-{name}"), str::to_owned).unwrap();
        assert_eq!(renamed.streams["old-logs"].indices(), [".ds-old-logs-1", ".ds-old-logs-2"]);
        assert_eq!((renamed.indices[".ds-old-logs-1"], renamed.rolled_over[&IndexId(12)]), (IndexId(12), 7));
        let pairs: Vec<_> = renamed.alias_pairs().map(|(name, member, _)| (name, member)).collect();
        assert_eq!(pairs, [("events", "old-logs"), ("finds", "old-pots")]);
        assert!(saved().renamed(new_id, |_| "one".into(), str::to_owned).unwrap_err().reason.contains("two names"));
    }

    #[test]
    fn names_are_reserved_until_the_restore_takes_them_once() {
        let mut catalog = begun();
        for name in ["pots", "logs", "finds"] {
            assert_eq!(catalog.add(name, IndexId(9)).unwrap_err().kind, Kind::Unavailable);
        }
        let again = Restore::new("r", "s", NodeId(1), 0, 0);
        assert_eq!(catalog.begin_restore(RestoreId(2), &again, &saved()).unwrap_err().kind, Kind::SnapshotRestore);
        assert_eq!([1, 2].map(|now| catalog.finish_restore(ID, &saved(), now)), [Ok(true), Ok(false)]);
        catalog.fail_restore(ID, "too late", 3);
        assert!(catalog.agrees_with(&saved()) && catalog.tombstones.is_empty() && catalog.has_restored);
    }

    #[test]
    fn an_alias_can_join_one_that_is_being_restored_but_takes_no_other_reserved_name() {
        let mut catalog = begun();
        catalog.add("lids", IndexId(9)).unwrap();
        for name in ["pots", "logs", ".ds-logs-1"] {
            assert_eq!(catalog.set_alias(name, "lids", Alias::default()).unwrap_err().kind, Kind::Unavailable);
        }
        let mut other = Catalog::default();
        other.add("jars", IndexId(10)).unwrap();
        other.set_alias("pots", "jars", Alias::default()).unwrap();
        let second = Restore::new("r", "t", NodeId(1), 0, 0);
        assert_eq!(catalog.begin_restore(RestoreId(2), &second, &other).unwrap_err().kind, Kind::Unavailable);

        catalog.set_alias("finds", "lids", Alias::default()).unwrap();
        assert_eq!(catalog.finish_restore(ID, &saved(), 1), Ok(true));
        assert_eq!(Vec::from_iter(catalog.aliases["finds"].0.keys()), ["lids", "pots"]);
    }

    #[test]
    fn a_restore_that_was_given_up_frees_its_names_and_never_finishes() {
        let mut catalog = begun();
        catalog.fail_restore(ID, "its node is down", 1);
        assert_eq!((catalog.tombstones.len(), catalog.check_free("pots")), (3, Ok(())));
        catalog.tombstones.clear();
        assert_eq!(catalog.finish_restore(ID, &saved(), 2).unwrap_err().reason, "its node is down");
    }
}
