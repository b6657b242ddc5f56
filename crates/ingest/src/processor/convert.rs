//! `convert`, which reads the text of a value as Java's parsers would.

use std::net::IpAddr;

use analysis::preview;
use serde_json::Value;

use super::{Edit, Input, text};
use crate::options::Options;
use crate::{Result, fault};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Integer,
    Long,
    Float,
    Double,
    Boolean,
    Ip,
    String,
    Auto,
}

const TYPES: [(&str, Type); 8] = [
    ("integer", Type::Integer),
    ("long", Type::Long),
    ("float", Type::Float),
    ("double", Type::Double),
    ("boolean", Type::Boolean),
    ("ip", Type::Ip),
    ("string", Type::String),
    ("auto", Type::Auto),
];

pub(super) fn convert(options: &mut Options) -> Result<Edit> {
    let wanted = options.required("type", |options, name| options.choice(name, &TYPES))?;
    Ok(options.fields(None)?.map_each(move |Input { value, document, .. }| match value {
        _ if wanted == Type::Auto && !value.is_string() => Ok(value.clone()),
        Value::Null => Err(fault("unable to convert null")),
        _ => wanted.convert(&document.print(value)),
    }))
}

impl Type {
    pub(super) fn convert(self, text: &str) -> Result<Value> {
        let refused = || {
            let name = TYPES.iter().find(|(_, known)| *known == self).map_or("", |(name, _)| name);
            fault(format_args!("unable to convert [{}] to {name}", preview(text)))
        };
        self.read(text).ok_or_else(refused)
    }

    fn read(self, text: &str) -> Option<Value> {
        match self {
            Self::Integer => Some(i32::try_from(whole(text)?).ok()?.into()),
            Self::Long => whole(text).map(Value::from),
            // The shortest decimal that gives the float, and not the float's exact value.
            Self::Float => Self::Double.read(&decimal(text).parse::<f32>().ok()?.to_string()),
            Self::Double => decimal(text).parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from),
            Self::Boolean => [false, true].into_iter().find(|it| is_word(text, *it)).map(Value::from),
            Self::Ip => text.parse::<IpAddr>().ok().map(|_| text.into()),
            Self::String => Some(text.into()),
            Self::Auto => {
                [Self::Boolean, Self::Long, Self::Float, Self::Double, Self::String].iter().find_map(|it| it.read(text))
            }
        }
    }
}

fn is_word(text: &str, truth: bool) -> bool {
    text.eq_ignore_ascii_case(if truth { "true" } else { "false" })
}

fn whole(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) if !digits.starts_with(['+', '-']) => {
            i64::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        _ => text.parse().ok(),
    }
}

/// Without the spaces and the suffix that Java allows.
fn decimal(text: &str) -> &str {
    let text = text::trim(text);
    text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text)
}
