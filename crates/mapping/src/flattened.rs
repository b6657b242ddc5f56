//! The `flattened` type: an object with any keys, as two keyword fields however many keys there are.
//!
//! The field itself holds every value. A hidden one holds each again behind its dotted key and a zero, so the values
//! of one key are a stretch of that field's dictionary.

use crate::error::Error;
use crate::field::{Field, Form};
use crate::json::{Reader, Scalar, Shape};
use crate::tree::Mapping;

/// The last part of the hidden field's name.
pub(crate) const KEYED: &str = "_keyed";

/// A key within a flattened field.
#[derive(Clone, Debug)]
pub struct Key<'a> {
    /// As it was asked for.
    pub name: String,
    /// The hidden field.
    pub field: &'a Field,
    /// What its terms for this key start with.
    pub prefix: String,
}

impl Key<'_> {
    /// The term for one of its values.
    pub fn term(&self, value: &str) -> Vec<u8> {
        [self.prefix.as_bytes(), value.as_bytes()].concat()
    }

    /// The least term above all of its own.
    pub fn end(&self) -> Vec<u8> {
        [&self.prefix.as_bytes()[..self.prefix.len() - 1], &[1]].concat()
    }
}

impl Mapping {
    /// The key that `name` stands for, if it goes on past a flattened field or an alias of one.
    pub fn flattened_key(&self, name: &str) -> Option<Key<'_>> {
        let (field, key) = self.run_into(name)?;
        Some(Key { name: name.to_owned(), field: field.keyed()?, prefix: term(key, "") })
    }
}

impl Field {
    /// The hidden field of a flattened one.
    pub(crate) fn keyed(&self) -> Option<&Self> {
        self.multi_fields.first().filter(|multi| multi.form == Form::Keyed)
    }
}

pub(crate) fn term(key: &str, value: &str) -> String {
    format!("{key}\0{value}")
}

/// Visits each value within the one that is next, with its dotted key.
pub(crate) fn for_each_leaf(
    reader: &mut Reader,
    key: &mut String,
    levels: u32,
    visit: &mut dyn FnMut(&str, Scalar) -> Result<(), Error>,
) -> Result<(), Error> {
    match reader.shape() {
        Shape::Array => reader.array(|reader| for_each_leaf(reader, key, levels, visit)),
        Shape::Object if levels == 0 => Err(Error::Value("it nests deeper than its [depth_limit]".to_owned())),
        Shape::Object => reader.object(|reader, member| {
            let outer = key.len();
            key.extend([if outer == 0 { "" } else { "." }, reader.key(member)]);
            for_each_leaf(reader, key, levels - 1, visit)?;
            key.truncate(outer);
            Ok(())
        }),
        Shape::Scalar => match reader.scalar()? {
            Scalar::Null if key.is_empty() => Ok(()),
            _ if key.is_empty() => Err(Error::Value("it must be an object".to_owned())),
            value => visit(key, value),
        },
    }
}
