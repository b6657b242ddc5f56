//! What JSON takes once it is parsed into a [`Value`], which for a list of digits is 36 times its length.

use serde_json::Value;

use crate::{Failure, Kind, memory};

const MAX_BYTES: usize = 256 << 20;
const VALUE_BYTES: usize = size_of::<Value>();
/// An array or an object starts with room for a few values.
const COLLECTION_BYTES: usize = 5 * VALUE_BYTES;

/// About how much memory the tree would take. The text need not be valid.
pub fn bytes(json: &[u8]) -> usize {
    let (mut total, mut is_quoted, mut rest) = (json.len(), false, json.iter());
    while let Some(byte) = rest.next() {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = rest.next(),
            (b',' | b':', false) => total += VALUE_BYTES,
            (b'[' | b'{', false) => total += COLLECTION_BYTES,
            _ => {}
        }
    }
    total
}

/// Fails for text that is too much to parse. A short one is not looked at.
pub fn check(json: &[u8]) -> Result<(), Failure> {
    let is_short = json.len() <= memory::scaled(MAX_BYTES) / (COLLECTION_BYTES + 1);
    if is_short { Ok(()) } else { check_bytes(bytes(json)) }
}

/// The same, given its [`bytes`].
pub fn check_bytes(bytes: usize) -> Result<(), Failure> {
    let limit = memory::scaled(MAX_BYTES);
    if bytes > limit {
        return Err(Kind::TooLarge.because(format_args!(
            "this JSON holds too many values: parsed, it would take {} MB, and the limit is {} MB, which follows from \
             [--memory-limit]",
            bytes >> 20,
            limit >> 20
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_count_and_punctuation_in_strings_does_not() {
        let (plain, punctuated) = (br#"{"a":"bcdefgh","b":1}"#, br#"{"a":"\",[{\\","b":1}"#);
        assert_eq!(bytes(punctuated), bytes(plain));
        assert_eq!(bytes(plain), plain.len() + COLLECTION_BYTES + 3 * VALUE_BYTES);
        assert!(check(&b"0,".repeat(1 << 20)).is_ok());
        assert_eq!(check(&b"[],".repeat(1 << 20)).unwrap_err().kind, Kind::TooLarge);
    }
}
