//! What each type of field puts into an index for one value.

use serde_json::Value;

use crate::analyzed::Analyzed;
use crate::error::{Error, preview};
use crate::field::{Field, FieldKind, Form};
use crate::geo::geohash;
use crate::json::{Reader, Scalar};
use crate::{code, completion, flattened, ip};

/// Pushes a value for `field` and its multi-fields. Those that may ignore it do so if it does not fit.
#[inline]
pub(crate) fn push_all(field: &Field, value: Scalar, out: &mut Analyzed) -> Result<(), Error> {
    for field in field.with_multi_fields() {
        if let Err(cause) = push(field, value, out) {
            ignore_or_refuse(field, &cause, out)?;
        }
    }
    Ok(())
}

#[cold]
pub(crate) fn ignore_or_refuse(field: &Field, cause: &dyn std::fmt::Display, out: &mut Analyzed) -> Result<(), Error> {
    if field.ignore_malformed { out.push_ignored(&field.name) } else { Err(unfit(field, cause)) }
}

pub(crate) fn unfit(field: &Field, cause: &dyn std::fmt::Display) -> Error {
    Error::Document(format!("failed to parse field [{}] of type [{}]: {cause}", field.name, field.type_name))
}

#[inline]
fn push(field: &Field, value: Scalar, out: &mut Analyzed) -> Result<(), Error> {
    if !field.indexed && !field.doc_values {
        return Ok(());
    }
    if !matches!(field.form, Form::Plain) {
        return push_derived(field, value, out);
    }
    let Some(text) = text_of(field, value)? else { return Ok(()) };
    match &field.kind {
        FieldKind::Text { norms, position_increment_gap } => {
            out.push_text(field, *norms, *position_increment_gap, text)?;
        }
        FieldKind::Keyword { .. } => out.push_keyword(field.id, text.as_bytes())?,
        FieldKind::Ip => out.push_keyword(field.id, &ip::parse(text)?)?,
        FieldKind::Number(number) => out.push_number(field.id, number.code(text, field.coerce)?),
        FieldKind::Date(_) | FieldKind::DateNanos(_) | FieldKind::Boolean => {
            out.push_number(field.id, field.kind.code(text)?)
        }
        FieldKind::GeoPoint(rules) => out.push_point(field.id, rules.point(text)?.steps()),
        FieldKind::Completion(completion) => completion.push(field, text.into(), out)?,
        FieldKind::Range(_) => field.push_ranges(&text.into(), out)?,
    }
    Ok(())
}

/// For a field that does not hold a value as it comes.
#[inline(never)]
fn push_derived(field: &Field, value: Scalar, out: &mut Analyzed) -> Result<(), Error> {
    match (&field.form, value) {
        (Form::Constant(Some(constant)), _) if value != Scalar::Null && value.text() == &**constant => {}
        (Form::Constant(Some(constant)), _) => {
            return Err(Error::Value(format!(
                "it only takes [{}], not [{}]",
                preview(constant),
                preview(value.text())
            )));
        }
        (Form::Constant(None), _) => return Err(Error::Value("it takes no null and no copy".to_owned())),
        (Form::TokenCount { .. }, _) => {
            if let Some(count) = field.count_tokens(value)? {
                out.push_number(field.id, code::from_i64(count));
            }
        }
        _ => {
            if let Some(text) = text_of(field, value)? {
                out.push_keyword(field.id, &field.term(text)?)?;
            }
        }
    }
    Ok(())
}

impl Field {
    /// What a `token_count` field holds for a value.
    pub(crate) fn count_tokens(&self, value: Scalar) -> Result<Option<i64>, Error> {
        if value == Scalar::Null {
            return Ok(self.null_value.as_deref().and_then(|count| count.parse().ok()));
        }
        let stream = self.analyzer().stream(value.text())?;
        Ok(Some(match self.form {
            Form::TokenCount { counts_gaps: true } => stream.positions.into(),
            _ => stream.tokens.chunk_by(|a, b| a.position == b.position).count() as i64,
        }))
    }
}

/// Pushes the value that is next, which a flattened field has at `key`.
#[inline(never)]
pub(crate) fn push_flattened(
    reader: &mut Reader,
    field: &Field,
    mut key: String,
    out: &mut Analyzed,
) -> Result<(), Error> {
    let keyed = field.keyed().filter(|_| field.indexed || field.doc_values);
    let (Some(keyed), &Form::Flattened { depth_limit }) = (keyed, &field.form) else { return reader.skip() };
    let pushed = flattened::for_each_leaf(reader, &mut key, depth_limit, &mut |key, value| {
        let Some(text) = text_of(field, value)? else { return Ok(()) };
        if key.contains('\0') {
            return Err(Error::Value(format!("the key [{}] holds a zero", preview(key).escape_debug())));
        }
        out.push_keyword(field.id, text.as_bytes())?;
        out.push_keyword(keyed.id, flattened::term(key, text).as_bytes())
    });
    pushed.map_err(|cause| unfit(field, &cause))
}

/// Multi-fields get a point as its geohash, and an input as its text.
pub(crate) fn push_structured(field: &Field, json: &Value, out: &mut Analyzed) -> Result<(), Error> {
    let share = |text: &str, out: &mut Analyzed| {
        field.multi_fields.iter().try_for_each(|multi| push(multi, Scalar::String(text), out))
    };
    match &field.kind {
        FieldKind::GeoPoint(rules) => field.points(*rules, json).try_for_each(|point| {
            let steps = match point {
                Err(_) if field.ignore_malformed => return out.push_ignored(&field.name),
                point => point?.steps(),
            };
            if field.indexed || field.doc_values {
                out.push_point(field.id, steps);
            }
            if field.multi_fields.is_empty() {
                return Ok(());
            }
            share(&geohash::name(geohash::cell(steps, geohash::MAX_LETTERS), geohash::MAX_LETTERS), out)
        }),
        FieldKind::Completion(completion) => completion::for_each_input(json, &mut |input| {
            completion.push(field, input, out)?;
            share(input.text, out)
        }),
        _ => field.push_ranges(json, out),
    }
}

/// The text that `field` reads for a value of a document, unless that is no value to it.
#[inline]
pub(crate) fn text_of<'a>(field: &'a Field, value: Scalar<'a>) -> Result<Option<&'a str>, Error> {
    let text = match (value, &field.kind) {
        (Scalar::String(_), FieldKind::Number(_)) if !field.coerce => {
            return Err(Error::Value("a number may not come as a string, since [coerce] is false".to_owned()));
        }
        (Scalar::Null, _) | (Scalar::String(""), FieldKind::Number(_)) => field.null_value.as_deref(),
        (Scalar::String(""), FieldKind::Boolean) => Some("false"),
        _ => Some(value.text()),
    };
    Ok(text.filter(
        |text| !matches!(field.kind, FieldKind::Keyword { ignore_above } if is_longer(text, ignore_above as usize)),
    ))
}

/// Whether `text` has more than `limit` UTF-16 units.
#[inline]
fn is_longer(text: &str, limit: usize) -> bool {
    text.len() > limit && (text.is_ascii() || text.encode_utf16().nth(limit).is_some())
}
