//! The contexts of a completion field: categories, of which a suggester chooses some.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Completion, Input};
use crate::error::{Error, preview};
use crate::field::FieldKind;
use crate::render::members;
use crate::tree::Mapping;

/// A term's context is its place in the mapping from 1 on, its value, and this.
pub const END_OF_CONTEXT: u8 = 0x1d;

const MAX_CONTEXTS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Context {
    pub(super) name: String,
    /// A field whose values every input of the document gets.
    pub(super) path: Option<String>,
}

/// What the completion fields of one document share.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    /// The values of the fields that contexts have as their path.
    pub(super) by_path: BTreeMap<String, BTreeSet<String>>,
    pub(super) terms: usize,
}

impl Context {
    pub(crate) fn parse_all(json: &Value) -> Result<Vec<Self>, String> {
        let listed = json.as_array().filter(|listed| listed.len() <= MAX_CONTEXTS);
        let listed = listed.ok_or_else(|| format!("must be an array of at most {MAX_CONTEXTS}"))?;
        let contexts = listed.iter().map(Self::parse).collect::<Option<Vec<_>>>();
        let is_unique = |all: &Vec<Self>| all.iter().map(|it| &it.name).collect::<BTreeSet<_>>().len() == all.len();
        contexts.filter(is_unique).ok_or_else(|| {
            "takes objects with a [name] of their own, a [path] or none, and the [type] category; [geo] is not supported".into()
        })
    }

    fn parse(json: &Value) -> Option<Self> {
        let path = json.get("path").map_or(Some(None), |path| path.as_str().map(|path| Some(path.to_owned())))?;
        let is_category = json["type"].as_str()?.eq_ignore_ascii_case("category");
        let name = json["name"].as_str()?.to_owned();
        (is_category && json.as_object()?.len() == 2 + usize::from(path.is_some())).then_some(Self { name, path })
    }

    pub(crate) fn to_json(&self) -> Value {
        let path = self.path.as_deref().map(Value::from);
        members([("name", Some(self.name.as_str().into())), ("type", Some("CATEGORY".into())), ("path", path)]).into()
    }
}

impl Mapping {
    /// Reads the values that contexts take from other fields, wherever in the source those are.
    pub(crate) fn start_completions(&self, source: &[u8]) -> Result<Progress, Error> {
        let mut progress = Progress::default();
        if !self.context_paths.is_empty() {
            self.for_each_value(source, |field, text| {
                if self.context_paths.contains(&field.name) {
                    progress.by_path.entry(field.name.clone()).or_default().insert(text.to_owned());
                }
            })?;
        }
        Ok(progress)
    }

    /// The paths of all contexts. None may be in a nested object.
    pub(crate) fn find_context_paths(&self) -> Result<BTreeSet<String>, Error> {
        let mut paths = BTreeSet::new();
        for field in self.fields() {
            let FieldKind::Completion(completion) = &field.kind else { continue };
            paths.extend(completion.contexts.iter().filter_map(|context| context.path.clone()));
        }
        match paths.iter().find(|path| !self.nesting(path).is_empty()) {
            Some(path) => {
                Err(Error::Definition(format!("a context does not support the nested [path] [{}]", preview(path))))
            }
            None => Ok(paths),
        }
    }
}

impl Completion {
    pub fn has_contexts(&self) -> bool {
        !self.contexts.is_empty()
    }

    /// How the terms start that have this value for the context called `name`.
    pub fn context(&self, name: &str, value: &str) -> Result<Vec<u8>, Error> {
        let place = self.contexts.iter().position(|context| context.name == name);
        let place = place.ok_or_else(|| Error::Value(format!("the field has no context [{}]", preview(name))))?;
        if value.contains(['\0', END_OF_CONTEXT.into()]) {
            return Err(Error::Value(format!("the value of the context [{name}] holds a reserved character")));
        }
        Ok([&[place as u8 + 1], value.as_bytes(), &[END_OF_CONTEXT]].concat())
    }

    /// The way back: the name and the value of a term's context.
    pub fn context_of<'a>(&'a self, input: Input<'a>) -> Option<(&'a str, Cow<'a, str>)> {
        let (place, rest) = input.key.split_first()?;
        let context = self.contexts.get(usize::from(*place).checked_sub(1)?)?;
        Some((&context.name, String::from_utf8_lossy(rest.split(|&byte| byte == END_OF_CONTEXT).next()?)))
    }
}
