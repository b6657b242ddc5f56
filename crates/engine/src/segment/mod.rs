//! An immutable file of documents: their sources, ids, columns and postings.
//!
//! A segment also holds deletes, as *tombstones*: documents that are never live, with an id, a version and the time
//! of the delete. Which other documents are live is for each checkpoint to say.

mod column;
mod dictionary;
mod ids;
mod merge;
mod pack;
mod postings;
mod sources;
mod writer;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mapping::FieldId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;
use tantivy::index::SegmentId;
use tantivy::{DocId, InvertedIndexReader, SegmentReader};

pub(crate) use self::column::ColumnWriter;
pub use self::column::{Column, ZONE_DOCS, Zone};
pub use self::dictionary::Dictionary;
use self::dictionary::Entries;
pub(crate) use self::ids::IdKey;
use self::ids::{IdSections, Ids};
pub(crate) use self::merge::{Input, merge};
pub(crate) use self::postings::{PostingsKind, schema_holder};
pub use self::postings::{TermStats, term};
use self::sources::SourceStore;
pub(crate) use self::sources::SourceWriter;
pub use self::sources::Sources;
pub(crate) use self::writer::SegmentWriter;
use crate::disk::Dir;
use crate::{Error, Result, Stamp};

/// The engine's own columns, on ordinals that the mapping reserves. They hold plain numbers.
pub(crate) mod meta {
    use mapping::FieldId;

    pub(crate) const SEQ_NO: FieldId = FieldId(4);
    pub(crate) const TERM: FieldId = FieldId(5);
    pub(crate) const VERSION: FieldId = FieldId(6);
    /// Only tombstones have it: milliseconds since the Unix epoch.
    pub(crate) const DELETED_AT: FieldId = FieldId(7);
}

/// Names a segment's file. Names are random, so two files of one name are the same on any node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SegmentFile {
    id: u128,
    pub bytes: u64,
}

impl SegmentFile {
    pub(crate) fn name(&self) -> String {
        format!("{:032x}.segment", self.id)
    }

    pub(crate) fn named(name: &str, bytes: u64) -> Option<Self> {
        Some(Self { id: u128::from_str_radix(name.strip_suffix(".segment")?, 16).ok()?, bytes })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Table {
    max_doc: DocId,
    sources: pack::Section,
    ids: IdSections,
    columns: Vec<(FieldId, column::ColumnEntry)>,
    postings: Vec<(FieldId, PostingsKind, TermStats)>,
    parts: postings::Parts,
}

struct FieldPostings {
    kind: PostingsKind,
    stats: TermStats,
    inverted: Arc<InvertedIndexReader>,
}

pub struct Segment {
    file: SegmentFile,
    dir: Dir,
    bytes: OwnedBytes,
    is_synced: AtomicBool,
    sources: SourceStore,
    ids: Ids,
    columns: BTreeMap<FieldId, Column>,
    postings: BTreeMap<FieldId, FieldPostings>,
    parts: postings::Parts,
    /// The reader with the widest schema that was asked for.
    reader: Mutex<Arc<SegmentReader>>,
}

impl Segment {
    /// Opens bytes that this process did not write, if they pass their checksum. Their file belongs in `dir`.
    pub(crate) fn open_verified(dir: &Dir, file: SegmentFile, bytes: OwnedBytes) -> Result<Self> {
        pack::verify(dir.join(&file.name()), &bytes)?;
        Self::open(dir, file, bytes)
    }

    fn open(dir: &Dir, file: SegmentFile, bytes: OwnedBytes) -> Result<Self> {
        let table: Table = pack::table(dir.join(&file.name()), &bytes)?;
        let capacity = postings::capacity_for(table.postings.iter().map(|&(field, ..)| field));
        let id = SegmentId::from_uuid_string(&format!("{:032x}", file.id)).expect("a UUID");
        let reader = postings::open(&bytes, &table.parts, id, table.max_doc, capacity)?;
        let columns = table.columns.into_iter().map(|(field, entry)| Ok((field, Column::open(&bytes, entry)?)));
        let postings = table.postings.into_iter().map(|(field, kind, stats)| {
            Ok((field, FieldPostings { kind, stats, inverted: reader.inverted_index(kind.field(field))? }))
        });
        Ok(Self {
            file,
            dir: dir.clone(),
            is_synced: AtomicBool::new(false),
            sources: SourceStore::open(bytes.slice(table.sources)),
            ids: Ids::open(&bytes, table.ids)?,
            columns: columns.collect::<Result<_>>()?,
            postings: postings.collect::<Result<_>>()?,
            parts: table.parts,
            reader: Mutex::new(Arc::new(reader)),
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

    pub(crate) fn sync(&self) -> Result<()> {
        if !self.is_synced.load(Ordering::Acquire) {
            let name = self.file.name();
            // After a failure the file may read well and yet not be on the disk, so no later start may take it up.
            self.dir.open(&name)?.sync().inspect_err(|_| drop(self.dir.remove(&name))).map_err(Error::damaged)?;
            self.is_synced.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// The least capacity of a schema that has its fields.
    pub(crate) fn capacity(&self) -> u32 {
        postings::capacity_for(self.postings.keys().copied())
    }

    /// A reader that can be asked about any field of a schema with this capacity.
    pub(crate) fn reader(&self, capacity: u32) -> Result<Arc<SegmentReader>> {
        let mut reader = self.reader.lock();
        if reader.schema().num_fields() < 2 * capacity as usize {
            *reader =
                Arc::new(postings::open(&self.bytes, &self.parts, reader.segment_id(), self.max_doc(), capacity)?);
        }
        Ok(Arc::clone(&reader))
    }

    pub(crate) fn ids(&self) -> &Ids {
        &self.ids
    }

    pub(crate) fn postings_kind(&self, field: FieldId) -> Option<PostingsKind> {
        self.postings.get(&field).map(|postings| postings.kind)
    }

    /// The number of documents, live or not.
    pub fn max_doc(&self) -> DocId {
        self.ids.len()
    }

    /// `None` if no document here has a value. A document's values are sorted, and its ordinals are distinct.
    pub fn column(&self, field: FieldId) -> Option<&Column> {
        self.columns.get(&field)
    }

    /// The terms of a keyword or ip field, or of `_id`.
    pub fn dictionary(&self, field: FieldId) -> Option<Dictionary<'_>> {
        if field == FieldId::ID {
            return Some(Dictionary(Entries::Ids(&self.ids)));
        }
        self.postings.get(&field).map(|postings| Dictionary(Entries::Terms(postings.inverted.terms())))
    }

    pub fn term_stats(&self, field: FieldId) -> TermStats {
        self.postings.get(&field).map(|postings| postings.stats).unwrap_or_default()
    }

    pub fn id(&self, doc: DocId) -> &str {
        str::from_utf8(self.ids.of(doc)).expect("ids are written from text")
    }

    pub fn stamp(&self, doc: DocId) -> Stamp {
        let [seq_no, term, version] = [meta::SEQ_NO, meta::TERM, meta::VERSION]
            .map(|field| self.first(field, doc).expect("every document has one"));
        Stamp { seq_no, term, version }
    }

    pub fn sources(&self) -> Sources<'_> {
        self.sources.reader()
    }

    pub fn routing(&self, doc: DocId) -> Option<String> {
        let ord = self.first(FieldId::ROUTING, doc)?;
        let mut routing = Vec::new();
        self.dictionary(FieldId::ROUTING)?.term(ord, &mut routing);
        String::from_utf8(routing).ok()
    }

    /// Whether a document is the tombstone of a delete at or after `since_ms`.
    pub(crate) fn is_tombstone_since(&self, doc: DocId, since_ms: u64) -> bool {
        self.first(meta::DELETED_AT, doc).is_some_and(|at| at >= since_ms)
    }

    /// At least as many as there are tombstones from `since_ms` on, and none if there is none.
    pub(crate) fn tombstones_since(&self, since_ms: u64) -> u32 {
        let zones = self.column(meta::DELETED_AT).map_or(&[][..], Column::zones);
        zones.iter().filter(|zone| zone.max >= since_ms).map(|zone| zone.docs).sum()
    }

    fn first(&self, field: FieldId, doc: DocId) -> Option<u64> {
        self.column(field)?.first(doc)
    }
}
