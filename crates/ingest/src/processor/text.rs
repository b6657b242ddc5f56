//! The processors that change a string, or each string of an array.

use analysis::preview;
use serde_json::Value;

use super::Edit;
use crate::document::check_size;
use crate::options::Options;
use crate::{Result, fault};

pub(super) fn each(
    options: &mut Options,
    change: impl Fn(&str) -> Result<Value> + Send + Sync + 'static,
) -> Result<Edit> {
    Ok(options.fields(None)?.map_each(move |input| change(input.text()?)))
}

/// Java's, which takes control characters and no other space than ASCII's.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

pub(super) fn bytes(options: &mut Options) -> Result<Edit> {
    each(options, |text| match trim(text) {
        "-1" => Ok((-1).into()),
        size => match model::units::parse_bytes("bytes", size).map(i64::try_from) {
            Ok(Ok(bytes)) => Ok(bytes.into()),
            _ => Err(fault(format_args!("[{}] is not a size such as 12kb", preview(text)))),
        },
    })
}

pub(super) fn gsub(options: &mut Options) -> Result<Edit> {
    let pattern = options.required("pattern", Options::pattern)?;
    let replacement = pattern.parse_replacement(&options.required("replacement", Options::text)?);
    let replacement = replacement.ok_or_else(|| options.invalid("replacement", "names no group after a $"))?;
    each(options, move |text| {
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for found in pattern.replacements(text, &replacement) {
            let (part, replaced) = found.map_err(fault)?;
            out.extend([&text[copied..part.start], &replaced]);
            copied = part.end;
            check_size(out.len())?;
        }
        Ok((out + &text[copied..]).into())
    })
}

pub(super) fn html_strip(options: &mut Options) -> Result<Edit> {
    each(options, |text| {
        let has_markup = text.contains('<') && text.contains('>');
        if has_markup { analysis::strip_html(text).map(Value::from).map_err(fault) } else { Ok(text.into()) }
    })
}
