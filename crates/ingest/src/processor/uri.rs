//! `uri_parts` and `urldecode`.
//!
//! A logged URI is often relative or sloppy, and is to be cut up as it stands, which URL libraries do not do.

use std::sync::LazyLock;

use analysis::preview;
use fancy_regex::Regex;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::Edit;
use crate::options::Options;
use crate::{Result, fault};

static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    let authority = r"//(?:(?<user_info>[^/?#]*)@)?(?<domain>\[[^/?#\]]*\]|[^/?#:]*)(?::(?<port>[0-9]*))?";
    let rest = r"(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?";
    Regex::new(&format!("(?s)^(?:(?<scheme>[A-Za-z][A-Za-z0-9+.-]*):)?(?:{authority})?{rest}$")).expect("it is valid")
});

/// With these, Java reads what is no valid URI all the same, and decodes nothing.
const LENIENT_SCHEMES: [&str; 4] = ["http", "https", "ftp", "file"];

pub(super) fn parts(options: &mut Options) -> Result<Edit> {
    let fields = options.fields(Some("url"))?;
    let (keeps_original, removes) =
        (options.flag("keep_original", true)?, options.flag("remove_if_successful", false)?);
    Ok(Box::new(move |document| {
        let Some(text) = document.input_text(&fields.field, fields.ignore_missing)? else { return Ok(()) };
        let mut parts = cut(text).ok_or_else(|| fault(format_args!("unable to parse URI [{}]", preview(text))))?;
        parts.extend(keeps_original.then(|| ("original".to_owned(), text.into())));
        if removes && fields.field != fields.target {
            document.remove(&fields.field);
        }
        document.set(&fields.target, parts.into())
    }))
}

fn cut(text: &str) -> Option<Map<String, Value>> {
    let found = PARTS.captures(text).ok()??;
    let raw = |name| found.name(name).map(|part| part.as_str());
    let is_illegal = |character: char| character <= ' ' || r#""<>\^`{|}"#.contains(character);
    let is_valid = has_whole_escapes(text) && !text.contains(is_illegal);
    if !is_valid && !LENIENT_SCHEMES.contains(&raw("scheme")?) {
        return None;
    }
    let part = |name| raw(name).map(|it| if is_valid { percent_decode_str(it).decode_utf8_lossy() } else { it.into() });
    let (path, user_info) = (part("path"), part("user_info"));
    let extension = path.as_deref().and_then(|path| Some(path.rsplit_once('/')?.1.rsplit_once('.')?.1));
    let (username, password) = user_info.as_deref().and_then(|info| info.split_once(':')).unzip();
    let optional = [
        ("port", raw("port").and_then(|port| port.parse::<u32>().ok()).into()),
        ("user_info", user_info.as_deref().into()),
        ("username", username.into()),
        ("password", password.into()),
        ("path", path.as_deref().into()),
        ("extension", extension.into()),
        ("query", part("query").into()),
        ("fragment", part("fragment").into()),
    ];
    let always = [("scheme", raw("scheme").into()), ("domain", raw("domain").filter(|it| !it.is_empty()).into())];
    let given = optional.into_iter().filter(|(_, value): &(_, Value)| !value.is_null());
    Some(always.into_iter().chain(given).map(|(name, value)| (name.to_owned(), value)).collect())
}

pub(super) fn decode_form(text: &str) -> Result<Value> {
    if !has_whole_escapes(text) {
        return Err(fault(format_args!("[{}] has a % without two hexadecimal digits", preview(text))));
    }
    Ok(percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into())
}

fn has_whole_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|rest| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2)
}
