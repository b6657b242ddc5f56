//! Applies a user's mapping to the one that an index has. Fields can be added, and a few parameters changed.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::date::DateFormat;
use crate::error::{Error, preview};
use crate::field::{Field, FieldKind, Form, scalar_text};
use crate::parameters::{self, Parameters, flag, strings, type_change};
use crate::source::SourceRules;
use crate::template::Template;
use crate::tree::{Alias, Dynamic, Growth, Limits, Mapping, Node, Object, split_path};

pub(crate) type Definition = Map<String, Value>;

const MAX_META_NESTING: u32 = 20;

impl Mapping {
    /// This mapping with `update` applied, which is the body of `PUT _mapping` or the `mappings` of a new index.
    pub fn merge(&self, update: &Value, limits: Limits) -> Result<Self, Error> {
        self.merged(as_object(update, "mappings")?.iter(), limits)?.settle()
    }

    pub(crate) fn merged<'a>(
        &self,
        update: impl Iterator<Item = (&'a String, &'a Value)>,
        limits: Limits,
    ) -> Result<Self, Error> {
        let (mut merged, basis) = (self.clone(), &*self.basis);
        for (key, value) in update {
            match key.as_str() {
                "properties" => {
                    merge_properties(&mut merged.root, value, &mut Growth { size: &mut merged.size, limits, basis })?;
                }
                "dynamic" => merged.root.dynamic = Some(read_dynamic(value)?),
                "enabled" => merged.root.disabled = !self.fixed(key, !self.root.disabled, value)?,
                "date_detection" => merged.date_detection = Some(read_flag(key, value)?),
                "dynamic_date_formats" => merged.date_formats = Some(read_date_formats(value)?),
                "subobjects" if flag(value) == Some(true) => {}
                "numeric_detection" => merged.numeric_detection = Some(read_flag(key, value)?),
                "_meta" => merged.meta = Some(read_meta(value)?).filter(|meta| !meta.is_empty()),
                "_routing" => {
                    if let Some(required) = only_member(key, value, "required")? {
                        merged.routing_required = self.fixed("_routing.required", self.routing_required, required)?;
                    }
                }
                "_data_stream_timestamp" => {
                    if let Some(enabled) = only_member(key, value, "enabled")? {
                        merged.require_timestamp(read_flag("enabled", enabled)?)?;
                    }
                }
                "_source" => {
                    merged.source = SourceRules::parse(value)?;
                    if merged.source != self.source && !self.is_blank() {
                        return Err(Error::Conflict(
                            "cannot update [_source] of a mapping that is not empty".to_owned(),
                        ));
                    }
                }
                "dynamic_templates" => merged.templates = Template::parse_all(value, basis)?.into(),
                _ => return Err(unsupported(key, "the root of a mapping")),
            }
        }
        Ok(merged)
    }

    fn is_blank(&self) -> bool {
        *self == Self { basis: self.basis.clone(), ..Self::default() }
    }

    /// Reads a flag that can be chosen only as long as nothing is mapped.
    fn fixed(&self, key: &str, current: bool, value: &Value) -> Result<bool, Error> {
        let wanted = read_flag(key, value)?;
        if wanted != current && !self.is_blank() {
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
            return Err(type_change(&path, field.type_name, type_name));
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
            "type" | "synthetic_source_keep" => {}
            "subobjects" if flag(value) == Some(true) => {}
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
    let mut field = redefine(old, path, definition, growth)?;
    let mut multi_fields = old.map(|old| old.multi_fields.clone()).unwrap_or_default();
    add_implied(&field, &mut multi_fields, growth)?;
    for (name, definition) in
        definition.get("fields").map(|all| as_object(all, "fields")).transpose()?.into_iter().flatten()
    {
        let path = format!("{path}.{name}");
        let definition = as_object(definition, &path)?;
        if name.is_empty() || name.contains('.') {
            return Err(Error::Definition(format!("the name of multi-field [{path}] is empty or has a dot")));
        }
        if let Some(key) = ["fields", "copy_to"].into_iter().find(|key| definition.contains_key(*key)) {
            return Err(unsupported(key, &format!("multi-field [{path}]")));
        }
        let old = multi_fields.iter().find(|sibling| sibling.name == path);
        let multi = redefine(old, &path, definition, growth)?;
        let is_whole = |field: &Field| field.type_name == "flattened" || matches!(field.kind, FieldKind::Range(_));
        let is_constant = matches!(multi.form, Form::Constant(_));
        if old.is_some_and(|old| old.implied) || is_constant || is_whole(&multi) || is_whole(&field) {
            return Err(Error::Definition(format!("[{path}] of type [{}] cannot be a multi-field", multi.type_name)));
        }
        add_implied(&multi, &mut multi_fields, growth)?;
        place(multi, &mut multi_fields);
    }
    field.multi_fields = multi_fields;
    Ok(field)
}

fn redefine(old: Option<&Field>, path: &str, definition: &Definition, growth: &mut Growth) -> Result<Field, Error> {
    let id = old.map_or_else(|| growth.new_field(), |old| Ok(old.id))?;
    let mut parameters = Parameters::read(path, read_type(path, definition)?, definition, growth.basis)?;
    // A constant that the first document brought outlives a definition that does not know it.
    if let Some(constant) = old.and_then(|old| old.parameters.get("value")) {
        parameters.values.entry("value").or_insert_with(|| constant.clone());
        parameters.values.sort_keys();
    }
    let field = parameters.into_field(id)?;
    old.map_or(Ok(()), |old| parameters::check_change(old, &field)).map(|()| field)
}

/// Those that a multi-field brings along are its siblings.
fn add_implied(field: &Field, multi_fields: &mut Vec<Field>, growth: &mut Growth) -> Result<(), Error> {
    for implied in field.implied_fields() {
        let old = multi_fields.iter().find(|sibling| sibling.name == implied.name);
        place(Field { id: old.map_or_else(|| growth.new_field(), |old| Ok(old.id))?, ..implied }, multi_fields);
    }
    Ok(())
}

fn place(field: Field, siblings: &mut Vec<Field>) {
    match siblings.binary_search_by(|sibling| sibling.name.cmp(&field.name)) {
        Ok(at) => siblings[at] = field,
        Err(at) => siblings.insert(at, field),
    }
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

fn read_date_formats(value: &Value) -> Result<Arc<[DateFormat]>, Error> {
    let refuse = |problem: &dyn std::fmt::Display| Error::Definition(format!("[dynamic_date_formats] {problem}"));
    let patterns = strings(value).filter(|patterns| patterns.len() <= 64);
    let patterns = patterns.ok_or_else(|| refuse(&"must be at most 64 formats"))?;
    let parse =
        |pattern: &String| DateFormat::parse(pattern).map_err(|error| refuse(&format_args!("is invalid: {error}")));
    patterns.iter().filter(|pattern| *pattern != "none").map(parse).collect()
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
