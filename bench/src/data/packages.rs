//! Reads Debian's list of packages: text that people wrote, in fields of very different lengths.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Document, Fields, Ids, Schema, Values};

/// Copied as text, where a package has them.
const OPTIONAL_FIELDS: &[&str] = &["Priority", "Architecture", "Homepage", "Depends", "Recommends", "Suggests", "Tag"];

pub(super) fn schema() -> Schema {
    let fields = Fields {
        text: "description",
        category: "section.keyword",
        owner: "maintainer.keyword",
        unique: "package.keyword",
        number: "installed_size",
        axis: "size",
        axis_is_time: false,
    };
    Schema { name: "packages", ids: Ids::Own, mappings: json!({}), fields }
}

pub(super) fn read(file: Option<&Path>) -> Result<String> {
    let bytes = match file {
        Some(file) => fs::read(file).with_context(|| format!("cannot read {}", file.display()))?,
        None => {
            let output = Command::new("apt-cache").arg("dumpavail").output();
            let output = output.context("cannot run apt-cache: name a list of packages with --packages")?;
            ensure!(!output.stdout.is_empty(), "apt-cache knows no packages: run `apt-get update`");
            output.stdout
        }
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// One document for each name. A package that lacks one of the [`Fields`] is left out.
pub(super) fn parse(list: &str) -> impl Iterator<Item = Document> {
    let mut seen = HashSet::new();
    list.split("\n\n").filter_map(document).filter(move |document| seen.insert(document.values.unique.clone()))
}

fn document(stanza: &str) -> Option<Document> {
    let unfolded = stanza.replace("\n .\n", "\n").replace("\n ", " ");
    let fields: HashMap<_, _> = unfolded.lines().filter_map(|line| line.split_once(": ")).collect();
    let text = |name| fields.get(name).map(|value| value.to_string());
    let values = Values {
        text: text("Description").or_else(|| text("Description-en"))?,
        category: text("Section")?,
        owner: text("Maintainer")?,
        unique: text("Package")?,
        number: text("Installed-Size")?.parse().ok()?,
        axis: text("Size")?.parse().ok()?,
    };
    let mut source = json!({
        "package": values.unique,
        "description": values.text,
        "section": values.category,
        "maintainer": values.owner,
        "installed_size": values.number,
        "size": values.axis,
    });
    for name in OPTIONAL_FIELDS {
        if let Some(value) = fields.get(name) {
            source[name.to_lowercase()] = json!(value);
        }
    }
    Some(Document { source: source.to_string(), values })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folded_lines_are_joined_and_each_name_is_kept_once() {
        let stanza = "Package: ed\nSection: editors\nMaintainer: Debian\nSize: 9\nInstalled-Size: 20\n\
                      Description: line editor\n Note: small.\n .\n And old.\nTag: role::program\n\n";
        let documents: Vec<_> = parse(&format!("{stanza}Package: incomplete\n\n{stanza}")).collect();
        assert_eq!(documents.len(), 1);
        assert_eq!(documents[0].values.text, "line editor Note: small. And old.");
        assert!(documents[0].source.contains(r#""tag":"role::program""#));
    }
}
