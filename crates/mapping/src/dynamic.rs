//! Dynamic mapping: adds the fields that a document has and the mapping lacks, each typed by its values.
//!
//! This pass only adds. Whatever does not fit a field that was there before it passes over, for analysis to refuse.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value, json};

use crate::analyzed::Analyzed;
use crate::date::DateFormat;
use crate::error::Error;
use crate::field::{Field, FieldId};
use crate::json::{Reader, Scalar, Scratch, Shape};
use crate::merge::merge_field;
use crate::parameters::type_change;
use crate::tree::{Dynamic, Growth, Limits, Mapping, Node, Object, split_path};

static SLASHED_DATES: LazyLock<DateFormat> =
    LazyLock::new(|| DateFormat::parse("yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis").expect("the pattern is valid"));

impl Mapping {
    /// This mapping with the fields that `source` adds, so that its analysis is complete. Fails if the document would
    /// be refused.
    pub fn grow(&self, source: &[u8], limits: Limits) -> Result<Self, Error> {
        let mut grown = self.clone();
        let mut grower = Grower {
            growth: Growth { size: &mut grown.size, limits },
            first_new: self.size.next_id(),
            date_detection: self.date_detection.unwrap_or(true),
            numeric_detection: self.numeric_detection.unwrap_or(false),
        };
        let read = |reader: &mut Reader| grower.value(reader, &mut grown.root, Dynamic::Add);
        Reader::document(source, &mut Scratch::default(), read)?;
        grown.analyze(source, None, &mut Analyzed::default())?;
        Ok(grown)
    }
}

struct Grower<'a> {
    growth: Growth<'a>,
    first_new: FieldId,
    date_detection: bool,
    numeric_detection: bool,
}

/// The type that a value suggests, and for a date its format, unless that is the default.
struct Detected(&'static str, Option<&'static DateFormat>);

impl Grower<'_> {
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
        if dynamic == Dynamic::Add && !object.children.contains_key(name) {
            let new = reader.look_ahead(|reader| self.node(reader, object.path_of(name), rest.is_some()))?;
            object.children.extend(new.map(|node| (name.into(), node)));
        }
        match (object.children.get_mut(name), rest) {
            (Some(Node::Object(inner)), _) if inner.disabled => reader.skip(),
            (Some(Node::Object(inner)), Some(rest)) => self.member(reader, Arc::make_mut(inner), dynamic, rest),
            (Some(Node::Object(inner)), None) => self.value(reader, Arc::make_mut(inner), dynamic),
            (Some(Node::Field(field)), None) if field.id >= self.first_new => self.check_agreement(reader, field),
            _ => reader.skip(),
        }
    }

    /// A new node for the value at which `reader` stands, or for an object on the way to it.
    fn node(&mut self, reader: &mut Reader, path: String, on_the_way: bool) -> Result<Node, Error> {
        if on_the_way || reader.shape() == Shape::Object {
            return Ok(Node::Object(Arc::new(self.growth.new_object(path)?)));
        }
        let definition = self.detect(reader.scalar()?).definition();
        Ok(Node::Field(Arc::new(merge_field(None, &path, &definition, &mut self.growth)?)))
    }

    /// The values that bring a field into being must all suggest its type: `[1, 2.5]` makes no long.
    fn check_agreement(&self, reader: &mut Reader, field: &Field) -> Result<(), Error> {
        match reader.shape() {
            Shape::Array => reader.array(|reader| self.check_agreement(reader, field)),
            Shape::Object => reader.skip(),
            Shape::Scalar => match (reader.scalar()?, field.kind.name()) {
                (Scalar::Null, _) => Ok(()),
                (value, name) if self.detect(value).0 == name => Ok(()),
                (value, name) => Err(type_change(&field.name, name, self.detect(value).0)),
            },
        }
    }

    fn detect(&self, value: Scalar) -> Detected {
        let text = value.text();
        let is_number = text.trim_ascii().parse::<f64>().is_ok_and(f64::is_finite);
        let is_date = |format: &DateFormat| self.date_detection && !is_number && format.read(text).is_ok();
        match value {
            Scalar::Bool(_) => Detected("boolean", None),
            Scalar::Number(_) if text.contains(['.', 'e', 'E']) => Detected("float", None),
            Scalar::Number(_) => Detected("long", None),
            _ if self.numeric_detection && text.parse::<i64>().is_ok() => Detected("long", None),
            _ if self.numeric_detection && is_number => Detected("float", None),
            _ if is_date(&DateFormat::default()) => Detected("date", None),
            _ if is_date(&SLASHED_DATES) => Detected("date", Some(&SLASHED_DATES)),
            _ => Detected("text", None),
        }
    }
}

impl Detected {
    fn definition(self) -> Map<String, Value> {
        let Self(name, format) = self;
        let keyword = (name == "text").then(|| json!({ "keyword": { "type": "keyword", "ignore_above": 256 } }));
        let members =
            [("type", Some(name.into())), ("format", format.map(|f| f.pattern().into())), ("fields", keyword)];
        members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}
