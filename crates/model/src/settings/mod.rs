//! The settings of an index and of the cluster.
//!
//! Values are kept as the text that the user gave, under flat names, which is also how the API returns them. Each
//! is checked against its [`Setting`] on the way in, so reading one cannot fail.

mod allocation;
mod cluster;
mod index;
mod inert;
mod management;
mod slow_log;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

pub use self::allocation::Watermarks;
pub use self::cluster::{ClusterSettings, Scope};
pub use self::index::IndexSettings;
use crate::{Failure, Kind, units};

/// Values by flat name.
pub type Values = BTreeMap<String, String>;

/// New values by flat name. `None` restores the default, and its name may end in `*`.
pub type Changes = Vec<(String, Option<String>)>;

/// A name is shown as one object for each of its parts, and is repeated in each name below it.
const MAX_NAME_PARTS: usize = 32;
const MAX_NAME_BYTES: usize = 1024;

/// Reads settings from a request, where names may be nested, dotted or both.
pub fn flatten(settings: &Value) -> Result<Changes, Failure> {
    fn walk(name: String, value: &Value, changes: &mut Changes) -> Result<(), Failure> {
        if name.len() > MAX_NAME_BYTES || name.split('.').count() > MAX_NAME_PARTS {
            return Err(Kind::IllegalArgument.because(format_args!(
                "the name of setting [{name:.100}] has more than {MAX_NAME_PARTS} parts or {MAX_NAME_BYTES} bytes"
            )));
        }
        match value {
            Value::Object(children) => {
                children.iter().try_for_each(|(key, child)| walk(format!("{name}.{key}"), child, changes))?;
            }
            Value::Null => changes.push((name, None)),
            Value::String(text) => changes.push((name, Some(text.clone()))),
            Value::Bool(_) | Value::Number(_) | Value::Array(_) => changes.push((name, Some(value.to_string()))),
        }
        Ok(())
    }
    let children = settings.as_object().ok_or_else(|| Kind::Parsing.because("settings must be a JSON object"))?;
    let mut changes = Changes::new();
    children.iter().try_for_each(|(key, child)| walk(key.clone(), child, &mut changes))?;
    Ok(changes)
}

struct Setting {
    name: &'static str,
    default: &'static str,
    domain: Domain,
}

enum Domain {
    Count {
        min: u32,
        max: u32,
    },
    Time,
    TimeOrNever,
    Bytes,
    /// Whatever passes a test, and what the test expects.
    Passing(fn(&str) -> bool, &'static str),
    Flag,
    /// An array, or a string with commas.
    List,
    Text,
    OneOf(&'static [&'static str]),
}

impl Domain {
    const fn at_least(min: u32) -> Self {
        Self::Count { min, max: i32::MAX as u32 }
    }
}

impl Setting {
    fn check(&self, text: &str) -> Result<(), Failure> {
        let name = self.name;
        let expected = match self.domain {
            Domain::Count { min, max } if !text.parse().is_ok_and(|count| (min..=max).contains(&count)) => {
                format!("a whole number from {min} to {max}")
            }
            Domain::Time if units::parse_time(name, text)?.is_none() => "a time of zero or more".to_owned(),
            Domain::Passing(passes, expected) if !passes(text) => expected.to_owned(),
            Domain::TimeOrNever => return units::parse_time(name, text).map(drop),
            Domain::Bytes => return units::parse_bytes(name, text).map(drop),
            Domain::Flag if text.parse::<bool>().is_err() => "true or false".to_owned(),
            Domain::OneOf(words) if !words.iter().any(|word| word.eq_ignore_ascii_case(text)) => words.join(" or "),
            _ => return Ok(()),
        };
        Err(Kind::IllegalArgument
            .because(format_args!("failed to parse value [{text}] for setting [{name}]: expected {expected}")))
    }
}

/// Reads settings by their type. One that is not set has its default.
trait Lookup {
    /// The value that was set.
    fn get(&self, setting: &Setting) -> Option<&str>;

    fn text(&self, setting: &Setting) -> &str {
        self.get(setting).unwrap_or(setting.default)
    }

    fn flag(&self, setting: &Setting) -> bool {
        self.text(setting) == "true"
    }

    fn count(&self, setting: &Setting) -> u32 {
        self.text(setting).parse().expect("checked when it was set")
    }

    fn bytes(&self, setting: &Setting) -> u64 {
        units::parse_bytes(setting.name, self.text(setting)).expect("checked when it was set")
    }

    /// `None` for never.
    fn time(&self, setting: &Setting) -> Option<Duration> {
        units::parse_time(setting.name, self.text(setting)).expect("checked when it was set")
    }
}

/// Applies `changes` to `values`, or says which one is not among `known` or has a bad value.
fn apply(known: &[&Setting], values: &mut Values, changes: &Changes) -> Result<(), Failure> {
    for (name, value) in changes {
        if let (Some(prefix), None) = (name.strip_suffix('*'), value) {
            values.retain(|name, _| !name.starts_with(prefix));
            continue;
        }
        let setting = known.iter().find(|setting| setting.name == name).ok_or_else(|| {
            Kind::IllegalArgument.because(format_args!("unknown setting [{name}]: Ostraca does not implement it"))
        })?;
        match value {
            Some(text) => {
                setting.check(text)?;
                values.insert(name.clone(), text.clone());
            }
            None => drop(values.remove(name)),
        }
    }
    Ok(())
}

fn defaults(known: &[&Setting]) -> Values {
    known.iter().map(|setting| (setting.name.to_owned(), setting.default.to_owned())).collect()
}
