//! The parameters of a field's definition: which type takes which, their defaults, and which may change.

use serde_json::{Map, Value, json};

use crate::completion::Completion;
use crate::date::{self, DateFormat};
use crate::error::{Error, preview};
use crate::field::{Field, FieldId, FieldKind, scalar_text};
use crate::geo::{self, Point};
use crate::number::NumberType;

const TEXT: u16 = 1;
const KEYWORD: u16 = 2;
const NUMBER: u16 = 4;
const SCALED: u16 = 8;
const DATE: u16 = 16;
const BOOLEAN: u16 = 32;
const IP: u16 = 64;
const NANOS: u16 = 128;
const GEO: u16 = 256;
const COMPLETION: u16 = 512;
const ALL: u16 = u16::MAX;

/// The positions between two values of a text field, by default.
pub const POSITION_INCREMENT_GAP: u32 = 100;
const NO_LENGTH_LIMIT: u32 = i32::MAX as u32;
const MAX_INPUT_LENGTH: u32 = 50;

/// Which values a parameter takes, with its default.
#[derive(Clone, Copy)]
enum Takes {
    Flag(bool),
    Count(u32),
    Text(&'static str),
    Factor,
    /// A value of the field itself.
    FieldValue,
    Point,
    /// An object of strings.
    Labels,
    /// Only the default is supported.
    Only(&'static str),
}

/// Whether a parameter of an existing field may change.
#[derive(Clone, Copy)]
enum Change {
    Never,
    Freely,
    ToFalse,
}

/// Name, the types that have it, values, and changes.
const PARAMETERS: &[(&str, u16, Takes, Change)] = &[
    ("index", !COMPLETION, Takes::Flag(true), Change::Never),
    ("doc_values", !(TEXT | COMPLETION), Takes::Flag(true), Change::Never),
    ("doc_values", TEXT, Takes::Only("false"), Change::Never),
    ("null_value", !(TEXT | GEO | COMPLETION), Takes::FieldValue, Change::Never),
    ("null_value", GEO, Takes::Point, Change::Never),
    ("ignore_malformed", GEO, Takes::Flag(false), Change::Freely),
    ("ignore_z_value", GEO, Takes::Flag(true), Change::Freely),
    ("analyzer", COMPLETION, Takes::Only("simple"), Change::Never),
    ("search_analyzer", COMPLETION, Takes::Only("simple"), Change::Freely),
    ("preserve_separators", COMPLETION, Takes::Flag(true), Change::Never),
    ("preserve_position_increments", COMPLETION, Takes::Flag(true), Change::Never),
    ("max_input_length", COMPLETION, Takes::Count(MAX_INPUT_LENGTH), Change::Freely),
    ("ignore_above", KEYWORD, Takes::Count(NO_LENGTH_LIMIT), Change::Freely),
    ("coerce", NUMBER | SCALED, Takes::Flag(true), Change::Freely),
    ("scaling_factor", SCALED, Takes::Factor, Change::Never),
    ("format", DATE, Takes::Text(date::DEFAULT_PATTERN), Change::Never),
    ("format", NANOS, Takes::Text(date::NANOS_PATTERN), Change::Never),
    ("norms", TEXT, Takes::Flag(true), Change::ToFalse),
    ("position_increment_gap", TEXT, Takes::Count(POSITION_INCREMENT_GAP), Change::Never),
    ("analyzer", TEXT, Takes::Text("default"), Change::Never),
    ("search_analyzer", TEXT, Takes::Text("default"), Change::Freely),
    ("meta", ALL, Takes::Labels, Change::Freely),
    // A hint about when to build a structure that Ostraca does not have.
    ("eager_global_ordinals", TEXT | KEYWORD, Takes::Flag(false), Change::Freely),
    ("store", ALL, Takes::Flag(false), Change::Never),
    ("ignore_malformed", NUMBER | SCALED | DATE | NANOS | IP, Takes::Only("false"), Change::Never),
    ("norms", KEYWORD, Takes::Only("false"), Change::ToFalse),
    ("index_options", KEYWORD, Takes::Only("docs"), Change::Never),
    ("index_options", TEXT, Takes::Only("positions"), Change::Never),
    ("fielddata", TEXT, Takes::Only("false"), Change::Never),
    ("term_vector", TEXT, Takes::Only("no"), Change::Never),
    ("similarity", TEXT | KEYWORD, Takes::Only("BM25"), Change::Never),
];

/// A field's type and its parameters, checked, with those at their defaults left out.
struct Parameters<'a> {
    field: &'a str,
    type_name: &'a str,
    values: Map<String, Value>,
}

/// The field that `definition` describes, without its multi-fields.
pub(crate) fn define(
    id: FieldId,
    name: &str,
    type_name: &str,
    definition: &Map<String, Value>,
) -> Result<Field, Error> {
    let mut parameters = Parameters { field: name, type_name, values: Map::new() };
    let family = family(type_name).ok_or_else(|| {
        Error::Definition(format!("field [{name}] has the unsupported type [{}]", preview(type_name)))
    })?;
    for (key, value) in definition.iter().filter(|(key, _)| !matches!(key.as_str(), "type" | "fields")) {
        let known = PARAMETERS.iter().find(|(name, types, ..)| name == key && types & family != 0);
        let (_, _, takes, _) = known.ok_or_else(|| parameters.refuse(key, "is not supported"))?;
        if let Some(value) = takes.read(value).map_err(|problem| parameters.refuse(key, &problem))? {
            parameters.values.insert(key.clone(), value);
        }
    }
    parameters.values.sort_keys();

    let kind = parameters.kind()?;
    Ok(Field {
        id,
        name: name.to_owned(),
        indexed: parameters.is_on("index"),
        doc_values: family & (TEXT | COMPLETION) == 0 && parameters.is_on("doc_values"),
        stored: parameters.values.contains_key("store"),
        coerce: parameters.is_on("coerce"),
        null_value: parameters.null_value(&kind)?,
        kind,
        multi_fields: Vec::new(),
        parameters: parameters.values,
    })
}

/// Fails unless a field that is defined as `old` may from now on be defined as `new`.
pub(crate) fn check_change(old: &Field, new: &Field) -> Result<(), Error> {
    let (name, from, to) = (&old.name, old.kind.name(), new.kind.name());
    if from != to {
        return Err(type_change(name, from, to));
    }
    for (key, _, _, change) in PARAMETERS {
        let (before, after) = (old.parameters.get(*key), new.parameters.get(*key));
        let allowed = match change {
            Change::Never => false,
            Change::Freely => true,
            Change::ToFalse => after == Some(&Value::Bool(false)),
        };
        if before != after && !allowed {
            let [before, after] = [before, after].map(|value| value.and_then(scalar_text).unwrap_or("default".into()));
            return Err(Error::Conflict(format!(
                "mapper [{name}] conflicts with the existing one: cannot update parameter [{key}] from [{before}] to [{after}]"
            )));
        }
    }
    Ok(())
}

pub(crate) fn type_change(name: &str, from: &str, to: &str) -> Error {
    Error::Conflict(format!("mapper [{name}] cannot be changed from type [{from}] to [{}]", preview(to)))
}

/// A boolean, which a mapping may also give as a string.
pub(crate) fn flag(value: &Value) -> Option<bool> {
    scalar_text(value)?.parse().ok()
}

fn family(type_name: &str) -> Option<u16> {
    Some(match type_name {
        "text" => TEXT,
        "keyword" => KEYWORD,
        "scaled_float" => SCALED,
        "date" => DATE,
        "date_nanos" => NANOS,
        "boolean" => BOOLEAN,
        "ip" => IP,
        "geo_point" => GEO,
        "completion" => COMPLETION,
        _ => return plain_number(type_name).map(|_| NUMBER),
    })
}

fn plain_number(type_name: &str) -> Option<NumberType> {
    use NumberType::*;
    [Long, Integer, Short, Byte, UnsignedLong, Double, Float, HalfFloat]
        .into_iter()
        .find(|number| number.name() == type_name)
}

impl Takes {
    /// The value in its normal form, or `None` if it is the default.
    fn read(self, value: &Value) -> Result<Option<Value>, String> {
        let text = scalar_text(value);
        let text = text.as_deref();
        match self {
            Self::Flag(default) => {
                let flag = flag(value).ok_or("must be true or false")?;
                Ok((flag != default).then(|| flag.into()))
            }
            Self::Count(default) => {
                let count = text.and_then(|text| u32::try_from(text.parse::<i32>().ok()?).ok());
                let count = count.ok_or("must be a whole number, and not negative")?;
                Ok((count != default).then(|| count.into()))
            }
            Self::Text(default) => {
                let text = value.as_str().ok_or("must be a string")?;
                Ok((text != default).then(|| text.into()))
            }
            Self::Factor => {
                let factor = text.and_then(|text| text.parse::<f64>().ok()).filter(|n| n.is_finite() && *n > 0.0);
                Ok(Some(factor.ok_or("must be a positive number")?.into()))
            }
            Self::FieldValue | Self::Point if value.is_null() => Ok(None),
            Self::Point => {
                let point = Point::from_json(value).and_then(Point::checked);
                let Point { lat, lon } = point.map_err(|error| format!("is invalid: {error}"))?;
                Ok(Some(json!({ "lat": lat, "lon": lon })))
            }
            Self::FieldValue => Ok(Some(text.ok_or("must be a string, a number or a boolean")?.into())),
            Self::Labels => {
                let labels = value.as_object().filter(|labels| labels.values().all(Value::is_string));
                Ok((!labels.ok_or("must be an object of strings")?.is_empty()).then(|| value.clone()))
            }
            Self::Only(default) if text == Some(default) => Ok(None),
            Self::Only(default) => Err(format!("is only supported as [{default}]")),
        }
    }
}

impl Parameters<'_> {
    fn kind(&self) -> Result<FieldKind, Error> {
        let format = |pattern| DateFormat::parse(pattern).map_err(|error| self.invalid("format", &error));
        Ok(match self.type_name {
            "text" => {
                self.check_analyzers()?;
                let position_increment_gap = self.count("position_increment_gap").unwrap_or(POSITION_INCREMENT_GAP);
                FieldKind::Text { norms: self.is_on("norms"), position_increment_gap }
            }
            "keyword" => FieldKind::Keyword { ignore_above: self.count("ignore_above").unwrap_or(NO_LENGTH_LIMIT) },
            "date" => FieldKind::Date(self.text("format").map_or_else(|| Ok(DateFormat::default()), format)?),
            "date_nanos" => FieldKind::DateNanos(format(self.text("format").unwrap_or(date::NANOS_PATTERN))?),
            "boolean" => FieldKind::Boolean,
            "ip" => FieldKind::Ip,
            "geo_point" => FieldKind::GeoPoint(geo::Rules {
                ignore_malformed: self.values.contains_key("ignore_malformed"),
                ignore_z_value: self.is_on("ignore_z_value"),
            }),
            "completion" => FieldKind::Completion(Completion {
                preserve_separators: self.is_on("preserve_separators"),
                max_input_length: self.count("max_input_length").unwrap_or(MAX_INPUT_LENGTH),
            }),
            name => {
                let scaled = || self.values.get("scaling_factor")?.as_f64().map(NumberType::ScaledFloat);
                let number = plain_number(name).or_else(scaled);
                FieldKind::Number(number.ok_or_else(|| self.refuse("scaling_factor", "is required"))?)
            }
        })
    }

    fn check_analyzers(&self) -> Result<(), Error> {
        for key in ["analyzer", "search_analyzer"] {
            if let Some(name) = self.text(key).filter(|name| *name != "standard") {
                return Err(self.refuse(key, &format!("names the unsupported analyzer [{}]", preview(name))));
            }
        }
        Ok(())
    }

    /// Checks `null_value`, and gives it the JSON type that the field's values have.
    fn null_value(&mut self, kind: &FieldKind) -> Result<Option<String>, Error> {
        if let Some(point @ Value::Object(_)) = self.values.get("null_value") {
            return Ok(Some(format!("{},{}", point["lat"], point["lon"])));
        }
        let Some(text) = self.text("null_value").map(str::to_owned) else { return Ok(None) };
        let shown = match kind {
            FieldKind::Number(number) => number.code(&text, false).map(|code| number.to_json(code)),
            FieldKind::Boolean => kind.code(&text).map(|_| (text == "true").into()),
            FieldKind::Date(_) | FieldKind::DateNanos(_) => kind.code(&text).map(|_| text.as_str().into()),
            _ => kind.term(&text).map(|term| kind.print_term(&term).into()),
        };
        self.values["null_value"] = shown.map_err(|error| self.invalid("null_value", &error))?;
        Ok(self.values.get("null_value").and_then(scalar_text).map(String::from))
    }

    /// For a flag that is on by default.
    fn is_on(&self, key: &str) -> bool {
        !self.values.contains_key(key)
    }

    fn count(&self, key: &str) -> Option<u32> {
        self.values.get(key)?.as_u64()?.try_into().ok()
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key)?.as_str()
    }

    fn invalid(&self, key: &str, error: &Error) -> Error {
        self.refuse(key, &format!("is invalid: {error}"))
    }

    fn refuse(&self, key: &str, problem: &str) -> Error {
        let (key, field, type_name) = (preview(key), self.field, self.type_name);
        Error::Definition(format!("parameter [{key}] on field [{field}] of type [{type_name}] {problem}"))
    }
}
