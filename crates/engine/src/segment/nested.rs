//! Which nested objects belong to which document, or to which object around them.
//!
//! Objects are in the order of their parents, and those of one parent in the order of its source. So a range of
//! parents has a range of objects, at any depth.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use mapping::{FieldId, Place};
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::columnar::ColumnValues;
use tantivy::columnar::column_values::{CodecType, load_u64_based_column_values, serialize_u64_based_column_values};
use tantivy::directory::OwnedBytes;

use super::pack::{PackWriter, Section};
use super::space::{Space, SpaceEntry};
use crate::Result;

#[derive(Serialize, Deserialize)]
pub(super) struct NestedEntry {
    path: FieldId,
    parent: Option<FieldId>,
    parents: Section,
    starts: Section,
    space: SpaceEntry,
}

impl NestedEntry {
    /// `parents` has one for each object, out of `parent_count`.
    pub(super) fn write(
        pack: &mut PackWriter,
        Place { path, parent }: Place,
        parents: &[DocId],
        parent_count: DocId,
        space: SpaceEntry,
    ) -> io::Result<Self> {
        let mut start = 0;
        let starts = (0..=parent_count).map(|parent| {
            start += parents[start..].iter().take_while(|&&earlier| earlier < parent).count();
            start as u64
        });
        let mut write = |numbers: Vec<u64>| {
            pack.section(|pack| serialize_u64_based_column_values(&numbers.as_slice(), &[CodecType::Bitpacked], pack))
        };
        let starts = write(starts.collect())?;
        Ok(Self { path, parent, parents: write(parents.iter().map(|&parent| parent.into()).collect())?, starts, space })
    }
}

/// A segment's objects of one nested path.
pub(crate) struct Objects {
    pub(super) place: Place,
    pub(super) space: Arc<Space>,
    /// By object.
    parents: Arc<dyn ColumnValues>,
    /// By parent, and one more: the first object that belongs to no earlier one.
    starts: Arc<dyn ColumnValues>,
}

impl Objects {
    pub(super) fn open(file: &OwnedBytes, entry: NestedEntry) -> Result<Self> {
        let NestedEntry { path, parent, parents, starts, space } = entry;
        let parents = load_u64_based_column_values::<u64>(file.slice(parents))?;
        Ok(Self {
            place: Place { path, parent },
            space: Space::open(file, parents.num_vals(), space)?,
            starts: load_u64_based_column_values(file.slice(starts))?,
            parents,
        })
    }

    #[inline]
    pub(super) fn parent(&self, object: DocId) -> DocId {
        self.parents.get_val(object) as DocId
    }
}

/// The way between two spaces of a segment, of which the *inner* one is nested in the *outer* one, or is the same.
#[derive(Clone)]
pub struct Join(
    /// From the inner space outwards.
    pub(super) Vec<Arc<Objects>>,
);

impl Join {
    /// The objects within these documents.
    #[inline]
    pub fn inner(&self, outer: Range<DocId>) -> Range<DocId> {
        let first = |outer| self.0.iter().rfold(outer, |parent, objects| objects.starts.get_val(parent) as DocId);
        first(outer.start)..first(outer.end)
    }

    /// The first object of each of these documents, and the first after them all.
    pub fn bounds(&self, outer: Range<DocId>) -> Vec<DocId> {
        let mut firsts = vec![0; outer.len() + 1];
        let mut steps = self.0.iter().rev();
        let Some(outermost) = steps.next() else { return (outer.start..=outer.end).collect() };
        outermost.starts.get_range(outer.start.into(), &mut firsts);
        for objects in steps {
            firsts.iter_mut().for_each(|first| *first = objects.starts.get_val(*first as DocId));
        }
        firsts.into_iter().map(|first| first as DocId).collect()
    }

    /// The document that an object is within.
    #[inline]
    pub fn outer(&self, inner: DocId) -> DocId {
        self.0.iter().fold(inner, |object, objects| objects.parent(object))
    }

    /// Replaces each object with its [`outer`](Self::outer) document.
    pub fn lift(&self, docs: &mut [DocId]) {
        let mut parents = [0; 128];
        for chunk in docs.chunks_mut(parents.len()) {
            for objects in &self.0 {
                objects.parents.get_vals(chunk, &mut parents[..chunk.len()]);
                chunk.iter_mut().zip(&parents).for_each(|(doc, &parent)| *doc = parent as DocId);
            }
        }
    }
}
