//! The `include` and `exclude` of `terms`.

use foldhash::HashSet;
use jiff::tz::TimeZone;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;
use super::collector::Scope;
use super::field::ValueType;
use super::source::Source;
use crate::options::{self, Options};
use crate::{Error, regexp};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Filter {
    Values(Vec<String>),
    Regexp(String),
}

/// A filter on the codes of one source.
pub(super) enum Codes {
    Listed(HashSet<u64>),
    Matching(Regex),
}

impl Filter {
    pub(super) fn parse(options: &mut Options, key: &str) -> Result<Option<Self>> {
        options.read(
            key,
            "a list of values or a regular expression (partitions are not supported)",
            |json| match json {
                Value::String(pattern) => Some(Self::Regexp(pattern.clone())),
                _ => json.as_array()?.iter().map(options::text).collect::<Option<_>>().map(Self::Values),
            },
        )
    }

    pub(super) fn bind(&self, source: &Source, scope: Scope) -> Result<Codes> {
        match (self, &source.field_type().values) {
            (Self::Regexp(pattern), ValueType::Text) => {
                scope.budget.spend(regexp::MAX_MEMORY)?;
                regexp::compile(pattern).map(Codes::Matching)
            }
            (Self::Regexp(_), _) => Err(Error::IllegalArgument(
                "[include] and [exclude] take a regular expression only on a keyword field: use a list".into(),
            )),
            (Self::Values(texts), values) => {
                let keys = texts.iter().map(|text| values.read(text, &TimeZone::UTC, scope.shard.now_ms));
                Ok(Codes::Listed(keys.collect::<Result<Vec<_>>>()?.iter().filter_map(|key| source.find(key)).collect()))
            }
        }
    }
}

impl Codes {
    pub(super) fn contains(&self, code: u64, source: &Source) -> bool {
        match self {
            Self::Listed(codes) => codes.contains(&code),
            Self::Matching(regex) => regex.is_match(&String::from_utf8_lossy(&source.term(code))),
        }
    }
}
