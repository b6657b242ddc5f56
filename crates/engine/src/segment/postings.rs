//! A segment's postings, as tantivy reads and writes them.
//!
//! tantivy's schema does not follow the mapping. It has a text and a keyword field for every ordinal up to some
//! capacity, and a segment holds only those that got a value. So a mapping can grow, and have thousands of unused
//! fields, at no cost to its segments.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use mapping::FieldId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    AntiCallToken, CompositeWrite, FileHandle, FileSlice, ManagedDirectory, OwnedBytes, TerminatingWrite,
    WatchCallback, WatchHandle, WritePtr,
};
use tantivy::fieldnorm::{FieldNormReader, FieldNormsSerializer};
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::postings::FieldSerializer;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, DocId, Index, ReloadPolicy, Searcher, SegmentReader, Term, columnar};
use tantivy_common::CountingWriter;
use tempfile::SpooledTempFile;

use super::pack::Section;
use crate::Result;

/// A part of the postings that outgrows this while it is written moves from memory to a file.
const SPOOL_BYTES: usize = 4 << 20;

static NO_COLUMNS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut bytes = Vec::new();
    columnar::ColumnarWriter::default().serialize(0, None, &mut bytes).expect("writing to memory");
    bytes
});

/// The postings of no documents.
pub(super) static NONE: LazyLock<(OwnedBytes, Parts)> = LazyLock::new(|| {
    let mut bytes = Vec::new();
    let store = |part: &mut dyn io::Read| part.read_to_end(&mut bytes).map(|len| bytes.len() - len..bytes.len());
    let parts =
        PostingsWriter::new(Path::new(""), 0, capacity_for(None.into_iter())).and_then(|none| none.finish(store));
    (OwnedBytes::new(bytes), parts.expect("writing to memory"))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum PostingsKind {
    /// Documents, frequencies, positions and norms.
    Text,
    /// Documents only.
    Keyword,
}

impl PostingsKind {
    pub(crate) fn field(self, id: FieldId) -> Field {
        Field::from_field_id(2 * id.0 + self as u32)
    }

    pub(super) fn record(self) -> IndexRecordOption {
        match self {
            Self::Text => IndexRecordOption::WithFreqsAndPositions,
            Self::Keyword => IndexRecordOption::Basic,
        }
    }
}

/// What BM25 needs to know of a field. Deleted documents count until a merge drops them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TermStats {
    /// The documents with at least one term.
    pub docs: u64,
    pub terms: u64,
}

/// The term with these bytes in a text or keyword field.
pub fn term(field: Field, bytes: &[u8]) -> Term {
    let mut term = Term::from_field_text(field, "");
    term.append_bytes(bytes);
    term
}

/// The capacity of a schema that has all of `fields`.
pub(super) fn capacity_for(fields: impl Iterator<Item = FieldId>) -> u32 {
    fields.map(|field| field.0 + 1).fold(16, u32::max).next_power_of_two()
}

/// A searcher without segments, whose schema has the given capacity.
pub(crate) fn schema_holder(capacity: u32) -> Result<Searcher> {
    static HOLDERS: Mutex<BTreeMap<u32, Searcher>> = Mutex::new(BTreeMap::new());
    let mut holders = HOLDERS.lock();
    if let Some(holder) = holders.get(&capacity) {
        return Ok(holder.clone());
    }
    let mut schema = Schema::builder();
    for (n, kind) in (0..2 * capacity).zip([PostingsKind::Text, PostingsKind::Keyword].into_iter().cycle()) {
        let indexing =
            TextFieldIndexing::default().set_index_option(kind.record()).set_fieldnorms(kind == PostingsKind::Text);
        schema.add_text_field(&n.to_string(), TextOptions::default().set_indexing_options(indexing));
    }
    let reader =
        Index::create_in_ram(schema.build()).reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
    Ok(holders.entry(capacity).or_insert(reader.searcher()).clone())
}

/// tantivy's files of one segment, by extension.
pub(super) type Parts = BTreeMap<String, Section>;

pub(super) fn open(
    file: &OwnedBytes,
    parts: &Parts,
    id: SegmentId,
    max_doc: DocId,
    capacity: u32,
) -> Result<SegmentReader> {
    let parts = parts.iter().map(|(name, section)| (name.clone(), file.slice(section.clone()))).collect();
    Ok(SegmentReader::open(&segment(PartsDirectory::Reading(Arc::new(parts)), id, max_doc, capacity)?)?)
}

fn segment(directory: PartsDirectory, id: SegmentId, max_doc: DocId, capacity: u32) -> Result<tantivy::Segment> {
    // A new index would write out the whole schema.
    let mut index = schema_holder(capacity)?.index().clone();
    *index.directory_mut() = ManagedDirectory::wrap(Box::new(directory))?;
    Ok(index.segment(index.new_segment_meta(id, max_doc)))
}

/// All of a field's postings but its terms.
pub(crate) struct FieldHead {
    pub(crate) id: FieldId,
    pub(crate) stats: TermStats,
    /// A field with norms, one for each document, is text; any other is a keyword.
    pub(crate) norms: Option<OwnedBytes>,
}

/// One field's postings, serialized apart from any segment so that several fields can be at once.
pub(crate) struct Serialized {
    head: FieldHead,
    parts: [CountingWriter<Vec<u8>>; 3],
}

impl FieldHead {
    pub(super) fn kind(&self) -> PostingsKind {
        if self.norms.is_some() { PostingsKind::Text } else { PostingsKind::Keyword }
    }

    /// `fill` gives terms in order.
    pub(crate) fn serialize(
        self,
        fill: impl FnOnce(&mut FieldSerializer<'_, Vec<u8>>) -> Result<()>,
    ) -> Result<Serialized> {
        let mut parts = [(); 3].map(|()| CountingWriter::wrap(Vec::new()));
        self.write(parts.each_mut(), fill)?;
        Ok(Serialized { head: self, parts })
    }

    fn write<W: Write>(
        &self,
        [terms, postings, positions]: [&mut CountingWriter<W>; 3],
        fill: impl FnOnce(&mut FieldSerializer<'_, W>) -> Result<()>,
    ) -> Result<()> {
        let norms =
            self.norms.clone().map(|norms| FieldNormReader::open(FileSlice::new(Arc::new(norms)))).transpose()?;
        let mut out =
            FieldSerializer::create(self.kind().record(), self.stats.terms, terms, postings, positions, norms)?;
        fill(&mut out)?;
        Ok(out.close()?)
    }
}

pub(super) struct PostingsWriter {
    /// Of terms, postings and positions.
    parts: [CompositeWrite; 3],
    norms: FieldNormsSerializer,
    written: Written,
}

impl PostingsWriter {
    pub(super) fn new(scratch: &Path, max_doc: DocId, capacity: u32) -> Result<Self> {
        let written = Written::default();
        let directory = PartsDirectory::Writing { scratch: scratch.to_owned(), written: Arc::clone(&written) };
        let segment = segment(directory, SegmentId::generate_random(), max_doc, capacity)?;
        let open = |part| segment.open_write(part).map_err(tantivy::TantivyError::from);
        // tantivy opens no segment without these two.
        open(SegmentComponent::Store)?.terminate()?;
        let mut columns = open(SegmentComponent::FastFields)?;
        columns.write_all(&NO_COLUMNS)?;
        columns.terminate()?;

        let norms = FieldNormsSerializer::from_write(open(SegmentComponent::FieldNorms)?)?;
        let parts =
            [open(SegmentComponent::Terms)?, open(SegmentComponent::Postings)?, open(SegmentComponent::Positions)?];
        Ok(Self { parts: parts.map(CompositeWrite::wrap), norms, written })
    }

    pub(super) fn write(
        &mut self,
        head: &FieldHead,
        fill: impl FnOnce(&mut FieldSerializer<'_>) -> Result<()>,
    ) -> Result<()> {
        head.write(self.begin(head)?, fill)
    }

    pub(super) fn copy(&mut self, Serialized { head, parts }: Serialized) -> Result<FieldHead> {
        self.begin(&head)?.into_iter().zip(parts).try_for_each(|(out, part)| out.write_all(&part.finish()))?;
        Ok(head)
    }

    fn begin(&mut self, head: &FieldHead) -> Result<[&mut CountingWriter<WritePtr>; 3]> {
        let field = head.kind().field(head.id);
        head.norms.iter().try_for_each(|norms| self.norms.serialize_field(field, norms))?;
        Ok(self.parts.each_mut().map(|part| part.for_field(field)))
    }

    /// `store` copies a part to its place in the file.
    pub(super) fn finish(self, mut store: impl FnMut(&mut dyn io::Read) -> io::Result<Section>) -> Result<Parts> {
        self.parts.into_iter().try_for_each(CompositeWrite::close)?;
        self.norms.close()?;
        let mut parts = Parts::new();
        for (name, mut spool) in self.written.lock().drain(..) {
            spool.rewind()?;
            parts.insert(name, store(&mut spool)?);
        }
        Ok(parts)
    }
}

type Written = Arc<Mutex<Vec<(String, SpooledTempFile)>>>;

/// Shows tantivy the files of one segment, and forgets the metadata that it writes about them.
#[derive(Clone, Debug)]
enum PartsDirectory {
    Reading(Arc<BTreeMap<String, OwnedBytes>>),
    Writing { scratch: PathBuf, written: Written },
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

impl Directory for PartsDirectory {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        match self {
            Self::Reading(parts) if let Some(part) = parts.get(extension(path)) => Ok(Arc::new(part.clone())),
            _ => Err(OpenReadError::FileDoesNotExist(path.to_owned())),
        }
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        let Self::Writing { scratch, written } = self else {
            return Err(OpenWriteError::FileAlreadyExists(path.to_owned()));
        };
        let spool = tempfile::spooled_tempfile_in(SPOOL_BYTES, scratch);
        let part = Part { name: extension(path).to_owned(), spool, written: Arc::clone(written) };
        Ok(BufWriter::with_capacity(16 << 10, Box::new(part)))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.get_file_handle(path).is_ok())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Err(OpenReadError::FileDoesNotExist(path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::FileDoesNotExist(path.to_owned()))
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}

struct Part {
    name: String,
    spool: SpooledTempFile,
    written: Written,
}

impl Write for Part {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spool.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.spool.flush()
    }
}

impl TerminatingWrite for Part {
    fn terminate_ref(&mut self, _: AntiCallToken) -> io::Result<()> {
        let spool = std::mem::replace(&mut self.spool, SpooledTempFile::new(0));
        self.written.lock().push((self.name.clone(), spool));
        Ok(())
    }
}
