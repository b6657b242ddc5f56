//! The mapping itself: a tree of objects with fields as its leaves, and the limits on its size.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use model::settings::IndexSettings;
use model::wildcard;
use serde_json::{Map, Value};

use crate::basis::Basis;
use crate::date::DateFormat;
use crate::error::{Error, preview};
use crate::field::{Field, FieldId};
use crate::nested::Nesting;
use crate::parameters::Parameters;
use crate::source::SourceRules;
use crate::template::Template;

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

static METADATA_FIELDS: LazyLock<[Field; 3]> = LazyLock::new(|| {
    [(FieldId::ID, "_id"), (FieldId::ROUTING, "_routing"), (FieldId::IGNORED, "_ignored")].map(|(id, name)| {
        let keyword =
            Parameters::read(name, "keyword", &Map::new(), &Basis::default()).and_then(|it| it.into_field(id));
        Field { indexed: id != FieldId::ID, ..keyword.expect("the definition is valid") }
    })
});

/// The fields of an index. A change makes a new mapping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    pub(crate) root: Object,
    pub(crate) size: Size,
    pub(crate) basis: Arc<Basis>,
    /// The fields that the contexts of completion fields take values from.
    pub(crate) context_paths: BTreeSet<String>,
    pub(crate) date_detection: Option<bool>,
    pub(crate) date_formats: Option<Arc<[DateFormat]>>,
    pub(crate) numeric_detection: Option<bool>,
    pub(crate) templates: Arc<[Template]>,
    pub(crate) routing_required: bool,
    pub(crate) timestamp_required: bool,
    pub(crate) source: SourceRules,
    /// Whether any field has `ignore_malformed`.
    pub(crate) may_ignore: bool,
    pub(crate) meta: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// The full dotted name, which is empty for the root.
    pub(crate) path: String,
    /// If unset, the parent's holds.
    pub(crate) dynamic: Option<Dynamic>,
    pub(crate) disabled: bool,
    pub(crate) nesting: Option<Nesting>,
    pub(crate) children: HashMap<Arc<str>, Node>,
}

/// Nodes are shared between a mapping and those made from it, so that a change copies only the objects on its path.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Object(Arc<Object>),
    Field(Arc<Field>),
    Alias(Arc<Alias>),
}

/// Another name by which searches can reach a field.
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: String,
    /// The full name of the field.
    pub path: String,
}

impl Alias {
    /// The definition, as `GET _mapping` shows it.
    pub fn to_json(&self) -> Value {
        serde_json::json!({ "type": "alias", "path": self.path })
    }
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
    nested: u32,
    /// Plain objects and aliases, which have no id.
    others: u32,
}

impl Size {
    pub(crate) fn next_id(self) -> FieldId {
        FieldId(FieldId::FIRST_MAPPED.0 + self.fields + self.nested)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Fields, multi-fields, objects and aliases together.
    pub total_fields: u32,
    /// The levels of fields, where those of the root are the first.
    pub depth: u32,
    /// Objects of the type `nested`.
    pub nested_fields: u32,
}

impl Limits {
    pub(crate) const NONE: Self = Self { total_fields: u32::MAX, depth: u32::MAX, nested_fields: u32::MAX };
}

impl From<&IndexSettings> for Limits {
    fn from(settings: &IndexSettings) -> Self {
        Self {
            total_fields: settings.total_fields_limit(),
            depth: settings.depth_limit(),
            nested_fields: settings.nested_fields_limit(),
        }
    }
}

impl Mapping {
    /// The field with this full dotted name. Multi-fields, `_id`, `_routing` and `_ignored` count, and an alias gives
    /// its target.
    pub fn field(&self, name: &str) -> Option<&Field> {
        match self.root.descend(name) {
            Some((Node::Alias(alias), None)) => self.field(&alias.path),
            Some((Node::Field(field), None)) => Some(field),
            Some((Node::Field(field), Some(_))) => {
                field.multi_fields.iter().find(|multi| multi.name == name && !multi.form.is_hidden())
            }
            _ => METADATA_FIELDS.iter().find(|field| field.name == name),
        }
    }

    /// All fields and multi-fields, in the order of their ids.
    pub fn fields(&self) -> Vec<&Field> {
        self.root.fields(false)
    }

    /// The fields and multi-fields at any depth within the object at `path`, in the order of their ids.
    pub fn fields_under(&self, path: &str) -> Vec<&Field> {
        match self.root.descend(path) {
            Some((Node::Object(object), _)) => object.fields(false),
            _ => Vec::new(),
        }
    }

    /// All aliases, by name.
    pub fn aliases(&self) -> Vec<&Alias> {
        let mut aliases = Vec::new();
        self.root.for_each_leaf(&mut |node| {
            if let Node::Alias(alias) = node {
                aliases.push(&**alias);
            }
        });
        aliases.sort_unstable_by_key(|alias| &alias.name);
        aliases
    }

    /// The fields that a name, or a pattern with `*`, stands for, each with the name that fits: its own or an alias.
    pub fn fields_like<'a>(&'a self, pattern: &'a str) -> Vec<(&'a str, &'a Field)> {
        if !pattern.contains('*') {
            return Vec::from_iter(self.field(pattern).map(|field| (pattern, field)));
        }
        let own = self.fields().into_iter().map(|field| (field.name.as_str(), field));
        let aliased =
            self.aliases().into_iter().filter_map(|alias| Some((alias.name.as_str(), self.field(&alias.path)?)));
        own.chain(aliased).filter(|(name, _)| wildcard::matches(pattern, name)).collect()
    }

    /// The field that `name` goes on past, perhaps by an alias, and the rest of the name.
    pub(crate) fn run_into<'a>(&self, name: &'a str) -> Option<(&Field, &'a str)> {
        match self.root.descend(name)? {
            (Node::Field(field), rest) => Some((field, rest?)),
            (Node::Alias(alias), rest) => Some((self.field(&alias.path)?, rest?)),
            (Node::Object(_), _) => None,
        }
    }

    pub fn is_object(&self, path: &str) -> bool {
        matches!(self.root.descend(path), Some((Node::Object(_), _)))
    }

    pub fn source_rules(&self) -> &SourceRules {
        &self.source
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
    pub(crate) fn descend<'a>(&self, path: &'a str) -> Option<(&Node, Option<&'a str>)> {
        let (name, rest) = split_path(path);
        match (self.children.get(name)?, rest) {
            (Node::Object(object), Some(rest)) => object.descend(rest),
            found => Some(found),
        }
    }

    fn for_each_leaf<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        for node in self.children.values() {
            match node {
                Node::Object(inner) => inner.for_each_leaf(visit),
                leaf => visit(leaf),
            }
        }
    }

    pub(crate) fn fields(&self, hidden_too: bool) -> Vec<&Field> {
        let mut fields = Vec::new();
        self.for_each_leaf(&mut |node| {
            if let Node::Field(field) = node {
                fields.extend(field.with_multi_fields().filter(|field| hidden_too || !field.form.is_hidden()));
            }
        });
        fields.sort_unstable_by_key(|field| field.id);
        fields
    }

    /// The `type` in a mapping.
    pub(crate) fn type_name(&self) -> &'static str {
        if self.nesting.is_some() { "nested" } else { "object" }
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

/// The last part of a dotted name.
pub(crate) fn leaf(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}

/// Counts what a change adds to a mapping, and stops it as soon as it passes a limit.
pub(crate) struct Growth<'a> {
    pub(crate) size: &'a mut Size,
    pub(crate) limits: Limits,
    pub(crate) basis: &'a Basis,
}

impl Growth<'_> {
    pub(crate) fn new_field(&mut self) -> Result<FieldId, Error> {
        self.check_room()?;
        let id = self.size.next_id();
        self.size.fields += 1;
        Ok(id)
    }

    pub(crate) fn new_alias(&mut self) -> Result<(), Error> {
        self.check_room().map(|()| self.size.others += 1)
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
        self.size.others += 1;
        Ok(Object { path, ..Object::default() })
    }

    /// Makes a new object nested.
    pub(crate) fn nest(&mut self, object: &mut Object) -> Result<(), Error> {
        let limit = self.limits.nested_fields;
        if self.size.nested >= limit {
            return Err(Error::Limit(format!("Limit of nested fields [{limit}] has been exceeded")));
        }
        object.nesting = Some(Nesting { id: self.size.next_id(), include_in_parent: false, include_in_root: false });
        self.size.others -= 1;
        self.size.nested += 1;
        Ok(())
    }

    fn check_room(&self) -> Result<(), Error> {
        let limit = self.limits.total_fields;
        if self.size.fields + self.size.nested + self.size.others >= limit {
            return Err(Error::Limit(format!("Limit of total fields [{limit}] has been exceeded")));
        }
        Ok(())
    }
}
