//! Reads the directory of users. Each directory in it has the form of one mounted Secret.
//!
//! A Secret has no directories, so one that holds many users has `NAME.FILE` in place of `NAME/FILE`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use model::account::{DEFINITIONS, FILES};

use crate::reload::about;

/// By directory and name, with `.` for the top. A file that cannot be used has the reason in place of its text.
pub(super) type Files = BTreeMap<String, Folder>;
pub(super) type Folder = BTreeMap<&'static str, Result<String, String>>;

/// Fails only for a cause that may pass, or lies with the directory itself. One bad file must not hold up the others.
pub(super) fn read(top: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    let mut add = |folder: &str, file, path: &Path| {
        read_file(file, path).map(|text| files.entry(folder.to_owned()).or_default().extend(text.map(|it| (file, it))))
    };
    add(".", DEFINITIONS, &top.join(DEFINITIONS))?;
    for entry in fs::read_dir(top).map_err(about(top))? {
        let name = entry.map_err(about(top))?.file_name();
        let (path, name) = (top.join(&name), name.to_string_lossy());
        // The kubelet keeps the contents of a volume in `..data` and the like, and links to them.
        if name.starts_with('.') {
            continue;
        }
        for file in FILES {
            if path.is_dir() {
                add(&name, file, &path.join(file))?;
            } else if let Some(folder) = name.strip_suffix(file).and_then(|start| start.strip_suffix('.')) {
                add(folder, file, &path)?;
            }
        }
    }
    Ok(files)
}

fn read_file(name: &str, path: &Path) -> io::Result<Option<Result<String, String>>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(Ok(text.trim_start_matches('\u{feff}').to_owned()))),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            ErrorKind::PermissionDenied | ErrorKind::InvalidData | ErrorKind::IsADirectory => {
                Ok(Some(Err(format!("cannot read [{name}]: {error}"))))
            }
            _ => Err(about(path)(error)),
        },
    }
}
