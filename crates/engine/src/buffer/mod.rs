//! Documents on their way into a segment.
//!
//! Adding one only appends: each field keeps its values in arrival order, with terms as numbers. The work of
//! inverting is left to [`Buffer::seal`], which does it a field at a time by counting sort.

mod field;

use mapping::{Entry, FieldId};
use tantivy::DocId;

use self::field::{Keywords, Numbers, Text};
use crate::disk::Dir;
use crate::interner::Strings;
use crate::segment::{Segment, SegmentWriter, SourceWriter, meta};
use crate::{Result, Stamp};

/// Buffers by field ordinal. Only a field that got a value has one.
struct Fields<T>(Vec<Option<Box<T>>>);

impl<T: Default> Fields<T> {
    #[inline]
    fn get(&mut self, field: FieldId) -> &mut T {
        let n = field.0 as usize;
        if self.0.len() <= n {
            self.0.resize_with(n + 1, || None);
        }
        self.0[n].get_or_insert_default()
    }

    fn iter(&self) -> impl Iterator<Item = (FieldId, &T)> {
        (0..).zip(&self.0).filter_map(|(n, buffer)| Some((FieldId(n), buffer.as_deref()?)))
    }

    fn try_for_each(self, mut visit: impl FnMut(FieldId, T) -> Result<()>) -> Result<()> {
        (0..).zip(self.0).try_for_each(|(n, buffer)| buffer.map_or(Ok(()), |buffer| visit(FieldId(n), *buffer)))
    }
}

pub(crate) struct Buffer {
    ids: Strings,
    sources: SourceWriter<Vec<u8>>,
    numbers: Fields<Numbers>,
    keywords: Fields<Keywords>,
    texts: Fields<Text>,
}

impl Default for Buffer {
    fn default() -> Self {
        Self {
            ids: Strings::default(),
            sources: SourceWriter::new(Vec::new()),
            numbers: Fields(Vec::new()),
            keywords: Fields(Vec::new()),
            texts: Fields(Vec::new()),
        }
    }
}

impl Buffer {
    pub(crate) fn add<'a>(&mut self, id: &str, stamp: Stamp, source: &[u8], entries: impl Iterator<Item = Entry<'a>>) {
        let doc = self.start(id, stamp, source);
        for entry in entries {
            match entry {
                Entry::Number(field, value) => self.numbers.get(field).push(doc, value),
                Entry::Keyword(field, term) => self.keywords.get(field).push(doc, term),
                Entry::Text { field, norms, tokens } => self.texts.get(field).push(doc, norms, tokens),
            }
        }
    }

    pub(crate) fn add_tombstone(&mut self, id: &str, stamp: Stamp, time_ms: u64) {
        let doc = self.start(id, stamp, b"");
        self.numbers.get(meta::DELETED_AT).push(doc, time_ms);
    }

    fn start(&mut self, id: &str, stamp: Stamp, source: &[u8]) -> DocId {
        let doc = self.ids.len();
        self.ids.push(id.as_bytes());
        self.sources.push(source).expect("writing to memory");
        for (field, value) in [(meta::SEQ_NO, stamp.seq_no), (meta::TERM, stamp.term), (meta::VERSION, stamp.version)] {
            self.numbers.get(field).push(doc, value);
        }
        doc
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.ids.heap_bytes()
            + self.sources.out().capacity()
            + self.numbers.iter().map(|(_, numbers)| numbers.heap_bytes()).sum::<usize>()
            + self.keywords.iter().map(|(_, keywords)| keywords.heap_bytes()).sum::<usize>()
            + self.texts.iter().map(|(_, text)| text.heap_bytes()).sum::<usize>()
    }

    /// Writes the documents, of which there is at least one, as a segment in `dir`.
    pub(crate) fn seal(self, dir: &Dir) -> Result<Segment> {
        let Self { ids, sources, numbers, keywords, texts } = self;
        let with_postings = keywords.iter().map(|(field, _)| field).chain(texts.iter().map(|(field, _)| field));
        let mut out = SegmentWriter::new(dir, ids.len(), with_postings)?;
        out.sources(|out| Ok(out.write_all(&sources.finish()?)?))?;
        out.ids((0..ids.len()).map(|doc| ids.get(doc)), &ids.sorted())?;
        drop(ids);
        numbers.try_for_each(|field, numbers| numbers.write(field, &mut out))?;
        keywords.try_for_each(|field, keywords| keywords.write(field, &mut out))?;
        texts.try_for_each(|field, text| text.write(field, &mut out))?;
        out.finish()
    }
}
