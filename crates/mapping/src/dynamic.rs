//! Dynamic mapping: adds the fields that a document has and the mapping lacks, each typed by its first value.
//!
//! This pass only adds. Whatever does not fit it passes over, and leaves for analysis to refuse.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value, json};

use crate::analyzed::Analyzed;
use crate::date::DateFormat;
use crate::error::Error;
use crate::json::{Reader, Scalar, Scratch, Shape};
use crate::merge::merge_field;
use crate::tree::{Dynamic, Growth, Limits, Mapping, Node, Object, split_path};

const SLASHED_DATES: &str = "yyyy/MM/dd HH:mm:ss||yyyy/MM/dd||epoch_millis";

impl Mapping {
    /// This mapping with the fields that `source` adds, so that its analysis is complete. Fails if the document would
    /// be refused.
    pub fn grow(&self, source: &[u8], limits: Limits) -> Result<Self, Error> {
        let mut grown = self.clone();
        let mut grower = Grower {
            growth: Growth { size: &mut grown.size, limits },
            date_detection: self.date_detection.unwrap_or(true),
            numeric_detection: self.numeric_detection.unwrap_or(false),
        };
        Reader::document(source, &mut Scratch::default(), |reader| {
            grower.value(reader, &mut grown.root, Dynamic::Add)
        })?;
        grown.analyze(source, None, &mut Analyzed::default())?;
        Ok(grown)
    }
}

struct Grower<'a> {
    growth: Growth<'a>,
    date_detection: bool,
    numeric_detection: bool,
}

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
            _ => reader.skip(),
        }
    }

    /// A new node for the value at which `reader` stands, or for an object on the way to it.
    fn node(&mut self, reader: &mut Reader, path: String, on_the_way: bool) -> Result<Node, Error> {
        if on_the_way || reader.shape() == Shape::Object {
            return Ok(Node::Object(Arc::new(self.growth.new_object(path)?)));
        }
        let definition = self.detect(reader.scalar()?);
        Ok(Node::Field(Arc::new(merge_field(None, &path, &definition, &mut self.growth)?)))
    }

    fn detect(&self, value: Scalar) -> Map<String, Value> {
        let of_type = |name: &str, more: Option<(&str, Value)>| {
            [("type", name.into())].into_iter().chain(more).map(|(key, value)| (key.to_owned(), value)).collect()
        };
        static SLASHED: LazyLock<Option<DateFormat>> = LazyLock::new(|| DateFormat::parse(SLASHED_DATES).ok());
        let text = value.text();
        let is_number = text.trim_ascii().parse::<f64>().is_ok_and(f64::is_finite);
        let is_date = |format: &DateFormat| self.date_detection && !is_number && format.read(text).is_ok();
        match value {
            Scalar::Bool(_) => of_type("boolean", None),
            Scalar::Number(_) if text.contains(['.', 'e', 'E']) => of_type("float", None),
            Scalar::Number(_) => of_type("long", None),
            _ if self.numeric_detection && text.parse::<i64>().is_ok() => of_type("long", None),
            _ if self.numeric_detection && is_number => of_type("float", None),
            _ if is_date(&DateFormat::default()) => of_type("date", None),
            _ if SLASHED.as_ref().is_some_and(is_date) => of_type("date", Some(("format", SLASHED_DATES.into()))),
            _ => of_type("text", Some(("fields", json!({ "keyword": { "type": "keyword", "ignore_above": 256 } })))),
        }
    }
}
