//! Which names an index or an alias may have.

use model::{Failure, Kind};

use crate::Result;

pub(crate) const MAX_BYTES: usize = 255;
const FORBIDDEN: [char; 12] = ['\\', '/', '*', '?', '"', '<', '>', '|', ' ', ',', '#', ':'];

/// Checks the name of an index that is about to be created.
pub(crate) fn check(name: &str) -> Result<()> {
    check_length(name)?;
    let fault = fault(name).or_else(|| (name.to_lowercase() != name).then(|| "must be lowercase".to_owned()));
    fault.map_or(Ok(()), |fault| Err(invalid(name, &fault)))
}

/// An alias may have capitals.
pub(crate) fn check_alias(name: &str) -> Result<()> {
    let fault = if name.len() > MAX_BYTES { Some(format!("must not pass {MAX_BYTES} bytes")) } else { fault(name) };
    let shown = &name[..name.floor_char_boundary(MAX_BYTES)];
    fault.map_or(Ok(()), |fault| {
        Err(Kind::InvalidAliasName.because(format_args!("Invalid alias name [{shown}], {fault}")))
    })
}

/// A snapshot is named like an index.
pub(crate) fn check_snapshot(name: &str) -> Result<()> {
    check(name)
        .map_err(|failure| Kind::InvalidSnapshotName.because(failure.reason.replace("index name", "snapshot name")))
}

/// Checks the name of a template or a policy.
pub(crate) fn check_definition(what: &str, name: &str) -> Result<()> {
    let is_fit = (1..=MAX_BYTES).contains(&name.len())
        && !name.starts_with('_')
        && !name.contains(|c: char| [' ', ',', '#', '*'].contains(&c) || c.is_control());
    if is_fit {
        return Ok(());
    }
    Err(Kind::IllegalArgument.because(format_args!(
        "invalid {what} name [{name:.255}]: it needs 1 to {MAX_BYTES} bytes, no leading '_', and no space, ',', '#' or '*'"
    )))
}

/// Checks one of the `index_patterns` of a template.
pub(crate) fn check_pattern(pattern: &str) -> Result<()> {
    let is_foreign = |c: char| FORBIDDEN.contains(&c) && !['*', ':'].contains(&c);
    if pattern.len() > MAX_BYTES || pattern.starts_with('_') || pattern.contains(is_foreign) {
        let reason = format!("invalid index pattern [{pattern:.255}]: no index can have such a name");
        return Err(Kind::IllegalArgument.because(reason));
    }
    Ok(())
}

fn fault(name: &str) -> Option<String> {
    if let Some(found) = name.chars().find(|c| FORBIDDEN.contains(c) || c.is_control()) {
        Some(format!("must not contain {found:?}"))
    } else if name.starts_with(['_', '-', '+']) {
        Some("must not start with '_', '-', or '+'".to_owned())
    } else {
        matches!(name, "" | "." | "..").then(|| "must not be empty, '.' or '..'".to_owned())
    }
}

pub(crate) fn check_length(name: &str) -> Result<()> {
    if name.len() <= MAX_BYTES {
        return Ok(());
    }
    let start = format!("{}...", &name[..name.floor_char_boundary(40)]);
    Err(invalid(&start, &format!("index name is too long, ({} > {MAX_BYTES})", name.len())))
}

/// Checks a name that is looked up, for what would mean something other than an index that is missing.
pub(crate) fn check_reference(name: &str) -> Result<()> {
    if name.starts_with('_') {
        return Err(invalid(name, "must not start with '_', and Ostraca has no API of that name"));
    }
    Ok(())
}

fn invalid(name: &str, fault: &str) -> Failure {
    Kind::InvalidIndexName.because(format_args!("Invalid index name [{name}], {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_lowercase_short_and_free_of_punctuation() {
        for name in ["logs", "2024.töpfe_v1", ".hidden", "a+b-c", "壺", &"a".repeat(255)] {
            assert_eq!(check(name), Ok(()));
        }
        for name in ["", "..", "Logs", "Ö", "a b", "a#b", "a,b", "a*", "a:b", "a\n", "_a", "-a", &"ö".repeat(128)] {
            assert_eq!(check(name).unwrap_err().kind, Kind::InvalidIndexName, "{name}");
        }
    }
}
