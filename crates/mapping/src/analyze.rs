//! Turns a document's source into the values that an index holds, in one pass over its bytes.
//!
//! Everything that can refuse a document happens here, so that indexing what comes out cannot fail.

use serde_json::Value;

use crate::analyzed::Analyzed;
use crate::error::{Error, preview};
use crate::field::{Field, FieldId, FieldKind};
use crate::geo::{Point, geohash};
use crate::json::{Reader, Scalar, Shape};
use crate::tree::{Alias, Dynamic, Mapping, Node, Object, split_path};
use crate::{completion, ip};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Analysis {
    Complete,
    /// The document has a field that the mapping must [`grow`](Mapping::grow) first.
    Incomplete,
}

/// Why a pass over a document ended early.
enum Stop {
    Incomplete,
    Refused(Box<Error>),
}

impl From<Error> for Stop {
    #[cold]
    fn from(error: Error) -> Self {
        Self::Refused(Box::new(error))
    }
}

impl Mapping {
    /// Appends one document to `out`, unless it is refused or incomplete. A source that passes is valid JSON
    /// throughout, and gives the same result with the same mapping every time.
    pub fn analyze(&self, source: &[u8], routing: Option<&str>, out: &mut Analyzed) -> Result<Analysis, Error> {
        let mut scratch = out.scratch.take().unwrap_or_default();
        let added = out.add(|out| {
            if let Some(routing) = routing {
                let pushed = out.push_keyword(FieldId::ROUTING, routing.as_bytes());
                pushed.map_err(|cause| Error::Document(format!("failed to parse [_routing]: {cause}")))?;
            }
            Reader::document(source, &mut scratch, |reader| object_value(reader, &self.root, Dynamic::Add, out))
        });
        out.scratch = Some(scratch);
        match added {
            Ok(()) => Ok(Analysis::Complete),
            Err(Stop::Incomplete) => Ok(Analysis::Incomplete),
            Err(Stop::Refused(error)) => Err(*error),
        }
    }
}

/// Where a key of a document leads.
pub(crate) enum Target<'m> {
    /// With the `dynamic` that it inherits.
    Object(&'m Object, Dynamic),
    /// A dotted key has run into a nested object, and so stands for one of those that has only the rest of the key.
    Within(&'m Object, Dynamic, String),
    Field(&'m Field),
    Ignored,
    Unmapped,
}

/// Follows `key`, which may be dotted, from `object`, in which `dynamic` holds.
#[inline]
pub(crate) fn resolve<'m>(object: &'m Object, dynamic: Dynamic, key: &str) -> Result<Target<'m>, Error> {
    match object.children.get(key) {
        Some(Node::Field(field)) => Ok(Target::Field(field)),
        Some(Node::Object(inner)) => Ok(Target::Object(inner, dynamic)),
        Some(Node::Alias(alias)) => Err(not_writable(alias)),
        None => resolve_parts(object, dynamic, key),
    }
}

fn resolve_parts<'m>(object: &'m Object, dynamic: Dynamic, key: &str) -> Result<Target<'m>, Error> {
    object.check_key(key).map_err(Error::Document)?;
    let (name, rest) = split_path(key);
    match (object.children.get(name).zip(rest), dynamic) {
        (Some((Node::Object(inner), _)), _) if inner.disabled => Ok(Target::Ignored),
        (Some((Node::Object(inner), rest)), _) if inner.nesting.is_some() => {
            Ok(Target::Within(inner, inner.dynamic.unwrap_or(dynamic), rest.to_owned()))
        }
        (Some((Node::Object(inner), rest)), _) => resolve(inner, inner.dynamic.unwrap_or(dynamic), rest),
        (Some((Node::Field(field), _)), _) => Err(not_an_object(field)),
        (Some((Node::Alias(alias), _)), _) => Err(not_writable(alias)),
        (None, Dynamic::Add) => Ok(Target::Unmapped),
        (None, Dynamic::Ignore) => Ok(Target::Ignored),
        (None, Dynamic::Refuse) => {
            let object = if object.path.is_empty() { "_doc" } else { &object.path };
            Err(Error::Strict { object: object.to_owned(), field: preview(name) })
        }
    }
}

fn object_value(reader: &mut Reader, object: &Object, inherited: Dynamic, out: &mut Analyzed) -> Result<(), Stop> {
    let dynamic = object.dynamic.unwrap_or(inherited);
    match reader.shape() {
        _ if object.disabled => Ok(reader.skip()?),
        Shape::Object => within(object, out, |out| {
            reader.object(|reader, key| {
                let target = resolve(object, dynamic, reader.key(key))?;
                member_value(reader, target, out)
            })
        }),
        Shape::Array => reader.array(|reader| object_value(reader, object, inherited, out)),
        Shape::Scalar if reader.scalar()? == Scalar::Null => Ok(()),
        Shape::Scalar => {
            Err(Error::Document(format!("field [{}] is mapped as an object, but has a concrete value", object.path))
                .into())
        }
    }
}

/// Has `fill` push the values of one `object`.
#[inline]
fn within(
    object: &Object,
    out: &mut Analyzed,
    fill: impl FnOnce(&mut Analyzed) -> Result<(), Stop>,
) -> Result<(), Stop> {
    match object.nesting {
        Some(nesting) => out.add_object(nesting, fill),
        None => fill(out),
    }
}

#[inline]
fn member_value(reader: &mut Reader, target: Target, out: &mut Analyzed) -> Result<(), Stop> {
    match target {
        Target::Field(field) => field_value(reader, field, out),
        Target::Object(inner, inherited) => object_value(reader, inner, inherited, out),
        Target::Within(inner, dynamic, key) => dotted_value(reader, inner, resolve(inner, dynamic, &key)?, out),
        Target::Unmapped if reader.look_ahead(|_| Ok(()))?.is_some() => Err(Stop::Incomplete),
        Target::Unmapped | Target::Ignored => Ok(reader.skip()?),
    }
}

#[cold]
fn dotted_value(reader: &mut Reader, nested: &Object, target: Target, out: &mut Analyzed) -> Result<(), Stop> {
    within(nested, out, |out| member_value(reader, target, out))
}

fn field_value(reader: &mut Reader, field: &Field, out: &mut Analyzed) -> Result<(), Stop> {
    match reader.shape() {
        _ if field.kind.is_structured() => {
            Ok(push_structured(field, &reader.value()?, out).map_err(|cause| unfit(field, &cause))?)
        }
        Shape::Scalar => {
            let value = reader.scalar()?;
            for field in field.with_multi_fields() {
                push(field, value, out).map_err(|cause| unfit(field, &cause))?;
            }
            Ok(())
        }
        Shape::Array => reader.array(|reader| field_value(reader, field, out)),
        Shape::Object => Err(not_an_object(field).into()),
    }
}

/// Multi-fields get a point as its geohash, and an input as its text.
fn push_structured(field: &Field, json: &Value, out: &mut Analyzed) -> Result<(), Error> {
    let share = |text: &str, out: &mut Analyzed| {
        field.multi_fields.iter().try_for_each(|multi| push(multi, Scalar::String(text), out))
    };
    match &field.kind {
        FieldKind::GeoPoint(rules) => rules.for_each(json, &mut |point| {
            let Some(steps) = point.or_else(|| field.null_point()).map(Point::steps) else { return Ok(()) };
            if field.indexed || field.doc_values {
                out.push_number(field.id, steps.code());
            }
            if field.multi_fields.is_empty() {
                return Ok(());
            }
            share(&geohash::name(geohash::cell(steps, geohash::MAX_LETTERS), geohash::MAX_LETTERS), out)
        }),
        FieldKind::Completion(completion) => completion::for_each_input(json, &mut |text, weight| {
            completion.term(text, weight)?.map_or(Ok(()), |term| out.push_keyword(field.id, &term))?;
            share(text, out)
        }),
        _ => Ok(()),
    }
}

#[inline]
fn push(field: &Field, value: Scalar, out: &mut Analyzed) -> Result<(), Error> {
    if !field.indexed && !field.doc_values {
        return Ok(());
    }
    let Some(text) = text_of(field, value)? else { return Ok(()) };
    match &field.kind {
        FieldKind::Text { norms, position_increment_gap } => {
            out.push_text(field.id, *norms, *position_increment_gap, text)?;
        }
        FieldKind::Keyword { .. } => out.push_keyword(field.id, text.as_bytes())?,
        FieldKind::Ip => out.push_keyword(field.id, &ip::parse(text)?)?,
        FieldKind::Number(number) => out.push_number(field.id, number.code(text, field.coerce)?),
        FieldKind::Date(_) | FieldKind::DateNanos(_) | FieldKind::Boolean => {
            out.push_number(field.id, field.kind.code(text)?)
        }
        FieldKind::GeoPoint(rules) => {
            rules.point(text)?.into_iter().for_each(|point| out.push_number(field.id, point.steps().code()));
        }
        FieldKind::Completion(completion) => {
            completion.term(text, 1)?.map_or(Ok(()), |term| out.push_keyword(field.id, &term))?;
        }
    }
    Ok(())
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

fn not_an_object(field: &Field) -> Error {
    unfit(field, &"it cannot hold an object")
}

fn not_writable(alias: &Alias) -> Error {
    Error::Document(format!("cannot write to the field alias [{}]", alias.name))
}

fn unfit(field: &Field, cause: &dyn std::fmt::Display) -> Error {
    Error::Document(format!("failed to parse field [{}] of type [{}]: {cause}", field.name, field.kind.name()))
}
