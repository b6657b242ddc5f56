//! The `include` and `exclude` of `terms`.

use foldhash::HashSet;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::collector::Scope;
use super::field::ValueType;
use super::source::Source;
use super::{Result, ordinals};
use crate::options::{self, Options};
use crate::{Error, regexp};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Filter {
    Values(Vec<String>),
    Regexp(String),
    /// One of several shares of the values, by their hashes.
    Partition {
        number: u64,
        of: u64,
    },
}

/// A filter on the codes of one source.
pub(super) enum Codes {
    Listed(HashSet<u64>),
    Partition { number: u64, of: u64 },
    Matching(Box<regexp::Regexp>),
}

impl Filter {
    pub(super) fn parse(options: &mut Options, key: &str) -> Result<Option<Self>> {
        let Some(json) = options.take(key) else { return Ok(None) };
        let filter = match json {
            Value::String(pattern) => Some(Self::Regexp(pattern.clone())),
            Value::Object(_) if key == "include" => options.within(key, json, |options| {
                let given = options.count("partition", 0)?.zip(options.count("num_partitions", 1)?);
                Ok(given.filter(|(number, of)| number < of).map(|(number, of)| Self::Partition { number, of }))
            })?,
            _ => json.as_array().and_then(|list| list.iter().map(options::text).collect()).map(Self::Values),
        };
        let expected = "a list of values, a regular expression, or in [include] a [partition] below [num_partitions]";
        filter.map(Some).ok_or_else(|| options.invalid(key, expected))
    }

    pub(super) fn bind(&self, source: &Source, scope: Scope) -> Result<Codes> {
        match (self, &source.field_type().values) {
            (Self::Regexp(pattern), ValueType::Text) => {
                regexp::check_length(pattern, scope.shard.index.settings.max_regex_length())?;
                scope.budget.spend(regexp::MAX_MEMORY)?;
                regexp::compile(pattern).map(Box::new).map(Codes::Matching)
            }
            (Self::Regexp(_), _) => Err(Error::IllegalArgument(
                "[include] and [exclude] take a regular expression only on a keyword field: use a list".into(),
            )),
            (&Self::Partition { number, of }, _) => Ok(Codes::Partition { number, of }),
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
            Self::Partition { number, of } => {
                let hash = match source.field_type().values.is_numeric() {
                    true => ordinals::hash(&source.fingerprint(code).to_le_bytes()),
                    false => ordinals::hash(&source.term(code)),
                };
                hash % of == *number
            }
            Self::Matching(regex) => regex.is_match(&String::from_utf8_lossy(&source.term(code))),
        }
    }
}
