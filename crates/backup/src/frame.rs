//! The form of every object but the parts of segments, which have a checksum and a format number of their own.
//!
//! One line of text, such as `ostraca 1 plain 0a1b2c3d`, gives the format, the encoding and the CRC-32 of the rest.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// Raised by any change that an older release would misread, to a shard's checkpoint too.
const FORMAT: u32 = 1;

pub(crate) fn wrap(body: Vec<u8>, compress: bool) -> Vec<u8> {
    let (encoding, body) = if compress { ("gzip", gzip(&body)) } else { ("plain", body) };
    [format!("ostraca {FORMAT} {encoding} {:08x}\n", crc32fast::hash(&body)).into_bytes(), body].concat()
}

fn gzip(body: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body).and_then(|()| encoder.finish()).expect("it writes to memory")
}

/// The error completes a sentence that starts with the object's key.
pub(crate) fn unwrap(framed: &[u8]) -> Result<Vec<u8>, String> {
    let damaged = || "fails its checksum".to_owned();
    let end = framed.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
    let (head, body) = (str::from_utf8(&framed[..end]).map_err(|_| damaged())?, &framed[end + 1..]);
    let (format, rest) = head.strip_prefix("ostraca ").and_then(|rest| rest.split_once(' ')).ok_or_else(damaged)?;
    match format.parse::<u32>() {
        Ok(FORMAT) => {}
        Ok(format) if format > FORMAT => return Err(format!("has format {format}, which is from a newer release")),
        _ => return Err(damaged()),
    }
    match rest.strip_suffix(&format!(" {:08x}", crc32fast::hash(body))) {
        Some("plain") => Ok(body.to_vec()),
        Some("gzip") => {
            let mut plain = Vec::new();
            GzDecoder::new(body).read_to_end(&mut plain).map_err(|_| damaged())?;
            Ok(plain)
        }
        _ => Err(damaged()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_and_any_cut_is_noticed() {
        for compress in [false, true] {
            let framed = wrap(b"two\nlines".to_vec(), compress);
            assert_eq!(unwrap(&framed).unwrap(), b"two\nlines");
            for (at, bit) in (0..framed.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
                let mut flipped = framed.clone();
                flipped[at] ^= 1 << bit;
                assert!(unwrap(&flipped).is_err() && unwrap(&framed[..at]).is_err(), "byte {at}, bit {bit}");
            }
        }
    }

    #[test]
    fn a_newer_format_is_refused_by_its_number() {
        assert_eq!(unwrap(b"ostraca 2 who knows\n").unwrap_err(), "has format 2, which is from a newer release");
    }
}
