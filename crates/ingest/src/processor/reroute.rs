//! `reroute`, which sends a document to another index, or to the data stream `TYPE-DATASET-NAMESPACE`.

use analysis::preview;
use serde_json::Value;

use super::Edit;
use crate::document::{Document, mistyped};
use crate::options::Options;
use crate::template::Template;
use crate::{Result, fault};

const MAX_PART_CHARS: usize = 100;

/// A part of a data stream's name: the first of some constants and fields that has a value.
struct Part {
    name: &'static str,
    choices: Vec<Choice>,
}

enum Choice {
    Constant(String),
    Field(String),
}

pub(crate) fn reroute(options: &mut Options) -> Result<Edit> {
    if let Some(destination) = options.text("destination")? {
        if options.value("dataset").or(options.value("namespace")).is_some() {
            return Err(options.invalid("destination", "cannot go with [dataset] or [namespace]"));
        }
        return Ok(Box::new(move |document| document.set("_index", destination.as_str().into())));
    }
    let (dataset, namespace) = (Part::read(options, "dataset")?, Part::read(options, "namespace")?);
    Ok(Box::new(move |document| {
        let current = document.index()?.to_owned();
        let [kind, old_dataset, old_namespace] = current.splitn(3, '-').collect::<Vec<_>>()[..] else {
            return Err(fault(format_args!("[{}] is not a name such as TYPE-DATASET-NAMESPACE", preview(&current))));
        };
        let (dataset, namespace) = (dataset.choose(document, old_dataset)?, namespace.choose(document, old_namespace)?);
        document.set("_index", format!("{kind}-{dataset}-{namespace}").into())?;
        if find(document, "event.dataset").is_some() {
            put(document, "event.dataset", &dataset)?;
        }
        let parts = [("type", kind), ("dataset", &dataset), ("namespace", &namespace)];
        parts.into_iter().try_for_each(|(name, part)| put(document, &format!("data_stream.{name}"), part))
    }))
}

impl Part {
    fn read(options: &mut Options, name: &'static str) -> Result<Self> {
        let mut part = Self { name, choices: vec![Choice::Field(format!("data_stream.{name}"))] };
        let choice = |template: &Template| match (template.reference(), template.constant()) {
            (Some(field), _) => Some(Choice::Field(field.to_owned())),
            (_, text) => text.filter(|text| part.sanitize(text) == *text).map(|it| Choice::Constant(it.to_owned())),
        };
        if let Some(templates) = options.templates(name)?.filter(|templates| !templates.is_empty()) {
            let choices: Option<_> = templates.iter().map(choice).collect();
            part.choices = choices.ok_or_else(|| options.invalid(name, "must hold valid names, or {{fields}}"))?;
        }
        Ok(part)
    }

    fn choose(&self, document: &Document, current: &str) -> Result<String> {
        for choice in &self.choices {
            match choice {
                Choice::Constant(text) => return Ok(text.clone()),
                Choice::Field(field) => match find(document, field) {
                    Some(Value::String(text)) => return Ok(self.sanitize(text)),
                    Some(_) => return Err(mistyped(field, "a string")),
                    None => {}
                },
            }
        }
        Ok(current.to_owned())
    }

    fn sanitize(&self, text: &str) -> String {
        let is_forbidden = |it| r#"\/*?"<>| ,#:"#.contains(it) || it == '-' && self.name == "dataset";
        text.to_lowercase().chars().take(MAX_PART_CHARS).map(|it| if is_forbidden(it) { '_' } else { it }).collect()
    }
}

/// Shippers write these fields as objects or as dotted keys.
fn find<'a>(document: &'a Document, field: &str) -> Option<&'a Value> {
    document.get(field).or_else(|| document.ctx.get(field)).filter(|value| !value.is_null())
}

fn put(document: &mut Document, field: &str, text: &str) -> Result<()> {
    match document.ctx.get_mut(field) {
        Some(dotted) => *dotted = text.into(),
        None => document.set(field, text.into())?,
    }
    Ok(())
}
