//! `csv`, which reads one record.
//!
//! Elasticsearch allows blanks around a quoted value, and refuses a quote or a line break anywhere else. CSV libraries
//! do the opposite on both counts, so they would split such lines differently without a word.

use std::borrow::Cow;

use super::Edit;
use crate::options::Options;
use crate::{Result, fault};

struct Dialect {
    separator: char,
    quote: char,
    trims: bool,
}

pub(super) fn csv(options: &mut Options) -> Result<Edit> {
    let (field, targets) = (options.required("field", Options::text)?, options.some_texts("target_fields")?);
    let (ignore_missing, empty) = (options.flag("ignore_missing", false)?, options.value("empty_value").cloned());
    let mut character = |name| options.typed(name, "one character", |value| value.as_str()?.parse::<char>().ok());
    let (separator, quote) = (character("separator")?.unwrap_or(','), character("quote")?.unwrap_or('"'));
    let dialect = Dialect { separator, quote, trims: options.flag("trim", false)? };
    Ok(Box::new(move |document| {
        let line = document.input_text(&field, ignore_missing)?.unwrap_or_default().to_owned();
        let mut rest = line.as_str();
        for target in &targets {
            if rest.is_empty() {
                break;
            }
            let value = dialect.value(&mut rest)?;
            if let Some(value) = if value.is_empty() { empty.clone() } else { Some(value.into()) } {
                document.set(target, value)?;
            }
        }
        Ok(())
    }))
}

impl Dialect {
    /// Takes the next value, and the separator after it.
    fn value<'a>(&self, rest: &mut &'a str) -> Result<Cow<'a, str>> {
        let is_blank = |character| (character == ' ' || character == '\t') && character != self.separator;
        let Some(mut quoted) = rest.trim_start_matches(is_blank).strip_prefix(self.quote) else {
            let value;
            (value, *rest) = rest.split_once(self.separator).unwrap_or((rest, ""));
            if value.contains([self.quote, '\n', '\r']) {
                return Err(fault("a CSV value that is not quoted has a quote or a line break in it"));
            }
            return Ok(if self.trims { value.trim_matches(is_blank) } else { value }.into());
        };
        let mut value = String::new();
        let after = loop {
            let (text, after) = quoted.split_once(self.quote).ok_or_else(|| fault("a CSV quote is not closed"))?;
            value += text;
            let Some(more) = after.strip_prefix(self.quote) else { break after.trim_start_matches(is_blank) };
            value.push(self.quote);
            quoted = more;
        };
        let next = after.strip_prefix(self.separator).or(after.is_empty().then_some(""));
        *rest = next.ok_or_else(|| fault("text follows a quoted CSV value"))?;
        Ok(value.into())
    }
}
