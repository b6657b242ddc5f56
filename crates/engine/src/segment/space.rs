//! The columns and postings of a segment's documents, or of its nested objects of one path.
//!
//! Each is a *space* that counts from zero. So nested objects cost their documents no numbers, and whatever reads a
//! space need not know which one it has.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use mapping::FieldId;
use mapping::completion::Input;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tantivy::directory::OwnedBytes;
use tantivy::index::SegmentId;
use tantivy::{DocId, InvertedIndexReader, SegmentReader};

use super::column::ColumnEntry;
use super::postings::{self, Parts};
use super::{Column, PostingsKind, TermStats};
use crate::Result;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SpaceEntry {
    pub(super) columns: Vec<(FieldId, ColumnEntry)>,
    pub(super) postings: Vec<(FieldId, PostingsKind, TermStats)>,
    pub(super) parts: Parts,
}

pub(crate) struct FieldPostings {
    pub(crate) kind: PostingsKind,
    pub(crate) stats: TermStats,
    pub(crate) inverted: Arc<InvertedIndexReader>,
    weights: OnceLock<Vec<u32>>,
}

impl FieldPostings {
    /// For a completion field: the weight of each term. They are read when they are first asked for.
    pub(crate) fn weights(&self) -> &[u32] {
        self.weights.get_or_init(|| {
            let mut terms = self.inverted.terms().stream().expect("a mapped term dictionary does no I/O");
            let mut weights = Vec::with_capacity(self.inverted.terms().num_terms());
            weights.extend(std::iter::from_fn(|| terms.next().map(|(term, _)| Input::from_term(term).weight)));
            weights
        })
    }
}

pub(crate) struct Space {
    pub(crate) max_doc: DocId,
    pub(crate) columns: BTreeMap<FieldId, Column>,
    pub(crate) postings: BTreeMap<FieldId, FieldPostings>,
    file: OwnedBytes,
    parts: Parts,
    /// The reader with the widest schema that was asked for.
    reader: Mutex<Arc<SegmentReader>>,
}

impl Space {
    /// No other space may have the same `id`.
    pub(super) fn open(file: &OwnedBytes, id: u128, max_doc: DocId, entry: SpaceEntry) -> Result<Arc<Self>> {
        let capacity = postings::capacity_for(entry.postings.iter().map(|&(field, ..)| field));
        let id = SegmentId::from_uuid_string(&format!("{id:032x}")).expect("a UUID");
        let reader = postings::open(file, &entry.parts, id, max_doc, capacity)?;
        let columns = entry.columns.into_iter().map(|(field, entry)| Ok((field, Column::open(file, entry)?)));
        let postings = entry.postings.into_iter().map(|(field, kind, stats)| {
            Ok((
                field,
                FieldPostings {
                    kind,
                    stats,
                    inverted: reader.inverted_index(kind.field(field))?,
                    weights: OnceLock::new(),
                },
            ))
        });
        Ok(Arc::new(Self {
            max_doc,
            columns: columns.collect::<Result<_>>()?,
            postings: postings.collect::<Result<_>>()?,
            file: file.clone(),
            parts: entry.parts,
            reader: Mutex::new(Arc::new(reader)),
        }))
    }

    pub(super) fn empty(id: u128) -> Arc<Self> {
        let (file, parts) = &*postings::NONE;
        Self::open(file, id, 0, SpaceEntry { parts: parts.clone(), ..SpaceEntry::default() }).expect("it is in memory")
    }

    /// A reader that can be asked about any field of a schema with this capacity.
    pub(crate) fn reader(&self, capacity: u32) -> Result<Arc<SegmentReader>> {
        let mut reader = self.reader.lock();
        if reader.schema().num_fields() < 2 * capacity as usize {
            *reader = Arc::new(postings::open(&self.file, &self.parts, reader.segment_id(), self.max_doc, capacity)?);
        }
        Ok(Arc::clone(&reader))
    }

    pub(crate) fn first(&self, field: FieldId, doc: DocId) -> Option<u64> {
        self.columns.get(&field)?.first(doc)
    }
}
