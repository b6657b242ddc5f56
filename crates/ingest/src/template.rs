//! Mustache templates, such as `logs-{{service.name}}`, which are filled from a document.
//!
//! `{{x}}` escapes its value as the inside of a JSON string, and `{{{x}}}` does not. A missing value is empty.

use std::borrow::Cow;

use analysis::preview;
use serde_json::Value;

use crate::document::{Document, check_count, check_size};
use crate::{Result, path};

const MAX_NESTING: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Escape {
    Json,
    Form,
    Nothing,
}

pub(crate) struct Template(Vec<Part>);

enum Part {
    Text(String),
    Field(String, Escape),
    ToJson(String),
    /// The items of a field, with a delimiter between them.
    Join(String, String),
    Url(Template),
    /// Filled for each item of an array, and once for any other value that is not empty or false.
    Section(String, Template),
    Unless(String, Template),
}

impl Template {
    pub(crate) fn parse(mut text: &str, escape: Escape) -> Result<Self, String> {
        Self::section(&mut text, None, escape, 0)
    }

    /// Reads up to the tag that closes `open`.
    fn section(rest: &mut &str, open: Option<&str>, escape: Escape, nesting: usize) -> Result<Self, String> {
        if nesting > MAX_NESTING {
            return Err(format!("nests more than {MAX_NESTING} sections"));
        }
        let mut parts = Vec::new();
        while let Some((text, after)) = rest.split_once("{{") {
            parts.extend((!text.is_empty()).then(|| Part::Text(text.to_owned())));
            let end = if after.starts_with('{') { "}}}" } else { "}}" };
            let (tag, after) = after.split_once(end).ok_or("has a {{ that is not closed")?;
            *rest = after;
            let tag = tag.trim();
            let (sigil, name) = tag.split_at(tag.ceil_char_boundary(1));
            let name = name.trim();
            let mut inner = || Self::section(rest, Some(name), escape, nesting + 1);
            parts.push(match sigil {
                "!" => continue,
                "/" if open == Some(name) => return Ok(Self(parts)),
                "{" | "&" => Part::Field(name.to_owned(), Escape::Nothing),
                "#" => Part::of_section(name, inner()?)?,
                "^" => Part::Unless(name.to_owned(), inner()?),
                "" | "/" | ">" | "<" | "=" | "$" => return Err(format!("has the unsupported tag [{}]", preview(tag))),
                _ => Part::Field(tag.to_owned(), escape),
            });
        }
        parts.extend((!rest.is_empty()).then(|| Part::Text((*rest).to_owned())));
        open.map_or(Ok(Self(parts)), |name| Err(format!("does not close the section [{}]", preview(name))))
    }

    /// Its text, if no document changes it.
    pub(crate) fn constant(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The field that it names, if it is nothing else.
    pub(crate) fn reference(&self) -> Option<&str> {
        if let [Part::Field(field, _)] = &self.0[..] { Some(field) } else { None }
    }

    pub(crate) fn render(&self, document: &Document) -> Result<Cow<'_, str>> {
        if let Some(text) = self.constant() {
            return Ok(text.into());
        }
        let mut filling = Filling { document, items: Vec::new(), out: String::new(), parts: 0 };
        filling.fill(self).map(|()| filling.out.into())
    }
}

impl Part {
    fn of_section(name: &str, inner: Template) -> Result<Self, String> {
        let field = || {
            let field = inner.constant().map(|field| field.trim().to_owned());
            field.ok_or_else(|| format!("must have one field's name inside [{}]", preview(name)))
        };
        let delimiter = name.strip_prefix("join delimiter='").and_then(|rest| rest.strip_suffix('\''));
        Ok(match (name, delimiter) {
            ("toJson", _) => Self::ToJson(field()?),
            ("join", _) | (_, Some(_)) => Self::Join(field()?, delimiter.unwrap_or(",").to_owned()),
            ("url", _) => Self::Url(inner),
            _ => Self::Section(name.to_owned(), inner),
        })
    }
}

struct Filling<'a> {
    document: &'a Document,
    /// Those of the sections that are open.
    items: Vec<&'a Value>,
    out: String,
    parts: usize,
}

impl<'a> Filling<'a> {
    fn fill(&mut self, template: &Template) -> Result<()> {
        self.parts += 1 + template.0.len();
        check_count(self.parts)?;
        for part in &template.0 {
            match part {
                Part::Text(text) => self.out += text,
                Part::Field(field, escape) => self.field(field, *escape),
                Part::ToJson(field) => match self.find(field) {
                    Some(value @ (Value::Array(_) | Value::Object(_))) => self.out += &value.to_string(),
                    _ => self.field(field, Escape::Nothing),
                },
                Part::Join(field, delimiter) => self.join(field, delimiter)?,
                Part::Url(inner) => {
                    let start = self.out.len();
                    self.fill(inner)?;
                    let text = self.out.split_off(start);
                    self.write(&text, Escape::Form);
                }
                Part::Section(field, inner) => self.items_of(field).iter().try_for_each(|item| {
                    self.items.push(item);
                    self.fill(inner).map(|()| self.items.truncate(self.items.len() - 1))
                })?,
                Part::Unless(field, inner) if self.items_of(field).is_empty() => self.fill(inner)?,
                Part::Unless(..) => {}
            }
            check_size(self.out.len())?;
        }
        Ok(())
    }

    fn find(&self, field: &str) -> Option<&'a Value> {
        let within = |item: &&'a Value| if field == "." { Some(*item) } else { path::get(item, field) };
        let document = self.document;
        let whole = || (field == "_ingest").then_some(&document.ingest).or_else(|| document.ctx.get(field));
        self.items.iter().rev().find_map(within).or_else(|| document.get(field)).or_else(whole)
    }

    fn items_of(&self, field: &str) -> &'a [Value] {
        match self.find(field) {
            None | Some(Value::Null | Value::Bool(false)) => &[],
            Some(Value::String(text)) if text.is_empty() => &[],
            Some(Value::Array(items)) => items,
            Some(value) => std::slice::from_ref(value),
        }
    }

    fn field(&mut self, field: &str, escape: Escape) {
        let document = self.document;
        match self.find(field) {
            None | Some(Value::Null) => {}
            // Elasticsearch shows an array to its templates as a map from places to items.
            Some(Value::Array(items)) => {
                let by_place = items.iter().enumerate().map(|(at, item)| (at.to_string(), item.clone())).collect();
                self.write(&document.print(&by_place), escape);
            }
            Some(value) => self.write(&document.print(value), escape),
        }
    }

    fn join(&mut self, field: &str, delimiter: &str) -> Result<()> {
        for (at, item) in self.items_of(field).iter().enumerate() {
            self.out += if at > 0 { delimiter } else { "" };
            self.out += &self.document.print(item);
            check_size(self.out.len())?;
        }
        Ok(())
    }

    fn write(&mut self, text: &str, escape: Escape) {
        match escape {
            Escape::Form => self.out.extend(form_urlencoded::byte_serialize(text.as_bytes())),
            Escape::Json if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') => {
                let quoted = Value::from(text).to_string();
                self.out += &quoted[1..quoted.len() - 1];
            }
            Escape::Json | Escape::Nothing => self.out += text,
        }
    }
}

/// JSON in which each string and each key is a template.
pub(crate) enum Shape {
    Constant(Value),
    Text(Template),
    Array(Vec<Shape>),
    Object(Vec<(Template, Shape)>),
}

impl Shape {
    pub(crate) fn parse(json: &Value, escape: Escape) -> Result<Self, String> {
        let member = |(key, value): (&String, _)| Ok((Template::parse(key, escape)?, Self::parse(value, escape)?));
        Ok(match json {
            Value::String(text) => Self::Text(Template::parse(text, escape)?),
            Value::Array(items) => {
                Self::Array(items.iter().map(|it| Self::parse(it, escape)).collect::<Result<_, _>>()?)
            }
            Value::Object(members) => Self::Object(members.iter().map(member).collect::<Result<_, String>>()?),
            _ => Self::Constant(json.clone()),
        })
    }

    pub(crate) fn render(&self, document: &Document) -> Result<Value> {
        self.render_within(document, &mut 0)
    }

    fn render_within(&self, document: &Document, bytes: &mut usize) -> Result<Value> {
        let text = |template: &Template, bytes: &mut usize| {
            let text = template.render(document)?.into_owned();
            *bytes += text.len();
            check_size(*bytes).map(|()| text)
        };
        match self {
            Self::Constant(value) => Ok(value.clone()),
            Self::Text(template) => text(template, bytes).map(Value::from),
            Self::Array(items) => items.iter().map(|item| item.render_within(document, bytes)).collect(),
            Self::Object(members) => {
                members.iter().map(|(key, it)| Ok((text(key, bytes)?, it.render_within(document, bytes)?))).collect()
            }
        }
    }
}
