//! `kv`, which reads pairs such as `user=ada action=login`.

use analysis::{Pattern, preview};

use super::{Edit, list};
use crate::options::Options;
use crate::{Result, fault};

pub(super) fn kv(options: &mut Options) -> Result<Edit> {
    let (field, target) = (options.required("field", Options::template)?, options.template("target_field")?);
    let between_pairs = options.required("field_split", Options::pattern)?;
    let within_pair = options.required("value_split", Options::pattern)?;
    let (included, excluded) = (options.texts("include_keys")?, options.texts("exclude_keys")?.unwrap_or_default());
    let (key_edges, value_edges) = (edges(options, "trim_key")?, edges(options, "trim_value")?);
    let (prefix, strips) = (options.text("prefix")?.unwrap_or_default(), options.flag("strip_brackets", false)?);
    let ignore_missing = options.flag("ignore_missing", false)?;
    Ok(Box::new(move |document| {
        let field = field.render(document)?;
        let Some(text) = document.input_text(&field, ignore_missing)?.map(String::from) else { return Ok(()) };
        let parent = target.as_ref().map(|target| target.render(document)).transpose()?.unwrap_or_default();
        for pair in list::parts(&text, &between_pairs, false)? {
            let sign = within_pair.matches(pair).next().transpose().map_err(fault)?;
            let lacking = || fault(format_args!("field [{}] has a part without the [value_split]", preview(&field)));
            let sign = sign.ok_or_else(lacking)?;
            let key = trim(&pair[..sign.start], key_edges.as_ref())?;
            let is_among = |keys: &Vec<String>| keys.iter().any(|listed| listed == key);
            if !included.as_ref().is_none_or(is_among) || is_among(&excluded) {
                continue;
            }
            let value = if strips { strip_brackets(&pair[sign.end..]) } else { &pair[sign.end..] };
            let value = trim(value, value_edges.as_ref())?.into();
            let path = [&*parent, if parent.is_empty() { "" } else { "." }, &prefix, key].concat();
            if document.get(&path).is_some() {
                document.append(&path, value, true)
            } else {
                document.set(&path, value)
            }?;
        }
        Ok(())
    }))
}

/// The option is the inside of a character class.
fn edges(options: &mut Options, name: &'static str) -> Result<Option<Pattern>> {
    let compile = |class| Pattern::new(&format!("^[{class}]+|[{class}]+$"), "");
    options.text(name)?.map(compile).transpose().map_err(|problem| options.invalid(name, problem))
}

fn trim<'a>(text: &'a str, edges: Option<&Pattern>) -> Result<&'a str> {
    let mut kept = 0..text.len();
    for edge in edges.into_iter().flat_map(|edges| edges.matches(text)) {
        let edge = edge.map_err(fault)?;
        if edge.start == 0 { kept.start = edge.end } else { kept.end = edge.start }
    }
    Ok(&text[kept])
}

fn strip_brackets(text: &str) -> &str {
    let text = text.strip_prefix(['(', '[', '<', '"', '\'']).unwrap_or(text);
    text.strip_suffix([')', ']', '>', '"', '\'']).unwrap_or(text)
}
