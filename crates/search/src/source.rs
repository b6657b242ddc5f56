//! Chooses the parts of a document's source that a reply shows.
//!
//! What is kept is copied as it was sent, so numbers keep their digits and keys their order.

use std::borrow::Cow;

use mapping::{Mapping, Members};
use model::wildcard;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Error;

const MAX_PATTERNS: usize = 1024;
const MAX_DEPTH: usize = 128;

/// The default shows all of the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFilter {
    disabled: bool,
    /// Empty for everything.
    includes: Patterns,
    excludes: Patterns,
    /// What the mapping lets replies show, if not everything.
    allowed: Option<Box<Self>>,
}

impl SourceFilter {
    /// Shows no source at all.
    pub fn disabled() -> Self {
        Self { disabled: true, ..Self::default() }
    }

    /// Reads the `_source` of a request body.
    pub fn parse(json: &Value) -> Result<Self, Error> {
        let mut filter = Self::default();
        match json {
            Value::Bool(enabled) => filter.disabled = !enabled,
            Value::Object(options) => {
                for (option, names) in options {
                    match option.as_str() {
                        "includes" | "include" => filter.includes = Patterns::parse(names)?,
                        "excludes" | "exclude" => filter.excludes = Patterns::parse(names)?,
                        _ => return Err(Error::Parsing(format!("[_source] does not support [{option}]"))),
                    }
                }
            }
            names => filter.includes = Patterns::parse(names)?,
        }
        Ok(filter)
    }

    /// Reads the URL parameters `_source`, `_source_includes` and `_source_excludes`, if any is given.
    pub fn from_url(
        source: Option<&str>,
        includes: Option<&str>,
        excludes: Option<&str>,
    ) -> Result<Option<Self>, Error> {
        let list = |names: Option<&str>| Patterns::new(names.unwrap_or_default().split(','));
        let includes = match source {
            None if includes.is_none() && excludes.is_none() => return Ok(None),
            Some("false") => return Ok(Some(Self::disabled())),
            Some("true") => includes,
            names => includes.or(names),
        };
        Ok(Some(Self { disabled: false, includes: list(includes)?, excludes: list(excludes)?, allowed: None }))
    }

    /// This filter, for the documents of an index whose mapping may hide more.
    pub fn within(&self, mapping: &Mapping) -> Cow<'_, Self> {
        let rules = mapping.source_rules();
        if !rules.restrict() {
            return Cow::Borrowed(self);
        }
        let [includes, excludes] =
            [&rules.includes, &rules.excludes].map(|names| Patterns::of(names.iter().map(String::as_str)));
        let allowed = Some(Box::new(Self { includes, excludes, ..Self::default() }));
        Cow::Owned(Self { disabled: self.disabled || rules.disabled, allowed, ..self.clone() })
    }

    /// What `mapping` lets be seen of a source, or `None` if it hides nothing.
    pub(crate) fn allowed(mapping: &Mapping, source: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        if !mapping.source_rules().restrict() {
            return Ok(None);
        }
        let (filter, mut allowed) = (Self::default().within(mapping).into_owned(), Vec::new());
        filter.write(if filter.is_enabled() { source } else { b"{}" }, &mut allowed)?;
        Ok(Some(allowed))
    }

    pub fn is_enabled(&self) -> bool {
        !self.disabled
    }

    /// Appends what the patterns keep of `source`, which is a JSON object.
    pub fn write(&self, source: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        self.write_part("", source, out)
    }

    /// The same for the object that a source has at `path`.
    pub(crate) fn write_part(&self, path: &str, source: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let mut allowed = Vec::new();
        let source = match &self.allowed {
            Some(filter) => filter.write_part(path, source, &mut allowed).map(|()| &allowed[..])?,
            None => source,
        };
        if self.includes.0.is_empty() && self.excludes.0.is_empty() {
            out.extend_from_slice(source);
            return Ok(());
        }
        let mut walk = Walk { filter: self, path: path.to_owned(), out };
        walk.object(source, self.includes.0.is_empty(), usize::from(!path.is_empty())).map(drop)
    }
}

/// Dotted paths with wildcards. Each also covers everything below what it matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Patterns(Vec<String>);

impl Patterns {
    fn new<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Result<Self, Error> {
        if names.clone().count() > MAX_PATTERNS {
            return Err(Error::IllegalArgument(format!("[_source] takes at most {MAX_PATTERNS} names")));
        }
        Ok(Self::of(names))
    }

    fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names = names.map(str::trim).filter(|name| !name.is_empty());
        Self(names.flat_map(|name| [name.to_owned(), format!("{name}.*")]).collect())
    }

    fn parse(json: &Value) -> Result<Self, Error> {
        let names = crate::options::one_or_many(json);
        if !names.iter().all(Value::is_string) {
            return Err(Error::Parsing("[_source] takes a boolean, field names, or [includes] and [excludes]".into()));
        }
        Self::new(names.iter().filter_map(Value::as_str))
    }

    fn cover(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| wildcard::matches(pattern, path))
    }

    fn may_cover_below(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| {
            let head = pattern.split_once('*').map(|(head, _)| head);
            pattern.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'))
                || head.is_some_and(|head| path.starts_with(head) || head.starts_with(path))
        })
    }
}

/// Each method appends a value, and returns whether it holds anything worth keeping.
struct Walk<'a> {
    filter: &'a SourceFilter,
    path: String,
    out: &'a mut Vec<u8>,
}

impl Walk<'_> {
    fn value(&mut self, value: &RawValue, included: bool, depth: usize) -> Result<bool, Error> {
        if depth > MAX_DEPTH {
            let reason = format!("a source that is nested more than {MAX_DEPTH} deep cannot be filtered");
            return Err(Error::IllegalArgument(reason));
        }
        let json = value.get().as_bytes();
        let undecided = if included { &self.filter.excludes } else { &self.filter.includes };
        match json.first() {
            Some(b'{') if undecided.may_cover_below(&self.path) => self.object(json, included, depth + 1),
            Some(b'[') if undecided.may_cover_below(&self.path) => self.array(json, included, depth + 1),
            _ if included => {
                self.out.extend_from_slice(json);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn object(&mut self, json: &[u8], included: bool, depth: usize) -> Result<bool, Error> {
        let Members(members) = serde_json::from_slice(json).map_err(std::io::Error::from)?;
        let parent = self.path.len();
        self.list(*b"{}", members, |walk, (key, value)| {
            if depth > 0 {
                walk.path.push('.');
            }
            // A key with half a surrogate pair is no string, and is matched as it was written.
            walk.path.push_str(serde_json::from_str::<String>(key.get()).as_deref().unwrap_or(key.get()));
            let kept = !walk.filter.excludes.cover(&walk.path) && {
                let included = included || walk.filter.includes.cover(&walk.path);
                walk.out.extend_from_slice(key.get().as_bytes());
                walk.out.push(b':');
                walk.value(value, included, depth)? || included
            };
            walk.path.truncate(parent);
            Ok(kept)
        })
    }

    fn array(&mut self, json: &[u8], included: bool, depth: usize) -> Result<bool, Error> {
        let elements: Vec<&RawValue> = serde_json::from_slice(json).map_err(std::io::Error::from)?;
        self.list(*b"[]", elements, |walk, element| walk.value(element, included, depth))
    }

    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: Vec<T>,
        write: impl Fn(&mut Self, T) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        self.out.push(open);
        let mut any = false;
        for item in items {
            let before = self.out.len();
            if any {
                self.out.push(b',');
            }
            if write(self, item)? {
                any = true;
            } else {
                self.out.truncate(before);
            }
        }
        self.out.push(close);
        Ok(any)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn filtered(filter: Value, source: &str) -> Result<String, Error> {
        let mut out = Vec::new();
        SourceFilter::parse(&filter)?.write(source.as_bytes(), &mut out)?;
        Ok(String::from_utf8(out).unwrap())
    }

    #[test]
    fn patterns_reach_into_objects_arrays_and_dotted_keys() {
        let source = r#"{"n": 1.50, "o": {"p": [{"q": 1, "r": 2}, 3, {"r": 4}], "e": {}}, "a.b": 1, "ab": 2}"#;
        for (filter, expected) in [
            (json!([]), source),
            (json!("n"), r#"{"n":1.50}"#),
            (json!(["o.p.q", "o.e", "a"]), r#"{"o":{"p":[{"q":1}],"e":{}},"a.b":1}"#),
            (json!("*.r"), r#"{"o":{"p":[{"r":2},{"r":4}]}}"#),
            (json!({"includes": "o*", "excludes": "*.r"}), r#"{"o":{"p":[{"q":1},3],"e":{}}}"#),
            (json!({"excludes": ["o.*", "a"]}), r#"{"n":1.50,"o":{},"ab":2}"#),
            (json!("o.x"), "{}"),
        ] {
            assert_eq!(filtered(filter.clone(), source).unwrap(), expected, "{filter}");
        }
    }

    #[test]
    fn what_only_the_grammar_of_json_allows_is_copied() {
        let source = r#"{"\ud800":1e999,"\u0061":"\ud800"}"#;
        assert_eq!(filtered(json!("a"), source).unwrap(), r#"{"\u0061":"\ud800"}"#);
        assert_eq!(filtered(json!({"excludes": "b"}), source).unwrap(), source);
    }

    #[test]
    fn a_source_too_deep_to_filter_is_an_error() {
        let source = format!(r#"{{"a":{}{}}}"#, "[".repeat(10_000), "]".repeat(10_000));
        assert!(matches!(filtered(json!("a.b"), &source), Err(Error::IllegalArgument(_))));
    }
}
