//! The range types, whose values each run from one number, date or address to another.
//!
//! Two hidden fields hold the first and the last of each, so that a query on ranges is two on columns. A column sorts a
//! document's values, though, and so forgets which ends belong together. The field itself has each pair as a term.

use jiff::tz::TimeZone;
use serde_json::Value;

use crate::analyzed::Analyzed;
use crate::date::{DateFormat, Round};
use crate::error::{Error, preview};
use crate::field::{Field, FieldKind, Form, scalar_text};
use crate::{code, ip};

/// The last parts of the hidden fields' names.
pub(crate) const ENDS: [&str; 2] = ["_first", "_last"];

/// The first and last value of a range, each an address or a [`code`].
pub type Ends = [u128; 2];

impl Field {
    /// The hidden fields of a range field.
    pub fn ends(&self) -> Option<&[Self; 2]> {
        self.multi_fields.first_chunk().filter(|[first, _]| first.form == Form::End)
    }

    /// Pushes the ranges in a document's value.
    pub(crate) fn push_ranges(&self, json: &Value, out: &mut Analyzed) -> Result<(), Error> {
        let Some(fields) = self.ends().filter(|_| self.indexed || self.doc_values) else { return Ok(()) };
        for_each_range(json, &mut |range| {
            let (ends, mut term) = (fields[0].read_range(range)?, Vec::new());
            for (field, end) in fields.iter().zip(ends) {
                if field.kind == FieldKind::Ip {
                    term.extend(end.to_be_bytes());
                    out.push_keyword(field.id, &end.to_be_bytes())?;
                } else {
                    term.extend((end as u64).to_be_bytes());
                    out.push_number(field.id, end as u64);
                }
            }
            out.push_keyword(self.id, &term)
        })
    }

    /// For a hidden field: one range of a document.
    fn read_range(&self, json: &Value) -> Result<Ends, Error> {
        let bounds = match (json, &self.kind) {
            (Value::Object(bounds), _) => bounds,
            (Value::String(network), FieldKind::Ip) if network.contains('/') => {
                return ip::network(network).map(|(first, last)| [first, last].map(u128::from_be_bytes));
            }
            _ => return Err(Error::Value("a range must be an object of [gt] or [gte], and [lt] or [lte]".to_owned())),
        };
        let greatest = if self.kind == FieldKind::Ip { u128::MAX } else { u64::MAX.into() };
        let (mut first, mut last) = (Some(0), Some(greatest));
        for (key, bound) in bounds.iter().filter(|(_, bound)| !bound.is_null()) {
            match key.as_str() {
                "gte" => first = Some(self.read_bound(bound)?),
                "gt" => first = self.read_bound(bound)?.checked_add(1),
                "lte" => last = Some(self.read_bound(bound)?),
                "lt" => last = self.read_bound(bound)?.checked_sub(1),
                _ => return Err(Error::Value(format!("a range does not support [{}]", preview(key)))),
            }
        }
        let ends = first.zip(last).filter(|(first, last)| first <= last);
        ends.map(Ends::from).ok_or_else(|| Error::Value("the range holds no value".to_owned()))
    }

    fn read_bound(&self, json: &Value) -> Result<u128, Error> {
        let refusal = |problem: &str| Error::Value(format!("the bound [{}] {problem}", preview(&json.to_string())));
        let text = scalar_text(json).ok_or_else(|| refusal("is no single value"))?;
        match &self.kind {
            FieldKind::Number(_) if json.is_string() && !self.coerce => Err(refusal("is text, and [coerce] is false")),
            FieldKind::Number(number) => number.code(&text, self.coerce).map(u128::from),
            // A replay must index the same.
            FieldKind::Date(_) if text.starts_with("now") => Err(refusal("may not depend on the present time")),
            FieldKind::Date(format) => {
                Ok(code::from_i64(format.evaluate(&text, 0, &TimeZone::UTC, Round::Down)?).into())
            }
            _ => ip::parse(&text).map(u128::from_be_bytes),
        }
    }
}

/// The way back from a term of a range field.
pub fn ends_of(term: &[u8]) -> Ends {
    let halves: [_; 2] = term.split_at(term.len() / 2).into();
    halves.map(|half| half.iter().fold(0, |end, &byte| end << 8 | u128::from(byte)))
}

pub(crate) fn for_each_range(json: &Value, visit: &mut dyn FnMut(&Value) -> Result<(), Error>) -> Result<(), Error> {
    match json {
        Value::Array(items) => items.iter().try_for_each(|item| for_each_range(item, visit)),
        Value::Null => Ok(()),
        range => visit(range),
    }
}

/// A range as `fields` shows it, given its JSON and the kind of its bounds.
pub(crate) fn show(json: &str, kind: &FieldKind, format: Option<&DateFormat>) -> Option<Value> {
    let mut range: Value = serde_json::from_str(json).ok()?;
    for bound in range.as_object_mut().into_iter().flat_map(|bounds| bounds.values_mut()) {
        if let Some(shown) = scalar_text(bound).and_then(|text| kind.show_text(&text, format)) {
            *bound = shown;
        }
    }
    Some(range)
}
