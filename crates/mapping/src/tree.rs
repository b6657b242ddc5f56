//! The mapping itself: a tree of objects with fields as its leaves, and the limits on its size.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use model::settings::IndexSettings;
use serde_json::{Map, Value};

use crate::error::{Error, preview};
use crate::field::{Field, FieldId, FieldKind};

/// No setting lifts the depth past this. Each level is two in the mapping's JSON, and many readers stop at 128.
const MAX_DEPTH: u32 = 50;

const MAX_NAME_BYTES: usize = 50_000;

/// The names that the API gives a meaning of their own, and so no field at the root may have.
const METADATA: [&str; 12] = [
    "_id",
    "_index",
    "_routing",
    "_source",
    "_version",
    "_seq_no",
    "_primary_term",
    "_field_names",
    "_ignored",
    "_doc_count",
    "_nested_path",
    "_data_stream_timestamp",
];

static METADATA_FIELDS: LazyLock<[Field; 2]> = LazyLock::new(|| {
    [(FieldId::ID, "_id"), (FieldId::ROUTING, "_routing")].map(|(id, name)| Field {
        id,
        name: name.to_owned(),
        kind: FieldKind::Keyword { ignore_above: u32::MAX },
        indexed: id != FieldId::ID,
        doc_values: true,
        coerce: false,
        null_value: None,
        multi_fields: Vec::new(),
        parameters: Map::new(),
    })
});

/// The fields of an index. A change makes a new mapping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    pub(crate) root: Object,
    pub(crate) size: Size,
    pub(crate) date_detection: Option<bool>,
    pub(crate) numeric_detection: Option<bool>,
    pub(crate) routing_required: bool,
    pub(crate) meta: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// The full dotted name, which is empty for the root.
    pub(crate) path: String,
    /// If unset, the parent's holds.
    pub(crate) dynamic: Option<Dynamic>,
    pub(crate) disabled: bool,
    pub(crate) children: HashMap<Arc<str>, Node>,
}

/// Nodes are shared between a mapping and those made from it, so that a change copies only the objects on its path.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Object(Arc<Object>),
    Field(Arc<Field>),
}

/// What becomes of a field that the mapping lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dynamic {
    Add,
    Ignore,
    Refuse,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Size {
    fields: u32,
    objects: u32,
}

impl Size {
    pub(crate) fn next_id(self) -> FieldId {
        FieldId(FieldId::FIRST_MAPPED.0 + self.fields)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Fields, multi-fields and objects together.
    pub total_fields: u32,
    /// The levels of fields, where those of the root are the first.
    pub depth: u32,
}

impl From<&IndexSettings> for Limits {
    fn from(settings: &IndexSettings) -> Self {
        Self { total_fields: settings.total_fields_limit(), depth: settings.depth_limit() }
    }
}

impl Mapping {
    /// The field with this full dotted name. Multi-fields, `_id` and `_routing` count.
    pub fn field(&self, name: &str) -> Option<&Field> {
        match self.root.descend(name) {
            Some((Node::Field(field), None)) => Some(field),
            Some((Node::Field(field), Some(_))) => field.multi_fields.iter().find(|multi| multi.name == name),
            _ => METADATA_FIELDS.iter().find(|field| field.name == name),
        }
    }

    /// All fields and multi-fields, in the order of their ids.
    pub fn fields(&self) -> Vec<&Field> {
        self.root.fields()
    }

    /// The fields and multi-fields at any depth within the object at `path`, in the order of their ids.
    pub fn fields_under(&self, path: &str) -> Vec<&Field> {
        match self.root.descend(path) {
            Some((Node::Object(object), _)) => object.fields(),
            _ => Vec::new(),
        }
    }

    pub fn is_object(&self, path: &str) -> bool {
        matches!(self.root.descend(path), Some((Node::Object(_), _)))
    }

    pub fn routing_required(&self) -> bool {
        self.routing_required
    }
}

/// Whether `name` is that of a metadata field, such as `_id` or `_seq_no`.
pub fn is_metadata(name: &str) -> bool {
    METADATA.contains(&name)
}

impl Object {
    /// The node that `path` leads to, or the field that it runs into, with what is left of it then.
    fn descend<'a>(&self, path: &'a str) -> Option<(&Node, Option<&'a str>)> {
        let (name, rest) = split_path(path);
        match (self.children.get(name)?, rest) {
            (Node::Object(object), Some(rest)) => object.descend(rest),
            found => Some(found),
        }
    }

    fn fields(&self) -> Vec<&Field> {
        let (mut fields, mut objects) = (Vec::new(), vec![self]);
        while let Some(object) = objects.pop() {
            for node in object.children.values() {
                match node {
                    Node::Object(inner) => objects.push(inner),
                    Node::Field(field) => fields.extend(std::iter::once(&**field).chain(&field.multi_fields)),
                }
            }
        }
        fields.sort_unstable_by_key(|field| field.id);
        fields
    }

    /// The full name of the child called `name`.
    pub(crate) fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) }
    }

    /// Why no child of this object can go by `key`, which may be dotted, if there is a reason.
    pub(crate) fn check_key(&self, key: &str) -> Result<(), String> {
        if self.path.len() + key.len() > MAX_NAME_BYTES {
            Err(format!("field name [{}] is longer than {MAX_NAME_BYTES} bytes", preview(&self.path_of(key))))
        } else if key.split('.').any(str::is_empty) {
            Err(format!("field name [{}] is empty, or has an empty part between dots", preview(key)))
        } else if self.path.is_empty() && is_metadata(split_path(key).0) {
            Err(format!("field [{}] is a metadata field and cannot be added inside a document", split_path(key).0))
        } else {
            Ok(())
        }
    }
}

/// The first part of a dotted name, and the others.
pub(crate) fn split_path(path: &str) -> (&str, Option<&str>) {
    path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)))
}

/// Counts what a change adds to a mapping, and stops it as soon as it passes a limit.
pub(crate) struct Growth<'a> {
    pub(crate) size: &'a mut Size,
    pub(crate) limits: Limits,
}

impl Growth<'_> {
    pub(crate) fn new_field(&mut self) -> Result<FieldId, Error> {
        self.check_room()?;
        let id = self.size.next_id();
        self.size.fields += 1;
        Ok(id)
    }

    pub(crate) fn new_object(&mut self, path: String) -> Result<Object, Error> {
        self.check_room()?;
        let limit = self.limits.depth.min(MAX_DEPTH);
        if path.split('.').count() >= limit as usize {
            let path = preview(&path);
            return Err(Error::Limit(format!(
                "Limit of mapping depth [{limit}] has been exceeded due to object field [{path}]"
            )));
        }
        self.size.objects += 1;
        Ok(Object { path, ..Object::default() })
    }

    fn check_room(&self) -> Result<(), Error> {
        let limit = self.limits.total_fields;
        if self.size.fields + self.size.objects >= limit {
            return Err(Error::Limit(format!("Limit of total fields [{limit}] has been exceeded")));
        }
        Ok(())
    }
}
