//! The `nested` type: objects that are indexed as documents of their own, so that a search can tell which values
//! belong together.

use std::borrow::Cow;
use std::sync::Arc;

use crate::analyze::{Target, resolve};
use crate::error::Error;
use crate::field::FieldId;
use crate::json::{Reader, Scratch, Shape};
use crate::tree::{Dynamic, Mapping, Node, Object, split_path};

/// What makes an object nested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Nesting {
    /// It comes from the same sequence as those of fields.
    pub(crate) id: FieldId,
    /// Whether its values are also those of the nested object or the document around it.
    pub(crate) include_in_parent: bool,
    pub(crate) include_in_root: bool,
}

/// A nested path of a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nested<'a> {
    pub id: FieldId,
    /// The full dotted name.
    pub path: &'a str,
}

impl Mapping {
    /// The nested object with this full dotted name.
    pub fn nested(&self, path: &str) -> Option<Nested<'_>> {
        self.nesting(path).pop().filter(|nested| nested.path == path)
    }

    /// The nested paths that hold the field or object called `name`, or are it. The outermost comes first.
    pub fn nesting(&self, name: &str) -> Vec<Nested<'_>> {
        let mut found = Vec::new();
        let mut object = &self.root;
        for part in self.field(name).map_or(name, |field| &field.name).split('.') {
            let Some(Node::Object(inner)) = object.children.get(part) else { break };
            found.extend(inner.as_nested());
            object = inner;
        }
        found
    }

    /// All nested paths.
    pub(crate) fn nested_paths(&self) -> Vec<Nested<'_>> {
        let (mut found, mut open) = (Vec::new(), vec![&self.root]);
        while let Some(object) = open.pop() {
            found.extend(object.as_nested());
            open.extend(object.objects());
        }
        found
    }

    /// The JSON of each object at the nested `path`, in the order in which they were indexed. `source` is that of the
    /// nested object around them, or of the document if there is none.
    pub fn nested_sources<'s>(&self, path: &str, source: &'s [u8]) -> Result<Vec<Cow<'s, [u8]>>, Error> {
        let nesting = self.nesting(path);
        let around = nesting.len().checked_sub(2).and_then(|outer| self.root.object(nesting[outer].path));
        let mut finder = Finder { path, source, found: Vec::new() };
        Reader::document(source, &mut Scratch::default(), |reader| {
            finder.members(reader, around.unwrap_or(&self.root))
        })?;
        Ok(finder.found)
    }
}

impl Object {
    fn as_nested(&self) -> Option<Nested<'_>> {
        self.nesting.map(|nesting| Nested { id: nesting.id, path: &self.path })
    }

    fn objects(&self) -> impl Iterator<Item = &Self> {
        self.children
            .values()
            .filter_map(|node| if let Node::Object(inner) = node { Some(Arc::as_ref(inner)) } else { None })
    }

    fn object(&self, path: &str) -> Option<&Self> {
        let (name, rest) = split_path(path);
        let Node::Object(inner) = self.children.get(name)? else { return None };
        rest.map_or(Some(inner), |rest| inner.object(rest))
    }
}

/// Goes through a source as its analysis did, and keeps the objects of one path.
struct Finder<'p, 's> {
    path: &'p str,
    source: &'s [u8],
    found: Vec<Cow<'s, [u8]>>,
}

impl<'s> Finder<'_, 's> {
    fn members(&mut self, reader: &mut Reader, object: &Object) -> Result<(), Error> {
        reader.object(|reader, key| match resolve(object, Dynamic::Ignore, reader.key(key)) {
            Ok(Target::Object(inner, _)) => self.value(reader, inner),
            Ok(Target::Within(inner, _, rest)) if inner.path == self.path => {
                let key = serde_json::Value::from(rest).to_string();
                let object = [b"{", key.as_bytes(), b":", self.raw(reader)?, b"}"].concat();
                self.found.push(object.into());
                Ok(())
            }
            _ => reader.skip(),
        })
    }

    fn value(&mut self, reader: &mut Reader, object: &Object) -> Result<(), Error> {
        match reader.shape() {
            Shape::Array => reader.array(|reader| self.value(reader, object)),
            Shape::Object if object.path == self.path => self.raw(reader).map(|json| self.found.push(json.into())),
            Shape::Object if object.nesting.is_none() && !object.disabled => self.members(reader, object),
            _ => reader.skip(),
        }
    }

    fn raw(&self, reader: &mut Reader) -> Result<&'s [u8], Error> {
        Ok(&self.source[reader.span()?])
    }
}
