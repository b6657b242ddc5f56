//! The parameters of a field's definition: which type takes which, their defaults, and which may change.

use serde_json::{Map, Value, json};

use crate::basis::Basis;
use crate::completion::Context;
use crate::date;
use crate::error::{Error, preview};
use crate::field::{Field, scalar_text};
use crate::geo::Point;

/// Types that take the same parameters, one bit for each group.
type Types = u32;

const TEXT: Types = 1;
const MATCH_ONLY: Types = 1 << 1;
const AS_YOU_TYPE: Types = 1 << 2;
const KEYWORD: Types = 1 << 3;
const WILDCARD: Types = 1 << 4;
const CONSTANT: Types = 1 << 5;
const FLATTENED: Types = 1 << 6;
const BINARY: Types = 1 << 7;
const NUMBER: Types = 1 << 8;
const SCALED: Types = 1 << 9;
const TOKEN_COUNT: Types = 1 << 10;
const DATE: Types = 1 << 11;
const NANOS: Types = 1 << 12;
const BOOLEAN_OR_IP: Types = 1 << 13;
const GEO: Types = 1 << 14;
const COMPLETION: Types = 1 << 15;
const NUMBER_RANGE: Types = 1 << 16;
const DATE_RANGE: Types = 1 << 17;
const IP_RANGE: Types = 1 << 18;

const ALL: Types = Types::MAX;
const FULL_TEXT: Types = TEXT | AS_YOU_TYPE;
const TERMS: Types = KEYWORD | WILDCARD | FLATTENED;
const PARSED: Types = NUMBER | SCALED | DATE | NANOS | BOOLEAN_OR_IP;
const RANGES: Types = NUMBER_RANGE | DATE_RANGE | IP_RANGE;
const COLUMNS: Types = TERMS | PARSED | TOKEN_COUNT | GEO;

const TYPES: [(&str, Types); 30] = [
    ("text", TEXT),
    ("match_only_text", MATCH_ONLY),
    ("search_as_you_type", AS_YOU_TYPE),
    ("keyword", KEYWORD),
    ("wildcard", WILDCARD),
    ("constant_keyword", CONSTANT),
    ("flattened", FLATTENED),
    ("binary", BINARY),
    ("long", NUMBER),
    ("integer", NUMBER),
    ("short", NUMBER),
    ("byte", NUMBER),
    ("unsigned_long", NUMBER),
    ("double", NUMBER),
    ("float", NUMBER),
    ("half_float", NUMBER),
    ("scaled_float", SCALED),
    ("token_count", TOKEN_COUNT),
    ("date", DATE),
    ("date_nanos", NANOS),
    ("boolean", BOOLEAN_OR_IP),
    ("ip", BOOLEAN_OR_IP),
    ("geo_point", GEO),
    ("completion", COMPLETION),
    ("integer_range", NUMBER_RANGE),
    ("long_range", NUMBER_RANGE),
    ("float_range", NUMBER_RANGE),
    ("double_range", NUMBER_RANGE),
    ("date_range", DATE_RANGE),
    ("ip_range", IP_RANGE),
];

/// Which values a parameter takes, with its default.
#[derive(Clone, Copy)]
enum Takes {
    Flag(bool),
    /// A flag whose default is a setting of the index.
    Inherited(fn(&Basis) -> bool),
    Count(u32),
    Text(&'static str),
    /// A string without a default.
    Name,
    /// The first is the default. Where there is no other, no other is supported.
    OneOf(&'static [&'static str]),
    Factor,
    /// A value of the field itself.
    FieldValue,
    Point,
    /// An object of strings.
    Labels,
    /// The names of fields.
    Fields,
    /// The least and greatest length of a prefix.
    Prefixes,
    Contexts,
}

/// Whether a parameter of an existing field may change.
#[derive(Clone, Copy)]
enum Change {
    Never,
    Freely,
    ToFalse,
    /// From unset to set.
    Once,
}

const TERM_VECTORS: &[&str] = &[
    "no",
    "yes",
    "with_positions",
    "with_offsets",
    "with_positions_offsets",
    "with_positions_payloads",
    "with_positions_offsets_payloads",
];

/// Name, the types that have it, values, and changes.
const PARAMETERS: &[(&str, Types, Takes, Change)] = &[
    ("index", !(COMPLETION | CONSTANT | BINARY), Takes::Flag(true), Change::Never),
    ("doc_values", COLUMNS | RANGES, Takes::Flag(true), Change::Never),
    ("doc_values", FULL_TEXT | MATCH_ONLY | BINARY, Takes::OneOf(&["false"]), Change::Never),
    ("store", !FLATTENED, Takes::Flag(false), Change::Never),
    ("meta", ALL, Takes::Labels, Change::Freely),
    ("copy_to", !(FLATTENED | GEO | COMPLETION | RANGES), Takes::Fields, Change::Freely),
    ("null_value", COLUMNS & !GEO, Takes::FieldValue, Change::Never),
    ("null_value", GEO, Takes::Point, Change::Never),
    ("ignore_malformed", PARSED | GEO, Takes::Inherited(|basis| basis.ignores_malformed), Change::Freely),
    ("coerce", NUMBER | SCALED | RANGES, Takes::Inherited(|basis| !basis.refuses_coercion), Change::Freely),
    ("scaling_factor", SCALED, Takes::Factor, Change::Never),
    ("format", DATE | DATE_RANGE, Takes::Text(date::DEFAULT_PATTERN), Change::Never),
    ("format", NANOS, Takes::Text(date::NANOS_PATTERN), Change::Never),
    (
        "locale",
        DATE | NANOS | DATE_RANGE,
        Takes::OneOf(&["ROOT", "root", "en", "ENGLISH", "en_US", "en-US"]),
        Change::Freely,
    ),
    ("ignore_z_value", GEO, Takes::Flag(true), Change::Freely),
    ("ignore_above", TERMS, Takes::Count(i32::MAX as u32), Change::Freely),
    ("normalizer", KEYWORD | WILDCARD, Takes::Name, Change::Never),
    ("split_queries_on_whitespace", KEYWORD, Takes::Flag(false), Change::Freely),
    ("split_queries_on_whitespace", FLATTENED, Takes::OneOf(&["false"]), Change::Freely),
    ("value", CONSTANT, Takes::FieldValue, Change::Once),
    ("depth_limit", FLATTENED, Takes::Count(20), Change::Freely),
    ("analyzer", FULL_TEXT | MATCH_ONLY | TOKEN_COUNT, Takes::Text("default"), Change::Never),
    ("search_analyzer", FULL_TEXT | MATCH_ONLY, Takes::Name, Change::Freely),
    ("search_quote_analyzer", FULL_TEXT | MATCH_ONLY, Takes::Name, Change::Freely),
    ("position_increment_gap", TEXT, Takes::Count(100), Change::Never),
    ("enable_position_increments", TOKEN_COUNT, Takes::Flag(true), Change::Never),
    ("max_shingle_size", AS_YOU_TYPE, Takes::Count(3), Change::Never),
    ("norms", FULL_TEXT, Takes::Flag(true), Change::ToFalse),
    ("norms", KEYWORD | MATCH_ONLY, Takes::OneOf(&["false"]), Change::ToFalse),
    ("index_options", FULL_TEXT, Takes::OneOf(&["positions", "docs", "freqs", "offsets"]), Change::Never),
    ("index_options", KEYWORD | FLATTENED, Takes::OneOf(&["docs"]), Change::Never),
    ("similarity", FULL_TEXT | KEYWORD | FLATTENED, Takes::Text("default"), Change::Never),
    ("fielddata", TEXT, Takes::OneOf(&["false"]), Change::Never),
    ("index_phrases", TEXT, Takes::OneOf(&["false"]), Change::Never),
    ("contexts", COMPLETION, Takes::Contexts, Change::Never),
    ("analyzer", COMPLETION, Takes::Text("simple"), Change::Never),
    ("search_analyzer", COMPLETION, Takes::Name, Change::Freely),
    ("preserve_separators", COMPLETION, Takes::Flag(true), Change::Never),
    ("preserve_position_increments", COMPLETION, Takes::Flag(true), Change::Never),
    ("max_input_length", COMPLETION, Takes::Count(50), Change::Freely),
    // These ask for structures that Ostraca does without, or matter only in modes that it lacks. They change no answer.
    ("eager_global_ordinals", TEXT | KEYWORD | FLATTENED, Takes::Flag(false), Change::Freely),
    ("index_prefixes", TEXT, Takes::Prefixes, Change::Never),
    ("term_vector", FULL_TEXT, Takes::OneOf(TERM_VECTORS), Change::Never),
    ("synthetic_source_keep", ALL, Takes::OneOf(&["none", "arrays", "all"]), Change::Freely),
    ("time_series_dimension", KEYWORD | NUMBER | BOOLEAN_OR_IP, Takes::Flag(false), Change::Never),
    ("time_series_metric", NUMBER | SCALED | GEO, Takes::Name, Change::Never),
];

/// A field's type and its parameters, checked.
pub(crate) struct Parameters<'a> {
    pub(crate) field: &'a str,
    pub(crate) type_name: &'static str,
    pub(crate) basis: &'a Basis,
    types: Types,
    /// But for those at their defaults.
    pub(crate) values: Map<String, Value>,
}

impl<'a> Parameters<'a> {
    pub(crate) fn read(
        field: &'a str,
        type_name: &str,
        definition: &Map<String, Value>,
        basis: &'a Basis,
    ) -> Result<Self, Error> {
        let unknown =
            || Error::Definition(format!("field [{field}] has the unsupported type [{}]", preview(type_name)));
        let &(type_name, types) = TYPES.iter().find(|(name, _)| *name == type_name).ok_or_else(unknown)?;
        let mut parameters = Self { field, type_name, basis, types, values: Map::new() };
        for (key, value) in definition.iter().filter(|(key, _)| !matches!(key.as_str(), "type" | "fields")) {
            let takes = parameters.takes(key).ok_or_else(|| parameters.refuse(key, "is not supported"))?;
            if let Some(value) = takes.read(value).map_err(|problem| parameters.refuse(key, &problem))? {
                parameters.values.insert(key.clone(), value);
            }
        }
        parameters.values.sort_keys();
        Ok(parameters)
    }

    fn takes(&self, key: &str) -> Option<Takes> {
        match PARAMETERS.iter().find(|(name, types, ..)| *name == key && types & self.types != 0)? {
            (_, _, Takes::Inherited(default), _) => Some(Takes::Flag(default(self.basis))),
            (_, _, takes, _) => Some(*takes),
        }
    }

    /// Like the two below, it gives the default of a parameter that was left out. One that the type lacks is off.
    pub(crate) fn flag(&self, key: &str) -> bool {
        matches!(self.takes(key), Some(Takes::Flag(default)) if default != self.values.contains_key(key))
    }

    pub(crate) fn count(&self, key: &str) -> Option<u32> {
        let Takes::Count(default) = self.takes(key)? else { return None };
        Some(self.values.get(key).and_then(Value::as_u64).map_or(default, |count| count as u32))
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key).and_then(Value::as_str).or(match self.takes(key)? {
            Takes::Text(default) | Takes::OneOf(&[default, ..]) => Some(default),
            _ => None,
        })
    }

    pub(crate) fn invalid(&self, key: &str, error: impl std::fmt::Display) -> Error {
        self.refuse(key, &format!("is invalid: {error}"))
    }

    pub(crate) fn refuse(&self, key: &str, problem: &str) -> Error {
        let (key, field, type_name) = (preview(key), self.field, self.type_name);
        Error::Definition(format!("parameter [{key}] on field [{field}] of type [{type_name}] {problem}"))
    }
}

/// Fails unless a field that is defined as `old` may from now on be defined as `new`.
pub(crate) fn check_change(old: &Field, new: &Field) -> Result<(), Error> {
    let (name, from, to) = (&old.name, old.type_name, new.type_name);
    if from != to {
        return Err(type_change(name, from, to));
    }
    for (key, _, _, change) in PARAMETERS {
        let (before, after) = (old.parameters.get(*key), new.parameters.get(*key));
        let allowed = match change {
            Change::Never => false,
            Change::Freely => true,
            Change::ToFalse => after == Some(&Value::Bool(false)),
            Change::Once => before.is_none(),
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

/// The items of an array, or else the value alone.
pub(crate) fn one_or_many(json: &Value) -> &[Value] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

/// A string or an array of them.
pub(crate) fn strings(value: &Value) -> Option<Vec<String>> {
    one_or_many(value).iter().map(|item| item.as_str().map(String::from)).collect()
}

impl Takes {
    /// The value in its normal form, or `None` if it is the default.
    fn read(self, value: &Value) -> Result<Option<Value>, String> {
        let text = scalar_text(value);
        let text = text.as_deref();
        match self {
            Self::FieldValue | Self::Point | Self::Name if value.is_null() => Ok(None),
            Self::Flag(_) | Self::Inherited(_) => {
                let flag = flag(value).ok_or("must be true or false")?;
                Ok((!matches!(self, Self::Flag(default) if default == flag)).then(|| flag.into()))
            }
            Self::Count(default) => {
                let count = text.and_then(|text| u32::try_from(text.parse::<i32>().ok()?).ok());
                let count = count.ok_or("must be a whole number, and not negative")?;
                Ok((count != default).then(|| count.into()))
            }
            Self::Text(default) if text == Some(default) => Ok(None),
            Self::Text(_) | Self::Name => Ok(Some(value.as_str().ok_or("must be a string")?.into())),
            Self::OneOf(words) => match words.iter().position(|word| Some(*word) == text) {
                Some(at) => Ok((at > 0).then(|| words[at].into())),
                None => Err(format!("is only supported as [{}]", words.join(", "))),
            },
            Self::Factor => {
                let factor = text.and_then(|text| text.parse::<f64>().ok()).filter(|n| n.is_finite() && *n > 0.0);
                Ok(Some(factor.ok_or("must be a positive number")?.into()))
            }
            Self::FieldValue => Ok(Some(text.ok_or("must be a string, a number or a boolean")?.into())),
            Self::Point => {
                let point = Point::from_json(value).and_then(Point::checked);
                let Point { lat, lon } = point.map_err(|error| format!("is invalid: {error}"))?;
                Ok(Some(json!({ "lat": lat, "lon": lon })))
            }
            Self::Labels => {
                let labels = value.as_object().filter(|labels| labels.values().all(Value::is_string));
                Ok((!labels.ok_or("must be an object of strings")?.is_empty()).then(|| value.clone()))
            }
            Self::Fields => {
                let names = strings(value).filter(|names| names.len() <= 64).ok_or("must be at most 64 names")?;
                Ok((!names.is_empty()).then(|| names.into()))
            }
            Self::Contexts => {
                let contexts = Context::parse_all(value)?;
                Ok((!contexts.is_empty()).then(|| contexts.iter().map(Context::to_json).collect()))
            }
            Self::Prefixes => prefixes(value).map(Some).ok_or("must have 1 <= [min_chars] <= [max_chars] < 20".into()),
        }
    }
}

fn prefixes(value: &Value) -> Option<Value> {
    let mut lengths = [2, 5];
    for (key, length) in value.as_object()? {
        lengths[["min_chars", "max_chars"].iter().position(|name| name == key)?] = scalar_text(length)?.parse().ok()?;
    }
    let [least, most]: [u32; 2] = lengths;
    (1 <= least && least <= most && most < 20).then(|| json!({ "min_chars": least, "max_chars": most }))
}
