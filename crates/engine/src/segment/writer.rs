//! Writes a segment, from a buffer or from other segments.
//!
//! tantivy's own writer and merger are not used: they need one schema for all segments, spend a byte per document
//! on each unused text field, and keep a second dictionary for each keyword column.

use std::io;
use std::path::Path;

use mapping::{FieldId, Place};
use tantivy::DocId;

use super::column::Reading;
use super::nested::NestedEntry;
use super::pack::PackWriter;
use super::postings::Serialized;
use super::space::SpaceEntry;
use super::{ColumnWriter, Segment, SegmentFile, Table, ids, meta};
use crate::Result;
use crate::disk::{Dir, Draft};
use crate::interner::ranks;

/// Dropped unfinished, it leaves no file.
pub(crate) struct SegmentWriter {
    dir: Dir,
    pack: PackWriter,
    table: Table,
    nested: Vec<NestedEntry>,
}

/// What can write the columns and postings of one space.
pub(crate) trait Content {
    fn write(self, out: &mut SpaceWriter) -> Result<()>;
}

impl SegmentWriter {
    /// For a segment of at least one document.
    pub(crate) fn new(dir: &Dir, max_doc: DocId) -> Result<Self> {
        let table = Table { max_doc, ..Table::default() };
        Ok(Self { dir: dir.clone(), pack: PackWriter::new(Draft::new(dir)?), table, nested: Vec::new() })
    }

    /// `write` gives the output of a [`SourceWriter`](super::SourceWriter).
    pub(crate) fn sources(&mut self, write: impl FnOnce(&mut dyn io::Write) -> Result<()>) -> Result<()> {
        self.table.sources = self.pack.section(|pack| write(pack))?;
        Ok(())
    }

    /// `ids` come in document order, and `by_rank` lists the documents in the order of their ids.
    pub(crate) fn ids<'a>(&mut self, ids: impl Iterator<Item = &'a [u8]>, by_rank: &[DocId]) -> Result<()> {
        self.table.ids = ids::write(&mut self.pack, ids, by_rank)?;
        let mut column = ColumnWriter::new(self.table.max_doc);
        (0..).zip(ranks(by_rank)).for_each(|(doc, rank)| column.push(doc, rank.into()));
        let entry = column.finish(&mut self.pack, Reading::Documents)?;
        self.table.documents.columns.extend(entry.map(|entry| (FieldId::ID, entry)));
        Ok(())
    }

    pub(crate) fn documents(&mut self, content: impl Content) -> Result<()> {
        let begun = std::mem::take(&mut self.table.documents);
        self.table.documents = self.space(self.table.max_doc, begun, content)?;
        Ok(())
    }

    /// Writes the objects of one path, of which there is at least one. `parents` has that of each, out of `parent_count`.
    pub(crate) fn objects(
        &mut self,
        place: Place,
        parents: &[DocId],
        parent_count: DocId,
        content: impl Content,
    ) -> Result<()> {
        let space = self.space(parents.len() as DocId, SpaceEntry::default(), content)?;
        self.nested.push(NestedEntry::write(&mut self.pack, place, parents, parent_count, space)?);
        Ok(())
    }

    fn space(&mut self, max_doc: DocId, entry: SpaceEntry, content: impl Content) -> Result<SpaceEntry> {
        let mut out = SpaceWriter { pack: &mut self.pack, scratch: self.dir.path(), max_doc, entry };
        content.write(&mut out)?;
        Ok(out.entry)
    }

    pub(crate) fn finish(self) -> Result<Segment> {
        let draft = self.pack.finish(&self.table, &self.nested)?;
        let bytes = draft.file().map()?;
        let file = SegmentFile { id: model::random::next(), bytes: bytes.len() as u64 };
        let segment = Segment::open(&self.dir, file, bytes)?;
        draft.name(&file.name())?;
        Ok(segment)
    }
}

pub(crate) struct SpaceWriter<'a> {
    pack: &'a mut PackWriter,
    scratch: &'a Path,
    max_doc: DocId,
    entry: SpaceEntry,
}

impl<'a> SpaceWriter<'a> {
    /// The directory for what is too large to wait in memory.
    pub(crate) fn scratch(&self) -> &'a Path {
        self.scratch
    }

    pub(crate) fn max_doc(&self) -> DocId {
        self.max_doc
    }

    /// Writes a column of numbers, or of the codes of points.
    pub(crate) fn column(
        &mut self,
        field: FieldId,
        are_points: bool,
        fill: impl FnOnce(&mut ColumnWriter),
    ) -> Result<()> {
        let reading = match field {
            meta::SEQ_NO => Reading::Documents,
            meta::TERM | meta::VERSION | meta::DELETED_AT => Reading::Blocks,
            _ if are_points => Reading::Places,
            _ => Reading::Values,
        };
        self.column_for(reading, field, fill)
    }

    /// Writes the column of a field whose postings find its documents by value.
    pub(crate) fn ordinals(&mut self, field: FieldId, fill: impl FnOnce(&mut ColumnWriter)) -> Result<()> {
        self.column_for(Reading::Blocks, field, fill)
    }

    fn column_for(&mut self, reading: Reading, field: FieldId, fill: impl FnOnce(&mut ColumnWriter)) -> Result<()> {
        let mut column = ColumnWriter::new(self.max_doc);
        fill(&mut column);
        self.entry.columns.extend(column.finish(self.pack, reading)?.map(|entry| (field, entry)));
        Ok(())
    }

    pub(crate) fn postings(&mut self, field: Serialized) -> Result<()> {
        self.entry.postings.push(field.store(|part| self.pack.section(|pack| io::copy(part, pack)))?);
        Ok(())
    }
}
