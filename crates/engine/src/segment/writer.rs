//! Writes a segment, from a buffer or from other segments.
//!
//! tantivy's own writer and merger are not used: they need one schema for all segments, spend a byte per document
//! on each unused text field, and keep a second dictionary for each keyword column.

use std::io;

use mapping::FieldId;
use tantivy::DocId;
use tantivy::postings::FieldSerializer;

use super::pack::PackWriter;
use super::postings::{self, PostingsWriter};
use super::{ColumnWriter, PostingsKind, Segment, SegmentFile, Table, TermStats, ids, meta};
use crate::Result;
use crate::disk::{Dir, Draft};

/// Dropped unfinished, it leaves no file.
pub(crate) struct SegmentWriter {
    dir: Dir,
    pack: PackWriter,
    postings: PostingsWriter,
    table: Table,
}

impl SegmentWriter {
    /// For a segment of at least one document, whose fields are among `fields`.
    pub(crate) fn new(dir: &Dir, max_doc: DocId, fields: impl Iterator<Item = FieldId>) -> Result<Self> {
        Ok(Self {
            dir: dir.clone(),
            pack: PackWriter::new(Draft::new(dir)?),
            postings: PostingsWriter::new(dir.path(), max_doc, postings::capacity_for(fields))?,
            table: Table { max_doc, ..Table::default() },
        })
    }

    pub(crate) fn max_doc(&self) -> DocId {
        self.table.max_doc
    }

    /// `write` gives the output of a [`SourceWriter`](super::SourceWriter).
    pub(crate) fn sources(&mut self, write: impl FnOnce(&mut dyn io::Write) -> Result<()>) -> Result<()> {
        self.table.sources = self.pack.section(|pack| write(pack))?;
        Ok(())
    }

    /// `ids` come in document order, and `by_rank` lists the documents in the order of their ids.
    pub(crate) fn ids<'a>(&mut self, ids: impl Iterator<Item = &'a [u8]>, by_rank: &[DocId]) -> Result<()> {
        self.table.ids = ids::write(&mut self.pack, ids, by_rank)?;
        let mut ranks = vec![0u32; by_rank.len()];
        (0..).zip(by_rank).for_each(|(rank, &doc)| ranks[doc as usize] = rank);
        self.column(FieldId::ID, |column| (0..).zip(ranks).for_each(|(doc, rank)| column.push(doc, rank.into())))
    }

    pub(crate) fn column(&mut self, field: FieldId, fill: impl FnOnce(&mut ColumnWriter)) -> Result<()> {
        let mut column = ColumnWriter::new(self.table.max_doc);
        fill(&mut column);
        let is_scanned = ![FieldId::ID, meta::SEQ_NO].contains(&field);
        self.table.columns.extend(column.finish(&mut self.pack, is_scanned)?.map(|entry| (field, entry)));
        Ok(())
    }

    /// A field with `norms`, one for each document, is text; any other is a keyword. `fill` gives terms in order.
    pub(crate) fn postings(
        &mut self,
        field: FieldId,
        stats: TermStats,
        norms: Option<Vec<u8>>,
        fill: impl FnOnce(&mut FieldSerializer<'_>) -> Result<()>,
    ) -> Result<()> {
        let kind = if norms.is_some() { PostingsKind::Text } else { PostingsKind::Keyword };
        let mut serializer = self.postings.field(kind.field(field), stats.terms, norms)?;
        fill(&mut serializer)?;
        serializer.close()?;
        self.table.postings.push((field, kind, stats));
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Segment> {
        self.table.parts = self.postings.finish(&mut self.pack)?;
        let draft = self.pack.finish(&self.table)?;
        let bytes = draft.file().map()?;
        let file = SegmentFile { id: model::random::next(), bytes: bytes.len() as u64 };
        let segment = Segment::open(&self.dir, file, bytes)?;
        draft.name(&file.name())?;
        Ok(segment)
    }
}
