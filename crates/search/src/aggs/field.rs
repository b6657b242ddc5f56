//! The `field`, `missing`, `value_type` and `format` of an aggregation, and what they come to in each index.

use jiff::tz::TimeZone;
use mapping::geo::Point;
use mapping::{DateFormat, Field, FieldId, FieldKind, NANOS_PER_MS, NumberType, Round, code};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;
use super::part::Key;
use crate::decimal::Decimal;
use crate::options::Options;
use crate::{Error, Shard};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FieldOptions {
    pub(super) name: String,
    expects: Expects,
    missing: Option<String>,
    hint: Option<Hint>,
    /// Read only against a mapping: on a field of numbers it would mean something else.
    format: Option<String>,
    time_zone: Option<String>,
}

/// The `value_type`: what `missing` is read as, where no index maps the field. One that is mapped must agree with it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Hint {
    Text,
    Ip,
    Whole,
    Float,
    Date,
    Boolean,
    Point,
}

const HINTS: [(&str, Hint); 14] = [
    ("string", Hint::Text),
    ("ip", Hint::Ip),
    ("long", Hint::Whole),
    ("integer", Hint::Whole),
    ("short", Hint::Whole),
    ("byte", Hint::Whole),
    ("unsigned_long", Hint::Whole),
    ("double", Hint::Float),
    ("float", Hint::Float),
    ("number", Hint::Float),
    ("numeric", Hint::Float),
    ("date", Hint::Date),
    ("boolean", Hint::Boolean),
    ("geo_point", Hint::Point),
];

/// What an aggregation can read, which is also what an unmapped field is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Expects {
    Anything,
    /// Dates and booleans are numbers too.
    Numbers,
    /// Numbers are taken for milliseconds.
    Dates,
    Points,
    /// Anything, and points too, since values are only counted.
    Countable,
    Addresses,
}

/// A field's type on one shard, or on several.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FieldType {
    pub(super) values: ValueType,
    pub(super) mapped: bool,
    /// Whether indices disagree, beyond numbers being of different kinds.
    conflicting: bool,
    /// The `format` of numbers.
    pattern: Option<Box<Decimal>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum ValueType {
    Text,
    Ip,
    Whole,
    Float,
    Date(DateFormat),
    Boolean,
    /// Only where values are not computed with. Elsewhere they are floats.
    Unsigned,
    Point,
}

/// Where the values are on one shard.
pub(super) struct Binding {
    pub(super) id: Option<FieldId>,
    pub(super) field_type: FieldType,
    /// Turns the column's codes into those of the type, in the same order, if they differ.
    pub(super) conversion: Option<fn(u64) -> u64>,
    pub(super) missing: Option<Key>,
}

impl FieldOptions {
    pub(super) fn parse(options: &mut Options, expects: Expects) -> Result<Self> {
        if options.take("script").is_some() {
            return Err(options.error("does not support [script]"));
        }
        let name = options.required_text("field")?;
        let (missing, format) = (options.text("missing")?, options.string("format")?.map(str::to_owned));
        let time_zone = if expects == Expects::Dates { options.text("time_zone")? } else { None };
        let field = Self { name, expects, missing, hint: options.choice("value_type", &HINTS)?, format, time_zone };
        field.zone().map(|_| field)
    }

    /// A field without options.
    pub(super) fn named(name: &str, expects: Expects) -> Self {
        Self { name: name.to_owned(), expects, missing: None, hint: None, format: None, time_zone: None }
    }

    pub(super) fn with_format(self, format: Option<&str>) -> Self {
        Self { format: format.map(str::to_owned).or(self.format), ..self }
    }

    pub(super) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub(super) fn zone(&self) -> Result<TimeZone> {
        Ok(self.time_zone.as_deref().map_or(Ok(TimeZone::UTC), mapping::time_zone)?)
    }

    /// Whether values were read as 32-bit floats.
    pub(super) fn holds_singles(&self, shard: &Shard) -> bool {
        let kind = shard.mapping.field(&self.name).map(|field| &field.kind);
        matches!(kind, Some(FieldKind::Number(NumberType::Float | NumberType::HalfFloat)))
    }

    /// The type on `shard`, or where the field is not mapped.
    pub(super) fn type_on(&self, shard: Option<&Shard>) -> Result<FieldType> {
        let mut field_type = shard.map_or_else(|| self.unmapped(), |shard| Ok(self.bind(shard)?.field_type))?;
        // Its shards have found `Key::Missing`, which is read only once the type is settled.
        if !field_type.mapped && self.expects == Expects::Anything && self.missing.is_some() {
            field_type.values = match self.hint {
                None | Some(Hint::Text | Hint::Point) => ValueType::Text,
                Some(Hint::Ip) => ValueType::Ip,
                Some(Hint::Whole) => ValueType::Whole,
                Some(Hint::Float) => ValueType::Float,
                Some(Hint::Date) => self.date_type(&DateFormat::default())?,
                Some(Hint::Boolean) => ValueType::Boolean,
            };
        }
        Ok(field_type)
    }

    pub(super) fn flattened_key<'a>(&self, shard: &Shard<'a>) -> Option<mapping::FlattenedKey<'a>> {
        shard.mapping.flattened_key(&self.name)
    }

    pub(super) fn bind(&self, shard: &Shard) -> Result<Binding> {
        let mapped = |values| FieldType { values, mapped: true, conflicting: false, pattern: None };
        let field = shard.mapping.field(&self.name).or_else(|| Some(self.flattened_key(shard)?.field));
        let constant =
            if self.name == "_index" { Some(shard.index.name.as_str()) } else { field.and_then(Field::constant) };
        let (id, mut field_type) = match field {
            // As if no document had a value, and this one stood in.
            _ if let Some(constant) = constant => {
                let field_type = mapped(self.value_type(&FieldKind::Keyword { ignore_above: u32::MAX }, true)?);
                return Ok(Binding {
                    id: None,
                    field_type,
                    conversion: None,
                    missing: Some(Key::Bytes(constant.into())),
                });
            }
            Some(_) if shard.nested.is_some() && mapping::is_metadata(&self.name) => {
                return Err(self.refusal("belongs to documents, so below [nested] it needs a [reverse_nested]"));
            }
            Some(field) => (Some(field.id), mapped(self.value_type(&field.kind, field.doc_values)?)),
            None if mapping::is_metadata(&self.name) => return Err(self.refusal("cannot be aggregated")),
            None => (None, self.unmapped()?),
        };
        if field_type.mapped && field_type.values.is_number() {
            field_type.pattern = self.format.as_deref().map(Decimal::parse).transpose()?.map(Box::new);
        }
        let zone = self.zone()?;
        let missing =
            self.missing.as_deref().map(|text| field_type.values.read(text, &zone, shard.now_ms)).transpose()?;
        if matches!(missing, Some(Key::Float(_))) {
            field_type.values = ValueType::Float;
        }
        let conversion = field.and_then(|field| conversion(&field.kind, &field_type.values));
        Ok(Binding { id, field_type, conversion, missing })
    }

    /// The type that the keys of all shards can be [converted](Self::convert) to.
    pub(super) fn common_type<'a>(&self, merged: &'a FieldType) -> Result<&'a FieldType> {
        if merged.conflicting {
            return Err(self.refusal("has types in different indices whose buckets cannot be merged"));
        }
        Ok(merged)
    }

    pub(super) fn convert(&self, key: Key, to: &ValueType, now_ms: i64) -> Result<Key> {
        match (key, to) {
            (Key::Missing, _) => to.read(self.missing.as_deref().unwrap_or_default(), &self.zone()?, now_ms),
            (Key::Whole(whole), ValueType::Float) => Ok(Key::float(whole as f64)),
            (key, _) => Ok(key),
        }
    }

    fn unmapped(&self) -> Result<FieldType> {
        let values = match self.expects {
            Expects::Anything | Expects::Countable => ValueType::Text,
            Expects::Points => ValueType::Point,
            Expects::Numbers if self.hint != Some(Hint::Date) => ValueType::Float,
            Expects::Addresses => ValueType::Ip,
            Expects::Numbers | Expects::Dates => self.date_type(&DateFormat::default())?,
        };
        Ok(FieldType { values, mapped: false, conflicting: false, pattern: None })
    }

    fn value_type(&self, kind: &FieldKind, doc_values: bool) -> Result<ValueType> {
        let refusal = |problem: &str| self.refusal(&format!("of type [{}] {problem}", kind.name()));
        let takes_all = matches!(self.expects, Expects::Anything | Expects::Countable);
        let values = match kind {
            FieldKind::Text { .. } => return Err(refusal("cannot be aggregated; use a keyword field instead")),
            _ if !doc_values => return Err(refusal("cannot be aggregated, because its [doc_values] are off")),
            _ if !self.agrees_with(kind) => return Err(refusal("does not agree with the [value_type]")),
            FieldKind::GeoPoint(_) if matches!(self.expects, Expects::Points | Expects::Countable) => ValueType::Point,
            FieldKind::Range(_) if self.expects == Expects::Countable && self.missing.is_none() => ValueType::Text,
            FieldKind::GeoPoint(_) | FieldKind::Completion(_) | FieldKind::Range(_) => {
                return Err(refusal("does not suit this aggregation"));
            }
            _ if self.expects == Expects::Points => {
                return Err(refusal("holds no points, which this aggregation needs"));
            }
            FieldKind::Date(format) | FieldKind::DateNanos(format) => return self.date_type(format),
            FieldKind::Keyword { .. } => ValueType::Text,
            FieldKind::Ip => ValueType::Ip,
            FieldKind::Number(NumberType::UnsignedLong) if takes_all => ValueType::Unsigned,
            FieldKind::Number(NumberType::UnsignedLong) => ValueType::Float,
            FieldKind::Number(number) if number.is_whole() => ValueType::Whole,
            FieldKind::Number(_) => ValueType::Float,
            FieldKind::Boolean => ValueType::Boolean,
        };
        if matches!(self.expects, Expects::Numbers | Expects::Dates) && !values.is_numeric() {
            return Err(refusal("holds no numbers or dates, which this aggregation needs"));
        }
        if self.format.is_some() && !values.is_number() {
            return Err(refusal("does not support [format] in an aggregation; only dates and numbers do"));
        }
        Ok(values)
    }

    /// Numbers of all kinds pass for one another. What is only counted may be taken for text.
    fn agrees_with(&self, kind: &FieldKind) -> bool {
        match (self.hint, kind) {
            (None, _) => true,
            (Some(Hint::Text), _) if self.expects == Expects::Countable => true,
            (Some(hint), FieldKind::Keyword { .. } | FieldKind::Ip) => matches!(hint, Hint::Text | Hint::Ip),
            (Some(hint), FieldKind::GeoPoint(_)) => hint == Hint::Point,
            (Some(hint), _) => !matches!(hint, Hint::Text | Hint::Ip | Hint::Point),
        }
    }

    fn date_type(&self, mapped: &DateFormat) -> Result<ValueType> {
        Ok(ValueType::Date(self.format.as_deref().map_or_else(|| Ok(mapped.clone()), DateFormat::parse)?))
    }

    pub(super) fn refusal(&self, problem: &str) -> Error {
        Error::IllegalArgument(format!("field [{}] {problem}", self.name))
    }
}

fn conversion(column: &FieldKind, values: &ValueType) -> Option<fn(u64) -> u64> {
    Some(match (column, values) {
        (FieldKind::DateNanos(_), _) => |code| code::from_i64(code::to_i64(code) / i64::from(NANOS_PER_MS)),
        (FieldKind::Number(NumberType::UnsignedLong), ValueType::Float) => |code| code::from_f64(code as f64),
        (FieldKind::Number(number), ValueType::Float) if number.is_whole() => {
            |code| code::from_f64(code::to_i64(code) as f64)
        }
        _ => return None,
    })
}

impl FieldType {
    /// A bucket's `key`, and its `key_as_string` if it has one.
    pub(super) fn label(&self, key: &Key, zone: &TimeZone) -> (Value, Option<String>) {
        (self.values.to_json(key), key.as_f64().and_then(|number| self.print(number, zone)))
    }

    /// A member of a key that has several: the value's text if it has one, but a boolean as it is.
    pub(super) fn show(&self, key: &Key, zone: &TimeZone) -> Value {
        match self.label(key, zone) {
            (_, Some(text)) if self.values == ValueType::Boolean => (text == "true").into(),
            (plain, text) => text.map_or(plain, Value::from),
        }
    }

    /// The text that goes beside a number, as `key_as_string` or `value_as_string`, if there is one.
    pub(super) fn print(&self, number: f64, zone: &TimeZone) -> Option<String> {
        match &self.values {
            ValueType::Date(format) => Some(format.print(number as i64, zone)),
            ValueType::Boolean => Some((number != 0.0).to_string()),
            _ => self.print_plain(number),
        }
    }

    /// The same for a number that is no value of the field, such as a share.
    pub(super) fn print_plain(&self, number: f64) -> Option<String> {
        self.pattern.as_ref().map(|pattern| pattern.print(number))
    }

    /// The first index that maps the field decides how values are shown, but floats win over whole numbers.
    pub(super) fn merge(&mut self, other: Self) {
        if !self.mapped {
            *self = other;
        } else if other.mapped && self.values != other.values {
            let mixes = |values: &ValueType| values.is_numeric() && *values != ValueType::Unsigned;
            self.conflicting |= !(mixes(&self.values) && mixes(&other.values));
            if other.values == ValueType::Float {
                self.values = ValueType::Float;
            }
        }
    }
}

impl ValueType {
    pub(super) fn is_numeric(&self) -> bool {
        !matches!(self, Self::Text | Self::Ip)
    }

    /// Whether values are numbers that stand for nothing else.
    fn is_number(&self) -> bool {
        matches!(self, Self::Whole | Self::Unsigned | Self::Float)
    }

    /// Reads a value from a request. One with a fraction is a float, even where the type is whole.
    pub(super) fn read(&self, text: &str, zone: &TimeZone, now_ms: i64) -> Result<Key> {
        let float = || Ok(Key::Float(FieldKind::Number(NumberType::Double).code(text)?));
        let whole = |code| Key::Whole(code::to_i64(code));
        match self {
            Self::Text => Ok(Key::Bytes(text.into())),
            Self::Ip => Ok(Key::Bytes(mapping::ip::parse(text)?.into())),
            Self::Whole => NumberType::Long.exactly(text)?.map_or_else(float, |code| Ok(whole(code))),
            Self::Unsigned => {
                NumberType::UnsignedLong.exactly(text)?.map_or_else(float, |code| Ok(Key::Unsigned(code)))
            }
            Self::Float => float(),
            Self::Point => Ok(Key::Unsigned(Point::from_text(text)?.checked()?.steps().code())),
            Self::Date(format) => Ok(Key::Whole(format.evaluate(text, now_ms, zone, Round::Down)?)),
            Self::Boolean => Ok(whole(FieldKind::Boolean.code(text)?)),
        }
    }

    fn to_json(&self, key: &Key) -> Value {
        match key {
            Key::Whole(whole) => (*whole).into(),
            Key::Unsigned(whole) => (*whole).into(),
            Key::Bytes(address) if *self == Self::Ip => mapping::ip::print(address).into(),
            Key::Bytes(text) => String::from_utf8_lossy(text).into(),
            Key::Float(_) | Key::Missing | Key::Several(_) => key.as_f64().into(),
        }
    }
}
