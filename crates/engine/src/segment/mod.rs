//! An immutable file of documents: their sources, ids, columns and postings, and those of their nested objects.
//!
//! A segment also holds deletes, as *tombstones*: documents that are never live, with an id, a version and the time
//! of the delete. Which other documents are live is for each checkpoint to say.

mod column;
mod dictionary;
mod ids;
mod merge;
mod nested;
mod pack;
mod postings;
mod ranking;
mod sketch;
mod sources;
mod space;
mod writer;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use mapping::FieldId;
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;

pub(crate) use self::column::ColumnWriter;
pub use self::column::{Column, ZONE_DOCS, Zone};
pub use self::dictionary::Dictionary;
use self::dictionary::Entries;
pub(crate) use self::ids::IdKey;
use self::ids::{IdSections, Ids};
pub(crate) use self::merge::{Input, merge};
pub use self::nested::Join;
use self::nested::{NestedEntry, Objects};
pub use self::postings::{Best, Blocks, Inverted, Positions, TermCursor, TermDictionary, TermStats};
pub(crate) use self::postings::{DocWriter, FieldHead, Serialized, TermWriter};
pub use self::ranking::Ranking;
pub use self::sketch::{Bins, Sketch, ZoneSet};
use self::sources::SourceStore;
pub(crate) use self::sources::SourceWriter;
pub use self::sources::Sources;
pub(crate) use self::space::Space;
use self::space::SpaceEntry;
pub(crate) use self::writer::{Content, SegmentWriter, SpaceWriter};
use crate::disk::Dir;
use crate::{Error, Result};

/// The engine's own columns, on ordinals that the mapping reserves. They hold plain numbers.
pub(crate) mod meta {
    use mapping::FieldId;

    pub(crate) const SEQ_NO: FieldId = FieldId(4);
    pub(crate) const TERM: FieldId = FieldId(5);
    pub(crate) const VERSION: FieldId = FieldId(6);
    /// Only tombstones have it: milliseconds since the Unix epoch.
    pub(crate) const DELETED_AT: FieldId = FieldId(7);
}

/// The first of `range` for which `is_before` is false, given that it is false from there on.
#[inline]
pub fn partition_point(Range { mut start, mut end }: Range<u32>, is_before: impl Fn(u32) -> bool) -> u32 {
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}

/// Names a segment's file. Names are random, so two files of one name are the same on any node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SegmentFile {
    id: u128,
    pub bytes: u64,
}

impl SegmentFile {
    pub fn name(&self) -> String {
        format!("{:032x}.segment", self.id)
    }

    pub(crate) fn named(name: &str, bytes: u64) -> Option<Self> {
        Some(Self { id: u128::from_str_radix(name.strip_suffix(".segment")?, 16).ok()?, bytes })
    }
}

/// A [`NestedEntry`] follows it for each path that has objects.
#[derive(Default, Serialize, Deserialize)]
struct Table {
    max_doc: DocId,
    sources: pack::Section,
    ids: IdSections,
    documents: SpaceEntry,
}

pub struct Segment {
    file: SegmentFile,
    dir: Dir,
    bytes: OwnedBytes,
    is_synced: AtomicBool,
    sources: SourceStore,
    ids: Ids,
    documents: Arc<Space>,
    /// By path. An outer one has the lesser id.
    nested: BTreeMap<FieldId, Arc<Objects>>,
}

impl Segment {
    /// Opens bytes that this process did not write, if they pass their checksum. Their file belongs in `dir`.
    pub(crate) fn open_verified(dir: &Dir, file: SegmentFile, bytes: OwnedBytes) -> Result<Self> {
        pack::verify(dir.join(&file.name()), &bytes)?;
        Self::open(dir, file, bytes)
    }

    fn open(dir: &Dir, file: SegmentFile, bytes: OwnedBytes) -> Result<Self> {
        let (table, nested) = pack::table::<Table, NestedEntry>(dir.join(&file.name()), &bytes)?;
        let nested = nested.into_iter().map(|entry| Objects::open(&bytes, entry).map(|it| (it.place.path, it.into())));
        Ok(Self {
            file,
            dir: dir.clone(),
            is_synced: AtomicBool::new(false),
            sources: SourceStore::open(bytes.slice(table.sources)),
            ids: Ids::open(&bytes, table.ids)?,
            documents: Space::open(&bytes, table.max_doc, table.documents)?,
            nested: nested.collect::<Result<_>>()?,
            bytes,
        })
    }

    pub fn file(&self) -> SegmentFile {
        self.file
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Checks the whole file against its checksum.
    pub fn verify(&self) -> Result<()> {
        pack::verify(self.dir.join(&self.file.name()), &self.bytes)
    }

    /// Whether a reader of its sources has met damage.
    pub(crate) fn is_damaged(&self) -> bool {
        self.sources.is_damaged()
    }

    /// For a file that a durable checkpoint names, which a failed [`sync`](Self::sync) must never remove.
    pub(crate) fn known_synced(self) -> Self {
        self.is_synced.store(true, Ordering::Release);
        self
    }

    /// A failed fsync is damage, since the copy that holds the segment has lost its file.
    pub(crate) fn sync(&self) -> Result<()> {
        if !self.is_synced.load(Ordering::Acquire) {
            let name = self.file.name();
            // After a failure the file may read well and yet not be on the disk, so no later start may take it up.
            self.dir.open(&name)?.sync().inspect_err(|_| drop(self.dir.remove(&name))).map_err(Error::damaged)?;
            self.is_synced.store(true, Ordering::Release);
        }
        Ok(())
    }

    pub(crate) fn ids(&self) -> &Ids {
        &self.ids
    }

    pub(crate) fn id_dictionary(&self) -> Dictionary<'_> {
        Dictionary(Entries::Ids(&self.ids))
    }

    pub fn sources(&self) -> Sources<'_> {
        self.sources.reader()
    }

    /// The nested paths that have objects here.
    pub(crate) fn paths(&self) -> impl Iterator<Item = FieldId> {
        self.nested.keys().copied()
    }

    /// The space of a nested path, or else of the documents.
    pub(crate) fn space(&self, path: Option<FieldId>) -> &Arc<Space> {
        static NO_OBJECTS: LazyLock<Arc<Space>> = LazyLock::new(Arc::default);
        let Some(path) = path else { return &self.documents };
        self.nested.get(&path).map_or(&NO_OBJECTS, |objects| &objects.space)
    }

    /// The way between the objects of the path `inner` and those of `outer`, or else the documents. `None` if there are
    /// no such objects here, or `outer` does not hold them.
    pub fn join(&self, outer: Option<FieldId>, mut inner: Option<FieldId>) -> Option<Join> {
        let mut steps = Vec::new();
        while inner != outer {
            let objects = self.nested.get(&inner?)?;
            inner = objects.place.parent;
            steps.push(Arc::clone(objects));
        }
        Some(Join(steps))
    }

    /// The document that an object of `path` is within.
    #[inline]
    pub(crate) fn document_of(&self, path: Option<FieldId>, doc: DocId) -> DocId {
        path.map(|path| &self.nested[&path]).map_or(doc, |it| self.document_of(it.place.parent, it.parent(doc)))
    }

    /// Whether a document is the tombstone of a delete at or after `since_ms`.
    pub(crate) fn is_tombstone_since(&self, doc: DocId, since_ms: u64) -> bool {
        self.documents.first(meta::DELETED_AT, doc).is_some_and(|at| at >= since_ms)
    }

    /// At least as many as there are tombstones from `since_ms` on, and none if there is none.
    pub(crate) fn tombstones_since(&self, since_ms: u64) -> u32 {
        let zones = self.documents.columns.get(&meta::DELETED_AT).map_or(&[][..], Column::zones);
        zones.iter().filter(|zone| zone.max >= since_ms).map(|zone| zone.docs).sum()
    }
}
