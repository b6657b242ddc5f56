//! The `_source` of a mapping: which parts of a document replies may show.
//!
//! The whole source is stored whatever it says, since stored fields, updates and highlights are read from it.

use serde_json::{Value, json};

use crate::error::Error;
use crate::merge::{as_object, unsupported};
use crate::parameters::{flag, strings};
use crate::render::members;

const MAX_PATTERNS: usize = 1024;

/// The default shows everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceRules {
    pub disabled: bool,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
}

impl SourceRules {
    pub(crate) fn parse(json: &Value) -> Result<Self, Error> {
        let mut rules = Self::default();
        for (key, value) in as_object(json, "_source")? {
            let invalid = |expected| Error::Definition(format!("[_source.{key}] must be {expected}"));
            let names =
                || strings(value).filter(|all| all.len() <= MAX_PATTERNS).ok_or_else(|| invalid("a list of names"));
            match key.as_str() {
                "enabled" => rules.disabled = !flag(value).ok_or_else(|| invalid("true or false"))?,
                "includes" => rules.includes = names()?,
                "excludes" => rules.excludes = names()?,
                "mode" if value == "stored" => {}
                _ => return Err(unsupported(key, "[_source]")),
            }
        }
        Ok(rules)
    }

    /// Whether they hide anything.
    pub fn restrict(&self) -> bool {
        self.disabled || !self.includes.is_empty() || !self.excludes.is_empty()
    }

    pub(crate) fn to_json(&self) -> Option<Value> {
        let list = |names: &[String]| (!names.is_empty()).then(|| json!(names));
        let shown = [
            ("enabled", self.disabled.then(|| json!(false))),
            ("includes", list(&self.includes)),
            ("excludes", list(&self.excludes)),
        ];
        self.restrict().then(|| members(shown).into())
    }
}
