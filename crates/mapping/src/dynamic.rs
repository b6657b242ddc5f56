//! Dynamic mapping: adds the fields that a document has and the mapping lacks, each typed by its values or a template.
//!
//! This pass only adds. Whatever does not fit a field that was there before it passes over, for analysis to refuse.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use serde_json::json;

use crate::analyze::{Analysis, Target, resolve_fully};
use crate::analyzed::Analyzed;
use crate::date::DateFormat;
use crate::error::Error;
use crate::field::{Field, FieldId, Form};
use crate::json::{Reader, Scalar, Scratch, Shape};
use crate::merge::{Definition, merge_child};
use crate::parameters::type_change;
use crate::render::members;
use crate::template::Template;
use crate::tree::{Dynamic, Growth, Limits, Mapping, Node, Object, split_path};

static DATE_FORMATS: LazyLock<[DateFormat; 2]> = LazyLock::new(|| {
    let slashed = DateFormat::parse("yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis");
    [DateFormat::default(), slashed.expect("the pattern is valid")]
});

impl Mapping {
    /// This mapping with the fields that `source` adds, so that its analysis is complete. Fails if the document would
    /// be refused.
    pub fn grow(&self, source: &[u8], limits: Limits) -> Result<Self, Error> {
        self.grow_by_templates(source, &[], limits)
    }

    /// The same, with the names of the dynamic templates for some paths.
    pub fn grow_by_templates(&self, source: &[u8], names: &[(String, String)], limits: Limits) -> Result<Self, Error> {
        let mut named = HashMap::default();
        for (path, name) in names {
            let unknown = || Error::Document(format!("there is no dynamic template [{name:.100}] for [{path:.100}]"));
            named.insert(path.as_str(), self.templates.iter().find(|it| it.is_named(name)).ok_or_else(unknown)?);
        }
        let mut grown = self.clone();
        let mut grower = Grower {
            growth: Growth { size: &mut grown.size, limits, basis: &self.basis },
            templates: &self.templates,
            named,
            added: HashMap::default(),
            copies: BTreeMap::new(),
            date_formats: match self.date_detection {
                Some(false) => &[],
                _ => self.date_formats.as_deref().unwrap_or(&*DATE_FORMATS),
            },
            numeric_detection: self.numeric_detection.unwrap_or(false),
        };
        let read = |reader: &mut Reader| grower.value(reader, &mut grown.root, Dynamic::Add);
        Reader::document(source, &mut Scratch::default(), read)?;
        grower.add_copies(&mut grown.root)?;
        let grown = grown.settle()?;
        match grown.analyze(source, None, &mut Analyzed::default())? {
            Analysis::Complete => Ok(grown),
            Analysis::Incomplete => {
                Err(Error::Document("no type can be found for a field that a value needs".to_owned()))
            }
        }
    }
}

struct Grower<'a> {
    growth: Growth<'a>,
    templates: &'a [Template],
    /// Those that the write has chosen, by path.
    named: HashMap<&'a str, &'a Template>,
    /// The fields that this document has added, each with the type that its first value suggested.
    added: HashMap<FieldId, &'static str>,
    /// The targets of `copy_to`, each with what the first value that is copied there suggests.
    copies: BTreeMap<String, Detected<'a>>,
    date_formats: &'a [DateFormat],
    numeric_detection: bool,
}

/// The type that a value suggests, and for a date its format.
#[derive(Clone, Copy)]
struct Detected<'a>(&'static str, Option<&'a DateFormat>);

impl<'a> Grower<'a> {
    /// Reads a value of `object`.
    fn value(&mut self, reader: &mut Reader, object: &mut Object, inherited: Dynamic) -> Result<(), Error> {
        match reader.shape() {
            Shape::Object if !object.disabled => reader.object(|reader, key| {
                let key = reader.key(key).to_owned();
                object.check_key(&key).map_err(Error::Document)?;
                self.member(reader, object, inherited, &key)
            }),
            Shape::Array => reader.array(|reader| self.value(reader, object, inherited)),
            _ => reader.skip(),
        }
    }

    /// Reads the value of what the dotted `key` names within `object`.
    fn member(&mut self, reader: &mut Reader, object: &mut Object, inherited: Dynamic, key: &str) -> Result<(), Error> {
        let dynamic = object.dynamic.unwrap_or(inherited);
        let (name, rest) = split_path(key);
        if dynamic == Dynamic::Add
            && !object.children.contains_key(name)
            && let Some(detected) = reader.look_ahead(|reader| self.detect_next(reader, rest.is_some()))?
        {
            merge_child(object, name, &self.definition(&object.path_of(name), detected), &mut self.growth)?;
            if let Some(Node::Field(field)) = object.children.get(name) {
                self.added.insert(field.id, detected.0);
            }
        }
        match (object.children.get_mut(name), rest) {
            (Some(Node::Object(inner)), _) if inner.disabled => reader.skip(),
            (Some(Node::Object(inner)), Some(rest)) => self.member(reader, Arc::make_mut(inner), dynamic, rest),
            (Some(Node::Object(inner)), None) => self.value(reader, Arc::make_mut(inner), dynamic),
            (Some(Node::Field(field)), None) => {
                let field = field.clone();
                self.learn_from(reader, object, &field)?;
                if self.added.contains_key(&field.id) { self.check_agreement(reader, &field) } else { reader.skip() }
            }
            _ => reader.skip(),
        }
    }

    /// Takes from the first value of `field` its constant, and the type for the fields that it is copied to.
    fn learn_from(&mut self, reader: &mut Reader, parent: &mut Object, field: &Field) -> Result<(), Error> {
        let lacks_constant = field.form == Form::Constant(None);
        if !lacks_constant && field.copy_to.is_empty() {
            return Ok(());
        }
        let first = reader.look_ahead(|reader| match reader.shape() {
            Shape::Scalar => reader.scalar().map(|value| Some((self.detect(value), value.text().to_owned()))),
            _ => Ok(None),
        });
        let Some((detected, text)) = first?.flatten() else { return Ok(()) };
        for target in &field.copy_to {
            self.copies.entry(target.clone()).or_insert(detected);
        }
        if lacks_constant {
            let mut definition = field.parameters.clone();
            definition.extend([("type".to_owned(), field.type_name.into()), ("value".to_owned(), text.into())]);
            merge_child(parent, field.leaf_name(), &definition, &mut self.growth)?;
        }
        Ok(())
    }

    fn add_copies(&mut self, root: &mut Object) -> Result<(), Error> {
        for (target, detected) in std::mem::take(&mut self.copies) {
            if let (Target::Unmapped, _) = resolve_fully(root, root.dynamic.unwrap_or(Dynamic::Add), &target)? {
                merge_child(root, &target, &self.definition(&target, detected), &mut self.growth)?;
            }
        }
        Ok(())
    }

    /// The type of the value at which `reader` stands, or of an object on the way to it.
    fn detect_next(&self, reader: &mut Reader, on_the_way: bool) -> Result<Detected<'a>, Error> {
        if on_the_way || reader.shape() == Shape::Object {
            return Ok(Detected("object", None));
        }
        Ok(self.detect(reader.scalar()?))
    }

    fn definition(&self, path: &str, Detected(name, format): Detected) -> Definition {
        let matching = || self.templates.iter().find(|template| template.applies(path, name));
        let mut definition = match self.named.get(path).copied().or_else(matching) {
            Some(template) => template.definition(path, name),
            None => {
                let keyword =
                    (name == "text").then(|| json!({ "keyword": { "type": "keyword", "ignore_above": 256 } }));
                members([("type", Some(name.into())), ("fields", keyword)])
            }
        };
        let format = format.filter(|format| **format != DateFormat::default());
        if let Some(format) = format.filter(|_| definition["type"] == "date" || definition["type"] == "date_nanos") {
            definition.entry("format").or_insert(format.pattern().into());
        }
        definition
    }

    /// The values that bring a field into being must all lead to its type: `[1, 2.5]` makes no long.
    fn check_agreement(&self, reader: &mut Reader, field: &Field) -> Result<(), Error> {
        match reader.shape() {
            Shape::Array => reader.array(|reader| self.check_agreement(reader, field)),
            Shape::Object => reader.skip(),
            Shape::Scalar => match reader.scalar()? {
                Scalar::Null => Ok(()),
                value => self.check_type(field, self.detect(value)),
            },
        }
    }

    fn check_type(&self, field: &Field, detected: Detected) -> Result<(), Error> {
        if self.added[&field.id] == detected.0 {
            return Ok(());
        }
        match self.definition(&field.name, detected)["type"].as_str().unwrap_or_default() {
            name if name == field.type_name => Ok(()),
            name => Err(type_change(&field.name, field.type_name, name)),
        }
    }

    fn detect(&self, value: Scalar) -> Detected<'a> {
        let text = value.text();
        let is_number = text.trim_ascii().parse::<f64>().is_ok_and(f64::is_finite);
        let is_date = |format: &&DateFormat| !is_number && format.read(text).is_ok();
        match value {
            Scalar::Bool(_) => Detected("boolean", None),
            Scalar::Number(_) if text.contains(['.', 'e', 'E']) => Detected("float", None),
            Scalar::Number(_) => Detected("long", None),
            _ if self.numeric_detection && text.parse::<i64>().is_ok() => Detected("long", None),
            _ if self.numeric_detection && is_number => Detected("float", None),
            _ => self.date_formats.iter().find(is_date).map_or(Detected("text", None), |it| Detected("date", Some(it))),
        }
    }
}
