//! Reads the directory of users. Each directory in it has the form of one mounted Secret.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::reload::about;

pub(super) const USERNAME: &str = "username";
pub(super) const PASSWORD: &str = "password";
pub(super) const ROLES: &str = "roles";
pub(super) const DEFINITIONS: &str = "roles.yml";

/// By directory and name, with `.` for the top. A file that cannot be used has the reason in place of its text.
pub(super) type Files = BTreeMap<String, Folder>;
pub(super) type Folder = BTreeMap<&'static str, Result<String, String>>;

/// Fails only for a cause that may pass, or lies with the directory itself. One bad file must not hold up the others.
pub(super) fn read(top: &Path) -> io::Result<Files> {
    let mut files = Files::from([(".".to_owned(), read_folder(top, &[DEFINITIONS])?)]);
    for entry in fs::read_dir(top).map_err(about(top))? {
        let name = entry.map_err(about(top))?.file_name();
        let (path, name) = (top.join(&name), name.to_string_lossy().into_owned());
        // The kubelet keeps the contents of a volume in `..data` and the like, and links to them.
        if !name.starts_with('.') && path.is_dir() {
            files.insert(name, read_folder(&path, &[USERNAME, PASSWORD, ROLES, DEFINITIONS])?);
        }
    }
    Ok(files)
}

fn read_folder(directory: &Path, names: &[&'static str]) -> io::Result<Folder> {
    let mut folder = Folder::new();
    for &name in names {
        let path = directory.join(name);
        let text = match fs::read_to_string(&path) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => continue,
                ErrorKind::PermissionDenied | ErrorKind::InvalidData | ErrorKind::IsADirectory => {
                    Err(format!("cannot read [{name}]: {error}"))
                }
                _ => return Err(about(&path)(error)),
            },
        };
        folder.insert(name, text);
    }
    Ok(folder)
}
