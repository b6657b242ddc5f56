//! Documents on their way into a segment.
//!
//! Adding one only appends: each field keeps its values in arrival order, with terms as numbers. The work of
//! inverting is left to [`Buffer::seal`], which does it field by field, by counting sort.

mod field;

use std::collections::BTreeMap;

use itertools::Either::{self, Left, Right};
use itertools::Itertools;
use mapping::{Analyzed, Entry, FieldId, Place};
use rayon::prelude::*;
use tantivy::DocId;

use self::field::{Keywords, Numbers, Text};
use crate::disk::Dir;
use crate::interner::Strings;
use crate::segment::{Content, Segment, SegmentWriter, SourceWriter, SpaceWriter, meta};
use crate::{Result, Stamp};

/// A smaller buffer is inverted in less time than it takes to share the work out.
const SHARED_BYTES: usize = 1 << 20;
/// What waits in memory to be written may be a byte for each document in each of these fields.
const FIELDS_AT_ONCE: usize = 64;

/// Buffers by field ordinal. Only a field that got a value has one.
#[derive(Default)]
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

    fn take_all(self) -> impl Iterator<Item = (FieldId, Box<T>)> {
        (0..).zip(self.0).filter_map(|(n, buffer)| Some((FieldId(n), buffer?)))
    }
}

/// The values of the documents, or of the nested objects of one path.
#[derive(Default)]
struct Values {
    numbers: Fields<Numbers>,
    keywords: Fields<Keywords>,
    texts: Fields<Text>,
}

impl Values {
    #[inline]
    fn add<'a>(&mut self, doc: DocId, entries: impl Iterator<Item = Entry<'a>>) {
        for entry in entries {
            match entry {
                Entry::Number(field, value) => self.numbers.get(field).push(doc, value),
                Entry::Point(field, code) => self.numbers.get(field).push_point(doc, code),
                Entry::Keyword(field, term) => self.keywords.get(field).push(doc, term),
                Entry::Text { field, norms, tokens } => self.texts.get(field).push(doc, norms, tokens),
            }
        }
    }

    fn heap_bytes(&self) -> usize {
        self.numbers.iter().map(|(_, numbers)| numbers.heap_bytes()).sum::<usize>()
            + self.keywords.iter().map(|(_, keywords)| keywords.heap_bytes()).sum::<usize>()
            + self.texts.iter().map(|(_, text)| text.heap_bytes()).sum::<usize>()
    }
}

impl Content for Values {
    fn write(self, out: &mut SpaceWriter) -> Result<()> {
        let (is_shared, max_doc, scratch) = (self.heap_bytes() > SHARED_BYTES, out.max_doc(), out.scratch());
        self.numbers.take_all().try_for_each(|(field, numbers)| numbers.write(field, out))?;
        let invert = |field: Either<(FieldId, Box<Keywords>), (FieldId, Box<Text>)>| {
            field.either(|(id, keywords)| keywords.invert(id, scratch), |(id, text)| text.invert(id, max_doc, scratch))
        };
        for fields in &self.keywords.take_all().map(Left).chain(self.texts.take_all().map(Right)).chunks(FIELDS_AT_ONCE)
        {
            let inverted: Vec<_> = match is_shared {
                true => Vec::from_iter(fields).into_par_iter().with_max_len(1).map(invert).collect(),
                false => fields.map(invert).collect(),
            };
            inverted.into_iter().try_for_each(|field| field?.write(out))?;
        }
        Ok(())
    }
}

/// The nested objects of one path.
struct Objects {
    place: Place,
    parents: Vec<DocId>,
    values: Values,
}

pub(crate) struct Buffer {
    ids: Strings,
    sources: SourceWriter<Vec<u8>>,
    values: Values,
    nested: BTreeMap<FieldId, Objects>,
}

impl Default for Buffer {
    fn default() -> Self {
        let sources = SourceWriter::new(Vec::new());
        Self { ids: Strings::default(), sources, values: Values::default(), nested: BTreeMap::new() }
    }
}

impl Buffer {
    /// Adds the `n`th document of `analyzed`.
    pub(crate) fn add(&mut self, id: &str, stamp: Stamp, source: &[u8], analyzed: &Analyzed, n: usize) {
        // An object comes before its parent, which so is the next in its own space.
        for (place, entries) in analyzed.objects(n) {
            let parent = self.count(place.parent);
            let new = || Objects { place, parents: Vec::new(), values: Values::default() };
            let objects = self.nested.entry(place.path).or_insert_with(new);
            objects.values.add(objects.parents.len() as DocId, entries);
            objects.parents.push(parent);
        }
        let doc = self.start(id, stamp, source);
        self.values.add(doc, analyzed.document(n));
    }

    pub(crate) fn add_tombstone(&mut self, id: &str, stamp: Stamp, time_ms: u64) {
        let doc = self.start(id, stamp, b"");
        self.values.numbers.get(meta::DELETED_AT).push(doc, time_ms);
    }

    fn start(&mut self, id: &str, stamp: Stamp, source: &[u8]) -> DocId {
        let doc = self.ids.len();
        self.ids.push(id.as_bytes());
        self.sources.push(source).expect("writing to memory");
        for (field, value) in [(meta::SEQ_NO, stamp.seq_no), (meta::TERM, stamp.term), (meta::VERSION, stamp.version)] {
            self.values.numbers.get(field).push(doc, value);
        }
        doc
    }

    /// The number of objects of a nested path, or else of documents.
    fn count(&self, path: Option<FieldId>) -> DocId {
        path.map_or(self.ids.len(), |path| self.nested.get(&path).map_or(0, |objects| objects.parents.len() as DocId))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let nested = self.nested.values().map(|it| it.values.heap_bytes() + it.parents.capacity() * size_of::<DocId>());
        self.ids.heap_bytes() + self.sources.out().capacity() + self.values.heap_bytes() + nested.sum::<usize>()
    }

    /// Writes the documents, of which there is at least one, as a segment in `dir`.
    pub(crate) fn seal(self, dir: &Dir) -> Result<Segment> {
        let parent_counts: Vec<_> = self.nested.values().map(|objects| self.count(objects.place.parent)).collect();
        let Self { ids, sources, values, nested } = self;
        let mut out = SegmentWriter::new(dir, ids.len())?;
        out.sources(|out| Ok(out.write_all(&sources.finish()?)?))?;
        out.ids((0..ids.len()).map(|doc| ids.get(doc)), &ids.sorted())?;
        drop(ids);
        out.documents(values)?;
        for (Objects { place, parents, values }, parent_count) in nested.into_values().zip(parent_counts) {
            out.objects(place, &parents, parent_count, values)?;
        }
        out.finish()
    }
}
