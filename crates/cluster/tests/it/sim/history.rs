//! What clients have been told, and the laws that it must obey.
//!
//! Whatever a write, a get or a search has once reported is a *fact*: no later answer may contradict or forget it.

use std::collections::BTreeMap;

use engine::Checkpoint;
use model::ShardId;
use ostraca_cluster::Stamp;

/// A document after one operation. Each write carries a value of its own; a delete has none.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fact {
    pub(super) id: String,
    pub(super) stamp: Stamp,
    pub(super) value: Option<u64>,
}

pub(super) fn value_of(source: &[u8]) -> u64 {
    serde_json::from_slice::<serde_json::Value>(source).unwrap()["value"].as_u64().unwrap()
}

/// The live documents of a checkpoint, in the order of their positions.
pub(super) fn facts_in(checkpoint: &Checkpoint) -> Vec<Fact> {
    let mut facts = Vec::new();
    for view in checkpoint.segments() {
        let mut sources = view.sources();
        facts.extend((0..view.max_doc()).filter(|&doc| view.is_live(doc)).map(|doc| Fact {
            id: view.id(doc).to_owned(),
            stamp: view.stamp(doc),
            value: Some(value_of(sources.get(doc).unwrap())),
        }));
    }
    facts
}

#[derive(Default)]
pub(super) struct History {
    by_number: BTreeMap<(ShardId, u64), Fact>,
    by_version: BTreeMap<(String, u64), u64>,
    by_value: BTreeMap<u64, u64>,
    /// The newest fact of each document, by shard.
    newest: BTreeMap<ShardId, BTreeMap<String, Fact>>,
    /// How many writes were ever sent for each document.
    sent: BTreeMap<String, u64>,
    values: u64,
    pub(super) acknowledged: u64,
}

impl History {
    /// Notes a write that is about to be sent, and gives it a value.
    pub(super) fn send(&mut self, id: &str) -> u64 {
        *self.sent.entry(id.to_owned()).or_default() += 1;
        self.values += 1;
        self.values
    }

    pub(super) fn newest(&self, shard: ShardId, id: &str) -> Option<Fact> {
        self.newest.get(&shard)?.get(id).cloned()
    }

    pub(super) fn all_newest(&self, shard: ShardId) -> Vec<Fact> {
        self.newest.get(&shard).into_iter().flat_map(BTreeMap::values).cloned().collect()
    }

    pub(super) fn learn(&mut self, shard: ShardId, fact: Fact) {
        let Stamp { seq_no, version, .. } = fact.stamp;
        let known = self.by_number.entry((shard, seq_no)).or_insert_with(|| fact.clone());
        assert_eq!(*known, fact, "two operations have one number, so one was rolled back");
        let known = *self.by_version.entry((fact.id.clone(), version)).or_insert(seq_no);
        assert_eq!(known, seq_no, "a version was granted twice: {fact:?}");
        let known = fact.value.map_or(seq_no, |value| *self.by_value.entry(value).or_insert(seq_no));
        assert!(known == seq_no && version <= self.sent[&fact.id], "a write was applied twice: {fact:?}");
        let newest = self.newest.entry(shard).or_default().entry(fact.id.clone()).or_insert_with(|| fact.clone());
        if newest.stamp.version < version {
            *newest = fact;
        }
    }

    /// Checks a reading of one document against what was known before the reading began.
    pub(super) fn check_reading(&self, before: &Fact, found: Option<&Fact>) {
        let may_be_deleted = before.id.starts_with("deletable");
        let is_current = match found {
            Some(found) => found.stamp.version >= before.stamp.version,
            None => before.value.is_none() || (may_be_deleted && self.sent[&before.id] > before.stamp.version),
        };
        assert!(is_current, "a write was lost: {before:?} was known, and then {found:?} was read");
    }

    /// Checks a search against what was known before its refresh began, and learns from it.
    pub(super) fn check_search(&mut self, shard: ShardId, before: &[Fact], found: Vec<Fact>) {
        let by_id: BTreeMap<_, _> = found.iter().map(|fact| (&fact.id, fact)).collect();
        assert_eq!(by_id.len(), found.len(), "an id has two live documents");
        before.iter().for_each(|before| self.check_reading(before, by_id.get(&before.id).copied()));
        found.into_iter().for_each(|fact| self.learn(shard, fact));
    }
}
