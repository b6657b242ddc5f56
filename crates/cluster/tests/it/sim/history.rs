//! What clients have been told, and the laws that it must obey.
//!
//! Whatever a write, a get or a search has once reported is a *fact*: no later answer may contradict or forget it.

use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::time::Duration;

use engine::Checkpoint;
use model::ShardId;
use ostraca_cluster::{Condition, Stamp};
use tokio::time::Instant;

/// A log may let go of writes that are older than this.
const RETAINED: Duration = Duration::from_secs(100);

/// A document after one operation. Each write carries a value of its own; a delete has none.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fact {
    pub(super) id: String,
    pub(super) stamp: Stamp,
    pub(super) value: Option<u64>,
}

/// How the source of the document with this value starts.
pub(super) fn marker(value: u64) -> String {
    format!(r#"{{"value":[{value}]"#)
}

pub(super) fn value_of(source: &[u8]) -> u64 {
    str::from_utf8(source).unwrap().split(['[', ']']).nth(1).unwrap().parse().unwrap()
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
    /// The same values, in the order in which they became known.
    learned: Vec<(ShardId, u64)>,
    /// The newest fact of each document, by shard.
    newest: BTreeMap<ShardId, BTreeMap<String, Fact>>,
    /// The highest version that the writes sent so far could have given each document.
    sent: BTreeMap<String, u64>,
    /// When each write was sent, by its value.
    sent_at: Vec<Instant>,
    pub(super) acknowledged: u64,
}

impl History {
    /// Notes a write that is about to be sent, and gives it a value.
    pub(super) fn send(&mut self, id: &str, condition: Condition) -> u64 {
        let sent = self.sent.entry(id.to_owned()).or_default();
        *sent = if let Condition::External { version, .. } = condition { version.max(*sent) } else { *sent + 1 };
        self.sent_at.push(Instant::now());
        self.last_value()
    }

    /// The value of the write that was sent last.
    pub(super) fn last_value(&self) -> u64 {
        self.sent_at.len() as u64 - 1
    }

    /// The values of a shard that became known since `seen` was last advanced here, and that logs must still hold.
    pub(super) fn still_logged(&self, shard: ShardId, seen: &mut usize) -> Vec<u64> {
        let news = self.learned[replace(seen, self.learned.len())..].iter().filter(|(own, _)| *own == shard);
        news.map(|&(_, value)| value).filter(|&value| self.sent_at[value as usize].elapsed() < RETAINED).collect()
    }

    /// Keeps only what was sent.
    pub(super) fn forget(&mut self) {
        *self = Self { sent: take(&mut self.sent), sent_at: take(&mut self.sent_at), ..Self::default() };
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
        self.learned.extend(fact.value.filter(|value| !self.by_value.contains_key(value)).map(|value| (shard, value)));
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

    /// Checks the reason for refusing a write that required the document to be `before`, which was known.
    pub(super) fn check_conflict(&self, before: &Fact, reason: &str) {
        let current = reason.split_once("current document has seqNo [").and_then(|(_, rest)| rest.split_once(']'));
        match current {
            Some((seq_no, _)) => {
                assert!(seq_no.parse::<u64>().unwrap() > before.stamp.seq_no, "{before:?} was known, and then {reason}")
            }
            None => self.check_reading(before, None),
        }
    }

    /// Checks a search against what was known before its refresh began, and learns from it.
    pub(super) fn check_search(&mut self, shard: ShardId, before: &[Fact], found: Vec<Fact>) {
        let by_id: BTreeMap<_, _> = found.iter().map(|fact| (&fact.id, fact)).collect();
        assert_eq!(by_id.len(), found.len(), "an id has two live documents");
        before.iter().for_each(|before| self.check_reading(before, by_id.get(&before.id).copied()));
        found.into_iter().for_each(|fact| self.learn(shard, fact));
    }
}
