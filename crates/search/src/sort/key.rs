//! The `sort` of a request.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::distance::{self, Distance};
use super::nested::NestedSort;
use crate::options::{Options, one_or_many};
use crate::{Error, Query};

/// One key of a sort, as written.
#[derive(Clone, Debug, Serialize)]
pub struct SortKey {
    pub(super) field: String,
    pub(super) descending: bool,
    pub(super) missing: Missing,
    pub(super) mode: Option<Mode>,
    pub(super) unmapped_type: Option<String>,
    pub(super) format: Option<String>,
    pub(super) numeric_type: Option<String>,
    pub(super) nested: Option<NestedSort>,
    /// Set for `_geo_distance`, where `field` has the points.
    pub(super) distance: Option<Distance>,
}

/// Where a document without a value goes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Missing {
    First,
    Last,
    As(Value),
}

/// Which value stands for a document that has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Mode {
    Min,
    Max,
    Sum,
    Avg,
    Median,
}

impl SortKey {
    /// Sorts by `field` in its usual direction.
    pub fn by(field: &str) -> Self {
        Self {
            field: field.to_owned(),
            descending: field == "_score",
            missing: Missing::Last,
            mode: None,
            unmapped_type: None,
            format: None,
            numeric_type: None,
            nested: None,
            distance: None,
        }
    }

    pub(crate) fn field(&self) -> &str {
        &self.field
    }

    pub(crate) fn queries_mut(&mut self) -> impl Iterator<Item = &mut Query> {
        self.nested.iter_mut().flat_map(NestedSort::filters_mut)
    }

    /// Reads `field` or `field:order`, as in a URL.
    pub fn from_url(text: &str) -> Result<Self, Error> {
        match text.rsplit_once(':') {
            Some((field, order)) => Self::parse(field, &order.into()),
            None => Ok(Self::by(text)),
        }
    }

    /// Keys that share an object apply in the order written.
    pub(crate) fn parse_all(json: &Value) -> Result<Vec<Self>, Error> {
        let mut keys = Vec::new();
        for item in one_or_many(json) {
            match item {
                Value::String(field) => keys.push(Self::by(field)),
                Value::Object(fields) => {
                    for (field, options) in fields {
                        keys.push(Self::parse(field, options)?);
                    }
                }
                _ => return Err(Error::Parsing("each key of [sort] must be a field name or an object".into())),
            }
        }
        Ok(keys)
    }

    fn parse(field: &str, options: &Value) -> Result<Self, Error> {
        let mut key = Self::by(field);
        match (field, options) {
            ("_script", _) => return Err(Error::Parsing("[sort] does not support [_script]".into())),
            ("_geo_distance", _) => return Self::parse_distance(options),
            (_, Value::Object(_)) => key.set_all(options, |_| true)?,
            (_, order) => key.set("order", order)?,
        }
        Ok(key)
    }

    fn parse_distance(json: &Value) -> Result<Self, Error> {
        let (field, distance) = Distance::parse(&mut Options::new("the sort on [_geo_distance]".into(), json)?)?;
        let mut key = Self { distance: Some(distance), ..Self::by(&field) };
        key.set_all(json, |option| distance::SHARED.contains(&option))?;
        if key.mode == Some(Mode::Sum) {
            return Err(Error::IllegalArgument("the sort on [_geo_distance] does not support the [mode] sum".into()));
        }
        Ok(key)
    }

    /// Sets the options in the object `json` that are `wanted`.
    fn set_all(&mut self, json: &Value, wanted: impl Fn(&str) -> bool) -> Result<(), Error> {
        for (option, value) in json.as_object().into_iter().flatten().filter(|(option, _)| wanted(option)) {
            match option.as_str() {
                // The older way to write `nested`.
                "nested_path" if json.get("nested").is_none() => {
                    self.set("nested", &json!({ "path": value, "filter": json["nested_filter"] }))?;
                }
                "nested_filter" if json.get("nested_path").is_some() => {}
                _ => self.set(option, value)?,
            }
        }
        Ok(())
    }

    fn set(&mut self, option: &str, value: &Value) -> Result<(), Error> {
        let field = &self.field;
        let unsupported = || Error::Parsing(format!("the sort on [{field}] does not support [{option}]"));
        let expected = |what| {
            Error::IllegalArgument(format!("[{option}] of the sort on [{field}] must be {what}, found [{value}]"))
        };
        let text = || value.as_str().ok_or_else(|| expected("a string"));
        match option {
            "order" => {
                self.descending = match text()?.to_ascii_lowercase().as_str() {
                    "asc" => false,
                    "desc" => true,
                    _ => return Err(expected("asc or desc")),
                }
            }
            _ if field == "_score" => return Err(unsupported()),
            "missing" => {
                self.missing = match value {
                    Value::Array(_) | Value::Object(_) => return Err(expected("_first, _last or a value")),
                    Value::Null => Missing::Last,
                    _ if value == "_last" => Missing::Last,
                    _ if value == "_first" => Missing::First,
                    _ => Missing::As(value.clone()),
                }
            }
            "mode" => {
                self.mode = Some(match text()?.to_ascii_lowercase().as_str() {
                    "min" => Mode::Min,
                    "max" => Mode::Max,
                    "sum" => Mode::Sum,
                    "avg" => Mode::Avg,
                    "median" => Mode::Median,
                    _ => return Err(expected("min, max, sum, avg or median")),
                })
            }
            "unmapped_type" => self.unmapped_type = Some(text()?.to_owned()),
            "numeric_type" => match text()?.to_ascii_lowercase() {
                name if ["long", "double", "date", "date_nanos"].contains(&name.as_str()) => {
                    self.numeric_type = Some(name)
                }
                _ => return Err(expected("long, double, date or date_nanos")),
            },
            "nested" => self.nested = Some(NestedSort::parse(value)?),
            "format" => self.format = Some(text()?.to_owned()),
            _ => return Err(unsupported()),
        }
        Ok(())
    }
}
