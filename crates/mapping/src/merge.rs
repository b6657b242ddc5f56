//! Applies a user's mapping to the one that an index has. Fields can be added, and a few parameters changed.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::error::{Error, preview};
use crate::field::{Field, scalar_text};
use crate::parameters::{self, flag, type_change};
use crate::template::Template;
use crate::tree::{Alias, Dynamic, Growth, Limits, Mapping, Node, Object, split_path};

pub(crate) type Definition = Map<String, Value>;

const MAX_META_NESTING: u32 = 20;

impl Mapping {
    /// This mapping with `update` applied, which is the body of `PUT _mapping` or the `mappings` of a new index.
    pub fn merge(&self, update: &Value, limits: Limits) -> Result<Self, Error> {
        let mut merged = self.clone();
        for (key, value) in as_object(update, "mappings")? {
            match key.as_str() {
                "properties" => {
                    merge_properties(&mut merged.root, value, &mut Growth { size: &mut merged.size, limits })?;
                }
                "dynamic" => merged.root.dynamic = Some(read_dynamic(value)?),
                "enabled" => merged.root.disabled = !self.fixed(key, !self.root.disabled, value)?,
                "date_detection" => merged.date_detection = Some(read_flag(key, value)?),
                "numeric_detection" => merged.numeric_detection = Some(read_flag(key, value)?),
                "_meta" => merged.meta = Some(read_meta(value)?).filter(|meta| !meta.is_empty()),
                "_routing" => {
                    if let Some(required) = only_member(key, value, "required")? {
                        merged.routing_required = self.fixed("_routing.required", self.routing_required, required)?;
                    }
                }
                "_source" if only_member(key, value, "enabled")?.is_none_or(|on| flag(on) == Some(true)) => {}
                "dynamic_templates" => merged.templates = Template::parse_all(value)?.into(),
                _ => return Err(unsupported(key, "the root of a mapping")),
            }
        }
        merged.check_aliases()?;
        Ok(merged)
    }

    /// Reads a flag that can be chosen only as long as nothing is mapped.
    fn fixed(&self, key: &str, current: bool, value: &Value) -> Result<bool, Error> {
        let wanted = read_flag(key, value)?;
        if wanted != current && *self != Self::default() {
            return Err(Error::Conflict(format!("cannot update parameter [{key}] from [{current}] to [{wanted}]")));
        }
        Ok(wanted)
    }
}

fn merge_properties(object: &mut Object, properties: &Value, growth: &mut Growth) -> Result<(), Error> {
    for (key, definition) in as_object(properties, "properties")? {
        object.check_key(key).map_err(Error::Definition)?;
        merge_child(object, key, as_object(definition, key)?, growth)?;
    }
    Ok(())
}

/// Merges `definition` into what the dotted `key` names within `parent`.
pub(crate) fn merge_child(
    parent: &mut Object,
    key: &str,
    definition: &Definition,
    growth: &mut Growth,
) -> Result<(), Error> {
    let (name, rest) = split_path(key);
    let path = parent.path_of(name);
    let type_name = if rest.is_some() { "object" } else { read_type(&path, definition)? };
    let node = match (parent.children.remove(name), type_name) {
        (Some(Node::Alias(_)), "alias") => alias(path, definition)?,
        (None, "alias") => growth.new_alias().and_then(|()| alias(path, definition))?,
        (Some(Node::Alias(_)), _) => return Err(type_change(&path, "alias", type_name)),
        (Some(Node::Field(field)), "object" | "nested" | "alias") => {
            return Err(type_change(&path, field.kind.name(), type_name));
        }
        (Some(Node::Object(mut object)), _) if rest.is_some() || type_name == object.type_name() => {
            merge_object(Arc::make_mut(&mut object), false, rest, definition, growth)?;
            Node::Object(object)
        }
        (None, "object" | "nested") => {
            let mut object = growth.new_object(path)?;
            if type_name == "nested" {
                growth.nest(&mut object)?;
            }
            merge_object(&mut object, true, rest, definition, growth)?;
            Node::Object(Arc::new(object))
        }
        (Some(Node::Object(object)), _) => return Err(type_change(&path, object.type_name(), type_name)),
        (Some(Node::Field(old)), _) => Node::Field(Arc::new(merge_field(Some(&old), &path, definition, growth)?)),
        (None, _) => Node::Field(Arc::new(merge_field(None, &path, definition, growth)?)),
    };
    parent.children.insert(name.into(), node);
    Ok(())
}

fn alias(name: String, definition: &Definition) -> Result<Node, Error> {
    if let Some(key) = definition.keys().find(|key| !matches!(key.as_str(), "type" | "path")) {
        return Err(unsupported(key, &format!("alias [{name}]")));
    }
    let path = definition.get("path").and_then(Value::as_str);
    let path = path.ok_or_else(|| Error::Definition(format!("alias [{name}] needs a [path]")))?.to_owned();
    Ok(Node::Alias(Arc::new(Alias { name, path })))
}

/// Merges `definition` into `object`, or into what `rest` names within it.
fn merge_object(
    object: &mut Object,
    is_new: bool,
    rest: Option<&str>,
    definition: &Definition,
    growth: &mut Growth,
) -> Result<(), Error> {
    if let Some(rest) = rest {
        return merge_child(object, rest, definition, growth);
    }
    for (key, value) in definition {
        match key.as_str() {
            "type" => {}
            "properties" => merge_properties(object, value, growth)?,
            "dynamic" => object.dynamic = Some(read_dynamic(value)?),
            "enabled" => {
                let disabled = !read_flag(key, value)?;
                if disabled != object.disabled && !is_new {
                    let path = &object.path;
                    return Err(Error::Conflict(format!("cannot update parameter [enabled] of object [{path}]")));
                }
                object.disabled = disabled;
            }
            "include_in_parent" | "include_in_root" if let Some(nesting) = &mut object.nesting => {
                let held = if key == "include_in_root" {
                    &mut nesting.include_in_root
                } else {
                    &mut nesting.include_in_parent
                };
                let wanted = read_flag(key, value)?;
                if is_new {
                    *held = wanted;
                } else if wanted != *held {
                    let path = &object.path;
                    return Err(Error::Conflict(format!("cannot update parameter [{key}] of object [{path}]")));
                }
            }
            _ => return Err(unsupported(key, &format!("object [{}]", object.path))),
        }
    }
    Ok(())
}

/// The field that `definition` makes, of `old` if there is one. It keeps the multi-fields that are not mentioned.
fn merge_field(old: Option<&Field>, path: &str, definition: &Definition, growth: &mut Growth) -> Result<Field, Error> {
    let id = old.map_or_else(|| growth.new_field(), |old| Ok(old.id))?;
    let mut field = parameters::define(id, path, read_type(path, definition)?, definition)?;
    if let Some(old) = old {
        parameters::check_change(old, &field)?;
        field.multi_fields.clone_from(&old.multi_fields);
    }
    let Some(multi_fields) = definition.get("fields") else { return Ok(field) };
    for (name, definition) in as_object(multi_fields, "fields")? {
        let path = format!("{path}.{name}");
        let definition = as_object(definition, &path)?;
        if name.is_empty() || name.contains('.') {
            return Err(Error::Definition(format!("the name of multi-field [{path}] is empty or has a dot")));
        }
        if definition.contains_key("fields") {
            return Err(unsupported("fields", &format!("multi-field [{path}]")));
        }
        let siblings = &mut field.multi_fields;
        match siblings.binary_search_by(|sibling| sibling.name.cmp(&path)) {
            Ok(at) => siblings[at] = merge_field(Some(&siblings[at]), &path, definition, growth)?,
            Err(at) => siblings.insert(at, merge_field(None, &path, definition, growth)?),
        }
    }
    Ok(field)
}

fn read_type<'a>(path: &str, definition: &'a Definition) -> Result<&'a str, Error> {
    let is_object = ["properties", "enabled"].iter().any(|key| definition.contains_key(*key));
    match definition.get("type") {
        Some(Value::String(name)) => Ok(name),
        None if is_object => Ok("object"),
        _ => Err(Error::Definition(format!("no type specified for field [{path}]"))),
    }
}

fn read_dynamic(value: &Value) -> Result<Dynamic, Error> {
    match scalar_text(value).as_deref() {
        Some("true") => Ok(Dynamic::Add),
        Some("false") => Ok(Dynamic::Ignore),
        Some(text) if text.eq_ignore_ascii_case("strict") => Ok(Dynamic::Refuse),
        _ => {
            let value = preview(&value.to_string());
            Err(Error::Definition(format!("[dynamic] must be true, false or strict; {value} is not supported")))
        }
    }
}

fn read_meta(value: &Value) -> Result<Definition, Error> {
    fn fits(value: &Value, levels: u32) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(members) => levels > 0 && members.values().all(|member| fits(member, levels - 1)),
            _ => true,
        }
    }
    if !fits(value, MAX_META_NESTING) {
        return Err(Error::Limit(format!("[_meta] nests deeper than {MAX_META_NESTING} levels")));
    }
    as_object(value, "_meta").cloned()
}

fn read_flag(key: &str, value: &Value) -> Result<bool, Error> {
    flag(value).ok_or_else(|| Error::Definition(format!("[{key}] must be true or false")))
}

/// The member `supported` of the object `value`, which may have no other.
fn only_member<'a>(name: &str, value: &'a Value, supported: &str) -> Result<Option<&'a Value>, Error> {
    match as_object(value, name)?.keys().find(|key| *key != supported) {
        Some(key) => Err(unsupported(key, &format!("[{name}]"))),
        None => Ok(value.get(supported)),
    }
}

pub(crate) fn as_object<'a>(value: &'a Value, name: &str) -> Result<&'a Definition, Error> {
    value.as_object().ok_or_else(|| Error::Definition(format!("[{}] must be an object", preview(name))))
}

pub(crate) fn unsupported(key: &str, place: &str) -> Error {
    Error::Definition(format!("parameter [{}] on {place} is not supported", preview(key)))
}
