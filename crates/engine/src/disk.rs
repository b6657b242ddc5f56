//! Small files that change atomically and survive a power loss.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The version of everything that a node stores: these files, logs and segments.
pub(crate) const FORMAT: u32 = 1;

pub(crate) fn check_format(path: &Path, format: u32) -> Result<()> {
    if format > FORMAT { Err(Error::NewerFormat { file: path.display().to_string(), format }) } else { Ok(()) }
}

/// Replaces the file at `path` with a checksum, the format and `value`. Callers take turns for one path.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let body = postcard::to_extend(value, FORMAT.to_le_bytes().to_vec())?;
    let draft = path.with_extension("tmp");
    let mut file = File::create(&draft)?;
    file.write_all(&[&crc32fast::hash(&body).to_le_bytes(), body.as_slice()].concat())?;
    file.sync_data()?;
    fs::rename(draft, path)?;
    Ok(sync_parent(path)?)
}

/// Reads what [`save`] wrote, or `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    let (format, value) = bytes
        .split_first_chunk()
        .filter(|(checksum, body)| u32::from_le_bytes(**checksum) == crc32fast::hash(body))
        .and_then(|(_, body)| body.split_first_chunk())
        .ok_or_else(|| Error::damaged(format_args!("{} fails its checksum", path.display())))?;
    check_format(path, u32::from_le_bytes(*format))?;
    Ok(Some(postcard::from_bytes(value)?))
}

/// Creates a directory and any missing parents, durably.
pub fn create_dir(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|dir| !dir.is_dir()).count();
    fs::create_dir_all(&path)?;
    path.ancestors().take(missing).try_for_each(sync_parent)
}

/// The entries of a directory whose names `parse` accepts, in order.
pub fn list<T: Ord>(dir: &Path, parse: impl Fn(&str) -> Option<T>) -> io::Result<Vec<T>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        found.extend(entry?.file_name().to_str().and_then(&parse));
    }
    found.sort();
    Ok(found)
}

/// Makes the creation, renaming or removal of `path` durable.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_byte_is_noticed() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("term");
        assert_eq!(load::<u64>(&path).unwrap(), None);
        save(&path, &300u64).unwrap();
        assert_eq!(load::<u64>(&path).unwrap(), Some(300));

        let bytes = fs::read(&path).unwrap();
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            fs::write(&path, flipped).unwrap();
            assert!(matches!(load::<u64>(&path), Err(Error::Damaged(_))));
        }
    }
}
