//! Reads the values of fields back from a source that was indexed.
//!
//! The mapping may have changed since, so what does not fit it now is passed over.

use serde_json::{Value, json};

use crate::analyze::{Target, resolve, text_of};
use crate::completion;
use crate::date::DateFormat;
use crate::error::Error;
use crate::field::{Field, FieldKind};
use crate::geo::Point;
use crate::json::{Reader, Scratch, Shape};
use crate::tree::{Dynamic, Mapping, Object};

impl Mapping {
    /// Visits the text of each value of each field and multi-field, in the order of the source.
    pub fn for_each_value(&self, source: &[u8], mut visit: impl FnMut(&Field, &str)) -> Result<(), Error> {
        Reader::document(source, &mut Scratch::default(), |reader| object_value(reader, &self.root, &mut visit))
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
            _ => Some(self.show(self.code(text).ok()?, format)),
        }
    }
}

fn object_value(reader: &mut Reader, object: &Object, visit: &mut impl FnMut(&Field, &str)) -> Result<(), Error> {
    match reader.shape() {
        Shape::Object if !object.disabled => reader.object(|reader, key| {
            let mut target = resolve(object, Dynamic::Ignore, reader.key(key));
            while let Ok(Target::Within(inner, dynamic, key)) = target {
                target = resolve(inner, dynamic, &key);
            }
            match target {
                Ok(Target::Field(field)) => field_value(reader, field, visit),
                Ok(Target::Object(inner, _)) => object_value(reader, inner, visit),
                _ => reader.skip(),
            }
        }),
        Shape::Array => reader.array(|reader| object_value(reader, object, visit)),
        _ => reader.skip(),
    }
}

fn field_value(reader: &mut Reader, field: &Field, visit: &mut impl FnMut(&Field, &str)) -> Result<(), Error> {
    match reader.shape() {
        _ if field.kind.is_structured() => reader.value().map(|json| structured_value(field, &json, visit)),
        Shape::Scalar => {
            let value = reader.scalar()?;
            for field in field.with_multi_fields() {
                if let Ok(Some(text)) = text_of(field, value) {
                    visit(field, text);
                }
            }
            Ok(())
        }
        Shape::Array => reader.array(|reader| field_value(reader, field, visit)),
        Shape::Object => reader.skip(),
    }
}

fn structured_value(field: &Field, json: &Value, visit: &mut impl FnMut(&Field, &str)) {
    drop(match &field.kind {
        FieldKind::GeoPoint(rules) => rules.for_each(json, &mut |point| {
            point.or_else(|| field.null_point()).inspect(|Point { lat, lon }| visit(field, &format!("{lat},{lon}")));
            Ok(())
        }),
        _ => completion::for_each_input(json, &mut |text, _| {
            field.with_multi_fields().for_each(|field| visit(field, text));
            Ok(())
        }),
    });
}
