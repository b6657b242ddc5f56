//! `grok`, which matches a field against regular expressions that are built from named parts.
//!
//! A processor's patterns become one expression, so the match that starts first wins, and then the pattern that is
//! listed first. A match that backtracks too much fails its document.

mod expand;
mod library;

use analysis::preview;
use fancy_regex::{Regex, RegexBuilder};
use serde_json::Value;

use self::expand::{Expansion, Group};
use self::library::Library;
use super::Edit;
use super::convert::Type;
use crate::document::Document;
use crate::options::Options;
use crate::{Result, fault};

const MAX_BACKTRACKS: usize = 1_000_000;
const MAX_COMPILED_BYTES: usize = 4 << 20;

struct Grok {
    expression: Regex,
    /// In the order in which their fields first appear.
    captures: Vec<Capture>,
    /// The group around each pattern, if the match is traced.
    patterns: Vec<usize>,
}

/// A field, and the groups that may fill it. The first that took part in the match does.
struct Capture {
    field: String,
    groups: Vec<(usize, Type)>,
}

pub(super) fn grok(options: &mut Options) -> Result<Edit> {
    let (field, patterns) = (options.required("field", Options::text)?, options.some_texts("patterns")?);
    let (ignore_missing, traces) = (options.flag("ignore_missing", false)?, options.flag("trace_match", false)?);
    let is_ecs = options.choice("ecs_compatibility", &[("disabled", false), ("v1", true)])?.unwrap_or(false);
    let own = options.typed("pattern_definitions", "an object of strings", |definitions| {
        definitions.as_object().filter(|definitions| definitions.values().all(Value::is_string))
    })?;
    let grok = Grok::compile(&patterns, Library { own, is_ecs }, traces);
    let grok = grok.map_err(|problem| options.invalid("patterns", problem))?;
    Ok(Box::new(move |document| match document.input_text(&field, ignore_missing)?.map(String::from) {
        Some(text) => grok.apply(&text, document),
        None => Ok(()),
    }))
}

impl Grok {
    fn compile(patterns: &[String], library: Library, traces: bool) -> Result<Self, String> {
        let Expansion { expression, groups } = Expansion::of(patterns, library, traces)?;
        let expression = RegexBuilder::new(&expression)
            .oniguruma_mode(true)
            .multi_line(true)
            .backtrack_limit(MAX_BACKTRACKS)
            .delegate_size_limit(MAX_COMPILED_BYTES)
            .build()
            .map_err(|error| format!("is invalid: {}", preview(&error.to_string())))?;
        let mut grok = Self { expression, captures: Vec::new(), patterns: Vec::new() };
        for (number, group) in (1..).zip(groups) {
            let Group::Field(field, kind) = group else {
                grok.patterns.push(number);
                continue;
            };
            match grok.captures.iter_mut().find(|capture| capture.field == field) {
                Some(capture) => capture.groups.push((number, kind)),
                None => grok.captures.push(Capture { field, groups: vec![(number, kind)] }),
            }
        }
        Ok(grok)
    }

    fn apply(&self, text: &str, document: &mut Document) -> Result<()> {
        let failed = |what| fault(format_args!("Provided Grok expressions {what} field value: [{}]", preview(text)));
        let found = self.expression.captures(text).map_err(|_| failed("are too costly for"))?;
        let found = found.ok_or_else(|| failed("do not match"))?;
        // Nothing is set unless every capture has its type.
        let mut values = Vec::with_capacity(self.captures.len());
        for Capture { field, groups } in &self.captures {
            let Some((part, kind)) = groups.iter().find_map(|&(group, kind)| Some((found.get(group)?, kind))) else {
                continue;
            };
            let value = kind.convert(part.as_str());
            values.push((field, if kind == Type::Boolean { value.unwrap_or(false.into()) } else { value? }));
        }
        values.into_iter().try_for_each(|(field, value)| document.set(field, value))?;
        match self.patterns.iter().position(|&group| found.get(group).is_some()) {
            Some(place) => document.set("_ingest._grok_match_index", place.to_string().into()),
            None => Ok(()),
        }
    }
}
