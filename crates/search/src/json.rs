//! Writes the JSON of a reply piece by piece, and guards the parsing of JSON that a request brings.

use std::io;

use serde::Serialize;

use crate::Error;

pub(crate) fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    Ok(serde_json::to_writer(out, value).map_err(io::Error::from)?)
}

/// Appends `key`, which is JSON syntax already, and then `value`.
pub(crate) fn write_member(out: &mut Vec<u8>, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    out.extend_from_slice(key.as_bytes());
    write_json(out, value)
}

/// Fails for JSON that is too much to parse as a whole.
pub(crate) fn check_tree(json: &[u8]) -> Result<(), Error> {
    model::json_tree::check(json).map_err(Error::TooLarge)
}
