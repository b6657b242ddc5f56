//! A shard's state up to one operation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use mapping::FieldId;
use model::Term;
use roaring::RoaringBitmap;
use serde::{Deserialize, Deserializer, Serialize, de};
use tantivy::DocId;

use crate::log::StoredMapping;
use crate::segment::IdKey;
use crate::write::Last;
use crate::{Found, Result, Segment, SegmentFile, SegmentView, Terms};

/// Orders the checkpoints of a shard. One id means the same checkpoint on every copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckpointId {
    #[serde(deserialize_with = "counter")]
    pub term: Term,
    #[serde(deserialize_with = "counter")]
    pub number: u64,
}

/// All of a checkpoint but its segments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) id: CheckpointId,
    #[serde(deserialize_with = "counter")]
    pub(crate) ops: u64,
    pub(crate) terms: Terms,
    /// The mapping of the last operation, with which a replay of the log starts.
    pub(crate) mapping: Option<StoredMapping>,
}

/// Refuses a number that counting could not have reached, so that counting on from it cannot overflow.
fn counter<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<u64, D::Error> {
    let count = u64::deserialize(from)?;
    i64::try_from(count).map(|_| count).map_err(de::Error::custom)
}

/// A checkpoint as it is stored and sent: its segments by name, each with its dead documents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub(crate) summary: Summary,
    pub(crate) segments: Vec<(SegmentFile, RoaringBitmap)>,
}

impl Manifest {
    pub fn id(&self) -> CheckpointId {
        self.summary.id
    }

    pub fn files(&self) -> impl Iterator<Item = SegmentFile> {
        self.segments.iter().map(|&(file, _)| file)
    }
}

/// The documents of a segment that are deleted, replaced or tombstones, as one bit each.
#[derive(Clone, Default)]
pub(crate) struct Dead {
    words: Vec<u64>,
    pub(crate) count: u32,
}

impl Dead {
    #[inline]
    pub(crate) fn contains(&self, doc: DocId) -> bool {
        self.words.get(doc as usize / 64).is_some_and(|word| word >> (doc % 64) & 1 == 1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = DocId> {
        let words = (0..).step_by(64).zip(&self.words).filter(|(_, word)| **word != 0);
        words.flat_map(|(first, _)| first..first + 64).filter(|&doc| self.contains(doc))
    }
}

impl Extend<DocId> for Dead {
    fn extend<I: IntoIterator<Item = DocId>>(&mut self, docs: I) {
        for doc in docs {
            self.count += u32::from(!self.contains(doc));
            self.words.resize(self.words.len().max(doc as usize / 64 + 1), 0);
            self.words[doc as usize / 64] |= 1 << (doc % 64);
        }
    }
}

impl FromIterator<DocId> for Dead {
    fn from_iter<I: IntoIterator<Item = DocId>>(docs: I) -> Self {
        let mut dead = Self::default();
        dead.extend(docs);
        dead
    }
}

/// Immutable. Its files stay on disk for as long as it is held.
pub struct Checkpoint {
    pub(crate) summary: Summary,
    segments: Vec<SegmentView>,
    /// By path, for those that have objects.
    nested: BTreeMap<FieldId, Arc<Checkpoint>>,
}

impl Checkpoint {
    pub(crate) fn new(summary: Summary, parts: Vec<(Arc<Segment>, Arc<Dead>)>) -> Arc<Self> {
        let paths: BTreeSet<_> = parts.iter().flat_map(|(segment, _)| segment.paths()).collect();
        let of = |path| Self::of_space(&summary, &parts, path);
        let nested = paths.into_iter().map(|path| (path, Arc::new(of(Some(path))))).collect();
        Arc::new(Self { nested, ..of(None) })
    }

    fn of_space(summary: &Summary, parts: &[(Arc<Segment>, Arc<Dead>)], path: Option<FieldId>) -> Self {
        let mut segments = Vec::with_capacity(parts.len());
        let mut base = 0;
        for (segment, dead) in parts {
            let (segment, space) = (Arc::clone(segment), Arc::clone(segment.space(path)));
            let dead = if path.is_none() { Arc::clone(dead) } else { Arc::default() };
            let next = base + u64::from(space.max_doc);
            segments.push(SegmentView { segment, path, space, dead, base });
            base = next;
        }
        Self { summary: summary.clone(), segments, nested: BTreeMap::new() }
    }

    /// The objects of a nested path, as if they were the documents of a checkpoint. It has the same segments as this
    /// one, or none if there is no such object at all.
    pub fn nested(&self, path: FieldId) -> &Arc<Self> {
        static EMPTY: LazyLock<Arc<Checkpoint>> = LazyLock::new(Checkpoint::empty);
        self.nested.get(&path).unwrap_or(&EMPTY)
    }

    /// A checkpoint without documents, to check a query against.
    pub fn empty() -> Arc<Self> {
        Self::new(Summary::default(), Vec::new())
    }

    pub(crate) fn parts(&self) -> Vec<(Arc<Segment>, Arc<Dead>)> {
        self.segments.iter().map(|view| (Arc::clone(&view.segment), Arc::clone(&view.dead))).collect()
    }

    pub fn manifest(&self) -> Manifest {
        let segments = self.segments.iter().map(|view| (view.file(), view.dead.iter().collect())).collect();
        Manifest { summary: self.summary.clone(), segments }
    }

    pub fn id(&self) -> CheckpointId {
        self.summary.id
    }

    /// How many operations it holds.
    pub fn ops(&self) -> u64 {
        self.summary.ops
    }

    /// The counter of a mapping record that has every field of its documents, or 0 if any does.
    pub fn mapping_version(&self) -> u64 {
        self.summary.mapping.as_ref().map_or(0, |mapping| mapping.version)
    }

    /// Whether a copy may move on from `older` to this one.
    pub(crate) fn succeeds(&self, older: &Self) -> bool {
        self.id() > older.id() && self.ops() >= older.ops()
    }

    /// Oldest first.
    pub fn segments(&self) -> &[SegmentView] {
        &self.segments
    }

    pub fn files(&self) -> impl Iterator<Item = SegmentFile> {
        self.segments.iter().map(|view| view.file())
    }

    /// The size of its files.
    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }

    pub fn live_docs(&self) -> u64 {
        self.segments.iter().map(|view| u64::from(view.live_docs())).sum()
    }

    /// The segment and document at a position.
    pub fn locate(&self, position: u64) -> Option<(usize, DocId)> {
        let n = self.segments.partition_point(|view| view.base <= position).checked_sub(1)?;
        let doc = DocId::try_from(position - self.segments[n].base).ok()?;
        (doc < self.segments[n].max_doc()).then_some((n, doc))
    }

    /// Whether any segment has postings for the field.
    pub fn has_postings(&self, field: FieldId) -> bool {
        self.segments.iter().any(|view| view.postings(field).is_some())
    }

    pub fn get(&self, id: &str) -> Result<Option<Found>> {
        let found = self.segments.iter().rev().find_map(|view| Some((view, view.find(id)?)));
        found
            .map(|(view, doc)| {
                let source = view.sources().get(doc)?.to_vec().into();
                Ok(Found { stamp: view.stamp(doc), routing: view.routing(doc), source })
            })
            .transpose()
    }

    /// The last operation on an id, unless it is a delete from before `deletes_since_ms`.
    pub(crate) fn last(&self, id: &str, deletes_since_ms: u64) -> Option<Last> {
        let key = IdKey::new(id.as_bytes());
        // Segments and their documents are in the order of the operations, so the last one found is the newest.
        let (view, doc) = self.segments.iter().rev().find_map(|view| Some((view, view.ids().docs(key).max()?)))?;
        let deleted = !view.is_live(doc);
        (!deleted || view.is_tombstone_since(doc, deletes_since_ms)).then(|| Last { stamp: view.stamp(doc), deleted })
    }
}
