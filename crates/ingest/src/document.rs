//! A document on its way through pipelines: its source, its metadata, and the scratch object `_ingest`.
//!
//! Every value that is put into it is charged for, so that no pipeline can make it grow or nest without bound.

use std::borrow::Cow;

use analysis::preview;
use jiff::Timestamp;
use jiff::tz::Offset;
use model::{Failure, Kind};
use serde::Serializer;
use serde_json::{Map, Value, json};

use crate::spelling::Spellings;
use crate::{Result, fault, path};

/// For all that processors put into one document, at [`VALUE_BYTES`] for each value beside its text.
pub(crate) const MAX_BYTES: usize = 128 << 20;
const VALUE_BYTES: usize = 64;
const MAX_DEPTH: usize = 128;

const METADATA: [&str; 8] =
    ["_index", "_id", "_routing", "_version", "_version_type", "_if_seq_no", "_if_primary_term", "_dynamic_templates"];

/// Where a document goes, and on what condition. Processors see each part as a field, such as `_index`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub index: String,
    pub id: Option<String>,
    pub routing: Option<String>,
    pub version: Option<u64>,
    pub version_type: Option<String>,
    pub if_seq_no: Option<u64>,
    pub if_primary_term: Option<u64>,
    /// The paths of fields, each with the name of the dynamic template that is to map it.
    pub dynamic_templates: Vec<(String, String)>,
}

/// When documents arrived.
#[derive(Clone)]
pub struct Moment {
    timestamp: String,
    year: i16,
}

impl Moment {
    pub fn at(epoch_ms: u64) -> Self {
        let now = Timestamp::from_millisecond(epoch_ms as i64).unwrap_or_default();
        Self { timestamp: format!("{now:.3}"), year: Offset::UTC.to_datetime(now).year() }
    }
}

pub struct Document {
    /// The source with the metadata after it, as scripts see it. Always an object.
    pub(crate) ctx: Value,
    pub(crate) ingest: Value,
    /// That of dates which name none.
    pub(crate) year: i16,
    spellings: Spellings,
    written_bytes: usize,
}

impl Document {
    pub fn new(source: &[u8], metadata: Metadata, now: &Moment) -> Result<Self> {
        mapping::check_object(source)?;
        model::json_tree::check(source)?;
        let mut spellings = Spellings::default();
        let mut ctx = serde_json::from_slice(source).map_err(|error| Kind::MapperParsing.because(error))?;
        spellings.learn(source, &mut ctx);
        let ingest = json!({"timestamp": now.timestamp});
        let mut document = Self { ctx, ingest, year: now.year, spellings, written_bytes: 0 };
        if let Some(key) = document.members().keys().find(|key| is_metadata(key)) {
            let reason = format!("[{key}] is a metadata field, and cannot be inside a document");
            return Err(Kind::MapperParsing.because(reason));
        }
        let Metadata { index, id, routing, version, version_type, if_seq_no, if_primary_term, .. } = metadata;
        let templates = Some(metadata.dynamic_templates).filter(|templates| !templates.is_empty());
        let values: [Value; 8] = [
            index.into(),
            id.into(),
            routing.into(),
            version.into(),
            version_type.into(),
            if_seq_no.into(),
            if_primary_term.into(),
            templates.map_or(Value::Null, Value::from_iter),
        ];
        let given = METADATA.into_iter().zip(values).filter(|(_, value)| !value.is_null());
        document.members().extend(given.map(|(key, value)| (key.to_owned(), value)));
        Ok(document)
    }

    pub fn index(&self) -> Result<&str> {
        self.ctx["_index"].as_str().ok_or_else(|| fault("[_index] must be the name of an index"))
    }

    /// The source as JSON, and the metadata as the pipelines have left it.
    pub fn finish(&self) -> Result<(Vec<u8>, Metadata)> {
        let mut metadata = Metadata { index: self.index()?.to_owned(), ..Metadata::default() };
        for (key, value) in self.entries().filter(|(key, value)| is_metadata(key) && !value.is_null()) {
            let wrong = |expected| fault(format_args!("[{key}] must be {expected}"));
            let text = || mapping::scalar_text(value).map(|_| self.print(value)).ok_or_else(|| wrong("a string"));
            let number = || text()?.parse().map_err(|_| wrong("a whole number of zero or more"));
            match key.as_str() {
                "_id" => metadata.id = Some(text()?.into_owned()),
                "_routing" => metadata.routing = Some(text()?.into_owned()),
                "_version_type" => metadata.version_type = Some(text()?.into_owned()),
                "_version" => metadata.version = Some(number()?),
                "_if_seq_no" => metadata.if_seq_no = Some(number()?),
                "_if_primary_term" => metadata.if_primary_term = Some(number()?),
                "_dynamic_templates" => {
                    let pair = |(path, name): (&String, &Value)| Some((path.clone(), name.as_str()?.to_owned()));
                    let pairs = value.as_object().and_then(|templates| templates.iter().map(pair).collect());
                    metadata.dynamic_templates = pairs.ok_or_else(|| wrong("an object of names"))?;
                }
                _ => {}
            }
        }
        Ok((self.source(), metadata))
    }

    pub(crate) fn source(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(512);
        let members = self.entries().filter(|(key, _)| !is_metadata(key));
        let mut writer = serde_json::Serializer::with_formatter(&mut json, &self.spellings);
        writer.collect_map(members).expect("JSON values can be written");
        json
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.ctx.as_object().into_iter().flatten()
    }

    pub(crate) fn members(&mut self) -> &mut Map<String, Value> {
        self.ctx.as_object_mut().expect("a source is an object")
    }

    /// Parses JSON that is to become a part of this document.
    pub(crate) fn learn_numbers(&mut self, text: &str, json: &mut Value) {
        self.spellings.learn(text.as_bytes(), json);
    }

    /// A value as Java prints it.
    pub(crate) fn print<'a>(&'a self, value: &'a Value) -> Cow<'a, str> {
        value.as_str().or_else(|| self.spellings.of_whole(value)).map(Cow::from).unwrap_or_else(|| {
            let mut text = String::new();
            script::print(value, &mut text);
            text.into()
        })
    }
}

/// Fields, by their [paths](path).
impl Document {
    pub(crate) fn get(&self, field: &str) -> Option<&Value> {
        match field.strip_prefix("_ingest.") {
            Some(rest) => path::get(&self.ingest, rest),
            None => path::get(&self.ctx, field.strip_prefix("_source.").unwrap_or(field)),
        }
    }

    fn root<'a>(&mut self, field: &'a str) -> (&mut Value, &'a str) {
        match field.strip_prefix("_ingest.") {
            Some(rest) => (&mut self.ingest, rest),
            None => (&mut self.ctx, field.strip_prefix("_source.").unwrap_or(field)),
        }
    }

    pub(crate) fn get_mut(&mut self, field: &str) -> Option<&mut Value> {
        let (root, field) = self.root(field);
        path::get_mut(root, field)
    }

    /// A processor's input. `None` if it is missing or null, and that is allowed.
    pub(crate) fn input(&self, field: &str, ignore_missing: bool) -> Result<Option<&Value>> {
        match self.get(field) {
            None | Some(Value::Null) if ignore_missing => Ok(None),
            None => Err(missing(field)),
            Some(Value::Null) => Err(fault(format_args!("field [{}] is null, cannot process it", preview(field)))),
            value => Ok(value),
        }
    }

    pub(crate) fn input_text(&self, field: &str, ignore_missing: bool) -> Result<Option<&str>> {
        let value = self.input(field, ignore_missing)?;
        value.map(|value| value.as_str().ok_or_else(|| mistyped(field, "a string"))).transpose()
    }

    pub(crate) fn remove(&mut self, field: &str) -> Option<Value> {
        let (root, field) = self.root(field);
        path::remove(root, field)
    }

    /// Undoes [`remove`](Self::remove).
    pub(crate) fn put_back(&mut self, field: &str, value: Value) -> Result<()> {
        let place = field.rsplit_once('.').and_then(|(parent, last)| Some((parent, last.parse().ok()?)));
        match place.and_then(|(parent, at)| Some((self.get_mut(parent)?.as_array_mut()?, at))) {
            Some((items, at)) => items.insert(at, value),
            None => self.set(field, value)?,
        }
        Ok(())
    }

    pub(crate) fn set(&mut self, field: &str, value: Value) -> Result<()> {
        self.place_for(field, &value).map(|place| *place = value)
    }

    /// Makes a field an array if it is not one, and adds `value` to it, or its items.
    pub(crate) fn append(&mut self, field: &str, value: Value, allows_duplicates: bool) -> Result<()> {
        let is_new = self.get(field).is_none();
        let mut added = if value.is_array() { value } else { Value::Array(vec![value]) };
        let place = self.place_for(field, &added)?;
        if is_new {
            *place = added;
            return Ok(());
        }
        let mut added = std::mem::take(added.as_array_mut().expect("it was made an array"));
        if !allows_duplicates {
            let held = place.as_array().map_or(std::slice::from_ref(&*place), Vec::as_slice);
            let mut seen: foldhash::HashSet<_> = held.iter().collect();
            added = added.iter().filter(|item| seen.insert(item)).cloned().collect();
        }
        match place {
            Value::Array(items) => items.extend(added),
            _ if added.is_empty() && !allows_duplicates => {}
            _ => *place = std::iter::once(place.take()).chain(added).collect(),
        }
        Ok(())
    }

    /// The place of `field`, where `value` may be put. If this fails, the document is as it was.
    pub(crate) fn place_for(&mut self, field: &str, value: &Value) -> Result<&mut Value> {
        let steps = 1 + field.bytes().filter(|&byte| byte == b'.').count();
        self.charge(field.len() + steps * VALUE_BYTES + weigh(value, steps)?)?;
        let (root, field) = self.root(field);
        path::make(root, field)
    }

    pub(crate) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.written_bytes = self.written_bytes.saturating_add(bytes);
        check_size(self.written_bytes)
    }

    /// Fails if a processor has been refused for the document's size, even if that failure was handled.
    pub(crate) fn check_size(&self) -> Result<()> {
        check_size(self.written_bytes)
    }
}

pub(crate) fn is_metadata(key: &str) -> bool {
    key.starts_with('_') && METADATA.contains(&key)
}

/// About the memory of a value, which must not nest too deep if it stands at `depth`.
pub(crate) fn weigh(value: &Value, depth: usize) -> Result<usize> {
    if depth > MAX_DEPTH {
        return Err(fault(format_args!("the document would be nested more than {MAX_DEPTH} deep")));
    }
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(|item| weigh(item, depth + 1)).sum::<Result<_>>()?,
        Value::Object(members) => {
            members.iter().map(|(key, member)| Ok(key.len() + weigh(member, depth + 1)?)).sum::<Result<_>>()?
        }
        _ => 0,
    };
    Ok(VALUE_BYTES + inner)
}

pub(crate) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(fault(format_args!("processors may put at most {} MB into one document", MAX_BYTES >> 20)));
    }
    Ok(())
}

/// Fails before a processor has made more values than a document can take.
pub(crate) fn check_count(values: usize) -> Result<()> {
    check_size(values.saturating_mul(VALUE_BYTES))
}

pub(crate) fn missing(field: &str) -> Failure {
    fault(format_args!("field [{}] doesn't exist", preview(field)))
}

pub(crate) fn mistyped(field: &str, expected: &str) -> Failure {
    fault(format_args!("field [{}] must be {expected}", preview(field)))
}
