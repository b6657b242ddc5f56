//! Turns a document's source into the values that an index holds, in one pass over its bytes.
//!
//! Everything that can refuse a document happens here, so that indexing what comes out cannot fail.

use crate::analyzed::Analyzed;
use crate::error::{Error, preview};
use crate::field::{Field, FieldId, Form};
use crate::index::{ignore_or_refuse, push_all, push_flattened, push_structured, unfit};
use crate::json::{Reader, Scalar, Shape};
use crate::tree::{Alias, Dynamic, Mapping, Node, Object, split_path};

const NO_OBJECT: &str = "it cannot hold an object";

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
            out.completions = self.start_completions(source)?;
            Reader::document(source, &mut scratch, |reader| self.object_value(reader, &self.root, Dynamic::Add, out))?;
            self.check_timestamp(out).map_err(Stop::from)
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
    /// A dotted key has run into a flattened field, with this left of it.
    Key(&'m Field, String),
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

/// The same, but on through nested objects, of which it also gives the number.
pub(crate) fn resolve_fully<'m>(object: &'m Object, dynamic: Dynamic, key: &str) -> Result<(Target<'m>, usize), Error> {
    match resolve(object, dynamic, key)? {
        Target::Within(inner, dynamic, key) => resolve_fully(inner, dynamic, &key).map(|(end, depth)| (end, depth + 1)),
        target => Ok((target, 0)),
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
        (Some((Node::Field(field), rest)), _) if field.keyed().is_some() => Ok(Target::Key(field, rest.to_owned())),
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

impl Mapping {
    fn object_value(
        &self,
        reader: &mut Reader,
        object: &Object,
        inherited: Dynamic,
        out: &mut Analyzed,
    ) -> Result<(), Stop> {
        let dynamic = object.dynamic.unwrap_or(inherited);
        match reader.shape() {
            _ if object.disabled => Ok(reader.skip()?),
            Shape::Object => within(object, out, |out| {
                reader.object(|reader, key| {
                    let target = resolve(object, dynamic, reader.key(key))?;
                    self.member_value(reader, target, out)
                })
            }),
            Shape::Array => reader.array(|reader| self.object_value(reader, object, inherited, out)),
            Shape::Scalar if reader.scalar()? == Scalar::Null => Ok(()),
            Shape::Scalar => {
                let problem = format!("field [{}] is mapped as an object, but has a concrete value", object.path);
                Err(Error::Document(problem).into())
            }
        }
    }

    #[inline]
    fn member_value(&self, reader: &mut Reader, target: Target, out: &mut Analyzed) -> Result<(), Stop> {
        match target {
            Target::Field(field) => self.field_value(reader, field, out),
            Target::Key(field, key) => Ok(push_flattened(reader, field, key, out)?),
            Target::Object(inner, inherited) => self.object_value(reader, inner, inherited, out),
            Target::Within(inner, dynamic, key) => {
                self.dotted_value(reader, inner, resolve(inner, dynamic, &key)?, out)
            }
            Target::Unmapped if reader.look_ahead(|_| Ok(()))?.is_some() => Err(Stop::Incomplete),
            Target::Unmapped | Target::Ignored => Ok(reader.skip()?),
        }
    }

    #[cold]
    fn dotted_value(
        &self,
        reader: &mut Reader,
        nested: &Object,
        target: Target,
        out: &mut Analyzed,
    ) -> Result<(), Stop> {
        within(nested, out, |out| self.member_value(reader, target, out))
    }

    fn field_value(&self, reader: &mut Reader, field: &Field, out: &mut Analyzed) -> Result<(), Stop> {
        match (reader.shape(), &field.form) {
            _ if field.kind.is_structured() => {
                Ok(push_structured(field, &reader.value()?, out).map_err(|cause| unfit(field, &cause))?)
            }
            (_, Form::Flattened { .. }) => Ok(push_flattened(reader, field, String::new(), out)?),
            (Shape::Scalar, form) => {
                let value = reader.scalar()?;
                if matches!(form, Form::Constant(None)) && value != Scalar::Null {
                    return Err(Stop::Incomplete);
                }
                push_all(field, value, out)?;
                field.copy_to.iter().try_for_each(|target| self.copy(value, target, out))
            }
            (Shape::Array, _) => reader.array(|reader| self.field_value(reader, field, out)),
            (Shape::Object, _) => {
                field.with_multi_fields().try_for_each(|field| ignore_or_refuse(field, &NO_OBJECT, out))?;
                Ok(reader.skip()?)
            }
        }
    }

    /// A copy is not copied on.
    #[inline(never)]
    fn copy(&self, value: Scalar, target: &str, out: &mut Analyzed) -> Result<(), Stop> {
        match resolve_fully(&self.root, self.root.dynamic.unwrap_or(Dynamic::Add), target)? {
            (Target::Field(field), depth) => Ok(out.at_depth(depth, |out| push_all(field, value, out))?),
            (Target::Unmapped, _) if value != Scalar::Null => Err(Stop::Incomplete),
            _ => Ok(()),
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

fn not_an_object(field: &Field) -> Error {
    unfit(field, &NO_OBJECT)
}

fn not_writable(alias: &Alias) -> Error {
    Error::Document(format!("cannot write to the field alias [{}]", alias.name))
}
