//! The files that analyzers name, such as lists of synonyms.
//!
//! Only the node that takes the request reads them, when an index is created or its analyzers are reloaded. Their
//! lines go into the mapping, and reach the other nodes with it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use mapping::Mapping;
use model::settings::IndexSettings;
use model::{Failure, Kind};

use crate::{Coordinator, Result, Target, blocking};

/// No larger one would fit in a mapping.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The one directory from which a node reads them, if it has one.
#[derive(Clone, Default)]
pub struct WordLists(Option<PathBuf>);

/// The analyzers of one index that have read their files again.
pub struct Reloaded {
    pub index: String,
    pub analyzers: Vec<String>,
    pub shards: u32,
    /// Whether every member that is up has them.
    pub acknowledged: bool,
}

impl WordLists {
    pub fn within(directory: Option<PathBuf>) -> Self {
        Self(directory)
    }

    /// It reads files, so call it off the async threads.
    pub(crate) fn empty_mapping(&self, settings: &IndexSettings) -> Result<Mapping> {
        Mapping::new(settings, |path| self.read(path))
    }

    fn read(&self, path: &str) -> Result<String> {
        let refuse = |problem: &dyn std::fmt::Display| {
            Kind::IllegalArgument.because(format_args!("cannot read the word list [{path:.200}]: {problem}"))
        };
        let directory = self.0.as_ref().ok_or_else(|| refuse(&"the node was started without --analysis-dir"))?;
        read_within(directory, Path::new(path)).map_err(|error| refuse(&error))
    }
}

/// Links are followed only as far as they stay inside, as those of a mounted ConfigMap do.
fn read_within(directory: &Path, path: &Path) -> io::Result<String> {
    let outside = || io::Error::other("it must be a file within the node's --analysis-dir, named from there");
    if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let directory = directory.canonicalize()?;
    let path = directory.join(path).canonicalize()?;
    if !path.starts_with(&directory) || !path.is_file() {
        return Err(outside());
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}

impl Coordinator {
    /// Reads the files of `updateable` filters again. If one index cannot take them, none is changed.
    pub async fn reload_search_analyzers(&self, target: &Target) -> Result<Vec<Reloaded>> {
        let indices = self.resolve(target).await?;
        let mappings: Vec<_> = indices.iter().map(|index| self.cluster.mapping(index.id)).collect::<Result<_>>()?;
        let (lists, tried) = (self.word_lists.clone(), mappings.clone());
        let texts = blocking(move || {
            let mut texts = HashMap::new();
            for mapping in tried {
                mapping.reloaded(|path| {
                    lists.read(path).inspect(|text| drop(texts.insert(path.to_owned(), text.clone())))
                })?;
            }
            Ok(texts)
        });
        let texts = texts.await?;
        let read = |path: &str| texts.get(path).cloned().ok_or_else(|| -> Failure { Kind::Internal.because(path) });
        let mut reloaded = Vec::new();
        for (index, mapping) in indices.iter().zip(mappings) {
            let analyzers: Vec<_> = mapping.analyzers().updateable().map(String::from).collect();
            let acknowledged =
                analyzers.is_empty() || self.cluster.edit_mapping(index.id, |mapping| mapping.reloaded(read)).await?;
            let shards = index.settings.number_of_shards();
            reloaded.push(Reloaded { index: index.name.clone(), analyzers, shards, acknowledged });
        }
        Ok(reloaded)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_files_within_the_directory_are_read() {
        let root = tempfile::tempdir().unwrap();
        let (inside, outside) = (root.path().join("lists"), root.path().join("other.txt"));
        fs::create_dir_all(inside.join("data")).unwrap();
        fs::write(inside.join("data/words.txt"), "a, b").unwrap();
        fs::write(&outside, "c, d").unwrap();
        symlink("data/words.txt", inside.join("near.txt")).unwrap();
        symlink(&outside, inside.join("far.txt")).unwrap();

        let lists = WordLists::within(Some(inside));
        assert_eq!(lists.read("data/words.txt").unwrap(), "a, b");
        assert_eq!(lists.read("near.txt").unwrap(), "a, b");
        for path in ["far.txt", "../other.txt", "data/../../other.txt", outside.to_str().unwrap(), "data", "", "none"] {
            assert_eq!(lists.read(path).unwrap_err().kind, Kind::IllegalArgument, "{path}");
        }
        assert!(WordLists::default().read("near.txt").is_err());
    }
}
