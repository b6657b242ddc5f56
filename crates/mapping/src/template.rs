//! Dynamic templates: the user's rules for how a new field is mapped, by its name and the type of its first value.

use model::wildcard;
use regex::{RegexSet, RegexSetBuilder};
use serde_json::{Map, Value};

use crate::basis::Basis;
use crate::error::{Error, preview};
use crate::merge::{Definition, as_object, merge_child, unsupported};
use crate::parameters::strings;
use crate::tree::{Growth, Limits, Object, Size, leaf};

const MAX_TEMPLATES: usize = 1024;

/// What `match_mapping_type` calls each type that can be detected.
const DETECTED: [(&str, &str); 6] = [
    ("text", "string"),
    ("long", "long"),
    ("float", "double"),
    ("boolean", "boolean"),
    ("date", "date"),
    ("object", "object"),
];

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// As it was given.
    pub(crate) json: Value,
    conditions: Vec<Condition>,
    mapping: Definition,
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

#[derive(Clone, Debug)]
struct Condition {
    subject: Subject,
    patterns: Vec<String>,
    /// The patterns, if they are regular expressions.
    expressions: Option<RegexSet>,
    /// Whether a pattern must match, or none may.
    wanted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    Type,
    Name,
    Path,
}

impl Template {
    pub(crate) fn parse_all(json: &Value, basis: &Basis) -> Result<Vec<Self>, Error> {
        let list = json.as_array().filter(|list| list.len() <= MAX_TEMPLATES);
        let malformed =
            || Error::Definition(format!("[dynamic_templates] must be an array of at most {MAX_TEMPLATES}"));
        list.ok_or_else(malformed)?.iter().map(|json| Self::parse(json, basis)).collect()
    }

    fn parse(json: &Value, basis: &Basis) -> Result<Self, Error> {
        let mut members = json.as_object().into_iter().flatten();
        let (Some((name, options)), None) = (members.next(), members.next()) else {
            return Err(Error::Definition("a dynamic template must be an object with one key, its name".to_owned()));
        };
        let place = format!("dynamic template [{}]", preview(name));
        let (mut conditions, mut mapping) = (Vec::new(), None);
        for (key, value) in as_object(options, name)? {
            match key.as_str() {
                "mapping" => mapping = Some(as_object(value, key)?.clone()),
                "match_pattern" if value == "simple" || value == "regex" => {}
                _ => conditions.push(Condition::parse(key, value, options["match_pattern"] == "regex", &place)?),
            }
        }
        let mapping = mapping.ok_or_else(|| Error::Definition(format!("{place} needs a [mapping]")))?;
        let template = Self { json: json.clone(), conditions, mapping };
        template.check(basis).map_err(|cause| Error::Definition(format!("{place} is invalid: {cause}")))?;
        Ok(template)
    }

    /// Fails unless it gives a valid definition for one of the types that it is meant for.
    fn check(&self, basis: &Basis) -> Result<(), Error> {
        if self.mapping.get("type").is_some_and(|name| name == "alias") {
            return Err(unsupported("path", "a dynamic field"));
        }
        // What depends on a field's name, such as an analyzer called `{name}`, cannot be tried out.
        if self.mapping.values().any(|value| value.as_str().is_some_and(|text| text.contains("{name}"))) {
            return Ok(());
        }
        let try_out = |detected| {
            let mut growth = Growth { size: &mut Size::default(), limits: Limits::NONE, basis };
            merge_child(&mut Object::default(), "example", &self.definition("example", detected), &mut growth)
        };
        let admits =
            |detected| self.conditions.iter().all(|each| each.subject != Subject::Type || each.holds("", detected));
        let outcomes =
            DETECTED.into_iter().filter(|(detected, _)| admits(detected)).map(|(detected, _)| try_out(detected));
        outcomes.reduce(|first, next| next.or(first)).unwrap_or(Ok(()))
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.json.get(name).is_some()
    }

    /// Whether it is for the field with this full name, whose value suggests the type `detected`. One without
    /// conditions is only for the fields that a write names it for.
    pub(crate) fn applies(&self, path: &str, detected: &str) -> bool {
        !self.conditions.is_empty() && self.conditions.iter().all(|condition| condition.holds(path, detected))
    }

    pub(crate) fn definition(&self, path: &str, detected: &str) -> Definition {
        let fill = |text: &str| text.replace("{dynamic_type}", detected).replace("{name}", leaf(path));
        let mut definition = fill_object(&self.mapping, &fill);
        definition.entry("type").or_insert(detected.into());
        definition
    }
}

impl Condition {
    fn parse(key: &str, value: &Value, is_regex: bool, place: &str) -> Result<Self, Error> {
        let subject = match key {
            "match_mapping_type" | "unmatch_mapping_type" => Subject::Type,
            "match" | "unmatch" => Subject::Name,
            "path_match" | "path_unmatch" => Subject::Path,
            _ => return Err(unsupported(key, place)),
        };
        let is_valid = |pattern: &String| {
            // No value in JSON is binary.
            subject != Subject::Type
                || ["*", "binary"].contains(&pattern.as_str())
                || DETECTED.iter().any(|(_, name)| name == pattern)
        };
        let invalid = || Error::Definition(format!("[{key}] of {place} cannot be {}", preview(&value.to_string())));
        let patterns = strings(value).filter(|patterns| patterns.iter().all(is_valid)).ok_or_else(invalid)?;
        let whole = patterns.iter().map(|pattern| format!("^(?:{pattern})$"));
        let expressions =
            (is_regex && subject != Subject::Type).then(|| RegexSetBuilder::new(whole).size_limit(1 << 20).build());
        let expressions = expressions.transpose().map_err(|_| invalid())?;
        Ok(Self { subject, patterns, expressions, wanted: !key.contains("unmatch") })
    }

    fn holds(&self, path: &str, detected: &str) -> bool {
        let text = match self.subject {
            Subject::Type => DETECTED.iter().find(|(name, _)| *name == detected).map_or(detected, |(_, name)| name),
            Subject::Name => leaf(path),
            Subject::Path => path,
        };
        let by_wildcard = || self.patterns.iter().any(|pattern| wildcard::matches(pattern, text));
        self.expressions.as_ref().map_or_else(by_wildcard, |set| set.is_match(text)) == self.wanted
    }
}

fn fill_object(object: &Map<String, Value>, fill: &impl Fn(&str) -> String) -> Map<String, Value> {
    let fill_value = |value: &Value| match value {
        Value::String(text) => fill(text).into(),
        Value::Object(inner) => fill_object(inner, fill).into(),
        other => other.clone(),
    };
    object.iter().map(|(key, value)| (fill(key), fill_value(value))).collect()
}
