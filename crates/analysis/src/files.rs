//! Word lists that a definition names by path. They are read once and copied into the definition, which is then
//! stored, so every copy of a shard analyses alike whatever its node's disk holds.

use serde_json::{Map, Value};

use crate::options::scalar;

/// Each option that names a file, and the one that gets its lines.
const PATHS: [(&str, &str); 12] = [
    ("synonyms_path", "synonyms"),
    ("stopwords_path", "stopwords"),
    ("mappings_path", "mappings"),
    ("keywords_path", "keywords"),
    ("keep_words_path", "keep_words"),
    ("articles_path", "articles"),
    ("rules_path", "rules"),
    ("protected_words_path", "protected_words"),
    ("type_table_path", "type_table"),
    ("common_words_path", "common_words"),
    ("word_list_path", "word_list"),
    ("stem_exclusion_path", "stem_exclusion"),
];

/// Which components' files to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Files {
    All,
    /// Those marked `updateable`, which only searches use.
    Updateable,
}

pub(crate) fn path_option(list: &str) -> Option<&'static str> {
    PATHS.iter().find(|(_, each)| *each == list).map(|(path, _)| *path)
}

/// Copies the lines of the files that `definitions` name into them, but for blank lines and comments.
pub fn fill<E>(
    definitions: &mut Map<String, Value>,
    which: Files,
    mut read: impl FnMut(&str) -> Result<String, E>,
) -> Result<(), E> {
    let sections = definitions.values_mut().filter_map(Value::as_object_mut);
    for component in sections.flat_map(Map::values_mut).filter_map(Value::as_object_mut) {
        if which == Files::Updateable && component.get("updateable").and_then(scalar).as_deref() != Some("true") {
            continue;
        }
        for (option, list) in PATHS {
            let Some(path) = component.get(option).and_then(Value::as_str) else { continue };
            let text = read(path)?;
            let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
            component.insert(list.into(), lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect());
        }
    }
    Ok(())
}
