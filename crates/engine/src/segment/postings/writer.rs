//! Serializes one field apart from any segment, so that several can be at once.

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use mapping::FieldId;
use tantivy::DocId;
use tantivy::directory::OwnedBytes;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::positions::PositionSerializer;
use tantivy::postings::TermInfo;
use tantivy::postings::serializer::PostingsSerializer;
use tantivy::schema::IndexRecordOption;
use tantivy_common::CountingWriter;
use tempfile::SpooledTempFile;

use super::blocks::BLOCK_DOCS;
use super::terms::DictionaryWriter;
use super::{InvertedEntry, TermStats, open_norms};
use crate::segment::pack::Section;

/// A part that outgrows this while it is written moves from memory to a file.
const SPOOL_BYTES: usize = 4 << 20;

type Spool = BufWriter<SpooledTempFile>;

/// All that is known of a field before its terms.
pub(crate) struct FieldHead {
    pub(crate) id: FieldId,
    pub(crate) stats: TermStats,
    /// A field with norms, one for each document, is text.
    pub(crate) norms: Option<OwnedBytes>,
}

impl FieldHead {
    /// `fill` gives terms in order. Large parts wait in the directory `scratch`.
    pub(crate) fn serialize(
        self,
        scratch: &Path,
        fill: impl FnOnce(&mut TermWriter) -> io::Result<()>,
    ) -> io::Result<Serialized> {
        let mut parts = [(); 3].map(|()| BufWriter::new(tempfile::spooled_tempfile_in(SPOOL_BYTES, scratch)));
        let [terms, postings, positions] = parts.each_mut();
        let is_text = self.norms.is_some();
        let mut out = TermWriter {
            dictionary: DictionaryWriter::new(terms, is_text),
            postings: CountingWriter::wrap(postings),
            positions: is_text.then(|| PositionSerializer::new(positions)),
            norms: self.norms.clone().map(open_norms),
            stats: self.stats,
            short: PostingsSerializer::new(0.0, record(is_text), None),
            last: TermInfo::default(),
        };
        fill(&mut out)?;
        let term_count = out.dictionary.finish()?;
        Ok(Serialized { head: self, term_count, parts })
    }
}

fn record(is_text: bool) -> IndexRecordOption {
    if is_text { IndexRecordOption::WithFreqsAndPositions } else { IndexRecordOption::Basic }
}

pub(crate) struct TermWriter<'a> {
    dictionary: DictionaryWriter<&'a mut Spool>,
    postings: CountingWriter<&'a mut Spool>,
    positions: Option<PositionSerializer<&'a mut Spool>>,
    norms: Option<FieldNormReader>,
    stats: TermStats,
    /// For terms without a full block. Any other needs a serializer of its own, since one that has written a block goes
    /// on from there, and one with norms works out a table of scores for each term.
    short: PostingsSerializer,
    last: TermInfo,
}

/// Takes the documents of one term, in order.
pub(crate) struct DocWriter<'a, 'b> {
    postings: &'a mut PostingsSerializer,
    positions: Option<&'a mut PositionSerializer<&'b mut Spool>>,
}

impl DocWriter<'_, '_> {
    /// In a text field, `gaps` has the distance of each position from the one before.
    #[inline]
    pub(crate) fn push(&mut self, doc: DocId, gaps: &[u32]) {
        self.postings.write_doc(doc, gaps.len() as u32);
        if let Some(positions) = &mut self.positions {
            positions.write_positions_delta(gaps);
        }
    }
}

impl TermWriter<'_> {
    /// `fill` gives exactly `doc_freq` documents.
    #[inline]
    pub(crate) fn push(&mut self, term: &[u8], doc_freq: u32, fill: impl FnOnce(&mut DocWriter)) -> io::Result<()> {
        let mut long;
        let postings = if (doc_freq as usize) < BLOCK_DOCS {
            &mut self.short
        } else {
            let average = self.norms.as_ref().map_or(0.0, |norms| self.stats.terms as f32 / norms.num_docs() as f32);
            long = PostingsSerializer::new(average, record(self.norms.is_some()), self.norms.clone());
            &mut long
        };
        postings.new_term(doc_freq, true);
        fill(&mut DocWriter { postings, positions: self.positions.as_mut() });
        postings.close_term(doc_freq, &mut self.postings)?;
        self.positions.iter_mut().try_for_each(PositionSerializer::close_term)?;

        let positions_end = self.positions.as_ref().map_or(0, PositionSerializer::written_bytes);
        self.last = TermInfo {
            doc_freq,
            postings_range: self.last.postings_range.end..self.postings.written_bytes() as usize,
            positions_range: self.last.positions_range.end..positions_end as usize,
        };
        self.dictionary.push(term, &self.last)
    }
}

/// A field that only remains to be copied into its segment.
pub(crate) struct Serialized {
    head: FieldHead,
    term_count: u64,
    parts: [Spool; 3],
}

impl Serialized {
    /// `store` copies a part to its place in the file.
    pub(in crate::segment) fn store(
        self,
        mut store: impl FnMut(&mut dyn io::Read) -> io::Result<Section>,
    ) -> io::Result<InvertedEntry> {
        let Self { head: FieldHead { id, stats, norms }, term_count, parts } = self;
        let [terms, postings, positions] = parts.map(|mut part| {
            part.flush()?;
            part.get_mut().rewind()?;
            store(part.get_mut())
        });
        let norms = norms.map(|norms| store(&mut norms.as_slice())).transpose()?;
        let (terms, postings, positions) = (terms?, postings?, positions?);
        Ok(InvertedEntry { field: id, stats, term_count, terms, postings, positions, norms })
    }
}
