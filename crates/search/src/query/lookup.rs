//! The values of a `terms` query that come from another document.
//!
//! The node that takes the request reads that document once, so that all shards and all pages see the same values.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::json::check_tree;
use crate::options::{self, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TermsLookup {
    pub index: String,
    pub id: String,
    pub routing: Option<String>,
    path: String,
    values: Option<Vec<String>>,
}

impl TermsLookup {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        // A stored field has the values of the source.
        options.flag("store")?;
        Ok(Self {
            index: options.required_text("index")?,
            id: options.required_text("id")?,
            routing: options.text("routing")?,
            path: options.required_text("path")?,
            values: None,
        })
    }

    /// Takes the values from the document's source, if it exists, and returns the bytes that they take.
    pub fn resolve(&mut self, source: Option<&[u8]>) -> Result<usize, Error> {
        let mut values = Vec::new();
        if let Some(source) = source {
            check_tree(source)?;
            let unreadable = |cause| Error::IllegalArgument(format!("cannot look terms up in [{}]: {cause}", self.id));
            gather(&serde_json::from_slice(source).map_err(unreadable)?, &self.path, &mut values);
        }
        Ok(self.values.insert(values).iter().map(|value| size_of::<String>() + value.len()).sum())
    }

    pub fn is_resolved(&self) -> bool {
        self.values.is_some()
    }

    pub(super) fn values(&self) -> Result<&[String], Error> {
        self.values.as_deref().ok_or_else(|| Error::IllegalArgument("a terms lookup is not supported here".into()))
    }
}

/// A key of the source may itself have dots.
fn gather(json: &Value, path: &str, values: &mut Vec<String>) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| gather(item, path, values)),
        Value::Object(members) => {
            for (key, value) in members {
                let rest =
                    path.strip_prefix(key).and_then(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")));
                rest.into_iter().for_each(|rest| gather(value, rest, values));
            }
        }
        scalar => values.extend(options::text(scalar).filter(|_| path.is_empty())),
    }
}
