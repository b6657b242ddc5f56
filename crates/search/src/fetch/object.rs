//! A hit that is a nested object: where it is in its document, and its part of the source.

use std::borrow::Cow;
use std::io;

use engine::SegmentView;
use mapping::{Mapping, Nested};
use tantivy::DocId;

use crate::Error;
use crate::json::{write_json, write_member};

pub(super) struct Object<'a> {
    mapping: &'a Mapping,
    /// The outermost first: each nested path, and the offset among its parent's objects there.
    steps: Vec<(Nested<'a>, u32)>,
    /// Once it was read.
    source: Option<Vec<u8>>,
}

impl<'a> Object<'a> {
    /// `segment` shows the objects of `path`.
    pub(super) fn locate(mapping: &'a Mapping, path: Nested, segment: &SegmentView, doc: DocId) -> Self {
        let mut outer = None;
        let steps = mapping.nesting(path.path).into_iter().filter_map(|nested| {
            let object = segment.join(Some(nested.id), segment.path())?.outer(doc);
            let join = segment.join(outer.replace(nested.id), Some(nested.id))?;
            let parent = join.outer(object);
            Some((nested, object - join.inner(parent..parent).start))
        });
        Self { mapping, steps: steps.collect(), source: None }
    }

    pub(super) fn path(&self) -> &'a str {
        self.steps.last().map_or("", |(nested, _)| nested.path)
    }

    /// Appends the member `_nested` after a comma.
    pub(super) fn write_place(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        let mut named = 0;
        for (nested, offset) in &self.steps {
            write_member(out, r#","_nested":{"field":"#, &nested.path[named..])?;
            write_member(out, r#","offset":"#, offset)?;
            named = nested.path.len() + 1;
        }
        out.extend(self.steps.iter().map(|_| b'}'));
        Ok(())
    }

    /// Its JSON, given that of its document.
    pub(super) fn json<'s>(&self, document: &'s [u8]) -> Result<Cow<'s, [u8]>, Error> {
        self.steps.iter().try_fold(Cow::from(document), |around, &(nested, offset)| {
            let objects = self.mapping.nested_sources(nested.path, &around)?;
            let object = objects.into_iter().nth(offset as usize);
            Ok(object.ok_or_else(|| io::Error::other("a nested object is not in its source"))?.into_owned().into())
        })
    }

    /// The source of a document that has nothing but this object.
    pub(super) fn source(&mut self, document: &[u8]) -> Result<&[u8], Error> {
        if self.source.is_none() {
            let mut source = Vec::new();
            for name in self.path().split('.') {
                source.push(b'{');
                write_json(&mut source, name)?;
                source.push(b':');
            }
            source.extend_from_slice(&self.json(document)?);
            source.extend(self.path().split('.').map(|_| b'}'));
            self.source = Some(source);
        }
        Ok(self.source.as_deref().unwrap_or_default())
    }
}
