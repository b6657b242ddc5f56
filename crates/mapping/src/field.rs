//! A mapped field, and how its values are read.

use std::borrow::Cow;
use std::sync::Arc;

use analysis::Analyzer;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::basis::Similarity;
use crate::completion::Completion;
use crate::date::DateFormat;
use crate::error::{Error, preview};
use crate::number::NumberType;
use crate::{code, geo, ip, tree};

/// A field's ordinal. Fields are only ever added, so it holds for the life of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldId(pub u32);

impl FieldId {
    pub const ID: Self = Self(0);
    pub const ROUTING: Self = Self(1);
    /// The names of the fields in which a document has a malformed value.
    pub const IGNORED: Self = Self(2);
    /// The ordinals below this one are kept for metadata fields.
    pub(crate) const FIRST_MAPPED: Self = Self(8);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub id: FieldId,
    /// The full dotted name.
    pub name: String,
    pub kind: FieldKind,
    pub indexed: bool,
    pub doc_values: bool,
    /// Whether `stored_fields` shows it. Its values are read from the source, like those of any other.
    pub stored: bool,
    pub(crate) type_name: &'static str,
    pub(crate) form: Form,
    pub(crate) readers: Readers,
    pub(crate) detail: Detail,
    pub(crate) similarity: Similarity,
    pub(crate) ignore_malformed: bool,
    /// The full names of other fields that get its values too.
    pub(crate) copy_to: Vec<String>,
    /// Whether it is a multi-field that the type of another brings along, and so is in no definition.
    pub(crate) implied: bool,
    /// Whether a number may come as a string, or with a fraction that its type cannot hold.
    pub(crate) coerce: bool,
    /// The text that stands in for `null`.
    pub(crate) null_value: Option<String>,
    /// The other ways in which each value is indexed.
    pub(crate) multi_fields: Vec<Field>,
    /// The parameters that all of the above came from, but for those at their defaults.
    pub(crate) parameters: Map<String, Value>,
}

/// How a field gets from a document's value to one of its kind.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Plain,
    Normalized,
    /// Every document has the same value, once that is known.
    Constant(Option<Arc<str>>),
    TokenCount {
        counts_gaps: bool,
    },
    Flattened {
        depth_limit: u32,
    },
    /// The hidden half of a flattened field.
    Keyed,
    /// One of the two hidden parts of a range field.
    End,
}

impl Form {
    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self, Self::Keyed | Self::End)
    }
}

/// The analyzers for documents, for queries, and for phrases in queries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Readers {
    pub(crate) index: Analyzer,
    pub(crate) search: Analyzer,
    pub(crate) quote: Analyzer,
}

/// What a search may know of where a term occurs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    Documents,
    Frequencies,
    Positions,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FieldKind {
    Text {
        /// Whether the field's length counts in scores.
        norms: bool,
        position_increment_gap: u32,
    },
    Keyword {
        /// Values of more UTF-16 units than this are left out.
        ignore_above: u32,
    },
    Number(NumberType),
    /// In milliseconds.
    Date(DateFormat),
    DateNanos(DateFormat),
    Boolean,
    Ip,
    /// Its column holds the codes of [`geo::Steps`].
    GeoPoint(geo::Rules),
    Completion(Completion),
    /// Of numbers, dates or addresses.
    Range(Box<FieldKind>),
}

impl Field {
    /// The `type` in its definition.
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The analyzer for documents. Like the two below, that of a keyword gives one token, through its normalizer.
    #[inline]
    pub fn analyzer(&self) -> &Analyzer {
        &self.readers.index
    }

    pub fn search_analyzer(&self) -> &Analyzer {
        &self.readers.search
    }

    /// The analyzer for phrases.
    pub fn quote_analyzer(&self) -> &Analyzer {
        &self.readers.quote
    }

    /// The term for `text` in a keyword, ip or text field. A normalizer applies, and an analyzer does not.
    pub fn term(&self, text: &str) -> Result<Vec<u8>, Error> {
        match self.form {
            Form::Normalized => Ok(self.analyzer().normalize(text)?.into()),
            _ => self.kind.term(text),
        }
    }

    /// Whether a query's text goes through [`search_analyzer`](Self::search_analyzer). If not, it is one value.
    pub fn splits_queries(&self) -> bool {
        matches!(self.kind, FieldKind::Text { .. }) || self.readers.search != self.readers.index
    }

    pub fn has_positions(&self) -> bool {
        matches!(self.kind, FieldKind::Text { .. }) && self.detail == Detail::Positions
    }

    pub fn similarity(&self) -> Similarity {
        if self.is_scored() { self.similarity } else { Similarity::Boolean }
    }

    /// Whether its type lets a similarity score its terms. If not, each scores its boost.
    pub fn is_scored(&self) -> bool {
        !matches!(self.type_name, "match_only_text" | "wildcard" | "constant_keyword")
    }

    /// The user's own labels.
    pub fn meta(&self) -> Option<&Map<String, Value>> {
        self.parameters.get("meta")?.as_object()
    }

    /// Whether it is meant for prefixes that stand for any number of terms.
    pub fn indexes_prefixes(&self) -> bool {
        self.implied || self.type_name() == "search_as_you_type" || self.parameters.contains_key("index_prefixes")
    }

    /// Whether it is a multi-field that the type of another brings along.
    pub fn is_implied(&self) -> bool {
        self.implied
    }

    /// The last part of the name.
    pub(crate) fn leaf_name(&self) -> &str {
        tree::leaf(&self.name)
    }

    pub(crate) fn with_multi_fields(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.multi_fields)
    }

    /// The points in a document's value, with the one that stands in for `null`.
    pub(crate) fn points(&self, rules: geo::Rules, json: &Value) -> impl Iterator<Item = Result<geo::Point, Error>> {
        let null = || self.null_value.as_deref().map(geo::Point::from_text);
        rules.points(json).into_iter().filter_map(move |point| point.or_else(null))
    }

    /// The field's definition, as `GET _mapping` shows it.
    pub fn to_json(&self) -> Value {
        let mut json = Map::from_iter([("type".to_owned(), self.type_name.into())]);
        json.extend(self.parameters.clone());
        if self.type_name == "search_as_you_type" {
            json.insert("doc_values".to_owned(), false.into());
            json.entry("max_shingle_size").or_insert(3.into());
        }
        if let FieldKind::Completion(completion) = &self.kind {
            json.entry("analyzer").or_insert("simple".into());
            json.insert("preserve_separators".to_owned(), completion.preserve_separators.into());
            json.insert("preserve_position_increments".to_owned(), completion.preserve_position_increments.into());
            json.insert("max_input_length".to_owned(), completion.max_input_length.into());
        }
        let mut defined = self.multi_fields.iter().filter(|field| !field.implied).peekable();
        if defined.peek().is_some() {
            let fields = defined.map(|field| (field.leaf_name(), field.to_json()));
            json.insert("fields".to_owned(), fields.collect());
        }
        json.into()
    }
}

impl FieldKind {
    /// The `type` in a mapping.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Text { .. } => "text",
            Self::Keyword { .. } => "keyword",
            Self::Number(number) => number.name(),
            Self::Date(_) => "date",
            Self::DateNanos(_) => "date_nanos",
            Self::Boolean => "boolean",
            Self::Ip => "ip",
            Self::GeoPoint(_) => "geo_point",
            Self::Completion(_) => "completion",
            Self::Range(bounds) => match **bounds {
                Self::Number(NumberType::Integer) => "integer_range",
                Self::Number(NumberType::Long) => "long_range",
                Self::Number(NumberType::Float) => "float_range",
                Self::Number(_) => "double_range",
                Self::Date(_) => "date_range",
                _ => "ip_range",
            },
        }
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::Date(_) | Self::DateNanos(_))
    }

    /// Whether its values have parts, so that only the queries and aggregations made for the type can read them.
    #[inline]
    pub fn is_structured(&self) -> bool {
        matches!(self, Self::GeoPoint(_) | Self::Completion(_) | Self::Range(_))
    }

    /// The [`code`] that a number, date or boolean field gives to a document's value.
    #[inline]
    pub fn code(&self, text: &str) -> Result<u64, Error> {
        match (self, text) {
            (Self::Number(number), _) => number.code(text, true),
            (Self::Date(format), _) => format.read(text).map(code::from_i64),
            (Self::DateNanos(format), _) => format.read_nanos(text).map(code::from_i64),
            (Self::Boolean, "true") => Ok(code::from_i64(1)),
            (Self::Boolean, "false") => Ok(code::from_i64(0)),
            (Self::Boolean, _) => Err(Error::Value(format!("[{}] is neither [true] nor [false]", preview(text)))),
            _ => Err(Error::Value(format!("a field of type [{}] cannot be compared with a value", self.name()))),
        }
    }

    /// The number that a code of this field stands for: milliseconds or nanoseconds for a date, 0 or 1 for a boolean.
    #[inline]
    pub fn to_f64(&self, code: u64) -> f64 {
        match self {
            Self::Number(number) => number.to_f64(code),
            _ => code::to_i64(code) as f64,
        }
    }

    /// A code of this field as a reply shows it, where a date is in `format` or else in the field's own.
    pub fn show(&self, code: u64, format: Option<&DateFormat>) -> Value {
        match self {
            Self::Number(number) => number.to_json(code),
            Self::Date(own) => format.unwrap_or(own).print(code::to_i64(code), &TimeZone::UTC).into(),
            Self::DateNanos(own) => format.unwrap_or(own).print_nanos(code::to_i64(code), &TimeZone::UTC).into(),
            Self::GeoPoint(_) => {
                let geo::Point { lat, lon } = geo::Point::from_code(code);
                format!("{lat:?}, {lon:?}").into()
            }
            _ => (code::to_i64(code) != 0).into(),
        }
    }

    /// The term for `text` in a keyword, ip or text field, without analysis.
    pub fn term(&self, text: &str) -> Result<Vec<u8>, Error> {
        match self {
            Self::Ip => ip::parse(text).map(Vec::from),
            _ => Ok(text.into()),
        }
    }

    /// The way back from [`term`](Self::term).
    pub fn print_term(&self, term: &[u8]) -> String {
        match self {
            Self::Ip => ip::print(term),
            _ => String::from_utf8_lossy(term).into_owned(),
        }
    }
}

/// A string, number or boolean as the text that every kind of field reads its values from.
pub fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}
