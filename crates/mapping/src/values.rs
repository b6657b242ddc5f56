//! Reads the values of fields back from a source that was indexed.
//!
//! The mapping may have changed since, so what does not fit it now is passed over.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::analyze::{Analysis, Target, resolve_fully};
use crate::analyzed::{Analyzed, Entry};
use crate::completion;
use crate::date::DateFormat;
use crate::error::Error;
use crate::field::{Field, FieldId, FieldKind, Form};
use crate::flattened;
use crate::geo::Point;
use crate::index::text_of;
use crate::json::{Reader, Scalar, Scratch, Shape};
use crate::range;
use crate::tree::{Dynamic, Mapping, Object};

impl Mapping {
    /// The names of the fields in which `source` has a malformed value that is ignored, in order.
    pub fn ignored_fields(&self, source: &[u8]) -> BTreeSet<String> {
        let mut analyzed = Analyzed::default();
        if !self.may_ignore || self.analyze(source, None, &mut analyzed) != Ok(Analysis::Complete) {
            return BTreeSet::new();
        }
        let names = analyzed.document(0).filter_map(|entry| match entry {
            Entry::Keyword(FieldId::IGNORED, name) => Some(String::from_utf8_lossy(name).into_owned()),
            _ => None,
        });
        names.collect()
    }

    /// Visits the text of each value of each field and multi-field, in the order of the source. A field also
    /// has the values that are copied to it. A flattened one has its JSON, and its hidden half the terms.
    pub fn for_each_value(&self, source: &[u8], mut visit: impl FnMut(&Field, &str)) -> Result<(), Error> {
        Reader::document(source, &mut Scratch::default(), |reader| self.visit_object(reader, &self.root, &mut visit))
    }
}

impl Field {
    /// A text from [`Mapping::for_each_value`] as a reply shows it, if it fits the type.
    pub fn show_text(&self, text: &str, format: Option<&DateFormat>) -> Option<Value> {
        match self.form {
            Form::Normalized => self.analyzer().normalize(text).ok().map(Value::from),
            Form::Flattened { .. } => serde_json::from_str(text).ok(),
            _ => self.kind.show_text(text, format),
        }
    }

    /// The value of a `constant_keyword`, once it is known. Every document has it, whatever its segment holds.
    pub fn constant(&self) -> Option<&str> {
        if let Form::Constant(value) = &self.form { value.as_deref() } else { None }
    }
}

impl FieldKind {
    /// A document's value as a reply [shows](Self::show) it, if it fits the type.
    pub fn show_text(&self, text: &str, format: Option<&DateFormat>) -> Option<Value> {
        match self {
            Self::Text { .. } | Self::Keyword { .. } | Self::Ip => Some(self.print_term(&self.term(text).ok()?).into()),
            Self::GeoPoint(_) => Point::from_text(text)
                .ok()
                .map(|Point { lat, lon }| json!({ "type": "Point", "coordinates": [lon, lat] })),
            Self::Completion(_) => Some(text.into()),
            Self::Range(bounds) => range::show(text, bounds, format),
            _ => Some(self.show(self.code(text).ok()?, format)),
        }
    }
}

impl Mapping {
    fn visit_object(
        &self,
        reader: &mut Reader,
        object: &Object,
        visit: &mut impl FnMut(&Field, &str),
    ) -> Result<(), Error> {
        match reader.shape() {
            Shape::Object if !object.disabled => {
                reader.object(|reader, key| match resolve_fully(object, Dynamic::Ignore, reader.key(key)) {
                    Ok((Target::Field(field), _)) => self.visit_field(reader, field, visit),
                    Ok((Target::Key(field, key), _)) => flattened_value(reader, field, key, visit),
                    Ok((Target::Object(inner, _), _)) => self.visit_object(reader, inner, visit),
                    _ => reader.skip(),
                })
            }
            Shape::Array => reader.array(|reader| self.visit_object(reader, object, visit)),
            _ => reader.skip(),
        }
    }

    fn visit_field(
        &self,
        reader: &mut Reader,
        field: &Field,
        visit: &mut impl FnMut(&Field, &str),
    ) -> Result<(), Error> {
        match (reader.shape(), field.keyed()) {
            _ if field.kind.is_structured() => reader.value().map(|json| structured_value(field, &json, visit)),
            (Shape::Array, _) => reader.array(|reader| self.visit_field(reader, field, visit)),
            (Shape::Scalar, None) => {
                let value = reader.scalar()?;
                let targets = field.copy_to.iter().filter_map(|target| self.field(target));
                for field in std::iter::once(field).chain(targets).flat_map(Field::with_multi_fields) {
                    scalar_value(field, value, visit);
                }
                Ok(())
            }
            (Shape::Object, Some(_)) => flattened_value(reader, field, String::new(), visit),
            _ => reader.skip(),
        }
    }
}

fn flattened_value(
    reader: &mut Reader,
    field: &Field,
    mut key: String,
    visit: &mut impl FnMut(&Field, &str),
) -> Result<(), Error> {
    let json = reader.raw()?;
    let object =
        if key.is_empty() { json.to_owned() } else { format!("{{{}:{json}}}", Value::from(std::mem::take(&mut key))) };
    visit(field, &object);
    Reader::document(object.as_bytes(), &mut Scratch::default(), |reader| {
        flattened::for_each_leaf(reader, &mut key, u32::MAX, &mut |key, value| {
            if let Some((keyed, text)) = field.keyed().zip(text_of(field, value)?) {
                visit(keyed, &flattened::term(key, text));
            }
            Ok(())
        })
    })
}

fn scalar_value(field: &Field, value: Scalar, visit: &mut impl FnMut(&Field, &str)) {
    match field.form {
        Form::Constant(_) => {}
        Form::TokenCount { .. } => {
            field.count_tokens(value).into_iter().flatten().for_each(|it| visit(field, &it.to_string()))
        }
        _ => text_of(field, value).into_iter().flatten().for_each(|text| visit(field, text)),
    }
}

fn structured_value(field: &Field, json: &Value, visit: &mut impl FnMut(&Field, &str)) {
    if let FieldKind::GeoPoint(rules) = field.kind {
        return field
            .points(rules, json)
            .flatten()
            .for_each(|Point { lat, lon }| visit(field, &format!("{lat},{lon}")));
    }
    if let FieldKind::Range(_) = field.kind {
        return drop(range::for_each_range(json, &mut |range| {
            visit(field, &range.to_string());
            Ok(())
        }));
    }
    drop(completion::for_each_input(json, &mut |input| {
        field.with_multi_fields().for_each(|field| visit(field, input.text));
        Ok(())
    }));
}
