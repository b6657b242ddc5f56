//! The part of a path that chooses sections of a reply, as in `_stats/docs,store`.

use model::{Failure, Kind};

/// `None` is all of them.
pub(super) struct Metrics<'a>(Option<Vec<&'a str>>);

impl<'a> Metrics<'a> {
    /// `known` also holds those of Elasticsearch that have nothing to show here.
    pub(super) fn new(list: Option<&'a str>, known: &[&str]) -> Result<Self, Failure> {
        let names: Vec<_> = list.unwrap_or("_all").split(',').collect();
        if let Some(name) = names.iter().find(|&name| *name != "_all" && !known.contains(name)) {
            let reason = format!("unrecognized metric [{name}]: expected some of {}", known.join(", "));
            return Err(Kind::IllegalArgument.because(reason));
        }
        Ok(Self((!names.contains(&"_all")).then_some(names)))
    }

    pub(super) fn all() -> Self {
        Self(None)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|names| names.contains(&name))
    }
}
