//! The text of the ids that clients carry.
//!
//! An id is input like any other. Its checksum catches accidents. Against intent, the name of its context is random and
//! says whose it is, and a scroll's position is sealed.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What an id stands for, and in which version. It is the id's first byte.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Scroll = 1,
    PointInTime = 2,
}

impl Form {
    pub(super) fn write(self, id: &impl Serialize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = postcard::to_extend(id, vec![self as u8]).map_err(|_| fmt::Error)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        f.write_str(&URL_SAFE_NO_PAD.encode(bytes))
    }

    pub(super) fn read<T: DeserializeOwned>(self, text: &str) -> Option<T> {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        let id = body.strip_prefix(&[self as u8]).filter(|_| crc32fast::hash(body).to_le_bytes() == *checksum)?;
        postcard::from_bytes(id).ok()
    }
}
