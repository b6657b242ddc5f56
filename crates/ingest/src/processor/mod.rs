//! The processors that edit a document. Each is a function that reads its options and returns the edit.

mod convert;
mod csv;
mod date;
mod dissect;
mod dots;
mod field;
mod fingerprint;
mod grok;
mod json;
mod kv;
mod list;
mod reroute;
mod text;
mod uri;
mod user_agent;

use analysis::preview;
use model::Kind;
use script::{Purpose, Script};
use serde_json::Value;

pub(crate) use self::reroute::reroute;
use crate::document::{Document, check_size, mistyped, weigh};
use crate::options::{Fields, Options};
use crate::{Result, fault};

pub(crate) type Edit = Box<dyn Fn(&mut Document) -> Result<()> + Send + Sync>;

pub(crate) fn build(kind: &str, options: &mut Options) -> Result<Edit> {
    match kind {
        "append" => field::append(options),
        "bytes" => text::bytes(options),
        "convert" => convert::convert(options),
        "csv" => csv::csv(options),
        "date" => date::date(options),
        "date_index_name" => date::index_name(options),
        "dissect" => dissect::dissect(options),
        "dot_expander" => dots::expand(options),
        "fail" => fail(options),
        "fingerprint" => fingerprint::fingerprint(options),
        "grok" => grok::grok(options),
        "gsub" => text::gsub(options),
        "html_strip" => text::html_strip(options),
        "join" => list::join(options),
        "json" => json::json(options),
        "kv" => kv::kv(options),
        "lowercase" => text::each(options, |text| Ok(text.to_lowercase().into())),
        "remove" => field::remove(options),
        "rename" => field::rename(options),
        "script" => script(options),
        "set" => field::set(options),
        "sort" => list::sort(options),
        "split" => list::split(options),
        "trim" => text::each(options, |text| Ok(text::trim(text).into())),
        "uppercase" => text::each(options, |text| Ok(text.to_uppercase().into())),
        "uri_parts" => uri::parts(options),
        "urldecode" => text::each(options, uri::decode_form),
        "user_agent" => user_agent::user_agent(options),
        _ => Err(Kind::Parsing
            .because(format_args!("the processor [{}] is unknown, or Ostraca does not implement it", preview(kind)))),
    }
}

/// The value of a processor's field, or one item of it.
#[derive(Clone, Copy)]
struct Input<'a> {
    field: &'a str,
    value: &'a Value,
    document: &'a Document,
}

impl<'a> Input<'a> {
    fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| mistyped(self.field, "a string"))
    }
}

impl Fields {
    /// An edit that puts into the target what `change` makes of the field's value.
    fn map(self, change: impl Fn(Input) -> Result<Value> + Send + Sync + 'static) -> Edit {
        Box::new(move |document| {
            let Some(value) = document.input(&self.field, self.ignore_missing)? else { return Ok(()) };
            let changed = change(Input { field: &self.field, value, document })?;
            document.set(&self.target, changed)
        })
    }

    /// The same for a single value, or for each item of an array.
    fn map_each(self, change: impl Fn(Input) -> Result<Value> + Send + Sync + 'static) -> Edit {
        self.map(move |input| {
            let Value::Array(items) = input.value else { return change(input) };
            let mut bytes = 0;
            let within_limit = |value| {
                let changed = change(Input { value, ..input })?;
                bytes += weigh(&changed, 0)?;
                check_size(bytes).map(|()| changed)
            };
            items.iter().map(within_limit).collect()
        })
    }
}

fn fail(options: &mut Options) -> Result<Edit> {
    let message = options.required("message", Options::template)?;
    Ok(Box::new(move |document| Err(fault(message.render(document)?))))
}

fn script(options: &mut Options) -> Result<Edit> {
    let given = ["source", "inline", "id", "lang", "params"].map(|key| Some((key, options.value(key)?.clone())));
    let script = Script::parse(&given.into_iter().flatten().collect(), Purpose::Edit)?;
    Ok(Box::new(move |document| {
        let (before, edited) = (weigh(&document.ctx, 0)?, script.edited(&document.ctx)?);
        document.charge(weigh(&edited, 0)?.saturating_sub(before))?;
        document.ctx = edited;
        Ok(())
    }))
}
