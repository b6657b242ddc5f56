//! A segment as one checkpoint sees it.

use std::ops::{Deref, Range};
use std::sync::Arc;

use mapping::FieldId;
use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;

use crate::checkpoint::Dead;
use crate::segment::{IdKey, Space, meta};
use crate::{Column, Dictionary, Inverted, Segment, Stamp, TermStats};

/// A segment's documents, or its nested objects of one path, which then are the "documents" below. Cheap to clone.
///
/// Objects all count as live, since a search comes to them only by way of a live document. They have that document's
/// id, stamp and routing.
#[derive(Clone)]
pub struct SegmentView {
    pub(crate) segment: Arc<Segment>,
    pub(crate) path: Option<FieldId>,
    pub(crate) space: Arc<Space>,
    pub(crate) dead: Arc<Dead>,
    pub(crate) base: u64,
}

impl Deref for SegmentView {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        &self.segment
    }
}

impl SegmentView {
    /// The nested path whose objects it shows.
    pub fn path(&self) -> Option<FieldId> {
        self.path
    }

    /// A document's position in the checkpoint is this plus its number in the segment.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// The number of documents, live or not.
    #[inline]
    pub fn max_doc(&self) -> DocId {
        self.space.max_doc
    }

    pub fn live_docs(&self) -> u32 {
        self.max_doc() - self.dead.count
    }

    pub fn dead_docs(&self) -> u32 {
        self.dead.count
    }

    pub fn has_deletes(&self) -> bool {
        self.dead.count > 0
    }

    #[inline]
    pub fn is_live(&self, doc: DocId) -> bool {
        !self.dead.contains(doc)
    }

    /// `None` if no document here has a value. Dead documents are among the postings.
    #[inline]
    pub fn postings(&self, field: FieldId) -> Option<&Inverted> {
        self.space.postings.get(&field)
    }

    /// `None` if no document here has a value. A document's values are sorted, and its ordinals are distinct.
    pub fn column(&self, field: FieldId) -> Option<&Column> {
        self.space.columns.get(&field)
    }

    /// Each document's sequence number, as it is.
    pub fn seq_nos(&self) -> Option<&Column> {
        self.column(meta::SEQ_NO)
    }

    /// The terms of a field that has postings, or of `_id`.
    pub fn dictionary(&self, field: FieldId) -> Option<Dictionary<'_>> {
        if field == FieldId::ID && self.path.is_none() {
            Some(self.id_dictionary())
        } else {
            self.space.dictionary(field)
        }
    }

    /// For a text field: the code of each document's length.
    pub fn norms(&self, field: FieldId) -> Option<&FieldNormReader> {
        self.postings(field)?.norms()
    }

    pub fn term_stats(&self, field: FieldId) -> TermStats {
        self.postings(field).map(Inverted::stats).unwrap_or_default()
    }

    /// The live document with this id.
    pub fn find(&self, id: &str) -> Option<DocId> {
        self.ids().docs(IdKey::new(id.as_bytes())).find(|&doc| self.is_live(doc))
    }

    /// What has this id: a live document, or the objects within each version of one.
    pub fn find_all(&self, id: &str) -> impl Iterator<Item = DocId> {
        let within = |doc| self.join(None, self.path).map_or(Range::default(), |join| join.inner(doc..doc + 1));
        self.ids().docs(IdKey::new(id.as_bytes())).filter(|&doc| self.is_live(doc)).flat_map(within)
    }

    /// The number of the real document that `doc` is, or is within. Sources go by it.
    #[inline]
    pub fn document(&self, doc: DocId) -> DocId {
        self.document_of(self.path, doc)
    }

    pub fn id(&self, doc: DocId) -> &str {
        str::from_utf8(self.ids().of(self.document(doc))).expect("ids are written from text")
    }

    pub fn stamp(&self, doc: DocId) -> Stamp {
        let (documents, doc) = (self.segment.space(None), self.document(doc));
        let [seq_no, term, version] = [meta::SEQ_NO, meta::TERM, meta::VERSION]
            .map(|field| documents.first(field, doc).expect("every document has one"));
        Stamp { seq_no, term, version }
    }

    pub fn routing(&self, doc: DocId) -> Option<String> {
        let documents = self.segment.space(None);
        let ord = documents.first(FieldId::ROUTING, self.document(doc))?;
        let mut routing = Vec::new();
        documents.dictionary(FieldId::ROUTING)?.term(ord, &mut routing);
        String::from_utf8(routing).ok()
    }
}
